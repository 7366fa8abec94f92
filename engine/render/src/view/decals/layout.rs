//! Decals and their tiles as shaders read them.

use glam::{UVec2, Vec4};
use sastrugi_layout::{shared_constants, shared_structs};

shared_constants! {
    /// A workgroup paints a square with this many pixels along a side.
    pub const DECAL_TILE_SIDE: u32 = 8;
    /// A decal fades out over this share of its depth, at both ends.
    pub const DECAL_DEPTH_FADE: f32 = 0.1;
}

shared_structs! {
    pub struct DecalInfo {
        /// From the world's axes at the eye to its box, which runs from -0.5 to 0.5.
        pub rows: [Vec4; 3],
        /// Of colour, normal, roughness and emission, times its opacity.
        pub weights: Vec4,
        pub material: u32,
        /// Shifted to where an instance's flags have their mask.
        pub mask: u32,
        /// The cosines between which it fades in on a surface that turns toward it.
        pub least_facing: f32,
        pub full_facing: f32,
    }

    /// A tile that some decal may touch.
    pub struct DecalTile {
        pub place: UVec2,
        /// Its part of the list.
        pub first: u32,
        pub end: u32,
    }

    pub struct DecalConstants {
        /// Columns and rows.
        pub tiles: UVec2,
        pub word_count: u32,
        /// The pixels across which textures are filtered.
        pub footprint: f32,
        pub view: u32,
        pub most_in_tile: u32,
    }
}
