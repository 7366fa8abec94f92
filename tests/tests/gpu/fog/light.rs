//! What fog scatters of the sun, lamps and the sky.

use std::f64::consts::PI;

use glam::{DVec3, Quat, Vec3};
use sastrugi::{DebugView, HeightFog, Instance, Light, Texture, Transform, Volume};
use sastrugi_tests::{Camera, Ray, meshes};

use super::{add_hooked, after, crossing, dark, daylight, mean, rays};
use crate::rig::Rig;

const HOOK: &str =
    "m.extinction *= 1.0 + 0.8 * sin(2.0 * f.position.x) * cos(1.5 * f.position.z + f.position.y);";
const LAMP: DVec3 = DVec3::new(-2.6, 0.2, 0.5);
/// A level plate, 1.2 m square.
const PLATE: DVec3 = DVec3::new(1.0, 1.2, 0.9);

fn extinction(volume: &Volume, at: DVec3) -> f64 {
    f64::from(volume.extinction) * (1.0 + 0.8 * (2.0 * at.x).sin() * (1.5 * at.z + at.y).cos())
}

/// The middles of even steps through the volume, up to `reach`, and their length.
fn steps(volume: &Volume, ray: Ray, reach: f64, count: u32) -> impl Iterator<Item = (DVec3, f64)> {
    let [enter, leave] = crossing(volume, &ray).map(|metres| metres.min(reach));
    let step = (leave - enter) / f64::from(count);
    let middle =
        move |i| (ray.origin + ray.direction * (enter + (f64::from(i) + 0.5) * step), step);
    (0..count).filter(move |_| step > 0.0).map(middle)
}

/// Single scattering of a red sun of 3 lux and a green lamp of 8 candela.
fn march(volume: &Volume, ray: Ray, to_sun: DVec3, shadows: bool, self_shadows: bool) -> DVec3 {
    let g = f64::from(volume.anisotropy);
    let arriving = |origin: DVec3, direction: DVec3, reach: f64| {
        let along = (PLATE.y - origin.y) / direction.y;
        let is_hidden = (0.0..reach).contains(&along)
            && (origin + direction * along - PLATE).abs().max_element() < 0.6;
        let way = steps(volume, Ray { origin, direction }, reach, 16);
        let depth: f64 = way.map(|(at, step)| extinction(volume, at) * step).sum();
        let phase = (1.0 - g * g)
            / (4.0 * PI * (1.0 + g * g - 2.0 * g * direction.dot(ray.direction)).powf(1.5));
        phase * f64::from(!(shadows && is_hidden)) * if self_shadows { (-depth).exp() } else { 1.0 }
    };
    let (mut light, mut passing) = (DVec3::ZERO, 1.0);
    for (at, step) in steps(volume, ray, 1e9, 64) {
        let (to_lamp, distance) = (LAMP - at).normalize_and_length();
        let lamp = 8.0 / (distance * distance) * arriving(at, to_lamp, distance);
        let left = (-extinction(volume, at) * step).exp();
        light += DVec3::new(3.0 * arriving(at, to_sun, 1e9), lamp, 0.0) * passing * (1.0 - left);
        passing *= left;
    }
    light * volume.albedo.as_dvec3()
}

