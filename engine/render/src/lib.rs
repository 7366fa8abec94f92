//! Internal to Sastrugi: the passes of a frame.
//!
//! `frame.rs` is the whole frame, top to bottom. It is made of six layers, and each imports only
//! those before it: `core`, `world`, `raster`, `shadows`, `view` and `snow`. The shaders lie in
//! folders of the same names.

#![forbid(unsafe_code)]

mod ahead;
mod core;
mod frame;
mod raster;
mod renderer;
#[cfg(test)]
mod shader_tests;
mod shadows;
mod shared;
mod snow;
mod view;
mod world;

pub use sastrugi_gpu::{Error, Result};

pub use self::core::input::{FilmStep, FrameInput, HostImages, PictureInput};
pub use self::core::jitter::{SAMPLES as SETTLED_SAMPLES, frames_for};
pub use self::core::stats::{BinStats, FrameStats, Pick, ShadowStats, Shortage};
pub use self::core::tracker::BOUNCING_FRAMES;
pub use self::core::tuning::paths;
pub use self::renderer::Renderer;
pub use self::view::fog::Grid as FogGrid;
pub use self::view::fog::layout::SLICE_OFFSET as FOG_SLICE_OFFSET;
pub use self::view::output::Picture;
pub use self::view::overlay::Painter;
pub use self::world::materials::MaterialError;
pub use self::world::max_instances;
