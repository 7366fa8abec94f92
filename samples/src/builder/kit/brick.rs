//! The walls and trim of brick houses. Walls face +Z.

use sastrugi::glam::{Affine3A, Vec2, Vec3, Vec4, vec2, vec3};

use super::masonry::BRICKWORK;
use super::part::{Finish, Part};
use super::{HALF, Make, garden};
use crate::content::shapes;

pub const PIECES: &[(&str, Make)] = &[
    ("brick_wall", || BRICKWORK.blank_wall()),
    ("brick_window", window),
    ("brick_door", door),
    ("plinth", plinth),
    ("cornice", cornice),
    ("quoins", quoins),
    ("flower_box", flower_box),
    ("soffit", soffit),
];

pub const TRIM: Vec3 = vec3(0.66, 0.61, 0.52);
pub const WHITE: Vec3 = vec3(0.78, 0.77, 0.72);
pub const IRON: Vec3 = vec3(0.02, 0.022, 0.025);

/// A pane at `z`. Houses are hollow, so it gets curtains and a room of its own, which is `depth` deep.
pub fn glaze(part: &mut Part, [min, max]: [Vec2; 2], z: f32, depth: f32) {
    const GLASS: Vec3 = vec3(0.9, 0.96, 0.94);
    const PAPER: Vec3 = vec3(0.3, 0.26, 0.2);
    const CURTAIN: Vec3 = vec3(0.5, 0.2, 0.12);
    let across = |uv: Vec2| min + (max - min) * vec2(uv.x, 1.0 - uv.y);
    let pane = shapes::sheet("pane", [1, 1], |uv| across(uv).extend(z));
    part.add(pane, Finish::Glass, GLASS, Affine3A::IDENTITY);

    let [low, high] = [(min - 0.35 * depth).extend(z - depth), (max + 0.35 * depth).extend(z)];
    part.bar(Finish::Room, PAPER, low, high.with_z(low.z - 0.005));
    for x in [low.x, high.x] {
        part.bar(Finish::Room, PAPER * 0.6, low.with_x(x - 0.005), high.with_x(x + 0.005));
    }
    for (y, shade) in [(low.y, 0.3), (high.y, 1.5)] {
        part.bar(Finish::Room, PAPER * shade, low.with_y(y - 0.005), high.with_y(y + 0.005));
    }
    for edge in [0.0, 1.0] {
        let fold = |u: f32| (u * 19.0).sin();
        let mut curtain = shapes::sheet("curtain", [12, 4], |uv| {
            // It is gathered towards the sill.
            let width = 0.14 + 0.26 * (1.0 - uv.y).powi(2);
            let at = across(vec2(edge * (1.0 - width) + width * uv.x, uv.y));
            at.extend(z - depth * (0.2 + 0.04 * fold(uv.x)))
        });
        let shade = |uv: &Vec2| Vec4::splat(0.75 + 0.25 * fold(uv.x));
        curtain.colors = curtain.uv_sets[0].iter().map(shade).collect();
        part.add(curtain, Finish::Room, CURTAIN, Affine3A::IDENTITY);
    }
}

/// Glass in a white frame with glazing bars, which reaches from `z` back into the wall.
pub fn sash(part: &mut Part, [min, max]: [Vec2; 2], z: f32, panes: [u32; 2], depth: f32) {
    glaze(part, [min, max], z - 0.13, depth);
    for (axis, panes) in panes.into_iter().enumerate() {
        for bar in 0..=panes {
            let (half, front) = if bar % panes == 0 { (0.05, z) } else { (0.018, z - 0.1) };
            let at = min[axis] + (max - min)[axis] * bar as f32 / panes as f32;
            let (mut from, mut to) = (min, max);
            (from[axis], to[axis]) = (at - half, at + half);
            part.bar(
                Finish::Matte,
                WHITE,
                from.extend(z - 0.15),
                to.extend(front + 0.004 * axis as f32),
            );
        }
    }
}

fn opening([min, max]: [Vec2; 2]) -> Part {
    BRICKWORK.wall(|square| min + (max - min) * (square + 1.0) / 2.0)
}

fn window() -> Part {
    let hole = [vec2(-0.56, 0.85), vec2(0.56, 2.35)];
    let mut part = opening(hole);
    sash(&mut part, hole, HALF + 0.045, [3, 4], 0.6);
    part.block(TRIM, vec3(-0.72, 0.7, HALF - 0.1), vec3(0.72, 0.83, HALF + 0.17));
    part.block(TRIM, vec3(-0.75, 2.38, HALF - 0.1), vec3(0.75, 2.62, HALF + 0.08));
    part.block(TRIM, vec3(-0.11, 2.35, HALF), vec3(0.11, 2.68, HALF + 0.13));
    part
}

