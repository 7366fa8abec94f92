//! A grid's tree: a root, nodes of 32³ and of 16³, and leaves of 8³ voxels. The whole topology comes
//! first in the file, and then the leaves' values.

use std::io::Read as _;

use bytemuck::pod_read_unaligned;
use glam::{DAffine3, IVec3, Vec3};
use half::f16;

use super::stream::Stream;
use super::{DenseGrid, blosc};
use crate::Read;
use crate::files::quoted;
use crate::limits::{MAX_GRID_SIDE, MAX_GRID_VOXELS, at_most};

const ZIP: u32 = 1;
const ONLY_ACTIVE_VALUES: u32 = 2;
const BLOSC: u32 = 4;

/// For each level of nodes: the bits of its side in children, and of a child's side in voxels.
const LEVELS: [(u32, u32); 2] = [(5, 7), (4, 3)];
const LEAF_BITS: u32 = 3;
const ROOT_TILE_SIDE: i32 = 1 << 12;

/// A bit for each place in a node. Z runs fastest.
#[derive(Clone, Copy)]
struct Mask<'a> {
    bits: &'a [u8],
    side_bits: u32,
}

impl<'a> Mask<'a> {
    fn read(stream: &mut Stream<'a>, side_bits: u32) -> Read<Self> {
        Ok(Self { bits: stream.bytes(1 << (3 * side_bits - 3))?, side_bits })
    }

    fn set(self) -> impl Iterator<Item = usize> {
        (0..self.bits.len() * 8).filter(move |index| self.bits[index / 8] >> (index % 8) & 1 != 0)
    }

    fn places(self) -> impl Iterator<Item = IVec3> {
        let (bits, last) = (self.side_bits, (1 << self.side_bits) - 1);
        let place = move |at: i32| IVec3::new(at >> (2 * bits), at >> bits, at) & last;
        self.set().map(move |index| place(index as i32))
    }
}

/// How values are stored.
#[derive(Clone, Copy)]
pub struct Encoding {
    components: usize,
    /// Of a component in a value that stands alone, and of one in a node's array.
    full_bytes: usize,
    stored_bytes: usize,
    compression: u32,
}

impl Encoding {
    pub fn new(tree_type: &str, compression: u32) -> Read<Self> {
        let full_type = tree_type.strip_suffix("_HalfFloat");
        let (components, full_bytes) = match full_type.unwrap_or(tree_type) {
            "Tree_half_5_4_3" => (1, 2),
            "Tree_float_5_4_3" => (1, 4),
            "Tree_double_5_4_3" => (1, 8),
            "Tree_vec3s_5_4_3" => (3, 4),
            "Tree_vec3d_5_4_3" => (3, 8),
            _ => return Err(format!("a {} holds neither floats nor vectors", quoted(tree_type))),
        };
        let stored_bytes = if full_type.is_some() { 2 } else { full_bytes };
        Ok(Self { components, full_bytes, stored_bytes, compression })
    }

    pub fn is_scalar(self) -> bool {
        self.components == 1
    }

    fn decode(self, bytes: &[u8]) -> Vec3 {
        let width = bytes.len() / self.components;
        let component = |index: usize| {
            let bytes = &bytes[index % self.components * width..][..width];
            let value = match width {
                2 => f16::from_bits(pod_read_unaligned(bytes)).to_f32(),
                4 => pod_read_unaligned(bytes),
                _ => pod_read_unaligned::<f64>(bytes) as f32,
            };
            if value.is_nan() { 0.0 } else { value.clamp(f16::MIN.to_f32(), f16::MAX.to_f32()) }
        };
        Vec3::from([0, 1, 2].map(component))
    }

    fn value(self, stream: &mut Stream) -> Read<Vec3> {
        Ok(self.decode(stream.bytes(self.components * self.full_bytes)?))
    }

    /// Reads a node's array, and returns the values of its active places.
    fn active_values(self, stream: &mut Stream, active: Mask) -> Read<Vec<Vec3>> {
        const HOLDS_ALL_VALUES: u8 = 6;
        // This byte says how inactive voxels are stored: up to two values, and perhaps a mask that
        // selects between them.
        let kind: u8 = stream.value()?;
        let (inactive_values, has_mask) = match kind {
            0 | 1 | HOLDS_ALL_VALUES => (0, false),
            2 => (1, false),
            3..=5 => (usize::from(kind - 3), true),
            _ => return Err(format!("the node before byte {} is damaged", stream.offset)),
        };
        stream.bytes(inactive_values * self.components * self.full_bytes)?;
        stream.bytes(if has_mask { active.bits.len() } else { 0 })?;

        let is_packed = self.compression & ONLY_ACTIVE_VALUES != 0 && kind != HOLDS_ALL_VALUES;
        let count = if is_packed { active.set().count() } else { active.bits.len() * 8 };
        let width = self.components * self.stored_bytes;
        let bytes = self.unpack(stream, count * width)?;
        let value = |(rank, index): (usize, usize)| {
            self.decode(&bytes[if is_packed { rank } else { index } * width..][..width])
        };
        Ok(active.set().enumerate().map(value).collect())
    }

