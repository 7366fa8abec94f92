//! Houses from the grammar, a park from wave function collapse, and lamps that stand in dry ice.

use sastrugi::building::ZoneInstances;
use sastrugi::glam::{DVec3, Vec3, dvec3, vec3};
use sastrugi::{Instance, Light, Loader, Material, Result, Scene, Shader, Transform, Volume};

use super::{Winter, ice, land};
use crate::builder::{kit, zone_loader};

/// The feet of the street's lamps.
const LAMPS: [DVec3; 4] =
    [dvec3(5.6, 0.0, 19.0), dvec3(-4.4, 0.0, 13.0), dvec3(5.6, 0.0, 5.0), dvec3(-4.4, 0.0, -6.0)];
const LAMP_SCALE: f32 = 1.25;
/// The kit's lantern glows at this height.
const FLAME_HEIGHT: f32 = 2.56;

pub fn add(scene: &mut Scene, loader: &Loader, winter: &Winter) -> Result<()> {
    // Nothing flowers in winter, and the park's trees are firs.
    let is_wintry = |name: &str| !["lilies", "flower_box", "tree", "cherry"].contains(&name);
    let mut models = kit::pieces(loader, scene, is_wintry)?;
    for &model in models.values() {
        winter.dress_model(model, scene)?;
    }
    let firs = land::firs(scene, loader, winter, [(7, 8.0), (8, 4.5)])?;
    models.extend(["tree", "cherry"].into_iter().zip(firs));
    let zone = zone_loader().load_text(include_str!("village.toml"), "village.toml")?;
    ZoneInstances::new(&zone, scene, |piece, _| {
        Ok(models.get(piece.name.as_str()).copied().map(Instance::new))
    })?;
    ice::add(scene, loader, models["cornice"])?;

    // Seen from the street, half the side will do, and it bakes in an eighth of the time.
    let recipe = include_str!("../dry_ice/noise.toml").replace("size = 128", "size = 64");
    let noise = loader.noise_from_text(&recipe, "noise.toml")?;
    let spill = Shader::new("spill.glsl", include_str!("spill.glsl"));
    let spill = Material::new("dry ice").with_shader(spill).with_texture("noise", noise);
    let spill = scene.add_material(spill)?;
    for foot in LAMPS {
        let transform = Transform { scale: Vec3::splat(LAMP_SCALE), ..Transform::at(foot) };
        let mut post = Instance::new(models["lantern"]).with_transform(transform);
        // Its light is inside it.
        post.casts_shadow = false;
        scene.add_instance(post)?;
        let mut light = Light::point(foot.with_y((FLAME_HEIGHT * LAMP_SCALE).into()), 14.0);
        (light.color, light.range, light.radius) = (vec3(1.0, 0.52, 0.2), 11.0, 0.12);
        light.casts_shadow = false;
        scene.add_light(light)?;

        let mut volume = Volume::new(foot.with_y(0.85), vec3(7.5, 1.5, 7.5));
        volume.material = Some(spill);
        (volume.extinction, volume.anisotropy, volume.multiple_scattering) = (3.5, 0.3, 0.9);
        scene.add_volume(volume)?;
    }
    Ok(())
}
