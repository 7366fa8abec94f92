//! The renderer, through the public crate, under validation. A machine without a device fails.

mod bins;
mod depth;
mod devices;
mod editing;
mod gltf;
mod lod;
mod masks;
mod motion;
mod occlusion;
mod offsets;
mod overflow;
mod programs;
mod rig;
mod shading;
