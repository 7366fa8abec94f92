//! The `[[instances]]` that name a `node` of an earlier one.

use std::collections::HashMap;

use sastrugi_scene::names;

use super::node::{Node, Table};
use crate::{InstanceId, ModelNode, Result, Scene};

/// The entries so far that have each `name`.
pub(super) type EntryNames<'a> = HashMap<&'a str, Vec<usize>>;

#[derive(Clone, Copy)]
pub(super) struct NodeEntry<'a> {
    /// The number of the entry that it is a node of.
    pub of: usize,
    node: Node<'a>,
}

/// The number of one of `count` things, counted from 0.
pub(super) fn number(node: Node, count: usize, things: &str) -> Result<usize> {
    let number = node.whole(0, u32::MAX.into())? as usize;
    match number < count {
        true => Ok(number),
        false => Err(node.must_be(format!("the number of one of the {count} {things}, from 0"))),
    }
}

impl<'a> NodeEntry<'a> {
    /// `None` for an entry that places a model. `earlier` entries precede it.
    pub fn read(table: &Table<'a>, earlier: usize, named: &EntryNames) -> Result<Option<Self>> {
        if table.get("node").or(table.get("of")).or(table.get("removed")).is_none() {
            return Ok(None);
        }
        let (node, owner) = (table.require("node")?, table.require("of")?);
        if let Some(grid) = table.get("grid") {
            return Err(
                grid.invalid("a node has no `grid`: each copy of its instance has one node")
            );
        }
        let Some(name) = owner.value.as_str() else {
            return Ok(Some(Self { of: number(owner, earlier, "earlier instances")?, node }));
        };
        match named.get(name).map(Vec::as_slice) {
            Some(&[of]) => Ok(Some(Self { of, node })),
            Some(all) => {
                Err(owner.must_be(format!("the name of one entry; {} have it", all.len())))
            }
            None => {
                Err(owner.place(names::unknown("earlier instance", name, named.keys().copied())))
            }
        }
    }

    /// Splits each of the `owners`, and returns this node of it.
    pub fn find(self, owners: &[InstanceId], scene: &mut Scene) -> Result<Vec<InstanceId>> {
        let place = |error| self.node.place(error);
        let find = |&owner: &InstanceId| {
            scene.split_instance(owner).map_err(place)?;
            let nodes = scene.tables.split_nodes(owner);
            let index = match self.node.value.as_str() {
                Some(path) => ModelNode::find(nodes, path).map_err(place)?,
                None => number(self.node, nodes.len(), "nodes")?,
            };
            Ok(scene.instance_nodes(owner)[index])
        };
        owners.iter().map(find).collect()
    }
}
