//! A skinned glTF that tests change as they like.

use std::path::{Path, PathBuf};

use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use crate::meshes;

/// A straight, closed limb from x = -1.5 to 1.5, of radius 0.3.
///
/// Its nodes 0 to 7 are a chain of joints `j0` to `j7`, which all weigh on every vertex, with weights
/// that sum to 2. Node 8 holds the mesh, and has a transform that must be ignored. The sparse target
/// `bulge` raises its middle. The clip `bend` starts at 0.5 s and ends at 2.5 s, and its last rotation
/// has the far sign; `fly` takes it 40 m up in 1 s.
pub struct Limb {
    /// The document.
    pub json: Value,
    buffer: Vec<u8>,
}

const BONE: f32 = 0.4;

impl Limb {
    /// With `12 * cells²` triangles.
    pub fn new(cells: u32) -> Self {
        let stretched = |point: Vec3| point * Vec3::new(1.5, 0.3, 0.3);
        let mesh = meshes::with_smooth_normals(meshes::moved(&meshes::sphere(cells), stretched));
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0, 8] }],
            "accessors": [], "bufferViews": [], "animations": [], "materials": [{ "name": "skin" }],
        });
        let mut limb = Self { json, buffer: Vec::new() };
        let joint_x = |joint: usize| (joint as f32 - 3.5) * BONE;
        let weights = Vec::from_iter(mesh.positions.iter().map(|point| {
            let all: [f32; 8] =
                std::array::from_fn(|at| 1.0 / (0.05 + (point.x - joint_x(at)).powi(2)).powi(2));
            all.map(|weight| 2.0 * weight / all.iter().sum::<f32>())
        }));
        let mut attributes = json!({
            "POSITION": limb.floats("VEC3", mesh.positions.iter().flat_map(Vec3::to_array)),
            "NORMAL": limb.floats("VEC3", mesh.normals.iter().flat_map(Vec3::to_array)),
        });
        for set in 0..2 {
            let own = weights.iter().flat_map(|it| it[4 * set..][..4].to_vec());
            attributes[format!("WEIGHTS_{set}")] = limb.floats("VEC4", own).into();
            let joints = (0..4 * weights.len()).map(|at| (4 * set + at % 4) as u8);
            attributes[format!("JOINTS_{set}")] =
                limb.accessor("VEC4", 5121, joints.collect()).into();
        }
        let words = |all: &[u32]| Vec::from_iter(all.iter().flat_map(|it| it.to_le_bytes()));
        let indices = limb.accessor("SCALAR", 5125, words(mesh.triangles.as_flattened()));
        let lifts = (0u32..)
            .zip(&mesh.positions)
            .map(|(at, it)| (at, it.y * (1.0 - (2.0 * it.x).powi(2)).max(0.0).powi(2)));
        let (lifted, lifts): (Vec<_>, Vec<_>) = lifts.filter(|it| it.1 > 0.0).unzip();
        let places = limb.accessor("SCALAR", 5125, words(&lifted));
        let bulge = limb.floats("VEC3", lifts.iter().flat_map(|&lift| [0.0, 2.0 * lift, 0.0]));
        limb.json["accessors"][bulge] = json!({
            "componentType": 5126, "type": "VEC3", "count": weights.len(),
            "sparse": {
                "count": lifted.len(),
                "indices": { "bufferView": places, "componentType": 5125 },
                "values": { "bufferView": bulge },
            },
        });
        let binds =
            (0..8).flat_map(|at| Mat4::from_translation(-Vec3::X * joint_x(at)).to_cols_array());
        let binds = limb.floats("MAT4", binds);
        let mut nodes = Vec::from_iter((0..8).map(|at| {
            let x = if at == 0 { joint_x(0) } else { BONE };
            json!({ "name": format!("j{at}"), "translation": [x, 0, 0], "children": Vec::from_iter(at + 1..(at + 2).min(8)) })
        }));
        nodes.push(json!({ "mesh": 0, "skin": 0, "translation": [9, 9, 9], "scale": [3, 3, 3] }));
        limb.json["nodes"] = nodes.into();
        limb.json["skins"] =
            json!([{ "joints": Vec::from_iter(0..8), "inverseBindMatrices": binds }]);
        let primitive = json!({ "attributes": attributes, "indices": indices, "material": 0, "targets": [{ "POSITION": bulge }] });
        limb.json["meshes"] =
            json!([{ "primitives": [primitive], "extras": { "targetNames": ["bulge"] } }]);

        let turns = [Quat::IDENTITY, -Quat::from_rotation_z(1.5)].map(|it| it.to_array());
        limb.key(
            "bend",
            json!({ "node": 4, "path": "rotation" }),
            &[0.5, 2.5],
            turns.as_flattened(),
        );
        limb.key("bend", json!({ "node": 8, "path": "weights" }), &[0.5, 2.5], &[0.0, 1.0]);
        let way = [joint_x(0), 0.0, 0.0, joint_x(0), 40.0, 0.0];
        limb.key("fly", json!({ "node": 0, "path": "translation" }), &[0.0, 1.0], &way);
        limb
    }

    fn accessor(&mut self, kind: &str, component: u32, bytes: Vec<u8>) -> usize {
        let widths = [("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let width = widths.iter().find(|it| it.0 == kind).map_or(1, |it| it.1);
        let count = bytes.len() / width / if component == 5121 { 1 } else { 4 };
        let view =
            json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() });
        self.buffer.extend(bytes);
        let at = push(&mut self.json["bufferViews"], view);
        push(
            &mut self.json["accessors"],
            json!({ "bufferView": at, "componentType": component, "type": kind, "count": count }),
        )
    }

    /// Adds an accessor, and returns its index.
    pub fn floats(&mut self, kind: &str, all: impl Iterator<Item = f32>) -> usize {
        self.accessor(kind, 5126, all.flat_map(f32::to_le_bytes).collect())
    }

    /// Adds a linear channel to a clip, which is made if need be.
    pub fn key(&mut self, clip: &str, target: Value, times: &[f32], values: &[f32]) {
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"][values.len() / times.len() - 1];
        let input = self.floats("SCALAR", times.iter().copied());
        let output = self.floats(kind, values.iter().copied());
        let clips = &mut self.json["animations"];
        let known = clips.as_array().and_then(|all| all.iter().position(|it| it["name"] == clip));
        let at = known.unwrap_or_else(|| {
            push(clips, json!({ "name": clip, "samplers": [], "channels": [] }))
        });
        let sampler = push(&mut clips[at]["samplers"], json!({ "input": input, "output": output }));
        push(&mut clips[at]["channels"], json!({ "sampler": sampler, "target": target }));
    }

    /// The same through `KHR_animation_pointer`, over the first second.
    pub fn point(&mut self, clip: &str, pointer: &str, values: &[f32]) {
        let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
        self.key(clip, target, &[0.0, 1.0], values);
    }

    /// Writes `limb.gltf` and its buffer.
    pub fn write(&self, folder: &Path) -> PathBuf {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "uri": "limb.bin", "byteLength": self.buffer.len() }]);
        std::fs::write(folder.join("limb.bin"), &self.buffer).unwrap();
        std::fs::write(folder.join("limb.gltf"), json.to_string()).unwrap();
        folder.join("limb.gltf")
    }
}

fn push(list: &mut Value, item: Value) -> usize {
    let list = list.as_array_mut().unwrap();
    list.push(item);
    list.len() - 1
}
