//! Turns triangles handled into a share of the whole cook.

use std::sync::{Mutex, PoisonError};

use crate::CookError;

pub(crate) struct Progress<'a> {
    done: Mutex<usize>,
    total: usize,
    report: &'a (dyn Fn(f32) + Sync),
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Progress<'a> {
    pub fn new(source_triangles: usize, report: &'a (dyn Fn(f32) + Sync)) -> Self {
        // Each is clustered once, and the levels to simplify add up to twice as many.
        Self {
            done: Mutex::new(0),
            total: 3 * source_triangles.max(1),
            report,
            is_cancelled: &|| false,
        }
    }

    pub fn until(self, is_cancelled: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { is_cancelled, ..self }
    }

    /// Once this fails it keeps failing, so work that it cuts short is never taken for a result.
    pub fn check(&self) -> Result<(), CookError> {
        if (self.is_cancelled)() { Err(CookError::Cancelled) } else { Ok(()) }
    }

    pub fn advance(&self, triangles: usize) {
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += triangles;
        (self.report)((*done as f32 / self.total as f32).min(0.99));
    }
}
