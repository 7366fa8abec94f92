//! The materials that primitives use, and their images.

use glam::{Affine2, Vec3, Vec4};
use gltf::json::material::AlphaMode as SourceAlpha;
use gltf::json::texture::{Info, MagFilter, MinFilter, WrappingMode};
use gltf::json::validation::Checked::{self, Valid};
use gltf::json::{Material, Root};
use sastrugi_geometry::{
    AlphaMode, EncodedImage, Filter, MAX_UV_SETS, ModelMaterial, Sampler, TextureRef, Wrap,
};
use sastrugi_geometry::{FACTORS, Factor, FactorKind, GltfProperty, TEXTURE_SLOTS};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::accessors::{self, Buffers};
use super::document::{cosmetic, extension, typed};
use super::item;
use crate::files::Files;
use crate::{Read, images};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Transform {
    offset: [f32; 2],
    rotation: f32,
    scale: Option<[f32; 2]>,
    tex_coord: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EmissiveStrength {
    emissive_strength: Option<f32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SpecularGlossiness {
    diffuse_factor: Option<[f32; 4]>,
    diffuse_texture: Option<Info>,
    specular_glossiness_texture: Option<Info>,
    glossiness_factor: Option<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DiffuseTransmission {
    diffuse_transmission_color_factor: Option<[f32; 3]>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize)]
struct OtherSource {
    source: usize,
}

/// A material's reference to a texture: its index, UV set and extensions.
type Use<'a> = (usize, u32, Option<&'a Map<String, Value>>);

/// The crate's three kinds of reference have these fields, and no common type.
macro_rules! texture_use {
    ($info:expr) => {
        $info
            .as_ref()
            .map(|i| (i.index.value(), i.tex_coord, i.extensions.as_ref().map(|e| &e.others)))
    };
}

/// Converts materials and loads images as they are first used.
pub struct Materials<'a> {
    root: &'a Root,
    buffers: &'a Buffers<'a>,
    /// For each of the file's materials and then its default, the index in `materials`.
    material_indices: Vec<Option<u32>>,
    image_indices: Vec<Option<u32>>,
    materials: Vec<ModelMaterial>,
    images: Vec<EncodedImage>,
}

impl<'a> Materials<'a> {
    pub fn new(root: &'a Root, buffers: &'a Buffers<'a>) -> Self {
        Self {
            root,
            buffers,
            material_indices: vec![None; root.materials.len() + 1],
            image_indices: vec![None; root.images.len()],
            materials: Vec::new(),
            images: Vec::new(),
        }
    }

    pub fn finish(self) -> (Vec<ModelMaterial>, Vec<EncodedImage>) {
        (self.materials, self.images)
    }

    /// The model's index for one of the file's materials, or for none.
    pub fn index(&mut self, source: Option<usize>, files: &mut Files) -> u32 {
        let found = source.map(|index| item(&self.root.materials, index, "materials")).transpose();
        let found = found.inspect_err(|cause| files.warn(format!("{cause}; its faces are plain")));
        let found = found.ok().flatten();
        let slot = source.filter(|_| found.is_some()).unwrap_or(self.root.materials.len());
        if let Some(index) = self.material_indices[slot] {
            return index;
        }
        let material = match found {
            Some(source) => self.convert(source, files),
            // The specification's default is a rough metal, which authors rarely intend.
            None => ModelMaterial { base_color: Vec4::ONE, ..ModelMaterial::default() },
        };
        self.materials.push(material);
        *self.material_indices[slot].insert(self.materials.len() as u32 - 1)
    }

