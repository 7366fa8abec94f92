//! Terrain, and maps of its tile types or layer weights.

use std::ffi::c_char;

use sastrugi::{
    HeightEncoding, Heightmap, HeightmapOptions, LayerMap, Result, Terrain, TerrainOptions,
};

use crate::handles::{Handle, handle};
use crate::instance::SastrugiInstanceId;
use crate::loading::{SastrugiLoadDesc, load};
use crate::material::SastrugiMaterialId;
use crate::model::SastrugiModel;
use crate::pointers::*;
use crate::scene::{SastrugiScene, ids};
use crate::status::{SastrugiBool, SastrugiStatus, call};

/// Cooked ground, with its heights and layers. A scene keeps a copy that shares its data, so any
/// thread can edit a terrain, and then give it to the scene again. An edit that fails changes nothing.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiTerrain {
    pub id: u64,
}
handle!(SastrugiTerrain, Terrain, "terrain");

/// A tile type, or up to 16 weights, for each texel. What is given one keeps what it needs of it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiLayerMap {
    pub id: u64,
}
handle!(SastrugiLayerMap, LayerMap, "layer map");

/// How a heightmap file stores its heights.
pub type SastrugiHeightEncoding = u32;
/// The file's contents decide, or else it is refused with the choices.
pub const SASTRUGI_HEIGHT_ENCODING_DETECT: SastrugiHeightEncoding = 0;
pub const SASTRUGI_HEIGHT_ENCODING_GREY: SastrugiHeightEncoding = 1;
pub const SASTRUGI_HEIGHT_ENCODING_TERRAIN_RGB: SastrugiHeightEncoding = 2;
pub const SASTRUGI_HEIGHT_ENCODING_TERRARIUM: SastrugiHeightEncoding = 3;
pub const SASTRUGI_HEIGHT_ENCODING_U16LE: SastrugiHeightEncoding = 4;
pub const SASTRUGI_HEIGHT_ENCODING_U16BE: SastrugiHeightEncoding = 5;
pub const SASTRUGI_HEIGHT_ENCODING_I16LE: SastrugiHeightEncoding = 6;
pub const SASTRUGI_HEIGHT_ENCODING_I16BE: SastrugiHeightEncoding = 7;

/// How a heightmap, with columns along X and rows along Z, becomes a terrain.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiTerrainDesc {
    pub struct_size: usize,
    /// Metres from one sample to the next. Left at 1, it gives way to the one that a file states.
    pub spacing: f64,
    /// Metres for each unit of the heightmap.
    pub height_scale: f64,
    /// No sample lies farther above or below the triangles, in metres.
    pub max_error: f64,
    /// Cells along a tile's side, from 8 to 1024. If negative, as by default, it follows the size.
    pub tile_size: i32,
    /// A file's sample that stands for no height, and is filled from those around it. NaN by default.
    pub no_data: f64,
    pub encoding: SastrugiHeightEncoding,
    /// Takes a `spacing` of 1 as it is, whatever the file states.
    pub ignores_file_spacing: SastrugiBool,
}

impl SastrugiTerrainDesc {
    fn reading(&self) -> Result<HeightmapOptions> {
        let named = HeightEncoding::NAMED.map(|(_, encoding)| Some(encoding));
        let mut options = HeightmapOptions::default();
        options.encoding = choose(self.encoding, "encoding", &[&[None], &named[..]].concat())?;
        options.no_data = Some(self.no_data).filter(|value| !value.is_nan());
        options.keep_spacing =
            self.ignores_file_spacing == 0 && self.spacing == Self::default().spacing;
        Ok(options)
    }
}

