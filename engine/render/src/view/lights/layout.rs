//! Lights as shaders read them.

use glam::{UVec2, Vec2, Vec3, Vec4};
use sastrugi_layout::{shared_constants, shared_structs};
use sastrugi_scene::IesProfile;

shared_constants! {
    pub const NO_SHADOW_MAP: u32 = u32::MAX;
    pub const NO_PROFILE: u32 = u32::MAX;
    /// An IES table's steps from the nadir to the zenith, and around the axis.
    pub const PROFILE_RISE_STEPS: u32 = IesProfile::STEPS[0];
    pub const PROFILE_TURN_STEPS: u32 = IesProfile::STEPS[1];
    /// Slices of depth in the clustered list. The first and the last are open-ended.
    pub const LIGHT_SLICES: u32 = 128;
    /// The list for rays' hits starts with so many of its strongest lights, which every hit takes.
    pub const LEADING_LIGHTS: u32 = 8;
}

shared_structs! {
    /// A point or spot light that may reach into the camera's view.
    pub struct LightInfo {
        /// Along the world's axes.
        pub from_eye: Vec3,
        /// At most `FAR_AWAY`.
        pub range: f32,
        /// In candela.
        pub intensity: Vec3,
        pub radius: f32,
        /// The axis of a spot's cone; zero for a point light.
        pub direction: Vec3,
        /// Below -1 for a point light.
        pub cos_outer: f32,
        /// 1 over the difference in cosine across which the cone fades.
        pub cone_scale: f32,
        /// Or `NO_SHADOW_MAP`.
        pub shadow_map: u32,
        /// Its slot in the fog's shadow grids, or 0, below its mask, which lies as an instance's does.
        pub fog_slot_and_mask: u32,
        /// Where its IES table starts, or `NO_PROFILE`.
        pub profile: u32,
        /// A quaternion.
        pub profile_from_world: Vec4,
    }

    pub struct LightingFrame {
        /// Columns and rows.
        pub tiles: UVec2,
        /// A tile has 2 to the power of this many pixels along a side.
        pub tile_bits: u32,
        pub light_count: u32,
        /// The length of a tile's or a slice's row of bits, and of the summary that it starts with.
        pub row_words: u32,
        pub summary_words: u32,
        /// A depth's slice is `log2(depth) * slice_scale + slice_bias`.
        pub slice_scale: f32,
        pub slice_bias: f32,
        /// The cosine and sine of the panorama's turn about +Y.
        pub sky_turn: Vec2,
        /// The panorama's level whose texels are as large as pixels.
        pub backdrop_level: f32,
        pub last_reflection_level: f32,
        /// The squared sine of the sun's angular radius.
        pub sun_size2: f32,
        /// The same for its disc in the sky, or 0 for none.
        pub drawn_sun_size2: f32,
        /// It lies as an instance's does.
        pub sun_mask: u32,
        pub padding: u32,
    }
}
