//! The order in which cells are decided.

use crate::random::Random;

/// Gives a cell of the earliest band with the fewest variants left, in constant time. Ties are
/// broken at random, so no direction is favoured.
pub(super) struct Queue {
    /// Each cell's band.
    bands: Vec<u16>,
    buckets_per_band: usize,
    /// By band and number of variants. A cell is added again when that changes, and not removed.
    buckets: Vec<Vec<u32>>,
    /// The buckets below this are empty.
    lowest: usize,
}

impl Queue {
    pub fn new(bands: Vec<u16>, variants: usize) -> Self {
        let band_count = 1 + usize::from(bands.iter().copied().max().unwrap_or(0));
        let buckets = vec![Vec::new(); band_count * (variants + 1)];
        Self { bands, buckets_per_band: variants + 1, buckets, lowest: 0 }
    }

    fn bucket(&self, cell: usize, count: usize) -> usize {
        usize::from(self.bands[cell]) * self.buckets_per_band + count
    }

    pub fn add(&mut self, cell: usize, count: usize) {
        if count > 1 {
            let bucket = self.bucket(cell, count);
            self.buckets[bucket].push(cell as u32);
            self.lowest = self.lowest.min(bucket);
        }
    }

    /// `count` gives a cell's number of variants now.
    pub fn take(&mut self, random: &mut Random, count: impl Fn(usize) -> usize) -> Option<usize> {
        loop {
            let bucket = self.buckets.get_mut(self.lowest)?;
            if bucket.is_empty() {
                self.lowest += 1;
                continue;
            }
            let cell = bucket.swap_remove(random.below(bucket.len())) as usize;
            if self.bucket(cell, count(cell)) == self.lowest {
                return Some(cell);
            }
        }
    }
}
