//! The sky as a background and as a light, and ambient occlusion.

use std::f32::consts::PI;

use glam::{DVec2, DVec3, Quat, Vec3};
use sastrugi::DebugView;
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, at, scaled};
use crate::studio::{
    add_floor, assert_within, dark_rig, grey, leaf, panorama, ran, set_sky, set_sun,
};

#[test]
fn white_surfaces_vanish_in_a_white_furnace() {
    let mut rig = dark_rig();
    rig.settings.ambient_occlusion.enabled = true;
    add_floor(&mut rig, leaf(0.4), 3.0);
    let ball = rig.model(meshes::sphere(12));
    for (row, metallic) in [0.0, 0.5, 1.0].into_iter().enumerate() {
        for (column, roughness) in [0.0, 0.25, 0.5, 1.0].into_iter().enumerate() {
            let material = rig.material(grey(1.0, metallic, roughness));
            let position = [column as f64 - 1.5, row as f64 + 0.5, 0.0];
            rig.add_with(ball, material, scaled(position, 0.5));
        }
    }
    rig.camera = Camera::looking([1.0, 2.5, 4.5], [0.0, 1.2, 0.0]);
    // The second is far beyond half floats.
    for nits in [1.0, 1e6] {
        set_sky(&mut rig, panorama(16, |_| Vec3::splat(nits / 2.0)), 2.0);
        rig.settings.exposure = 1.0 / nits;
        let shot = rig.shoot(DebugView::Lit);
        assert!(shot.depth.covered() > 5000);
        shot.color.pixels.iter().for_each(|&color| assert_within(color, Vec3::splat(nits), 0.02));
    }
}

#[test]
fn an_environment_is_seen_mirrored_and_diffused_where_its_rotation_puts_it() {
    let mut rig = dark_rig();
    let (ball, material) = (rig.model(meshes::sphere(24)), rig.material(grey(1.0, 0.0, 1.0)));
    rig.add_with(ball, material, at([0.0; 3]));
    rig.camera = Camera::looking([1.0, 1.5, 2.5], [0.0; 3]);
    // A cosine lobe keeps two thirds of a linear term, and a quarter of a quadratic one.
    let radiance = |d: Vec3, linear: f32, quadratic: f32| {
        1.0 + 0.5 * linear * d + quadratic * Vec3::new(d.y * d.z, d.x * d.x - d.z * d.z, 0.0) / 2.0
    };
    set_sky(&mut rig, panorama(256, |d| radiance(d, 1.0, 1.0)), 1.0);
    for (rotation, metallic) in [(0.0, 0.0), (70.0, 0.0), (70.0, 1.0)] {
        let mut sky = rig.scene.sky();
        sky.rotation = rotation;
        rig.scene.set_sky(sky).unwrap();
        let replace = |old: &mut _| *old = grey(1.0, metallic, 1.0 - metallic);
        rig.scene.edit_material(material, replace).unwrap();
        let shot = rig.shoot(DebugView::Lit);
        assert_eq!(ran(&shot, "lighting/reflections"), rotation == 0.0);

        let unturned = |d: Vec3| Quat::from_rotation_y(-rotation.to_radians()) * d;
        for (index, (x, y)) in shot.color.places().enumerate() {
            let ray = rig.camera.ray(DVec2::new(x.into(), y.into()) + 0.5, rig.size);
            let (depth, along) = (shot.depth.pixels[index], ray.direction.normalize().as_vec3());
            let normal = (ray.origin + ray.direction * f64::from(depth)).as_vec3().normalize();
            let expected = match depth.is_finite() {
                false => radiance(unturned(along), 1.0, 1.0),
                true if metallic == 1.0 => radiance(unturned(along.reflect(normal)), 1.0, 1.0),
                true => radiance(unturned(normal), 2.0 / 3.0, 0.25),
            };
            assert_within(shot.color.pixels[index], expected, 0.02);
        }
    }
}

