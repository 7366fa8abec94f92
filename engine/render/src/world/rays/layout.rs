//! The ray scene as shaders read it. Its space has the world's axes, and a whole-metre origin near the eye.

use glam::{IVec3, UVec2, Vec3, Vec4};
use sastrugi_layout::{shared_constants, shared_structs};

shared_constants! {
    /// What a ray meets: instances that the view draws, or those that cast shadows.
    pub const RAY_SEES: u32 = 1;
    pub const RAY_IS_SHADOWED: u32 = 2;
    /// Stands for no root.
    pub const NO_NODE: u32 = u32::MAX;
    /// The origin's coordinates are multiples of so many metres.
    pub const RAY_ORIGIN_STEP: u32 = 64;
}

shared_structs! {
    /// Its corners are on its mesh's grid.
    pub struct RayTriangle {
        pub first: Vec3,
        /// The address of its cluster among the ray scene's own copies.
        pub cluster: u32,
        pub second: Vec3,
        /// Its index in that cluster, below the model's own material in the upper half.
        pub index_and_material: u32,
        pub third: Vec3,
        /// The cluster's, in grid steps.
        pub error: f32,
    }

    /// One mesh of an instance, as the host has chosen it.
    pub struct RayLeaf {
        pub slot: u32,
        /// It counts until its instance changes after this frame.
        pub frame: u32,
        /// Of its mesh's BVH.
        pub root: u32,
        pub first_triangle: u32,
        /// The address of its mesh's acceleration structure.
        pub structure: UVec2,
    }

    /// The same, as rays need it.
    pub struct RayInstance {
        /// From the ray scene's space to the mesh's grid.
        pub rows: [Vec4; 3],
        pub root: u32,
        /// The `RAY_` bits of the rays that meet it.
        pub mask: u32,
        pub slot: u32,
        pub first_triangle: u32,
    }

    pub struct RaySceneInfo {
        pub origin: IVec3,
        pub leaf_count: u32,
        /// Of the BVHs over still instances and over those that have changed lately.
        pub roots: UVec2,
        /// The address of the acceleration structure over both.
        pub structure: UVec2,
        /// As a view's `instance_mask`.
        pub instance_mask: u32,
        pub padding: u32,
        /// The address of any one mesh's structure, for leaves that are off.
        pub any_mesh: UVec2,
    }
}
