//! A winter village at low sun, with every system on at once.

mod ice;
mod land;
mod people;
mod tour;
mod trails;
mod village;

use sastrugi::glam::{Vec3, vec3};
use sastrugi::{HeightFog, Loader, Material, ModelId, Result, Scene, SceneFile, Shader, Texture};
use sastrugi_viewer::Content;

use self::tour::Tour;
use crate::content::{hooks, noise};

pub fn build(loader: &Loader) -> Result<Content> {
    build_with(loader, true)
}

fn build_with(loader: &Loader, has_people: bool) -> Result<Content> {
    let mut file = SceneFile::default();
    let scene = &mut file.scene;
    let winter = Winter { shader: hooks!("winter.glsl"), noise: noise::volume()? };
    land::add(scene, loader, &winter)?;
    village::add(scene, loader, &winter)?;
    let snowball = trails::add(scene, loader)?;

    let (mut sun, mut sky, mut haze) = (scene.sun(), scene.sky(), HeightFog::default());
    (sun.direction, sun.color, sun.intensity) = (vec3(0.9, -0.23, 0.3), vec3(1.0, 0.72, 0.46), 5.5);
    sky.intensity = 1.25;
    (haze.extinction, haze.falloff, haze.anisotropy) = (0.0025, 0.035, 0.55);
    scene.set_sun(sun)?;
    scene.set_sky(sky)?;
    scene.set_height_fog(Some(haze))?;
    file.settings.fog.view_distance = 80.0;

    let people = has_people.then(|| people::add(scene, loader)).transpose()?;
    let tour = Tour::new(snowball, people, scene)?;
    file.camera_target = Some(tour::view_at(0.0)[1]);
    Ok(Content::from(file).with_behavior(tour))
}

/// With plain materials for glass and ice, and without people, to measure what they cost.
pub fn build_opaque(loader: &Loader) -> Result<Content> {
    let mut content = build_with(loader, false)?;
    let scene = &mut content.file.scene;
    let clear = scene.materials().filter(|(_, material)| material.transmission > 0.0);
    for id in Vec::from_iter(clear.map(|(id, _)| id)) {
        scene.edit_material(id, |material| {
            let mut plain = Material::new(&material.name);
            (plain.base_color, plain.roughness) = (material.base_color, material.roughness);
            *material = plain;
        })?;
    }
    Ok(content)
}

/// Lays snow on whatever faces up.
struct Winter {
    shader: Shader,
    noise: Texture,
}

impl Winter {
    /// `cover` is how much of a level surface is hidden, and `glow` the lamplight in some rooms.
    fn dress(&self, material: &mut Material, cover: f32, glow: Vec3) {
        (material.shader, material.max_offset) = (Some(self.shader.clone()), 0.0);
        material.params = [("cover".into(), cover.into()), ("glow".into(), glow.into())].into();
        material.textures = [("noise".into(), self.noise.clone())].into();
    }

    fn dress_model(&self, model: ModelId, scene: &mut Scene) -> Result<()> {
        for id in scene.model_materials(model).unwrap_or_default().to_vec() {
            scene.edit_material(id, |material| {
                let (cover, glow) = match material.name.as_str() {
                    "gloss" => (0.3, Vec3::ZERO),
                    "room" => (0.0, vec3(5.5, 2.6, 0.85)),
                    "glow" => (0.0, Vec3::ZERO),
                    // The hook reads the camera, whose every move would redraw the shadows of glass.
                    "glass" => return,
                    "leaves" => (0.5, Vec3::ZERO),
                    _ => (1.0, Vec3::ZERO),
                };
                self.dress(material, cover, glow);
            })?;
        }
        Ok(())
    }
}
