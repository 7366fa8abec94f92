//! The objects behind handles. Numbers are never used twice, so a stale one is always noticed.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::c_char;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockWriteGuard, TryLockError};
use std::thread::JoinHandle;

use sastrugi::internal::Cancellation;
use sastrugi::{Error, ErrorKind, Loading, Result};

use crate::loans::{Lent, Loan, Loans, Question};
use crate::pointers::{put, put_if_wanted};
use crate::status::{SastrugiBool, SastrugiStatus, call};

static OBJECTS: RwLock<BTreeMap<u64, Arc<dyn Any + Send + Sync>>> = RwLock::new(BTreeMap::new());

/// The threads of loadings that were destroyed, which may not have ended yet.
static CANCELLED: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// After this, no loading that has been destroyed calls the program back.
pub(crate) fn wait_for_cancelled_loadings() {
    let threads = std::mem::take(&mut *CANCELLED.lock().unwrap_or_else(PoisonError::into_inner));
    threads.into_iter().for_each(|thread| drop(thread.join()));
}

struct Entry<T> {
    slot: RwLock<Slot<T>>,
    /// Outside the lock, which a thread that waits for the loading holds.
    cancellation: Option<Cancellation>,
}

// SAFETY: only `Handle::inspect` takes the lock for reading. It requires `T: Sync`, and touches
// nothing but the `T`. For all others the lock is a mutex.
unsafe impl<T: Send> Sync for Entry<T> {}

impl<T> Entry<T> {
    fn lock(&self, noun: &str) -> RwLockWriteGuard<'_, Slot<T>> {
        self.slot.write().unwrap_or_else(|_| broken(noun))
    }
}

enum Slot<T> {
    Loading(Loading<T>),
    Ready(T, Loans<T>),
    Failed(Error),
}

impl<T> Slot<T> {
    fn ready(object: T) -> Self {
        Self::Ready(object, Loans::default())
    }

    /// Waits for a loading.
    fn finish(&mut self, noun: &str) -> Result<(&mut T, &mut Loans<T>)> {
        if matches!(self, Self::Loading(_))
            && let Self::Loading(loading) = std::mem::replace(self, Self::Failed(stale(noun)))
        {
            *self = loading.wait().map_or_else(Self::Failed, Self::ready);
        }
        match self {
            Self::Ready(object, loans) => Ok((object, loans)),
            Self::Failed(error) => Err(error.clone()),
            Self::Loading(_) => unreachable!("it was waited for"),
        }
    }
}

pub(crate) fn stale(noun: &str) -> Error {
    Error::new(ErrorKind::StaleHandle, format!("the {noun} is gone, or never was"))
}

/// A call that takes several objects locks them in this order: engine, surface, zone, scene, the rest.
pub(crate) trait Handle: Copy {
    type Object: Send + 'static;
    const NOUN: &str;
    fn from_id(id: u64) -> Self;
    fn id(self) -> u64;

    fn new(object: Self::Object) -> Self {
        insert(Slot::ready(object))
    }

    fn loading(loading: Loading<Self::Object>) -> Self {
        insert(Slot::Loading(loading))
    }

    /// Runs `work` on the object, once that is loaded and no other thread is using it.
    fn with<T>(self, work: impl FnOnce(&mut Self::Object) -> Result<T>) -> Result<T> {
        let entry = find(self)?;
        let mut slot = entry.lock(Self::NOUN);
        work(slot.finish(Self::NOUN)?.0)
    }

    /// As [`Self::with`], for work that changes nothing. Any number of those run side by side.
    fn inspect<T>(self, work: impl FnOnce(&Self::Object) -> Result<T>) -> Result<T>
    where
        Self::Object: Sync,
    {
        let entry = find(self)?;
        loop {
            if let Slot::Ready(object, _) =
                &*entry.slot.read().unwrap_or_else(|_| broken(Self::NOUN))
            {
                return work(object);
            }
            entry.lock(Self::NOUN).finish(Self::NOUN)?;
        }
    }

    /// As [`Self::with`], for work that hands out text or arrays. The object keeps them until its
    /// answer to the same `question` is another.
    fn lend<T>(
        self,
        question: impl Into<Question<Self::Object>>,
        work: impl FnOnce(&mut Self::Object, &mut Loan) -> Result<T>,
    ) -> Result<T> {
        let entry = find(self)?;
        let mut slot = entry.lock(Self::NOUN);
        let (object, loans) = slot.finish(Self::NOUN)?;
        loans.answer(object, question.into(), work)
    }

    fn lend_text(
        self,
        question: impl Into<Question<Self::Object>>,
        work: impl FnOnce(&mut Self::Object) -> Result<String>,
    ) -> Result<*const c_char> {
        self.lend(question, |object, loan| Ok(loan.text(&work(object)?)))
    }

