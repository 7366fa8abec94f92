//! Cuts a plan into submissions, and sends them with their semaphores.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use sastrugi_gpu::{Device, Queue, Result, Swapchain, TimelinePoint, WindowImage};

use crate::declare::work::{Launch, Work};
use crate::lower::Frame;
use crate::schedule::{Plan, Wait};

/// What a pass costs to record, beside its commands, counted in commands.
const PASS_WEIGHT: usize = 6;
/// Less than this is recorded sooner than another thread wakes.
const MIN_CHUNK_WEIGHT: usize = 2048;
/// The threads and copied words after which a submission ends. The slowest GPUs take about a tenth of
/// Windows' two-second watchdog for this many threads of the engine's heaviest passes.
const MAX_SUBMISSION_LOAD: u64 = 1 << 26;

/// The threads of a pass, or the words that it moves, as far as the host knows them.
fn load(work: &Work, frame: &Frame) -> u64 {
    let words_of = |buffer: usize| frame.resources[buffer].buffer_size().unwrap_or(0) / 4;
    match work {
        Work::Programs(work) => (work.commands.iter())
            .map(|command| match command.launch {
                Launch::Dispatch(groups) => groups
                    .into_iter()
                    .chain(command.program.workgroup_size())
                    .map(u64::from)
                    .product(),
                _ => 0,
            })
            .sum(),
        Work::CopyBuffer { regions, .. } => regions.iter().map(|region| region.size / 4).sum(),
        Work::WriteImage { from: buffer, .. }
        | Work::WriteImageParts { from: buffer, .. }
        | Work::ReadImage { to: buffer, .. }
        | Work::Fill { target: buffer, .. } => words_of(*buffer),
        _ => 0,
    }
}

/// Steps of one queue with no wait or signal between them.
pub(super) struct Submission {
    /// The steps of each command buffer.
    pub chunks: Vec<Vec<usize>>,
    /// Its first step is the first to touch the window's image or a host's.
    needs_outside: bool,
}

impl Submission {
    /// The frame's submissions in order, with chunks of about equal work for so many threads.
    pub fn cut(frame: &Frame, plan: &Plan, threads: usize) -> Vec<Self> {
        let work = |step: usize| &frame.passes[plan.steps[step].pass].work;
        let weight = |step: usize| match work(step) {
            Work::Programs(work) => PASS_WEIGHT + work.commands.len(),
            _ => PASS_WEIGHT,
        };
        let share = (0..plan.steps.len())
            .map(weight)
            .sum::<usize>()
            .div_ceil(threads)
            .max(MIN_CHUNK_WEIGHT);
        // In a submission of its own, so that the rest of the frame need not wait for them.
        let outside = plan.steps.iter().position(|step| {
            let mut uses = frame.uses.passes[step.pass].uses.iter();
            uses.any(|used| frame.resources[used.resource].outside_layout().is_some())
        });
        let cut = |steps: Vec<usize>| {
            let mut filled = 0;
            let chunks = steps.chunk_by(|&last, _| {
                filled += weight(last);
                let goes_on = filled < share;
                filled *= usize::from(goes_on);
                goes_on
            });
            Self {
                chunks: chunks.map(<[_]>::to_vec).collect(),
                needs_outside: outside == Some(steps[0]),
            }
        };
        let mut loads = [0; 2];
        let cut_before = |step: usize| {
            let (so_far, own) =
                (&mut loads[plan.steps[step].queue as usize], load(work(step), frame));
            let cuts =
                frame.passes[plan.steps[step].pass].splits || *so_far + own > MAX_SUBMISSION_LOAD;
            *so_far = own + if cuts { 0 } else { *so_far };
            cuts || outside == Some(step)
        };
        plan.submissions(cut_before).into_iter().map(cut).collect()
    }
}

/// A timeline semaphore for each queue, which every submission to it advances.
pub(super) struct Timelines {
    device: Arc<Device>,
    semaphores: [vk::Semaphore; 2],
    submitted: [u64; 2],
}

