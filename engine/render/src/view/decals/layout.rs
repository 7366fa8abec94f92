//! Decals and their tiles as shaders read them.

use glam::{UVec2, UVec4, Vec4};
use sastrugi_layout::{shared_constants, shared_structs};

shared_constants! {
    /// A workgroup paints a square with this many pixels along a side.
    pub const DECAL_TILE_SIDE: u32 = 8;
    /// A decal fades out over this share of its depth, at both ends.
    pub const DECAL_DEPTH_FADE: f32 = 0.1;
}

/// As many as a tile has room for.
pub const MAX_IN_VIEW: usize = 4 * 32 * 32;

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
        /// A bit for each word of 32 decals that holds one which does.
        pub words: UVec4,
        pub place: UVec2,
        pub padding: UVec2,
    }

    pub struct DecalConstants {
        /// Columns and rows.
        pub tiles: UVec2,
        pub word_count: u32,
        /// The pixels across which textures are filtered.
        pub footprint: f32,
        pub view: u32,
        pub padding: u32,
    }
}
