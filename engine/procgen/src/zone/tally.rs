//! What came and what went, with the two cancelling.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(super) struct Tally<T>(FxHashMap<T, i32>);

impl<T> Default for Tally<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Copy + Eq + Hash> Tally<T> {
    /// Counts `gone` down and `new` up.
    pub fn exchange(&mut self, gone: Vec<T>, new: Vec<T>) {
        // A box that is derived again mostly repeats itself, and comparing is cheaper than hashing.
        let start = gone.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let (gone, new) = (&gone[start..], &new[start..]);
        let end = gone.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
        self.0.reserve(gone.len().max(new.len()) - end);
        for (items, sign) in [(gone, -1), (new, 1)] {
            for &item in &items[..items.len() - end] {
                *self.0.entry(item).or_default() += sign;
            }
        }
    }

    /// All that did not cancel, in no order.
    pub fn counts(&self) -> impl Iterator<Item = (T, i32)> {
        self.0.iter().map(|(&item, &count)| (item, count)).filter(|&(_, count)| count != 0)
    }
}
