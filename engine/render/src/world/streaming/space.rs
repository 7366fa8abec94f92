//! Which parts of the pool are free. Addresses and lengths count cluster headers.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// No run crosses the border of a chunk, since a page must lie within one descriptor.
pub struct Space {
    chunk: u32,
    /// Nothing from here on has been used yet.
    end: u32,
    used: u32,
    ends_by_start: BTreeMap<u32, u32>,
    /// The same free runs, as length and start.
    by_length: BTreeSet<(u32, u32)>,
}

impl Space {
    pub fn new(chunk: u32) -> Self {
        Self { chunk, end: 0, used: 0, ends_by_start: BTreeMap::new(), by_length: BTreeSet::new() }
    }

    pub fn emptied(&self) -> Self {
        Self::new(self.chunk)
    }

    pub fn end(&self) -> u32 {
        self.end
    }

    pub fn used(&self) -> u32 {
        self.used
    }

    /// Takes from the shortest run that is long enough. Neither the total in use nor the end grows
    /// beyond `limit`.
    pub fn place(&mut self, length: u32, limit: u32) -> Option<u32> {
        if self.used + length > limit {
            return None;
        }
        let start = match self.by_length.range((length, 0)..).next() {
            Some(&(_, start)) => start,
            None => self.grow(length, limit)?,
        };
        self.take(start..start + length).then_some(start)
    }

    fn grow(&mut self, length: u32, limit: u32) -> Option<u32> {
        let last = self.ends_by_start.last_key_value().filter(|(_, end)| **end == self.end);
        let mut start = last.map_or(self.end, |(&start, _)| start);
        if start / self.chunk != (start + length - 1) / self.chunk {
            start = start.next_multiple_of(self.chunk);
        }
        if start + length > limit {
            return None;
        }
        let middle = start.max(self.end);
        self.add_run(self.end..middle);
        self.add_run(middle..start + length);
        self.end = start + length;
        Some(start)
    }

    /// Takes exactly this range, if all of it is free.
    pub fn take(&mut self, range: Range<u32>) -> bool {
        let around = self.ends_by_start.range(..=range.start).next_back();
        let Some((&start, &end)) = around.filter(|(_, end)| **end >= range.end) else {
            return false;
        };
        self.remove_run(start..end);
        self.add_run(start..range.start);
        self.add_run(range.end..end);
        self.used += range.len() as u32;
        true
    }

    pub fn give(&mut self, range: Range<u32>) {
        self.used -= range.len() as u32;
        self.add_run(range);
    }

    fn add_run(&mut self, Range { mut start, mut end }: Range<u32>) {
        if start == end {
            return;
        }
        if let Some((&before, &touching)) = self.ends_by_start.range(..start).next_back()
            && touching == start
            && !start.is_multiple_of(self.chunk)
        {
            self.remove_run(before..start);
            start = before;
        }
        if let Some(&after) = self.ends_by_start.get(&end)
            && !end.is_multiple_of(self.chunk)
        {
            self.remove_run(end..after);
            end = after;
        }
        self.ends_by_start.insert(start, end);
        self.by_length.insert((end - start, start));
    }

    fn remove_run(&mut self, run: Range<u32>) {
        self.ends_by_start.remove(&run.start);
        self.by_length.remove(&(run.len() as u32, run.start));
    }
}
