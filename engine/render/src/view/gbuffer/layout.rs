//! The sort by material, and shading, as shaders read them.

use glam::UVec3;
use sastrugi_layout::shared_structs;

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
        /// The most error that shadow pages allow their casters, in the camera's pixels.
        pub shadow_error_px: f32,
    }
}
