//! Terrain in the public API.

mod heightmap;
mod tiles;

use glam::{DVec3, Vec3};
use sastrugi_cook::terrain::{SharedGrid, Tiling};
use sastrugi_geometry::{CookedModel, Placement};
use sastrugi_scene::Ground;

pub use self::heightmap::Heightmap;
use self::heightmap::HeightmapFile;
use self::tiles::Cook;
use crate::{Error, InstanceId, LayerMap, Loader, MaterialId, Model, Result, Scene};

/// How a [`Heightmap`] becomes a [`Terrain`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TerrainOptions {
    /// Metres from one sample to the next. Left at 1, it gives way to [`Heightmap::spacing`].
    pub spacing: f64,
    /// Metres for each unit of the heightmap; 1 by default.
    pub height_scale: f64,
    /// No sample lies farther above or below the triangles, in metres. At 0, the default, the
    /// surface is that of the full grid, and only what lies in one plane is merged.
    pub max_error: f64,
    /// Cells along a tile's side, from 8 to 1024. Small tiles are quick to replace, and their seams
    /// cost triangles. By default a map of up to 513 samples is one tile, and a larger one has 256.
    pub tile_size: Option<u32>,
}

impl Default for TerrainOptions {
    fn default() -> Self {
        Self { spacing: 1.0, height_scale: 1.0, max_error: 0.0, tile_size: None }
    }
}

impl TerrainOptions {
    fn for_map(&self, map: &Heightmap) -> Self {
        let own = map.spacing().filter(|_| self.spacing == Self::default().spacing);
        Self { spacing: own.unwrap_or(self.spacing), ..self.clone() }
    }
}

/// Cooked ground, with the heights and layers that queries, hooks and scatter read.
///
/// It needs no device. A clone shares all data until one of the two is edited, so another thread can
/// edit a clone and hand it to [`Scene::set_terrain`]. An edit that fails changes nothing.
#[derive(Clone)]
pub struct Terrain {
    /// Where the first sample lies if its height is 0.
    pub position: DVec3,
    /// Replaces a plain grey one.
    pub material: Option<MaterialId>,
    /// Whether `material` is cached in pages, which other hooks can read too. Off by default.
    pub virtual_texture: bool,
    /// At the origin.
    ground: Ground,
    options: TerrainOptions,
    tiling: Tiling,
    grid: SharedGrid,
    /// While loading it gives these heights.
    file: Option<HeightmapFile>,
}

impl std::fmt::Debug for Terrain {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Terrain");
        fields.field("size", &self.size()).field("options", &self.options);
        fields.field("position", &self.position).finish_non_exhaustive()
    }
}

impl Loader {
    /// As [`Terrain::new`], with each tile cached like a model.
    pub fn terrain(&self, heightmap: &Heightmap, options: &TerrainOptions) -> Result<Terrain> {
        let (name, options) = (&heightmap.name, &options.for_map(heightmap));
        let build = || {
            let (tiling, heights) = tiles::lay_out(heightmap, options)?;
            let grid = tiling.grid(heights.range()).map_err(Error::invalid)?;
            let cook = Cook { loader: self, name, tiling: &tiling, grid: &grid, heights: &heights };
            let tiles = cook.tiles(&tiles::all(&tiling))?;
            let (position, spacing, material) = (DVec3::ZERO, options.spacing, None);
            let ground = Ground {
                position,
                spacing,
                material,
                virtual_texture: false,
                heights,
                layers: None,
                tiles,
            };
            // With a stated spacing, a file's own is ignored, and its samples are not resampled.
            let file = heightmap
                .file
                .clone()
                .filter(|_| heightmap.spacing().is_none_or(|own| own == spacing));
            Ok(Terrain {
                position,
                material,
                virtual_texture: false,
                ground,
                options: options.clone(),
                tiling,
                grid,
                file,
            })
        };
        build().map_err(|error: Error| error.at(name))
    }
}

impl Terrain {
    /// Meshes and cooks a heightmap of at least 2x2 samples, on the current `rayon` pool. It touches
    /// no file.
    pub fn new(heightmap: &Heightmap, options: &TerrainOptions) -> Result<Self> {
        Loader::new().with_cache_dir(None).terrain(heightmap, options)
    }

    /// Columns and rows of samples.
    pub fn size(&self) -> [u32; 2] {
        self.ground.size().into()
    }

    /// What it was made with.
    pub fn options(&self) -> &TerrainOptions {
        &self.options
    }

    /// Its samples as they are now, row after row, in the units of its heightmap.
    pub fn samples(&self) -> Vec<f32> {
        self.ground.heights.unscaled(self.options.height_scale)
    }

    pub(crate) fn file(&self) -> Option<&HeightmapFile> {
        self.file.as_ref()
    }

    /// The ground's Y at a place in the world; `None` beyond the edge.
    ///
    /// It is that of the full grid, which is what is drawn when `max_error` is 0.
    pub fn height(&self, x: f64, z: f64) -> Option<f64> {
        Some(self.position.y + self.ground.height(x - self.position.x, z - self.position.z)?)
    }

    /// The ground's unit normal, blended from sample to sample; `None` beyond the edge.
    pub fn normal(&self, x: f64, z: f64) -> Option<Vec3> {
        self.ground.normal(x - self.position.x, z - self.position.z)
    }

