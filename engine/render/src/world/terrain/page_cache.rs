//! Which page of the terrain's virtual texture lies in which slot of its atlas.
//!
//! A page's key is a 1, then its row and its column in as many bits as its level has. So coarser
//! pages have smaller keys, and 0 is no page.

use std::collections::{BTreeSet, HashMap};

use crate::world::layout::TERRAIN_PAGE_IS_STALE;

/// The one page of level 0, which always has a slot.
const ROOT: u32 = 1;
/// A page keeps its slot for so many frames after it was asked for, since requests can get lost.
const KEPT_FRAMES: u64 = 8;

struct Slot {
    key: u32,
    /// The frame that last asked for it.
    used: u64,
    is_stale: bool,
}

#[derive(Default)]
pub struct PageCache {
    capacity: usize,
    slots: Vec<Slot>,
    places: HashMap<u32, usize>,
    /// What the last frame asked for and lacked.
    missing: BTreeSet<u32>,
    /// The frames whose requests have come back.
    frame: u64,
}

impl PageCache {
    pub fn new(capacity: u32) -> Self {
        Self { capacity: capacity as usize, ..Self::default() }
    }

    /// Pages stay in place for hooks to read, until they are drawn again.
    pub fn outdate(&mut self) {
        self.slots.iter_mut().for_each(|slot| slot.is_stale = true);
    }

    /// Takes in one frame's requests.
    pub fn request(&mut self, keys: impl Iterator<Item = u32>) {
        self.frame += 1;
        self.missing.clear();
        for key in keys.filter(|&key| key != 0) {
            match self.places.get(&key) {
                Some(&place) => self.slots[place].used = self.frame,
                None => _ = self.missing.insert(key),
            }
        }
    }

    fn is_wanted(&self, slot: &Slot) -> bool {
        slot.key == ROOT || slot.used + KEPT_FRAMES > self.frame
    }

    /// Whether a page is to be drawn, and has room.
    pub fn has_work(&self) -> bool {
        let has_room =
            self.slots.len() < self.capacity || !self.slots.iter().all(|it| self.is_wanted(it));
        self.slots.is_empty()
            || has_room && !self.missing.is_empty()
            || self.slots.iter().any(|it| it.is_stale && self.is_wanted(it))
    }

    /// The key and the slot of at most so many pages to draw, the coarsest first.
    pub fn take_work(&mut self, most: usize) -> Vec<[u32; 2]> {
        let stale = self.slots.iter().filter(|it| it.is_stale && self.is_wanted(it));
        let root = self.slots.is_empty().then_some(ROOT);
        let due = BTreeSet::from_iter(
            stale.map(|it| it.key).chain(root).chain(self.missing.iter().copied()),
        );
        let mut idle =
            Vec::from_iter((0..self.slots.len()).filter(|&at| !self.is_wanted(&self.slots[at])));
        idle.sort_by_key(|&at| std::cmp::Reverse(self.slots[at].used));
        let draw = |key| {
            let mut slot = Slot { key, used: self.frame, is_stale: false };
            let place = match self.places.get(&key) {
                Some(&place) => {
                    slot.used = self.slots[place].used;
                    place
                }
                None if self.slots.len() < self.capacity => self.slots.len(),
                None => idle.pop()?,
            };
            match self.slots.get_mut(place) {
                Some(old) => _ = self.places.remove(&std::mem::replace(old, slot).key),
                None => self.slots.push(slot),
            }
            self.places.insert(key, place);
            self.missing.remove(&key);
            Some([key, place as u32])
        };
        due.into_iter().filter_map(draw).take(most).collect()
    }

    /// At most a quarter of the table is filled, so that few lookups take a second step.
    pub fn table_bits(&self) -> u32 {
        (4 * self.capacity).next_power_of_two().ilog2()
    }

    /// Keys and slots, as `find_terrain_page` in `world/terrain/pages.glsl` searches them.
    pub fn table(&self) -> Vec<[u32; 2]> {
        let mut table = vec![[0; 2]; 1 << self.table_bits()];
        for (place, slot) in (0..).zip(&self.slots) {
            let mut at =
                (slot.key.wrapping_mul(2_654_435_769) >> (32 - self.table_bits())) as usize;
            while table[at][0] != 0 {
                at = (at + 1) % table.len();
            }
            table[at] = [slot.key, place | (u32::from(slot.is_stale) * TERRAIN_PAGE_IS_STALE)];
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The keys that are drawn in so many frames which ask for `keys`.
    fn drawn(cache: &mut PageCache, keys: &[u32], frames: u32) -> Vec<u32> {
        let mut frame = || {
            cache.request(keys.iter().copied());
            cache.take_work(2)
        };
        (0..frames).flat_map(|_| frame()).map(|[key, _]| key).collect()
    }

    #[test]
    fn a_full_cache_rests_and_gives_up_only_pages_that_nobody_asks_for() {
        let mut cache = PageCache::new(4);
        assert_eq!(drawn(&mut cache, &[17, 5, 16, 4], 30), [ROOT, 4, 5, 16]);
        assert!(!cache.has_work());
        assert_eq!(drawn(&mut cache, &[17, 4], 30), [17]);
        cache.outdate();
        assert!(cache.has_work());
        assert_eq!(drawn(&mut cache, &[17, 4], 30), [ROOT, 4, 17]);
        assert_eq!(cache.table().iter().filter(|it| it[1] & TERRAIN_PAGE_IS_STALE != 0).count(), 1);
    }
}
