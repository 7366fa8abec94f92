//! The hazard checker: replays plans under Vulkan's rules, and shares no logic with the scheduler.
//!
//! The validation layer is blind to atomics, descriptor arrays, indirect mesh draws and handovers
//! that are left out. This sees every declared use. [`order`] decides whether two accesses are
//! ordered; this file turns a plan into accesses, and follows contents, layouts and owners.

mod order;
#[cfg(test)]
mod random;
#[cfg(test)]
mod tests;

use ash::vk::{AccessFlags2 as Access, ImageLayout, PipelineStageFlags2 as Stage};
use sastrugi_gpu::Queue;

use crate::schedule::{Barrier, FrameUses, Handover, Lifetime, Mode, Plan, Transition, Use, Wait};
use order::{Place, Timeline};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HazardKind {
    /// Nothing orders it after an earlier access that it conflicts with.
    Race,
    WrongLayout,
    /// The queue does not own the resource, or the halves of a handover do not match.
    NotOwned,
    /// What it needs was discarded, overwritten through an alias, or never made because a pass was dropped.
    ContentsLost,
    /// A graphics stage on the compute queue, or a queue that the device lacks.
    WrongQueue,
    /// It waits for a signal that is not submitted before it.
    Deadlock,
    /// Its memory lies outside its heap, or it has none.
    Misplaced,
    /// The host may not see what it copied.
    NotVisibleToHost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hazard {
    pub pass: usize,
    /// 0 where no one resource is at fault.
    pub resource: usize,
    pub kind: HazardKind,
}

/// Checks the frames of one executor, in order.
#[derive(Clone, Default)]
pub(crate) struct Checker {
    timeline: Timeline,
}

#[derive(Clone, Copy)]
enum Owner {
    Anyone,
    Queue(Queue),
    /// Released by a queue with this transition, and not yet acquired.
    Moving(Queue, Transition),
}

#[derive(Clone)]
struct State {
    place: Option<Place>,
    layout: ImageLayout,
    owner: Owner,
    has_contents: bool,
    lost: bool,
}

struct Replay<'a> {
    timeline: &'a mut Timeline,
    plan: &'a Plan,
    states: Vec<State>,
    pass: usize,
    hazards: Vec<Hazard>,
}

impl Checker {
    pub fn check(&mut self, frame: &FrameUses, plan: &Plan) -> Vec<Hazard> {
        let earlier_frames = self.timeline.begin_frame();
        let states = (0..frame.resources.len())
            .map(|resource| initial_state(frame, plan, resource))
            .collect();
        let mut replay =
            Replay { timeline: &mut self.timeline, plan, states, pass: 0, hazards: Vec::new() };
        let mut signals = vec![None; plan.steps.len()];
        // For each queue, the first readback since its last barrier to the host.
        let mut unseen_by_host = [None; 2];
        let mut steps = plan.steps.iter().enumerate().peekable();
        for (index, pass) in frame.passes.iter().enumerate() {
            replay.pass = index;
            let Some((at, step)) = steps.next_if(|(_, step)| step.pass == index) else {
                replay.drop_pass(frame);
                continue;
            };
            let queue = step.queue;
            if queue == Queue::AsyncCompute && !frame.async_queue {
                replay.report(0, HazardKind::WrongQueue);
            }
            match step.wait {
                Some(Wait::EarlierFrames) => replay.timeline.wait(queue, earlier_frames),
                Some(Wait::Step(other)) => match signals[other] {
                    Some(signal) => replay.timeline.wait(queue, signal),
                    None => replay.report(0, HazardKind::Deadlock),
                },
                None => {}
            }
            step.before.iter().for_each(|barrier| replay.barrier(queue, barrier));
            replay.run(queue, &pass.uses);
            replay.barrier(queue, &step.after);
            let to_host = step.after.memory.is_some_and(|memory| {
                memory.from.access.contains(Access::TRANSFER_WRITE)
                    && memory.to.access.contains(Access::HOST_READ)
            });
            let unseen = &mut unseen_by_host[queue as usize];
            *unseen = unseen.or(pass.read_by_host.then_some(index)).filter(|_| !to_host);
            signals[at] = step.signal.then(|| replay.timeline.signal(queue));
        }
        let kind = HazardKind::NotVisibleToHost;
        replay.hazards.extend(unseen_by_host.iter().flatten().map(|&pass| Hazard {
            pass,
            resource: 0,
            kind,
        }));
        for (resource, info) in frame.resources.iter().enumerate() {
            let State { layout, lost, .. } = replay.states[resource];
            if matches!(info.lifetime, Lifetime::Persistent { .. })
                && layout != plan.final_layouts[resource]
            {
                replay.report(resource, HazardKind::WrongLayout);
            }
            if matches!(info.lifetime, Lifetime::Persistent { .. }) && lost {
                replay.report(resource, HazardKind::ContentsLost);
            }
        }
        replay.hazards
    }
}

