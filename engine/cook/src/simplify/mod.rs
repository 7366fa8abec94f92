//! Makes a group's coarser form, and finds its error.

mod area;
mod bend;
mod blob;
mod collapse;
mod coverage;
mod deviation;
mod facing;
mod foliage;
mod joints;
mod layered;
mod metric;
mod nearest;
mod patch;
mod quadric;
mod refit;
mod thin;
mod thinning;

use glam::{Vec3, Vec3A};
use sastrugi_geometry::vertex::VertexFormat;

use self::area::Parts;
use self::collapse::{Collapsed, Goal};
pub(crate) use self::coverage::Coverage;
pub(crate) use self::foliage::Foliage;
use self::foliage::WHOLE_STEP;
pub(crate) use self::joints::Joints;
use self::layered::BackedOff;
use self::metric::Metric;
use self::nearest::Sample;
use self::patch::{Fans, NONE, Patch, next};
use self::refit::Before;
pub(crate) use self::thinning::Thinning;
use crate::CookOptions;
use crate::grouping::Locks;
use crate::hierarchy::ROOT_TRIANGLES;
use crate::meshlet::{self, FULL, Meshlet};
use crate::source::{Grid, LAST_STEP, Soup};

/// The share of the largest measured distance that counts as error. Most of a surface lies far
/// closer than its worst place, so counting all of it would draw triangles that nobody sees.
const DEVIATION_SHARE: f32 = 0.5;
/// The share of the dearest collapse that counts as error. Refitting makes up for the rest.
const ESTIMATE_SHARE: f32 = 0.89;
/// The same for a whole mesh of one cluster that is a few pixels wide. That has its silhouettes
/// restored, so further triangles improve it less than they do a larger one.
const TINY_ESTIMATE_SHARE: f32 = 0.6;
/// The most area that such a mesh has for each triangle, in squares of the dearest collapse.
const TINY_TRIANGLE_AREA: f32 = 24.0;
/// The share of an edge longer than `max_edge` that counts as error.
const LONG_EDGE_SHARE: f32 = 0.125;
/// In grid steps. No simplification is free, so that an error of 0 means the source.
const LEAST_ERROR: f32 = 0.25;
/// Levels of up to this many triangles have their silhouettes restored.
pub(crate) const COVERAGE_TRIANGLES: usize = 400;
/// A whole level of up to this many triangles is shaded flat, if it is small on screen.
const FACET_TRIANGLES: usize = 32;
/// The most area that counts as small there, in squares of the level's error.
const FACET_PIXELS: f32 = 400.0;

/// When measuring raises an error by more than this, the worst places are pinned for another try.
const OUTLIER_RATIO: f32 = 1.2;
/// In a round of many groups, where an outlier can wait for the next, and in one of few.
const RETRIES: [usize; 2] = [1, 3];

struct Attempt {
    patch: Patch,
    samples: Vec<Sample>,
    /// The error as the collapses judged it.
    estimate: f32,
    /// The dearest collapse.
    cost: f32,
    /// The largest measured distance.
    deviation: f32,
    backed_off: BackedOff,
}

impl Attempt {
    fn error(&self) -> f32 {
        self.estimate.max(DEVIATION_SHARE * self.deviation).max(self.backed_off.crossed_width)
    }
}

/// What all of a mesh's groups have in common.
pub(crate) struct Simplifier<'a> {
    pub format: VertexFormat,
    pub grid: Grid,
    pub options: &'a CookOptions,
    /// How far each trial pose moves each point of a mesh that deforms.
    pub moves: &'a [Vec<Vec3A>],
    /// Of the first level that was a single group.
    pub coverage: Option<Coverage>,
    /// With `preserve_area`, and from the level on that would thin out without it.
    pub foliage: Option<Foliage>,
    pub joints: Option<Joints>,
    /// The longest side of the mesh's box, in grid steps.
    pub length: f32,
    /// In this round.
    pub has_few_groups: bool,
}

