//! Runs graphs on a device. All of this crate's `unsafe` is in here.

mod descriptors;
mod record;
mod record_programs;
mod recorder;
mod resources;
mod slot;
mod submit;
mod timing;
mod transients;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use sastrugi_gpu::{Device, Error, Result, owner_of};

pub use timing::{CpuSpan, PassTime};

use crate::check::Checker;
use crate::declare::work::Work;
use crate::declare::{Graph, Readback, Source};
use crate::lower::{Frame, lower};
use crate::schedule::Plan;
use record::Job;
use slot::{InFlight, Slot};
use submit::{Submission, Timelines};
use transients::Transients;

const FRAMES_IN_FLIGHT: usize = 2;
const MAX_RECORDING_THREADS: usize = 4;

/// A frame that the device has completed.
#[derive(Clone, Debug)]
pub struct FinishedFrame {
    /// The number that [`Executor::submit`] gave it.
    pub index: u64,
    /// When the device began it.
    pub gpu_start: Instant,
    /// The device's time from its first pass's start to its last pass's end.
    pub gpu_ms: f64,
    /// The passes that ran, in declared order. Empty without profiling.
    pub passes: Vec<PassTime>,
    /// What the CPU's threads did to submit it. Empty without profiling.
    pub cpu: Vec<CpuSpan>,
    /// The dispatches and draws that were recorded.
    pub dispatches: u32,
    /// Its schedule for Graphviz, after [`Executor::request_graphviz`].
    pub graphviz: Option<String>,
    graph_id: u64,
    readbacks: HashMap<usize, Vec<u8>>,
}

impl FinishedFrame {
    /// The bytes of a readback. `None` if it belongs to another frame, or was taken before.
    pub fn take(&mut self, ticket: &Readback) -> Option<Vec<u8>> {
        (ticket.0.graph == self.graph_id).then(|| self.readbacks.remove(&ticket.0.index))?
    }
}

/// The parts of the last [`Executor::submit`] that were not the engine's own work.
#[derive(Clone, Copy, Debug, Default)]
pub struct SubmitTimes {
    /// Waiting for the frame before last, and for the window's image.
    pub waited: Duration,
    /// Inside the driver's submit and present calls.
    pub driver: Duration,
}

/// The device memory of one owner, which is the first part of a resource's name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OwnerMemory {
    /// The owner. The heaps of all transients, and staging, belong to `graph`.
    pub owner: String,
    /// The bytes allocated for it.
    pub allocated: u64,
    /// The bytes of its transients in the last frame, which share those heaps with others.
    pub transient: u64,
}

/// Schedules, records and submits frames, two of which may be in flight.
///
/// A persistent resource may move to another executor only after [`Self::wait_idle`].
pub struct Executor {
    device: Arc<Device>,
    slots: [Slot; FRAMES_IN_FLIGHT],
    timelines: Timelines,
    transients: Transients,
    /// Our own threads: on the global pool, a frame could queue behind a model being cooked.
    threads: rayon::ThreadPool,
    /// RenderDoc shows each command buffer apart, so under it they are not split for threads.
    captured: bool,
    checker: Option<Checker>,
    next_index: u64,
    finished: Vec<FinishedFrame>,
    profiling: bool,
    wants_graphviz: bool,
    last_submit: SubmitTimes,
}

impl Executor {
    /// An executor with profiling on.
    pub fn new(device: Arc<Device>) -> Result<Self> {
        let count =
            std::thread::available_parallelism().map_or(1, usize::from).min(MAX_RECORDING_THREADS);
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .thread_name(|index| format!("record {index}"));
        Ok(Self {
            slots: std::array::from_fn(|_| Slot::new(&device)),
            timelines: Timelines::new(&device)?,
            transients: Transients::default(),
            threads: threads
                .build()
                .map_err(|error| Error::Unsupported(format!("no recording threads: {error}")))?,
            captured: device.can_capture(),
            checker: device.options().validation.then(Checker::default),
            next_index: 0,
            finished: Vec::new(),
            profiling: true,
            wants_graphviz: false,
            last_submit: SubmitTimes::default(),
            device,
        })
    }