fn initial_state(frame: &FrameUses, plan: &Plan, resource: usize) -> State {
    let fresh = State {
        place: None,
        layout: ImageLayout::UNDEFINED,
        owner: Owner::Anyone,
        has_contents: false,
        lost: false,
    };
    match (frame.resources[resource].lifetime, &plan.placements[resource]) {
        (Lifetime::Persistent { id, layout }, _) => {
            let has_contents =
                !frame.resources[resource].is_image || layout != ImageLayout::UNDEFINED;
            State { place: Some(Place::Own(id)), layout, has_contents, ..fresh }
        }
        (_, Some(at)) if at.bytes.end <= plan.heaps[at.heap].size => State {
            place: Some(Place::Heap { heap: at.heap, start: at.bytes.start, end: at.bytes.end }),
            ..fresh
        },
        _ => fresh,
    }
}

impl Replay<'_> {
    fn report(&mut self, resource: usize, kind: HazardKind) {
        self.hazards.push(Hazard { pass: self.pass, resource, kind });
    }

    fn drop_pass(&mut self, frame: &FrameUses) {
        let pass = &frame.passes[self.pass];
        if pass.keep || pass.read_by_host {
            self.report(0, HazardKind::ContentsLost);
        }
        pass.uses
            .iter()
            .filter(|used| used.mode != Mode::Read)
            .for_each(|used| self.states[used.resource].lost = true);
    }

    fn check_stages(&mut self, queue: Queue, stages: Stage, resource: usize) {
        let allowed = Stage::COMPUTE_SHADER
            | Stage::DRAW_INDIRECT
            | Stage::ALL_TRANSFER
            | Stage::HOST
            | Stage::ALL_COMMANDS;
        if queue == Queue::AsyncCompute && !allowed.contains(stages) {
            self.report(resource, HazardKind::WrongQueue);
        }
    }

    /// Checks that `queue` may touch the resource. The first queue to do so owns an exclusive one.
    fn claim(&mut self, queue: Queue, resource: usize) {
        let exclusive = self.plan.placements[resource].as_ref().is_some_and(|at| !at.concurrent);
        match self.states[resource].owner {
            Owner::Anyone if exclusive => self.states[resource].owner = Owner::Queue(queue),
            Owner::Anyone => {}
            Owner::Queue(owner) if owner == queue => {}
            _ => self.report(resource, HazardKind::NotOwned),
        }
    }

    /// Writing a resource destroys whatever else lies in its memory.
    fn clobber_aliases(&mut self, resource: usize, place: Place) {
        for (other, state) in self.states.iter_mut().enumerate() {
            let aliased =
                other != resource && state.place.is_some_and(|theirs| theirs.overlaps(place));
            state.lost |= aliased && (state.has_contents || state.layout != ImageLayout::UNDEFINED);
        }
    }

    fn barrier(&mut self, queue: Queue, barrier: &Barrier) {
        if let Some(memory) = barrier.memory {
            self.check_stages(queue, memory.from.stages | memory.to.stages, 0);
        }
        let mut rewrites = Vec::new();
        for transition in &barrier.transitions {
            let Transition { resource, dependency, .. } = *transition;
            self.check_stages(queue, dependency.from.stages | dependency.to.stages, resource);
            self.change_state(queue, transition);
            let Some(place) = self.states[resource].place else {
                self.report(resource, HazardKind::Misplaced);
                continue;
            };
            self.clobber_aliases(resource, place);
            if !self.timeline.may_rewrite(queue, place, resource, dependency.from) {
                self.report(resource, HazardKind::Race);
            }
            rewrites.push((place, resource, dependency));
        }
        self.timeline.barrier(queue, barrier.memory, &rewrites);
    }

    fn change_state(&mut self, queue: Queue, transition: &Transition) {
        let resource = transition.resource;
        if transition.handover == Some(Handover::Acquire) {
            let layouts = |half: &Transition| (half.old_layout, half.new_layout);
            let before = std::mem::replace(&mut self.states[resource].owner, Owner::Queue(queue));
            if !matches!(before, Owner::Moving(from, release) if from != queue && layouts(&release) == layouts(transition))
            {
                self.report(resource, HazardKind::NotOwned);
            }
            return;
        }
        self.claim(queue, resource);
        let state = &mut self.states[resource];
        if transition.handover == Some(Handover::Release) {
            state.owner = Owner::Moving(queue, *transition);
        }
        let found = std::mem::replace(&mut state.layout, transition.new_layout);
        if transition.old_layout == ImageLayout::UNDEFINED {
            state.lost |= found != ImageLayout::UNDEFINED && state.has_contents;
        } else if transition.old_layout != found {
            self.report(resource, HazardKind::WrongLayout);
        }
    }

    fn run(&mut self, queue: Queue, uses: &[Use]) {
        // Two resources of one pass must not share memory either, so each is entered before the next is checked.
        for used in uses {
            let resource = used.resource;
            self.check_stages(queue, used.scope.stages, resource);
            self.claim(queue, resource);
            let state = &mut self.states[resource];
            state.lost &= used.mode != Mode::Overwrite;
            state.has_contents |= used.mode != Mode::Read;
            let State { place, layout, lost, .. } = *state;
            if layout != used.layout {
                self.report(resource, HazardKind::WrongLayout);
            }
            if lost {
                self.report(resource, HazardKind::ContentsLost);
            }
            let Some(place) = place else {
                self.report(resource, HazardKind::Misplaced);
                continue;
            };
            if used.mode != Mode::Read {
                self.clobber_aliases(resource, place);
            }
            if !self.timeline.access(queue, place, used) {
                self.report(resource, HazardKind::Race);
            }
        }
    }
}
