//! What a surface looks like, and the hooks that move it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4};
use rayon::prelude::*;
use sastrugi_geometry::{AlphaMode, CookedModel, MAX_UV_SETS, ModelMaterial, TextureRef};

use crate::error::{require, require_amount, require_color};
use crate::names::check_identifier;
use crate::{ColorSpace, Error, Param, Result, Texture};

/// GLSL that defines material hooks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shader {
    /// The file's name, with which error messages start.
    pub name: String,
    /// The text.
    pub source: Arc<str>,
}

impl Shader {
    /// From text in memory.
    pub fn new(name: impl Into<String>, source: &str) -> Self {
        Self { name: name.into(), source: source.strip_prefix('\u{feff}').unwrap_or(source).into() }
    }

    /// From a UTF-8 file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let source = crate::node::read_text(path, "shader")?;
        Ok(Self::new(path.display().to_string(), &source))
    }
}

/// A texture in one of a material's standard slots.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MaterialTexture {
    /// A 2D texture.
    pub texture: Texture,
    /// Which of the mesh's UV sets it reads, 0 to 3.
    pub uv_set: u32,
    /// Applied to those UVs.
    pub texture_from_uv: Affine2,
}

impl From<Texture> for MaterialTexture {
    fn from(texture: Texture) -> Self {
        Self { texture, uv_set: 0, texture_from_uv: Affine2::IDENTITY }
    }
}

/// glTF's metallic-roughness model, in which each factor multiplies its texture, plus hooks.
///
/// The default is light grey matte paint.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// For reports, messages and captures; may be empty or repeat.
    pub name: String,
    /// Linear RGBA.
    pub base_color: Vec4,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// Perceptual roughness, 0 to 1.
    pub roughness: f32,
    /// Linear RGB, in nits.
    pub emissive: Vec3,
    /// Scales the normal texture's X and Y.
    pub normal_scale: f32,
    /// How much of the occlusion texture applies, 0 to 1.
    pub occlusion_strength: f32,
    /// What the base colour's alpha does.
    pub alpha_mode: AlphaMode,
    /// Pixels whose alpha or `opacity_mask` is below this are dropped.
    pub alpha_cutoff: f32,
    /// Whether back faces are drawn.
    pub two_sided: bool,
    /// The share of diffuse light that passes through a two-sided surface, 0 to 1.
    pub translucency: f32,
    /// Colour and alpha.
    pub base_color_texture: Option<MaterialTexture>,
    /// Roughness in green, metallic in blue.
    pub metallic_roughness_texture: Option<MaterialTexture>,
    /// Tangent-space normals, green pointing to the image's top.
    pub normal_texture: Option<MaterialTexture>,
    /// Ambient occlusion in red.
    pub occlusion_texture: Option<MaterialTexture>,
    /// Colour.
    pub emissive_texture: Option<MaterialTexture>,
    /// The hooks.
    pub shader: Option<Shader>,
    /// An offset's length is clamped to this many metres, which culling relies on; 1 by default.
    pub max_offset: f32,
    /// What hooks read as `params.NAME`.
    pub params: BTreeMap<String, Param>,
    /// The ends of a parameter's slider in the viewer. They do not limit its value.
    pub param_ranges: BTreeMap<String, [f32; 2]>,
    /// What hooks read as `textures.NAME`.
    pub textures: BTreeMap<String, Texture>,
}

impl Default for Material {
    fn default() -> Self {
        Self::from_factors(&ModelMaterial::default(), Default::default())
    }
}

/// A model material's textures, in the order of [`Material::standard_textures`].
fn references(material: &ModelMaterial) -> [Option<(TextureRef, ColorSpace)>; 5] {
    [
        (material.base_color_texture, ColorSpace::Srgb),
        (material.metallic_roughness_texture, ColorSpace::Linear),
        (material.normal_texture, ColorSpace::Linear),
        (material.occlusion_texture, ColorSpace::Linear),
        (material.emissive_texture, ColorSpace::Srgb),
    ]
    .map(|(reference, space)| Some((reference?, space)))
}

impl Material {
    /// The default material under a name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// With these hooks.
    #[must_use]
    pub fn with_shader(self, shader: Shader) -> Self {
        Self { shader: Some(shader), ..self }
    }

    /// With this parameter added or changed.
    #[must_use]
    pub fn with_param(mut self, name: &str, value: impl Into<Param>) -> Self {
        self.params.insert(name.to_owned(), value.into());
        self
    }

    /// With this texture for hooks added or changed.
    #[must_use]
    pub fn with_texture(mut self, name: &str, texture: Texture) -> Self {
        self.textures.insert(name.to_owned(), texture);
        self
    }

    /// Base colour, metallic-roughness, normal, occlusion and emissive.
    #[doc(hidden)]
    pub fn standard_textures(&self) -> [Option<&MaterialTexture>; 5] {
        [
            self.base_color_texture.as_ref(),
            self.metallic_roughness_texture.as_ref(),
            self.normal_texture.as_ref(),
            self.occlusion_texture.as_ref(),
            self.emissive_texture.as_ref(),
        ]
    }

