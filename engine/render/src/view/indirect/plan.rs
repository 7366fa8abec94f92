//! How many rays a view's frame has, and how patient it is.

use glam::{DVec3, UVec2, UVec3};

use super::layout::{AIR_SLICES, CACHE_BUCKET, IndirectFrame, MOST_CELL_RAYS, ProbeGrid};
use crate::core::frame_view::{FrameView, HALF_SCALE};

/// A picture with fewer rows than this has a diffuse probe in every second pixel, and not every fourth.
const SMALL_ROWS: u32 = 360;
/// A grid's spacing doubles until it has at most so many probes.
const MOST_PROBES: u32 = 600_000;
/// A frame lights a cell for every so many pixels, and at most the second number.
const SLOTS: [u32; 2] = [11, 8192];
/// Below full scale it lights fewer, but one for every so many drawn pixels at least.
const DRAWN_PIXELS_PER_SLOT: u32 = 112;
/// The cache has room for so many cells for each that a frame lights.
const CELLS_PER_SLOT: u32 = 16;
/// A cell is at most this share of the picture high, or so many pixels in a small one.
const CELL_SIZE: [f32; 2] = [1.0 / 9.0, 18.0];
/// A mirror shows what is beside the eye from far away, so cells stop shrinking so many metres from it.
const CELL_DISTANCE: f32 = 3.0;
/// The air has at most so many probes along the picture, and one at most for so many pixels along it.
const AIR_COLUMNS: [u32; 2] = [24, 16];
/// So many frames after a cut, or after time has stopped, forget what came before.
const FORGETTING_FRAMES: u32 = 12;

fn grid(size: UVec2, least_spacing: Option<u32>, first: u32) -> ProbeGrid {
    let Some(mut spacing) = least_spacing else {
        return ProbeGrid { size: UVec2::ZERO, spacing: 1, first };
    };
    let probes = |spacing| size.map(|side| side.div_ceil(spacing));
    while probes(spacing).element_product() > MOST_PROBES {
        spacing *= 2;
    }
    ProbeGrid { size: probes(spacing), spacing, first }
}

/// The most frames that probes average, and that the cells' direct light does.
fn patience(view: &FrameView) -> [f32; 2] {
    let has_stopped = (1..FORGETTING_FRAMES).contains(&view.calm_frames);
    match (view.unedited_frames, view.calm_frames) {
        _ if view.age < FORGETTING_FRAMES || has_stopped => [3.0, 1.0],
        (..FORGETTING_FRAMES, _) => [20.0, 2.0],
        (_, 0) => [64.0, 8.0],
        _ => [250.0, 16.0],
    }
}

/// Whether a frame counts toward a settled picture or one of film, which spare no rays.
fn is_averaged(view: &FrameView) -> bool {
    view.calm_frames > 0 || view.frame.film.is_some()
}

/// The share of their rays that the cache and the air get. Their sizes follow the output, so that a new
/// render scale keeps their light, but their cost should follow the pixels that are drawn.
fn ray_share(view: &FrameView, slot_count: u32) -> f32 {
    let affordable = (view.size.element_product() / DRAWN_PIXELS_PER_SLOT) as f32;
    let share = view.detail_px().powi(2).max(affordable / slot_count as f32);
    if view.age < FORGETTING_FRAMES || is_averaged(view) { 1.0 } else { share.clamp(0.25, 1.0) }
}

/// Each kind has so few rays that a frame has no more than pixels, also with those toward lights.
/// `origins` are the ray scene's in this frame and the last, and `scene_size` its own.
pub fn frame_of(
    view: &FrameView,
    last: &IndirectFrame,
    origins: [DVec3; 2],
    scene_size: f64,
) -> IndirectFrame {
    // What the render scale does not change keeps its history as it is.
    let whole = view.detail_size;
    let spacing = if whole.min_element() < SMALL_ROWS { 2 } else { 4 };
    // An averaged picture has about as many probes as it would at full scale.
    let halvings = u32::from(is_averaged(view) && view.detail_px() < HALF_SCALE);
    let diffuse = grid(view.size, view.has_gi().then_some(spacing >> halvings), 0);
    let gloss_spacing = view.has_reflections().then_some(2 >> halvings);
    let gloss = grid(view.size, gloss_spacing, diffuse.size.element_product());
    let [previous_diffuse, previous_gloss] =
        if view.age > 0 { [last.diffuse, last.gloss] } else { [diffuse, gloss] };
    let air_px = whole.max_element().div_ceil(AIR_COLUMNS[0]).max(AIR_COLUMNS[1]);
    let air_size = match view.has_gi() && (view.draws_fog || view.has_layers()) {
        true => whole.map(|side| (side / air_px).max(1)).extend(AIR_SLICES),
        false => UVec3::ZERO,
    };
    let first_air = gloss.first + gloss.size.element_product();
    let slot_count = (whole.element_product() / SLOTS[0]).clamp(1, SLOTS[1]);
    let ray_share = ray_share(view, slot_count);
    let [most_frames, most_direct_frames] = patience(view);
    IndirectFrame {
        diffuse,
        gloss,
        previous_diffuse,
        previous_gloss,
        air_size,
        first_air,
        eye: (view.camera.position - origins[0]).as_vec3(),
        first_bounce: first_air + air_size.element_product(),
        origin_shift: (origins[1] - origins[0]).as_vec3(),
        slot_count,
        live_slots: (slot_count as f32 * ray_share).ceil() as u32,
        air_turns: 1 << -ray_share.log2().round() as i32,
        bucket_mask: (slot_count.max(2048) * CELLS_PER_SLOT / CACHE_BUCKET).next_power_of_two() - 1,
        cell_px: CELL_SIZE[1].max(CELL_SIZE[0] * whole.min_element() as f32) * view.detail_px(),
        is_averaged: is_averaged(view).into(),
        age: view.age,
        has_motion: view.needs_motion().into(),
        most_frames,
        most_direct_frames,
        is_edited: (view.unedited_frames < FORGETTING_FRAMES / 2).into(),
        exposure_change: view.exposure_change,
        cell_distance: CELL_DISTANCE.min(scene_size as f32),
    }
}

impl IndirectFrame {
    pub fn ray_count(&self) -> u32 {
        self.first_bounce + self.slot_count * MOST_CELL_RAYS
    }

    /// The most that can be shaded.
    pub fn point_count(&self) -> u32 {
        self.slot_count + self.gloss.size.element_product()
    }

    pub fn cell_count(&self) -> u32 {
        (self.bucket_mask + 1) * CACHE_BUCKET
    }
}
