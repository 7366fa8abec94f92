//! Keeps the coarsest levels covering as many pixels as the mesh does, from every side.

use glam::{Mat3, Vec2, Vec3, Vec3A};
use rayon::prelude::*;
use sastrugi_geometry::vertex::VertexFormat;

use super::facing;
use super::patch::Patch;
use crate::meshlet::Meshlet;

/// Cells along one side of a cube's face, whose centres are the directions.
const SIDE: usize = 4;
pub(super) const DIRECTIONS: usize = 3 * SIDE * SIDE;
/// A silhouette is measured on a grid of this many rows, each a `u128`.
const ROWS: usize = 48;
/// A mean miss below this is within the noise of that grid.
const TOLERANCE: f32 = 0.01;
/// Restoring ends after so many rounds in a row that take less than this share off the miss.
const PATIENCE: usize = 2;
const LEAST_GAIN: f32 = 0.03;
/// For each column, the bits from it on.
const FROM_COLUMN: [u128; 128] = {
    let (mut masks, mut column) = ([0; 128], 0);
    while column < masks.len() {
        (masks[column], column) = (u128::MAX << column, column + 1);
    }
    masks
};

/// One of a set of directions that, with their opposites, spread over the sphere.
pub(super) fn direction(index: usize) -> Vec3 {
    // Hardly any direction lies in a plane of the axes, in which flat meshes would vanish.
    const SLOPES: [f32; SIDE] = [-0.67, -0.2, 0.2, 0.67];
    let mut direction = [1.0, SLOPES[index % SIDE], SLOPES[index / SIDE % SIDE]];
    direction.rotate_right(index / (SIDE * SIDE));
    Vec3::from_array(direction).normalize()
}

/// A mesh's silhouette area in each direction, and how it faces.
pub(crate) struct Coverage {
    areas: [f32; DIRECTIONS],
    pub(super) facing: Mat3,
}

impl Coverage {
    /// Measures clusters that form a whole mesh.
    pub fn of(meshlets: &[Meshlet], format: VertexFormat) -> Self {
        let patch = Patch::new(meshlets, format, |_| false);
        Self { areas: Self::areas_of(&patch), facing: facing::of_patch(&patch) }
    }

    fn areas_of(patch: &Patch) -> [f32; DIRECTIONS] {
        let mut areas = [0.0; DIRECTIONS];
        let each = areas.par_iter_mut().enumerate().with_min_len(DIRECTIONS / 4);
        each.for_each(|(index, area)| *area = silhouette_area(patch, direction(index)));
        areas
    }

    /// Moves points by at most `reach` to bring the patch's silhouettes closer to these.
    pub(super) fn restore(&self, patch: &mut Patch, fixed: &[bool], reach: f32) {
        let start = patch.positions.clone();
        let mut gradient = vec![Vec3A::ZERO; start.len()];
        // A view that is nearly edge-on says little.
        let least = 0.1 * self.areas.into_iter().fold(0.0, f32::max);
        let views = || (0..DIRECTIONS).filter(|&index| self.areas[index] > least);
        let (mut best, mut idle_rounds) = ((f32::INFINITY, start.clone()), 0);
        for rounds_left in (0..=(800 / patch.triangle_count()).clamp(2, 24)).rev() {
            let now = Self::areas_of(patch);
            let wanted = |index: usize| (self.areas[index] / now[index]).clamp(0.5, 2.0);
            let miss: f32 = views().map(|index| (wanted(index) - 1.0).abs()).sum();
            idle_rounds = if miss < (1.0 - LEAST_GAIN) * best.0 { 0 } else { idle_rounds + 1 };
            if miss < best.0 {
                best = (miss, patch.positions.clone());
            }
            if miss <= TOLERANCE * DIRECTIONS as f32 || rounds_left == 0 || idle_rounds == PATIENCE
            {
                break;
            }
            // Between measurements, the summed area of all faces stands in for the silhouette's.
            let mut goals = Vec::new();
            for _ in 0..3 {
                let faces =
                    Vec::from_iter((0..patch.triangle_count()).map(|it| Face::of(patch, it)));
                let mut moves = vec![Vec3A::ZERO; start.len()];
                for (at, index) in views().enumerate() {
                    let area = facing_area(&faces, direction(index).into(), fixed, &mut gradient);
                    goals.extend((at == goals.len()).then(|| wanted(index) * area));
                    let slope: f32 = gradient.iter().map(|part| part.length_squared()).sum();
                    let step = (goals[at] - area) / slope.max(1.0);
                    moves.iter_mut().zip(&gradient).for_each(|(sum, part)| *sum += *part * step);
                }
                for ((position, step), &from) in patch.positions.iter_mut().zip(moves).zip(&start) {
                    let to = *position + Vec3::from(step) * (1.5 / goals.len() as f32);
                    *position = from + (to - from).clamp_length_max(reach);
                }
            }
        }
        patch.positions = best.1;
    }
}

