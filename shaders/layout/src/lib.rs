//! Internal to Sastrugi: structs and constants that Rust and GLSL share.
