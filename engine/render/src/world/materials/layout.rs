//! Materials as shaders read them.

use glam::{UVec3, Vec2, Vec3, Vec4};
use sastrugi_layout::{shared_constants, shared_structs};

/// Every material has the material table's first so many textures. For the rest, see `optional.rs`.
pub const SLOTS_IN_RECORD: usize = 5;

shared_constants! {
    /// What can be wrong with a material's offset: longer than its `max_offset`, or NaN or infinite.
    pub const OFFSET_CLAMPED: u32 = 1;
    pub const OFFSET_NOT_FINITE: u32 = 2;

    pub const MATERIAL_OFFSET: u32 = 1 << 0;
    /// It drops pixels, by its hook or by its alpha.
    pub const MATERIAL_MASKED: u32 = 1 << 1;
    pub const MATERIAL_DEPTH_OFFSET: u32 = 1 << 2;
    pub const MATERIAL_TWO_SIDED: u32 = 1 << 3;
    /// Its alpha is dithered, and not compared with the cutoff.
    pub const MATERIAL_DITHERED: u32 = 1 << 4;
    /// Its base colour's alpha drops pixels, or blends them.
    pub const MATERIAL_ALPHA: u32 = 1 << 5;
    /// Its shading stores `Lobes` beside each point.
    pub const MATERIAL_LOBES: u32 = 1 << 6;
    /// It covers what lies behind it by its alpha.
    pub const MATERIAL_BLENDS: u32 = 1 << 7;
    /// It adds its light, times its alpha, and covers nothing.
    pub const MATERIAL_ADDS: u32 = 1 << 8;
    /// It has `transmission`, by its factor or by its `surface` hook.
    pub const MATERIAL_TRANSMITS: u32 = 1 << 9;
    /// Its `surface` hook decides how much shows through, which raster cannot know.
    pub const MATERIAL_HOOKED_OPACITY: u32 = 1 << 10;
    /// All its pixels are layers, so the G-buffer needs no room for its lobes.
    pub const MATERIAL_NEVER_OPAQUE: u32 = 1 << 11;
    /// With any of these it is transparent, and its programs are compiled with `IS_TRANSPARENT`.
    pub const MATERIAL_TRANSPARENT: u32 = MATERIAL_BLENDS | MATERIAL_ADDS | MATERIAL_TRANSMITS;
    /// With any of these it stays so where its mask is off.
    pub const MATERIAL_ALWAYS_TRANSPARENT: u32 =
        MATERIAL_ADDS | MATERIAL_TRANSMITS | MATERIAL_HOOKED_OPACITY;

    /// What a hook reads that can change while its material and its instance's transform do not.
    pub const READS_TIME: u32 = 1 << 0;
    pub const READS_FRAME_INDEX: u32 = 1 << 1;
    pub const READS_INSTANCE_DATA: u32 = 1 << 2;
    pub const READS_CAMERA: u32 = 1 << 3;
    pub const READS_SUN: u32 = 1 << 4;
    pub const READS_TERRAIN: u32 = 1 << 5;
    pub const READS_TRAILS: u32 = 1 << 6;

    pub const SLOT_BASE_COLOR: u32 = 0;
    pub const SLOT_METALLIC_ROUGHNESS: u32 = 1;
    pub const SLOT_NORMAL: u32 = 2;
    pub const SLOT_OCCLUSION: u32 = 3;
    pub const SLOT_EMISSIVE: u32 = 4;
    pub const NO_TEXTURE: u32 = u32::MAX;
}

shared_structs! {
    /// One of a material's standard textures.
    pub struct TextureSlot {
        /// The columns of the UV transform.
        pub linear: Vec4,
        pub translation: Vec2,
        /// In the texture table, or `NO_TEXTURE`.
        pub index: u32,
        pub uv_set: u32,
    }

    pub struct MaterialInfo {
        pub slots: [TextureSlot; SLOTS_IN_RECORD],
        pub base_color: Vec4,
        pub emissive: Vec3,
        pub metallic: f32,
        pub roughness: f32,
        pub normal_scale: f32,
        pub occlusion_strength: f32,
        pub alpha_cutoff: f32,
        /// 0 without an offset hook.
        pub max_offset: f32,
        pub flags: u32,
        /// Its raster bin while any of its hooks is on.
        pub bin: u32,
        /// Its shading program.
        pub program: u32,
        /// Where its parameter words start, now and a frame ago.
        pub params: u32,
        pub previous_params: u32,
        pub translucency: f32,
        pub padding: u32,
        /// Of the offset, the mask and the depth offset: a hash of its code and values, and a byte of
        /// `READS_` bits.
        pub hook_hashes: UVec3,
        pub hook_reads: u32,
    }
}
