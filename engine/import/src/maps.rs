//! Turns a material's separate maps, as MTL, PLY and FBX name them, into glTF's core textures.

use std::path::{Path, PathBuf};

use glam::Vec3;
use image::imageops::{self, FilterType};
use image::{GrayImage, RgbaImage};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sastrugi_geometry::{AlphaMode, EncodedImage, ModelMaterial, TextureRef};
use sastrugi_image::{Purpose, Samples};

use crate::files::Files;
use crate::{ImageMemo, Read, images};

/// A map of one value.
#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    pub texture: TextureRef,
    /// Red, green, blue or alpha. By default it is the brightness, or for opacity any alpha.
    pub channel: Option<usize>,
    /// The image shows 1 minus the value, as gloss does for roughness.
    pub is_inverted: bool,
}

impl From<TextureRef> for Scalar {
    fn from(texture: TextureRef) -> Self {
        Self { texture, channel: None, is_inverted: false }
    }
}

/// Everything that a scalar map's texels depend on.
type ScalarKey = (u32, Option<usize>, bool);

impl Scalar {
    fn key(self) -> ScalarKey {
        (self.texture.image, self.channel, self.is_inverted)
    }
}

/// A material's maps. Each replaces its factor, which exporters fill with anything beside one.
#[derive(Clone, Copy, Default)]
pub struct Slots {
    pub color: Option<TextureRef>,
    pub opacity: Option<Scalar>,
    pub roughness: Option<Scalar>,
    pub metallic: Option<Scalar>,
    pub normal: Option<TextureRef>,
    /// A normal map or a height map: exporters put either here.
    pub bump: Option<TextureRef>,
    pub occlusion: Option<TextureRef>,
    pub emissive: Option<TextureRef>,
}

/// What a colour map's alpha is for, when the material does not say.
#[derive(Clone, Copy, PartialEq)]
enum Alpha {
    Unused,
    CutOut,
    /// Opacity, or gloss or a mask that a game keeps there.
    Unclear,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Recipe {
    WithAlpha(Option<u32>, ScalarKey),
    RoughnessMetallic([Option<ScalarKey>; 2]),
}

/// The images loaded so far. What is missing or wrong is a warning.
#[derive(Default)]
pub struct Maps {
    images: Vec<EncodedImage>,
    by_path: FxHashMap<(PathBuf, Vec<u8>), Read<u32>>,
    made: FxHashMap<Recipe, Read<u32>>,
}

/// Warns of a failure.
pub fn or_warn<T>(result: Read<T>, files: &mut Files) -> Option<T> {
    result.inspect_err(|cause| files.warn(format!("a texture is left out: {cause}"))).ok()
}

impl Maps {
    /// The index of the image that a file in `folder` names.
    pub fn load(&mut self, folder: &Path, name: &[u8], files: &mut Files) -> Read<u32> {
        let path = (folder.to_owned(), name.to_vec());
        if let Some(known) = self.by_path.get(&path) {
            return known.clone();
        }
        let found = files.read_named(folder, name);
        let image =
            found.and_then(|(_, bytes)| self.add(&String::from_utf8_lossy(name), bytes, files));
        self.by_path.entry(path).or_insert(image).clone()
    }

    /// The index of an image that a model holds. Its folders on its author's machine are dropped.
    pub fn add(&mut self, name: &str, bytes: Vec<u8>, files: &mut Files) -> Read<u32> {
        let name = name.trim_matches('"').rsplit(['/', '\\']).next().unwrap_or_default();
        Ok(self.push(images::checked(name, bytes, files)?))
    }

    fn push(&mut self, image: EncodedImage) -> u32 {
        self.images.push(image);
        self.images.len() as u32 - 1
    }

    /// The materials with their textures, and the images that those use.
    pub fn finish(
        mut self,
        sources: Vec<(ModelMaterial, Slots)>,
        files: &mut Files,
    ) -> (Vec<ModelMaterial>, Vec<EncodedImage>) {
        let slots = || sources.iter().map(|(_, slots)| slots);
        let plain_colors = slots().filter(|it| it.opacity.is_none()).filter_map(|it| it.color);
        let alphas = self.examine(plain_colors, alpha_of, &files.memo);
        let bumps = slots().filter(|it| it.normal.is_none()).filter_map(|it| it.bump);
        let bumps = self.examine(bumps, check_normal_map, &files.memo);

        let mut materials = Vec::with_capacity(sources.len());
        for (mut material, slots) in sources {
            let alpha = slots.color.and_then(|color| alphas.get(&color.image));
            self.set_color(&mut material, &slots, alpha.copied(), files);
            self.set_roughness_metallic(&mut material, &slots, files);
            material.normal_texture = slots.normal.or_else(|| {
                let bump = slots.bump?;
                or_warn(bumps[&bump.image].clone(), files).map(|()| bump)
            });
            material.occlusion_texture = slots.occlusion;
            material.emissive_texture = slots.emissive;
            if slots.emissive.is_some() && material.emissive == Vec3::ZERO {
                material.emissive = Vec3::ONE;
            }
            materials.push(material);
        }
        let images = self.used_by(&mut materials);
        (materials, images)
    }

