//! Triangles, lines and outlines as shaders read them.

use glam::{Vec2, Vec4};
use sastrugi_layout::shared_structs;

shared_structs! {
    pub struct FlatVertex {
        /// In clip space.
        pub position: Vec2,
        pub uv: Vec2,
        /// Four bytes of sRGB and alpha.
        pub color: u32,
        pub padding: u32,
    }

    pub struct FlatDraw {
        /// In the texture table, or `NO_TEXTURE`.
        pub texture_index: u32,
        /// Whether sampling it gives linear light, rather than what is to be shown.
        pub texture_is_linear: u32,
        pub is_premultiplied: u32,
    }

    /// What a view shows of a line.
    pub struct LineInfo {
        /// Linear.
        pub color: Vec4,
        /// In pixels, without jitter.
        pub from: Vec2,
        pub to: Vec2,
        /// Of both ends. 0 passes every depth test.
        pub depths: Vec2,
        pub width: f32,
        pub padding: u32,
    }

    pub struct LineConstants {
        pub jitter_px: Vec2,
        /// How far a drawn surface may lie from its source.
        pub pixel_error: f32,
        pub padding: u32,
    }

    pub struct OutlineConstants {
        /// Linear.
        pub color: Vec4,
        pub width: f32,
        /// Whether the distances are written for the next frame, and hold the last one's.
        pub keeps_history: u32,
        pub has_history: u32,
        pub padding: u32,
    }
}
