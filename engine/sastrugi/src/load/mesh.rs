//! Meshes that a program makes.

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};
use sastrugi_geometry::{self as geometry, Bounds, ModelMaterial, Placement};

use crate::{Error, Material, Result};

/// Indexed triangles to cook into a [`Model`](crate::Model). Each attribute is empty or has one
/// value for each position.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// For messages, progress and captures.
    pub name: String,
    /// Added to every position, so that large coordinates keep their precision.
    pub origin: DVec3,
    /// Relative to `origin`.
    pub positions: Vec<Vec3>,
    /// Unit length. A mesh without normals is shaded flat.
    pub normals: Vec<Vec3>,
    /// Unit length, with the bitangent's sign in `w`. Without them, shading derives them from UVs.
    pub tangents: Vec<Vec4>,
    /// Linear RGBA from 0 to 1.
    pub colors: Vec<Vec4>,
    /// Up to four sets, with (0, 0) at an image's top left.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Counter-clockwise seen from the front.
    pub triangles: Vec<[u32; 3]>,
    /// Each triangle's index into the model's materials; empty when all use the first.
    pub triangle_materials: Vec<u32>,
}

/// The public and the internal mesh have the same fields, but for one.
macro_rules! convert {
    ($mesh:ident, $($into:ident)::+ $(, $own:ident)?) => {
        $($into)::+ {
            name: $mesh.name,
            origin: $mesh.origin,
            positions: $mesh.positions,
            normals: $mesh.normals,
            tangents: $mesh.tangents,
            colors: $mesh.colors,
            uv_sets: $mesh.uv_sets,
            triangles: $mesh.triangles,
            triangle_materials: $mesh.triangle_materials,
            $($own: Vec::new(),)?
        }
    };
}

impl Mesh {
    /// A mesh with no other attributes.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { name: "mesh".into(), positions, triangles, ..Self::default() }
    }

    pub(crate) fn into_geometry(self) -> geometry::Mesh {
        convert!(self, geometry::Mesh, deformation)
    }

    pub(crate) fn from_geometry(mesh: geometry::Mesh) -> Self {
        convert!(mesh, Self)
    }

    /// A model of this mesh alone. The cook checks the rest of it.
    pub(super) fn into_model(self, materials: &[Material]) -> Result<geometry::Model> {
        let corner = |&index: &u32| {
            self.positions.get(index as usize).copied().ok_or_else(|| {
                let count = self.positions.len();
                Error::invalid(format!("a triangle uses vertex {index}, but there are {count}"))
            })
        };
        let (mut min, mut max) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        for position in self.triangles.as_flattened().iter().map(corner) {
            let position = position?;
            (min, max) = (min.min(position), max.max(position));
        }
        if self.triangles.is_empty() {
            return Err(Error::invalid("it has no triangles"));
        }
        let bounds =
            Bounds { min: self.origin + min.as_dvec3(), max: self.origin + max.as_dvec3() };
        Ok(geometry::Model {
            meshes: vec![self.into_geometry()],
            placements: vec![Placement { mesh: 0, model_from_mesh: DAffine3::IDENTITY }],
            materials: materials.iter().map(factors).collect(),
            bounds,
            ..geometry::Model::default()
        })
    }
}

/// The part of a material that a `.sgeo` can hold without encoded images.
pub(crate) fn factors(material: &Material) -> ModelMaterial {
    let mut stored = ModelMaterial { name: material.name.clone(), ..ModelMaterial::default() };
    stored.set_factors(material.factors());
    stored
}
