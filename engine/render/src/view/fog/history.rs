//! How far the last frame's lit froxels can still be trusted.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};
use sastrugi_scene::{Light, LightId, LightKind, Scene, Sky, Sun};

use super::grid::Grid;
use super::layout::*;
use crate::core::frame_view::{FrameView, HALF_SCALE};
use crate::core::jitter::Jitter;
use crate::core::layout::Pose;

/// The length of the jitter's cycle.
pub const SAMPLES: u32 = 16;
/// With more, each froxel would spend long on them, so history is cut back everywhere instead.
const MAX_LAMP_CHANGES: usize = 64;

/// What a frame was made from.
struct Past {
    pose: Pose,
    eye: DVec3,
    sun: Sun,
    sky: Sky,
    lamps: Vec<(LightId, Light)>,
    /// The frames since the history began, this one included.
    frames: u32,
}

pub struct History {
    pub grid: Grid,
    past: Option<Past>,
}

impl History {
    pub fn new(grid: Grid) -> Self {
        Self { grid, past: None }
    }

    /// Fills in the jitter and all that reprojection needs. Returns the lamps that have changed.
    pub fn advance(
        &mut self,
        scene: &Scene,
        (view, grid): (&FrameView, Grid),
        frame: &mut FogFrame,
    ) -> Vec<LampChange> {
        let last_grid = std::mem::replace(&mut self.grid, grid);
        let past = self.past.take().filter(|_| !view.is_cut);
        let now = Past {
            pose: frame.pose,
            eye: view.camera.position,
            sun: scene.sun,
            sky: scene.sky.clone(),
            lamps: scene.lights().map(|(id, light)| (id, light.clone())).collect(),
            frames: past.as_ref().map_or(1, |past| past.frames.wrapping_add(1).max(1)),
        };
        let setting = view.settings.fog.history_weight;
        // An upscaled pixel has its sample in every few frames, and must not meet the same points in each cycle.
        let cycles = view.jitter.still_frames.saturating_sub(1) / SAMPLES;
        let index = (now.frames - 1).wrapping_add(u32::from(view.jitter.is_temporal) * cycles);
        let sample = if setting > 0.0 { jitter(index) } else { [0.5; 4] };
        (frame.jitter, frame.hook_jitter) = (Vec3::from_slice(&sample), sample[3]);

        frame.turn = NO_TURNS;
        let mut changes = Vec::new();
        if let Some(past) = past {
            changes = lamp_changes(&past.lamps, &now.lamps, now.eye);
            let mut staleness = daylight_change(&past, &now);
            if changes.len() > MAX_LAMP_CHANGES {
                staleness =
                    changes.drain(..).map(|c| c.altered + c.moved).fold(staleness, f32::max);
            }
            let frames = now.frames.min(remembered_frames(view));
            let weight = setting.min(1.0 - 1.0 / frames as f32);
            frame.history_weight = weight * (1.0 - STALENESS_GAIN * staleness).max(0.0);
            // Only while things move under a steady light, so that a settled picture has every sample.
            if view.jitter.still_frames == 0 && frame.history_weight == setting {
                // A render scale leaves the number of slices alone, and spaces their turns instead.
                frame.turn_frames = if view.detail_px() < HALF_SCALE { 4 } else { 2 };
                frame.turn = now.frames % (2 * frame.turn_frames);
                frame.turn_jitter = Vec3::from_slice(&jitter(now.frames / frame.turn_frames));
            }
            frame.previous_pose =
                past.pose.resized(last_grid.size.truncate(), grid.size.truncate());
            frame.eye_shift = (now.eye - past.eye).as_vec3();
            frame.exposure_change = view.exposure_change;
        }
        frame.lamp_changes = changes.len() as u32;
        self.past = Some(now);
        changes
    }
}