impl Simplifier<'_> {
    /// About `target` triangles with the group's border, and an error no less than any of the
    /// group's own; `None` when too few could go. `locks` holds the points of that border.
    pub fn simplify(
        &self,
        group: &[Meshlet],
        locks: &Locks,
        target: usize,
        is_whole: bool,
    ) -> Option<(Vec<Meshlet>, f32)> {
        let mut goal = self.goal(group, target);
        let patch = || Patch::new(group, self.format, |point| locks.holds(point));
        let mut best = self.attempt(patch(), &goal, is_whole);
        // A whole mesh has no other groups to keep in step with, and takes what error it needs.
        while is_whole
            && best.is_none()
            && let Some(error) = goal.foliage_error.as_mut().filter(|error| **error < LAST_STEP)
        {
            *error *= WHOLE_STEP;
            best = self.attempt(patch(), &goal, is_whole);
        }
        let mut best = best?;
        // One spike that wore away would set the error of this group and of all above it.
        let mut pinned = Vec::new();
        for _ in 0..RETRIES[usize::from(self.has_few_groups)] {
            let limit = OUTLIER_RATIO * best.estimate.max(best.cost) / DEVIATION_SHARE;
            let crosses =
                self.has_few_groups && best.backed_off.crossed_width > DEVIATION_SHARE * limit;
            if best.deviation <= limit && !crosses {
                break;
            }
            let outliers =
                best.samples.iter().filter(|s| s.nearest.distance_squared > limit * limit);
            pinned.extend(outliers.map(|sample| sample.point));
            pinned.extend(&best.backed_off.crossed);
            let mut patch = patch();
            pinned.iter().for_each(|&point| patch.locked[point as usize] = true);
            match self.attempt(patch, &goal, is_whole) {
                Some(again) if again.error() < best.error() => best = again,
                _ => break,
            }
        }
        let witnesses = deviation::witnesses(&best.patch, &best.samples, best.deviation);
        let all = (0..best.patch.triangle_count() as u32).collect();
        let error = best.error();
        let soup = Soup { guards: best.backed_off.guards, ..best.patch.to_soup() };
        Some((meshlet::cluster(&soup, all, &witnesses), error))
    }

    fn attempt(&self, mut patch: Patch, goal: &Goal, is_whole: bool) -> Option<Attempt> {
        let (triangles, mut goal) = (patch.triangle_count(), goal.clone());
        let thinned = self.foliage.as_ref().zip(goal.foliage_error).map(|(foliage, error)| {
            let parts = Parts::thin(&mut patch, error, foliage.gain, self.grid.direction_bits);
            let others = patch.triangle_count() - parts.shard_triangles();
            goal.triangles = parts.shard_triangles() + others.div_ceil(3);
            goal.error = if parts.is_thinned { error } else { goal.error };
            (foliage, parts)
        });
        let (goal, start) = (&goal, patch.positions.clone());
        let before = Before::new(&patch);
        let fans = Fans::new(&patch);
        let mut metric = Metric::new(&patch, &fans, self.moves);
        let Collapsed { heirs, error, losses } =
            collapse::collapse(&mut patch, fans, &mut metric, goal);
        let left = patch.triangle_count();
        if 20 * left > 17 * triangles && !(is_whole && left <= ROOT_TRIANGLES) {
            return None;
        }
        let is_tiny = is_whole
            && left <= FULL
            && self.joints.is_none()
            && patch.total_area() <= TINY_TRIANGLE_AREA * left as f32 * error * error;
        let share = if is_tiny { TINY_ESTIMATE_SHARE } else { ESTIMATE_SHARE };
        let (cost, error) = (error, (share * error).max(goal.error));

        let fans = Fans::new(&patch);
        let (gone, kept): (Vec<u32>, Vec<u32>) =
            (0..start.len() as u32).partition(|&point| fans.first[point as usize] == NONE);
        // A part that vanishes has counted by its size, and its distance to others says nothing.
        let locate = |(point, at): (u32, Vec3)| {
            Some(Sample::near(&patch, &fans, at, point, heirs[point as usize]))
                .filter(Sample::is_found)
        };
        let mut samples: Vec<Sample> = patch.witnesses.iter().copied().filter_map(locate).collect();
        let witnesses = samples.len();
        samples.extend(gone.into_iter().filter_map(|point| locate((point, start[point as usize]))));

        // An open border stays put, because it may meet another mesh.
        let mut fixed = fans.borders(&patch);
        fixed.iter_mut().zip(&patch.locked).for_each(|(fixed, locked)| *fixed |= locked);
        // So does a point between two layers, unless they leave it room.
        for (fixed, clearance) in fixed.iter_mut().zip(&patch.clearances) {
            *fixed |= layered::SLACK * clearance.opposite_gap < error;
        }
        refit::smooth_creases(&mut patch, &fans, &metric, error);
        before.fit_shading(&mut patch, &samples[witnesses..], self.grid.direction_bits, error);
        before.fit_positions(&mut patch, &samples[witnesses..], &fixed, error);
        thin::widen(&mut patch, &fans, &losses, error);
        if let Some((foliage, parts)) = &thinned {
            parts.widen(&mut patch, error);
            if is_whole {
                foliage.calibrate(&mut patch, parts);
            }
        }
        let is_coarse = is_whole && patch.triangle_count() <= COVERAGE_TRIANGLES;
        if let Some(coverage) = self.coverage.as_ref().filter(|_| is_coarse) {
            coverage.restore(&mut patch, &fixed, error);
        }
        let overlap = self.joints.map_or(0.0, |joints| joints.restore(&mut patch, &start, &fixed));
        let origin = patch.origin;
        let is_held = |at: usize| self.joints.is_some_and(|it| it.sides(start[at] + origin) != 0);
        let backed_off = layered::back_off(&mut patch, &fans, &heirs, is_held, cost, self.length);
        patch.snap();
        self.align_normals(&mut patch, error, is_whole);

        let moved = kept.iter().map(|&p| start[p as usize].distance(patch.positions[p as usize]));
        let deviation = deviation::measure(&patch, &mut samples, moved.fold(0.0, f32::max));
        // What strays farther in foliage is the tip of a twig, and too thin to see.
        let deviation = deviation.min(goal.foliage_error.unwrap_or(f32::MAX) / DEVIATION_SHARE);
        let estimate = error.max(long_edge_error(&patch, goal)).max(backed_off.error).max(overlap);
        Some(Attempt { patch, samples, estimate, cost, deviation, backed_off })
    }

    fn align_normals(&self, patch: &mut Patch, error: f32, is_whole: bool) {
        if !self.format.normals {
            return;
        }
        refit::follow_faces(patch, error, self.grid.direction_bits);
        let is_small = || patch.total_area() <= FACET_PIXELS * error * error;
        if is_whole && patch.triangle_count() <= FACET_TRIANGLES && is_small() {
            refit::facet(patch, self.grid.direction_bits);
            if let Some(coverage) = &self.coverage {
                refit::face_as(patch, coverage.facing, self.grid.direction_bits);
            }
        }
    }

    fn goal(&self, group: &[Meshlet], triangles: usize) -> Goal {
        let exact_sets = (0..self.format.uv_sets).filter(|&set| self.options.exact_uv_sets[set]);
        let error = group.iter().map(|meshlet| meshlet.error).fold(LEAST_ERROR, f32::max);
        Goal {
            triangles,
            error,
            foliage_error: self.foliage.as_ref().map(|foliage| foliage.error.max(error)),
            max_edge: self.options.max_edge.map(|edge| (f64::from(edge) / self.grid.step) as f32),
            joints: self.joints,
            exact_words: exact_sets.map(|set| 2 * set..2 * set + 2).collect(),
        }
    }
}

fn long_edge_error(patch: &Patch, goal: &Goal) -> f32 {
    let Some(max_edge) = goal.max_edge else { return 0.0 };
    let edges =
        (0..patch.corners.len()).map(|c| patch.position(c).distance(patch.position(next(c))));
    LONG_EDGE_SHARE * edges.filter(|&edge| edge > max_edge).fold(0.0, f32::max)
}
