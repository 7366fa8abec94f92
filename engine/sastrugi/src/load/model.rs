//! A cooked model with its materials.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use sastrugi_geometry::CookedModel;

use crate::{CookOptions, Error, Light, Loader, Material, ModelInfo, Result, Sun, files};

/// Geometry that is ready to draw, with its own materials. Clones share their data.
#[derive(Clone)]
pub struct Model {
    pub(super) cooked: Arc<CookedModel>,
    pub(super) materials: Arc<[Material]>,
    pub(super) warnings: Vec<String>,
    pub(crate) files: Vec<PathBuf>,
    /// Whether `materials` hold more than `cooked` describes.
    pub(super) has_runtime_materials: bool,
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

    pub(super) fn with_own_materials(
        name: &str,
        cooked: CookedModel,
        mut warnings: Vec<String>,
        files: Vec<PathBuf>,
    ) -> Self {
        let mut undecodable = Vec::new();
        let materials = Material::of_model(&cooked, &mut undecodable).into();
        warnings.extend(undecodable.iter().map(|warning| format!("{name}: {warning}")));
        Self { cooked: Arc::new(cooked), materials, warnings, files, has_runtime_materials: false }
    }

    /// Its size and counts, and what was repaired or left out in loading it.
    pub fn info(&self) -> ModelInfo {
        ModelInfo::of_cooked(&self.cooked, self.warnings.clone())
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

    /// Its first directional light. A scene has one sun, so instances do not bring it along.
    pub fn sun(&self) -> Option<Sun> {
        Sun::of_model(&self.cooked).next()
    }

    /// Writes it as a `.sgeo` file, whole or not at all.
    ///
    /// A `.sgeo` holds a model file's materials. It cannot hold hooks or textures that were given to
    /// `Loader::mesh`, and such a model is refused.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if self.has_runtime_materials {
            let message = "a .sgeo cannot hold the hooks and textures of materials made in memory";
            return Err(Error::invalid(message).at(path.display()));
        }
        // Pages of a model that was opened from a file have not been looked at yet.
        self.cooked.verify().map_err(|cause| {
            Error::invalid(cause).at(self.files.first().map_or(path, |source| source).display())
        })?;
        files::write_atomically(path, &self.cooked.to_bytes())
    }

    #[doc(hidden)]
    pub fn from_cooked(cooked: CookedModel) -> Self {
        Self::with_own_materials("model", cooked, Vec::new(), Vec::new())
    }

    #[doc(hidden)]
    pub fn cooked(&self) -> &Arc<CookedModel> {
        &self.cooked
    }
}
