//! The dry ice and its lights.

use sastrugi::glam::{DVec3, Vec3, dvec3, vec3};
use sastrugi::{CurveKey, Light, Loader, Material, Param, Result, Scene, Shader, Volume, VolumeId};

/// Each number that the hook reads, with the ends of its slider.
const SLIDERS: [(&str, f32, [f32; 2]); 6] = [
    ("depth", 0.5, [0.0, 0.55]),
    ("billow_size", 4.8, [1.0, 8.0]),
    ("softness", 0.3, [0.02, 0.6]),
    ("wisps", 1.0, [0.0, 2.0]),
    ("curl", 0.45, [0.0, 1.0]),
    ("speed", 1.0, [0.0, 4.0]),
];

/// Adds the `dry-ice` sample's fog and its lights to a scene.
pub fn add_dry_ice(scene: &mut Scene, loader: &Loader) -> Result<VolumeId> {
    let key = |at, color: Vec3| CurveKey { at, color: color.extend(1.0) };
    let mut material = Material::new("dry ice")
        .with_shader(Shader::new("dry_ice.glsl", include_str!("dry_ice.glsl")))
        .with_texture("noise", loader.noise_from_text(include_str!("noise.toml"), "noise.toml")?)
        .with_param(
            "tint",
            Param::Curve(vec![key(0.0, vec3(0.65, 0.72, 0.82)), key(0.6, Vec3::ONE)]),
        )
        .with_param("offset_shadow", false);
    for (name, value, range) in SLIDERS {
        material = material.with_param(name, value);
        material.param_ranges.insert(name.into(), range);
    }
    scene.set_param("wake", Vec3::splat(100.0))?;
    let mut volume = Volume::new(dvec3(0.0, 0.9, -0.6), vec3(19.0, 1.8, 10.4));
    volume.material = Some(scene.add_material(material)?);
    (volume.extinction, volume.anisotropy, volume.multiple_scattering) = (10.0, 0.35, 0.9);

    let mut sun = scene.sun();
    (sun.direction, sun.color, sun.intensity) = (vec3(0.6, -0.65, 0.3), vec3(0.85, 0.92, 1.0), 2.9);
    scene.set_sun(sun)?;
    let spot = |from: DVec3, to: DVec3, color, intensity| {
        let mut light = Light::spot(from, (to - from).as_vec3(), 32.0, intensity);
        (light.color, light.range, light.fog_self_shadow) = (color, 12.0, true);
        light
    };
    scene.add_light(spot(
        dvec3(-5.0, 1.8, 1.5),
        dvec3(-1.5, 0.0, 0.5),
        vec3(1.0, 0.08, 0.5),
        34.0,
    ))?;
    scene.add_light(spot(
        dvec3(5.5, 1.8, -2.0),
        dvec3(2.0, 0.0, 0.0),
        vec3(0.05, 0.7, 1.0),
        34.0,
    ))?;
    let mut embers = Light::point(dvec3(0.0, 1.6, -4.0), 3.0);
    (embers.color, embers.range, embers.fog_self_shadow) = (vec3(1.0, 0.45, 0.12), 4.0, true);
    scene.add_light(embers)?;
    scene.add_volume(volume)
}
