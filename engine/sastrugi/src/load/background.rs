//! Loading while frames go on.

use std::fmt::Debug;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use crate::{Error, ErrorKind, Loader, Result};

const RUNNING: u8 = 0;
const CANCELLED: u8 = 1;
/// A result may keep a copy of its loader, which must go on working.
const ENDED: u8 = 2;

/// Asks a loading to stop, from any thread.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicU8>);

impl Cancellation {
    /// Whether the loading has neither ended nor been cancelled.
    pub fn is_running(&self) -> bool {
        self.0.load(Ordering::Relaxed) == RUNNING
    }

    /// It does nothing to a loading that has ended.
    pub fn cancel(&self) {
        let _ = self.0.compare_exchange(RUNNING, CANCELLED, Ordering::Relaxed, Ordering::Relaxed);
    }
}

#[derive(Debug)]
struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Marks the end of a loading, also of one that panics or gets no thread.
struct Ending(Cancellation);

impl Drop for Ending {
    fn drop(&mut self) {
        self.0.0.store(ENDED, Ordering::Relaxed);
    }
}

/// Something that another thread is loading. Dropping it cancels that, without waiting: the thread
/// ends after the file, image or group of clusters that it is at.
pub struct Loading<T> {
    thread: std::io::Result<JoinHandle<()>>,
    /// Behind a closure, so that this is `Send` and `Sync` with no bound on `T`.
    take_result: Box<dyn FnOnce() -> Option<Result<T>> + Send + Sync>,
    /// The bits of an `f32`.
    progress: Arc<AtomicU32>,
    cancellation: CancelOnDrop,
}

impl<T: Debug> Debug for Loading<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Loading").field("progress", &self.progress()).finish_non_exhaustive()
    }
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
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        (self.take_result)().expect("a thread that does not panic leaves its result")
    }

    #[doc(hidden)]
    pub fn cancellation(&self) -> Cancellation {
        self.cancellation.0.clone()
    }

    /// Cancels it, and returns the thread that is coming to its end.
    #[doc(hidden)]
    pub fn abandon(self) -> Option<JoinHandle<()>> {
        self.thread.ok()
    }
}

impl Loader {
    /// Runs `load` on a thread of its own, with a copy of this loader, and returns at once.
    pub fn in_background<T: Send + 'static>(
        &self,
        load: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Loading<T> {
        let (progress, result) = (Arc::new(AtomicU32::new(0)), Arc::new(Mutex::new(None)));
        let (noted, listener, slot) = (progress.clone(), self.progress.clone(), result.clone());
        let mut loader = self.clone().with_progress(move |name, share| {
            noted.store(share.to_bits(), Ordering::Relaxed);
            listener.iter().for_each(|listen| listen(name, share));
        });
        loader.cancellation = Cancellation::default();
        let cancellation = CancelOnDrop(loader.cancellation.clone());
        let ending = Ending(loader.cancellation.clone());
        let thread = std::thread::Builder::new().name("sastrugi load".into()).spawn(move || {
            let _ending = ending;
            let loaded = load(&loader);
            *slot.lock().unwrap_or_else(PoisonError::into_inner) = Some(loaded);
        });
        let take_result =
            Box::new(move || result.lock().unwrap_or_else(PoisonError::into_inner).take());
        Loading { thread, take_result, progress, cancellation }
    }

    /// Whether this is the loader of a [`Loading`] that has been dropped. Its calls then fail, and
    /// a program's own slow steps should stop too.
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.0.load(Ordering::Relaxed) == CANCELLED
    }

    pub(crate) fn check_not_cancelled(&self) -> Result<()> {
        match self.is_cancelled() {
            true => Err(Error::new(ErrorKind::StaleHandle, "the loading was cancelled")),
            false => Ok(()),
        }
    }
}
