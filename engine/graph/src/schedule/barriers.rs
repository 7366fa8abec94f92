//! Derives barriers, layout transitions, handovers and semaphore waits.

use ash::vk::{AccessFlags2 as Access, ImageLayout, PipelineStageFlags2 as Stage};
use sastrugi_gpu::Queue;

use super::{
    Barrier, Dependency, FrameUses, Handover, Lifetime, Mode, Plan, Scope, Step, Transition, Use,
    Wait,
};

/// A transition must name a source stage to chain with an earlier barrier or wait that covers all
/// stages. Transfers are the stage that has the least other work to hold it up.
const LINK: Scope = Scope { stages: Stage::ALL_TRANSFER, access: Access::NONE };

const TO_HOST: Dependency = Dependency {
    from: Scope { stages: Stage::ALL_TRANSFER, access: Access::TRANSFER_WRITE },
    to: Scope { stages: Stage::HOST, access: Access::HOST_READ },
};

/// An earlier use or transition that later uses may have to wait for.
#[derive(Clone, Copy)]
struct Past {
    step: usize,
    queue: Queue,
    /// Its stages, and its writes.
    scope: Scope,
    mode: Mode,
    /// For a transition: what its own barrier already ordered after it.
    ordered: Option<Scope>,
}

/// The uses of a resource since its last exclusive write, that one included.
struct Track {
    history: Vec<Past>,
    layout: ImageLayout,
}

struct Planner<'a> {
    plan: &'a mut Plan,
    tracks: Vec<Track>,
    /// For each queue: its global barriers, each with the step that it precedes.
    barriers: [Vec<(usize, Dependency)>; 2],
    /// For each queue: how far it has waited for the other.
    waited: [Option<Wait>; 2],
}

/// What one step needs before it runs.
#[derive(Default)]
struct Needs {
    wait: Option<Wait>,
    /// Ends the earlier tenants of the memory of images that start here. A transition's own
    /// dependency covers only its own image, so this takes a barrier of its own.
    eviction: Option<Dependency>,
    barrier: Barrier,
}

fn covers(outer: Scope, inner: Scope) -> bool {
    outer.stages.contains(inner.stages) && outer.access.contains(inner.access)
}

fn merge(all: &mut Option<Dependency>, one: Dependency) {
    let all = all.get_or_insert_default();
    all.from |= one.from;
    all.to |= one.to;
}

/// Fills in the waits, barriers and signals of the plan's steps, and its final layouts.
pub(super) fn synchronize(frame: &FrameUses, plan: &mut Plan) {
    let tracks = frame.resources.iter().map(|resource| match resource.lifetime {
        Lifetime::Persistent { layout, .. } => Track { history: Vec::new(), layout },
        _ => Track { history: Vec::new(), layout: ImageLayout::UNDEFINED },
    });
    let mut planner =
        Planner { tracks: tracks.collect(), plan, barriers: Default::default(), waited: [None; 2] };
    let mut opened = [false; 2];
    for index in 0..planner.plan.steps.len() {
        let Step { pass, queue, .. } = planner.plan.steps[index];
        let pass = &frame.passes[pass];
        let opens = !std::mem::replace(&mut opened[queue as usize], true);
        let mut needs = Needs {
            wait: (opens && frame.async_queue).then_some(Wait::EarlierFrames),
            ..Needs::default()
        };
        for used in &pass.uses {
            planner.add_use(index, queue, used, &mut needs);
        }
        planner.commit(index, queue, opens, needs);
    }
    // The host waits for the whole frame, so a queue's readbacks share the barrier of its last.
    for queue in [Queue::Graphics, Queue::AsyncCompute] {
        let mut steps = planner.plan.steps.iter_mut().filter(|step| step.queue == queue);
        if let Some(last) = steps.rfind(|step| frame.passes[step.pass].read_by_host) {
            last.after.memory = Some(TO_HOST);
        }
    }
    planner.plan.final_layouts = planner.tracks.iter().map(|track| track.layout).collect();
}

