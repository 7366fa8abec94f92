//! Makes a group's coarser form, and finds its error.

mod area;
mod collapse;
mod coverage;
mod deviation;
mod metric;
mod nearest;
mod patch;
mod quadric;
mod refit;

use sastrugi_geometry::vertex::VertexFormat;

use self::area::Parts;
use self::collapse::Goal;
pub(crate) use self::coverage::Coverage;
use self::metric::Metric;
use self::nearest::Sample;
use self::patch::{Fans, NONE, Patch, next};
use self::refit::Before;
use crate::CookOptions;
use crate::meshlet::{self, Meshlet};
use crate::source::Grid;

/// The share of the largest measured distance that counts as error. Most of a surface lies far
/// closer than its worst place, so counting all of it would draw triangles that nobody sees.
const DEVIATION_SHARE: f32 = 0.5;
/// The share of an edge longer than `max_edge` that counts as error.
const LONG_EDGE_SHARE: f32 = 0.125;
/// In grid steps. No simplification is free, so that an error of 0 means the source.
const LEAST_ERROR: f32 = 0.25;
/// Levels of up to this many triangles have their silhouettes restored.
const COVERAGE_TRIANGLES: usize = 400;

/// What all of a mesh's groups have in common.
pub(crate) struct Simplifier<'a> {
    pub format: VertexFormat,
    pub grid: Grid,
    pub options: &'a CookOptions,
    /// Of the first level that was a single group.
    pub coverage: Option<Coverage>,
}

impl Simplifier<'_> {
    /// About `target` triangles with the group's border, and an error no less than any of the
    /// group's own; `None` when too few could go. `shared` marks the points of that border.
    pub fn simplify(
        &self,
        group: &[Meshlet],
        shared: &[bool],
        target: usize,
        is_whole: bool,
    ) -> Option<(Vec<Meshlet>, f32)> {
        let mut patch = Patch::new(group, self.format, |point| shared[point as usize]);
        let goal = self.goal(group, target);
        let (triangles, start) = (patch.triangle_count(), patch.positions.clone());
        let before = Before::new(&patch);
        let parts = self.options.preserve_area.then(|| Parts::new(&patch));
        let fans = Fans::new(&patch);
        let mut metric = Metric::new(&patch, &fans);
        let collapsed = collapse::collapse(&mut patch, fans, &mut metric, &goal);
        if 20 * patch.triangle_count() > 17 * triangles {
            return None;
        }
        let error = collapsed.error.max(goal.error);

        let fans = Fans::new(&patch);
        let is_gone = |&point: &u32| fans.first[point as usize] == NONE;
        let locate =
            |near: u32, at| Sample::near(&patch, &fans, at, collapsed.heirs[near as usize]);
        let points = 0..start.len() as u32;
        let removed = points.clone().filter(is_gone).map(|p| (p, locate(p, start[p as usize])));
        let removed: Vec<(u32, Sample)> = removed.collect();
        let mut samples: Vec<Sample> =
            patch.witnesses.iter().map(|&(p, at)| locate(p, at)).collect();
        samples.extend(removed.iter().map(|&(_, sample)| sample));

        // An open border stays put, because it may meet another mesh.
        let mut fixed = fans.borders(&patch);
        fixed.iter_mut().zip(&patch.locked).for_each(|(fixed, locked)| *fixed |= locked);
        refit::smooth_creases(&mut patch, &fans, &metric, error);
        before.fit_shading(&mut patch, &removed, self.grid.direction_bits);
        before.fit_positions(&mut patch, &removed, &fixed);
        if let Some(parts) = parts {
            parts.restore_area(&mut patch);
            fixed.clone_from(&patch.locked);
        }
        let is_coarse = is_whole && patch.triangle_count() <= COVERAGE_TRIANGLES;
        if let Some(coverage) = self.coverage.as_ref().filter(|_| is_coarse) {
            coverage.restore(&mut patch, &fixed, error);
        }
        patch.snap();

        let kept = points.filter(|point| !is_gone(point)).map(|point| point as usize);
        let moved = kept.map(|point| start[point].distance(patch.positions[point]));
        let deviation = deviation::measure(&patch, &mut samples, moved.fold(0.0, f32::max));
        let error = error.max(DEVIATION_SHARE * deviation).max(long_edge_error(&patch, &goal));
        let all = (0..patch.triangle_count() as u32).collect();
        let mut meshlets = meshlet::cluster(&patch.to_soup(), all);
        deviation::pass_on(&patch, &samples, deviation, &mut meshlets);
        Some((meshlets, error))
    }

    fn goal(&self, group: &[Meshlet], triangles: usize) -> Goal {
        let exact_sets = (0..self.format.uv_sets).filter(|&set| self.options.exact_uv_sets[set]);
        Goal {
            triangles,
            error: group.iter().map(|meshlet| meshlet.error).fold(LEAST_ERROR, f32::max),
            max_edge: self.options.max_edge.map(|edge| (f64::from(edge) / self.grid.step) as f32),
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
