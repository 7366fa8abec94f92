//! The values that the viewer can edit, by names that outlast a reload.

use std::collections::BTreeMap;

use sastrugi::glam::DVec3;
use sastrugi::internal::{FACTORS, FactorKind, factor_index};
use sastrugi::{AlphaMode, Material, MaterialId, Param, Result, SceneFile, Sky, Sun};

use super::pose::{InstanceName, Part};

/// A material as its scene file knows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MaterialName {
    /// `[materials.NAME]` itself, and none of the materials that it is laid over.
    Table(String),
    /// One of a model's own.
    OfModel { model: String, own: String },
    /// One of the models of a `[[zones]]` entry. Each piece that uses it has a copy.
    OfZone { zone: usize, own: String },
    /// No file can name it: this is its place among the scene's materials.
    Index(usize),
}

/// Every material's name, with the materials that an edit under that name changes.
pub fn materials(file: &SceneFile) -> BTreeMap<MaterialName, Vec<MaterialId>> {
    let mut unnamed: BTreeMap<MaterialId, usize> =
        file.scene.materials().enumerate().map(|(index, (id, _))| (id, index)).collect();
    let mut named = BTreeMap::new();
    for (name, ids) in &file.materials {
        let own = ids.first().filter(|id| unnamed.remove(id).is_some());
        named.extend(own.map(|&id| (MaterialName::Table(name.clone()), vec![id])));
    }
    // Materials that share a name can be edited under it if they are copies of one.
    let mut take_alike = |ids: &[MaterialId]| {
        let are_alike =
            ids.iter().all(|&id| file.scene.material(id) == file.scene.material(ids[0]));
        if are_alike {
            for id in ids {
                unnamed.remove(id);
            }
        }
        are_alike
    };
    for (model, &id) in &file.models {
        for (own, ids) in by_name(file, file.scene.model_materials(id).unwrap_or_default()) {
            if take_alike(&ids) {
                named.insert(MaterialName::OfModel { model: model.clone(), own: own.into() }, ids);
            }
        }
    }
    for (zone, of_zone) in file.zone_materials.iter().enumerate() {
        for (own, ids) in by_name(file, of_zone) {
            if take_alike(&ids) {
                named.insert(MaterialName::OfZone { zone, own: own.into() }, ids);
            }
        }
    }
    named.extend(unnamed.into_iter().map(|(id, index)| (MaterialName::Index(index), vec![id])));
    named
}

fn by_name<'a>(file: &'a SceneFile, ids: &[MaterialId]) -> BTreeMap<&'a str, Vec<MaterialId>> {
    let mut by_name = BTreeMap::<&str, Vec<MaterialId>>::new();
    for &id in ids {
        let Some(material) = file.scene.material(id) else { continue };
        by_name.entry(&material.name).or_default().push(id);
    }
    by_name
}

/// A field of `T`, under its key in a scene file.
pub struct Field<T> {
    pub key: &'static str,
    /// The ends of its slider.
    pub range: Option<[f32; 2]>,
    pub get: fn(&T) -> Param,
    set: fn(&mut T, &Param),
}

macro_rules! field {
    ($key:ident: $variant:ident $(, $range:expr)?) => {
        Field {
            key: stringify!($key),
            range: field!(@range $($range)?),
            get: |owner| Param::$variant(owner.$key),
            set: |owner, value| {
                if let Param::$variant(value) = value {
                    owner.$key = *value;
                }
            },
        }
    };
    (@range) => { None };
    (@range $range:expr) => { Some($range) };
}

/// A row of the material table as a widget edits it. A colour has its alpha only where that counts.
pub fn factor(material: &Material, key: &str) -> Option<Value> {
    let at = factor_index(key)?;
    let value = material.factors()[at];
    Some(Value::Param(match FACTORS[at].kind {
        FactorKind::Number(..) => Param::Float(value.x),
        _ if FACTORS[at].width == 4 && material.alpha_mode != AlphaMode::Opaque => {
            Param::Vec4(value)
        }
        FactorKind::Reflectance | FactorKind::Radiance => Param::Color(value.truncate()),
        FactorKind::Flag => Param::Bool(value.x != 0.0),
        FactorKind::Choice(words) => return Some(Value::Text(words[value.x as usize].into())),
    }))
}

