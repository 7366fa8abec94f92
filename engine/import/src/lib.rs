//! Internal to Sastrugi: reads model files, heightmaps, voxel grids and lamps' profiles.
//!
//! Each format's reader returns a [`Model`], or a message that names the place and the cause.
//! OBJ, PLY and STL all go through `surface`, which triangulates, welds and makes normals.

#![forbid(unsafe_code)]

mod cameras;
mod faults;
mod fbx;
mod files;
mod gltf;
mod heightmap;
mod ies;
mod images;
mod inputs;
mod limits;
mod maps;
mod memo;
mod normals;
mod obj;
mod ply;
mod rig;
mod stl;
mod surface;
mod text;
mod vdb;
mod vertices;

use std::path::{Path, PathBuf};

use sastrugi_geometry::wind::Skeleton;
use sastrugi_geometry::{AssetRoots, Model};

use crate::files::Files;
pub use crate::heightmap::{HeightEncoding, HeightSamples, HeightmapOptions, import_heightmap};
pub use crate::ies::{Photometry, import_ies};
pub use crate::inputs::Inputs;
pub use crate::memo::ImageMemo;
pub use crate::vdb::{DenseGrid, import_vdb};

/// The extensions that [`import`] reads, in lower case. Each may be followed by `.gz`.
pub const EXTENSIONS: [&str; 6] = ["gltf", "glb", "fbx", "obj", "ply", "stl"];

/// How a model is read.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// Whether to read a glTF file's skeleton, for baking wind.
    pub with_skeleton: bool,
    /// Where the files that it names may lie, besides its own folder.
    pub roots: AssetRoots,
    /// Shared by the imports whose images may be the same.
    pub memo: ImageMemo,
}

/// A model, and what reading it involved.
#[derive(Clone, Debug)]
pub struct Imported {
    /// May have no meshes, when the file holds only points and lines.
    pub model: Model,
    /// What was repaired or left out. Each starts with a file's name.
    pub warnings: Vec<String>,
    /// Every file that was read or looked for, the model's own first.
    pub files: Vec<PathBuf>,
    /// Tells later whether those files have changed, unless the model's own contents were given.
    pub inputs: Inputs,
    /// A glTF file's, if it was asked for.
    pub skeleton: Option<Skeleton>,
}

/// A model file cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct ImportError {
    /// The model's file.
    pub file: PathBuf,
    /// The place in it, and what is wrong there.
    pub cause: String,
}

/// The error is an [`ImportError::cause`].
type Read<T> = Result<T, String>;

/// Reads a model file. Its extension chooses the format.
pub fn import(path: impl AsRef<Path>) -> Result<Imported, ImportError> {
    import_from(path.as_ref(), None, &ImportOptions::default())
}

/// As [`import`]. Given `contents`, the file itself is not read, and need not exist.
pub fn import_from(
    path: &Path,
    contents: Option<&[u8]>,
    options: &ImportOptions,
) -> Result<Imported, ImportError> {
    let mut files = Files::new(path);
    files.wants_skeleton = options.with_skeleton;
    files.roots = options.roots.clone();
    files.memo = options.memo.clone();
    match read(path, contents, &mut files) {
        Ok(model) => Ok(files.finish(model)),
        Err(cause) => Err(ImportError { file: path.into(), cause }),
    }
}

fn read(path: &Path, contents: Option<&[u8]>, files: &mut Files) -> Read<Model> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let unzipped = name.strip_suffix(".gz");
    let copy = |bytes: &[u8]| files::check_size(bytes.len() as u64).map(|()| bytes.to_vec());
    let bytes = contents.map_or_else(|| files.read_model(), copy);
    let mut bytes = bytes.map_err(|error| format!("cannot be read: {error}"))?;
    let reader = match unzipped.unwrap_or(&name).rsplit('.').next() {
        Some("gltf" | "glb") => gltf::read,
        Some("fbx") => fbx::read,
        Some("obj") => obj::read,
        Some("ply") => ply::read,
        Some("stl") => stl::read,
        _ => return Err(format!("the name ends in none of .{}, .sgeo", EXTENSIONS.join(", ."))),
    };
    if unzipped.is_some() {
        bytes = files::gunzip(&bytes)?;
    }
    if bytes.is_empty() {
        return Err("the file is empty".into());
    }
    let model = reader(bytes, files)?;
    files.count_texels(0).map(|()| model)
}
