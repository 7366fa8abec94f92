//! The square of texels in which trails are stored, and its compression.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::bufread::ZlibDecoder;
use flate2::write::ZlibEncoder;
use glam::{DVec2, I64Vec2};

/// Texels along a side of a tile.
pub const TILE_SIDE: i64 = 32;
/// Tiles along a side of a chunk, as a power of two.
pub const CHUNK_BITS: u32 = 4;
/// The clearance of a texel that nothing has touched.
pub const UNTOUCHED: u16 = u16::MAX;
/// A print shapes the snow this many texels around it, with its rim.
pub(super) const REACH_TEXELS: i64 = 9;

const SIDE: usize = TILE_SIDE as usize;
const COUNT: usize = SIDE * SIDE;

/// How many millimetres above the ground each texel's lowest touch was. X runs fastest.
pub type Texels = [u16; COUNT];

/// Texels or tiles from `min` up to and including `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The first along X and Z.
    pub min: I64Vec2,
    /// The last.
    pub max: I64Vec2,
}

impl Span {
    /// The texels that a box in metres overlaps.
    pub(super) fn covering([min, max]: [DVec2; 2], texel_size: f64) -> Self {
        // Far beyond any position, and yet safe to add to.
        let texel = |at: DVec2| (at / texel_size).floor().map(|i| i.clamp(-1e15, 1e15));
        Self { min: texel(min).as_i64vec2(), max: texel(max).as_i64vec2() }
    }

    pub(super) fn of_tile(tile: I64Vec2) -> Self {
        Self { min: tile * TILE_SIDE, max: (tile + 1) * TILE_SIDE - 1 }
    }

    /// `reach` further on every side.
    pub fn widened(self, reach: i64) -> Self {
        Self { min: self.min - reach, max: self.max + reach }
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(super) fn intersection(self, other: Self) -> Option<Self> {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        min.cmple(max).all().then_some(Self { min, max })
    }

    /// Whether it holds a texel or tile.
    pub fn contains(self, at: I64Vec2) -> bool {
        at.cmpge(self.min).all() && at.cmple(self.max).all()
    }

    /// In squares of `1 << bits` along a side.
    pub(super) fn coarsened(self, bits: u32) -> Self {
        Self { min: self.min >> bits, max: self.max >> bits }
    }

    /// The tiles that these texels lie in.
    pub(super) fn tiles(self) -> Self {
        self.coarsened(TILE_SIDE.ilog2())
    }

    /// Row by row.
    pub fn iter(self) -> impl Iterator<Item = I64Vec2> {
        let row = move |z| (self.min.x..=self.max.x).map(move |x| I64Vec2::new(x, z));
        (self.min.y..=self.max.y).flat_map(row)
    }
}

impl From<I64Vec2> for Span {
    fn from(at: I64Vec2) -> Self {
        Self { min: at, max: at }
    }
}

/// The box around a tile's touched texels.
pub(super) fn touched(texels: &Texels) -> Option<Span> {
    let indices = (0..).zip(texels).filter(|(_, texel)| **texel != UNTOUCHED);
    indices.map(|(i, _)| Span::from(I64Vec2::new(i % TILE_SIDE, i / TILE_SIDE))).reduce(Span::union)
}

/// Continues the plane through the three texels before this one. Beyond the tile they count as 0.
fn predict(texels: &Texels, index: usize) -> u16 {
    let (has_left, has_above) = (!index.is_multiple_of(SIDE), index >= SIDE);
    let before = |exists: bool, back: usize| if exists { texels[index - back] } else { 0 };
    let sum = before(has_left, 1).wrapping_add(before(has_above, SIDE));
    sum.wrapping_sub(before(has_left && has_above, SIDE + 1))
}

/// Lossless. These bytes are part of the trail file's format.
pub(super) fn pack(texels: &Texels) -> Box<[u8]> {
    let mut planes = [0; 2 * COUNT];
    for (index, texel) in texels.iter().enumerate() {
        let miss = texel.wrapping_sub(predict(texels, index)).cast_signed();
        [planes[index], planes[COUNT + index]] = ((miss << 1) ^ (miss >> 15)).to_le_bytes();
    }
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(3));
    let written = encoder.write_all(&planes).and_then(|()| encoder.finish());
    written.expect("writing to memory does not fail").into()
}

/// `None` unless the bytes are exactly one tile.
pub(super) fn unpack(bytes: &[u8]) -> Option<Texels> {
    let (mut decoder, mut planes) = (ZlibDecoder::new(bytes), [0; 2 * COUNT]);
    decoder.read_exact(&mut planes).ok()?;
    // Reading on verifies the checksum.
    if decoder.read(&mut [0]).ok()? != 0 || decoder.total_in() != bytes.len() as u64 {
        return None;
    }
    let mut texels = [0; COUNT];
    for index in 0..COUNT {
        let folded = u16::from_le_bytes([planes[index], planes[COUNT + index]]);
        let miss = (folded >> 1) ^ (folded & 1).wrapping_neg();
        texels[index] = miss.wrapping_add(predict(&texels, index));
    }
    Some(texels)
}
