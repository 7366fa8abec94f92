//! The sides of a modular piece, where it meets its neighbours.
//!
//! A mesh counts as one along an axis if it ends in a flat face or an open border on both sides of
//! its box. Its points there stay in that plane, and an open border keeps them all, since a
//! T-junction would show pinholes. A flat mesh could never shrink that way, so it overlaps instead.

use glam::{BVec3, Vec3};

use super::patch::{Patch, next};
use crate::meshlet::Meshlet;
use crate::{source, spatial};

/// Along an axis on which a mesh is shorter than this share of its length, it is a plate.
const LEAST_EXTENT: f32 = 1.0 / 32.0;
/// A joint may open once the piece is this many pixels long.
const PIECE_PIXELS: f32 = 12.0;
/// A flat mesh's edge reaches this share of its length beyond a joint. From 8 pixels on, that is more
/// than the rasterizer's rounding can open.
const OVERLAP: f32 = 1.0 / 2048.0;

#[derive(Clone, Copy)]
pub(crate) struct Joints {
    /// On the grid; NaN along the other axes.
    planes: [Vec3; 2],
    /// The error that opening one counts as.
    pub(super) error: f32,
    /// Whether the mesh lies in a plane of the axes.
    pub(super) is_flat: bool,
}

impl Joints {
    /// Of a mesh's source clusters, whose vertices have `stride` words.
    pub fn find(meshlets: &[Meshlet], stride: usize) -> Option<Self> {
        let (min, max) = spatial::bounds(meshlets.iter().flat_map(|it| [it.min, it.max]));
        let length = (max - min).max_element();
        let is_joint = |axis: usize, plane: f32| {
            let touches = |it: &&Meshlet| it.min[axis] == plane || it.max[axis] == plane;
            let mut edges = Vec::new();
            for meshlet in meshlets.iter().filter(touches) {
                let in_plane = |&vertex: &usize| {
                    source::position(&meshlet.vertices[vertex * stride..])[axis] == plane
                };
                for triangle in &meshlet.triangles {
                    let mut on = triangle.iter().map(|&it| usize::from(it)).filter(in_plane);
                    match [on.next(), on.next(), on.next()] {
                        [.., Some(_)] => return true,
                        [Some(a), Some(b), _] => edges.push([a, b].map(|it| meshlet.points[it])),
                        _ => {}
                    }
                }
            }
            // An edge of a closed surface is there twice.
            edges.iter_mut().for_each(|edge| edge.sort_unstable());
            edges.sort_unstable();
            edges.chunk_by(|a, b| a == b).any(|copies| copies.len() == 1)
        };
        let axes = BVec3::from([0, 1, 2].map(|axis| {
            (max - min)[axis] > LEAST_EXTENT * length
                && is_joint(axis, min[axis])
                && is_joint(axis, max[axis])
        }));
        let planes = [min, max].map(|corner| Vec3::select(axes, corner, Vec3::NAN));
        let is_flat = (max - min).min_element() <= 1.0;
        axes.any().then_some(Self { planes, error: length / PIECE_PIXELS, is_flat })
    }

    /// A bit for each joint that a place on the grid lies in or beyond.
    pub(super) fn sides(&self, at: Vec3) -> u32 {
        at.cmple(self.planes[0]).bitmask() | at.cmpge(self.planes[1]).bitmask() << 3
    }

    /// Puts the points that lay in a joint at the `start` back into it, or for a flat mesh just
    /// beyond, and returns the farthest that is. Those that are `fixed` go back to where they were.
    pub(super) fn restore(&self, patch: &mut Patch, start: &[Vec3], fixed: &[bool]) -> f32 {
        let mut overlaps = vec![0.0f32; start.len()];
        for corner in (0..patch.corners.len()).filter(|_| self.is_flat) {
            let ends = [corner, next(corner)].map(|end| patch.corners[end] as usize);
            let [from, to] = ends.map(|point| start[point] + patch.origin);
            if self.sides(from) & self.sides(to) != 0 {
                for point in ends.into_iter().filter(|&point| !patch.locked[point]) {
                    overlaps[point] = overlaps[point].max(OVERLAP * from.distance(to));
                }
            }
        }
        for point in (0..start.len()).filter(|&point| fixed[point]) {
            if self.sides(start[point] + patch.origin) != 0 {
                patch.positions[point] = start[point];
            }
        }
        let [low, high] = self.planes.map(|plane| plane - patch.origin);
        for ((position, &start), &overlap) in patch.positions.iter_mut().zip(start).zip(&overlaps) {
            *position = Vec3::select(start.cmple(low), start.min(low - overlap), *position);
            *position = Vec3::select(start.cmpge(high), start.max(high + overlap), *position);
        }
        overlaps.into_iter().fold(0.0, f32::max)
    }
}