#[test]
fn single_scattering_with_shadows_and_self_shadows_matches_a_ray_march() {
    let mut rig = dark(Rig::new());
    // Froxels and shadow texels are then about twice as wide as by default at 1280x720, or more.
    (rig.settings.shadows.enabled, rig.settings.shadows.resolution) = (true, 4.0);
    (rig.size, rig.settings.fog.grid_pixel_size) = ([79, 53], 1);
    let mut sun = rig.scene.sun();
    (sun.color, sun.intensity, sun.angle) = (Vec3::X, 3.0, 0.0);
    rig.scene.set_sun(sun).unwrap();
    // The two others take the first slots, so that the one that shines is in the second texel.
    for (position, color) in
        [(LAMP, Vec3::Y), (DVec3::Z * 5.0, Vec3::Z * 1e-9), (DVec3::Z * 4.0, Vec3::Z * 1e-9)]
    {
        let mut lamp = Light::point(position, 8.0);
        (lamp.color, lamp.fog_self_shadow, lamp.casts_shadow) = (color, true, position == LAMP);
        rig.scene.add_light(lamp).unwrap();
    }
    let mut plate = Instance::new(rig.model(meshes::cube(1)));
    plate.transform = Transform { scale: Vec3::new(0.6, 0.005, 0.6), ..Transform::at(PLATE) };
    plate.visible = false;
    rig.scene.add_instance(plate).unwrap();
    let id = add_hooked(&mut rig, [4.0, 4.0, 3.0], HOOK);
    let turn = |volume: &mut Volume| {
        (volume.rotation, volume.anisotropy, volume.albedo) =
            (Quat::from_rotation_y(0.3), 0.3, Vec3::splat(0.9));
    };
    rig.scene.edit_volume(id, turn).unwrap();

    // From inside, most of what casts the shadows is out of the picture.
    for (z, self_shadows) in [(6.0, true), (1.2, true), (6.0, false)] {
        rig.camera = Camera::looking([0.0, 0.0, z], [0.0; 3]);
        rig.scene.edit_volume(id, |volume| volume.self_shadow = self_shadows).unwrap();
        let picture = after(&mut rig, 17, DebugView::Fog);
        let volume = rig.scene.volume(id).unwrap();
        let error = |shadows, self_shadows| {
            let (mut off, mut total) = (DVec3::ZERO, DVec3::ZERO);
            for (ray, color) in rays(&rig, &picture).step_by(5) {
                let expected = march(volume, ray, -sun.direction.as_dvec3(), shadows, self_shadows);
                (off, total) = (off + (color.as_dvec3() - expected).abs(), total + expected);
            }
            (off / total).truncate()
        };
        let found = error(true, self_shadows);
        println!("from {z} m, the mean errors of the sun and the lamp are {found}");
        assert!(found.max_element() < 0.05, "{found}");
        assert!(
            error(false, self_shadows).x > 0.05 && error(true, !self_shadows).min_element() > 0.2
        );
    }
}

#[test]
fn the_sky_lights_fog_outdoors_and_not_in_a_closed_room() {
    let mut rig = dark(Rig::new());
    daylight(&mut rig, 0.0, 1.0);
    let mut sky = rig.scene.sky();
    sky.environment = Some(Texture::from_rgba32f("white", [2, 1, 1], &[1.0; 8]).unwrap());
    rig.scene.set_sky(sky).unwrap();
    let mut air = HeightFog::default();
    (air.extinction, air.falloff) = (0.3, 0.0);
    rig.scene.set_height_fog(Some(air)).unwrap();
    let cube = rig.model(meshes::cube(1));
    let slab = |rig: &mut Rig, center: DVec3, scale| {
        rig.add(cube, Transform { scale, ..Transform::at(center) })
    };
    slab(&mut rig, DVec3::new(0.0, -2.5, 0.0), Vec3::new(90.0, 1.0, 90.0));
    // White fog under a white sky is as bright as the sky, as far as the ground lets the eye see.
    let outdoors = after(&mut rig, 2, DebugView::Fog);
    assert!(
        (0.97..1.02).contains(&outdoors.get(31, 10).unwrap().x),
        "{}",
        outdoors.get(31, 10).unwrap()
    );
    assert!(outdoors.get(31, 39).unwrap().x > 0.6, "{}", outdoors.get(31, 39).unwrap());

    // Walls of 4 cm, far thinner than a voxel.
    let (center, half) = (DVec3::new(0.1, 0.0, 4.3), Vec3::new(3.0, 1.7, 3.0));
    for outward in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        slab(&mut rig, center + (outward * half).as_dvec3(), half * (1.0 - outward.abs()) + 0.02);
    }
    rig.settings.fog.history_weight = 0.0;
    let indoors = after(&mut rig, 6, DebugView::Fog);
    println!("indoors {}, outdoors {}", mean(&indoors), mean(&outdoors));
    assert!(mean(&indoors) < 0.01 * mean(&outdoors));
}