fn door() -> Part {
    const PAINT: Vec3 = vec3(0.015, 0.085, 0.075);
    let mut part = opening([vec2(-0.6, 0.1), vec2(0.6, 2.45)]);
    part.bar(Finish::Slate, PAINT, vec3(-0.62, 0.0, HALF - 0.2), vec3(0.62, 2.1, HALF - 0.12));
    sash(&mut part, [vec2(-0.58, 2.1), vec2(0.58, 2.45)], HALF, [4, 1], 0.3);
    for side in [-1.0, 1.0] {
        for (bottom, top) in [(0.4, 1.0), (1.15, 1.9)] {
            let [a, b] =
                [vec3(0.08 * side, bottom, HALF - 0.12), vec3(0.46 * side, top, HALF - 0.09)];
            part.bar(Finish::Slate, PAINT * 1.5, a, b);
        }
        part.block(TRIM, vec3(0.56 * side, 0.0, HALF - 0.2), vec3(0.8 * side, 2.48, HALF + 0.14));
        part.block(
            TRIM * 0.7,
            vec3(0.8 * side, 0.0, HALF - 0.1),
            vec3(HALF * side, 0.5, HALF + 0.09),
        );
    }
    part.block(TRIM, vec3(-0.86, 2.46, HALF - 0.2), vec3(0.86, 2.66, HALF + 0.17));
    part.block(TRIM, vec3(-0.98, 2.65, HALF), vec3(0.98, 2.76, HALF + 0.34));
    part.block(TRIM * 0.7, vec3(-0.9, 0.0, HALF - 0.2), vec3(0.9, 0.24, HALF + 0.5));
    let knob = [(0.0, 0.04), (0.04, 0.02), (0.04, -0.02), (0.0, -0.04)];
    let place = Affine3A::from_translation(vec3(0.0, 1.08, HALF - 0.08));
    part.lathe(Finish::Gloss, vec3(0.7, 0.45, 0.1), &knob, place);
    part
}

fn plinth() -> Part {
    let mut part = Part::default();
    for x in [-1.5, -0.5, 0.5] {
        part.block(TRIM * 0.7, vec3(x, 0.0, HALF - 0.1), vec3(x + 1.0, 0.5, HALF + 0.09));
    }
    part
}

/// Hangs from the top of a wall.
fn cornice() -> Part {
    let mut part = Part::default();
    part.bar(Finish::Matte, TRIM, vec3(-HALF, -0.26, HALF), vec3(HALF, -0.1, HALF + 0.06));
    part.bar(Finish::Matte, WHITE, vec3(-HALF, -0.1, HALF - 0.1), vec3(HALF, 0.03, HALF + 0.2));
    for dentil in 0..12 {
        let x = -HALF + 0.07 + 0.25 * dentil as f32;
        part.bar(Finish::Matte, WHITE, vec3(x, -0.21, HALF), vec3(x + 0.11, -0.1, HALF + 0.15));
    }
    part
}

/// Long and short stones in turn, on the corner at −X and −Z.
fn quoins() -> Part {
    let mut part = Part::default();
    for course in 0..8 {
        let corner = vec3(-HALF - 0.08, 0.375 * course as f32, -HALF - 0.08);
        let size = if course % 2 == 0 { vec3(0.6, 0.375, 0.36) } else { vec3(0.36, 0.375, 0.6) };
        part.block(TRIM, corner, corner + size);
    }
    part
}

fn flower_box() -> Part {
    let mut part = Part::default();
    let wood = vec3(0.05, 0.09, 0.06);
    part.bar(Finish::Matte, wood, vec3(-0.6, 0.62, HALF + 0.15), vec3(0.6, 0.86, HALF + 0.38));
    for clump in 0..5 {
        let center = vec3(0.24 * clump as f32 - 0.48, 0.92, HALF + 0.3);
        garden::foliage(&mut part, center, 0.17, 50, 0.1, garden::GREENS);
        garden::foliage(
            &mut part,
            center + 0.04,
            0.18,
            24,
            0.08,
            [vec3(0.6, 0.02, 0.03), vec3(0.8, 0.15, 0.25)],
        );
    }
    part
}

/// Boards under what overhangs.
fn soffit() -> Part {
    let mut part = Part::default();
    part.bar(
        Finish::Matte,
        vec3(0.2, 0.13, 0.08),
        vec3(-HALF, -0.06, -HALF),
        vec3(HALF, 0.02, HALF),
    );
    part
}
