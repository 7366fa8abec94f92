//! Welds a mesh and gives it the normals that it lacks.
//!
//! A designed shape wants its creases kept. A scan has many sharp edges too, but they are noise,
//! and splitting vertices there only makes seams. What tells them apart is that a designed crease
//! lies between flat faces, so its vertices have coplanar triangles.

use std::hash::Hash;

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sastrugi_geometry::Mesh;

use crate::vertices;

/// The smoothing group of faces that are flat, and of those about which the file says nothing.
pub const FLAT: u32 = 0;
pub const UNGROUPED: u32 = u32::MAX;

/// The cosine of the crease angle, 35 degrees.
const COS_CREASE: f32 = 0.819_152;
/// The cosine of half of it.
const COS_HALF_CREASE: f32 = 0.953_717;
/// Two unit normals closer than this are those of coplanar triangles.
const COPLANAR: f32 = 2e-4;
/// A smaller mesh is never taken for a scan.
const MIN_SCAN_TRIANGLES: usize = 10_000;
/// Bounds the work at one position, which is quadratic in its triangles.
const MAX_NEIGHBORS: usize = 64;

/// The triangle corners at each distinct position.
struct Stars {
    starts: Vec<u32>,
    corners: Vec<u32>,
}

impl Stars {
    fn new(corner_vertices: &[u32], first_at_position: &[u32]) -> Self {
        let position = |vertex: u32| first_at_position[vertex as usize] as usize;
        let mut starts = vec![0_u32; first_at_position.len() + 1];
        corner_vertices.iter().for_each(|&vertex| starts[position(vertex)] += 1);
        (1..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
        let mut corners = vec![0; corner_vertices.len()];
        for (corner, &vertex) in corner_vertices.iter().enumerate().rev() {
            starts[position(vertex)] -= 1;
            corners[starts[position(vertex)] as usize] = corner as u32;
        }
        Self { starts, corners }
    }

    fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.windows(2).map(|w| &self.corners[w[0] as usize..w[1] as usize])
    }
}

/// A triangle's unit normal, zero if it is degenerate, and its area in any fixed unit.
#[derive(Clone, Copy)]
struct Face {
    normal: Vec3,
    area: f64,
}

/// Merges equal vertices, and makes every normal that is missing or zero. `groups` is empty, or has
/// each triangle's smoothing group.
pub fn weld_and_smooth(mesh: &mut Mesh, mut groups: &[u32]) {
    // Adding zero turns -0 into 0.
    let bits = |v: Vec3| (v + Vec3::ZERO).to_array().map(f32::to_bits);
    let at_position = first_equal(mesh.positions.len(), |i| bits(mesh.positions[i]));
    let stars = Stars::new(mesh.triangles.as_flattened(), &at_position);
    let welded = match mesh.colors.is_empty() && mesh.uv_sets.is_empty() {
        true => at_position,
        false => first_equal(mesh.positions.len(), |i| {
            let color = mesh.colors.get(i).map(|color| color.to_array().map(f32::to_bits));
            let uv = mesh.uv_sets.first().map(|set| set[i].to_array().map(f32::to_bits));
            (at_position[i], color, uv)
        }),
    };
    let faces: Vec<Face> = mesh.triangles.par_iter().map(|t| face(mesh, t)).collect();
    let creased = faces.len() < MIN_SCAN_TRIANGLES || looks_designed(&stars, &faces);
    if mesh.normals.is_empty() && !groups.is_empty() && groups.iter().all(|&group| group == FLAT) {
        // Without normals it is shaded flat, and keeps its vertices shared. On a scan that would
        // show the facets of each coarser level, where its own are too small to be seen.
        if creased {
            return;
        }
        groups = &[];
    }

    let (mut sources, mut normals) = (Vec::new(), Vec::new());
    let mut triangles = vec![[0; 3]; faces.len()];
    let (mut star_normals, mut keys) = (Vec::new(), Vec::new());
    for star in stars.iter() {
        star_normals.clear();
        let is_grouped =
            |&corner: &u32| groups.get(corner as usize / 3).is_some_and(|&it| it != UNGROUPED);
        let mean = match star.iter().all(is_grouped) {
            true => Some(Vec3::Y),
            false => mean_by_area(star, &faces).filter(|_| !creased),
        };
        match mean {
            Some(mean) => star_normals.resize(star.len(), mean),
            None => creased_normals(mesh, star, &faces, &mut star_normals),
        }
        if !groups.is_empty() {
            grouped_normals(mesh, star, &faces, groups, &mut star_normals);
        }
        keys.clear();
        keys.extend(star.iter().zip(&star_normals).map(|(&corner, &made)| {
            let vertex = mesh.triangles.as_flattened()[corner as usize] as usize;
            let given = mesh.normals.get(vertex).copied().filter(|&normal| normal != Vec3::ZERO);
            (welded[vertex], bits(given.unwrap_or(made)), corner)
        }));
        keys.sort_unstable();
        for same in keys.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            for &(_, _, corner) in same {
                triangles.as_flattened_mut()[corner as usize] = sources.len() as u32;
            }
            sources.push(same[0].0);
            normals.push(Vec3::from(same[0].1.map(f32::from_bits)));
        }
    }
    vertices::gather(mesh, &sources);
    mesh.normals = normals;
    mesh.triangles = triangles;
}

