//! OpenVDB files: one sparse grid of scalars or vectors, made dense.

mod blosc;
mod stream;
mod tree;

use std::path::Path;

use glam::{DAffine3, DMat4, DVec3, IVec3, Vec3};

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
    /// Takes an index to its voxel's centre. It never mirrors: X is reversed in `texels` instead.
    pub world_from_index: DAffine3,
    /// Tiles count for all their voxels.
    pub active_voxels: u64,
    /// The largest component of an active voxel.
    pub max_value: f32,
    /// RGBA halves: X runs fastest, then Y downward, then Z. A scalar is in all of RGB. Alpha is 1,
    /// and an inactive voxel is all 0.
    pub texels: Vec<[u16; 4]>,
    /// What was guessed or left out. Each starts with the file's name.
    pub warnings: Vec<String>,
}

/// Reads the grid called `name`. Without one: `density` in any case, or else the likeliest.
pub fn import_vdb(path: &Path, name: Option<&str>) -> Result<DenseGrid, ImportError> {
    let mut files = Files::new(path);
    let bytes = files.read(path).map_err(|error| format!("cannot be read: {error}"));
    match bytes.and_then(|bytes| read(&bytes, name, &mut files)) {
        Ok(grid) => Ok(DenseGrid { warnings: files.into_warnings(), ..grid }),
        Err(cause) => Err(ImportError { file: path.into(), cause }),
    }
}

/// An entry in the file's list of grids.
struct Descriptor {
    /// A number follows a separator where names repeat.
    unique_name: String,
    tree_type: String,
    /// The unique name of the grid whose voxels it shares, if any.
    parent: String,
    start: usize,
}

impl Descriptor {
    fn name(&self) -> &str {
        self.unique_name.split('\x1e').next().unwrap_or_default()
    }
}

/// What precedes a grid's tree.
struct Head {
    encoding: Encoding,
    world_from_index: DAffine3,
}

fn read(bytes: &[u8], wanted: Option<&str>, files: &mut Files) -> Read<DenseGrid> {
    let mut stream = Stream::new(bytes);
    let grids = descriptors(&mut stream)?;
    let named = |name: &str| {
        let exact = grids.iter().find(|grid| grid.name() == name);
        exact.or_else(|| grids.iter().find(|grid| grid.name().eq_ignore_ascii_case(name)))
    };
    let grid = match (named(wanted.unwrap_or("density")), wanted) {
        (Some(grid), _) => grid,
        (None, None) => likeliest(&mut stream, &grids, files)?,
        (None, Some(name)) => {
            return Err(format!("it has no grid {}, only {}", quoted(name), names(&grids)));
        }
    };
    let read = read_grid(&mut stream, grid, &grids, files);
    read.map_err(|cause| format!("grid {}: {cause}", quoted(grid.name())))
}

fn names(grids: &[Descriptor]) -> String {
    grids.iter().map(|grid| quoted(grid.name())).collect::<Vec<_>>().join(", ")
}

/// The grid that stands in for a density: one that can be read, of scalars, and not of fire.
fn likeliest<'a>(
    stream: &mut Stream,
    grids: &'a [Descriptor],
    files: &mut Files,
) -> Read<&'a Descriptor> {
    let mut rank = |grid: &Descriptor| {
        let name = grid.name().to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let kind = head(stream, grid).map_or(2, |head| u8::from(!head.encoding.is_scalar()));
        (kind, !has(&["dens", "smoke", "fog", "cloud"]), has(&["temp", "heat", "flame", "fuel"]))
    };
    let ranked: Vec<_> = grids.iter().map(|grid| (rank(grid), grid)).collect();
    let &((kind, ..), best) =
        ranked.iter().min_by_key(|(rank, _)| *rank).ok_or("it holds no grid")?;
    if ranked.iter().filter(|(other, _)| other.0 == kind).count() > 1 {
        let (all, best) = (names(grids), quoted(best.name()));
        files.warn(format!(
            "none of {all} is called density, so {best} is read; `grid` names another"
        ));
    }
    Ok(best)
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
        let unique_name = stream.text()?;
        let (tree_type, parent) = (stream.text()?, stream.text()?);
        let [_, _, end]: [u64; 3] = stream.value()?;
        let start = stream.offset;
        stream.offset = end as usize;
        Ok(Descriptor { unique_name, tree_type, parent, start })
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

/// Leaves the stream at the grid's tree, if it has its own.
fn head(stream: &mut Stream, grid: &Descriptor) -> Read<Head> {
    stream.offset = grid.start;
    let encoding = Encoding::new(&grid.tree_type, stream.value()?)?;
    if metadata(stream)?.iter().any(|(name, value)| name == "class" && *value == b"level set") {
        return Err("it is a level set; convert it to a fog volume".into());
    }
    Ok(Head { encoding, world_from_index: transform(stream)? })
}

fn read_grid(
    stream: &mut Stream,
    grid: &Descriptor,
    all: &[Descriptor],
    files: &mut Files,
) -> Read<DenseGrid> {
    let Head { mut encoding, world_from_index } = head(stream, grid)?;
    if !grid.parent.is_empty() {
        let parent = all.iter().find(|it| it.unique_name == grid.parent && it.parent.is_empty());
        encoding =
            head(stream, parent.ok_or("the grid whose voxels it shares is missing")?)?.encoding;
    }
    let tree = Tree::read(stream, encoding)?;
    if tree.background != Vec3::ZERO {
        files.warn(format!("its background of {} is read as 0", tree.background.max_element()));
    }
    let axes =
        world_from_index.matrix3.to_cols_array_2d().map(|axis| DVec3::from(axis).normalize());
    if (0..3).any(|axis| axes[axis].dot(axes[(axis + 1) % 3]).abs() > 1e-3) {
        files.warn("its transform shears it, and is taken for a box");
    }
    let mut dense = tree.densify(stream, grid.name(), world_from_index)?;
    if world_from_index.matrix3.determinant() < 0.0 {
        dense.reverse_x();
    }
    Ok(dense)
}

impl DenseGrid {
    /// Keeps each voxel in its place in the world, with a transform of the other handedness.
    fn reverse_x(&mut self) {
        let [min, max] = self.bounds.map(|corner| f64::from(corner.x));
        self.texels.chunks_mut((max - min) as usize + 1).for_each(<[_]>::reverse);
        self.world_from_index *= DAffine3::from_translation(DVec3::X * (min + max))
            * DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0));
    }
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
    if !transform.is_finite() || transform.matrix3.determinant() == 0.0 {
        return Err("its transform flattens it".into());
    }
    Ok(transform)
}
