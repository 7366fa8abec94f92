//! The world as shaders read it.

use glam::{IVec3, UVec2, UVec4, Vec2, Vec3, Vec4};
use sastrugi_layout::{shared_constants, shared_structs};

use crate::core::layout::LIST_GROUP_SIZE;

shared_constants! {
    /// The most instances in a cell: a workgroup's worth.
    pub const CELL_CAPACITY: u32 = LIST_GROUP_SIZE;
    /// The share of its distance over which a hook fades out.
    pub const HOOK_FADE_SHARE: f32 = 0.2;
    /// The bits that hold a material's index where it shares a word.
    pub const MATERIAL_MASK: u32 = 0xffff;
    pub const NO_MATERIAL: u32 = MATERIAL_MASK;
    /// In the pool, a cluster's `material` is the scene's, with the cluster's level from this bit on.
    pub const CLUSTER_LEVEL_SHIFT: u32 = 16;
    /// An impostor has this many views along a side of the octahedron, and texels along a view's.
    pub const IMPOSTOR_VIEWS: u32 = 16;
    pub const IMPOSTOR_SIDE: u32 = 16;
    /// Its texels name one of this many clusters and a triangle of that, in these bits.
    pub const IMPOSTOR_CLUSTERS: u32 = 4;
    pub const IMPOSTOR_NAME_BITS: u32 = 9;
    /// The bits above count these steps to its radius.
    pub const IMPOSTOR_DEPTH_STEPS: f32 = 63.0;
    pub const INSTANCE_VISIBLE: u32 = 1 << 16;
    pub const INSTANCE_CASTS_SHADOW: u32 = 1 << 17;
    pub const INSTANCE_IN_FIELD: u32 = 1 << 18;
    pub const INSTANCE_DEFORMS_SNOW: u32 = 1 << 19;
    pub const INSTANCE_HAS_POSE_TIME: u32 = 1 << 20;
    pub const INSTANCE_HAS_PALETTE: u32 = 1 << 21;
    pub const INSTANCE_IS_POSED: u32 = 1 << 22;
    pub const INSTANCE_IS_TERRAIN: u32 = 1 << 23;
    /// An instance's mask takes the top byte of its flags.
    pub const INSTANCE_MASK_SHIFT: u32 = 24;
    /// Each channel of a tint holds its square root in so many bits, in which this stands for 1.
    pub const TINT_BITS: u32 = 10;
    pub const TINT_WHITE: f32 = 512.0;
    /// In a texture's word of needs, above the bit of each level that is sampled.
    pub const TEXTURE_IS_MASK: u32 = 1 << 16;
    /// A page of the terrain's virtual texture has so many texels along a side. Those of its border
    /// repeat its neighbours', so that filters need no second page.
    pub const TERRAIN_PAGE_SIDE: u32 = 128;
    pub const TERRAIN_PAGE_BORDER: u32 = 4;
    /// In the page table, beside a page's slot: it shows the terrain as it was before an edit.
    pub const TERRAIN_PAGE_IS_STALE: u32 = 1 << 31;
    /// The hash table of pages that a frame asks for has 2 to the power of this many words.
    pub const TERRAIN_REQUEST_BITS: u32 = 14;
}

