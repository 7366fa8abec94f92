//! Walls hide fog, and distance does not.

use glam::{DVec3, Quat, Vec3};
use sastrugi::{DebugView, HeightFog, Light, Transform};
use sastrugi_tests::{Camera, meshes};

use super::{add_box, add_hooked, after, dark, daylight, glowing_wall, mean};
use crate::rig::Rig;

#[test]
fn no_light_or_volume_comes_through_the_walls_of_a_closed_room() {
    let mut rig = dark(Rig::new());
    (rig.size, rig.settings.fog.grid_pixel_size, rig.settings.shadows.enabled) =
        ([127, 81], 8, true);
    rig.camera = Camera::looking([-2.0, 0.0, -2.0], [3.0, 0.0, 3.0]);
    let (cube, half) = (rig.model(meshes::cube(1)), Vec3::new(3.0, 1.5, 3.0));
    for outward in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let scale = half * (1.0 - outward.abs()) + 0.01;
        rig.add(cube, Transform { scale, ..Transform::at((outward * half).as_dvec3()) });
    }
    let mut air = HeightFog::default();
    (air.extinction, air.falloff) = (0.1, 0.0);
    rig.scene.set_height_fog(Some(air)).unwrap();
    let lamp = rig.scene.add_light(Light::point(DVec3::new(2.0, 0.0, 1.0), 50.0)).unwrap();
    let lit_from_within = mean(&after(&mut rig, 2, DebugView::Fog));

    rig.scene.edit_light(lamp, |lamp| lamp.position.x = 3.3).unwrap();
    daylight(&mut rig, 10.0, 0.0);
    add_box(&mut rig, [9.0, 4.0, 1.0], |volume| {
        (volume.position, volume.emissive) = (DVec3::Z * 3.52, Vec3::splat(5.0));
    });
    let brightest = |rig: &mut Rig, frames| {
        let picture = after(rig, frames, DebugView::Fog);
        picture.pixels.iter().fold(0.0, |most, color| color.max_element().max(most))
    };
    let at_rest = brightest(&mut rig, 9);
    let step = |_| {
        rig.camera = rig.camera.shifted(DVec3::new(0.05, 0.01, 0.02));
        brightest(&mut rig, 1)
    };
    let in_flight = (0..8).map(step).fold(0.0, f32::max);
    println!("{at_rest} at rest and {in_flight} in flight, of {lit_from_within}");
    assert!(lit_from_within > 0.1 && at_rest < 0.005 && in_flight < 0.01);
}

#[test]
fn a_box_that_crosses_a_wall_shows_only_what_lies_in_front_of_it() {
    let mut rig = dark(Rig::new());
    glowing_wall(&mut rig, DVec3::ZERO);
    let smoke = add_hooked(
        &mut rig,
        [20.0, 20.0, 2.0],
        "m.extinction = f.local_position.z < -0.01 ? 30.0 : 0.0;",
    );
    // A slice is 30 cm deep there, and the wall falls on all parts of one.
    let passing = |rig: &mut Rig, step: u32| {
        rig.camera =
            Camera::looking([0.0, 0.0, 6.0 + 0.06 * f64::from(step)], [0.0; 3]).orthographic(2.0);
        mean(&after(rig, 2, DebugView::Lit))
    };
    rig.settings.fog.history_weight = 0.0;
    assert!((0..6).all(|step| passing(&mut rig, step) > 0.99));
    rig.scene.edit_volume(smoke, |volume| volume.position.z = 0.5).unwrap();
    assert!(passing(&mut rig, 0) < 0.1);
}

#[test]
fn a_volume_is_as_thick_at_any_distance() {
    let mut rig = dark(Rig::new());
    rig.camera = rig.camera.orthographic(4.0);
    glowing_wall(&mut rig, DVec3::Z * -3e4);
    let id = add_box(&mut rig, [40.0, 40.0, 20.0], |volume| {
        (volume.extinction, volume.rotation) = (0.1, Quat::from_rotation_z(0.3));
    });
    // The grid of these tests is 20 m deep.
    for metres in [15.0, 150.0, 1e4, 40.0] {
        rig.scene.edit_volume(id, |volume| volume.position.z = -metres).unwrap();
        let passing = rig.shoot(DebugView::Lit).center().x;
        assert!((passing - (-2.0_f32).exp()).abs() < 0.004, "{passing} at {metres} m");
    }
}
