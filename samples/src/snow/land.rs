//! The valley: its hills, snow, meadow and trees.

use sastrugi::glam::{DVec2, DVec3, Quat, Vec2, Vec3, dvec2, dvec3, vec3};
use sastrugi::{ColorSpace, Grass, Heightmap, Instance, LayerMap, Loader, Material, Param, Result};
use sastrugi::{Scene, Snow, TerrainOptions, Texture, Transform, Tree, TreeKind};

use crate::content::{hooks, noise, with_slider};

pub const DEPTH: f32 = 0.2;
/// The terrain has this many cells along a side, of this size, around the origin.
const CELLS: u32 = 128;
const SPACING: f64 = 3.0;
const HALF: f64 = CELLS as f64 * SPACING / 2.0;
const MASK_SIDE: u32 = 1024;
/// Where the snow has thawed, and half of that place's size.
const MEADOW: DVec2 = dvec2(6.4, -4.6);
const MEADOW_RADII: DVec2 = dvec2(3.9, 5.0);

fn smoothstep(from: f64, to: f64, value: f64) -> f64 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// Crossing swells of about this wavelength, from -1 to 1.
fn swells(at: DVec2, metres: f64) -> f64 {
    let DVec2 { x, y } = at / metres * std::f64::consts::TAU;
    ((x + 0.8 * (0.6 * y + 1.0).sin()).sin() + (0.83 * y + 0.9 * (0.7 * x + 2.0).sin() + 0.7).sin())
        / 2.0
}

/// The ground's height: a nearly level clearing among hills.
pub fn ground(at: DVec2) -> f64 {
    let hills = smoothstep(10.0, 170.0, at.length());
    0.16 * swells(at, 27.0)
        + hills * (17.0 + 12.0 * swells(at, 150.0))
        + smoothstep(8.0, 60.0, at.length()) * 1.7 * swells(at + 9.0, 43.0)
}

pub fn on_ground(at: DVec2) -> DVec3 {
    dvec3(at.x, ground(at), at.y)
}

/// The nearest place to which the figure may walk.
pub fn within(at: DVec2) -> DVec2 {
    at.clamp_length_max(0.9 * HALF)
}

/// The share of the snow's depth that lies at a place.
fn cover(at: DVec2) -> f64 {
    let from_meadow = ((at - MEADOW) / MEADOW_RADII).length();
    match from_meadow {
        ..2.0 => {
            smoothstep(0.78, 1.3, from_meadow + 0.13 * swells(at, 4.3) + 0.05 * swells(at, 1.7))
        }
        _ => 1.0,
    }
}

/// A value from 0 to 1 as a byte, at the middle of each cell of a grid over an area.
fn bytes_over([min, max]: [DVec2; 2], side: u32, value: impl Fn(DVec2) -> f64) -> Vec<u8> {
    let cell =
        |index: u32| (dvec2((index % side).into(), (index / side).into()) + 0.5) / f64::from(side);
    (0..side * side)
        .map(|index| (255.0 * value(min + (max - min) * cell(index))).round() as u8)
        .collect()
}

pub fn add(loader: &Loader, scene: &mut Scene) -> Result<()> {
    let noise = noise::volume()?;
    let sample = |index: u32| dvec2((index % (CELLS + 1)).into(), (index / (CELLS + 1)).into());
    let heights =
        (0..(CELLS + 1).pow(2)).map(|index| ground(sample(index) * SPACING - HALF) as f32);
    let mut options = TerrainOptions::default();
    options.spacing = SPACING;
    let mut terrain =
        loader.terrain(&Heightmap::new([CELLS + 1; 2], heights.collect())?, &options)?;
    let mut soil = Material::new("soil");
    (soil.base_color, soil.roughness) = (vec3(0.1, 0.085, 0.045).extend(1.0), 0.95);
    (terrain.position, terrain.material) =
        (dvec3(-HALF, 0.0, -HALF), Some(scene.add_material(soil)?));
    scene.set_terrain(Some(terrain))?;

    let material = Material::new("snow")
        .with_shader(hooks!("snow.glsl"))
        .with_texture("noise", noise)
        .with_param("fresh", Param::Color(vec3(0.88, 0.9, 0.93)))
        .with_param("trodden", Param::Color(vec3(0.7, 0.78, 0.9)))
        .with_param("soil", Param::Color(vec3(0.1, 0.085, 0.045)));
    let material =
        with_slider(with_slider(material, "drifts", 1.0, [0.0, 3.0]), "glitter", 1.0, [0.0, 3.0]);
    let mask = bytes_over([DVec2::splat(-HALF), DVec2::splat(HALF)], MASK_SIDE, cover);
    let mask = mask.into_iter().flat_map(|share| [share; 4]).collect();
    let mut snow = Snow::default();
    // Grass is taller than the snow is deep, and feels what passes above that.
    (snow.depth, snow.contact_height, snow.rim_height) = (DEPTH, Some(0.45), 0.035);
    snow.mask =
        Some(Texture::from_rgba8("thaw", [MASK_SIDE, MASK_SIDE, 1], mask, ColorSpace::Linear)?);
    snow.material = Some(scene.add_material(material)?);
    scene.set_snow(Some(snow))?;

    add_meadow(scene)?;
    add_trees(loader, scene)
}

fn add_meadow(scene: &mut Scene) -> Result<()> {
    let mut grass = Grass::default();
    (grass.blade_height, grass.sway) = (0.42, Vec2::ZERO);
    (grass.color, grass.tip_color) = (vec3(0.13, 0.16, 0.04), vec3(0.55, 0.45, 0.17));
    let mut scatter = grass.scatter(scene)?;
    let area = [MEADOW - 1.3 * MEADOW_RADII, MEADOW + 1.3 * MEADOW_RADII];
    let density = bytes_over(area, 64, |at| smoothstep(0.6, 0.0, cover(at)));
    (scatter.area, scatter.density_map) =
        (Some(area), Some(LayerMap::from_weights([64; 2], 1, density)?));
    scene.add_scatter(scatter).map(drop)
}

fn add_trees(loader: &Loader, scene: &mut Scene) -> Result<()> {
    let mut tree = Tree::new(TreeKind::Conifer);
    (tree.detail, tree.height) = (0.08, 10.0);
    let model = scene.add_model(&loader.tree(&tree)?)?;
    let frost = sastrugi::Shader::new("frost.glsl", include_str!("frost.glsl"));
    for id in scene.model_materials(model).unwrap_or_default().to_vec() {
        scene.edit_material(id, |material| material.shader = Some(frost.clone()))?;
    }
    let mut random = fastrand::Rng::with_seed(5);
    let near = [dvec2(-9.5, -11.0), dvec2(-13.0, -5.5), dvec2(-5.5, -19.0), dvec2(15.0, -17.0)];
    let groves = (0..900).map(|_| {
        let at =
            DVec2::from_angle(random.f64() * std::f64::consts::TAU) * (24.0 + 140.0 * random.f64());
        (at, swells(at + 30.0, 75.0) > 0.3 + 0.5 * random.f64())
    });
    let places: Vec<_> =
        near.into_iter().chain(groves.filter_map(|(at, grows)| grows.then_some(at))).collect();
    for at in places {
        let mut instance = Instance::new(model).with_transform(Transform {
            position: on_ground(at),
            rotation: Quat::from_rotation_y(random.f32() * 6.0),
            scale: Vec3::splat(0.6 + 0.5 * random.f32()),
        });
        // The air is still, so their shadows are drawn once.
        instance.evaluate_offset = false;
        scene.add_instance(instance)?;
    }
    Ok(())
}
