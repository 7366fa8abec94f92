//! Sorts one level's clusters into groups that share few edges with each other.

use std::borrow::Cow;
use std::hash::BuildHasher;

use glam::Vec3;
use meshopt::VertexDataAdapter;
use rustc_hash::FxBuildHasher;
use sastrugi_geometry::cluster::MAX_PAGE_BYTES;
use sastrugi_geometry::vertex::VertexFormat;

use crate::MAX_VALENCE;
use crate::meshlet::Meshlet;

/// Groups of about `triangles` triangles, each of which fits a page.
pub(crate) fn partition(
    meshlets: Vec<Meshlet>,
    format: VertexFormat,
    point_positions: &[Vec3],
    triangles: usize,
) -> Vec<Vec<Meshlet>> {
    let total: usize = meshlets.iter().map(|meshlet| meshlet.triangles.len()).sum();
    let mut group_of = vec![0; meshlets.len()];
    let mut count = 1;
    if 2 * total > 3 * triangles {
        let mut points: Vec<u32> = meshlets.iter().flat_map(|m| m.points.iter().copied()).collect();
        let counts: Vec<u32> = meshlets.iter().map(|m| m.points.len() as u32).collect();
        let point_positions = part_at_hubs(&mut points, point_positions);
        let positions =
            VertexDataAdapter::new(bytemuck::cast_slice(&point_positions), size_of::<Vec3>(), 0)
                .expect("the slice holds whole positions");
        let size = triangles * meshlets.len() / total;
        count = meshopt::partition_clusters_with_positions(
            &mut group_of,
            &points,
            &counts,
            &positions,
            size,
        );
    }
    let mut groups: Vec<Vec<Meshlet>> = (0..count).map(|_| Vec::new()).collect();
    for (meshlet, group) in meshlets.into_iter().zip(group_of) {
        groups[group as usize].push(meshlet);
    }
    let mut fitting = Vec::with_capacity(count);
    while let Some(mut group) = groups.pop() {
        if group.iter().map(|meshlet| meshlet.page_bytes(format)).sum::<usize>() > MAX_PAGE_BYTES {
            let half = group.len() / 2;
            crate::spatial::split(&mut group, half, |meshlet| meshlet.min + meshlet.max);
            groups.extend([group.split_off(half), group]);
        } else if !group.is_empty() {
            fitting.push(group);
        }
    }
    fitting
}

/// Partitioning compares all clusters that share a point, pair by pair. So past [`MAX_VALENCE`] uses,
/// each use gets a point of its own at the same place. Returns the positions of all points.
fn part_at_hubs<'a>(points: &mut [u32], positions: &'a [Vec3]) -> Cow<'a, [Vec3]> {
    let (mut uses, mut all) = (vec![0u8; positions.len()], Cow::Borrowed(positions));
    for point in points {
        let index = *point as usize;
        if usize::from(uses[index]) < MAX_VALENCE {
            uses[index] += 1;
        } else {
            *point = all.len() as u32;
            all.to_mut().push(positions[index]);
        }
    }
    all
}

/// For each point, whether more than one group uses it.
pub(crate) fn shared_points(groups: &[Vec<Meshlet>], points: usize) -> Vec<bool> {
    let mut user = vec![0; points];
    let mut shared = vec![false; points];
    for (number, group) in (1u32..).zip(groups) {
        for &point in group.iter().flat_map(|meshlet| &meshlet.points) {
            let earlier = std::mem::replace(&mut user[point as usize], number);
            shared[point as usize] |= earlier != 0 && earlier != number;
        }
    }
    shared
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
