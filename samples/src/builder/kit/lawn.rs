//! The ground of parks. All that varies fades out towards a tile's edges, so that tiles meet.

use sastrugi::glam::{Affine3A, Vec2, Vec3, Vec3Swizzles, vec2, vec3};

use super::part::{Finish, Part, hash};
use super::stone::TRIM;
use super::{HALF, Make};
use crate::content::noise::Fractal;
use crate::content::rock::smoothstep;
use crate::content::{random_direction, shapes};

pub const PIECES: &[(&str, Make)] = &[
    ("grass", || tile(1, DRY, no_path)),
    ("grove", || tile(2, DRY, no_path)),
    ("orchard", || tile(3, DRY, no_path)),
    ("path", || tile(4, DRY, |at| at.x.abs())),
    ("bend", || tile(5, DRY, |at| around(at, 1.0))),
    ("fork", || tile(6, DRY, |at| around(at, 1.0).min(around(at, -1.0)).min(at.y.abs()))),
    ("circle", || tile(7, DRY, |at| (at.length() - 0.5).min(at.with_y(at.y.max(0.0)).length()))),
    ("water", || tile(8, [1.0; 4], no_path)),
    ("shore", || tile(9, [0.0, 0.0, 1.0, 1.0], no_path)),
    ("bay", || tile(10, [0.0, 0.0, 1.0, 0.0], no_path)),
    ("cape", || tile(11, [1.0, 0.0, 1.0, 1.0], no_path)),
];

/// The heights of lawns and ponds.
pub const LAWN: f32 = 0.2;
pub const POND: f32 = 0.09;
pub const WATER: Vec3 = vec3(0.025, 0.1, 0.115);
const DRY: [f32; 4] = [0.0; 4];

fn no_path(_: Vec2) -> f32 {
    HALF
}

/// The distance to a path that bends from −Z to the side at `x`.
fn around(at: Vec2, x: f32) -> f32 {
    (at.distance(vec2(x, -1.0) * HALF) - HALF).abs()
}

/// `wet` is 1 for each corner under water, clockwise from the one at −X and −Z. `to_path` gives the
/// distance to the middle of the nearest path.
fn tile(seed: u64, wet: [f32; 4], to_path: fn(Vec2) -> f32) -> Part {
    let (broad, fine) = (Fractal::new(seed, 0.7, 2), Fractal::new(seed, 7.0, 2));
    // The height and colour at a place, and how well grass grows there.
    let ground = |at: Vec2| {
        let inside = smoothstep(0.0, 0.5, HALF - at.abs().max_element());
        let (broad, fine) = (broad.at(at.extend(0.0)) * inside, fine.at(at.extend(0.0)));
        let share = (at / HALF + 1.0) / 2.0;
        let [near, far] = [(0, 1), (3, 2)].map(|(a, b)| wet[a] + (wet[b] - wet[a]) * share.x);
        let mut wetness = near + (far - near) * share.y;
        // A lone corner would give a hyperbola. A circle is what a pond looks like.
        let corners = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)];
        let is_lone = |n: usize| wet.iter().filter(|&&other| other == wet[n]).count() == 1;
        if let Some(lone) = (0..4).find(|&n| is_lone(n)) {
            let away = (at.distance(corners[lone] * HALF) / (2.0 * HALF)).min(1.0);
            wetness = (wet[lone] - away).abs();
        }
        let bank = smoothstep(0.3, 0.62, wetness + 0.07 * broad);
        let path = 1.0 - smoothstep(0.55, 0.68, to_path(at) + 0.08 * broad + 0.03 * fine * inside);

        let green =
            vec3(0.085, 0.17, 0.03).lerp(vec3(0.17, 0.25, 0.04), 0.5 + 0.4 * broad + 0.25 * fine);
        let sand = smoothstep(0.1, 0.35, bank).max(path);
        let color = green.lerp(vec3(0.5, 0.39, 0.25) * (1.0 + 0.12 * fine - 0.8 * bank), sand);
        (LAWN + 0.04 * broad * (1.0 - sand) - 0.025 * path - 0.17 * bank, color, 1.0 - sand)
    };

    let mut part = Part::default();
    let place = |uv: Vec2| (uv * 2.0 - 1.0) * HALF;
    if wet.contains(&0.0) {
        let lift = |at: Vec2| vec3(at.x, ground(at).0, at.y);
        let mut mesh = shapes::sheet("lawn", [48, 48], |uv| lift(place(uv)));
        mesh.colors = mesh.positions.iter().map(|at| ground(at.xz()).1.extend(1.0)).collect();
        // A coarse level of the bed would break through the water.
        let is_shallow = |&corner: &u32| mesh.positions[corner as usize].y > POND - 0.04;
        mesh.triangles.retain(|triangle| triangle.iter().any(is_shallow));
        part.add(mesh, Finish::Matte, Vec3::ONE, Affine3A::IDENTITY);
    }
    if wet != DRY {
        let mesh = shapes::sheet("pond", [8, 8], |uv| place(uv).extend(POND).xzy());
        part.add(mesh, Finish::Gloss, WATER, Affine3A::IDENTITY);
    }
    // The cut side, which shows where the park ends.
    for turn in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
        let mesh = shapes::sheet("side", [24, 1], |uv| {
            let at = turn.rotate(place(uv).with_y(HALF));
            at.extend((ground(at).0.max(POND) - 0.03) * (1.0 - uv.y)).xzy()
        });
        part.add(mesh, Finish::Matte, TRIM * 0.5, Affine3A::IDENTITY);
    }

    let mut random = fastrand::Rng::with_seed(seed);
    for blade in 0..900 {
        let at = place(vec2(random.f32(), random.f32()));
        let (height, color, growth) = ground(at);
        if growth > 0.8 {
            let (base, lean) = (vec3(at.x, height - 0.02, at.y), random_direction(&mut random));
            let tip = base + vec3(0.0, 0.13, 0.0) + lean * 0.06;
            part.leaf(
                color * 1.25,
                [base, tip],
                lean.cross(Vec3::Y).normalize_or(Vec3::X) * 0.014,
                Vec3::Y,
            );
            if blade % 25 == 0 {
                let petals = vec3(0.85, 0.8, 0.75 * hash(blade, 0).round());
                part.leaf(
                    petals,
                    [tip - Vec3::Z * 0.04, tip + Vec3::Z * 0.04],
                    Vec3::X * 0.04,
                    Vec3::Y,
                );
            }
        }
    }
    part
}