fn set_factor(material: &mut Material, key: &str, value: &Value) {
    let (Some(at), mut values) = (factor_index(key), material.factors()) else { return };
    match (value, FACTORS[at].kind) {
        (&Value::Param(Param::Float(number)), _) => values[at].x = number,
        (&Value::Param(Param::Color(color)), _) => values[at] = color.extend(values[at].w),
        (&Value::Param(Param::Vec4(color)), _) => values[at] = color,
        (&Value::Param(Param::Bool(flag)), _) => values[at].x = flag.into(),
        (Value::Text(text), FactorKind::Choice(words)) => {
            words.iter().position(|word| word == text).inspect(|&it| values[at].x = it as f32);
        }
        _ => {}
    }
    material.set_factors(values);
}

pub const SUN: &[Field<Sun>] = &[
    field!(direction: Vec3),
    field!(intensity: Float, [0.0, 10.0]),
    field!(color: Color),
    field!(angle: Float, [0.0, 10.0]),
];

pub const SKY: &[Field<Sky>] =
    &[field!(intensity: Float, [0.0, 4.0]), field!(rotation: Float, [0.0, 360.0])];

fn get<T>(fields: &[Field<T>], key: &str, owner: &T) -> Option<Param> {
    fields.iter().find(|field| field.key == key).map(|field| (field.get)(owner))
}

fn set<T>(fields: &[Field<T>], key: &str, owner: &mut T, value: &Param) {
    fields.iter().filter(|field| field.key == key).for_each(|field| (field.set)(owner, value));
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Setting(&'static str),
    Sun(&'static str),
    Sky(&'static str),
    SceneParam(String),
    /// Of the model with this name.
    Variant(String),
    Factor(MaterialName, &'static str),
    Param(MaterialName, String),
    Pose(InstanceName, Part),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A name, or a setting as `--set` takes it.
    Text(String),
    Param(Param),
    Vector(DVec3),
}

impl Place {
    /// `None` when the scene has no such thing.
    pub fn get(&self, file: &SceneFile) -> Option<Value> {
        let scene = &file.scene;
        let material = |name| scene.material(*materials(file).get(name)?.last()?);
        let param = match self {
            Self::Setting(key) => return file.settings.get(key).ok().map(Value::Text),
            Self::Pose(name, part) => {
                return Some(Value::Vector(part.get(&scene.local_transform(name.find(file)?)?)));
            }
            Self::Sun(key) => get(SUN, key, &scene.shining_sun()),
            Self::Sky(key) => get(SKY, key, &scene.sky()),
            Self::SceneParam(name) => scene.params().get(name).cloned(),
            Self::Variant(model) => {
                return Some(Value::Text(scene.model_variant(*file.models.get(model)?).into()));
            }
            Self::Factor(name, key) => return factor(material(name)?, key),
            Self::Param(name, key) => material(name)?.params.get(key).cloned(),
        };
        param.map(Value::Param)
    }

    pub fn set(&self, file: &mut SceneFile, value: &Value) -> Result<()> {
        let edit_materials = |file: &mut SceneFile, name, edit: &dyn Fn(&mut Material)| {
            let ids = materials(file).remove(name).unwrap_or_default();
            ids.into_iter().try_for_each(|id| file.scene.edit_material(id, edit))
        };
        match (self, value) {
            (Self::Setting(key), Value::Text(text)) => file.settings.set(key, text),
            (Self::Sun(key), Value::Param(value)) => {
                let mut sun = file.scene.shining_sun();
                set(SUN, key, &mut sun, value);
                file.scene.set_sun(sun)
            }
            (Self::Sky(key), Value::Param(value)) => {
                let mut sky = file.scene.sky();
                set(SKY, key, &mut sky, value);
                file.scene.set_sky(sky)
            }
            (Self::SceneParam(name), Value::Param(value)) => {
                file.scene.set_param(name, value.clone())
            }
            (Self::Variant(model), Value::Text(name)) => {
                file.models.get(model).map_or(Ok(()), |&id| file.scene.set_model_variant(id, name))
            }
            (Self::Factor(name, key), value) => {
                edit_materials(file, name, &|material| set_factor(material, key, value))
            }
            (Self::Param(name, key), Value::Param(value)) => {
                edit_materials(file, name, &|material| {
                    material.params.insert(key.clone(), value.clone());
                })
            }
            (Self::Pose(name, part), Value::Vector(value)) => {
                let found =
                    name.find(file).and_then(|id| Some((id, file.scene.local_transform(id)?)));
                let Some((id, mut transform)) = found else { return Ok(()) };
                part.set(&mut transform, *value);
                file.scene.set_local_transforms(&[(id, transform)])
            }
            _ => unreachable!("each place has one kind of value"),
        }
    }
}
