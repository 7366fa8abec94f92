//! How fast light follows a change, and how still it stands without one.

use glam::{DVec3, Vec3};
use sastrugi::DebugView;

use super::{Site, mean, mean_relative_error};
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
