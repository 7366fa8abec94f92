//! Cooked geometry as shaders read it.
//!
//! Every length here is in steps of the mesh's grid, measured from the grid's origin.
//!
//! A *group* is a set of clusters that were simplified together, and is a leaf of the hierarchy.
//! A cluster is drawn when its group's error is too large to accept and its own error is not. The
//! clusters made from a group carry that group's error and sphere bit for bit, so the two sides of
//! a cut always agree.
//!
//! A decoded page is an array of [`Cluster`] headers followed by the clusters' data, and is a
//! multiple of 64 bytes long. A cluster's data starts on 8 bytes and holds, in 32-bit words:
//!
//! | stream | words | content |
//! |---|---|---|
//! | positions | 2 per vertex | x, y and z in 21 bits each, from bit 0 of the 64 |
//! | UV sets | 2 per vertex and set | two `f32`; one whole set after another |
//! | colours | 2 per vertex | linear RGBA as 16-bit unorm |
//! | triangles | 1 per triangle | three 8-bit vertex indices, from bit 0 |
//! | normals | 1 per vertex | octahedral (folded about z = 0), two 16-bit snorm |
//! | tangents | 1 per vertex | the same; bit 0 is set when the bitangent's sign is negative |
//!
//! In a mesh with a skin or morph targets, each header *links* to a block at the page's end:
//!
//! | part | words | content |
//! |---|---|---|
//! | counts | 1 | of shares, and from bit 16 of each vertex's influences |
//! | longest move | 1 | of any delta, as `f32` in morph steps; 0 without deltas |
//! | shares | 2 per joint | a [`Share`](crate::animation::Share) |
//! | influences | so many per vertex | a joint, and from bit 16 its weight; heaviest first |
//! | starts | 1 per vertex, and 1 | only with deltas: where each vertex's start, from the block's start |
//! | deltas | 4 each, on 8 bytes | a move as a position, plus 2²⁰; the target and a normal's change in 16 bits each |

use glam::{Vec3, Vec4};
use sastrugi_layout::{shared_constants, shared_structs};

shared_constants! {
    /// The most triangles in a cluster.
    pub const MAX_CLUSTER_TRIANGLES: u32 = 128;
    /// The most vertices in a cluster.
    pub const MAX_CLUSTER_VERTICES: u32 = 128;
    /// Bits in each coordinate of a position.
    pub const POSITION_BITS: u32 = 21;
    /// The error of a group that has no coarser form.
    pub const ROOT_ERROR: f32 = 1e30;
    /// Stands for no page.
    pub const NO_PAGE: u32 = u32::MAX;
    /// In [`Cluster::counts`]: where the 8 bits of the triangle count start. The vertex count is below.
    pub const CLUSTER_TRIANGLES_SHIFT: u32 = 8;
    /// In [`Cluster::counts`]: where the 3 bits of the number of UV sets start.
    pub const CLUSTER_UV_SETS_SHIFT: u32 = 16;
    /// In [`Cluster::counts`]: the cluster has normals.
    pub const CLUSTER_HAS_NORMALS: u32 = 1 << 19;
    /// In [`Cluster::counts`]: the cluster has tangents, and normals too.
    pub const CLUSTER_HAS_TANGENTS: u32 = 1 << 20;
    /// In [`Cluster::counts`]: the cluster has colours.
    pub const CLUSTER_HAS_COLORS: u32 = 1 << 21;
    /// A cluster's link starts at this bit of [`Cluster::data`],
    pub const CLUSTER_LINK_LOW_SHIFT: u32 = 16;
    /// and goes on from this one of [`Cluster::counts`].
    pub const CLUSTER_LINK_HIGH_SHIFT: u32 = 22;
    /// The sum of a skinned vertex's weights.
    pub const FULL_WEIGHT: u32 = 0xffff;
    /// What stands for 1 in a morph target's change of a normal.
    pub const NORMAL_DELTA_STEPS: f32 = 8192.0;
}

