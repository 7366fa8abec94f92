//! A BVH with eight children to a node, whose boxes are tested at once. It cannot be edited.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};
use glam::Vec3A;
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;

use super::bvh::{Line, ROUND_DOWN, Slabs, Walk, build};
use super::collapse::{Collapse, WIDTH};

/// A child is twice a node's index, or twice a leaf's plus this.
const LEAF: u32 = 1;
/// A child's key is the distance at which the line enters it, with its lane in place of these bits.
const LANE_BITS: u32 = WIDTH as u32 - 1;
/// The key of a child that is missed, or has had its turn.
const NO_KEY: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Node {
    /// For each axis, the children's lowest and highest coordinates.
    sides: [[[f32; WIDTH]; 2]; 3],
    children: [u32; WIDTH],
}

/// No line enters its boxes.
const EMPTY: Node =
    Node { sides: [[[f32::MAX; WIDTH], [f32::MIN; WIDTH]]; 3], children: [0; WIDTH] };

/// A node's children that wait for their turn.
#[derive(Clone, Copy, Default)]
pub(super) struct Waiting {
    keys: [u32; WIDTH],
    node: u32,
}

pub(super) struct WideBvh<T> {
    nodes: Box<[Node]>,
    leaves: Box<[T]>,
}

impl<T> WideBvh<T> {
    /// With one item in each leaf.
    pub fn new(boxed: impl Iterator<Item = (Aabb, T)>) -> Self {
        let (boxes, mut items): (Vec<_>, Vec<_>) = boxed.map(|(aabb, it)| (aabb, Some(it))).unzip();
        let leaf = |own: &[u32]| items[own[0] as usize].take().expect("it is in one leaf");
        Self::of_binary(&build(boxes, BvhBuildParams::fast_build()), 1, leaf)
    }

    /// `leaf` makes one of up to `per_leaf` primitives.
    pub fn of_binary(binary: &Bvh2, per_leaf: u32, mut leaf: impl FnMut(&[u32]) -> T) -> Self {
        let collapse = Collapse::new(binary, per_leaf);
        let (mut nodes, mut leaves, mut children) = (vec![EMPTY], Vec::new(), Vec::new());
        let mut waiting = Vec::from_iter(binary.nodes.first().map(|_| (0, 0)));
        while let Some((source, target)) = waiting.pop() {
            match collapse.is_leaf(source) {
                true => children.push(source),
                false => collapse.open(source, WIDTH, &mut children),
            }
            for (lane, index) in children.drain(..).enumerate() {
                let aabb = binary.nodes[index].aabb();
                for (axis, [min, max]) in nodes[target].sides.iter_mut().enumerate() {
                    (min[lane], max[lane]) = (aabb.min[axis], aabb.max[axis]);
                }
                nodes[target].children[lane] = if collapse.is_leaf(index) {
                    leaves.push(leaf(&collapse.primitives(index)));
                    (leaves.len() as u32 - 1) << 1 | LEAF
                } else {
                    waiting.push((index, nodes.len()));
                    nodes.push(EMPTY);
                    (nodes.len() as u32 - 1) << 1
                };
            }
        }
        Self { nodes: nodes.into(), leaves: leaves.into() }
    }

    /// Calls `visit` for the leaves that the line passes within the walk's reach, roughly from near
    /// to far.
    #[inline(always)]
    pub fn walk<S: Simd>(
        &self,
        simd: S,
        line: &Line,
        walk: &mut Walk,
        mut visit: impl FnMut(&T, &mut Walk),
    ) {
        // Most models place one mesh, and the level above has tested its box.
        if let [only] = &*self.leaves {
            return visit(only, walk);
        }
        let Some(Slabs { low, high, inverse }) = Slabs::new(line) else { return };
        let is_backward = inverse.cmplt(Vec3A::ZERO);
        let backward = is_backward.bitmask() as usize;
        let entering = Vec3A::select(is_backward, low, high).to_array();
        let leaving = Vec3A::select(is_backward, high, low).to_array();
        let (inward, outward) = ((inverse * ROUND_DOWN).to_array(), inverse.to_array());
        let lanes = u32x8::load_array(simd, std::array::from_fn(|lane| lane as u32));
        let no_keys = u32x8::splat(simd, NO_KEY);

        let (floor, mut index, mut reach) = (walk.height, 0, walk.limit());
        let mut height = floor;
        loop {
            let mut node = &self.nodes[index as usize];
            let (mut near, mut far) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, reach));
            for axis in 0..3 {
                let [first, last] = [backward >> axis & 1, !backward >> axis & 1];
                let first = f32x8::load_array_ref(simd, &node.sides[axis][first]);
                let last = f32x8::load_array_ref(simd, &node.sides[axis][last]);
                near = near.max((first - entering[axis]) * inward[axis]);
                far = far.min((last - leaving[axis]) * outward[axis]);
            }
            // The mask also takes the sign off a negative zero.
            let distances = near.bitcast::<u32x8<S>>() & (i32::MAX as u32 & !LANE_BITS);
            let is_entered = near.simd_le(far);
            let mut keys = is_entered.select(distances | lanes, no_keys);
            let mut left = is_entered.to_bitmask() as u32;
            loop {
                while left == 0 {
                    if height == floor {
                        walk.height = floor;
                        return;
                    }
                    height -= 1;
                    index = walk.waiting[height].node;
                    node = &self.nodes[index as usize];
                    keys = u32x8::load_array_ref(simd, &walk.waiting[height].keys);
                    left = keys.simd_le(reach.to_bits() | LANE_BITS).to_bitmask() as u32;
                }
                let mut lane = left.trailing_zeros();
                // Taking the least key keeps the order with far fewer branches than sorting.
                if !std::mem::take(&mut left).is_power_of_two() {
                    lane = keys.reduce_min();
                    if height == walk.waiting.len() {
                        walk.make_room();
                    }
                    let keys = keys.simd_eq(lane).select(no_keys, keys).to_array();
                    walk.waiting[height] = Waiting { keys, node: index };
                    height += 1;
                }
                let child = node.children[(lane & LANE_BITS) as usize];
                if child & LEAF == 0 {
                    index = child >> 1;
                    break;
                }
                walk.height = height;
                visit(&self.leaves[child as usize >> 1], walk);
                reach = walk.limit();
            }
        }
    }
}
