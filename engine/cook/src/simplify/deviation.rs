//! Measures how far the finer levels really lie from a simplified patch.

use glam::{Vec3, Vec3A};

use super::nearest::{Sample, nearest_on_triangle};
use super::patch::Patch;

/// A sample that is nearer than this share of the farthest is not worth passing on.
const WITNESS_SHARE: f32 = 0.5;

/// The largest distance from a sample to the patch, or `floor` if that is larger.
pub(super) fn measure(patch: &Patch, samples: &mut [Sample], floor: f32) -> f32 {
    for sample in samples.iter_mut() {
        sample.nearest =
            nearest_on_triangle(sample.position.into(), patch.wide_triangle(sample.triangle));
    }
    let around = |[a, b, c]: [Vec3A; 3]| (a.min(b).min(c), a.max(b).max(c));
    let boxes: Vec<_> =
        (0..patch.triangle_count()).map(|t| around(patch.wide_triangle(t))).collect();
    let mut largest = floor * floor;
    // So far each distance is an upper bound. Only one that would set the result is made exact.
    for sample in samples {
        if sample.nearest.distance_squared <= largest {
            continue;
        }
        let position = Vec3A::from(sample.position);
        for (triangle, &(min, max)) in boxes.iter().enumerate() {
            let to_box = position.distance_squared(position.max(min).min(max));
            if to_box < sample.nearest.distance_squared {
                sample.consider(patch, triangle);
                if sample.nearest.distance_squared <= largest {
                    break;
                }
            }
        }
        largest = largest.max(sample.nearest.distance_squared);
    }
    largest.sqrt()
}

/// For each triangle its farthest sample, on the grid, where that is far.
pub(super) fn witnesses(patch: &Patch, samples: &[Sample], deviation: f32) -> Vec<Option<Vec3>> {
    let mut farthest = vec![(WITNESS_SHARE * deviation).powi(2); patch.triangle_count()];
    let mut witnesses = vec![None; farthest.len()];
    for sample in samples {
        if sample.nearest.distance_squared > farthest[sample.triangle] {
            farthest[sample.triangle] = sample.nearest.distance_squared;
            witnesses[sample.triangle] = Some(sample.position + patch.origin);
        }
    }
    witnesses
}
