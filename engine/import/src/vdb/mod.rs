//! OpenVDB files: one sparse grid of scalars or vectors, made dense.

mod blosc;
mod stream;
mod tree;

use std::path::Path;

use glam::{DAffine3, DMat4, DVec3, IVec3};

use self::stream::Stream;
use self::tree::{Encoding, Tree};
use crate::files::{Files, quoted};
use crate::{ImportError, Read};

const MAGIC: &[u8] = b" BDV\0\0\0\0";
/// From 222, of OpenVDB 1.0, the layout of a grid has stayed the same.
const VERSIONS: std::ops::RangeInclusive<u32> = 222..=225;

/// The box around a grid's active voxels.
#[derive(Clone, Debug)]
pub struct DenseGrid {
    /// The grid's.
    pub name: String,
    /// The lowest and highest index of an active voxel.
    pub bounds: [IVec3; 2],
    /// Takes an index to its voxel's centre.
    pub world_from_index: DAffine3,
    /// Tiles count for all their voxels.
    pub active_voxels: u64,
    /// The largest component of an active voxel.
    pub max_value: f32,
    /// RGBA halves: X runs fastest, then Y downward, then Z. A scalar is in all of RGB. Alpha is 1,
    /// and an inactive voxel is all 0.
    pub texels: Vec<[u16; 4]>,
}

/// Reads the grid called `name`. Without one: `density`, or else the first.
pub fn import_vdb(path: &Path, name: Option<&str>) -> Result<DenseGrid, ImportError> {
    let bytes = Files::new(path).read(path).map_err(|error| format!("cannot be read: {error}"));
    let grid = bytes.and_then(|bytes| read(&bytes, name));
    grid.map_err(|cause| ImportError { file: path.into(), cause })
}

/// An entry in the file's list of grids.
struct Descriptor {
    name: String,
    tree_type: String,
    /// The grid whose voxels it shares, if any.
    parent: String,
    start: usize,
}

fn read(bytes: &[u8], wanted: Option<&str>) -> Read<DenseGrid> {
    let mut stream = Stream::new(bytes);
    let grids = descriptors(&mut stream)?;
    let named = |name: &str| grids.iter().find(|grid| grid.name == name);
    let grid = match wanted {
        None => named("density").or(grids.first()).ok_or("it holds no grid")?,
        Some(name) => named(name).ok_or_else(|| {
            let names: Vec<_> = grids.iter().map(|grid| quoted(&grid.name)).collect();
            format!("it has no grid {}, only {}", quoted(name), names.join(", "))
        })?,
    };
    read_grid(&mut stream, grid).map_err(|cause| format!("grid {}: {cause}", quoted(&grid.name)))
}

fn descriptors(stream: &mut Stream) -> Read<Vec<Descriptor>> {
    if stream.bytes(MAGIC.len()) != Ok(MAGIC) {
        return Err("it is not an OpenVDB file".into());
    }
    let version: u32 = stream.value()?;
    if !VERSIONS.contains(&version) {
        return Err(format!("its format has version {version}; {VERSIONS:?} can be read"));
    }
    let _library_version: [u32; 2] = stream.value()?;
    let has_offsets = stream.value::<u8>()? != 0;
    let _uuid = stream.bytes(36)?;
    metadata(stream)?;

    // Without offsets, only the first grid can be found.
    let count = stream.value::<u32>()?.min(if has_offsets { 4096 } else { 1 });
    let read_one = |_| {
        // A number follows this separator where names repeat.
        let name = stream.text()?.split('\x1e').next().unwrap_or_default().to_owned();
        let (tree_type, parent) = (stream.text()?, stream.text()?);
        let [_, _, end]: [u64; 3] = stream.value()?;
        let start = stream.offset;
        stream.offset = end as usize;
        Ok(Descriptor { name, tree_type, parent, start })
    };
    (0..count).map(read_one).collect()
}

/// Each entry's name and bytes.
fn metadata<'a>(stream: &mut Stream<'a>) -> Read<Vec<(String, &'a [u8])>> {
    let count: u32 = stream.value()?;
    let read_one = |_| {
        let (name, _type_name) = (stream.text()?, stream.text()?);
        Ok((name, stream.counted_bytes()?))
    };
    (0..count).map(read_one).collect()
}

fn read_grid(stream: &mut Stream, grid: &Descriptor) -> Read<DenseGrid> {
    if !grid.parent.is_empty() {
        return Err(format!("it is an instance of {}; load that grid", quoted(&grid.parent)));
    }
    stream.offset = grid.start;
    let encoding = Encoding::new(&grid.tree_type, stream.value()?)?;
    if metadata(stream)?.iter().any(|(name, value)| name == "class" && *value == b"level set") {
        return Err("it is a level set; convert it to a fog volume".into());
    }
    let world_from_index = transform(stream)?;
    Tree::read(stream, encoding)?.densify(stream, &grid.name, world_from_index)
}

fn transform(stream: &mut Stream) -> Read<DAffine3> {
    let kind = stream.text()?;
    let mut vector = || stream.value().map(DVec3::from_array);
    let transform = match kind.strip_prefix("Uniform").unwrap_or(&kind) {
        "TranslationMap" => DAffine3::from_translation(vector()?),
        kind @ ("ScaleMap" | "ScaleTranslateMap") => {
            let translation = if kind == "ScaleMap" { DVec3::ZERO } else { vector()? };
            let scale = vector()?;
            let _derived_from_scale: [f64; 12] = stream.value()?;
            DAffine3::from_translation(translation) * DAffine3::from_scale(scale)
        }
        "AffineMap" | "UnitaryMap" => DAffine3::from_mat4(DMat4::from_cols_array(&stream.value()?)),
        _ => return Err(format!("its transform is a {}; resample it to a box", quoted(&kind))),
    };
    if !transform.is_finite() || transform.matrix3.determinant() <= 0.0 {
        return Err("its transform mirrors it or flattens it".into());
    }
    Ok(transform)
}
