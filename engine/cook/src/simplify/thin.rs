//! Bars, stripes and ledges: what is thinner than a pixel, and is seen because it is long.
//!
//! Removing one moves no point far, but changes how much area a material has. That counts as an
//! error of many times its width. Once it does go, the bars that stay are widened by its area.

use glam::Vec3;

use super::patch::{Fans, NONE, Patch};

/// A line shows until a pixel is this many times as wide,
const FAINTEST_LINE: f32 = 48.0;
/// or until it is only this many pixels long.
const SHORTEST_LINE: f32 = 4.0;
/// A round surface loses up to the first share of the triangles that go, and an edge the second.
const SHARPNESS: [f32; 2] = [0.15, 0.35];
/// A change of this share of the area around a point counts in full.
const WHOLE_CHANGE: f32 = 0.15;
/// A change becomes a line as its length grows from the first of these times its width to the second.
const ELONGATION: [f32; 2] = [12.0, 32.0];
/// The share of the area of a spot that vanishes which counts as a squared error.
const SPOT_SHARE: f32 = 0.5;
/// The triangles around a point are a bar's if a square on their longest edge is so much larger.
const BAR_ASPECT: f32 = 8.0;

/// What a collapse does to some triangles.
#[derive(Clone, Copy, Default)]
pub(super) struct AreaChange {
    pub before: f32,
    pub after: f32,
    /// The area of those that go.
    pub dying: f32,
    pub longest_squared: f32,
}

impl AreaChange {
    pub fn add(&mut self, other: Self) {
        self.before += other.before;
        self.after += other.after;
        self.dying += other.dying;
        self.longest_squared = self.longest_squared.max(other.longest_squared);
    }

    /// The squared error, if the triangles differ from their surroundings by `contrast`, up to 1.
    pub fn cost(&self, contrast: f32) -> f32 {
        let change = (self.before - self.after).abs();
        if change <= SHARPNESS[0] * self.dying {
            return 0.0;
        }
        let ramp =
            |value: f32, [low, high]: [f32; 2]| ((value - low) / (high - low)).clamp(0.0, 1.0);
        let length = self.longest_squared.sqrt().max(1.0);
        let width = 2.0 * change / length;
        let is_line = ramp(change / self.dying, SHARPNESS) * ramp(length / width, ELONGATION);
        let share = (change / self.before.max(self.after) / WHOLE_CHANGE).min(1.0);
        let error = (FAINTEST_LINE * width * share.sqrt()).min(length / SHORTEST_LINE);
        (error * is_line * contrast).powi(2)
    }

    /// The same for triangles that have a look of their own, which also shows as a spot.
    pub fn cost_of_look(&self, contrast: f32) -> f32 {
        let change = (self.before - self.after).abs();
        let spot = SPOT_SHARE * change * change / self.before.max(self.after).max(1.0);
        self.cost(contrast).max(spot * contrast * contrast)
    }

    pub fn is_bar(&self) -> bool {
        self.longest_squared > BAR_ASPECT * self.before
    }

    /// The area that a bar loses; none for anything else.
    pub fn lost_by_bar(&self) -> f32 {
        let lost = self.before - self.after;
        if self.is_bar() && lost > SHARPNESS[0] * self.dying { lost } else { 0.0 }
    }
}

/// Gives back the area that bars have lost at each point, by moving points at most `reach`.
pub(super) fn widen(patch: &mut Patch, fans: &Fans, losses: &[f32], reach: f32) {
    if losses.iter().all(|&loss| loss == 0.0) {
        return;
    }
    let mut gradients = vec![Vec3::ZERO; losses.len()];
    let mut around = vec![AreaChange::default(); losses.len()];
    for (triangle, points) in patch.triangles().iter().enumerate() {
        let [a, b, c] = patch.triangle(triangle);
        let (normal, twice_area) = (b - a).cross(c - a).normalize_and_length();
        let edges = [c - b, a - c, b - a];
        let longest_squared = edges.map(Vec3::length_squared).into_iter().fold(0.0, f32::max);
        for (&point, edge) in points.iter().zip(edges) {
            let before = twice_area / 2.0;
            around[point as usize].add(AreaChange {
                before,
                longest_squared,
                ..Default::default()
            });
            if before > 0.0 && !patch.locked[point as usize] {
                gradients[point as usize] += normal.cross(edge) / 2.0;
            }
        }
    }
    // What bars that have vanished had goes to all others, by their area.
    let at_points = || losses.iter().zip(&fans.first);
    let orphaned: f32 = at_points().filter(|it| *it.1 == NONE).map(|it| it.0).sum();
    let gain = orphaned / around.iter().map(AreaChange::lost_by_bar).sum::<f32>().max(1.0);
    let mut moves = vec![Vec3::ZERO; losses.len()];
    for (point, (loss, around)) in (0..).zip(losses.iter().zip(&around)) {
        let owed = loss + gain.min(1.0) * around.lost_by_bar();
        if owed > 0.0 {
            let near = || fans.around(point).flat_map(|corner| patch.triangles()[corner / 3]);
            let slope: f32 = near().map(|it| gradients[it as usize].length_squared()).sum();
            let step = owed / slope.max(1.0);
            near().for_each(|it| moves[it as usize] += gradients[it as usize] * step);
        }
    }
    for (position, step) in patch.positions.iter_mut().zip(moves) {
        *position += step.clamp_length_max(reach);
    }
}