shared_structs! {
    /// Where one mesh of an instance stands.
    pub struct InstanceTransform {
        /// From the mesh's grid to metres from `cell`.
        pub rows: [Vec4; 3],
        pub cell: IVec3,
        /// The most metres that a grid step spans; negative when the transform mirrors.
        pub signed_scale: f32,
    }

    /// The rest of what is known of one mesh of an instance.
    pub struct InstanceInfo {
        /// Around the whole model, from the transform's cell, so that its meshes fade together.
        pub sphere: Vec4,
        pub data: Vec4,
        /// How far the offset, the mask and the depth offset reach; negative for not at all.
        pub hook_distances: Vec3,
        pub cull_distance: f32,
        pub mesh: u32,
        /// The material that replaces the model's own, and `INSTANCE_` flags.
        pub material_and_flags: u32,
        /// The index of the scene's instance.
        pub id: u32,
        pub changed_frame: u32,
        /// Zero for a mesh without baked wind.
        pub wind_strength: f32,
        /// The bits of its phase in the wind, or with the flag for that the address of its [`MeshPose`].
        pub deformation: u32,
        /// What hooks read as the time while it presses into snow, if it has the flag for that.
        pub pose_time: f32,
        /// Its tint, or with the flag for that the address of its palette: see `palettes.rs`.
        pub look: u32,
    }

    /// All that a new transform changes.
    pub struct InstanceMove {
        pub transform: InstanceTransform,
        pub sphere: Vec4,
        pub slot: u32,
        pub padding: [u32; 3],
    }

    pub struct InstanceUpdate {
        pub transform: InstanceTransform,
        pub info: InstanceInfo,
        pub slot: u32,
        pub is_new: u32,
        pub padding: [u32; 2],
    }

    /// As the scene's `LabelZone`. They are sorted by `instance`, which is an [`InstanceInfo::id`].
    pub struct LabelZone {
        pub cell: IVec3,
        pub instance: u32,
        pub offset: Vec3,
        pub radius: f32,
        pub error: f32,
        pub released_error: f32,
        pub padding: UVec2,
    }

    /// A box around instances that lie near each other.
    pub struct Cell {
        pub cell: IVec3,
        pub count: u32,
        /// From `cell`.
        pub center: Vec3,
        pub padding: u32,
        pub extent: Vec3,
        pub more_padding: u32,
    }

    /// A mesh's baked wind. Lengths are in grid steps.
    pub struct WindInfo {
        /// From the point that poses turn about to the grid's origin.
        pub from_origin: Vec3,
        /// What a stored position of 1 stands for.
        pub position_scale: f32,
        /// Where its texture starts among all poses.
        pub first_pose: u32,
        pub branches: u32,
        pub frames: u32,
        pub loops_per_second: f32,
        pub uv_set: u32,
        /// The farthest that any vertex moves at strength 1.
        pub reach: f32,
        /// How far a branch usually moves in a second, likewise.
        pub speed: f32,
        pub padding: u32,
    }

    /// A skinned or morphed mesh in one pose, as `PosedMesh` has it. Three rows for each joint follow
    /// it, and then the weights of its morph targets.
    pub struct MeshPose {
        pub center: Vec3,
        pub stretch: f32,
        pub extent: Vec3,
        pub morph_reach: f32,
        /// From the centre at rest.
        pub shift: Vec3,
        pub widening: f32,
        /// How many there are, and in the highest bit whether any mirrors.
        pub joints: u32,
        pub morph_step: f32,
        /// Of the weights' sizes.
        pub weight_sum: f32,
        pub revision: u32,
    }

    /// A mesh's impostor. Lengths are in grid steps.
    pub struct ImpostorInfo {
        /// Four times each one's index in its page, plus 1 if it suits a one-sided material and 2 if it
        /// suits a two-sided one. Those are the bits of the two fixed-function bins.
        pub clusters: UVec4,
        /// Of those; 0 for a mesh that has no impostor.
        pub count: u32,
        /// In the page table.
        pub page: u32,
        /// Where its texels start, two to a word.
        pub first_word: u32,
        /// Around the mesh's centre.
        pub radius: f32,
        pub error: f32,
        pub padding: [u32; 3],
    }

    /// A cooked mesh, with indices into the scene's tables.
    pub struct MeshInfo {
        pub center: Vec3,
        pub first_level: u32,
        pub extent: Vec3,
        pub level_count: u32,
        pub lod_sphere: Vec4,
        pub grid_origin: Vec3,
        pub grid_step: f32,
        /// The farthest that any of its own materials moves a vertex.
        pub max_offset: f32,
        /// Whether all its pages are.
        pub is_resident: u32,
        /// Its own materials, in the list of all meshes' materials.
        pub first_material: u32,
        pub material_count: u32,
        /// No other mesh has had it, and it changes when all its pages go at once.
        pub revision: u32,
        /// The nodes of its groups that have no coarser form.
        pub first_root_group: u32,
        pub root_group_count: u32,
        pub padding: u32,
        /// The box in which pages came or went in the frame with this index.
        pub streamed_center: Vec3,
        pub streamed_frame: u32,
        pub streamed_extent: Vec3,
        pub more_padding: u32,
        pub wind: WindInfo,
        pub impostor: ImpostorInfo,
    }

    /// The time, the camera and the weather of one frame, as hooks see them.
    pub struct FrameState {
        pub camera_cell: IVec3,
        pub time: f32,
        pub camera_offset: Vec3,
        pub index: u32,
        pub sun_direction: Vec3,
        /// Where the scene's parameters start among the parameter words.
        pub scene_params: u32,
        /// Along X and Z, of unit length.
        pub wind_direction: Vec2,
        pub wind_strength: f32,
        pub padding: u32,
    }

    pub struct TerrainInfo {
        /// With `offset`, where its first sample lies at height 0.
        pub cell: IVec3,
        pub spacing: f32,
        pub offset: Vec3,
        /// Changes when anything that a hook can read of it does.
        pub revision: u32,
        /// In samples and in texels; zero where there are none.
        pub size: UVec2,
        pub layers_size: UVec2,
        /// Weights to a texel, or 0 for types.
        pub weight_count: u32,
        pub padding: u32,
        pub more_padding: UVec2,
    }

    /// The terrain's virtual texture. Level 0 is one page over a square around the terrain.
    pub struct TerrainPages {
        /// The two images of the atlas, in the texture table.
        pub atlas: UVec2,
        /// Pages along a side of those.
        pub atlas_pages: u32,
        /// The page table has 2 to the power of this many entries.
        pub table_bits: u32,
        pub side_metres: f32,
        pub finest_level: u32,
        /// A pixel's width in metres is `x + y * distance`.
        pub pixel_metres: Vec2,
        pub material: u32,
        pub padding: u32,
        pub more_padding: UVec2,
    }

    /// Each view has its own.
    pub struct FrameGlobals {
        pub now: FrameState,
        pub before: FrameState,
        pub terrain: TerrainInfo,
        pub terrain_pages: TerrainPages,
        pub sun_illuminance: Vec3,
        pub sky_intensity: f32,
        pub exposure: f32,
        /// The farthest that any material in use, and the wind, move a vertex.
        pub max_offset: f32,
        /// Whether any material in use has a raster bin of its own.
        pub any_raster_hooks: u32,
        /// Counts frames under temporal anti-aliasing, and is 0 without it. Noise steps by this.
        pub noise_index: u32,
        pub label_zone_count: u32,
        pub padding: u32,
        pub more_padding: UVec2,
    }
}
