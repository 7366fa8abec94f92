//! Measures how far the finer levels really lie from a simplified patch.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::nearest::{Sample, nearest_on_triangle};
use super::patch::Patch;
use crate::meshlet::Meshlet;
use crate::spatial;

/// A sample that is nearer than this share of the farthest is not worth passing on.
const WITNESS_SHARE: f32 = 0.5;

/// The largest distance from a sample to the patch, or `floor` if that is larger.
pub(super) fn measure(patch: &Patch, samples: &mut [Sample], floor: f32) -> f32 {
    for sample in samples.iter_mut().filter(|sample| sample.is_found()) {
        sample.nearest = nearest_on_triangle(sample.position, patch.triangle(sample.triangle));
    }
    samples.sort_unstable_by_key(|sample| !sample.nearest.distance_squared.to_bits());
    let boxes: Vec<_> =
        (0..patch.triangle_count()).map(|t| spatial::bounds(patch.triangle(t))).collect();
    let mut largest = floor * floor;
    // So far each distance is an upper bound. Only one that would set the result is made exact.
    for sample in samples {
        if sample.nearest.distance_squared <= largest {
            break;
        }
        for (triangle, &(min, max)) in boxes.iter().enumerate() {
            let to_box = sample.position.distance_squared(sample.position.max(min).min(max));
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

/// Gives the patch's clusters the farthest sample of each triangle, where that is far.
pub(super) fn pass_on(patch: &Patch, samples: &[Sample], deviation: f32, meshlets: &mut [Meshlet]) {
    let sorted = |mut numbers: [u32; 3]| {
        numbers.sort_unstable();
        numbers
    };
    let threshold = (WITNESS_SHARE * deviation).powi(2);
    let mut farthest: FxHashMap<[u32; 3], (f32, Vec3)> = FxHashMap::default();
    for sample in samples.iter().filter(|sample| sample.nearest.distance_squared > threshold) {
        let key = sorted(patch.triangles()[sample.triangle].map(|p| patch.numbers[p as usize]));
        let witness = (sample.nearest.distance_squared, sample.position + patch.origin);
        let entry = farthest.entry(key).or_insert(witness);
        if witness.0 > entry.0 {
            *entry = witness;
        }
    }
    for meshlet in meshlets {
        for triangle in &meshlet.triangles {
            let key = sorted(triangle.map(|vertex| meshlet.points[usize::from(vertex)]));
            meshlet.witnesses.extend(farthest.remove(&key).map(|(_, place)| (triangle[0], place)));
        }
    }
}
