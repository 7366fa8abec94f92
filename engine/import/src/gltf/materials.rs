//! The materials that primitives use, and their images.

use std::collections::BTreeMap;

use glam::{Vec3, Vec4};
use gltf::json::material::AlphaMode as SourceAlpha;
use gltf::json::mesh::Primitive;
use gltf::json::texture::{Info, MagFilter, MinFilter, WrappingMode};
use gltf::json::validation::Checked::{self, Valid};
use gltf::json::{Material, Root};
use sastrugi_geometry::animation::Property;
use sastrugi_geometry::{
    AlphaMode, EncodedImage, Filter, MAX_UV_SETS, ModelMaterial, Sampler, TextureRef, Wrap,
};
use sastrugi_geometry::{FACTORS, Factor, FactorKind, GltfProperty, TEXTURE_SLOTS, Variant};
use sastrugi_image::Purpose;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::accessors::{self, Buffers};
use super::document::{cosmetic, extension, typed};
use super::{item, variants};
use crate::files::Files;
use crate::maps::or_warn;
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
    specular_factor: Option<[f32; 3]>,
    glossiness_factor: Option<f32>,
    specular_glossiness_texture: Option<Info>,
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
    /// The index in `materials` of one of the file's materials, or of its default, with what variants
    /// put in its place.
    material_indices: BTreeMap<(Option<usize>, variants::Mappings), u32>,
    image_indices: Vec<Option<u32>>,
    /// By the image whose alpha is gloss, and the bits of its factor.
    roughness_images: BTreeMap<(u32, u32), Read<Option<u32>>>,
    materials: Vec<ModelMaterial>,
    variants: Vec<Variant>,
    images: Vec<EncodedImage>,
}

impl<'a> Materials<'a> {
    pub fn new(root: &'a Root, buffers: &'a Buffers<'a>, files: &mut Files) -> Self {
        Self {
            root,
            buffers,
            material_indices: BTreeMap::new(),
            image_indices: vec![None; root.images.len()],
            roughness_images: BTreeMap::new(),
            materials: Vec::new(),
            variants: variants::declared(root, files),
            images: Vec::new(),
        }
    }

    pub fn finish(self) -> (Vec<ModelMaterial>, Vec<Variant>, Vec<EncodedImage>) {
        (self.materials, self.variants, self.images)
    }

    /// The model's materials that were made from one of the file's, with their indices.
    pub fn copies_of(&self, source: usize) -> Vec<(u32, &ModelMaterial)> {
        let made = self.material_indices.iter().filter(|((own, _), _)| *own == Some(source));
        made.map(|(_, &index)| (index, &self.materials[index as usize])).collect()
    }

    /// The model's index for a primitive's material. Primitives that variants treat differently get
    /// different ones.
    pub fn slot(&mut self, primitive: &Primitive, files: &mut Files) -> u32 {
        let own = primitive.material.map(|material| material.value());
        let mappings = variants::mappings(primitive, self.variants.len(), files);
        let count = self.materials.len();
        let slot = self.index(own, mappings.clone(), files);
        if self.materials.len() > count && !mappings.is_empty() {
            let others = mappings.into_iter().map(|(variant, source)| (variant, Some(source)));
            for (variant, source) in [(0, own)].into_iter().chain(others) {
                let material = self.index(source, variants::Mappings::new(), files);
                self.variants[variant].materials.insert(slot, material);
            }
        }
        slot
    }

    fn index(
        &mut self,
        source: Option<usize>,
        mappings: variants::Mappings,
        files: &mut Files,
    ) -> u32 {
        let found = source.map(|index| item(&self.root.materials, index, "materials")).transpose();
        let found = found.inspect_err(|cause| files.warn(format!("{cause}; its faces are plain")));
        let found = found.ok().flatten();
        let key = (source.filter(|_| found.is_some()), mappings);
        if let Some(&index) = self.material_indices.get(&key) {
            return index;
        }
        let material = match found {
            Some(source) => self.convert(source, files),
            // The specification's default is a rough metal, which authors rarely intend.
            None => ModelMaterial { base_color: Vec4::ONE, ..ModelMaterial::default() },
        };
        self.materials.push(material);
        *self.material_indices.entry(key).or_insert(self.materials.len() as u32 - 1)
    }

