//! Finds surfaces that lie just above or below one that looks different, such as a label on a can or
//! a lining in a coat. An error far below a pixel would let one show through the other.

use std::hash::BuildHasher;

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sastrugi_geometry::{Mesh, Model, Placement};

use super::grid::SMALL_MESH;
use super::parts::{islands, parts};
use super::search::{ANY_LOOK, Face, Faces};
use crate::connected::LEAF_SHARE;
use crate::{spatial, validate};

/// Layers lie within this share of the smaller one's mesh,
const REACH_IN_SIZES: f32 = 1.0 / 64.0;
/// and within this many of a triangle's edges.
const REACH_IN_EDGES: f32 = 8.0;
/// Placements after a mesh's first are searched while they add no more triangles than this.
const REPEATED_TRIANGLES: usize = 1 << 18;
/// Bounds the search's memory.
const MAX_TRIANGLES: usize = 1 << 25;

/// The room between a point and the layers next to it.
#[derive(Clone, Copy)]
pub(crate) struct Clearance {
    /// The direction that leads away from the nearest layer.
    pub away: Vec3,
    pub gap: f32,
    /// To a layer that lies in the direction `away`.
    pub opposite_gap: f32,
}

impl Clearance {
    pub const FREE: Self =
        Self { away: Vec3::ZERO, gap: f32::INFINITY, opposite_gap: f32::INFINITY };

    pub fn is_free(&self) -> bool {
        self.gap == f32::INFINITY
    }

    /// Takes in the layers of another place nearby.
    pub fn join(&mut self, other: Self) {
        let (near, far) = if self.gap <= other.gap { (*self, other) } else { (other, *self) };
        let opposite_gap = match near.away.dot(far.away) {
            ..-0.7 => far.gap,
            0.7.. => far.opposite_gap,
            _ => f32::INFINITY,
        };
        *self = Self { opposite_gap: near.opposite_gap.min(opposite_gap), ..near };
    }
}

/// A place on the source that has a layer next to it, in grid steps.
#[derive(Clone, Copy)]
pub(crate) struct Guard {
    pub position: Vec3,
    pub clearance: Clearance,
}

/// Those of a mesh's points that have a layer next to them, by position and in the mesh's units.
#[derive(Default)]
pub(crate) struct Clearances(FxHashMap<[u32; 3], Clearance>);

impl Clearances {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn at(&self, position: Vec3) -> Clearance {
        self.0.get(&super::position_key(position)).copied().unwrap_or(Clearance::FREE)
    }

    /// For each mesh of a model.
    pub fn of_model(model: &Model, is_foliage: bool) -> Vec<Self> {
        let placements = searched_placements(model);
        let looks: Vec<_> = placements.par_iter().enumerate().map(|it| looks(model, it)).collect();
        let mut all = looks.iter().flatten();
        let mut found = Found { model, placements: &placements, at_vertices: Vec::new() };
        found.at_vertices.resize(model.meshes.len(), Vec::new());
        if all.next().is_some_and(|first| *first == ANY_LOOK || all.any(|look| look != first)) {
            let faces = (placements.par_iter().zip(&looks).enumerate()).flat_map(
                |(index, (placement, looks))| faces(model, placement, index, looks, is_foliage),
            );
            let mut others: Vec<_> = faces.collect();
            let leaves = Vec::from_iter(others.extract_if(.., |face| face.is_leaf));
            let tree = Faces::new(others);
            // Scouts find where layers lie, and the other faces only where those end.
            let all = || tree.all().par_iter().chain(&leaves);
            tree.layers(all().filter(|face| face.is_scout)).for_each(|it| found.add(it));
            let rims = Vec::from_par_iter(
                all().filter(|it| !it.is_scout && matches!(found.layered(it), 1 | 2)),
            );
            tree.layers(rims.into_par_iter()).for_each(|it| found.add(it));
            // What passed for a leaf and lies on a surface is a label, which all below it must find.
            let labels = Vec::from_iter(leaves.into_iter().filter(|it| found.layered(it) > 0));
            if !labels.is_empty() {
                Faces::new(labels).layers(tree.all().par_iter()).for_each(|it| found.add(it));
            }
        }
        let meshes = model.meshes.par_iter().zip(found.at_vertices);
        meshes.map(|(mesh, own)| Self::weld(mesh, own)).collect()
    }

    fn weld(mesh: &Mesh, at_vertices: Vec<Clearance>) -> Self {
        let mut points = FxHashMap::default();
        for (&position, own) in mesh.positions.iter().zip(at_vertices).filter(|it| !it.1.is_free())
        {
            points.entry(super::position_key(position)).or_insert(Clearance::FREE).join(own);
        }
        Self(points)
    }
}

/// The layers that a search has come upon.
struct Found<'a> {
    model: &'a Model,
    placements: &'a [Placement],
    /// For each mesh; empty until it has one.
    at_vertices: Vec<Vec<Clearance>>,
}

impl Found<'_> {
    fn add(&mut self, (face, side, gap): (&Face, f32, f32)) {
        let placement = &self.placements[face.placement as usize];
        let mesh = &self.model.meshes[placement.mesh as usize];
        let triangle = mesh.triangles[face.triangle as usize];
        let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
        let away = (b - a).cross(c - a).normalize_or_zero() * side;
        let stretched = placement.model_from_mesh.transform_vector3(away.as_dvec3());
        let gap = gap / stretched.as_vec3().dot(face.normal()).abs();
        let own = &mut self.at_vertices[placement.mesh as usize];
        own.resize(mesh.positions.len(), Clearance::FREE);
        for vertex in triangle.into_iter().filter(|_| gap.is_finite()) {
            own[vertex as usize].join(Clearance { away, gap, ..Clearance::FREE });
        }
    }

    /// How many of a face's vertices have a layer next to them.
    fn layered(&self, face: &Face) -> usize {
        let mesh = self.placements[face.placement as usize].mesh as usize;
        let triangle = &self.model.meshes[mesh].triangles[face.triangle as usize];
        let own = triangle.iter().filter_map(|&vertex| self.at_vertices[mesh].get(vertex as usize));
        own.filter(|clearance| !clearance.is_free()).count()
    }
}

