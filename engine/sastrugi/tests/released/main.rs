//! What users have from the first release: a program, and a scene with the files that it names.
#![cfg(all(feature = "import", feature = "procgen"))]

mod program;

use std::path::{Path, PathBuf};

use sastrugi::glam::{DVec2, DVec3, Vec2, dvec3};
use sastrugi::{Loader, Model, SceneFile, Wind};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/version-1").join(name)
}

#[test]
fn a_program_written_against_the_first_release_keeps_working() {
    program::main().unwrap();
}

#[test]
fn a_scene_of_version_1_opens_whole() {
    let SceneFile { mut scene, settings, instances, scatters, zones, warnings, .. } =
        SceneFile::load(path("scene.toml")).unwrap();
    assert_eq!((settings.lod.pixel_error, warnings), (2.0, vec![]));
    assert_eq!((scene.wind(), scene.sky().intensity), (Wind::new(Vec2::Y, 2.0), 0.5));
    assert_eq!((scene.lights().count(), scene.volumes().count()), (1, 1));
    assert_eq!(scene.height_fog().unwrap().extinction, 0.02);
    assert!((scene.terrain().unwrap().height(6.0, 1.0).unwrap() - 0.3).abs() < 1e-6);
    let snow = scene.snow().unwrap();
    assert_eq!((snow.depth, snow.area), (0.125, Some([DVec2::ZERO, DVec2::new(4.0, 8.0)])));
    assert_eq!(zones[0].0.props().len(), 1);

    scene.animate(1.0).unwrap();
    let last = scene.instance(instances[0][5]).unwrap();
    assert_eq!((last.transform.position, last.wind_phase), (dvec3(4.0, 1.0, 5.0), Some(0.25)));
    // Scatter is made anew from its rules, so the same rules must give the same places for good.
    let poles = scene.scatter_instances(scatters[0]).map(|id| scene.instance(id).unwrap());
    let (count, sum) = poles
        .fold((0, DVec3::ZERO), |(count, sum), pole| (count + 1, sum + pole.transform.position));
    assert!(
        count == 33 && sum.abs_diff_eq(dvec3(129.2534, 6.4627, 136.2979), 1e-3),
        "{count} at {sum}"
    );
    assert!(scene.scatter_instances(scatters[1]).count() > 0);
}

#[test]
fn wind_and_cameras_of_version_1_open_whole() {
    let model = Model::load(path("pole.sgeo")).unwrap();
    assert_eq!(model.cameras()[0].position, dvec3(0.0, 1.0, 5.0));
    let wind = model.cooked().meshes[0].wind.as_ref().unwrap();
    assert_eq!((wind.texture.branches, wind.texture.frames(), wind.texture.seconds), (2, 20, 1.0));
    assert_eq!(wind.clusters[0][0].shares.len(), 2);
    assert!(model.cooked().to_bytes() == std::fs::read(path("pole.sgeo")).unwrap());
}

#[test]
fn any_value_in_any_place_of_a_scene_loads_or_is_told_with_its_file() {
    let text = std::fs::read_to_string(path("scene.toml")).unwrap();
    let loader = Loader::new().with_cache_dir(None);
    let is_digit = |letter: char| letter.is_ascii_digit() || letter == '.';
    let starts = text.match_indices([' ', '[']).map(|(at, _)| at + 1);
    for start in starts.filter(|&at| text[at..].starts_with(is_digit)) {
        let rest = text[start..].trim_start_matches(is_digit);
        for value in ["0", "-1", "1e-40", "1e39", "nan", "9223372036854775807", "[]", "'a'"] {
            let changed = format!("{}{value}{rest}", &text[..start]);
            match loader.scene_from_text(&changed, path("scene.toml")) {
                Ok(mut file) => drop(file.scene.animate(1.0)),
                Err(error) => assert!(error.to_string().contains("scene.toml:"), "{error}"),
            }
        }
    }
}
