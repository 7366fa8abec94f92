//! What a model holds.

use std::path::Path;

use glam::DVec3;
use sastrugi_geometry::{CookedModel, Summary, Variant};

use crate::{Clip, Error, Loader, Result};

/// A model's size and counts: what `sastrugi info` prints.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelInfo {
    /// Source triangles, counted once for each use of a mesh.
    pub triangles: u64,
    /// The lowest and highest corner, in the model's space. Points and lines count.
    pub bounds: [DVec3; 2],
    /// Distinct meshes.
    pub meshes: usize,
    /// The materials' names.
    pub materials: Vec<String>,
    /// The names of its material variants.
    pub variants: Vec<String>,
    /// Its animations.
    pub clips: Vec<Clip>,
    /// How many [joints](crate::Joint) it has.
    pub joints: usize,
    /// The names of its morph targets.
    pub morph_targets: Vec<String>,
    /// Lights, counted once for each use.
    pub lights: usize,
    /// Clusters of all levels, summed over distinct meshes. Only for a cooked model.
    pub clusters: Option<u64>,
    /// The most levels of detail that a mesh has. Only for a cooked model.
    pub levels: Option<u64>,
    /// Triangles of the coarsest level, summed over distinct meshes. Only for a cooked model.
    pub root_triangles: Option<u64>,
    /// What was repaired or left out.
    pub warnings: Vec<String>,
}

impl Loader {
    /// Reads a model file without cooking it. Every page of a `.sgeo` is checked.
    pub fn model_info(&self, path: impl AsRef<Path>) -> Result<ModelInfo> {
        let path = path.as_ref();
        if super::is_cooked(path) {
            ModelInfo::read_cooked(path)
        } else {
            ModelInfo::read_source(self, path)
        }
    }
}

impl ModelInfo {
    /// [`Loader::model_info`] with the default loader.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Loader::new().model_info(path)
    }

    fn read_cooked(path: &Path) -> Result<Self> {
        let invalid = |cause: &dyn std::fmt::Display| Error::invalid(cause).at(path.display());
        let cooked = super::open(path)?.model().map_err(|cause| invalid(&cause))?;
        cooked.check_sums().map_err(|cause| invalid(&cause))?;
        cooked.verify().map_err(|cause| invalid(&cause))?;
        Ok(Self::of_cooked(&cooked, Summary::of(&cooked), Vec::new()))
    }

    #[cfg(feature = "import")]
    fn read_source(loader: &Loader, path: &Path) -> Result<Self> {
        let sastrugi_import::Imported { model, warnings, .. } = loader.import(path, None, false)?;
        Ok(Self {
            triangles: model.triangle_count(),
            bounds: [model.bounds.min, model.bounds.max],
            meshes: model.meshes.len(),
            materials: model.materials.into_iter().map(|material| material.name).collect(),
            variants: Variant::names(&model.variants),
            clips: Clip::of_rig(model.rig.as_deref()),
            joints: model.rig.as_ref().map_or(0, |rig| rig.joints.len()),
            morph_targets: model.rig.iter().flat_map(|rig| rig.weight_names.clone()).collect(),
            lights: model.lights.len(),
            clusters: None,
            levels: None,
            root_triangles: None,
            warnings,
        })
    }

    #[cfg(not(feature = "import"))]
    fn read_source(_: &Loader, path: &Path) -> Result<Self> {
        Err(super::no_importer(path))
    }

    /// `model` need not have its meshes.
    pub(super) fn of_cooked(model: &CookedModel, summary: Summary, warnings: Vec<String>) -> Self {
        Self {
            triangles: summary.triangles,
            bounds: [summary.bounds.min, summary.bounds.max],
            meshes: summary.meshes as usize,
            materials: model.materials.iter().map(|material| material.name.clone()).collect(),
            variants: Variant::names(&model.variants),
            clips: Clip::of_rig(model.rig.as_deref()),
            joints: model.rig.as_ref().map_or(0, |rig| rig.joints.len()),
            morph_targets: model.rig.iter().flat_map(|rig| rig.weight_names.clone()).collect(),
            lights: model.lights.len(),
            clusters: Some(summary.clusters),
            levels: Some(summary.levels),
            root_triangles: Some(summary.root_triangles),
            warnings,
        }
    }
}
