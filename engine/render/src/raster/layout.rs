//! Views, work lists and bins as shaders read them.

use glam::{UVec2, Vec4};
use sastrugi_layout::{shared_constants, shared_structs};

use crate::core::layout::{Pose, WorkQueue};

shared_constants! {
    /// Culls with last frame's HZB, and defers what that hides.
    pub const ROUND_EARLY: u32 = 0;
    /// Tests what was deferred against this frame's HZB.
    pub const ROUND_LATE: u32 = 1;
    /// If either overflowed a list: starts over at a coarser error.
    pub const ROUND_RETRY: u32 = 2;
    /// If that did too: lists the clusters that have no coarser form.
    pub const ROUND_ROOTS: u32 = 3;
    /// The first two rounds add to one visible list and one set of buckets. Each later one starts
    /// the list again, and has a set of its own.
    pub const BUCKET_SETS: u32 = 3;

    /// Counts the visible list, and is followed by the counts of the other sets.
    pub const QUEUE_VISIBLE: u32 = 0;
    /// Clears the target again before a retry is drawn.
    pub const QUEUE_CLEAR: u32 = BUCKET_SETS;
    /// The dispatches over instances of the last two rounds, which an overflow fills in.
    pub const QUEUE_RETRY: u32 = QUEUE_CLEAR + 1;
    pub const QUEUE_ROOTS: u32 = QUEUE_CLEAR + 2;
    /// The cells in each view's frustum. The queues of each round follow.
    pub const QUEUE_CELLS: u32 = QUEUE_CLEAR + 3;
    /// The error that retries and feedback count from when the setting is lower.
    pub const MIN_COARSENED_ERROR_PX: f32 = 0.5;
    /// In a `CellItem`'s view: the whole cell was hidden last frame.
    pub const CELL_DEFERRED: u32 = 1 << 31;

    pub const BIN_FIXED_FUNCTION: u32 = 0;
    /// The same without back-face culling, which is part of a pipeline.
    pub const BIN_TWO_SIDED: u32 = 1;

    /// What is binned: the early round's clusters, all that are still to be drawn, or all once more.
    pub const BINNING_EARLY: u32 = 0;
    pub const BINNING_LATE: u32 = 1;
    pub const BINNING_AGAIN: u32 = 2;

    /// What a draw does with the pixels of a transparent material: takes them all as opaque, keeps
    /// those that are, or keeps the others.
    pub const DRAW_AS_OPAQUE: u32 = 0;
    pub const DRAW_OPAQUE_PARTS: u32 = 1;
    pub const DRAW_CLEAR_PARTS: u32 = 2;

    /// The slots that stand for all of a pixel's transparent surfaces beyond the sorted ones.
    pub const TAIL_SLOTS: u32 = 2;
    /// A pixel's head has so many bits for its first slot. The highest marks one without room.
    pub const LAYER_SLOT_BITS: u32 = 26;

    /// The longest edge whose edge function fits in 32 bits, with 8 sub-pixel bits.
    pub const SMALL_TRIANGLE_LIMIT_PX: f32 = 100.0;
    /// One thread draws all of an impostor, so it is no larger than this whatever error is allowed.
    pub const IMPOSTOR_LIMIT_PX: f32 = 24.0;
    /// The most workgroups that share a cluster of large triangles in compute; a power of two.
    pub const LARGE_RASTER_SLICES: u32 = 16;

    /// A bucket is put in order of depth by counting its clusters in this many slices.
    pub const DEPTH_SLICES: u32 = 512;

    /// Level 0 of a HZB has a texel for 2 to the power of this many pixels along a side.
    pub const HZB_TILE_BITS: u32 = 2;
    /// A page of a depth target has 2 to the power of this many pixels along a side.
    pub const DEPTH_PAGE_BITS: u32 = 7;
    pub const DEPTH_PAGE_SIDE: u32 = 1 << DEPTH_PAGE_BITS;
    /// A page is drawn in 4x4 tiles, with 2 to the power of this many pixels along a side.
    pub const PAGE_TILE_BITS: u32 = DEPTH_PAGE_BITS - 2;
    /// A page table's entry has a page of the pool below this bit, and from it on a bit for each tile
    /// that stays as it is, row by row. `NO_PAGE` has them all.
    pub const KEPT_TILES_SHIFT: u32 = 16;
    /// An entry of a filter page stands for a square of so many texels. See `raster/filter.glsl`.
    pub const FILTER_TEXELS: u32 = 2;
    pub const FILTER_PAGE_SIDE: u32 = DEPTH_PAGE_SIDE / FILTER_TEXELS;
    pub const FILTER_PAGE_ENTRIES: u32 = FILTER_PAGE_SIDE * FILTER_PAGE_SIDE + 1;
    pub const PAGE_HZB_WORDS: u32 = hzb_words(DEPTH_PAGE_BITS - HZB_TILE_BITS);
    /// Threads along a side of a workgroup that covers a page, or as much of a region.
    pub const REGION_GROUP_SIDE: u32 = 16;
    /// The levels of a HZB that such a workgroup makes: down to one texel.
    pub const HZB_GROUP_LEVELS: u32 = DEPTH_PAGE_BITS - HZB_TILE_BITS + 1;
}

