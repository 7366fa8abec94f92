//! `bake wind`, from each source of branches.

use std::fmt::Write;

use sastrugi::glam::{Vec3, vec3};
use sastrugi::{Model, Tree, TreeKind};
use serde_json::json;

use crate::Folder;

/// Each source vertex, and how far it has moved in each frame.
fn motions(folder: &Folder, name: &str) -> Vec<(Vec3, Vec<Vec3>)> {
    let model = Model::load(folder.path(name)).unwrap();
    let cooked = &model.cooked().meshes[0];
    let (mesh, wind) = (cooked.cut_at_error(0.0).unwrap(), cooked.wind.as_ref().unwrap());
    let texture = &wind.texture;
    let vertices = mesh.positions.iter().zip(&mesh.uv_sets[wind.uv_set as usize]);
    let motions = vertices.map(|(position, uv)| {
        let rest = mesh.origin + position.as_dvec3();
        let offset =
            |frame| texture.pose(frame, uv.x as u32).offset((rest - texture.origin).as_vec3());
        (rest.as_vec3(), (0..texture.frames()).map(offset).collect())
    });
    motions.collect()
}

#[test]
fn a_plain_mesh_gets_branches_that_lean_downwind_in_a_smooth_loop() {
    let (folder, mut tree, mut obj) =
        (Folder::new(), Tree::new(TreeKind::Broadleaf), String::new());
    tree.detail = 0.01;
    let mesh = tree.mesh().unwrap();
    mesh.positions.iter().for_each(|at| writeln!(obj, "v {} {} {}", at.x, at.y, at.z).unwrap());
    for [a, b, c] in mesh.triangles.iter().map(|corners| corners.map(|index| index + 1)) {
        writeln!(obj, "f {a} {b} {c}").unwrap();
    }
    folder.write("tree.obj", obj);
    folder.ok("bake wind tree.obj -o tree.sgeo --preserve-area --max-branches 60 --seconds 4");
    folder.fails("bake wind tree.obj -o a.sgeo --source skin", 1, "it has no glTF skin");
    folder.fails("bake wind tree.obj -o a.sgeo --seconds 0", 1, "`seconds` must be from 1 to 50");

    let motions = motions(&folder, "tree.sgeo");
    let mean = |low: f32, high: f32| {
        let within = motions.iter().filter(|(at, _)| (low..high).contains(&at.y));
        let offsets: Vec<Vec3> = within.flat_map(|(_, offsets)| offsets.clone()).collect();
        offsets.iter().sum::<Vec3>() / offsets.len() as f32
    };
    let (foot, crown) = (mean(-1.0, 0.3), mean(8.0, 20.0));
    assert!(
        foot.length() < 0.01 && crown.x > 0.1 && crown.x > 3.0 * crown.z.abs(),
        "{foot} {crown}"
    );
    let step = |from: usize, to: usize| {
        motions.iter().map(|(_, offsets)| offsets[from].distance(offsets[to])).fold(0.0, f32::max)
    };
    let longest = (1..80).map(|frame| step(frame - 1, frame)).fold(0.0, f32::max);
    assert!(longest > 0.005 && step(79, 0) < 1.2 * longest);
    let model = Model::load(folder.path("tree.sgeo")).unwrap();
    let branches = model.cooked().meshes[0].wind.as_ref().unwrap().texture.branches;
    assert!((30..=60).contains(&branches), "{branches}");
}

