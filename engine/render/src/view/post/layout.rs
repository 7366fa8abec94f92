//! The constants of the passes that follow lighting.

use glam::{UVec2, Vec2};
use sastrugi_layout::{shared_constants, shared_structs};

shared_constants! {
    /// Each level of bloom weighs this much less than the one before it.
    pub const BLOOM_FALLOFF: f32 = 0.7;
}

shared_structs! {
    pub struct BloomConstants {
        /// Of the level that is written.
        pub size: UVec2,
        /// The size of a texel of the level that is read, in UV.
        pub source_texel: Vec2,
        /// On the way up: how much of the level is kept.
        pub own_share: f32,
    }

    pub struct BloomTipConstants {
        /// Of the first level.
        pub size: UVec2,
        /// The size of a texel of the level before that, in UV.
        pub source_texel: Vec2,
        pub level_count: u32,
    }

    pub struct DisplayConstants {
        pub size: UVec2,
        pub glow_uv_per_pixel: Vec2,
        pub view: u32,
        /// Whether the tone mapper is AgX.
        pub agx: u32,
        /// The glow's share of the picture.
        pub bloom: f32,
    }
}
