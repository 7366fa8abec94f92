//! Scheduling: a pure function from what passes use to everything that orders them.
//!
//! Passes keep their declared order on each queue. Frames do not overlap on the device: each queue
//! opens a frame with a full barrier and a wait for the other queue's earlier frames. So the only
//! state that crosses frames is the layout of persistent images.

mod alias;
mod barriers;
mod plan;
mod uses;

use ash::vk;
use sastrugi_gpu::Queue;

pub(crate) use plan::{Barrier, Dependency, Handover, Placement, Plan, Step, Transition, Wait};
pub(crate) use uses::{FrameUses, Lifetime, Mode, PassUses, ResourceInfo, Scope, Use};

/// Plans a frame. `needs` gives a transient's memory requirements, given whether it is concurrent.
pub(crate) fn schedule<E>(
    frame: &FrameUses,
    needs: impl FnMut(usize, bool) -> Result<vk::MemoryRequirements, E>,
) -> Result<Plan, E> {
    let steps = (live_passes(&frame.resources, &frame.passes).into_iter())
        .map(|pass| {
            let queue = if frame.async_queue { frame.passes[pass].queue } else { Queue::Graphics };
            Step { pass, queue, ..Step::default() }
        })
        .collect();
    let mut plan = Plan { steps, ..Plan::default() };
    alias::place(frame, &mut plan, needs)?;
    barriers::synchronize(frame, &mut plan);
    Ok(plan)
}

/// The passes whose results are seen outside the frame, or by a later pass that is kept.
pub(crate) fn live_passes(resources: &[ResourceInfo], passes: &[PassUses]) -> Vec<usize> {
    let lasts = |resource: usize| resources[resource].lifetime != Lifetime::Transient;
    let mut wanted = vec![false; resources.len()];
    let mut live = Vec::with_capacity(passes.len());
    for (index, pass) in passes.iter().enumerate().rev() {
        let matters =
            |used: &Use| used.mode != Mode::Read && (wanted[used.resource] || lasts(used.resource));
        if pass.keep || pass.read_by_host || pass.uses.iter().any(matters) {
            pass.uses.iter().for_each(|used| wanted[used.resource] = used.mode != Mode::Overwrite);
            live.push(index);
        }
    }
    live.reverse();
    live
}
