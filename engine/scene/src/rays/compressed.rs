//! The BVH that shaders walk: eight children to a node of 80 bytes, as Ylitie, Karras and Laine lay it
//! out (2017).

use glam::DVec3;
use obvhs::BvhBuildParams;
use obvhs::cwbvh::bvh2_to_cwbvh::bvh2_to_cwbvh;
use obvhs::cwbvh::node::CwBvhNode;

use super::bvh::{build, enclose};

/// A compressed wide BVH, whose root comes first. It has no nodes if it has no primitives.
#[derive(Clone, Debug, Default)]
pub struct CompressedBvh {
    nodes: Vec<CwBvhNode>,
    /// The indices of its primitives, in the order in which its leaves count them.
    pub order: Vec<u32>,
}

impl CompressedBvh {
    /// Over boxes, with up to `per_leaf` in a leaf, which is 1 to 3. A hasty one is for one frame.
    pub fn new(boxes: impl Iterator<Item = [DVec3; 2]>, per_leaf: u32, is_hasty: bool) -> Self {
        let effort =
            if is_hasty { BvhBuildParams::fastest_build() } else { BvhBuildParams::fast_build() };
        let binary = build(boxes.map(enclose).collect(), effort);
        let wide = bvh2_to_cwbvh(&binary, per_leaf, true, false);
        Self { nodes: wide.nodes, order: wide.primitive_indices }
    }

    /// How many nodes it has.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Its nodes, for lists in which they and its primitives start at these indices.
    pub fn nodes_at(&self, first_node: u32, first_primitive: u32) -> Vec<[u32; 20]> {
        let moved = self.nodes.iter().map(|node| CwBvhNode {
            child_base_idx: node.child_base_idx + first_node,
            primitive_base_idx: node.primitive_base_idx + first_primitive,
            ..*node
        });
        moved.map(bytemuck::cast).collect()
    }
}
