//! A cooked model with its materials.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sastrugi_geometry::{CookedModel, Sgeo, Summary};

use crate::{Camera, CookOptions, Error, Light, Loader, Material, ModelInfo, Result, Sun, files};

/// Geometry that is ready to draw, with its own materials. Clones share their data.
#[derive(Clone)]
pub struct Model {
    /// Without meshes if there is an `opened` file: see [`Self::read_meshes`].
    pub(super) cooked: Arc<CookedModel>,
    pub(super) opened: Option<Arc<Opened>>,
    pub(super) materials: Arc<[Material]>,
    pub(super) warnings: Vec<String>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) origin: Option<Arc<super::ModelFile>>,
    /// Whether `materials` hold more than `cooked` describes.
    pub(super) has_runtime_materials: bool,
}

/// A `.sgeo` whose meshes are read when they are first needed.
pub(super) struct Opened {
    name: String,
    file: Sgeo,
    summary: Summary,
    whole: OnceLock<Result<Arc<CookedModel>>>,
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Model").field(&self.info()).finish()
    }
}

impl Model {
    /// Loads a file with the default [`Loader`] and options.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Loader::new().model(path, &CookOptions::default())
    }

    /// Cooks a mesh with the default [`Loader`], material and options.
    #[cfg(feature = "cook")]
    pub fn from_mesh(mesh: crate::Mesh) -> Result<Self> {
        Loader::new().mesh(mesh, &[], &CookOptions::default())
    }

    pub(super) fn open(
        name: &str,
        file: Sgeo,
        warnings: Vec<String>,
        files: Vec<PathBuf>,
    ) -> Result<Self> {
        let invalid = |cause| Error::invalid(cause).at(name);
        let Some(summary) = file.summary().map_err(invalid)? else {
            let whole = file.model().map_err(invalid)?;
            return Ok(Self::with_own_materials(name, whole, warnings, files));
        };
        let rest =
            CookedModel { bounds: summary.bounds, ..file.without_meshes().map_err(invalid)? };
        let opened = Opened { name: name.into(), file, summary, whole: OnceLock::new() };
        Ok(Self {
            opened: Some(opened.into()),
            ..Self::with_own_materials(name, rest, warnings, files)
        })
    }

    /// All of it. For a `.sgeo`, the first call reads and checks the meshes' hierarchies.
    #[doc(hidden)]
    pub fn read_meshes(&self) -> Result<&Arc<CookedModel>> {
        let Some(opened) = &self.opened else { return Ok(&self.cooked) };
        let read = || match opened.file.model() {
            Ok(whole) if whole.materials == self.cooked.materials => Ok(Arc::new(whole)),
            Ok(_) => {
                Err(Error::invalid("it has been rewritten since it was opened").at(&opened.name))
            }
            Err(cause) => Err(Error::invalid(cause).at(&opened.name)),
        };
        opened.whole.get_or_init(read).as_ref().map_err(Error::clone)
    }

    pub(super) fn with_own_materials(
        name: &str,
        cooked: CookedModel,
        mut warnings: Vec<String>,
        files: Vec<PathBuf>,
    ) -> Self {
        let mut undecodable = Vec::new();
        let materials = Material::of_model(&cooked, &mut undecodable).into();
        warnings.extend(undecodable.iter().map(|warning| format!("{name}: {warning}")));
        Self {
            cooked: Arc::new(cooked),
            opened: None,
            materials,
            warnings,
            files,
            origin: None,
            has_runtime_materials: false,
        }
    }

    /// Its size and counts, and what was repaired or left out in loading it.
    pub fn info(&self) -> ModelInfo {
        let summary =
            self.opened.as_ref().map_or_else(|| Summary::of(&self.cooked), |it| it.summary);
        ModelInfo::of_cooked(&self.cooked, summary, self.warnings.clone())
    }

    /// Its own materials.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// Its point and spot lights, in its own space. Each instance gets copies: see
    /// [`Scene::instance_lights`](crate::Scene::instance_lights).
    pub fn lights(&self) -> Vec<Light> {
        Light::of_model(&self.cooked)
    }

    /// Its brightest directional light. Instances do not bring those along: see
    /// [`Scene::light_by_models`](crate::Scene::light_by_models).
    pub fn sun(&self) -> Option<Sun> {
        Sun::of_model(&self.cooked).min_by(|a, b| b.power().total_cmp(&a.power()))
    }

    pub(crate) fn rig(&self) -> Option<&sastrugi_geometry::animation::Rig> {
        self.cooked.rig.as_deref()
    }

    /// Its file's cameras, in its own space and in the order of their nodes.
    pub fn cameras(&self) -> Vec<Camera> {
        Camera::of_model(&self.cooked)
    }

    /// Writes it as a `.sgeo` file, whole or not at all.
    ///
    /// A `.sgeo` holds a model file's materials. It cannot hold hooks or textures that were given to
    /// `Loader::mesh`, and such a model is refused. So is a path that the model was imported from.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if self.has_runtime_materials {
            let message = "a .sgeo cannot hold the hooks and textures of materials made in memory";
            return Err(Error::invalid(message).at(path.display()));
        }
        // A model that was opened from a .sgeo loses nothing by being written back.
        if !self.files.first().is_some_and(|own| super::is_cooked(own)) {
            sastrugi_scene::files::refuse_input(path, self.files.iter())?;
        }
        // Pages of a model that was opened from a file have not been looked at yet.
        let cooked = self.read_meshes()?;
        cooked.check_sums().map_err(|cause| {
            Error::invalid(cause).at(self.files.first().map_or(path, |source| source).display())
        })?;
        files::fill_atomically(path, |out| cooked.write(out))
    }

    #[doc(hidden)]
    pub fn from_cooked(cooked: CookedModel) -> Self {
        Self::with_own_materials("model", cooked, Vec::new(), Vec::new())
    }

    /// As [`Self::read_meshes`], with no meshes if they are damaged.
    #[doc(hidden)]
    pub fn cooked(&self) -> &Arc<CookedModel> {
        self.read_meshes().unwrap_or(&self.cooked)
    }
}
