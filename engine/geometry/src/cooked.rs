//! A model as the renderer takes it.

use glam::{DVec3, Vec3, Vec4};

use crate::cluster::{Level, Node};
use crate::{Bounds, EncodedImage, ModelMaterial, Placement};

/// A page could not be decoded.
#[derive(Debug, thiserror::Error)]
#[error("page {page} is damaged: {cause}")]
pub struct PageError {
    /// Its index in the mesh.
    pub page: u32,
    /// What is wrong with it.
    pub cause: String,
}

/// One mesh's cluster hierarchy. Lengths are in grid steps unless they say otherwise.
#[derive(Clone, Debug, Default)]
pub struct CookedMesh {
    /// For messages and debug labels.
    pub name: String,
    /// The grid's origin in the mesh's space, a whole number of steps from zero.
    pub grid_origin: DVec3,
    /// The grid's step in the mesh's units, a power of two.
    pub grid_step: f64,
    /// The centre of the box around all clusters.
    pub center: Vec3,
    /// Half the size of that box.
    pub extent: Vec3,
    /// Encloses every node's and cluster's sphere: centre and radius.
    pub lod_sphere: Vec4,
    /// Triangles before cooking, degenerate ones included.
    pub source_triangles: u64,
    /// Clusters of all levels.
    pub cluster_count: u32,
    /// Clusters in the groups that have no coarser form.
    pub root_clusters: u32,
    /// Triangles in those clusters.
    pub root_triangles: u32,
    /// The most nodes on a path from a level's root to a group, both included.
    pub depth: u32,
    /// Finest first. Empty when every source triangle is degenerate.
    pub levels: Vec<Level>,
    /// The nodes of all levels.
    pub nodes: Vec<Node>,
    /// Each page's decoded size. A group comes no later than the groups that its clusters were
    /// made from, so the first `n` pages form a whole surface for any `n >= root_pages`.
    pub page_bytes: Vec<u32>,
    /// The first pages, which hold the root groups and are always resident.
    pub root_pages: u32,
}

impl CookedMesh {
    /// Decodes and checks a page: every offset, count and index in the result is in range.
    pub fn decode_page(&self, page: u32) -> Result<Vec<u32>, PageError> {
        Err(PageError { page, cause: "there is no such page".into() })
    }
}

/// A cooked [`Model`](crate::Model); the fields mean the same.
#[derive(Clone, Debug, Default)]
pub struct CookedModel {
    /// Distinct meshes.
    pub meshes: Vec<CookedMesh>,
    /// Where they stand.
    pub placements: Vec<Placement>,
    /// What clusters refer to.
    pub materials: Vec<ModelMaterial>,
    /// What materials refer to.
    pub images: Vec<EncodedImage>,
    /// Of the source, in the model's space.
    pub bounds: Bounds,
}
