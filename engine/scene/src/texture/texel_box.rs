//! Boxes of texels, and their place in a level's bytes.

use std::ops::Range;

use glam::UVec3;

/// The texels of one level from `start` up to, but without, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelBox {
    /// The first texel.
    pub start: UVec3,
    /// One past the last, on each axis.
    pub end: UVec3,
}

impl TexelBox {
    pub(super) fn whole(size: [u32; 3]) -> Self {
        Self { start: UVec3::ZERO, end: size.into() }
    }

    /// Width, height and depth.
    pub fn size(self) -> [u32; 3] {
        (self.end - self.start).into()
    }

    /// The texels of the next level that it has a part in. Its own level has `size`.
    pub(super) fn coarser(self, size: [u32; 3]) -> Self {
        let fine = UVec3::from(size);
        let coarse = (fine / 2).max(UVec3::ONE);
        Self { start: self.start * coarse / fine, end: (self.end * coarse + fine - 1) / fine }
    }

    /// The bytes of each of its rows, in a level of `size`.
    pub(super) fn rows(
        self,
        size: [u32; 3],
        texel_bytes: usize,
    ) -> impl Iterator<Item = Range<usize>> {
        let Self { start, end } = self;
        let row = move |z: u32, y: u32| {
            let first =
                ((z * size[1] + y) as usize * size[0] as usize + start.x as usize) * texel_bytes;
            first..first + (end.x - start.x) as usize * texel_bytes
        };
        (start.z..end.z).flat_map(move |z| (start.y..end.y).map(move |y| row(z, y)))
    }

    /// Boxes that cover all of `boxes`, and of which no two overlap.
    pub(super) fn merge(boxes: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut apart = Vec::<Self>::new();
        for mut new in boxes {
            let overlaps = |a: Self, b: Self| a.start.max(b.start).cmplt(a.end.min(b.end)).all();
            while let Some(at) = apart.iter().position(|&old| overlaps(old, new)) {
                let old = apart.swap_remove(at);
                new = Self { start: new.start.min(old.start), end: new.end.max(old.end) };
            }
            apart.push(new);
        }
        apart
    }
}
