//! The nearest place on a triangle, and on a patch.

use glam::{Vec3, Vec3A};

use super::metric::larger;
use super::patch::{Fans, Patch};

#[derive(Clone, Copy)]
pub(super) struct Nearest {
    /// Of the triangle's corners.
    pub weights: Vec3,
    pub distance_squared: f32,
}

/// The foot of `target` on the triangle's plane, if that lies inside it.
#[inline(always)]
fn straight_below(target: Vec3A, [a, b, c]: [Vec3A; 3]) -> Option<Nearest> {
    let (u, v, offset) = (b - a, c - a, target - a);
    let normal = u.cross(v);
    let (across, whole) = (offset.cross(normal), normal.length_squared());
    let (at_b, at_c) = (-across.dot(v), across.dot(u));
    ((at_b >= 0.0) & (at_c >= 0.0) & (at_b + at_c <= whole) & (whole > 0.0)).then(|| {
        let (at_b, at_c) = (at_b / whole, at_c / whole);
        let distance_squared = offset.distance_squared(u * at_b + v * at_c);
        Nearest { weights: Vec3::new(1.0 - at_b - at_c, at_b, at_c), distance_squared }
    })
}

#[inline]
pub(super) fn nearest_on_triangle(target: Vec3A, [a, b, c]: [Vec3A; 3]) -> Nearest {
    if let Some(inside) = straight_below(target, [a, b, c]) {
        return inside;
    }
    let (u, v, offset) = (b - a, c - a, target - a);
    let on_edge = |offset: Vec3A, edge: Vec3A| {
        let along = (offset.dot(edge) / larger(edge.length_squared(), 1e-9)).clamp(0.0, 1.0);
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
        // On a smooth surface it lies just above one triangle, and the others need no look.
        let close = position.distance_squared(patch.positions[heir as usize]) / 16.0;
        for triangle in fans.around(heir).map(|corner| corner / 3) {
            let below = straight_below(position.into(), patch.wide_triangle(triangle));
            if let Some(nearest) = below.filter(|below| below.distance_squared <= close) {
                return Self { position, point, triangle, nearest };
            }
        }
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
        let nearest = nearest_on_triangle(self.position.into(), patch.wide_triangle(triangle));
        if nearest.distance_squared < self.nearest.distance_squared {
            (self.triangle, self.nearest) = (triangle, nearest);
        }
    }
}