    fn convert(&mut self, source: &Material, files: &mut Files) -> ModelMaterial {
        let all = source.extensions.as_ref().map(|extensions| &extensions.others);
        let strength: Option<EmissiveStrength> =
            cosmetic(all, "KHR_materials_emissive_strength", files);
        let strength = strength.and_then(|s| s.emissive_strength).unwrap_or(1.0).clamp(0.0, 1e30);
        let thin: DiffuseTransmission =
            cosmetic(all, "KHR_materials_diffuse_transmission", files).unwrap_or_default();
        if thin.rest.keys().any(|key| key.ends_with("Texture"))
            || thin.diffuse_transmission_color_factor.is_some_and(|it| it != [1.0; 3])
        {
            files
                .warn("the colour and textures of KHR_materials_diffuse_transmission are left out");
        }
        let older: Option<SpecularGlossiness> =
            cosmetic(all, "KHR_materials_pbrSpecularGlossiness", files);
        let pbr = &source.pbr_metallic_roughness;
        let share = |value: f32| value.clamp(0.0, 1.0);
        let mut extended = ModelMaterial::default();
        read_factors(&mut extended, all, files);
        for (slot, to) in TEXTURE_SLOTS.iter().zip(extended.standard_textures_mut()) {
            let info = property(all, slot.gltf, files, typed::<Info>);
            *to = self.optional_texture(texture_use!(info), files);
        }
        let mut texture = |used: Option<Use>| self.optional_texture(used, files);
        let mut material = ModelMaterial {
            name: source.name.clone().unwrap_or_default(),
            base_color: Vec4::from(pbr.base_color_factor.0).map(share),
            metallic: share(pbr.metallic_factor.0),
            roughness: share(pbr.roughness_factor.0),
            emissive: Vec3::from(source.emissive_factor.0).map(|c| c.clamp(0.0, 1e8)) * strength,
            normal_scale: source.normal_texture.as_ref().map_or(1.0, |t| t.scale.clamp(-1e8, 1e8)),
            occlusion_strength: source
                .occlusion_texture
                .as_ref()
                .map_or(1.0, |t| share(t.strength.0)),
            alpha_mode: match source.alpha_mode {
                Valid(SourceAlpha::Mask) => AlphaMode::Mask,
                Valid(SourceAlpha::Blend) => AlphaMode::Blend,
                _ => AlphaMode::Opaque,
            },
            alpha_cutoff: source.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0.clamp(0.0, 2.0)),
            two_sided: source.double_sided,
            base_color_texture: texture(texture_use!(pbr.base_color_texture)),
            metallic_roughness_texture: texture(texture_use!(pbr.metallic_roughness_texture)),
            normal_texture: texture(texture_use!(source.normal_texture)),
            occlusion_texture: texture(texture_use!(source.occlusion_texture)),
            emissive_texture: texture(texture_use!(source.emissive_texture)),
            ..extended
        };
        if let Some(older) = older {
            // The glossiness texture is not read, and the factor alone would often give a mirror.
            let mapped = if older.specular_glossiness_texture.is_some() { 0.5 } else { 1.0 };
            material.base_color = older.diffuse_factor.map_or(Vec4::ONE, Vec4::from).map(share);
            material.base_color_texture = texture(texture_use!(older.diffuse_texture));
            material.metallic = 0.0;
            material.roughness = 1.0 - share(older.glossiness_factor.unwrap_or(1.0)) * mapped;
            material.metallic_roughness_texture = None;
            files.warn("specular-glossiness materials are approximated by their diffuse colour");
        }
        material
    }

    fn optional_texture(&mut self, used: Option<Use>, files: &mut Files) -> Option<TextureRef> {
        let texture = self.texture(used?, files);
        texture.inspect_err(|cause| files.warn(format!("a texture is left out: {cause}"))).ok()
    }

    fn texture(&mut self, (index, uv_set, all): Use, files: &mut Files) -> Read<TextureRef> {
        let texture = item(&self.root.textures, index, "textures")?;
        let transform: Transform = extension(all, "KHR_texture_transform")?.unwrap_or_default();
        let uv_set = transform.tex_coord.unwrap_or(uv_set);
        if uv_set as usize >= MAX_UV_SETS {
            return Err(format!("textures[{index}] is read with UV set {uv_set}"));
        }
        // The angle is counter-clockwise on the image, where V points down.
        let texture_from_uv = Affine2::from_scale_angle_translation(
            transform.scale.unwrap_or([1.0; 2]).into(),
            -transform.rotation,
            transform.offset.into(),
        );
        if !texture_from_uv.is_finite() {
            return Err(format!("textures[{index}] has a transform that is not finite"));
        }
        let all = texture.extensions.as_ref().map(|extensions| &extensions.others);
        let other = |name| extension::<OtherSource>(all, name).map(|e| e.map(|e| e.source));
        // The crate reads a missing source as the largest index.
        let own = Some(texture.source.value()).filter(|&source| source != u32::MAX as usize);
        // Try each source in turn, since exports often ship only one. The lossy GPU formats come last.
        let mut image = Err(format!("textures[{index}] has no image"));
        for source in [
            other("EXT_texture_webp")?,
            own,
            other("KHR_texture_basisu")?,
            other("MSFT_texture_dds")?,
        ] {
            image = image.or_else(|cause| self.image(source.ok_or(cause)?, files));
        }
        let image = image?;
        let sampler = texture.sampler.map(|s| item(&self.root.samplers, s.value(), "samplers"));
        let sampler = sampler.transpose()?.map(convert_sampler).unwrap_or_default();
        Ok(TextureRef { image, sampler, uv_set, texture_from_uv })
    }

    fn image(&mut self, index: usize, files: &mut Files) -> Read<u32> {
        let image = item(&self.root.images, index, "images")?;
        if let Some(known) = self.image_indices[index] {
            return Ok(known);
        }
        let file_name = image.uri.clone().filter(|uri| !uri.starts_with("data:"));
        let name = file_name.unwrap_or_else(|| format!("images[{index}]"));
        let bytes = match (&image.uri, image.buffer_view) {
            (_, Some(view)) => self.buffers.view(view.value())?.to_vec(),
            (Some(uri), None) => accessors::resolve(uri, files)?,
            (None, None) => return Err(format!("{name} has no data")),
        };
        self.images.push(images::checked(&name, bytes, files)?);
        Ok(*self.image_indices[index].insert(self.images.len() as u32 - 1))
    }
}

