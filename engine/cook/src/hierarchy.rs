//! The rounds of grouping and simplifying that lead from the source to the root.

use glam::Vec4;
use rayon::prelude::*;
use sastrugi_geometry::Mesh;
use sastrugi_geometry::cluster::{MAX_LEVELS, ROOT_ERROR};
use sastrugi_geometry::vertex::VertexFormat;

use crate::deformation::Deformations;
use crate::grouping::Locks;
use crate::meshlet::{self, FULL, Meshlet};
use crate::progress::Progress;
use crate::simplify::{COVERAGE_TRIANGLES, Coverage, Foliage, Joints, Simplifier, Thinning};
use crate::source::{Context, Grid, Soup};
use crate::wind::PointBranches;
use crate::{CookError, CookOptions, grouping, spatial};

/// Larger groups have less border to hold still; smaller ones follow the distance more closely.
const GROUP_TRIANGLES: usize = 16 * FULL;
const MAX_GROUP_TRIANGLES: usize = 16 * GROUP_TRIANGLES;
/// A whole mesh of up to this many triangles is a few dozen pixels wide.
const FAR_TRIANGLES: usize = 12 * FULL;
/// A mesh of this many triangles, such as a box, is its own root.
pub(crate) const ROOT_TRIANGLES: usize = 12;
/// A round of so few groups is quick, and worth more tries.
const FEW_GROUPS: usize = 5;
/// Outliers are a group or two, or up to one in this many of a round's triangles,
const OUTLIERS_ONE_IN: usize = 6;
/// whose error is more than this many times that of any other.
const OUTLIER_ERRORS: f32 = 3.0;

/// A group's simplified form.
struct Coarser {
    meshlets: Vec<Meshlet>,
    error: f32,
    /// Around the group.
    sphere: Vec4,
}

/// Clusters that were simplified together.
pub(crate) struct Group {
    pub meshlets: Vec<Meshlet>,
    /// Of the simplified form.
    pub error: f32,
    pub sphere: Vec4,
    pub level: usize,
}

/// One mesh's clusters at all levels, before they are packed into pages.
pub struct Hierarchy {
    pub(crate) grid: Grid,
    pub(crate) format: VertexFormat,
    pub(crate) deformations: Option<Deformations>,
    /// Finest level first.
    pub(crate) groups: Vec<Group>,
}

fn triangles(meshlets: &[Meshlet]) -> usize {
    meshlets.iter().map(|meshlet| meshlet.triangles.len()).sum()
}

impl Hierarchy {
    /// Clusters of all levels.
    pub fn cluster_count(&self) -> usize {
        self.groups.iter().map(|group| group.meshlets.len()).sum()
    }

    /// Triangles of all levels.
    pub fn triangle_count(&self) -> usize {
        self.groups.iter().map(|group| triangles(&group.meshlets)).sum()
    }

    /// Triangles that have no coarser form.
    pub fn root_triangles(&self) -> usize {
        let roots = self.groups.iter().filter(|group| group.error == ROOT_ERROR);
        roots.map(|group| triangles(&group.meshlets)).sum()
    }

    pub(crate) fn build(
        mesh: &Mesh,
        options: &CookOptions,
        context: &Context,
        progress: &Progress,
    ) -> Result<Self, CookError> {
        Self::build_on(Grid::choose(mesh, options)?, mesh, options, context, progress)
    }

