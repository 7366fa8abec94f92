//! Cuts a plan into submissions, and sends them with their semaphores.

use std::sync::Arc;

use ash::vk;
use sastrugi_gpu::{Device, Queue, Result, Swapchain, WindowImage};

use crate::declare::work::Work;
use crate::lower::Frame;
use crate::schedule::{Plan, Wait};

/// What a pass costs to record, beside its commands, counted in commands.
const PASS_WEIGHT: usize = 6;
/// Less than this is recorded sooner than another thread wakes.
const MIN_CHUNK_WEIGHT: usize = 256;

/// Steps of one queue with no wait or signal between them.
pub(super) struct Submission {
    /// The steps of each command buffer.
    pub chunks: Vec<Vec<usize>>,
    /// Its first step writes the window's image.
    needs_window: bool,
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
        // In a submission of its own, so that the rest of the frame need not wait for the window.
        let present =
            (0..plan.steps.len()).find(|&step| matches!(work(step), Work::Present { .. }));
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
                needs_window: present == Some(steps[0]),
            }
        };
        plan.submissions(present).into_iter().map(cut).collect()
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

    /// Whether both queues have come this far, after waiting for that if asked.
    pub fn reached(&self, values: [u64; 2], wait: bool) -> Result<bool> {
        let info = vk::SemaphoreWaitInfo::default().semaphores(&self.semaphores).values(&values);
        // SAFETY: the semaphores are alive, and the signals of these values have been submitted.
        match unsafe {
            self.device.vk().core.wait_semaphores(&info, if wait { u64::MAX } else { 0 })
        } {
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
    ) -> Result<()> {
        let on = |semaphore, value| {
            let all = vk::PipelineStageFlags2::ALL_COMMANDS;
            vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(value).stage_mask(all)
        };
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
            if let Some((_, image)) = window {
                waits.extend(submission.needs_window.then(|| on(image.acquired, 0)));
                signals.extend((last_drawing == Some(last)).then(|| on(image.drawn, 0)));
            }
            let buffers: Vec<_> = commands.by_ref().take(submission.chunks.len()).collect();
            let info = vk::SubmitInfo2::default()
                .wait_semaphore_infos(&waits)
                .signal_semaphore_infos(&signals);
            let queue = self.device.lock_queue(first.queue);
            // SAFETY: the buffers were recorded for this queue, and the executor keeps what they use until the signal.
            unsafe {
                self.device.vk().sync.queue_submit2(
                    *queue,
                    &[info.command_buffer_infos(&buffers)],
                    vk::Fence::null(),
                )
            }?;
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
