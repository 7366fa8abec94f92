//! Adds the sample that lies furthest from the triangles, until none lies too far.

use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{DAffine2, DMat2, DVec2, DVec3, I64Vec2};
use rayon::prelude::*;

use super::MAX_DISPLACED_TRIANGLES;
use super::face::Face;
use super::samples::{self, Samples};
use super::surface::{Edge, Surface};
use super::triangulation::Triangulation;

/// Edges get this share of the error, so that the samples beside them need no slivers.
const EDGE_ERROR_SHARE: f64 = 0.5;
const MAX_EDGE_SAMPLES: f64 = (1 << 24) as f64;
/// A large triangle is first tried at about this many samples, since most fail at once.
const GLANCE_SAMPLES: f64 = 96.0;

/// A face's triangles. Its own corners are the first three vertices.
pub(super) struct Patch {
    pub weights: Vec<DVec3>,
    pub offsets: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
}

/// A vertex on an edge.
#[derive(Clone, Copy)]
struct Cut {
    /// The share of the way from the edge's lower point.
    along: f64,
    offset: DVec3,
}

pub(super) struct Refiner<'a> {
    pub surface: &'a Surface<'a>,
    /// For each face.
    pub samples: &'a [Samples],
    pub max_error: f64,
    /// Triangles so far.
    pub made: AtomicUsize,
}

impl Refiner<'_> {
    /// One for each face; `None` when there would be too many triangles.
    pub fn patches(&self) -> Option<Vec<Patch>> {
        let cuts: Vec<_> =
            self.surface.edges.par_iter().map(|edge| self.cut(edge)).collect::<Option<_>>()?;
        let faces = self.surface.faces.par_iter().zip(self.samples);
        faces.map(|(face, samples)| self.patch(face, samples, &cuts)).collect()
    }

    fn count(&self, triangles: usize) -> Option<()> {
        let made = self.made.fetch_add(triangles, Ordering::Relaxed) + triangles;
        (made <= MAX_DISPLACED_TRIANGLES).then_some(())
    }

    /// An edge's inner vertices, in order.
    fn cut(&self, edge: &Edge) -> Option<Vec<Cut>> {
        if edge.is_pinned {
            return Some(Vec::new());
        }
        let lengths = edge.sides.iter().map(|&(face, side)| self.samples[face].length(side));
        // A power of two, so that weights hold each place exactly.
        let steps = (2.0 * lengths.fold(1.0, f64::max)).min(MAX_EDGE_SAMPLES) as usize;
        let steps = steps.next_power_of_two();
        let along = |step: usize| step as f64 / steps as f64;
        let offsets: Vec<_> =
            (0..=steps).map(|step| self.surface.edge_offset(edge, along(step))).collect();

        let (mut kept, mut spans) = (Vec::new(), vec![(0, steps)]);
        while let Some((first, last)) = spans.pop() {
            let miss = |step: usize| {
                let share = (step - first) as f64 / (last - first) as f64;
                (offsets[step].distance(offsets[first].lerp(offsets[last], share)), step)
            };
            let worst = (first + 1..last).map(miss).max_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((_, step)) = worst.filter(|w| w.0 > EDGE_ERROR_SHARE * self.max_error) {
                kept.push(step);
                spans.extend([(first, step), (step, last)]);
            }
        }
        kept.sort_unstable();
        self.count(kept.len() * edge.sides.len())?;
        Some(kept.into_iter().map(|at| Cut { along: along(at), offset: offsets[at] }).collect())
    }

    fn patch(&self, face: &Face, samples: &Samples, cuts: &[Vec<Cut>]) -> Option<Patch> {
        let flat = if face.has_area() { face.flat } else { [DVec2::ZERO, DVec2::X, DVec2::Y] };
        let mut mesh = Triangulation::new(flat);
        let mut offsets = face.points.map(|point| self.surface.point_offsets[point]).to_vec();
        for side in 0..3 {
            // Middles go first, because adding points in order would redo the same fan each time.
            let mut spans =
                vec![(face.ends(side).map(|end| end as u32), &cuts[face.edges[side]][..])];
            while let Some(([low, high], cuts)) = spans.pop() {
                let (before, rest) = cuts.split_at(cuts.len() / 2);
                let Some((cut, after)) = rest.split_first() else { continue };
                let outline = if face.runs_forward(side) { [low, high] } else { [high, low] };
                let middle = mesh.cut_outline(outline, face.on_edge(side, cut.along));
                offsets.push(cut.offset);
                spans.extend([([low, middle], before), ([middle, high], after)]);
            }
        }
        while face.rule.is_some()
            && face.has_area()
            && let Some(triangle) = mesh.next_fresh()
        {
            let corners = triangle.map(|point| samples.place(mesh.weights(point)));
            let worst = self.worst(face, samples, corners, triangle.map(|p| offsets[p as usize]));
            if let Some(point) = worst.and_then(|weights| mesh.insert(weights, triangle)) {
                offsets.push(self.surface.offset(face, mesh.weights(point)));
                self.count(2)?;
            }
        }
        let weights = (0..offsets.len() as u32).map(|point| mesh.weights(point)).collect();
        Some(Patch { weights, offsets, triangles: mesh.triangles() })
    }

    /// The weights of a sample that lies too far from a triangle, and about the furthest.
    fn worst(
        &self,
        face: &Face,
        samples: &Samples,
        corners: [DVec2; 3],
        [a, b, c]: [DVec3; 3],
    ) -> Option<DVec3> {
        let span = DMat2::from_cols(corners[1] - corners[0], corners[2] - corners[0]);
        if span.determinant() == 0.0 {
            return None;
        }
        let own_from_grid = DAffine2::from_mat2_translation(span, corners[0]).inverse();
        let search = |window: [I64Vec2; 2], stride: usize| {
            let (mut furthest, mut found) = (self.max_error * self.max_error, None);
            samples::scan(corners, window, stride, |sample| {
                let weights = samples.weights(sample);
                let own = own_from_grid.transform_point2(sample.as_dvec2());
                let own = own.clamp(DVec2::ZERO, DVec2::ONE);
                let drawn = a + (b - a) * own.x + (c - a) * own.y;
                let distance = self.surface.offset(face, weights).distance_squared(drawn);
                // The face's outline has been cut for good.
                if distance > furthest && weights.min_element() > 1e-7 {
                    (furthest, found) = (distance, Some(sample));
                }
            });
            found
        };
        let everywhere = [I64Vec2::MIN, I64Vec2::MAX];
        let stride = (samples::area(corners) / GLANCE_SAMPLES).sqrt() as i64;
        let glimpsed = if stride > 1 { search(everywhere, stride as usize) } else { None };
        let window = glimpsed.map_or(everywhere, |sample| [sample - stride, sample + stride]);
        search(window, 1).map(|sample| samples.weights(sample))
    }
}
