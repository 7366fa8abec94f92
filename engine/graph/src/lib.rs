//! Sastrugi's frame graph. This crate is internal to Sastrugi, and its API may change in any release.
//!
//! A frame goes through four stages, a folder each:
//!
//! 1. `declare`: features add resources and passes to a [`Graph`].
//! 2. `lower`: the programs are compiled, and the declarations are checked against their reflection.
//! 3. `schedule`: a pure function drops passes, places transients, and derives all synchronization.
//! 4. `execute`: the [`Executor`] records the plan on several threads, submits it and times it.
//!
//! `check` replays plans under Vulkan's rules, in tests and on every frame under validation.

#![deny(unsafe_code)]

mod check;
mod declare;
#[allow(unsafe_code)]
mod execute;
mod graphviz;
mod history;
mod lower;
mod schedule;

pub use declare::{
    Batch, Buffer, Graph, Image, ImagePart, IndexedDraw, LazyProgram, Load, Pass, ProgramRef,
    Readback, RenderArea, Resource, TopLevel,
};
pub use execute::{
    CpuSpan, Executor, FinishedFrame, OwnerMemory, PassTime, ProgramRun, SubmitTimes,
};
pub use history::{History, Kept, Shape};
pub use sastrugi_gpu::Queue;
