//! Removes points, cheapest first, by merging each into a neighbour.
//!
//! Merging points and dropping the triangles that repeat one cannot open a surface, whatever its
//! topology. So nothing is forbidden and nothing stalls: what would look bad only costs more.

mod examine;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use glam::Vec3A;

use super::joints::Joints;
use super::metric::{Attribute, Kind, Metric, larger, smaller};
use super::patch::{CHART, Fans, NONE, Patch, next, previous};

/// Among equal costs short edges go first, which keeps triangles even.
const LENGTH_BIAS: f32 = 1e-5;
/// Puts off merging points whose exact UVs differ.
const EXACT_UV_BIAS: f32 = 0.05;
/// A change of normals orders collapses in full, but only this share of its cost counts as error.
const SHADING_SHARE: f32 = 0.4;
/// Nor does it count for more than this share of the area that it affects.
const SHADING_REACH: f32 = 0.02;
/// In a crown, only these shares of the costs of UVs and colours count: no one leaf can be followed.
const FOLIAGE_CHART_SHARE: f32 = 0.25;
const FOLIAGE_COLOR_SHARE: f32 = 0.03;
/// Bounds the work at the tip of a fan of thousands.
const MAX_CANDIDATES: usize = 24;

#[derive(Clone)]
pub(super) struct Goal {
    pub triangles: usize,
    /// The error that the patch already has.
    pub error: f32,
    pub max_edge: Option<f32>,
    pub joints: Option<Joints>,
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
    /// For each point, the area that bars have lost in the merges that led to it.
    pub losses: Vec<f32>,
}

#[derive(Clone, Copy)]
struct Candidate {
    to: u32,
    cost: f32,
    /// The cost, and biases that are no part of the error.
    rank: f32,
    /// The area that a bar loses by it.
    loss: f32,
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
    let mut losses = vec![0.0; heirs.len()];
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
        losses[best.to as usize] += std::mem::take(&mut losses[from as usize]) + best.loss;
        (left, worst) = (left - dying, worst.max(best.cost));
    }
    let alive = state.alive;
    patch.retain(&alive);
    for point in 0..heirs.len() {
        while heirs[heirs[point] as usize] != heirs[point] {
            heirs[point] = heirs[heirs[point] as usize];
        }
    }
    Collapsed { heirs, error: worst.sqrt(), losses }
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
            runner_up = smaller(runner_up, larger(other.rank, cheapest.rank));
            cheapest = if other.rank < cheapest.rank { other } else { cheapest };
        }
        self.known[from as usize] = Some((cheapest, runner_up));
    }

    fn gather(&mut self, point: u32) {
        let corners = &self.patch.corners;
        self.spokes.clear();
        for corner in self.fans.around(point) {
            // A branch on whether it is alive would often be guessed wrong.
            let kept = self.spokes.len() + usize::from(self.alive[corner / 3]);
            let (next, previous) = (corners[next(corner)], corners[previous(corner)]);
            self.spokes.push(Spoke { corner, next, previous });
            self.spokes.truncate(kept);
        }
        for (wedges, layer) in self.wedges.iter_mut().zip(&self.patch.layers) {
            wedges.clear();
            let spokes = self.spokes.iter().take(if layer.has_seams { usize::MAX } else { 1 });
            for &wedge in spokes.map_while(|spoke| layer.wedges.get(spoke.corner)) {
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
        let offset = self.metric.offset(from, to);
        let shape = self.metric.shape_cost(from, offset) + self.metric.bend_cost(from, to, offset);
        let (mut cost, mut rank) = (shape, shape);
        let is_foliage = self.goal.foliage_error.is_some();
        for attribute in &self.metric.attributes {
            let (own, area) = self.attribute_cost(attribute, corner, offset);
            let own = match attribute.kind {
                Kind::Uvs if is_foliage => own * FOLIAGE_CHART_SHARE,
                Kind::Color if is_foliage => own * FOLIAGE_COLOR_SHARE,
                _ => own,
            };
            rank += own;
            cost += match attribute.kind {
                Kind::Normal => smaller(own * SHADING_SHARE, area * SHADING_REACH),
                _ => own,
            };
        }
        let mixes_data = !self.goal.exact_words.is_empty() && self.changes_exact_uvs(to);
        let bias = if mixes_data { EXACT_UV_BIAS } else { LENGTH_BIAS };
        Candidate { to, cost, rank: rank + bias * offset.length_squared(), loss: 0.0 }
    }

    /// The highest cost among the point's wedges, and their area.
    #[inline(always)]
    fn attribute_cost(&self, attribute: &Attribute, corner: usize, offset: Vec3A) -> (f32, f32) {
        let layer = attribute.kind.layer();
        if let [only] = self.wedges[layer][..] {
            let new = self.patch.layers[layer].wedges[corner];
            return (attribute.cost(only, offset, new), attribute.area(only));
        }
        // As `wedge_at` has it for an edge of up to two triangles.
        let (wedges, to) = (&self.patch.layers[layer].wedges, self.patch.corners[corner]);
        let mut sides = self
            .spokes
            .iter()
            .filter_map(|it| Some((wedges[it.corner], wedges[it.corner_at(to)?])));
        let [first, second] = [sides.next(), sides.next()].map(|it| it.unwrap_or((NONE, NONE)));
        self.wedges[layer].iter().fold((0.0, 0.0), |(highest, area), &wedge| {
            let new = if wedge == second.0 { second.1 } else { wedge };
            let new = if wedge == first.0 { first.1 } else { new };
            (larger(highest, attribute.cost(wedge, offset, new)), area + attribute.area(wedge))
        })
    }

    fn changes_exact_uvs(&self, to: u32) -> bool {
        let layer = &self.patch.layers[CHART];
        self.wedges[CHART].iter().any(|&wedge| {
            let (old, new) = (layer.wedge(wedge), layer.wedge(self.wedge_at(CHART, wedge, to)));
            self.goal.exact_words.iter().any(|words| old[words.clone()] != new[words.clone()])
        })
    }

    fn merge(&mut self, from: u32, to: u32) {
        for layer in 0..self.wedges.len() {
            for index in 0..self.wedges[layer].len() {
                let old = self.wedges[layer][index];
                let new = self.wedge_at(layer, old, to);
                self.metric.merge_wedges(layer, old, self.metric.offset(from, to), new);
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