    /// Sends a frame to the device and returns its number. It waits only for the frame before last.
    ///
    /// A graph that is refused, or finds no memory, has no effect at all.
    pub fn submit(&mut self, graph: Graph) -> Result<u64> {
        let mut cpu = Vec::new();
        let began = Instant::now();
        let mut frame = lower(graph, self.device.caps(), self.device.options().validation)?;
        let (plan, mut bound) = self.transients.plan(&self.device, &frame)?;
        cpu.push(CpuSpan::since("graph/schedule", began));

        let index = self.next_index;
        let at = index as usize % FRAMES_IN_FLIGHT;
        let began = Instant::now();
        self.retire(at, true)?;
        let mut waited = began.elapsed();
        cpu.push(CpuSpan::since("graph/wait", began));

        let began = Instant::now();
        let threads = if self.captured { 1 } else { self.threads.current_num_threads() };
        let submissions = Submission::cut(&frame, &plan, threads);
        let slot = &mut self.slots[at];
        slot.stage(&mut frame.resources, &mut bound)?;
        slot.prepare(&frame, &plan, &submissions)?;
        cpu.push(CpuSpan::since("graph/stage", began));

        // Last of all that can fail in the ordinary way, because an acquired image must be presented.
        let began = Instant::now();
        let window = resources::acquire_window(&frame, &mut bound)?;
        waited += began.elapsed();

        let job = Job {
            device: &self.device,
            frame: &frame,
            plan: &plan,
            bound: &bound,
            stamps: slot.clock.stamps(&frame, &plan, self.profiling),
        };
        let chunks: Vec<_> = submissions
            .iter()
            .flat_map(|submission| &submission.chunks)
            .zip(&mut slot.recorders)
            .collect();
        let recorded: Result<Vec<_>> = if chunks.len() > submissions.len() {
            let on_worker = |(commands, span)| {
                (commands, CpuSpan { worker: rayon::current_thread_index(), ..span })
            };
            let chunks = chunks
                .into_par_iter()
                .map(|(steps, recorder)| job.record(steps, recorder).map(on_worker));
            self.threads.install(|| chunks.collect())
        } else {
            chunks.into_iter().map(|(steps, recorder)| job.record(steps, recorder)).collect()
        };
        let (commands, spans): (Vec<_>, Vec<_>) = recorded?.into_iter().unzip();
        cpu.extend(spans);

        let began = Instant::now();
        let sent = self.timelines.submit(
            &plan,
            &submissions,
            &commands,
            window.as_ref(),
            frame.host_order,
        );
        self.last_submit = SubmitTimes { waited, driver: began.elapsed() };
        cpu.push(CpuSpan::since("graph/submit", began));

        self.next_index += 1;
        self.note_submitted(&frame, &plan);
        let result = FinishedFrame {
            index,
            gpu_start: began,
            gpu_ms: 0.0,
            passes: Vec::new(),
            cpu: if self.profiling { cpu } else { Vec::new() },
            dispatches: count_dispatches(&frame, &plan),
            graphviz: std::mem::take(&mut self.wants_graphviz)
                .then(|| crate::graphviz::draw(&frame, &plan)),
            graph_id: frame.graph_id,
            readbacks: HashMap::new(),
        };
        // Even after a failure, part of the frame may be running.
        let done_at = self.timelines.submitted();
        self.slots[at].in_flight =
            Some(InFlight { frame, plan, bound, done_at, profiled: self.profiling, result });
        sent.map(|()| index)
    }

    /// The frames completed since the last call, oldest first. It never waits. They pile up until it is called.
    pub fn finished(&mut self) -> Result<Vec<FinishedFrame>> {
        self.retire_all(false)?;
        Ok(std::mem::take(&mut self.finished))
    }

    /// Waits for every submitted frame, which [`Self::finished`] then returns.
    pub fn wait_idle(&mut self) -> Result<()> {
        self.retire_all(true)
    }

    /// Whether each pass of later frames is timed. The whole frame always is.
    pub fn set_profiling(&mut self, profiling: bool) {
        self.profiling = profiling;
    }

    /// Has the next frame carry its schedule in [`FinishedFrame::graphviz`].
    pub fn request_graphviz(&mut self) {
        self.wants_graphviz = true;
    }

    /// How long the last submit was held up.
    pub fn last_submit(&self) -> SubmitTimes {
        self.last_submit
    }

    /// The device's memory by owner, in alphabetical order.
    pub fn memory(&self) -> Vec<OwnerMemory> {
        let mut owners = BTreeMap::<String, (u64, u64)>::new();
        for (owner, bytes) in self.device.memory_by_owner() {
            owners.entry(owner).or_default().0 += bytes;
        }
        for (name, bytes) in self.transients.last_used() {
            owners.entry(owner_of(name).into()).or_default().1 += bytes;
        }
        owners
            .into_iter()
            .map(|(owner, (allocated, transient))| OwnerMemory { owner, allocated, transient })
            .collect()
    }

    /// Stores what the frame does to persistent resources and, under validation, checks its plan.
    fn note_submitted(&mut self, frame: &Frame, plan: &Plan) {
        for used in plan.steps.iter().flat_map(|step| &frame.uses.passes[step.pass].uses) {
            match &frame.resources[used.resource].source {
                Source::Buffer(buffer) => buffer.set_used(),
                Source::Image(image) => image.set_layout(plan.final_layouts[used.resource]),
                _ => {}
            }
        }
        for hazard in self.checker.iter_mut().flat_map(|checker| checker.check(&frame.uses, plan)) {
            let (pass, resource) =
                (&frame.passes[hazard.pass].name, &frame.resources[hazard.resource].name);
            self.device
                .validation_log()
                .push(format!("frame graph hazard in {pass} on {resource}: {:?}", hazard.kind));
        }
    }

    fn retire_all(&mut self, wait: bool) -> Result<()> {
        for age in 0..FRAMES_IN_FLIGHT {
            if !self.retire((self.next_index as usize + age) % FRAMES_IN_FLIGHT, wait)? {
                break;
            }
        }
        Ok(())
    }

    /// Frees a slot if its frame is done. Returns whether it is free.
    fn retire(&mut self, at: usize, wait: bool) -> Result<bool> {
        let slot = &mut self.slots[at];
        let Some(done_at) = slot.in_flight.as_ref().map(|frame| frame.done_at) else {
            return Ok(true);
        };
        let done = self.timelines.reached(done_at, wait)?;
        if done {
            // SAFETY: both queues have signalled the frame's last values.
            self.finished.extend(unsafe { slot.finish() }?);
        }
        Ok(done)
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        // The only failures are a lost device and no memory, after which there is nothing to wait for.
        let _ = self.timelines.reached(self.timelines.submitted(), true);
    }
}

fn count_dispatches(frame: &Frame, plan: &Plan) -> u32 {
    let commands = plan.steps.iter().map(|step| match &frame.passes[step.pass].work {
        Work::Programs(work) => work.commands.len() as u32,
        _ => 0,
    });
    commands.sum()
}
