//! Shadow maps, their pages and their casters as shaders read them.

use glam::{IVec2, IVec3, Mat4, Vec2, Vec3};
use sastrugi_layout::{shared_constants, shared_structs};

use crate::raster::layout::DEPTH_PAGE_SIDE;

shared_constants! {
    /// The sun's finest texel is 2 to the power of this many metres, and each level doubles it.
    pub const SUN_FINEST_EXPONENT: i32 = -18;
    pub const SUN_LEVELS: u32 = 28;
    /// The sun's place among the maps. Lamps follow.
    pub const SUN_MAP: u32 = 0;
    /// A lamp's face has one page at its last level, and four times as many at each finer one.
    pub const LAMP_LEVELS: u32 = 6;

    /// A full pool draws everything up to this many levels coarser, less one.
    pub const COARSENING_STEPS: u32 = 8;
    /// Wide penumbrae and fog read this many levels above a pixel's own.
    pub const WIDE_LEVELS: u32 = 3;
    /// How far around a point its level is marked, in texels.
    pub const REACH_TEXELS: f32 = 16.0;
    /// The most that grazing light stretches `ShadowState::edge_texels`.
    pub const MAX_STRAY_STRETCH: f32 = 3.0;
    /// A page knows its nearest depth in blocks of this side, so that four cover that reach.
    pub const BLOCK_TEXELS: u32 = 2 * REACH_TEXELS as u32;
    pub const PAGE_BLOCKS: u32 = (DEPTH_PAGE_SIDE / BLOCK_TEXELS).pow(2);
    /// The widest penumbra, as a radius in pixels. It is within reach at the wide level.
    pub const MAX_PENUMBRA_PX: f32 = 88.0;
    /// Pixels between the points at which air is marked.
    pub const AIR_STEP_PX: u32 = 64;
    /// Air nearer than this many metres reads the level of that depth.
    pub const NEAREST_AIR: f32 = 0.5;
    /// Words in the table that lets marking skip what it has seen; a power of two.
    pub const MARK_FILTER_WORDS: u32 = 1 << 16;

    /// Casters are drawn into one of two layers. As an instance's flag, a layer is `1 << layer`.
    pub const LAYER_STILL: u32 = 0;
    pub const LAYER_MOVING: u32 = 1;
    /// A caster that has not changed for this many frames may return to the still layer.
    pub const REST_FRAMES: u32 = 120;
    /// With more changes than this in a frame, every page is taken to have the rest.
    pub const MAX_CHANGES: u32 = 1 << 18;

    /// A virtual page has a bit for each step of coarsening at which it is wanted, and then these.
    /// This one is shifted by the layer. A single change marks only the tiles that it covers.
    pub const PAGE_DIRTY: u32 = 1 << COARSENING_STEPS;
    pub const PAGE_HAS_MOVING: u32 = PAGE_DIRTY << 2;
    /// The bits from this one up say how far wind has moved a caster in the page since the last frame:
    /// the highest as far as shows, and each lower one a third of an octave less.
    pub const PAGE_DRIFT_SHIFT: u32 = COARSENING_STEPS + 3;
}

