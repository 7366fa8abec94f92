//! Instances that are stated one by one inside other tables: a scatter's `prototypes`, and the
//! `changes` to its copies or to a terrain's tiles.

use glam::Vec4;

use super::node::{Node, Table};
use super::{SceneFile, instances, tracks};
use crate::{Instance, InstanceId, Result};

const KEYS: [&str; 11] = [
    "model",
    "material",
    "materials",
    "variant",
    "position",
    "rotation",
    "scale",
    "data",
    "deforms_snow",
    "wind_strength",
    "wind_phase",
];
const CHANGE_KEYS: [&str; 4] = ["removed", "name", "host_id", "lights"];

fn lay_over(table: &Table, mut instance: Instance, file: &SceneFile) -> Result<Instance> {
    instances::read_looks(table, &mut instance, file)?;
    for &entry in &table.entries {
        match entry.key {
            "position" => instance.transform.position = tracks::position(entry)?,
            "rotation" => instance.transform.rotation = instances::rotation(entry)?.quat(),
            "scale" => instance.transform.scale = instances::scale(entry)?.as_vec3(),
            "data" => instance.data = entry.array(Node::float).map(Vec4::from)?,
            _ => {}
        }
    }
    Ok(instance)
}

pub(super) fn read_prototype(node: Node, file: &SceneFile) -> Result<Instance> {
    let table = node.table(&[&KEYS[..], &instances::SWITCH_KEYS].concat())?;
    let model = instances::find(table.require("model")?, "model", &file.models)?;
    lay_over(&table, Instance::new(*model), file)
}

/// Each change has the key `which`, and `find` gives the instance that it names, if that exists now.
pub(super) fn read(
    owner: &Table,
    which: &str,
    find: impl Fn(Node, &SceneFile) -> Result<Option<InstanceId>>,
    file: &mut SceneFile,
) -> Result<()> {
    let keys = [&[which][..], &KEYS, &CHANGE_KEYS, &instances::SWITCH_KEYS].concat();
    for node in owner.read("changes", |node| node.items("an array of tables"))?.unwrap_or_default()
    {
        let table = node.table(&keys)?;
        let found = find(table.require(which)?, file)?;
        let Some((id, old)) = found.and_then(|id| Some((id, file.scene.instance(id)?))) else {
            continue;
        };
        let new = lay_over(&table, old.clone(), file)?;
        file.scene.edit_instance(id, |old| *old = new).map_err(|error| table.place(error))?;
        instances::read_extras(&table, &[id], file)?;
        if table.read("removed", Node::flag)? == Some(true) {
            file.scene.remove_instance(id)?;
        }
    }
    Ok(())
}
