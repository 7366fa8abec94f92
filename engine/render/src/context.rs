//! What every feature needs to add its passes.

use std::sync::Arc;

use glam::UVec3;
use sastrugi_gpu::{Device, Program};
use sastrugi_graph::{Graph, Pass};

use crate::Result;
use crate::programs::{Programs, Shader, Variant};
use crate::scene::layout::MAX_GROUPS;
use crate::tuning::Tuning;

pub struct Context<'a> {
    pub graph: &'a mut Graph,
    pub device: &'a Arc<Device>,
    pub programs: &'a Programs,
    pub tuning: &'a Tuning,
    /// That of the views being drawn.
    pub variant: Variant,
}

impl Context<'_> {
    /// Starts a compute pass that runs no material.
    pub fn compute(&mut self, name: &str, shader: Shader) -> Result<Pass<'_>> {
        let program = self.programs.get(shader, self.variant)?;
        Ok(self.graph.compute(name, &program))
    }
}

/// Declares several resources in one link of a pass's chain.
pub trait With: Sized {
    fn with(self, declare: impl FnOnce(Self) -> Self) -> Self {
        declare(self)
    }
}

impl With for Pass<'_> {}

/// The size of a buffer of `count` values, which is never empty.
pub fn bytes_of<T>(count: u32) -> u64 {
    size_of::<T>() as u64 * u64::from(count.max(1))
}

/// The workgroups that cover so many threads.
pub fn groups_for(program: &Program, threads: UVec3) -> [u32; 3] {
    let size = UVec3::from(program.workgroup_size());
    ((threads + size - 1) / size).into()
}

/// A row of workgroups that may be too long for one dimension, as `unfolded_group` reads it. A few
/// more than asked for may run.
pub fn fold_groups(groups: u32) -> [u32; 3] {
    let rows = groups.div_ceil(MAX_GROUPS).max(1);
    [groups.div_ceil(rows), rows, 1]
}

/// The most workgroups that can be folded without their total passing `limit`.
pub fn foldable_groups(limit: u32) -> u32 {
    limit.saturating_sub(limit.div_ceil(MAX_GROUPS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fold_covers_its_groups_within_both_limits() {
        let limit = 1 << 22;
        for groups in (0..=foldable_groups(limit)).rev().step_by(97) {
            let [x, y, _] = fold_groups(groups);
            assert!(x <= MAX_GROUPS && (groups..=limit).contains(&(x * y)), "{groups}");
        }
        assert!(fold_groups(limit).iter().product::<u32>() > limit);
    }
}