    /// Each use of an image by a model's materials, with its colour space.
    #[doc(hidden)]
    pub fn image_uses(model: &CookedModel) -> impl Iterator<Item = (TextureRef, ColorSpace)> {
        model.materials.iter().flat_map(references).flatten()
    }

    pub(crate) fn standard_textures_mut(&mut self) -> [&mut Option<MaterialTexture>; 5] {
        [
            &mut self.base_color_texture,
            &mut self.metallic_roughness_texture,
            &mut self.normal_texture,
            &mut self.occlusion_texture,
            &mut self.emissive_texture,
        ]
    }

    /// A model's own materials. Each image is decoded once for each colour space that it is used
    /// in; one that cannot be decoded is left out with a warning.
    #[doc(hidden)]
    pub fn of_model(model: &CookedModel, warnings: &mut Vec<String>) -> Vec<Self> {
        let uses = Self::image_uses(model);
        let wanted: BTreeSet<_> = uses.map(|(reference, space)| (reference.image, space)).collect();
        let decode = |(index, space): (u32, ColorSpace)| {
            let texture = match model.images.get(index as usize) {
                Some(image) => Texture::of_image(image, space),
                None => Err(Error::invalid(format!("there is no image {index}"))),
            };
            ((index, space), texture)
        };
        let decoded: BTreeMap<_, _> = wanted.into_par_iter().map(decode).collect();
        let failures = decoded.values().filter_map(|texture| texture.as_ref().err());
        let failures: BTreeSet<_> = failures.map(|e| format!("{e}; drawn without it")).collect();
        warnings.extend(failures);

        let resolve = |slot: Option<(TextureRef, ColorSpace)>| {
            let (TextureRef { image, sampler, uv_set, texture_from_uv }, space) = slot?;
            let texture = decoded[&(image, space)].clone().ok()?.with_sampler(sampler);
            Some(MaterialTexture { texture, uv_set, texture_from_uv })
        };
        let convert = |own| Self::from_factors(own, references(own).map(resolve));
        model.materials.iter().map(convert).collect()
    }

    fn from_factors(own: &ModelMaterial, textures: [Option<MaterialTexture>; 5]) -> Self {
        let [base_color, metallic_roughness, normal, occlusion, emissive] = textures;
        Self {
            name: own.name.clone(),
            base_color: own.base_color.max(Vec4::ZERO),
            metallic: own.metallic.clamp(0.0, 1.0),
            roughness: own.roughness.clamp(0.0, 1.0),
            emissive: own.emissive.max(Vec3::ZERO),
            normal_scale: own.normal_scale,
            occlusion_strength: own.occlusion_strength.clamp(0.0, 1.0),
            alpha_mode: own.alpha_mode,
            alpha_cutoff: own.alpha_cutoff,
            two_sided: own.two_sided,
            translucency: own.translucency.clamp(0.0, 1.0),
            base_color_texture: base_color,
            metallic_roughness_texture: metallic_roughness,
            normal_texture: normal,
            occlusion_texture: occlusion,
            emissive_texture: emissive,
            shader: None,
            max_offset: 1.0,
            params: BTreeMap::new(),
            param_ranges: BTreeMap::new(),
            textures: BTreeMap::new(),
        }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        self.check_values().map_err(|error| error.at(format!("material `{}`", self.name)))
    }

    /// As [`Self::check`], for callers that name the place themselves.
    #[doc(hidden)]
    pub fn check_values(&self) -> Result<()> {
        require_color("base_color", self.base_color.truncate())?;
        require_amount("base_color", self.base_color.w)?;
        require_color("emissive", self.emissive)?;
        require_amount("max_offset", self.max_offset)?;
        for (name, value) in [
            ("metallic", self.metallic),
            ("roughness", self.roughness),
            ("translucency", self.translucency),
            ("occlusion_strength", self.occlusion_strength),
        ] {
            require((0.0..=1.0).contains(&value), name, "0 to 1", value)?;
        }
        require(self.normal_scale.is_finite(), "normal_scale", "finite", self.normal_scale)?;
        require(self.alpha_cutoff.is_finite(), "alpha_cutoff", "finite", self.alpha_cutoff)?;
        for slot in self.standard_textures().into_iter().flatten() {
            let MaterialTexture { texture, uv_set, texture_from_uv } = slot;
            require((*uv_set as usize) < MAX_UV_SETS, "uv_set", "0 to 3", uv_set)?;
            require(texture_from_uv.is_finite(), "texture_from_uv", "finite", texture_from_uv)?;
            require(texture.size()[2] == 1, texture.name(), "2D in this slot", "3D")?;
        }
        self.params.iter().try_for_each(|(name, value)| value.check(name))?;
        for (name, &[min, max]) in &self.param_ranges {
            let ordered = min.is_finite() && max.is_finite() && min < max;
            require(ordered, name, "given a rising range", format_args!("{min} to {max}"))?;
        }
        self.textures.keys().try_for_each(|name| check_identifier("texture", name))
    }
}
