//! Models and scenes are lit as their authors meant.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use serde_json::json;

use crate::Folder;
use crate::render::channel;

/// The centre and the left edge of a picture.
fn look(folder: &Folder, arguments: &str) -> [[f32; 3]; 2] {
    folder.ok(&format!("render {arguments} -o a.exr --size 33x17 --set aa=off"));
    let channels = ['R', 'G', 'B'].map(|name| channel(folder, "a.exr", "BGR", name));
    [16, 0].map(|x| channels.each_ref().map(|values| values[8 * 33 + x]))
}

/// A white triangle that faces +Z, under so many of a weak level light, a red one of 6 lux from 45
/// degrees above, and a green one of 3 lux from as far below.
fn write_model(folder: &Folder, light_count: usize) {
    let corners = [-2.0_f32, -1.0, 0.0, 2.0, -1.0, 0.0, 0.0, 1.0, 0.0];
    folder.write("corners.bin", corners.map(f32::to_le_bytes).concat());
    let lights = [([0, 0, 1], 0.1, 0.0), ([1, 0, 0], 6.0, -PI / 8.0), ([0, 1, 0], 3.0, PI / 8.0)];
    let node = |light: usize| {
        let (sine, cosine) = lights[light].2.sin_cos();
        json!({ "rotation": [sine, 0, 0, cosine], "extensions": { "KHR_lights_punctual": { "light": light } } })
    };
    let nodes = Vec::from_iter((0..light_count).map(node).chain([json!({ "mesh": 0 })]));
    let lights = lights
        .map(|(color, lux, _)| json!({ "type": "directional", "color": color, "intensity": lux }));
    let gltf = json!({
        "asset": { "version": "2.0" },
        "extensions": { "KHR_lights_punctual": { "lights": lights } },
        "nodes": nodes,
        "materials": [{ "pbrMetallicRoughness": { "metallicFactor": 0 } }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "byteLength": 36, "uri": "corners.bin" }],
    });
    folder.write("m.gltf", gltf.to_string());
}

#[test]
fn every_directional_light_counts_and_an_image_brings_no_sun() {
    let folder = Folder::new();
    exr::prelude::write_rgb_file(folder.path("night.exr"), 2, 1, |_, _| {
        (0.01_f32, 0.01_f32, 0.01_f32)
    })
    .unwrap();
    let assert_near = |found: [f32; 3], expected: [f32; 3]| {
        let is_near = |i: usize| (found[i] / expected[i] - 1.0).abs() < 0.05;
        assert!((0..3).all(is_near), "{found:?}, not {expected:?}");
    };

    write_model(&folder, 0);
    let [_, day] = look(&folder, "m.gltf");
    assert_near(look(&folder, "m.gltf --environment night.exr")[0], [0.01; 3]);
    write_model(&folder, 1);
    let [_, under_a_level_light] = look(&folder, "m.gltf");
    assert!(under_a_level_light[0] > 0.7 * day[0], "{under_a_level_light:?} after {day:?}");

    write_model(&folder, 3);
    let all = [6.0 * FRAC_1_SQRT_2, 3.0 * FRAC_1_SQRT_2, 0.1].map(|lux| lux / PI + 0.01);
    assert_near(look(&folder, "m.gltf --environment night.exr")[0], all);
    let scene =
        "sky.environment = 'night.exr'\nmodels.m.path = 'm.gltf'\ninstances = [{ model = 'm' }]";
    folder.write("a.toml", scene);
    assert_near(look(&folder, "a.toml")[0], all);
    let own = "sun = { direction = [0, 0, -1], color = [1, 0, 0] }\n\
        lights = [{ type = 'directional', direction = [0, 0, -2], color = [0, 2, 0] }]";
    folder.write("a.toml", format!("{scene}\n{own}"));
    assert_near(look(&folder, "a.toml")[0], [3.0 / PI + 0.01, 6.0 / PI + 0.01, 0.01]);

    folder.fails("render m.gltf --environment no.hdr -o b.png", 1, "no.hdr");
}
