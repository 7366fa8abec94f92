//! A device that hangs, and failures on demand, for tests of what follows them.

use std::sync::atomic::Ordering;

use crate::{Device, Error, Result};

/// A failure that a sound device can be made to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Memory runs out after this many more allocations.
    OutOfMemory(u32),
    /// The device is lost after this many more submissions and waits.
    Lost(u32),
}

impl Device {
    /// Whether a frame has been given up and still runs. A driver may then block whoever destroys a
    /// program, an image or a swapchain, so those are leaked.
    pub fn is_hung(&self) -> bool {
        self.is_hung.load(Ordering::Relaxed)
    }

    /// For the executor.
    pub fn set_hung(&self, is_hung: bool) {
        self.is_hung.store(is_hung, Ordering::Relaxed);
    }

    /// Arms a fault, or ends it.
    pub fn inject(&self, fault: Option<Fault>) {
        self.allocator.lock().fault = fault;
    }

    /// To be called where the driver may report a lost device.
    pub fn check_not_lost(&self) -> Result<()> {
        let Some(Fault::Lost(left)) = &mut self.allocator.lock().fault else { return Ok(()) };
        *left = left.checked_sub(1).ok_or(Error::DeviceLost(None))?;
        Ok(())
    }
}
