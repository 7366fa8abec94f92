//! A person in a quilted coat, who faces +Z: the joints, and the surfaces that they move.

use std::f32::consts::{PI, TAU};

use sastrugi::Mesh;
use sastrugi::glam::{Vec2, Vec3, vec3};

use crate::content::shapes;

pub const HIPS: usize = 0;
pub const SPINE: usize = 1;
pub const CHEST: usize = 2;
pub const HEAD: usize = 3;
/// The first joint of the left side. The right side's follow, and these count from each side's first.
pub const LEFT: usize = 4;
pub const PER_SIDE: usize = 6;
pub const THIGH: usize = 0;
pub const SHIN: usize = 1;
pub const FOOT: usize = 2;
pub const ARM: usize = 3;
pub const FOREARM: usize = 4;
pub const HAND: usize = 5;

pub const HIP_HEIGHT: f32 = 0.92;
pub const KNEE_HEIGHT: f32 = 0.5;
pub const ANKLE_HEIGHT: f32 = 0.09;

pub struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    /// At rest no joint is turned.
    pub pivot: Vec3,
}

pub fn joints() -> Vec<Joint> {
    let joint = |name: &str, parent, pivot| Joint { name: name.into(), parent, pivot };
    let mut all = vec![
        joint("hips", None, Vec3::Y * HIP_HEIGHT),
        joint("spine", Some(HIPS), Vec3::Y * 1.08),
        joint("chest", Some(SPINE), Vec3::Y * 1.28),
        joint("head", Some(CHEST), Vec3::Y * 1.52),
    ];
    for (side, x) in [("left", 1.0), ("right", -1.0)] {
        let first = all.len();
        let limbs = [
            ("thigh", HIPS, 0.095, HIP_HEIGHT),
            ("shin", first + THIGH, 0.095, KNEE_HEIGHT),
            ("foot", first + SHIN, 0.095, ANKLE_HEIGHT),
            ("arm", CHEST, 0.225, 1.42),
            ("forearm", first + ARM, 0.255, 1.14),
            ("hand", first + FOREARM, 0.27, 0.9),
        ];
        all.extend(limbs.map(|(name, parent, aside, y)| {
            joint(&format!("{side} {name}"), Some(parent), vec3(x * aside, y, 0.0))
        }));
    }
    all
}

/// A closed surface that up to two joints move at each vertex.
pub struct Part {
    pub mesh: Mesh,
    pub joints: Vec<[u16; 2]>,
    /// Of the second joint.
    pub weights: Vec<f32>,
    pub color: Vec3,
    pub is_coat: bool,
}

fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// An upright tube with round ends. `rings` go down: a centre, and the radius along X and along Z.
fn tube(rings: &[(Vec3, [f32; 2])], cells: [u32; 2], relief: impl Fn(Vec3, f32) -> f32) -> Mesh {
    let mut mesh = shapes::sheet("walker", cells, |uv| {
        // Vertices crowd toward the ends, which close within the first and the last ring's radius.
        let place = (0.5 - 0.5 * (PI * uv.y).cos()) * (rings.len() - 1) as f32;
        let at = (place as usize).min(rings.len() - 2);
        let ((top, above), (bottom, below), share) = (rings[at], rings[at + 1], place - at as f32);
        let center = top.lerp(bottom, share);
        let radii = Vec2::from(above).lerp(below.into(), smoothstep(0.0, 1.0, share));
        let cap = |(end, radii): (Vec3, [f32; 2])| {
            (1.0 - (center.y - end.y).abs() / radii[0].min(radii[1])).max(0.0)
        };
        let cap = cap(rings[0]).max(cap(rings[rings.len() - 1]));
        let turn = TAU * uv.x.fract();
        let out = Vec2::new(turn.sin(), turn.cos())
            * (radii + relief(center, turn))
            * (1.0 - cap * cap).sqrt();
        center + vec3(out.x, 0.0, out.y)
    });
    mesh.uv_sets.clear();
    mesh
}

/// `chain` goes down: each joint, and the height below which it takes over from the one before.
fn part(mesh: Mesh, chain: &[(usize, f32)], color: Vec3, is_coat: bool) -> Part {
    const BLEND: f32 = 0.06;
    let bind = |position: &Vec3| {
        let at = chain.iter().rposition(|link| position.y < link.1 + BLEND).unwrap_or(0);
        let weight =
            if at == 0 { 1.0 } else { smoothstep(-BLEND, BLEND, chain[at].1 - position.y) };
        ([chain[at.saturating_sub(1)].0, chain[at].0].map(|joint| joint as u16), weight)
    };
    let (joints, weights) = mesh.positions.iter().map(bind).unzip();
    Part { mesh, joints, weights, color, is_coat }
}

