//! The way in and out of every call.

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicPtr;
use std::sync::{Mutex, PoisonError};

use sastrugi::{Error, ErrorKind, Result};

use crate::pointers::c_string;

/// 0 is false, and all else true.
pub type SastrugiBool = u32;

/// How a call went. Later releases may add kinds of failure.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SastrugiStatus {
    Ok = 0,
    /// A value, a pointer, a struct's size or a file's contents make no sense.
    InvalidInput = 1,
    /// A handle was destroyed, or an ID's object was removed or belongs to another scene.
    StaleHandle = 2,
    /// An object cannot be removed while others refer to it.
    InUse = 3,
    /// A stated limit would be passed.
    Limit = 4,
    /// A file cannot be read or written.
    Io = 5,
    /// This release or this machine lacks the feature.
    Unavailable = 6,
    /// A material's GLSL does not compile.
    Material = 7,
    /// There is no fit Vulkan device, or it failed: see sastrugi_last_error_is_device_lost and
    /// sastrugi_last_error_is_out_of_memory.
    Device = 8,
    /// A bug in Sastrugi. The objects that the call was given can now only be destroyed.
    Internal = 9,
}

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
    static LAST_ERROR: RefCell<CString> = RefCell::default();
    static WAS_DEVICE_LOST: Cell<bool> = const { Cell::new(false) };
    static WAS_OUT_OF_MEMORY: Cell<bool> = const { Cell::new(false) };
}

/// What went wrong in this thread's last call that failed. It names the file, the place and the
/// cause, is meant for people, and lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_last_error() -> *const c_char {
    LAST_ERROR.try_with(|text| text.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Whether that call failed because the driver lost the device. Destroy the engine and make
/// another; scenes and models stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_last_error_is_device_lost() -> SastrugiBool {
    WAS_DEVICE_LOST.get().into()
}

/// Whether that call failed because the device's memory ran out. The engine still works: lower a
/// budget, or draw less or smaller, and try again.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_last_error_is_out_of_memory() -> SastrugiBool {
    WAS_OUT_OF_MEMORY.get().into()
}

/// The body of an exported function.
pub(crate) fn call(body: impl FnOnce() -> Result<()>) -> SastrugiStatus {
    // A call from inside a callback could deadlock on a lock that the outer call holds.
    if IS_INSIDE.get() {
        return fail(SastrugiStatus::InvalidInput, "a callback must not call Sastrugi");
    }
    inside(|| caught(body))
}

/// The body of a function that is meant for callbacks, and takes no lock.
pub(crate) fn caught(body: impl FnOnce() -> Result<()>) -> SastrugiStatus {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => SastrugiStatus::Ok,
        Ok(Err(error)) => {
            let status = fail(status_of(&error), &error.to_string());
            WAS_DEVICE_LOST.set(error.is_device_lost());
            WAS_OUT_OF_MEMORY.set(error.is_out_of_memory());
            status
        }
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            fail(SastrugiStatus::Internal, &format!("a bug in Sastrugi: {text}"))
        }
    }
}

/// Runs code during which calls into the library are refused, such as a program's callback.
pub(crate) fn inside<T>(run: impl FnOnce() -> T) -> T {
    let before = IS_INSIDE.replace(true);
    let result = run();
    IS_INSIDE.set(before);
    result
}

/// Keeps a value until the program ends, where a leak checker can see it.
pub(crate) fn keep<T>(value: T) {
    static KEPT: Mutex<Vec<AtomicPtr<()>>> = Mutex::new(Vec::new());
    let pointer = AtomicPtr::new(Box::into_raw(Box::new(value)).cast());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner).push(pointer);
}

fn fail(status: SastrugiStatus, message: &str) -> SastrugiStatus {
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(message)));
    WAS_DEVICE_LOST.set(false);
    WAS_OUT_OF_MEMORY.set(false);
    status
}

fn status_of(error: &Error) -> SastrugiStatus {
    match error.kind() {
        ErrorKind::InvalidInput => SastrugiStatus::InvalidInput,
        ErrorKind::StaleHandle => SastrugiStatus::StaleHandle,
        ErrorKind::InUse => SastrugiStatus::InUse,
        ErrorKind::Limit => SastrugiStatus::Limit,
        ErrorKind::Io => SastrugiStatus::Io,
        ErrorKind::Unavailable => SastrugiStatus::Unavailable,
        ErrorKind::Material => SastrugiStatus::Material,
        ErrorKind::Device => SastrugiStatus::Device,
        _ => SastrugiStatus::Internal,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_device_is_told_from_a_full_one() {
        for (error, expected) in [
            (Error::device_lost("lost"), [1, 0]),
            (Error::out_of_memory("full"), [0, 1]),
            (Error::new(ErrorKind::Device, "unfit"), [0, 0]),
        ] {
            assert_eq!(call(|| Err(error)), SastrugiStatus::Device);
            let told =
                [sastrugi_last_error_is_device_lost(), sastrugi_last_error_is_out_of_memory()];
            assert_eq!(told, expected);
        }
    }
}
