//! A glTF file at a time, by the formulas of its specification and with none of the importer's code.

use std::path::Path;

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};
use sastrugi_geometry::Mesh;
use serde_json::Value;

use crate::{Shape, Solid};

/// A `.glb`, or a `.gltf` with one buffer in a file.
pub struct Gltf {
    json: Value,
    buffer: Vec<u8>,
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64().map(|index| index as usize)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], |list| list)
}

fn numbers(value: &Value) -> Option<Vec<f64>> {
    value.as_array().map(|list| list.iter().filter_map(Value::as_f64).collect())
}

impl Gltf {
    /// Panics unless the file is sound.
    pub fn open(path: &Path) -> Self {
        let bytes = std::fs::read(path).unwrap();
        if bytes.starts_with(b"glTF") {
            let end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
            let json = serde_json::from_slice(&bytes[20..end]).unwrap();
            return Self { json, buffer: bytes[end + 8..].to_vec() };
        }
        let json: Value = serde_json::from_slice(&bytes).unwrap();
        let uri = json["buffers"][0]["uri"].as_str().unwrap();
        Self { buffer: std::fs::read(path.with_file_name(uri)).unwrap(), json }
    }

    /// `place` names a buffer view, and `form` a component type.
    fn read(&self, place: &Value, form: &Value, count: usize, width: usize) -> Vec<Vec<f64>> {
        let Some(view) = index(&place["bufferView"]).map(|at| &self.json["bufferViews"][at]) else {
            return vec![vec![0.0; width]; count];
        };
        type Decode = fn(&[u8]) -> f64;
        let (size, most, decode): (usize, f64, Decode) = match index(&form["componentType"]) {
            Some(5120) => (1, 127.0, |b| f64::from(b[0] as i8)),
            Some(5121) => (1, 255.0, |b| f64::from(b[0])),
            Some(5122) => (2, 32767.0, |b| i16::from_le_bytes([b[0], b[1]]).into()),
            Some(5123) => (2, 65535.0, |b| u16::from_le_bytes([b[0], b[1]]).into()),
            Some(5125) => (4, 1.0, |b| u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into()),
            _ => (4, 1.0, |b| f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into()),
        };
        let start: usize = [view, place].iter().filter_map(|it| index(&it["byteOffset"])).sum();
        let stride = index(&view["byteStride"]).unwrap_or(size * width);
        let number = |at: usize| match decode(&self.buffer[at..]) {
            value if form["normalized"] == true => (value / most).max(-1.0),
            value => value,
        };
        let element =
            |at| (0..width).map(|part| number(start + at * stride + part * size)).collect();
        (0..count).map(element).collect()
    }

