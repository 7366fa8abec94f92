//! Other queue layouts and subgroup sizes, and frames in flight.

use std::process::Command;

use glam::DVec3;
use sastrugi::{DebugView, DeviceKind};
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
    if let Ok(expected) = std::env::var(EXPECTED_SUBGROUP_SIZE) {
        assert_eq!(rig.engine.gpu().caps().subgroup_size.to_string(), expected);
    }
    fly(&mut rig);
    fly_with_default_settings(&mut rig);
}

#[test]
fn frames_in_flight_are_right_on_two_queues() {
    let has_two = Rig::new().engine.gpu().caps().async_queue;
    let mut rig = Rig::with_layers(if has_two { &[] } else { &["VK_LAYER_SASTRUGI_two_queues"] });
    assert!(rig.engine.gpu().caps().async_queue);
    fly(&mut rig);
    fly_with_default_settings(&mut rig);
    rig.settings.gpu.async_compute = false;
    fly_with_default_settings(&mut rig);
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

/// On lavapipe, only this runs workgroups of several subgroups and the 64-bit image.
#[test]
fn frames_are_right_with_a_desktop_cards_tuning() {
    run_in_child(FLIGHT, &[("SASTRUGI_TUNING", "desktop")]);
}

/// Runs one test in a process of its own, for what is read from the environment.
pub fn run_in_child(test: &str, variables: &[(&str, &str)]) {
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
