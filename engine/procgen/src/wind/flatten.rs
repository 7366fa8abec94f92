//! Puts every mesh where its placements say, since one texture moves them all in one space.

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4Swizzles};
use sastrugi_geometry::wind::Skeleton;
use sastrugi_geometry::{Mesh, Model, Placement};
use sastrugi_scene::{Error, ErrorKind, Result};

/// The most triangles or vertices in a model that sways.
const MAX_ELEMENTS: usize = 1 << 24;

/// Joins the meshes that have the same attributes, around an origin at the model's foot. Returns that
/// origin, and with a skeleton each vertex's joint, whose UV set is gone.
pub fn flatten(model: &mut Model, skeleton: Option<&Skeleton>) -> Result<(DVec3, Vec<u32>)> {
    let placed = model.placements.iter().map(|it| &model.meshes[it.mesh as usize]);
    let elements: usize = placed.map(|it| it.triangles.len().max(it.positions.len())).sum();
    if elements == 0 {
        return Err(Error::invalid("it has no triangles for the wind to move"));
    }
    if elements > MAX_ELEMENTS {
        let message = format!(
            "baked wind takes at most {MAX_ELEMENTS} triangles or vertices, and it has {elements}"
        );
        return Err(Error::new(ErrorKind::Limit, message));
    }
    let origin = model.bounds.min.midpoint(model.bounds.max).with_y(model.bounds.min.y);
    let form = |it: &Mesh| {
        (it.normals.is_empty(), it.tangents.is_empty(), it.colors.is_empty(), it.uv_sets.len())
    };
    let mut joined: Vec<(Mesh, Vec<u32>)> = Vec::new();
    let mut forms = Vec::new();
    for (index, placement) in model.placements.iter().enumerate() {
        let source = &model.meshes[placement.mesh as usize];
        let at = forms.iter().position(|known| *known == form(source)).unwrap_or_else(|| {
            let uv_sets = vec![Vec::new(); source.uv_sets.len() - usize::from(skeleton.is_some())];
            let name = source.name.clone();
            joined.push((Mesh { name, origin, uv_sets, ..Mesh::default() }, Vec::new()));
            forms.push(form(source));
            forms.len() - 1
        });
        let (mesh, joints) = &mut joined[at];
        append(mesh, source, placement.model_from_mesh);
        if let Some((skeleton, choices)) = skeleton.zip(source.uv_sets.last()) {
            let bound = &skeleton.bindings[index];
            joints.extend(choices.iter().map(|uv| bound[(uv.x as usize).min(bound.len() - 1)]));
        }
    }
    let (meshes, joints): (Vec<_>, Vec<_>) = joined.into_iter().unzip();
    if !meshes.iter().flat_map(|mesh| &mesh.positions).all(|it| it.abs().max_element() < 1e9) {
        return Err(Error::invalid("it is too large to sway"));
    }
    scale_thicknesses(model);
    let in_place = |mesh| Placement { mesh, model_from_mesh: DAffine3::IDENTITY };
    model.placements = (0..meshes.len() as u32).map(in_place).collect();
    model.nodes.clear();
    model.meshes = meshes;
    Ok((origin, joints.concat()))
}

/// A thickness is in its mesh's units, so it takes the largest scale that its material is placed with.
fn scale_thicknesses(model: &mut Model) {
    let mut of_meshes = vec![0.0_f64; model.meshes.len()];
    for Placement { mesh, model_from_mesh } in &model.placements {
        let scale = model_from_mesh.matrix3.determinant().abs().cbrt();
        of_meshes[*mesh as usize] = of_meshes[*mesh as usize].max(scale);
    }
    let mut scales = vec![0.0_f32; model.materials.len()];
    for (mesh, scale) in model.meshes.iter().zip(of_meshes) {
        let only = mesh.triangle_materials.is_empty().then_some(&0);
        for &used in mesh.triangle_materials.iter().chain(only) {
            scales[used as usize] = scales[used as usize].max(scale as f32);
        }
    }
    for (&slot, &material) in model.variants.iter().flat_map(|variant| &variant.materials) {
        scales[material as usize] = scales[material as usize].max(scales[slot as usize]);
    }
    for (material, scale) in model.materials.iter_mut().zip(scales).filter(|it| it.1 > 0.0) {
        material.thickness = (material.thickness * scale).min(f32::MAX);
    }
}

fn append(mesh: &mut Mesh, source: &Mesh, transform: DAffine3) {
    let (first, origin) = (mesh.positions.len() as u32, mesh.origin);
    let linear = transform.matrix3;
    let side = if linear.determinant() < 0.0 { -1.0 } else { 1.0 };
    let for_normals = linear.inverse().transpose();
    let turned = |by: glam::DMat3, it: Vec3| (by * it.as_dvec3()).normalize_or(DVec3::Y).as_vec3();
    let place = |it: &Vec3| transform.transform_point3(source.origin + it.as_dvec3()) - origin;
    mesh.positions.extend(source.positions.iter().map(|it| place(it).as_vec3()));
    mesh.normals.extend(source.normals.iter().map(|&normal| turned(for_normals, normal)));
    mesh.tangents
        .extend(source.tangents.iter().map(|it| turned(linear, it.xyz()).extend(it.w * side)));
    mesh.colors.extend_from_slice(&source.colors);
    for (set, more) in mesh.uv_sets.iter_mut().zip(&source.uv_sets) {
        set.extend_from_slice(more);
        set.resize(mesh.positions.len(), Vec2::ZERO);
    }
    let wound = |&[a, b, c]: &[u32; 3]| if side < 0.0 { [a, c, b] } else { [a, b, c] };
    mesh.triangles.extend(source.triangles.iter().map(|it| wound(it).map(|at| first + at)));
    mesh.triangle_materials.extend_from_slice(&source.triangle_materials);
    mesh.triangle_materials.resize(mesh.triangles.len(), 0);
}
