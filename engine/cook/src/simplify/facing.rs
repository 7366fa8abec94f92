//! How a surface faces, seen from either side: the mean of each normal's outer product with itself.
//!
//! It decides how bright the surface is under a light. A few faces would get that wrong by chance.

use glam::{Mat3, Vec3};

use super::blob::outer;
use super::patch::Patch;

const TURNING_STEPS: usize = 12;

/// Of one triangle, times its area.
pub(super) fn of_triangle([a, b, c]: [Vec3; 3]) -> Mat3 {
    let (normal, length) = (b - a).cross(c - a).normalize_and_length();
    outer(normal) * (length / 2.0)
}

pub(super) fn of_patch(patch: &Patch) -> Mat3 {
    (0..patch.triangle_count()).map(|triangle| of_triangle(patch.triangle(triangle))).sum()
}

/// Turns normals, each with its area, until together they face as `wanted` does at any scale.
pub(super) fn turn(faces: &mut [(Vec3, f32)], wanted: Mat3) {
    let mean = |sum: Mat3| sum * (1.0 / sum.diagonal().element_sum().max(1e-20));
    for _ in 0..TURNING_STEPS {
        let now = faces.iter().map(|&(normal, area)| outer(normal) * area).sum();
        let pull = mean(wanted) - mean(now);
        for (normal, _) in &mut *faces {
            *normal = (*normal + pull * *normal).normalize_or(*normal);
        }
    }
}
