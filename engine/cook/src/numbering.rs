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
    /// For at most `keys` distinct keys, none of them `u32::MAX`.
    pub fn new(keys: usize) -> Self {
        let slots = (keys + keys / 4 + 2).next_power_of_two();
        Self { slots: vec![[EMPTY; 2]; slots], shift: 32 - slots.ilog2(), count: 0 }
    }

    #[inline]
    pub fn number(&mut self, key: u32) -> u32 {
        let mut at = (key.wrapping_mul(0x9e37_79b9) >> self.shift) as usize;
        while self.slots[at][0] != key {
            if self.slots[at][0] == EMPTY {
                self.slots[at] = [key, self.count];
                self.count += 1;
            } else {
                at = (at + 1) & (self.slots.len() - 1);
            }
        }
        self.slots[at][1]
    }
}
