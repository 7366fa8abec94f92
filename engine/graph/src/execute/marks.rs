//! What a frame leaves in host memory as it runs: how far it has come, and which buffers it overran.
//!
//! Mapped memory can still be read while the device hangs, and after it is lost.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use sastrugi_gpu::{Device, DeviceBuffer, HostFlow, Queue, Result, bounds_fault_code};

use crate::declare::work::{Command, Work};
use crate::lower::Frame;
use crate::schedule::Plan;

/// A step's word for bounds faults starts a descriptor, whose offset a device may want this aligned.
const FAULT_STRIDE_WORDS: usize = 64;

/// Each step has a word for each of its commands, which is set once all earlier ones have finished,
/// and a word that is set at the end of a command buffer.
pub(super) struct Marks {
    device: Arc<Device>,
    buffer: Option<Arc<DeviceBuffer>>,
    /// Each step's first word, and one past the last step's. Those for faults come before them all.
    starts: Vec<usize>,
}

fn commands<'a>(frame: &'a Frame, plan: &Plan, step: usize) -> &'a [Command] {
    match &frame.passes[plan.steps[step].pass].work {
        Work::Programs(work) => &work.commands,
        _ => &[],
    }
}

impl Marks {
    pub fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), buffer: None, starts: Vec::new() }
    }

    /// Lays out and clears the words of a frame.
    ///
    /// # Safety
    /// The device must be done with the last frame that used them.
    pub unsafe fn reset(&mut self, frame: &Frame, plan: &Plan) -> Result<()> {
        let checked_steps = if self.device.options().robustness { plan.steps.len() } else { 0 };
        let mut end = checked_steps * FAULT_STRIDE_WORDS;
        self.starts.clear();
        self.starts.push(end);
        for step in 0..plan.steps.len() {
            end += commands(frame, plan, step).len() + 1;
            self.starts.push(end);
        }
        let bytes = 4 * end as u64;
        if self.buffer.as_ref().is_none_or(|buffer| buffer.size() < bytes) {
            let marks =
                self.device.create_host_buffer("graph/marks", 2 * bytes, HostFlow::Readback);
            self.buffer = Some(marks?);
        }
        // SAFETY: the buffer has room for this many words, and by the caller's promise is not in use.
        unsafe { self.words().write_bytes(0, end) };
        Ok(())
    }

    fn buffer(&self) -> &DeviceBuffer {
        self.buffer.as_ref().expect("marks are reset before their frame is recorded")
    }

    fn words(&self) -> *mut u32 {
        self.buffer().mapped().expect("host buffers are mapped").as_ptr().cast()
    }

    fn word(&self, index: usize) -> u32 {
        assert!(4 * (index as u64) < self.buffer().size());
        // SAFETY: the word lies in the mapping. The device may be writing it, and either value will do.
        unsafe { self.words().add(index).read_volatile() }
    }

    /// Marks that everything before a step's command has finished. No rendering scope may be open.
    pub fn record(&self, commands: vk::CommandBuffer, step: usize, command: usize) {
        let (vk, buffer) = (self.device.vk(), self.buffer().raw());
        let offset = 4 * (self.starts[step] + command) as u64;
        // SAFETY: the command buffer is being recorded, and no other command writes this word.
        unsafe {
            match &vk.marker {
                Some(marker) => {
                    let finished = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
                    marker.cmd_write_buffer_marker(commands, finished, buffer, offset, 1);
                }
                // A GPU may run this early, but not before the last barrier.
                None => vk.core.cmd_fill_buffer(commands, buffer, offset, 4, 1),
            }
        }
    }

    /// Ends a command buffer whose last step is `step`.
    pub fn record_end(&self, commands: vk::CommandBuffer, step: usize) {
        self.record(commands, step, self.starts[step + 1] - self.starts[step] - 1);
        if self.device.options().robustness {
            let to_host = [vk::MemoryBarrier2::default()
                .src_stage_mask(Stage::ALL_COMMANDS)
                .src_access_mask(Access::SHADER_STORAGE_WRITE)
                .dst_stage_mask(Stage::HOST)
                .dst_access_mask(Access::HOST_READ)];
            let info = vk::DependencyInfo::default().memory_barriers(&to_host);
            // SAFETY: the command buffer is being recorded, outside a rendering scope.
            unsafe { self.device.vk().sync.cmd_pipeline_barrier2(commands, &info) };
        }
    }

    /// Grows as the frame runs.
    pub fn progress(&self) -> usize {
        let words = self.starts[0]..self.starts[self.starts.len() - 1];
        words.filter(|&word| self.word(word) != 0).count()
    }

    /// The passes that have begun and not ended, for a message.
    pub fn running(&self, frame: &Frame, plan: &Plan) -> Option<String> {
        let on_queue = |queue| {
            let steps = (0..plan.steps.len()).filter(|&step| plan.steps[step].queue == queue);
            let words = steps.flat_map(|step| {
                (self.starts[step]..self.starts[step + 1]).map(move |word| (step, word))
            });
            let (step, word) = words.rev().find(|&(_, word)| self.word(word) != 0)?;
            let command = commands(frame, plan, step).get(word - self.starts[step])?;
            let name = &frame.passes[plan.steps[step].pass].name;
            Some(match command.label.escape_debug().to_string() {
                label if label.is_empty() => format!("pass {name}"),
                label => format!("pass {name} (`{label}`)"),
            })
        };
        let running = [Queue::Graphics, Queue::AsyncCompute].into_iter().filter_map(on_queue);
        running.reduce(|first, second| format!("{first} or {second}"))
    }

    /// Where a step's programs report an overrun.
    pub fn bounds_faults(&self, step: usize) -> vk::DescriptorBufferInfo {
        assert!(self.device.options().robustness, "a checked program needs `robustness`");
        let offset = 4 * (step * FAULT_STRIDE_WORDS) as u64;
        vk::DescriptorBufferInfo { buffer: self.buffer().raw(), offset, range: 4 }
    }

    /// A message for each pass of a finished frame that overran a buffer.
    pub fn overruns(&self, frame: &Frame, plan: &Plan) -> Vec<String> {
        let of_step = |step: usize| {
            let (pass, code) =
                (&frame.passes[plan.steps[step].pass], self.word(step * FAULT_STRIDE_WORDS));
            let Work::Programs(work) = &pass.work else { return None };
            let named = work.named.iter().find(|named| bounds_fault_code(named.name) == code)?;
            let buffer = &frame.resources[named.resource].name;
            Some(format!("pass {} went beyond the end of {buffer}", pass.name))
        };
        (0..self.starts[0] / FAULT_STRIDE_WORDS).filter_map(of_step).collect()
    }
}
