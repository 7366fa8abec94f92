//! Writes models as binary glTF.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use glam::{Affine2, DAffine3, DMat4, Vec2, Vec3};
use sastrugi_geometry::{AlphaMode, Filter, Mesh, Model, ModelMaterial, TextureRef, Wrap};
use sastrugi_geometry::{FACTORS, FactorKind, GltfProperty, TEXTURE_SLOTS};
use serde_json::{Value, json};

use crate::{Error, ErrorKind, Result};

const VARIANTS: &str = "KHR_materials_variants";
const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// A file that holds one model.
pub(crate) fn model_to_glb(model: &Model) -> Result<Vec<u8>> {
    let (mut glb, mut root) = (Glb::default(), json!({}));
    let parts = glb.add_model(model);
    glb.attach(&mut root, &parts);
    let root = glb.add("nodes", root);
    glb.finish(root)
}

/// The meshes that make up a model: each one's index, and where it stands.
pub(crate) type Parts = Vec<(usize, DAffine3)>;

#[derive(Default)]
pub(crate) struct Glb {
    /// The top-level arrays, none of which may be empty.
    arrays: BTreeMap<&'static str, Vec<Value>>,
    binary: Vec<u8>,
    /// By their bytes, since the pieces of a kit share their textures.
    images: HashMap<Arc<[u8]>, usize>,
    /// Each name's index.
    variants: HashMap<String, usize>,
    extensions: BTreeSet<&'static str>,
}

impl Glb {
    /// Returns the item's index in its array.
    pub fn add(&mut self, array: &'static str, item: Value) -> usize {
        let items = self.arrays.entry(array).or_default();
        items.push(item);
        items.len() - 1
    }

    pub fn add_model(&mut self, model: &Model) -> Parts {
        let materials: Vec<_> = model.materials.iter().map(|m| self.material(m, model)).collect();
        let mappings = self.mappings(model, &materials);
        let meshes = model.meshes.iter().map(|mesh| self.mesh(mesh, &materials, &mappings));
        let meshes: Vec<_> = meshes.collect();
        let part = |placement: &sastrugi_geometry::Placement| {
            let mesh = placement.mesh as usize;
            let origin = DAffine3::from_translation(model.meshes[mesh].origin);
            (meshes[mesh], placement.model_from_mesh * origin)
        };
        model.placements.iter().map(part).collect()
    }

    /// For each slot of a model that variants fill, what they put there.
    fn mappings(&mut self, model: &Model, materials: &[usize]) -> BTreeMap<u32, Vec<Value>> {
        let mut mappings = BTreeMap::<u32, Vec<Value>>::new();
        for variant in model.variants.iter().skip(1) {
            let count = self.variants.len();
            let index = *self.variants.entry(variant.name.clone()).or_insert(count);
            for (&slot, &material) in &variant.materials {
                let mapping =
                    json!({ "material": materials[material as usize], "variants": [index] });
                mappings.entry(slot).or_default().push(mapping);
            }
        }
        mappings
    }

    /// Makes `node` show a model.
    pub fn attach(&mut self, node: &mut Value, parts: &Parts) {
        match parts[..] {
            [] => {}
            [(mesh, place)] if place == DAffine3::IDENTITY => node["mesh"] = mesh.into(),
            _ => {
                let child = |&(mesh, place): &(usize, DAffine3)| {
                    let matrix = DMat4::from(place).to_cols_array();
                    self.add("nodes", json!({ "mesh": mesh, "matrix": matrix }))
                };
                node["children"] = parts.iter().map(child).collect();
            }
        }
    }

