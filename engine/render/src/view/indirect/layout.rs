//! Indirect light as shaders read it. Positions are in the ray scene's space.

use glam::{UVec2, UVec3, Vec3, Vec4};
use sastrugi_layout::{shared_constants, shared_structs};

use crate::core::layout::WorkQueue;

shared_constants! {
    /// The picture is watched for changes of light in so many regions along each side.
    pub const REGION_SIDE: u32 = 8;
    pub const REGION_COUNT: u32 = REGION_SIDE * REGION_SIDE;
    /// A key's cell is one of so many in a row.
    pub const CACHE_BUCKET: u32 = 4;
    /// A cell that has not been lit for so many frames is free.
    pub const CACHE_LIFESPAN: u32 = 120;
    /// Where few cells are lit, each shoots up to so many rays.
    pub const MOST_CELL_RAYS: u32 = 6;
    /// The most bright spots that rays are aimed at.
    pub const SPOT_COUNT: u32 = 16;
    /// The air's probes along the view axis.
    pub const AIR_SLICES: u32 = 16;
    /// Up to this `Pace::noise`, a wider blur makes up for it.
    pub const BLURRED_NOISE: f32 = 2.0;
}

shared_structs! {
    /// Pixels that each shoot a ray: one in the middle of each square of `spacing`.
    pub struct ProbeGrid {
        pub size: UVec2,
        pub spacing: u32,
        /// The index of its first ray, which is also that of its first `Probe`.
        pub first: u32,
    }

    /// Rays have fixed indices: those of the two grids, then those of the air, then the cache's own.
    pub struct IndirectFrame {
        /// Either is empty if its setting is off.
        pub diffuse: ProbeGrid,
        pub gloss: ProbeGrid,
        /// The last frame's, which may have had another render scale.
        pub previous_diffuse: ProbeGrid,
        pub previous_gloss: ProbeGrid,
        /// Zero if nothing reads the air's light.
        pub air_size: UVec3,
        pub first_air: u32,
        pub eye: Vec3,
        pub first_bounce: u32,
        /// What carries a position of the last frame into this one's space.
        pub origin_shift: Vec3,
        /// The most cells that any frame lights.
        pub slot_count: u32,
        pub bucket_mask: u32,
        /// A cell is at most so many pixels wide.
        pub cell_px: f32,
        /// The frames since the view's last cut. Random numbers follow from it.
        pub age: u32,
        pub has_motion: u32,
        /// The most frames that a probe averages, and a cell's direct light.
        pub most_frames: f32,
        pub most_direct_frames: f32,
        /// Whether the scene was edited in the last few frames.
        pub is_edited: u32,
        pub exposure_change: f32,
        /// What is nearer to the eye than so many metres has cells as large as there.
        pub cell_distance: f32,
        /// The most that this one does.
        pub live_slots: u32,
        /// A probe of the air has a ray in one of so many frames, which is a power of two.
        pub air_turns: u32,
        /// Whether it counts toward a picture that is averaged, and so must have every ray.
        pub is_averaged: u32,
    }

    /// The indirect dispatches over this frame's lists.
    pub struct IndirectQueues {
        pub rays: WorkQueue,
        pub points: WorkQueue,
        pub shadows: WorkQueue,
        /// The points that are for cells.
        pub cells: u32,
        pub padding: [u32; 3],
    }

    pub struct TracedRay {
        pub origin: Vec3,
        /// The normal of a pixel's surface in three bytes, and `RAY_IS_SHARP`.
        pub footing: u32,
        pub direction: Vec3,
        /// How much it counts, which makes up for its being aimed.
        pub weight: f32,
    }

    pub struct RayHit {
        /// `FAR_AWAY` for a miss, which leaves the rest as it was.
        pub distance: f32,
        /// Its instance's slot, below the `HIT_` bits.
        pub slot_and_flags: u32,
        pub triangle: u32,
        /// Of the second and third corner, in 16 bits each.
        pub weights: u32,
        /// The triangle's, on the ray's side, as `pack_direction` has it.
        pub normal: u32,
        pub material: u32,
        /// That of its cell.
        pub key: UVec2,
    }

    /// A hit whose material is run, and which is then lit.
    pub struct HitPoint {
        pub position: Vec3,
        /// The ray that found it, and in the highest bit whether it is for that and not for its cell.
        pub ray: u32,
        /// Toward the one light whose shadow is traced.
        pub to_light: Vec3,
        pub light_distance: f32,
        /// What it sends out, apart from `shadowed`.
        pub radiance: Vec3,
        /// Its square root, and in the last byte the share of it that goes through.
        pub albedo: u32,
        /// What it adds to that unless the shadow's ray is stopped.
        pub shadowed: Vec3,
        /// As the material has it.
        pub normal: u32,
    }

    /// A piece of surface in the radiance cache. It sends out `own + albedo * indirect`.
    pub struct CacheCell {
        /// Its emission, and what it reflects of the sun and the lamps.
        pub own: Vec3,
        /// Its square root, and in the last byte the frames that are in it and in `own`.
        pub albedo: u32,
        /// The mean radiance that reaches it from surfaces and the sky.
        pub indirect: Vec3,
        /// 0 while that is unknown.
        pub indirect_frames: f32,
        /// The same blurred with the cells around it, for mirrors.
        pub smoothed: Vec3,
        pub padding: u32,
    }

    /// A point that has lit a cell, and shoots that cell's ray in the next frame.
    pub struct BounceSource {
        pub position: Vec3,
        pub cell: u32,
        /// As `pack_direction` has them: its cell's, and that of the side which the ray leaves from.
        pub normals: UVec2,
        /// As `coating_of` gives it.
        pub coating: u32,
        /// The frame in which it does.
        pub stamp: u32,
    }

    /// The mean of what a pixel's rays have found.
    pub struct Probe {
        /// The radiance from surfaces, and by how much the colour of the sky that it sees is off.
        pub bounced: Vec3,
        /// The sky's luma along its rays that missed, and along all.
        pub sky_seen: f32,
        pub sky_all: f32,
        pub depth: f32,
        /// In three bytes, below its frames.
        pub normal_and_frames: u32,
        /// Halves: 1 over its hits' distance in probes, and the deviation of its exposed luma.
        pub nearness_and_deviation: u32,
    }

    /// A ball around a cell that is far brighter than most.
    pub struct Spot {
        pub center: Vec3,
        pub radius: f32,
    }

    /// The last frame's, in its space.
    pub struct Spots {
        pub at: [Spot; SPOT_COUNT as usize],
        pub count: u32,
        pub padding: [u32; 3],
    }

    /// The mean of what one cell's rays have found.
    pub struct Bounced {
        /// The sky, and what the cells that they hit send out of their own.
        pub direct: Vec3,
        /// That of the rays.
        pub weight: f32,
        /// What those cells send on.
        pub fed_back: Vec3,
        /// The luma that the cell held before, or -1 if none.
        pub held: f32,
        /// The sum of `smoothed_beside` around the cell.
        pub around: Vec4,
    }

    /// How fast light is changing, as the most frames that may be averaged.
    pub struct Pace {
        pub regions: [[f32; REGION_SIDE as usize]; REGION_SIDE as usize],
        /// For the cache and the air.
        pub overall: f32,
        /// That of all probes.
        pub mean_luma: f32,
        /// The deviation of their rays, over that.
        pub noise: f32,
        /// The rays of each `BounceSource`.
        pub cell_rays: u32,
        /// Multiplies the light that cells feed back, in the frame that works it out.
        pub gain: f32,
    }
}
