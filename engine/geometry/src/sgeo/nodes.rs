//! The records of a model's named nodes.

use glam::DAffine3;

use super::fields::{Read, Reader, Writer, check};
use crate::NamedNode;

const NO_PARENT: u32 = u32::MAX;

pub(super) fn write(out: &mut Writer, node: &NamedNode) {
    out.blob(node.name.as_bytes());
    out.u32(node.parent.unwrap_or(NO_PARENT));
    out.f64s(&node.model_from_node.to_cols_array());
    out.list(node.placements.iter().copied(), Writer::u32);
    out.list(node.lights.iter().copied(), Writer::u32);
}

pub(super) fn read(input: &mut Reader, lights: usize) -> Read<Vec<NamedNode>> {
    let nodes = input.list(|input| {
        Ok(NamedNode {
            name: input.text()?,
            parent: Some(input.u32()?).filter(|&parent| parent != NO_PARENT),
            model_from_node: DAffine3::from_cols_array(&input.f64s()?),
            placements: input.list(Reader::u32)?,
            lights: input.list(Reader::u32)?,
        })
    })?;
    let is_in_order = (0..).zip(&nodes).all(|(index, node)| node.parent < Some(index));
    check(is_in_order, "a named node's parent does not come before it")?;
    check_held(nodes.iter().flat_map(|node| &node.lights), lights)?;
    Ok(nodes)
}

/// Each of the nodes' `indices` must name another of `count` placements or lights.
pub(super) fn check_held<'a>(mut indices: impl Iterator<Item = &'a u32>, count: usize) -> Read<()> {
    let mut is_free = vec![true; count];
    let are_own = indices.all(|&index| is_free.get_mut(index as usize).is_some_and(std::mem::take));
    check(are_own, "a named node holds what does not exist, or is another's")
}