    pub(crate) fn build_on(
        grid: Grid,
        mesh: &Mesh,
        options: &CookOptions,
        context: &Context,
        progress: &Progress,
    ) -> Result<Self, CookError> {
        progress.check()?;
        let mut soup = Soup::from_mesh(mesh, &grid, options, context)?;
        let deformations = Deformations::take(&mut soup, &grid, &context.trials);
        let mut pending = meshlet::cluster_source(&soup, progress);
        progress.check()?;
        let (format, points) = (soup.format, soup.point_count());
        drop(soup);
        let branches =
            (options.wind.as_ref()).map(|_| PointBranches::take(&mut pending, format, points));

        let mut hierarchy = Self { grid, format, deformations: None, groups: Vec::new() };
        let foliage = options.preserve_area.then(|| Foliage::new(&pending, format.stride()));
        let joints = Joints::find(&pending, format.stride()).filter(|_| foliage.is_none());
        let (min, max) = spatial::bounds(pending.iter().flat_map(|it| [it.min, it.max]));
        let length = (max - min).max_element();
        let mut simplifier = Simplifier {
            format,
            grid,
            options,
            moves: deformations.as_ref().map_or(&[], |own| &own.moves),
            coverage: None,
            foliage,
            joints,
            length,
            has_few_groups: false,
        };
        let mut locks = Locks::new(points);
        if options.lock_borders {
            let borders = grouping::border_points(&pending, points);
            borders.into_iter().for_each(|point| locks.lock_for_ever(point));
        }
        let mut thinning = Thinning::new(&pending, format.stride(), points);
        let mut group_triangles = GROUP_TRIANGLES;
        // Rounds that get nowhere add no level, but they too must end.
        for round in 0..MAX_LEVELS as usize - 1 {
            let before = triangles(&pending);
            if before <= ROOT_TRIANGLES {
                break;
            }
            let groups = grouping::partition(pending, format, group_triangles, round);
            let is_whole = groups.len() == 1;
            simplifier.has_few_groups = groups.len() <= FEW_GROUPS;
            if is_whole && simplifier.coverage.is_none() && simplifier.foliage.is_none() {
                simplifier.coverage = Some(Coverage::of(&groups[0], format));
            }
            locks.lock_shared(&groups);
            let simplify = |group: &Vec<Meshlet>| {
                progress.check().ok()?;
                let count = triangles(group);
                let target = target(count, is_whole, joints.is_some());
                let coarser = simplifier.simplify(group, &locks, target, is_whole);
                progress.advance(count);
                coarser.map(|(meshlets, error)| Coarser { meshlets, error, sphere: sphere(group) })
            };
            let mut coarser: Vec<_> = groups.par_iter().with_max_len(1).map(simplify).collect();
            progress.check()?;
            put_off_outliers(&groups, &mut coarser);
            if simplifier.foliage.is_none() && before > COVERAGE_TRIANGLES {
                let level = Vec::from_iter(groups.iter().flatten());
                simplifier.foliage = thinning.remedy(&level, &next_level_of(&groups, &coarser));
                if simplifier.foliage.is_some() {
                    (simplifier.coverage, group_triangles) = (None, GROUP_TRIANGLES);
                    pending = groups.into_iter().flatten().collect();
                    continue;
                }
            }
            pending = hierarchy.add_level(groups, coarser);
            let after = triangles(&pending);
            if let Some(foliage) = &mut simplifier.foliage {
                foliage.advance(&pending, format.stride(), is_whole);
            }
            // Only larger groups, or the growing error of foliage, could make the next round differ.
            let is_stuck = group_triangles == MAX_GROUP_TRIANGLES && simplifier.foliage.is_none();
            if (is_whole || is_stuck) && after == before {
                break;
            }
            // Where borders hold most points still, larger groups free them.
            if 4 * after > 3 * before && simplifier.foliage.is_none() {
                group_triangles = (2 * group_triangles).min(MAX_GROUP_TRIANGLES);
            }
        }
        let level = hierarchy.next_level();
        for meshlets in grouping::partition(pending, format, group_triangles, 0) {
            let sphere = sphere(&meshlets);
            hierarchy.groups.push(Group { meshlets, error: ROOT_ERROR, sphere, level });
        }
        if let Some(branches) = branches {
            let meshlets = hierarchy.groups.iter_mut().flat_map(|group| &mut group.meshlets);
            meshlets.for_each(|meshlet| branches.put_back(meshlet));
        }
        Ok(Self { deformations, ..hierarchy })
    }

