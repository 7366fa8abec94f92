//! What `KHR_animation_pointer` names in materials, lights and cameras.

use std::collections::BTreeMap;

use sastrugi_geometry::animation::{Property, PropertyKind, Rig, Target};
use sastrugi_geometry::{FACTORS, FactorKind, GltfProperty, Model, ModelLightKind, TEXTURE_SLOTS};
use serde_json::Value;

use super::animations::Owners;
use super::document::Document;
use super::materials::Materials;
use super::nodes::Visit;
use crate::{Read, files};

const EMISSIVE_STRENGTH: &str = "extensions/KHR_materials_emissive_strength/emissiveStrength";
const TRANSFORM: &str = "/extensions/KHR_texture_transform";

/// Where the core of the format keeps what the material table gives no place.
const CORE_PATHS: [(&str, &str); 12] = [
    ("base_color", "pbrMetallicRoughness/baseColorFactor"),
    ("metallic", "pbrMetallicRoughness/metallicFactor"),
    ("roughness", "pbrMetallicRoughness/roughnessFactor"),
    ("emissive", "emissiveFactor"),
    ("normal_scale", "normalTexture/scale"),
    ("occlusion_strength", "occlusionTexture/strength"),
    ("alpha_cutoff", "alphaCutoff"),
    ("base_color_texture", "pbrMetallicRoughness/baseColorTexture"),
    ("metallic_roughness_texture", "pbrMetallicRoughness/metallicRoughnessTexture"),
    ("normal_texture", "normalTexture"),
    ("occlusion_texture", "occlusionTexture"),
    ("emissive_texture", "emissiveTexture"),
];

/// A path, and the first and the count of the values that it names within its property.
type Field = (&'static str, u32, u32);

const TRANSFORM_FIELDS: [Field; 3] = [("offset", 0, 2), ("rotation", 2, 1), ("scale", 3, 2)];
const LIGHT_FIELDS: [Field; 5] = [
    ("color", 0, 3),
    ("intensity", 3, 1),
    ("range", 4, 1),
    ("spot/innerConeAngle", 5, 1),
    ("spot/outerConeAngle", 6, 1),
];
const CAMERA_FIELDS: [Field; 4] = [
    ("perspective/yfov", 0, 1),
    ("orthographic/ymag", 0, 1),
    ("perspective/znear", 1, 1),
    ("orthographic/znear", 1, 1),
];
/// The picture's shape and an endless far plane take the place of these.
const IGNORED_CAMERA_FIELDS: [&str; 3] = ["aspectRatio", "xmag", "zfar"];

fn is_at(key: &str, place: Option<GltfProperty>, path: &str) -> bool {
    CORE_PATHS.contains(&(key, path))
        || place.is_some_and(|it| path == format!("extensions/{}/{}", it.extension, it.path))
}

fn field(fields: &[Field], path: &str) -> Option<[u32; 2]> {
    fields.iter().find(|field| field.0 == path).map(|&(_, first, count)| [first, count])
}

/// Lays what a file states over the values of a property.
fn read_stated(source: &Value, fields: &[Field], values: &mut [f32]) {
    for &(path, first, count) in fields {
        let Some(stated) = source.pointer(&format!("/{path}")) else { continue };
        let numbers = stated.as_array().map_or(std::slice::from_ref(stated), Vec::as_slice);
        for (value, number) in values[first as usize..][..count as usize].iter_mut().zip(numbers) {
            *value =
                number.as_f64().map(|it| it as f32).filter(|it| it.is_finite()).unwrap_or(*value);
        }
    }
}

/// What in the model stands for one thing in the file, its values at rest, and those that a pointer names.
type Found = (Vec<PropertyKind>, Vec<f32>, [u32; 2]);

pub struct Pointers<'a> {
    document: &'a Document,
    materials: &'a Materials<'a>,
    model: &'a Model,
    /// For each of the model's, its index in the file.
    lights: Vec<Option<usize>>,
    cameras: Vec<Option<usize>>,
    firsts: BTreeMap<PropertyKind, u32>,
}

fn copies_of(index: usize, sources: &[Option<usize>]) -> Vec<u32> {
    (0..).zip(sources).filter(|(_, source)| **source == Some(index)).map(|(own, _)| own).collect()
}

