//! The `variant` of an instance or a scatter, and its `materials`: `{ Paint = "red" }`.

use sastrugi_scene::names;

use super::SceneFile;
use super::node::{Node, Table};
use crate::{Instance, Result};

/// A key is the name of a material of the instance's model, or else the number of a slot.
pub(super) fn read(table: &Table, instance: &mut Instance, file: &SceneFile) -> Result<()> {
    let entries = table.entries_of("materials")?;
    if table.get("materials").or(table.get("variant")).is_none() {
        return Ok(());
    }
    let own = file.scene.model_materials(instance.model).unwrap_or_default();
    let own = Vec::from_iter(own.iter().filter_map(|&id| Some(&*file.scene.material(id)?.name)));
    let of_variant = |node: Node| {
        file.scene.variant_materials(instance.model, node.text()?).map_err(|it| node.place(it))
    };
    instance.slot_materials = table.read("variant", of_variant)?.unwrap_or_default();
    for entry in entries {
        let (name, known) = (entry.text()?, file.materials.keys().map(String::as_str));
        let found = file.materials.get(name).ok_or_else(|| names::unknown("material", name, known));
        let material = found.map_err(|error| entry.place(error))?[0];
        let mut slots = Vec::from_iter((0..own.len()).filter(|&slot| own[slot] == entry.key));
        if slots.is_empty() {
            let unknown = || names::unknown("material of the model:", entry.key, own.clone());
            let number = entry.key.parse().ok().filter(|&slot| slot < own.len());
            slots.push(number.ok_or_else(|| entry.place(unknown()))?);
        }
        slots.into_iter().for_each(|slot| instance.slot_materials.set(slot as u32, Some(material)));
    }
    Ok(())
}