    fn next_level(&self) -> usize {
        self.groups.last().map_or(0, |group| group.level + 1)
    }

    /// Records the groups that have a coarser form, and returns the next round's clusters.
    fn add_level(
        &mut self,
        groups: Vec<Vec<Meshlet>>,
        coarser: Vec<Option<Coarser>>,
    ) -> Vec<Meshlet> {
        let level = self.next_level();
        let mut next = Vec::with_capacity(groups.iter().map(Vec::len).sum());
        for (mut meshlets, coarser) in groups.into_iter().zip(coarser) {
            let Some(Coarser { meshlets: made, error, sphere }) = coarser else {
                // With other neighbours they may do better.
                next.extend(meshlets);
                continue;
            };
            let source = Some(self.groups.len());
            next.extend(made.into_iter().map(|made| Meshlet { error, sphere, source, ..made }));
            for meshlet in &mut meshlets {
                (meshlet.witnesses, meshlet.guards) = (Vec::new(), Vec::new());
            }
            self.groups.push(Group { meshlets, error, sphere, level });
        }
        next
    }
}

/// What [`Hierarchy::add_level`] would return.
fn next_level_of<'a>(
    groups: &'a [Vec<Meshlet>],
    coarser: &'a [Option<Coarser>],
) -> Vec<&'a Meshlet> {
    let forms = groups.iter().zip(coarser);
    forms.flat_map(|(group, it)| it.as_ref().map_or(group, |it| &it.meshlets)).collect()
}

fn sphere(meshlets: &[Meshlet]) -> Vec4 {
    spatial::enclosing_sphere(&Vec::from_iter(meshlets.iter().map(|meshlet| meshlet.sphere)))
}

/// Drops the coarser forms whose error is far above that of nearly all others, as when a building's
/// few wall triangles have a group to themselves. Every group above would inherit that error, and
/// keep its furniture until the walls may go.
fn put_off_outliers(groups: &[Vec<Meshlet>], coarser: &mut [Option<Coarser>]) {
    let made = groups.iter().zip(&*coarser);
    let mut errors =
        Vec::from_iter(made.filter_map(|(of, it)| Some((it.as_ref()?.error, triangles(of)))));
    errors.sort_by(|a, b| b.0.total_cmp(&a.0));
    let total: usize = errors.iter().map(|it| it.1).sum();
    let room = (total / OUTLIERS_ONE_IN).max((total * 2 / 5).min(2 * GROUP_TRIANGLES));
    let mut passed = 0;
    let usual = errors.into_iter().find_map(|(error, triangles)| {
        passed += triangles;
        (passed > room).then_some(error)
    });
    let Some(usual) = usual else { return };
    for (group, coarser) in groups.iter().zip(coarser) {
        let own = group.iter().map(|meshlet| meshlet.error).fold(usual, f32::max);
        coarser.take_if(|coarser| coarser.error > OUTLIER_ERRORS * own);
    }
}

/// How many of a group's `triangles` its coarser form should have.
fn target(triangles: usize, is_whole: bool, has_joints: bool) -> usize {
    // A whole mesh changes level at once, and on average draws half a step more than it needs. Far
    // instances are many, so there two levels make one halving.
    let is_far = is_whole && triangles <= FAR_TRIANGLES;
    let fewer = if is_far { triangles * 71 / 100 } else { triangles / 2 };
    match fewer {
        // A modular piece ends as its box.
        ..=ROOT_TRIANGLES if has_joints && is_whole => ROOT_TRIANGLES,
        // Eight can still enclose a volume that looks alike from all sides.
        ..=ROOT_TRIANGLES => 8,
        _ if is_far || fewer < FULL => fewer,
        // So that the result fills its clusters.
        _ => (fewer + FULL / 2) / FULL * FULL,
    }
}
