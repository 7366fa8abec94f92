//! Trails follow from the time, wherever the camera is and whichever frames were drawn.

use glam::{DVec3, dvec2};
use sastrugi::{DebugView, Loader};
use sastrugi_tests::{Camera, Lens};

use super::{DEPTH, Field, assert_near};

/// A plate 10 cm above the ground goes 12 m along X, then 2 m along Z, and then jumps.
fn walk(field: &mut Field, snow: &str, times: &[f64]) {
    let keys = "keys = [{ time = 0, position = [-12, 0.1, 0] }, { time = 1, position = [0, 0.1, 0] }, \
        { time = 2, position = [0, 0.1, 2] }, { time = 2, position = [3, 0.1, 2] }]";
    show(field, snow, keys, times);
}

/// The material `circling` takes the plate round a circle of 1 m, by a radian in each second.
fn show(field: &mut Field, snow: &str, instance: &str, times: &[f64]) {
    let folder = tempfile::tempdir().unwrap();
    let plate = "v -.2 0 -.2\nv .2 0 -.2\nv .2 0 .2\nv -.2 0 .2\nf 1 2 3 4\n";
    let hook = "vec3 world_position_offset(Vertex v) { return vec3(cos(v.time), 0, sin(v.time)); }";
    std::fs::write(folder.path().join("plate.obj"), plate).unwrap();
    std::fs::write(folder.path().join("circling.glsl"), hook).unwrap();
    let text = format!(
        "snow = {{ {snow} }}\nmodels.plate.path = 'plate.obj'\n\
        materials.circling = {{ shader = 'circling.glsl', max_offset = 1.1 }}\n\
        [[instances]]\nmodel = 'plate'\ndeforms_snow = true\n{instance}"
    );
    let loader = Loader::new().with_cache_dir(None);
    field.rig.scene = loader.scene_from_text(&text, folder.path().join("a.toml")).unwrap().scene;
    field.rig.size = [4, 4];
    for &time in times {
        field.rig.time = time;
        field.rig.shoot(DebugView::Snow);
    }
}

#[test]
fn a_picture_has_the_trails_that_a_hook_has_left_up_to_its_time() {
    let mut field = Field::new();
    let keys =
        "keys = [{ time = 0, position = [0, 0.1, 0] }, { time = 4, position = [0, 0.1, 2] }]";
    let runs: [&[f64]; 3] = [&[2.0], &[0.0, 0.7, 2.0], &[3.5, 2.0]];
    for (place, speed) in [("position = [0, 0.1, 0]", 0.0), (keys, 0.5)] {
        for times in runs {
            show(&mut field, "", &format!("material = 'circling'\n{place}"), times);
            for (time, left) in [(0.0_f64, 0.1), (0.4, 0.1), (1.3, 0.1), (2.0, 0.1), (3.2, DEPTH)] {
                assert_near(field.left_at(time.cos(), time.sin() + speed * time), left, 1e-3);
            }
        }
    }
}

#[test]
fn a_picture_has_the_trails_up_to_its_time_however_it_was_reached() {
    let mut field = Field::new();
    let runs: [&[f64]; 4] =
        [&[1.5], &[0.0, 1.5], &[0.0, 0.3, 0.9, 1.2, 1.5], &[3.0, 0.2, 3.0, 1.5]];
    for times in runs {
        for (snow, rate) in [("", 0.0), ("fill_rate = 0.05", 0.05)] {
            walk(&mut field, snow, times);
            for (x, z, passed_at) in [(-11.0, 0.0, 0.1), (-5.0, 0.0, 0.6), (0.0, 0.5, 1.35)] {
                assert_near(field.left_at(x, z), 0.1 + rate * (1.5 - passed_at), 0.004);
            }
            // The corner is not cut, and what comes later is not there.
            for (x, z) in [(-0.7, 0.3), (0.0, 1.5), (3.0, 2.0)] {
                assert_near(field.left_at(x, z), DEPTH, 0.0);
            }
        }
    }
    walk(&mut field, "", &[5.0]);
    for (x, left) in [(0.0, 0.1), (1.5, DEPTH), (3.0, 0.1)] {
        assert_near(field.left_at(x, 2.19), left, 1e-3);
    }
}

#[test]
fn a_trail_is_left_and_seen_from_any_distance() {
    let mut field = Field::new();
    field.look_down(dvec2(500.0, 0.0));
    let cube = field.add(field.cube, [-2.0, 0.6, 0.0], 0.5);
    for x in [-2.0, 2.0] {
        field.move_to(cube, [x, 0.6, 0.0]);
    }
    assert_near(field.left_at(0.0, 0.0), 0.1, 1e-3);

    field.rig.size = [33, 33];
    for metres in [20.0, 400.0] {
        field.rig.camera = Camera::looking(DVec3::new(0.0, metres, metres), DVec3::Y * 0.1);
        field.rig.camera.lens = Lens::Perspective(100.0 / metres);
        assert_near(field.rig.shoot(DebugView::Snow).center().x.into(), 0.6, 0.01);
    }
}