shared_structs! {
    /// How one view reads shadows. Its `ShadowMap`s follow this.
    pub struct ShadowReader {
        /// A pixel at depth d should have texels of `footprint.x * d + footprint.y` metres.
        pub footprint: Vec2,
        /// How far a simplified surface may be from its image in a map: in texels, and in such
        /// footprints.
        pub tolerance: Vec2,
        /// How far a pixel's taps may stray together, in texels. Only frames that are averaged stray.
        pub edge_texels: f32,
        pub padding: [u32; 3],
    }

    /// The levels of one light, as one view reads them.
    pub struct ShadowMap {
        /// A rotation only; the light looks along +Z.
        pub light_from_world: Mat4,
        /// The camera, from a lamp. Zero for the sun.
        pub eye: Vec3,
        pub first_level: u32,
        /// 1 for the sun and a narrow spot light, 6 for other lamps, 0 for none.
        pub faces: u32,
        /// A lamp's radius, or the tangent of the sun's.
        pub size: f32,
        /// How far a lamp shines, and the cosine of its cone.
        pub reach: f32,
        pub cone: f32,
        /// That of a lamp's finest level.
        pub focal_px: f32,
        /// The widest penumbra that the sun is searched for, as a radius in pixels.
        pub search_px: f32,
        pub padding: [u32; 2],
    }

    /// A grid of virtual pages. It has two views, one for each layer, at twice its index.
    pub struct ShadowLevel {
        /// The camera, in the light's axes, from the point that the sun's level is anchored at.
        pub eye: Vec3,
        pub focal_px: f32,
        /// Page p lies in page `(p + to_parent) >> 1` of the next level.
        pub to_parent: IVec2,
        /// Where its pages start in the tables, which wrap around.
        pub first_entry: u32,
        /// Pages along a side of its window: a power of two, or 0 if the level is not in use.
        pub side: u32,
        /// The coarsest level of its face.
        pub last_level: u32,
        /// Changes when all that it has drawn becomes wrong. Never 0.
        pub epoch: u32,
        /// The level that holds its pages: itself, or that of another view whose window has room.
        pub home: u32,
        /// The tangent of a directional light's radius. 0 if its receivers may lie at any depth.
        pub spread: f32,
    }

    /// The pages of a level that can be in the pool. The sun's windows slide with the camera.
    pub struct ShadowWindow {
        pub first_page: IVec2,
        /// The level's, if it has had a page since.
        pub epoch: u32,
        pub padding: u32,
    }

    /// What a page of the pool holds.
    pub struct PoolPage {
        pub page: IVec2,
        pub view: u32,
        /// Its level's when it was drawn, or 0 if it is free.
        pub epoch: u32,
        /// How far wind has moved its casters since, where 1 would show.
        pub drift: f32,
        pub padding: u32,
    }

    /// What is remembered of one mesh of an instance.
    pub struct Caster {
        /// The box that it cast from.
        pub cell: IVec3,
        /// A hash of which geometry it is.
        pub shape: u32,
        pub center: Vec3,
        /// A hash of all that places and cuts that geometry.
        pub pose: u32,
        pub extent: Vec3,
        pub changed_frame: u32,
    }

    /// A box whose pages get some flags.
    pub struct ShadowChange {
        pub cell: IVec3,
        pub flags: u32,
        pub center: Vec3,
        /// The metres that wind has moved it since the last frame.
        pub drift: f32,
        pub extent: Vec3,
        pub padding: u32,
    }

    /// One frame's shadows. The host fills in the first part, and the passes count in the rest.
    pub struct ShadowState {
        pub map_count: u32,
        pub level_count: u32,
        pub page_count: u32,
        /// Flags that every page has.
        pub everywhere: u32,
        /// 1 where casters are drawn coarser than shading knows, and else 0.
        pub least_simplification: f32,
        /// The texels by which a swaying shadow may lag: as many as a drawn pixel spans.
        pub unseen_texels: f32,
        pub padding: u32,

        /// Whether any page is kept although wind has moved its casters a little.
        pub lags: u32,
        /// Virtual pages that are wanted at each step of coarsening, and the step that was chosen.
        pub wanted: [u32; 8],
        pub coarsening: u32,
        pub has_moving_casters: u32,
        /// Pages of the pool that hold nothing, and that hold what is not needed now.
        pub free: u32,
        pub spare: u32,
        /// Pages that were needed and found, and that were needed and not found.
        pub kept: u32,
        pub asked: u32,
        pub drawn: u32,
        /// Goes on counting when their list is full.
        pub changes: u32,
    }

    pub struct CasterConstants {
        pub slot_count: u32,
        /// Later slots have no record yet.
        pub known_slots: u32,
        /// Whether any mesh or material is not what it was a frame ago.
        pub assets_changed: u32,
    }

    pub struct AirConstants {
        /// After the first.
        pub slices: u32,
        /// Each slice's depth is the last one's times `growth`, plus `step`.
        pub growth: f32,
        pub step: f32,
    }
}
