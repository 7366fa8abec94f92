//! Vulkan's execution and memory dependencies, simulated one access at a time.
//!
//! Each access remembers which later stages of each queue are known to run after it, and a write
//! also where it has been made available and visible. Barriers and semaphores only ever widen those.

use ash::vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use sastrugi_gpu::Queue;

use crate::schedule::{Dependency, Mode, Scope, Use};

/// The host has waited for a frame before it submits the one after next.
const REMEMBERED_FRAMES: u64 = 2;
const EVERY_STAGE: Stage = Stage::from_raw(u64::MAX);

/// A piece of memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Own(usize),
    Heap { heap: usize, start: u64, end: u64 },
}

impl Place {
    pub fn overlaps(self, other: Self) -> bool {
        match (self, other) {
            (
                Self::Heap { heap, start, end },
                Self::Heap { heap: theirs, start: from, end: to },
            ) => heap == theirs && start.max(from) < end.min(to),
            _ => self == other,
        }
    }
}

/// A point in the order of all signals. Waiting for it covers the other queue's signals up to there.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Signal(u64);

/// What one queue knows of an access.
#[derive(Clone, Default)]
struct Known {
    /// Later work in these stages runs after it.
    runs_after: Stage,
    /// Later work in these stages runs after its write was made available.
    available: Stage,
    visible: Vec<Scope>,
    /// This queue's first signal that comes after it.
    signal: Option<Signal>,
}

/// One stage's part of a use, or a transition, which has no stage.
#[derive(Clone)]
struct Event {
    frame: u64,
    place: Place,
    resource: usize,
    queue: Queue,
    stage: Stage,
    access: Access,
    mode: Mode,
    known: [Known; 2],
}

fn expand(stages: Stage) -> Stage {
    if stages.contains(Stage::ALL_COMMANDS) { EVERY_STAGE } else { stages }
}

fn write_bits() -> Access {
    Access::SHADER_STORAGE_WRITE
        | Access::TRANSFER_WRITE
        | Access::ACCELERATION_STRUCTURE_WRITE_KHR
        | Access::COLOR_ATTACHMENT_WRITE
        | Access::DEPTH_STENCIL_ATTACHMENT_WRITE
}

fn expand_access(access: Access) -> Access {
    let reads = if access.contains(Access::MEMORY_READ) { !write_bits() } else { Access::NONE };
    let writes = if access.contains(Access::MEMORY_WRITE) { write_bits() } else { Access::NONE };
    access | reads | writes
}

fn each_stage(stages: Stage) -> impl Iterator<Item = Stage> {
    (0..64).map(|bit| Stage::from_raw(1 << bit)).filter(move |stage| stages.contains(*stage))
}

impl Event {
    /// Whether a barrier's first scope holds it, directly or through a chain.
    fn precedes(&self, queue: Queue, from: Scope) -> bool {
        let stages = expand(from.stages);
        (self.queue == queue && stages.intersects(self.stage))
            || stages.intersects(self.known[queue as usize].runs_after)
    }

    /// Whether its write is available once a barrier's first half is done. `named` says that the barrier's
    /// access masks apply to its memory.
    fn is_available(&self, queue: Queue, from: Scope, named: bool) -> bool {
        let stages = expand(from.stages);
        let flushed = named && self.queue == queue && stages.intersects(self.stage);
        (flushed && expand_access(from.access).contains(self.access & write_bits()))
            || stages.intersects(self.known[queue as usize].available)
    }
}

#[derive(Clone, Default)]
pub(super) struct Timeline {
    events: Vec<Event>,
    frame: u64,
    last_signal: Signal,
}

impl Timeline {
    /// Ends the last frame with a signal on each queue, and returns the point that covers both.
    pub fn begin_frame(&mut self) -> Signal {
        self.frame += 1;
        self.events.retain(|event| event.frame + REMEMBERED_FRAMES >= self.frame);
        self.signal(Queue::Graphics);
        self.signal(Queue::AsyncCompute)
    }

    pub fn signal(&mut self, queue: Queue) -> Signal {
        self.last_signal.0 += 1;
        for event in &mut self.events {
            let known = &mut event.known[queue as usize];
            if event.queue == queue || !known.runs_after.is_empty() {
                known.signal.get_or_insert(self.last_signal);
            }
        }
        self.last_signal
    }

    /// A semaphore makes everything before its signal visible to everything after its wait.
    pub fn wait(&mut self, queue: Queue, signal: Signal) {
        for event in &mut self.events {
            if event.known[1 - queue as usize].signal.is_some_and(|after| after <= signal) {
                let known = &mut event.known[queue as usize];
                (known.runs_after, known.available) = (EVERY_STAGE, EVERY_STAGE);
                known.visible = vec![Scope { stages: EVERY_STAGE, access: !Access::NONE }];
            }
        }
    }