    fn lend_all<T: PartialEq + 'static>(
        self,
        question: impl Into<Question<Self::Object>>,
        work: impl FnOnce(&mut Self::Object) -> Result<Vec<T>>,
    ) -> Result<Lent<T>> {
        self.lend(question, |object, loan| Ok(loan.all(work(object)?)))
    }

    /// For an edit that cannot fail.
    fn change(self, edit: impl FnOnce(&mut Self::Object)) -> Result<()> {
        self.with(|object| {
            edit(object);
            Ok(())
        })
    }

    fn cloned(self) -> Result<Self::Object>
    where
        Self::Object: Clone,
    {
        self.with(|object| Ok(object.clone()))
    }

    fn cloned_if_any(self) -> Result<Option<Self::Object>>
    where
        Self::Object: Clone,
    {
        (self.id() != 0).then(|| self.cloned()).transpose()
    }

    fn is_loading(self) -> Result<bool> {
        Ok(find(self)?.cancellation.as_ref().is_some_and(Cancellation::is_running))
    }

    /// The body of a poll function.
    unsafe fn poll(self, is_done: *mut SastrugiBool, progress: *mut f32) -> SastrugiStatus {
        call(|| {
            put(is_done, "is_done", 1)?;
            put_if_wanted(progress, "progress", 1.0)?;
            let entry = find(self)?;
            let share = match entry.slot.try_write() {
                Ok(mut slot) => match &*slot {
                    Slot::Loading(loading) if !loading.is_done() => loading.progress(),
                    _ => return slot.finish(Self::NOUN).map(drop),
                },
                // Another thread is waiting for it, or using it.
                Err(TryLockError::WouldBlock) => 0.0,
                Err(TryLockError::Poisoned(_)) => broken(Self::NOUN),
            };
            put(is_done, "is_done", 0)?;
            put_if_wanted(progress, "progress", share)
        })
    }

    /// The body of a destroy function. It cancels a loading, and does not wait for its thread.
    fn destroy(self) -> SastrugiStatus {
        call(|| {
            if self.id() != 0 {
                let entry = find(self)?;
                OBJECTS.write().unwrap_or_else(PoisonError::into_inner).remove(&self.id());
                entry.cancellation.iter().for_each(Cancellation::cancel);
                let mut slot = entry.slot.write().unwrap_or_else(PoisonError::into_inner);
                let old = std::mem::replace(&mut *slot, Slot::Failed(stale(Self::NOUN)));
                if let Slot::Loading(loading) = old {
                    let thread = loading.abandon();
                    let mut threads = CANCELLED.lock().unwrap_or_else(PoisonError::into_inner);
                    threads.retain(|thread| !thread.is_finished());
                    threads.extend(thread);
                }
            }
            Ok(())
        })
    }
}

/// Fails the call as the one did that left the object half changed.
fn broken(noun: &str) -> ! {
    std::panic::resume_unwind(Box::new(format!("an earlier one has left the {noun} unusable")))
}

fn insert<H: Handle>(slot: Slot<H::Object>) -> H {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let cancellation = if let Slot::Loading(it) = &slot { Some(it.cancellation()) } else { None };
    let entry = Arc::new(Entry { slot: RwLock::new(slot), cancellation });
    let id = NEXT.fetch_add(1, Ordering::Relaxed);
    OBJECTS.write().unwrap_or_else(PoisonError::into_inner).insert(id, entry);
    H::from_id(id)
}

fn find<H: Handle>(handle: H) -> Result<Arc<Entry<H::Object>>> {
    let any = OBJECTS.read().unwrap_or_else(PoisonError::into_inner).get(&handle.id()).cloned();
    any.and_then(|any| any.downcast().ok()).ok_or_else(|| stale(H::NOUN))
}

macro_rules! handle {
    ($name:ident, $object:ty, $noun:literal) => {
        impl $crate::handles::Handle for $name {
            type Object = $object;
            const NOUN: &str = $noun;
            fn from_id(id: u64) -> Self {
                Self { id }
            }
            fn id(self) -> u64 {
                self.id
            }
        }
    };
}
pub(crate) use handle;

/// Converts between an ID and the Rust API's handle, which notices stale ones by itself.
macro_rules! scene_id {
    ($name:ident, $rust:ty) => {
        impl From<$rust> for $name {
            fn from(id: $rust) -> Self {
                Self { id: id.to_bits() }
            }
        }

        impl From<$name> for $rust {
            fn from(id: $name) -> Self {
                Self::from_bits(id.id)
            }
        }

        impl From<Option<$rust>> for $name {
            fn from(id: Option<$rust>) -> Self {
                id.map(Self::from).unwrap_or_default()
            }
        }

        impl From<$name> for Option<$rust> {
            fn from(id: $name) -> Self {
                (id.id != 0).then(|| id.into())
            }
        }
    };
}
pub(crate) use scene_id;
