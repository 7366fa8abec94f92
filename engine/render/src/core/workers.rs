//! Threads for work that a frame must not wait for, such as compiling.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};
use std::thread::{self, JoinHandle};

type Job = Box<dyn FnOnce() + Send>;
type Lazy<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

/// A value that is being made. Dropping every handle before its turn cancels it.
pub struct Task<T>(Arc<Lazy<T>>);

impl<T> Clone for Task<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Task<T> {
    /// One that nothing has started on.
    pub fn new(make: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Arc::new(Lazy::new(Box::new(make))))
    }

    /// The value, made on this thread if no worker has started on it.
    pub fn wait(&self) -> &T {
        &self.0
    }

    /// The value if it is there or `wait` is set.
    pub fn poll(&self, wait: bool) -> Option<&T> {
        if wait { Some(self.wait()) } else { LazyLock::get(&self.0) }
    }
}

/// Hands tasks to [`Workers`], for as long as those last.
#[derive(Clone, Default)]
pub struct Queue(Weak<Sender<Job>>);

impl Queue {
    pub fn push<T: Send + Sync + 'static>(&self, task: &Task<T>) {
        let weak = Arc::downgrade(&task.0);
        let job = move || {
            if let Some(task) = weak.upgrade() {
                LazyLock::force(&task);
            }
        };
        // With no worker left, `Task::wait` still makes the value.
        let _ = self.0.upgrade().map(|jobs| jobs.send(Box::new(job)));
    }
}

/// A pool apart from rayon's, which records passes and must stay free.
pub struct Workers {
    jobs: Option<Arc<Sender<Job>>>,
    waiting: Arc<Mutex<Receiver<Job>>>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn new() -> Self {
        let (jobs, queue) = channel::<Job>();
        let queue = Arc::new(Mutex::new(queue));
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let spawn = |_| {
            let queue = queue.clone();
            let next = move || queue.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
            thread::spawn(move || std::iter::from_fn(next).for_each(|job| job()))
        };
        let threads = (0..(cores - 1).clamp(1, 8)).map(spawn).collect();
        Self { jobs: Some(jobs.into()), waiting: queue, threads }
    }

    /// As [`Task::wait`], but this thread does queued jobs until the value is there.
    pub fn help_with<'a, T>(&self, task: &'a Task<T>) -> &'a T {
        // A worker that finds no job holds the lock until one comes.
        let next = || self.waiting.try_lock().ok()?.try_recv().ok();
        while task.poll(false).is_none()
            && let Some(job) = next()
        {
            job();
        }
        task.wait()
    }

    /// Leaves the threads to end by themselves, which on a hung device they may never do.
    pub fn abandon(&mut self) {
        self.threads.clear();
    }

    pub fn start<T: Send + Sync + 'static>(
        &self,
        make: impl FnOnce() -> T + Send + 'static,
    ) -> Task<T> {
        let task = Task::new(make);
        self.queue().push(&task);
        task
    }

    pub fn queue(&self) -> Queue {
        Queue(self.jobs.as_ref().map(Arc::downgrade).unwrap_or_default())
    }
}

impl Drop for Workers {
    /// A thread left inside the compiler or the driver would crash a process that exits.
    fn drop(&mut self) {
        self.jobs = None;
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_thread_that_waits_does_the_jobs_that_busy_workers_leave() {
        let (workers, (begun, have_begun)) = (Workers::new(), channel());
        let block = |_| {
            let ((release, released), begun) = (channel::<()>(), begun.clone());
            let task = workers.start(move || {
                begun.send(()).unwrap();
                released.recv_timeout(Duration::from_secs(20)).is_ok()
            });
            have_begun.recv().unwrap();
            (task, release)
        };
        let (blocked, releases): (Vec<_>, Vec<_>) = workers.threads.iter().map(block).unzip();
        let _queued = workers.start(move || releases.iter().try_for_each(|it| it.send(())));
        assert!(workers.help_with(&blocked[0]));
    }
}
