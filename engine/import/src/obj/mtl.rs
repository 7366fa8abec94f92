//! MTL libraries, turned into metallic-roughness materials.

use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};
use sastrugi_geometry::{EncodedImage, ModelMaterial, TextureRef, Wrap};

use crate::Read;
use crate::files::Files;
use crate::maps::{Maps, Scalar, Slots, or_warn};
use crate::surface::Surface;
use crate::text::{self, Words};

struct Library {
    path: PathBuf,
    text: Vec<u8>,
}

/// A material's statements: each keyword in lower case, with its line and its arguments.
struct Definition<'a> {
    library: &'a Library,
    statements: Vec<(String, usize, &'a [u8])>,
}

/// The materials called `names`, and their images. What is missing or wrong is a warning.
pub fn read(
    statements: &[Vec<u8>],
    names: &[Vec<u8>],
    surface: &Surface,
    files: &mut Files,
) -> (Vec<ModelMaterial>, Vec<EncodedImage>) {
    let mut distinct = FxHashSet::default();
    let statements = statements.iter().filter(|&names| distinct.insert(names));
    let found: Vec<_> = statements.map(|names| find(names, files)).collect();
    let defined: FxHashMap<_, _> = found.iter().flatten().flatten().flat_map(definitions).collect();
    let mut maps = Maps::default();
    let convert = |name: &Vec<u8>| {
        let own = String::from_utf8_lossy(name).into_owned();
        let plain = ModelMaterial { name: own, ..surface.plain_material() };
        let Some(definition) = defined.get(&name[..]) else {
            if found.iter().all(Option::is_some) && !name.is_empty() {
                files.warn(format!("no library defines the material {}", text::quoted(name)));
            }
            return (plain, Slots::default());
        };
        Reader { definition, maps: &mut maps, files, read: Vec::new() }.convert(plain, surface)
    };
    let materials = names.iter().map(convert).collect();
    maps.finish(materials, files)
}

/// The format separates several names by spaces, but a single name with spaces is more common.
fn find(names: &[u8], files: &mut Files) -> Option<Vec<Library>> {
    let folder = files.folder();
    let mut read = |name: &[u8]| {
        let (path, bytes) = files.read_named(&folder, name)?;
        Ok(Library { path, text: text::unmarked(bytes) })
    };
    let found = read(names)
        .map(|one| vec![one])
        .or_else(|error: String| Words(names).map(read).collect::<Read<_>>().map_err(|_| error));
    found.inspect_err(|cause| files.warn(format!("materials are left plain: {cause}"))).ok()
}

fn definitions(library: &Library) -> Vec<(&[u8], Definition<'_>)> {
    let mut all: Vec<(&[u8], Definition)> = Vec::new();
    for (number, line) in text::lines(&library.text) {
        let mut words = Words(line);
        let Some(word) = words.next().filter(|word| word[0] != b'#') else { continue };
        match (String::from_utf8_lossy(word).to_ascii_lowercase(), all.last_mut()) {
            (word, _) if word == "newmtl" => {
                all.push((words.rest(), Definition { library, statements: Vec::new() }));
            }
            (word, Some((_, open))) => open.statements.push((word, number, words.rest())),
            (_, None) => {}
        }
    }
    all
}

/// Converts one definition, and keeps track of the statements that it has used.
struct Reader<'a> {
    definition: &'a Definition<'a>,
    maps: &'a mut Maps,
    files: &'a mut Files,
    read: Vec<&'static str>,
}

impl<'a> Reader<'a> {
    fn convert(mut self, plain: ModelMaterial, surface: &Surface) -> (ModelMaterial, Slots) {
        // The GGX lobe as wide as a Blinn-Phong lobe with this exponent.
        let from_exponent = |exponent: f32| (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25);
        // Exporters write an arbitrary grey `Kd` for meshes with vertex colours.
        let is_meant =
            |it: &Vec3| surface.colors.is_empty() || it.min_element() != it.max_element();
        let diffuse = self.color("kd").filter(is_meant).unwrap_or(plain.base_color.truncate());
        // Some exporters write opacity in `Tr`, so `Tr 1` is taken to mean solid.
        let transparency = self.number("tr").filter(|&value| value < 1.0);
        let alpha = self.number("d").or(transparency.map(|value| 1.0 - value));
        let exponent = self.number("ns");
        let mut material = ModelMaterial {
            base_color: diffuse.min(Vec3::ONE).extend(alpha.map_or(1.0, share)),
            metallic: self.number("pm").map_or(plain.metallic, share),
            roughness: self
                .number("pr")
                .or(exponent.map(from_exponent))
                .map_or(plain.roughness, share),
            emissive: self.color("ke").unwrap_or(Vec3::ZERO),
            ..plain
        };
        let slots = self.slots(&mut material.normal_scale);
        let illum = self.number("illum").unwrap_or(2.0) as u32;
        self.set_reflection(&mut material, illum);
        self.set_refraction(&mut material, illum);
        self.set_layers(&mut material);
        if material.base_color.w == 0.0 {
            let name = crate::files::quoted(&material.name);
            self.files.warn(format!("the material {name} has d 0, which makes it invisible"));
        }
        self.warn_of_the_rest();
        (material, slots)
    }

