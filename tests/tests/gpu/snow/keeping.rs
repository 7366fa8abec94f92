//! Trails stay as they are, on the host and on the device, until they are told not to.

use glam::{DVec2, DVec3, Vec3, dvec2};
use sastrugi::{DebugView, Loader, Trails};

use super::{DEPTH, Field, TEXEL, assert_near};
use crate::rig::scaled;

/// A bent trail with rims, which nothing presses any more.
fn trodden() -> Field {
    let mut field = Field::new();
    field.edit_snow(|snow| snow.rim_height = 0.04);
    let ball = field.add(field.sphere, [0.0; 3], 0.2);
    for position in [[-0.8, 0.3, -0.5], [0.1, 0.24, 0.4], [0.7, 0.35, -0.3]] {
        field.move_to(ball, position);
    }
    field.rig.scene.remove_instance(ball).unwrap();
    field
}

/// What the host holds, what the device does, and the surface that is drawn from that.
fn state(field: &mut Field) -> (Trails, Vec<[f32; 2]>, Vec<f32>) {
    field.look_down(DVec2::ZERO);
    let shot = field.rig.shoot(DebugView::Snow);
    let map = shot.color.pixels.iter().map(|value| [value.x, value.y]).collect();
    (field.rig.scene.trails(), map, shot.depth.pixels)
}

#[test]
fn a_trail_keeps_its_bits_through_a_drifting_focus_a_long_trip_and_a_file() {
    let mut field = trodden();
    // This one stays, and is captured anew as the edge of the capture slides over its box.
    field.edit_snow(|snow| snow.extent = 2.0);
    field.rig.scene.set_snow_foci(&[DVec3::ZERO]).unwrap();
    let resting = field.add(field.sphere, [0.0, 0.55, -0.7], 0.4);
    let before = state(&mut field);
    assert!(before.1.iter().filter(|texel| texel[0] > 0.1).count() > 1500);

    (field.rig.size, field.rig.settings.cull.occlusion) = ([4; 2], false);
    let mut captures = 0;
    for frame in 0..1000 {
        let drift = DVec3::new(0.037, 0.0, 0.013) * TEXEL * f64::from(frame);
        field.rig.camera.position = drift + DVec3::Y * 20.0;
        field.rig.camera.target = drift;
        field.rig.scene.set_snow_foci(&[drift]).unwrap();
        field.rig.submit(DebugView::Snow);
        if frame % 50 == 49 {
            let reports = field.rig.collect().into_iter().map(|shot| shot.report.passes);
            captures +=
                reports.filter(|passes| passes.iter().any(|it| it.name == "snow/press")).count();
        }
    }
    assert!(captures > 10, "{captures}");
    field.rig.scene.remove_instance(resting).unwrap();
    assert!(state(&mut field) == before, "after drifting");

    for metres in [100.0, 170.0, 400.0, 1000.0, 327.68, 150.0] {
        field.look_down(dvec2(metres, 0.0));
        let shown = field.rig.shoot(DebugView::Snow).color.pixels;
        assert!(shown.iter().all(|value| value.x == 0.0), "the trail shows at {metres} m");
    }
    assert!(state(&mut field) == before, "after the trip");

    let folder = tempfile::tempdir().unwrap();
    before.0.save(folder.path().join("walk.trails")).unwrap();
    field.rig.scene.clear_trails();
    let cleared = state(&mut field);
    assert!(cleared.0.is_empty() && cleared.1.iter().all(|&texel| texel == [0.0; 2]));
    let text = "[snow]\nextent = 2\ntrails = 'walk.trails'";
    field.rig.scene =
        Loader::new().scene_from_text(text, folder.path().join("scene.toml")).unwrap().scene;
    assert!(state(&mut field) == before, "after saving and loading");
}

#[test]
fn prints_in_flight_reach_tiles_that_come_later_and_are_dropped_by_clearing() {
    let mut field = Field::new();
    let stamp = [Field::hidden(field.cube, scaled([0.0, 0.4, 0.0], 0.3))];
    let center = |field: &mut Field| {
        field.rig.collect();
        field.rig.shoot(DebugView::Snow).color.pixels[48 * 96 + 48].x.into()
    };
    field.look_down(dvec2(1000.0, 0.0));
    field.rig.scene.stamp_trails(&stamp).unwrap();
    field.rig.submit(DebugView::Snow);
    field.look_down(DVec2::ZERO);
    field.rig.submit(DebugView::Snow);
    assert_near(center(&mut field), 0.6, 0.01);

    field.rig.scene.stamp_trails(&stamp).unwrap();
    field.rig.submit(DebugView::Snow);
    field.rig.scene.clear_trails();
    assert_near(center(&mut field), 0.0, 0.0);
    assert!(field.rig.scene.trails().is_empty());
}

#[test]
fn trails_fill_in_alike_on_the_host_and_the_device_except_under_what_stands() {
    let mut field = trodden();
    field.edit_snow(|snow| snow.fill_rate = 0.02);
    field.add(field.cube, [-0.5, 0.2, 0.7], 0.1);
    field.rig.shoot(DebugView::Snow);
    let deepest = field.left_at(0.11, 0.41);
    assert_near(deepest, 0.04, 0.005);
    for time in [0.01, 0.02, 2.0, 5.0, 11.0, 30.0] {
        field.rig.time = time;
        let shown = field.rig.shoot(DebugView::Snow).color.pixels;
        assert_near(field.left_at(0.11, 0.41), (deepest + 0.02 * time).min(DEPTH), 0.0011);
        assert_near(field.left_at(-0.5, 0.7), 0.1, 1e-3);
        for (at, shown) in field.points().into_iter().zip(shown) {
            assert_near(shown.x.into(), 1.0 - field.left_at(at.x, at.y) / DEPTH, 0.002);
        }
    }
}

#[test]
fn over_the_budget_the_nearest_trails_are_drawn_and_none_is_lost() {
    let mut field = Field::new();
    field.rig.settings.snow.budget_mb = 2;
    let mut slab = scaled([0.0, 0.2, 0.0], 1.0);
    slab.scale = Vec3::new(25.0, 0.1, 1.0);
    field.rig.scene.stamp_trails(&[Field::hidden(field.cube, slab)]).unwrap();
    for x in [0.0, 24.0, -24.0, 0.0] {
        field.look_down(dvec2(x, 0.0));
        let shot = field.rig.shoot(DebugView::Snow);
        shot.color.pixels.iter().for_each(|value| assert_near(value.x.into(), 0.6, 0.01));
        assert!(shot.report.memory["snow"] <= (2 << 20) + 4096, "{:?}", shot.report.memory);
        assert!(shot.report.warnings.iter().any(|it| it.contains("snow.budget_mb")));
    }
}
