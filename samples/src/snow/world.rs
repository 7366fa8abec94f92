//! What moves: the figure, the crates that it pushes and the ball that it kicks, in fixed steps.

use sastrugi::Transform;
use sastrugi::glam::{DQuat, DVec2, DVec3, Quat, Vec3, dvec2, dvec3};

use super::figure::Figure;
use super::land::{ground, on_ground};

pub const STEP_SECONDS: f64 = 1.0 / 60.0;
pub const CRATE_SIDE: f64 = 0.8;
pub const CRATES: [(DVec2, f64); 3] =
    [(dvec2(-2.3, -1.25), 1.1), (dvec2(-4.9, -3.6), 0.3), (dvec2(-4.2, -4.5), -0.25)];
pub const BALL_RADIUS: f64 = 0.42;
/// The snow that stays under a crate and under the ball.
const PACKED: f64 = 0.085;
const KICK_SPEED: f64 = 3.1;
const BALL_BRAKING: f64 = 0.75;
/// How near the figure's middle comes to things, and how near to a goal counts as there.
const ELBOW_ROOM: f64 = 0.42;
const NEAR_ENOUGH: f64 = 0.3;

#[derive(Clone, Copy)]
enum Cue {
    Walk(f64, f64),
    Angel,
}

/// What the figure does while nobody steers it. The rest of [`ROUND`] is yet to come at time 0.
const SO_FAR: &[Cue] = &[
    Cue::Walk(9.0, -15.0),
    Cue::Walk(6.2, -10.0),
    Cue::Walk(5.6, -5.5),
    Cue::Walk(4.4, -1.6),
    Cue::Walk(3.3, 1.4),
    Cue::Walk(1.9, 2.3),
    Cue::Walk(1.2, 2.6),
    Cue::Walk(0.9, 3.9),
    Cue::Angel,
    Cue::Walk(-0.6, 4.2),
    Cue::Walk(-2.3, 3.3),
    Cue::Walk(-2.75, 1.7),
    Cue::Walk(-3.7, 0.2),
    Cue::Walk(-4.1, -1.6),
    Cue::Walk(-3.2, -1.7),
    Cue::Walk(-0.3, -0.3),
];
const ROUND: &[Cue] = &[
    Cue::Walk(1.6, 0.6),
    Cue::Walk(1.2, -1.6),
    Cue::Walk(5.5, -2.5),
    Cue::Walk(6.5, -5.5),
    Cue::Walk(1.5, -7.0),
    Cue::Walk(-1.0, -4.0),
    Cue::Angel,
    Cue::Walk(-2.2, 0.5),
    Cue::Walk(-0.5, 1.5),
];

struct Ball {
    at: DVec2,
    velocity: DVec2,
    turn: DQuat,
}

pub struct World {
    pub figure: Figure,
    /// Each one's place and turn about Y.
    crates: [(DVec2, f64); CRATES.len()],
    ball: Ball,
    is_pushing: bool,
    /// The cues that are done; `None` once the user has taken over.
    cue: Option<usize>,
    goal: Option<DVec2>,
}

fn slope(at: DVec2) -> DVec2 {
    DVec2::from(DVec2::AXES.map(|axis| ground(at + axis * 0.5) - ground(at - axis * 0.5)))
}

impl World {
    /// As it was before the first trail.
    pub fn new() -> Self {
        Self {
            figure: Figure::new(dvec2(10.0, -19.0)),
            crates: CRATES,
            ball: Ball { at: dvec2(-2.8, 1.35), velocity: DVec2::ZERO, turn: DQuat::IDENTITY },
            is_pushing: false,
            cue: Some(0),
            goal: None,
        }
    }

    pub fn is_before_time_zero(&self) -> bool {
        self.cue.is_some_and(|cue| cue < SO_FAR.len())
    }

    pub fn is_steered(&self) -> bool {
        self.cue.is_none()
    }

    pub fn steer(&mut self, goal: Option<DVec2>) {
        (self.cue, self.goal) = (None, goal);
    }

