//! A BVH with four children to a node, whose boxes are tested at once. It cannot be edited.

use glam::{Vec3A, Vec4};
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;

use super::bvh::{Line, ROUND_DOWN, Slabs, Walk, build};

/// A child is a node's index or, with this bit, a count in the next three bits and a first place.
const LEAF: u32 = 1;

#[derive(Clone, Copy)]
struct Node {
    /// For each axis, the children's lowest and highest coordinates.
    sides: [[Vec4; 2]; 3],
    children: [u32; 4],
}

/// No line enters its boxes, and its leaves hold nothing.
const EMPTY: Node = Node { sides: [[Vec4::MAX, Vec4::MIN]; 3], children: [LEAF; 4] };

pub(super) struct WideBvh<T> {
    nodes: Box<[Node]>,
    /// In the order of the leaves.
    items: Box<[T]>,
}

/// Up to four descendants that stand for a node. The largest is opened first.
fn open(binary: &Bvh2, index: u32) -> Vec<u32> {
    let node = |index: u32| &binary.nodes[index as usize];
    let mut found = vec![index];
    while found.len() < 4 {
        let area = |&place: &usize| node(found[place]).aabb().half_area();
        let branches = (0..found.len()).filter(|&place| !node(found[place]).is_leaf());
        let Some(place) = branches.max_by(|a, b| area(a).total_cmp(&area(b))) else { break };
        let first = node(found[place]).first_index;
        found[place] = first;
        found.push(first + 1);
    }
    found
}

impl<T> WideBvh<T> {
    /// `max_per_leaf` is at most 7.
    pub fn new(boxed: impl Iterator<Item = (Aabb, T)>, max_per_leaf: u32) -> Self {
        let (boxes, mut items): (Vec<_>, Vec<_>) = boxed.map(|(aabb, it)| (aabb, Some(it))).unzip();
        let binary = build(boxes, max_per_leaf);
        let items = binary.primitive_indices.iter().filter_map(|&it| items[it as usize].take());
        Self::of_binary(&binary, items.collect())
    }

    /// There is an item for each of its `primitive_indices`.
    pub fn of_binary(binary: &Bvh2, items: Box<[T]>) -> Self {
        let mut nodes = vec![EMPTY];
        let mut waiting = Vec::from_iter(binary.nodes.first().map(|_| (0, 0)));
        while let Some((source, target)) = waiting.pop() {
            for (lane, index) in open(binary, source).into_iter().enumerate() {
                let child = &binary.nodes[index as usize];
                for (axis, [min, max]) in nodes[target].sides.iter_mut().enumerate() {
                    (min[lane], max[lane]) = (child.aabb().min[axis], child.aabb().max[axis]);
                }
                nodes[target].children[lane] = if child.is_leaf() {
                    child.first_index << 4 | child.prim_count << 1 | LEAF
                } else {
                    waiting.push((index, nodes.len()));
                    nodes.push(EMPTY);
                    (nodes.len() as u32 - 1) << 1
                };
            }
        }
        Self { nodes: nodes.into(), items }
    }

    /// Calls `visit` for what lies in the leaves that the line passes within the walk's reach,
    /// roughly from near to far.
    #[inline(always)]
    pub fn walk(&self, line: &Line, walk: &mut Walk, mut visit: impl FnMut(&T, &mut Walk)) {
        // Most models place one mesh, and the level above has tested its box.
        if let [only] = &*self.items {
            return visit(only, walk);
        }
        let Some(Slabs { low, high, inverse }) = Slabs::new(line) else { return };
        let is_backward = inverse.cmplt(Vec3A::ZERO);
        let backward = [0, 1, 2].map(|axis| is_backward.bitmask() as usize >> axis & 1);
        let spread = |it: Vec3A| [Vec4::splat(it.x), Vec4::splat(it.y), Vec4::splat(it.z)];
        let entering = spread(Vec3A::select(is_backward, low, high));
        let leaving = spread(Vec3A::select(is_backward, high, low));
        let (inward, outward) = (spread(inverse * ROUND_DOWN), spread(inverse));

        let (floor, mut next, mut reach) = (walk.stack.len(), 0, walk.limit());
        loop {
            if next & LEAF == 0 {
                let Node { sides, children } = &self.nodes[next as usize >> 1];
                let (mut near, mut far) = (Vec4::ZERO, Vec4::splat(reach));
                for axis in 0..3 {
                    near = near.max((sides[axis][backward[axis]] - entering[axis]) * inward[axis]);
                    far =
                        far.min((sides[axis][backward[axis] ^ 1] - leaving[axis]) * outward[axis]);
                }
                let (mut lanes, near) = (near.cmple(far).bitmask(), near.to_array());
                let mut take = || {
                    let lane = (lanes != 0).then(|| lanes.trailing_zeros() as usize & 3)?;
                    lanes &= lanes - 1;
                    Some((children[lane], near[lane]))
                };
                if let Some(mut nearest) = take() {
                    let first = walk.stack.len();
                    while let Some(other) = take() {
                        let is_nearer = other.1 < nearest.1;
                        walk.stack.push(if is_nearer { nearest } else { other });
                        nearest = if is_nearer { other } else { nearest };
                        if let [.., below, top] = &mut walk.stack[first..]
                            && below.1 < top.1
                        {
                            std::mem::swap(below, top);
                        }
                    }
                    next = nearest.0;
                    continue;
                }
            } else {
                let (first, count) = (next as usize >> 4, next as usize >> 1 & 7);
                self.items[first..first + count].iter().for_each(|item| visit(item, walk));
                reach = walk.limit();
            }
            let Some(put_off) = walk.resume(floor, reach) else { return };
            next = put_off;
        }
    }
}
