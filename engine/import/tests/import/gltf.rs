//! glTF.

use base64::Engine;
use glam::{DVec3, Vec2};
use serde_json::{Value, json};

use crate::*;

fn data() -> Vec<u8> {
    let positions = TRIANGLE.into_iter().flat_map(|point| point.as_vec3().to_array());
    positions.flat_map(f32::to_le_bytes).chain([0, 1, 2, 3]).collect()
}

pub fn triangle() -> Value {
    let uri = format!(
        "data:application/octet-stream;base64,{}",
        base64::prelude::BASE64_STANDARD.encode(data())
    );
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3 },
            { "bufferView": 0, "byteOffset": 36, "componentType": 5121, "type": "SCALAR", "count": 3 },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 40 }],
        "buffers": [{ "byteLength": 40, "uri": uri }],
    })
}

/// The triangle with members set, each given by its JSON pointer.
pub fn with(changes: &[(&str, Value)]) -> String {
    let mut document = triangle();
    for (pointer, value) in changes {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        document.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    document.to_string()
}

pub fn glb() -> Vec<u8> {
    let json = with(&[("/buffers/0/uri", Value::Null)]).into_bytes();
    let header = ::gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    ::gltf::Glb { header, json: json.into(), bin: Some(data().into()) }.to_vec().unwrap()
}

#[test]
fn loose_files_read_like_clean_ones() {
    let mut files = saved_elsewhere(&format!("{:#}", triangle()));
    files.push(glb());
    for change in [
        ("/accessors/0/count", json!(3.0)),
        ("/meshes/0/extras", json!("anything")),
        ("/scenes", json!([{ "nodes": [0] }, {}])),
        ("/scenes", json!([])),
        ("/bufferViews/0/byteStride", json!(0)),
    ] {
        files.push(with(&[change]).into());
    }
    for bytes in files {
        let mesh = mesh("a.gltf", bytes);
        assert_eq!(corners(&mesh), [TRIANGLE]);
        assert!(mesh.normals.is_empty());
    }
}

#[test]
fn primitives_with_the_same_attributes_are_one_mesh() {
    let primitive =
        |material: u32| json!({ "attributes": { "POSITION": 0 }, "material": material });
    let colored = json!({ "attributes": { "POSITION": 0, "COLOR_0": 0 } });
    let primitives = json!([primitive(1), colored, primitive(0)]);
    let materials = json!([{ "name": "a" }, { "name": "b" }]);
    let model =
        load("a.gltf", with(&[("/meshes/0/primitives", primitives), ("/materials", materials)]))
            .model;
    let names =
        model.meshes[0].triangle_materials.iter().map(|&m| &model.materials[m as usize].name);
    assert_eq!(names.collect::<Vec<_>>(), ["b", "a"]);
    assert_eq!(corners(&model.meshes[0]), [TRIANGLE; 2]);
    assert_eq!(
        (model.meshes.len(), model.meshes[1].colors[1].to_array()),
        (2, [1.0, 0.0, 0.0, 1.0])
    );
}

#[test]
fn translations_keep_their_precision() {
    let far = DVec3::new(4_321_987.654, 0.0, -1e7);
    let model = load("a.gltf", with(&[("/nodes/0/translation", json!(far))])).model;
    assert_eq!((model.bounds.min, model.placements[0].model_from_mesh.translation), (far, far));
}

#[test]
fn a_mesh_without_joints_ignores_its_nodes_skin() {
    let nodes = json!([{ "mesh": 0, "skin": 0, "scale": [9, 9, 9], "children": [] }, { "translation": [0, 0, 2] }]);
    let changes = [
        ("/nodes", nodes),
        ("/scenes/0/nodes", json!([0, 1])),
        ("/skins", json!([{ "joints": [1] }])),
    ];
    let imported = load("a.gltf", with(&changes));
    assert_eq!(imported.model.bounds.max, DVec3::new(9.0, 9.0, 0.0));
}

#[test]
fn textures_have_transforms_and_a_missing_one_is_a_warning() {
    // The example in KHR_texture_transform: the image's lower left quarter, turned.
    let transform =
        json!({ "offset": [0, 1], "rotation": std::f64::consts::FRAC_PI_2, "scale": [0.5, 0.5] });
    let turned = json!({ "index": 0, "extensions": { "KHR_texture_transform": transform } });
    let text = with(&[
        ("/meshes/0/primitives/0/material", json!(0)),
        ("/materials", json!([{ "normalTexture": turned, "emissiveTexture": { "index": 1 } }])),
        ("/textures", json!([{ "source": 0 }, { "source": 1 }])),
        ("/images", json!([{ "uri": "my%20map.png" }, { "uri": "gone.png" }])),
    ]);
    let png = picture([0; 4], image::ImageFormat::Png);
    let imported = try_files(&[("a.gltf", text.as_bytes()), ("my map.png", &png)]).unwrap();
    let texture_from_uv = imported.model.materials[0].normal_texture.unwrap().texture_from_uv;
    assert!(texture_from_uv.transform_point2(Vec2::ONE).abs_diff_eq(Vec2::splat(0.5), 1e-6));
    assert_warned(&imported, "gone.png cannot be read");
    assert_eq!(imported.files.len(), 3);
}

#[test]
fn faults_are_named() {
    let packed = |count: u64, stride: u32| {
        let view = json!({ "buffer": 0, "byteLength": 40, "count": count, "byteStride": stride, "mode": "ATTRIBUTES" });
        json!({ "EXT_meshopt_compression": view })
    };
    let chain: Vec<Value> =
        (1..5000).map(|next| json!({ "children": [next] })).chain([json!({})]).collect();
    let nan = format!(
        "data:;base64,{}",
        base64::prelude::BASE64_STANDARD.encode([&[255; 36][..], &[0, 1, 2, 3]].concat())
    );
    for (pointer, value, cause) in [
        ("/nodes/0/children", json!([0]), "nodes[0] is its own ancestor"),
        ("/nodes", json!(chain), "levels of nodes are more than the limit of 4096"),
        ("/nodes/0/mesh", json!(7), "nodes[0]: meshes[7] does not exist"),
        ("/nodes/0/scale", json!([1e200, 1, 1]), "nodes[0]: its transform is not finite"),
        ("/accessors/1/byteOffset", json!(37), "meshes[0].primitives[0]: vertex 3 does not exist"),
        ("/accessors/0/count", json!(500_000_000), "accessors[0]: it needs 6000000000 bytes"),
        ("/accessors/0/count", json!("three"), "accessors[0].count"),
        ("/buffers/0/uri", json!("gone.bin"), "gone.bin cannot be read"),
        ("/buffers/0/uri", json!(nan), "the position of vertex 0 is not a finite number"),
        ("/bufferViews/0/extensions", packed(3, 12), "meshopt data is damaged"),
        ("/bufferViews/0/extensions", packed(3, 13), "values of 13 bytes"),
        ("/bufferViews/0/extensions", packed(1 << 40, 12), "40 bytes cannot hold"),
        (
            "/extensionsRequired",
            json!(["ACME_voxels"]),
            "extension \"ACME_voxels\" is not supported",
        ),
        ("/asset/version", json!("1.0"), "only 2.0 is read"),
    ] {
        assert_refused("a.gltf", with(&[(pointer, value)]), cause);
    }
    assert_refused("a.glb", &glb()[..100], "cut off");
    assert_refused("a.gltf", &with(&[])[..100], "cut off");
}

#[test]
fn lights_are_placed_by_their_nodes_and_bad_ones_left_out() {
    use sastrugi_geometry::ModelLightKind::{Directional, Point, Spot};
    let lights = json!([
        { "type": "point", "range": 0 },
        { "type": "spot", "intensity": 20, "color": [1, 0.5, 0], "range": 7, "spot": { "outerConeAngle": 1.571 } },
        { "type": "directional" },
        { "type": "area" },
        { "type": "point", "intensity": -1 },
    ]);
    let lamp = |light| json!({ "translation": [0, 0, 1], "extensions": { "KHR_lights_punctual": { "light": light } } });
    // A quarter turn about Y takes Z to X.
    let root = json!({ "mesh": 0, "children": [1, 2, 3, 4, 5, 6], "rotation": [0, 1, 0, 1], "scale": [3, 3, 3] });
    let imported = load(
        "a.gltf",
        with(&[
            ("/extensions", json!({ "KHR_lights_punctual": { "lights": lights } })),
            ("/extensionsRequired", json!(["KHR_lights_punctual"])),
            ("/nodes", [root].into_iter().chain((0..6).map(lamp)).collect()),
        ]),
    );
    let [point, spot, sun] = imported.model.lights[..] else {
        panic!("{:?}", imported.model.lights)
    };
    assert_eq!((point.kind, point.intensity, point.range), (Point, 1.0, None));
    assert_eq!((spot.kind, sun.kind), (Spot { inner_cone: 0.0, outer_cone: 90.0 }, Directional));
    assert_eq!((spot.intensity, spot.color.y, spot.range), (20.0, 0.5, Some(7.0)));
    assert!(spot.position.abs_diff_eq(DVec3::X * 3.0, 1e-9));
    assert!(spot.direction.abs_diff_eq(Vec3::NEG_X, 1e-6));
    assert_eq!(imported.warnings.len(), 3);
    ["is unknown", "out of range", "lights[5] does not exist"]
        .iter()
        .for_each(|words| assert_warned(&imported, words));
}

#[test]
fn a_hidden_node_hides_what_is_under_it() {
    let hidden = json!({ "KHR_node_visibility": { "visible": false } });
    let lamp = json!({ "KHR_lights_punctual": { "light": 0 } });
    let imported = load(
        "a.gltf",
        with(&[
            ("/extensionsRequired", json!(["KHR_node_visibility"])),
            ("/extensions", json!({ "KHR_lights_punctual": { "lights": [{ "type": "point" }] } })),
            ("/scenes/0/nodes", json!([0, 3])),
            (
                "/nodes",
                json!([
                    { "children": [1, 2] },
                    { "extensions": hidden, "children": [4] },
                    { "mesh": 0 },
                    { "mesh": 0 },
                    { "mesh": 0, "extensions": lamp },
                ]),
            ),
        ]),
    );
    let model = &imported.model;
    assert_eq!((model.placements.len(), model.lights.len(), imported.warnings.len()), (2, 0, 0));
}

#[test]
fn lines_beside_triangles_are_not_framed() {
    let lines = json!({ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 3 }] });
    let text = with(&[
        ("/meshes", json!([triangle()["meshes"][0], lines])),
        ("/nodes", json!([{ "mesh": 0, "children": [1] }, { "mesh": 1, "scale": [5000, 1, 1] }])),
    ]);
    assert_eq!(load("a.gltf", text).model.bounds.max.x, 1.0);
}

