//! Notices when a mesh of many loose parts begins to thin out.
//!
//! Each part may vanish within the error, but a crown, a heap or a wall of them may not.

use rayon::prelude::*;

use super::foliage::{Foliage, coverage_of};
use crate::connected::{self, LEAF_SHARE};
use crate::meshlet::Meshlet;
use crate::source;

/// A level that has less than this share of the source's area has its silhouettes measured,
const KEPT_AREA: f32 = 0.9;
/// and has thinned out if they have less than this share.
const KEPT_COVERAGE: f32 = 0.93;
/// The least share of a level's area that its leaves must have to be the cause.
const LEAST_IN_LEAVES: f32 = 0.2;

pub(crate) struct Thinning {
    stride: usize,
    points: usize,
    source_area: f32,
    /// Of the last level that had its area.
    coverage: Option<f32>,
}

/// Each triangle's points and area.
fn faces(meshlet: &Meshlet, stride: usize) -> impl Iterator<Item = ([u32; 3], f32)> {
    meshlet.triangles.iter().map(move |corners| {
        let corners = corners.map(usize::from);
        let [a, b, c] = corners.map(|at| source::position(&meshlet.vertices[at * stride..]));
        (corners.map(|at| meshlet.points[at]), (b - a).cross(c - a).length() / 2.0)
    })
}

fn area(level: &[&Meshlet], stride: usize) -> f32 {
    let of_one = |meshlet: &&Meshlet| faces(meshlet, stride).map(|face| face.1).sum::<f32>();
    level.par_iter().map(of_one).collect::<Vec<f32>>().iter().sum()
}

impl Thinning {
    /// For a source with so many `points`, whose vertices have `stride` words.
    pub fn new(source: &[Meshlet], stride: usize, points: usize) -> Self {
        let source_area = area(&Vec::from_iter(source), stride);
        Self { stride, points, source_area, coverage: None }
    }

    /// What must steer the step from `level` on, if `coarser` has lost too much by a plain one.
    pub fn remedy(&mut self, level: &[&Meshlet], coarser: &[&Meshlet]) -> Option<Foliage> {
        if area(coarser, self.stride) >= KEPT_AREA * self.source_area || !self.is_leafy(level) {
            return None;
        }
        let coverage = *self.coverage.get_or_insert_with(|| coverage_of(level, self.stride));
        (coverage_of(coarser, self.stride) < KEPT_COVERAGE * coverage)
            .then(|| Foliage::covering(level, self.stride, coverage))
    }

    fn is_leafy(&self, level: &[&Meshlet]) -> bool {
        let all = || level.iter().flat_map(|meshlet| faces(meshlet, self.stride));
        let parts = connected::parts(self.points, all().map(|face| face.0));
        let mut areas = vec![0.0; self.points];
        all().for_each(|(points, area)| areas[parts[points[0] as usize] as usize] += area);
        let total: f32 = areas.iter().sum();
        let leaves = areas.into_iter().filter(|&area| area < LEAF_SHARE * total);
        leaves.sum::<f32>() >= LEAST_IN_LEAVES * total
    }
}