/// Reads a property from a material's extensions. One that is not valid is left out with a warning.
fn property<T>(
    all: Option<&Map<String, Value>>,
    place: Option<GltfProperty>,
    files: &mut Files,
    read: impl FnOnce(&Value) -> Read<T>,
) -> Option<T> {
    let GltfProperty { extension, path } = place?;
    let value = read(all?.get(extension)?.pointer(&format!("/{path}"))?);
    value
        .inspect_err(|cause| files.warn(format!("{extension}: {path}: {cause}; it is left out")))
        .ok()
}

/// Sets the factors that the material table places in extensions.
fn read_factors(to: &mut ModelMaterial, all: Option<&Map<String, Value>>, files: &mut Files) {
    let read = |factor: &Factor, value: &Value| match factor.kind {
        FactorKind::Number(..) => typed::<f32>(value).map(Vec4::splat),
        _ => typed::<[f32; 3]>(value).map(|color| Vec3::from(color).extend(1.0)),
    };
    let mut values = to.factors();
    for (factor, value) in FACTORS.iter().zip(&mut values) {
        let given = property(all, factor.gltf, files, |value| read(factor, value));
        *value = given.map_or(*value, |given| factor.clamp(given));
    }
    to.set_factors(values);
}

fn convert_sampler(source: &gltf::json::texture::Sampler) -> Sampler {
    use Filter::{Linear, Nearest};
    let wrap = |mode: Checked<WrappingMode>| match mode {
        Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let (min, mip) = match source.min_filter {
        Some(Valid(MinFilter::Nearest)) => (Nearest, None),
        Some(Valid(MinFilter::Linear)) => (Linear, None),
        Some(Valid(MinFilter::NearestMipmapNearest)) => (Nearest, Some(Nearest)),
        Some(Valid(MinFilter::LinearMipmapNearest)) => (Linear, Some(Nearest)),
        Some(Valid(MinFilter::NearestMipmapLinear)) => (Nearest, Some(Linear)),
        _ => (Linear, Some(Linear)),
    };
    let mag = if source.mag_filter == Some(Valid(MagFilter::Nearest)) { Nearest } else { Linear };
    Sampler { wrap: [wrap(source.wrap_s), wrap(source.wrap_t)], mag, min, mip }
}
