//! Work that must not multiply, and refusals that must come early and name their cause.

use std::collections::BTreeSet;

use sastrugi::*;

use crate::{Folder, SQUARE};

fn scene(folder: &Folder, text: &str) -> Result<SceneFile> {
    let text = format!("[models.a]\npath = 'square.obj'\n{text}");
    Loader::new().with_cache_dir(None).scene_from_text(&text, folder.path("scene.toml"))
}

#[test]
fn an_image_that_models_share_is_compressed_and_stored_once() {
    // The smaller stays exact, and is decoded instead.
    for side in [96, 32] {
        let folder = Folder::new();
        let texels = image::RgbImage::from_fn(side, side, |x, y| [x as u8, y as u8, 17].into());
        texels.save(folder.path("shared.png")).unwrap();
        folder.write("square.mtl", "newmtl Cloth\nmap_Kd shared.png\n");
        folder.write("other.obj", SQUARE.replace("v 1 1 0", "v 2 2 0"));
        let (heard, cooking) = std::sync::mpsc::channel();
        let loader = Loader::new().with_cache_dir(Some(folder.path("cache")));
        let loader = loader.with_progress(move |_, share| heard.send(share).unwrap());
        let load = |name| loader.model(folder.path(name), &CookOptions::default()).unwrap();
        let first = load("square.obj");
        let steps_with_image = cooking.try_iter().count();
        load("other.obj").save(folder.path("other.sgeo")).unwrap();
        assert!(cooking.try_iter().count() < steps_with_image);
        let entries = folder.path("cache/models").read_dir().into_iter().flatten().count();
        assert_eq!(entries, usize::from(side > 64));

        let mut scene = Scene::new();
        for model in [first, load("other.obj"), load("other.sgeo")] {
            scene.add_model(&model).unwrap();
        }
        let texture = |(_, it): (_, &Material)| it.base_color_texture.clone().unwrap().texture.id();
        assert_eq!(BTreeSet::from_iter(scene.materials().map(texture)).len(), 1);

        image::imageops::flip_vertical(&texels).save(folder.path("shared.png")).unwrap();
        scene.add_model(&load("square.obj")).unwrap();
        assert_eq!(BTreeSet::from_iter(scene.materials().map(texture)).len(), 2);
    }
}

#[test]
fn refusals_name_the_line_the_key_and_the_limit() {
    let folder = Folder::new();
    let grid = "[[instances]]\nmodel = 'a'\ngrid.count = [3000, 1, 3000]\n";
    let scatter =
        "[[scatter]]\nmodel = 'a'\ndensity = 1\narea = { min = [0, 0], max = [3000, 3000] }\n";
    let grass = "[[grass]]\nblades_per_m2 = 900\ncull_distance = 9000\n\
        area = { min = [0, 0], max = [9000, 9000] }";
    for (text, words) in [
        (grid.repeat(2), ["scene.toml:8", "16777216", "18000000"]),
        (scatter.repeat(2), ["scene.toml:9", "16777216", "`density`"]),
        (grid.replace("3000]", "3]\ngrid.spacing = 2e9"), ["scene.toml:5", "2e9", "`grid`"]),
        (format!("{scatter}offset = [3e9, 0, 0]"), ["scene.toml:7", "2e9", "`offset`"]),
        (grass.into(), ["scene.toml:4", "16777216", "`blades_per_m2`"]),
        ("[snow]\nfoci = [[3e9, 0, 0]]".into(), ["scene.toml:4", "2e9", "`foci`"]),
        ("[[instances]]\nmodel = 'a'\nscale = 1e10".into(), ["scene.toml", "2e9", "to frame"]),
        ("max_edge = 1e-6".into(), ["scene.toml:3", "limit of 0.0000076", "`max_edge`"]),
        ("max_edge = 1e-4".into(), ["scene.toml:3", "limit of 50000000", "`max_edge`"]),
        ("grid_step = 0.3".into(), ["scene.toml:3", "power of two", "`grid_step`"]),
    ] {
        let message = scene(&folder, &text).unwrap_err().to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn a_clearance_moves_only_the_later_scatters_that_it_reaches() {
    let folder = Folder::new();
    let table = |x: i32, rule: &str| {
        let area = format!("{{ min = [{x}, -20], max = [{}, 20] }}", x + 40);
        format!("[[scatter]]\nmodel = 'a'\narea = {area}\n{rule}\n")
    };
    let [trees, near, far] = [(-40, "density = 0.05"), (-1, "density = 1"), (9, "density = 1")];
    let load = |clearance: f32| {
        let trees = table(trees.0, &format!("{}\nclearance = {clearance}", trees.1));
        scene(&folder, &(trees + &table(near.0, near.1) + &table(far.0, far.1))).unwrap()
    };
    let places = |file: &SceneFile, index: usize| -> Vec<_> {
        let copies = file.scene.scatter_instances(file.scatters[index]);
        copies.map(|id| file.scene.instance(id).unwrap().transform.position).collect()
    };
    let (mut edited, cleared) = (load(0.0), load(8.0));
    let trunks = places(&cleared, 0);
    let mut expected = places(&edited, 1);
    expected.retain(|place| trunks.iter().all(|trunk| trunk.distance(*place) >= 8.0));
    assert!(expected.len() < places(&edited, 1).len() && expected == places(&cleared, 1));

    let untouched = Vec::from_iter(edited.scene.scatter_instances(edited.scatters[2]));
    edited.scene.edit_scatter(edited.scatters[0], |trees| trees.clearance = 8.0).unwrap();
    assert!(places(&edited, 1) == expected);
    assert!(edited.scene.scatter_instances(edited.scatters[2]).eq(untouched));
    edited.scene.remove_scatter(edited.scatters[0]).unwrap();
    assert!(places(&edited, 1) == places(&load(0.0), 1));
}

#[test]
fn a_warning_comes_once() {
    let folder = Folder::new();
    std::fs::remove_file(folder.path("square.mtl")).unwrap();
    assert_eq!(scene(&folder, "[models.b]\npath = 'square.obj'").unwrap().warnings.len(), 1);
}

#[cfg(feature = "procgen")]
#[test]
fn a_zone_is_not_saved_over_its_grammar() {
    let folder = Folder::new();
    let grammar = folder.write("hut.toml", "start = 'a'\npieces.a = {}");
    let path = folder.write("zone.toml", "size = [1, 1, 1]\ncategories.a.grammar = 'hut.toml'");
    let zone = building::Zone::load(&path).unwrap();
    assert!(zone.save(grammar).unwrap_err().to_string().contains("one of the inputs"));
    zone.save(path).unwrap();
}
