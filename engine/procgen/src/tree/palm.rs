//! A coconut palm of 10 m: a ringed trunk that leans, and arching fronds of folded leaflets.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec3};

use super::builder::{Builder, GOLDEN_ANGLE, LEAVES, Leaf, Limb, compass};

const FRONDS: u32 = 30;
const COCONUTS: u32 = 7;
/// On each side of a frond.
const LEAFLETS: u32 = 66;
const LEAFLET_ROWS: u32 = 26;
const LEAFLET_WIDTH: f32 = 0.05;
const LEAFLETS_PER_CARD: u32 = 6;

pub fn grow(tree: &mut Builder) {
    let lean = compass(tree.shape.between(0.0, TAU)) * tree.shape.between(0.7, 1.5);
    let points = [(-0.3, 0.0), (2.2, 0.55), (5.0, 1.0), (7.7, 1.0)];
    let trunk = tree.limb(None, points.map(|(y, share)| (lean * share).with_y(y)), 5);
    let pieces = [tree.pieces(40, 5), tree.pieces(480, 7)];
    let depth = if pieces[1] >= 200 { 0.05 } else { 0.0 };
    tree.tube(&trunk, pieces, |t, angle| {
        let scar = (TAU * 60.0 * t + 0.5 * (angle + 9.0 * t).sin()).sin();
        let radius = 0.16 - 0.05 * t + 0.16 * (-14.0 * t).exp() + 0.09 * (30.0 * (t - 1.0)).exp();
        (radius * (1.0 + depth * scar), Vec3::splat(0.78 + 4.0 * depth * scar))
    });
    for index in 0..COCONUTS {
        let out = compass(index as f32 * GOLDEN_ANGLE);
        let top = trunk.position(0.97) + out * 0.25 + tree.shape.vector() * 0.07;
        let points = [0.0, 1.0, 2.0, 3.0].map(|i| top + (out * 0.03 - Vec3::Y * 0.1) * i);
        let nut = tree.limb(Some(trunk.branch(1.0)), points, 0);
        tree.tube(&nut, [tree.pieces(16, 4), tree.pieces(14, 3)], |t, _| {
            (0.005 + 0.25 * (t * (1.0 - t)).max(0.0).sqrt(), vec3(0.6, 0.7, 0.2))
        });
    }
    for index in 0..FRONDS {
        let age = (index as f32 + 0.5) / FRONDS as f32;
        let out = compass(index as f32 * GOLDEN_ANGLE + tree.shape.between(-0.15, 0.15));
        let pitch = 1.35 - 1.6 * age + tree.shape.between(-0.08, 0.08);
        let length = (2.9 + 1.1 * (PI * age.sqrt()).sin()) * tree.shape.between(0.9, 1.08);
        let mut points = [trunk.position(0.995 - 0.025 * age); 4];
        for (joint, sag) in [0.0, 0.4, 1.15].into_iter().enumerate() {
            let heading = out * (pitch - sag).cos() + Vec3::Y * (pitch - sag).sin();
            points[joint + 1] = points[joint] + heading * (length / 2.85);
        }
        let frond = tree.limb(Some(trunk.branch(1.0)), points, 4);
        tree.tube(&frond, [tree.pieces(7, 3), tree.pieces(36, 4)], |t, _| {
            (0.03 * (1.1 - t) + 0.03 * (-9.0 * t).exp(), vec3(0.62, 0.95, 0.25))
        });
        [-1.0, 1.0].into_iter().for_each(|side| leaflets(tree, &frond, out, side, age));
    }
}

fn leaflets(tree: &mut Builder, frond: &Limb, out: Vec3, side: f32, age: f32) {
    let count = if tree.cards { LEAFLETS / LEAFLETS_PER_CARD } else { tree.pieces(LEAFLETS, 5) };
    let left = Vec3::Y.cross(out);
    let color = vec3(0.72, 0.95, 0.8).lerp(vec3(1.0, 0.7, 0.45), age.powi(5));
    for index in 0..count {
        let t = 0.14 + 0.86 * (index as f32 + 0.5) / count as f32;
        let (forward, spread) = (frond.direction(t), 1.0 - 0.7 * t.powi(4));
        let facing = forward.cross(left);
        let lift = facing * (0.4 - 0.5 * age) + tree.dice.vector() * 0.07;
        let heading = (left * (side * spread) + forward * 0.5 + lift).normalize();
        let length = 0.3 + 0.62 * (PI * (0.05 + 0.92 * t).powf(0.85)).sin();
        let mut leaf = Leaf {
            base: frond.position(t),
            along: heading * length * tree.dice.between(0.92, 1.06),
            facing,
            width: LEAFLET_WIDTH * LEAFLETS as f32 / count as f32,
            color: color * tree.dice.between(0.85, 1.0),
            branch: frond.branch(t),
        };
        let droop = Vec3::NEG_Y * length * (0.2 + 0.5 * age) * tree.dice.between(0.8, 1.2);
        if tree.cards {
            leaf.along += droop * 0.6;
            tree.card(&leaf);
        } else {
            leaflet(tree, &leaf, droop);
        }
    }
}

/// A strip that is folded along its midrib, and whose tip hangs by `droop`.
fn leaflet(tree: &mut Builder, leaf: &Leaf, droop: Vec3) {
    let rows = tree.pieces(LEAFLET_ROWS, 2);
    let (_, left) = leaf.frame();
    let mut before: Option<[u32; 3]> = None;
    for row in 0..=rows {
        let t = row as f32 / rows as f32;
        let middle = leaf.base + leaf.along * (t - 0.12 * t * t) + droop * (t * t);
        let normal = (leaf.along + droop * (2.0 * t)).cross(left).normalize();
        let half = left * ((0.55 + 2.5 * t).min(1.0) * (1.03 - t.powi(3)).min(1.0));
        let now = [-1.0, 0.0, 1.0].map(|across: f32| {
            let fold = normal * (0.3 * half.length() * across.abs());
            let normal = normal + left.normalize() * (0.35 * across);
            tree.vertex(middle + half * across - fold, normal, leaf.color, leaf.branch)
        });
        if let Some(last) = before.replace(now) {
            for i in 0..2 {
                tree.triangle([last[i], now[i], now[i + 1]], LEAVES);
                tree.triangle([last[i], now[i + 1], last[i + 1]], LEAVES);
            }
        }
    }
}

/// Leaflets side by side.
pub fn card_has_leaflet(uv: Vec2) -> bool {
    let across = ((uv.x * LEAFLETS_PER_CARD as f32).fract() * 2.0 - 1.0).abs();
    across < (0.55 + 2.5 * uv.y).min(0.95) * (1.0 - uv.y.powi(3))
}
