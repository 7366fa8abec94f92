//! The one error type that users see.

use std::fmt::Display;
use std::path::Path;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value or a file's contents make no sense.
    InvalidInput,
    /// A handle's object was removed, or belongs to another scene.
    StaleHandle,
    /// An object cannot be removed while others refer to it.
    InUse,
    /// A stated limit would be passed.
    Limit,
    /// A file cannot be read or written.
    Io,
    /// This version, this build or this machine lacks the feature.
    Unavailable,
    /// A material's GLSL does not compile.
    Material,
    /// There is no fit Vulkan device, or it failed.
    Device,
}

/// A failure. Its text is meant for people, and names the file, the place and the cause.
#[derive(Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    fault: Option<Fault>,
}

/// The failures of a device that a program can do something about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fault {
    OutOfMemory,
    DeviceLost,
}

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the device's memory ran out. The engine still works: lower a budget, or draw less or
    /// smaller, and try again. The kind is [`ErrorKind::Device`].
    pub fn is_out_of_memory(&self) -> bool {
        self.fault == Some(Fault::OutOfMemory)
    }

    /// Whether the driver lost the device. Drop the engine and make another; scenes and models stay
    /// valid. The kind is [`ErrorKind::Device`].
    pub fn is_device_lost(&self) -> bool {
        self.fault == Some(Fault::DeviceLost)
    }

    #[doc(hidden)]
    pub fn out_of_memory(message: impl Display) -> Self {
        Self { fault: Some(Fault::OutOfMemory), ..Self::new(ErrorKind::Device, message) }
    }

    #[doc(hidden)]
    pub fn device_lost(message: impl Display) -> Self {
        Self { fault: Some(Fault::DeviceLost), ..Self::new(ErrorKind::Device, message) }
    }

    /// For a program's own failures, where it must return this type.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), fault: None }
    }

    #[doc(hidden)]
    pub fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    #[doc(hidden)]
    pub fn io(path: &Path, cause: impl Display) -> Self {
        Self::new(ErrorKind::Io, cause).at(path.display())
    }

    /// Puts the place where it happened in front of the message.
    #[doc(hidden)]
    pub fn at(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

/// Names the element of a batch that an error is about, such as "instance 3".
pub(crate) fn in_batch(noun: &str, index: usize) -> impl FnOnce(Error) -> Error {
    move |error| error.at(format_args!("{noun} {index}"))
}

/// `unwrap` and `main` print this form, so it keeps a compiler's lines readable.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

/// Fails with "`name` must be `rule`, not `value`" unless `ok`.
#[inline]
pub(crate) fn require(ok: bool, name: &str, rule: &str, value: impl Display) -> Result<()> {
    #[cold]
    fn refusal(name: &str, rule: &str, value: &dyn Display) -> Error {
        Error::invalid(format!("`{name}` must be {rule}, not {value}"))
    }
    if ok { Ok(()) } else { Err(refusal(name, rule, &value)) }
}

pub(crate) fn require_amount(name: &str, value: f32) -> Result<()> {
    require(value.is_finite() && value >= 0.0, name, "finite and at least 0", value)
}

pub(crate) fn require_color(name: &str, value: glam::Vec3) -> Result<()> {
    require(value.is_finite() && value.min_element() >= 0.0, name, "finite and at least 0", value)
}
