//! A lake among wooded hills: palms on its shore, broadleaves in the valley, conifers above.

use rayon::prelude::*;
use sastrugi::glam::{DVec3, Vec2, Vec3, dvec3, vec2, vec3};
use sastrugi::{Grass, HeightFog, Instance, Loader, Material, Result};
use sastrugi::{Scatter, Scene, SceneFile, Transform, Tree, TreeKind, Wind};
use sastrugi_viewer::{Behavior, Content, egui};

use crate::content::noise::Fractal;
use crate::content::rock::smoothstep;
use crate::content::{hooks, landscape, noise};

const SIDE: f32 = 2304.0;
const LAKE: Vec2 = vec2(10.0, -75.0);
const EYE: Vec2 = vec2(-4.0, 12.0);
const TARGET: DVec3 = dvec3(8.0, 11.0, -60.0);
/// Beyond this, a branch moves by about a pixel.
const SWAY_DISTANCE: f32 = 250.0;

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let scene = &mut file.scene;
    add_ground(scene, loader)?;
    add_trees(scene, loader)?;
    let mut grass = Grass::default();
    (grass.blade_height, grass.blade_width, grass.blades_per_m2) = (0.42, 0.022, 110.0);
    (grass.color, grass.tip_color) = (vec3(0.06, 0.12, 0.02), vec3(0.26, 0.33, 0.07));
    grass.cull_distance = 38.0;
    let mut grass = grass.scatter(scene)?;
    (grass.height, grass.height_fade) = ([1.0, f32::INFINITY], 0.3);

    let (mut sun, mut sky, mut haze) = (scene.sun(), scene.sky(), HeightFog::default());
    (sun.direction, sun.color, sun.intensity) =
        (vec3(-0.8, -0.55, -0.5), vec3(1.0, 0.86, 0.66), 7.0);
    sky.intensity = 2.0;
    (haze.extinction, haze.falloff) = (0.0003, 0.008);
    scene.set_sun(sun)?;
    scene.set_sky(sky)?;
    scene.set_height_fog(Some(haze))?;
    scene.set_wind(Wind::new(vec2(1.0, 0.4), 1.2))?;
    scene.look_at(on_ground(scene, EYE) + DVec3::Y * 2.0, TARGET)?;
    scene.add_scatter(grass)?;
    file.camera_target = Some(TARGET);
    Ok(Content::from(file).with_behavior(Weather))
}

fn on_ground(scene: &Scene, at: Vec2) -> DVec3 {
    let [x, z] = at.as_dvec2().to_array();
    dvec3(x, scene.terrain().and_then(|terrain| terrain.height(x, z)).unwrap_or(0.0), z)
}

fn add_ground(scene: &mut Scene, loader: &Loader) -> Result<()> {
    let (shore, hills) = (Fractal::new(3, 1.0 / 110.0, 3), Fractal::new(8, 1.0 / 620.0, 4));
    let mut terrain = landscape::terrain(loader, SIDE, 0.04, |at| {
        let inland = at.distance(LAKE) - 52.0 + 14.0 * shore.at(at.extend(0.0));
        let bank = 3.2 * smoothstep(-6.0, 40.0, inland) + 0.03 * inland.min(30.0);
        let rise = smoothstep(25.0, 650.0, inland) * (135.0 + 105.0 * hills.at(at.extend(0.0)));
        (bank + rise).max(0.0)
    })?;
    let ground = Material::new("ground").with_shader(hooks!("ground.glsl"));
    terrain.material = Some(scene.add_material(ground.with_texture("noise", noise::volume()?))?);
    scene.set_terrain(Some(terrain))
}

fn add_trees(scene: &mut Scene, loader: &Loader) -> Result<()> {
    let trees = [
        (TreeKind::Broadleaf, 1.0, vec3(0.13, 0.26, 0.04)),
        (TreeKind::Conifer, 1.0, vec3(0.075, 0.19, 0.06)),
        (TreeKind::Palm, 0.5, vec3(0.17, 0.3, 0.05)),
        (TreeKind::Broadleaf, 0.2, vec3(0.42, 0.3, 0.04)),
    ];
    let grow = |(seed, (kind, detail, leaf_color))| {
        let mut tree = Tree::new(kind);
        (tree.seed, tree.detail, tree.leaf_color) = (seed as u32, detail, leaf_color);
        loader.tree(&tree)
    };
    let mut planted = Vec::new();
    for model in trees.into_par_iter().enumerate().map(grow).collect::<Result<Vec<_>>>()? {
        let mut tree = Instance::new(scene.add_model(&model)?);
        (tree.offset_distance, tree.in_distance_field) = (SWAY_DISTANCE, false);
        planted.push(tree);
    }
    let [green, conifer, palm, golden] = [0, 1, 2, 3].map(|index| &planted[index]);

    let glades = Fractal::new(5, 1.0 / 190.0, 2);
    let cover = landscape::density_map(SIDE, |at| {
        let beyond_meadow = smoothstep(30.0, 44.0, at.distance(EYE.lerp(LAKE, 0.2)));
        beyond_meadow * smoothstep(-0.6, -0.35, glades.at(at.extend(0.0)))
    })?;
    // Square metres to each, the heights that they grow at, and how far they stray beyond those.
    for (seed, (trees, area, height, fade)) in (0..).zip([
        (vec![palm], 42.0, [0.35, 1.3], 0.2),
        (vec![green, green, green, golden], 75.0, [3.0, 22.0], 1.2),
        (vec![green, golden], 420.0, [22.0, 50.0], 15.0),
        (vec![conifer], 40.0, [20.0, 175.0], 17.0),
    ]) {
        let mut scatter = Scatter::new(trees.into_iter().cloned().collect(), 1.0 / area);
        (scatter.seed, scatter.density_map) = (seed, Some(cover.clone()));
        (scatter.height, scatter.height_fade, scatter.scale) = (height, fade, [0.75, 1.35]);
        scene.add_scatter(scatter)?;
    }
    for (tree, at, scale) in [
        (green, vec2(-14.0, -7.0), 1.15),
        (conifer, vec2(15.0, -9.0), 1.0),
        (palm, vec2(9.0, -14.5), 1.0),
    ] {
        let transform =
            Transform { scale: Vec3::splat(scale), ..Transform::at(on_ground(scene, at)) };
        scene.add_instance(tree.clone().with_transform(transform))?;
    }
    Ok(())
}

struct Weather;

impl Behavior for Weather {
    fn panel(&mut self, ui: &mut egui::Ui, scene: &mut Scene, _time: f64) -> Result<()> {
        let mut wind = scene.wind();
        let mut degrees = wind.direction.to_angle().to_degrees();
        ui.add(egui::Slider::new(&mut wind.strength, 0.0..=4.0).text("wind"));
        if ui.add(egui::Slider::new(&mut degrees, -180.0..=180.0).text("direction")).changed() {
            wind.direction = Vec2::from_angle(degrees.to_radians());
        }
        scene.set_wind(wind)
    }
}
