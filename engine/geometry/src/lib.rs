//! Internal to Sastrugi: meshes, clusters and the .sgeo format.

pub mod cluster;
mod cooked;
mod material;
mod model;

pub use cooked::{CookedMesh, CookedModel, PageError};
pub use material::{AlphaMode, EncodedImage, Filter, ModelMaterial, Sampler, TextureRef, Wrap};
pub use model::{Bounds, MAX_UV_SETS, Mesh, Model, Placement};