/// A triangle at the foot and one 2 m up, and a joint at 2 m that makes a quarter turn about Z and
/// back in 2 s. With `skinned` they are one mesh, and else each is on a node.
fn write_gltf(folder: &Folder, skinned: bool, animated: bool) {
    let low = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let high = [0.0, 2.0, 0.0, 1.0, 2.0, 0.0, 0.0, 3.0, 0.0];
    let weights = [[0.9, 0.1, 0.0, 0.0].repeat(3), [0.2, 0.8, 0.0, 0.0].repeat(3)].concat();
    let binds =
        [0.0, -2.0].map(|y| sastrugi::glam::Mat4::from_translation(Vec3::Y * y).to_cols_array());
    let turns = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.5f32.sqrt(), 0.5f32.sqrt(), 0.0, 0.0, 0.0, 1.0];
    let floats =
        [&low[..], &high, &weights, binds.as_flattened(), &[0.0, 1.0, 2.0], &turns].concat();
    let mut bytes: Vec<u8> = floats.iter().flat_map(|value| value.to_le_bytes()).collect();
    bytes.extend([0, 1, 0, 0].repeat(6));
    folder.write("tree.bin", &bytes);
    let accessor = |first: usize, count: usize, kind: &str, component: u32| json!({ "bufferView": 0, "byteOffset": 4 * first, "count": count, "type": kind, "componentType": component });
    let mut gltf = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "tree.bin", "byteLength": bytes.len() }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "accessors": [
            accessor(0, 6, "VEC3", 5126), accessor(18, 6, "VEC4", 5126), accessor(89, 6, "VEC4", 5121),
            accessor(42, 2, "MAT4", 5126), accessor(74, 3, "SCALAR", 5126), accessor(77, 3, "VEC4", 5126),
            accessor(0, 3, "VEC3", 5126),
        ],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 6 } }] }],
        "nodes": [{ "mesh": 0, "children": [1] }, { "mesh": 0, "translation": [0, 2, 0] }],
    });
    if skinned {
        gltf["meshes"][0]["primitives"][0]["attributes"] =
            json!({ "POSITION": 0, "WEIGHTS_0": 1, "JOINTS_0": 2 });
        gltf["nodes"] =
            json!([{ "children": [1] }, { "translation": [0, 2, 0] }, { "mesh": 0, "skin": 0 }]);
        gltf["skins"] = json!([{ "joints": [0, 1], "inverseBindMatrices": 3 }]);
    }
    if animated {
        let channel = json!({ "sampler": 0, "target": { "node": 1, "path": "rotation" } });
        gltf["animations"] =
            json!([{ "channels": [channel], "samplers": [{ "input": 4, "output": 5 }] }]);
    }
    folder.write("tree.gltf", gltf.to_string());
}

#[test]
fn a_skin_or_nodes_give_the_branches_and_their_animation_is_the_motion() {
    let folder = Folder::new();
    for skinned in [true, false] {
        write_gltf(&folder, skinned, true);
        folder.ok("bake wind tree.gltf -o tree.sgeo");
        for (at, offsets) in motions(&folder, "tree.sgeo") {
            let turned = if at.y < 1.5 { at } else { vec3(2.0 - at.y, 2.0 + at.x, 0.0) };
            assert_eq!(offsets.len(), 60);
            assert!(
                offsets[0].length() < 1e-3 && (at + offsets[30]).abs_diff_eq(turned, 1e-3),
                "{at}"
            );
        }

        write_gltf(&folder, skinned, false);
        folder.ok("bake wind tree.gltf -o tree.sgeo");
        let motions = motions(&folder, "tree.sgeo");
        let lean = |y: f32| {
            let (_, offsets) =
                motions.iter().find(|(at, _)| at.distance(Vec3::Y * y) < 1e-3).unwrap();
            offsets.iter().sum::<Vec3>().x
        };
        // The upper branch bends on top of what the lower one carries it by.
        assert!(lean(1.0) > 0.0 && lean(3.0) > 3.1 * lean(1.0), "{} {}", lean(1.0), lean(3.0));
    }
}

#[test]
fn a_scene_file_bakes_wind_and_blows() {
    let folder = Folder::new();
    let scene = |wind: &str, instance: &str| {
        let model = "path = \"square.obj\"";
        let text = crate::SCENE.replace(model, &format!("{model}\nwind = {{ flexibility = 4 }}"));
        folder.write("scene.toml", format!("{text}{instance}\n[wind]\n{wind}"));
    };
    let picture = || {
        folder.ok("render scene.toml -o a.png --size 48x48 --set shadows.enabled=false");
        folder.read("a.png")
    };
    scene("strength = 0", "");
    let calm = picture();
    scene("strength = 5\ndirection = [-1, 0]", "wind_phase = 0.5");
    assert!(picture() != calm);
    scene("strength = 5", "wind_strength = 0");
    assert!(picture() == calm);
    scene("direction = [0, 0]", "");
    folder.fails("render scene.toml -o b.png", 1, "`direction` must be finite and not zero");
}
