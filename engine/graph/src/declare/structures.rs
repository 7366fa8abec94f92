//! Building acceleration structures, and tracing rays through them.

use std::sync::Arc;

use sastrugi_gpu::{AccelerationStructure, SCRATCH_ALIGNMENT, StructureContents};

use super::work::{Builds, Work};
use super::{Buffer, Graph};

/// A structure of instances, with all that those point to. A frame that uses it keeps them all alive.
#[derive(Clone)]
pub struct TopLevel {
    /// The one that rays start in.
    pub structure: Arc<AccelerationStructure>,
    /// Those of its instances.
    pub children: Arc<[Arc<AccelerationStructure>]>,
}

impl Graph {
    /// Builds structures of triangles, each from those at a byte offset in `triangles`. None, no pass.
    pub fn build_bottom_levels(
        &mut self,
        name: &str,
        structures: Vec<(Arc<AccelerationStructure>, u64)>,
        triangles: &Buffer,
    ) {
        if !structures.is_empty() {
            self.build(name, structures, triangles, Arc::default());
        }
    }

    /// Builds a structure from the start of `instances`.
    pub fn build_top_level(&mut self, name: &str, top: &TopLevel, instances: &Buffer) {
        self.build(name, vec![(top.structure.clone(), 0)], instances, top.children.clone());
    }

    fn build(
        &mut self,
        name: &str,
        structures: Vec<(Arc<AccelerationStructure>, u64)>,
        input: &Buffer,
        children: Arc<[Arc<AccelerationStructure>]>,
    ) {
        let end =
            |(structure, offset): &(Arc<AccelerationStructure>, u64)| match structure.contents() {
                StructureContents::Triangles(count) => offset + 48 * u64::from(count),
                StructureContents::Instances(count) => offset + 64 * u64::from(count),
            };
        if structures.iter().any(|build| end(build) > input.size()) {
            return self.refuse(name, "a structure's contents lie beyond their buffer".into());
        }
        let bytes: u64 = structures.iter().map(|(structure, _)| structure.scratch_bytes()).sum();
        let scratch = self.buffer(name, (bytes + SCRATCH_ALIGNMENT).next_power_of_two());
        let targets = structures.iter().map(|(it, _)| self.import_buffer(it.buffer()).handle.index);
        let builds = Builds {
            targets: targets.collect(),
            fresh_children: self.imported(&children),
            input: self.index(input),
            scratch: self.index(&scratch),
            structures,
            _children: children,
        };
        self.push(name, Work::Build(Box::new(builds)));
    }

    /// The resources of those that this frame has built. Earlier frames' builds need no barrier.
    pub(super) fn imported(&self, structures: &[Arc<AccelerationStructure>]) -> Vec<usize> {
        let addresses = structures.iter().map(|it| Arc::as_ptr(it.buffer()).addr());
        addresses.filter_map(|address| self.imports.get(&address).copied()).collect()
    }
}
