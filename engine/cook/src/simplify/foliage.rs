//! Steers the levels of a mesh whose loose parts must keep their area.
//!
//! A crown's groups all take the same steps of error, so that none of them holds the others back.
//! Merged leaves overlap less than those that they stand for, so each level's silhouettes are
//! measured, and the next level's shards make up for the miss.

use glam::Vec3;
use rayon::prelude::*;

use super::area::{Parts, SHARD_AREA};
use super::coverage::{DIRECTIONS, direction, silhouettes};
use super::patch::Patch;
use crate::meshlet::Meshlet;
use crate::source;

/// From one level's error to the next: two steps for a whole mesh make one for its groups.
const STEP: f32 = std::f32::consts::SQRT_2;
pub(super) const WHOLE_STEP: f32 = 1.19;
/// Coverage grows about as this root of the leaves' area.
const SATURATION: f32 = 1.7;
/// Every this many of the cook's directions is measured.
const DIRECTION_STRIDE: usize = 5;

pub(crate) struct Foliage {
    /// What the source covers.
    coverage: f32,
    /// The error of the level in hand, in grid steps.
    pub(super) error: f32,
    /// What its shards' area is multiplied by.
    pub(super) gain: f32,
}

/// Both sides count, since leaves have two.
fn coverage(positions: &[Vec3], triangles: &[[u32; 3]]) -> f32 {
    let covered = |index: usize| {
        let ([front, back], cell_area) = silhouettes(positions, triangles, direction(index));
        front.iter().zip(back).map(|(a, b)| (a | b).count_ones()).sum::<u32>() as f32 * cell_area
    };
    let views = (0..DIRECTIONS).into_par_iter().step_by(DIRECTION_STRIDE);
    views.map(covered).collect::<Vec<f32>>().iter().sum()
}

fn join<'a>(
    meshlets: impl IntoIterator<Item = &'a Meshlet>,
    stride: usize,
) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for meshlet in meshlets {
        let first = positions.len() as u32;
        triangles.extend(meshlet.triangles.iter().map(|t| t.map(|v| first + u32::from(v))));
        positions.extend(meshlet.vertices.chunks(stride).map(source::position));
    }
    (positions, triangles)
}

pub(super) fn coverage_of(level: &[&Meshlet], stride: usize) -> f32 {
    let (positions, triangles) = join(level.iter().copied(), stride);
    coverage(&positions, &triangles)
}

impl Foliage {
    /// For the first level above the source, whose vertices have `stride` words.
    pub fn new(source: &[Meshlet], stride: usize) -> Self {
        let source = Vec::from_iter(source);
        Self::covering(&source, stride, coverage_of(&source, stride))
    }

    /// For the level above `level`, which may have lost some of the source's `coverage`.
    pub(super) fn covering(level: &[&Meshlet], stride: usize, coverage: f32) -> Self {
        let (positions, triangles) = join(level.iter().copied(), stride);
        let area = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|vertex| positions[vertex as usize]);
            (b - a).cross(c - a).length() / 2.0
        };
        let mut areas: Vec<f32> = triangles.iter().map(area).chain([0.0]).collect();
        let middle = areas.len() / 2;
        let usual = *areas.select_nth_unstable_by(middle, f32::total_cmp).1;
        let error = (4.0 * usual / SHARD_AREA).sqrt().max(1.0);
        Self { coverage, error, gain: 1.0 }
    }

    /// Goes on to the level above `made`.
    pub fn advance(&mut self, made: &[Meshlet], stride: usize, is_whole: bool) {
        let (positions, triangles) = join(made, stride);
        self.gain = self.wanted_gain(&positions, &triangles);
        self.error *= if is_whole { 1.0 } else { STEP };
    }

    fn wanted_gain(&self, positions: &[Vec3], triangles: &[[u32; 3]]) -> f32 {
        let ratio = self.coverage.max(1.0) / coverage(positions, triangles).max(1.0);
        ratio.powf(SATURATION).clamp(0.75, 1.33)
    }

    /// Makes a patch that is the whole mesh cover what the source does.
    pub(super) fn calibrate(&self, patch: &mut Patch, parts: &Parts) {
        for _ in 0..2 {
            let gain = self.wanted_gain(&patch.positions, patch.triangles());
            parts.grow_shards(patch, gain);
        }
    }
}