impl Default for SastrugiTerrainDesc {
    fn default() -> Self {
        let TerrainOptions { spacing, height_scale, max_error, .. } = TerrainOptions::default();
        Self {
            struct_size: 0,
            spacing,
            height_scale,
            max_error,
            tile_size: -1,
            no_data: f64::NAN,
            encoding: SASTRUGI_HEIGHT_ENCODING_DETECT,
            ignores_file_spacing: 0,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiTerrainInfo {
    pub struct_size: usize,
    /// Columns and rows of samples.
    pub size: [u32; 2],
    pub spacing: f64,
    pub height_scale: f64,
    pub position: [f64; 3],
    pub material: SastrugiMaterialId,
    pub virtual_texture: SastrugiBool,
}
growable!(SastrugiTerrainDesc since no_data, SastrugiTerrainInfo since virtual_texture);

/// The terrain at one place.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiGround {
    /// Its Y in the world.
    pub height: f64,
    pub normal: [f32; 3],
    /// The tile type, or the heaviest layer; 0 without layers.
    pub layer: u32,
    /// Beyond the edge this is false, and the rest is 0.
    pub is_inside: SastrugiBool,
}

/// Copies the heights now, and leaves the rest of the work for any thread.
unsafe fn heightmap(
    size: *const u32,
    heights: *const f32,
) -> Result<impl FnOnce() -> Result<Heightmap>> {
    let size = array(size, "size")?;
    let heights = grid(&size, 1, heights, "heights")?.to_vec();
    Ok(move || Heightmap::new(size, heights))
}

unsafe fn cook(
    desc: *const SastrugiTerrainDesc,
    how: *const SastrugiLoadDesc,
    heightmap: impl FnOnce() -> Result<Heightmap> + Send + 'static,
) -> Result<SastrugiTerrain> {
    let (desc, mut options) = (read_or_default(desc)?, TerrainOptions::default());
    (options.spacing, options.height_scale) = (desc.spacing, desc.height_scale);
    (options.max_error, options.tile_size) = (desc.max_error, desc.tile_size.try_into().ok());
    load(how, move |loader, _| loader.terrain(&heightmap()?, &options))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_terrain_desc_init(
    desc: *mut SastrugiTerrainDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// From an image, a GeoTIFF, raw samples or an ASCII grid. What was repaired goes to the log. `desc`
/// may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_terrain_load(
    path: *const c_char,
    desc: *const SastrugiTerrainDesc,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiTerrain,
) -> SastrugiStatus {
    give(out, || {
        let path = text(path, "path")?.to_owned();
        let reading = read_or_default(desc)?.reading()?;
        cook(desc, how, move || {
            let map = Heightmap::load_with(path, &reading)?;
            map.warnings().iter().for_each(|warning| log::warn!("{warning}"));
            Ok(map)
        })
    })
}

/// From heights, row after row. `size` is columns and rows, and `desc` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_terrain_from_heights(
    size: *const u32,
    heights: *const f32,
    desc: *const SastrugiTerrainDesc,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiTerrain,
) -> SastrugiStatus {
    give(out, || cook(desc, how, heightmap(size, heights)?))
}

/// As sastrugi_model_poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_terrain_poll(
    terrain: SastrugiTerrain,
    is_done: *mut SastrugiBool,
    progress: *mut f32,
) -> SastrugiStatus {
    terrain.poll(is_done, progress)
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_terrain_destroy(terrain: SastrugiTerrain) -> SastrugiStatus {
    terrain.destroy()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_terrain_get_info(
    terrain: SastrugiTerrain,
    out: *mut SastrugiTerrainInfo,
) -> SastrugiStatus {
    fill(out, || {
        terrain.with(|terrain| {
            Ok(SastrugiTerrainInfo {
                struct_size: 0,
                size: terrain.size(),
                spacing: terrain.options().spacing,
                height_scale: terrain.options().height_scale,
                position: terrain.position.into(),
                material: terrain.material.into(),
                virtual_texture: terrain.virtual_texture.into(),
            })
        })
    })
}

/// Says where the first sample lies if its height is 0, in three numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_terrain_set_position(
    terrain: SastrugiTerrain,
    position: *const f64,
) -> SastrugiStatus {
    call(|| {
        let position = array::<_, 3>(position, "position")?;
        terrain.change(|terrain| terrain.position = position.into())
    })
}

/// A material of the scene that it will be given to, or none for plain grey.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_terrain_set_material(
    terrain: SastrugiTerrain,
    material: SastrugiMaterialId,
) -> SastrugiStatus {
    call(|| terrain.change(|terrain| terrain.material = material.into()))
}

/// Whether its material is cached in pages, which other hooks can read too. Off by default.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_terrain_set_virtual_texture(
    terrain: SastrugiTerrain,
    is_on: SastrugiBool,
) -> SastrugiStatus {
    call(|| terrain.change(|terrain| terrain.virtual_texture = is_on != 0))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_terrain_get_ground(
    terrain: SastrugiTerrain,
    x: f64,
    z: f64,
    out: *mut SastrugiGround,
) -> SastrugiStatus {
    let ground = |terrain: &Terrain| {
        Some(SastrugiGround {
            height: terrain.height(x, z)?,
            normal: terrain.normal(x, z)?.into(),
            layer: terrain.type_at(x, z).unwrap_or(0),
            is_inside: 1,
        })
    };
    give(out, || terrain.with(|terrain| Ok(ground(terrain).unwrap_or_default())))
}

/// A layer's or type's weight, from 0 to 1. It is 0 beyond the edge, and without layers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_terrain_get_weight(
    terrain: SastrugiTerrain,
    x: f64,
    z: f64,
    layer: u32,
    out: *mut f32,
) -> SastrugiStatus {
    give(out, || terrain.with(|terrain| Ok(terrain.weight_at(x, z, layer).unwrap_or(0.0))))
}

