//! Keys over time, as glTF defines them.

use glam::{Quat, Vec3, Vec4};

use super::Trs;

/// How a value gets from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// It jumps.
    Step,
    /// At an even pace. A rotation takes the shorter way.
    Linear,
    /// Along a Hermite spline.
    Cubic,
}

/// Some numbers over time. They hold before the first key and after the last.
#[derive(Clone, Debug, PartialEq)]
pub struct Keys {
    /// How the numbers get from one key to the next.
    pub interpolation: Interpolation,
    /// In seconds. There is at least one, and they never fall.
    pub times: Vec<f32>,
    /// Key after key. A spline has three sets for each: the slope before, the value and the slope after.
    pub values: Vec<f32>,
}

impl Keys {
    /// The sets of numbers that `values` must hold.
    pub fn sets(&self) -> usize {
        self.times.len() * if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }

    /// The keys around a time, and the share of the way from the first to the second.
    fn around(&self, time: f32) -> (usize, usize, f32) {
        let passed = self.times.partition_point(|&key| key <= time);
        let (from, to) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        (from, to, if span > 0.0 { (time - self.times[from]) / span } else { 0.0 })
    }

    /// Fills `out`, which is as long as a set.
    pub fn sample(&self, time: f32, out: &mut [f32]) {
        let ((from, to, t), width) = (self.around(time), out.len());
        let span = self.times[to] - self.times[from];
        for (index, out) in out.iter_mut().enumerate() {
            let of = |set: usize| self.values[set * width + index];
            *out = match self.interpolation {
                Interpolation::Step => of(from),
                Interpolation::Linear => of(from) + (of(to) - of(from)) * t,
                Interpolation::Cubic => {
                    let (start, end) = (of(3 * from + 1), of(3 * to + 1));
                    let slopes = of(3 * from + 2) * (1.0 - t) - of(3 * to) * t;
                    start + (end - start) * t * t * (3.0 - 2.0 * t) + slopes * span * t * (1.0 - t)
                }
            };
        }
    }

    /// For sets of three numbers.
    pub fn vector(&self, time: f32) -> Vec3 {
        let mut vector = [0.0; 3];
        self.sample(time, &mut vector);
        vector.into()
    }

    /// For sets that are quaternions, of any length.
    pub fn rotation(&self, time: f32) -> Quat {
        let unit =
            |numbers: &[f32]| Quat::from_vec4(Vec4::from_slice(numbers).normalize_or(Vec4::W));
        if self.interpolation == Interpolation::Linear {
            let (from, to, share) = self.around(time);
            return unit(&self.values[4 * from..]).slerp(unit(&self.values[4 * to..]), share);
        }
        let mut numbers = [0.0; 4];
        self.sample(time, &mut numbers);
        unit(&numbers)
    }
}

/// What a channel sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// That of a joint, as are the next two.
    Translation(u32),
    /// A quaternion.
    Rotation(u32),
    /// Along the joint's axes.
    Scale(u32),
    /// The first of some of the rig's values, and how many.
    Values(u32, u32),
}

impl Target {
    /// The numbers in one of its sets.
    pub fn width(self) -> usize {
        match self {
            Self::Translation(_) | Self::Scale(_) => 3,
            Self::Rotation(_) => 4,
            Self::Values(_, count) => count as usize,
        }
    }
}

/// One thing that a clip changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// What that is.
    pub target: Target,
    /// To what.
    pub keys: Keys,
}

/// One of a model's animations.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clip {
    /// May be empty, and may repeat.
    pub name: String,
    /// It runs from time 0, wherever its first key lies, to its last key.
    pub seconds: f32,
    /// What it changes. All else stays at rest.
    pub channels: Vec<Channel>,
}

impl Clip {
    /// Finds its length.
    pub fn new(name: String, channels: Vec<Channel>) -> Self {
        let ends = channels.iter().filter_map(|channel| channel.keys.times.last().copied());
        Self { name, seconds: ends.fold(0.0, f32::max), channels }
    }

    /// Sets what it changes to the values at a time.
    pub fn sample(&self, time: f32, pose: &mut LocalPose) {
        for Channel { target, keys } in &self.channels {
            match *target {
                Target::Translation(at) => pose.joints[at as usize].translation = keys.vector(time),
                Target::Rotation(at) => pose.joints[at as usize].rotation = keys.rotation(time),
                Target::Scale(at) => pose.joints[at as usize].scale = keys.vector(time),
                Target::Values(first, count) => {
                    keys.sample(time, &mut pose.values[first as usize..][..count as usize]);
                }
            }
        }
    }
}

/// Each joint relative to its parent, and the rig's values.
#[derive(Clone, Debug, PartialEq)]
pub struct LocalPose {
    /// As the rig lists them.
    pub joints: Vec<Trs>,
    /// Likewise.
    pub values: Vec<f32>,
}

impl LocalPose {
    /// Goes a share of the way to another pose of the same rig.
    pub fn blend(&mut self, other: &Self, share: f32) {
        for (own, other) in self.joints.iter_mut().zip(&other.joints) {
            own.translation = own.translation.lerp(other.translation, share);
            own.rotation = own.rotation.slerp(other.rotation, share);
            own.scale = own.scale.lerp(other.scale, share);
        }
        for (own, other) in self.values.iter_mut().zip(&other.values) {
            *own += (other - *own) * share;
        }
    }
}
