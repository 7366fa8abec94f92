//! Inserts the sample that lies farthest from the surface until none is too far, as Garland and
//! Heckbert describe.

use std::collections::BinaryHeap;

use glam::{IVec2, Vec3};

use super::Surface;
use super::samples::{PerSample, Samples, rectangle};
use super::triangulation::{Triangulation, turn};

/// A surface that passes within `max_error` of every sample.
pub(super) fn approximate(samples: &Samples, max_error: f32) -> Surface {
    let mut mesh = Triangulation::new(samples.cells);
    for side in samples.sides().into_iter().filter(|side| side.is_seam) {
        for point in samples.points_along(side, 0, side.cells, max_error) {
            mesh.insert(point);
        }
    }
    refine(&mut mesh, samples, max_error, |_| true);

    // Large faces count for most, so a plain is not shaded with the slope of the hill at its edge.
    let triangles = || (0..mesh.triangle_count()).map(|triangle| mesh.corners(triangle));
    let mut sums = PerSample::new(samples.cells, Vec3::ZERO);
    for corners in triangles() {
        let normal = samples.face_normal(corners);
        corners.into_iter().for_each(|corner| sums[corner] += normal);
    }
    let normal = |at| match samples.is_on_seam(at) {
        true => samples.smooth_normal(at),
        false => sums[at].normalize_or(Vec3::Y),
    };
    let mut surface = Surface::new(samples.cells);
    triangles().for_each(|corners| surface.add(corners, normal));
    surface
}

/// Brings the triangles that `is_wanted` picks within `tolerance` of their samples. Seams must be
/// within it already, and get no more points.
pub(super) fn refine(
    mesh: &mut Triangulation,
    samples: &Samples,
    tolerance: f32,
    is_wanted: impl Fn([IVec2; 3]) -> bool,
) {
    let [min, max] = samples.known;
    // The tile without its seams.
    let free = [-min, 2 * samples.cells - max];
    // By triangle. An entry of the queue is stale unless it agrees with this.
    let mut worst: Vec<Option<(u32, IVec2)>> = Vec::new();
    let mut queue = BinaryHeap::new();
    let mut changed: Vec<u32> = (0..mesh.triangle_count()).collect();
    loop {
        worst.resize(mesh.triangle_count() as usize, None);
        for &triangle in &changed {
            let corners = Some(mesh.corners(triangle)).filter(|&corners| is_wanted(corners));
            let found = corners.and_then(|corners| farthest(samples, corners, free, tolerance));
            // Errors are positive, so their bits sort as they do.
            worst[triangle as usize] = found.map(|(error, at)| (error.to_bits(), at));
            queue.extend(found.map(|(error, _)| (error.to_bits(), triangle)));
        }
        let current = |(error, triangle): (u32, u32)| {
            let (_, at) = worst[triangle as usize].filter(|&(now, _)| now == error)?;
            Some((triangle, at))
        };
        let Some((triangle, at)) = std::iter::from_fn(|| queue.pop()).find_map(current) else {
            return;
        };
        mesh.insert_into(triangle, at);
        changed.clone_from(&mesh.changed);
        changed.sort_unstable();
        changed.dedup();
    }
}

/// Of the triangle's samples within the rectangle `free`, the one farthest from it, if that is
/// beyond `tolerance`.
fn farthest(
    samples: &Samples,
    [a, b, c]: [IVec2; 3],
    free: [IVec2; 2],
    tolerance: f32,
) -> Option<(f32, IVec2)> {
    let area = turn(a, b, c);
    // By Pick's theorem, such a triangle holds no sample but its corners.
    if area == 1 {
        return None;
    }
    let (min, max) = (a.min(b).min(c).max(free[0]), a.max(b).max(c).min(free[1]));
    // Everything is multiplied by the area, so that whole heights give exact errors.
    let [base, at_b, at_c] = [a, b, c].map(|corner| f64::from(samples.vertex_height(corner)));
    let rise = |at: IVec2| f64::from(samples.heights[at]) - base;
    let slope =
        (a - c).perp().as_dvec2() * (at_b - base) + (b - a).perp().as_dvec2() * (at_c - base);
    let (mut largest, mut found) = (f64::from(tolerance) * f64::from(area), None);
    for y in min.y..=max.y {
        let (mut left, mut right) = (min.x, max.x);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let (at_zero, per_x) = (turn(from, to, IVec2::new(0, y)), from.y - to.y);
            match per_x {
                0 => {}
                1.. => left = left.max(-at_zero.div_euclid(per_x)),
                _ => right = right.min(at_zero.div_euclid(-per_x)),
            }
        }
        for at in rectangle(IVec2::new(left, y), IVec2::new(right, y)) {
            let error = (rise(at) * f64::from(area) - slope.dot((at - a).as_dvec2())).abs();
            if error > largest && ![a, b, c].contains(&at) {
                (largest, found) = (error, Some(at));
            }
        }
    }
    found.map(|at| ((largest / f64::from(area)) as f32, at))
}
