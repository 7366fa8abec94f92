//! `build`, and zones in scenes.

use serde_json::json;

use super::Folder;

/// Two voxels side by side, and a lawn of one cell. The wall is `square.obj`.
const ZONE: &str = r#"
size = [4, 2, 4]
origin = [100, 0, 0]
cell_size = 2
categories.house.grammar = "house.toml"
categories.park = { tiles = "park.toml", surface_only = true }
fills = [
    { category = "house", min = [0, 0, 0], max = [1, 0, 0] },
    { category = "park", min = [3, 0, 3], max = [3, 0, 3] },
]
"#;
const HOUSE: &str = r#"
unit = 2
start = { op = "faces", then = { op = "covered", open = "wall" } }
pieces.wall = { model = "square.obj", front = "+z", pivot = [0.5, 0.5, 0] }
"#;

fn town() -> Folder {
    let folder = Folder::new();
    folder.write("zone.toml", ZONE);
    folder.write("house.toml", HOUSE);
    folder.write(
        "park.toml",
        "tiles = [{ name = 'lawn', rotations = 1, edges = ['a', 'a', 'a', 'a'] }]",
    );
    folder
}

/// The triangles and bounds of a model, to a millimetre.
fn measured(folder: &Folder, model: &str) -> (u64, Vec<f64>) {
    let info: serde_json::Value =
        serde_json::from_str(&folder.ok(&format!("info {model} --json"))).unwrap();
    let bounds: [[f64; 3]; 2] = serde_json::from_value(info["bounds"].clone()).unwrap();
    let rounded = bounds.as_flattened().iter().map(|metres| (metres * 1e3).round() / 1e3);
    (info["triangles"].as_u64().unwrap(), rounded.collect())
}

#[test]
fn it_writes_props_as_json() {
    let folder = town();
    folder.ok("build zone.toml -o props.json");
    let props = folder.json("props.json")["props"].as_array().unwrap().clone();
    assert_eq!(props.len(), 7);
    assert_eq!(props[6], json!({ "piece": "lawn", "cell": [3, 0, 3], "turns": 0 }));
    let east = json!({
        "piece": "wall", "cell": [1, 0, 0], "turns": 3,
        "position": [104.0, 1.0, 1.0], "size": [2.0, 2.0, 2.0], "scale": [1.0, 1.0, 1.0],
    });
    assert!(props.contains(&east), "{props:?}");
}

