//! JSON as exporters write it, brought into the form that the gltf crate's types take.

use std::collections::{BTreeMap, BTreeSet};

use gltf::json::{self as types, Root};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use serde_path_to_error::Segment;

use super::document::typed;
use crate::Read;
use crate::files::Files;

/// Why an item cannot be read, by its list and index.
pub type Damage = BTreeMap<(&'static str, usize), String>;

pub fn parse(text: &str) -> Read<Value> {
    let text = text.trim_end_matches('\0');
    let value = serde_json::from_str(text)
        .or_else(|error| serde_json::from_str(&without_non_finite(text)).map_err(|_| error));
    value.map_err(|error: serde_json::Error| {
        let cause = if error.is_eof() { "the file is cut off" } else { "this is no glTF JSON" };
        format!("{cause}: {error}")
    })
}

/// Python writes `NaN` and `Infinity`, mostly in bounds that nothing reads. They become null.
fn without_non_finite(text: &str) -> String {
    let (mut tidy, mut in_string) = (String::new(), false);
    for piece in text.split_inclusive('"') {
        let backslashes = piece.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count();
        match in_string {
            true => tidy.push_str(piece),
            false => {
                let words = ["-Infinity", "Infinity", "NaN"].into_iter();
                tidy.push_str(
                    &words.fold(piece.into(), |text: String, it| text.replace(it, "null")),
                );
            }
        }
        in_string = !in_string || backslashes % 2 == 1;
    }
    tidy
}

/// Drops nulls and `extras`, which may hold anything, and reads 1.0 as 1. Returns the extensions
/// that objects have.
pub fn loosen(value: &mut Value) -> BTreeSet<String> {
    fn visit(value: &mut Value, used: &mut BTreeSet<String>) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| visit(item, used)),
            Value::Object(members) => {
                members.retain(|key, member| key != "extras" && !member.is_null());
                let own = members.get("extensions").and_then(Value::as_object);
                used.extend(own.into_iter().flat_map(|own| own.keys().cloned()));
                members.values_mut().for_each(|member| visit(member, used));
            }
            Value::Number(number) => {
                let whole = number.as_f64().filter(|x| x.fract() == 0.0 && (0.0..1e15).contains(x));
                if let Some(whole) = whole {
                    *number = (whole as u64).into();
                }
            }
            _ => {}
        }
    }
    let mut used = BTreeSet::new();
    visit(value, &mut used);
    used
}

/// The typed document. A fault in what gives looks costs that member, with a warning. One in what
/// gives geometry is kept until the item is needed.
pub fn root(mut value: Value, files: &mut Files) -> Read<(Root, Damage)> {
    let mut damage = Damage::new();
    if let Ok(root) = typed(&value) {
        return Ok((root, damage));
    }
    trim::<types::Material>(&mut value, "materials", files);
    trim::<types::Texture>(&mut value, "textures", files);
    trim::<types::Image>(&mut value, "images", files);
    trim::<types::texture::Sampler>(&mut value, "samplers", files);
    let scalar = json!({ "count": 0, "componentType": 5121, "type": "SCALAR" });
    let view = json!({ "buffer": 0, "byteLength": 0 });
    set_aside::<types::Accessor>(&mut value, "accessors", &scalar, &mut damage);
    set_aside::<types::buffer::View>(&mut value, "bufferViews", &view, &mut damage);
    set_aside::<types::Buffer>(&mut value, "buffers", &view, &mut damage);
    set_aside::<types::Mesh>(&mut value, "meshes", &json!({ "primitives": [] }), &mut damage);
    set_aside::<types::Skin>(&mut value, "skins", &json!({ "joints": [] }), &mut damage);
    Ok((typed(&value)?, damage))
}

fn items<'a>(root: &'a mut Value, list: &str) -> impl Iterator<Item = (usize, &'a mut Value)> {
    root.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().enumerate()
}

/// Replaces each item that is no `T` by `stand_in`.
fn set_aside<T: DeserializeOwned>(
    root: &mut Value,
    list: &'static str,
    stand_in: &Value,
    damage: &mut Damage,
) {
    for (index, item) in items(root, list) {
        if let Err(cause) = typed::<T>(item) {
            damage.insert((list, index), format!("{list}[{index}].{cause}"));
            item.clone_from(stand_in);
        }
    }
}

/// Removes members until each item is a `T`. All of such an item's members are optional.
fn trim<T: DeserializeOwned>(root: &mut Value, list: &str, files: &mut Files) {
    for (index, item) in items(root, list) {
        while let Err(error) = serde_path_to_error::deserialize::<_, T>(&*item) {
            files.warn(format!("{list}[{index}].{error}; it is left out"));
            let keys = error.path().iter().map_while(|segment| match segment {
                Segment::Map { key } => Some(key.as_str()),
                _ => None,
            });
            let keys: Vec<&str> = keys.collect();
            let removed = keys.split_last().and_then(|(last, parents)| {
                let parent = parents.iter().try_fold(&mut *item, |parent, key| parent.get_mut(key));
                parent?.as_object_mut()?.remove(*last)
            });
            if removed.is_none() {
                *item = json!({});
                break;
            }
        }
    }
}
