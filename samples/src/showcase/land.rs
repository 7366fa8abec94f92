//! The valley, its snow, and the forest that runs from the village to the horizon.

use rayon::prelude::*;
use sastrugi::glam::{DVec2, Vec2, Vec3, vec2, vec3};
use sastrugi::{Instance, Loader, Material, ModelId, Result, Scatter, Scene};
use sastrugi::{Snow, Terrain, Tree, TreeKind};

use super::Winter;
use crate::content::landscape;
use crate::content::noise::Fractal;
use crate::content::rock::smoothstep;

const SIDE: f32 = 4608.0;
/// The level ground that the village stands on.
const CLEARING_RADIUS: f32 = 52.0;
/// Within this of the village, trees stand as close as in a real forest.
const DENSE_WITHIN: f64 = 330.0;

fn terrain(loader: &Loader) -> Result<Terrain> {
    let (hills, ridges) = (Fractal::new(4, 1.0 / 520.0, 3), Fractal::new(9, 1.0 / 1700.0, 6));
    landscape::terrain(loader, SIDE, 0.25, |at| {
        let (distance, point) = (at.length(), at.extend(0.0));
        // The valley opens to the west, where the sun stands.
        let open =
            1.0 - 0.85 * smoothstep(0.55, 0.95, at.normalize_or_zero().dot(vec2(-0.95, -0.3)));
        let near =
            smoothstep(CLEARING_RADIUS + 12.0, 420.0, distance) * (48.0 + 34.0 * hills.at(point));
        let far =
            smoothstep(500.0, 2000.0, distance) * 470.0 * (1.0 - ridges.at(point).abs()).powi(2);
        open * (near + far)
    })
}

/// Adds a model for each seed and height.
pub fn firs(
    scene: &mut Scene,
    loader: &Loader,
    winter: &Winter,
    shapes: [(u32, f32); 2],
) -> Result<Vec<ModelId>> {
    let grow = |(seed, height)| {
        let mut tree = Tree::new(TreeKind::Conifer);
        (tree.seed, tree.height, tree.detail) = (seed, height, 0.25);
        loader.tree(&tree)
    };
    let add = |model| {
        let model = scene.add_model(model)?;
        winter.dress_model(model, scene).map(|()| model)
    };
    shapes.into_par_iter().map(grow).collect::<Result<Vec<_>>>()?.iter().map(add).collect()
}

pub fn add(scene: &mut Scene, loader: &Loader, winter: &Winter) -> Result<()> {
    let mut rock = Material::new("rock");
    (rock.base_color, rock.roughness) = (vec3(0.13, 0.12, 0.12).extend(1.0), 0.9);
    winter.dress(&mut rock, 0.85, Vec3::ZERO);

    let mut terrain = terrain(loader)?;
    terrain.material = Some(scene.add_material(rock)?);
    scene.set_terrain(Some(terrain))?;

    let mut snow = Snow::default();
    (snow.depth, snow.area) = (0.17, Some([DVec2::splat(-160.0), DVec2::splat(160.0)]));
    scene.set_snow(Some(snow))?;

    let mut templates = Vec::new();
    for model in firs(scene, loader, winter, [(1, 15.0), (2, 15.0)])? {
        let mut fir = Instance::new(model);
        (fir.offset_distance, fir.in_distance_field) = (160.0, false);
        templates.push(fir);
    }
    let glades = Fractal::new(2, 1.0 / 170.0, 2);
    let cover = |at: Vec2| {
        let beyond_village = smoothstep(CLEARING_RADIUS - 8.0, CLEARING_RADIUS + 14.0, at.length());
        beyond_village * smoothstep(-0.55, -0.2, glades.at(at.extend(0.0)))
    };
    let mut forest = Scatter::new(templates, 1.0 / 260.0);
    forest.density_map = Some(landscape::density_map(SIDE, cover)?);
    (forest.height, forest.height_fade, forest.slope) = ([-100.0, 260.0], 80.0, [0.0, 38.0]);
    forest.scale = [0.7, 1.35];
    scene.add_scatter(forest.clone())?;
    forest.area = Some([DVec2::splat(-DENSE_WITHIN), DVec2::splat(DENSE_WITHIN)]);
    forest.density_map = Some(landscape::density_map(2.0 * DENSE_WITHIN as f32, cover)?);
    (forest.seed, forest.density) = (1, 1.0 / 70.0);
    scene.add_scatter(forest)?;
    Ok(())
}
