//! What a model holds.

use std::path::Path;

use glam::DVec3;
use sastrugi_geometry::{CookedMesh, CookedModel};

use crate::{Error, Result};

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

impl ModelInfo {
    /// Reads a model file without cooking it. Every page of a `.sgeo` is checked.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !super::is_cooked(path) {
            return Self::read_source(path);
        }
        let cooked = super::open(path)?;
        cooked.verify().map_err(|cause| Error::invalid(cause).at(path.display()))?;
        Ok(Self::of_cooked(&cooked, Vec::new()))
    }

    #[cfg(feature = "import")]
    fn read_source(path: &Path) -> Result<Self> {
        let sastrugi_import::Imported { model, warnings, .. } = super::import(path)?;
        Ok(Self {
            triangles: model.triangle_count(),
            bounds: [model.bounds.min, model.bounds.max],
            meshes: model.meshes.len(),
            materials: model.materials.into_iter().map(|material| material.name).collect(),
            lights: model.lights.len(),
            clusters: None,
            levels: None,
            root_triangles: None,
            warnings,
        })
    }

    #[cfg(not(feature = "import"))]
    fn read_source(path: &Path) -> Result<Self> {
        Err(super::no_importer(path))
    }

    pub(super) fn of_cooked(model: &CookedModel, warnings: Vec<String>) -> Self {
        let sum = |count: fn(&CookedMesh) -> u32| {
            Some(model.meshes.iter().map(|mesh| u64::from(count(mesh))).sum())
        };
        Self {
            triangles: model.triangle_count(),
            bounds: [model.bounds.min, model.bounds.max],
            meshes: model.meshes.len(),
            materials: model.materials.iter().map(|material| material.name.clone()).collect(),
            lights: model.lights.len(),
            clusters: sum(|mesh| mesh.cluster_count),
            levels: model.meshes.iter().map(|mesh| mesh.levels.len() as u64).chain([0]).max(),
            root_triangles: sum(|mesh| mesh.root_triangles),
            warnings,
        }
    }
}
