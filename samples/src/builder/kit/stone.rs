//! The walls and trim of stone keeps. Walls face +Z.

use std::f32::consts::PI;

use sastrugi::glam::{Affine3A, Quat, Vec2, Vec3, vec2, vec3};

use super::brick::{IRON, glaze};
use super::masonry::ASHLAR;
use super::part::{Finish, Part, hash};
use super::{HALF, Make};

pub const PIECES: &[(&str, Make)] = &[
    ("stone_wall", || ASHLAR.blank_wall()),
    ("stone_window", window),
    ("stone_gate", gate),
    ("balcony", balcony),
    ("battlements", battlements),
    ("pier", pier),
    ("finial", finial),
    ("paving", paving),
];

pub const TRIM: Vec3 = vec3(0.64, 0.57, 0.45);

/// A wall with a round arch, whose opening runs from `sill` up to `spring` + `radius`.
fn arch(radius: f32, sill: f32, spring: f32) -> Part {
    let mut part = ASHLAR.wall(|square| match square.y {
        0.0.. => square.normalize() * (radius + 0.08) + Vec2::Y * spring,
        _ => vec2(square.x * (radius + 0.08), spring + square.y * (spring - sill.max(0.04))),
    });
    let (ring, z) = (radius + 0.13, HALF - 0.08);
    for stone in 0..9 {
        let rotation = Quat::from_rotation_z((stone as f32 - 4.0) * PI / 9.0);
        let size = vec3((ring + 0.1) * PI / 9.0, if stone == 4 { 0.38 } else { 0.27 }, 0.42);
        part.turned_block(TRIM, vec3(0.0, spring, z) + rotation * Vec3::Y * ring, size, rotation);
    }
    let courses = ((spring - sill) / 0.36).round();
    for (course, side) in (0..courses as u32).flat_map(|course| [(course, -1.0), (course, 1.0)]) {
        let [bottom, top] =
            [0, 1].map(|end| sill + (spring - sill) * (course + end) as f32 / courses);
        let outer = radius + 0.22 + 0.12 * (course % 2) as f32;
        part.block(TRIM, vec3(radius * side, bottom, z - 0.2), vec3(outer * side, top, z + 0.2));
    }
    part
}

fn window() -> Part {
    let mut part = arch(0.42, 0.9, 1.95);
    let z = HALF - 0.18;
    glaze(&mut part, [vec2(-0.55, 0.85), vec2(0.55, 2.5)], z, 0.55);
    for x in [-0.21, 0.0, 0.21] {
        part.bar(
            Finish::Matte,
            TRIM * 0.5,
            vec3(x - 0.014, 0.85, z),
            vec3(x + 0.014, 2.5, z + 0.03),
        );
    }
    for y in [1.25, 1.6, 1.95] {
        part.bar(
            Finish::Matte,
            TRIM * 0.5,
            vec3(-0.5, y - 0.014, z),
            vec3(0.5, y + 0.014, z + 0.035),
        );
    }
    part.block(TRIM, vec3(-0.75, 0.75, HALF - 0.25), vec3(0.75, 0.92, HALF + 0.22));
    part
}

fn gate() -> Part {
    let mut part = arch(0.7, 0.0, 1.75);
    let z = HALF - 0.2;
    part.bar(Finish::Matte, IRON, vec3(-0.85, 0.0, z - 0.1), vec3(0.85, 2.6, z - 0.03));
    for plank in 0..8 {
        let (x, wood) =
            (0.2 * plank as f32 - 0.8, vec3(0.2, 0.085, 0.035) * (0.7 + 0.6 * hash(plank, 1)));
        part.bar(Finish::Matte, wood, vec3(x + 0.008, 0.0, z - 0.05), vec3(x + 0.192, 2.6, z));
    }
    for y in [0.55, 1.55] {
        part.bar(Finish::Slate, IRON, vec3(-0.75, y, z), vec3(0.75, y + 0.08, z + 0.02));
    }
    part
}

