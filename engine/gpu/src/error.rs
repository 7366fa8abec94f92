//! The one error type of the device layer and the frame graph.

use ash::vk;

/// What can go wrong on the way to the GPU.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Device or host memory ran out. Holds what was being made.
    #[error("out of memory while making {0}")]
    OutOfMemory(String),
    /// The driver lost the device. Nothing made from it works any more. Holds what it was running, if
    /// that is known.
    #[error("the GPU device was lost{}", .0.as_ref().map_or(String::new(), |it| format!(" in {it}")))]
    DeviceLost(Option<String>),
    /// The device makes no progress.
    #[error("a frame has not finished: {running} has been running for {seconds} s")]
    Hung {
        /// Its passes.
        running: String,
        /// The limit that was passed.
        seconds: f32,
    },
    /// No device can run Sastrugi. The text says what each one lacks.
    #[error("{0}")]
    UnfitDevice(String),
    /// A shader was refused.
    #[error("shader {program} does not compile:\n{message}")]
    ShaderCompile {
        /// The program's name.
        program: String,
        /// The compiler's `file:line: message` lines.
        message: String,
    },
    /// A pass's declarations do not fit its programs or resources.
    #[error("pass {pass}: {problem}")]
    Pass {
        /// The pass's name.
        pass: String,
        /// What is wrong, with the resource's name.
        problem: String,
    },
    /// A request is beyond a limit, or needs something that this machine lacks.
    #[error("{0}")]
    Unsupported(String),
    /// A RenderDoc capture could not be made.
    #[error("{0}")]
    Capture(String),
    /// Any other failure of the driver.
    #[error("the Vulkan driver failed: {0}")]
    Vulkan(vk::Result),
}

/// A result with [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<vk::Result> for Error {
    fn from(result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_DEVICE_LOST => Self::DeviceLost(None),
            vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
                Self::OutOfMemory("a Vulkan object".into())
            }
            other => Self::Vulkan(other),
        }
    }
}
