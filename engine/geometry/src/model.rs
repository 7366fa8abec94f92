//! A model as it is imported or generated, before cooking.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};

use crate::animation::{Rig, VertexDeformation};
use crate::{EncodedImage, ModelCamera, ModelLight, ModelMaterial, Variant};

/// The most UV sets that a mesh can have.
pub const MAX_UV_SETS: usize = 4;

/// Indexed triangles. Each attribute is empty or has one value per position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// For messages and debug labels.
    pub name: String,
    /// Added to every position, so that map coordinates in the millions keep their precision.
    pub origin: DVec3,
    /// Relative to `origin`.
    pub positions: Vec<Vec3>,
    /// Unit length. A mesh without normals is shaded flat.
    pub normals: Vec<Vec3>,
    /// Unit length, with the bitangent's sign in `w`. Without them, shading derives a frame from UVs.
    pub tangents: Vec<Vec4>,
    /// Linear RGBA from 0 to 1.
    pub colors: Vec<Vec4>,
    /// Up to [`MAX_UV_SETS`] sets, with (0, 0) at an image's top left.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Joints and morph targets, which the model's rig drives.
    pub deformation: Vec<VertexDeformation>,
    /// Counter-clockwise seen from the front.
    pub triangles: Vec<[u32; 3]>,
    /// Each triangle's index into [`Model::materials`]; empty when all use material 0.
    pub triangle_materials: Vec<u32>,
}

/// One use of a mesh in a model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// Index into the model's meshes.
    pub mesh: u32,
    /// Applies to `origin + position`.
    pub model_from_mesh: DAffine3,
}

/// A named node of a model's file. It holds what its unnamed descendants do too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamedNode {
    /// May repeat.
    pub name: String,
    /// Its nearest named ancestor, which comes before it.
    pub parent: Option<u32>,
    /// Its pivot and axes.
    pub model_from_node: DAffine3,
    /// Indices into the model's placements. None belongs to two nodes.
    pub placements: Vec<u32>,
    /// Indices into the model's lights.
    pub lights: Vec<u32>,
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
}

impl Bounds {
    /// The box around both.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

/// Meshes, where they stand and what they look like.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// Distinct meshes, each with at least one triangle.
    pub meshes: Vec<Mesh>,
    /// The file's node tree, flattened.
    pub placements: Vec<Placement>,
    /// What is left of that tree.
    pub nodes: Vec<NamedNode>,
    /// Never empty when there are meshes.
    pub materials: Vec<ModelMaterial>,
    /// Other choices among those materials.
    pub variants: Vec<Variant>,
    /// What the materials' textures refer to.
    pub images: Vec<EncodedImage>,
    /// Its lamps, and any directional lights.
    pub lights: Vec<ModelLight>,
    /// In the order of the nodes that hold them.
    pub cameras: Vec<ModelCamera>,
    /// What moves, if anything does.
    pub rig: Option<Arc<Rig>>,
    /// Tight around every vertex in use, those of points and lines included, at rest and in the model's space.
    pub bounds: Bounds,
}

impl Model {
    /// Triangles, counted once for each placement.
    pub fn triangle_count(&self) -> u64 {
        self.placements.iter().map(|p| self.meshes[p.mesh as usize].triangles.len() as u64).sum()
    }
}
