//! The sort by material, and shading, as shaders read them.

use glam::UVec3;
use sastrugi_layout::{shared_constants, shared_structs};

shared_constants! {
    /// A workgroup of shading has as many pixels as a square with this side.
    pub const SHADE_TILE_SIDE: u32 = 8;
    pub const SHADE_GROUP_SIZE: u32 = SHADE_TILE_SIDE * SHADE_TILE_SIDE;
    /// In an entry of the pixel list: the rest is a layer's slot, and no pixel.
    pub const LISTED_LAYER: u32 = 1 << 31;
}

shared_structs! {
    /// A material's part of the pixel list.
    pub struct PixelRange {
        /// Its count of pixels, then its start, and at last its end.
        pub end: u32,
        /// Counted from the start of its program's batch.
        pub first_group: u32,
    }

    /// The workgroups of one shading program.
    pub struct ShadeBatch {
        pub command: UVec3,
        pub groups: u32,
        pub first_group: u32,
        pub padding: [u32; 3],
    }

    pub struct ShadeConstants {
        pub view: u32,
        pub program: u32,
        /// The most error that shadow pages allow their casters, in the camera's pixels. Negative for a
        /// view without shadows.
        pub shadow_error_px: f32,
        /// If the world draws with one material alone, pixels are not sorted. Else `NO_MATERIAL`.
        pub only_material: u32,
    }
}
