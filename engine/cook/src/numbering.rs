//! Dense numbers for a few of a mesh's points.

const EMPTY: u32 = u32::MAX;

/// Numbers keys from 0, in the order in which they first appear.
pub(crate) struct Numbering {
    /// Key and number, found by linear probing.
    slots: Vec<[u32; 2]>,
    shift: u32,
    count: u32,
}

impl Numbering {
    /// For about so many distinct keys, none of them `u32::MAX`.
    pub fn new(keys: usize) -> Self {
        let slots = (3 * keys + 4).next_power_of_two();
        Self { slots: vec![[EMPTY; 2]; slots], shift: 32 - slots.ilog2(), count: 0 }
    }

    #[inline]
    pub fn number(&mut self, key: u32) -> u32 {
        let at = self.find(key);
        if self.slots[at][0] == key {
            return self.slots[at][1];
        }
        self.slots[at] = [key, self.count];
        self.count += 1;
        if 2 * self.count as usize > self.slots.len() {
            self.grow();
        }
        self.count - 1
    }

    /// The key's slot, or the empty one that it would get.
    #[inline]
    fn find(&self, key: u32) -> usize {
        let mut at = (key.wrapping_mul(0x9e37_79b9) >> self.shift) as usize;
        while (self.slots[at][0] != key) & (self.slots[at][0] != EMPTY) {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    #[cold]
    fn grow(&mut self) {
        let old =
            std::mem::replace(self, Self { count: self.count, ..Self::new(self.count as usize) });
        for slot in old.slots.into_iter().filter(|slot| slot[0] != EMPTY) {
            let at = self.find(slot[0]);
            self.slots[at] = slot;
        }
    }
}
