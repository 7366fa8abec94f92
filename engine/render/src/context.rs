//! What every feature needs to add its passes.

use std::sync::Arc;

use glam::UVec3;
use sastrugi_gpu::{Device, Program};
use sastrugi_graph::{Graph, Pass};

use crate::Result;
use crate::programs::{Programs, Shader, Variant};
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
