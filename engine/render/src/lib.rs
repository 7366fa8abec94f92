//! Internal to Sastrugi: the passes of a frame.
//!
//! `frame.rs` lists a frame's steps. Each feature has a folder here, and one of the same name among
//! the shaders.

#![forbid(unsafe_code)]

mod context;
mod distance_field;
mod fog;
mod frame;
mod jobs;
mod lighting;
mod limits;
mod materials;
mod post;
mod programs;
mod renderer;
mod scene;
#[cfg(test)]
mod shader_tests;
mod shadows;
mod shared;
mod snow;
mod stats;
mod streaming;
mod table;
mod terrain;
mod tuning;
mod visibility;
mod workers;

pub use fog::Grid as FogGrid;
pub use fog::layout::SLICE_OFFSET as FOG_SLICE_OFFSET;
pub use frame::{FrameInput, FrameOutput};
pub use materials::MaterialError;
pub use post::HostImages;
pub use renderer::Renderer;
pub use sastrugi_gpu::{Error, Result};
pub use scene::max_instances;
pub use stats::{BinStats, FrameStats, Pick, ShadowStats, Shortage};
pub use tuning::paths;