    fn accessor(&self, at: &Value) -> Option<Vec<Vec<f64>>> {
        let own = &self.json["accessors"][index(at)?];
        let widths = [("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let width = widths.iter().find(|it| own["type"] == it.0).map_or(1, |it| it.1);
        let (mut all, sparse) = (self.read(own, own, index(&own["count"])?, width), &own["sparse"]);
        let count = index(&sparse["count"]).unwrap_or(0);
        let places = self.read(&sparse["indices"], &sparse["indices"], count, 1);
        for (place, value) in places.iter().zip(self.read(&sparse["values"], own, count, width)) {
            all[place[0] as usize] = value;
        }
        Some(all)
    }

    /// The time of each clip's last key.
    pub fn clip_seconds(&self) -> Vec<f64> {
        let end = |sampler: &Value| Some(self.accessor(&sampler["input"])?.last()?[0]);
        let seconds =
            |clip: &Value| list(&clip["samplers"]).iter().filter_map(end).fold(0.0, f64::max);
        list(&self.json["animations"]).iter().map(seconds).collect()
    }

    fn sample(&self, sampler: &Value, time: f64, is_rotation: bool) -> Vec<f64> {
        let [times, values] =
            ["input", "output"].map(|key| self.accessor(&sampler[key]).unwrap().concat());
        let is_cubic = sampler["interpolation"] == "CUBICSPLINE";
        let keys = Vec::from_iter(values.chunks(values.len() / times.len()));
        let part = |key: usize, part: usize| match is_cubic {
            true => keys[key].chunks(keys[key].len() / 3).nth(part).unwrap(),
            false => keys[key],
        };
        let next = times.partition_point(|&at| at <= time);
        if next == 0 || next == times.len() || sampler["interpolation"] == "STEP" {
            return part(next.saturating_sub(1), 1).to_vec();
        }
        let span = times[next] - times[next - 1];
        let (t, from, to) = ((time - times[next - 1]) / span, part(next - 1, 1), part(next, 1));
        if is_rotation && !is_cubic {
            let [from, to] = [from, to].map(|it| DQuat::from_slice(it).normalize());
            return from.slerp(to, t).to_array().to_vec();
        }
        let (t2, t3) = (t * t, t * t * t);
        let mix = |i: usize| match is_cubic {
            true => {
                (2.0 * t3 - 3.0 * t2 + 1.0) * from[i]
                    + span * (t3 - 2.0 * t2 + t) * part(next - 1, 2)[i]
                    + (3.0 * t2 - 2.0 * t3) * to[i]
                    + span * (t3 - t2) * part(next, 0)[i]
            }
            false => from[i] + (to[i] - from[i]) * t,
        };
        (0..from.len()).map(mix).collect()
    }

    /// A node's property under a clip at a time.
    fn property(&self, node: usize, path: &str, (clip, time): (usize, f64)) -> Option<Vec<f64>> {
        let clip = &self.json["animations"][clip];
        let aims = |it: &&Value| it["target"]["node"] == node && it["target"]["path"] == path;
        match list(&clip["channels"]).iter().find(aims) {
            Some(it) => Some(self.sample(
                &clip["samplers"][index(&it["sampler"])?],
                time,
                path == "rotation",
            )),
            None => numbers(&self.json["nodes"][node][path]),
        }
    }

    /// Each node's transform in the model; `None` for those outside its scene.
    pub fn nodes(&self, at: (usize, f64)) -> Vec<Option<DMat4>> {
        let scene = &self.json["scenes"][index(&self.json["scene"]).unwrap_or(0)];
        let mut all = vec![None; list(&self.json["nodes"]).len()];
        let mut stack =
            Vec::from_iter(list(&scene["nodes"]).iter().map(|it| (it, DMat4::IDENTITY)));
        while let Some((node, parent)) = stack.pop() {
            let node = index(node).unwrap();
            let get = |path| self.property(node, path, at);
            let parts = DMat4::from_scale_rotation_translation(
                get("scale").map_or(DVec3::ONE, |it| DVec3::from_slice(&it)),
                get("rotation").map_or(DQuat::IDENTITY, |it| DQuat::from_slice(&it).normalize()),
                get("translation").map_or(DVec3::ZERO, |it| DVec3::from_slice(&it)),
            );
            let own = parent * get("matrix").map_or(parts, |it| DMat4::from_cols_slice(&it));
            all[node] = Some(own);
            stack.extend(list(&self.json["nodes"][node]["children"]).iter().map(|it| (it, own)));
        }
        all
    }

    /// `joints` holds the node's own transform if it has no skin.
    fn primitive(
        &self,
        primitive: &Value,
        weights: &[f64],
        joints: &[DMat4],
        is_skinned: bool,
    ) -> Mesh {
        let attribute = |name: &str| self.accessor(&primitive["attributes"][name]);
        let morphed = |name: &str| {
            let mut all =
                Vec::from_iter(attribute(name).iter().flatten().map(|it| DVec3::from_slice(it)));
            for (target, weight) in list(&primitive["targets"]).iter().zip(weights) {
                for (sum, delta) in
                    all.iter_mut().zip(self.accessor(&target[name]).iter().flatten())
                {
                    *sum += DVec3::from_slice(delta) * *weight;
                }
            }
            all
        };
        let (positions, normals) = (morphed("POSITION"), morphed("NORMAL"));
        let mut matrices = vec![if is_skinned { DMat4::ZERO } else { joints[0] }; positions.len()];
        let set = |n| attribute(&format!("JOINTS_{n}")).zip(attribute(&format!("WEIGHTS_{n}")));
        for (numbers, weights) in (0..).map_while(set).filter(|_| is_skinned) {
            for (vertex, part) in (0..positions.len()).flat_map(|v| (0..4).map(move |p| (v, p))) {
                matrices[vertex] += joints[numbers[vertex][part] as usize] * weights[vertex][part];
            }
        }
        let indices = match self.accessor(&primitive["indices"]) {
            Some(all) => Vec::from_iter(all.iter().map(|it| it[0] as u32)),
            None => (0..positions.len() as u32).collect(),
        };
        let wound = |&[a, b, c]: &[u32; 3]| match matrices[a as usize].determinant() < 0.0 {
            true => [a, c, b],
            false => [a, b, c],
        };
        let normal = |(m, n): (&DMat4, DVec3)| {
            (DMat3::from_mat4(*m).inverse().transpose() * n).normalize().as_vec3()
        };
        Mesh {
            // The division makes the weights sum to 1.
            positions: matrices
                .iter()
                .zip(positions)
                .map(|(m, p)| m.project_point3(p).as_vec3())
                .collect(),
            normals: matrices.iter().zip(normals).map(normal).collect(),
            triangles: indices.as_chunks().0.iter().map(wound).collect(),
            ..Mesh::default()
        }
    }

    /// Every primitive under a clip at a time.
    pub fn solids(&self, at: (usize, f64), world_from_model: DAffine3) -> Vec<Solid> {
        self.solids_with(&self.nodes(at), at, world_from_model)
    }

    /// The same with the nodes where the caller wants them.
    pub fn solids_with(
        &self,
        nodes: &[Option<DMat4>],
        at: (usize, f64),
        world_from_model: DAffine3,
    ) -> Vec<Solid> {
        let mut solids = Vec::new();
        for (number, node) in list(&self.json["nodes"]).iter().enumerate() {
            let (Some(mesh), Some(own)) = (index(&node["mesh"]), nodes[number]) else { continue };
            let (mesh, skin) = (&self.json["meshes"][mesh], index(&node["skin"]));
            let weights = self.property(number, "weights", at).or(numbers(&mesh["weights"]));
            let joints = skin.map(|skin| &self.json["skins"][skin]).map_or(vec![own], |skin| {
                let binds = self.accessor(&skin["inverseBindMatrices"]);
                let bind = |at: usize| {
                    binds.as_ref().map_or(DMat4::IDENTITY, |it| DMat4::from_cols_slice(&it[at]))
                };
                let joints = list(&skin["joints"]).iter().filter_map(index).enumerate();
                joints.map(|(at, joint)| nodes[joint].unwrap() * bind(at)).collect()
            });
            for primitive in list(&mesh["primitives"]) {
                let posed = self.primitive(
                    primitive,
                    weights.as_deref().unwrap_or_default(),
                    &joints,
                    skin.is_some(),
                );
                let material = index(&primitive["material"]).map(|at| &self.json["materials"][at]);
                let two_sided = [material.is_some_and(|it| it["doubleSided"] == true)].into();
                solids.push(Solid {
                    shape: Shape::new(posed),
                    world_from_mesh: world_from_model,
                    two_sided,
                });
            }
        }
        solids
    }
}