impl<'a> Pointers<'a> {
    pub fn new(
        document: &'a Document,
        materials: &'a Materials<'a>,
        (model, visits, owners): (&'a Model, &[Visit], &Owners),
    ) -> Self {
        let node = |&visit: &usize| &document.tree.nodes[visits[visit].0];
        let lights = owners.lights.iter().map(|it| Some(node(it).extensions.light.as_ref()?.light));
        let cameras = owners.cameras.iter().map(|visit| node(visit).camera).collect();
        Self {
            document,
            materials,
            model,
            lights: lights.collect(),
            cameras,
            firsts: BTreeMap::new(),
        }
    }

    /// Adds its property to the rig. `None` for what the scene does not use.
    pub fn resolve(&mut self, pointer: &str, rig: &mut Rig) -> Read<Option<Target>> {
        let of = |list: &str| {
            let (index, path) = pointer.strip_prefix(list)?.split_once('/')?;
            Some((index.parse::<usize>().ok()?, path))
        };
        let found = (of("/materials/").and_then(|(index, path)| self.material(index, path)))
            .or_else(|| {
                of("/extensions/KHR_lights_punctual/lights/").and_then(|it| self.light(it.0, it.1))
            })
            .or_else(|| of("/cameras/").and_then(|(index, path)| self.camera(index, path)));
        let (kinds, rest, [offset, count]) =
            found.ok_or_else(|| format!("{} cannot be animated", files::quoted(pointer)))?;
        let Some(&kind) = kinds.first() else { return Ok(None) };
        let first = *self.firsts.entry(kind).or_insert_with(|| {
            let first = rig.values.len() as u32;
            rig.values.extend(rest);
            rig.properties.extend(kinds.iter().map(|&kind| Property { kind, first }));
            first
        });
        Ok(Some(Target::Values(first + offset, count)))
    }

    fn material(&self, index: usize, path: &str) -> Option<Found> {
        let source = serde_json::to_value(self.document.root.materials.get(index)?).ok()?;
        let copies = self.materials.copies_of(index);
        if let Some((texture, part)) = path.split_once(TRANSFORM) {
            let row = TEXTURE_SLOTS.iter().position(|it| is_at(it.key, it.gltf, texture))? as u32;
            let mut rest = vec![0.0, 0.0, 0.0, 1.0, 1.0];
            let stated = source.pointer(&format!("/{texture}{TRANSFORM}"));
            stated.into_iter().for_each(|it| read_stated(it, &TRANSFORM_FIELDS, &mut rest));
            let kinds = copies.iter().map(|&(own, _)| PropertyKind::TextureTransform(own, row));
            return Some((
                kinds.collect(),
                rest,
                field(&TRANSFORM_FIELDS, part.strip_prefix('/')?)?,
            ));
        }
        let is_strength = path == EMISSIVE_STRENGTH;
        let own_path = if is_strength { "emissiveFactor" } else { path };
        let row = FACTORS.iter().position(|factor| is_at(factor.key, factor.gltf, own_path))?;
        let factor = &FACTORS[row];
        let mut rest =
            copies.first().map_or([0.0; 4], |it| (it.1.factors()[row] / factor.gltf_unit).into());
        if factor.kind == FactorKind::Radiance {
            rest = [0.0, 0.0, 0.0, 1.0];
            read_stated(&source, &[("emissiveFactor", 0, 3), (EMISSIVE_STRENGTH, 3, 1)], &mut rest);
        }
        let kinds = copies.iter().map(|&(own, _)| PropertyKind::Factor(own, row as u32));
        Some((
            kinds.collect(),
            rest.into(),
            if is_strength { [3, 1] } else { [0, factor.width as u32] },
        ))
    }

    fn light(&self, index: usize, path: &str) -> Option<Found> {
        let copies = copies_of(index, &self.lights);
        let rest = copies.first().map(|&own| {
            let light = self.model.lights[own as usize];
            let cones = match light.kind {
                ModelLightKind::Spot { inner_cone, outer_cone } => [inner_cone, outer_cone],
                _ => [0.0; 2],
            };
            let power = [light.intensity, light.range.unwrap_or(0.0)];
            [&light.color.to_array()[..], &power, &cones.map(f32::to_radians)].concat()
        });
        let kinds = copies.into_iter().map(PropertyKind::Light).collect();
        Some((kinds, rest.unwrap_or_default(), field(&LIGHT_FIELDS, path)?))
    }

    fn camera(&self, index: usize, path: &str) -> Option<Found> {
        if IGNORED_CAMERA_FIELDS.iter().any(|name| path.ends_with(name)) {
            return Some(Found::default());
        }
        let mut rest = vec![0.0; 2];
        read_stated(self.document.cameras.get(index)?, &CAMERA_FIELDS, &mut rest);
        let kinds = copies_of(index, &self.cameras).into_iter().map(PropertyKind::Camera);
        Some((kinds.collect(), rest, field(&CAMERA_FIELDS, path)?))
    }
}
