//! Materials: their hooks, their programs, and their records and bindless textures on the device.
//!
//! In: the scene's materials. Out: a raster bin and a shading program for each distinct piece of
//! GLSL, and [`MaterialBuffers`]. The materials of fog volumes are kept apart, in [`Media`].

mod animation;
mod build;
mod dependence;
mod glsl;
mod hooks;
pub mod layout;
mod library;
mod lobes;
mod media;
mod optional;
mod params;
mod records;
mod textures;

pub use self::build::Needs;
pub use self::hooks::Recipe;
pub use self::library::{Bin, MaterialError, MaterialLibrary};
pub use self::lobes::Lobes;
pub use self::media::{Media, Medium};
pub use self::records::MaterialBuffers;
pub use self::textures::{TextureUse, Textures, upload as upload_texture};
