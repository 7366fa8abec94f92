//! Lights and the sky as shaders read them.

use sastrugi_layout::{shared_constants, shared_structs};

shared_constants! {
    pub const PI: f32 = std::f32::consts::PI;
}

shared_structs! {}
