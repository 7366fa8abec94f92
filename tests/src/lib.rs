//! The CPU reference that pictures are held against, and what tests share.
//!
//! Nothing here uses the cooker or the renderer: a [`World`] casts rays at source triangles.

#![forbid(unsafe_code)]

mod bvh;
mod camera;
mod car;
mod caster;
pub mod compare;
pub mod corpus;
mod limb;
pub mod meshes;
mod posed;
pub mod rooms;
pub mod wfc;

pub use camera::{Camera, Lens, Ray};
pub use car::car;
pub use caster::{Hit, Shape, Solid, World};
pub use compare::Picture;
pub use limb::Limb;
pub use posed::Gltf;

#[cfg(test)]
mod closed_forms;
