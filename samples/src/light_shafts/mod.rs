//! A dusty hall into which the sun shines through tall windows.

use sastrugi::glam::{Vec3, dvec3, vec3};
use sastrugi::{
    CookOptions, Instance, Loader, Material, Result, SceneFile, Shader, Transform, Volume,
};
use sastrugi_viewer::Content;

use crate::content::{shapes, with_slider};

const NOISE: &str = "size = 64\n[[channels]]\ntype = 'fractal'\noctaves = 3";
/// The hall runs along -Z, with its windows on the left.
const BAYS: u8 = 6;
const BAY: f32 = 3.6;
const WIDTH: f32 = 9.0;
const HEIGHT: f32 = 8.0;

/// Each piece's size, and its centres.
fn pieces() -> Vec<(Vec3, Vec<Vec3>)> {
    let (length, left) = (f32::from(BAYS) * BAY, -WIDTH / 2.0);
    let middle = -length / 2.0;
    let in_each_bay = |places: &[Vec3]| -> Vec<Vec3> {
        let shifted = |bay| places.iter().map(move |place| place - Vec3::Z * BAY * f32::from(bay));
        (0..BAYS).flat_map(shifted).collect()
    };
    let window = -BAY / 2.0;
    vec![
        // The floor and the roof, the end walls, and the wall without windows.
        (
            vec3(WIDTH + 2.0, 1.0, length + 2.0),
            [-0.5, HEIGHT + 0.5].map(|y| vec3(0.0, y, middle)).into(),
        ),
        (
            vec3(WIDTH + 2.0, HEIGHT + 1.0, 1.0),
            [0.5, -length - 0.5].map(|z| vec3(0.0, HEIGHT / 2.0, z)).into(),
        ),
        (vec3(1.0, HEIGHT + 1.0, length + 1.0), vec![vec3(0.5 - left, HEIGHT / 2.0, middle)]),
        // Below, above and between the windows.
        (
            vec3(0.5, 3.0, length + 1.0),
            [1.3, HEIGHT + 0.4].map(|y| vec3(left - 0.25, y, middle)).into(),
        ),
        (vec3(0.56, HEIGHT + 1.0, 2.1), in_each_bay(&[vec3(left - 0.25, HEIGHT / 2.0, -BAY)])),
        // Their bars.
        (vec3(0.12, 4.4, 0.14), in_each_bay(&[vec3(left - 0.25, 4.85, window)])),
        (vec3(0.1, 0.16, 2.9), in_each_bay(&[4.15, 5.5].map(|y| vec3(left - 0.25, y, window)))),
        // Pillars, their bases, and the beams that they carry.
        (vec3(0.55, HEIGHT, 0.55), in_each_bay(&[vec3(2.6, HEIGHT / 2.0, -BAY)])),
        (vec3(0.85, 0.6, 0.85), in_each_bay(&[vec3(2.6, 0.25, -BAY)])),
        (vec3(WIDTH + 0.2, 0.7, 0.62), in_each_bay(&[vec3(0.0, HEIGHT - 0.3, -BAY)])),
    ]
}

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let scene = &mut file.scene;
    let mut stone = Material::new("stone");
    (stone.base_color, stone.roughness) = (vec3(0.5, 0.47, 0.44).extend(1.0), 0.8);
    let stone = scene.add_material(stone)?;
    for (size, places) in pieces() {
        let mesh = shapes::block("piece", size, 0.03, 12, |_| 0.0);
        let piece =
            Instance::new(scene.add_model(&loader.mesh(mesh, &[], &CookOptions::default())?)?);
        for place in places {
            let transform = Transform::at(place.as_dvec3());
            scene.add_instance(piece.clone().with_material(stone).with_transform(transform))?;
        }
    }

    let dust = Material::new("dust")
        .with_shader(Shader::new("dust.glsl", include_str!("dust.glsl")))
        .with_texture("noise", loader.noise_from_text(NOISE, "noise.toml")?);
    let size = vec3(WIDTH + 1.0, HEIGHT, f32::from(BAYS) * BAY);
    let mut volume = Volume::new((size * vec3(0.0, 0.5, -0.5)).as_dvec3(), size);
    volume.material = Some(scene.add_material(with_slider(dust, "streaks", 0.8, [0.0, 1.0]))?);
    (volume.extinction, volume.anisotropy, volume.self_shadow) = (0.022, 0.4, false);
    scene.add_volume(volume)?;

    let (mut sun, mut sky) = (scene.sun(), scene.sky());
    (sun.direction, sun.color, sun.intensity) = (vec3(1.0, -0.95, 0.6), vec3(1.0, 0.88, 0.7), 22.0);
    sky.intensity = 0.6;
    scene.set_sun(sun)?;
    scene.set_sky(sky)?;
    let target = dvec3(-3.4, 3.0, -10.5);
    scene.look_at(dvec3(1.7, 1.6, -0.6), target)?;
    file.camera_target = Some(target);
    (file.settings.fog.view_distance, file.settings.shadows.resolution) = (25.0, 1.5);
    Ok(file.into())
}
