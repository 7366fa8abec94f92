//! Splits a mesh whose loose parts are too unlike in scale for one grid, such as a small prop on a
//! wide ground. Connected surfaces stay whole, so no crack can open.

use std::borrow::Cow;

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sastrugi_geometry::Mesh;

use super::grid::finest_step;
use crate::spatial;

/// In grid steps. Rounding crumples a surface whose edges are shorter.
const SHORTEST_EDGE: f64 = 2.0;
/// Parts that have been taken out get a grid on which their edges are this long.
const GOOD_EDGE: f64 = 32.0;
/// Fewer triangles with too short edges are slivers or specks, and not worth a mesh.
const NOTABLE_TRIANGLES: usize = 12;
/// Each mesh counts as an instance, so parts are halved only so often.
const MAX_HALVINGS: u32 = 10;

/// A connected surface.
struct Part<'a> {
    triangles: &'a [(u32, u32)],
    min: Vec3,
    max: Vec3,
    /// The median of its triangles' longest edges.
    edge: f64,
}

/// The mesh itself, unless its grid would crumple some of its parts.
pub(crate) fn split_by_scale(mesh: &Mesh) -> Vec<Cow<'_, Mesh>> {
    let (min, max) = spatial::bounds(mesh.positions.iter().copied());
    let shortest = SHORTEST_EDGE * step_for(min, max);
    let is_short = |edge: f64| edge > 0.0 && edge < shortest;
    let short = mesh.triangles.par_iter().filter(|it| is_short(longest_edge(mesh, it))).count();
    if short < NOTABLE_TRIANGLES.min(mesh.triangles.len().div_ceil(2)) {
        return vec![Cow::Borrowed(mesh)];
    }
    let by_part = triangles_by_part(mesh);
    let parts = by_part.chunk_by(|a, b| a.0 == b.0).map(|triangles| Part::new(mesh, triangles));
    let (mut fine, coarse): (Vec<_>, Vec<_>) = parts.partition(|part| is_short(part.edge));
    if fine.is_empty() {
        return vec![Cow::Borrowed(mesh)];
    }
    let mut groups = Vec::from_iter((!coarse.is_empty()).then_some(&coarse[..]));
    group(&mut fine, MAX_HALVINGS, &mut groups);
    groups.into_iter().map(|parts| Cow::Owned(extract(mesh, parts))).collect()
}

fn step_for(min: Vec3, max: Vec3) -> f64 {
    finest_step((max.as_dvec3() - min.as_dvec3()).max_element())
}

fn longest_edge(mesh: &Mesh, triangle: &[u32; 3]) -> f64 {
    let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize].as_dvec3());
    a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)).sqrt()
}

/// Each triangle's part and index, sorted. Vertices at one position connect.
fn triangles_by_part(mesh: &Mesh) -> Vec<(u32, u32)> {
    fn root(parents: &mut [u32], mut vertex: u32) -> u32 {
        while parents[vertex as usize] != vertex {
            parents[vertex as usize] = parents[parents[vertex as usize] as usize];
            vertex = parents[vertex as usize];
        }
        vertex
    }
    let mut first_at = FxHashMap::default();
    let first = |(vertex, position): (u32, &Vec3)| {
        // Adding 0 makes -0 the same.
        *first_at.entry((*position + 0.0).to_array().map(f32::to_bits)).or_insert(vertex)
    };
    let mut parents: Vec<u32> = (0..).zip(&mesh.positions).map(first).collect();
    for triangle in &mesh.triangles {
        let roots = triangle.map(|vertex| root(&mut parents, vertex));
        let lowest = roots[0].min(roots[1]).min(roots[2]);
        roots.into_iter().for_each(|each| parents[each as usize] = lowest);
    }
    let part_of = |(index, triangle): (u32, &[u32; 3])| (root(&mut parents, triangle[0]), index);
    let mut by_part: Vec<_> = (0..).zip(&mesh.triangles).map(part_of).collect();
    by_part.par_sort_unstable();
    by_part
}

impl<'a> Part<'a> {
    fn new(mesh: &Mesh, triangles: &'a [(u32, u32)]) -> Self {
        let own = || triangles.iter().map(|&(_, index)| &mesh.triangles[index as usize]);
        let (min, max) = spatial::bounds(own().flatten().map(|&at| mesh.positions[at as usize]));
        let mut edges: Vec<_> = own().map(|triangle| longest_edge(mesh, triangle)).collect();
        let edge = *edges.select_nth_unstable_by(triangles.len() / 2, f64::total_cmp).1;
        Self { triangles, min, max, edge }
    }
}

/// Halves `parts` by place until each half has a good grid.
fn group<'a, 'b>(parts: &'a mut [Part<'b>], halvings: u32, groups: &mut Vec<&'a [Part<'b>]>) {
    let (min, max) = spatial::bounds(parts.iter().flat_map(|part| [part.min, part.max]));
    let good = GOOD_EDGE * step_for(min, max);
    if parts.len() == 1 || halvings == 0 || parts.iter().all(|part| part.edge >= good) {
        return groups.push(parts);
    }
    // At the middle of the box, so that parts which lie together stay together.
    let (axis, middle) = ((max - min).max_position(), min + max);
    parts.sort_by(|a, b| (a.min + a.max)[axis].total_cmp(&(b.min + b.max)[axis]));
    let below = parts.partition_point(|part| (part.min + part.max)[axis] < middle[axis]);
    let (low, high) = parts.split_at_mut(below.clamp(1, parts.len() - 1));
    group(low, halvings - 1, groups);
    group(high, halvings - 1, groups);
}

fn extract(mesh: &Mesh, parts: &[Part]) -> Mesh {
    fn pick<T: Copy>(values: &[T], indices: &[u32]) -> Vec<T> {
        indices.iter().map_while(|&index| values.get(index as usize).copied()).collect()
    }
    let kept: Vec<u32> = parts.iter().flat_map(|part| part.triangles).map(|it| it.1).collect();
    let (mut numbers, mut vertices) = (FxHashMap::default(), Vec::new());
    let mut number = |vertex: u32| {
        *numbers.entry(vertex).or_insert_with(|| {
            vertices.push(vertex);
            vertices.len() as u32 - 1
        })
    };
    let triangles = kept.iter().map(|&at| mesh.triangles[at as usize].map(&mut number)).collect();
    Mesh {
        name: mesh.name.clone(),
        origin: mesh.origin,
        positions: pick(&mesh.positions, &vertices),
        normals: pick(&mesh.normals, &vertices),
        tangents: pick(&mesh.tangents, &vertices),
        colors: pick(&mesh.colors, &vertices),
        uv_sets: mesh.uv_sets.iter().map(|set| pick(set, &vertices)).collect(),
        triangles,
        triangle_materials: pick(&mesh.triangle_materials, &kept),
    }
}
