//! What goes back to the host, as shaders write it.

use glam::{UVec2, Vec2};
use sastrugi_layout::shared_structs;

shared_structs! {
    pub struct ExportConstants {
        /// Device depth is `x + y / depth` in perspective, and else `x + y * depth`.
        pub depth_map: Vec2,
        /// The index of the view's first pixel in the picture, and the picture's width.
        pub first_texel: u32,
        pub row_texels: u32,
    }

    /// The part of a rectangle that lies in one view, in the picture's pixels.
    pub struct PickRectangle {
        pub first: UVec2,
        pub size: UVec2,
        pub view_origin: UVec2,
        /// The views that lie over this one.
        pub cover_count: u32,
        pub padding: u32,
    }

    pub struct PickResult {
        pub instance_id: u32,
        pub material: u32,
        pub depth: f32,
    }
}
