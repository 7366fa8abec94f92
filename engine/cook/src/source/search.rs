//! A tree of boxes over a model's triangles, in which each looks along its normal for a layer.

use glam::{Vec3, Vec3A};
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
const BRANCHES: usize = 4;
/// Bounds one search in a heap of large triangles.
const MAX_VISITS: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Face {
    /// In the model, and counter-clockwise from the front.
    pub corners: [Vec3; 3],
    pub look: u32,
    pub two_sided: bool,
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
    fn crossing(&self, from: Vec3, normal: Vec3) -> Option<(f32, bool)> {
        let [a, b, c] = self.corners;
        let (u, v, offset) = (b - a, c - a, from - a);
        let own = u.cross(v);
        let facing = own.dot(normal);
        if facing * facing <= PARALLEL_COSINE * PARALLEL_COSINE * own.length_squared() {
            return None;
        }
        let across = offset.cross(normal) / facing;
        let (at_b, at_c, distance) = (-across.dot(v), across.dot(u), -offset.dot(own) / facing);
        let is_inside = at_b.min(at_c).min(1.0 - at_b - at_c) >= -PRECISION;
        let noise = PRECISION * (a.abs() + from.abs()).dot(normal.abs());
        (is_inside && distance.abs() > noise).then_some((distance, facing > 0.0))
    }
}

#[derive(Clone, Copy)]
struct Node {
    min: Vec3A,
    max: Vec3A,
    look: u32,
    /// A bit for each axis that some of its faces' normals lie nearest to.
    axes: u32,
}

impl Node {
    fn join(self, other: Self) -> Self {
        let look = if self.look == other.look { self.look } else { ANY_LOOK };
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            look,
            axes: self.axes | other.axes,
        }
    }
}

pub(super) struct Faces {
    faces: Vec<Face>,
    /// Leaves first. A node covers [`BRANCHES`] of the row before.
    rows: Vec<Vec<Node>>,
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
        let mut order: Vec<_> = faces.par_iter().enumerate().map(key).collect();
        order.par_sort_unstable();
        let faces: Vec<_> = order.par_iter().map(|&(_, index)| faces[index as usize]).collect();
        let boxed = |face: &Face| {
            let (min, max) = spatial::bounds(face.corners);
            Node { min: min.into(), max: max.into(), look: face.look, axes: 1 << face.axis() }
        };
        let leaf = |faces: &[Face]| faces.iter().map(boxed).reduce(Node::join);
        let leaves: Vec<_> = faces.par_chunks(LEAF_FACES).filter_map(leaf).collect();
        let parents = |row: &Vec<Node>| {
            let parent = |children: &[Node]| children.iter().copied().reduce(Node::join);
            (row.len() > 1).then(|| row.chunks(BRANCHES).filter_map(parent).collect())
        };
        Self { faces, rows: std::iter::successors(Some(leaves), parents).collect() }
    }

    /// Each face that has a layer next to it, with the gap and the way that leads away from that
    /// layer: 1 along its normal, or -1.
    pub fn layers(&self) -> impl Iterator<Item = (&Face, f32, f32)> {
        let search = |stack: &mut _, face| self.search(face, stack).map(|it| Some((face, it?)));
        let found = self.faces.par_iter().map_init(Vec::new, search).flatten_iter().flatten();
        let found: Vec<_> = found.collect();
        found.into_iter().flat_map(|(face, (other, distance))| {
            let (side, facing) = (distance.signum(), face.normal().dot(other.normal()).signum());
            [(face, -side, distance.abs()), (other, side * facing, distance.abs())]
        })
    }

    /// The nearest layers behind and before a face's centre, and how far along its normal they lie.
    fn search(&self, face: &Face, stack: &mut Vec<(usize, usize)>) -> [Option<(&Face, f32)>; 2] {
        let (from, normal) = (face.center(), face.normal());
        let (origin, inverse) = (Vec3A::from(from), Vec3A::from(normal + 1e-20).recip());
        let is_alike = |look: u32| look == face.look && look != ANY_LOOK;
        let axes = normal.abs().cmpge(Vec3::splat(LEAST_ALONG_AXIS)).bitmask();
        let (mut found, mut reaches) = ([None; 2], [face.reach; 2]);
        let may_hold = |node: &Node, reaches: [f32; 2]| {
            let (low, high) = ((node.min - origin) * inverse, (node.max - origin) * inverse);
            let enters = low.min(high).max_element().max(-reaches[0]);
            let is_met = enters <= low.max(high).min_element().min(reaches[1]);
            is_met & (node.axes & axes != 0) & !is_alike(node.look)
        };
        stack.clear();
        stack.extend((normal != Vec3::ZERO).then_some((self.rows.len() - 1, 0)));
        for _ in 0..MAX_VISITS {
            let Some((row, index)) = stack.pop() else { break };
            if row > 0 {
                let children = self.rows[row - 1].iter().enumerate().skip(BRANCHES * index);
                for (child, node) in children.take(BRANCHES) {
                    if may_hold(node, reaches) {
                        stack.push((row - 1, child));
                    }
                }
                continue;
            }
            let leaf = self.faces[LEAF_FACES * index..].iter().take(LEAF_FACES);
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
