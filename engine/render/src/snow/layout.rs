//! Changes to the trail map as shaders read them.

use glam::{IVec3, UVec2, Vec2};
use sastrugi_layout::shared_structs;

shared_structs! {
    pub struct TrailConstants {
        /// Counts the frames that change the map, from 1.
        pub update: u32,
        /// The millimetres that have filled in since the last.
        pub filled: u32,
    }

    pub struct TrailLoad {
        /// The tile's slot plus one.
        pub entry: u32,
        /// The index of the host's texels, or `TRAIL_NO_SOURCE`.
        pub source: u32,
        /// Whether the slot holds nothing yet.
        pub is_new: u32,
        /// Whether a tile beside it has filled in and gone, and may have left a rim here.
        pub lost_neighbour: u32,
    }

    /// One tile of a capture.
    pub struct TrailPress {
        /// That of its view, whose depths are heights above `cell.y`.
        pub cell: IVec3,
        /// The tile's slot plus one, or 0.
        pub entry: u32,
        /// The X and Z of its first texel's centre, from `cell`.
        pub offset: Vec2,
        /// Where that texel lies in the pool of depth pages.
        pub in_pool: UVec2,
        /// The texels that take prints, inclusive.
        pub first: UVec2,
        pub last: UVec2,
    }
}
