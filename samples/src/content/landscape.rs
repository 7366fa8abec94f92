//! Maps of square landscapes whose middle is the origin.

use rayon::prelude::*;
use sastrugi::glam::{Vec2, dvec3, vec2};
use sastrugi::{Heightmap, LayerMap, Loader, Result, Terrain, TerrainOptions};

/// Along a side of every map.
const SAMPLES: u32 = 385;

/// A value for each sample of a square that is `side` metres wide, from its place in the world.
fn samples<T: Send>(side: f32, value: impl Fn(Vec2) -> T + Sync) -> Vec<T> {
    let place = |index: u32| vec2((index % SAMPLES) as f32, (index / SAMPLES) as f32);
    let value = |index| value((place(index) / (SAMPLES - 1) as f32 - 0.5) * side);
    (0..SAMPLES * SAMPLES).into_par_iter().map(value).collect()
}

pub fn terrain(
    loader: &Loader,
    side: f32,
    max_error: f64,
    height: impl Fn(Vec2) -> f32 + Sync,
) -> Result<Terrain> {
    let mut options = TerrainOptions::default();
    (options.spacing, options.max_error) = (f64::from(side) / f64::from(SAMPLES - 1), max_error);
    let mut terrain =
        loader.terrain(&Heightmap::new([SAMPLES; 2], samples(side, height))?, &options)?;
    terrain.position = dvec3(-0.5, 0.0, -0.5) * f64::from(side);
    Ok(terrain)
}

/// For a scatter whose area is that square. `share` is from 0 to 1.
pub fn density_map(side: f32, share: impl Fn(Vec2) -> f32 + Sync) -> Result<LayerMap> {
    LayerMap::from_weights([SAMPLES; 2], 1, samples(side, |at| (255.0 * share(at)) as u8))
}
