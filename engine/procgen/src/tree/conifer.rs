//! A spruce of 14 m: boughs that sag and turn up again, with hanging shoots full of needles.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec3};

use super::builder::{Builder, GOLDEN_ANGLE, Leaf, Limb, compass};

const HEIGHT: f32 = 14.0;
const WHORLS: u32 = 23;
const BOUGHS_PER_WHORL: u32 = 6;
const LONGEST_BOUGH: f32 = 2.7;
const SHOOTS_PER_METRE: f32 = 17.0;
const NEEDLES_PER_METRE: f32 = 88.0;
const NEEDLE_LENGTH: f32 = 0.095;
const NEEDLE_WIDTH: f32 = 0.021;

pub fn grow(tree: &mut Builder) {
    let heights = [(-0.3, 0.0), (4.5, 0.12), (9.3, 0.15), (HEIGHT, 0.1)];
    let points = heights.map(|(y, sway)| (tree.shape.vector() * sway).with_y(y));
    let trunk = tree.limb(None, points, 5);
    tree.trunk(&trunk, 0.22);
    for index in 0..WHORLS * BOUGHS_PER_WHORL {
        let whorl = (index / BOUGHS_PER_WHORL) as f32 + tree.shape.between(0.0, 0.45);
        let rank = whorl / WHORLS as f32;
        let t = 0.15 + 0.83 * rank * (1.25 - 0.25 * rank);
        let out = compass(index as f32 * GOLDEN_ANGLE + tree.shape.between(-0.25, 0.25));
        let length = (0.15 + LONGEST_BOUGH * (1.0 - t) / 0.85) * tree.shape.between(0.72, 1.08);
        let reach = (out + Vec3::Y * (-0.3 + 0.75 * rank * rank)) * length;
        let joints = if length > 1.3 { 2 } else { 1 };
        let bough = tree.fork(&trunk, t, reach, Vec3::NEG_Y * (0.13 * length), joints);
        if tree.detail >= 0.02 {
            tree.stick(&bough, [tree.pieces(7, 3), tree.pieces(14, 2)], 0.008 + 0.011 * length);
        }
        shoots(tree, &bough, length);
    }
    let leader = tree.fork(&trunk, 0.955, Vec3::Y * 0.65, Vec3::ZERO, 0);
    needles(tree, &leader, 1.0);
}

fn shoots(tree: &mut Builder, bough: &Limb, length: f32) {
    let count = (3.0 + SHOOTS_PER_METRE * length) as u32;
    for index in 0..count {
        let t = 0.16 + 0.8 * index as f32 / (count - 1) as f32;
        let side = bough.side(t) * if index % 2 == 0 { 1.0 } else { -1.0 };
        let spread = (1.0 - t.powi(4)) * tree.shape.between(0.5, 1.2);
        let hang = Vec3::NEG_Y * tree.shape.between(0.0, 0.9) * (1.05 - t) * length.min(1.2);
        let heading = (side * spread + bough.direction(t) * 0.7 + hang).normalize();
        let size = (0.16 + 0.2 * length) * (1.25 - 0.8 * t * t) * tree.shape.between(0.75, 1.15);
        let shoot = tree.fork(bough, t, heading * size, Vec3::Y * (0.08 * size), 0);
        if tree.detail >= 0.3 && !tree.cards {
            tree.stick(&shoot, [3, 2], 0.005);
        }
        needles(tree, &shoot, t);
    }
}

/// `openness` is from 0 at the trunk to 1 at the outside of the crown.
fn needles(tree: &mut Builder, shoot: &Limb, openness: f32) {
    let (base, reach) = (shoot.position(0.0), shoot.position(1.0) - shoot.position(0.0));
    let (light, branch) = (0.4 + 0.5 * openness, shoot.branch(0.0));
    // This year's growth, at the ends, is paler.
    let color = |t: f32| vec3(0.62, 0.82, 0.9).lerp(vec3(1.1, 1.1, 0.8), t * t * openness) * light;
    if tree.cards {
        let facing = Vec3::Y + tree.dice.vector();
        let (along, color) = (reach * 1.1, color(0.6));
        return tree.card(&Leaf { base, along, facing, width: 0.15, color, branch });
    }
    let count = tree.dice.round(NEEDLES_PER_METRE * reach.length() * tree.detail);
    // Fewer needles grow mostly wider, so that the outline stays.
    let [longer, wider] = [-0.35, -0.65].map(|power| tree.detail.powf(power));
    let turn = tree.dice.between(0.0, TAU);
    for index in 0..count {
        let t = (index as f32 + tree.dice.between(0.0, 1.0)) / count as f32;
        let out = shoot.around(t, turn + index as f32 * GOLDEN_ANGLE);
        let heading = (out * 0.8 + shoot.direction(t) * (0.6 + t * t)).normalize();
        let length = NEEDLE_LENGTH * tree.dice.between(0.8, 1.2);
        let leaf = Leaf {
            base: shoot.position(t) - heading * (length * (longer - 1.0) / 3.0),
            along: heading * length * longer,
            facing: out + Vec3::Y * 0.4 + tree.dice.vector() * 0.5,
            width: NEEDLE_WIDTH * wider,
            color: color(t) * tree.dice.between(0.88, 1.08),
            branch,
        };
        tree.needle(&leaf);
    }
}

/// Slanting needles on both sides of a shoot.
pub fn card_has_needle(uv: Vec2) -> bool {
    let from_middle = (2.0 * uv.x - 1.0).abs();
    let stripe = (16.0 * (uv.y + 1.0 - 0.12 * from_middle)).fract();
    stripe < 1.05 - from_middle && from_middle < 6.0 * (1.0 - uv.y)
}