    pub fn finish(mut self, root: usize) -> Result<Vec<u8>> {
        self.add("scenes", json!({ "nodes": [root] }));
        if !self.binary.is_empty() {
            self.add("buffers", json!({ "byteLength": self.binary.len() }));
        }
        let mut document =
            json!({ "asset": { "version": "2.0", "generator": "Sastrugi" }, "scene": 0 });
        if !self.variants.is_empty() {
            let mut named = vec![Value::Null; self.variants.len()];
            self.variants.iter().for_each(|(name, &index)| named[index] = json!({ "name": name }));
            self.extend(&mut document, VARIANTS, json!({ "variants": named }));
        }
        self.arrays.into_iter().for_each(|(name, items)| document[name] = items.into());
        if self.extensions.contains("EXT_texture_webp") {
            document["extensionsRequired"] = json!(["EXT_texture_webp"]);
        }
        if !self.extensions.is_empty() {
            document["extensionsUsed"] = json!(self.extensions);
        }

        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let chunks = [(b"JSON", text), (b"BIN\0", self.binary)];
        let chunks = || chunks.iter().filter(|(_, bytes)| !bytes.is_empty());
        let length = 12 + chunks().map(|(_, bytes)| 8 + bytes.len()).sum::<usize>();
        let length = u32::try_from(length)
            .map_err(|_| Error::new(ErrorKind::Limit, "a .glb file holds at most 4 GiB"))?;
        let mut file = [*b"glTF", 2u32.to_le_bytes(), length.to_le_bytes()].concat();
        for (kind, bytes) in chunks() {
            file.extend([&(bytes.len() as u32).to_le_bytes()[..], &kind[..], bytes].concat());
        }
        Ok(file)
    }

