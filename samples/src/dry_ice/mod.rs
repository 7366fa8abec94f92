//! Dry ice that pours down a stage, under coloured lamps, with a ball that rolls through it.

mod fog;

use sastrugi::glam::{DVec3, Vec3, dvec3, vec3};
use sastrugi::{CookOptions, Instance, InstanceId, Loader, Material, Result, Scene, SceneFile};
use sastrugi::{Texture, Transform, VolumeId};
use sastrugi_viewer::{Behavior, Content, egui};

use crate::content::shapes;

pub use self::fog::add_dry_ice;

const BALL_RADIUS: f32 = 0.42;

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let scene = &mut file.scene;
    let paint = |name: &str, color: Vec3, metallic, roughness| {
        let mut material = Material::new(name);
        (material.base_color, material.metallic, material.roughness) =
            (color.extend(1.0), metallic, roughness);
        material
    };
    let mut block = |material: &Material, size: Vec3, radius, places: &[DVec3]| {
        let mesh = shapes::block(&material.name, size, radius, 24, |_| 0.0);
        let model = loader.mesh(mesh, std::slice::from_ref(material), &CookOptions::default())?;
        let instance = Instance::new(scene.add_model(&model)?);
        let add =
            |&place| scene.add_instance(instance.clone().with_transform(Transform::at(place)));
        places.iter().map(add).collect::<Result<Vec<_>>>()
    };

    let floor = paint("floor", vec3(0.03, 0.03, 0.035), 0.0, 0.85);
    block(&floor, vec3(60.0, 1.0, 60.0), 0.01, &[dvec3(0.0, -0.5, 0.0)])?;
    let stone = paint("stone", vec3(0.09, 0.085, 0.085), 0.0, 0.6);
    for step in [1.0, 2.0, 3.0] {
        let size = vec3(7.6 - 0.8 * step, 0.25 * step, 5.0 - 0.75 * step);
        let place = dvec3(0.0, f64::from(size.y) / 2.0 - 0.01, f64::from(size.z) / 2.0 - 5.8);
        block(&stone, size, 0.02, &[place])?;
    }
    let columns = [(-3.3, -0.6), (3.5, -1.0), (-1.9, -4.4), (1.9, -4.4)];
    block(&stone, vec3(0.5, 6.0, 0.5), 0.24, &columns.map(|(x, z)| dvec3(x, 2.7, z)))?;
    block(&stone, vec3(0.7, 0.8, 0.7), 0.03, &[dvec3(-1.7, 0.39, 1.3)])?;
    let copper = paint("ball", vec3(0.9, 0.45, 0.25), 0.6, 0.35);
    let ball = block(&copper, Vec3::splat(2.01 * BALL_RADIUS), BALL_RADIUS, &[ball_at(0.0)])?[0];

    let volume = add_dry_ice(scene, loader)?;
    let mut sky = scene.sky();
    // Dark all around, with a cool glow overhead that fills the shadows.
    let row =
        |row: usize| [0.55, 0.7, 1.0, 1.0].map(|part| part * if row < 5 { 0.45 } else { 0.012 });
    let texels: Vec<f32> = (0..32 * 16).flat_map(|texel| row(texel / 32)).collect();
    sky.environment = Some(Texture::from_rgba32f("night", [32, 16, 1], &texels)?);
    scene.set_sky(sky)?;
    let target = dvec3(0.0, 0.45, 0.0);
    scene.look_at(dvec3(0.6, 1.9, 5.4), target)?;
    file.camera_target = Some(target);
    (file.settings.fog.grid_pixel_size, file.settings.fog.view_distance) = (4, 14.0);
    Ok(Content::from(file).with_behavior(Stage { ball, volume }))
}

fn ball_at(time: f64) -> DVec3 {
    let (sine, cosine) = (0.35 * time + 0.9).sin_cos();
    dvec3(0.9 + 1.5 * cosine, BALL_RADIUS.into(), 0.6 + 0.9 * sine)
}

struct Stage {
    ball: InstanceId,
    volume: VolumeId,
}

impl Behavior for Stage {
    fn update(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        scene.set_transforms(&[(self.ball, Transform::at(ball_at(time)))])?;
        scene.set_param("wake", ball_at(time - 1.5).as_vec3())
    }

    fn panel(&mut self, ui: &mut egui::Ui, scene: &mut Scene, _time: f64) -> Result<()> {
        scene.edit_volume(self.volume, |volume| {
            ui.add(egui::Slider::new(&mut volume.extinction, 0.0..=40.0).text("extinction"));
            let multiple = egui::Slider::new(&mut volume.multiple_scattering, 0.0..=1.0);
            ui.add(multiple.text("multiple scattering"));
        })
    }
}
