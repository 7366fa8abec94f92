//! What all formats do with a mesh's vertex arrays.

use glam::{DAffine3, DVec3, Vec3, Vec4};
use sastrugi_geometry::animation::Delta;
use sastrugi_geometry::{Bounds, Mesh, ModelMaterial};

use crate::Read;
use crate::files::Files;

pub const TOO_MANY_JOINTS: &str = "some vertices have more than 8 joints, and keep the heaviest";

/// Encloses nothing, and gives way to the first point.
pub const NO_BOUNDS: Bounds = Bounds { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

/// `bounds`, grown to enclose `points`.
pub fn enclose(bounds: Bounds, points: impl Iterator<Item = DVec3>) -> Bounds {
    points.fold(bounds, |b, point| Bounds { min: b.min.min(point), max: b.max.max(point) })
}

/// Encloses `points` under each transform, visiting them only where their box sticks out.
pub fn grow(bounds: &mut Bounds, points: &[Vec3], transforms: &[DAffine3]) {
    let local = enclose(NO_BOUNDS, points.iter().map(|point| point.as_dvec3()));
    let (center, half) = ((local.min + local.max) / 2.0, (local.max - local.min) / 2.0);
    let reach = |transform: &DAffine3| {
        let (center, half) = (transform.transform_point3(center), transform.matrix3.abs() * half);
        [center - half, center + half]
    };
    // Visit instances with a stride. In file order, each one in a row would extend the bounds, and need
    // its vertices transformed.
    let stride = transforms.len().isqrt().max(1);
    for transform in transforms.iter().rev().step_by(stride).chain(transforms) {
        let inside =
            |corner: DVec3| corner.cmpge(bounds.min).all() && corner.cmple(bounds.max).all();
        if !reach(transform).into_iter().all(inside) {
            let placed = points.iter().map(|point| transform.transform_point3(point.as_dvec3()));
            *bounds = enclose(*bounds, placed);
        }
    }
}

pub fn check_size(bounds: Bounds) -> Read<()> {
    match (bounds.max - bounds.min).as_vec3().is_finite() {
        true => Ok(()),
        false => Err("the model is too large for 32-bit floats".into()),
    }
}

/// Whether a face's vertices are among `count`.
#[inline]
pub fn check_indices(corners: &[u32], count: usize) -> Read<()> {
    match corners.iter().find(|&&corner| corner as usize >= count) {
        Some(bad) => Err(format!("vertex {} does not exist; there are {count}", bad.cast_signed())),
        None => Ok(()),
    }
}

/// Whitens the vertex colours under colour textures. Scans store the same colours in both, and
/// games keep masks in the vertices, so the product is right for neither.
pub fn prefer_textures(mesh: &mut Mesh, materials: &[ModelMaterial], files: &mut Files) {
    let own = |triangle: usize| mesh.triangle_materials.get(triangle).copied().unwrap_or(0);
    let is_textured =
        |&triangle: &usize| materials[own(triangle) as usize].base_color_texture.is_some();
    if mesh.colors.is_empty() {
        return;
    }
    let textured: Vec<usize> = (0..mesh.triangles.len()).filter(is_textured).collect();
    if textured.is_empty() {
        return;
    }
    files.warn("vertex colours are left out where a texture gives the colour");
    if textured.len() == mesh.triangles.len() {
        mesh.colors = Vec::new();
        return;
    }
    // Each textured triangle takes the second of two copies of its vertices.
    let count = mesh.positions.len() as u32;
    gather(mesh, &(0..count).chain(0..count).collect::<Vec<_>>());
    mesh.colors[count as usize..].fill(Vec4::ONE);
    for triangle in textured {
        mesh.triangles[triangle] = mesh.triangles[triangle].map(|vertex| vertex + count);
    }
    drop_unused(mesh);
}

/// Makes new vertex `i` a copy of old vertex `sources[i]`. Triangles are left to the caller.
pub fn gather(mesh: &mut Mesh, sources: &[u32]) {
    fn pick<T: Clone>(values: &mut Vec<T>, sources: &[u32]) {
        if !values.is_empty() {
            *values = sources.iter().map(|&source| values[source as usize].clone()).collect();
        }
    }
    pick(&mut mesh.positions, sources);
    pick(&mut mesh.normals, sources);
    pick(&mut mesh.tangents, sources);
    pick(&mut mesh.colors, sources);
    pick(&mut mesh.deformation, sources);
    mesh.uv_sets.iter_mut().for_each(|set| pick(set, sources));
}

/// Removes the vertices that no triangle uses, keeping the others' order.
pub fn drop_unused(mesh: &mut Mesh) {
    let mut renumbered = vec![u32::MAX; mesh.positions.len()];
    mesh.triangles.as_flattened().iter().for_each(|&vertex| renumbered[vertex as usize] = vertex);
    let sources: Vec<u32> = renumbered.iter().copied().filter(|&v| v != u32::MAX).collect();
    if sources.len() < renumbered.len() {
        (0..).zip(&sources).for_each(|(new, &old)| renumbered[old as usize] = new);
        mesh.triangles.as_flattened_mut().iter_mut().for_each(|v| *v = renumbered[*v as usize]);
        gather(mesh, &sources);
    }
}

/// The triangles of a strip, all wound like the first.
pub fn strip(indices: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    indices.windows(3).enumerate().map(|(i, w)| [w[0], w[1 + i % 2], w[2 - i % 2]])
}

/// The triangles of a fan.
pub fn fan(indices: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    indices.windows(2).skip(1).map(|w| [indices[0], w[0], w[1]])
}

/// What a morph target adds to a vertex, if anything.
pub fn delta(target: u32, position: Vec3, normal: Vec3, files: &mut Files) -> Option<Delta> {
    if !position.length().is_finite() || !normal.is_finite() {
        files.warn("some moves of morph targets are not finite numbers, and are left out");
        return None;
    }
    let normal = normal.clamp(Vec3::splat(-2.0), Vec3::splat(2.0));
    (position != Vec3::ZERO || normal != Vec3::ZERO).then_some(Delta { target, position, normal })
}
