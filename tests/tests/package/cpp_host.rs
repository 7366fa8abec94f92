//! `samples/cpp-host`, built with CMake against the package.

use std::path::{Path, PathBuf};
use std::process::Command;

use sastrugi::glam::{DQuat, DVec3, Vec3, dvec3, vec3};
use sastrugi::*;

use crate::{package, run};

const SIZE: [u32; 2] = [320, 180];
const EYE: DVec3 = dvec3(3.0, 2.5, 8.0);
/// The host's cube in its first frame, and the radiance of its faces along each axis.
const CUBE: [DVec3; 2] = [dvec3(-1.0, 0.4, -1.0), dvec3(1.0, 2.4, 1.0)];
const ORANGE: Vec3 = vec3(1.0, 0.2, 0.02);
const SHADES: [f32; 3] = [0.4, 1.0, 0.7];

/// The distance along the view axis at which a pixel sees the cube, the length of that ray, and the
/// axis of the face.
fn cast(camera: &Camera, index: usize) -> Option<(f64, f64, usize)> {
    let [x, y] = [index % 320, index / 320].map(|at| at as f64 + 0.5);
    let per_pixel = 25f64.to_radians().tan() / 90.0;
    let along =
        camera.rotation.as_dquat() * dvec3((x - 160.0) * per_pixel, (90.0 - y) * per_pixel, -1.0);
    let [a, b] = CUBE.map(|corner| (corner - EYE) / along);
    let (enter, leave) = (a.min(b), a.max(b).min_element());
    let depth = enter.max_element();
    (depth < leave).then(|| (depth, depth * along.length(), enter.max_position()))
}

/// The sample's scene, with a glow in its fog in place of shadows and the sky's light. Those are looked up
/// in front of Sastrugi's own surfaces, so the reference's cube would change the fog that it sees.
fn write_scene(source: &Path, folder: &Path) -> PathBuf {
    let glow = "[[volumes]]\nposition = [1.5, 2.5, 4]\nsize = 1\nextinction = 0\nemissive = [0, 0.1, 0.2]\n";
    let scene = std::fs::read_to_string(source.join("scene.toml")).unwrap();
    let scene = scene.replace("[settings]", "[settings]\nshadows.enabled = false")
        + "[sky]\nintensity = 0\n"
        + glow;
    std::fs::copy(source.join("box.obj"), folder.join("box.obj")).unwrap();
    std::fs::write(folder.join("scene.toml"), scene).unwrap();
    folder.join("scene.toml")
}

/// The scene without the cube, and the light that fog adds in front of the cube.
fn draw_in_rust(scene: &Path, camera: Camera) -> [Frame; 2] {
    let mut file = SceneFile::load(scene).unwrap();
    file.scene.set_camera(camera).unwrap();
    let mut options = FrameOptions::new(SIZE);
    (options.read_linear, options.read_depth) = (true, true);
    let plain = Engine::new(&file.settings).unwrap().render(&mut file.scene, &options).unwrap();

    let mut cube = Instance::new(file.models["box"]);
    cube.transform = Transform { scale: Vec3::splat(2.0), ..Transform::at(DVec3::Y * CUBE[0].y) };
    (cube.casts_shadow, cube.in_distance_field) = (false, false);
    file.scene.add_instance(cube).unwrap();
    options.view = DebugView::Fog;
    [plain, Engine::new(&file.settings).unwrap().render(&mut file.scene, &options).unwrap()]
}

pub fn build_sample(folder: &Path, targets: &[&str]) {
    let flags = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror -Wno-missing-field-initializers";
    run(Command::new("cmake")
        .args(["-G", "Ninja", flags, "-S"])
        .arg(package("share/sastrugi/cpp-host"))
        .arg("-B")
        .arg(folder)
        .env("sastrugi_ROOT", package("")));
    run(Command::new("cmake").arg("--build").arg(folder).arg("--target").args(targets));
}

#[test]
#[ignore = "run by tools/dev test-package"]
fn the_host_composes_its_cube_with_the_picture_of_the_rust_api() {
    let (build, source) = (tempfile::tempdir().unwrap(), package("share/sastrugi/cpp-host"));
    let (build, scene) = (build.path(), write_scene(&source, build.path()));
    build_sample(build, &["native-window", "cpp-host"]);

    let counts =
        run(Command::new(build.join("native-window")).arg(source.join("box.obj")).arg("2"));
    assert_eq!(counts.lines().last(), Some("12 triangles"));

    let saved = build.join("picture.pfm");
    let host = |frames: &str| {
        let mut host = Command::new(build.join("cpp-host"));
        host.arg(&scene).args(["--size", "320", "180", "--validate", "--frames", frames, "--save"]);
        host.env("VK_LAYER_VALIDATE_SYNC", "1")
            .env("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1");
        assert_eq!(run(host.arg(&saved)), "0 validation messages\n");
    };
    host("4");
    host("1");
    let bytes = std::fs::read(&saved).unwrap();
    let floats = bytes.strip_prefix(b"PF\n320 180\n-1\n").unwrap().as_chunks().0;
    let floats: Vec<f32> = floats.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    let composed: Vec<_> =
        floats.chunks(320 * 3).rev().flat_map(|row| row.chunks(3)).map(Vec3::from_slice).collect();
    assert_eq!(composed.len(), 320 * 180);

    let camera = Camera::look_at(EYE, EYE + DQuat::from_rotation_y(0.3) * DVec3::NEG_Z, Vec3::Y);
    let [plain, fog] = draw_in_rust(&scene, camera);
    let rgb = |frame: &Frame, index: usize| Vec3::from_slice(&frame.linear().unwrap()[index]);
    // For pixels beside the cube, where the scene hides it, and where it shows: all, and wrong ones.
    let mut counts = [[0; 2]; 3];
    for (index, &found) in composed.iter().enumerate() {
        let (kind, expected) = match cast(&camera, index) {
            None => (0, rgb(&plain, index)),
            Some((depth, ..)) if depth > plain.depth().unwrap()[index].into() => {
                (1, rgb(&plain, index))
            }
            Some((_, metres, axis)) => {
                (2, ORANGE * SHADES[axis] * (-0.04 * metres as f32).exp() + rgb(&fog, index))
            }
        };
        counts[kind][0] += 1;
        counts[kind][1] += u32::from((found - expected).abs().cmpgt(expected * 0.01 + 0.001).any());
    }
    let on_cube = (0..composed.len()).filter(|&index| cast(&camera, index).is_some());
    let blues = on_cube.map(|index| rgb(&fog, index).z);
    let (least, most) = blues.fold((f32::MAX, 0.0), |(a, b), it| (it.min(a), it.max(b)));
    assert!(most - least > 0.1, "the glow's edge must cross the cube: {least} to {most}");
    println!("pixels and wrong ones: {counts:?}");
    // The two compute their matrices apart, so a pixel on an edge may fall either way.
    assert!(counts.iter().all(|&[all, wrong]| all > 500 && wrong * 200 <= all), "{counts:?}");
}
