//! Merges the triangles of the full grid wherever that leaves the surface as it is.
//!
//! An edge is a *crease* when its two triangles do not lie in one plane. A sample can go if no
//! crease meets it, or if one runs straight through it. Triangles that keep all their corners stay.
//! Only the ground between them is triangulated anew, around the creases, so rough ground costs
//! next to nothing.

use glam::{IVec2, Vec3};

use super::samples::{PerSample, Samples, rectangle};
use super::triangulation::{Triangulation, turn};
use super::{Surface, refine};

/// A sample's edges have a bit each: bit `i` runs this way, and bit `i + 4` the other.
const DIRECTIONS: [IVec2; 4] = [IVec2::X, IVec2::ONE, IVec2::Y, IVec2::new(-1, 1)];
/// A plane of this many cells is shaded flat, or the slopes around it would streak across it.
const FLAT_CELLS: i32 = 16;

/// A cell's triangles: the one along its first row, then the other. The diagonal is the one whose
/// ends differ least, which follows shores and ridges. Height queries split cells the same way.
fn halves(samples: &Samples, cell: IVec2) -> [[IVec2; 3]; 2] {
    let [a, b, c, d] = [cell, cell + IVec2::X, cell + IVec2::Y, cell + 1];
    let heights = &samples.heights;
    match (heights[a] - heights[d]).abs() <= (heights[b] - heights[c]).abs() {
        true => [[a, b, d], [a, d, c]],
        false => [[a, b, c], [b, d, c]],
    }
}

fn mark(edges: &mut PerSample<u8>, from: IVec2, to: IVec2) {
    let (from, to) = if (from.y, from.x) < (to.y, to.x) { (from, to) } else { (to, from) };
    let bit = if from.y == to.y { 0 } else { 2 + from.x - to.x };
    edges[from] |= 1 << bit;
    edges[to] |= 16 << bit;
}

/// The tile's sides count as creases. Both tiles of a seam get the same bits along it.
fn find_creases(samples: &Samples) -> PerSample<u8> {
    /// The rise across a cell, in the triangle at each of two opposite sides.
    #[derive(Clone, Copy, Default)]
    struct Rises {
        along_x: [f32; 2],
        along_y: [f32; 2],
        noise: f32,
    }
    let mut creases = PerSample::new(samples.cells, 0);
    let mut row = vec![Rises::default(); samples.cells.x as usize + 3];
    for cell in rectangle(IVec2::NEG_ONE, samples.cells) {
        let corners = [cell, cell + IVec2::X, cell + IVec2::Y, cell + 1];
        let [a, b, c, d] = corners.map(|at| samples.heights[at]);
        let starts_diagonal = halves(samples, cell)[1][0] == cell;
        let noise = samples.noise(corners);
        let here = match starts_diagonal {
            true => Rises { along_x: [d - c, b - a], along_y: [d - b, c - a], noise },
            false => Rises { along_x: [b - a, d - c], along_y: [c - a, d - b], noise },
        };
        let column = (cell.x + 2) as usize;
        let (left, above) = (row[column - 1], std::mem::replace(&mut row[column], here));
        if cell.x >= 0 && (here.along_x[0] - left.along_x[1]).abs() > noise.max(left.noise) {
            mark(&mut creases, corners[0], corners[2]);
        }
        if cell.y >= 0 && (here.along_y[0] - above.along_y[1]).abs() > noise.max(above.noise) {
            mark(&mut creases, corners[0], corners[1]);
        }
        if ((b - a) - (d - c)).abs() > noise {
            let [from, to] = if starts_diagonal { [0, 3] } else { [1, 2] };
            mark(&mut creases, corners[from], corners[to]);
        }
    }
    for side in samples.sides() {
        (0..side.cells).for_each(|index| mark(&mut creases, side.at(index), side.at(index + 1)));
    }
    creases
}

fn find_kept(samples: &Samples, creases: &PerSample<u8>) -> PerSample<bool> {
    let mut kept = PerSample::new(samples.cells, false);
    for at in rectangle(IVec2::ZERO, samples.cells) {
        let bits = creases[at];
        kept[at] = bits.count_ones() > 2 || bits >> 4 != bits & 15;
    }
    // Bends that each pass for noise can add up along a side.
    for side in samples.sides() {
        let noise = samples.noise((0..=side.cells).map(|index| side.at(index)));
        let stops: Vec<i32> = (0..=side.cells).filter(|&index| kept[side.at(index)]).collect();
        for pair in stops.windows(2) {
            let points = samples.points_along(side, pair[0], pair[1], noise);
            points.into_iter().for_each(|point| kept[point] = true);
        }
    }
    kept
}

