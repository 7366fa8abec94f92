//! `[materials.NAME]`, with their textures, hooks and parameters.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use glam::Affine2;
use image::ImageEncoder;
use sastrugi_geometry::{FACTORS, FactorKind, Sampler, TEXTURE_SLOTS, factor_index};
use sastrugi_scene::TexelFormat;

use super::super::materials::{COLOR_SPACES, FILTERS, WRAPS};
use super::Saver;
use super::text::{Fields, Raw, Value, color, word};
use crate::{
    ColorSpace, Error, Material, MaterialId, MaterialTexture, Param, Result, Texture, Wrap,
};

pub(super) fn params(
    params: &BTreeMap<String, Param>,
    ranges: &BTreeMap<String, [f32; 2]>,
) -> Fields {
    let mut all = Fields::default();
    for (name, param) in params {
        let (form, value) = match param {
            Param::Float(value) => ("value", value.text()),
            Param::Bool(value) => ("value", value.text()),
            Param::Vec2(value) => ("value", value.text()),
            Param::Vec3(value) => ("value", value.text()),
            Param::Vec4(value) => ("value", value.text()),
            Param::Int(value) => ("int", value.text()),
            Param::Color(value) => ("color", color(&value.to_array()).0),
            Param::Curve(keys) => {
                let keys = keys.iter().map(|key| {
                    let mut fields = Fields::of("at", key.at);
                    fields.put("color", color(&key.color.to_array()));
                    fields
                });
                ("curve", Vec::from_iter(keys).text())
            }
            other => unreachable!("{other:?} has no form"),
        };
        let mut table = Fields::of(form, Raw(value.clone()));
        for (key, end) in
            ranges.get(name).into_iter().flat_map(|ends| ["min", "max"].into_iter().zip(ends))
        {
            table.put(key, end);
        }
        let is_bare = form == "value" && !ranges.contains_key(name);
        all.put(name, Raw(if is_bare { value } else { table.text() }));
    }
    all
}

pub(super) fn png(
    [width, height]: [u32; 2],
    bytes: &[u8],
    kind: image::ExtendedColorType,
) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let encoder = image::codecs::png::PngEncoder::new(&mut file);
    encoder.write_image(bytes, width, height, kind).map_err(Error::invalid)?;
    Ok(file)
}

fn put_sampler(fields: &mut Fields, sampler: Sampler, usual_wrap: Wrap) {
    let Sampler { wrap, mag, min, mip } = sampler;
    match wrap.map(|it| word(&WRAPS, it)) {
        [u, v] if u == v => fields.put_unless("wrap", u, word(&WRAPS, usual_wrap)),
        both => fields.put("wrap", both),
    }
    let [mag, min] = [mag, min].map(|it| word(&FILTERS, it));
    match (mag, min, mip.map(|it| word(&FILTERS, it))) {
        ("linear", "linear", Some("linear")) => {}
        ("nearest", "nearest", None) => fields.put("filter", mag),
        (.., mip) => fields.put("filter", [Some(mag), Some(min), mip]),
    }
}

fn is_same_slot(a: Option<&MaterialTexture>, b: Option<&MaterialTexture>) -> bool {
    let Some((a, b)) = a.zip(b) else { return a.is_none() && b.is_none() };
    a.texture.is_copy_of(&b.texture)
        && (a.uv_set, a.texture_from_uv) == (b.uv_set, b.texture_from_uv)
}

