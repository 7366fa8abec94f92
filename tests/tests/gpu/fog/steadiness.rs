//! How fog behaves from one frame to the next.

use glam::{DVec3, Quat};
use sastrugi::{DebugView, FrameOptions};
use sastrugi_tests::{Camera, meshes};

use super::{add_box, add_hooked, after, dark, daylight, glowing_wall, mean, mean_difference};
use crate::rig::{Rig, scaled};

#[test]
fn a_thin_volume_does_not_flicker_as_the_camera_moves() {
    let mut rig = dark(Rig::new());
    rig.camera = rig.camera.orthographic(6.0);
    rig.settings.fog.grid_pixel_size = 4;
    glowing_wall(&mut rig, DVec3::Z * -9.0);
    let id = add_box(&mut rig, [2.0, 2.0, 0.02], |volume| volume.extinction = 0.5);
    let area = 6.0 * 6.0 * 63.0 / 41.0;
    // Face on, aslant and edge on. A froxel is 30 times as wide as the box is thick.
    for degrees in [0.0, 60.0, 90.0f32] {
        let turn = Quat::from_rotation_x(degrees.to_radians());
        rig.scene
            .edit_volume(id, |volume| (volume.rotation, volume.extinction) = (turn, 2.0))
            .unwrap();
        for _ in 0..10 {
            rig.camera = rig.camera.shifted(
                DVec3::new(0.013, 0.047, -0.07) * if degrees == 60.0 { -1.0 } else { 1.0 },
            );
            // The optical depths add up to the box's extinction times its volume.
            let depths = rig.shoot(DebugView::Lit).color.map(|color| -color.map(f32::ln));
            let share = mean(&depths) * area / (2.0 * 0.08);
            assert!((share - 1.0).abs() < 0.06, "{share} at {degrees} degrees");
        }
    }
}

#[test]
fn the_jittered_offset_shadow_converges() {
    let mut rig = dark(Rig::new());
    rig.camera = rig.camera.orthographic(0.1);
    // Extinction rises by 2 with each metre up, and the light is 1 m above.
    let body = "Froxel there = offset_toward_light(f, vec3(0, 1, 0), 1.0);
        m = Medium(vec3(0), 0.0, vec3(offset_shadow(2.0 * (there.position.y - f.position.y), 1.0)));";
    add_hooked(&mut rig, [1.0; 3], body);
    let expected = (1.0 - (-2.0f32).exp()) / 2.0;
    let first = rig.shoot(DebugView::Fog).center().x;
    let mut options = FrameOptions::new(rig.size);
    (options.view, options.read_linear, options.camera_cut) = (DebugView::Fog, true, true);
    let frame = rig.engine.render_settled(&mut rig.scene, &options).unwrap();
    let settled = frame.linear().unwrap()[0][0];
    assert!(frame.report().warnings.is_empty());
    assert!(
        (first / expected - 1.0).abs() > 0.1 && (settled / expected - 1.0).abs() < 0.05,
        "{first}, {settled}"
    );
    for _ in 0..16 {
        let later = rig.shoot(DebugView::Fog).center().x;
        assert!((later / expected - 1.0).abs() < 0.12, "{later}");
    }
}

#[test]
fn a_higher_history_weight_is_steadier() {
    let mut rig = dark(Rig::new());
    add_hooked(&mut rig, [9.0, 9.0, 0.5], "m.emissive = 1.0 + sin(40.0 * f.position);");
    let flicker = [0.3, 0.7, 0.9, 0.97].map(|weight| {
        rig.settings.fog.history_weight = weight;
        let mut last = after(&mut rig, if weight > 0.5 { 32 } else { 4 }, DebugView::Fog);
        let step = |_| {
            let before = std::mem::replace(&mut last, rig.shoot(DebugView::Fog).color);
            mean_difference(&before, &last)
        };
        (0..4).map(step).sum::<f32>()
    });
    assert!(
        flicker.array_windows().all(|[low, high]| *high < 0.6 * low && *high > 0.0),
        "{flicker:?}"
    );
}

#[test]
fn history_follows_the_camera() {
    let mut rig = dark(Rig::new());
    add_hooked(&mut rig, [9.0, 9.0, 1.0], "m.emissive = 1.0 + sin(1.5 * f.position);");
    after(&mut rig, 12, DebugView::Fog);
    rig.camera = Camera::looking([0.8, 0.3, 5.5], [0.3, 0.6, 0.0]);
    let moved = rig.shoot(DebugView::Fog).color;
    let rested = after(&mut rig, 16, DebugView::Fog);
    assert!(
        mean_difference(&moved, &rested) < 0.05 * mean(&rested),
        "{}",
        mean_difference(&moved, &rested)
    );
}

#[test]
fn slices_that_take_turns_stay_near_the_settled_picture_and_follow_it() {
    let mut rig = dark(Rig::new());
    daylight(&mut rig, 3.0, 0.0);
    rig.settings.shadows.enabled = true;
    let mut air = sastrugi::HeightFog::default();
    (air.extinction, air.falloff) = (0.2, 0.0);
    rig.scene.set_height_fog(Some(air)).unwrap();
    let rock = rig.model(meshes::rock(20, 1));
    let rock = rig.add(rock, scaled([0.3, 0.8, 0.0], 1.0));
    let settled = after(&mut rig, 40, DebugView::Fog);
    for frame in 0..40 {
        rig.time += 0.01;
        let error = mean_difference(&rig.shoot(DebugView::Fog).color, &settled) / mean(&settled);
        assert!(error < 0.005, "{error} in frame {frame}");
    }

    // They follow a shadow that moves.
    rig.scene.set_transforms(&[(rock, scaled([-1.0, 0.8, 0.0], 1.0))]).unwrap();
    let running = |_| {
        rig.time += 0.01;
        rig.shoot(DebugView::Fog).color
    };
    let followed = (0..40).map(running).reduce(|_, later| later).unwrap();
    let settled = after(&mut rig, 40, DebugView::Fog);
    let error = mean_difference(&followed, &settled) / mean(&settled);
    assert!(error < 0.005, "{error}");
}
