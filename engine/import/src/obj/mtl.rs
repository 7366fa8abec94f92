//! MTL libraries, turned into metallic-roughness materials.

use std::path::{Path, PathBuf};

use glam::{Affine2, DVec3, Vec2, Vec3};
use image::imageops::{self, FilterType};
use sastrugi_geometry::{AlphaMode, EncodedImage, ModelMaterial, TextureRef, Wrap};

use super::keyword;
use crate::files::{self, Files};
use crate::{Read, images};

/// The materials called `names`, and their images. What is missing or wrong is a warning.
pub fn read(
    libraries: &[String],
    names: &[String],
    plain: &ModelMaterial,
    files: &mut Files,
) -> (Vec<ModelMaterial>, Vec<EncodedImage>) {
    let mut defined = Vec::new();
    let mut complete = true;
    for library in libraries {
        for (path, bytes) in
            find(library, files).inspect_err(|_| complete = false).unwrap_or_default()
        {
            let folder = path.parent().unwrap_or(Path::new(""));
            let materials = parse(&path, &files::text(&bytes), files);
            defined.extend(materials.into_iter().map(|material| (material, folder.to_owned())));
        }
    }
    let mut maps = Maps { files, folder: PathBuf::new(), paths: Vec::new(), images: Vec::new() };
    let materials = names.iter().map(|name| {
        let plain = ModelMaterial { name: name.clone(), ..plain.clone() };
        let Some((source, folder)) = defined.iter().rfind(|(source, _)| source.name == *name)
        else {
            if complete && !name.is_empty() {
                maps.files.warn(format!("no library defines the material {}", files::quoted(name)));
            }
            return plain;
        };
        maps.folder.clone_from(folder);
        convert(source, plain, &mut maps)
    });
    (materials.collect(), maps.images)
}

/// The format separates several names by spaces, but a single name with spaces is more common.
fn find(names: &str, files: &mut Files) -> Read<Vec<(PathBuf, Vec<u8>)>> {
    let folder = files.folder();
    let found = files.read_named(&folder, names).map(|one| vec![one]).or_else(|error| {
        let each = names.split_whitespace().map(|name| files.read_named(&folder, name));
        each.collect::<Read<_>>().map_err(|_| error)
    });
    found.inspect_err(|cause| files.warn(format!("materials are left plain: {cause}")))
}

/// Gives tobj only the statements that are used, in the one spelling that it takes.
fn parse(path: &Path, text: &str, files: &mut Files) -> Vec<tobj::Material> {
    let mut tidy = String::new();
    for (number, line) in files::lines(text) {
        let (word, rest) = keyword(line);
        let (word, count) = match word.to_ascii_lowercase().as_str() {
            "newmtl" => ("newmtl", 0),
            "kd" => ("Kd", 3),
            "ke" => ("Ke", 3),
            "ns" => ("Ns", 1),
            "d" => ("d", 1),
            "pr" => ("Pr", 1),
            "pm" => ("Pm", 1),
            "map_kd" => ("map_Kd", 0),
            "map_ke" => ("map_Ke", 0),
            "map_d" => ("map_d", 0),
            "norm" | "bump" | "map_bump" => ("bump", 0),
            _ => continue,
        };
        // One number stands for a grey.
        let numbers = rest.split_whitespace().take_while(|word| !word.starts_with('#'));
        let numbers: Vec<&str> = numbers.cycle().take(count).collect();
        let bad = numbers.iter().find_map(|word| files::number(word).err());
        if let Some(cause) = bad.or((numbers.len() < count).then(|| "it has no value".into())) {
            files.warn(format!("{}, line {number} is ignored: {cause}", path.display()));
        } else if !rest.is_empty() {
            let value = if count == 0 { rest.into() } else { numbers.join(" ") };
            tidy.extend([word, " ", &value, "\n"]);
        }
    }
    let parsed = tobj::load_mtl_buf(&mut tidy.as_bytes());
    parsed.inspect_err(|e| files.warn(format!("{}: {e}", path.display()))).unwrap_or_default().0
}

fn convert(source: &tobj::Material, plain: ModelMaterial, maps: &mut Maps) -> ModelMaterial {
    let color = |rgb: [f64; 3]| DVec3::from(rgb).as_vec3().clamp(Vec3::ZERO, Vec3::MAX);
    let share = |value: f64| value.clamp(0.0, 1.0) as f32;
    let extra = |word: &str| source.unknown_param.get(word)?.parse().ok().map(share);
    // The GGX lobe as wide as a Blinn-Phong lobe with this exponent.
    let from_exponent = |exponent: f64| share((2.0 / (exponent.max(0.0) + 2.0)).powf(0.25));
    let alpha = source.dissolve.map_or(1.0, share);

    let mut base = maps.load(source.diffuse_texture.as_ref());
    // Exporters fill Kd with grey or black where a map stands in for it.
    let diffuse = if base.is_some() { Some(Vec3::ONE) } else { source.diffuse.map(color) };
    let mask = maps.load(source.dissolve_texture.as_ref());
    if let Some(mask) = mask {
        base = maps.or_warn(|maps| maps.with_alpha(base, mask)).or(base);
    }
    let glow = maps.load(source.unknown_param.get("map_Ke"));
    let emissive = source.emissive.map(color).filter(|&color| color != Vec3::ZERO);
    let bump = maps.load(source.normal_texture.as_ref());
    ModelMaterial {
        base_color: diffuse.unwrap_or(plain.base_color.truncate()).min(Vec3::ONE).extend(alpha),
        metallic: extra("Pm").unwrap_or(plain.metallic),
        roughness: extra("Pr").or(source.shininess.map(from_exponent)).unwrap_or(plain.roughness),
        emissive: emissive.unwrap_or(if glow.is_some() { Vec3::ONE } else { Vec3::ZERO }),
        alpha_mode: match mask {
            _ if alpha < 1.0 => AlphaMode::Blend,
            Some(_) => AlphaMode::Mask,
            None => AlphaMode::Opaque,
        },
        two_sided: mask.is_some(),
        base_color_texture: base,
        emissive_texture: glow,
        normal_texture: bump.and_then(|bump| maps.or_warn(|maps| maps.as_normal_map(bump))),
        ..plain
    }
}

