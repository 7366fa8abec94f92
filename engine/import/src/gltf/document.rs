//! The container and its JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;

use gltf::json::Root;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Read;
use crate::files::{self, Files};

/// Extensions that are read.
const SUPPORTED: [&str; 11] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_emissive_strength",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

/// Without extensions that start like this, the geometry is still right.
const COSMETIC: [&str; 4] = ["KHR_materials_", "KHR_lights_", "EXT_texture_", "EXT_lights_"];

/// The crate's own type rounds transforms to `f32`, which is half a metre on a map.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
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
}

impl Document {
    /// The document, and a GLB's binary chunk.
    pub fn parse<'a>(bytes: &'a [u8], files: &mut Files) -> Read<(Self, Option<Cow<'a, [u8]>>)> {
        let (json, binary) =
            if bytes.starts_with(b"glTF") { split(bytes)? } else { (bytes.into(), None) };
        let text = files::text(&json);
        let mut value: Value =
            serde_json::from_str(text.trim_end_matches('\0')).map_err(|error| {
                let cause =
                    if error.is_eof() { "the file is cut off" } else { "this is no glTF JSON" };
                format!("{cause}: {error}")
            })?;
        let version = value["asset"]["version"].as_str().ok_or("there is no asset.version")?;
        if version.split('.').next() != Some("2") {
            return Err(format!("this is glTF {}; only 2.0 is read", files::quoted(version)));
        }
        loosen(&mut value);
        let mut take = |key: &str| Some((key.to_owned(), value.as_object_mut()?.remove(key)?));
        let tree: Map<_, _> = ["nodes", "scenes"].into_iter().filter_map(&mut take).collect();
        let [cameras, animations] = ["cameras", "animations"]
            .map(|key| take(key).map(|(_, list)| list).unwrap_or_default());
        let document =
            Self { tree: typed(&tree.into())?, root: typed(&value)?, cameras, animations };
        document.check_extensions(files)?;
        Ok((document, binary))
    }

    fn check_extensions(&self, files: &mut Files) -> Read<()> {
        for name in &self.root.extensions_required {
            if SUPPORTED.contains(&name.as_str()) {
                continue;
            }
            let quoted = files::quoted(name);
            if !COSMETIC.iter().any(|start| name.starts_with(start)) {
                return Err(format!("the required extension {quoted} is not supported"));
            }
            files.warn(format!("the required extension {quoted} is not supported; looks differ"));
        }
        Ok(())
    }
}

type Chunks<'a> = (Cow<'a, [u8]>, Option<Cow<'a, [u8]>>);

fn split(bytes: &[u8]) -> Read<Chunks<'_>> {
    const HEADER_BYTES: usize = 12;
    let length = bytes.get(8..).and_then(<[u8]>::first_chunk);
    let length = u32::from_le_bytes(*length.ok_or("the file is cut off in its header")?) as usize;
    if length > bytes.len() {
        let held = bytes.len();
        return Err(format!("the file is cut off: its header promises {length} bytes, not {held}"));
    }
    // The crate subtracts the header's size without looking.
    if length < HEADER_BYTES {
        return Err(format!("the header gives an impossible length of {length} bytes"));
    }
    let glb = gltf::Glb::from_slice(&bytes[..length]).map_err(|error| format!("GLB: {error}"))?;
    Ok((glb.json, glb.bin))
}

/// Drops nulls and `extras`, which may hold anything, and reads 1.0 as 1.
fn loosen(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(loosen),
        Value::Object(members) => {
            members.retain(|key, member| key != "extras" && !member.is_null());
            members.values_mut().for_each(loosen);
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
