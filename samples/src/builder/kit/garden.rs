//! What stands in parks.

use std::f32::consts::TAU;

use sastrugi::glam::{Affine3A, Quat, Vec3, vec3};

use super::Make;
use super::brick::IRON;
use super::lawn::{LAWN, POND};
use super::part::{Finish, Part};
use crate::content::random_direction;

pub const PIECES: &[(&str, Make)] = &[
    ("tree", || tree(1, 3.9, 1.35, GREENS)),
    ("cherry", || tree(2, 2.9, 1.05, [vec3(0.7, 0.27, 0.36), vec3(0.9, 0.62, 0.66)])),
    ("bush", bush),
    ("reeds", reeds),
    ("lilies", lilies),
    ("bench", bench),
    ("lantern", lantern),
];

pub const GREENS: [Vec3; 2] = [vec3(0.04, 0.12, 0.02), vec3(0.2, 0.32, 0.045)];

/// A ball of `count` leaves of length `size`, which are lighter towards its top.
pub fn foliage(
    part: &mut Part,
    center: Vec3,
    radius: f32,
    count: usize,
    size: f32,
    [dark, light]: [Vec3; 2],
) {
    let mut random = fastrand::Rng::with_seed(center.dot(vec3(1.0, 7.0, 31.0)).to_bits().into());
    for _ in 0..count {
        let out = random_direction(&mut random);
        let base = center + out * vec3(1.0, 0.8, 1.0) * radius * (0.55 + 0.45 * random.f32());
        let normal =
            (out + Vec3::Y * 0.4 + random_direction(&mut random) * 0.7).normalize_or(Vec3::Y);
        let along = normal.cross(random_direction(&mut random)).normalize_or(Vec3::X) * size;
        let color = dark.lerp(light, 0.3 + 0.3 * out.y + 0.4 * random.f32());
        part.leaf(
            color,
            [base - along / 2.0, base + along / 2.0],
            normal.cross(along) * 0.33,
            normal,
        );
    }
}

fn branch(part: &mut Part, from: Vec3, to: Vec3, [thick, thin]: [f32; 2]) {
    let (direction, length) = (to - from).normalize_and_length();
    let place =
        Affine3A::from_rotation_translation(Quat::from_rotation_arc(Vec3::Y, direction), from);
    let outline = [(thin, length), (thick * 0.75, length * 0.25), (thick, 0.0)];
    part.lathe(Finish::Matte, vec3(0.11, 0.075, 0.05), &outline, place);
}

fn tree(seed: u64, height: f32, spread: f32, colors: [Vec3; 2]) -> Part {
    let (mut part, mut random) = (Part::default(), fastrand::Rng::with_seed(seed));
    let fork = vec3(0.08, height * 0.5, 0.05);
    branch(&mut part, Vec3::ZERO, fork, [0.055 * height, 0.03 * height]);
    for _ in 0..16 {
        let out = random_direction(&mut random);
        let center =
            Vec3::Y * height + out * vec3(1.0, 0.85, 1.0) * spread * (0.6 + 0.4 * random.f32());
        branch(&mut part, fork - Vec3::Y * 0.1, center, [0.022 * height, 0.015]);
        foliage(
            &mut part,
            center,
            spread * (0.45 + 0.2 * random.f32()),
            420,
            0.16 * spread,
            colors,
        );
    }
    part
}

fn bush() -> Part {
    let mut part = Part::default();
    for (x, z, radius) in [(0.0, 0.0, 0.5), (0.35, 0.2, 0.36), (-0.2, 0.35, 0.33)] {
        foliage(&mut part, vec3(x, LAWN + 0.6 * radius, z), radius, 400, 0.14, GREENS);
    }
    foliage(
        &mut part,
        vec3(0.0, LAWN + 0.36, 0.05),
        0.56,
        90,
        0.1,
        [vec3(0.3, 0.2, 0.7), Vec3::splat(0.8)],
    );
    part
}

fn reeds() -> Part {
    let (mut part, mut random) = (Part::default(), fastrand::Rng::with_seed(3));
    for _ in 0..130 {
        let base = random_direction(&mut random) * vec3(0.8, 0.0, 0.25) * random.f32().sqrt();
        let lean = random_direction(&mut random);
        let color = GREENS[1].lerp(vec3(0.36, 0.33, 0.1), random.f32());
        let across = lean.cross(Vec3::Y).normalize_or(Vec3::X) * 0.022;
        part.leaf(color, [base, base + Vec3::Y * 0.9 + lean * 0.25], across, Vec3::Y);
    }
    part
}

fn lilies() -> Part {
    let (mut part, mut random) = (Part::default(), fastrand::Rng::with_seed(4));
    for pad in 0..9 {
        let at =
            Quat::from_rotation_y(pad as f32 * 0.382 * TAU) * Vec3::X * 0.3 * (pad as f32).sqrt();
        let (radius, color) = (0.11 + 0.1 * random.f32(), GREENS[0].lerp(GREENS[1], random.f32()));
        let outline = [(0.0, POND + 0.015), (radius, POND + 0.02), (radius, POND)];
        part.lathe(Finish::Slate, color, &outline, Affine3A::from_translation(at));
        if pad % 4 == 1 {
            foliage(
                &mut part,
                at + Vec3::Y * (POND + 0.06),
                0.06,
                14,
                0.1,
                [vec3(0.8, 0.3, 0.45), Vec3::splat(0.85)],
            );
        }
    }
    part
}

/// Faces +Z.
fn bench() -> Part {
    let mut part = Part::default();
    let wood = vec3(0.33, 0.16, 0.06);
    for slat in [0.0, 0.14, 0.28] {
        part.bar(Finish::Matte, wood, vec3(-0.8, 0.6, slat - 0.18), vec3(0.8, 0.64, slat - 0.07));
        part.bar(Finish::Matte, wood, vec3(-0.8, 0.72 + slat, -0.24), vec3(0.8, 0.83 + slat, -0.2));
    }
    for x in [-0.68, 0.63] {
        part.bar(Finish::Slate, IRON, vec3(x, 0.1, -0.28), vec3(x + 0.05, 1.1, -0.23));
        part.bar(Finish::Slate, IRON, vec3(x, 0.1, 0.15), vec3(x + 0.05, 0.6, 0.2));
        part.bar(Finish::Slate, IRON, vec3(x, 0.55, -0.25), vec3(x + 0.05, 0.6, 0.2));
    }
    part
}

fn lantern() -> Part {
    let mut part = Part::default();
    let post = [(0.11, 2.4), (0.03, 2.3), (0.04, 0.9), (0.07, 0.8), (0.08, 0.35), (0.15, 0.15)];
    part.lathe(Finish::Slate, IRON, &post, Affine3A::IDENTITY);
    part.lathe(Finish::Glow, Vec3::splat(0.5), &[(0.17, 2.72), (0.1, 2.4)], Affine3A::IDENTITY);
    part.lathe(
        Finish::Slate,
        IRON,
        &[(0.0, 3.0), (0.05, 2.86), (0.23, 2.72), (0.0, 2.72)],
        Affine3A::IDENTITY,
    );
    part
}
