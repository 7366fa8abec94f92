//! Keys of the sun, the sky, lights and fog, and smooth keys.

use sastrugi::SceneFile;

use crate::{assert_fails, load, position};

#[test]
fn the_sun_sky_lights_and_fog_follow_keys_also_once_saved() {
    let text = "
        sun.keys = [{ time = 0, direction = [1, 0, 0], intensity = 2 }, { time = 2, direction = [0, -1, 0], intensity = 4 }]
        sky.keys = [{ time = 0, intensity = 0 }, { time = 4, intensity = 1 }]
        height_fog.keys = [{ time = 0, extinction = 0.5 }, { time = 2, extinction = 1.5 }]
        lights = [{ type = 'point', keys = [{ time = 0, position = [0, 0, 0] }, { time = 2, position = [8, 0, 0] }] }]
        volumes = [{ keys = [{ time = 0, size = 1 }, { time = 2, size = [3, 5, 7] }] }]";
    let (file, folder) = (load(text).unwrap(), tempfile::tempdir().unwrap());
    file.save(folder.path().join("a.toml")).unwrap();
    for mut scene in [SceneFile::load(folder.path().join("a.toml")).unwrap().scene, file.scene] {
        scene.animate(1.0).unwrap();
        let sun = scene.sun();
        assert!(
            sun.direction.normalize().abs_diff_eq(glam::vec3(1.0, -1.0, 0.0).normalize(), 1e-6)
        );
        let numbers =
            [sun.intensity, scene.sky().intensity, scene.height_fog().unwrap().extinction];
        assert_eq!(numbers, [3.0, 0.25, 1.0]);
        assert_eq!(scene.lights().next().unwrap().1.position.x, 4.0);
        assert_eq!(scene.volumes().next().unwrap().1.size.to_array(), [2.0, 3.0, 4.0]);
    }
    assert_fails(load("sun.keys = [{ time = 0, intensity = -1 }]").map(drop), "intensity");
    assert_fails(load("sky.keys = [{ time = 0, colour = 1 }]").map(drop), "colour");
}

#[test]
fn smooth_keys_pass_through_their_values_without_a_corner() {
    let keys = [(0, 0), (1, 1), (3, 9), (4, 2)]
        .map(|(time, x)| format!("{{ time = {time}, position = [{x}, 0, 0] }}"));
    for (interpolation, has_corner) in [("linear", true), ("smooth", false)] {
        let text = format!(
            "instances = [{{ model = 'flag', interpolation = '{interpolation}', keys = [{}] }}]",
            keys.join(",")
        );
        let mut file = load(&text).unwrap();
        let [before, at, after] = [0.999, 1.0, 1.001].map(|time| {
            file.scene.animate(time).unwrap();
            position(&file.scene, file.instances[0][0]).x
        });
        assert_eq!((at, (before + after - 2.0 * at).abs() > 1e-4), (1.0, has_corner));
    }
}
