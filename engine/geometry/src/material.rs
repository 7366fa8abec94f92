//! The materials that come with a model: glTF's metallic-roughness model.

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
    /// That share of the pixels is kept, in a dither pattern.
    Blend,
}

/// A material as a model file describes it. Each factor multiplies its texture.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelMaterial {
    /// The name by which a scene refers to it; may be empty or repeat.
    pub name: String,
    /// Linear RGBA.
    pub base_color: Vec4,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// Perceptual roughness.
    pub roughness: f32,
    /// Linear RGB, in nits.
    pub emissive: Vec3,
    /// Scales the normal texture's X and Y.
    pub normal_scale: f32,
    /// How much of the occlusion texture applies.
    pub occlusion_strength: f32,
    /// What alpha does.
    pub alpha_mode: AlphaMode,
    /// The threshold of [`AlphaMode::Mask`].
    pub alpha_cutoff: f32,
    /// Whether back faces are drawn.
    pub two_sided: bool,
    /// The share of diffuse light that passes through.
    pub translucency: f32,
    /// sRGB colour and linear alpha.
    pub base_color_texture: Option<TextureRef>,
    /// Roughness in green, metallic in blue.
    pub metallic_roughness_texture: Option<TextureRef>,
    /// Tangent-space normals, green pointing to the image's top.
    pub normal_texture: Option<TextureRef>,
    /// Ambient occlusion in red.
    pub occlusion_texture: Option<TextureRef>,
    /// sRGB colour.
    pub emissive_texture: Option<TextureRef>,
}

impl Default for ModelMaterial {
    /// Light grey matte paint, for files that bring no material.
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: Vec4::new(0.6, 0.6, 0.6, 1.0),
            metallic: 0.0,
            roughness: 0.6,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: 0.5,
            two_sided: false,
            translucency: 0.0,
            base_color_texture: None,
            metallic_roughness_texture: None,
            normal_texture: None,
            occlusion_texture: None,
            emissive_texture: None,
        }
    }
}
