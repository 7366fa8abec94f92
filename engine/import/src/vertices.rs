//! What all formats do with a mesh's vertex arrays.

use glam::DVec3;
use sastrugi_geometry::{Bounds, Mesh};

/// Encloses nothing, and gives way to the first point.
pub const NO_BOUNDS: Bounds = Bounds { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

/// `bounds`, grown to enclose `points`.
pub fn enclose(bounds: Bounds, points: impl Iterator<Item = DVec3>) -> Bounds {
    points.fold(bounds, |b, point| Bounds { min: b.min.min(point), max: b.max.max(point) })
}

/// Makes new vertex `i` a copy of old vertex `sources[i]`. Triangles are left to the caller.
pub fn gather(mesh: &mut Mesh, sources: &[u32]) {
    fn pick<T: Copy>(values: &mut Vec<T>, sources: &[u32]) {
        if !values.is_empty() {
            *values = sources.iter().map(|&source| values[source as usize]).collect();
        }
    }
    pick(&mut mesh.positions, sources);
    pick(&mut mesh.normals, sources);
    pick(&mut mesh.tangents, sources);
    pick(&mut mesh.colors, sources);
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
