//! Failures on demand, for tests of what follows them.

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
    /// Arms a fault, or ends it.
    pub fn inject(&self, fault: Option<Fault>) {
        self.allocator.lock().fault = fault;
    }

    /// To be called where the driver may report a lost device.
    pub fn check_not_lost(&self) -> Result<()> {
        let Some(Fault::Lost(left)) = &mut self.allocator.lock().fault else { return Ok(()) };
        *left = left.checked_sub(1).ok_or(Error::DeviceLost)?;
        Ok(())
    }
}
