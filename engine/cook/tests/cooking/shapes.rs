//! Meshes of the kinds that give simplifiers trouble.

use glam::{Quat, Vec2, Vec3};
use sastrugi_geometry::Mesh;
use sastrugi_tests::meshes;

/// A number from 0 to 1 that looks random.
pub fn noise(seed: usize) -> f32 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as f32 / (1 << 24) as f32
}

fn noise3(seed: usize) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|axis| noise(3 * seed + axis))) * 2.0 - 1.0
}

/// Every triangle gets its own vertices and its face's normal.
pub fn flat_shaded(mesh: &Mesh) -> Mesh {
    let corners = mesh.triangles.iter().map(|t| t.map(|v| mesh.positions[v as usize]));
    let normals = corners.clone().flat_map(|[a, b, c]| [(b - a).cross(c - a).normalize(); 3]);
    Mesh {
        positions: corners.flatten().collect(),
        normals: normals.collect(),
        triangles: (0..mesh.triangles.len() as u32)
            .map(|t| [3 * t, 3 * t + 1, 3 * t + 2])
            .collect(),
        ..Mesh::default()
    }
}

/// Flat-shaded, and every triangle is a UV chart of its own.
pub fn all_seams(mesh: &Mesh) -> Mesh {
    let mesh = flat_shaded(mesh);
    let uvs = (0..mesh.positions.len()).map(|v| noise3(v).truncate()).collect();
    Mesh { uv_sets: vec![uvs], ..mesh }
}

/// Each triangle's material comes from its index and its first corner.
pub fn painted(mesh: &Mesh, material: impl Fn(usize, Vec3) -> f32) -> Mesh {
    let corners = mesh.triangles.iter().map(|t| mesh.positions[t[0] as usize]).enumerate();
    let triangle_materials = corners.map(|(index, at)| material(index, at) as u32).collect();
    Mesh { triangle_materials, ..mesh.clone() }
}

/// Copies of `part`, turned every way and scattered through the unit ball. UV set 1 numbers them.
pub fn scattered(part: &Mesh, count: usize, scale: f32) -> Mesh {
    let mut mesh = Mesh { uv_sets: vec![Vec::new(); 2], ..Mesh::default() };
    let places = (0..).map(noise3).filter(|place| place.length() < 1.0);
    for (index, place) in places.take(count).enumerate() {
        let turn = Quat::from_scaled_axis(noise3(index + 9_000_000) * 9.0);
        let base = mesh.positions.len() as u32;
        mesh.triangles.extend(part.triangles.iter().map(|t| t.map(|v| base + v)));
        mesh.positions.extend(part.positions.iter().map(|&p| place + turn * p * scale));
        mesh.normals.extend(part.normals.iter().map(|&normal| turn * normal));
        mesh.uv_sets[1].resize(mesh.positions.len(), Vec2::new(index as f32, 0.1));
    }
    mesh
}

/// A crown of loose, two-triangle leaves.
pub fn crown() -> Mesh {
    scattered(&meshes::sheet(1), 12_000, 0.009)
}

/// A wall of loose bricks, with nothing in their joints.
pub fn wall() -> Mesh {
    let (mut mesh, brick) = (Mesh::default(), meshes::cube(1));
    for index in 0..3000 {
        let (column, row) = ((index % 40) as f32, (index / 40) as f32);
        let place = Vec3::new(0.21 * (column + (0.5 * row).fract()), 0.075 * row, 0.0);
        let base = mesh.positions.len() as u32;
        mesh.triangles.extend(brick.triangles.iter().map(|t| t.map(|v| base + v)));
        mesh.positions
            .extend(brick.positions.iter().map(|&p| place + p * Vec3::new(0.1, 0.033, 0.05)));
    }
    mesh
}

/// Closed meshes, by name.
pub fn closed() -> Vec<(&'static str, Mesh)> {
    let rock = meshes::rock(40, 1);
    let mut repeated = rock.clone();
    repeated.positions.extend_from_within(..);
    repeated.normals.extend_from_within(..);
    for (index, vertex) in repeated.triangles.as_flattened_mut().iter_mut().enumerate() {
        *vertex += if noise(index) < 0.3 { rock.positions.len() as u32 } else { 0 };
    }
    let mut doubled = meshes::rock(20, 2);
    doubled.triangles.extend_from_within(..);
    vec![
        ("repeated positions", repeated),
        ("repeated faces", doubled),
        ("flat-shaded", flat_shaded(&rock)),
        ("all seams", all_seams(&meshes::rock(24, 3))),
        ("striped", painted(&rock, |_, at| (at.y * 3.0).rem_euclid(3.0))),
        ("speckled", painted(&meshes::rock(24, 4), |index, _| noise(index) * 300.0)),
        ("CAD soup", scattered(&flat_shaded(&meshes::cube(3)), 100, 0.2)),
        ("loose parts", scattered(&meshes::cube(1), 1500, 0.01)),
        ("scan", rock),
    ]
}