/// Overwrites a rectangle of samples from a column and a row on, in the units of the first
/// heightmap, and recooks the tiles that change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_terrain_replace_heights(
    terrain: SastrugiTerrain,
    column: u32,
    row: u32,
    size: *const u32,
    heights: *const f32,
) -> SastrugiStatus {
    call(|| terrain.with(|it| it.replace_heights([column, row], &heightmap(size, heights)?()?)))
}

/// Its samples as they are now, row after row, in the units of its heightmap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_terrain_list_samples(
    terrain: SastrugiTerrain,
    out: *mut *const f32,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || terrain.lend_all("samples", |terrain| Ok(terrain.samples())))
}

/// Stretches a map of any size over the terrain, or with none removes it.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_terrain_set_layers(
    terrain: SastrugiTerrain,
    layers: SastrugiLayerMap,
) -> SastrugiStatus {
    call(|| {
        let layers = layers.cloned_if_any()?;
        terrain.change(|terrain| terrain.set_layers(layers))
    })
}

/// Overwrites its map's texels from a column and a row on, with some of the same kind.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_terrain_replace_layers(
    terrain: SastrugiTerrain,
    column: u32,
    row: u32,
    rectangle: SastrugiLayerMap,
) -> SastrugiStatus {
    call(|| {
        let rectangle = rectangle.cloned()?;
        terrain.with(|terrain| terrain.replace_layers([column, row], &rectangle))
    })
}

/// All tiles as one model, to save or to use as scenery.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_from_terrain(
    terrain: SastrugiTerrain,
    out: *mut SastrugiModel,
) -> SastrugiStatus {
    give(out, || terrain.with(|terrain| Ok(terrain.model())).map(Handle::new))
}

/// From bytes, row after row: `weights` for each texel, of which 255 stands for 1, or with 0
/// `weights` one tile type for each. `size` is columns and rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_layer_map_from_bytes(
    size: *const u32,
    weights: u32,
    values: *const u8,
    out: *mut SastrugiLayerMap,
) -> SastrugiStatus {
    give(out, || {
        let size = array(size, "size")?;
        let values = grid(&size, weights.max(1), values, "values")?.into();
        Ok(Handle::new(match weights {
            0 => LayerMap::from_types(size, values)?,
            _ => LayerMap::from_weights(size, weights, values)?,
        }))
    })
}

/// From an image. With `holds_types` it is 8-bit grey. Else each of its channels is a weight.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_layer_map_load(
    path: *const c_char,
    holds_types: SastrugiBool,
    out: *mut SastrugiLayerMap,
) -> SastrugiStatus {
    let load = if holds_types != 0 { LayerMap::load_types } else { LayerMap::load_weights };
    give(out, || load(text(path, "path")?).map(Handle::new))
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_layer_map_destroy(map: SastrugiLayerMap) -> SastrugiStatus {
    map.destroy()
}

/// Gives the scene a copy of a terrain, or with none removes it. What it shares with the one before
/// is not uploaded again.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_set_terrain(
    scene: SastrugiScene,
    terrain: SastrugiTerrain,
) -> SastrugiStatus {
    call(|| {
        let terrain = terrain.cloned_if_any()?;
        scene.edit(|scene| scene.set_terrain(terrain))
    })
}

/// A new handle to a copy of the scene's terrain, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_copy_terrain(
    scene: SastrugiScene,
    out: *mut SastrugiTerrain,
) -> SastrugiStatus {
    give(out, || scene.edit(|it| Ok(it.terrain().cloned().map(Handle::new).unwrap_or_default())))
}

/// The instances that show the terrain's tiles, row by row, as picking names them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_terrain_instances(
    scene: SastrugiScene,
    out: *mut *const SastrugiInstanceId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.list("terrain instances", |scene| Ok(ids(scene.terrain_instances())))
    })
}