    /// Whether a transition with this first scope comes safely after everything in its memory.
    pub fn may_rewrite(&self, queue: Queue, place: Place, resource: usize, from: Scope) -> bool {
        self.events.iter().filter(|event| event.place.overlaps(place)).all(|event| {
            let named = self.is_same(event, place, resource);
            event.precedes(queue, from)
                && (event.mode == Mode::Read || event.is_available(queue, from, named))
        })
    }

    /// Applies one barrier command. Its parts do not chain with each other.
    pub fn barrier(
        &mut self,
        queue: Queue,
        memory: Option<Dependency>,
        rewrites: &[(Place, usize, Dependency)],
    ) {
        for event in &mut self.events {
            let mut known = event.known[queue as usize].clone();
            // A transition's access masks reach only its own resource, whose events it replaces below.
            let parts = memory
                .iter()
                .map(|part| (part, true))
                .chain(rewrites.iter().map(|(.., part)| (part, false)));
            for (Dependency { from, to }, global) in parts {
                if event.precedes(queue, *from) {
                    known.runs_after |= expand(to.stages);
                }
                if event.mode != Mode::Read && event.is_available(queue, *from, global) {
                    known.available |= expand(to.stages);
                    let scope =
                        Scope { stages: expand(to.stages), access: expand_access(to.access) };
                    if global && !known.visible.contains(&scope) {
                        known.visible.push(scope);
                    }
                }
            }
            event.known[queue as usize] = known;
        }
        for &(place, resource, Dependency { to, .. }) in rewrites {
            self.supersede(place);
            let stages = expand(to.stages);
            let visible = vec![Scope { stages, access: expand_access(to.access) }];
            let mut known = <[Known; 2]>::default();
            known[queue as usize] =
                Known { runs_after: stages, available: stages, visible, signal: None };
            let (stage, access, mode) = (Stage::NONE, Access::NONE, Mode::Write);
            self.events.push(Event {
                frame: self.frame,
                place,
                resource,
                queue,
                stage,
                access,
                mode,
                known,
            });
        }
    }

    /// Enters a use, and returns whether it comes safely after everything that it conflicts with.
    pub fn access(&mut self, queue: Queue, place: Place, used: &Use) -> bool {
        let conflicts = |event: &&Event| match (event.mode, used.mode) {
            _ if !event.place.overlaps(place) => false,
            (Mode::Read, Mode::Read) => false,
            (Mode::Max, Mode::Max) => !self.is_same(event, place, used.resource),
            _ => true,
        };
        let safe = self.events.iter().filter(conflicts).all(|event| {
            let known = &event.known[queue as usize];
            each_stage(used.scope.stages).all(|stage| {
                let seen = known.visible.iter().filter(|scope| scope.stages.contains(stage));
                let seen = seen.fold(Access::NONE, |all, scope| all | scope.access);
                known.runs_after.contains(stage)
                    && (event.mode == Mode::Read || seen.contains(used.scope.access))
            })
        });
        if matches!(used.mode, Mode::Write | Mode::Overwrite) {
            self.supersede(place);
        }
        let (frame, Use { resource, scope, mode, .. }) = (self.frame, *used);
        self.events.extend(each_stage(scope.stages).map(|stage| Event {
            frame,
            place,
            resource,
            queue,
            stage,
            access: scope.access,
            mode,
            known: Default::default(),
        }));
        safe
    }

    /// Forgets the past of memory that is being written: what is ordered after the write is ordered after that too.
    fn supersede(&mut self, place: Place) {
        let covered: Vec<_> =
            self.events.extract_if(.., |event| event.place.overlaps(place)).collect();
        for event in covered {
            if let (Place::Heap { heap, start, end }, Place::Heap { start: from, end: to, .. }) =
                (event.place, place)
            {
                let left_over =
                    [(start, from), (to, end)].into_iter().filter(|(start, end)| start < end);
                self.events.extend(left_over.map(|(start, end)| Event {
                    place: Place::Heap { heap, start, end },
                    ..event.clone()
                }));
            }
        }
    }

    /// Whether an event went through the same buffer or image, and not merely the same memory.
    fn is_same(&self, event: &Event, place: Place, resource: usize) -> bool {
        match place {
            Place::Own(_) => event.place == place,
            Place::Heap { .. } => event.frame == self.frame && event.resource == resource,
        }
    }
}
