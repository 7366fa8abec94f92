//! glTF's alpha modes and sides, from a file to the picture.

use std::path::PathBuf;

use glam::{Quat, Vec3};
use sastrugi::{AlphaMode, DebugView, Material, Shader, Transform};
use sastrugi_tests::{Hit, meshes};
use serde_json::{Value, json};

use crate::rig::{Rig, at};

/// Alpha from left to right.
const ALPHAS: [u8; 4] = [0, 64, 191, 255];

/// Writes a sheet with a green texture of [`ALPHAS`], in a material with `keys`.
fn write(folder: &tempfile::TempDir, mut keys: Value) -> PathBuf {
    let sheet = meshes::sheet(1);
    let positions = sheet.positions.iter().flat_map(Vec3::to_array);
    let floats = positions.chain(sheet.uv_sets[0].iter().flat_map(|uv| uv.to_array()));
    let indices = sheet.triangles.as_flattened().iter().map(|&index| index as u8);
    let data: Vec<u8> = floats.flat_map(f32::to_le_bytes).chain(indices).collect();
    std::fs::write(folder.path().join("leaf.bin"), &data).unwrap();
    let texels = image::RgbaImage::from_fn(4, 1, |x, _| [0, 255, 0, ALPHAS[x as usize]].into());
    texels.save(folder.path().join("leaf.png")).unwrap();
    keys["name"] = json!("Leaves");
    keys["pbrMetallicRoughness"] = json!({ "baseColorTexture": { "index": 0 } });
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "indices": 2, "material": 0 }] }],
        "materials": [keys],
        "textures": [{ "source": 0, "sampler": 0 }],
        "samplers": [{ "magFilter": 9728, "minFilter": 9728 }],
        "images": [{ "uri": "leaf.png" }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4 },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5126, "type": "VEC2", "count": 4 },
            { "bufferView": 0, "byteOffset": 80, "componentType": 5121, "type": "SCALAR", "count": 6 },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": data.len() }],
        "buffers": [{ "uri": "leaf.bin", "byteLength": data.len() }],
    });
    let path = folder.path().join("leaf.gltf");
    std::fs::write(&path, document.to_string()).unwrap();
    path
}

fn quarter(hit: &Hit) -> usize {
    ((hit.uv(0).x * 4.0) as usize).min(3)
}

#[test]
fn mask_and_double_sided_are_obeyed_and_opaque_ignores_alpha() {
    let (mut rig, folder) = (Rig::exact(), tempfile::tempdir().unwrap());
    for (keys, first_solid_quarter) in [
        (json!({ "alphaMode": "MASK", "doubleSided": true }), 2),
        (json!({ "alphaMode": "MASK", "alphaCutoff": 0.2 }), 1),
        (json!({ "doubleSided": true }), 0),
    ] {
        let model = rig.file(&write(&folder, keys));
        let turned =
            |x: f64, turn| Transform { rotation: Quat::from_rotation_y(turn), ..at([x, 0.0, 0.0]) };
        let instances = [rig.add(model, turned(-1.2, 0.3)), rig.add(model, turned(1.2, 2.8))];
        let keep = |hit: &Hit| quarter(hit) >= first_solid_quarter;
        rig.assert_depth_on_each_path(&rig.world().masked_depth(&rig.camera, rig.size, keep));
        instances.into_iter().try_for_each(|id| rig.scene.remove_instance(id)).unwrap();
    }
}

#[test]
fn dither_keeps_alphas_share_of_the_pixels() {
    let (mut rig, folder) = (Rig::exact(), tempfile::tempdir().unwrap());
    rig.show_file(&write(&folder, json!({ "alphaMode": "BLEND" })));
    let is_blended = |(_, it): &(_, &Material)| it.alpha_mode == AlphaMode::Blend;
    let (id, _) = rig.scene.materials().find(is_blended).unwrap();
    rig.scene.edit_material(id, |it| it.alpha_mode = AlphaMode::Dither).unwrap();
    rig.face_the_sheet();
    let quarters =
        rig.world().render(&rig.camera, rig.size, |_| true, |hit| hit.as_ref().map(quarter));
    rig.on_each_path(|rig| {
        let depth = rig.depth();
        for (index, alpha) in ALPHAS.into_iter().enumerate() {
            let pixels =
                depth.pixels.iter().zip(&quarters.pixels).filter(|pair| *pair.1 == Some(index));
            let kept = pixels.clone().filter(|pair| pair.0.is_finite()).count() as f32
                / pixels.count() as f32;
            assert!((kept - f32::from(alpha) / 255.0).abs() < 0.02, "{kept} for alpha {alpha}");
        }
    });
}

#[test]
fn a_hook_added_to_a_models_material_keeps_its_textures() {
    let (mut rig, folder) = (Rig::exact(), tempfile::tempdir().unwrap());
    let model = rig.file(&write(&folder, json!({ "alphaMode": "MASK" })));
    rig.add(model, at([0.0; 3]));
    let leaves = rig.scene.materials().find(|(_, material)| material.name == "Leaves").unwrap().0;
    let glsl = "
        vec3 world_position_offset(Vertex v) { return vec3(0.5, 0.0, 0.25); }
        void surface(Fragment f, inout Surface s) { s.base_color.r += 0.5; }";
    rig.scene
        .edit_material(leaves, |material| material.shader = Some(Shader::new("sway.glsl", glsl)))
        .unwrap();
    let world = rig.world_shifted([0.5, 0.0, 0.25].into());
    rig.assert_depth_on_each_path(
        &world.masked_depth(&rig.camera, rig.size, |hit| quarter(hit) >= 2),
    );
    rig.assert_view(DebugView::Albedo, &world, |_| Vec3::new(0.5, 1.0, 0.0));
}