struct Face {
    points: [u32; 3],
    /// As long as twice its area.
    normal: Vec3A,
    /// The edge across from each point.
    opposites: [Vec3A; 3],
}

impl Face {
    fn of(patch: &Patch, triangle: usize) -> Self {
        let ([a, b, c], points) = (patch.wide_triangle(triangle), patch.triangles()[triangle]);
        Self { points, normal: (b - a).cross(c - a), opposites: [b - c, c - a, a - b] }
    }
}

/// Twice the projected area of all faces, and its gradient in the points that may move.
fn facing_area(faces: &[Face], view: Vec3A, fixed: &[bool], gradient: &mut [Vec3A]) -> f32 {
    gradient.fill(Vec3A::ZERO);
    let mut total = 0.0;
    for face in faces {
        let area = face.normal.dot(view);
        total += area.abs();
        for (point, opposite) in face.points.into_iter().zip(face.opposites) {
            gradient[point as usize] += opposite * 1f32.copysign(area);
        }
    }
    for (part, &is_fixed) in gradient.iter_mut().zip(fixed) {
        *part = if is_fixed { Vec3A::ZERO } else { part.cross(view) };
    }
    total
}

/// What front faces cover from one side, plus what they cover from the other.
fn silhouette_area(patch: &Patch, view: Vec3) -> f32 {
    let (sides, cell_area) = silhouettes(&patch.positions, patch.triangles(), view);
    sides.iter().flatten().map(|row| row.count_ones()).sum::<u32>() as f32 * cell_area
}

/// A bit for each cell that back faces cover and for each that front faces do, and a cell's area.
pub(super) fn silhouettes(
    positions: &[Vec3],
    triangles: &[[u32; 3]],
    view: Vec3,
) -> ([[u128; ROWS]; 2], f32) {
    let (right, up) = view.any_orthonormal_pair();
    let mut flat: Vec<Vec2> =
        positions.iter().map(|p| Vec2::new(p.dot(right), p.dot(up))).collect();
    let used = triangles.as_flattened().iter().map(|&point| flat[point as usize]);
    let (min, max) = used.fold((Vec2::MAX, Vec2::MIN), |(min, max), at| (min.min(at), max.max(at)));
    let cell = (max - min).max(Vec2::ONE) / Vec2::new(127.0, ROWS as f32);
    // The whole part of each is then the first cell whose centre lies after it.
    let scale = cell.recip();
    flat.iter_mut().for_each(|at| *at = (*at - min) * scale + 0.5);
    let mut sides = [[0u128; ROWS]; 2];
    for &[a, b, c] in triangles {
        let (a, b, c) = (flat[a as usize], flat[b as usize], flat[c as usize]);
        let rows = &mut sides[usize::from((b - a).perp_dot(c - a) > 0.0)];
        let ordered = |a: Vec2, b: Vec2| if a.y <= b.y { (a, b) } else { (b, a) };
        let (low, high) = ordered(a, b);
        let (middle, high) = ordered(high, c);
        let (low, middle) = ordered(low, middle);
        fill_rows(rows, [low, middle], [low, high]);
        fill_rows(rows, [middle, high], [low, high]);
    }
    (sides, cell.element_product())
}

/// Fills the cells between two edges, in the rows that the short one crosses.
#[inline(always)]
fn fill_rows(rows: &mut [u128; ROWS], short: [Vec2; 2], long: [Vec2; 2]) {
    let (first, end) = (short[0].y as i32, short[1].y as i32);
    let Some(rows) = rows.get_mut(first as usize..end as usize).filter(|_| first < end) else {
        return;
    };
    // In 16.16 fixed point.
    let start_and_step = |[from, to]: [Vec2; 2]| {
        let slope = (to.x - from.x) / (to.y - from.y);
        let start = from.x + slope * ((first + 1) as f32 - from.y);
        ((start * 65536.0) as i32, (slope * 65536.0) as i32)
    };
    let ((mut a, a_step), (mut b, b_step)) = (start_and_step(short), start_and_step(long));
    for row in rows {
        *row |= FROM_COLUMN[(a >> 16) as usize % 128] ^ FROM_COLUMN[(b >> 16) as usize % 128];
        (a, b) = (a.wrapping_add(a_step), b.wrapping_add(b_step));
    }
}
