//! Sways a rig in a gusty wind that blows toward +X and repeats.
//!
//! Each branch is a damped spring at its pivot. The air drags on all that it carries, at the speed
//! relative to that load, and it lags when its pivot is swung about.

use std::f32::consts::TAU;

use glam::{Quat, Vec3, vec3};
use sastrugi_geometry::wind::BranchPose;
use sastrugi_scene::WindBake;

use super::{Rig, Surface};
use crate::random::Random;

const FRAMES_PER_SECOND: f32 = 20.0;
const STEPS_PER_FRAME: usize = 6;
/// The time that the springs get to forget how they started.
const SETTLING_SECONDS: f32 = 16.0;
/// Radians that the mean wind bends a limb which carries the whole tree. One that carries less bends
/// more, by this power of its share, up to a limit.
const TRUNK_BEND: f32 = 0.022;
const BEND_POWER: f32 = -0.33;
const MAX_BEND: f32 = 0.16;
/// In hertz, for a limb of a metre; it falls with the root of the length. Frames must resolve it.
const FREQUENCY: f32 = 1.4;
const MAX_FREQUENCY: f32 = 2.2;
const DAMPING: f32 = 0.22;
/// The share of its pivot's acceleration that a branch feels.
const INERTIA: f32 = 0.4;
/// In the tree's size a second, which makes a fresh breeze for a tree of 11 m.
const WIND_SPEED: f32 = 0.8;
/// Hertz and strength of each wave of turbulence. The quicker, the smaller its eddies.
const WAVES: [(f32, f32); 7] = [
    (0.125, 0.3),
    (0.25, 0.17),
    (0.375, 0.13),
    (0.625, 0.14),
    (0.875, 0.13),
    (1.25, 0.12),
    (1.75, 0.1),
];

struct Wave {
    radians_per_second: f32,
    wave_vector: Vec3,
    phases: Vec3,
    strength: Vec3,
}

/// The air's velocity, as a multiple of its mean. Places are shares of the tree's size.
struct Air(Vec<Wave>);

impl Air {
    fn new(seconds: f32) -> Self {
        let mut random = Random::new(1);
        let mut vector = || Vec3::from_array([0; 3].map(|_| 2.0 * random.unit() as f32 - 1.0));
        let wave = |(hertz, strength): (f32, f32)| {
            let radians_per_second = TAU * (hertz * seconds).round().max(1.0) / seconds;
            // Eddies drift downwind.
            let wave_vector = (vector() - Vec3::X) * (radians_per_second / WIND_SPEED);
            let across = (0.35 + 0.9 * hertz).min(1.3);
            let strength = strength * vec3(1.0, across, across);
            Wave { radians_per_second, wave_vector, phases: vector() * TAU, strength }
        };
        Self(WAVES.map(wave).into())
    }

    fn velocity(&self, at: Vec3, time: f32) -> Vec3 {
        let gust = |wave: &Wave| {
            let angles = wave.phases + wave.wave_vector.dot(at) + wave.radians_per_second * time;
            angles.map(f32::sin) * wave.strength
        };
        Vec3::X + self.0.iter().map(gust).sum::<Vec3>()
    }
}

/// Lengths are shares of the tree's size.
#[derive(Clone, Copy, Default)]
struct Spring {
    /// From the pivot to the centre of the area that it carries.
    lever: Vec3,
    /// Radians in the mean wind.
    bend: f32,
    radians_per_second: f32,
    /// Its turn against its parent, as an axis times radians, and how that changes.
    turn: Vec3,
    spin: Vec3,
    /// Where its pivot and its load were a step ago, and how fast the pivot went.
    pivot: Vec3,
    load: Vec3,
    pivot_velocity: Vec3,
}

fn springs(rig: &Rig, surface: &Surface, flexibility: f32) -> Vec<Spring> {
    let pivot = |branch: usize| rig.branches[branch].pivot / surface.size;
    // Area and its first moment, and how far each branch reaches alone and with its children.
    let mut loads = vec![glam::DVec4::ZERO; rig.branches.len()];
    let mut own = vec![1e-6f32; loads.len()];
    let vertices = rig.vertex_branches.iter().zip(&surface.positions).zip(&surface.areas);
    for ((&branch, &position), &area) in vertices.filter(|(_, area)| **area > 0.0) {
        let (branch, position) = (branch as usize, position / surface.size);
        loads[branch] += position.extend(1.0).as_dvec4() * f64::from(area);
        own[branch] = own[branch].max(position.distance(pivot(branch)));
    }
    let (total, mut reach) = (loads.iter().map(|load| load.w).sum::<f64>(), own.clone());
    for (index, branch) in rig.branches.iter().enumerate().rev() {
        let Some(parent) = branch.parent.map(|parent| parent as usize) else { continue };
        loads[parent] = loads[parent] + loads[index];
        reach[parent] = reach[parent].max(reach[index] + pivot(index).distance(pivot(parent)));
    }
    let spring = |index: usize| {
        let (area, load) = (loads[index].w, (loads[index].truncate() / loads[index].w).as_vec3());
        let bend = (TRUNK_BEND * ((area / total) as f32).powf(BEND_POWER)).min(MAX_BEND);
        let hertz = (FREQUENCY / (reach[index] * surface.size).sqrt()).clamp(0.15, MAX_FREQUENCY);
        Spring {
            lever: load - pivot(index),
            // Joints along one limb share its bend.
            bend: flexibility * bend * own[index] / reach[index],
            radians_per_second: TAU * hertz,
            pivot: pivot(index),
            load,
            ..Spring::default()
        }
    };
    (0..loads.len()).map(spring).collect()
}

