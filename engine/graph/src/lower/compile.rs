//! Compiles the lazy programs of the passes whose results are needed, and empties the other passes.

use ash::vk;
use sastrugi_gpu::Result;

use super::{info, transfer_uses};
use crate::ProgramRef;
use crate::declare::work::{Access, Command, Declared, Extent, Launch, Programs, Work};
use crate::declare::{Graph, Source};
use crate::schedule::{self, Lifetime, Mode, PassUses, ResourceInfo, Scope, Use};

impl Graph {
    /// Starts compiling the lazy programs in the background, and returns whether all had finished.
    ///
    /// Passes that are declared afterwards may read only what is kept or lasts, since those whose
    /// results nothing needs so far are dropped.
    pub fn poll_programs(&mut self) -> bool {
        let is_lazy = |program: &ProgramRef| matches!(program, ProgramRef::Lazy(_));
        if self.error.is_some() || !requested(&self.passes).any(is_lazy) {
            return true;
        }
        empty_unneeded_passes(self);
        let are_done = requested(&self.passes).all(ProgramRef::is_done);
        requested(&self.passes).for_each(ProgramRef::start);
        are_done
    }
}

/// Turns every pass's requests into commands.
pub(super) fn programs(graph: &mut Graph) -> Result<()> {
    if !graph.poll_programs() {
        // The workers start from the front, so this thread helps from the back.
        requested(&graph.passes).rev().for_each(|program| drop(program.wait()));
    }
    for pass in &mut graph.passes {
        let Work::Programs(work) = &mut pass.work else { continue };
        for (Command { label, program, constants, mut launch }, extent) in work.requests.drain(..) {
            let program = program.wait()?;
            if let Launch::Dispatch(counts) = &mut launch {
                let size = program.workgroup_size();
                *counts = match extent {
                    Extent::AsDeclared => *counts,
                    Extent::Threads => {
                        std::array::from_fn(|axis| counts[axis].div_ceil(size[axis]))
                    }
                    Extent::Planned(plan) => plan(size, &mut work.constants[constants.clone()]),
                };
            }
            work.commands.push(Command { label, program, constants, launch });
        }
    }
    Ok(())
}

fn requested(passes: &[Declared]) -> impl DoubleEndedIterator<Item = &ProgramRef> {
    let requests = passes.iter().flat_map(|pass| match &pass.work {
        Work::Programs(work) => &work.requests[..],
        _ => &[],
    });
    requests.map(|(command, _)| &command.program)
}

/// Without reflection, a pass is taken to use all that it declares. The scheduler may drop more.
fn empty_unneeded_passes(graph: &mut Graph) {
    let uses_of = |pass: &Declared| {
        let uses = match &pass.work {
            Work::Programs(work) => declared_uses(work),
            transfer => transfer_uses(transfer, &graph.resources),
        };
        let keep =
            uses.iter().any(|used| used.mode != Mode::Read && graph.kept.contains(&used.resource));
        PassUses { queue: pass.queue, uses, read_by_host: false, keep }
    };
    // An upload that is written becomes a transient.
    let resources = Vec::from_iter(graph.resources.iter().map(|entry| match entry.source {
        Source::Upload(_) => ResourceInfo { lifetime: Lifetime::Transient, is_image: false },
        _ => info(entry),
    }));
    let live = schedule::live_passes(&resources, &Vec::from_iter(graph.passes.iter().map(uses_of)));
    for (index, pass) in graph.passes.iter_mut().enumerate() {
        if matches!(pass.work, Work::Programs(_)) && live.binary_search(&index).is_err() {
            pass.work = Work::Nothing;
        }
    }
}

fn declared_uses(work: &Programs) -> Vec<Use> {
    let named = work.named.iter().flat_map(|named| {
        let mode = if named.access == Access::Read { Mode::Read } else { Mode::Write };
        named.elements().take(1 + named.further.len()).map(move |resource| (resource, mode))
    });
    let read = work.indirect.iter().chain(&work.index_buffer).chain(&work.vertex_buffers);
    let read = read.chain(&work.traced);
    let all = named
        .chain(read.map(|&resource| (resource, Mode::Read)))
        .chain(work.attachments().map(|resource| (resource, Mode::Write)));
    let (scope, layout) = (Scope::default(), vk::ImageLayout::UNDEFINED);
    all.map(|(resource, mode)| Use { resource, scope, layout, mode }).collect()
}
