//! Plain meshes to start from.

use std::collections::HashMap;

use sastrugi::Mesh;
use sastrugi::glam::{IVec3, Vec2, Vec3, vec2};

/// A grid of quads with UVs. `position` maps a UV to a point; seen from the front, U runs right and
/// V down.
pub fn sheet(name: &str, [columns, rows]: [u32; 2], position: impl Fn(Vec2) -> Vec3) -> Mesh {
    let uv = |x, y| vec2(x as f32 / columns as f32, y as f32 / rows as f32);
    let uvs: Vec<_> = (0..=rows).flat_map(|y| (0..=columns).map(move |x| uv(x, y))).collect();
    let corners = (0..rows).flat_map(|y| (0..columns).map(move |x| y * (columns + 1) + x));
    let quad = |top: u32| {
        let bottom = top + columns + 1;
        [[top, bottom, top + 1], [top + 1, bottom, bottom + 1]]
    };
    let positions = uvs.iter().map(|&uv| position(uv)).collect();
    let mut mesh = smooth(name, positions, corners.flat_map(quad).collect());
    mesh.uv_sets = vec![uvs];
    mesh
}

/// A closed cube from -1 to 1 with `cells`² quads on each face, as points and triangles.
pub fn cube(cells: i32) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let (mut points, mut triangles, mut indices) = (Vec::new(), Vec::new(), HashMap::new());
    let mut index = |at: IVec3| {
        *indices.entry(at).or_insert_with(|| {
            points.push(at.as_vec3() / cells as f32 * 2.0 - 1.0);
            points.len() as u32 - 1
        })
    };
    for axis in 0..3 {
        let [out, u, v] = [0, 1, 2].map(|step| IVec3::AXES[(axis + step) % 3]);
        for (origin, u, v) in [(out * cells, u, v), (IVec3::ZERO, v, u)] {
            for cell in 0..cells * cells {
                let at = origin + u * (cell % cells) + v * (cell / cells);
                let [a, b, c, d] = [at, at + u, at + u + v, at + v].map(&mut index);
                triangles.extend([[a, b, c], [a, c, d]]);
            }
        }
    }
    (points, triangles)
}

/// A box around the origin whose edges are rounded with `radius`. `relief` moves each point outward.
pub fn block(
    name: &str,
    size: Vec3,
    radius: f32,
    cells: i32,
    relief: impl Fn(Vec3) -> f32,
) -> Mesh {
    let (points, triangles) = cube(cells);
    let (half, core) = (size / 2.0, size / 2.0 - radius);
    let round = |point: Vec3| {
        // Crowds the vertices toward the edges, where the surface bends.
        let point = (point * std::f32::consts::FRAC_PI_2).map(f32::sin) * half;
        let inner = point.clamp(-core, core);
        inner + (point - inner).normalize() * (radius + relief(point))
    };
    smooth(name, points.into_iter().map(round).collect(), triangles)
}

/// A mesh with the area-weighted normals of its triangles.
pub fn smooth(name: &str, positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Mesh {
    let mut normals = vec![Vec3::ZERO; positions.len()];
    for triangle in &triangles {
        let [a, b, c] = triangle.map(|corner| positions[corner as usize]);
        let normal = (b - a).cross(c - a);
        triangle.iter().for_each(|&corner| normals[corner as usize] += normal);
    }
    let mut mesh = Mesh::new(positions, triangles);
    mesh.name = name.to_owned();
    mesh.normals = normals.into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect();
    mesh
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_closed_and_faces_outward() {
        let mesh = block("block", Vec3::new(1.0, 2.0, 3.0), 0.01, 8, |_| 0.0);
        assert_eq!(mesh.positions.len(), mesh.triangles.len() / 2 + 2);
        let corners = mesh.triangles.iter().map(|t| t.map(|i| mesh.positions[i as usize]));
        let volume: f32 = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert!((5.9..6.0).contains(&volume), "{volume}");
    }
}
