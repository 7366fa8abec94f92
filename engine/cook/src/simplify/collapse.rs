//! Removes points, cheapest first, by merging each into a neighbour.
//!
//! Merging points and dropping the triangles that repeat one cannot open a surface, whatever its
//! topology. So nothing is forbidden and nothing stalls: what would look bad only costs more.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::area::SHARD_AREA;
use super::metric::Metric;
use super::nearest::nearest_on_triangle;
use super::patch::{CHART, Fans, NONE, Patch, SHADING, next, previous};
use super::{DEVIATION_SHARE, LONG_EDGE_SHARE};

/// Among equal costs short edges go first, which keeps triangles even.
const LENGTH_BIAS: f32 = 1e-5;
/// Puts off merging points whose exact UVs differ.
const EXACT_UV_BIAS: f32 = 0.05;
/// A face that turns until its normals have a smaller dot product has folded over.
const FOLD_COSINE: f32 = 0.2;
/// A change of shading orders collapses in full, but only this share of its cost counts as error.
const SHADING_SHARE: f64 = 0.4;
/// Nor does it count for more than this share of the area that it affects.
const SHADING_REACH: f64 = 0.02;
/// Bounds the work at the tip of a fan of thousands.
const MAX_CANDIDATES: usize = 24;

#[derive(Clone)]
pub(super) struct Goal {
    pub triangles: usize,
    /// The error that the patch already has.
    pub error: f32,
    pub max_edge: Option<f32>,
    /// Words of the chart layer that index data.
    pub exact_words: Vec<Range<usize>>,
    /// Set for foliage: no collapse may cost more than its square, and lost area counts as a cost.
    pub foliage_error: Option<f32>,
}

pub(super) struct Collapsed {
    /// For each point, the one that took its place, or itself.
    pub heirs: Vec<u32>,
    /// The square root of the highest cost.
    pub error: f32,
}

#[derive(Clone, Copy)]
struct Candidate {
    to: u32,
    cost: f32,
    /// The cost, and biases that are no part of the error.
    rank: f32,
}

/// A corner at the point in hand, with its triangle's other two points.
#[derive(Clone, Copy)]
struct Spoke {
    corner: usize,
    next: u32,
    previous: u32,
}

impl Spoke {
    /// Its triangle's corner at `point`.
    fn corner_at(&self, point: u32) -> Option<usize> {
        if self.next == point {
            return Some(next(self.corner));
        }
        (self.previous == point).then(|| previous(self.corner))
    }
}

struct Collapser<'a> {
    patch: &'a mut Patch,
    metric: &'a mut Metric,
    goal: &'a Goal,
    fans: Fans,
    alive: Vec<bool>,
    /// Each point's lowest estimate and the next one's rank, until a merge changes its triangles.
    known: Vec<Option<(Candidate, f32)>>,
    // The rest describes the point in hand.
    spokes: Vec<Spoke>,
    wedges: [Vec<u32>; 2],
    candidates: Vec<Candidate>,
}

/// Simplifies the patch towards the goal, leaving at least one triangle.
pub(super) fn collapse(
    patch: &mut Patch,
    fans: Fans,
    metric: &mut Metric,
    goal: &Goal,
) -> Collapsed {
    let (start, points) = (patch.triangle_count(), patch.positions.len() as u32);
    let mut state = Collapser {
        patch,
        metric,
        goal,
        fans,
        alive: vec![true; start],
        known: vec![None; points as usize],
        spokes: Vec::new(),
        wedges: Default::default(),
        candidates: Vec::new(),
    };
    // Ranks are not negative, so their bits sort as they do.
    let entry = |rank: f32, point| Reverse(u64::from(rank.to_bits()) << 32 | u64::from(point));
    let rank_of = |&Reverse(entry): &Reverse<u64>| f32::from_bits((entry >> 32) as u32);
    let first_entries = (0..points).filter_map(|p| Some(entry(state.choose(p, -1.0)?.rank, p)));
    let mut queue: BinaryHeap<_> = first_entries.collect();
    let mut heirs: Vec<u32> = (0..points).collect();
    let (mut left, mut worst) = (start, 0.0f32);
    while left > goal.triangles
        && let Some(top) = queue.pop()
    {
        // Entries go stale as neighbours change, so each is worked out again when its turn comes.
        let (from, limit) = (top.0 as u32, queue.peek().map_or(f32::MAX, rank_of));
        let Some(best) = state.choose(from, limit) else { continue };
        if best.rank > limit {
            queue.push(entry(best.rank, from));
            continue;
        }
        if goal.foliage_error.is_some_and(|error| best.cost > error * error) {
            continue;
        }
        // A few dear collapses would set the error of the whole group; the next level can have them.
        if 10 * left <= 7 * start && best.cost > 9.0 * worst.max(goal.error * goal.error) {
            break;
        }
        let dying = state.spokes.iter().filter(|spoke| spoke.corner_at(best.to).is_some()).count();
        if 4 * (left - dying) < 3 * goal.triangles {
            continue;
        }
        state.merge(from, best.to);
        heirs[from as usize] = best.to;
        (left, worst) = (left - dying, worst.max(best.cost));
    }
    let alive = state.alive;
    patch.retain(&alive);
    for point in 0..heirs.len() {
        while heirs[heirs[point] as usize] != heirs[point] {
            heirs[point] = heirs[heirs[point] as usize];
        }
    }
    Collapsed { heirs, error: worst.sqrt() }
}