#[test]
fn a_small_bright_source_keeps_its_energy_in_rough_reflections() {
    let mut rig = dark_rig();
    let (sheet, material) = (rig.model(meshes::sheet(1)), rig.material(grey(1.0, 0.0, 1.0)));
    rig.add_with(sheet, material, at([0.0; 3]));
    rig.face_the_sheet();
    let (toward, cosine) = (Vec3::new(0.2, 0.3, 1.0).normalize(), 3_f32.to_radians().cos());
    let one_lux =
        |d: Vec3| Vec3::splat(f32::from(d.dot(toward) > cosine) / (2.0 * PI * (1.0 - cosine)));
    let environment = panorama(512, one_lux);
    for (metallic, roughness) in [(0.0, 1.0), (1.0, 1.0), (1.0, 0.5)] {
        rig.scene.edit_material(material, |old| *old = grey(1.0, metallic, roughness)).unwrap();
        let [by_sun, by_image] = [1.0, 0.0].map(|sun| {
            set_sun(&mut rig, toward, sun);
            set_sky(&mut rig, environment.clone(), 1.0 - sun);
            rig.shoot(DebugView::Lit).center()
        });
        // Nine harmonics overstate a point source by up to a sixteenth, and levels blur a little.
        assert_within(by_image, by_sun, 0.12);
    }
}

#[test]
fn the_sky_follows_the_sun_and_is_painted_only_when_that_rises_or_sets() {
    let mut rig = dark_rig();
    rig.size = [9, 9];
    set_sky(&mut rig, None, 1.0);
    let look = |rig: &mut Rig, sun: Vec3, along: Vec3| {
        set_sun(rig, sun, rig.scene.sun().intensity);
        rig.camera = Camera::looking(DVec3::ZERO, along.as_dvec3());
        let shot = rig.shoot(DebugView::Lit);
        (shot.center(), ran(&shot, "lighting/atmosphere"))
    };
    let (zenith, painted) = look(&mut rig, Vec3::ONE, Vec3::Y);
    assert!(painted && zenith.z > 1.5 * zenith.y && zenith.y > 1.3 * zenith.x, "{zenith}");

    let low = |x: f32, z: f32| Vec3::new(x, 0.04, z);
    let (sunset, painted) = look(&mut rig, low(1.0, 0.0), low(1.0, 0.0));
    assert!(painted && sunset.x > 1.5 * sunset.y && sunset.y > 1.5 * sunset.z, "{sunset}");
    let (behind, painted) = look(&mut rig, low(1.0, 0.0), low(-1.0, 0.0));
    assert!(!painted && behind.x < sunset.x / 3.0, "{behind}");
    let (turned, painted) = look(&mut rig, low(0.0, 1.0), low(0.0, 1.0));
    assert_within(turned, sunset, 0.01);
    assert!(!painted);
    assert!(look(&mut rig, Vec3::NEG_ONE, Vec3::Y).0.max_element() < 1e-4, "it is night");

    set_sun(&mut rig, Vec3::ONE, 1.0);
    let disc = 1.0 / (PI * (0.53_f32 / 2.0).to_radians().powi(2));
    assert_within(look(&mut rig, Vec3::ONE, Vec3::ONE).0, Vec3::splat(disc), 0.01);
}

/// Beside a wall, a floor loses the half of the sky that the wall hides.
#[test]
fn occlusion_darkens_the_sky_in_a_corner_and_nothing_else() {
    let mut rig = dark_rig();
    add_floor(&mut rig, grey(0.02, 0.0, 1.0), 8.0);
    let wall = rig.model(meshes::sheet(4));
    rig.add(wall, scaled([0.0; 3], 8.0));
    (rig.size, rig.camera) = ([257, 257], Camera::looking([0.0, 2.0, 2.0], [0.0; 3]));
    // The share of light that occlusion leaves, in each row from the corner down.
    let left = |rig: &mut Rig| {
        let [on, off] = [true, false].map(|enabled| {
            rig.settings.ambient_occlusion.enabled = enabled;
            rig.shoot(DebugView::Lit).color.pixels.split_off(129 * 257)
        });
        let sum = |row: &[Vec3]| row.iter().sum::<Vec3>().x;
        on.chunks(257).zip(off.chunks(257)).map(|(a, b)| sum(a) / sum(b)).collect::<Vec<_>>()
    };
    set_sky(&mut rig, panorama(16, |_| Vec3::ONE), 1.0);
    let rows = left(&mut rig);
    assert!((0.5..0.68).contains(&rows[1]) && rows[1] < rows[12] && rows[12] < 0.95, "{rows:?}");
    assert!(rows[50..].iter().all(|&share| share > 0.995), "{rows:?}");

    set_sun(&mut rig, Vec3::ONE, 1e4);
    assert!(left(&mut rig).iter().all(|&share| share > 0.995));
}
