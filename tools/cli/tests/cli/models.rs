use serde_json::{Value, json};

use crate::{Folder, SQUARE};

#[test]
fn info_agrees_before_and_after_cooking() {
    let folder = Folder::new();
    folder.ok("cook square.obj -o one.sgeo --threads 1");
    folder.ok("cook square.obj -o three.sgeo --threads 3");
    assert_eq!(folder.read("one.sgeo"), folder.read("three.sgeo"));
    let info =
        |name| serde_json::from_str::<Value>(&folder.ok(&format!("info {name} --json"))).unwrap();
    let (source, cooked) = (info("square.obj"), info("one.sgeo"));
    for info in [&source, &cooked] {
        assert_eq!(info["triangles"], 2);
        assert_eq!(info["bounds"], json!([[-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]]));
    }
    assert!(source.get("clusters").is_none());
    assert!(
        ["clusters", "levels", "root_triangles"].iter().all(|key| cooked[key].as_u64() >= Some(1))
    );

    folder.ok(
        "cook square.obj -o fine.sgeo --max-edge 0.1 --grid-step 0.0078125 --exact-uv-sets 0,2",
    );
    assert!(info("fine.sgeo")["clusters"].as_u64() > cooked["clusters"].as_u64());
}

#[test]
fn a_missing_cut_off_or_wrong_file_is_named_and_leaves_no_output() {
    let folder = Folder::new();
    folder.ok("cook square.obj -o whole.sgeo");
    let whole = folder.read("whole.sgeo");
    let mut flipped = whole.clone();
    *flipped.last_mut().unwrap() ^= 1;
    folder.write("cut.sgeo", &whole[..whole.len() / 2]);
    folder.write("flipped.sgeo", flipped);
    folder.write("text.sgeo", SQUARE);
    folder.write("cooked.glb", &whole);
    folder.write("empty.gltf", "");
    folder.write("cut.ply", "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\n");
    folder.write("model.fbx", SQUARE);
    std::fs::create_dir(folder.path("folder.obj")).unwrap();
    for name in "gone.glb gone.sgeo cut.sgeo flipped.sgeo text.sgeo cooked.glb empty.gltf cut.ply model.fbx folder.obj".split(' ') {
        for command in ["info", "cook -o out.sgeo", "render -o out.png --depth z.exr --report r.json"] {
            folder.fails(&format!("{command} {name}"), 1, &format!("error: {name}: "));
        }
    }
    folder.fails("cook cut.ply -o whole.sgeo", 1, "cut.ply");
    assert_eq!(folder.read("whole.sgeo"), whole);
}

#[test]
fn wrong_usage_exits_with_2_and_a_missing_feature_with_1() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("--size 0x4", "1280x720"),
        ("--size 720p", "1280x720"),
        ("--frames 0", "--frames"),
        ("--fps 0", "above 0"),
        ("--time nan", "a number"),
        ("--view normal", "`normals`"),
        ("--depth z.png", ".exr"),
        ("--set aa", "KEY=VALUE"),
        ("--set lod.pixel_eror=1", "`lod.pixel_error`"),
        ("--set lod.pixel_error=0,5", "a number from 0"),
    ] {
        folder.fails(&format!("render square.obj -o a.png {flags}"), 2, cause);
    }
    folder.fails("render square.obj", 2, "--output");
    folder.fails("render square.obj -o a.jpg", 2, ".png or .exr");
    folder.fails("cook square.obj -o a.glb", 2, ".sgeo");
    folder.fails("", 2, "Usage");
    folder.fails("render sample:showcas -o a.png", 1, "showcase");
}

#[test]
fn doctor_names_the_device_or_says_that_there_is_none() {
    let folder = Folder::new();
    let text = folder.ok("doctor");
    assert!(text.contains(": used") && text.contains("visibility buffer"), "{text}");
    let output = folder.command("doctor").env("SASTRUGI_DEVICE", "no such card").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("does not match SASTRUGI_DEVICE"));
}

#[test]
fn a_scene_looks_through_a_camera_of_a_gltf_file_also_once_that_is_cooked() {
    use sastrugi::glam::{DVec3, Vec3};
    use sastrugi::{Projection, SceneFile};

    let folder = Folder::new();
    let gltf = serde_json::json!({
        "asset": { "version": "2.0" },
        "accessors": [{ "count": 3, "type": "VEC3", "componentType": 5126 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "cameras": [
            { "type": "perspective", "perspective": { "yfov": 0.5, "znear": 0.25 } },
            { "type": "orthographic", "orthographic": { "xmag": 1, "ymag": 3, "znear": 0, "zfar": 9 } },
        ],
        "nodes": [
            { "mesh": 0, "translation": [1, 2, 3], "scale": [2, 2, 2], "children": [1, 2, 3] },
            { "camera": 0, "translation": [0, 0, 1], "rotation": [0, 1, 0, 1] },
            { "camera": 7 },
            { "camera": 1 },
        ],
    });
    folder.write("set.gltf", gltf.to_string());
    let (_, warnings) = folder.run("cook set.gltf -o set.sgeo", 0);
    assert!(warnings.contains("the camera of nodes[2] is left out"), "{warnings}");
    for path in ["set.gltf", "set.sgeo"] {
        let camera = |number: u32| {
            let text = format!(
                "camera = {{ model = 'set', number = {number} }}\nmodels.set.path = '{path}'"
            );
            folder.write("scene.toml", text);
            SceneFile::load(folder.path("scene.toml")).map(|file| file.scene.camera())
        };
        let first = camera(0).unwrap();
        assert_eq!((first.position, first.near), (DVec3::new(1.0, 2.0, 5.0), 0.25));
        assert_eq!(first.projection, Projection::Perspective { fov_y: 0.5f32.to_degrees() });
        assert!((first.rotation * Vec3::NEG_Z).abs_diff_eq(Vec3::NEG_X, 1e-6));
        assert_eq!(camera(1).unwrap().projection, Projection::Orthographic { height: 6.0 });
        assert!(camera(2).unwrap_err().to_string().contains("no camera 2: the model has 2"));
    }
}
