//! The costs of a collapse that quadrics cannot see.

use super::{Candidate, Collapser, MAX_CANDIDATES, Spoke};
use crate::simplify::area::SHARD_AREA;
use crate::simplify::joints::Joints;
use crate::simplify::metric::{Kind, larger};
use crate::simplify::nearest::nearest_on_triangle;
use crate::simplify::patch::{CHART, SHADING};
use crate::simplify::thin::AreaChange;
use crate::simplify::{DEVIATION_SHARE, LONG_EDGE_SHARE, layered};

/// A face that turns until its normals have a smaller dot product has folded over.
const FOLD_COSINE: f32 = 0.2;
/// Most textures run on across their charts' seams.
const CHART_CONTRAST: f32 = 0.1;

impl Collapser<'_> {
    /// Adds folds, tips that wear away, lines and parts that vanish, joints that open, layers that
    /// are crossed and long edges.
    pub(super) fn examine(&self, from: u32, candidate: Candidate) -> Candidate {
        let position = |point: u32| self.metric.places[point as usize];
        let (to, old, new) = (candidate.to, position(from), position(candidate.to));
        let share = DEVIATION_SHARE * DEVIATION_SHARE;
        let mut gap = old.distance_squared(new);
        let (mut folded_area, mut longest) = (0.0f32, 0.0f32);
        let mut change = AreaChange::default();
        for spoke in &self.spokes {
            let (b, c) = (position(spoke.next), position(spoke.previous));
            let before = (b - old).cross(c - old);
            let before_length = before.length();
            change.before += before_length / 2.0;
            change.longest_squared = larger(change.longest_squared, old.distance_squared(b));
            if spoke.corner_at(to).is_some() {
                change.dying += before_length / 2.0;
                continue;
            }
            let after = (b - new).cross(c - new);
            let after_length = after.length();
            change.after += after_length / 2.0;
            if before_length > 0.0
                && before.dot(after) <= FOLD_COSINE * before_length * after_length
            {
                folded_area += before_length.max(after_length) / 2.0;
            }
            if share * gap > candidate.cost {
                gap = gap.min(nearest_on_triangle(old, [new, b, c]).distance_squared);
            }
            longest = larger(longest, new.distance_squared(b));
        }
        let mut cost = candidate.cost.max(share * gap).max(share * folded_area);
        let (mut rank, mut loss) = (candidate.rank, 0.0);
        if self.goal.foliage_error.is_some() {
            // A thin limb may go flat, but not vanish: that is left to when it is a shard.
            cost = cost.max((change.before - change.after) * 4.0 / SHARD_AREA);
        } else {
            // A bar that folds keeps its area, and hides it.
            if change.is_bar() {
                change.after = (change.after - folded_area).max(0.0);
            }
            loss = change.lost_by_bar();
            cost = cost.max(change.cost(1.0)).max(self.stripe_cost(from, to));
            if self.strands_a_point(from, to) {
                // Equal leaves would go in the order of their rounding errors, whole boughs at a time.
                let number = self.patch.numbers[from as usize] ^ old.x.to_bits();
                let chance = number.wrapping_mul(0x9e37_79b9) as f32 / u32::MAX as f32;
                cost = cost.max(old.distance_squared(new));
                rank = rank.max(cost * (1.0 + chance));
            }
        }
        if self.crosses_a_layer(from, to) {
            cost = cost.max(share * share * change.before);
        }
        if let Some(joints) = self.goal.joints.filter(|joints| self.opens(joints, from, to)) {
            cost += joints.error * joints.error;
        }
        if self.goal.max_edge.is_some_and(|limit| longest > limit * limit) {
            rank = rank.max(longest * LONG_EDGE_SHARE * LONG_EDGE_SHARE);
        }
        Candidate { to, cost, rank: rank.max(cost), loss }
    }

    /// The dearest change to the area of one material, chart or flat colour around the point.
    fn stripe_cost(&self, from: u32, to: u32) -> f32 {
        let spokes = &self.spokes[..self.spokes.len().min(MAX_CANDIDATES)];
        let material = |spoke: &Spoke| self.patch.materials[spoke.corner / 3];
        let wedge = |layer: usize, spoke: &Spoke| self.patch.layers[layer].wedges[spoke.corner];
        let mut highest = 0.0f32;
        let mut weigh = |contrast: &dyn Fn(&Spoke, &Spoke) -> f32| {
            for (index, first) in spokes.iter().enumerate() {
                let is_alike = |other: &&Spoke| contrast(first, other) == 0.0;
                if !spokes[..index].iter().any(|other| is_alike(&other)) {
                    let mut change = AreaChange::default();
                    let own = spokes[index..].iter().filter(is_alike);
                    own.for_each(|spoke| change.add(self.area_change(spoke, from, to)));
                    let most = spokes.iter().map(|it| contrast(first, it)).fold(0.0, f32::max);
                    highest = highest.max(change.cost_of_look(most.min(1.0)));
                }
            }
        };
        if spokes.iter().any(|spoke| material(spoke) != material(&spokes[0])) {
            weigh(&|a, b| f32::from(material(a) != material(b)));
        }
        if self.wedges[CHART].len() > 1 {
            weigh(&|a, b| CHART_CONTRAST * f32::from(wedge(CHART, a) != wedge(CHART, b)));
        }
        if self.wedges[SHADING].len() > 1 && self.patch.format.colors {
            let difference = |a, b| self.metric.difference(Kind::Color, a, b).sqrt();
            weigh(&|a, b| difference(wedge(SHADING, a), wedge(SHADING, b)));
        }
        highest
    }

    fn area_change(&self, spoke: &Spoke, from: u32, to: u32) -> AreaChange {
        let [old, new, b, c] =
            [from, to, spoke.next, spoke.previous].map(|it| self.metric.places[it as usize]);
        let [before, after] = [old, new].map(|apex| (b - apex).cross(c - apex).length() / 2.0);
        AreaChange {
            before,
            after,
            dying: if spoke.corner_at(to).is_some() { before } else { 0.0 },
            longest_squared: old.distance_squared(b).max(old.distance_squared(c)),
        }
    }

    /// Whether a point between two layers, which cannot back off from both, would reach one.
    fn crosses_a_layer(&self, from: u32, to: u32) -> bool {
        self.patch.clearances.get(from as usize).is_some_and(|clearance| {
            let room = (layered::SLACK * clearance.opposite_gap).max(1.0);
            self.metric.shape_cost(from, self.metric.offset(from, to)) > room * room
        })
    }

    /// Whether the point leaves a joint, or is one that an open border there must keep.
    fn opens(&self, joints: &Joints, from: u32, to: u32) -> bool {
        let sides =
            |point: u32| joints.sides(self.patch.positions[point as usize] + self.patch.origin);
        let own = sides(from);
        if own == 0 || own & !sides(to) != 0 {
            return own != 0;
        }
        // All neighbours cancel but the two along a border.
        let ends = self.spokes.iter().fold(0, |odd, spoke| odd ^ spoke.next ^ spoke.previous);
        let other = ends ^ to;
        let is_straight = || {
            self.spokes.iter().any(|it| it.corner_at(other).is_some()) && own & !sides(other) == 0
        };
        ends != 0 && !(joints.is_flat && is_straight())
    }

    /// Whether some point would lose all its triangles: a part, or the end of one, vanishes.
    fn strands_a_point(&self, from: u32, to: u32) -> bool {
        let is_spared = |corner: usize| {
            let points = &self.patch.triangles()[corner / 3];
            self.alive[corner / 3] && !(points.contains(&from) && points.contains(&to))
        };
        let dying = self.spokes.iter().filter(|spoke| spoke.corner_at(to).is_some());
        let mut thirds =
            dying.map(|spoke| if spoke.next == to { spoke.previous } else { spoke.next });
        thirds.any(|third| {
            !self.patch.locked[third as usize] && !self.fans.around(third).any(is_spared)
        })
    }
}