    /// Looks at each distinct image once, in parallel.
    fn examine<T: Clone + Send + Sync + 'static>(
        &self,
        textures: impl Iterator<Item = TextureRef>,
        look: fn(&EncodedImage) -> T,
        memo: &ImageMemo,
    ) -> FxHashMap<u32, T> {
        let distinct: FxHashSet<u32> = textures.map(|texture| texture.image).collect();
        let recall =
            |index| memo.recall(self.contents(index), |_| 0, || look(&self.images[index as usize]));
        distinct.into_par_iter().map(|index| (index, recall(index))).collect()
    }

    /// An image's name and bytes, which identify it across models.
    fn contents(&self, index: u32) -> (&str, &[u8]) {
        let image = &self.images[index as usize];
        (&image.name, &image.bytes)
    }

    fn set_color(
        &mut self,
        material: &mut ModelMaterial,
        slots: &Slots,
        alpha: Option<Alpha>,
        files: &mut Files,
    ) {
        let masked = slots.opacity.and_then(|opacity| {
            let recipe = Recipe::WithAlpha(slots.color.map(|it| it.image), opacity.key());
            let image = or_warn(self.make(recipe, &files.memo), files)?;
            warn_if_placed_apart(material, slots.color, opacity.texture, files);
            Some(TextureRef { image, ..slots.color.unwrap_or(opacity.texture) })
        });
        if let Some(color) = slots.color {
            material.base_color = Vec3::ONE.extend(material.base_color.w);
            if slots.opacity.is_none() && alpha == Some(Alpha::Unclear) {
                let name = &self.images[color.image as usize].name;
                files.warn(format!(
                    "the alpha of {name} is no cut-out, and no opacity map names it"
                ));
            }
        }
        material.base_color_texture = masked.or(slots.color);
        let of_mask = self.examine(masked.into_iter(), alpha_of, &files.memo);
        let is_partial = of_mask.values().any(|&alpha| alpha == Alpha::Unclear);
        material.alpha_mode = match masked.is_some() || alpha == Some(Alpha::CutOut) {
            _ if material.base_color.w < 1.0 || is_partial => AlphaMode::Blend,
            true => AlphaMode::Mask,
            false => AlphaMode::Opaque,
        };
    }

    fn set_roughness_metallic(
        &mut self,
        material: &mut ModelMaterial,
        slots: &Slots,
        files: &mut Files,
    ) {
        let (roughness, metallic) = (slots.roughness, slots.metallic);
        let Some(first) = roughness.or(metallic) else { return };
        // Such an image is grey or already packed in glTF's channel order, so it needs no conversion.
        let is_ready = roughness == Some(first.texture.into())
            && metallic.map_or(material.metallic == 0.0, |metallic| metallic == first);
        let recipe = Recipe::RoughnessMetallic([roughness, metallic].map(|it| it.map(Scalar::key)));
        let image = if is_ready { Ok(first.texture.image) } else { self.make(recipe, &files.memo) };
        let Some(image) = or_warn(image, files) else { return };
        warn_if_placed_apart(material, metallic.map(|it| it.texture), first.texture, files);
        material.metallic_roughness_texture = Some(TextureRef { image, ..first.texture });
        material.roughness = roughness.map_or(material.roughness, |_| 1.0);
        material.metallic = metallic.map_or(material.metallic, |_| 1.0);
    }

    fn make(&mut self, recipe: Recipe, memo: &ImageMemo) -> Read<u32> {
        if let Some(known) = self.made.get(&recipe) {
            return known.clone();
        }
        let scalar = |(image, channel, is_inverted)| (self.contents(image), channel, is_inverted);
        let bytes_of = |it: &Read<EncodedImage>| it.as_ref().map_or(0, |it| it.bytes.len());
        let image = match recipe {
            Recipe::WithAlpha(Some(color), (mask, None | Some(3), false)) if color == mask => {
                Ok(color)
            }
            Recipe::WithAlpha(color, mask) => {
                let question = ("alpha", color.map(|it| self.contents(it)), scalar(mask));
                memo.recall(question, bytes_of, || self.with_alpha(color, mask))
                    .map(|it| self.push(it))
            }
            Recipe::RoughnessMetallic(maps) => {
                let question = ("packed", maps.map(|map| map.map(scalar)));
                memo.recall(question, bytes_of, || self.packed(maps)).map(|it| self.push(it))
            }
        };
        self.made.entry(recipe).or_insert(image).clone()
    }

    /// A scalar map's values.
    fn plane(&self, (image, channel, is_inverted): ScalarKey, is_opacity: bool) -> Read<GrayImage> {
        let image = images::decode(&self.images[image as usize], Purpose::Data)?;
        let texels = image.into_dynamic().map_err(|cause| cause.to_string())?;
        let rgba = texels.to_rgba8();
        let has_alpha = || rgba.pixels().any(|texel| texel[3] < u8::MAX);
        let mut plane = match channel.or((is_opacity && has_alpha()).then_some(3)) {
            Some(at) => {
                GrayImage::from_fn(rgba.width(), rgba.height(), |x, y| [rgba[(x, y)][at]].into())
            }
            None => texels.into_luma8(),
        };
        if is_inverted {
            imageops::invert(&mut plane);
        }
        Ok(plane)
    }

