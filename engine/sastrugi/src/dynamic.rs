//! Meshes that change in every frame.

use sastrugi_geometry::{CookedModel, DynamicMesh, MAX_DYNAMIC_TRIANGLES, ModelMaterial};
use sastrugi_scene::MAX_POSITION;

use crate::load::factors;
use crate::{Error, ErrorKind, Material, Mesh, ModelId, Result, Scene};

fn build(mesh: Mesh, materials: &[ModelMaterial]) -> Result<DynamicMesh> {
    let (mesh, most) = (mesh.into_geometry(), MAX_DYNAMIC_TRIANGLES);
    let refuse =
        |kind, cause: String| Err(Error::new(kind, format!("mesh {:?}: {cause}", mesh.name)));
    let (triangles, vertices) = (mesh.triangles.len(), mesh.positions.len());
    if triangles > most || vertices > 3 * most {
        let limit = format!("the limit for a dynamic mesh is {most} and {}", 3 * most);
        return refuse(
            ErrorKind::Limit,
            format!("it has {triangles} triangles and {vertices} vertices; {limit}"),
        );
    }
    sastrugi_cook::check_mesh(&mesh, materials.len()).map_err(Error::invalid)?;
    let is_far = |it: &glam::Vec3| (mesh.origin + it.as_dvec3()).abs().max_element() > MAX_POSITION;
    if let Some(vertex) = mesh.positions.iter().position(is_far) {
        return refuse(
            ErrorKind::InvalidInput,
            format!("vertex {vertex} lies past the limit of 2e9 m"),
        );
    }
    Ok(DynamicMesh::new(mesh, materials))
}

/// A dynamic mesh's present form, as a file can hold it.
pub(crate) fn cook(mesh: &DynamicMesh) -> Result<CookedModel> {
    let CookedModel { meshes, placements, materials, bounds, .. } = &*mesh.cooked;
    let Some(laid_out) = meshes.first() else { return Ok(CookedModel::clone(&mesh.cooked)) };
    let source = sastrugi_geometry::Model {
        meshes: vec![mesh.source.clone()],
        placements: placements.clone(),
        materials: materials.to_vec(),
        bounds: *bounds,
        ..Default::default()
    };
    // On a stated grid, it stays one mesh.
    let options =
        sastrugi_cook::CookOptions { grid_step: Some(laid_out.grid_step), ..Default::default() };
    sastrugi_cook::cook(&source, &options).map_err(Error::invalid)
}

impl Scene {
    /// A dynamic model that starts with the source triangles of `model`.
    pub(crate) fn add_dynamic_copy(&mut self, model: &crate::Model) -> Result<ModelId> {
        let cooked = model.read_meshes()?;
        let mesh = match cooked.placements[..] {
            [] => Mesh::default(),
            [only] if only.model_from_mesh == glam::DAffine3::IDENTITY && !cooked.deforms() => {
                Mesh::from_geometry(
                    cooked.meshes[only.mesh as usize].cut_at_error(0.0).map_err(Error::invalid)?,
                )
            }
            _ => {
                return Err(Error::invalid(
                    "a `dynamic` model must be one mesh that its file does not move",
                ));
            }
        };
        self.add_dynamic_model(mesh, model.materials())
    }

    /// Adds a model that is not cooked, and whose mesh [`Self::set_mesh`] may replace in every frame.
    /// Its own materials are `materials`, or the default one if there are none.
    ///
    /// It has from 0 to 65,536 triangles, which are all drawn at any distance.
    pub fn add_dynamic_model(&mut self, mesh: Mesh, materials: &[Material]) -> Result<ModelId> {
        let materials =
            if materials.is_empty() { vec![Material::default()] } else { materials.into() };
        let mesh = build(mesh, &Vec::from_iter(materials.iter().map(factors)))?;
        self.tables.add_dynamic_model(mesh, materials)
    }

    /// Replaces a dynamic model's mesh, for all its instances and for rays.
    ///
    /// While triangles are only added or removed at the end of the list, each vertex gets the motion
    /// from where that vertex was in the last frame.
    pub fn set_mesh(&mut self, model: ModelId, mesh: Mesh) -> Result<()> {
        self.tables.set_dynamic_mesh(model, |old| build(mesh, &old.cooked.materials))
    }

    /// A copy of a dynamic model's mesh; `None` for any other model.
    pub fn mesh(&self, model: ModelId) -> Option<Mesh> {
        Some(Mesh::from_geometry(self.tables.dynamic_mesh(model)?.source.clone()))
    }
}
