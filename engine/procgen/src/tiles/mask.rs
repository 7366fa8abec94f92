//! Sets of variants, as bits.

use std::ops::{BitAnd, BitOr};

use super::Variant;

/// Holds variants below 64 × `W`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mask<const W: usize>(pub [u64; W]);

impl<const W: usize> Mask<W> {
    pub const EMPTY: Self = Self([0; W]);

    pub fn only(variant: Variant) -> Self {
        let mut mask = Self::EMPTY;
        mask.0[usize::from(variant) / 64] = 1 << (variant % 64);
        mask
    }

    pub fn has(self, variant: Variant) -> bool {
        self & Self::only(variant) != Self::EMPTY
    }

    pub fn without(self, variant: Variant) -> Self {
        self & Self(Self::only(variant).0.map(|word| !word))
    }

    pub fn count(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn variants(self) -> impl Iterator<Item = Variant> + Clone {
        let (mut words, mut index) = (self.0, 0);
        std::iter::from_fn(move || {
            while *words.get(index)? == 0 {
                index += 1;
            }
            let bit = words[index].trailing_zeros();
            words[index] &= words[index] - 1;
            Some(index as Variant * 64 + bit as Variant)
        })
    }
}

impl<const W: usize> FromIterator<Variant> for Mask<W> {
    fn from_iter<I: IntoIterator<Item = Variant>>(variants: I) -> Self {
        variants.into_iter().fold(Self::EMPTY, |mask, variant| mask | Self::only(variant))
    }
}

impl<const W: usize> BitAnd for Mask<W> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl<const W: usize> BitOr for Mask<W> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}