    /// `color`, or white, with the mask as its alpha.
    fn with_alpha(&self, color: Option<u32>, mask: ScalarKey) -> Read<EncodedImage> {
        let opacity = self.plane(mask, true)?;
        let mut texels = match color {
            Some(color) => {
                let image = images::decode(&self.images[color as usize], Purpose::Color)?;
                image.into_srgb().map_err(|cause| cause.to_string())?.into_rgba8()
            }
            None => RgbaImage::from_pixel(opacity.width(), opacity.height(), [u8::MAX; 4].into()),
        };
        fill(&mut texels, 3, &opacity);
        let name = &self.images[color.unwrap_or(mask.0) as usize].name;
        images::png(name, texels.into())
    }

    /// Roughness in green and metallic in blue. One that has no map is 1.
    fn packed(&self, maps: [Option<ScalarKey>; 2]) -> Read<EncodedImage> {
        let [roughness, metallic] = maps.map(|map| map.map(|it| self.plane(it, false)).transpose());
        let planes = [roughness?, metallic?];
        let sizes = planes.iter().flatten().map(GrayImage::dimensions);
        let (width, height) = sizes.fold((1, 1), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        let mut texels = RgbaImage::from_pixel(width, height, [u8::MAX; 4].into());
        for (channel, plane) in (1..).zip(&planes) {
            plane.iter().for_each(|plane| fill(&mut texels, channel, plane));
        }
        let names = maps.iter().flatten().map(|map| self.images[map.0 as usize].name.as_str());
        let name = names.collect::<Vec<_>>().join(" + ");
        images::png(&name, texels.into())
    }

    /// Drops the images that were only ingredients, and renumbers the rest.
    fn used_by(self, materials: &mut [ModelMaterial]) -> Vec<EncodedImage> {
        let (mut used, mut renumbered) = (Vec::new(), vec![None; self.images.len()]);
        for it in materials {
            for TextureRef { image, .. } in it.standard_textures_mut().into_iter().flatten() {
                *image = *renumbered[*image as usize].get_or_insert_with(|| {
                    used.push(self.images[*image as usize].clone());
                    used.len() as u32 - 1
                });
            }
        }
        used
    }
}

fn warn_if_placed_apart(
    of: &ModelMaterial,
    a: Option<TextureRef>,
    b: TextureRef,
    files: &mut Files,
) {
    if a.is_some_and(|a| (a.uv_set, a.texture_from_uv) != (b.uv_set, b.texture_from_uv)) {
        let name = crate::files::quoted(&of.name);
        files
            .warn(format!("two maps of the material {name} become one, and lie as the first does"));
    }
}

/// Stretches `plane` over one channel.
fn fill(texels: &mut RgbaImage, channel: usize, plane: &GrayImage) {
    let plane = imageops::resize(plane, texels.width(), texels.height(), FilterType::Triangle);
    texels.pixels_mut().zip(plane.pixels()).for_each(|(to, from)| to[channel] = from[0]);
}

/// A cut-out has both solid and clear texels, and little between.
fn alpha_of(image: &EncodedImage) -> Alpha {
    let header = sastrugi_image::portable(&image.bytes).and_then(Result::ok);
    let decoded = header.filter(|it| it.has_alpha).map(|_| images::decode(image, Purpose::Data));
    let Some(Ok(decoded)) = decoded else { return Alpha::Unused };
    // A histogram of alpha, by its upper four bits.
    let mut counts = [0_usize; 16];
    let last = decoded.channels - 1;
    match &decoded.samples {
        Samples::U8(all) => {
            all.chunks(last + 1).for_each(|it| counts[usize::from(it[last] >> 4)] += 1)
        }
        Samples::U16(all) => {
            all.chunks(last + 1).for_each(|it| counts[usize::from(it[last] >> 12)] += 1)
        }
        _ => {}
    }
    let (clear, solid, all) = (counts[0], counts[15], counts.iter().sum::<usize>());
    match clear + solid {
        // Some programs leave the channel at zero.
        _ if solid == all || clear == all => Alpha::Unused,
        ends if clear > 0 && solid > 0 && 2 * ends >= all => Alpha::CutOut,
        _ => Alpha::Unclear,
    }
}

/// Normal maps are mostly blue, and height maps grey.
fn check_normal_map(image: &EncodedImage) -> Read<()> {
    let decoded = images::decode(image, Purpose::Data)?.into_dynamic();
    let texels = decoded.map_err(|cause| cause.to_string())?.into_rgb8();
    let blue = texels.pixels().filter(|texel| texel[2] > texel[0].saturating_add(32)).count();
    match blue * 2 > texels.pixels().len() {
        true => Ok(()),
        false => Err(format!("{} is a height map; only normal maps are read", image.name)),
    }
}
