//! The trail file. `docs/snow.md` describes its bytes.

use std::path::Path;

use glam::I64Vec2;

use super::tile::{self, TILE_SIDE};
use super::{TEXEL_SIZES, Trails};
use crate::files::write_atomically;
use crate::{Error, ErrorKind, MAX_POSITION, Result};

const MAGIC: [u8; 8] = *b"SGTRAILS";
/// The newest version of the format.
const VERSION: u32 = 1;

fn cut_short() -> Error {
    Error::invalid("the file ends early")
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk().ok_or_else(cut_short)?;
    *bytes = rest;
    Ok(*first)
}

impl Trails {
    /// From a file that [`Self::save`] wrote, in this release or an earlier one.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = sastrugi_geometry::files::read(path).map_err(|cause| Error::io(path, cause))?;
        Self::from_bytes(&bytes).map_err(|error| error.at(path.display()))
    }

    /// From the bytes of such a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let input = &mut bytes.strip_prefix(&MAGIC).ok_or(Error::invalid("not a trail file"))?;
        let version = u32::from_le_bytes(take(input)?);
        if !(1..=VERSION).contains(&version) {
            let text =
                format!("the file has version {version}; this Sastrugi reads 1 to {VERSION}");
            return Err(Error::new(ErrorKind::Unavailable, text));
        }
        let checksum = u32::from_le_bytes(take(input)?);
        let is_whole = crc32fast::hash(input) == checksum;
        let trails = read_tiles(input)?;
        is_whole
            .then_some(trails)
            .ok_or(Error::invalid("the file is damaged: its checksum is wrong"))
    }

    /// Writes them to a file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.to_bytes())
    }

    /// The bytes of that file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut tiles: Vec<_> = self.keys().filter_map(|at| Some((at, self.packed(at)?))).collect();
        tiles.sort_by_key(|(at, _)| (at.y, at.x));
        let mut body = self.texel_size.to_le_bytes().to_vec();
        body.extend((tiles.len() as u32).to_le_bytes());
        for (at, packed) in tiles {
            body.extend(at.to_array().into_iter().flat_map(i64::to_le_bytes));
            body.extend((packed.len() as u32).to_le_bytes());
            body.extend(packed);
        }
        [&MAGIC[..], &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }
}

fn read_tiles(input: &mut &[u8]) -> Result<Trails> {
    let damaged = |cause: String| Error::invalid(format!("the file is damaged: {cause}"));
    let texel_size = f32::from_le_bytes(take(input)?);
    if !TEXEL_SIZES.contains(&texel_size) {
        return Err(damaged(format!("its texel size is {texel_size}")));
    }
    let farthest = 2.0 * MAX_POSITION / (f64::from(texel_size) * TILE_SIDE as f64);
    let (mut trails, mut last) = (Trails::new(texel_size), None);
    for index in 0..u32::from_le_bytes(take(input)?) {
        let at = I64Vec2::new(i64::from_le_bytes(take(input)?), i64::from_le_bytes(take(input)?));
        let len = u32::from_le_bytes(take(input)?) as usize;
        let packed = input.split_off(..len).ok_or_else(cut_short)?;
        let order = Some((at.y, at.x));
        if at.as_dvec2().abs().max_element() > farthest
            || std::mem::replace(&mut last, order) >= order
        {
            return Err(damaged(format!("tile {index} is out of place")));
        }
        let texels = tile::unpack(packed);
        let texels = texels.ok_or_else(|| damaged(format!("tile {index} does not decompress")))?;
        if let Some(touched) = tile::touched(&texels) {
            trails.insert_packed(at, packed, touched);
        }
    }
    input
        .is_empty()
        .then_some(trails)
        .ok_or_else(|| damaged("it goes on after its last tile".into()))
}
