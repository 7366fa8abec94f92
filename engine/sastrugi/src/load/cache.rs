//! Cooked models on disk, named by a hash of all that the cook reads.
//!
//! The hash is of the imported model, not of its files. So it covers buffers and material
//! libraries without a list of them, follows fixes to the importers, and serves generated meshes too.
//! A [`Shortcut`] finds an entry without importing or generating the model.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

use bytemuck::cast_slice;
use sastrugi_cook::COOK_VERSION;
use sastrugi_geometry::{CookedModel, Mesh, Model, replace_file};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::files;
use crate::trim::trim;

/// Beyond this, the entries that were used longest ago are deleted.
const MAX_CACHE_BYTES: u64 = 8 << 30;
/// Trimming looks at every entry, so it follows the first write and then only so many bytes.
const TRIM_EVERY_BYTES: u64 = 256 << 20;

pub(crate) struct Entry {
    folder: PathBuf,
    pub(super) key: u128,
}

impl Entry {
    pub fn new(cache_dir: &Path, source: &Model, options: &dyn Debug) -> Self {
        Self { folder: cache_dir.join("models"), key: key(source, options) }
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!("{:032x}.sgeo", self.key))
    }

    /// `None` also for a damaged entry, which is then cooked and written again.
    pub fn read(&self) -> Option<CookedModel> {
        let cooked = CookedModel::open(self.path()).ok()?;
        cooked.check_sums().ok()?;
        mark_as_used(&self.path());
        Some(cooked)
    }

    /// Failing to only costs time, and is told once for each folder.
    pub fn write(&self, cooked: &CookedModel) {
        let made = std::fs::create_dir_all(&self.folder);
        let written = made.and_then(|()| replace_file(&self.path(), |out| cooked.write(out)));
        let bytes = self.path().metadata().map_or(0, |file| file.len());
        let mut folders = FOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = folders.entry(self.folder.clone()).or_default();
        let is_news = written.is_err() && !std::mem::replace(&mut folder.has_failed, true);
        let is_due = folder.until_trim <= bytes;
        folder.until_trim = if is_due { TRIM_EVERY_BYTES } else { folder.until_trim - bytes };
        drop(folders);
        if let Some(cause) = written.err().filter(|_| is_news) {
            log::warn!("{}: cooked models cannot be cached there: {cause}", self.folder.display());
        }
        if is_due {
            trim(&self.folder, MAX_CACHE_BYTES - TRIM_EVERY_BYTES);
        }
    }
}

/// What this process has done in a cache folder.
#[derive(Default)]
struct Folder {
    until_trim: u64,
    has_failed: bool,
}

static FOLDERS: Mutex<BTreeMap<PathBuf, Folder>> = Mutex::new(BTreeMap::new());

/// A small file that says which entry a recipe led to. It holds for one build of the program, since
/// the next may import or generate something else.
pub(super) struct Shortcut {
    folder: PathBuf,
    path: PathBuf,
    build: u128,
}

impl Shortcut {
    /// `None` if the system does not say which program this is.
    pub fn new(cache_dir: &Path, recipe: &dyn Debug) -> Option<Self> {
        let (program, built) = PROGRAM.as_ref()?;
        let folder = cache_dir.join("models");
        let path = folder.join(format!("{:032x}.link", hash(&(program, recipe))));
        // The engine may be a shared library, and so be replaced without the program.
        let engine = (env!("CARGO_PKG_VERSION"), env!("SASTRUGI_LOADER_HASH"), COOK_VERSION);
        Some(Self { folder, path, build: hash(&(built, engine)) })
    }

    pub fn follow(&self) -> Option<CookedModel> {
        self.entry(self.read()?).read()
    }

    pub fn point_at(&self, entry: &Entry) {
        self.write(&entry.key);
    }

    pub fn entry(&self, key: u128) -> Entry {
        Entry { folder: self.folder.clone(), key }
    }

    /// An entry for this recipe and build alone, and for one state of all else that it depends on.
    #[cfg(feature = "import")]
    pub fn own_entry(&self, state: &dyn Debug) -> Entry {
        self.entry(hash(&(self.path.file_name(), self.build, state)))
    }

    /// `None` also if it is damaged, or from another build.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        let bytes = std::fs::read(&self.path).ok()?;
        let (seal, body) = bytes.split_first_chunk()?;
        mark_as_used(&self.path);
        (*seal == self.seal(body)).then(|| serde_json::from_slice(body).ok())?
    }

    /// Failing to only costs time.
    pub fn write(&self, value: &impl Serialize) {
        let Ok(body) = serde_json::to_vec(value) else { return };
        let _ = files::write_atomically(&self.path, &[&self.seal(&body)[..], &body].concat());
    }

    fn seal(&self, body: &[u8]) -> [u8; 16] {
        (self.build ^ xxh3_128(body)).to_le_bytes()
    }
}

fn hash(value: &dyn Debug) -> u128 {
    xxh3_128(format!("{value:?}").as_bytes())
}

/// The running program's path, and the date and length of its file.
static PROGRAM: LazyLock<Option<(PathBuf, (SystemTime, u64))>> = LazyLock::new(|| {
    let path = std::env::current_exe().ok()?;
    let file = path.metadata().ok()?;
    Some((path, (file.modified().ok()?, file.len())))
});

/// A read-only cache still serves.
fn mark_as_used(path: &Path) {
    let file = File::options().write(true).open(path);
    let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
}

fn key(source: &Model, options: &dyn Debug) -> u128 {
    let mut hash = Xxh3::new();
    let mut add = |bytes: &[u8]| {
        hash.update(&(bytes.len() as u64).to_le_bytes());
        hash.update(bytes);
    };
    // Every field is named, so that a new one cannot be left out unnoticed.
    let Model {
        meshes,
        placements,
        nodes,
        materials,
        variants,
        images,
        lights,
        cameras,
        rig,
        bounds,
    } = source;
    let versions = (env!("CARGO_PKG_VERSION"), COOK_VERSION);
    add(format!(
        "{:?}",
        (versions, options, placements, nodes, materials, lights, cameras, bounds, meshes.len())
    )
    .as_bytes());
    add(format!("{variants:?}").as_bytes());
    rig.iter().for_each(|rig| add(&rig.to_bytes()));
    for mesh in meshes {
        let Mesh {
            name,
            origin,
            positions,
            normals,
            tangents,
            colors,
            uv_sets,
            deformation,
            triangles,
            triangle_materials,
        } = mesh;
        add(format!("{:?}", (name, origin, uv_sets.len())).as_bytes());
        add(cast_slice(positions));
        add(cast_slice(normals));
        add(cast_slice(tangents));
        add(cast_slice(colors));
        uv_sets.iter().for_each(|uvs| add(cast_slice(uvs)));
        for vertex in deformation {
            add(cast_slice(&vertex.joints));
            add(cast_slice(&vertex.weights));
            add(cast_slice(&vertex.deltas));
        }
        add(cast_slice(triangles));
        add(cast_slice(triangle_materials));
    }
    for image in images {
        add(image.name.as_bytes());
        add(&image.bytes);
    }
    hash.digest128()
}
