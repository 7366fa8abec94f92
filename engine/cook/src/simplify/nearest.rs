//! The nearest place on a triangle, and on a patch.

use glam::Vec3;

use super::patch::{Fans, Patch};

#[derive(Clone, Copy)]
pub(super) struct Nearest {
    /// Of the triangle's corners.
    pub weights: Vec3,
    pub distance_squared: f32,
}

pub(super) fn nearest_on_triangle(target: Vec3, [a, b, c]: [Vec3; 3]) -> Nearest {
    let (u, v, offset) = (b - a, c - a, target - a);
    let normal = u.cross(v);
    let across = offset.cross(normal) / normal.length_squared();
    let (at_b, at_c) = (-across.dot(v), across.dot(u));
    // Without area these are not numbers, and every comparison fails.
    if at_b >= 0.0 && at_c >= 0.0 && at_b + at_c <= 1.0 {
        let distance_squared = offset.distance_squared(u * at_b + v * at_c);
        return Nearest { weights: Vec3::new(1.0 - at_b - at_c, at_b, at_c), distance_squared };
    }
    let on_edge = |offset: Vec3, edge: Vec3| {
        let along = (offset.dot(edge) / edge.length_squared().max(1e-9)).clamp(0.0, 1.0);
        (along, offset.distance_squared(edge * along))
    };
    let (ab, ac, bc) = (on_edge(offset, u), on_edge(offset, v), on_edge(offset - u, v - u));
    let (weights, distance_squared) = if ab.1 <= ac.1 && ab.1 <= bc.1 {
        (Vec3::new(1.0 - ab.0, ab.0, 0.0), ab.1)
    } else if ac.1 <= bc.1 {
        (Vec3::new(1.0 - ac.0, 0.0, ac.0), ac.1)
    } else {
        (Vec3::new(0.0, 1.0 - bc.0, bc.0), bc.1)
    };
    Nearest { weights, distance_squared }
}

/// A place on a finer surface, and the triangle of the patch that stands in for it.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub position: Vec3,
    /// The point that was there or close by, before any collapse.
    pub point: u32,
    pub triangle: usize,
    /// Infinitely far when its part has vanished.
    pub nearest: Nearest,
}

impl Sample {
    /// Searches around the point's heir. Some other triangle may be nearer still.
    pub fn near(patch: &Patch, fans: &Fans, position: Vec3, point: u32, heir: u32) -> Self {
        let nearest = Nearest { weights: Vec3::X, distance_squared: f32::INFINITY };
        let mut sample = Self { position, point, triangle: 0, nearest };
        fans.around(heir).for_each(|corner| sample.consider(patch, corner / 3));
        if sample.is_found() && sample.nearest.weights.min_element() == 0.0 {
            let heaviest =
                patch.triangles()[sample.triangle][sample.nearest.weights.max_position()];
            if heaviest != heir {
                fans.around(heaviest).for_each(|corner| sample.consider(patch, corner / 3));
            }
        }
        sample
    }

    pub fn is_found(&self) -> bool {
        self.nearest.distance_squared.is_finite()
    }

    /// Moves to this triangle if it is nearer.
    pub fn consider(&mut self, patch: &Patch, triangle: usize) {
        let nearest = nearest_on_triangle(self.position, patch.triangle(triangle));
        if nearest.distance_squared < self.nearest.distance_squared {
            (self.triangle, self.nearest) = (triangle, nearest);
        }
    }
}
