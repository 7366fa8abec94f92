//! Turns triangles handled into a share of the whole cook.

use std::sync::{Mutex, PoisonError};

pub(crate) struct Progress<'a> {
    done: Mutex<usize>,
    total: usize,
    report: &'a (dyn Fn(f32) + Sync),
}

impl<'a> Progress<'a> {
    pub fn new(source_triangles: usize, report: &'a (dyn Fn(f32) + Sync)) -> Self {
        // Each is clustered once, and the levels to simplify add up to twice as many.
        Self { done: Mutex::new(0), total: 3 * source_triangles.max(1), report }
    }

    pub fn advance(&self, triangles: usize) {
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += triangles;
        (self.report)((*done as f32 / self.total as f32).min(0.99));
    }
}