    fn is_from_blender(&self) -> bool {
        self.definition.library.text.starts_with(b"# Blender")
    }

    fn set_reflection(&mut self, material: &mut ModelMaterial, illum: u32) {
        let (stated, is_blender) = (self.color("ks"), self.is_from_blender());
        let has_metallic = self.find("pm").is_some();
        if is_blender && matches!(illum, 3 | 6) && !has_metallic {
            material.metallic = self.number("ka").map_or(material.metallic, share);
        }
        let texture = self.texture(&["map_ks"]);
        let color = if texture.is_some() { Some(Vec3::ONE) } else { stated };
        if illum < 2 || color == Some(Vec3::ZERO) {
            material.specular = 0.0;
            return;
        }
        material.specular_color_texture = texture;
        let Some(color) = color else { return };
        if matches!(illum, 3 | 5 | 8) && !is_blender && !has_metallic {
            // A mirror, whose reflectance it is.
            (material.ior, material.specular_color) = (0.0, color.min(Vec3::ONE));
        } else if !is_grey(color) {
            // Elsewhere exporters disagree on its scale, so only its hue counts.
            material.specular_color = color / color.max_element();
        }
    }

    /// Most exporters write some `Tf` and `Ni` for opaque materials too, so they count only for glass.
    fn set_refraction(&mut self, material: &mut ModelMaterial, illum: u32) {
        let filter = self.color("tf").or(self.color("kt")).map(|it| it.min(Vec3::ONE));
        if self.is_from_blender() {
            material.transmission = filter.map_or(0.0, |filter| filter.x);
        } else if matches!(illum, 6 | 7) && filter != Some(Vec3::ZERO) {
            material.transmission = 1.0;
            material.base_color = filter.unwrap_or(Vec3::ONE).extend(1.0);
        } else if filter.is_some_and(|filter| !is_grey(filter)) {
            self.files.warn("in MTL, a coloured Tf is honoured only with illum 6 or 7");
        }
        if material.transmission > 0.0 {
            material.ior = self.number("ni").map_or(material.ior, |ior| ior.clamp(1.0, 10.0));
        }
    }

    /// Sheen, clear coat and anisotropy, from the format's physically based extension.
    fn set_layers(&mut self, material: &mut ModelMaterial) {
        let mut mapped = |word, map| {
            let (value, texture) = (self.number(word).map_or(0.0, share), self.texture(&[map]));
            (texture.map_or(value, |_| 1.0), texture)
        };
        let (sheen, coat) = (mapped("ps", "map_ps"), mapped("pc", "map_pc"));
        let coat_roughness = mapped("pcr", "map_pcr");
        if sheen.0 > 0.0 {
            (material.sheen_color, material.sheen_color_texture) = (Vec3::splat(sheen.0), sheen.1);
            material.sheen_roughness = 0.5;
        }
        if coat.0 > 0.0 {
            (material.clearcoat, material.clearcoat_texture) = coat;
            (material.clearcoat_roughness, material.clearcoat_roughness_texture) = coat_roughness;
        }
        material.anisotropy = self.number("aniso").map_or(0.0, share);
        if material.anisotropy > 0.0 {
            material.anisotropy_rotation = 360.0 * self.number("anisor").map_or(0.0, f32::fract);
        }
    }

