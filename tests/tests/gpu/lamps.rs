//! Lamps and the sun on surfaces, against closed forms and a sum over every lamp.

use std::f32::consts::PI;

use glam::{DVec2, DVec3, Vec3};
use sastrugi::{DebugView, Light, LightKind};
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, Shot, at, scaled};
use crate::studio::{
    add_floor, add_furnace_of_lamps, assert_within, dark_rig, grey, leaf, set_sun,
};

/// The lux on a surface, as KHR_lights_punctual gives them.
fn illuminance(light: &Light, point: DVec3, normal: Vec3) -> Vec3 {
    let (to_light, distance) = (light.position - point).as_vec3().normalize_and_length();
    let cone = match light.kind {
        LightKind::Spot { direction, inner_cone, outer_cone } => {
            let [inner, outer] = [inner_cone, outer_cone].map(|angle| angle.to_radians().cos());
            ((-to_light.dot(direction) - outer) / (inner - outer)).clamp(0.0, 1.0).powi(2)
        }
        _ => 1.0,
    };
    let falloff = (1.0 - (distance / light.range).powi(4)).max(0.0) / distance.powi(2);
    light.color * light.intensity * cone * falloff * normal.dot(to_light).max(0.0)
}

/// The lux from all lamps on the surface behind each pixel.
fn brute_force(rig: &Rig, shot: &Shot, normal: Vec3) -> Vec<Option<Vec3>> {
    let lights: Vec<_> = rig.scene.lights().map(|(_, light)| light.clone()).collect();
    let sum = |((x, y), &depth): ((i32, i32), &f32)| {
        let ray = rig.camera.ray(DVec2::new(x.into(), y.into()) + 0.5, rig.size);
        let point = ray.origin + ray.direction * f64::from(depth);
        depth
            .is_finite()
            .then(|| lights.iter().map(|light| illuminance(light, point, normal)).sum())
    };
    shot.depth.places().zip(&shot.depth.pixels).map(sum).collect()
}

#[test]
fn point_and_spot_lights_fall_off_as_in_gltf_also_far_from_the_origin() {
    let mut rig = dark_rig();
    let origin = DVec3::new(3e6, 0.0, -4e6);
    let (sheet, paint) = (rig.model(meshes::sheet(1)), rig.material(grey(1.0, 0.0, 1.0)));
    rig.add_with(sheet, paint, at(origin.into()));
    rig.face_the_sheet();
    rig.camera = rig.camera.shifted(origin);

    let position = origin + DVec3::new(0.3, -0.2, 1.5);
    let mut ranged = Light::point(position, 5.0);
    (ranged.range, ranged.color) = (1.9, Vec3::new(1.0, 0.5, 0.25));
    let spot = Light::spot(position, Vec3::new(-0.2, 0.1, -1.0), 25.0, 9.0);
    for (light, reaches_all) in
        [(Light::point(position, 7.0), true), (ranged, false), (spot, false)]
    {
        let id = rig.scene.add_light(light).unwrap();
        let shot = rig.shoot(DebugView::Lit);
        let expected = brute_force(&rig, &shot, Vec3::Z);
        let pairs = shot.color.pixels.iter().zip(expected);
        let pairs: Vec<_> = pairs.filter_map(|(&color, lux)| Some((color, lux? / PI))).collect();
        assert!(pairs.len() > 5000);
        assert_eq!(pairs.iter().all(|(color, _)| color.x > 0.0), reaches_all);
        for (color, expected) in pairs {
            assert!(
                color.abs_diff_eq(expected, 0.01 * expected.x + 1e-3),
                "{color}, not {expected}"
            );
        }
        rig.scene.remove_light(id).unwrap();
    }
}

/// Light that has come through a leaf is purely diffuse, so that the sum needs no model of gloss.
#[test]
fn thousands_of_clustered_lamps_equal_the_sum_over_all() {
    let mut rig = dark_rig();
    add_floor(&mut rig, leaf(1.0), 16.0);
    let cameras = [
        Camera::looking([1.0, 1.5, 9.0], [-1.0, 0.0, 3.0]),
        Camera::looking([6.0, 9.0, 20.0], [0.0; 3]).orthographic(9.0),
    ];
    set_sun(&mut rig, Vec3::NEG_Y, 1.0);
    let per_lux = cameras.map(|camera| {
        rig.camera = camera;
        rig.shoot(DebugView::Lit).color
    });
    set_sun(&mut rig, Vec3::Y, 0.0);

    let mut random = fastrand::Rng::with_seed(5);
    for index in 0..4000 {
        let [a, b, c] = [(); 3].map(|()| Vec3::new(random.f32(), random.f32(), random.f32()));
        let position = (a * Vec3::new(36.0, -0.5, 36.0) - Vec3::new(18.0, 0.1, 18.0)).as_dvec3();
        let mut light = match index % 2 {
            0 => Light::point(position, 1.0),
            _ => Light::spot(position, b - Vec3::new(0.5, 0.0, 0.5), 20.0 + 70.0 * c.x, 1.0),
        };
        light.color = c + 0.2;
        light.range = if index % 501 == 0 { f32::INFINITY } else { 0.4 + 2.0 * b.y.powi(4) };
        rig.scene.add_light(light).unwrap();
    }
    for (camera, per_lux) in cameras.into_iter().zip(per_lux) {
        rig.camera = camera;
        let shot = rig.shoot(DebugView::Lit);
        let expected = brute_force(&rig, &shot, Vec3::NEG_Y);
        let error = |index: usize| {
            let scale = per_lux.pixels[index];
            let expected = expected[index].filter(|_| scale.x > 0.0)? * scale;
            Some((shot.color.pixels[index] - expected).length() / (expected.length() + 0.05))
        };
        let errors: Vec<f32> = (0..per_lux.pixels.len()).filter_map(error).collect();
        let wrong = errors.iter().filter(|&&error| error > 0.01).count();
        assert!(errors.len() > 6000 && wrong == 0, "{wrong} of {} are wrong", errors.len());
    }
}