    fn follow_cues(&mut self) {
        let Some(index) = self.cue else { return };
        let later = || ROUND[(index - SO_FAR.len()) % ROUND.len()];
        self.goal = match SO_FAR.get(index).copied().unwrap_or_else(later) {
            Cue::Walk(x, z) => Some(dvec2(x, z)),
            Cue::Angel => {
                self.figure.lie_down();
                None
            }
        };
        if self.goal.is_none_or(|goal| goal.distance(self.figure.at) < NEAR_ENOUGH) {
            self.cue = Some(index + 1);
        }
    }

    pub fn step(&mut self) {
        self.follow_cues();
        self.goal.take_if(|goal| goal.distance(self.figure.at) < NEAR_ENOUGH / 2.0);
        self.figure.advance(self.goal, self.is_pushing, STEP_SECONDS);
        self.push_crates();
        self.roll_ball();
    }

    fn push_crates(&mut self) {
        let (figure, forward) = (self.figure.at, self.figure.forward());
        self.is_pushing = false;
        for (at, turn) in &mut self.crates {
            let (away, distance) = (*at - figure).normalize_and_length();
            let overlap = ELBOW_ROOM + 0.6 * CRATE_SIDE - distance;
            let is_ahead = away.dot(forward) > 0.75;
            self.is_pushing |= is_ahead && overlap > -0.1;
            if overlap > 0.0 {
                *at += if is_ahead { forward } else { away } * overlap;
                *turn += 0.5 * overlap * away.perp_dot(forward);
            }
        }
        for [pusher, pushed] in [[0, 1], [0, 2], [1, 2], [2, 1], [1, 0], [2, 0]] {
            let (away, distance) =
                (self.crates[pushed].0 - self.crates[pusher].0).normalize_and_length();
            self.crates[pushed].0 += away * (1.2 * CRATE_SIDE - distance).max(0.0) / 2.0;
        }
    }

    fn roll_ball(&mut self) {
        let Ball { at, velocity, turn } = &mut self.ball;
        let (away, distance) = (*at - self.figure.at).normalize_and_length();
        if distance < ELBOW_ROOM + BALL_RADIUS && velocity.dot(away) < KICK_SPEED / 2.0 {
            *velocity = (away + self.figure.forward() * 0.5).normalize() * KICK_SPEED;
        }
        for (place, _) in self.crates {
            let (away, distance) = (*at - place).normalize_and_length();
            if distance < BALL_RADIUS + 0.55 * CRATE_SIDE {
                *velocity -= away * 1.7 * velocity.dot(away).min(0.0);
            }
        }
        if *velocity != DVec2::ZERO {
            *velocity -= slope(*at) * 7.0 * STEP_SECONDS;
            *velocity = velocity.move_towards(DVec2::ZERO, BALL_BRAKING * STEP_SECONDS);
            let moved = *velocity * STEP_SECONDS;
            *at += moved;
            *turn = (DQuat::from_scaled_axis(dvec3(moved.y, 0.0, -moved.x) / BALL_RADIUS) * *turn)
                .normalize();
        }
    }

    /// The figure's parts, the crates and the ball.
    pub fn pose(&self) -> Vec<Transform> {
        let resting = |at, height: f64, rotation| Transform {
            rotation,
            ..Transform::at(on_ground(at) + DVec3::Y * (PACKED + height))
        };
        let crates = self.crates.map(|(at, turn)| {
            let up = (-slope(at)).extend(1.0).as_vec3();
            let tilt = Quat::from_rotation_arc(Vec3::Y, Vec3::new(up.x, up.z, up.y).normalize());
            resting(at, CRATE_SIDE / 2.0, tilt * Quat::from_rotation_y(turn as f32))
        });
        let ball = resting(self.ball.at, BALL_RADIUS, self.ball.turn.as_quat());
        self.figure.pose().into_iter().chain(crates).chain([ball]).collect()
    }
}
