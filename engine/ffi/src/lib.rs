//! Sastrugi's C interface. `include/sastrugi.h` is generated from this source, and states its rules.
//!
//! `status`, `pointers`, `handles` and `loans` are the boundary itself. Every other module wraps one part of
//! the `sastrugi` crate.

#![allow(
    unsafe_op_in_unsafe_fn,
    clippy::missing_safety_doc,
    reason = "every function has the same contract, the header's, and relies on it only through \
        `pointers` and in calling callbacks"
)]
#![allow(missing_docs, reason = "a field with no comment means what it does in the Rust API")]

mod handles;
mod loans;
mod pointers;
pub mod status;

pub mod process;

pub mod engine;
pub mod frame;
pub mod overlay;
pub mod vulkan;
pub mod window;

pub mod changing;
pub mod displacement;
pub mod loading;
pub mod model;
pub mod texture;
pub mod tree;

pub mod animation;
pub mod camera;
pub mod decal;
pub mod dynamic;
pub mod fog;
pub mod instance;
pub mod light;
pub mod material;
pub mod material_desc;
pub mod nodes;
pub mod outline;
pub mod queries;
pub mod readback;
pub mod scene;
pub mod variants;
pub mod view;

pub mod scatter;
pub mod snow;
pub mod terrain;
pub mod wind;

pub mod operator;
pub mod zone;