    fn view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view =
            json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() });
        target.inspect(|&target| view["target"] = target.into());
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    /// An accessor for vectors of `f32`.
    fn vectors<T: bytemuck::Pod>(&mut self, values: &[T]) -> Value {
        let view = self.view(bytemuck::cast_slice(values), Some(ARRAY_BUFFER));
        let kind = format!("VEC{}", size_of::<T>() / 4);
        json!({ "bufferView": view, "componentType": FLOAT, "count": values.len(), "type": kind })
    }

    fn mesh(
        &mut self,
        mesh: &Mesh,
        materials: &[usize],
        mappings: &BTreeMap<u32, Vec<Value>>,
    ) -> usize {
        let mut positions = self.vectors(&mesh.positions);
        positions["min"] =
            json!(mesh.positions.iter().fold(Vec3::MAX, |a, &b| a.min(b)).to_array());
        positions["max"] =
            json!(mesh.positions.iter().fold(Vec3::MIN, |a, &b| a.max(b)).to_array());
        let mut attributes = json!({ "POSITION": self.add("accessors", positions) });
        self.attribute(&mut attributes, "NORMAL", &mesh.normals);
        self.attribute(&mut attributes, "TANGENT", &mesh.tangents);
        self.attribute(&mut attributes, "COLOR_0", &mesh.colors);
        for (set, uvs) in mesh.uv_sets.iter().enumerate() {
            self.attribute(&mut attributes, &format!("TEXCOORD_{set}"), uvs);
        }

        let mut by_material: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for (index, triangle) in mesh.triangles.iter().enumerate() {
            let material = mesh.triangle_materials.get(index).copied().unwrap_or(0);
            by_material.entry(material).or_default().extend(triangle);
        }
        let primitive = |(slot, indices): (u32, Vec<u32>)| {
            let view = self.view(bytemuck::cast_slice(&indices), Some(ELEMENT_ARRAY_BUFFER));
            let accessor = json!({
                "bufferView": view, "componentType": UNSIGNED_INT, "count": indices.len(), "type": "SCALAR",
            });
            let (indices, material) = (self.add("accessors", accessor), materials[slot as usize]);
            let mut out =
                json!({ "attributes": attributes, "indices": indices, "material": material });
            if let Some(mappings) = mappings.get(&slot) {
                self.extend(&mut out, VARIANTS, json!({ "mappings": mappings }));
            }
            out
        };
        let primitives: Value = by_material.into_iter().map(primitive).collect();
        self.add("meshes", json!({ "name": mesh.name, "primitives": primitives }))
    }

    fn attribute<T: bytemuck::Pod>(&mut self, attributes: &mut Value, name: &str, values: &[T]) {
        if !values.is_empty() {
            let accessor = self.vectors(values);
            attributes[name] = self.add("accessors", accessor).into();
        }
    }

    fn extend(&mut self, owner: &mut Value, extension: &'static str, content: Value) {
        owner["extensions"][extension] = content;
        self.extensions.insert(extension);
    }

    fn material(&mut self, material: &ModelMaterial, model: &Model) -> usize {
        let strength = material.emissive.max_element().max(1.0);
        let mut out = json!({
            "name": material.name,
            "pbrMetallicRoughness": {
                "baseColorFactor": material.base_color.to_array(),
                "metallicFactor": material.metallic,
                "roughnessFactor": material.roughness,
            },
            "emissiveFactor": (material.emissive / strength).to_array(),
            "doubleSided": material.two_sided,
        });
        match material.alpha_mode {
            AlphaMode::Mask => {
                (out["alphaMode"], out["alphaCutoff"]) =
                    ("MASK".into(), material.alpha_cutoff.into());
            }
            AlphaMode::Opaque => {}
            _ => out["alphaMode"] = "BLEND".into(),
        }
        if strength > 1.0 {
            self.extend(
                &mut out,
                "KHR_materials_emissive_strength",
                json!({ "emissiveStrength": strength }),
            );
        }
        self.add_extensions(&mut out, material, model);

        let mut set = |owner: &mut Value,
                       key: &str,
                       texture: Option<TextureRef>,
                       extra: Option<(&str, f32)>| {
            let Some(texture) = texture else { return };
            owner[key] = self.texture(
                &texture,
                matches!(key, "baseColorTexture" | "emissiveTexture"),
                model,
            );
            extra.inspect(|&(name, value)| owner[key][name] = value.into());
        };
        let pbr = &mut out["pbrMetallicRoughness"];
        set(pbr, "baseColorTexture", material.base_color_texture, None);
        set(pbr, "metallicRoughnessTexture", material.metallic_roughness_texture, None);
        set(
            &mut out,
            "normalTexture",
            material.normal_texture,
            Some(("scale", material.normal_scale)),
        );
        let occlusion = Some(("strength", material.occlusion_strength));
        set(&mut out, "occlusionTexture", material.occlusion_texture, occlusion);
        set(&mut out, "emissiveTexture", material.emissive_texture, None);
        self.add("materials", out)
    }

    /// Writes the fields that the material table places in extensions, unless they are at their defaults.
    fn add_extensions(&mut self, out: &mut Value, material: &ModelMaterial, model: &Model) {
        // glTF's light that passes is white by default, and its attenuation has no distance.
        let (mut material, mut defaults) = (material.clone(), ModelMaterial::default());
        if material.translucency > 0.0 && material.translucency_color == Vec3::ZERO {
            material.translucency_color = material.base_color.truncate();
            material.translucency_color_texture = material.base_color_texture;
        }
        if material.translucency > 0.0 {
            defaults.translucency_color = Vec3::ONE;
        }
        if material.attenuation_color != Vec3::ONE {
            defaults.attenuation_distance = f32::INFINITY;
        }
        // It is a member of that texture's object.
        if material.clearcoat_normal_texture.is_none() {
            material.clearcoat_normal_scale = defaults.clearcoat_normal_scale;
        }

        let mut properties = Vec::new();
        for (slot, texture) in TEXTURE_SLOTS.iter().zip(material.standard_textures()) {
            let Some((place, texture)) = slot.gltf.zip(texture) else { continue };
            properties.push((place, self.texture(texture, slot.is_color, model)));
        }
        let values = material.factors().into_iter().zip(defaults.factors());
        for (factor, (value, default)) in FACTORS.iter().zip(values) {
            let Some(place) = factor.gltf.filter(|_| value != default) else { continue };
            let value = match factor.kind {
                FactorKind::Flag => json!({}),
                FactorKind::Number(..) => (value.x / factor.gltf_unit).into(),
                _ => json!(value.truncate().to_array()),
            };
            properties.push((place, value));
        }
        for (GltfProperty { extension, path }, value) in properties {
            let owner = &mut out["extensions"][extension];
            *path.split_terminator('/').fold(owner, |object, key| &mut object[key]) = value;
            self.extensions.insert(extension);
        }
    }

    /// A material's reference to a texture.
    fn texture(&mut self, texture: &TextureRef, is_color: bool, model: &Model) -> Value {
        let sampler = texture.sampler;
        let [wrap_s, wrap_t] = sampler.wrap.map(|wrap| match wrap {
            Wrap::Clamp => 33071,
            Wrap::Mirror => 33648,
            _ => 10497,
        });
        let linear = |filter: Filter| u32::from(filter != Filter::Nearest);
        let min = sampler.mip.map_or(9728, |mip| 9984 + 2 * linear(mip)) + linear(sampler.min);
        let mag = 9728 + linear(sampler.mag);
        let sampler =
            json!({ "wrapS": wrap_s, "wrapT": wrap_t, "minFilter": min, "magFilter": mag });
        let mut out = json!({ "sampler": self.add("samplers", sampler) });

        let own = &model.images[texture.image as usize].bytes;
        let converted =
            sastrugi_image::portable(own).is_none().then(|| png_of_floats(own, is_color));
        let bytes = converted.as_ref().and_then(Option::as_ref).unwrap_or(own);
        let format = image::guess_format(bytes).unwrap_or(image::ImageFormat::Png);
        let source = self.image(bytes, format);
        match format {
            image::ImageFormat::WebP => {
                self.extend(&mut out, "EXT_texture_webp", json!({ "source": source }))
            }
            _ => out["source"] = source.into(),
        }

        let mut reference =
            json!({ "index": self.add("textures", out), "texCoord": texture.uv_set });
        if texture.texture_from_uv != Affine2::IDENTITY {
            let (scale, angle, offset): (Vec2, f32, Vec2) =
                texture.texture_from_uv.to_scale_angle_translation();
            // glTF turns anticlockwise on an image whose V runs down.
            let transform = json!({ "scale": scale.to_array(), "rotation": -angle, "offset": offset.to_array() });
            self.extend(&mut reference, "KHR_texture_transform", transform);
        }
        reference
    }

    fn image(&mut self, bytes: &Arc<[u8]>, format: image::ImageFormat) -> usize {
        if let Some(&index) = self.images.get(bytes) {
            return index;
        }
        let view = self.view(bytes, None);
        let index =
            self.add("images", json!({ "bufferView": view, "mimeType": format.to_mime_type() }));
        self.images.insert(bytes.clone(), index);
        index
    }
}