impl Timelines {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let mut timelines =
            Self { device: device.clone(), semaphores: Default::default(), submitted: [0; 2] };
        for (semaphore, name) in
            timelines.semaphores.iter_mut().zip(["graph/graphics", "graph/async compute"])
        {
            let mut kind =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
            // SAFETY: timeline semaphores are required of the device.
            *semaphore = unsafe { device.vk().core.create_semaphore(&info, None) }?;
            device.set_name(*semaphore, name);
        }
        Ok(timelines)
    }

    /// The values at which everything submitted so far is done.
    pub fn submitted(&self) -> [u64; 2] {
        self.submitted
    }

    /// Whether both queues have come this far, after waiting for at most `patience`.
    pub fn reached(&self, values: [u64; 2], patience: Duration) -> Result<bool> {
        let info = vk::SemaphoreWaitInfo::default().semaphores(&self.semaphores).values(&values);
        // SAFETY: the semaphores are alive, and the signals of these values have been submitted.
        let waited =
            unsafe { self.device.vk().core.wait_semaphores(&info, patience.as_nanos() as u64) };
        match waited {
            Err(vk::Result::TIMEOUT) => Ok(false),
            result => Ok(result.map(|()| true)?),
        }
    }

    /// Submits a frame, given the command buffers of all its chunks in order, and presents.
    pub fn submit(
        &mut self,
        plan: &Plan,
        submissions: &[Submission],
        commands: &[vk::CommandBuffer],
        window: Option<&(Swapchain, WindowImage)>,
        host_order: [Option<TimelinePoint>; 2],
    ) -> Result<()> {
        let on = |semaphore, value| {
            let all = vk::PipelineStageFlags2::ALL_COMMANDS;
            vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(value).stage_mask(all)
        };
        let [outside_wait, outside_signal] = match window {
            Some((_, image)) => [image.acquired, image.drawn].map(|binary| Some((binary, 0))),
            None => host_order.map(|point| point.map(|point| point.raw())),
        }
        .map(|point| point.map(|(semaphore, value)| on(semaphore, value)));
        let earlier_frames = self.submitted;
        let mut done_at = vec![0; plan.steps.len()];
        let mut commands = commands
            .iter()
            .map(|&buffer| vk::CommandBufferSubmitInfo::default().command_buffer(buffer));
        let last_drawing = plan.steps.iter().rposition(|step| step.queue == Queue::Graphics);
        for submission in submissions {
            let first = &plan.steps[submission.chunks[0][0]];
            let last =
                *submission.chunks.iter().flatten().next_back().expect("a submission has steps");
            let (own, other) = (first.queue as usize, 1 - first.queue as usize);
            done_at[last] = self.submitted[own] + 1;
            let mut signals = vec![on(self.semaphores[own], done_at[last])];
            let mut waits = Vec::from_iter(first.wait.map(|wait| match wait {
                Wait::EarlierFrames => on(self.semaphores[other], earlier_frames[other]),
                Wait::Step(step) => on(self.semaphores[other], done_at[step]),
            }));
            waits.extend(outside_wait.filter(|_| submission.needs_outside));
            signals.extend(outside_signal.filter(|_| last_drawing == Some(last)));
            let buffers: Vec<_> = commands.by_ref().take(submission.chunks.len()).collect();
            let info = vk::SubmitInfo2::default()
                .wait_semaphore_infos(&waits)
                .signal_semaphore_infos(&signals);
            self.device.check_not_lost()?;
            let (sync, info) = (&self.device.vk().sync, info.command_buffer_infos(&buffers));
            // SAFETY: the buffers were recorded for this queue, and the executor keeps what they use until the signal.
            let submit = |queue| unsafe { sync.queue_submit2(queue, &[info], vk::Fence::null()) };
            self.device.with_queue(first.queue, submit)?;
            self.submitted[own] += 1;
        }
        // SAFETY: the image was acquired for this frame, whose last graphics submission signals `drawn`.
        window.map_or(Ok(()), |(swapchain, image)| unsafe { swapchain.present(image) })
    }
}

impl Drop for Timelines {
    fn drop(&mut self) {
        for semaphore in self.semaphores {
            // SAFETY: the executor waits for its frames before its fields are dropped. Null handles are ignored.
            unsafe { self.device.vk().core.destroy_semaphore(semaphore, None) };
        }
    }
}
