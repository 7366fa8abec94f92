//! Splits a mesh whose loose parts are too unlike in scale for one grid, such as a small prop on a
//! wide ground. Connected surfaces stay whole, so no crack can open.

use std::borrow::Cow;

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sastrugi_geometry::Mesh;

use super::Clearances;
use super::grid::{SMALL_MESH, default_step, finest_step, typical_edge};
use crate::{connected, spatial};

/// In steps of a small mesh's grid. Rounding shows on a surface with finer detail.
const FINEST_DETAIL: f64 = 16.0;
/// The same for a large mesh's grid, which follows its edges.
const FINEST_DETAIL_OF_SCAN: f64 = 4.0;
/// Parts that have been taken out get a grid on which their detail is this large.
const GOOD_DETAIL: f64 = 128.0;
/// In a large mesh, fewer triangles that are too fine are slivers or specks, and not worth a mesh.
const NOTABLE_TRIANGLES: usize = 12;
/// A part is taken out only if its own grid is this many times as fine.
const LEAST_GAIN: f64 = 4.0;
/// Each mesh counts as an instance, so parts are halved only so often.
const MAX_HALVINGS: u32 = 10;

/// A connected surface.
struct Part<'a> {
    triangles: &'a [(u32, u32)],
    min: Vec3,
    max: Vec3,
    /// The median of its triangles' [`detail`].
    detail: f64,
}

/// The mesh itself, unless its grid would crumple some of its parts, or merge them with a layer.
pub(crate) fn split_by_scale<'a>(mesh: &'a Mesh, clearances: &Clearances) -> Vec<Cow<'a, Mesh>> {
    let (min, max) = spatial::bounds(mesh.positions.iter().copied());
    let size = (max.as_dvec3() - min.as_dvec3()).max_element();
    let step = default_step(mesh, size, typical_edge(mesh).unwrap_or(size));
    let finest = (FINEST_DETAIL * finest_step(size)).max(FINEST_DETAIL_OF_SCAN * step);
    let details: Vec<_> =
        mesh.triangles.par_iter().map(|it| detail(mesh, it, clearances)).collect();
    let is_fine = |detail: f64| detail > 0.0 && detail < finest;
    if !has_fine_island(mesh, &details, is_fine) {
        return vec![Cow::Borrowed(mesh)];
    }
    let by_part = triangles_by_part(mesh);
    let parts = by_part.chunk_by(|a, b| a.0 == b.0).map(|own| Part::new(mesh, own, &details));
    let gains = |part: &Part| LEAST_GAIN * step_for(part.min, part.max) <= step;
    let (mut fine, coarse): (Vec<_>, Vec<_>) =
        parts.partition(|it| is_fine(it.detail) && gains(it));
    let count: usize = fine.iter().map(|part| part.triangles.len()).sum();
    if count < if mesh.triangles.len() <= SMALL_MESH { 1 } else { NOTABLE_TRIANGLES } {
        return vec![Cow::Borrowed(mesh)];
    }
    let mut groups = Vec::from_iter((!coarse.is_empty()).then_some(&coarse[..]));
    group(&mut fine, MAX_HALVINGS, &mut groups);
    groups.into_iter().map(|parts| Cow::Owned(extract(mesh, parts))).collect()
}

fn step_for(min: Vec3, max: Vec3) -> f64 {
    finest_step((max.as_dvec3() - min.as_dvec3()).max_element())
}

/// The least length that rounding must keep: a triangle's width, or its gap to a layer.
fn detail(mesh: &Mesh, triangle: &[u32; 3], clearances: &Clearances) -> f64 {
    let corners = triangle.map(|vertex| mesh.positions[vertex as usize]);
    let [a, b, c] = corners.map(|corner| corner.as_dvec3());
    let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
    let width = ((b - a).cross(c - a).length_squared() / longest.max(f64::MIN_POSITIVE)).sqrt();
    // A gap needs only to stay open, which takes fewer steps than keeping a shape.
    width.min(4.0 * f64::from(clearances.at(corners[0]).gap))
}

/// Whether half of some island's triangles are fine. If not, that holds for no part either.
fn has_fine_island(mesh: &Mesh, details: &[f64], is_fine: impl Fn(f64) -> bool) -> bool {
    if !details.iter().any(|&detail| is_fine(detail)) {
        return false;
    }
    let (islands, mut counts) = (islands(mesh), vec![[0u32; 2]; mesh.positions.len()]);
    for (triangle, &detail) in mesh.triangles.iter().zip(details).filter(|it| *it.1 > 0.0) {
        counts[islands[triangle[0] as usize] as usize][usize::from(is_fine(detail))] += 1;
    }
    counts.iter().any(|&[coarse, fine]| fine > 0 && fine >= coarse)
}

/// For each vertex, the lowest that its triangles lead to. Seams divide islands.
pub(super) fn islands(mesh: &Mesh) -> Vec<u32> {
    connected::parts(mesh.positions.len(), mesh.triangles.iter().copied())
}

/// The same, where vertices at one position connect.
pub(super) fn parts(mesh: &Mesh) -> Vec<u32> {
    let mut first_at =
        FxHashMap::with_capacity_and_hasher(mesh.positions.len(), Default::default());
    let first = |(vertex, &at)| *first_at.entry(super::position_key(at)).or_insert(vertex);
    let firsts = (0..).zip(&mesh.positions).map(first).collect();
    connected::connect(firsts, mesh.triangles.iter().copied())
}

/// Each triangle's part and index, sorted.
fn triangles_by_part(mesh: &Mesh) -> Vec<(u32, u32)> {
    let parts = parts(mesh);
    let part_of = |(index, triangle): (u32, &[u32; 3])| (parts[triangle[0] as usize], index);
    let mut by_part: Vec<_> = (0..).zip(&mesh.triangles).map(part_of).collect();
    by_part.par_sort_unstable();
    by_part
}

impl<'a> Part<'a> {
    fn new(mesh: &Mesh, triangles: &'a [(u32, u32)], details: &[f64]) -> Self {
        let vertices = triangles.iter().flat_map(|&(_, index)| mesh.triangles[index as usize]);
        let (min, max) = spatial::bounds(vertices.map(|at| mesh.positions[at as usize]));
        let mut own: Vec<_> = triangles.iter().map(|it| details[it.1 as usize]).collect();
        own.retain(|&detail| detail > 0.0);
        let middle = own.len().checked_sub(1).map(|last| last / 2);
        let detail = middle.map_or(0.0, |at| *own.select_nth_unstable_by(at, f64::total_cmp).1);
        Self { triangles, min, max, detail }
    }
}

/// Halves `parts` by place until each half has a good grid.
fn group<'a, 'b>(parts: &'a mut [Part<'b>], halvings: u32, groups: &mut Vec<&'a [Part<'b>]>) {
    let (min, max) = spatial::bounds(parts.iter().flat_map(|part| [part.min, part.max]));
    let good = GOOD_DETAIL * step_for(min, max);
    if parts.len() == 1 || halvings == 0 || parts.iter().all(|part| part.detail >= good) {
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
        deformation: Vec::new(),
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
