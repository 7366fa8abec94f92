//! `[terrain]`.

use super::materials::MaterialReader;
use super::node::Node;
use super::{SceneFile, changes, nodes, scatter, tracks};
use crate::{
    HeightEncoding, Heightmap, HeightmapOptions, LayerMap, Loader, Result, TerrainOptions,
};

const KEYS: [&str; 13] = [
    "changes",
    "heightmap",
    "encoding",
    "no_data",
    "spacing",
    "height_scale",
    "max_error",
    "tile_size",
    "position",
    "material",
    "virtual_texture",
    "types",
    "weights",
];

pub(super) fn add(
    node: Node,
    loader: &Loader,
    materials: &MaterialReader,
    file: &mut SceneFile,
) -> Result<()> {
    let table = node.table(&KEYS)?;
    let defaults = TerrainOptions::default();
    let options = TerrainOptions {
        spacing: table.read("spacing", Node::number)?.unwrap_or(defaults.spacing),
        height_scale: table.read("height_scale", Node::number)?.unwrap_or(defaults.height_scale),
        max_error: table.read("max_error", Node::number)?.unwrap_or(defaults.max_error),
        tile_size: table.read("tile_size", |node| node.whole(8, 1024))?.map(|cells| cells as u32),
    };
    let position = table.read("position", tracks::position)?.unwrap_or_default();
    let material = table.read("material", |node| materials.find(node))?;
    let material = material.map(|found| file.materials[found.key][0]);
    let layers = match (table.get("types"), table.get("weights")) {
        (Some(_), Some(second)) => {
            return Err(second.invalid("a terrain has `types` or `weights`, not both"));
        }
        (Some(node), None) => Some(file.load_named(node, LayerMap::load_types)?),
        (None, Some(node)) => Some(scatter::weights(node, file)?),
        (None, None) => None,
    };
    let mut reading = HeightmapOptions::default();
    reading.encoding = table.read("encoding", |node| node.choice(&HeightEncoding::NAMED))?;
    reading.no_data =
        table.read("no_data", |node| node.any_number().ok_or_else(|| node.must_be("a number")))?;
    reading.keep_spacing = table.get("spacing").is_none();
    let heightmap =
        file.load_named(table.require("heightmap")?, |path| Heightmap::load_with(path, &reading))?;
    file.warnings.extend_from_slice(heightmap.warnings());

    let mut terrain = loader.terrain(&heightmap, &options).map_err(|error| table.place(error))?;
    (terrain.position, terrain.material) = (position, material);
    terrain.virtual_texture = table.read("virtual_texture", Node::flag)?.unwrap_or_default();
    terrain.set_layers(layers);
    file.scene.set_terrain(Some(terrain)).map_err(|error| table.place(error))?;
    let tiles = file.scene.terrain_instances().to_vec();
    changes::read(
        &table,
        "tile",
        |node, _| Ok(Some(tiles[nodes::number(node, tiles.len(), "tiles")?])),
        file,
    )
}