/// The most frames that the history may stand for.
fn remembered_frames(view: &FrameView) -> u32 {
    // A picture that has come to rest starts a plain mean, so that it soon holds nothing older.
    // Where someone is watching, the start is softened.
    let since = |frames: u32| frames.saturating_add(u32::from(!view.frame.wait_for_shaders) * 2);
    let Jitter { is_temporal, still_frames, cycle, .. } = view.jitter;
    match still_frames.max(u32::from(is_temporal) * view.calm_frames) {
        0 => u32::MAX,
        // TAA averages these frames once more. A history that is short throughout gives each sample
        // the same share of that mean, and does not lag behind light that is still bouncing.
        frames if is_temporal => since(frames).min((cycle / 8).max(4)),
        frames => since(frames),
    }
}

/// A lattice in four dimensions: each takes every sixteenth of its range once in a cycle, and frames
/// in a row lie far apart.
fn jitter(index: u32) -> [f32; 4] {
    let turn = index % SAMPLES;
    let spread = turn.reverse_bits() >> (u32::BITS - SAMPLES.ilog2());
    [7, 11, 1, 3].map(|step| {
        ((spread * step + SAMPLES / 2) % SAMPLES) as f32 / SAMPLES as f32 + 0.5 / SAMPLES as f32
    })
}

fn relative_change(before: Vec3, after: Vec3) -> f32 {
    (before - after).abs().element_sum() / before.max(after).element_sum().max(f32::MIN_POSITIVE)
}

fn daylight_change(past: &Past, now: &Past) -> f32 {
    let sun =
        relative_change(past.sun.color * past.sun.intensity, now.sun.color * now.sun.intensity);
    let sky = relative_change(Vec3::splat(past.sky.intensity), Vec3::splat(now.sky.intensity));
    let turns = past.sun.direction.distance(now.sun.direction) * 4.0
        + (past.sky.rotation - now.sky.rotation).abs().to_radians();
    let [before, after] = [past, now].map(|frame| {
        frame.lamps.iter().filter(|(_, light)| matches!(light.kind, LightKind::Directional { .. }))
    });
    sun.max(sky)
        + turns
        + f32::from(past.sky.environment != now.sky.environment || before.ne(after))
}

/// The axis and the outer angle in radians.
fn cone(light: &Light) -> (Vec3, f32) {
    match light.kind {
        LightKind::Spot { direction, outer_cone, .. } => (direction, outer_cone.to_radians()),
        _ => (Vec3::ZERO, std::f32::consts::PI),
    }
}

/// How far a lamp has moved, and how much else has changed.
fn difference(old: &Light, new: &Light) -> (f32, f32) {
    let ((old_axis, old_angle), (new_axis, new_angle)) = (cone(old), cone(new));
    let swing = (old_axis.distance(new_axis) + (old_angle - new_angle).abs()) / old_angle;
    let reach = |light: &Light| Vec3::splat(light.range.recip());
    let switches = |light: &Light| (light.casts_shadow, light.fog_self_shadow, light.ies.clone());
    let altered = relative_change(old.color * old.intensity, new.color * new.intensity)
        + relative_change(reach(old), reach(new))
        + swing
        + old.ies_rotation.angle_between(new.ies_rotation)
        + f32::from(switches(old) != switches(new));
    (old.position.distance(new.position) as f32, altered.min(1.0))
}

fn lamp_changes(old: &[(LightId, Light)], new: &[(LightId, Light)], eye: DVec3) -> Vec<LampChange> {
    if old == new {
        return Vec::new();
    }
    let mut pairs: BTreeMap<LightId, [Option<&Light>; 2]> = BTreeMap::new();
    for (side, lamps) in [old, new].into_iter().enumerate() {
        lamps.iter().for_each(|(id, light)| pairs.entry(*id).or_default()[side] = Some(light));
    }
    let changed =
        pairs.into_values().filter(|[old, new]| old != new).flat_map(|pair @ [old, new]| {
            let (moved, altered) =
                old.zip(new).map_or((0.0, 1.0), |(old, new)| difference(old, new));
            pair.into_iter().flatten().map(move |light| LampChange {
                from_eye: (light.position - eye).as_vec3(),
                range: light.range,
                direction: cone(light).0,
                cos_outer: cone(light).1.cos(),
                brightness: (light.color * light.intensity).element_sum(),
                moved,
                altered,
                padding: 0,
            })
        });
    changed.collect()
}
