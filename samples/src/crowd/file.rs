//! Writes the walker as a glTF file in memory, which is how a program hands over a skin of its own.

use bytemuck::{Pod, cast_slice};
use sastrugi::glam::{Mat4, Vec3};
use serde_json::{Value, json};

use super::{body, gait};

const KEYS: u16 = 46;
const FLOAT: u32 = 5126;

#[derive(Default)]
struct Glb {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Glb {
    /// Returns its accessor.
    fn add<T: Pod>(&mut self, values: &[T], kind: &str, component: u32) -> usize {
        let bytes: &[u8] = cast_slice(values);
        self.views.push(
            json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() }),
        );
        self.bytes.extend(bytes);
        let view = self.views.len() - 1;
        self.accessors.push(json!({ "bufferView": view, "count": values.len(), "type": kind, "componentType": component }));
        view
    }

    fn state_range(&mut self, accessor: usize, min: &[f32], max: &[f32]) {
        (self.accessors[accessor]["min"], self.accessors[accessor]["max"]) =
            (min.into(), max.into());
    }

    fn primitive(&mut self, parts: &[&body::Part], is_skinned: bool) -> Value {
        let (mut positions, mut normals, mut colors, mut corners) =
            (Vec::<Vec3>::new(), Vec::<Vec3>::new(), Vec::new(), Vec::new());
        let (mut joints, mut weights) = (Vec::new(), Vec::new());
        for part in parts {
            corners.extend(
                part.mesh.triangles.as_flattened().iter().map(|it| it + positions.len() as u32),
            );
            positions.extend(&part.mesh.positions);
            normals.extend(&part.mesh.normals);
            colors.resize(positions.len(), part.color);
            joints.extend(part.joints.iter().map(|&[first, second]| [first, second, 0, 0]));
            weights.extend(part.weights.iter().map(|&second| [1.0 - second, second, 0.0, 0.0]));
        }
        let position = self.add(&positions, "VEC3", FLOAT);
        let [min, max] =
            [Vec3::min, Vec3::max].map(|it| positions.iter().copied().fold(positions[0], it));
        self.state_range(position, min.as_ref(), max.as_ref());
        let mut attributes = json!({
            "POSITION": position,
            "NORMAL": self.add(&normals, "VEC3", FLOAT),
            "COLOR_0": self.add(&colors, "VEC3", FLOAT),
        });
        if is_skinned {
            attributes["JOINTS_0"] = self.add(&joints, "VEC4", 5123).into();
            attributes["WEIGHTS_0"] = self.add(&weights, "VEC4", FLOAT).into();
        }
        json!({ "attributes": attributes, "indices": self.add(&corners, "SCALAR", 5125), "material": usize::from(!parts[0].is_coat) })
    }

    fn walk(&mut self, joints: usize) -> Value {
        let phases = Vec::from_iter((0..=KEYS).map(|key| f32::from(key) / f32::from(KEYS)));
        let input = self.add(
            &Vec::from_iter(phases.iter().map(|it| it * gait::CYCLE_SECONDS)),
            "SCALAR",
            FLOAT,
        );
        self.state_range(input, &[0.0], &[gait::CYCLE_SECONDS]);
        let poses = Vec::from_iter(phases.iter().map(|&phase| gait::rotations(phase)));
        let hips =
            self.add(&Vec::from_iter(phases.iter().map(|&it| gait::hips(it))), "VEC3", FLOAT);
        let turns = (0..joints).map(|joint| {
            (
                joint,
                "rotation",
                self.add(&Vec::from_iter(poses.iter().map(|pose| pose[joint])), "VEC4", FLOAT),
            )
        });
        let tracks = turns.chain([(body::HIPS, "translation", hips)]).enumerate();
        let (channels, samplers): (Vec<_>, Vec<_>) = tracks
            .map(|(sampler, (node, path, output))| {
                (
                    json!({ "sampler": sampler, "target": { "node": node, "path": path } }),
                    json!({ "input": input, "output": output }),
                )
            })
            .unzip();
        json!([{ "name": "walk", "channels": channels, "samplers": samplers }])
    }

    fn finish(self, mut root: Value) -> Vec<u8> {
        root["buffers"] = json!([{ "byteLength": self.bytes.len() }]);
        (root["bufferViews"], root["accessors"]) = (self.views.into(), self.accessors.into());
        let mut text = root.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |count: usize| (count as u32).to_le_bytes();
        let head = [
            *b"glTF",
            word(2),
            word(28 + text.len() + self.bytes.len()),
            word(text.len()),
            *b"JSON",
        ];
        [head.as_flattened(), &text, &word(self.bytes.len()), b"BIN\0", &self.bytes].concat()
    }
}

/// The walker's `.glb` file. Without its skin, it stands still.
pub fn walker_glb(is_skinned: bool) -> Vec<u8> {
    let (mut file, parts, joints) = (Glb::default(), body::parts(), body::joints());
    let primitives = [true, false].map(|is_coat| {
        file.primitive(&Vec::from_iter(parts.iter().filter(|it| it.is_coat == is_coat)), is_skinned)
    });
    let material = |name, color: [f32; 4], roughness| json!({ "name": name, "pbrMetallicRoughness": { "baseColorFactor": color, "metallicFactor": 0, "roughnessFactor": roughness } });
    let mut root = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "name": "walker", "primitives": primitives }],
        "materials": [material("coat", [0.5, 0.06, 0.04, 1.0], 0.5), material("clothes", [1.0; 4], 0.85)],
    });
    if is_skinned {
        let node = |(index, joint): (usize, &body::Joint)| {
            let from_parent = joint.pivot - joint.parent.map_or(Vec3::ZERO, |it| joints[it].pivot);
            let children = (0..joints.len()).filter(|&it| joints[it].parent == Some(index));
            json!({ "name": joint.name, "translation": from_parent.to_array(), "children": Vec::from_iter(children) })
        };
        let count = joints.len();
        let others = [json!({ "mesh": 0, "skin": 0 }), json!({ "children": [body::HIPS, count] })];
        root["nodes"] = joints.iter().enumerate().map(node).chain(others).collect();
        root["scenes"][0]["nodes"][0] = (count + 1).into();
        let binds = Vec::from_iter(joints.iter().map(|joint| Mat4::from_translation(-joint.pivot)));
        root["skins"] = json!([{ "joints": Vec::from_iter(0..count), "inverseBindMatrices": file.add(&binds, "MAT4", FLOAT) }]);
        root["animations"] = file.walk(count);
    }
    file.finish(root)
}
