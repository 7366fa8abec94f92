//! Which variants may lie side by side.

use super::Variant;
use super::mask::Mask;

/// The most variants in a set.
pub(super) const MAX_VARIANTS: usize = 1024;

/// What labels and listed pairs both compile to.
#[derive(Debug)]
pub(super) struct Adjacency {
    /// The width of this set's masks.
    pub words: usize,
    pub weights: Vec<f64>,
    /// For each variant, whether each of its sides may be an outer edge.
    pub outer: Vec<[bool; 4]>,
    /// For each byte of a mask, each value of it and each side: the mask of all that may lie beside
    /// any of those variants. It makes a whole domain's neighbours a few lookups.
    unions: Vec<u64>,
}

impl Adjacency {
    /// `meets(a, side, b)` says whether `b` may lie on that side of `a`. It must agree with itself
    /// when asked from `b`.
    pub fn new(
        weights: Vec<f64>,
        outer: Vec<[bool; 4]>,
        meets: impl Fn(usize, usize, usize) -> bool,
    ) -> Self {
        let count = weights.len();
        let words = [1, 2, 4].into_iter().find(|words| count <= words * 64).unwrap_or(16);
        let row = 4 * words;
        let mut unions = vec![0; count.div_ceil(8) * 256 * row];
        for a in 0..count {
            let (byte, bit) = (a / 8 * 256, 1 << (a % 8));
            let mut own = vec![0; row];
            for side in 0..4 {
                for b in (0..count).filter(|&b| meets(a, side, b)) {
                    own[side * words + b / 64] |= 1 << (b % 64);
                }
            }
            // The values with `a` as their highest bit are those below, with `a` added.
            for lower in byte..byte + bit {
                for (word, own) in own.iter().enumerate() {
                    unions[(lower + bit) * row + word] = unions[lower * row + word] | own;
                }
            }
        }
        Self { words, weights, outer, unions }
    }

    /// Whether `b` may lie on that side of `a`.
    pub fn meets(&self, a: Variant, side: usize, b: Variant) -> bool {
        let (a, b) = (usize::from(a), usize::from(b));
        let value = a / 8 * 256 + (1 << (a % 8));
        self.unions[(value * 4 + side) * self.words + b / 64] >> (b % 64) & 1 == 1
    }

    /// For each side, all that may lie there beside any of `domain`.
    #[inline]
    pub fn beside<const W: usize>(&self, domain: Mask<W>) -> [Mask<W>; 4] {
        let (bytes, _) = self.unions.as_chunks::<W>().0.as_chunks::<4>().0.as_chunks::<256>();
        let mut sides = [Mask::EMPTY; 4];
        for (index, values) in bytes.iter().enumerate().take(W * 8) {
            let value = (domain.0[index / 8] >> (index % 8 * 8)) as u8;
            // Wide masks are mostly zeros; for one word the branch would cost more than it saves.
            if W == 1 || value != 0 {
                for (side, union) in sides.iter_mut().zip(&values[usize::from(value)]) {
                    *side = *side | Mask(*union);
                }
            }
        }
        sides
    }

    pub fn variants(&self) -> impl Iterator<Item = Variant> + use<> {
        0..self.weights.len() as Variant
    }
}
