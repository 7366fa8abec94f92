//! Other queue layouts and subgroup sizes, and frames in flight.

use std::process::Command;

use glam::DVec3;
use sastrugi::{DebugView, DeviceKind, GpuTuning};
use sastrugi_tests::{Camera, Hit, meshes};

use crate::rig::{Rig, assert_depth, at, hooks};

/// Holds the subgroup size that a child process must find.
const EXPECTED_SUBGROUP_SIZE: &str = "SASTRUGI_TEST_SUBGROUP_SIZE";
const FLIGHT: &str = "devices::frames_in_flight_are_right_on_the_devices_own_queues";

/// Moves the camera through a scene of several bins without waiting between frames, on each path.
fn fly(rig: &mut Rig) {
    rig.settings.lod.pixel_error = 0.0;
    crate::depth::crowd(rig, DVec3::ZERO);
    let masked =
        rig.material(hooks("float opacity_mask(Fragment f) { return f.uv[0].x + f.uv[0].y; }"));
    let sheet = rig.model(meshes::sheet(50));
    rig.add_with(sheet, masked, at([-0.97, 0.5, 2.4]));
    let keep = |hit: &Hit| hit.index != 7 || hit.uv(0).element_sum() >= 0.5;
    let cameras = [-1.0, 0.0, 1.0, 2.5].map(|x| Camera::looking([x, 1.3, 5.2], [0.0, 0.3, 0.0]));
    let references = cameras.map(|camera| rig.world().masked_depth(&camera, rig.size, keep));
    rig.on_each_path(|rig| {
        for camera in cameras {
            rig.camera = camera;
            rig.submit(DebugView::Lit);
        }
        let shots = rig.collect();
        assert_eq!(shots.len(), references.len());
        for (shot, reference) in shots.iter().zip(&references) {
            assert_depth(&shot.depth, reference);
            assert!(shot.surface().all(|color| color.is_finite() && color.max_element() > 0.0));
        }
    });
}

/// The same scene with every feature as users get it.
fn fly_with_default_settings(rig: &mut Rig) {
    let gpu = rig.settings.gpu.clone();
    rig.settings = sastrugi::Settings::default();
    rig.settings.gpu = gpu;
    for step in 0..4 {
        rig.camera.position.x -= 0.1 * f64::from(step);
        rig.submit(DebugView::Lit);
    }
    for shot in rig.collect() {
        assert!(shot.surface().all(|color| color.is_finite()));
    }
}

#[test]
fn frames_in_flight_are_right_on_the_devices_own_queues() {
    let mut rig = Rig::new();
    let size = rig.engine.gpu().caps().subgroup_size;
    if let Ok(expected) = std::env::var(EXPECTED_SUBGROUP_SIZE) {
        assert_eq!(size.to_string(), expected);
    }
    fly(&mut rig);
    // Only the rasterizers deal work out by the subgroup's size, so the rest is spared the narrowest.
    if size > 4 {
        fly_with_default_settings(&mut rig);
    }
}

#[test]
fn frames_in_flight_are_right_on_two_queues() {
    let mut rig = Rig::on_two_queues();
    fly(&mut rig);
    fly_with_default_settings(&mut rig);
    rig.settings.gpu.async_compute = false;
    fly_with_default_settings(&mut rig);
}

#[test]
fn frames_are_right_without_subgroup_operations() {
    let mut rig = Rig::with_options(|options| options.subgroups = false);
    assert!(!rig.engine.gpu().caps().subgroups);
    fly(&mut rig);
    fly_with_default_settings(&mut rig);
}

#[test]
fn a_cube_at_720p_takes_under_100_mib_and_rays_add_under_88() {
    let mut rig = Rig::new();
    let cube = rig.model(meshes::cube(1));
    rig.add(cube, at([0.0; 3]));
    *rig.engine.settings_mut() = sastrugi::Settings::default();
    rig.scene
        .set_camera(sastrugi::Camera::look_at(
            DVec3::new(2.0, 2.0, 3.0),
            DVec3::ZERO,
            glam::Vec3::Y,
        ))
        .unwrap();
    let [without, with] = [false, true].map(|has_rays| {
        let settings = rig.engine.settings_mut();
        (settings.gi.enabled, settings.reflections.enabled) = (has_rays, has_rays);
        let frame = rig.engine.render(&mut rig.scene, &sastrugi::FrameOptions::new([1280, 720]));
        frame.unwrap().report().memory.values().sum::<u64>() >> 20
    });
    // For each pixel, that is as much as 200 MiB at 1080p.
    assert!(without < 100 && with - without < 88, "{without} and {with} MiB");
}

/// lavapipe reads its vector width once, so each size needs a process. A GPU has only its own.
#[test]
fn frames_are_right_at_subgroup_sizes_4_8_and_16() {
    let rig = Rig::new();
    if rig.engine.device().kind != DeviceKind::Cpu {
        return;
    }
    let own_size = rig.engine.gpu().caps().subgroup_size;
    for size in [4, 8, 16].into_iter().filter(|&size| size != own_size) {
        let (width, size) = ((size * 32).to_string(), size.to_string());
        // Its disk cache ignores the width, and would hand over code that crashes.
        let no_cache = ("MESA_SHADER_CACHE_DISABLE", "true");
        run_in_child(
            FLIGHT,
            &[("LP_NATIVE_VECTOR_WIDTH", &width), (EXPECTED_SUBGROUP_SIZE, &size), no_cache],
        );
    }
}

#[test]
fn every_feature_runs_under_each_row_of_the_tuning_table() {
    let mut rig = Rig::new();
    crate::depth::crowd(&mut rig, DVec3::ZERO);
    for tuning in [GpuTuning::Desktop, GpuTuning::DataCentre, GpuTuning::Software] {
        rig.settings.gpu.tuning = tuning;
        fly_with_default_settings(&mut rig);
    }
}

/// Runs one test in a process of its own, for what is read from the environment.
fn run_in_child(test: &str, variables: &[(&str, &str)]) {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", test])
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let (status, errors) = (output.status, String::from_utf8_lossy(&output.stderr));
    assert!(
        status.success() && text.contains(" 1 passed"),
        "{status} with {variables:?}: {text}{errors}"
    );
}
