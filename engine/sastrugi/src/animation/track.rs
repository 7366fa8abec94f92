//! One value over time.

use glam::{DQuat, DVec3, DVec4, Quat};

/// It holds before the first key and after the last.
#[derive(Clone, Debug)]
pub(crate) struct Track<T> {
    /// Never empty, and in rising order of time.
    pub keys: Vec<(f64, T)>,
    /// Whether it eases in and out, and passes the keys between without a jerk. If not, it is linear.
    pub is_smooth: bool,
}

impl<T: Blend> Track<T> {
    pub fn constant(value: T) -> Self {
        Self { keys: vec![(0.0, value)], is_smooth: false }
    }

    pub fn at(&self, time: f64) -> T {
        let next = self.keys.partition_point(|key| key.0 <= time);
        let (start, before) = self.keys[next.saturating_sub(1)];
        let Some(&(end, after)) = self.keys.get(next).filter(|_| next > 0) else { return before };
        let share = (time - start) / (end - start);
        if !self.is_smooth {
            return before.blend(after, share);
        }
        // A cubic Bézier curve. At the ends, and beside a jump, its handle lies on its key.
        let handle = |beyond: Option<&(f64, T)>, (time, own): (f64, T), other: T| {
            let beyond = beyond.filter(|key| key.0 != time);
            beyond.map_or(own, |&(then, last)| {
                own.handle(last, other, (end - start) / (time - then).abs())
            })
        };
        let leaving = handle(next.checked_sub(2).map(|at| &self.keys[at]), (start, before), after);
        let arriving = handle(self.keys.get(next + 1), (end, after), before);
        let [a, b, c] = [(before, leaving), (leaving, arriving), (arriving, after)]
            .map(|(from, to)| from.blend(to, share));
        a.blend(b, share).blend(b.blend(c, share), share)
    }
}

pub(crate) trait Blend: Copy {
    /// `share` may lie beyond 1.
    fn blend(self, other: Self, share: f64) -> Self;

    /// The handle toward `next` of a key that follows `last`. `ratio` is the time to the next key over
    /// that since the last.
    fn handle(self, last: Self, next: Self, ratio: f64) -> Self {
        onward_handle(self, last, next, ratio)
    }
}

/// Half way between going on as before and heading for the next key.
fn onward_handle<T: Blend>(own: T, last: T, next: T, ratio: f64) -> T {
    let as_before = last.blend(own, 1.0 + ratio.min(3.0) / 3.0);
    as_before.blend(own.blend(next, 1.0 / 3.0), 0.5)
}

impl Blend for f64 {
    fn blend(self, other: Self, share: f64) -> Self {
        self + (other - self) * share
    }

    /// Never beyond the keys, so that what is valid there is valid between them.
    fn handle(self, last: Self, next: Self, ratio: f64) -> Self {
        let (behind, ahead) = ((self - last) * ratio, next - self);
        let most = if behind * ahead > 0.0 { behind.abs().min(ahead.abs()) } else { 0.0 };
        self + ((behind + ahead) / 6.0).clamp(-most, most)
    }
}

macro_rules! blend_each_number {
    ($($type:ty),*) => {$(
        impl Blend for $type {
            fn blend(self, other: Self, share: f64) -> Self {
                self + (other - self) * share
            }

            fn handle(self, last: Self, next: Self, ratio: f64) -> Self {
                Self::from_array(std::array::from_fn(|at| self[at].handle(last[at], next[at], ratio)))
            }
        }
    )*};
}

blend_each_number!(DVec3, DVec4);

/// Of any length but 0. It turns at an even pace.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Direction(pub DVec3);

impl Blend for Direction {
    fn blend(self, other: Self, share: f64) -> Self {
        let [from, to] = [self, other].map(|it| it.0.normalize_or(DVec3::NEG_Y));
        // Opposite directions, as of sunrise and sunset, go by way of straight down.
        let axis =
            from.cross(to).try_normalize().or_else(|| from.cross(DVec3::NEG_Y).try_normalize());
        Self(
            DQuat::from_axis_angle(axis.unwrap_or(DVec3::X), from.angle_between(to) * share) * from,
        )
    }
}

/// A rotation as it was written, since angles from 0 to 360 mean a full turn.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rotation {
    /// Degrees about the world's X, then Y, then Z.
    Angles(DVec3),
    Quaternion(DQuat),
}

impl Rotation {
    fn dquat(self) -> DQuat {
        match self {
            Self::Angles(degrees) => {
                DQuat::from_rotation_z(degrees.z.to_radians())
                    * DQuat::from_rotation_y(degrees.y.to_radians())
                    * DQuat::from_rotation_x(degrees.x.to_radians())
            }
            Self::Quaternion(quaternion) => quaternion,
        }
    }

    pub fn quat(self) -> Quat {
        self.dquat().as_quat()
    }
}

impl Blend for Rotation {
    fn blend(self, other: Self, share: f64) -> Self {
        match (self, other) {
            (Self::Angles(from), Self::Angles(to)) => Self::Angles(from.blend(to, share)),
            _ => Self::Quaternion(self.dquat().slerp(other.dquat(), share)),
        }
    }

    fn handle(self, last: Self, next: Self, ratio: f64) -> Self {
        match [self, last, next] {
            [Self::Angles(own), Self::Angles(last), Self::Angles(next)] => {
                Self::Angles(own.handle(last, next, ratio))
            }
            _ => onward_handle(self, last, next, ratio),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_smooth_track_meets_its_keys_without_a_jerk_and_stays_between_them() {
        let keys = vec![(0.0, 0.0), (1.0, 4.0), (3.0, 5.0), (3.5, 0.0), (5.0, 0.0)];
        let track = Track { keys: keys.clone(), is_smooth: true };
        let pace = |from: f64, to: f64| (track.at(to) - track.at(from)) / (to - from);
        for (time, value) in keys {
            assert!((track.at(time) - value).abs() < 1e-12);
            assert!((pace(time - 1e-6, time) - pace(time, time + 1e-6)).abs() < 1e-3, "at {time}");
        }
        assert!(pace(1.0, 1.001) > 1.0);
        assert!((0..500).all(|step| (0.0..=5.0).contains(&track.at(f64::from(step) / 100.0))));
    }

    #[test]
    fn the_sun_goes_from_one_horizon_to_the_other_by_way_of_noon() {
        let keys = vec![(0.0, Direction(DVec3::X * 3.0)), (12.0, Direction(DVec3::NEG_X))];
        let track = Track { keys, is_smooth: false };
        assert!(track.at(6.0).0.abs_diff_eq(DVec3::NEG_Y, 1e-6));
        assert!(track.at(3.0).0.abs_diff_eq(DVec3::new(1.0, -1.0, 0.0).normalize(), 1e-6));
    }
}
