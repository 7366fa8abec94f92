//! What is not displaced: copings, caps, the tower's roof and ivy.

use std::f32::consts::{PI, TAU};

use sastrugi::Mesh;
use sastrugi::glam::{Quat, Vec2, Vec3, vec2, vec3};

use super::pieces::{BAY, DRUM_RADIUS, PIER_SIDE, WALL_HEIGHT, WALL_THICKNESS};
use crate::content::noise::Fractal;
use crate::content::{random_direction, shapes};

fn weathered(mut mesh: Mesh, color: Vec3) -> Mesh {
    let stains = Fractal::new(5, 2.5, 4);
    mesh.colors = mesh
        .positions
        .iter()
        .map(|&at| (color * (1.0 + 0.3 * stains.at(at))).extend(1.0))
        .collect();
    mesh.uv_sets.clear();
    mesh
}

const SANDSTONE: Vec3 = vec3(0.46, 0.4, 0.3);

/// A slab of sandstone around the origin.
pub fn slab(size: Vec3) -> Mesh {
    let wear = Fractal::new(6, 5.0, 4);
    weathered(shapes::block("slab", size, 0.02, 24, |at| 0.005 * wear.at(at)), SANDSTONE)
}

/// A shape that is round about Y. `outline` gives radius and height, from 0 at its top to 1.
fn lathe(name: &str, cells: [u32; 2], outline: impl Fn(f32) -> Vec2) -> Mesh {
    shapes::sheet(name, cells, |uv| {
        let at = outline(uv.y);
        Quat::from_rotation_y(uv.x.fract() * TAU) * vec3(0.0, at.y, -at.x)
    })
}

/// A ball on a neck, for the top of a pier.
pub fn finial() -> Mesh {
    let outline = |down: f32| match down / 0.7 {
        ball @ ..=1.0 => vec2(0.0, 0.36) + Vec2::from_angle(PI * (0.5 - 0.88 * ball)) * 0.19,
        _ => vec2(0.07 + 1.8 * (down - 0.7).powi(2), 0.183 * (1.0 - down) / 0.3),
    };
    weathered(lathe("finial", [40, 40], outline), SANDSTONE)
}

/// A cone of slates in overlapping rows.
pub fn roof() -> Mesh {
    const ROWS: f32 = 22.0;
    let outline = |down: f32| {
        let step = (down * 2.0 * ROWS).round();
        let (share, lip) = ((step / 2.0).ceil() / ROWS, step % 2.0 * 0.04);
        vec2((DRUM_RADIUS + 0.4) * share.powf(1.25) + lip, 3.6 * (1.0 - share) - 0.2)
    };
    weathered(lathe("roof", [48, 2 * ROWS as u32], outline), vec3(0.075, 0.085, 0.1))
}

/// Ivy that climbs the front of a pier at the origin, and spreads over the wall beside it.
pub fn ivy(seed: u64) -> Mesh {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut mesh = Mesh::new(Vec::new(), Vec::new());
    for _ in 0..34 {
        let (mut at, mut heading) = (vec2(0.5 * random.f32() - 0.25, 0.0), 0.0);
        let (bend, steps) = (random.f32() - 0.5, random.usize(15..170));
        for step in 0..steps {
            // High up, a shoot is free of the arches and turns along the wall.
            let wanted = bend * if at.y > 2.4 { 3.4 } else { 0.3 };
            heading += 0.5 * (random.f32() - 0.5) + 0.15 * (wanted - heading);
            at += Vec2::from_angle(heading).perp() * 0.03;
            at = at.min(vec2(BAY, WALL_HEIGHT + 0.1));
            let base = at + random_direction(&mut random).truncate() * 0.06;
            let behind =
                if base.x.abs() < PIER_SIDE / 2.0 + 0.03 { PIER_SIDE } else { WALL_THICKNESS };
            let base = base.extend(behind / 2.0 + 0.05 + 0.06 * random.f32());
            let size = (0.04 + 0.03 * random.f32()) * (1.2 - 0.6 * step as f32 / steps as f32);
            let green =
                vec3(0.025, 0.075, 0.015).lerp(vec3(0.14, 0.22, 0.035), random.f32().powi(2));
            let turn = Quat::from_scaled_axis(random_direction(&mut random) * 0.7 - Vec3::X * 0.4);
            leaf(&mut mesh, |on_leaf| base + turn * on_leaf * size, green);
        }
    }
    let colors = mesh.colors;
    let mut mesh = shapes::smooth("ivy", mesh.positions, mesh.triangles);
    mesh.colors = colors;
    mesh
}

/// A leaf of three lobes, folded a little along its rib.
fn leaf(mesh: &mut Mesh, place: impl Fn(Vec3) -> Vec3, color: Vec3) {
    let left = [vec3(-0.45, 0.25, 0.1), vec3(-0.8, -0.35, 0.15), vec3(-0.35, -0.55, 0.08)];
    let right = left.into_iter().rev().map(|at| at.with_x(-at.x));
    let outline = [Vec3::ZERO].into_iter().chain(left).chain([Vec3::NEG_Y * 1.25]).chain(right);
    let first = mesh.positions.len() as u32;
    mesh.positions.extend(outline.map(place));
    mesh.colors.resize(mesh.positions.len(), color.extend(1.0));
    mesh.triangles.extend((first + 1..first + 7).map(|corner| [first, corner, corner + 1]));
}