/// The most bytes in a decoded page, before the blocks that its clusters link to,
pub const MAX_PAGE_BYTES: usize = 256 << 10;
/// and with them.
pub const MAX_DEFORMED_PAGE_BYTES: usize = 32 << 20;
/// Every link is below this.
pub const LINK_END: u32 = 1 << (64 - CLUSTER_LINK_LOW_SHIFT - CLUSTER_LINK_HIGH_SHIFT);
/// The most clusters below one node. A larger group is several nodes with one error and sphere.
pub const MAX_GROUP_CLUSTERS: u32 = 32;
/// The most children of a branch.
pub const MAX_NODE_CHILDREN: u32 = 8;
/// The most nodes on a path from a level's root to a group.
pub const MAX_DEPTH: u32 = 12;
/// The most levels in a mesh.
pub const MAX_LEVELS: u32 = 64;
/// Words in a [`Cluster`].
pub const HEADER_WORDS: usize = size_of::<Cluster>() / 4;

shared_structs! {
    /// A patch of triangles with one material.
    pub struct Cluster {
        /// The centre of the box around its vertices.
        pub center: Vec3,
        /// The error of the group that it was made from; 0 for source triangles.
        pub error: f32,
        /// Half the size of the box.
        pub extent: Vec3,
        /// The length of its longest edge, rounded up.
        pub max_edge: f32,
        /// The sphere of the group that it was made from: centre and radius.
        pub lod_sphere: Vec4,
        /// Words from the start of this header to its data, below the link.
        pub data: u32,
        /// Vertex and triangle counts, and which attributes it has.
        pub counts: u32,
        /// Index into the model's materials.
        pub material: u32,
        /// The page of the group that it was made from; [`NO_PAGE`] for source triangles.
        pub finer_page: u32,
    }

    /// A group of clusters, or a branch above up to eight nodes.
    pub struct Node {
        /// The centre of the box around every cluster below.
        pub center: Vec3,
        /// A group: the error of its simplified form, above 0 and no less than any of its clusters'.
        /// A branch: the largest error below.
        pub error: f32,
        /// Half the size of the box.
        pub extent: Vec3,
        /// A group: the page that holds all its clusters. A branch: [`NO_PAGE`].
        pub page: u32,
        /// Encloses every sphere below, with room for rounding: centre and radius.
        pub lod_sphere: Vec4,
        /// The first cluster's index in its page, or the first child's among the mesh's nodes.
        pub first: u32,
        /// How many clusters or children follow from `first`.
        pub count: u32,
        /// In a mesh that sways, its [`Anchor`](crate::wind::Anchor)'s branch. On the device, a
        /// skinned mesh's node has the place of its shares here.
        pub branch: u32,
        /// And that anchor's slack.
        pub slack: f32,
    }

    /// The groups of one round of simplification. Culling starts at the levels that can matter.
    pub struct Level {
        /// The node above all of this level's groups, or its only group.
        pub root: u32,
        /// The largest error of a group in this level or any finer one.
        pub max_error: f32,
        /// The smallest error of a cluster in this level's groups.
        pub min_cluster_error: f32,
    }
}

impl Cluster {
    /// The header at an index in a decoded page.
    pub fn in_page(words: &[u32], index: u32) -> Self {
        let header = &words[index as usize * HEADER_WORDS..][..HEADER_WORDS];
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(header))
    }

    /// Words from the start of this header to its data.
    pub fn data_offset(&self) -> usize {
        (self.data & ((1 << CLUSTER_LINK_LOW_SHIFT) - 1)) as usize
    }

    /// Where its deformation lies: for a skin or morph targets, in words from this header.
    pub fn link(&self) -> u32 {
        self.data >> CLUSTER_LINK_LOW_SHIFT
            | self.counts >> CLUSTER_LINK_HIGH_SHIFT << (32 - CLUSTER_LINK_LOW_SHIFT)
    }

    /// For a header that has no link.
    pub fn set_link(&mut self, link: u32) {
        self.data |= link << CLUSTER_LINK_LOW_SHIFT;
        self.counts |= link >> (32 - CLUSTER_LINK_LOW_SHIFT) << CLUSTER_LINK_HIGH_SHIFT;
    }
}

/// The sphere of a cluster of source triangles.
pub fn sphere_around_box(min: Vec3, max: Vec3) -> Vec4 {
    ((min + max) / 2.0).extend(min.distance(max) / 2.0)
}

/// Whether a grid can have this step: a power of two from 2⁻⁶⁰ to 2⁶⁰.
pub fn is_grid_step(step: f64) -> bool {
    let largest = (1u64 << 60) as f64;
    (1.0 / largest..=largest).contains(&step) && step.to_bits() << 12 == 0
}

pub(crate) fn is_sphere(sphere: Vec4) -> bool {
    sphere.is_finite() && sphere.w >= 0.0
}