/// Every branch's pose, given its turn against its parent. Pivots are multiplied by `scale`.
fn pose(rig: &Rig, scale: f32, turns: impl Iterator<Item = Vec3>) -> Vec<BranchPose> {
    let mut poses: Vec<BranchPose> = Vec::with_capacity(rig.branches.len());
    for (branch, turn) in rig.branches.iter().zip(turns) {
        let parent = branch.parent.map(|parent| poses[parent as usize]).unwrap_or_default();
        let rotation = (Quat::from_scaled_axis(turn) * parent.rotation).normalize();
        let pivot = branch.pivot * scale;
        poses.push(BranchPose {
            position: pivot + parent.offset(pivot) - rotation * pivot,
            rotation,
        });
    }
    poses
}

impl Spring {
    fn advance(&mut self, pose: BranchPose, rest_pivot: Vec3, air: Vec3, step: f32) {
        let (pivot, lever) = (rest_pivot + pose.offset(rest_pivot), pose.rotation * self.lever);
        let (pivot_velocity, load) = ((pivot - self.pivot) / step, pivot + lever);
        let relative = air - ((load - self.load) / (step * WIND_SPEED)).clamp_length_max(1.0);
        let stiffness = self.radians_per_second.powi(2);
        let drag = relative * (relative.length() * self.bend * stiffness);
        let lag =
            (self.pivot_velocity - pivot_velocity) * (INERTIA / step / lever.length().max(0.05));
        // A short, stiff joint hardly gives way to that either.
        let lag = lag.clamp_length_max(self.bend * stiffness);
        let torque = lever.normalize_or_zero().cross(drag + lag);
        let resistance =
            self.turn * stiffness + self.spin * (2.0 * DAMPING * self.radians_per_second);
        self.spin += (torque - resistance) * step;
        self.turn += self.spin * step;
        (self.pivot, self.load, self.pivot_velocity) = (pivot, load, pivot_velocity);
    }
}

/// Frame after frame.
pub fn poses(rig: &Rig, surface: &Surface, options: &WindBake) -> Vec<BranchPose> {
    let frames = (options.seconds * FRAMES_PER_SECOND).round() as usize;
    let step = options.seconds / (frames * STEPS_PER_FRAME) as f32;
    let (air, mut springs) =
        (Air::new(options.seconds), springs(rig, surface, options.flexibility));
    let places: Vec<Vec3> = springs.iter().map(|spring| spring.load).collect();
    let settling = (SETTLING_SECONDS * FRAMES_PER_SECOND) as isize;
    let mut turns: Vec<Vec<Vec3>> = Vec::new();
    for frame in -settling..=frames as isize {
        turns.extend((frame >= 0).then(|| springs.iter().map(|spring| spring.turn).collect()));
        let time = frame as f32 * options.seconds / frames as f32;
        let winds: Vec<Vec3> = places.iter().map(|&place| air.velocity(place, time)).collect();
        for _ in 0..STEPS_PER_FRAME {
            let poses = pose(rig, 1.0 / surface.size, springs.iter().map(|spring| spring.turn));
            for (index, spring) in springs.iter_mut().enumerate() {
                let pivot = rig.branches[index].pivot / surface.size;
                spring.advance(poses[index], pivot, winds[index], step);
            }
        }
    }
    // Spread the small difference between the last and the first frame over the loop, to close it.
    let closed = |frame: usize| {
        let ends = turns[0].iter().zip(&turns[frames]);
        let drifts = ends.map(|(first, last)| (first - last) * (frame as f32 / frames as f32));
        pose(rig, 1.0, turns[frame].iter().zip(drifts).map(|(turn, drift)| turn + drift))
    };
    (0..frames).flat_map(closed).collect()
}