impl Saver<'_> {
    pub(super) fn material(&mut self, id: MaterialId) -> String {
        let name = self.scene.material(id).map_or("", |material| &material.name);
        self.materials.of(id, || if name.is_empty() { "material" } else { name }.into())
    }

    /// Names those that are no model's own, whether or not anything uses them.
    pub(super) fn list_materials(&mut self) {
        let models = self.scene.tables.models();
        let own = HashSet::<_>::from_iter(models.flat_map(|(_, model)| &model.materials));
        for (id, _) in self.scene.materials().filter(|(id, _)| !own.contains(id)) {
            self.material(id);
        }
    }

    pub(super) fn write_materials(&mut self, out: &mut String) -> Result<()> {
        for id in self.materials.in_order.clone() {
            let (name, material) = (self.material(id), self.scene.material(id));
            // A terrain does not keep its material in use once its tiles have been removed.
            let material =
                material.ok_or_else(|| Error::invalid("the terrain's material was removed"))?;
            self.material_over(material, &Material::new(&name))?.write_named(
                "materials",
                &name,
                out,
            );
        }
        Ok(())
    }

    /// The keys that turn `base`, which has no hooks, into `material`.
    pub(super) fn material_over(&mut self, material: &Material, base: &Material) -> Result<Fields> {
        let (mut fields, mut textures, mut whitened) =
            (Fields::default(), Fields::default(), Vec::new());
        fields.put_unless("name", &material.name, &base.name);
        let pairs = material.standard_textures().into_iter().zip(base.standard_textures());
        for (index, (slot, old)) in pairs.enumerate().filter(|(_, (a, b))| !is_same_slot(*a, *b)) {
            let texture = slot.map(|slot| {
                let mut more = Fields::default();
                more.put_unless("uv_set", slot.uv_set, 0);
                more.put_unless(
                    "transform",
                    slot.texture_from_uv.to_cols_array(),
                    Affine2::IDENTITY.to_cols_array(),
                );
                self.texture(&slot.texture, Material::color_space_of_slot(index), more)
            });
            let texture = texture.transpose()?.flatten();
            if texture.is_some() || old.is_some() {
                textures.put(TEXTURE_SLOTS[index].key, texture);
                whitened.extend(
                    TEXTURE_SLOTS[index].multiplies.iter().filter_map(|key| factor_index(key)),
                );
            }
        }
        let (values, old) = (material.factors(), base.factors());
        for (at, factor) in FACTORS.iter().enumerate() {
            let components = &values[at].to_array()[..factor.width];
            match factor.kind {
                _ if values[at] == old[at] && !whitened.contains(&at) => {}
                FactorKind::Number(..) => fields.put(factor.key, components[0]),
                FactorKind::Reflectance => fields.put(factor.key, color(components)),
                FactorKind::Radiance => fields.put(factor.key, components),
                FactorKind::Flag => fields.put(factor.key, components[0] != 0.0),
                FactorKind::Choice(words) => fields.put(factor.key, words[components[0] as usize]),
            }
        }
        fields.append(textures);
        if let Some(shader) = &material.shader {
            let path =
                self.assets.name_or_add(Path::new(&shader.name), "glsl", shader.source.as_bytes());
            fields.put("shader", path?);
        }
        fields.put_table("params", params(&material.params, &material.param_ranges));
        let mut of_hooks = Fields::default();
        for (name, texture) in &material.textures {
            of_hooks.put_some(name, self.texture(texture, ColorSpace::Srgb, Fields::default())?);
        }
        fields.put_table("textures", of_hooks);
        Ok(fields)
    }

    /// A texture's value, with `more` keys, where a reader assumes `usual_space`. `None` for that of a
    /// view which has gone.
    pub(super) fn texture(
        &mut self,
        texture: &Texture,
        usual_space: ColorSpace,
        mut more: Fields,
    ) -> Result<Option<Raw>> {
        if let Some(view) = texture.view() {
            let Some(number) = self
                .scene
                .views()
                .position(|(id, _)| id == view && self.scene.view_texture(id).is_ok())
            else {
                self.note(
                    "a texture shows the last picture of a view that has gone, and is left out",
                );
                return Ok(None);
            };
            let mut fields = Fields::of("view", number + 1);
            put_sampler(&mut fields, texture.sampler(), Wrap::Clamp);
            fields.append(more);
            return Ok(Some(Raw(fields.text())));
        }
        if !self.images.contains_key(&texture.id()) {
            let image = self.image(texture)?;
            self.images.insert(texture.id(), image);
        }
        let Image { path, space, keys, usual_wrap } = self.images[&texture.id()].clone();
        more.put_some(
            "color_space",
            space.filter(|&it| it != usual_space).map(|it| word(&COLOR_SPACES, it)),
        );
        more.append(keys);
        put_sampler(&mut more, texture.sampler(), usual_wrap);
        if more.is_empty() {
            return Ok(Some(Raw(path.text())));
        }
        let mut fields = Fields::of("path", path);
        fields.append(more);
        Ok(Some(Raw(fields.text())))
    }

    fn image(&mut self, texture: &Texture) -> Result<Image> {
        let (mut keys, usual_wrap) = (Fields::default(), Wrap::default());
        if let Some(file) = texture.file()
            && let Some(path) = self.assets.name_source(Some(&file.source))
        {
            keys.put_some("slices", file.slices);
            keys.put_some("grid", file.grid.as_ref());
            let usual_wrap = if file.grid.is_some() { Wrap::Clamp } else { usual_wrap };
            return Ok(Image { path, space: Some(file.space), keys, usual_wrap });
        }
        if texture.blocks().is_some() {
            self.note(format!(
                "{} is used outside its model, and will be drawn uncompressed there",
                texture.name()
            ));
        }
        let (data, mut label) = (texture.data(), texture.name().to_owned());
        if texture.is_editable() {
            // Two that hold the same texels must stay two.
            label = format!("editable {}", self.images.len());
            keys.put("editable", true);
        }
        let space = match data.format {
            TexelFormat::Rgba8Srgb => Some(ColorSpace::Srgb),
            TexelFormat::Rgba8 => Some(ColorSpace::Linear),
            _ => None,
        };
        let path = match (data.size, space) {
            ([width, height, 1], Some(_)) => {
                let file = png([width, height], &data.levels[0], image::ExtendedColorType::Rgba8)?;
                self.assets.add_bytes(&label, "png", &file)?
            }
            _ => self.assets.add_bytes(&label, "ktx2", &texture.to_ktx2())?,
        };
        Ok(Image { path, space, keys, usual_wrap })
    }
}

/// How a texture's texels are named.
#[derive(Clone)]
pub(super) struct Image {
    path: String,
    /// `None` if the file decides.
    space: Option<ColorSpace>,
    keys: Fields,
    usual_wrap: Wrap,
}
