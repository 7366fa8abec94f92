//! Gives the area that loose parts lose to the loose parts that remain, by enlarging them.

use glam::Vec3;

use super::patch::Patch;

/// The most that one level enlarges a part, in length.
const MAX_SCALE: f32 = 2.0;

/// A patch's connected parts, as they were before any collapse.
pub(super) struct Parts {
    /// For each point, the point that names its part.
    part_of: Vec<u32>,
    /// For each part: a trunk or the ground is not loose, and neither gives nor takes.
    is_loose: Vec<bool>,
    loose_area: f32,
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
        let mut triangles = vec![0; part_of.len()];
        patch.triangles().iter().for_each(|t| triangles[part_of[t[0] as usize] as usize] += 1);
        let is_loose = triangles.iter().map(|&count| 4 * count <= patch.triangle_count()).collect();
        let mut parts = Self { part_of, is_loose, loose_area: 0.0 };
        parts.loose_area = parts.loose_triangles(patch).map(|(t, _)| patch.area(t)).sum();
        parts
    }

    /// Each loose triangle and its part.
    fn loose_triangles(&self, patch: &Patch) -> impl Iterator<Item = (usize, usize)> {
        let parts = patch.triangles().iter().map(|t| self.part_of[t[0] as usize] as usize);
        parts.enumerate().filter(|&(_, part)| self.is_loose[part])
    }

    /// Scales each loose part that no other group holds about its own centre.
    pub fn restore_area(&self, patch: &mut Patch) {
        let mut is_held = vec![false; self.part_of.len()];
        for (&part, &locked) in self.part_of.iter().zip(&patch.locked) {
            is_held[part as usize] |= locked;
        }
        let mut moments = vec![(Vec3::ZERO, 0.0); self.part_of.len()];
        let (mut held_area, mut free_area) = (0.0, 0.0);
        for (triangle, part) in self.loose_triangles(patch) {
            let area = patch.area(triangle);
            if is_held[part] {
                held_area += area;
            } else {
                free_area += area;
                moments[part].0 += patch.triangle(triangle).iter().sum::<Vec3>() / 3.0 * area;
                moments[part].1 += area;
            }
        }
        let scale = ((self.loose_area - held_area) / free_area).max(1.0).sqrt().min(MAX_SCALE);
        for (position, &part) in patch.positions.iter_mut().zip(&self.part_of) {
            let (moment, area) = moments[part as usize];
            if area > 0.0 {
                *position = (moment / area).lerp(*position, scale);
            }
        }
    }
}
