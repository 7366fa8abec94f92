//! Hands what the device sends back to the feature that asked for it, a frame or two later.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sastrugi_graph::FinishedFrame;

use super::stats::FrameStats;

type Handler = Box<dyn FnOnce(&mut FinishedFrame, &mut FrameStats) + Send + Sync>;

/// What is to be done when one frame has finished.
#[derive(Default)]
pub struct Readbacks(Vec<Handler>);

impl Readbacks {
    pub fn on_finish(
        &mut self,
        handler: impl FnOnce(&mut FinishedFrame, &mut FrameStats) + Send + Sync + 'static,
    ) {
        self.0.push(Box::new(handler));
    }

    pub fn finish(self, frame: &mut FinishedFrame, stats: &mut FrameStats) {
        self.0.into_iter().for_each(|handler| handler(frame, stats));
    }
}

/// The part of a feature's state that its handlers feed back into.
#[derive(Default)]
pub struct Feedback<T>(Arc<Mutex<T>>);

impl<T> Clone for Feedback<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Feedback<T> {
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
