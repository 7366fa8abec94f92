//! The files that saving writes, names and leaves alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sastrugi::*;
use sastrugi_tests::car;

use crate::{assert_fails, scene_of};

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            all.extend(contents(&path));
        }
        all.insert(path.clone(), std::fs::read(path).unwrap_or_default());
    }
    all
}

fn hooked(source: &str) -> Material {
    Material::new("hooked").with_shader(Shader::new("hook", source))
}

#[test]
fn what_came_from_a_file_is_named_by_its_path_while_that_holds_it() {
    let root = tempfile::tempdir().unwrap();
    let [art, levels] = ["art é", "levels"].map(|name| root.path().join(name));
    [&art, &levels].into_iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
    car(&art);
    image::GrayImage::from_fn(4, 4, |x, y| [(x * y) as u8].into()).save(art.join("a.png")).unwrap();
    std::fs::write(art.join("a.glsl"), "\u{feff}// a").unwrap();
    let text = "models.car = { path = 'car.gltf', z_up = true, materials.paint = { roughness = 0.5 } }
        materials.a = { shader = 'a.glsl', textures.cube = { path = 'a.png', slices = [2, 1], wrap = ['clamp', 'mirror'] } }
        terrain = { heightmap = 'a.png', types = 'a.png', height_scale = 0.5 }";
    let mut file = Loader::new().scene_from_text(text, art.join("scene.toml")).unwrap();
    let path = levels.join("one.toml");
    assert_eq!(file.save(&path).unwrap(), [""; 0]);
    let saved = std::fs::read_to_string(&path).unwrap();
    assert!(saved.contains("path = \"../art é/car.gltf\"\nz_up = true\n"), "{saved}");
    assert_eq!((saved.matches("../art é/").count(), contents(&levels).len()), (5, 1), "{saved}");
    let again = SceneFile::load(&path).unwrap();
    let cube = |file: &SceneFile| {
        file.scene.material(file.materials["a"][0]).unwrap().textures["cube"].clone()
    };
    assert_eq!((cube(&again).size(), cube(&again).sampler()), ([2, 4, 2], cube(&file).sampler()));

    std::fs::remove_file(art.join("a.png")).unwrap();
    std::fs::write(art.join("a.glsl"), "// b").unwrap();
    std::fs::write(
        art.join("car.gltf"),
        std::fs::read_to_string(art.join("car.gltf")).unwrap() + " ",
    )
    .unwrap();
    file.scene.set_snow(Some(Snow::default())).unwrap();
    file.scene.stamp_trails(&[Instance::new(file.models["car"])]).unwrap();
    let notes = file.save(&path).unwrap().join("\n");
    assert!(notes.contains("car.gltf has changed") && notes.contains("stamps"), "{notes}");
    let again = SceneFile::load(&path).unwrap();
    assert_eq!(cube(&again).to_ktx2(), cube(&file).to_ktx2());
    assert_eq!(again.scene.terrain().unwrap().height(3.0, 2.0), Some(3.0));
    assert_eq!(
        &*again.scene.material(again.materials["a"][0]).unwrap().shader.as_ref().unwrap().source,
        "// a"
    );
}

#[test]
fn a_failed_save_leaves_every_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, (mut scene, [_])) = (folder.path(), scene_of());
    let (path, settings) = (folder.join("a.toml"), Settings::default());
    scene.save(&path, &settings).unwrap();
    std::fs::create_dir(folder.join("b.toml")).unwrap();
    std::fs::write(folder.join("c.assets"), "in the way").unwrap();
    let before = contents(folder);
    assert_fails(scene.save(folder.join("b.toml"), &settings), "b.toml was not saved");
    assert_fails(scene.save(folder.join("c.toml"), &settings), "c.assets: cannot be made");
    assert_fails(scene.save(folder.join("a.sgeo"), &settings), "must end in .toml");
    assert_fails(scene.save(folder.join("none/a.toml"), &settings), "was not saved");

    // This one fails after its terrain's heights have been written.
    let flat = Heightmap::new([2, 2], vec![0.0; 4]).unwrap();
    let mut terrain = Terrain::new(&flat, &TerrainOptions::default()).unwrap();
    terrain.set_layers(Some(LayerMap::from_types([16_385, 1], vec![0; 16_385]).unwrap()));
    scene.set_terrain(Some(terrain)).unwrap();
    assert_fails(scene.save(&path, &settings), "larger than an image");
    assert_eq!(contents(folder), before);
}

#[test]
fn an_old_asset_goes_unless_it_was_edited_or_another_scene_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, mut scene) = (folder.path(), Scene::new());
    let (id, path) = (scene.add_material(hooked("")).unwrap(), folder.join("a.toml"));
    let mut save = |source: &str| {
        scene.edit_material(id, |it| *it = hooked(source)).unwrap();
        scene.save(&path, &Settings::default()).unwrap();
        let mut sources =
            Vec::from_iter(contents(&folder.join("a.assets")).into_values().flatten());
        sources.sort_unstable();
        String::from_utf8(sources).unwrap()
    };
    assert_eq!([save("1"), save("2")], ["1", "2"]);
    let edited = contents(&folder.join("a.assets")).into_keys().next().unwrap();
    std::fs::write(edited, "9").unwrap();
    assert_eq!([save("2"), save("3")], ["29", "39"]);
    std::fs::copy(&path, folder.join("a.toml.bak")).unwrap();
    assert_eq!(save("4"), "349");

    // A copy under another name takes its own.
    SceneFile::load(&path).unwrap().save(folder.join("b.toml")).unwrap();
    std::fs::remove_dir_all(folder.join("a.assets")).unwrap();
    SceneFile::load(folder.join("b.toml")).unwrap();
}

#[test]
fn instances_keep_their_indices_if_a_hook_reads_them() {
    let (folder, (mut scene, ids)) = (tempfile::tempdir().unwrap(), scene_of::<5>());
    [0, 2].into_iter().for_each(|at| scene.remove_instance(ids[at]).unwrap());
    scene.add_material(hooked("// v.instance_id")).unwrap();
    let path = folder.path().join("a.toml");
    scene.save(&path, &Settings::default()).unwrap();
    let text = std::fs::read_to_string(&path).unwrap()
        + "[[instances]]\nmodel = 'mesh'\ngrid.count = [3, 1, 1]";
    let loaded = Loader::new().scene_from_text(&text, &path).unwrap();
    assert_eq!(
        Vec::from_iter(loaded.instances.concat().iter().map(|id| id.index())),
        [1, 3, 4, 0, 2, 5]
    );
    assert_fails(
        Loader::new().scene_from_text(&text.replace("index = 3", "index = 1"), &path),
        "one instance alone",
    );
}