/// The size of a HZB whose level 0 has `1 << bits` texels along a side.
pub const fn hzb_words(bits: u32) -> u32 {
    (4 << (2 * bits)) / 3
}

shared_structs! {
    /// A rectangle of a target, with its HZB.
    pub struct Region {
        /// A multiple of 4.
        pub origin: UVec2,
        pub size: UVec2,
        /// Where its HZB starts, in words.
        pub hzb: u32,
        /// Level 0 of the HZB has `1 << hzb_bits` texels along a side.
        pub hzb_bits: u32,
    }

    pub struct View {
        pub pose: Pose,
        /// In this frame's pixels.
        pub previous_pose: Pose,
        /// With a paged target only the size counts, which is whole pages.
        pub region: Region,
        /// Whether the HZB holds what `previous_pose` saw.
        pub has_history: u32,
        /// It draws the instances that have this flag.
        pub instance_flag: u32,
        /// Where its rows start in the page table.
        pub first_page: u32,
        /// The width of a target without pages, in texels; a multiple of 4.
        pub target_width: u32,
        /// With a paged target, what lies wholly beyond this depth is left out.
        pub far: f32,
        /// It draws the instances whose flags share a bit with this too.
        pub instance_mask: u32,
        /// A camera's `region.size` in the last frame, and the size that it is upscaled to.
        pub previous_size: UVec2,
        pub output_size: UVec2,
        /// The width in a camera's pixels of those that its detail is chosen for.
        pub detail_px: f32,
        pub padding: [u32; 3],
    }

    /// The head of the buffer that holds the queues.
    pub struct CullState {
        /// That of the latest round.
        pub pixel_error: f32,
        /// A bit for each round in which a list ran out of room.
        pub overflowed_rounds: u32,
        /// What the first two rounds had to put into their fullest list, over its capacity, if that
        /// was more than 1. The bits of a float, which order as it does.
        pub overload: u32,
        /// The set of buckets of the latest round.
        pub bucket_set: u32,
        /// The length of the visible list when the early round was drawn.
        pub early_clusters: u32,
        /// For each set of buckets, its clusters that a skin, morph targets or the wind move.
        pub deformed_clusters: [u32; 3],
    }

    /// A queue, and its room in the buffer of items.
    pub struct WorkList {
        pub queue: u32,
        pub first: u32,
        pub capacity: u32,
    }

    /// A cell in a view's frustum.
    pub struct CellItem {
        pub cell: u32,
        pub view: u32,
        /// A bit for each of its instances that the late round must test.
        pub deferred: UVec2,
    }

    pub struct CullConstants {
        /// What the stage goes through.
        pub source: WorkList,
        /// Where it puts nodes, clusters and what it defers.
        pub nodes: WorkList,
        pub clusters: WorkList,
        pub deferred: WorkList,
        pub round: u32,
        /// The frame's, before any retry.
        pub pixel_error: f32,
        pub cell_count: u32,
        pub cell_capacity: u32,
        pub bucket_count: u32,
        pub visible_capacity: u32,
        pub small_edge_px: f32,
        /// It follows the bins' buckets, and is 0 where no impostor is to be drawn.
        pub impostor_bucket: u32,
    }

    pub struct VisibleCluster {
        /// Its instance, view and address in the pool.
        pub item: [u32; 2],
        /// 16 bits each. The bucket is twice its raster bin, plus 1 if its triangles are large.
        pub bucket_and_material: u32,
    }

    /// The clusters of one raster bin with small triangles, or with large ones. The last bucket holds
    /// the clusters of impostors, and counts those in place of triangles.
    pub struct Bucket {
        /// The indirect draw of what was binned last; or its dispatch or mesh draw, and then its
        /// clusters. This and the next are in the first set, whichever was binned.
        pub command: [u32; 4],
        /// Where those clusters start in the binned list.
        pub first: u32,
        /// Of all rounds that share its set.
        pub clusters: u32,
        pub triangles: u32,
        /// Its clusters that have been binned, and those that the early round drew.
        pub cursor: u32,
        pub early_clusters: u32,
    }

    pub struct BinConstants {
        pub bucket_count: u32,
        pub visible_capacity: u32,
        pub large_path: u32,
        /// A `BINNING_` value.
        pub binning: u32,
    }

    /// What a view's transparent layers count up.
    pub struct LayerState {
        /// A thread for each slot that was given out.
        pub slots: WorkQueue,
        /// A thread for each pixel that got any.
        pub pixels: WorkQueue,
        /// The same, capped at `MAX_GROUPS`, for the pass that fills in the other two.
        pub ordering: WorkQueue,
        pub wanted_slots: u32,
        pub fragments: u32,
        pub padding: [u32; 2],
    }

    pub struct RasterConstants {
        /// Scale and offset.
        pub clip_from_pixel: Vec4,
        pub bucket: u32,
        /// A `DRAW_` value.
        pub parts: u32,
        pub padding: [u32; 2],
    }
}

impl Region {
    /// `hzb` is where its HZB starts, in words.
    pub fn new(origin: UVec2, size: UVec2, hzb: u32) -> Self {
        let texels = size.max_element().div_ceil(1 << HZB_TILE_BITS);
        Self { origin, size, hzb, hzb_bits: texels.next_power_of_two().ilog2() }
    }
}
