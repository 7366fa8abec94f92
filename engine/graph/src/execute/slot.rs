//! What each frame in flight has to itself: host memory, command buffers and timestamps.

use std::sync::Arc;

use sastrugi_gpu::{Device, DeviceBuffer, HostFlow, Result};

use super::FinishedFrame;
use super::descriptors::DescriptorCounts;
use super::marks::Marks;
use super::recorder::Recorder;
use super::resources::{Bound, BufferRange};
use super::submit::Submission;
use super::timing::Clock;
use crate::declare::{Entry, Source};
use crate::lower::Frame;
use crate::schedule::Plan;

/// The largest offset alignment that a device may ask of a descriptor.
const ALIGNMENT: u64 = 256;
/// A host buffer of up to this size is kept however little of it is used.
const KEPT_HOST_BYTES: u64 = 1 << 20;
/// A larger one goes when so many frames in a row have used less than half of it.
const IDLE_FRAMES: u32 = 4;

/// A submitted frame. It holds everything that the device may still touch.
pub(super) struct InFlight {
    pub frame: Frame,
    pub plan: Arc<Plan>,
    pub bound: Vec<Bound>,
    /// The value of each queue's timeline when it is done.
    pub done_at: [u64; 2],
    pub profiled: bool,
    pub result: FinishedFrame,
}

/// Host memory that a frame's uploads or readbacks share.
#[derive(Default)]
struct Staging {
    buffer: Option<Arc<DeviceBuffer>>,
    idle_frames: u32,
}

impl Staging {
    /// Lets go of a buffer that is too small for `bytes`, or has long been too large.
    fn fit(&mut self, bytes: u64) -> &mut Option<Arc<DeviceBuffer>> {
        let size = self.buffer.as_ref().map_or(0, |buffer| buffer.size());
        self.idle_frames =
            if size > KEPT_HOST_BYTES.max(2 * bytes) { self.idle_frames + 1 } else { 0 };
        self.buffer.take_if(|_| size < bytes || self.idle_frames >= IDLE_FRAMES);
        &mut self.buffer
    }
}

pub(super) struct Slot {
    device: Arc<Device>,
    uploads: Staging,
    readbacks: Staging,
    /// One for each chunk of the frame, in the order of submission.
    pub recorders: Vec<Recorder>,
    pub clock: Clock,
    pub marks: Marks,
    pub in_flight: Option<InFlight>,
}

impl Slot {
    pub fn new(device: &Arc<Device>) -> Self {
        let clock = Clock::new(device);
        Self {
            device: device.clone(),
            uploads: Staging::default(),
            readbacks: Staging::default(),
            recorders: Vec::new(),
            clock,
            marks: Marks::new(device),
            in_flight: None,
        }
    }

    /// Binds uploads and readbacks to ranges of this slot's host buffers, and moves the uploads' data there.
    pub fn stage(&mut self, resources: &mut [Entry], bound: &mut [Bound]) -> Result<()> {
        assert!(self.in_flight.is_none(), "a slot is reused only after its frame");
        let sides = [
            (HostFlow::Upload, "graph/uploads", &mut self.uploads),
            (HostFlow::Readback, "graph/readbacks", &mut self.readbacks),
        ];
        for (flow, name, staging) in sides {
            let size_of = |entry: &Entry| match (&entry.source, flow) {
                (Source::Upload(_), HostFlow::Upload)
                | (Source::Readback(_), HostFlow::Readback) => entry.buffer_size(),
                _ => None,
            };
            let room = |size: u64| size.max(1).next_multiple_of(ALIGNMENT);
            let total: u64 = resources.iter().filter_map(size_of).map(room).sum();
            let kept = staging.fit(total);
            let buffer = match kept {
                _ if total == 0 => continue,
                Some(buffer) => buffer,
                None => kept.insert(self.device.create_host_buffer(
                    name,
                    total + total.min(KEPT_HOST_BYTES) / 2,
                    flow,
                )?),
            };
            let mut offset = 0;
            for (entry, bound) in resources.iter_mut().zip(&mut *bound) {
                let Some(size) = size_of(entry) else { continue };
                let range = BufferRange { buffer: buffer.clone(), offset, size };
                if let Source::Upload(bytes) = &mut entry.source {
                    let mut bytes = std::mem::take(bytes);
                    bytes.resize(bytes.len().max(1).next_multiple_of(4), 0);
                    // SAFETY: the range has room for the padded bytes, and no frame in flight uses this buffer.
                    unsafe { mapped(&range).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
                }
                *bound = Bound::Buffer(range);
                offset += room(size);
            }
        }
        Ok(())
    }

    /// Resets the timestamps and marks, and a recorder for each chunk.
    pub fn prepare(
        &mut self,
        frame: &Frame,
        plan: &Plan,
        submissions: &[Submission],
    ) -> Result<()> {
        assert!(self.in_flight.is_none(), "a slot is reused only after its frame");
        for (index, steps) in
            submissions.iter().flat_map(|submission| &submission.chunks).enumerate()
        {
            if index == self.recorders.len() {
                self.recorders.push(Recorder::new(&self.device));
            }
            let counts = DescriptorCounts::of(
                steps.iter().map(|&step| &frame.passes[plan.steps[step].pass].sets),
            );
            // SAFETY: this slot has no frame in flight.
            unsafe { self.recorders[index].reset(plan.steps[steps[0]].queue, counts) }?;
        }
        // SAFETY: this slot has no frame in flight.
        unsafe { self.clock.reset(plan.steps.len()).and(self.marks.reset(frame, plan)) }
    }

    /// The passes of its frame that have begun and not ended.
    pub fn running(&self) -> Option<String> {
        self.in_flight.as_ref().and_then(|it| self.marks.running(&it.frame, &it.plan))
    }

    /// Collects the frame's results and lets go of what it used.
    ///
    /// # Safety
    /// The device must have completed the frame.
    pub unsafe fn finish(&mut self) -> Result<Option<FinishedFrame>> {
        let Some(InFlight { frame, plan, bound, profiled, mut result, .. }) = self.in_flight.take()
        else {
            return Ok(None);
        };
        self.clock.read(&frame, &plan, profiled, &mut result)?;
        for overrun in self.marks.overruns(&frame, &plan) {
            if !self.device.validation_messages().contains(&overrun) {
                self.device.validation_log().push(overrun);
            }
        }
        for (index, (entry, bound)) in frame.resources.iter().zip(&bound).enumerate() {
            if let (Source::Readback(size), Bound::Buffer(range)) = (&entry.source, bound) {
                // SAFETY: the frame's copy wrote the whole range, and its barrier made that visible to the host.
                let bytes = unsafe { std::slice::from_raw_parts(mapped(range), *size as usize) };
                result.readbacks.insert(index, bytes.to_vec());
            }
        }
        Ok(Some(result))
    }
}

fn mapped(range: &BufferRange) -> *mut u8 {
    range
        .buffer
        .mapped()
        .expect("host buffers are mapped")
        .as_ptr()
        .wrapping_add(range.offset as usize)
}
