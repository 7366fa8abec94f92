//! What the shaders of every layer share.

use glam::{DVec3, IVec3, Mat4, UVec3, Vec2, Vec3};
use sastrugi_layout::{shared_constants, shared_structs};
use sastrugi_scene::DebugView;

shared_constants! {
    /// Threads in a workgroup that goes through a list.
    pub const LIST_GROUP_SIZE: u32 = 64;
    /// The fewest workgroups along one dimension that a device may be limited to.
    pub const MAX_GROUPS: u32 = 65_535;
    /// As many jobs as push constants hold; see `jobs.rs`.
    pub const JOBS_PER_DISPATCH: u32 = 8;
    /// Stands for an infinite distance, and survives arithmetic.
    pub const FAR_AWAY: f32 = 1e30;
    /// The largest value of a 16-bit float.
    pub const HALF_MAX: f32 = 65504.0;

    pub const PI: f32 = std::f32::consts::PI;
    pub const PATH_COMPUTE: u32 = 0;
    pub const PATH_MESH: u32 = 1;
    pub const PATH_VERTEX: u32 = 2;

    pub const VIEW_LIT: u32 = DebugView::Lit as u32;
    pub const VIEW_NORMALS: u32 = DebugView::Normals as u32;
    pub const VIEW_TRIANGLES: u32 = DebugView::Triangles as u32;
    pub const VIEW_CLUSTERS: u32 = DebugView::Clusters as u32;
    pub const VIEW_INSTANCES: u32 = DebugView::Instances as u32;
    pub const VIEW_LOD: u32 = DebugView::Lod as u32;
    pub const VIEW_RASTER_PATH: u32 = DebugView::RasterPath as u32;
    pub const VIEW_RASTER_BINS: u32 = DebugView::RasterBins as u32;
    pub const VIEW_TRANSPARENCY: u32 = DebugView::Transparency as u32;
    pub const VIEW_OVERDRAW: u32 = DebugView::Overdraw as u32;
    pub const VIEW_MOTION: u32 = DebugView::Motion as u32;
    pub const VIEW_TEXTURE_LEVELS: u32 = DebugView::TextureLevels as u32;
}

shared_structs! {
    /// Where a view is and how it projects: `pixel = xy * focal_px / divisor + center_px`.
    pub struct Pose {
        /// A rotation only.
        pub view_from_world: Mat4,
        pub cell: IVec3,
        /// Whether the divisor is the depth, or 1.
        pub perspective: u32,
        /// The eye, from `cell`.
        pub offset: Vec3,
        pub near: f32,
        pub focal_px: Vec2,
        pub center_px: Vec2,
    }

    /// A list's length, and the indirect dispatch that covers it.
    pub struct WorkQueue {
        pub groups: UVec3,
        /// Goes on counting when the list is full.
        pub count: u32,
    }
}

/// Splits a position into whole metres, which shaders subtract exactly, and the rest.
#[inline]
pub fn split_position(position: DVec3) -> (IVec3, Vec3) {
    // `round` would be three calls of a library.
    let cell = (position + DVec3::splat(0.5).copysign(position)).as_ivec3();
    (cell, (position - cell.as_dvec3()).as_vec3())
}