/// The images loaded so far.
struct Maps<'a> {
    files: &'a mut Files,
    /// The current library's.
    folder: PathBuf,
    paths: Vec<(PathBuf, u32)>,
    images: Vec<EncodedImage>,
}

impl Maps<'_> {
    fn or_warn(&mut self, make: impl FnOnce(&mut Self) -> Read<TextureRef>) -> Option<TextureRef> {
        make(self).inspect_err(|e| self.files.warn(format!("a texture is left out: {e}"))).ok()
    }

    fn add(&mut self, image: EncodedImage) -> u32 {
        self.images.push(image);
        self.images.len() as u32 - 1
    }

    fn load(&mut self, statement: Option<&String>) -> Option<TextureRef> {
        let (texture, name) = options(statement?);
        self.or_warn(|maps| {
            let path = maps.folder.join(name);
            if let Some(&(_, image)) = maps.paths.iter().find(|(known, _)| *known == path) {
                return Ok(TextureRef { image, ..texture });
            }
            let (_, bytes) = maps.files.read_named(&maps.folder, name)?;
            let image = images::checked(name.trim_matches('"'), bytes, maps.files)?;
            let image = maps.add(image);
            maps.paths.push((path, image));
            Ok(TextureRef { image, ..texture })
        })
    }

    /// `base`, or white, with `mask`'s alpha channel, or its brightness if that is all opaque.
    fn with_alpha(&mut self, base: Option<TextureRef>, mask: TextureRef) -> Read<TextureRef> {
        if base.is_some_and(|base| base.image == mask.image) {
            return Ok(mask);
        }
        let source = &self.images[mask.image as usize];
        let opacity = images::decode(source)?.into_luma_alpha8();
        let channel = usize::from(opacity.pixels().any(|pixel| pixel[1] < 255));
        let mut colors = match base {
            Some(base) => images::decode(&self.images[base.image as usize])?.into_rgba8(),
            None => {
                image::RgbaImage::from_pixel(opacity.width(), opacity.height(), [255; 4].into())
            }
        };
        let opacity =
            imageops::resize(&opacity, colors.width(), colors.height(), FilterType::Triangle);
        colors.pixels_mut().zip(opacity.pixels()).for_each(|(to, from)| to[3] = from[channel]);
        let image = self.add(images::png(&source.name, &colors.into())?);
        Ok(TextureRef { image, ..base.unwrap_or(mask) })
    }

    /// `bump` names normal maps and height maps alike. Only the former are mostly blue.
    fn as_normal_map(&mut self, bump: TextureRef) -> Read<TextureRef> {
        let image = &self.images[bump.image as usize];
        let texels = images::decode(image)?.into_rgb8();
        let blue = texels.pixels().filter(|texel| texel[2] > texel[0].saturating_add(32)).count();
        match blue * 2 > texels.pixels().len() {
            true => Ok(bump),
            false => Err(format!("{} is a height map; only normal maps are read", image.name)),
        }
    }
}

/// Splits a map statement into its options and the file's name, which may hold spaces.
fn options(mut statement: &str) -> (TextureRef, &str) {
    let mut texture = TextureRef::default();
    let (mut scale, mut offset) = (Vec2::ONE, Vec2::ZERO);
    while let (option, mut rest) = keyword(statement)
        && option.starts_with('-')
        && !rest.is_empty()
    {
        let mut numbers = Vec::new();
        while let Ok(value) = files::number(keyword(rest).0) {
            numbers.push(value.clamp(-1e30, 1e30) as f32);
            rest = keyword(rest).1;
        }
        match (option, &numbers[..]) {
            ("-s", &[u]) => scale.x = u,
            ("-s", &[u, v, ..]) => scale = Vec2::new(u, v),
            ("-o", &[u]) => offset.x = u,
            ("-o", &[u, v, ..]) => offset = Vec2::new(u, v),
            (_, []) => {
                if (option, keyword(rest).0) == ("-clamp", "on") {
                    texture.sampler.wrap = [Wrap::Clamp; 2];
                }
                rest = keyword(rest).1;
            }
            _ => {}
        }
        statement = rest;
    }
    // The options speak of V upwards, and meshes have it downwards.
    offset.y = 1.0 - scale.y - offset.y;
    texture.texture_from_uv = Affine2::from_scale_angle_translation(scale, 0.0, offset);
    (texture, statement)
}