/// The sky's light adds up to 1 by construction. This holds the lobe itself against that account.
#[test]
fn a_furnace_of_lamps_loses_and_gains_no_light() {
    let mut rig = dark_rig();
    (rig.size, rig.camera) =
        ([17, 17], Camera::looking([0.0, 0.0, 5.0], [0.0; 3]).orthographic(1.4));
    let (ball, material) = (rig.model(meshes::sphere(24)), rig.material(grey(1.0, 0.0, 1.0)));
    rig.add_with(ball, material, at([0.0; 3]));
    add_furnace_of_lamps(&mut rig);
    for (metallic, roughness) in [(0.0, 0.4), (0.0, 1.0), (1.0, 0.4), (1.0, 0.7), (1.0, 1.0)] {
        rig.scene.edit_material(material, |old| *old = grey(1.0, metallic, roughness)).unwrap();
        println!("metallic {metallic}, roughness {roughness}");
        rig.shoot(DebugView::Lit).surface().for_each(|color| assert_within(color, Vec3::ONE, 0.02));
    }
}

#[test]
fn a_mirror_shows_the_suns_disc_at_its_size_and_radiance() {
    let mut rig = dark_rig();
    let (sheet, mirror) = (rig.model(meshes::sheet(1)), rig.material(grey(1.0, 1.0, 0.0)));
    rig.add_with(sheet, mirror, scaled([0.0; 3], 8.0));
    rig.camera = Camera::looking([0.0, -2.0, 2.0], [0.0; 3]);
    let toward = Vec3::new(0.0, 1.0, 1.0).normalize();
    let mut sun = rig.scene.sun();
    (sun.direction, sun.intensity, sun.angle) = (-toward, 1.0, 16.0);
    rig.scene.set_sun(sun).unwrap();

    let shot = rig.shoot(DebugView::Lit);
    let radiance = 1.0 / (PI * 8_f32.to_radians().sin().powi(2));
    assert_within(shot.center(), Vec3::splat(radiance), 0.02);
    for ((x, y), color) in shot.color.places().zip(&shot.color.pixels) {
        let ray = rig.camera.ray(DVec2::new(x.into(), y.into()) + 0.5, rig.size).direction;
        match ray.as_vec3().reflect(Vec3::Z).angle_between(toward).to_degrees() {
            ..7.5 => assert!(color.x > 0.8 * radiance, "{color} at {x}, {y}"),
            9.0.. => assert!(color.x < 0.02 * radiance, "{color} at {x}, {y}"),
            _ => {}
        }
    }
}

#[test]
fn a_leaf_shares_its_light_between_its_sides() {
    let mut rig = dark_rig();
    let (sheet, material) = (rig.model(meshes::sheet(1)), rig.material(leaf(0.4)));
    rig.add_with(sheet, material, at([0.0; 3]));
    let seen = |rig: &mut Rig, eye: f64, sun: f32| {
        rig.camera = Camera::looking([0.0, 0.0, eye], [0.0; 3]);
        set_sun(rig, Vec3::new(0.6, 0.0, 0.8 * sun), PI / 0.8);
        rig.shoot(DebugView::Lit).center()
    };
    for (eye, sun, share) in [(5.0, 1.0, 0.6), (5.0, -1.0, 0.4), (-5.0, 1.0, 0.4)] {
        assert_within(seen(&mut rig, eye, sun), Vec3::splat(share), 0.02);
    }
    rig.scene.edit_material(material, |material| material.two_sided = false).unwrap();
    assert_within(seen(&mut rig, 5.0, -1.0), Vec3::splat(0.4), 0.02);
    assert_within(seen(&mut rig, 5.0, 1.0), Vec3::splat(0.6), 0.02);
}

#[test]
fn a_directional_light_lights_and_shadows_as_the_sun_does() {
    let mut rig = dark_rig();
    rig.settings.shadows.enabled = true;
    add_floor(&mut rig, grey(1.0, 0.0, 1.0), 8.0);
    let cube = rig.model(meshes::cube(1));
    rig.add(cube, scaled([0.0, 0.5, 0.0], 0.5));
    rig.camera = Camera::looking([0.0, 5.0, 4.0], [0.0; 3]);
    let toward = [Vec3::new(1.0, 1.0, 0.3), Vec3::new(-1.0, 0.6, -0.5)];
    let by_suns = toward.map(|toward| {
        set_sun(&mut rig, toward, 2.0);
        rig.shoot(DebugView::Lit).color.pixels
    });
    assert!(by_suns[0].iter().filter(|&&color| color == Vec3::ZERO).count() > 200);
    rig.scene.add_light(Light::directional(-toward[0], 2.0)).unwrap();
    for sun_share in [1.0, 0.0] {
        set_sun(&mut rig, toward[1], 2.0 * sun_share);
        let lit = rig.shoot(DebugView::Lit).color.pixels;
        let differs =
            |&i: &usize| !lit[i].abs_diff_eq(by_suns[0][i] + by_suns[1][i] * sun_share, 0.01);
        let wrong = (0..lit.len()).filter(differs).count();
        assert!(wrong < 10, "{wrong} pixels differ");
    }
}
