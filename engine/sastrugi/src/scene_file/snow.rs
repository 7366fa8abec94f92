//! `[snow]`.

use super::SceneFile;
use super::materials::MaterialReader;
use super::node::Node;
use super::scatter::area;
use crate::{Result, Snow, Trails};

const KEYS: [&str; 12] = [
    "depth",
    "texel_size",
    "extent",
    "contact_height",
    "rim_height",
    "fill_rate",
    "teleport_distance",
    "area",
    "mask",
    "material",
    "foci",
    "trails",
];

/// To be called after the terrain has been read, which a mask is stretched over.
pub(super) fn read(node: Node, materials: &mut MaterialReader, file: &mut SceneFile) -> Result<()> {
    let table = node.table(&KEYS)?;
    let mut snow = Snow::default();
    for &entry in &table.entries {
        match entry.key {
            "depth" => snow.depth = entry.float()?,
            "texel_size" => snow.texel_size = entry.float()?,
            "extent" => snow.extent = entry.float()?,
            "contact_height" => snow.contact_height = Some(entry.float()?),
            "rim_height" => snow.rim_height = entry.float()?,
            "fill_rate" => snow.fill_rate = entry.float()?,
            "teleport_distance" => snow.teleport_distance = entry.distance()?,
            "area" => snow.area = Some(area(entry)?),
            "mask" => snow.mask = Some(materials.volume_texture(entry, &mut file.files)?.0),
            "material" => snow.material = Some(file.materials[materials.find(entry)?.key][0]),
            _ => {}
        }
    }
    // Shrink the default extent if small texels would exceed the limit.
    if table.get("extent").is_none() {
        snow.extent = snow.extent.min(4096.0 * snow.texel_size);
    }
    file.scene.set_snow(Some(snow)).map_err(|error| table.place(error))?;
    // The file's trails are those of time 0, whenever the first frame is.
    file.scene.tables.set_snow_clock(0.0);
    table.read("foci", |node| {
        let foci = node.items("an array of points")?.into_iter().map(Node::dvec3);
        file.scene.set_snow_foci(&foci.collect::<Result<Vec<_>>>()?).map_err(|e| node.place(e))
    })?;
    table.read("trails", |node| {
        let trails = file.load_named(node, Trails::load)?;
        file.scene.set_trails(trails).map_err(|error| node.place(error))
    })?;
    Ok(())
}
