//! Clusters while they are being cooked, and how triangles are cut into them.

mod grow;

use std::hash::BuildHasher;

use glam::{Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};
use sastrugi_geometry::cluster::{MAX_CLUSTER_TRIANGLES, sphere_around_box};
use sastrugi_geometry::vertex::VertexFormat;

use self::grow::{Grower, Grown};
use crate::progress::Progress;
use crate::source::{self, Guard, Soup};
use crate::spatial;

pub(crate) const FULL: usize = MAX_CLUSTER_TRIANGLES as usize;
/// The source is cut into pieces of at most this many triangles, which are clustered in parallel.
const PIECE: usize = 128 * FULL;

/// A cluster that holds all of its own data.
#[derive(Default)]
pub(crate) struct Meshlet {
    pub vertices: Vec<u32>,
    /// Each vertex's point, as in [`Soup`].
    pub points: Vec<u32>,
    pub triangles: Vec<[u8; 3]>,
    pub material: u32,
    pub min: Vec3,
    pub max: Vec3,
    /// The error of the group that it was made from.
    pub error: f32,
    /// That group's sphere.
    pub sphere: Vec4,
    /// That group's index.
    pub source: Option<usize>,
    /// Places on finer levels that lie far from these triangles, each with a vertex near it. The
    /// next level is measured against them, so that small steps cannot add up unseen.
    pub witnesses: Vec<(u8, Vec3)>,
    /// What the next level must pass beyond, each with a vertex near it.
    pub guards: Vec<(u8, Guard)>,
}

impl Meshlet {
    pub fn page_bytes(&self, format: VertexFormat) -> usize {
        format.cluster_bytes(self.points.len(), self.triangles.len())
    }
}

/// Clusters a soup of any size, in parallel.
pub(crate) fn cluster_source(soup: &Soup, progress: &Progress) -> Vec<Meshlet> {
    let center = |triangle: &[u32; 3]| triangle.iter().map(|&v| soup.position(v)).sum::<Vec3>();
    let located = soup.triangles.par_iter().enumerate().map(|(index, t)| (center(t), index as u32));
    cluster_pieces(soup, &mut located.collect::<Vec<_>>(), progress)
}

fn cluster_pieces(soup: &Soup, triangles: &mut [(Vec3, u32)], progress: &Progress) -> Vec<Meshlet> {
    if progress.check().is_err() {
        return Vec::new();
    }
    // Materials that are finely mixed would each make clusters as wide as the whole piece.
    let materials = || {
        let material = |&(_, index): &(Vec3, u32)| soup.materials[index as usize];
        let runs = triangles.chunk_by(|a, b| material(a) == material(b));
        runs.map(|run| material(&run[0])).collect::<FxHashSet<_>>().len()
    };
    if triangles.len() <= PIECE && triangles.len() <= (PIECE / materials().max(1)).max(8 * FULL) {
        let meshlets = cluster(soup, without_repeats(soup, triangles), &[]);
        progress.advance(triangles.len());
        return meshlets;
    }
    let half = (triangles.len() / 2).next_multiple_of(FULL);
    let (low, high) = spatial::split(triangles, half, |&(center, _)| center);
    let (mut low, high) = rayon::join(
        || cluster_pieces(soup, low, progress),
        || cluster_pieces(soup, high, progress),
    );
    low.extend(high);
    low
}

/// An exact copy of a triangle changes no picture, and would keep its points from being simplified.
/// Copies have one centre, so at most one in each piece is left.
fn without_repeats(soup: &Soup, triangles: &[(Vec3, u32)]) -> Vec<u32> {
    // Only the few whose centres hash alike are compared.
    let mut counts = vec![0u8; (8 * triangles.len()).next_power_of_two()];
    let mask = counts.len() - 1;
    let slot = |center: Vec3| FxBuildHasher.hash_one(center.as_ivec3()) as usize & mask;
    for &(center, _) in triangles {
        counts[slot(center)] = counts[slot(center)].saturating_add(1);
    }
    let mut seen = FxHashSet::default();
    let is_new = |&&(center, index): &&(Vec3, u32)| {
        counts[slot(center)] == 1 || {
            let [a, b, c] = soup.triangles[index as usize];
            seen.insert(([a, b, c].min([b, c, a]).min([c, a, b]), soup.materials[index as usize]))
        }
    };
    triangles.iter().filter(is_new).map(|&(_, index)| index).collect()
}

/// Clusters some of a soup's triangles, one material at a time, as if they were source triangles.
/// `witnesses` is empty or has an entry for each triangle of the soup.
pub(crate) fn cluster(
    soup: &Soup,
    mut triangles: Vec<u32>,
    witnesses: &[Option<Vec3>],
) -> Vec<Meshlet> {
    let material = |triangle: u32| soup.materials[triangle as usize];
    triangles.sort_unstable();
    triangles.sort_by_key(|&triangle| material(triangle));
    let runs = triangles.chunk_by(|&a, &b| material(a) == material(b));
    runs.flat_map(|run| Grower::new(soup, run))
        .map(|grown| gather(soup, grown, witnesses))
        .collect()
}

fn gather(soup: &Soup, grown: Grown, witnesses: &[Option<Vec3>]) -> Meshlet {
    let stride = soup.format.stride();
    let mut vertices = Vec::with_capacity(grown.vertices.len() * stride);
    grown.vertices.iter().for_each(|&vertex| vertices.extend_from_slice(soup.vertex(vertex)));
    let (min, max) = spatial::bounds(vertices.chunks(stride).map(source::position));
    let witness = |(&triangle, corners): (&u32, &[u8; 3])| {
        Some((corners[0], (*witnesses.get(triangle as usize)?)?))
    };
    Meshlet {
        vertices,
        guards: guards(soup, &grown),
        points: grown.vertices.iter().map(|&vertex| soup.points[vertex as usize]).collect(),
        witnesses: grown.triangles.iter().zip(&grown.corners).filter_map(witness).collect(),
        material: soup.materials[grown.triangles[0] as usize],
        triangles: grown.corners,
        min,
        max,
        error: 0.0,
        sphere: sphere_around_box(min, max),
        source: None,
    }
}

/// A coarser level's have been handed down. The source's are its vertices and its edges' middles.
fn guards(soup: &Soup, grown: &Grown) -> Vec<(u8, Guard)> {
    let mut guards = Vec::new();
    let has_layer = |&at: &u32| soup.clearances.get(at as usize).is_some_and(|it| !it.is_free());
    if !soup.guards.is_empty() {
        for (&triangle, corners) in grown.triangles.iter().zip(&grown.corners) {
            let first = soup.guards.partition_point(|(corner, _)| *corner < 3 * triangle);
            let own = soup.guards[first..].iter().take_while(|(corner, _)| corner / 3 == triangle);
            guards.extend(own.map(|&(corner, guard)| (corners[corner as usize % 3], guard)));
        }
    } else if grown.vertices.iter().any(has_layer) {
        let vertices = (0..grown.vertices.len()).map(|vertex| [vertex as u8; 2]);
        let edges = grown.corners.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        for ends in vertices.chain(edges.filter(|[from, to]| from < to)) {
            let [from, to] = ends.map(|end| grown.vertices[usize::from(end)]);
            let mut clearance = soup.clearances[from as usize];
            clearance.join(soup.clearances[to as usize]);
            let position = soup.position(from).midpoint(soup.position(to));
            guards
                .extend((!clearance.is_free()).then_some((ends[0], Guard { position, clearance })));
        }
    }
    guards
}