    fn convert(&mut self, source: &Material, files: &mut Files) -> ModelMaterial {
        let all = source.extensions.as_ref().map(|extensions| &extensions.others);
        let strength: Option<EmissiveStrength> =
            cosmetic(all, "KHR_materials_emissive_strength", files);
        let strength = strength.and_then(|s| s.emissive_strength).unwrap_or(1.0).clamp(0.0, 1e30);
        let older: Option<SpecularGlossiness> =
            cosmetic(all, "KHR_materials_pbrSpecularGlossiness", files);
        // Beside specular-glossiness it is only a fallback, whose images need not be loaded.
        let unused = Default::default();
        let pbr = if older.is_some() { &unused } else { &source.pbr_metallic_roughness };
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
            self.set_specular_glossiness(&mut material, &older, files);
        }
        if material.unlit {
            // It is part of the fallback for programs that lack the extension.
            (material.emissive, material.emissive_texture) = (Vec3::ZERO, None);
        }
        material
    }

    /// That model is a dielectric whose reflectance head on is given as a colour, which an `ior` of 0
    /// expresses without loss.
    fn set_specular_glossiness(
        &mut self,
        material: &mut ModelMaterial,
        source: &SpecularGlossiness,
        files: &mut Files,
    ) {
        let gloss = source.glossiness_factor.map_or(1.0, share);
        let specular =
            self.optional_texture(texture_use!(source.specular_glossiness_texture), files);
        let roughness = specular.and_then(|texture| {
            let image = or_warn(self.roughness_image(texture.image, gloss, files), files)??;
            Some(TextureRef { image, ..texture })
        });
        material.base_color = source.diffuse_factor.map_or(Vec4::ONE, Vec4::from).map(share);
        material.base_color_texture =
            self.optional_texture(texture_use!(source.diffuse_texture), files);
        (material.metallic, material.ior) = (0.0, 0.0);
        material.specular_color = source.specular_factor.map_or(Vec3::ONE, Vec3::from).map(share);
        material.specular_color_texture = specular;
        material.roughness = if roughness.is_some() { 1.0 } else { 1.0 - gloss };
        material.metallic_roughness_texture = roughness;
    }

    /// A grey image of 1 - `gloss` × alpha. `None` if alpha is 1 everywhere.
    fn roughness_image(&mut self, image: u32, gloss: f32, files: &mut Files) -> Read<Option<u32>> {
        let key = (image, gloss.to_bits());
        if let Some(known) = self.roughness_images.get(&key) {
            return known.clone();
        }
        let source = &self.images[image as usize];
        let make = || -> Read<Option<EncodedImage>> {
            let texels = images::decode(source, Purpose::Data)?.into_dynamic();
            let mut texels = texels.map_err(|cause| cause.to_string())?.into_rgba8();
            if texels.pixels().all(|texel| texel[3] == u8::MAX) {
                return Ok(None);
            }
            for texel in texels.pixels_mut() {
                let rough = u8::MAX - (gloss * f32::from(texel[3])).round() as u8;
                texel.0 = [rough, rough, rough, u8::MAX];
            }
            images::png(&format!("{}, as roughness", source.name), texels.into()).map(Some)
        };
        let bytes_of =
            |it: &Read<Option<EncodedImage>>| it.iter().flatten().map(|it| it.bytes.len()).sum();
        let made = files.memo.recall((&source.name, &source.bytes, key.1), bytes_of, make);
        let index = made.map(|made| {
            self.images.push(made?);
            Some(self.images.len() as u32 - 1)
        });
        self.roughness_images.entry(key).or_insert(index).clone()
    }

    fn optional_texture(&mut self, used: Option<Use>, files: &mut Files) -> Option<TextureRef> {
        or_warn(self.texture(used?, files), files)
    }

    fn texture(&mut self, (index, uv_set, all): Use, files: &mut Files) -> Read<TextureRef> {
        let texture = item(&self.root.textures, index, "textures")?;
        let transform: Transform = extension(all, "KHR_texture_transform")?.unwrap_or_default();
        let uv_set = transform.tex_coord.unwrap_or(uv_set);
        if uv_set as usize >= MAX_UV_SETS {
            return Err(format!("textures[{index}] is read with UV set {uv_set}"));
        }
        let ([x, y], [width, height]) = (transform.offset, transform.scale.unwrap_or([1.0; 2]));
        let texture_from_uv = Property::texture_from_uv(&[x, y, transform.rotation, width, height]);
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

fn share(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

/// Reads a property from a material's extensions. One that is not valid is left out with a warning.
fn property<T>(
    all: Option<&Map<String, Value>>,
    place: Option<GltfProperty>,
    files: &mut Files,
    read: impl FnOnce(&Value) -> Read<T>,
) -> Option<T> {
    let GltfProperty { extension, path } = place?;
    let value = read(path.split_terminator('/').try_fold(all?.get(extension)?, Value::get)?);
    value
        .inspect_err(|cause| files.warn(format!("{extension}: {path}: {cause}; it is left out")))
        .ok()
}

/// Sets the factors that the material table places in extensions.
fn read_factors(to: &mut ModelMaterial, all: Option<&Map<String, Value>>, files: &mut Files) {
    let read = |factor: &Factor, value: &Value| match factor.kind {
        FactorKind::Flag => Ok(Vec4::ONE),
        FactorKind::Number(..) => typed::<f32>(value).map(|it| Vec4::splat(it * factor.gltf_unit)),
        _ => typed::<[f32; 3]>(value).map(|color| Vec3::from(color).extend(1.0)),
    };
    let mut values = to.factors();
    let mut stated = Vec::new();
    for (factor, value) in FACTORS.iter().zip(&mut values) {
        if let Some(given) = property(all, factor.gltf, files, |value| read(factor, value)) {
            *value = factor.clamp(given);
            stated.push(factor.key);
        }
    }
    to.set_factors(values);

    // Two of glTF's defaults are not ours. This distance is infinite there.
    if !stated.contains(&"attenuation_distance") {
        to.attenuation_color = Vec3::ONE;
    }
    // And this colour is white, where our black takes the base colour.
    if to.translucency > 0.0 && to.translucency_color == Vec3::ZERO {
        let is_black = stated.contains(&"translucency_color");
        to.translucency_color = Vec3::splat(if is_black { 1e-6 } else { 1.0 });
    }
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
