//! Loading while frames go on.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::JoinHandle;

use crate::{Error, ErrorKind, Loader, Result};

/// Something that another thread is loading. Dropping it lets that thread finish unheard.
#[derive(Debug)]
pub struct Loading<T> {
    thread: std::io::Result<JoinHandle<Result<T>>>,
    /// The bits of an `f32`.
    progress: Arc<AtomicU32>,
}

impl<T> Loading<T> {
    /// Whether [`Self::wait`] would return at once.
    pub fn is_done(&self) -> bool {
        self.thread.as_ref().map_or(true, JoinHandle::is_finished)
    }

    /// How far the model that is cooking has come, from 0 to 1. It starts again for each model.
    pub fn progress(&self) -> f32 {
        if self.is_done() { 1.0 } else { f32::from_bits(self.progress.load(Ordering::Relaxed)) }
    }

    /// What was loaded, once it has been. A panic in the loading goes on here.
    pub fn wait(self) -> Result<T> {
        let no_thread =
            |cause| Error::new(ErrorKind::Limit, format!("no thread to load on: {cause}"));
        let joined = self.thread.map_err(no_thread)?.join();
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Loader {
    /// Runs `load` on a thread of its own, with a copy of this loader, and returns at once.
    pub fn in_background<T: Send + 'static>(
        &self,
        load: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Loading<T> {
        let progress = Arc::new(AtomicU32::new(0));
        let (noted, listener) = (progress.clone(), self.progress.clone());
        let loader = self.clone().with_progress(move |name, share| {
            noted.store(share.to_bits(), Ordering::Relaxed);
            listener.iter().for_each(|listen| listen(name, share));
        });
        let thread = std::thread::Builder::new().name("sastrugi load".into());
        Loading { thread: thread.spawn(move || load(&loader)), progress }
    }
}
