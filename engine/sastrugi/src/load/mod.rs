//! From files and meshes to models.

mod background;
#[cfg(feature = "cook")]
mod cache;
#[cfg(feature = "cook")]
mod cooking;
#[cfg(feature = "cook")]
mod images;
mod info;
#[cfg(feature = "cook")]
mod mesh;
mod model;
mod origin;
#[cfg(feature = "import")]
mod sources;
#[cfg(feature = "cook")]
mod textures;
pub(crate) mod volumes;
#[cfg(feature = "cook")]
pub(crate) mod z_up;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use sastrugi_geometry::{AssetRoots, CookedModel, Sgeo, SgeoError};

pub use background::{Cancellation, Loading};
pub use info::ModelInfo;
#[cfg(feature = "cook")]
pub use mesh::Mesh;
#[cfg(feature = "cook")]
pub(crate) use mesh::factors;
pub use model::Model;
pub(crate) use origin::{ModelFile, ModelOrigin};
pub use volumes::VoxelGrid;

use crate::{Error, Result, WindBake, files};

/// How a model's cluster hierarchy is built.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CookOptions {
    /// Keeps the area of leaves and other open, thin parts as they are simplified, so that foliage
    /// does not thin out in the distance.
    pub preserve_area: bool,
    /// The step of the grid that positions are rounded to, a power of two in the model's units.
    /// Pieces that must meet share one. By default it follows the mesh's size.
    pub grid_step: Option<f64>,
    /// Splits edges to this length, so that an offset has vertices to move where the mesh is flat.
    pub max_edge: Option<f32>,
    /// UV sets that index data, and so are kept exactly. By default all but the first.
    pub exact_uv_sets: [bool; 4],
    /// Keeps every vertex of an open border in place at every level, so that pieces which share
    /// those vertices meet at any distance.
    pub lock_borders: bool,
    /// The source's Z axis points up. It is turned about X, so that Z becomes Y and Y becomes -Z.
    pub z_up: bool,
    /// Bakes how the model sways, as a tree does, in the scene's [`Wind`](crate::Wind). This takes
    /// one more UV set, and needs the `procgen` feature.
    pub wind: Option<WindBake>,
}

impl Default for CookOptions {
    fn default() -> Self {
        let exact_uv_sets = [false, true, true, true];
        Self {
            preserve_area: false,
            grid_step: None,
            max_edge: None,
            exact_uv_sets,
            lock_borders: false,
            z_up: false,
            wind: None,
        }
    }
}

type ProgressFn = dyn Fn(&str, f32) + Send + Sync;

/// Loads models and scene files. It says where cooked models are cached, where models may read, and
/// who hears of progress.
///
/// It keeps up to 256 MiB of the images that importing converted, for further models that name them.
///
/// It needs no device, and may run on any thread. Cooking runs on the current `rayon` pool.
#[derive(Clone)]
pub struct Loader {
    cache_dir: Option<PathBuf>,
    progress: Option<Arc<ProgressFn>>,
    cancellation: Cancellation,
    roots: AssetRoots,
    #[cfg(feature = "import")]
    memo: sastrugi_import::ImageMemo,
}

impl Default for Loader {
    fn default() -> Self {
        Self {
            cache_dir: files::default_cache_dir(),
            progress: None,
            cancellation: Cancellation::default(),
            roots: AssetRoots::default(),
            #[cfg(feature = "import")]
            memo: Default::default(),
        }
    }
}

impl std::fmt::Debug for Loader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Loader").field("cache_dir", &self.cache_dir).finish_non_exhaustive()
    }
}

impl Loader {
    /// Caches in `SASTRUGI_CACHE`, or else in `sastrugi` under the user's cache folder.
    pub fn new() -> Self {
        Self::default()
    }

    /// With another cache folder, or none.
    #[must_use]
    pub fn with_cache_dir(self, cache_dir: Option<PathBuf>) -> Self {
        Self { cache_dir, ..self }
    }

