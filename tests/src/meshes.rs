//! Generated meshes.

use std::collections::HashMap;

use glam::{DAffine3, DVec3, IVec3, Vec2, Vec3};
use sastrugi_geometry::{Bounds, Mesh, Model, ModelMaterial, Placement};

use crate::bvh::enclose;

/// The square from -1 to 1 in X and Y, facing +Z, in `cells` by `cells` quads. UVs run from (0, 0)
/// at its top left to (1, 1).
pub fn sheet(cells: u32) -> Mesh {
    let side = cells + 1;
    let uv = |i: u32| Vec2::new((i % side) as f32, (i / side) as f32) / cells as f32;
    let uvs: Vec<Vec2> = (0..side * side).map(uv).collect();
    let top_lefts = (0..cells * cells).map(|cell| cell + cell / cells);
    Mesh {
        name: "sheet".into(),
        positions: uvs
            .iter()
            .map(|uv| Vec3::new(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0))
            .collect(),
        normals: vec![Vec3::Z; uvs.len()],
        uv_sets: vec![uvs],
        triangles: top_lefts
            .flat_map(|i| [[i, i + side, i + 1], [i + 1, i + side, i + side + 1]])
            .collect(),
        ..Mesh::default()
    }
}

/// The closed cube from -1 to 1, without normals, each side in `cells` by `cells` quads.
pub fn cube(cells: u32) -> Mesh {
    let mut mesh = Mesh { name: "cube".into(), ..Mesh::default() };
    let mut known = HashMap::new();
    let side = sheet(cells);
    for normal in IVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let right = IVec3::new(normal.z, normal.x, normal.y);
        let vertex = |point: &Vec3| {
            let steps = (point * cells as f32).round().as_ivec3();
            let key = right * steps.x + normal.cross(right) * steps.y + normal * cells as i32;
            *known.entry(key).or_insert_with(|| {
                mesh.positions.push(key.as_vec3() / cells as f32);
                mesh.positions.len() as u32 - 1
            })
        };
        let vertices: Vec<u32> = side.positions.iter().map(vertex).collect();
        mesh.triangles.extend(side.triangles.iter().map(|t| t.map(|i| vertices[i as usize])));
    }
    mesh
}

/// The closed unit sphere, in `12 * cells * cells` triangles.
pub fn sphere(cells: u32) -> Mesh {
    let mut mesh = Mesh { name: "sphere".into(), ..cube(cells) };
    mesh.positions.iter_mut().for_each(|point| *point = point.normalize());
    mesh.normals.clone_from(&mesh.positions);
    mesh
}

/// A closed, scan-like lump of about unit radius, rough at every scale.
pub fn rock(cells: u32, seed: u32) -> Mesh {
    let radius = |point: Vec3| {
        let wave = |index: u32| {
            let random =
                |k: u32| ((seed * 977 + index * 31 + k) as f32 * 12.9898).sin() * 437.585 % 1.0;
            let direction = Vec3::new(random(0), random(1), random(2)).normalize_or(Vec3::X);
            let frequency = 2.5 * 1.2_f32.powi(index as i32);
            (point.dot(direction) * frequency + random(3) * 6.0).sin() * 0.17 / frequency
        };
        1.0 + (0..18).map(wave).sum::<f32>()
    };
    let rock = moved(&Mesh { name: "rock".into(), ..sphere(cells) }, |point| point * radius(point));
    with_smooth_normals(rock)
}

/// `mesh` with `to` applied to each position. Its normals stay as they are.
pub fn moved(mesh: &Mesh, to: impl Fn(Vec3) -> Vec3) -> Mesh {
    Mesh { positions: mesh.positions.iter().map(|&point| to(point)).collect(), ..mesh.clone() }
}

/// `mesh` with each vertex's normal made from its triangles.
pub fn with_smooth_normals(mut mesh: Mesh) -> Mesh {
    let mut sums = vec![Vec3::ZERO; mesh.positions.len()];
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
        triangle.iter().for_each(|&vertex| sums[vertex as usize] += (b - a).cross(c - a));
    }
    mesh.normals = sums.into_iter().map(|sum| sum.normalize_or(Vec3::Y)).collect();
    mesh
}

/// A model of one mesh, with the default material.
pub fn model(mesh: Mesh) -> Model {
    let [min, max]: [DVec3; 2] = enclose(mesh.positions.iter().map(|p| mesh.origin + p.as_dvec3()));
    Model {
        meshes: vec![mesh],
        placements: vec![Placement { mesh: 0, model_from_mesh: DAffine3::IDENTITY }],
        materials: vec![ModelMaterial::default()],
        bounds: Bounds { min, max },
        ..Model::default()
    }
}