impl Planner<'_> {
    fn add_use(&mut self, step: usize, queue: Queue, used: &Use, needs: &mut Needs) {
        let changes_layout = self.tracks[used.resource].layout != used.layout;
        if self.tracks[used.resource].history.is_empty() {
            let tenants = self.earlier_tenants(used.resource);
            if changes_layout {
                tenants.iter().for_each(|past| {
                    self.order(past, queue, LINK, &mut needs.wait, &mut needs.eviction)
                });
            } else {
                self.tracks[used.resource].history = tenants;
            }
        }

        let track = &self.tracks[used.resource];
        let exclusive = self.plan.placements[used.resource]
            .as_ref()
            .is_some_and(|placement| !placement.concurrent);
        let last_owner =
            track.history.last().filter(|past| exclusive && past.queue != queue).copied();
        if changes_layout || last_owner.is_some() {
            self.add_transition(step, queue, used, last_owner, needs);
        } else {
            for past in &track.history {
                let commutes =
                    past.mode == used.mode && matches!(used.mode, Mode::Read | Mode::Max);
                if !commutes {
                    self.order(past, queue, used.scope, &mut needs.wait, &mut needs.barrier.memory);
                }
            }
        }

        let history = &mut self.tracks[used.resource].history;
        if matches!(used.mode, Mode::Write | Mode::Overwrite) {
            history.clear();
        }
        let writes = Access::SHADER_STORAGE_WRITE
            | Access::TRANSFER_WRITE
            | Access::ACCELERATION_STRUCTURE_WRITE_KHR
            | Access::COLOR_ATTACHMENT_WRITE
            | Access::DEPTH_STENCIL_ATTACHMENT_WRITE;
        let scope = Scope { access: used.scope.access & writes, ..used.scope };
        history.push(Past { step, queue, scope, mode: used.mode, ordered: None });
    }

    /// What this frame has done to a transient's memory through other resources.
    fn earlier_tenants(&self, resource: usize) -> Vec<Past> {
        let Some(own) = &self.plan.placements[resource] else { return Vec::new() };
        let others = self.plan.placements.iter().zip(&self.tracks);
        let tenants =
            others.filter(|(other, _)| other.as_ref().is_some_and(|other| other.overlaps(own)));
        // A maximum commutes only with those of the same resource.
        let inherit = |past: &Past| Past {
            mode: if past.mode == Mode::Max { Mode::Write } else { past.mode },
            ordered: None,
            ..*past
        };
        tenants.flat_map(|(_, track)| &track.history).map(inherit).collect()
    }

    /// Asks for whatever is still missing to put `scope` on `queue` after `past`.
    fn order(
        &self,
        past: &Past,
        queue: Queue,
        scope: Scope,
        wait: &mut Option<Wait>,
        memory: &mut Option<Dependency>,
    ) {
        if past.queue != queue {
            *wait = (*wait).max(Some(Wait::Step(past.step)));
            return;
        }
        // A read leaves nothing to make visible.
        let to =
            if past.mode == Mode::Read { Scope { access: Access::NONE, ..scope } } else { scope };
        let mut since =
            self.barriers[queue as usize].iter().rev().take_while(|(step, _)| *step > past.step);
        let done = past.ordered.is_some_and(|ordered| covers(ordered, to))
            || since.any(|(_, barrier)| covers(barrier.from, past.scope) && covers(barrier.to, to));
        if !done {
            merge(memory, Dependency { from: past.scope, to });
        }
    }

    /// A transition rewrites the resource, so it waits for every earlier use and replaces them.
    fn add_transition(
        &mut self,
        step: usize,
        queue: Queue,
        used: &Use,
        last_owner: Option<Past>,
        needs: &mut Needs,
    ) {
        let track = &mut self.tracks[used.resource];
        let (mut here, mut there) = (LINK, Scope::default());
        for past in track.history.drain(..) {
            if past.queue == queue {
                here |= past.scope;
            } else {
                there |= past.scope;
                needs.wait = needs.wait.max(Some(Wait::Step(past.step)));
            }
        }
        let transition = Transition {
            resource: used.resource,
            dependency: Dependency { from: here, to: used.scope },
            old_layout: std::mem::replace(&mut track.layout, used.layout),
            new_layout: used.layout,
            handover: last_owner.map(|_| Handover::Acquire),
        };
        needs.barrier.transitions.push(transition);
        if let Some(owner) = last_owner {
            let dependency = Dependency { from: there, to: Scope::default() };
            let release =
                Transition { dependency, handover: Some(Handover::Release), ..transition };
            self.plan.steps[owner.step].after.transitions.push(release);
        }
        let scope = Scope { access: Access::NONE, ..used.scope };
        track.history.push(Past {
            step,
            queue,
            scope,
            mode: Mode::Write,
            ordered: Some(used.scope),
        });
    }

    fn commit(&mut self, index: usize, queue: Queue, opens: bool, needs: Needs) {
        let waited = &mut self.waited[queue as usize];
        let wait = needs.wait.filter(|wait| Some(*wait) > *waited);
        *waited = wait.or(*waited);
        if let Some(Wait::Step(other)) = wait {
            self.plan.steps[other].signal = true;
        }
        let memory = [needs.eviction, needs.barrier.memory].into_iter().flatten();
        self.barriers[queue as usize].extend(memory.map(|dependency| (index, dependency)));

        let opening = if opens { Barrier::full() } else { Barrier::default() };
        let before =
            [opening, Barrier { memory: needs.eviction, transitions: Vec::new() }, needs.barrier];
        let step = &mut self.plan.steps[index];
        step.wait = wait;
        step.before = before.into_iter().filter(|barrier| *barrier != Barrier::default()).collect();
    }
}
