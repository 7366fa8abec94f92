//! The constants of the passes that follow lighting.

use glam::{UVec2, Vec2};
use sastrugi_layout::shared_structs;

shared_structs! {
    pub struct AccumulateConstants {
        /// This frame's share of the mean.
        pub frame_share: f32,
        /// The mean's share of the picture.
        pub mean_share: f32,
    }

    pub struct BloomConstants {
        /// Of the level that is written.
        pub size: UVec2,
        /// From a texel's centre to each of its four samples, in UV.
        pub spread: Vec2,
        /// On the way up: how much of the level is kept.
        pub own_share: f32,
    }

    pub struct DisplayConstants {
        pub size: UVec2,
        pub view: u32,
        /// Whether the tone mapper is AgX.
        pub agx: u32,
        /// The glow's share of the picture.
        pub bloom: f32,
    }
}
