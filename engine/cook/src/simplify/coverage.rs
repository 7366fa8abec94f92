//! Keeps the coarsest levels covering as many pixels as the mesh does, from every side.

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use sastrugi_geometry::vertex::VertexFormat;

use super::patch::Patch;
use crate::meshlet::Meshlet;
use crate::spatial;

/// Cells along one side of a cube's face, whose centres are the directions.
const SIDE: usize = 4;
pub(super) const DIRECTIONS: usize = 3 * SIDE * SIDE;
/// A silhouette is measured on a grid of this many rows, each a `u128`.
const ROWS: usize = 48;
/// A mean miss below this is within the noise of that grid.
const TOLERANCE: f32 = 0.01;

/// One of a set of directions that, with their opposites, spread over the sphere.
pub(super) fn direction(index: usize) -> Vec3 {
    // Hardly any direction lies in a plane of the axes, in which flat meshes would vanish.
    const SLOPES: [f32; SIDE] = [-0.67, -0.2, 0.2, 0.67];
    let mut direction = [1.0, SLOPES[index % SIDE], SLOPES[index / SIDE % SIDE]];
    direction.rotate_right(index / (SIDE * SIDE));
    Vec3::from_array(direction).normalize()
}

/// A mesh's silhouette area in each direction.
pub(crate) struct Coverage([f32; DIRECTIONS]);

impl Coverage {
    /// Measures clusters that form a whole mesh.
    pub fn of(meshlets: &[Meshlet], format: VertexFormat) -> Self {
        Self::of_patch(&Patch::new(meshlets, format, |_| false))
    }

    fn of_patch(patch: &Patch) -> Self {
        let mut areas = [0.0; DIRECTIONS];
        let each = areas.par_iter_mut().enumerate();
        each.for_each(|(index, area)| *area = silhouette_area(patch, direction(index)));
        Self(areas)
    }

    /// Moves points by at most `reach` to bring the patch's silhouettes closer to these.
    pub(super) fn restore(&self, patch: &mut Patch, fixed: &[bool], reach: f32) {
        let start = patch.positions.clone();
        let mut gradient = vec![Vec3::ZERO; start.len()];
        // A view that is nearly edge-on says little.
        let least = 0.1 * self.0.into_iter().fold(0.0, f32::max);
        let views = || (0..DIRECTIONS).filter(|&index| self.0[index] > least);
        let mut best = (f32::INFINITY, Vec::new());
        for rounds_left in (0..=(800 / patch.triangle_count()).clamp(2, 24)).rev() {
            let Self(now) = Self::of_patch(patch);
            let wanted = |index: usize| (self.0[index] / now[index]).clamp(0.5, 2.0);
            let miss: f32 = views().map(|index| (wanted(index) - 1.0).abs()).sum();
            if miss < best.0 {
                best = (miss, patch.positions.clone());
            }
            if miss <= TOLERANCE * DIRECTIONS as f32 || rounds_left == 0 {
                break;
            }
            // Between measurements, the summed area of all faces stands in for the silhouette's.
            let goals: Vec<(Vec3, f32)> = views()
                .map(|index| (direction(index), wanted(index)))
                .map(|(view, ratio)| (view, ratio * facing_area(patch, view, fixed, &mut gradient)))
                .collect();
            for _ in 0..3 {
                let mut moved = patch.positions.clone();
                for &(view, goal) in &goals {
                    let miss = goal - facing_area(patch, view, fixed, &mut gradient);
                    let slope: f32 = gradient.iter().map(|part| part.length_squared()).sum();
                    let step = 1.5 * miss / slope.max(1.0) / goals.len() as f32;
                    moved
                        .iter_mut()
                        .zip(&gradient)
                        .for_each(|(point, part)| *point += *part * step);
                }
                let limit = |(to, &from): (Vec3, &Vec3)| from + (to - from).clamp_length_max(reach);
                patch.positions = moved.into_iter().zip(&start).map(limit).collect();
            }
        }
        patch.positions = best.1;
    }
}

/// Twice the projected area of all faces, and its gradient in the points that may move.
fn facing_area(patch: &Patch, view: Vec3, fixed: &[bool], gradient: &mut [Vec3]) -> f32 {
    gradient.fill(Vec3::ZERO);
    let mut total = 0.0;
    for (triangle, points) in patch.triangles().iter().enumerate() {
        let [a, b, c] = patch.triangle(triangle);
        let area = (b - a).cross(c - a).dot(view);
        total += area.abs();
        for (&point, opposite) in points.iter().zip([b - c, c - a, a - b]) {
            if !fixed[point as usize] {
                gradient[point as usize] += opposite.cross(view) * area.signum();
            }
        }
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
    let flat: Vec<Vec3> =
        positions.iter().map(|p| Vec3::new(p.dot(right), p.dot(up), 0.0)).collect();
    let (min, max) =
        spatial::bounds(triangles.as_flattened().iter().map(|&point| flat[point as usize]));
    let cell = (max - min).truncate().max(Vec2::ONE) / Vec2::new(127.0, ROWS as f32);
    let mut sides = [[0u128; ROWS]; 2];
    for triangle in triangles {
        let mut corners = triangle.map(|point| (flat[point as usize] - min).truncate() / cell);
        let is_front = (corners[1] - corners[0]).perp_dot(corners[2] - corners[0]) > 0.0;
        let rows = &mut sides[usize::from(is_front)];
        corners.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
        let [low, middle, high] = corners;
        let first_after = |coordinate: f32| (coordinate + 0.5) as usize;
        let crossed =
            rows.iter_mut().enumerate().take(first_after(high.y)).skip(first_after(low.y));
        for (index, row) in crossed {
            let y = index as f32 + 0.5;
            let column = |from: Vec2, to: Vec2| {
                first_after(from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y)).min(127)
            };
            let near = if y <= middle.y { column(low, middle) } else { column(middle, high) };
            *row |= (u128::MAX << near) ^ (u128::MAX << column(low, high));
        }
    }
    (sides, cell.element_product())
}
