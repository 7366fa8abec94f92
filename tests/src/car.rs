//! A small model with named nodes.

use std::path::{Path, PathBuf};

const CAR: &str = r#"{
    "asset": { "version": "2.0" },
    "buffers": [{ "uri": "car.bin", "byteLength": 36 }],
    "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
    "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
    "materials": [{ "name": "paint", "doubleSided": true }],
    "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
    "extensions": { "KHR_lights_punctual": { "lights": [{ "type": "point" }] } },
    "scenes": [{ "nodes": [0, 9] }],
    "nodes": [
        { "name": "body", "mesh": 0, "children": [1, 5, 7] },
        { "children": [2], "translation": [3, 0, 0] },
        { "name": "door", "mesh": 0, "children": [3, 4], "rotation": [0, 1, 0, 1] },
        { "name": "handle", "mesh": 0, "translation": [0, 3, 0], "scale": [0.5, 0.5, -0.5] },
        { "translation": [0, 0, 1], "extensions": { "KHR_lights_punctual": { "light": 0 } } },
        { "name": "front", "children": [6], "translation": [-3, 0, 0] },
        { "name": "wheel", "mesh": 0, "rotation": [0, 0, 1, 0] },
        { "name": "back", "children": [8], "translation": [-6, 0, 0] },
        { "name": "wheel", "mesh": 0 },
        { "mesh": 0, "matrix": [1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 1, 0, 0, -3, 0, 1] }
    ]
}"#;

/// Writes a glTF file of triangles into `folder`. A body has a door with a handle and a lamp, and two
/// axles with a wheel each. One more triangle is sheared, and has no name.
pub fn car(folder: &Path) -> PathBuf {
    let corners: [f32; 9] = [-1.0, -1.0, 0.0, 1.0, -1.0, 0.0, 0.0, 1.0, 0.0];
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.join(name), bytes).expect(name);
    write("car.bin", corners.map(f32::to_le_bytes).as_flattened());
    write("car.gltf", CAR.as_bytes());
    folder.join("car.gltf")
}
