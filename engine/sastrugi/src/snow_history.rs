//! Makes the trails of a scene file's instances follow from the time, and not from the frames that
//! were drawn.
//!
//! Their ways are cut into poses that depend on the keys alone, and at even times where a hook moves
//! them. A frame presses those since the last frame's time. If time has run backward, the trails start
//! again from what they were set to.

use glam::DVec3;
use sastrugi_scene::snow::STEP_TEXELS;

use crate::animation::{InstanceTracks, Rotation};
use crate::{Instance, InstanceId, Result, Scene, Snow, Trails};

/// `teleport_distance` is per frame, and keys and hooks are judged at this many frames a second.
const FRAME_RATE: f64 = 60.0;
/// The poses that one frame presses, and that a settled picture has frames for. More are spread out.
const MAX_POSES: [f64; 2] = [8192.0, 262_144.0];
/// A longer step in time than this, in seconds, is a jump, after which a picture may take frames.
const LONGEST_FRAME: f64 = 0.25;
const MAX_KEPT_STAMPS: usize = 1 << 20;

#[derive(Debug, Default)]
pub(crate) struct SnowHistory {
    /// The scene file's deformers that have no keys. A hook or a clip may still move them.
    pub unkeyed: Vec<InstanceId>,
    /// The time of the last frame.
    reached: Option<f64>,
    /// When the trails were last set or cleared, if that was after a frame, and to what.
    set_at: Option<f64>,
    set_to: Option<Trails>,
    /// What the program has stamped since, and the time of the frame before.
    stamps: Vec<(f64, Instance)>,
}

impl SnowHistory {
    pub fn note_trails(&mut self, trails: Option<Trails>) {
        (self.set_at, self.set_to, self.stamps) = (self.reached, trails, Vec::new());
    }

    pub fn note_stamps(&mut self, stamps: &[Instance]) {
        let (time, room) = (self.reached.unwrap_or(f64::MIN), MAX_KEPT_STAMPS - self.stamps.len());
        self.stamps.extend(stamps.iter().take(room).map(|stamp| (time, stamp.clone())));
    }
}

/// The time between two keys of one copy, cut into even steps.
struct Leg<'a> {
    tracks: &'a InstanceTracks,
    copy: (InstanceId, DVec3),
    times: [f64; 2],
    steps: f64,
}

impl Leg<'_> {
    /// The first and the last step that start from `from` on, and before `to`.
    fn steps_within(&self, from: f64, to: f64) -> [f64; 2] {
        let [start, end] = self.times;
        let step_at = |time: f64| match end > start {
            true => ((time - start) / (end - start) * self.steps).ceil().clamp(0.0, self.steps),
            false => f64::from(time > start),
        };
        [step_at(from), step_at(to) - 1.0]
    }
}

/// How far a point `corner` from the origin of a model moves at most between two times that have no
/// key between them.
fn travel(tracks: &InstanceTracks, corner: DVec3, times: [f64; 2]) -> f64 {
    let [from, to] = times.map(|time| tracks.transform_at(time, DVec3::ZERO));
    let radians = match times.map(|time| tracks.rotation.at(time)) {
        [Rotation::Angles(from), Rotation::Angles(to)] => {
            (to - from).abs().element_sum().to_radians()
        }
        _ => from.rotation.as_dquat().normalize().angle_between(to.rotation.as_dquat().normalize()),
    };
    let [before, after] = [from, to].map(|pose| corner * pose.scale.as_dvec3());
    let turned = radians * before.length().max(after.length());
    from.position.distance(to.position).max(turned).max(before.distance(after))
}

