//! Internal to Sastrugi: content that is generated, with no device.
//!
//! The `sastrugi` crate re-exports some of the types defined here, so their public items are bound
//! by its promise of stability unless they are `#[doc(hidden)]`.

#![forbid(unsafe_code)]

mod grammar;
mod loader;
pub mod noise;
mod piece;
mod shape;
pub mod tiles;
pub mod tree;
pub mod wind;
mod zone;

pub use grammar::RuleContext;
pub use loader::ZoneLoader;
pub use piece::{Piece, Prop};
pub use sastrugi_scene::random;
pub use zone::{Category, EditError, Hit, PropChanges, Stroke, Zone};
