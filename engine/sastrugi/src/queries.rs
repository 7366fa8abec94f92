//! Asking about geometry with no frame drawn: rays, and a model's triangles.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DMat3, DVec3};
use sastrugi_geometry::animation::Poser;
use sastrugi_geometry::{CookedModel, Mesh};

use crate::{Error, ErrorKind, Model, ModelId, Ray, RayFilter, RayHit, Result, Scene};

const MAX_TRIANGLES: u64 = 1 << 26;

/// A model's surface in its own space, for physics and navigation.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Triangles {
    /// Within one placed mesh, triangles that meet at a point share its position.
    pub positions: Vec<DVec3>,
    /// Counter-clockwise seen from the front.
    pub triangles: Vec<[u32; 3]>,
    /// Each triangle's index into the model's materials.
    pub materials: Vec<u32>,
}

impl Scene {
    /// The nearest source triangle that a ray meets, if any. It needs no engine and no frame, and
    /// any number of threads may cast at once.
    ///
    /// Poses count. Hooks, alpha masks, wind and snow do not count. The first rays build what they need.
    pub fn cast_ray(&self, ray: &Ray, filter: &RayFilter) -> Result<Option<RayHit>> {
        self.tables.cast_ray(ray, filter)
    }

    /// The same for each of many rays, on the current `rayon` pool.
    pub fn cast_rays(&self, rays: &[Ray], filter: &RayFilter) -> Result<Vec<Option<RayHit>>> {
        self.tables.cast_rays(rays, filter)
    }

    /// As [`Model::read_triangles`], for any of the scene's models, a terrain's tiles among them.
    pub fn read_triangles(&self, model: ModelId, max_error: f32) -> Result<Triangles> {
        let stale =
            || Error::new(ErrorKind::StaleHandle, "the model was removed, or is another scene's");
        read(&self.tables.model(model).ok_or_else(stale)?.cooked, max_error)
    }
}

impl Model {
    /// Its coarsest surface at rest whose error is at most `max_error`, in its own units. 0 gives the source
    /// triangles, on the position grid. More than 2²⁶ triangles are refused.
    pub fn read_triangles(&self, max_error: f32) -> Result<Triangles> {
        read(self.read_meshes()?, max_error)
    }
}

fn check_count(count: u64) -> Result<()> {
    if count > MAX_TRIANGLES {
        let message =
            format!("{count} triangles are past the limit of {MAX_TRIANGLES}; raise `max_error`");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}

/// No less than the most that a matrix lengthens a vector, and just that unless it shears.
fn stretch(matrix: &DMat3) -> f64 {
    ((matrix.transpose() * *matrix).abs() * DVec3::ONE).max_element().sqrt()
}

/// Joins the vertices that clusters, or seams in other attributes, keep apart.
fn weld(mesh: Mesh) -> Triangles {
    let (mut known, mut positions) = (HashMap::new(), Vec::new());
    let numbers = Vec::from_iter(mesh.positions.iter().map(|position| {
        *known.entry(position.to_array().map(f32::to_bits)).or_insert_with(|| {
            positions.push(mesh.origin + position.as_dvec3());
            positions.len() as u32 - 1
        })
    }));
    let triangles = mesh.triangles.iter().map(|it| it.map(|vertex| numbers[vertex as usize]));
    Triangles { positions, triangles: triangles.collect(), materials: mesh.triangle_materials }
}

fn read(model: &Arc<CookedModel>, max_error: f32) -> Result<Triangles> {
    if max_error.is_nan() || max_error < 0.0 {
        return Err(Error::invalid(format!("`max_error` must be at least 0, not {max_error}")));
    }
    if max_error == 0.0 {
        check_count(model.triangle_count())?;
    }
    let rest = Poser::new(model).map(|poser| poser.pose(poser.rig.rest()));
    let posed = |index: usize| rest.as_ref()?.part(index)?.mesh.as_ref();
    let mut placements = Vec::from_iter(model.placements.iter().enumerate());
    placements.sort_by_key(|(_, placement)| placement.mesh);
    let mut all = Triangles::default();
    for run in placements.chunk_by(|a, b| a.1.mesh == b.1.mesh && posed(a.0) == posed(b.0)) {
        let copies = Vec::from_iter(run.iter().map(|&(_, placement)| placement));
        let (mesh, posed) = (&model.meshes[copies[0].mesh as usize], posed(run[0].0));
        let stretches = copies.iter().map(|copy| stretch(&copy.model_from_mesh.matrix3));
        let error = f64::from(max_error) / stretches.fold(f64::MIN_POSITIVE, f64::max);
        let error = error as f32 / posed.map_or(1.0, |posed| posed.stretch);
        let mut cut = mesh.cut_at_error(error).map_err(|it| Error::invalid(it).at(&mesh.name))?;
        posed.into_iter().for_each(|posed| posed.deform(&mut cut, mesh.grid_step as f32));
        check_count(all.triangles.len() as u64 + cut.triangles.len() as u64 * copies.len() as u64)?;
        let one = weld(cut);
        for model_from_mesh in copies.iter().map(|copy| copy.model_from_mesh) {
            let (first, mirrors) =
                (all.positions.len() as u32, model_from_mesh.matrix3.determinant() < 0.0);
            all.positions
                .extend(one.positions.iter().map(|&it| model_from_mesh.transform_point3(it)));
            all.triangles.extend(one.triangles.iter().map(|&[a, b, c]| {
                if mirrors { [a, c, b] } else { [a, b, c] }.map(|vertex| first + vertex)
            }));
            all.materials.extend(&one.materials);
        }
    }
    Ok(all)
}
