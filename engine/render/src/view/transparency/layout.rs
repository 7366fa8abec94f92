//! What the passes over layers share with their shaders.

use glam::UVec4;
use sastrugi_layout::{shared_constants, shared_structs};

shared_constants! {
    /// The last is 1,024 times smaller than the picture along a side.
    pub const MAX_BLUR_LEVELS: u32 = 10;
}

shared_structs! {
    pub struct BlurState {
        /// Each level's dispatch, which is empty until a layer asks for it, and then its first texel.
        pub commands: [UVec4; MAX_BLUR_LEVELS as usize],
        /// That of the farthest layer which blurs, as the bits of a float.
        pub farthest_depth: u32,
        pub level_count: u32,
        pub padding: [u32; 2],
    }

    pub struct CompositeConstants {
        pub has_motion: u32,
        pub has_veils: u32,
        pub has_coverage: u32,
        /// Whether the picture shows the sky as it is, neither left out nor behind fog.
        pub shows_open_sky: u32,
    }
}