fn searched_placements(model: &Model) -> Vec<Placement> {
    let mut is_placed = vec![false; model.meshes.len()];
    let mut left = [MAX_TRIANGLES, REPEATED_TRIANGLES];
    let fits = |placement: &&Placement| {
        let is_repeat = std::mem::replace(&mut is_placed[placement.mesh as usize], true);
        let left = &mut left[usize::from(is_repeat)];
        let rest = left.checked_sub(model.meshes[placement.mesh as usize].triangles.len());
        rest.inspect(|&rest| *left = rest).is_some()
    };
    model.placements.iter().filter(fits).copied().collect()
}

fn material_of(mesh: &Mesh, triangle: usize) -> usize {
    mesh.triangle_materials.get(triangle).map_or(0, |&material| material as usize)
}

/// For each triangle, a number that it shares with those that it may cross unseen.
fn looks(model: &Model, (index, placement): (usize, &Placement)) -> Vec<u32> {
    let mesh = &model.meshes[placement.mesh as usize];
    let mut own_islands = None;
    let is_plain =
        |material| mesh.colors.is_empty() && validate::textures(material).next().is_none();
    let mut last = None;
    let look = |(triangle, corners): (usize, &[u32; 3])| {
        let number = material_of(mesh, triangle);
        let material = &model.materials[number];
        let known = last.filter(|&(of, _)| of == number);
        if last.insert(known.unwrap_or_else(|| (number, is_plain(material)))).1 {
            return number as u32;
        }
        // A surface can be its own lining only if its back shows. On a scan that is rare, and
        // would take long to rule out.
        if material.two_sided && mesh.triangles.len() <= SMALL_MESH {
            return ANY_LOOK;
        }
        let island = own_islands.get_or_insert_with(|| islands(mesh))[corners[0] as usize];
        FxBuildHasher.hash_one((index + 1, number, island)) as u32
    };
    mesh.triangles.iter().enumerate().map(look).collect()
}

/// For each triangle, whether it is one of about a third that together have every vertex.
fn scouts(mesh: &Mesh) -> Vec<bool> {
    let mut is_scout = vec![false; mesh.triangles.len()];
    let mut is_covered = vec![false; mesh.positions.len()];
    for least in [3, 2, 1] {
        for (triangle, is_scout) in mesh.triangles.iter().zip(&mut is_scout) {
            if triangle.iter().filter(|&&vertex| !is_covered[vertex as usize]).count() >= least {
                triangle.iter().for_each(|&vertex| is_covered[vertex as usize] = true);
                *is_scout = true;
            }
        }
    }
    is_scout
}

/// For each vertex of a leaf, the side of a square with that leaf's area.
fn leaf_sizes(mesh: &Mesh, positions: &[Vec3]) -> Vec<Option<f32>> {
    let (parts, mut areas) = (parts(mesh), vec![0.0; positions.len()]);
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
        areas[parts[triangle[0] as usize] as usize] += (b - a).cross(c - a).length() / 2.0;
    }
    let largest = LEAF_SHARE * areas.iter().sum::<f32>();
    let size = |&part: &u32| Some(areas[part as usize]).filter(|&it| it < largest).map(f32::sqrt);
    parts.iter().map(size).collect()
}

fn faces<'a>(
    model: &'a Model,
    placement: &Placement,
    index: usize,
    looks: &'a [u32],
    is_foliage: bool,
) -> impl ParallelIterator<Item = Face> + use<'a> {
    let mesh = &model.meshes[placement.mesh as usize];
    let center: DVec3 = model.bounds.min.midpoint(model.bounds.max);
    let placed = DAffine3::from_translation(-center)
        * placement.model_from_mesh
        * DAffine3::from_translation(mesh.origin);
    let placed = Affine3A::from_cols_array(&placed.to_cols_array().map(|it| it as f32));
    let positions: Vec<_> = mesh.positions.iter().map(|&at| placed.transform_point3(at)).collect();
    let (min, max) = spatial::bounds(positions.iter().copied());
    let reach = REACH_IN_SIZES * (max - min).max_element();
    let is_mirrored = placed.matrix3.determinant() < 0.0;
    let is_scout = scouts(mesh);
    let leaf_sizes = if is_foliage { leaf_sizes(mesh, &positions) } else { Vec::new() };
    mesh.triangles.par_iter().enumerate().map(move |(triangle, vertices)| {
        let [a, b, c] = vertices.map(|vertex| positions[vertex as usize]);
        let edge = a.distance_squared(b).max(a.distance_squared(c)).sqrt();
        let leaf_size = leaf_sizes.get(vertices[0] as usize).copied().flatten();
        Face {
            corners: if is_mirrored { [a, c, b] } else { [a, b, c] },
            look: looks[triangle],
            two_sided: model.materials[material_of(mesh, triangle)].two_sided,
            is_scout: is_scout[triangle],
            is_leaf: leaf_size.is_some(),
            reach: leaf_size.map_or(reach, |size| REACH_IN_SIZES * size).min(REACH_IN_EDGES * edge),
            placement: index as u32,
            triangle: triangle as u32,
        }
    })
}
