use sastrugi::{Model, ModelInfo};
use serde_json::json;

use crate::Folder;

/// A 2 m square of brick that faces +Z, beside one of plaster.
const WALL: &str = "mtllib wall.mtl\nv 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nv 4 0 0\nv 4 2 0\n\
    vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n\
    usemtl Brick\nf 1/1 2/2 3/3 4/4\nusemtl Plaster\nf 2/1 5/2 6/3 3/4\n";

/// Version 1 of the format, with every key.
const RULES: &str = r#"version = 1
max_error = 0.001

[materials.Brick]
heightmap = "studs.png"
channel = "r"
height_scale = 0.2
midlevel = 0.25
uv_set = 0
uv_scale = [2, 1]
wrap = "repeat"
pin_borders = true
blend = 0.05
keep_normals = false
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    let stud = |x: u32, y: u32| {
        image::Luma([if (x / 4 + y / 4).is_multiple_of(2) { 0 } else { 49_151u16 }])
    };
    image::ImageBuffer::from_fn(16, 16, stud).save(folder.path("studs.png")).unwrap();
    folder.write("wall.obj", WALL);
    folder.write("wall.mtl", "newmtl Brick\nnewmtl Plaster\n");
    folder.write("rules.toml", RULES);
    folder
}

#[track_caller]
fn assert_bounds(info: &ModelInfo, expected: [[f64; 3]; 2]) {
    let mut pairs = info.bounds.into_iter().zip(expected);
    assert!(pairs.all(|(own, wanted)| own.abs_diff_eq(wanted.into(), 1e-5)), "{:?}", info.bounds);
}

#[test]
fn both_outputs_hold_the_relief_and_the_materials() {
    let folder = folder();
    let printed = folder.ok("displace wall.obj --rules rules.toml -o wall.glb");
    folder.ok("displace wall.obj --rules rules.toml -o wall.sgeo");
    for name in ["wall.glb", "wall.sgeo"] {
        let info = ModelInfo::read(folder.path(name)).unwrap();
        assert_bounds(&info, [[0.0, 0.0, -0.05], [4.0, 2.0, 0.1]]);
        assert!(info.triangles > 500 && printed.contains(&info.triangles.to_string()));
        assert_eq!(info.materials, ["Brick", "Plaster"]);
    }
    // Pinned borders are locked when they are cooked.
    let cooked = Model::load(folder.path("wall.sgeo")).unwrap();
    let root = cooked.cooked().meshes[0].cut_at_error(1e3).unwrap();
    for corner in [[0.0, 0.0], [2.0, 0.0], [2.0, 2.0], [0.0, 2.0]] {
        let corner = sastrugi::glam::DVec2::from(corner).extend(0.0);
        assert!(root.positions.iter().any(|at| root.origin + at.as_dvec3() == corner), "{corner}");
    }

    folder.ok("displace wall.obj --rules rules.toml -o rough.glb --max-error 0.02 --z-up");
    let rough = ModelInfo::read(folder.path("rough.glb")).unwrap();
    assert!(rough.triangles < cooked.info().triangles / 2 && rough.bounds[0].z == -2.0);
}

/// As gltfpack writes it: whole numbers, which the node and the texture's transform scale.
#[test]
fn the_nodes_scale_and_the_colour_textures_transform_are_followed() {
    let folder = folder();
    let (corners, uvs) = ([0, 0, 0, 200, 0, 0, 0, 200, 0], [0, 9, 9, 9, 0, 0]);
    folder.write("packed.bin", [&corners[..], &uvs].concat());
    // All of the triangle lies on one stud.
    let transform = json!({ "offset": [0.3, 0.05], "scale": [0.005, 0.005] });
    let color = json!({ "index": 0, "extensions": { "KHR_texture_transform": transform } });
    let document = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0, "scale": [0.01, 0.01, 0.01] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": color } }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "studs.png" }],
        "accessors": [
            { "bufferView": 0, "componentType": 5121, "type": "VEC3", "count": 3 },
            { "bufferView": 0, "byteOffset": 9, "componentType": 5121, "type": "VEC2", "count": 3 },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 15 }],
        "buffers": [{ "uri": "packed.bin", "byteLength": 15 }],
    });
    folder.write("packed.gltf", document.to_string());
    folder.write("any.toml", "[materials.'*']\nheightmap = 'studs.png'\nheight_scale = 0.2");
    folder.ok("displace packed.gltf --rules any.toml -o out.glb");
    let info = ModelInfo::read(folder.path("out.glb")).unwrap();
    assert_bounds(&info, [[0.0, 0.0, 0.15], [2.0, 2.0, 0.15]]);
    assert!(
        Model::load(folder.path("out.glb")).unwrap().materials()[0].base_color_texture.is_some()
    );
}

#[test]
fn faults_in_the_rules_are_named() {
    let folder = folder();
    for (from, to, cause) in [
        ("version = 1", "version = 2", "bad.toml:1: this rules file has version 2"),
        ("0.001", "0", "bad.toml:2: `max_error` must be above 0"),
        ("studs.png", "gone.png", "bad.toml:5: gone.png"),
        ("studs.png", "wall.obj", "bad.toml:5: wall.obj: not a readable"),
        ("height_scale = 0.2", "", "needs the key `height_scale`"),
        ("midlevel", "mid_level", "bad.toml:8: unknown key `mid_level`; the nearest is `midlevel`"),
        ("uv_set = 0", "uv_set = 1", "wall.obj: mesh \"wall\": it has no UV set 1"),
        ("0.05", "-1", "bad.toml:13: `blend` must be"),
        ("[2, 1]", "1e9", "the limit is"),
        ("Brick", "Stone", "no rule is for any of the materials [\"Brick\", \"Plaster\"]"),
    ] {
        folder.write("bad.toml", RULES.replacen(from, to, 1));
        folder.fails("displace wall.obj --rules bad.toml -o out.glb", 1, cause);
    }
    folder.fails("displace wall.obj --rules rules.toml -o out.obj", 2, ".glb or .sgeo");
    folder.write(
        "kit.toml",
        format!("{RULES}[materials.plaster]\nheightmap = 'studs.png'\nheight_scale = 1"),
    );
    let (_, warning) = folder.run("displace wall.obj --rules kit.toml -o out.sgeo", 0);
    assert!(warning.contains("`plaster`; the nearest is `Plaster`"), "{warning}");
    folder.fails("displace out.sgeo --rules rules.toml -o again.glb", 1, "already cooked");
}
