//! A tree of boxes over a model's triangles, in which each looks along its normal for a layer.

use std::ops::Range;

use glam::{UVec4, Vec3, Vec3A, Vec4};
use rayon::prelude::*;

use crate::spatial;

/// The look of a triangle that differs from every other, and of a box that holds several.
pub(super) const ANY_LOOK: u32 = u32::MAX;
/// Layers' normals have a dot product of at least this size.
const PARALLEL_COSINE: f32 = 0.94;
/// Surfaces that are nearer than this share of their coordinates coincide, and have no order.
const PRECISION: f32 = 4.0 * f32::EPSILON;
/// A face whose normal has less along an axis is no layer of one whose normal has most there.
const LEAST_ALONG_AXIS: f32 = 0.26;
const LEAF_FACES: usize = 4;
/// Bounds one search in a heap of large triangles.
const MAX_VISITS: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Face {
    /// In the model, and counter-clockwise from the front.
    pub corners: [Vec3; 3],
    pub look: u32,
    pub two_sided: bool,
    /// Whether it is one of a few faces that together have every vertex.
    pub is_scout: bool,
    /// Whether it is part of a leaf of a crown. Those lie on each other everywhere, and may change places.
    pub is_leaf: bool,
    /// The widest gap that counts.
    pub reach: f32,
    pub placement: u32,
    pub triangle: u32,
}

impl Face {
    pub fn normal(&self) -> Vec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a).normalize_or_zero()
    }

    fn axis(&self) -> usize {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a).abs().max_position()
    }

    fn center(&self) -> Vec3 {
        self.corners.iter().sum::<Vec3>() / 3.0
    }

    /// How far along `normal` this face lies from `from`, and whether it faces the same way.
    #[inline]
    fn crossing(&self, from: Vec3A, normal: Vec3A) -> Option<(f32, bool)> {
        let [a, b, c] = self.corners;
        let (a, b, c) = (Vec3A::from(a), Vec3A::from(b), Vec3A::from(c));
        let (u, v, offset) = (b - a, c - a, from - a);
        let own = u.cross(v);
        let facing = own.dot(normal);
        if facing * facing <= PARALLEL_COSINE * PARALLEL_COSINE * own.length_squared() {
            return None;
        }
        let across = offset.cross(normal) / facing;
        let (at_b, at_c, distance) = (-across.dot(v), across.dot(u), -offset.dot(own) / facing);
        let is_inside =
            Vec3::new(at_b, at_c, 1.0 - at_b - at_c).cmpge(Vec3::splat(-PRECISION)).all();
        let noise = PRECISION * (a.abs() + from.abs()).dot(normal.abs());
        (is_inside && distance.abs() > noise).then_some((distance, facing > 0.0))
    }
}

/// What is known of some faces.
#[derive(Clone, Copy)]
struct Summary {
    min: Vec3A,
    max: Vec3A,
    look: u32,
    /// A bit for each axis that some of their normals lie nearest to.
    axes: u32,
}

impl Summary {
    fn join(self, other: Self) -> Self {
        let look = if self.look == other.look { self.look } else { ANY_LOOK };
        let (min, max) = (self.min.min(other.min), self.max.max(other.max));
        Self { min, max, look, axes: self.axes | other.axes }
    }
}

/// The summaries of up to four children, a lane for each.
#[derive(Clone, Copy, Default)]
struct Node {
    min: [Vec4; 3],
    max: [Vec4; 3],
    looks: UVec4,
    /// For each axis, a bit for each child.
    along_axes: [u32; 3],
    /// A leaf's first face and their count, or a node's index and 0.
    children: [[u32; 2]; 4],
}

/// A face's order in the tree, and its index.
type Key = (u64, u32);

pub(super) struct Faces {
    faces: Vec<Face>,
    /// The root is the last.
    nodes: Vec<Node>,
}

/// Parts sorted keys at the highest bit in which they differ, unless they fit a leaf.
fn halve(keys: &[Key], range: Range<usize>) -> [Range<usize>; 2] {
    let own = &keys[range.clone()];
    let lower = match own {
        _ if own.len() <= LEAF_FACES => own.len(),
        [(first, _), .., (last, _)] if first != last => {
            let shift = (first ^ last).ilog2();
            own.partition_point(|(key, _)| key >> shift == first >> shift)
        }
        _ => own.len() / 2,
    };
    [range.start..range.start + lower, range.start + lower..range.end]
}

impl Faces {
    pub fn new(faces: Vec<Face>) -> Self {
        let (min, max) = spatial::bounds(faces.iter().map(Face::center));
        let size = (max - min).max_element().max(f32::MIN_POSITIVE);
        // Large triangles go apart from small ones, whose boxes they would widen, and walls from floors.
        let key = |(index, face): (usize, &Face)| {
            let (low, high) = spatial::bounds(face.corners);
            let class = (((size / (high - low).max_element()) as u32).max(1).ilog2() / 4).min(7);
            let place = spatial::morton((face.center() - min) / size) >> 3;
            ((face.axis() as u64) << 60 | u64::from(class) << 57 | place, index as u32)
        };
        let mut keys: Vec<Key> = faces.par_iter().enumerate().map(key).collect();
        keys.par_sort_unstable();
        let faces: Vec<_> = keys.par_iter().map(|&(_, index)| faces[index as usize]).collect();
        let mut tree = Self { faces, nodes: Vec::new() };
        tree.add_node(&keys, 0..keys.len());
        tree
    }

