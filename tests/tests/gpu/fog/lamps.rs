//! IES profiles, and lamps that change.

use glam::{DVec3, Quat, Vec3};
use sastrugi::{DebugView, HeightFog, Light, Loader};
use sastrugi_tests::{Camera, meshes};

use super::{add_box, after, dark, daylight, mean, mean_difference, rays};
use crate::rig::{Rig, scaled};

/// Falls evenly to nothing at 90 degrees from the nadir, and is half as bright in the plane at 90.
const PROFILE: &str = "IESNA:LM-63-2002\nTILT=NONE\n1 -1 1 2 5 1 2 0 0 0\n1 1 0\n0 90\n\
    0 90 180 270 360\n200 0 100 0 200 0 200 0 200 0\n";

#[test]
fn an_ies_profile_shapes_the_light_on_surfaces_and_in_fog() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, PROFILE).unwrap();
    let profile = Loader::new().ies_profile(file.path()).unwrap();
    assert_eq!(profile.peak_candela(), 200.0);

    let mut rig = dark(Rig::new());
    rig.camera = Camera::looking([0.0, 0.0, 6.0], [0.0; 3]).orthographic(4.0);
    (rig.settings.fog.history_weight, rig.settings.fog.grid_pixel_size) = (0.0, 1);
    let sheet = rig.model(meshes::sheet(1));
    rig.add(sheet, scaled([0.0, 0.0, -0.2], 9.0));
    add_box(&mut rig, [9.0, 9.0, 0.05], |volume| volume.extinction = 0.1);
    let position = DVec3::new(0.0, 0.0, 2.0);
    // Both look along -Z, with the plane at 0 degrees along +X and the one at 90 along +Y.
    let mut point = Light::point(position, 10.0);
    point.ies_rotation = Quat::from_rotation_x(90f32.to_radians());
    for lamp in [point, Light::spot(position, Vec3::NEG_Z, 90.0, 10.0)] {
        let id = rig.scene.add_light(lamp).unwrap();
        for (view, z) in [(DebugView::Lit, -0.2), (DebugView::Fog, 0.0)] {
            rig.scene.edit_light(id, |lamp| lamp.ies = None).unwrap();
            let plain = rig.shoot(view).color;
            rig.scene.edit_light(id, |lamp| lamp.ies = Some(profile.clone())).unwrap();
            let shaped = rig.shoot(view).color;
            for ((ray, plain), (_, shaped)) in rays(&rig, &plain).zip(rays(&rig, &shaped)) {
                let way = ray.origin.with_z(z) - position;
                let from_dim_plane = way.truncate().angle_to(glam::DVec2::Y).abs().to_degrees();
                let expected = (1.0 - way.angle_between(DVec3::NEG_Z).to_degrees() / 90.0)
                    * (0.5 + from_dim_plane / 180.0).min(1.0);
                let found = f64::from(shaped.x / plain.x);
                assert!(
                    way.truncate().length() < 0.05 || (found - expected).abs() < 0.03,
                    "{view} at {way}: {found}, not {expected}"
                );
            }
        }
        rig.scene.remove_light(id).unwrap();
    }
}

#[test]
fn a_lamp_that_goes_out_or_moves_away_leaves_no_glow_after_four_frames() {
    let mut rig = dark(Rig::new());
    rig.scene.set_height_fog(Some(HeightFog::default())).unwrap();
    rig.settings.fog.history_weight = 0.95;
    // Time runs, or the history of a picture at rest would start over anyway.
    let run = |rig: &mut Rig, frames| {
        for _ in 1..frames {
            rig.time += 1.0;
            rig.submit(DebugView::Fog);
        }
        rig.time += 1.0;
        after(rig, 1, DebugView::Fog)
    };
    let switches: [fn(&mut Light); 2] =
        [|lamp| lamp.intensity = 0.0, |lamp| lamp.position.y = 500.0];
    for (sun, switch, lamps) in
        [(0.0, switches[0], 1), (0.3, switches[1], 1), (0.3, switches[0], 40)]
    {
        daylight(&mut rig, sun, 0.0);
        let unlit = run(&mut rig, 2);
        let mut lamp = Light::point(DVec3::ZERO, 20.0 / lamps as f32);
        lamp.range = 5.0;
        let ids: Vec<_> = (0..lamps).map(|_| rig.scene.add_light(lamp.clone()).unwrap()).collect();
        let glow = mean(&run(&mut rig, 8)) - mean(&unlit);
        ids.iter().for_each(|&id| rig.scene.edit_light(id, switch).unwrap());
        let left = mean_difference(&run(&mut rig, 4), &unlit);
        println!("{left} is left of {glow}");
        assert!(glow > 0.002 && left < 0.05 * glow);
        ids.iter().for_each(|&id| rig.scene.remove_light(id).unwrap());
    }
}