/// The surface of the full grid, in as few triangles as keep it so.
pub(super) fn merge(samples: &Samples) -> Surface {
    let creases = find_creases(samples);
    let kept = find_kept(samples, &creases);
    let stays = |corners: [IVec2; 3]| corners.iter().all(|&at| kept[at]);

    let mut surface = Surface::new(samples.cells);
    // The edges of the triangles that go, and of those that stay.
    let mut edges = [0; 2].map(|_| PerSample::new(samples.cells, 0));
    for cell in rectangle(IVec2::ZERO, samples.cells - 1) {
        for corners @ [a, b, c] in halves(samples, cell) {
            if stays(corners) {
                surface.add(corners, |at| samples.smooth_normal(at));
            }
            let edges = &mut edges[usize::from(stays(corners))];
            [(a, b), (b, c), (c, a)].into_iter().for_each(|(from, to)| mark(edges, from, to));
        }
    }
    let [going, staying] = edges;
    let all = rectangle(IVec2::ZERO, samples.cells);
    let points: Vec<IVec2> = all.filter(|&at| kept[at] && going[at] != 0).collect();

    let mut mesh = Triangulation::new(samples.cells);
    let mut numbers = PerSample::new(samples.cells, 0);
    in_insertion_order(&points).into_iter().for_each(|at| numbers[at] = mesh.insert(at));
    for from in points {
        let walls = going[from] & (staying[from] | creases[from]);
        for (_, step) in (0..).zip(DIRECTIONS).filter(|(bit, _)| walls >> bit & 1 != 0) {
            let on_side = from.cmpeq(IVec2::ZERO) | from.cmpeq(samples.cells);
            if !(on_side & step.cmpeq(IVec2::ZERO)).any() {
                let to = (1..).map(|steps| from + steps * step).find(|&at| kept[at]);
                mesh.pin(numbers[from], numbers[to.expect("a crease ends at a kept sample")]);
            }
        }
    }

    // The triangulation covers the ground that stays too. A triangle's centre tells which it is on.
    let is_new = |[a, b, c]: [IVec2; 3]| {
        let [first, second] = halves(samples, (a + b + c) / 3);
        !stays(
            if turn(3 * first[1], 3 * first[2], a + b + c) >= 0
                && turn(3 * first[2], 3 * first[0], a + b + c) >= 0
            {
                first
            } else {
                second
            },
        )
    };
    let noise = samples.noise(rectangle(IVec2::ZERO, samples.cells));
    refine::refine(&mut mesh, samples, noise, is_new);
    add_planes(&mut surface, &mesh, samples, is_new);
    surface
}

/// A sparse random choice first and ever denser ones after it, each along a space-filling curve.
/// Each point is then near the one before, and causes few flips.
fn in_insertion_order(points: &[IVec2]) -> Vec<IVec2> {
    let mut points = points.to_vec();
    points.sort_by_cached_key(|at| {
        let curve =
            (0..11).fold(0, |code, i| code | (at.x >> i & 1 | (at.y >> i & 1) << 1) << (2 * i));
        let chance = (curve as u32).wrapping_mul(0x9e37_79b9);
        let round = (chance ^ chance >> 15).wrapping_mul(0x85eb_ca6b).leading_zeros() / 2;
        (std::cmp::Reverse(round), curve)
    });
    points
}

/// Adds the new triangles, one plane at a time.
fn add_planes(
    surface: &mut Surface,
    mesh: &Triangulation,
    samples: &Samples,
    is_new: impl Fn([IVec2; 3]) -> bool,
) {
    let mut is_seen = vec![false; mesh.triangle_count() as usize];
    let (mut plane, mut unvisited) = (Vec::new(), Vec::new());
    for first in (0..mesh.triangle_count()).filter(|&triangle| is_new(mesh.corners(triangle))) {
        plane.clear();
        unvisited.push(first);
        while let Some(triangle) = unvisited.pop() {
            if !std::mem::replace(&mut is_seen[triangle as usize], true) {
                plane.push(mesh.corners(triangle));
                unvisited.extend(mesh.open_neighbors(triangle));
            }
        }
        let sum: Vec3 = plane.iter().map(|&corners| samples.face_normal(corners)).sum();
        // Dividing gives all level planes the very same normal.
        let normal = sum / sum.length();
        // A curve that is gentle enough has no creases either.
        let is_level = |&corners: &[IVec2; 3]| {
            samples.face_normal(corners).normalize_or_zero().distance(normal) < 0.01
        };
        let is_flat = sum.y >= 2.0 * FLAT_CELLS as f32 && plane.iter().all(is_level);
        for &corners in &plane {
            surface.add(corners, |at| if is_flat { normal } else { samples.smooth_normal(at) });
        }
    }
}
