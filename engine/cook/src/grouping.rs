//! Sorts one level's clusters into groups that share few edges with each other.

use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use glam::Vec3;
use meshopt::VertexDataAdapter;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use sastrugi_geometry::cluster::MAX_PAGE_BYTES;
use sastrugi_geometry::vertex::VertexFormat;

use crate::meshlet::Meshlet;
use crate::numbering::Numbering;
use crate::{MAX_VALENCE, source, spatial};

/// A level is cut into regions of at most this many groups, which are partitioned in parallel.
const REGION_GROUPS: usize = 128;
/// Where rounds cut in turn, in hundredths. A cut in one place would hold its points still for ever.
const CUTS: [usize; 3] = [50, 42, 58];

/// Groups of about `triangles` triangles, each of which fits a page.
pub(crate) fn partition(
    mut meshlets: Vec<Meshlet>,
    format: VertexFormat,
    triangles: usize,
    round: usize,
) -> Vec<Vec<Meshlet>> {
    let total: usize = meshlets.iter().map(|meshlet| meshlet.triangles.len()).sum();
    let size = triangles * meshlets.len() / total.max(1);
    let mut all = Vec::from_iter(&mut meshlets);
    let mut groups = match 2 * total > 3 * triangles {
        true => partition_regions(&mut all, format, size, CUTS[round % CUTS.len()]),
        false => vec![meshlets],
    };
    let mut fitting = Vec::with_capacity(groups.len());
    while let Some(mut group) = groups.pop() {
        if group.iter().map(|meshlet| meshlet.page_bytes(format)).sum::<usize>() > MAX_PAGE_BYTES {
            let half = group.len() / 2;
            spatial::split(&mut group, half, |meshlet| meshlet.min + meshlet.max);
            groups.extend([group.split_off(half), group]);
        } else if !group.is_empty() {
            fitting.push(group);
        }
    }
    fitting
}

/// Takes the clusters into groups of about `size`.
fn partition_regions(
    meshlets: &mut [&mut Meshlet],
    format: VertexFormat,
    size: usize,
    cut: usize,
) -> Vec<Vec<Meshlet>> {
    if meshlets.len() > REGION_GROUPS * size {
        let count = meshlets.len() * cut / 100;
        let (low, high) = spatial::split(meshlets, count, |meshlet| meshlet.min + meshlet.max);
        let of = |half| partition_regions(half, format, size, cut);
        let (mut low, high) = rayon::join(|| of(low), || of(high));
        low.extend(high);
        return low;
    }
    let (points, counts, positions) = joining_points(meshlets, format);
    let positions = VertexDataAdapter::new(bytemuck::cast_slice(&positions), size_of::<Vec3>(), 0)
        .expect("the slice holds whole positions");
    let mut group_of = vec![0; meshlets.len()];
    let count = meshopt::partition_clusters_with_positions(
        &mut group_of,
        &points,
        &counts,
        &positions,
        size,
    );
    let mut groups: Vec<Vec<Meshlet>> = (0..count).map(|_| Vec::with_capacity(size)).collect();
    for (meshlet, group) in meshlets.iter_mut().zip(group_of) {
        groups[group as usize].push(std::mem::take(meshlet));
    }
    groups
}

/// The clusters' points under dense numbers, how many each cluster has, and the numbers' positions.
fn joining_points(
    meshlets: &[&mut Meshlet],
    format: VertexFormat,
) -> (Vec<u32>, Vec<u32>, Vec<Vec3>) {
    let counts: Vec<u32> = meshlets.iter().map(|meshlet| meshlet.points.len() as u32).collect();
    let total = counts.iter().sum::<u32>() as usize;
    let (mut points, mut positions) = (Vec::with_capacity(total), Vec::with_capacity(total));
    // For each point, its number for meshoptimizer and how often that has been used.
    let (mut local, mut known) =
        (Numbering::new(total * 2 / 3), Vec::<(u32, u8)>::with_capacity(total));
    for meshlet in meshlets {
        for (&point, vertex) in meshlet.points.iter().zip(meshlet.vertices.chunks(format.stride()))
        {
            let point = local.number(point) as usize;
            // Partitioning compares all clusters that share a point, pair by pair. So past so many
            // uses, each gets a point of its own at the same place.
            match known.get_mut(point) {
                Some((number, uses)) if usize::from(*uses) < MAX_VALENCE => {
                    points.push(*number);
                    *uses += 1;
                }
                other => {
                    let is_new = other.is_none();
                    known.extend(is_new.then_some((positions.len() as u32, 1)));
                    points.push(positions.len() as u32);
                    positions.push(source::position(vertex));
                }
            }
        }
    }
    (points, counts, positions)
}

/// Which of a mesh's points must stay in place. A round costs what it has left, and not all points.
pub(crate) struct Locks {
    /// For each point, any one of the groups that use it.
    users: Vec<AtomicU32>,
    /// And the last round in which it is locked.
    until: Vec<AtomicU8>,
    round: u8,
}

impl Locks {
    pub fn new(points: usize) -> Self {
        let users = (0..points).into_par_iter().map(|_| AtomicU32::new(0)).collect();
        Self { users, until: (0..points).map(|_| AtomicU8::new(0)).collect(), round: 0 }
    }

    pub fn lock_for_ever(&mut self, point: usize) {
        *self.until[point].get_mut() = u8::MAX;
    }

    /// Starts a round, in which the points that more than one group uses are locked.
    pub fn lock_shared(&mut self, groups: &[Vec<Meshlet>]) {
        self.round += 1;
        groups.par_iter().enumerate().for_each(|(number, group)| {
            for &point in group.iter().flat_map(|meshlet| &meshlet.points) {
                self.users[point as usize].store(number as u32, Relaxed);
            }
        });
        // Whichever group's number has stayed, the others see that it is not theirs.
        groups.par_iter().enumerate().for_each(|(number, group)| {
            for &point in group.iter().flat_map(|meshlet| &meshlet.points) {
                if self.users[point as usize].load(Relaxed) != number as u32 && !self.holds(point) {
                    self.until[point as usize].store(self.round, Relaxed);
                }
            }
        });
    }

    pub fn holds(&self, point: u32) -> bool {
        self.until[point as usize].load(Relaxed) >= self.round
    }
}

/// The points of the edges that none runs against.
pub(crate) fn border_points(meshlets: &[Meshlet], points: usize) -> Vec<usize> {
    // Around an inner point, the edges that leave cancel those that arrive.
    let mut balance = vec![0u64; points];
    let scatter = |point: u32| FxBuildHasher.hash_one(FxBuildHasher.hash_one(point));
    for meshlet in meshlets {
        for triangle in &meshlet.triangles {
            let [a, b, c] = triangle.map(|vertex| meshlet.points[usize::from(vertex)]);
            for [point, to, from] in [[a, b, c], [b, c, a], [c, a, b]] {
                let sum = &mut balance[point as usize];
                *sum = sum.wrapping_add(scatter(to)).wrapping_sub(scatter(from));
            }
        }
    }
    (0..points).filter(|&point| balance[point] != 0).collect()
}
