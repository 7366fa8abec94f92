//! Gives the area that loose parts lose to the loose parts that remain, by enlarging them.

use glam::Vec3;

use super::patch::Patch;
use crate::spatial;

/// The most that one level enlarges a part, in length.
const MAX_SCALE: f32 = 2.0;
/// Area is shared among this many parts that lie together, so that density stays where it was.
const NEIGHBOURHOOD: usize = 16;

#[derive(Clone, Copy, Default)]
struct Part {
    triangles: usize,
    area: f32,
    center: Vec3,
    /// Another group uses one of its points, so it cannot be scaled.
    is_held: bool,
}

/// A patch's connected parts, as they were before any collapse.
pub(super) struct Parts {
    /// For each point, the point that names its part.
    part_of: Vec<u32>,
    before: Vec<Part>,
    /// In spatial order. A trunk or the ground is not loose, and neither gives nor takes.
    loose: Vec<usize>,
}

impl Parts {
    pub fn new(patch: &Patch) -> Self {
        let mut part_of: Vec<u32> = (0..patch.positions.len() as u32).collect();
        let find = |part_of: &mut [u32], mut point: u32| {
            while part_of[point as usize] != point {
                part_of[point as usize] = part_of[part_of[point as usize] as usize];
                point = part_of[point as usize];
            }
            point
        };
        for triangle in patch.triangles() {
            let [a, b, c] = triangle.map(|point| find(&mut part_of, point));
            (part_of[b as usize], part_of[c as usize]) = (a, a);
        }
        let part_of: Vec<u32> = (0..part_of.len() as u32).map(|p| find(&mut part_of, p)).collect();
        let before = measure(patch, &part_of);
        let is_loose =
            |&part: &usize| (1..=patch.triangle_count() / 4).contains(&before[part].triangles);
        let mut loose: Vec<usize> = (0..before.len()).filter(is_loose).collect();
        spatial::sort(&mut loose, |&part| before[part].center);
        Self { part_of, before, loose }
    }

    /// Scales loose parts about their own centres.
    pub fn restore_area(&self, patch: &mut Patch) {
        let after = measure(patch, &self.part_of);
        let mut scales = vec![1.0; after.len()];
        let can_grow = |part: &&usize| after[**part].area > 0.0 && !after[**part].is_held;
        let lost = |&part: &usize| self.before[part].area - after[part].area;
        // What a neighbourhood cannot take passes to the next, and at the end to all.
        let mut owed = 0.0;
        let neighbourhoods =
            self.loose.chunks(NEIGHBOURHOOD).map(|n| (n, n.iter().map(lost).sum()));
        for (parts, lost) in neighbourhoods.chain([(&self.loose[..], 0.0f32)]) {
            owed += lost;
            let areas = parts.iter().filter(can_grow).map(|&part| after[part].area * scales[part]);
            let area: f32 = areas.sum();
            let given = owed.clamp(0.0, area * (MAX_SCALE * MAX_SCALE - 1.0));
            parts.iter().filter(can_grow).for_each(|&part| scales[part] *= 1.0 + given / area);
            owed -= given;
        }
        for (position, &part) in patch.positions.iter_mut().zip(&self.part_of) {
            let (center, scale) = (after[part as usize].center, scales[part as usize]);
            *position += (*position - center) * (scale.sqrt() - 1.0);
        }
    }
}

fn measure(patch: &Patch, part_of: &[u32]) -> Vec<Part> {
    let mut parts = vec![Part::default(); part_of.len()];
    for (triangle, points) in patch.triangles().iter().enumerate() {
        let (part, area) = (&mut parts[part_of[points[0] as usize] as usize], patch.area(triangle));
        let center = patch.triangle(triangle).iter().sum::<Vec3>() / 3.0;
        part.triangles += 1;
        part.area += area;
        part.center = part.center.lerp(center, area / part.area.max(f32::MIN_POSITIVE));
        part.is_held |= points.iter().any(|&point| patch.locked[point as usize]);
    }
    parts
}
