//! Finds the scatters whose clearance may cover a point, however many there are elsewhere.
//!
//! Each is listed in a grid whose squares are at least as large as it is, so in at most four.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec2, I64Vec2};

use super::Scatter;
use super::places::rectangle;
use crate::{MAX_POSITION, ScatterId};

/// By the power of two that is their squares' side.
#[derive(Debug, Default)]
pub(super) struct Clearings(BTreeMap<i32, HashMap<I64Vec2, Vec<ScatterId>>>);

/// The lowest and the highest X and Z at which a scatter may place copies or keep others away.
pub(super) fn reach_of(scatter: &Scatter) -> [DVec2; 2] {
    let [min, max] = scatter.area.unwrap_or([-2.0, 2.0].map(|it| DVec2::splat(it * MAX_POSITION)));
    [min - f64::from(scatter.clearance), max + f64::from(scatter.clearance)]
}

fn square_at(at: DVec2, level: i32) -> I64Vec2 {
    (at / f64::from(level).exp2()).floor().as_i64vec2()
}

/// The level and the squares in which a scatter is listed: none without a clearance.
fn squares_of(scatter: &Scatter) -> impl Iterator<Item = (i32, I64Vec2)> {
    let reach = reach_of(scatter);
    let level = (reach[1] - reach[0]).max_element().log2().ceil().max(0.0) as i32;
    let squares =
        (scatter.clearance > 0.0).then(|| rectangle(reach.map(|at| square_at(at, level))));
    squares.into_iter().flatten().map(move |square| (level, square))
}

impl Clearings {
    pub fn insert(&mut self, id: ScatterId, scatter: &Scatter) {
        for (level, square) in squares_of(scatter) {
            self.0.entry(level).or_default().entry(square).or_default().push(id);
        }
    }

    pub fn remove(&mut self, id: ScatterId, scatter: &Scatter) {
        for (level, square) in squares_of(scatter) {
            let grid = self.0.entry(level).or_default();
            let listed = grid.entry(square).or_default();
            listed.retain(|&other| other != id);
            if listed.is_empty() {
                grid.remove(&square);
            }
        }
        self.0.retain(|_, grid| !grid.is_empty());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Some of these may not reach the point.
    pub fn near(&self, at: DVec2) -> impl Iterator<Item = ScatterId> {
        let listed =
            self.0.iter().filter_map(move |(&level, grid)| grid.get(&square_at(at, level)));
        listed.flatten().copied()
    }
}
