//! The coarse pieces, of a few flat triangles each. Their UVs are in metres.

use std::f32::consts::{PI, TAU};

use sastrugi::Mesh;
use sastrugi::glam::{Quat, Vec2, Vec3, vec2, vec3};

use crate::content::shapes;

/// From one pier to the next.
pub const BAY: f32 = 2.925;
pub const WALL_HEIGHT: f32 = 3.3;
pub const WALL_THICKNESS: f32 = 0.3375;
pub const PIER_SIDE: f32 = 0.675;
pub const PIER_HEIGHT: f32 = 3.675;
/// Five times the pattern goes round a drum.
pub const DRUM_RADIUS: f32 = 5.0 * DRUM_HEIGHT / TAU;
pub const DRUM_HEIGHT: f32 = 2.4;
pub const TILE: f32 = 2.4;

const ARCH_RADIUS: f32 = 0.75;
const SPRING: f32 = 1.8;
const ARCH_SEGMENTS: usize = 16;

/// Adds a row of quads between pairs of corners with UVs. Seen from the front, pairs run to the
/// right and their first corner is the upper one.
fn strip(mesh: &mut Mesh, pairs: &[[(Vec3, Vec2); 2]]) {
    let columns = pairs.len() - 1;
    let corner = |uv: Vec2| pairs[(uv.x * columns as f32).round() as usize][uv.y as usize];
    let sheet = shapes::sheet("strip", [columns as u32, 1], |uv| corner(uv).0);
    let first = mesh.positions.len() as u32;
    mesh.uv_sets.resize(1, Vec::new());
    mesh.uv_sets[0].extend(sheet.uv_sets[0].iter().map(|&uv| corner(uv).1));
    mesh.positions.extend(sheet.positions);
    mesh.normals.extend(sheet.normals);
    mesh.triangles.extend(sheet.triangles.iter().map(|t| t.map(|vertex| vertex + first)));
}

/// From the opening's left foot over the top to its right one, `out` metres into the wall. Each
/// point comes with how far along the arch it is.
fn arch(out: f32) -> Vec<(Vec2, f32)> {
    // The arc takes a whole number of courses.
    const ARC: f32 = 36.0 * 0.075;
    let radius = ARCH_RADIUS + out;
    let arc = (0..=ARCH_SEGMENTS).map(|step| {
        let share = step as f32 / ARCH_SEGMENTS as f32;
        (Vec2::from_angle(PI * (1.0 - share)) * radius + Vec2::Y * SPRING, SPRING + ARC * share)
    });
    let feet = [(vec2(-radius, 0.0), 0.0), (vec2(radius, 0.0), 2.0 * SPRING + ARC)];
    [feet[0]].into_iter().chain(arc).chain([feet[1]]).collect()
}

/// A wall along X with a round arch, which a ring of bricks frames.
pub fn bay() -> Mesh {
    let mut mesh = Mesh::default();
    let ends = [-BAY, BAY].map(|x| vec2(x / 2.0, 0.0));
    let hole = arch(0.12).into_iter().map(|(at, _)| at);
    let bottom: Vec<Vec2> = [ends[0]].into_iter().chain(hole).chain([ends[1]]).collect();
    for side in [1.0, -1.0] {
        let corner = |at: Vec2| {
            (vec3(at.x * side, at.y, WALL_THICKNESS / 2.0 * side), vec2(at.x + 0.7 * side, -at.y))
        };
        // The columns over the opening's feet lean outwards.
        let top = |at: Vec2| match at.y {
            0.0 => vec2(at.x.midpoint(BAY / 2.0 * at.x.signum()), WALL_HEIGHT),
            _ => vec2(at.x, WALL_HEIGHT),
        };
        strip(&mut mesh, &bottom.iter().map(|&at| [top(at), at].map(corner)).collect::<Vec<_>>());
    }

    // The ring's cross-section: out from the opening, and along Z. Its outer side is in the wall.
    let (width, front) = (0.225, 0.225);
    let section = [
        vec2(width, 0.1),
        vec2(width, front),
        vec2(0.0, front),
        vec2(0.0, -front),
        vec2(width, -front),
        vec2(width, -0.1),
    ];
    let mut around = 0.1;
    for sides in section.windows(2) {
        let next = around + sides[0].distance(sides[1]);
        let line = |at: Vec2, u: f32| {
            arch(at.x).into_iter().map(move |(point, along)| (point.extend(at.y), vec2(u, -along)))
        };
        let pairs = line(sides[0], around).zip(line(sides[1], next));
        strip(&mut mesh, &pairs.map(<[_; 2]>::from).collect::<Vec<_>>());
        around = next;
    }
    mesh
}

/// Four faces that meet in hard edges.
pub fn pier() -> Mesh {
    let mut mesh = Mesh::default();
    let corners = [vec2(-1.0, -1.0), vec2(-1.0, 1.0), vec2(1.0, 1.0), vec2(1.0, -1.0)];
    let upright = |index: usize| {
        let at = corners[index % 4] * PIER_SIDE / 2.0;
        [PIER_HEIGHT, 0.0].map(|y| (vec3(at.x, y, at.y), vec2(PIER_SIDE * index as f32 + 0.14, -y)))
    };
    (0..4).for_each(|face| strip(&mut mesh, &[upright(face), upright(face + 1)]));
    mesh
}

/// A storey of a round tower. Those above and below meet it at its pinned rims.
pub fn drum() -> Mesh {
    const SIDES: usize = 40;
    let upright = |index: usize| {
        let angle = (index % SIDES) as f32 / SIDES as f32 * TAU;
        let (at, around) =
            (Quat::from_rotation_y(angle) * Vec3::NEG_Z, index as f32 / SIDES as f32);
        [DRUM_HEIGHT, 0.0]
            .map(|y| (at * DRUM_RADIUS + Vec3::Y * y, vec2(around * TAU * DRUM_RADIUS, -y)))
    };
    let mut mesh = Mesh::default();
    strip(&mut mesh, &(0..=SIDES).map(upright).collect::<Vec<_>>());
    mesh.normals = mesh.positions.iter().map(|at| at.with_y(0.0).normalize()).collect();
    mesh
}

/// A square of paving.
pub fn tile() -> Mesh {
    let mut mesh = shapes::sheet("tile", [4, 4], |uv| vec3(uv.x, 0.0, uv.y) * TILE);
    mesh.uv_sets[0].iter_mut().for_each(|uv| *uv *= TILE);
    mesh
}
