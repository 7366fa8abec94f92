//! Mansard roofs. Each piece covers the quarter of a cell at −X and −Z, so any plan can be roofed.

use std::f32::consts::FRAC_PI_2;

use sastrugi::glam::{Affine3A, Mat3, Quat, Vec3, vec2, vec3};

use super::brick::{TRIM, WHITE, sash};
use super::part::{Finish, Part, hash};
use super::{HALF, Make};
use crate::content::shapes;

pub const PIECES: &[(&str, Make)] = &[
    ("roof_hip", || quarter(&[FRONT, LEFT], |inward| [inward, HALF])),
    ("roof_front", || quarter(&[FRONT], |_| [0.0, HALF])),
    ("roof_left", || quarter(&[LEFT], |_| [0.0, HALF])),
    ("roof_valley", || quarter(&[FRONT, LEFT], |inward| [0.0, inward])),
    ("roof_flat", flat),
    ("dormer", dormer),
    ("chimney", chimney),
];

/// How much the roof rises in half a cell, and how far it overhangs.
const RISE: f32 = 1.9;
const EAVES: f32 = 0.25;
const LEAD: Vec3 = vec3(0.17, 0.2, 0.22);
/// For the slope that falls to each side: the way along it, and the way into the roof.
const FRONT: [Vec3; 2] = [Vec3::X, Vec3::Z];
const LEFT: [Vec3; 2] = [Vec3::Z, Vec3::X];

fn slate(a: i32, b: i32) -> Vec3 {
    vec3(0.045, 0.06, 0.085).lerp(vec3(0.11, 0.125, 0.15), hash(a, b))
}

/// Rows of slates. `span` says from where to where a row runs, by its distance from the wall.
fn quarter(slopes: &[[Vec3; 2]], span: fn(f32) -> [f32; 2]) -> Part {
    const STEP: f32 = 0.125;
    let mut part = Part::default();
    for &[along, inward] in slopes {
        let up_slope = inward + Vec3::Y * RISE / HALF;
        let point = |at: f32, depth: f32| vec3(-HALF, 0.3, -HALF) + along * at + up_slope * depth;
        // A slate's lower end rests on the row below.
        let length = (up_slope - Vec3::Y * 0.3).normalize();
        let normal = (Vec3::Y - length * length.y).normalize();
        let rotation = Quat::from_mat3(&Mat3::from_cols(normal.cross(length), normal, length));
        for row in 0..((HALF + EAVES) / STEP) as i32 {
            let depth = (row as f32 + 0.5) * STEP - EAVES;
            let [start, end] = span(depth);
            for column in -2..7 {
                let left = 0.25 * column as f32 - 0.125 * (row % 2) as f32;
                let (from, to) = (
                    left.max(start - 0.05).max(start.min(0.0)),
                    (left + 0.25).min(end + 0.05).min(HALF),
                );
                if to - from > 0.02 && end > 0.0 {
                    let lift = Vec3::Y * 0.012 * hash(row, column);
                    let (center, size) = (
                        point(from.midpoint(to), depth) + lift,
                        vec3(to - from - 0.008, 0.025, 0.27),
                    );
                    part.turned_bar(Finish::Slate, slate(column, row), center, size, rotation);
                }
            }
        }
        // Boards beneath close the gaps between the slates, and a roll of lead tops them.
        let boards = shapes::sheet("boards", [1, 7], |uv| {
            let depth = HALF - uv.y * (HALF + EAVES);
            let ends = span(depth).map(|end| if span(0.0)[1] > 0.0 { end } else { end.max(0.0) });
            let share = if along == Vec3::X { 1.0 - uv.x } else { uv.x };
            point(ends[0] + (ends[1] - ends[0]) * share, depth) - Vec3::Y * 0.04
        });
        part.add(boards, Finish::Matte, slate(0, 0) * 0.4, Affine3A::IDENTITY);
        let [start, end] = span(HALF).map(|at| point(at, HALF));
        part.bar(
            Finish::Slate,
            LEAD,
            start - inward * 0.09 - Vec3::Y * 0.08 - along * 0.001,
            end + Vec3::Y * 0.07,
        );
    }
    part
}

/// Sheets of lead with standing seams.
fn flat() -> Part {
    let mut part = Part::default();
    let top = RISE + 0.3;
    part.bar(Finish::Slate, LEAD, vec3(-HALF, top - 0.1, -HALF), vec3(0.0, top, 0.0));
    part.bar(Finish::Slate, LEAD, vec3(-HALF, top, -HALF), vec3(0.0, top + 0.04, 0.025 - HALF));
    part.bar(Finish::Slate, LEAD, vec3(-0.025, top, -HALF), vec3(0.0, top + 0.04, 0.0));
    part.bar(Finish::Slate, LEAD, vec3(-HALF, top, -HALF), vec3(0.025 - HALF, top + 0.04, 0.0));
    part
}

/// Faces +Z.
fn dormer() -> Part {
    let mut part = Part::default();
    let front = HALF - 0.12;
    part.bar(Finish::Slate, LEAD, vec3(-0.48, 0.3, 0.2), vec3(0.48, 1.5, front - 0.17));
    sash(&mut part, [vec2(-0.44, 0.55), vec2(0.44, 1.45)], front, [2, 2], 0.03);
    let gable = Quat::from_rotation_z(FRAC_PI_2 / 2.0);
    part.turned_bar(Finish::Matte, WHITE, vec3(0.0, 1.5, 0.65), vec3(0.68, 0.68, 1.1), gable);
    for side in [-1.0, 1.0] {
        let rotation = Quat::from_rotation_z(-side * FRAC_PI_2 / 2.0);
        part.turned_bar(
            Finish::Slate,
            slate(1, 1),
            vec3(0.3 * side, 1.72, 0.75),
            vec3(0.9, 0.06, 1.5),
            rotation,
        );
    }
    part
}

fn chimney() -> Part {
    let mut sheet =
        shapes::sheet("stack", [1, 1], |uv| vec3(0.9 * uv.x - 0.45, 3.3 - 1.8 * uv.y, 0.45));
    sheet.uv_sets[0].iter_mut().for_each(|uv| *uv *= vec2(0.3, 0.6));
    let mut side = Part::default();
    side.add(sheet, Finish::Brickwork, Vec3::ONE, Affine3A::IDENTITY);
    let mut part = Part::default().with_turns(&side, Vec3::Y);
    part.block(TRIM, vec3(-0.54, 3.25, -0.54), vec3(0.54, 3.42, 0.54));
    let pot = [(0.08, 3.7), (0.11, 3.95), (0.15, 3.95), (0.12, 3.85), (0.15, 3.4)];
    for x in [-0.22, 0.22] {
        part.lathe(
            Finish::Matte,
            vec3(0.5, 0.2, 0.09),
            &pot,
            Affine3A::from_translation(Vec3::X * x),
        );
    }
    part
}
