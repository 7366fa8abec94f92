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
        let share = |value: f32| value.clamp(0.0, 1.0);
        // The GGX lobe as wide as a Blinn-Phong lobe with this exponent.
        let from_exponent = |exponent: f32| (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25);
        // Exporters write an arbitrary grey `Kd` for meshes with vertex colours.
        let is_meant =
            |it: &Vec3| surface.colors.is_empty() || it.min_element() != it.max_element();
        let diffuse = self.color("kd").filter(is_meant).unwrap_or(plain.base_color.truncate());
        // Some exporters write opacity in `Tr`, so `Tr 1` is taken to mean solid.
        let transparency = self.number("tr").filter(|&value| value < 1.0);
        let alpha = self.number("d").or(transparency.map(|value| 1.0 - value));
        if alpha == Some(0.0) {
            let name = crate::files::quoted(&plain.name);
            self.files.warn(format!("the material {name} has d 0, which makes it invisible"));
        }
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
        self.warn_of_the_rest();
        (material, slots)
    }

    fn slots(&mut self, normal_scale: &mut f32) -> Slots {
        // Blender writes roughness in `map_Ns`, and metallic in `map_refl`.
        let is_blender = self.definition.library.text.starts_with(b"# Blender");
        let (roughness, metallic): (&[_], &[_]) = match is_blender {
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
            let value = numbers(arguments).unwrap_or(Vec3::ZERO);
            let is_grey = value.max_element() - value.min_element() < 0.05;
            let what = match word.as_str() {
                // The sky gives the ambient light, and the rest are details of what is named below.
                "ka" | "ni" | "sharpness" | "pcr" | "anisor" | "map_aat" | "km" => continue,
                "map_ka" if Some(*arguments) == color_map => continue,
                "ks" | "tf" | "kt" if is_grey => continue,
                "ps" | "pc" | "aniso" if value == Vec3::ZERO => continue,
                "illum" if value.x < 3.0 => continue,
                _ if arguments.is_empty() => continue,
                "ks" => "a coloured Ks (for a metal, write Pm 1)".into(),
                "illum" => format!("the reflection or refraction of illum {}", value.x),
                _ => crate::files::quoted(word),
            };
            self.files.warn(format!("in MTL, {what} is not honoured"));
        }
    }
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