fn quilt(at: Vec3, turn: f32) -> f32 {
    0.011 * (at.y * 38.0).sin().abs().sqrt()
        + 0.0012 * (23.0 * turn + 9.0 * (at.y * 38.0).cos()).sin()
}

fn folds(at: Vec3, turn: f32) -> f32 {
    0.003 * (at.y * 55.0 + 3.0 * turn.sin() + 2.0 * (2.0 * turn).cos()).sin()
}

fn knit(_: Vec3, turn: f32) -> f32 {
    0.002 * (16.0 * turn).sin()
}

/// About 53,000 triangles.
pub fn parts() -> Vec<Part> {
    let ring = |x: f32, y: f32, z: f32, radii| (vec3(x, y, z), radii);
    let (skin, wool, dark) =
        (vec3(0.62, 0.38, 0.28), vec3(0.55, 0.52, 0.46), vec3(0.035, 0.04, 0.055));
    let torso = [
        ring(0.0, 1.52, 0.0, [0.19, 0.11]),
        ring(0.0, 1.33, 0.0, [0.19, 0.125]),
        ring(0.0, 1.1, 0.0, [0.17, 0.12]),
        ring(0.0, 0.9, 0.0, [0.195, 0.14]),
        ring(0.0, 0.74, 0.0, [0.2, 0.14]),
    ];
    let face = [
        ring(0.0, 1.76, 0.01, [0.078, 0.092]),
        ring(0.0, 1.62, 0.015, [0.076, 0.092]),
        ring(0.0, 1.52, 0.03, [0.062, 0.07]),
    ];
    let nose = |at: Vec3, turn: f32| {
        0.02 * (-((at.y - 1.625) / 0.02).powi(2) - (1.0 - turn.cos()) * 90.0).exp()
    };
    let hat = [
        ring(0.0, 1.82, -0.005, [0.085, 0.098]),
        ring(0.0, 1.7, 0.003, [0.09, 0.104]),
        ring(0.0, 1.615, -0.012, [0.088, 0.104]),
    ];
    let scarf = [ring(0.0, 1.575, 0.0, [0.1, 0.105]), ring(0.0, 1.41, 0.005, [0.115, 0.125])];
    let head = [(HEAD, 0.0)];
    let mut all = vec![
        part(
            tube(&torso, [80, 104], quilt),
            &[(CHEST, 0.0), (SPINE, 1.28), (HIPS, 1.08)],
            Vec3::ONE,
            true,
        ),
        part(tube(&face, [48, 32], nose), &head, skin, false),
        part(tube(&hat, [64, 20], knit), &head, wool, false),
        part(tube(&scarf, [64, 16], knit), &[(HEAD, 0.0), (CHEST, 1.52)], wool, false),
    ];
    for (first, side) in [(LEFT, 1.0), (LEFT + PER_SIDE, -1.0)] {
        let ring = |x: f32, y, z, radii| ring(side * x, y, z, radii);
        let leg = [
            ring(0.095, 1.0, 0.0, [0.088, 0.095]),
            ring(0.095, 0.74, 0.0, [0.082, 0.088]),
            ring(0.095, 0.5, 0.0, [0.063, 0.066]),
            ring(0.095, 0.34, 0.0, [0.06, 0.066]),
            ring(0.095, 0.06, 0.0, [0.05, 0.054]),
        ];
        let sleeve = [
            ring(0.215, 1.48, 0.0, [0.06, 0.064]),
            ring(0.255, 1.14, 0.0, [0.048, 0.052]),
            ring(0.27, 0.88, 0.0, [0.04, 0.042]),
        ];
        let mitten =
            [ring(0.27, 0.94, 0.0, [0.03, 0.04]), ring(0.268, 0.77, 0.005, [0.028, 0.048])];
        let mut boot = shapes::block("boot", vec3(0.115, 0.12, 0.29), 0.04, 10, |_| 0.0);
        boot.positions.iter_mut().for_each(|it| *it += vec3(side * 0.095, 0.06, 0.055));
        all.extend([
            part(
                tube(&leg, [40, 72], folds),
                &[(HIPS, 0.0), (first + THIGH, HIP_HEIGHT), (first + SHIN, KNEE_HEIGHT)],
                dark,
                false,
            ),
            part(boot, &[(first + FOOT, 0.0)], vec3(0.09, 0.05, 0.025), false),
            part(
                tube(&sleeve, [40, 84], quilt),
                &[(first + ARM, 0.0), (first + FOREARM, 1.14)],
                Vec3::ONE,
                true,
            ),
            part(tube(&mitten, [32, 16], knit), &[(first + HAND, 0.0)], wool, false),
        ]);
    }
    all
}