    fn texture(&mut self, words: &[&'static str]) -> Option<TextureRef> {
        self.map(words).map(|(scalar, _)| scalar.texture)
    }

    fn slots(&mut self, normal_scale: &mut f32) -> Slots {
        // Blender writes roughness in `map_Ns`, and metallic in `map_refl`.
        let (roughness, metallic): (&[_], &[_]) = match self.is_from_blender() {
            true => (&["map_pr", "map_ns"], &["map_pm", "map_refl", "refl"]),
            false => (&["map_pr"], &["map_pm"]),
        };
        let mut scalar = |words| self.map(words).map(|(scalar, _)| scalar);
        let packed = scalar(&["map_orm"]).map(|it| Scalar::from(it.texture));
        let mut slots = Slots {
            color: scalar(&["map_kd"]).map(|it| it.texture),
            opacity: scalar(&["map_d", "map_opacity"]),
            roughness: scalar(roughness).or(packed),
            metallic: scalar(metallic).or(packed),
            occlusion: scalar(&["map_ao"]).or(packed).map(|it| it.texture),
            emissive: scalar(&["map_ke"]).map(|it| it.texture),
            ..Slots::default()
        };
        let normal = self.map(&["norm", "map_kn", "map_normal"]);
        let bump = self.map(&["bump", "map_bump"]);
        *normal_scale = normal.or(bump).map_or(1.0, |(_, strength)| strength);
        [slots.normal, slots.bump] = [normal, bump].map(|map| map.map(|(it, _)| it.texture));
        slots
    }

    /// The line and the arguments of the last statement with this keyword.
    fn find(&self, word: &str) -> Option<(usize, &'a [u8])> {
        let found = self.definition.statements.iter().rfind(|(own, ..)| own == word);
        found.map(|&(_, line, arguments)| (line, arguments))
    }

    fn take(&mut self, word: &'static str) -> Option<(usize, &'a [u8])> {
        self.read.push(word);
        self.find(word)
    }

    fn ignore(&mut self, line: usize, cause: &str) {
        let path = self.definition.library.path.display();
        self.files.warn(format!("{path}, line {line} is ignored: {cause}"));
    }

    fn color(&mut self, word: &'static str) -> Option<Vec3> {
        let (line, arguments) = self.take(word)?;
        let color = numbers(arguments).inspect_err(|cause| self.ignore(line, cause)).ok()?;
        Some(color.max(Vec3::ZERO))
    }

    fn number(&mut self, word: &'static str) -> Option<f32> {
        self.color(word).map(|color| color.x)
    }

    /// The first of these statements that there is, and its `-bm`.
    fn map(&mut self, words: &[&'static str]) -> Option<(Scalar, f32)> {
        self.read.extend(words);
        let (_, arguments) = words.iter().find_map(|word| self.find(word))?;
        let options = MapOptions::parse(arguments);
        if options.name.is_empty() {
            return None;
        }
        for option in &options.unread {
            self.files.warn(format!("the MTL option {} is not honoured", text::quoted(option)));
        }
        let folder = self.definition.library.path.parent().unwrap_or(Path::new(""));
        let image = self.maps.load(folder, options.name, self.files);
        let texture = TextureRef { image: or_warn(image, self.files)?, ..options.texture };
        Some((Scalar { channel: options.channel, ..texture.into() }, options.strength))
    }

    /// Names each statement that would have changed the picture.
    fn warn_of_the_rest(&mut self) {
        let statements = &self.definition.statements;
        let color_map = self.find("map_kd").map(|(_, name)| name);
        for (word, _, arguments) in statements.iter().filter(|it| !self.read.contains(&&*it.0)) {
            match word.as_str() {
                // The sky gives the ambient light, and the rest are details of what is not there.
                "ka" | "ni" | "sharpness" | "anisor" | "map_aat" | "km" => {}
                "map_ka" if Some(*arguments) == color_map => {}
                _ if arguments.is_empty() => {}
                _ => {
                    let word = crate::files::quoted(word);
                    self.files.warn(format!("in MTL, {word} is not honoured"));
                }
            }
        }
    }
}

fn share(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

fn is_grey(color: Vec3) -> bool {
    color.max_element() - color.min_element() < 0.05
}

/// One number stands for a grey.
fn numbers(arguments: &[u8]) -> Read<Vec3> {
    let words = Words(arguments).uncommented().filter(|word| *word != b"-halo");
    let values =
        words.cycle().take(3).map(|word| Ok(text::finite(word)?.clamp(-1e30, 1e30) as f32));
    let values: [f32; 3] =
        values.collect::<Read<Vec<_>>>()?.try_into().or(Err("it has no value"))?;
    Ok(values.into())
}

struct MapOptions<'a> {
    texture: TextureRef,
    channel: Option<usize>,
    strength: f32,
    unread: Vec<&'a [u8]>,
    /// It may hold spaces.
    name: &'a [u8],
}

impl<'a> MapOptions<'a> {
    fn parse(name: &'a [u8]) -> Self {
        let texture = TextureRef::default();
        let mut map = Self { texture, channel: None, strength: 1.0, unread: Vec::new(), name };
        let (mut scale, mut offset) = (Vec2::ONE, Vec2::ZERO);
        while let mut words = Words(map.name)
            && let Some(option @ [b'-', ..]) = words.next()
            && words.clone().nth(1).is_some()
        {
            let mut numbers = Vec::new();
            while let Some(Ok(value)) = words.clone().next().map(text::finite) {
                numbers.push(value.clamp(-1e30, 1e30) as f32);
                words.next();
            }
            let word = if numbers.is_empty() { words.next().unwrap_or_default() } else { b"" };
            match (option, &numbers[..]) {
                (b"-s", &[u]) => scale.x = u,
                (b"-s", &[u, v, ..]) => scale = Vec2::new(u, v),
                (b"-o", &[u]) => offset.x = u,
                (b"-o", &[u, v, ..]) => offset = Vec2::new(u, v),
                (b"-bm", &[strength, ..]) => map.strength = strength.clamp(-1e8, 1e8),
                (b"-clamp", _) if word == b"on" => map.texture.sampler.wrap = [Wrap::Clamp; 2],
                (b"-imfchan", _) => map.channel = b"rgbm".iter().position(|&it| word == [it]),
                (b"-mm", &[0.0] | &[0.0, 1.0]) => {}
                (b"-t", all) if all.iter().all(|&turbulence| turbulence == 0.0) => {}
                (b"-mm" | b"-t", _) => map.unread.push(option),
                _ => {}
            }
            map.name = words.rest();
        }
        // MTL's V axis points up, and ours points down.
        offset.y = 1.0 - scale.y - offset.y;
        map.texture.texture_from_uv = Affine2::from_scale_angle_translation(scale, 0.0, offset);
        map
    }
}
