//! The materials that come with a model: glTF's metallic-roughness model.

#[macro_use]
mod table;
pub mod fields;
pub mod variant;

use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4};

/// An image file's bytes, decoded when the model is added to a scene.
#[derive(Clone, Debug, PartialEq)]
pub struct EncodedImage {
    /// For messages and debug labels.
    pub name: String,
    /// PNG, JPEG or WebP, or any format if it holds floats.
    pub bytes: Arc<[u8]>,
}

/// What a texture shows outside 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// It tiles.
    #[default]
    Repeat,
    /// Its edge goes on.
    Clamp,
    /// It tiles, flipped each time.
    Mirror,
}

/// How texels are blended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// Not at all.
    Nearest,
    /// Linearly.
    #[default]
    Linear,
}

/// How a texture is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Along U and V. A 3D texture's third axis wraps as U does.
    pub wrap: [Wrap; 2],
    /// When a texel is larger than a pixel.
    pub mag: Filter,
    /// When a texel is smaller than a pixel.
    pub min: Filter,
    /// Between mip levels; `None` reads the finest level only.
    pub mip: Option<Filter>,
}

impl Default for Sampler {
    fn default() -> Self {
        let linear = Filter::Linear;
        Self { wrap: [Wrap::Repeat; 2], mag: linear, min: linear, mip: Some(linear) }
    }
}

/// A material's use of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TextureRef {
    /// Index into the model's images.
    pub image: u32,
    /// How it is sampled.
    pub sampler: Sampler,
    /// Which of the mesh's UV sets it reads.
    pub uv_set: u32,
    /// Applied to those UVs.
    pub texture_from_uv: Affine2,
}

/// What the base colour's alpha does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Nothing.
    #[default]
    Opaque,
    /// Pixels below the cutoff are dropped.
    Mask,
    /// The surface covers that share of what is behind it.
    Blend,
    /// That share of the surface's light is added to what is behind it.
    Add,
    /// That share of the pixels is kept, in a dither pattern.
    Dither,
}

impl AlphaMode {
    /// Every mode. `.sgeo` files and the C interface use the index, so add only at the end.
    #[doc(hidden)]
    pub const ALL: [Self; 5] = [Self::Opaque, Self::Mask, Self::Blend, Self::Add, Self::Dither];
    /// What scene files call each of them.
    const WORDS: &[&str] = &["opaque", "mask", "blend", "add", "dither"];
}

macro_rules! model_material {
    (
        factors { $($(#[$a:meta])* $factor:ident: $type:ident = $default:expr, $about:expr;)* }
        textures { $($(#[$b:meta])* $texture:ident: $slot:expr;)* }
    ) => {
        /// A material as a model file describes it. Each factor multiplies its texture.
        #[derive(Clone, Debug, PartialEq)]
        pub struct ModelMaterial {
            /// The name by which a scene refers to it; may be empty or repeat.
            pub name: String,
            $($(#[$a])* pub $factor: $type,)*
            $($(#[$b])* pub $texture: Option<TextureRef>,)*
        }

        impl Default for ModelMaterial {
            /// Light grey matte paint, for files that bring no material.
            fn default() -> Self {
                Self { name: String::new(), $($factor: $default.into(),)* $($texture: None,)* }
            }
        }
    };
}
with_material_fields!(model_material);
