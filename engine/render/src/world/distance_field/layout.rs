//! The distance field as shaders read it.

use glam::{IVec3, Vec3};
use sastrugi_layout::{shared_constants, shared_structs};

shared_constants! {
    /// Each level's voxels are twice as wide as the last one's.
    pub const FIELD_LEVELS: u32 = 5;
    /// A level's voxels along X and Z, and along Y. Both are powers of two.
    pub const FIELD_SIDE: u32 = 128;
    pub const FIELD_HEIGHT: u32 = 64;
    /// Voxels along the side of a tile, by which levels scroll and are seeded again.
    pub const TILE_VOXELS: u32 = 16;
    pub const TILE_WORDS: u32 = FIELD_SIDE * FIELD_HEIGHT * FIELD_SIDE / TILE_VOXELS.pow(3) / 32;
    /// Voxels from one probe of the sky's visibility to the next.
    pub const PROBE_VOXELS: u32 = 4;
}

shared_structs! {
    pub struct FieldLevel {
        /// The lowest one, from the eye.
        pub corner: Vec3,
        pub voxel_size: f32,
        /// Where the seed of the first voxel lies.
        pub wrap: IVec3,
        pub padding: u32,
    }

    /// What one round of seeding does to a level.
    pub struct SeedLevel {
        /// The voxels around all dirty tiles.
        pub dirty_first: IVec3,
        /// Threads that share an instance's groups.
        pub slices: u32,
        pub dirty_last: IVec3,
        pub padding: u32,
        /// A bit for each tile, with X running fastest.
        pub dirty_tiles: [u32; TILE_WORDS as usize],
    }

    pub struct SeedRound {
        pub levels: [SeedLevel; FIELD_LEVELS as usize],
        /// It takes the clusters whose hash, modulo `parts`, is `part`.
        pub part: u32,
        pub parts: u32,
        pub padding: [u32; 2],
    }

    pub struct FieldFrame {
        pub levels: [FieldLevel; FIELD_LEVELS as usize],
        pub reach: f32,
        pub padding: u32,
        pub more_padding: u32,
        pub last_padding: u32,
    }

    /// One axis of one level.
    pub struct SpreadJob {
        /// The voxels that are written.
        pub first: IVec3,
        pub level: u32,
        pub last: IVec3,
        /// In voxels.
        pub reach_squared: i32,
        /// The stretch of each line that is read.
        pub read_first: i32,
        pub read_last: i32,
        /// Where the level lies in the buffer that holds the axes so far, in voxels.
        pub first_nearest: u32,
        pub padding: u32,
    }
}
