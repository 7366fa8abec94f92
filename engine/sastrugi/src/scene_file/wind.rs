//! `[wind]`, and a model's `wind`.

use super::node::Node;
use crate::{BranchSource, Result, Scene, Wind, WindBake};

pub(super) fn read(node: Node, scene: &mut Scene) -> Result<()> {
    let (table, mut wind) = (node.table(&["direction", "strength"])?, Wind::default());
    let direction = table.read("direction", |node| node.array(Node::float))?;
    wind.direction = direction.map_or(wind.direction, Into::into);
    wind.strength = table.read("strength", Node::float)?.unwrap_or(wind.strength);
    scene.set_wind(wind).map_err(|error| table.place(error))
}

/// `true`, `false`, or a table of options.
pub(super) fn read_bake(node: Node) -> Result<Option<WindBake>> {
    let mut bake = WindBake::default();
    if !node.value.is_table() {
        return Ok(node.flag()?.then_some(bake));
    }
    let table = node.table(&["source", "max_branches", "flexibility", "seconds"])?;
    for &entry in &table.entries {
        match entry.key {
            "source" => bake.source = entry.choice(&BranchSource::NAMES)?,
            "max_branches" => bake.max_branches = entry.whole(0, u32::MAX.into())? as u32,
            "flexibility" => bake.flexibility = entry.float()?,
            _ => bake.seconds = entry.float()?,
        }
    }
    bake.check().map_err(|error| table.place(error))?;
    Ok(Some(bake))
}
