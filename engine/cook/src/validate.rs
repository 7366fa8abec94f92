//! Refuses input that the rest of the cook, or a reader of its result, could not take.

use sastrugi_geometry::animation::MAX_MORPH_TARGETS;
use sastrugi_geometry::cluster::is_grid_step;
use sastrugi_geometry::{MAX_UV_SETS, Mesh, Model, ModelMaterial, TextureRef};

use crate::{CookError, CookOptions, MAX_TRIANGLES};

pub(crate) fn options(options: &CookOptions) -> Result<(), CookError> {
    let refuse = |cause| Err(CookError::Options(cause));
    if let Some(step) = options.grid_step.filter(|&step| !is_grid_step(step)) {
        return refuse(format!("`grid_step` is {step}, not a power of two from 2^-60 to 2^60"));
    }
    if let Some(edge) = options.max_edge.filter(|&edge| !(edge > 0.0 && edge.is_finite())) {
        return refuse(format!("`max_edge` is {edge}, not a length above 0"));
    }
    Ok(())
}

pub(crate) fn textures(material: &ModelMaterial) -> impl Iterator<Item = TextureRef> {
    material.standard_textures().into_iter().flatten().copied()
}

pub(crate) fn model(model: &Model) -> Result<(), CookError> {
    let refuse = |cause| Err(CookError::Model(cause));
    if !model.meshes.is_empty() && model.materials.is_empty() {
        return refuse("the model has meshes but no material".into());
    }
    if !(model.bounds.min.is_finite() && model.bounds.max.is_finite()) {
        return refuse("the model's bounds are not finite".into());
    }
    for (index, placement) in model.placements.iter().enumerate() {
        if placement.mesh as usize >= model.meshes.len() {
            let (mesh, count) = (placement.mesh, model.meshes.len());
            return refuse(format!("placement {index} uses mesh {mesh}, but there are {count}"));
        }
        if !placement.model_from_mesh.is_finite() {
            return refuse(format!("placement {index} has a transform that is not finite"));
        }
    }
    for (index, material) in model.materials.iter().enumerate() {
        if let Err(cause) = check_material(material, model.images.len()) {
            return refuse(format!("material {index} ({:?}) {cause}", material.name));
        }
    }
    if let Some(index) = model.lights.iter().position(|light| !light.is_sound()) {
        return refuse(format!("light {index} has a number that is out of range"));
    }
    let targets = Vec::from_iter(model.meshes.iter().map(Mesh::target_count));
    let placed = model.placements.iter().map(|placement| targets[placement.mesh as usize]);
    let counts = [model.materials.len(), model.lights.len(), model.cameras.len()];
    let checked = match &model.rig {
        Some(rig) => rig.check(counts).and_then(|()| rig.check_bindings(placed)),
        None if model.meshes.iter().all(|mesh| mesh.deformation.is_empty()) => Ok(()),
        None => Err("it has joints or morph targets, and no rig"),
    };
    checked.map_err(|cause| CookError::Model(cause.into()))?;
    model.meshes.iter().try_for_each(|each| mesh(each, model.materials.len()))
}

fn check_material(material: &ModelMaterial, images: usize) -> Result<(), String> {
    let is_finite = material.factors().iter().all(|value| value.is_finite())
        && textures(material).all(|texture| texture.texture_from_uv.is_finite());
    if !is_finite {
        return Err("has a number that is not finite".into());
    }
    for TextureRef { image, uv_set, .. } in textures(material) {
        if image as usize >= images {
            return Err(format!("uses image {image}, but there are {images}"));
        }
        if uv_set as usize >= MAX_UV_SETS {
            return Err(format!("uses UV set {uv_set}, but there are at most {MAX_UV_SETS}"));
        }
    }
    Ok(())
}

pub(crate) fn mesh(mesh: &Mesh, materials: usize) -> Result<(), CookError> {
    if mesh.triangles.is_empty() {
        return Err(CookError::mesh(mesh, "it has no triangles"));
    }
    mesh_or_nothing(mesh, materials)
}

pub(crate) fn mesh_or_nothing(mesh: &Mesh, materials: usize) -> Result<(), CookError> {
    check_mesh(mesh, materials).map_err(|cause| CookError::mesh(mesh, cause))
}

fn check_mesh(mesh: &Mesh, materials: usize) -> Result<(), String> {
    let (vertices, triangles) = (mesh.positions.len(), mesh.triangles.len());
    for (count, what, limit) in [
        (triangles, "triangles", MAX_TRIANGLES),
        (vertices, "vertices", 3 * MAX_TRIANGLES),
        (mesh.uv_sets.len(), "UV sets", MAX_UV_SETS),
        (mesh.target_count(), "morph targets", MAX_MORPH_TARGETS),
    ] {
        if count > limit {
            return Err(format!("it has {count} {what}; the limit is {limit}"));
        }
    }
    if !mesh.origin.is_finite() {
        return Err("its origin is not finite".into());
    }
    check_attribute("position", &mesh.positions, vertices, |value| value.is_finite())?;
    check_attribute("normal", &mesh.normals, vertices, |value| value.is_finite())?;
    check_attribute("tangent", &mesh.tangents, vertices, |value| value.is_finite())?;
    check_attribute("colour", &mesh.colors, vertices, |value| value.is_finite())?;
    let has_skin = mesh.has_skin();
    check_attribute("deformation", &mesh.deformation, vertices, |value| {
        let sum: f32 = value.weights.iter().sum();
        (sum - f32::from(has_skin)).abs() < 1e-3
            && value
                .deltas
                .iter()
                .all(|it| it.position.length().is_finite() && it.normal.is_finite())
    })?;
    for set in &mesh.uv_sets {
        check_attribute("UV", set, vertices, |value| value.is_finite())?;
    }
    let mut indices = mesh.triangles.as_flattened().iter().enumerate();
    if let Some((corner, index)) = indices.find(|&(_, &index)| index as usize >= vertices) {
        let triangle = corner / 3;
        return Err(format!("triangle {triangle} uses vertex {index}, but there are {vertices}"));
    }
    let count = mesh.triangle_materials.len();
    if count != 0 && count != triangles {
        return Err(format!("it has {count} material indices for {triangles} triangles"));
    }
    let mut indices = mesh.triangle_materials.iter().enumerate();
    if let Some((triangle, index)) = indices.find(|&(_, &index)| index as usize >= materials) {
        return Err(format!(
            "triangle {triangle} uses material {index}, but there are {materials}"
        ));
    }
    Ok(())
}

fn check_attribute<T>(
    name: &str,
    values: &[T],
    vertices: usize,
    is_finite: impl Fn(&T) -> bool,
) -> Result<(), String> {
    if !values.is_empty() && values.len() != vertices {
        return Err(format!("it has {} {name}s for {vertices} positions", values.len()));
    }
    match values.iter().position(|value| !is_finite(value)) {
        Some(vertex) => Err(format!("the {name} of vertex {vertex} is not finite")),
        None => Ok(()),
    }
}
