//! Internal to Sastrugi: meshes, clusters and the .sgeo format.

#![deny(unsafe_code)]

pub mod animation;
mod camera;
pub mod cluster;
mod cooked;
mod cut;
mod dynamic;
pub mod files;
mod image;
mod light;
#[cfg(unix)]
mod mapped;
mod material;
mod model;
mod page;
mod replace;
mod roots;
mod sgeo;
mod source;
mod twins;
pub mod vertex;
pub mod wind;

pub use camera::ModelCamera;
pub use cooked::{CookedMesh, CookedModel, PageError};
pub use dynamic::{DynamicMesh, MAX_DYNAMIC_TRIANGLES};
pub use image::{CookedImage, CookedTexture, WeakImage};
pub use light::{ModelLight, ModelLightKind};
pub use material::fields::{
    FACTORS, Factor, FactorKind, FactorValue, FactorValues, GltfProperty, SLOT_COUNT,
    TEXTURE_SLOTS, TextureSlot, factor_index, slot_index,
};
pub use material::variant::Variant;
pub use material::{AlphaMode, EncodedImage, Filter, ModelMaterial, Sampler, TextureRef, Wrap};
pub use model::{Bounds, MAX_UV_SETS, Mesh, Model, NamedNode, Placement};
pub use page::{EncodedPage, PageCluster, Pages, deformation_bytes};
pub use replace::{UNFINISHED_PREFIX, abandon_unfinished_files, replace_file};
pub use roots::{AssetRoots, is_remote, without_folders};
pub use sgeo::{SGEO_VERSION, Sgeo, SgeoError, Summary};
pub use source::Stored;
