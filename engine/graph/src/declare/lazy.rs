//! Programs that are compiled only if a pass that runs them is kept.

use std::sync::Arc;

use sastrugi_gpu::{Program, Result};

/// A program that may not have been compiled yet.
pub trait LazyProgram: Send + Sync {
    /// Starts compiling it in the background, unless that has happened.
    fn start(&self);
    /// Whether [`Self::wait`] would return at once.
    fn is_done(&self) -> bool;
    /// Waits for it. The calling thread compiles it if no other has begun to.
    fn wait(&self) -> Result<Arc<Program>>;
}

/// What a command runs. All lazy programs of a frame compile side by side when it is submitted.
#[derive(Clone)]
pub enum ProgramRef {
    /// Compiled already.
    Ready(Arc<Program>),
    /// Compiled when it is known to be needed.
    Lazy(Arc<dyn LazyProgram>),
}

impl From<&Arc<Program>> for ProgramRef {
    fn from(program: &Arc<Program>) -> Self {
        Self::Ready(program.clone())
    }
}

impl ProgramRef {
    /// The compiled program, after waiting for it if need be.
    pub fn wait(&self) -> Result<Arc<Program>> {
        match self {
            Self::Ready(program) => Ok(program.clone()),
            Self::Lazy(program) => program.wait(),
        }
    }

    /// Whether [`Self::wait`] would return at once.
    pub fn is_done(&self) -> bool {
        match self {
            Self::Ready(_) => true,
            Self::Lazy(program) => program.is_done(),
        }
    }

    /// Starts compiling it in the background, if it is lazy.
    pub fn start(&self) {
        if let Self::Lazy(program) = self {
            program.start();
        }
    }
}