impl Collapser<'_> {
    /// The best way to remove a point. A rank above `limit` may be too low.
    fn choose(&mut self, from: u32, limit: f32) -> Option<Candidate> {
        if self.patch.locked[from as usize] {
            return None;
        }
        self.gather(from);
        if let Some((cheapest, runner_up)) = self.known[from as usize] {
            let examined = self.examine(from, cheapest);
            if examined.rank <= runner_up {
                return Some(examined);
            }
        }
        self.list_candidates(from);
        let mut best: Option<Candidate> = None;
        loop {
            let lowest =
                (0..self.candidates.len()).min_by_key(|&i| self.candidates[i].rank.to_bits());
            let Some(candidate) = lowest.map(|index| self.candidates.swap_remove(index)) else {
                return best;
            };
            if best.is_some_and(|best| best.rank <= candidate.rank) {
                return best;
            }
            if candidate.rank > limit {
                return Some(candidate);
            }
            let candidate = self.examine(from, candidate);
            best = best.filter(|best| best.rank <= candidate.rank).or(Some(candidate));
        }
    }

    /// Estimates the merge into each neighbour, and remembers the cheapest.
    fn list_candidates(&mut self, from: u32) {
        self.candidates.clear();
        // Around an inner point, each neighbour is the next corner of one spoke.
        let is_inner = self.spokes.iter().fold(0, |odd, s| odd ^ s.next ^ s.previous) == 0;
        for spoke in self.spokes.iter().take(MAX_CANDIDATES) {
            self.candidates.push(self.estimate(from, next(spoke.corner)));
            if !is_inner && !self.spokes.iter().any(|other| other.next == spoke.previous) {
                self.candidates.push(self.estimate(from, previous(spoke.corner)));
            }
        }
        let Some((&(mut cheapest), others)) = self.candidates.split_first() else { return };
        let mut runner_up = f32::INFINITY;
        for &other in others {
            runner_up = runner_up.min(other.rank.max(cheapest.rank));
            cheapest = if other.rank < cheapest.rank { other } else { cheapest };
        }
        self.known[from as usize] = Some((cheapest, runner_up));
    }

    fn gather(&mut self, point: u32) {
        let corners = &self.patch.corners;
        let spoke = |c| Spoke { corner: c, next: corners[next(c)], previous: corners[previous(c)] };
        self.spokes.clear();
        for corner in self.fans.around(point).filter(|&corner| self.alive[corner / 3]) {
            self.spokes.push(spoke(corner));
        }
        for (wedges, layer) in self.wedges.iter_mut().zip(&self.patch.layers) {
            wedges.clear();
            for &wedge in self.spokes.iter().map_while(|spoke| layer.wedges.get(spoke.corner)) {
                if wedges.first() != Some(&wedge) && !wedges.contains(&wedge) {
                    wedges.push(wedge);
                }
            }
        }
    }

    /// What a wedge becomes at `to`: the wedge there on the same side of any seam. Where the seam
    /// cuts it off from `to`, it goes along unchanged, so values never mix across a seam.
    fn wedge_at(&self, layer: usize, wedge: u32, to: u32) -> u32 {
        let wedges = &self.patch.layers[layer].wedges;
        let mut own = self.spokes.iter().filter(|spoke| wedges[spoke.corner] == wedge);
        own.find_map(|spoke| spoke.corner_at(to)).map_or(wedge, |corner| wedges[corner])
    }

    /// The cost by the quadrics alone of a merge into `corner`, which lies on one of the spokes.
    #[inline(always)]
    fn estimate(&self, from: u32, corner: usize) -> Candidate {
        let to = self.patch.corners[corner];
        let shape = self.metric.shape_cost(from, to);
        let (shading, area) = self.layer_cost(SHADING, corner);
        let (chart, _) = self.layer_cost(CHART, corner);
        let cost = shape + chart + (shading * SHADING_SHARE).min(area * SHADING_REACH);
        let mixes_data = !self.goal.exact_words.is_empty() && self.changes_exact_uvs(to);
        let bias = if mixes_data { EXACT_UV_BIAS } else { LENGTH_BIAS };
        let positions = &self.patch.positions;
        let length_squared = positions[from as usize].distance_squared(positions[to as usize]);
        let rank = (shape + shading + chart) as f32 + bias * length_squared;
        Candidate { to, cost: cost as f32, rank }
    }

    /// The highest cost among the point's wedges in a layer, and their area.
    #[inline(always)]
    fn layer_cost(&self, layer: usize, corner: usize) -> (f64, f64) {
        let (to, own) = (self.patch.corners[corner], &self.wedges[layer]);
        let (mut highest, mut area) = (0.0f64, 0.0);
        for &wedge in own {
            let new = match own.len() {
                1 => self.patch.layers[layer].wedges[corner],
                _ => self.wedge_at(layer, wedge, to),
            };
            highest = highest.max(self.metric.wedge_cost(layer, wedge, to, new));
            area += self.metric.wedge_area(layer, wedge);
        }
        (highest, area)
    }

    fn changes_exact_uvs(&self, to: u32) -> bool {
        let layer = &self.patch.layers[CHART];
        self.wedges[CHART].iter().any(|&wedge| {
            let (old, new) = (layer.wedge(wedge), layer.wedge(self.wedge_at(CHART, wedge, to)));
            self.goal.exact_words.iter().any(|words| old[words.clone()] != new[words.clone()])
        })
    }

    /// Adds what planes cannot see: folds, tips that wear away, parts that vanish and long edges.
    fn examine(&self, from: u32, candidate: Candidate) -> Candidate {
        let position = |point: u32| self.patch.positions[point as usize];
        let (old, new) = (position(from), position(candidate.to));
        let share = DEVIATION_SHARE * DEVIATION_SHARE;
        let mut gap = old.distance_squared(new);
        let (mut folded_area, mut longest) = (0.0f32, 0.0f32);
        for spoke in self.spokes.iter().filter(|spoke| spoke.corner_at(candidate.to).is_none()) {
            let (b, c) = (position(spoke.next), position(spoke.previous));
            let (before, after) = ((b - old).cross(c - old), (b - new).cross(c - new));
            let (before_length, after_length) = (before.length(), after.length());
            if before_length > 0.0
                && before.dot(after) <= FOLD_COSINE * before_length * after_length
            {
                folded_area += before_length.max(after_length) / 2.0;
            }
            if share * gap > candidate.cost {
                gap = gap.min(nearest_on_triangle(old, [new, b, c]).distance_squared);
            }
            longest = longest.max(new.distance_squared(b));
        }
        let mut cost = candidate.cost.max(share * gap).max(share * folded_area);
        let mut rank = candidate.rank.max(cost);
        if self.goal.foliage_error.is_some() {
            // A thin limb may go flat, but not vanish: that is left to when it is a shard.
            cost = cost.max(self.lost_area(from, candidate.to) * 4.0 / SHARD_AREA);
            rank = rank.max(cost);
        } else if self.strands_a_point(from, candidate.to) {
            // Equal leaves would go in the order of their rounding errors, whole boughs at a time.
            let number = self.patch.numbers[from as usize] ^ old.x.to_bits();
            let chance = number.wrapping_mul(0x9e37_79b9) as f32 / u32::MAX as f32;
            cost = cost.max(old.distance_squared(new));
            rank = rank.max(cost * (1.0 + chance));
        }
        if self.goal.max_edge.is_some_and(|limit| longest > limit * limit) {
            rank = rank.max(longest * LONG_EDGE_SHARE * LONG_EDGE_SHARE);
        }
        Candidate { to: candidate.to, cost, rank }
    }

    fn lost_area(&self, from: u32, to: u32) -> f32 {
        let position = |point: u32| self.patch.positions[point as usize];
        let area = |apex: u32, spoke: &Spoke| {
            let [b, c] = [spoke.next, spoke.previous].map(|point| position(point) - position(apex));
            b.cross(c).length() / 2.0
        };
        self.spokes.iter().map(|spoke| area(from, spoke) - area(to, spoke)).sum()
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

    fn merge(&mut self, from: u32, to: u32) {
        for layer in 0..self.wedges.len() {
            for index in 0..self.wedges[layer].len() {
                let old = self.wedges[layer][index];
                let new = self.wedge_at(layer, old, to);
                if new == old {
                    continue;
                }
                self.metric.merge_wedges(layer, old, new);
                let wedges = &mut self.patch.layers[layer].wedges;
                for spoke in &self.spokes {
                    if wedges[spoke.corner] == old {
                        wedges[spoke.corner] = new;
                    }
                }
            }
        }
        self.metric.merge_points(from, to);
        self.fans.first[from as usize] = NONE;
        for spoke in &self.spokes {
            self.known[spoke.next as usize] = None;
            self.known[spoke.previous as usize] = None;
            if spoke.corner_at(to).is_some() {
                self.alive[spoke.corner / 3] = false;
            } else {
                self.patch.corners[spoke.corner] = to;
                let first = &mut self.fans.first[to as usize];
                self.fans.following[spoke.corner] = std::mem::replace(first, spoke.corner as u32);
            }
        }
    }
}