/// glTF has no format for them.
fn png_of_floats(file: &[u8], is_color: bool) -> Option<Arc<[u8]>> {
    use sastrugi_image::Purpose::{Color, Data};
    let image = sastrugi_image::decode(file, if is_color { Color } else { Data }).ok()?;
    Some(image.into_png(is_color).ok()?.into())
}

#[cfg(test)]
mod tests {
    use sastrugi_geometry::{EncodedImage, Placement, Variant};

    use super::*;

    #[test]
    fn what_the_material_table_places_in_extensions_is_written_and_read_back() {
        let mut material = ModelMaterial::default();
        let mut values = material.factors();
        for (factor, value) in FACTORS.iter().zip(&mut values).filter(|(it, _)| it.gltf.is_some()) {
            *value = factor.clamp(glam::Vec4::splat(0.375));
        }
        material.set_factors(values);
        for (slot, texture) in TEXTURE_SLOTS.iter().zip(material.standard_textures_mut()) {
            *texture = slot.gltf.map(|_| TextureRef::default());
        }
        let mut png = std::io::Cursor::new(Vec::new());
        image::RgbImage::new(1, 1).write_to(&mut png, image::ImageFormat::Png).unwrap();
        let mut mesh = Mesh { triangles: vec![[0, 1, 2]], ..Mesh::default() };
        mesh.positions = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
        mesh.uv_sets = vec![vec![Vec2::ZERO; 3]];
        let model = Model {
            meshes: vec![mesh],
            placements: vec![Placement { mesh: 0, model_from_mesh: DAffine3::IDENTITY }],
            materials: vec![material.clone(), material, ModelMaterial::default()],
            variants: [("", 1), ("plain", 2)]
                .map(|(name, at)| Variant { name: name.into(), materials: [(0, at)].into() })
                .into(),
            images: vec![EncodedImage { name: "a".into(), bytes: png.into_inner().into() }],
            ..Model::default()
        };
        let file = tempfile::Builder::new().suffix(".glb").tempfile().unwrap();
        std::fs::write(&file, model_to_glb(&model).unwrap()).unwrap();
        let read = sastrugi_import::import(file.path()).unwrap();
        assert_eq!(read.model.variants, model.variants);
        assert_ne!(model.materials[0], ModelMaterial::default());
        assert_eq!((read.model.materials, read.warnings), (model.materials, vec![]));
    }
}
