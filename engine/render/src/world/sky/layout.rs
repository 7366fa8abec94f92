//! The sky's light as shaders read it.

use glam::{Vec2, Vec4};
use sastrugi_layout::{shared_constants, shared_structs};

shared_constants! {
    pub const SKY_HARMONICS: u32 = 9;
    pub const MAX_REFLECTION_LEVELS: u32 = 6;
}

shared_structs! {
    /// What is known of a panorama's light as a whole.
    pub struct SkyLight {
        /// Of the irradiance, for `harmonics_of`.
        pub coefficients: [Vec4; SKY_HARMONICS as usize],
        /// The radiance that 1 stands for in the reflections, so that they fit in half floats.
        pub reflection_unit: f32,
        pub padding: f32,
        pub more_padding: Vec2,
    }

    pub struct ReflectionConstants {
        pub level: u32,
        pub width: u32,
        /// The level over the last level.
        pub level_share: f32,
        pub samples: u32,
    }
}
