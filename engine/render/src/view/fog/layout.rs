//! Fog as shaders read it.

use glam::{UVec3, Vec2, Vec3, Vec4};
use sastrugi_layout::{shared_constants, shared_structs};

use crate::core::layout::Pose;

shared_constants! {
    /// Slices are evenly spaced in the logarithm of the depth plus this many metres.
    pub const SLICE_OFFSET: f32 = 2.0;
    /// The slices that share a word of each mask, and a thread of injection.
    pub const CHUNK_SLICES: u32 = 32;
    /// The lights toward which shadow grids hold the optical depth.
    pub const SUN_SLOT: u32 = 0;
    pub const SKY_SLOT: u32 = 1;
    pub const FIRST_LAMP_SLOT: u32 = 2;
    pub const MAX_SHADOW_LAMPS: u32 = 14;
    /// Froxels up to this many slices behind all that their pixels show can still be read.
    pub const HIDDEN_SLICES: f32 = 2.0;
    /// As `FogFrame::turn`: every froxel is lit.
    pub const NO_TURNS: u32 = u32::MAX;
    /// No history is kept where the light has changed by 1 over this.
    pub const STALENESS_GAIN: f32 = 3.0;
}

shared_structs! {
    pub struct FogFrame {
        /// Both without the jitter of anti-aliasing.
        pub pose: Pose,
        pub previous_pose: Pose,
        /// From the eye, and the range.
        pub shadow_lamps: [Vec4; MAX_SHADOW_LAMPS as usize],
        /// From where the eye was to where it is.
        pub eye_shift: Vec3,
        /// 0 where there is no history.
        pub history_weight: f32,
        /// In froxels.
        pub size: UVec3,
        pub pixel_size: f32,
        /// Where in each froxel this frame samples, from 0 to 1.
        pub jitter: Vec3,
        pub hook_jitter: f32,
        /// The same for froxels that take turns, and the low bits of the slices whose turn it is.
        pub turn_jitter: Vec3,
        pub turn: u32,
        pub air_albedo: Vec3,
        pub air_extinction: f32,
        /// The size of the image in which the shadow grids lie one behind another.
        pub shadow_atlas: UVec3,
        /// The first so many volumes have one.
        pub shadow_grids: u32,
        /// The froxel at which the image of the volumes' media starts.
        pub media_origin: UVec3,
        pub volume_count: u32,
        pub air_falloff: f32,
        pub air_anisotropy: f32,
        /// Above the height fog's own.
        pub eye_height: f32,
        /// The slices up to the view distance.
        pub near_slices: f32,
        /// Of those, and of the slices beyond them.
        pub octaves_per_slice: Vec2,
        /// This frame's exposure over the last one's.
        pub exposure_change: f32,
        pub shadow_slots: u32,
        pub lamp_changes: u32,
        /// A slice's turn comes once in so many frames: 2 or 4. They double where it is hidden, and halve
        /// beside a surface.
        pub turn_frames: u32,
        /// By how much anti-aliasing shifts the picture against `pose`.
        pub shift_px: Vec2,
    }

    /// The surfaces in the pixels that read a column of froxels. Depths are at most `FAR_AWAY`.
    pub struct FogColumn {
        /// The centre of the pixel in which this frame samples the column, and of the deepest one.
        pub sampled_pixel: Vec2,
        pub farthest_pixel: Vec2,
        pub sampled_depth: f32,
        pub farthest_depth: f32,
        pub nearest_depth: f32,
        /// Volumes from this slice on are behind those surfaces.
        pub volumes_end: f32,
        pub center_depth: f32,
        pub padding: u32,
    }

    /// A volume in the camera's view.
    pub struct VolumeInfo {
        /// From the eye's place in the world to metres from the centre, along the box's axes.
        pub rows: [Vec4; 3],
        pub half_size: Vec3,
        pub extinction: f32,
        pub albedo: Vec3,
        pub anisotropy: f32,
        pub emissive: Vec3,
        pub multiple_scattering: f32,
        /// The froxels around it.
        pub first_froxel: UVec3,
        /// In the texture table, or `NO_TEXTURE`.
        pub texture: u32,
        pub last_froxel: UVec3,
        /// In metres.
        pub texel_size: f32,
        /// Of its shadow grid.
        pub nodes: UVec3,
        pub first_node_z: u32,
        pub node_spacing: f32,
        /// Where its material's parameter words start.
        pub params: u32,
        /// Whether more than its light must be averaged over frames.
        pub varies: u32,
        pub padding: u32,
    }

    /// A lamp as it was before a change, or as it is after one.
    pub struct LampChange {
        pub from_eye: Vec3,
        pub range: f32,
        /// As in `LightInfo`.
        pub direction: Vec3,
        pub cos_outer: f32,
        /// The sum of its candela in red, green and blue.
        pub brightness: f32,
        /// In metres.
        pub moved: f32,
        /// How much all else has changed, from 0 to 1.
        pub altered: f32,
        pub padding: u32,
    }
}
