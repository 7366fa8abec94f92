//! Seeded numbers. Saved content is rebuilt from them, so they are the same on every machine and
//! must stay the same in every release, which no crate promises.

use glam::IVec3;

/// 2⁶⁴ over the golden ratio: consecutive multiples lie as far apart as can be.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// A seed of its own for each `value` under `seed`.
pub fn mix(seed: u64, value: u64) -> u64 {
    scramble(scramble(seed).wrapping_add(value.wrapping_add(1).wrapping_mul(GOLDEN)))
}

/// A seed of its own for each cell of a grid.
pub fn mix_cell(seed: u64, cell: IVec3) -> u64 {
    cell.to_array().into_iter().fold(seed, |seed, part| mix(seed, part as u64))
}

/// A seed of its own for each name.
pub fn mix_text(seed: u64, text: &str) -> u64 {
    text.bytes().fold(seed, |seed, byte| mix(seed, byte.into()))
}

/// SplitMix64's finalizer, a bijection in which each bit of input flips half of the output.
fn scramble(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// A stream of numbers: SplitMix64.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// The stream that `seed` starts.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// 64 even bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN);
        scramble(self.0)
    }

    /// At least 0 and below 1.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// At least 0 and below `count`.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    /// From `min` to `max`, both included.
    pub fn between(&mut self, min: i32, max: i32) -> i32 {
        min + self.below((max - min + 1) as usize) as i32
    }

    /// One of `items`, each as often as its weight says. `None` when there are none.
    pub fn weighted<T>(&mut self, items: impl Iterator<Item = (T, f64)> + Clone) -> Option<T> {
        let mut left = self.unit() * items.clone().map(|(_, weight)| weight).sum::<f64>();
        let mut chosen = None;
        for (item, weight) in items {
            chosen = Some(item);
            left -= weight;
            if left < 0.0 {
                break;
            }
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stream_is_splitmix64() {
        let mut random = Random::new(0);
        assert_eq!([random.bits(), random.bits()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn weights_are_shares() {
        let mut random = Random::new(1);
        let mut counts = [0i32; 3];
        for _ in 0..40_000 {
            counts[random.weighted([1.0, 0.0, 3.0].into_iter().enumerate()).unwrap()] += 1;
        }
        assert!((counts[0] - 10_000).abs() < 400 && counts[1] == 0, "{counts:?}");
    }
}
