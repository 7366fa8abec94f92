//! One cycle of a walk on the spot. A foot on the ground moves back as fast as the walker goes forward.

use std::f32::consts::{PI, TAU};

use sastrugi::glam::{Quat, Vec2, Vec3};

use super::body::*;

/// A cycle is two steps.
pub const CYCLE_SECONDS: f32 = 1.15;
pub const CYCLE_METRES: f32 = 1.2;
/// The share of a cycle for which a foot is down. The left one comes down at its start.
pub const STANCE: f32 = 0.58;
const LIFT: f32 = 0.17;

pub fn hips(phase: f32) -> Vec3 {
    Vec3::new(0.0, HIP_HEIGHT - 0.048 - 0.026 * (2.0 * TAU * (phase - 0.04)).cos(), 0.0)
}

/// The ankle's Z and Y, and how far the foot tips its toes down.
fn foot(phase: f32) -> (Vec2, f32) {
    let reach = CYCLE_METRES * STANCE / 2.0;
    if phase < STANCE {
        return (Vec2::new(reach - CYCLE_METRES * phase, ANKLE_HEIGHT), 0.0);
    }
    let share = (phase - STANCE) / (1.0 - STANCE);
    let rise = (PI * share).sin();
    (
        Vec2::new(-reach * (PI * share).cos(), ANKLE_HEIGHT + LIFT * rise),
        0.7 * rise * (1.0 - 1.5 * share),
    )
}

/// Each joint's rotation.
pub fn rotations(phase: f32) -> Vec<Quat> {
    let (mut all, swing) = (vec![Quat::IDENTITY; LEFT + 2 * PER_SIDE], (TAU * phase).cos());
    all[SPINE] = Quat::from_rotation_x(0.06) * Quat::from_rotation_y(0.05 * swing);
    all[CHEST] =
        Quat::from_rotation_y(0.07 * swing) * Quat::from_rotation_z(0.02 * (TAU * phase).sin());
    all[HEAD] = Quat::from_rotation_y(-0.1 * swing) * Quat::from_rotation_x(-0.03);
    for (first, side, own) in [(LEFT, 1.0, phase), (LEFT + PER_SIDE, -1.0, phase + 0.5)] {
        let ((ankle, tip), thigh, shin) =
            (foot(own.fract()), HIP_HEIGHT - KNEE_HEIGHT, KNEE_HEIGHT - ANKLE_HEIGHT);
        let way = ankle - Vec2::Y * hips(phase).y;
        // The law of cosines gives the angle between each bone and the line from hip to ankle.
        let bend = |own: f32, other: f32| {
            ((own * own + way.length_squared() - other * other) / (2.0 * own * way.length()))
                .min(1.0)
                .acos()
        };
        let lean = (-way.x).atan2(-way.y);
        let (upper, lower) = (lean - bend(thigh, shin), lean + bend(shin, thigh));
        all[first + THIGH] = Quat::from_rotation_x(upper);
        all[first + SHIN] = Quat::from_rotation_x(lower - upper);
        all[first + FOOT] = Quat::from_rotation_x(tip - lower);
        all[first + ARM] =
            Quat::from_rotation_x(0.38 * side * swing) * Quat::from_rotation_z(0.05 * side);
        all[first + FOREARM] = Quat::from_rotation_x(-0.4 + 0.2 * side * swing);
    }
    all
}
