//! The renderer, through the public crate, under validation. A machine without a device fails.

mod bins;
mod depth;
mod devices;
mod displacement;
mod editing;
mod fog;
mod gltf;
mod lamps;
mod lod;
mod masks;
mod motion;
mod occlusion;
mod offsets;
mod overflow;
mod post;
mod programs;
mod rig;
mod shading;
mod shadow_cache;
mod shadows;
mod sky;
mod snow;
mod streaming;
mod studio;
mod terrain;
mod wind;