    fn add_node(&mut self, keys: &[Key], range: Range<usize>) -> Option<Summary> {
        let (mut node, mut all) = (Node::default(), None);
        let quarters = halve(keys, range).into_iter().flat_map(|half| halve(keys, half));
        for (lane, quarter) in quarters.enumerate() {
            let (summary, child) = if quarter.len() <= LEAF_FACES {
                let of_face = |face: &Face| {
                    let (min, max) = spatial::bounds(face.corners);
                    let (look, axes) = (face.look, 1 << face.axis());
                    Summary { min: min.into(), max: max.into(), look, axes }
                };
                let child = [quarter.start, quarter.len()];
                (self.faces[quarter].iter().map(of_face).reduce(Summary::join), child)
            } else {
                (self.add_node(keys, quarter), [self.nodes.len() - 1, 0])
            };
            let Some(summary) = summary else { continue };
            for axis in 0..3 {
                (node.min[axis][lane], node.max[axis][lane]) =
                    (summary.min[axis], summary.max[axis]);
                node.along_axes[axis] |= (summary.axes >> axis & 1) << lane;
            }
            (node.looks[lane], node.children[lane]) = (summary.look, child.map(|it| it as u32));
            all = Some(summary.join(all.unwrap_or(summary)));
        }
        self.nodes.push(node);
        all
    }

    pub fn all(&self) -> &[Face] {
        &self.faces
    }

    /// Each of `seekers` that has a layer next to it, and that layer. With each comes the way that
    /// leads away from the other, 1 along its normal or -1, and the gap.
    pub fn layers<'a>(
        &'a self,
        seekers: impl ParallelIterator<Item = &'a Face>,
    ) -> impl Iterator<Item = (&'a Face, f32, f32)> {
        let search = |stack: &mut _, face| self.search(face, stack).map(|it| Some((face, it?)));
        let found: Vec<_> =
            seekers.map_init(Vec::new, search).flatten_iter().flatten_iter().collect();
        found.into_iter().flat_map(|(face, (other, distance))| {
            let (side, facing) = (distance.signum(), face.normal().dot(other.normal()).signum());
            [(face, -side, distance.abs()), (other, side * facing, distance.abs())]
        })
    }

    /// The nearest layers behind and before a face's centre, and how far along its normal they lie.
    fn search(&self, face: &Face, stack: &mut Vec<[u32; 2]>) -> [Option<(&Face, f32)>; 2] {
        let (from, normal) = (Vec3A::from(face.center()), Vec3A::from(face.normal()));
        let inverse = (normal + 1e-20).recip();
        let is_alike = |look: u32| look == face.look && look != ANY_LOOK;
        let axes = normal.abs().cmpge(Vec3A::splat(LEAST_ALONG_AXIS)).bitmask();
        let (mut found, mut reaches) = ([None; 2], [face.reach; 2]);
        // A bit for each child that may hold a layer.
        let children_met = |node: &Node, reaches: [f32; 2]| {
            let (mut enters, mut leaves) = (Vec4::splat(-reaches[0]), Vec4::splat(reaches[1]));
            let mut parallel = 0;
            for axis in 0..3 {
                let low = (node.min[axis] - from[axis]) * inverse[axis];
                let high = (node.max[axis] - from[axis]) * inverse[axis];
                (enters, leaves) = (enters.max(low.min(high)), leaves.min(low.max(high)));
                parallel |= node.along_axes[axis] * (axes >> axis & 1);
            }
            let alike = node.looks.cmpeq(UVec4::splat(face.look)).bitmask();
            enters.cmple(leaves).bitmask() & parallel & !(alike * u32::from(face.look != ANY_LOOK))
        };
        stack.clear();
        stack.push([self.nodes.len() as u32 - 1, 0]);
        for _ in 0..MAX_VISITS {
            let Some([index, count]) = stack.pop() else { break };
            if count == 0 {
                let node = &self.nodes[index as usize];
                let mut met = children_met(node, reaches);
                while met != 0 {
                    stack.push(node.children[met.trailing_zeros() as usize]);
                    met &= met - 1;
                }
                continue;
            }
            let leaf = self.faces[index as usize..][..count as usize].iter();
            for other in leaf.filter(|other| !is_alike(other.look) && !std::ptr::eq(*other, face)) {
                let Some((distance, faces_alike)) = other.crossing(from, normal) else { continue };
                let side = usize::from(distance > 0.0);
                // Two that face each other hide each other, and a back may be culled.
                let shows = faces_alike || (side == 0 && (face.two_sided || other.two_sided));
                if shows && distance.abs() < reaches[side] {
                    (found[side], reaches[side]) = (Some((other, distance)), distance.abs());
                }
            }
        }
        found
    }
}
