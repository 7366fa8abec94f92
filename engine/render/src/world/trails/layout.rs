//! The trail map as shaders read it.

use glam::{IVec2, UVec2, Vec2};
use sastrugi_layout::{shared_constants, shared_structs};
use sastrugi_scene::snow;

shared_constants! {
    /// Texels along a side of a tile, and tiles along a side of a chunk.
    pub const TRAIL_TILE_SIDE: u32 = snow::TILE_SIDE as u32;
    pub const TRAIL_CHUNK_SIDE: u32 = 1 << snow::CHUNK_BITS;
    /// In tiles. It is a chunk wider than the window, so that no tile's neighbour wraps around.
    pub const TRAIL_TABLE_SIDE: u32 = (2 * snow::WINDOW_REACH as u32 + 2) * TRAIL_CHUNK_SIDE;
    pub const TRAIL_UNTOUCHED: u32 = snow::UNTOUCHED as u32;
    pub const TRAIL_NO_SOURCE: u32 = u32::MAX;

    /// A slot starts with 16 bits of clearance for each texel. These are where its other parts start:
    /// a word of the surface's shape for each texel,
    pub const TRAIL_SHAPES: u32 = TRAIL_TILE_SIDE * TRAIL_TILE_SIDE / 2;
    /// a word for each block of 4x4,
    pub const TRAIL_BLOCKS: u32 = TRAIL_SHAPES + TRAIL_TILE_SIDE * TRAIL_TILE_SIDE;
    /// and the last update that changed anything that hooks read of it.
    pub const TRAIL_REVISION: u32 = TRAIL_BLOCKS + TRAIL_TILE_SIDE * TRAIL_TILE_SIDE / 16;
    pub const TRAIL_SLOT_WORDS: u32 = TRAIL_REVISION + 4;

    pub const SNOW_PATCH_ORIGIN_BITS: u32 = snow::PATCH_ORIGIN_BITS;
}

shared_structs! {
    /// The head of the table. All zero is a map without trails.
    pub struct TrailMap {
        /// With `offset`, the X and Z of the centre of the window's first texel.
        pub cell: IVec2,
        pub offset: Vec2,
        /// The low bits of that texel's place in the world.
        pub first_texel: UVec2,
        /// Of the window, in texels.
        pub side: u32,
        /// The contact height in millimetres.
        pub ceiling: u32,
        pub texels_per_metre: f32,
        pub depth: f32,
        pub rim_height: f32,
        pub max_offset: f32,
        /// The last update in which any tile may have changed.
        pub revision: u32,
        pub padding: u32,
    }
}
