//! A walker in a winter coat, made of rigid parts.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use sastrugi::Transform;
use sastrugi::glam::{DQuat, DVec2, DVec3, Vec3, Vec3Swizzles, dvec3, vec3};

use super::land::{ground, on_ground};

/// A part's name, size, radius of its edges and colour.
pub type Shape = (&'static str, Vec3, f32, Vec3);

const COAT: Vec3 = vec3(0.62, 0.06, 0.035);
const CLOTH: Vec3 = vec3(0.03, 0.05, 0.1);
const WOOL: Vec3 = vec3(0.85, 0.52, 0.08);
/// The parts of which there are a left and a right one, then the others.
pub const PAIRED: [Shape; 6] = [
    ("boot", vec3(0.135, 0.14, 0.31), 0.05, vec3(0.06, 0.035, 0.02)),
    ("shin", vec3(0.125, 0.52, 0.125), 0.06, CLOTH),
    ("thigh", vec3(0.16, 0.55, 0.16), 0.078, CLOTH),
    ("upper arm", vec3(0.135, 0.4, 0.135), 0.066, COAT),
    ("forearm", vec3(0.12, 0.36, 0.12), 0.058, COAT),
    ("mitten", vec3(0.1, 0.14, 0.11), 0.048, WOOL),
];
pub const SINGLE: [Shape; 5] = [
    ("coat", vec3(0.43, 0.7, 0.3), 0.13, COAT),
    ("scarf", vec3(0.26, 0.1, 0.27), 0.049, WOOL),
    ("head", vec3(0.2, 0.23, 0.21), 0.098, vec3(0.72, 0.45, 0.33)),
    ("hat", vec3(0.225, 0.17, 0.235), 0.084, vec3(0.04, 0.22, 0.3)),
    ("bobble", Vec3::splat(0.09), 0.044, vec3(0.8, 0.8, 0.76)),
];

const WALKING_SPEED: f64 = 1.15;
const TURNING_SPEED: f64 = 4.0;
const STEP_SECONDS: f64 = 0.5;
/// A boot packs the snow down to this, and its ankle is that much higher.
const SOLE: f64 = 0.045;
const ANKLE: f64 = 0.1;
const LEG_BONE: f64 = 0.41;
const ARM_BONE: f64 = 0.28;
const ANGEL_SECONDS: f64 = 4.0;
const SIDES: [f64; 2] = [1.0, -1.0];

#[derive(Clone, Copy)]
struct Foot {
    at: DVec2,
    heading: f64,
}

pub struct Figure {
    pub at: DVec2,
    /// The turn about Y that takes +Z to where it faces.
    heading: f64,
    /// Where each foot last stood.
    feet: [Foot; 2],
    /// The foot that moves next, and how far it is through its step.
    swinging: usize,
    step: f64,
    /// From 0 to 1: its speed, and how far its arms reach for a crate.
    pace: f64,
    reach: f64,
    /// The seconds for which it has been making a snow angel.
    angel: Option<f64>,
}

fn ease(share: f64) -> f64 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// The knee or elbow between two ends, which bends toward `bend`.
fn joint(from: DVec3, to: DVec3, bone: f64, bend: DVec3) -> DVec3 {
    let out = (bone * bone - from.distance_squared(to) / 4.0).max(0.0).sqrt();
    from.midpoint(to) + bend.reject_from(to - from).normalize_or_zero() * out
}

impl Figure {
    pub fn new(at: DVec2) -> Self {
        let feet = SIDES.map(|side| Foot { at: at + DVec2::X * 0.12 * side, heading: 0.0 });
        Self { at, heading: 0.0, feet, swinging: 0, step: 0.0, pace: 0.0, reach: 0.0, angel: None }
    }

    pub fn forward(&self) -> DVec2 {
        DVec2::new(self.heading.sin(), self.heading.cos())
    }

    pub fn is_lying(&self) -> bool {
        self.angel.is_some()
    }

    pub fn lie_down(&mut self) {
        self.angel.get_or_insert(0.0);
    }

    /// Where the swinging foot would come down.
    fn landing(&self) -> Foot {
        let ahead = self.pace * WALKING_SPEED * STEP_SECONDS * (1.5 - self.step);
        let aside = -self.forward().perp() * 0.13 * SIDES[self.swinging];
        let heading = self.heading + 0.14 * SIDES[self.swinging];
        Foot { at: self.at + self.forward() * ahead + aside, heading }
    }

    pub fn advance(&mut self, goal: Option<DVec2>, is_pushing: bool, seconds: f64) {
        self.angel = self.angel.map(|time| time + seconds).filter(|&time| time < ANGEL_SECONDS);
        let way = goal.filter(|_| !self.is_lying()).map(|goal| goal - self.at);
        let turn =
            way.map_or(0.0, |way| (way.x.atan2(way.y) - self.heading + PI).rem_euclid(TAU) - PI);
        self.heading += turn.clamp(-TURNING_SPEED * seconds, TURNING_SPEED * seconds);
        let wanted = way.map_or(0.0, |_| turn.cos().max(0.0) * if is_pushing { 0.7 } else { 1.0 });
        self.pace += (wanted - self.pace).clamp(-4.0 * seconds, 3.0 * seconds);
        self.reach += (f64::from(is_pushing) - self.reach).clamp(-2.0 * seconds, 5.0 * seconds);
        self.at += self.forward() * self.pace * WALKING_SPEED * seconds;

        if self.step > 0.0 || self.feet[self.swinging].at.distance(self.landing().at) > 0.05 {
            self.step = (self.step + seconds / STEP_SECONDS).min(1.0);
        }
        if self.step == 1.0 {
            self.feet[self.swinging] = self.landing();
            (self.swinging, self.step) = (1 - self.swinging, 0.0);
        }
    }

    /// A foot's ankle and heading. It comes out of the snow before it swings far.
    fn ankle(&self, index: usize) -> (DVec3, f64) {
        let (from, to) = (self.feet[index], self.landing());
        let step = if index == self.swinging { self.step } else { 0.0 };
        let (share, lift) = (ease(1.3 * step - 0.15), 0.21 * (PI * step).sin().max(0.0).powf(0.7));
        let ankle = on_ground(from.at.lerp(to.at, share)) + DVec3::Y * (SOLE + ANKLE + lift);
        (ankle, from.heading + (to.heading - from.heading) * share)
    }

    /// A transform for each of [`PAIRED`] on one side and then the other, and each of [`SINGLE`].
    pub fn pose(&self) -> Vec<Transform> {
        let time = self.angel.unwrap_or(0.0);
        let lie = ease(time / 0.7) * ease((ANGEL_SECONDS - time) / 0.7);
        let sweep = lie
            * (0.5
                - 0.5 * (TAU * ((time - 0.7) / (ANGEL_SECONDS - 1.4)).clamp(0.0, 1.0) * 2.0).cos());
        let behind = ground(self.at - self.forward() * 1.6) - ground(self.at);
        let tip = -lie * (FRAC_PI_2 - (behind / 1.6).atan());
        let body = DQuat::from_rotation_y(self.heading) * DQuat::from_rotation_x(tip);
        let bob = 0.035 * self.pace * ((PI * self.step).sin() - 1.0);
        let hips =
            on_ground(self.at) + DVec3::Y * (bob + 0.22 * lie) + body * dvec3(0.0, 0.92, 0.0);
        let chest =
            body * DQuat::from_rotation_x((0.1 * self.pace + 0.35 * self.reach) * (1.0 - lie));

        let place = |position, rotation: DQuat| Transform {
            rotation: rotation.as_quat(),
            ..Transform::at(position)
        };
        let limb = |top: DVec3, end: DVec3| {
            place(
                top.midpoint(end),
                DQuat::from_rotation_arc(DVec3::Y, (top - end).normalize_or(DVec3::Y)),
            )
        };
        let mut parts = Vec::new();
        for (index, side) in SIDES.into_iter().enumerate() {
            let spread =
                |angle: f64, length: f64| dvec3(side * angle.sin(), -angle.cos(), -0.1) * length;
            let (hip, (walking, heading)) =
                (hips + body * dvec3(0.1 * side, 0.0, 0.0), self.ankle(index));
            let ankle = walking.lerp(hip + body * spread(0.03 + 0.5 * sweep, 0.79), lie);
            let knee = joint(hip, ankle, LEG_BONE, body * DVec3::Z);
            let foot = DQuat::from_rotation_y(heading).slerp(body, lie);

            let shoulder = hips + chest * dvec3(0.245 * side, 0.5, 0.0);
            let swing = -0.6 * (walking.xz() - self.at).dot(self.forward());
            let hand = dvec3(0.07 * side, -0.5, 0.06 + swing)
                .lerp(dvec3(-0.03 * side, -0.38, 0.33), self.reach);
            let hand = shoulder + chest * hand.lerp(spread(0.35 + 1.9 * sweep, 0.56), lie);
            let elbow = joint(shoulder, hand, ARM_BONE, chest * dvec3(0.3 * side, 0.0, -1.0));
            parts.extend([
                place(ankle + foot * dvec3(0.0, 0.07 - ANKLE, 0.055), foot),
                limb(knee, ankle),
                limb(hip, knee),
                limb(shoulder, elbow),
                limb(elbow, hand),
                Transform { position: hand + (hand - elbow) * 0.2, ..limb(elbow, hand) },
            ]);
        }
        let up_the_spine = [(0.25, 0.0), (0.61, 0.01), (0.74, 0.02), (0.83, 0.0), (0.94, -0.02)];
        parts.extend(up_the_spine.map(|(y, z)| place(hips + chest * dvec3(0.0, y, z), chest)));
        parts
    }
}