/// For each of `count` items, the first one with the same key.
fn first_equal<K: Hash + Eq>(count: usize, key: impl Fn(usize) -> K) -> Vec<u32> {
    let mut seen = FxHashMap::default();
    seen.reserve(count.min(1 << 20));
    (0..count).map(|i| *seen.entry(key(i)).or_insert(i as u32)).collect()
}

fn face(mesh: &Mesh, triangle: &[u32; 3]) -> Face {
    let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize].as_dvec3());
    let cross = (b - a).cross(c - a);
    Face { normal: cross.normalize_or_zero().as_vec3(), area: cross.length() }
}

/// `None` where the faces cancel, as the two sides of a sheet do.
fn mean_by_area(star: &[u32], faces: &[Face]) -> Option<Vec3> {
    let around = star.iter().map(|&corner| faces[corner as usize / 3]);
    let area: f64 = around.clone().map(|face| face.area).sum();
    let sum: Vec3 = around.map(|face| face.normal * (face.area / area) as f32).sum();
    (sum.length_squared() > 1e-3).then(|| sum.normalize())
}

/// Whether over a third of the vertices on sharp edges have two coplanar triangles.
fn looks_designed(stars: &Stars, faces: &[Face]) -> bool {
    let (mut sharp, mut flat_sided) = (0, 0);
    let mut around = Vec::new();
    for star in stars.iter().step_by(faces.len() / 100_000 + 1) {
        let normals = star.iter().take(MAX_NEIGHBORS).map(|&c| faces[c as usize / 3].normal);
        around.clear();
        around.extend(normals.filter(|&normal| normal != Vec3::ZERO));
        let any_pair = |test: fn(Vec3, Vec3) -> bool| {
            (0..around.len()).any(|i| around[..i].iter().any(|&other| test(around[i], other)))
        };
        if any_pair(|a, b| a.dot(b) < COS_CREASE) {
            sharp += 1;
            flat_sided += usize::from(any_pair(|a, b| a.abs_diff_eq(b, COPLANAR)));
        }
    }
    flat_sided * 3 > sharp
}

/// Each corner's mean over the faces within the crease angle of its own, weighted by their angles
/// at the vertex, so that the way a face was cut into triangles does not matter.
fn creased_normals(mesh: &Mesh, star: &[u32], faces: &[Face], normals: &mut Vec<Vec3>) {
    let weigh = |&corner: &u32| (faces[corner as usize / 3].normal, by_angle(mesh, corner, faces));
    let weighted: Vec<(Vec3, Vec3)> = star.iter().map(weigh).collect();
    let mean = weighted.iter().map(|w| w.1).sum::<Vec3>().normalize_or(Vec3::Y);
    if weighted.iter().all(|&(n, _)| n == Vec3::ZERO || n.dot(mean) > COS_HALF_CREASE) {
        return normals.resize(star.len(), mean);
    }
    normals.extend(weighted.iter().map(|&(own, _)| {
        let neighbors = if star.len() > MAX_NEIGHBORS { &[] } else { &weighted[..] };
        let near = neighbors.iter().filter(|(other, _)| other.dot(own) > COS_CREASE);
        near.map(|w| w.1).sum::<Vec3>().normalize_or(own.normalize_or(mean))
    }));
}

/// A corner's face's normal, times its angle there.
fn by_angle(mesh: &Mesh, corner: u32, faces: &[Face]) -> Vec3 {
    let triangle = mesh.triangles[corner as usize / 3];
    let point = |i: u32| mesh.positions[triangle[((corner + i) % 3) as usize] as usize];
    let edge = |i: u32| (point(i) - point(0)).normalize_or_zero();
    faces[corner as usize / 3].normal * edge(1).dot(edge(2)).clamp(-1.0, 1.0).acos()
}

/// Overwrites the normals of corners that are in a smoothing group, whatever their angles.
fn grouped_normals(
    mesh: &Mesh,
    star: &[u32],
    faces: &[Face],
    groups: &[u32],
    normals: &mut [Vec3],
) {
    let group = |at: &usize| groups[star[*at] as usize / 3];
    let mut order: Vec<usize> = (0..star.len()).filter(|at| group(at) != UNGROUPED).collect();
    order.sort_by_key(group);
    for same in order.chunk_by(|a, b| group(a) == group(b) && group(a) != FLAT) {
        let sum: Vec3 = same.iter().map(|&at| by_angle(mesh, star[at], faces)).sum();
        for &at in same {
            let own = faces[star[at] as usize / 3].normal.normalize_or(normals[at]);
            // The normals of a double-sided sheet sum to zero.
            normals[at] = if same.len() > 1 && sum.length() > 1e-3 { sum.normalize() } else { own };
        }
    }
}

/// Replaces normals that are zero by the mean of their triangles'.
pub fn fill_zeros(mesh: &mut Mesh) {
    if !mesh.normals.contains(&Vec3::ZERO) {
        return;
    }
    let mut sums = vec![Vec3::ZERO; mesh.normals.len()];
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
        triangle.iter().for_each(|&vertex| sums[vertex as usize] += (b - a).cross(c - a));
    }
    let missing = mesh.normals.iter_mut().zip(sums).filter(|(n, _)| **n == Vec3::ZERO);
    missing.for_each(|(normal, sum)| *normal = sum.normalize_or(Vec3::Y));
}