#[test]
fn what_is_not_used_stops_nothing_and_what_is_not_honoured_is_named() {
    let appended = |list: &str, item: Value| {
        let all = triangle()[list].as_array().unwrap().iter().cloned().chain([item]).collect();
        with(&[(&format!("/{list}"), all)])
    };
    let material = |it: Value| {
        with(&[("/materials", json!([it])), ("/meshes/0/primitives/0/material", json!(0))])
    };
    let bad_indices = json!({ "bufferView": 0, "byteOffset": 37, "componentType": 5121, "type": "SCALAR", "count": 3 });
    let mut two: Value = serde_json::from_str(&appended("accessors", bad_indices)).unwrap();
    two["meshes"][0]["primitives"] =
        json!([1, 2].map(|it| json!({ "attributes": { "POSITION": 0 }, "indices": it })));
    for (text, warning) in [
        (appended("accessors", json!({ "count": "many" })), None),
        (appended("meshes", json!({ "name": "empty" })), None),
        (with(&[("/accessors/0/min", json!("MIN"))]).replace("\"MIN\"", "[NaN, -Infinity]"), None),
        (with(&[("/extensionsRequired", json!(["KHR_xmp_json_ld"]))]), None),
        (with(&[("/extensionsUsed", json!(["KHR_materials_subsurface"]))]), None),
        (
            material(json!({ "extensions": { "KHR_materials_subsurface": {} } })),
            Some("KHR_materials_subsurface"),
        ),
        (material(json!({ "emissiveFactor": [1, 1] })), Some("materials[0].emissiveFactor")),
        (
            with(&[("/meshes/0/primitives/0/material", json!(4))]),
            Some("materials[4] does not exist"),
        ),
        (
            with(&[("/meshes/0/primitives/0/attributes/NORMAL", json!(9))]),
            Some("an attribute is left out"),
        ),
        (two.to_string(), Some("vertex 3 does not exist; there are 3; 1 of 2 faces")),
    ] {
        let imported = load("a.gltf", &text);
        assert_eq!(corners(&imported.model.meshes[0]), [TRIANGLE]);
        assert_eq!(imported.warnings.len(), usize::from(warning.is_some()), "{text}");
        warning.inspect(|words| assert_warned(&imported, words));
    }
}