    fn unpack(self, stream: &mut Stream, length: usize) -> Read<Vec<u8>> {
        // An empty array that was narrowed to halves has no header.
        if self.compression & (ZIP | BLOSC) == 0
            || (length == 0 && self.stored_bytes < self.full_bytes)
        {
            return Ok(stream.bytes(length)?.to_vec());
        }
        // A negative size means that the data is stored uncompressed.
        let size: i64 = stream.value()?;
        let packed = stream.bytes(size.unsigned_abs() as usize)?;
        let mut plain = Vec::new();
        if size <= 0 {
            plain.extend(packed);
        } else if self.compression & BLOSC != 0 {
            plain = blosc::decompress(packed, length)?;
        } else {
            let mut reader = flate2::bufread::ZlibDecoder::new(packed).take(length as u64 + 1);
            reader.read_to_end(&mut plain).map_err(|error| format!("a zipped block: {error}"))?;
        }
        if plain.len() != length {
            return Err(format!("the block before byte {} has the wrong size", stream.offset));
        }
        Ok(plain)
    }
}

/// A cube of active voxels with one value.
struct Tile {
    origin: IVec3,
    side: i32,
    value: Vec3,
}

pub struct Tree<'a> {
    encoding: Encoding,
    /// The value of all that is not stored.
    pub background: Vec3,
    tiles: Vec<Tile>,
    leaves: Vec<(IVec3, Mask<'a>)>,
}

impl<'a> Tree<'a> {
    /// Reads the topology.
    pub fn read(stream: &mut Stream<'a>, encoding: Encoding) -> Read<Self> {
        let (_buffer_count, background) = (stream.value::<u32>()?, encoding.value(stream)?);
        let mut tree = Self { encoding, background, tiles: Vec::new(), leaves: Vec::new() };
        let [tiles, children]: [u32; 2] = stream.value()?;
        let origin = |stream: &mut Stream| {
            stream.value().map(|origin| IVec3::from_array(origin) & !(ROOT_TILE_SIDE - 1))
        };
        for _ in 0..tiles {
            let (origin, value) = (origin(stream)?, encoding.value(stream)?);
            if stream.value::<u8>()? != 0 {
                tree.tiles.push(Tile { origin, side: ROOT_TILE_SIDE, value });
            }
        }
        for _ in 0..children {
            let origin = origin(stream)?;
            tree.read_node(stream, origin, &LEVELS)?;
        }
        Ok(tree)
    }

    fn read_node(
        &mut self,
        stream: &mut Stream<'a>,
        origin: IVec3,
        levels: &[(u32, u32)],
    ) -> Read<()> {
        let Some((&(bits, child_bits), below)) = levels.split_first() else {
            self.leaves.push((origin, Mask::read(stream, LEAF_BITS)?));
            return Ok(());
        };
        let (children, active) = (Mask::read(stream, bits)?, Mask::read(stream, bits)?);
        let side = 1 << child_bits;
        let tiles = active.places().zip(self.encoding.active_values(stream, active)?);
        self.tiles.extend(tiles.map(|(at, value)| Tile {
            origin: origin + at * side,
            side,
            value,
        }));
        at_most(self.tiles.len(), MAX_GRID_VOXELS >> (3 * LEAF_BITS), "tiles")?;
        children.places().try_for_each(|at| self.read_node(stream, origin + at * side, below))
    }

    fn bounds(&self) -> Read<[IVec3; 2]> {
        let corners = self.tiles.iter().flat_map(|t| [t.origin, t.origin + (t.side - 1)]);
        let voxels = (self.leaves.iter())
            .flat_map(|&(origin, active)| active.places().map(move |at| origin + at));
        let boxes = corners.chain(voxels).map(|index| [index; 2]);
        // A simulation's first frame is often empty. It becomes one inactive voxel.
        let [min, max] = boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
        let size = max.as_i64vec3() - min.as_i64vec3() + 1;
        at_most(size.max_element() as usize, MAX_GRID_SIDE, "voxels along a side")?;
        at_most(size.element_product() as usize, MAX_GRID_VOXELS, "voxels in its box")?;
        Ok([min, max])
    }

    /// Reads the leaves' values, which follow the topology.
    pub fn densify(
        self,
        stream: &mut Stream,
        name: &str,
        world_from_index: DAffine3,
    ) -> Read<DenseGrid> {
        let [min, max] = self.bounds()?;
        let size = max - min + 1;
        let mut grid = DenseGrid {
            name: name.into(),
            bounds: [min, max],
            world_from_index,
            active_voxels: 0,
            max_value: f32::MIN,
            warnings: Vec::new(),
            texels: vec![[0; 4]; size.element_product() as usize],
        };
        let tiled = self.tiles.iter().map(|tile| (tile.side as usize).pow(3)).sum();
        if grid.texels.len() < tiled {
            return Err("its tiles overlap".into());
        }
        let mut set = |index: IVec3, value: Vec3| {
            let at = (index - min).with_y(max.y - index.y);
            grid.texels[((at.z * size.y + at.y) * size.x + at.x) as usize] =
                value.extend(1.0).to_array().map(|part| f16::from_f32(part).to_bits());
            grid.active_voxels += 1;
            grid.max_value = grid.max_value.max(value.max_element());
        };
        for &Tile { origin, side, value } in &self.tiles {
            let places = (0..side.pow(3)).map(|i| IVec3::new(i, i / side, i / side / side) % side);
            places.for_each(|at| set(origin + at, value));
        }
        for &(origin, active) in &self.leaves {
            let _active_again = Mask::read(stream, LEAF_BITS)?;
            let values = self.encoding.active_values(stream, active)?;
            active.places().zip(values).for_each(|(at, value)| set(origin + at, value));
        }
        if grid.active_voxels == 0 {
            grid.max_value = 0.0;
        }
        Ok(grid)
    }
}