/// A deformer that a hook or a clip moves, and the keys that place it, with its offset in a grid.
type Hooked<'a> = ((InstanceId, &'a Instance), Option<(&'a InstanceTracks, DVec3)>);

/// An instance as it was at a time.
fn pose_at(scene: &Scene, ((id, instance), keys): Hooked, time: f64) -> Instance {
    let mut pose = instance.clone();
    pose.pose = scene.tables.pose_at(id, time).or(pose.pose);
    pose.pose_time = Some(time as f32);
    if let Some((tracks, offset)) = keys {
        pose.transform = tracks.transform_at(time, offset);
        if tracks.data.keys.len() > 1 {
            pose.data = tracks.data.at(time).as_vec4();
        }
    }
    pose
}

/// The first and the last of the frames from time 0 on that lie strictly between two times.
fn frames_between(from: f64, to: f64) -> [f64; 2] {
    // The frames of a sequence at that rate press themselves, however their times are rounded.
    let first = ((from * FRAME_RATE + 1e-3).floor() + 1.0).max(0.0);
    [first, ((to * FRAME_RATE - 1e-3).ceil() - 1.0).max(first - 1.0)]
}

/// Every `stride`th step of a span.
fn every([first, last]: [f64; 2], stride: f64) -> impl Iterator<Item = f64> {
    (0..((last - first + 1.0) / stride).ceil() as u32)
        .map(move |index| first + f64::from(index) * stride)
}

impl Scene {
    /// Whether time that runs backward may take trails back.
    pub(crate) fn has_snow_history(&self) -> bool {
        !(self.animation.instances.is_empty() && self.snow_history.unkeyed.is_empty())
    }

    /// The scene file's deformers that play a clip, or whose offset hooks read the time.
    fn hooked_deformers(&self) -> Vec<Hooked<'_>> {
        let keyed = self.animation.instances.iter().flat_map(|tracks| {
            tracks.copies.iter().map(move |&(id, offset)| (id, Some((tracks, offset))))
        });
        let all = keyed.chain(self.snow_history.unkeyed.iter().map(|&id| (id, None)));
        let live = all.filter_map(|(id, keys)| Some(((id, self.instance(id)?), keys)));
        let moves = |id, it| self.animation(id).is_some() || self.tables.is_moved_by_time(it);
        live.filter(|&((id, it), _)| it.deforms_snow && moves(id, it)).collect()
    }

    /// The legs of keyed deformers that overlap a span of time.
    fn legs(&self, snow: &Snow, [from, to]: [f64; 2]) -> Vec<Leg<'_>> {
        let mut legs = Vec::new();
        for tracks in &self.animation.instances {
            let deformers = tracks.copies.iter().filter_map(|&copy| {
                let instance = self.instance(copy.0).filter(|it| it.deforms_snow)?;
                let bounds = self.tables.model(instance.model)?.cooked.bounds;
                Some((copy, bounds.min.abs().max(bounds.max.abs())))
            });
            let deformers = Vec::from_iter(deformers);
            let keys = if deformers.is_empty() { Vec::new() } else { tracks.pose_times() };
            for (index, &start) in keys.iter().enumerate() {
                // Two keys of one time make a jump, from the pose that is reached just before it.
                let end = keys.get(index + 1).map_or(start, |end| end.next_down());
                let before = start.next_down();
                if end < from || start > to {
                    continue;
                }
                let moved = tracks.position.at(start).distance(tracks.position.at(end));
                let frames = ((end - start) * FRAME_RATE).max(1.0);
                let teleports = moved / frames > snow.teleport_distance.into();
                for &(copy, corner) in &deformers {
                    let step = STEP_TEXELS * f64::from(snow.texel_size);
                    if travel(tracks, corner, [before, start]) > step {
                        legs.push(Leg { tracks, copy, times: [before; 2], steps: 1.0 });
                    }
                    // A smooth track is at its fastest half way.
                    let pace = if tracks.position.is_smooth { 2.0 } else { 1.0 };
                    let steps =
                        (pace * travel(tracks, corner, [start, end]) / step).ceil().max(1.0);
                    let steps = if teleports { 1.0 } else { steps };
                    legs.push(Leg { tracks, copy, times: [start, end], steps });
                }
            }
        }
        legs
    }

    /// To be called before each frame.
    pub(crate) fn bring_trails_to(&mut self, time: f64) -> Result<()> {
        let Some(snow) = self.snow().cloned() else { return Ok(()) };
        let last = self.snow_history.reached.replace(time);
        let is_keyed = |tracks: &InstanceTracks| {
            tracks.copies.iter().any(|copy| self.instance(copy.0).is_some_and(|it| it.deforms_snow))
        };
        if last == Some(time) {
            return Ok(());
        }
        let has_hooks = !self.hooked_deformers().is_empty();
        if !has_hooks && !self.animation.instances.iter().any(is_keyed) {
            return Ok(());
        }
        let is_still =
            |last| snow.fill_rate == 0.0 && !has_hooks && !self.deforms_within(&snow, [time, last]);
        let from = match last {
            Some(last) if last < time => last,
            Some(last) if is_still(last) => return Ok(()),
            Some(_) => self.restart_trails(time)?,
            None => f64::MIN,
        };
        // Older prints have filled in.
        let lifetime = f64::from(snow.ceiling()) / 1000.0 / f64::from(snow.fill_rate);
        let from = from.max(time - lifetime);
        let legs = self.legs(&snow, [from, time]);
        let spans = Vec::from_iter(legs.iter().map(|leg| leg.steps_within(from, time)));
        let (hooked, frames) = (self.hooked_deformers(), frames_between(from, time));
        let count = |[first, last]: &[f64; 2]| last - first + 1.0;
        let wanted = spans.iter().map(count).sum::<f64>() + hooked.len() as f64 * count(&frames);
        let stride = (wanted / MAX_POSES[usize::from(time - from > LONGEST_FRAME)]).ceil().max(1.0);

        let mut poses = Vec::new();
        for (Leg { tracks, copy: (id, offset), times, steps }, span) in legs.iter().zip(spans) {
            let Some(instance) = self.instance(*id) else { continue };
            for then in
                every(span, stride).map(|it| times[0] + (times[1] - times[0]) * (it / steps))
            {
                poses.push((
                    pose_at(self, ((*id, instance), Some((tracks, *offset))), then),
                    time - then,
                ));
            }
        }
        for deformer in hooked {
            let times = every(frames, stride).map(|frame| frame / FRAME_RATE);
            poses.extend(times.map(|then| (pose_at(self, deformer, then), time - then)));
        }
        let copies = self.animation.instances.iter().flat_map(|tracks| &tracks.copies);
        let deformers = Vec::from_iter(copies.map(|copy| copy.0));
        self.tables.press_ways(&deformers, poses);
        Ok(())
    }

    /// Whether any keyed deformer moves within a span of time.
    fn deforms_within(&self, snow: &Snow, [from, to]: [f64; 2]) -> bool {
        let moves = |leg: &Leg| {
            [[from, to], leg.times]
                .into_iter()
                .any(|times| travel(leg.tracks, DVec3::ONE, times) > 1e-6)
        };
        self.legs(snow, [from, to]).iter().any(moves)
    }

    /// Takes the trails back to what they were set to, and returns the time from which keys count.
    fn restart_trails(&mut self, time: f64) -> Result<f64> {
        let history = &mut self.snow_history;
        history.set_at.take_if(|set_at| *set_at > time);
        history
            .stamps
            .retain(|(then, stamp)| *then <= time && self.tables.model(stamp.model).is_some());
        match history.set_to.clone() {
            Some(trails) => self.tables.set_trails(trails)?,
            None => self.tables.clear_trails(),
        }
        self.tables.set_snow_clock(history.set_at.unwrap_or(0.0));
        for (_, stamp) in &history.stamps {
            // One whose material has gone is dropped, as it is while it waits.
            let _ = self.tables.stamp_trails(std::slice::from_ref(stamp));
        }
        Ok(history.set_at.unwrap_or(f64::MIN))
    }
}
