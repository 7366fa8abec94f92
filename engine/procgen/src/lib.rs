//! Internal to Sastrugi: content that is generated, with no device.
//!
//! The `sastrugi` crate re-exports some of the types defined here, so their public items are bound
//! by its promise of stability unless they are `#[doc(hidden)]`.

#![forbid(unsafe_code)]

pub mod noise;
pub mod random;
