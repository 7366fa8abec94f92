//! How fast light follows a change, and how still it stands without one.

use glam::{DVec3, Vec3};
use sastrugi::DebugView;
use sastrugi_tests::Camera;

use super::{Site, blocks, mean, mean_relative_error};
use crate::studio::{panorama, set_sky, set_sun};

/// The share of a change in the mean light that 15 frames bring.
fn progress_after(site: &mut Site, change: impl FnOnce(&mut Site)) -> f32 {
    let light = |site: &mut Site, frames| mean(&site.run(frames, DebugView::Indirect).color).x;
    let before = light(site, 80);
    change(site);
    let (soon, at_last) = (light(site, 15), light(site, 50));
    println!("from {before} by {soon} to {at_last}");
    assert!((before - at_last).abs() > 0.3 * before.max(at_last));
    (before - soon) / (before - at_last)
}

#[test]
fn a_white_room_goes_dark_soon_after_its_lamp_does() {
    let mut site = Site::new();
    let paint = site.paint(0.85);
    site.room(paint);
    let lamp = site.lamp([0.0, 1.8, 0.0], 3.0);
    assert!(progress_after(&mut site, |site| _ = site.rig.scene.remove_light(lamp)) >= 0.9);
}

#[test]
fn a_door_shuts_the_daylight_out_and_lets_it_in_again() {
    let mut site = Site::new();
    let paint = site.paint(0.7);
    let door = site.room(paint);
    set_sun(&mut site.rig, Vec3::new(0.2, 0.6, 1.0), 5.0);
    set_sky(&mut site.rig, panorama(16, |_| Vec3::ONE), 1.0);
    let slide = |site: &mut Site, metres: f64| {
        site.rig
            .scene
            .edit_instance(door, |it| it.transform.position += metres * DVec3::X)
            .unwrap();
    };
    slide(&mut site, 1.0);
    for metres in [-1.0, 1.0] {
        assert!(progress_after(&mut site, |site| slide(site, metres)) >= 0.9);
    }
}

#[test]
fn a_still_view_does_not_flicker_while_time_runs() {
    let mut site = Site::new();
    let paint = site.paint(0.7);
    let door = site.room(paint);
    site.rig.scene.edit_instance(door, |it| it.transform.position.x += 0.8).unwrap();
    set_sun(&mut site.rig, Vec3::new(-0.2, 0.8, 1.0), 10.0);
    set_sky(&mut site.rig, panorama(16, |_| Vec3::ONE), 1.0);
    let mut last = site.run(90, DebugView::Lit).color;
    let changes = (0..10).map(|_| {
        let before = std::mem::replace(&mut last, site.run(1, DebugView::Lit).color);
        mean_relative_error(&last.pixels, &before.pixels)
    });
    let worst = changes.fold(0.0, f32::max);
    println!("pixels change by {worst:.4}");
    assert!(worst > 0.0 && worst < 0.01);
}

#[test]
fn at_half_scale_a_quarter_of_the_rays_give_the_same_light_as_soon() {
    let mut site = Site::new();
    let paint = site.paint(0.85);
    site.room(paint);
    let lamp = site.lamp([0.0, 1.8, 0.0], 3.0);
    let [full, half] = [1.0, 0.5].map(|scale| {
        site.rig.settings.render_scale = scale;
        site.run(30, DebugView::Lit)
    });
    let rays = [&full, &half].map(|shot| shot.counters().rays);
    let error = mean_relative_error(&blocks(&half.color, 32), &blocks(&full.color, 32));
    assert!(rays[1] * 3 < rays[0] && error < 0.05, "{rays:?} rays, and off by {error}");

    site.rig.scene.edit_light(lamp, |it| it.intensity = 0.3).unwrap();
    let left = mean(&site.run(15, DebugView::Lit).color).x / mean(&half.color).x;
    assert!((0.08..0.19).contains(&left), "{left} of the light is left");

    let at_rest = site.rig.shoot(DebugView::Lit).counters().rays;
    assert!(at_rest * 3 > rays[0] * 2, "a still picture has {at_rest} rays");
}

#[test]
fn under_an_even_light_probes_take_turns_while_time_runs() {
    let mut site = Site::new();
    let paint = site.paint(0.5);
    site.slab(paint, [-30.0, -1.0, -30.0], [30.0, 0.0, 30.0]);
    site.slab(paint, [-0.5, 0.0, -0.5], [0.5, 1.0, 0.5]);
    site.rig.camera = Camera::looking([1.5, 2.5, 2.0], [0.0; 3]);
    set_sky(&mut site.rig, panorama(16, |_| Vec3::ONE), 1.0);
    let running = site.run(50, DebugView::Indirect);
    let still = (0..30).map(|_| site.rig.shoot(DebugView::Indirect)).last().unwrap();
    // Half of the probes, of which there is one in 2x2 pixels.
    let spared = still.counters().rays as f32 - running.counters().rays as f32;
    let error = mean_relative_error(&blocks(&running.color, 8), &blocks(&still.color, 8));
    let half = still.depth.covered() as f32 / 8.0;
    assert!(
        (spared / half - 1.0).abs() < 0.3 && error < 0.02,
        "{spared} of {half}, off by {error}"
    );
}

#[test]
fn noisy_light_takes_longer_to_settle_and_even_light_does_not() {
    let mut site = Site::new();
    let paint = site.paint(0.7);
    let door = site.room(paint);
    site.rig.size = [64, 48];
    set_sky(&mut site.rig, panorama(16, |_| Vec3::ONE), 1.0);
    let mut frames_with = |opening: f64, lux| {
        site.rig.scene.edit_instance(door, |it| it.transform.position.x = opening).unwrap();
        set_sun(&mut site.rig, Vec3::new(-0.2, 0.8, 1.0), lux);
        let mut is_settled = |_: &u32| {
            site.rig.submit(DebugView::Indirect);
            site.rig.engine.wait().unwrap()[0].is_settled()
        };
        (1..200).find(&mut is_settled).unwrap()
    };
    let (even, noisy) = (frames_with(10.0, 0.0), frames_with(0.1, 300.0));
    assert!(even == 32 && (100..=128).contains(&noisy), "{even} and {noisy} frames");
}
