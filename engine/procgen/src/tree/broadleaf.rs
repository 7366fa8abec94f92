//! A tree of 11 m: boughs that reach for an egg-shaped crown, branches, twigs and leaves.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};

use super::builder::{Builder, GOLDEN_ANGLE, Leaf, Limb, compass};

const BOUGHS: u32 = 18;
const BRANCHES: u32 = 10;
const TWIGS: u32 = 9;
const LEAVES_PER_TWIG: f32 = 32.0;
const LEAF_LENGTH: f32 = 0.088;
const CROWN_CENTER: Vec3 = vec3(0.0, 6.3, 0.0);
/// To the boughs' ends. Branches and twigs reach a metre farther.
const CROWN_RADII: Vec3 = vec3(2.9, 3.6, 2.9);

pub fn grow(tree: &mut Builder) {
    let heights = [(-0.3, 0.0), (2.8, 0.35), (5.8, 0.55), (8.8, 0.3)];
    let points = heights.map(|(y, sway)| (tree.shape.vector() * sway).with_y(y));
    let trunk = tree.limb(None, points, 4);
    tree.trunk(&trunk, 0.27);
    for index in 0..BOUGHS {
        let rank = (index as f32 + 0.5) / BOUGHS as f32;
        // Even steps in height spread the ends evenly over the crown.
        let rise = -0.6 + 1.62 * rank;
        let out = compass(index as f32 * GOLDEN_ANGLE + tree.shape.between(-0.3, 0.3));
        let on_sphere = out * (1.0 - rise * rise).max(0.0).sqrt() + Vec3::Y * rise;
        let end = CROWN_CENTER + on_sphere * CROWN_RADII * tree.shape.between(0.75, 1.1);
        let t = 0.3 + 0.58 * rank;
        let bow = out * 0.3 + Vec3::Y * (0.5 - 0.8 * rank) + tree.shape.vector() * 0.25;
        let bough = tree.fork(&trunk, t, end - trunk.position(t), bow, 3);
        tree.stick(&bough, [tree.pieces(14, 3), tree.pieces(28, 3)], 0.11 - 0.065 * rank);
        (0..BRANCHES).for_each(|index| branch(tree, &bough, index));
    }
}

fn branch(tree: &mut Builder, bough: &Limb, index: u32) {
    let t = 0.42 + 0.57 * index as f32 / (BRANCHES - 1) as f32;
    let out = bough.around(t, index as f32 * GOLDEN_ANGLE + tree.shape.between(-0.5, 0.5));
    let heading = (out * vec3(1.0, 0.55, 1.0) + bough.direction(t) * (1.1 * t * t)).normalize();
    let length = tree.shape.between(0.85, 1.35) * (1.5 - 0.75 * t);
    let bow = Vec3::Y * 0.1 + tree.shape.vector() * 0.1;
    let branch = tree.fork(bough, t, heading * length, bow, 1);
    if tree.detail >= 0.02 {
        tree.stick(&branch, [tree.pieces(7, 3), tree.pieces(9, 1)], 0.022);
    }
    let tint = tree.shape.between(0.0, 1.0);
    for index in 0..TWIGS {
        let t = 0.3 + 0.69 * index as f32 / (TWIGS - 1) as f32;
        let out = branch.around(t, index as f32 * GOLDEN_ANGLE + tree.shape.between(-0.6, 0.6));
        let heading = (out * vec3(1.0, 0.6, 1.0) + branch.direction(t) * t).normalize();
        let reach = heading * tree.shape.between(0.4, 0.68) - Vec3::Y * 0.06;
        let twig = tree.fork(&branch, t, reach, Vec3::Y * 0.05, 0);
        if tree.detail >= 0.3 && !tree.cards {
            tree.stick(&twig, [3, tree.pieces(4, 2)], 0.006);
        }
        leaves(tree, &twig, tint);
    }
}

fn leaves(tree: &mut Builder, twig: &Limb, tint: f32) {
    let outward = (twig.position(0.5) - CROWN_CENTER) / (CROWN_RADII + 1.0);
    // The sky hardly reaches the inside of a crown.
    let light = 0.45 + 0.5 * outward.length_squared().min(1.0) + 0.08 * outward.y;
    let color = vec3(0.68 + 0.3 * tint, 0.9 + 0.08 * tint, 0.9 - 0.25 * tint) * light;
    let (facing, branch) = (Vec3::Y * 0.7 + outward * 0.7, twig.branch(0.0));
    if tree.cards {
        let (base, along) = (twig.position(0.0), twig.position(1.0) - twig.position(0.0));
        let facing = facing + tree.dice.vector() * 0.75;
        return tree.card(&Leaf { base, along, facing, width: 0.27, color, branch });
    }
    let (count, size) = (tree.dice.round(LEAVES_PER_TWIG * tree.detail), tree.detail.powf(-0.5));
    let turn = tree.dice.between(0.0, TAU);
    for index in 0..count {
        let t = 0.1 + 0.9 * (index as f32 + tree.dice.between(0.0, 1.0)) / count as f32;
        let out = twig.around(t, turn + index as f32 * GOLDEN_ANGLE);
        let facing = (facing + tree.dice.vector() * 0.75).normalize();
        let heading = (out + twig.direction(t) * 0.5).reject_from(facing).normalize_or(out);
        let length = LEAF_LENGTH * tree.dice.between(0.75, 1.25);
        let middle = twig.position(t) + out * tree.dice.between(0.02, 0.1) + heading * length / 2.0;
        let along = heading * length * size;
        let color = color * (1.0 + tree.dice.vector() * vec3(0.14, 0.08, 0.1));
        let width = 0.62 * length * size;
        tree.oval_leaf(&Leaf { base: middle - along / 2.0, along, facing, width, color, branch });
    }
}

/// Eight rows of four leaves, which cover as much as a twig's do.
pub fn card_has_leaf(uv: Vec2) -> bool {
    let in_cell = (uv * vec2(4.0, 8.0)).fract() * 2.0 - 1.0;
    let slant = if uv.x < 0.5 { vec2(1.0, 1.0) } else { vec2(1.0, -1.0) }.normalize();
    let [along, across] = Vec2::from_angle(slant.to_angle()).rotate(in_cell).to_array();
    across.abs() < 0.8 * (1.0 - along * along / 1.8)
}
