//! Clusters while they are being cooked, and how triangles are cut into them.

use glam::{Vec3, Vec4};
use meshopt::VertexDataAdapter;
use rustc_hash::FxHashMap;
use sastrugi_geometry::cluster::{MAX_CLUSTER_TRIANGLES, MAX_CLUSTER_VERTICES, sphere_around_box};
use sastrugi_geometry::vertex::VertexFormat;

use crate::progress::Progress;
use crate::source::{self, Soup};
use crate::spatial;

pub(crate) const FULL: usize = MAX_CLUSTER_TRIANGLES as usize;
/// The source is cut into pieces of at most this many triangles, which are clustered in parallel.
const PIECE: usize = 128 * FULL;

/// A cluster that holds all of its own data.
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
}

impl Meshlet {
    pub fn page_bytes(&self, format: VertexFormat) -> usize {
        format.cluster_bytes(self.points.len(), self.triangles.len())
    }
}

/// Lets meshoptimizer read positions.
pub(crate) fn adapter(positions: &[Vec3]) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        .expect("the slice holds whole positions")
}

/// Clusters a soup of any size, in parallel.
pub(crate) fn cluster_source(soup: &Soup, progress: &Progress) -> Vec<Meshlet> {
    use rayon::prelude::*;
    let center = |triangle: &[u32; 3]| triangle.iter().map(|&v| soup.position(v)).sum::<Vec3>();
    let located = soup.triangles.par_iter().enumerate().map(|(index, t)| (center(t), index as u32));
    cluster_pieces(soup, &mut located.collect::<Vec<_>>(), progress)
}

fn cluster_pieces(soup: &Soup, triangles: &mut [(Vec3, u32)], progress: &Progress) -> Vec<Meshlet> {
    if triangles.len() <= PIECE {
        let meshlets = cluster(soup, triangles.iter().map(|&(_, index)| index).collect());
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

/// Clusters some of a soup's triangles, one material at a time, as if they were source triangles.
pub(crate) fn cluster(soup: &Soup, mut triangles: Vec<u32>) -> Vec<Meshlet> {
    let material = |triangle: u32| soup.materials[triangle as usize];
    triangles.sort_unstable_by_key(|&triangle| (material(triangle), triangle));
    let runs = triangles.chunk_by(|&a, &b| material(a) == material(b));
    runs.flat_map(|run| cluster_material(soup, run, material(run[0]))).collect()
}

fn cluster_material(soup: &Soup, triangles: &[u32], material: u32) -> Vec<Meshlet> {
    // The builder allocates for every vertex that it is given, so it gets only those in use.
    let mut used = Vec::new();
    let mut local = FxHashMap::with_capacity_and_hasher(triangles.len(), Default::default());
    let corners = triangles.iter().flat_map(|&triangle| soup.triangles[triangle as usize]);
    let indices: Vec<u32> = corners
        .map(|vertex| {
            *local.entry(vertex).or_insert_with(|| {
                used.push(vertex);
                used.len() as u32 - 1
            })
        })
        .collect();
    let positions: Vec<Vec3> = used.iter().map(|&vertex| soup.position(vertex)).collect();
    let vertices = MAX_CLUSTER_VERTICES as usize;
    let built = meshopt::build_meshlets(&indices, &adapter(&positions), vertices, FULL, 0.0);
    let meshlets = built.iter().map(|meshlet| {
        let members = || meshlet.vertices.iter().map(|&vertex| used[vertex as usize]);
        let mut vertices = Vec::with_capacity(meshlet.vertices.len() * soup.format.stride());
        members().for_each(|vertex| vertices.extend_from_slice(soup.vertex(vertex)));
        let (min, max) =
            spatial::bounds(vertices.chunks(soup.format.stride()).map(source::position));
        Meshlet {
            vertices,
            points: members().map(|vertex| soup.points[vertex as usize]).collect(),
            triangles: meshlet.triangles.as_chunks().0.to_vec(),
            material,
            min,
            max,
            error: 0.0,
            sphere: sphere_around_box(min, max),
            source: None,
            witnesses: Vec::new(),
        }
    });
    meshlets.collect()
}
