//! What the tests of lighting and of what follows it set their scenes up with.

use std::f32::consts::PI;

use glam::{Quat, Vec2, Vec3, Vec4};
use sastrugi::{Light, Material, Texture, Transform};
use sastrugi_tests::meshes;

use crate::rig::{Rig, Shot, scaled};

/// A small picture, with neither sun nor sky.
pub fn dark_rig() -> Rig {
    let mut rig = Rig::exact();
    rig.size = [129, 97];
    set_sun(&mut rig, Vec3::Y, 0.0);
    set_sky(&mut rig, None, 0.0);
    rig
}

pub fn set_sun(rig: &mut Rig, toward: Vec3, lux: f32) {
    let mut sun = rig.scene.sun();
    (sun.direction, sun.intensity) = (-toward, lux);
    rig.scene.set_sun(sun).unwrap();
}

pub fn set_sky(rig: &mut Rig, environment: Option<Texture>, intensity: f32) {
    let mut sky = rig.scene.sky();
    (sky.environment, sky.intensity) = (environment, intensity);
    rig.scene.set_sky(sky).unwrap();
}

/// An environment image with -Z in its middle and +X to the right of that.
pub fn panorama(width: u32, radiance: impl Fn(Vec3) -> Vec3) -> Option<Texture> {
    let texel = |index: u32| {
        let place = Vec2::new((index % width) as f32, (index / width) as f32) + 0.5;
        let [around, down] = (place / width as f32 * 360.0).to_array().map(f32::to_radians);
        let direction = Quat::from_rotation_y(-around) * Quat::from_rotation_x(down) * Vec3::Y;
        radiance(direction).extend(1.0).to_array()
    };
    let texels: Vec<f32> = (0..width * width / 2).flat_map(texel).collect();
    Some(Texture::from_rgba32f("panorama", [width, width / 2, 1], &texels).unwrap())
}

pub fn grey(albedo: f32, metallic: f32, roughness: f32) -> Material {
    let mut material = Material::default();
    material.base_color = Vec4::new(albedo, albedo, albedo, 1.0);
    (material.metallic, material.roughness) = (metallic, roughness);
    material
}

pub fn leaf(translucency: f32) -> Material {
    let mut material = grey(1.0, 0.0, 1.0);
    (material.two_sided, material.translucency) = (true, translucency);
    material
}

/// A square at y = 0 that faces up, and reaches `half` metres from the origin.
pub fn add_floor(rig: &mut Rig, material: Material, half: f32) {
    let (sheet, material) = (rig.model(meshes::sheet(4)), rig.material(material));
    let rotation = Quat::from_rotation_x(-90_f32.to_radians());
    rig.add_with(sheet, material, Transform { rotation, ..scaled([0.0; 3], half) });
}

/// Far lamps on all sides, which light the origin as a sky of 1 nit does.
pub fn add_furnace_of_lamps(rig: &mut Rig) {
    const LAMPS: u32 = 1500;
    for index in 0..LAMPS {
        let y = 1.0 - (2 * index + 1) as f32 / LAMPS as f32;
        let (sine, cosine) = (index as f32 * PI * (3.0 - 5_f32.sqrt())).sin_cos();
        let direction = Vec3::new(sine, 0.0, cosine) * (1.0 - y * y).sqrt() + Vec3::Y * y;
        let candela = 4.0 * PI / LAMPS as f32 * 1e6;
        rig.scene.add_light(Light::point(direction.as_dvec3() * 1e3, candela)).unwrap();
    }
}

pub fn ran(shot: &Shot, pass: &str) -> bool {
    shot.report.passes.iter().any(|each| each.name.starts_with(pass))
}

#[track_caller]
pub fn assert_within(actual: Vec3, expected: Vec3, share: f32) {
    let tolerance = share * expected.abs().max_element();
    assert!(actual.abs_diff_eq(expected, tolerance), "{actual}, not {expected}");
}
