//! The frames that the device has been given, and waiting for them, which never takes for ever.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sastrugi_gpu::{Device, Error, Result};

use super::FinishedFrame;
use super::slot::Slot;
use super::submit::Timelines;

const FRAMES_IN_FLIGHT: usize = 2;
/// How often a wait looks whether the frame still advances.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// When the oldest frame was last seen to advance.
struct Watch {
    frame: u64,
    progress: usize,
    since: Instant,
}

pub(super) struct Flight {
    device: Arc<Device>,
    pub slots: [Slot; FRAMES_IN_FLIGHT],
    pub timelines: Timelines,
    pub finished: Vec<FinishedFrame>,
    /// How long one dispatch or draw may take.
    pub timeout: Duration,
    watch: Option<Watch>,
}

impl Flight {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            slots: std::array::from_fn(|_| Slot::new(device)),
            timelines: Timelines::new(device)?,
            finished: Vec::new(),
            timeout: Duration::from_secs(45),
            watch: None,
        })
    }

    /// A slot with no frame, after waiting for one. A caller that waits for each frame always gets
    /// the first, and so pays for the memory of one.
    pub fn free_slot(&mut self) -> Result<usize> {
        loop {
            match self.slots.iter().position(|slot| slot.in_flight.is_none()) {
                Some(free) => return Ok(free),
                None => self.retire_oldest(true)?,
            };
        }
    }

    pub fn retire_all(&mut self, wait: bool) -> Result<()> {
        while self.retire_oldest(wait)? {}
        Ok(())
    }

    /// Adds to a lost device what it was running.
    pub fn explain(&self, error: Error) -> Error {
        match error {
            Error::DeviceLost(None) => Error::DeviceLost(self.slots.iter().find_map(Slot::running)),
            other => other,
        }
    }

    fn oldest(&self) -> Option<(u64, usize, [u64; 2])> {
        let frames =
            (0..).zip(&self.slots).filter_map(|(at, slot)| Some((at, slot.in_flight.as_ref()?)));
        frames.map(|(at, frame)| (frame.result.index, at, frame.done_at)).min()
    }

    /// Returns whether a frame has finished.
    fn retire_oldest(&mut self, wait: bool) -> Result<bool> {
        let Some((frame, at, done_at)) = self.oldest() else { return Ok(false) };
        self.device.check_not_lost()?;
        while !self
            .timelines
            .reached(done_at, if wait { WATCH_INTERVAL } else { Duration::ZERO })?
        {
            self.check_advances(frame, at)?;
            if !wait {
                return Ok(false);
            }
        }
        self.device.set_hung(false);
        // SAFETY: both queues have signalled the frame's last values.
        self.finished.extend(unsafe { self.slots[at].finish() }?);
        Ok(true)
    }

    fn check_advances(&mut self, frame: u64, at: usize) -> Result<()> {
        let (slot, progress) = (&self.slots[at], self.slots[at].marks.progress());
        self.watch.take_if(|watch| (watch.frame, watch.progress) != (frame, progress));
        if self
            .watch
            .get_or_insert(Watch { frame, progress, since: Instant::now() })
            .since
            .elapsed()
            < self.timeout
        {
            return Ok(());
        }
        self.device.set_hung(true);
        let running =
            slot.running().unwrap_or("a wait for the window or the host's semaphore".into());
        Err(Error::Hung { running, seconds: self.timeout.as_secs_f32() })
    }

    /// Waits for the frames, and frees all that they used. What a hung device may still touch is
    /// leaked instead, and with it the device, which could not be closed either.
    pub fn end(mut self) {
        while let Some((frame, at, done_at)) = self.oldest() {
            match self.timelines.reached(done_at, WATCH_INTERVAL) {
                Ok(false) if self.check_advances(frame, at).is_err() => {
                    return std::mem::forget(self);
                }
                Ok(false) => {}
                // A lost device has nothing left to wait for.
                Ok(true) | Err(_) => {
                    self.device.set_hung(false);
                    self.slots[at].in_flight = None;
                }
            }
        }
    }
}