fn balcony() -> Part {
    let mut part = Part::default();
    let front = HALF + 0.8;
    part.block(TRIM, vec3(-1.1, -0.08, HALF - 0.2), vec3(1.1, 0.1, front + 0.1));
    part.block(TRIM, vec3(-1.1, 0.85, front - 0.1), vec3(1.1, 0.98, front + 0.1));
    let outline =
        [(0.06, 0.86), (0.035, 0.72), (0.045, 0.55), (0.085, 0.33), (0.04, 0.18), (0.07, 0.1)];
    let mut baluster = |x: f32, z: f32| {
        part.lathe(Finish::Matte, TRIM, &outline, Affine3A::from_translation(vec3(x, 0.0, z)));
    };
    (0..9).for_each(|n| baluster(0.25 * n as f32 - 1.0, front));
    for (x, back) in [(-1.0, 0.27), (-1.0, 0.54), (1.0, 0.27), (1.0, 0.54)] {
        baluster(x, front - back);
    }
    for side in [-1.0, 1.0] {
        part.block(TRIM, vec3(0.9 * side, 0.85, HALF), vec3(1.1 * side, 0.97, front));
        part.block(TRIM, vec3(0.75 * side, -0.36, HALF), vec3(0.98 * side, -0.06, HALF + 0.5));
    }
    part
}

/// Stands on the top of a wall.
fn battlements() -> Part {
    let mut part = Part::default();
    let (back, front) = (HALF - 0.12, HALF + 0.24);
    for n in 0..6 {
        let x = 0.5 * n as f32 - HALF;
        part.block(TRIM * 0.9, vec3(x + 0.15, -0.3, HALF - 0.1), vec3(x + 0.35, 0.0, front - 0.03));
    }
    for n in 0..3 {
        let x = n as f32 - HALF;
        part.block(TRIM * 0.9, vec3(x, -0.02, back), vec3(x + 1.0, 0.45, front));
        part.block(TRIM * 0.9, vec3(x + 0.22, 0.44, back), vec3(x + 0.78, 0.85, front));
        part.block(TRIM, vec3(x + 0.18, 0.84, back - 0.04), vec3(x + 0.82, 0.95, front + 0.04));
    }
    part
}

/// On the corner at −X and −Z.
fn pier() -> Part {
    let mut part = Part::default();
    for course in 0..6 {
        let center = vec3(0.1 - HALF, 0.25 + 0.5 * course as f32, 0.1 - HALF);
        let side = 0.66 + 0.06 * (course % 2) as f32;
        part.turned_block(TRIM * 0.92, center, vec3(side, 0.5, side), Quat::IDENTITY);
    }
    part
}

/// A turret with a tiled cone, on top of a pier.
fn finial() -> Part {
    let mut part = Part::default();
    let place = Affine3A::from_translation(vec3(0.05 - HALF, 0.0, 0.05 - HALF));
    let drum = [(0.56, 1.3), (0.56, 1.25), (0.56, 0.05), (0.6, 0.0), (0.6, -0.1), (0.4, -0.5)];
    part.lathe(Finish::Matte, TRIM * 0.92, &drum, place);
    let rows = (0..8).flat_map(|row| {
        let [top, bottom] = [row, row + 1].map(|row| row as f32 / 8.0);
        [(0.66 * top, 2.7 - 1.45 * top), (0.66 * bottom + 0.04, 2.71 - 1.45 * bottom)]
    });
    let cone: Vec<_> = rows.chain([(0.5, 1.25)]).collect();
    part.lathe(Finish::Slate, vec3(0.42, 0.13, 0.055), &cone, place);
    part.lathe(Finish::Slate, IRON, &[(0.0, 3.2), (0.02, 2.85), (0.07, 2.78), (0.03, 2.6)], place);
    part
}

/// Terracotta flags on a flat roof.
fn paving() -> Part {
    let mut part = Part::default();
    part.bar(Finish::Matte, TRIM * 0.4, vec3(-HALF, -0.1, -HALF), vec3(HALF, 0.01, HALF));
    for (x, z) in (0..36).map(|n| (n % 6, n / 6)) {
        let corner = vec3(0.5 * x as f32 - HALF + 0.012, 0.0, 0.5 * z as f32 - HALF + 0.012);
        let color = vec3(0.4, 0.17, 0.085).lerp(vec3(0.52, 0.3, 0.16), hash(x, z));
        part.bar(Finish::Matte, color, corner, corner + vec3(0.476, 0.025, 0.476));
    }
    part
}