#[test]
fn it_writes_each_model_once_as_gltf() {
    let folder = town();
    let (_, warning) = folder.run("build zone.toml -o town.glb", 0);
    assert!(warning.contains(r#"name no model, and are empty nodes: ["lawn"]"#), "{warning}");
    assert_eq!(measured(&folder, "town.glb"), (12, vec![100.0, 0.0, 0.0, 104.0, 2.0, 2.0]));
    assert!(folder.ok("info town.glb").contains("meshes          1\n"));
}

#[test]
fn it_refuses_bad_input_and_leaves_nothing() {
    let folder = town();
    folder.fails("build zone.toml -o town.obj", 2, ".glb");
    folder.fails("build gone.toml -o a.json", 1, "gone.toml");
    folder.fails("build scene.toml -o a.json", 1, "scene.toml:2: unknown key `settings`");
    folder.write("house.toml", HOUSE.replace("square.obj", "wall.glb"));
    folder.fails("build zone.toml -o a.glb", 1, "house.toml:4: wall.glb");
    folder.ok("build zone.toml -o a.json");
    folder.write("wall.glb", "kept");
    folder.fails("build zone.toml -o wall.glb", 1, "wall.glb");
    assert_eq!(folder.read("wall.glb"), b"kept");
}

#[test]
fn a_scene_draws_its_zones() {
    let folder = town();
    let scene = "materials.red.base_color = [1, 0, 0]\n[[zones]]\npath = 'zone.toml'\nmaterials.'*' = 'red'
                 [[zones]]\npath = 'zone.toml'\nmodels.lawn = 'square'\n[models.square]\npath = 'square.obj'";
    folder.write("town.toml", scene);
    let file = sastrugi::SceneFile::load(folder.path("town.toml")).unwrap();
    assert_eq!(file.zones.iter().map(|zone| zone.1.iter().count()).collect::<Vec<_>>(), [6, 7]);
    assert!(file.files.contains(&folder.path("park.toml")) && file.materials["red"].len() == 2);

    folder
        .write("town.toml", scene.split("[[zones]]").take(2).collect::<Vec<_>>().join("[[zones]]"));
    folder.ok("render town.toml -o town.png --size 32x32 --view albedo");
    let picture = image::open(folder.path("town.png")).unwrap().into_rgb8();
    assert!(picture.pixels().filter(|pixel| pixel.0 == [255, 0, 0]).count() > 20);

    folder.write("town.toml", scene.replace("models.lawn", "models.lown"));
    folder.fails(
        "render town.toml -o a.png",
        1,
        "town.toml:7: unknown piece `lown`; the nearest is `lawn`",
    );
}

/// The kit's walls stand at −X in their cell, and its lawn lies 5 cm deep.
#[test]
fn the_real_kit_closes_around_a_house() {
    let Some(kit) = sastrugi_tests::corpus::path("kit") else { return };
    let (folder, kit) = (town(), kit.display());
    let house = format!(
        "start = [{{ op = 'faces', then = {{ op = 'covered', open = 'wall' }} }}, 'roof']
         pieces.wall = {{ model = '{kit}/town/wall.glb', front = '-x' }}
         pieces.roof = {{ model = '{kit}/town/roofFlat.glb', pivot = [0.5, 1, 0.5] }}"
    );
    folder.write("house.toml", house);
    let lawn = format!(
        "[[tiles]]\nname = 'a'\nmodel = '{kit}/nature/ground_grass.glb'\nedges = ['a', 'a', 'a', 'a']"
    );
    folder.write("park.toml", lawn);
    folder.run("build zone.toml -o town.glb", 0);
    assert_eq!(
        measured(&folder, "town.glb"),
        (6 * 44 + 2 * 20 + 2, vec![100.0, -0.1, 0.0, 108.0, 2.252, 8.0])
    );

    // Each wall lies against the face that it covers.
    folder.write("town.toml", "zones = [{ path = 'zone.toml' }]");
    let file = sastrugi::SceneFile::load(folder.path("town.toml")).unwrap();
    let (zone, instances) = &file.zones[0];
    for (_, id) in instances.iter().filter(|(prop, _)| zone.pieces()[prop.piece].name == "wall") {
        let [min, max] = file.scene.instance_bounds(id).unwrap();
        let (axis, middle) = ((max - min).min_position(), min.midpoint(max));
        let from_center = (middle - sastrugi::glam::dvec3(102.0, 1.0, 1.0)).abs()[axis];
        assert!((from_center - [1.9, 0.0, 0.9][axis]).abs() < 1e-3, "{min} to {max}");
    }
}

#[test]
fn textures_and_materials_survive() {
    let Some(model) = sastrugi_tests::corpus::path("gltf/models/kenney-city/building-small-a.glb")
    else {
        return;
    };
    let folder = town();
    folder.write("house.toml", format!("start = 'a'\npieces.a.model = '{}'", model.display()));
    folder.run("build zone.toml -o town.glb", 0);
    let [ours, theirs] =
        [folder.path("town.glb"), model].map(|path| sastrugi::Model::load(path).unwrap());
    let [ours, theirs] = [&ours, &theirs].map(|model| &model.materials()[0]);
    let [a, b] = [ours, theirs].map(|material| material.base_color_texture.clone().unwrap());
    assert!(
        a.texture.size() == b.texture.size()
            && a.texture_from_uv.abs_diff_eq(b.texture_from_uv, 1e-6)
    );
    assert_eq!(
        (ours.base_color, ours.roughness, ours.two_sided),
        (theirs.base_color, theirs.roughness, theirs.two_sided)
    );
}
