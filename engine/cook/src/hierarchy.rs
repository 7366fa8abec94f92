//! The rounds of grouping and simplifying that lead from the source to the root.

use glam::Vec4;
use rayon::prelude::*;
use sastrugi_geometry::Mesh;
use sastrugi_geometry::cluster::{MAX_LEVELS, ROOT_ERROR};
use sastrugi_geometry::vertex::VertexFormat;

use crate::meshlet::{self, FULL, Meshlet};
use crate::progress::Progress;
use crate::simplify::{Coverage, Foliage, Joints, Simplifier};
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
        let soup = Soup::from_mesh(mesh, &grid, options, context)?;
        let mut pending = meshlet::cluster_source(&soup, progress);
        let (format, point_positions) = (soup.format, soup.point_positions());
        drop(soup);
        let branches = (options.wind.as_ref())
            .map(|_| PointBranches::take(&mut pending, format, point_positions.len()));

        let mut hierarchy = Self { grid, format, groups: Vec::new() };
        let foliage = options.preserve_area.then(|| Foliage::new(&pending, format.stride()));
        let joints = Joints::find(&pending, format.stride()).filter(|_| foliage.is_none());
        let (min, max) = spatial::bounds(pending.iter().flat_map(|it| [it.min, it.max]));
        let length = (max - min).max_element();
        let mut simplifier =
            Simplifier { format, grid, options, coverage: None, foliage, joints, length };
        let borders = match options.lock_borders {
            true => grouping::border_points(&pending, point_positions.len()),
            false => Vec::new(),
        };
        let mut group_triangles = GROUP_TRIANGLES;
        // Rounds that get nowhere add no level, but they too must end.
        for _ in 1..MAX_LEVELS {
            let before = triangles(&pending);
            if before <= ROOT_TRIANGLES {
                break;
            }
            let groups = grouping::partition(pending, format, &point_positions, group_triangles);
            let is_whole = groups.len() == 1;
            if is_whole && simplifier.coverage.is_none() && simplifier.foliage.is_none() {
                simplifier.coverage = Some(Coverage::of(&groups[0], format));
            }
            let mut shared = grouping::shared_points(&groups, point_positions.len());
            borders.iter().for_each(|&point| shared[point] = true);
            let simplify = |group: &Vec<Meshlet>| {
                let count = triangles(group);
                let target = target(count, is_whole, joints.is_some());
                let coarser = simplifier.simplify(group, &shared, target, is_whole);
                progress.advance(count);
                coarser
            };
            let coarser = groups.par_iter().with_max_len(1).map(simplify).collect();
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
        for meshlets in grouping::partition(pending, format, &point_positions, group_triangles) {
            hierarchy.add_group(meshlets, ROOT_ERROR, level);
        }
        if let Some(branches) = branches {
            let meshlets = hierarchy.groups.iter_mut().flat_map(|group| &mut group.meshlets);
            meshlets.for_each(|meshlet| branches.put_back(meshlet));
        }
        Ok(hierarchy)
    }

    fn next_level(&self) -> usize {
        self.groups.last().map_or(0, |group| group.level + 1)
    }

    /// Records the groups that have a coarser form, and returns the next round's clusters.
    fn add_level(
        &mut self,
        groups: Vec<Vec<Meshlet>>,
        coarser: Vec<Option<(Vec<Meshlet>, f32)>>,
    ) -> Vec<Meshlet> {
        let level = self.next_level();
        let mut next = Vec::new();
        for (meshlets, coarser) in groups.into_iter().zip(coarser) {
            let Some((coarser, error)) = coarser else {
                // With other neighbours they may do better.
                next.extend(meshlets);
                continue;
            };
            let source = Some(self.groups.len());
            let sphere = self.add_group(meshlets, error, level);
            next.extend(coarser.into_iter().map(|made| Meshlet { error, sphere, source, ..made }));
        }
        next
    }

    /// Returns its sphere.
    fn add_group(&mut self, mut meshlets: Vec<Meshlet>, error: f32, level: usize) -> Vec4 {
        let spheres: Vec<Vec4> = meshlets.iter().map(|meshlet| meshlet.sphere).collect();
        let sphere = spatial::enclosing_sphere(&spheres);
        for meshlet in &mut meshlets {
            (meshlet.witnesses, meshlet.guards) = (Vec::new(), Vec::new());
        }
        self.groups.push(Group { meshlets, error, sphere, level });
        sphere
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
