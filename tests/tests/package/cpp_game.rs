//! `samples/cpp-host/game`, played with a script of keys.

use std::process::Command;

use sastrugi::glam::{DVec3, Quat, dvec3};
use sastrugi::*;

use crate::cpp_host::build_sample;
use crate::{package, run};

#[test]
#[ignore = "run by tools/dev test-package"]
fn the_game_is_played_saved_and_taken_to_the_next_level() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    build_sample(folder, &["game"]);
    let levels = ["meadow.toml", "desert.toml"]
        .map(|name| package("share/sastrugi/cpp-host/game").join(name));
    // Up to the door, a shot, open it, turn to a crate, carry that aside, save, and leave.
    let keys = ["e", &"w".repeat(15), "fe", "lllllllkk", "e", "ddd", "epn"].concat();
    let mut game = Command::new(folder.join("game"));
    game.current_dir(folder).args(&levels).args(["--play", &keys, "--picture", "last.png"]);
    let news = "nothing in reach,hit,door opens,crate taken,crate dropped,saved,loading,next level";
    assert_eq!(Vec::from_iter(run(&mut game).lines()).join(","), news);

    let saved = SceneFile::load(folder.join("saved.toml")).unwrap().scene;
    let door = saved.instances_named("door")[0];
    let turn = saved.local_transform(door).unwrap().rotation;
    assert!(turn.abs_diff_eq(Quat::from_rotation_y(1.6), 1e-5), "{turn}");
    // The shot hit 0.6 m from the hinge, and its mark has swung into the hut.
    let [(_, mark)] = Vec::from_iter(saved.decals())[..] else { panic!("one shot, one mark") };
    assert!(mark.position.with_y(0.0).distance(dvec3(-0.6, 0.0, 1.4)) < 0.1, "{mark:?}");

    let mut ground = RayFilter::default();
    ground.placed = false;
    let height = |point: DVec3| {
        let ray = Ray::new(point + DVec3::Y, DVec3::NEG_Y);
        saved.cast_ray(&ray, &ground).unwrap().unwrap().distance - 1.0
    };
    assert!((height(saved.camera().position) - 1.7).abs() < 1e-3);
    let crates = saved.instances_named("crate");
    let places = crates.iter().map(|&id| saved.instance(id).unwrap().transform.position);
    let [moved] = Vec::from_iter(places.filter(|place| place.z != 4.5))[..] else {
        panic!("one crate was carried")
    };
    assert!(moved.z > 5.0 && height(moved).abs() < 1e-3, "{moved}");

    let picture = image::open(folder.join("last.png")).unwrap().into_rgb8();
    let [sand, letter] = [(800, 480), (19, 20)].map(|(x, y)| picture.get_pixel(x, y).0);
    assert!(sand[0] > sand[1] && sand[1] > sand[2], "{sand:?}");
    assert_eq!(letter, [255; 3]);
}