    /// The tile type, or the heaviest layer; `None` beyond the edge or without layers.
    pub fn type_at(&self, x: f64, z: f64) -> Option<u32> {
        self.ground.type_at(x - self.position.x, z - self.position.z)
    }

    /// A layer's or type's weight, from 0 to 1; `None` beyond the edge or without layers.
    pub fn weight_at(&self, x: f64, z: f64, layer: u32) -> Option<f32> {
        self.ground.weight_at(x - self.position.x, z - self.position.z, layer)
    }

    /// Overwrites the samples from column and row `first` on, with values in the units of the first
    /// heightmap, and recooks the tiles that read a changed one.
    ///
    /// All tiles are recooked only if the new heights lie beyond the old ones by a large part of
    /// the terrain's width.
    pub fn replace_heights(&mut self, first: [u32; 2], rectangle: &Heightmap) -> Result<()> {
        let (tiling, patch) = (&self.tiling, rectangle.values.scaled(self.options.height_scale)?);
        let mut heights = self.ground.heights.clone();
        heights.replace(first, &patch)?;
        let Some([first, last]) = heights.changed_since(&self.ground.heights) else {
            return Ok(());
        };
        let (grid, touched) = match tiling.fits(&self.grid, patch.range()) {
            true => (self.grid, tiles::between(tiling.tiles_reading(first, last))),
            false => (tiling.grid(heights.range()).map_err(Error::invalid)?, tiles::all(tiling)),
        };
        let loader = &Loader::new().with_cache_dir(None);
        let cook = Cook { loader, name: "terrain", tiling, grid: &grid, heights: &heights };
        for (tile, cooked) in touched.iter().zip(cook.tiles(&touched)?) {
            self.ground.tiles[(tile.y * tiling.tiles().x + tile.x) as usize] = cooked;
        }
        (self.ground.heights, self.grid, self.file) = (heights, grid, None);
        Ok(())
    }

    /// Its map of tile types or layer weights.
    pub fn layers(&self) -> Option<&LayerMap> {
        self.ground.layers.as_ref()
    }

    /// Sets or removes the map, which may be of any size. Nothing is recooked.
    pub fn set_layers(&mut self, layers: Option<LayerMap>) {
        self.ground.layers = layers;
    }

    /// Overwrites the map's texels from column and row `first` on, with some of the same kind.
    pub fn replace_layers(&mut self, first: [u32; 2], rectangle: &LayerMap) -> Result<()> {
        let missing = || Error::invalid("the terrain has no layers; set a whole map first");
        self.ground.layers.as_mut().ok_or_else(missing)?.replace(first, rectangle)
    }

    /// All tiles as one model, with the first sample at its origin: to save, or to use as scenery.
    pub fn model(&self) -> Model {
        let tiles = &self.ground.tiles;
        let place = |mesh| Placement { mesh, model_from_mesh: self.tiling.map_from_cooked() };
        Model::from_cooked(CookedModel {
            meshes: tiles.iter().flat_map(|tile| tile.meshes.clone()).collect(),
            placements: (0..tiles.len() as u32).map(place).collect(),
            materials: tiles[0].materials.clone(),
            bounds: tiles::union(tiles.iter().map(|tile| tile.bounds)),
            ..CookedModel::default()
        })
    }
}

/// A heightmap's tiles before cooking.
pub fn terrain_meshes(
    map: &Heightmap,
    options: &TerrainOptions,
) -> Result<sastrugi_geometry::Model> {
    let (tiling, heights) =
        tiles::lay_out(map, &options.for_map(map)).map_err(|error| error.at(&map.name))?;
    Ok(tiles::mesh(&tiling, None, &heights, &tiles::all(&tiling)))
}

/// A heightmap as binary glTF, with a mesh for each tile.
#[cfg(feature = "import")]
pub fn terrain_to_glb(map: &Heightmap, options: &TerrainOptions) -> Result<Vec<u8>> {
    crate::glb::model_to_glb(&terrain_meshes(map, options)?)
}

impl Scene {
    /// The terrain, if there is one.
    pub fn terrain(&self) -> Option<&Terrain> {
        self.terrain.as_ref()
    }

    /// Sets or removes the terrain. What it shares with the one before is not uploaded again, and
    /// scatter is placed anew only where the two differ.
    pub fn set_terrain(&mut self, terrain: Option<Terrain>) -> Result<()> {
        let ground =
            |&Terrain { position, material, virtual_texture, ref ground, .. }: &Terrain| Ground {
                position,
                material,
                virtual_texture,
                ..ground.clone()
            };
        self.tables.set_ground(terrain.as_ref().map(ground))?;
        self.terrain = terrain;
        Ok(())
    }

    /// Changes the terrain. The change is kept only if `edit` succeeds and the result is valid.
    pub fn edit_terrain(&mut self, edit: impl FnOnce(&mut Terrain) -> Result<()>) -> Result<()> {
        let terrain = self.terrain.clone();
        let mut terrain = terrain.ok_or_else(|| Error::invalid("the scene has no terrain"))?;
        edit(&mut terrain)?;
        self.set_terrain(Some(terrain))
    }

    /// The instances that show the terrain's tiles, row by row, as a [`Pick`](crate::Pick) names them.
    /// The terrain sets their model, material and transform, and leaves the rest to the program.
    /// One that the program removes is left out, until the terrain is next set or edited.
    pub fn terrain_instances(&self) -> &[InstanceId] {
        self.tables.ground_instances()
    }
}
