//! The container and its JSON.

use std::collections::BTreeMap;

use gltf::json::Root;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{extensions, json};
use crate::Read;
use crate::files::{self, Files};

/// The crate's own type rounds transforms to `f32`, which is half a metre on a map.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    /// Any other value is no name.
    pub name: serde_json::Value,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    /// Those of its mesh's morph targets, in place of the mesh's own.
    pub weights: Vec<f32>,
    pub skin: Option<usize>,
    pub camera: Option<usize>,
    pub matrix: Option<[f64; 16]>,
    pub translation: [f64; 3],
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub extensions: NodeExtensions,
}

#[derive(Default, Deserialize)]
pub struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Option<Instancing>,
    #[serde(rename = "KHR_lights_punctual")]
    pub light: Option<NodeLight>,
    #[serde(rename = "KHR_node_visibility")]
    pub visibility: Option<Visibility>,
}

#[derive(Deserialize)]
pub struct Visibility {
    pub visible: Option<bool>,
}

#[derive(Deserialize)]
pub struct NodeLight {
    pub light: usize,
}

#[derive(Deserialize)]
pub struct Instancing {
    pub attributes: BTreeMap<String, usize>,
}

/// The crate's own type refuses an empty scene.
#[derive(Deserialize)]
pub struct Scene {
    #[serde(default)]
    pub nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    pub scenes: Vec<Scene>,
}

pub struct Document {
    /// Without nodes, scenes, cameras and animations.
    pub root: Root,
    pub tree: Tree,
    /// These two are checked only where they are used.
    pub cameras: Value,
    pub animations: Value,
    /// For each mesh, the names that most exporters give its morph targets.
    pub target_names: Value,
    damage: json::Damage,
}

impl Document {
    /// The document, and a GLB's binary chunk.
    pub fn parse<'a>(bytes: &'a [u8], files: &mut Files) -> Read<(Self, Option<&'a [u8]>)> {
        let (text, binary) = if bytes.starts_with(b"glTF") { split(bytes)? } else { (bytes, None) };
        let mut value = json::parse(&files::text(text))?;
        let version = match &value["asset"]["version"] {
            Value::String(version) => version.clone(),
            Value::Number(version) => version.to_string(),
            _ => return Err("there is no asset.version".into()),
        };
        if version.split('.').next() != Some("2") {
            return Err(format!("this is glTF {}; only 2.0 is read", files::quoted(&version)));
        }
        value["asset"] = serde_json::json!({ "version": "2.0" });
        let meshes = value["meshes"].as_array().into_iter().flatten();
        let target_names = meshes.map(|mesh| mesh["extras"]["targetNames"].clone()).collect();
        let used = json::loosen(&mut value);
        extensions::check(&used, &value["extensionsRequired"], files)?;
        let mut take = |key: &str| Some((key.to_owned(), value.as_object_mut()?.remove(key)?));
        let tree: Map<_, _> = ["nodes", "scenes"].into_iter().filter_map(&mut take).collect();
        let [cameras, animations] = ["cameras", "animations"]
            .map(|key| take(key).map(|(_, list)| list).unwrap_or_default());
        let (root, damage) = json::root(value, files)?;
        Ok((
            Self { tree: typed(&tree.into())?, root, cameras, animations, target_names, damage },
            binary,
        ))
    }

    /// Refuses an item of one of the root's lists that could not be read, now that it is needed.
    pub fn check(&self, list: &'static str, index: usize) -> Read<()> {
        self.damage.get(&(list, index)).map_or(Ok(()), |cause| Err(cause.clone()))
    }
}

/// A GLB's JSON and binary chunks. Others are passed over.
fn split(bytes: &[u8]) -> Read<(&[u8], Option<&[u8]>)> {
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let (version, length) = word(4).zip(word(8)).ok_or("the file is cut off in its header")?;
    if version != 2 {
        return Err(format!("this is GLB {version}; only 2 is read"));
    }
    if length > bytes.len() {
        let held = bytes.len();
        return Err(format!("the file is cut off: its header promises {length} bytes, not {held}"));
    }
    let (mut text, mut binary, mut at) = (None, None, 12);
    while let Some((size, chunk)) = word(at).zip(bytes.get(at + 4..)).filter(|_| at + 8 <= length) {
        let data = chunk.get(4..4 + size).ok_or("the file is cut off within a chunk")?;
        match &chunk[..4] {
            b"JSON" => text = text.or(Some(data)),
            b"BIN\0" => binary = binary.or(Some(data)),
            _ => {}
        }
        at += 8 + size;
    }
    Ok((text.ok_or("the GLB has no JSON chunk")?, binary))
}

pub fn typed<T: DeserializeOwned>(value: &Value) -> Read<T> {
    serde_path_to_error::deserialize(value).map_err(|error| error.to_string())
}

/// The extension called `name`, if an object has it.
pub fn extension<T: DeserializeOwned>(
    all: Option<&Map<String, Value>>,
    name: &str,
) -> Read<Option<T>> {
    let value = all.and_then(|all| all.get(name));
    value.map(typed).transpose().map_err(|cause| format!("{name}: {cause}"))
}

/// The same for one that changes only looks. If it is not valid, it is left out with a warning.
pub fn cosmetic<T: DeserializeOwned>(
    all: Option<&Map<String, Value>>,
    name: &str,
    files: &mut Files,
) -> Option<T> {
    extension(all, name).inspect_err(|cause| files.warn(format!("{cause}; it is left out"))).ok()?
}
