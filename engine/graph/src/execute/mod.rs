//! Runs graphs on a device. All of this crate's `unsafe` is in here.

mod descriptors;
mod flight;
mod marks;
mod mips;
mod record;
mod record_programs;
mod recorder;
mod resources;
mod slot;
mod submit;
mod timing;
mod transients;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use sastrugi_gpu::{Device, Error, Result, Statistics, owner_of};

pub use timing::{CpuSpan, PassTime};

use crate::check::Checker;
use crate::declare::work::{Command, Work};
use crate::declare::{Graph, Readback, Source};
use crate::lower::{Frame, lower};
use crate::schedule::Plan;
use flight::Flight;
use record::Job;
use slot::InFlight;
use submit::Submission;
use transients::Transients;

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
    /// The pipeline barriers that were recorded.
    pub barriers: u32,
    /// How often one queue waited for the other within it.
    pub queue_waits: u32,
    /// What the driver says of the programs that it ran, if the device was opened to ask.
    pub programs: Vec<ProgramRun>,
    /// Its schedule for Graphviz, after [`Executor::request_graphviz`].
    pub graphviz: Option<String>,
    /// The [`Graph::id`] of the graph that it was declared in.
    pub graph_id: u64,
    readbacks: HashMap<usize, Vec<u8>>,
}

/// One executable of a program that a frame ran.
#[derive(Clone, Debug)]
pub struct ProgramRun {
    /// The path of its shader.
    pub shader: String,
    /// The first pass that ran it.
    pub pass: String,
    /// The label of its command there, which is empty outside a batch.
    pub label: String,
    /// The driver's.
    pub statistics: Statistics,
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
    flight: ManuallyDrop<Flight>,
    transients: Transients,
    /// Our own threads: on the global pool, a frame could queue behind a model being cooked.
    threads: rayon::ThreadPool,
    /// RenderDoc shows each command buffer apart, so under it they are not split for threads.
    captured: bool,
    checker: Option<Checker>,
    next_index: u64,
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
            transients: Transients::default(),
            threads: threads
                .build()
                .map_err(|error| Error::Unsupported(format!("no recording threads: {error}")))?,
            captured: device.can_capture(),
            checker: device.options().validation.then(Checker::default),
            next_index: 0,
            profiling: true,
            wants_graphviz: false,
            last_submit: SubmitTimes::default(),
            flight: ManuallyDrop::new(Flight::new(&device)?),
            device,
        })
    }

    /// Sends a frame to the device and returns its number. It waits only for the frame before last.
    ///
    /// A graph that is refused, or finds no memory, has no effect at all.
    pub fn submit(&mut self, graph: Graph) -> Result<u64> {
        self.try_submit(graph).map_err(|error| self.flight.explain(error))
    }

    fn try_submit(&mut self, graph: Graph) -> Result<u64> {
        let mut cpu = Vec::new();
        let began = Instant::now();
        let mut frame = lower(graph, self.device.caps(), self.device.options().validation)?;
        let (plan, mut bound) = self.transients.plan(&self.device, &frame)?;
        cpu.push(CpuSpan::since("graph/schedule", began));

        let index = self.next_index;
        let began = Instant::now();
        let at = self.flight.free_slot()?;
        let mut waited = began.elapsed();
        cpu.push(CpuSpan::since("graph/wait", began));

        let began = Instant::now();
        let threads = if self.captured { 1 } else { self.threads.current_num_threads() };
        let submissions = Submission::cut(&frame, &plan, threads);
        let slot = &mut self.flight.slots[at];
        slot.stage(&mut frame.resources, &mut bound)?;
        slot.prepare(&frame, &plan, &submissions)?;
        cpu.push(CpuSpan::since("graph/stage", began));

        // Last of all that can fail in the ordinary way, because an acquired image must be presented.
        let began = Instant::now();
        let window =
            resources::acquire_window(&frame, &mut bound, || self.flight.retire_all(true))?;
        waited += began.elapsed();

        let slot = &mut self.flight.slots[at];
        let job = Job {
            device: &self.device,
            frame: &frame,
            plan: &plan,
            bound: &bound,
            stamps: slot.clock.stamps(&frame, &plan, self.profiling),
            marks: &slot.marks,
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
        let sent = self.flight.timelines.submit(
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
            dispatches: commands_of(&frame, &plan).count() as u32,
            barriers: plan.barrier_count() as u32,
            queue_waits: plan.queue_wait_count() as u32,
            programs: programs_of(&frame, &plan),
            graphviz: std::mem::take(&mut self.wants_graphviz)
                .then(|| crate::graphviz::draw(&frame, &plan)),
            graph_id: frame.graph_id,
            readbacks: HashMap::new(),
        };
        // Even after a failure, part of the frame may be running.
        let done_at = self.flight.timelines.submitted();
        self.flight.slots[at].in_flight =
            Some(InFlight { frame, plan, bound, done_at, profiled: self.profiling, result });
        sent.map(|()| index)
    }

    /// The frames completed since the last call, oldest first. It never waits. They pile up until it is called.
    pub fn finished(&mut self) -> Result<Vec<FinishedFrame>> {
        self.flight.retire_all(false).map_err(|error| self.flight.explain(error))?;
        Ok(std::mem::take(&mut self.flight.finished))
    }

    /// Waits for every submitted frame, which [`Self::finished`] then returns.
    pub fn wait_idle(&mut self) -> Result<()> {
        self.flight.retire_all(true).map_err(|error| self.flight.explain(error))
    }

    /// How long one dispatch or draw may take. After that, each call that looks at its frame fails with
    /// [`Error::Hung`].
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.flight.timeout = timeout;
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
}

impl Drop for Executor {
    fn drop(&mut self) {
        // SAFETY: nothing uses the field after this.
        unsafe { ManuallyDrop::take(&mut self.flight) }.end();
    }
}

/// The dispatches and draws that are recorded, each with its pass's name.
fn commands_of<'a>(frame: &'a Frame, plan: &Plan) -> impl Iterator<Item = (&'a str, &'a Command)> {
    plan.steps.iter().map(|step| &frame.passes[step.pass]).flat_map(|pass| {
        let commands = if let Work::Programs(work) = &pass.work { &work.commands[..] } else { &[] };
        commands.iter().map(|command| (pass.name.as_str(), command))
    })
}

fn programs_of(frame: &Frame, plan: &Plan) -> Vec<ProgramRun> {
    let (mut seen, mut runs) = (HashSet::new(), Vec::new());
    for (pass, Command { program, label, .. }) in commands_of(frame, plan) {
        if !program.statistics().is_empty() && seen.insert(Arc::as_ptr(program)) {
            runs.extend(program.statistics().iter().map(|(shader, statistics)| ProgramRun {
                shader: shader.clone(),
                pass: pass.into(),
                label: label.clone(),
                statistics: statistics.clone(),
            }));
        }
    }
    runs
}
