//! A rectangle of values whose copies share what neither has changed.

use std::sync::Arc;

use glam::UVec2;

/// An edit copies, and a renderer uploads, whole bands of this many rows.
const BAND_ROWS: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct Rows<T> {
    size: UVec2,
    bands: Vec<Arc<[T]>>,
}

impl<T: Copy + PartialEq> Rows<T> {
    /// `values` fill `size`, row after row.
    pub fn new(size: UVec2, values: &[T]) -> Self {
        Self { size, bands: values.chunks(BAND_ROWS * size.x as usize).map(Arc::from).collect() }
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    pub fn row(&self, y: u32) -> &[T] {
        let (y, width) = (y as usize, self.size.x as usize);
        &self.bands[y / BAND_ROWS][y % BAND_ROWS * width..][..width]
    }

    pub fn values(&self) -> impl Iterator<Item = T> {
        self.bands.iter().flat_map(|band| band.iter().copied())
    }

    pub fn map(&self, change: impl Fn(T) -> T) -> Self {
        let bands = self.bands.iter().map(|band| band.iter().copied().map(&change).collect());
        Self { size: self.size, bands: bands.collect() }
    }

    /// `patch` must fit.
    pub fn replace(&mut self, first: UVec2, patch: &Self) {
        let (x, width) = (first.x as usize, self.size.x as usize);
        for y in first.y..first.y + patch.size.y {
            let new = patch.row(y - first.y);
            if self.row(y)[x..][..new.len()] != *new {
                let band = Arc::make_mut(&mut self.bands[y as usize / BAND_ROWS]);
                band[y as usize % BAND_ROWS * width + x..][..new.len()].copy_from_slice(new);
            }
        }
    }

    fn shares_band(&self, other: &Self, band: usize) -> bool {
        self.size == other.size && Arc::ptr_eq(&self.bands[band], &other.bands[band])
    }

    /// The runs of values that `old` does not share, each with the index of its first.
    pub fn runs_since(&self, old: Option<&Self>) -> Vec<(usize, &[T])> {
        let changed =
            (0..self.bands.len()).filter(|&i| !old.is_some_and(|o| self.shares_band(o, i)));
        changed.map(|i| (i * BAND_ROWS * self.size.x as usize, &*self.bands[i])).collect()
    }

    /// The first and the last place of a rectangle around all that differs from `old`.
    pub fn changed_since(&self, old: &Self) -> Option<[UVec2; 2]> {
        if self.size != old.size {
            return Some([UVec2::ZERO, self.size - 1]);
        }
        let rows = (0..self.size.y).filter(|&y| !self.shares_band(old, y as usize / BAND_ROWS));
        let spans = rows.filter_map(|y| {
            let pairs = || self.row(y).iter().zip(old.row(y));
            let ends = [pairs().position(|(a, b)| a != b)?, pairs().rposition(|(a, b)| a != b)?];
            Some(ends.map(|x| UVec2::new(x as u32, y)))
        });
        spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }
}