    /// With one more folder under which models may read their textures, buffers and materials.
    ///
    /// By default a model reads only under its own folder, and its parts under that of the scene or
    /// zone that names it, after links are resolved. What it reads ends up in what is saved from it.
    #[must_use]
    pub fn with_asset_root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.roots.grant(folder.into());
        self
    }

    /// For the models that the scene or zone at `file` names.
    pub(crate) fn for_models_of(&self, file: &Path) -> Self {
        let mut loader = self.clone();
        loader.roots.add_owner(file);
        loader
    }

    /// With a function that hears, on any thread, which model is cooking and how far it is, from 0
    /// to 1.
    #[must_use]
    pub fn with_progress(self, progress: impl Fn(&str, f32) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(progress)), ..self }
    }

    /// Loads a `.gltf`, `.glb`, `.fbx`, `.obj`, `.ply`, `.stl` or `.sgeo` file. A `.sgeo` is already cooked,
    /// so `options` do not apply to it. It opens at once, whatever its size: its meshes are read when
    /// it is added to a scene, and their pages as frames need them.
    pub fn model(&self, path: impl AsRef<Path>, options: &CookOptions) -> Result<Model> {
        self.check_not_cancelled()?;
        let path = path.as_ref();
        let name = path.display().to_string();
        if is_cooked(path) {
            let ignored = format!("{name}: it is already cooked, so cooking options do not apply");
            let warnings = Vec::from_iter((*options != CookOptions::default()).then_some(ignored));
            let model = Model::open(&name, open(path)?, warnings, vec![path.into()])?;
            return Ok(self.with_origin(model, path, CookOptions::default()));
        }
        Ok(self.with_origin(self.source_model(path, None, options)?, path, options.clone()))
    }

    /// Reads `bytes` as if they were the model file at `path`, which need not exist. Files that
    /// they refer to are looked for beside it.
    pub fn model_from_bytes(
        &self,
        bytes: &[u8],
        path: impl AsRef<Path>,
        options: &CookOptions,
    ) -> Result<Model> {
        let path = path.as_ref();
        if !is_cooked(path) {
            return self.source_model(path, Some(bytes), options);
        }
        let name = path.display().to_string();
        let cooked = CookedModel::from_bytes(bytes).map_err(|e| Error::invalid(e).at(&name))?;
        Ok(Model::with_own_materials(&name, cooked, Vec::new(), Vec::new()))
    }

    #[cfg(feature = "import")]
    fn source_model(
        &self,
        path: &Path,
        bytes: Option<&[u8]>,
        options: &CookOptions,
    ) -> Result<Model> {
        match bytes {
            Some(_) => {
                self.cook_imported(path, self.import(path, bytes, options.wind.is_some())?, options)
            }
            None => self.source_file(path, options),
        }
    }

    /// The one way in which a model file is read.
    #[cfg(feature = "import")]
    pub(crate) fn import(
        &self,
        path: &Path,
        bytes: Option<&[u8]>,
        with_skeleton: bool,
    ) -> Result<sastrugi_import::Imported> {
        self.check_not_cancelled()?;
        if bytes.is_none() {
            sastrugi_geometry::files::check(path).map_err(|cause| Error::io(path, cause))?;
        }
        let options = sastrugi_import::ImportOptions {
            with_skeleton,
            roots: self.roots.clone(),
            memo: self.memo.clone(),
        };
        sastrugi_import::import_from(path, bytes, &options).map_err(Error::invalid)
    }

    /// The same for a model that is to be built into another, and so stands still in its rest pose.
    #[cfg(feature = "import")]
    pub(crate) fn import_still(&self, path: &Path) -> Result<sastrugi_import::Imported> {
        let mut imported = self.import(path, None, false)?;
        if imported.model.freeze() {
            imported
                .warnings
                .push(format!("{}: it stands still, in its rest pose", path.display()));
        }
        Ok(imported)
    }

    #[cfg(feature = "import")]
    pub(crate) fn cook_imported(
        &self,
        path: &Path,
        imported: sastrugi_import::Imported,
        options: &CookOptions,
    ) -> Result<Model> {
        let sastrugi_import::Imported { model, warnings, files, skeleton, .. } = imported;
        let name = path.display().to_string();
        let (cooked, _) = self.cook(&name, model, skeleton, options)?;
        Ok(Model::with_own_materials(&name, cooked, warnings, files))
    }

    #[cfg(not(feature = "import"))]
    fn source_model(&self, path: &Path, _: Option<&[u8]>, _: &CookOptions) -> Result<Model> {
        Err(no_importer(path))
    }
}

pub(crate) fn is_cooked(path: &Path) -> bool {
    files::extension(path) == "sgeo"
}

fn open(path: &Path) -> Result<Sgeo> {
    Sgeo::open(path).map_err(|cause| match cause {
        SgeoError::Io(cause) => Error::io(path, cause),
        _ => Error::invalid(cause).at(path.display()),
    })
}

#[cfg(not(feature = "import"))]
fn no_importer(path: &Path) -> Error {
    let message = "this build lacks the `import` feature, and reads only .sgeo models";
    Error::new(crate::ErrorKind::Unavailable, message).at(path.display())
}
