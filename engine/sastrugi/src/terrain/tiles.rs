//! Meshes and cooks a terrain's tiles, in parallel.

use std::sync::{Arc, Mutex, PoisonError};

use glam::{DAffine3, UVec2, Vec3, Vec4};
use rayon::prelude::*;
use sastrugi_cook::terrain::{MAX_TILE_CELLS, SharedGrid, Tiling};
use sastrugi_geometry::{self as geometry, Bounds, CookedModel, ModelMaterial, Placement};
use sastrugi_scene::Heights;
use xxhash_rust::xxh3::Xxh3;

use super::{Heightmap, TerrainOptions};
use crate::{Error, ErrorKind, Loader, Result};

const MIN_TILE_CELLS: u32 = 8;
/// Seams cost triangles, so by default a map of up to this many cells has none.
const ONE_TILE_CELLS: u32 = 512;
const DEFAULT_TILE_CELLS: u32 = 256;
/// Each is a model with a material of its own.
const MAX_TILES: u32 = 16_384;

/// Checks the options, and returns the heights in metres.
pub(super) fn lay_out(map: &Heightmap, options: &TerrainOptions) -> Result<(Tiling, Heights)> {
    let TerrainOptions { spacing, height_scale, max_error, tile_size } = *options;
    let require = |ok: bool, name: &str, rule: &str, value: f64| match ok {
        true => Ok(()),
        false => Err(Error::invalid(format!("`{name}` must be {rule}, not {value}"))),
    };
    require((1e-6..=1e6).contains(&spacing), "spacing", "from 1e-6 to 1e6", spacing)?;
    require(height_scale.is_finite(), "height_scale", "finite", height_scale)?;
    require(max_error.is_finite() && max_error >= 0.0, "max_error", "at least 0", max_error)?;
    let size = map.values.size();
    let is_small = size.max_element() - 1 <= ONE_TILE_CELLS;
    let tile_cells =
        tile_size.unwrap_or(if is_small { ONE_TILE_CELLS } else { DEFAULT_TILE_CELLS });
    let rule = format!("from {MIN_TILE_CELLS} to {MAX_TILE_CELLS}");
    let fits = (MIN_TILE_CELLS..=MAX_TILE_CELLS).contains(&tile_cells);
    require(fits, "tile_size", &rule, tile_cells.into())?;
    if size.min_element() < 2 {
        let message = format!("a terrain needs 2x2 samples or more, not {}x{}", size.x, size.y);
        return Err(Error::invalid(message));
    }
    // The bound is strict, so it must not be rounded up.
    let rounded = max_error as f32;
    let max_error = if f64::from(rounded) > max_error { rounded.next_down() } else { rounded };
    let tiling = Tiling { size, tile_cells, spacing, max_error };
    let count = tiling.tiles().element_product();
    if count > MAX_TILES {
        let message = format!("`tile_size` makes {count} tiles, past the limit of {MAX_TILES}");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok((tiling, map.values.scaled(height_scale)?))
}

/// Row by row, both corners included.
pub(super) fn between([first, last]: [UVec2; 2]) -> Vec<UVec2> {
    (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| UVec2::new(x, y))).collect()
}

pub(super) fn all(tiling: &Tiling) -> Vec<UVec2> {
    between([UVec2::ZERO, tiling.tiles() - 1])
}

fn material() -> ModelMaterial {
    let base_color = Vec4::new(0.3, 0.3, 0.24, 1.0);
    let plain = ModelMaterial::default();
    ModelMaterial { name: "terrain".into(), base_color, metallic: 0.0, roughness: 0.95, ..plain }
}

pub(super) fn union(boxes: impl Iterator<Item = Bounds>) -> Bounds {
    boxes.reduce(|a, b| Bounds { min: a.min.min(b.min), max: a.max.max(b.max) }).unwrap_or_default()
}

/// Tiles before cooking, in metres.
pub(super) fn mesh(
    tiling: &Tiling,
    grid: Option<&SharedGrid>,
    heights: &Heights,
    tiles: &[UVec2],
) -> geometry::Model {
    let meshes: Vec<_> =
        tiles.par_iter().map(|&at| tiling.mesh(at, grid, &|y| heights.row(y))).collect();
    let positions = meshes.iter().flat_map(|mesh| &mesh.positions);
    let (min, max) = positions.fold((Vec3::MAX, Vec3::MIN), |(a, b), &p| (a.min(p), b.max(p)));
    let place = |mesh| Placement { mesh, model_from_mesh: DAffine3::IDENTITY };
    geometry::Model {
        placements: (0..meshes.len() as u32).map(place).collect(),
        meshes,
        materials: vec![material()],
        bounds: Bounds { min: min.as_dvec3(), max: max.as_dvec3() },
        ..geometry::Model::default()
    }
}

/// What cooking a tile needs.
pub(super) struct Cook<'a> {
    pub loader: &'a Loader,
    pub name: &'a str,
    pub tiling: &'a Tiling,
    pub grid: &'a SharedGrid,
    pub heights: &'a Heights,
}

impl Cook<'_> {
    pub fn tiles(&self, tiles: &[UVec2]) -> Result<Vec<Arc<CookedModel>>> {
        let done = Mutex::new(0);
        let cook = |&tile: &UVec2| {
            self.loader.check_not_cancelled()?;
            let cooked = self.tile(tile);
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            *done += 1;
            self.loader.report(self.name, *done as f32 / (tiles.len() + 1) as f32);
            cooked.map(Arc::new)
        };
        self.loader.report(self.name, 0.0);
        // Cook in small batches. A rayon thread that waits inside one tile steals others, which would
        // hold many in memory.
        let batches = tiles.chunks(4 * rayon::current_num_threads());
        let cooked: Result<Vec<Vec<_>>> =
            batches.map(|batch| batch.par_iter().with_max_len(1).map(cook).collect()).collect();
        self.loader.report(self.name, 1.0);
        Ok(cooked?.concat())
    }

    /// Of the heights that a tile reads: its own, and one more all around.
    fn hash(&self, tile: UVec2) -> u128 {
        let ([first, last], mut hash) = (self.tiling.samples_of(tile), Xxh3::new());
        let (first, last) =
            (first.saturating_sub(UVec2::ONE), (last + 1).min(self.tiling.size - 1));
        for y in first.y..=last.y {
            hash.update(bytemuck::cast_slice(
                &self.heights.row(y)[first.x as usize..=last.x as usize],
            ));
        }
        hash.digest128()
    }

    fn tile(&self, tile: UVec2) -> Result<CookedModel> {
        let entry = self.loader.cache_entry_for(&(self.tiling, self.grid, tile, self.hash(tile)));
        if let Some(cooked) = entry.as_ref().and_then(|entry| entry.read()) {
            return Ok(cooked);
        }
        let mut source = mesh(self.tiling, Some(self.grid), self.heights, &[tile]);
        let cooked = self.tiling.cook(source.meshes.remove(0), self.grid);
        let cooked = CookedModel {
            meshes: vec![cooked.map_err(Error::invalid)?],
            placements: vec![Placement { mesh: 0, model_from_mesh: self.tiling.map_from_cooked() }],
            materials: source.materials.into(),
            bounds: source.bounds,
            ..CookedModel::default()
        };
        entry.iter().for_each(|entry| entry.write(&cooked));
        Ok(cooked)
    }
}
