//! Material variants, from a glTF file through cooking, scene files and saving.

use sastrugi::glam::{DVec3, dvec3};
use sastrugi::*;

use crate::Folder;

/// A triangle whose material is `plain`, `red` by day and `blue` at night.
const MODEL: &str = r#"{
    "asset": { "version": "2.0" },
    "extensions": { "KHR_materials_variants": { "variants": [{ "name": "day" }, { "name": "night" }] } },
    "materials": [{ "name": "plain" }, { "name": "red" }, { "name": "blue" }],
    "nodes": [{ "name": "sail", "mesh": 0 }],
    "meshes": [{ "primitives": [{
        "attributes": { "POSITION": 0 },
        "material": 0,
        "extensions": { "KHR_materials_variants": { "mappings": [
            { "material": 1, "variants": [0] }, { "material": 2, "variants": [1] }
        ] } }
    }] }],
    "accessors": [{ "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3 }],
    "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
    "buffers": [{
        "byteLength": 36,
        "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"
    }]
}"#;

const SCENE: &str = r#"
models.boat = { path = "boat.sgeo", variant = "day", materials.red = { roughness = 0.25 } }
instances = [
    { model = "boat" },
    { model = "boat", position = [2, 0, 0], variant = "night", split = true },
    { model = "boat", position = [4, 0, 0], variant = "" },
]"#;

/// The material that a ray meets on each instance.
fn looks(scene: &Scene) -> [String; 3] {
    [0.2, 2.2, 4.2].map(|x| {
        let hit =
            scene.cast_ray(&Ray::new(dvec3(x, 0.2, 1.0), DVec3::NEG_Z), &RayFilter::default());
        let material = scene.material(hit.unwrap().unwrap().material).unwrap();
        format!("{} {}", material.name, material.roughness)
    })
}

#[test]
fn variants_are_chosen_for_a_model_or_an_instance_and_are_saved_by_name() {
    let folder = Folder::new();
    let model = Model::load(folder.write("boat.gltf", MODEL)).unwrap();
    model.save(folder.path("boat.sgeo")).unwrap();
    assert_eq!(ModelInfo::read(folder.path("boat.sgeo")).unwrap().variants, ["day", "night"]);

    let mut file = SceneFile::load(folder.write("a.toml", SCENE)).unwrap();
    assert_eq!(looks(&file.scene), ["red 0.25", "blue 1", "plain 1"]);

    file.save(folder.path("b.toml")).unwrap();
    let text = std::fs::read_to_string(folder.path("b.toml")).unwrap();
    assert!(text.contains("variant = \"night\"") && !text.contains("[materials"), "{text}");
    assert_eq!(looks(&SceneFile::load(folder.path("b.toml")).unwrap().scene), looks(&file.scene));

    file.scene.set_model_variant(file.models["boat"], "").unwrap();
    file.scene.set_instance_variant(file.instances[1][0], "day").unwrap();
    assert_eq!(looks(&file.scene), ["plain 1", "red 0.25", "plain 1"]);
    file.set_variant("night").unwrap();
    assert_eq!(looks(&file.scene)[0], "blue 1");

    assert!(file.set_variant("nihgt").unwrap_err().to_string().contains("nearest is `night`"));
    let wrong = SceneFile::load(folder.write("c.toml", SCENE.replace("night", "noon")));
    assert!(wrong.unwrap_err().to_string().contains("unknown variant `noon`"));
}
