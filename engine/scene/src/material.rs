//! What a surface looks like, and the hooks that move it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4};
use rayon::prelude::*;
use sastrugi_geometry::{AlphaMode, CookedModel, MAX_UV_SETS, ModelMaterial, TextureRef};
use sastrugi_geometry::{FACTORS, Factor, SLOT_COUNT, TEXTURE_SLOTS};
use sastrugi_geometry::{material_accessors, with_material_fields};

use crate::error::require;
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

macro_rules! material {
    (
        factors { $($(#[$a:meta])* $factor:ident: $type:ident = $default:expr, $about:expr;)* }
        textures { $($(#[$b:meta])* $texture:ident: $slot:expr;)* }
    ) => {
        /// glTF's metallic-roughness model, in which each factor multiplies its texture, plus hooks.
        ///
        /// The default is light grey matte paint.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct Material {
            /// For reports, messages and captures; may be empty or repeat.
            pub name: String,
            $($(#[$a])* pub $factor: $type,)*
            $($(#[$b])* pub $texture: Option<MaterialTexture>,)*
            /// The hooks.
            pub shader: Option<Shader>,
            /// What hooks read as `params.NAME`.
            pub params: BTreeMap<String, Param>,
            /// The ends of a parameter's slider in the viewer. They do not limit its value.
            pub param_ranges: BTreeMap<String, [f32; 2]>,
            /// What hooks read as `textures.NAME`.
            pub textures: BTreeMap<String, Texture>,
        }

        impl Default for Material {
            fn default() -> Self {
                Self {
                    name: String::new(),
                    $($factor: $default.into(),)*
                    $($texture: None,)*
                    shader: None,
                    params: BTreeMap::new(),
                    param_ranges: BTreeMap::new(),
                    textures: BTreeMap::new(),
                }
            }
        }

        impl Material {
            material_accessors!(MaterialTexture, [$($factor)*], [$($texture)*]);
        }
    };
}
with_material_fields!(material);

/// A model material's textures, each with the colour space of its slot.
fn references(material: &ModelMaterial) -> [Option<(TextureRef, ColorSpace)>; SLOT_COUNT] {
    let textures = material.standard_textures();
    std::array::from_fn(|slot| Some((*textures[slot]?, Material::color_space_of_slot(slot))))
}

fn check_factor(factor: &Factor, value: Vec4) -> Result<()> {
    let (components, [min, max]) = (&value.to_array()[..factor.width], factor.range());
    if components.iter().all(|component| (min..=max).contains(component)) {
        return Ok(());
    }
    let rule = match (min, max) {
        (f32::MIN, f32::MAX) => "finite".into(),
        (_, f32::MAX) => format!("finite and at least {min}"),
        _ => format!("{min} to {max}"),
    };
    match components {
        [number] => require(false, factor.key, &rule, number),
        _ => require(false, factor.key, &rule, format_args!("{components:?}")),
    }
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

    /// How the images in one of the standard slots are usually encoded.
    #[doc(hidden)]
    pub fn color_space_of_slot(slot: usize) -> ColorSpace {
        if TEXTURE_SLOTS[slot].is_color { ColorSpace::Srgb } else { ColorSpace::Linear }
    }

    /// Each use of an image by a model's materials, with its colour space.
    #[doc(hidden)]
    pub fn image_uses(model: &CookedModel) -> impl Iterator<Item = (TextureRef, ColorSpace)> {
        model.materials.iter().flat_map(references).flatten()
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
        let convert = |own: &ModelMaterial| {
            let (mut material, values) = (Self::new(&own.name), own.factors());
            material.set_factors(std::array::from_fn(|at| FACTORS[at].clamp(values[at])));
            let slots = material.standard_textures_mut().into_iter().zip(references(own));
            slots.for_each(|(slot, reference)| *slot = resolve(reference));
            material
        };
        model.materials.iter().map(convert).collect()
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        self.check_values().map_err(|error| error.at(format!("material `{}`", self.name)))
    }

    /// As [`Self::check`], for callers that name the place themselves.
    #[doc(hidden)]
    pub fn check_values(&self) -> Result<()> {
        FACTORS.iter().zip(self.factors()).try_for_each(|(it, value)| check_factor(it, value))?;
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
