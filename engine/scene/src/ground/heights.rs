//! A grid of heights, and the surface through them.

use glam::{DVec2, UVec2, Vec2};

use super::rows::Rows;
use super::{check_fit, check_size};
use crate::{Error, Result};

/// Finite heights, at least one. Clones share them.
#[derive(Clone, Debug)]
pub struct Heights(Rows<f32>);

impl Heights {
    /// From values row after row.
    pub fn new(size: [u32; 2], values: &[f32]) -> Result<Self> {
        check_size("heightmap", size, 1, values.len())?;
        Self(Rows::new(size.into(), values)).checked("is")
    }

    fn checked(self, verb: &str) -> Result<Self> {
        let odd = self.0.values().enumerate().find(|(_, value)| !value.is_finite());
        let Some((index, value)) = odd else { return Ok(self) };
        let (column, row) = (index as u32 % self.size().x, index as u32 / self.size().x);
        Err(Error::invalid(format!("the height at column {column}, row {row} {verb} {value}")))
    }

    /// Columns and rows.
    pub fn size(&self) -> UVec2 {
        self.0.size()
    }

    /// One row's heights.
    pub fn row(&self, y: u32) -> &[f32] {
        self.0.row(y)
    }

    /// The lowest and the highest.
    pub fn range(&self) -> [f32; 2] {
        self.0.values().fold([f32::MAX, f32::MIN], |[low, high], h| [low.min(h), high.max(h)])
    }

    /// Each times `factor`.
    pub fn scaled(&self, factor: f64) -> Result<Self> {
        if factor == 1.0 {
            return Ok(self.clone());
        }
        Self(self.0.map(|value| (f64::from(value) * factor) as f32))
            .checked("times `height_scale` is")
    }

    /// Row after row, values of which [`Self::scaled`] makes exactly these heights.
    pub fn unscaled(&self, factor: f64) -> Vec<f32> {
        let undo = |height: f32| {
            let near = if factor == 0.0 { 0.0 } else { (f64::from(height) / factor) as f32 };
            let mut tries = [near, near.next_up(), near.next_down()].into_iter();
            tries.find(|&value| (f64::from(value) * factor) as f32 == height).unwrap_or(near)
        };
        self.0.values().map(undo).collect()
    }

    /// Overwrites the rectangle that starts at `first`.
    pub fn replace(&mut self, first: [u32; 2], patch: &Self) -> Result<()> {
        check_fit(first, patch.size(), self.size())?;
        self.0.replace(first.into(), &patch.0);
        Ok(())
    }

    /// The first and the last sample of a rectangle around all that differs from `old`.
    pub fn changed_since(&self, old: &Self) -> Option<[UVec2; 2]> {
        self.0.changed_since(&old.0)
    }

    /// The runs of heights that `old` does not share, each with the index of its first.
    pub fn runs_since(&self, old: Option<&Self>) -> Vec<(usize, &[f32])> {
        self.0.runs_since(old.map(|old| &old.0))
    }

    /// The cell at a place that is given in samples, and the place within it.
    fn locate(&self, place: DVec2) -> (UVec2, DVec2) {
        let cell = place.as_uvec2().min(self.size() - 2);
        (cell, place - cell.as_dvec2())
    }

    /// On the full grid's triangles, whose diagonal is the one whose ends differ least. The mesher
    /// and `world/terrain/terrain.glsl` split cells the same way.
    pub(super) fn height(&self, place: DVec2) -> f64 {
        let (cell, DVec2 { x, y }) = self.locate(place);
        let pair = |row: u32| [0, 1].map(|step| self.row(row)[cell.x as usize + step]);
        let ([a, b], [c, d]) = (pair(cell.y), pair(cell.y + 1));
        let shared = if (a - d).abs() <= (b - c).abs() { x.min(y) } else { (x + y - 1.0).max(0.0) };
        let [a, b, c, d] = [a, b, c, d].map(f64::from);
        a + (b - a) * x + (c - a) * y + ((d - c) - (b - a)) * shared
    }

    /// The rise from one sample to the next, blended between the central differences of four.
    pub(super) fn slope(&self, place: DVec2) -> Vec2 {
        let (cell, within) = self.locate(place);
        let slope_at = |at: UVec2| {
            let (low, high) = (at.saturating_sub(UVec2::ONE), (at + 1).min(self.size() - 1));
            let (row, x) = (self.row(at.y), at.x as usize);
            let along_x = row[high.x as usize] - row[low.x as usize];
            Vec2::new(along_x, self.row(high.y)[x] - self.row(low.y)[x]) / (high - low).as_vec2()
        };
        let along = |at: UVec2| slope_at(at).lerp(slope_at(at + UVec2::X), within.x as f32);
        along(cell).lerp(along(cell + UVec2::Y), within.y as f32)
    }
}
