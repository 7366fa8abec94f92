//! Materials that an instance has in place of single ones of its model.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Error, Instance, MaterialId, Result, Scene};

/// Materials for single slots of a model. A slot is a place in `Model::materials`. Clones share their
/// memory, and an empty one has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SlotMaterials(Option<Arc<BTreeMap<u32, MaterialId>>>);

impl SlotMaterials {
    /// The slot's material, if it has been given one.
    pub fn get(&self, slot: u32) -> Option<MaterialId> {
        self.0.as_ref()?.get(&slot).copied()
    }

    /// Gives a slot a material, or takes that away.
    pub fn set(&mut self, slot: u32, material: Option<MaterialId>) {
        let all = Arc::make_mut(self.0.get_or_insert_default());
        match material {
            Some(material) => all.insert(slot, material),
            None => all.remove(&slot),
        };
        self.0.take_if(|all| all.is_empty());
    }

    /// Each slot that has a material, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, MaterialId)> {
        self.0.iter().flat_map(|all| all.iter()).map(|(&slot, &material)| (slot, material))
    }

    /// Whether no slot has one.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl Instance {
    /// With this material in one slot of its model.
    #[must_use]
    pub fn with_slot_material(mut self, slot: u32, material: MaterialId) -> Self {
        self.slot_materials.set(slot, Some(material));
        self
    }

    /// What a slot is drawn with. `own` are its model's materials.
    pub(crate) fn material_in(&self, slot: usize, own: &[MaterialId]) -> MaterialId {
        self.slot_materials.get(slot as u32).or(self.material).unwrap_or(own[slot])
    }

    /// Those that it names itself.
    pub(crate) fn named_materials(&self) -> impl Iterator<Item = MaterialId> {
        self.material.into_iter().chain(self.slot_materials.iter().map(|(_, material)| material))
    }
}

impl Scene {
    /// Fails unless an instance's model, its materials and their slots exist.
    pub(crate) fn check_uses(&self, instance: &Instance) -> Result<()> {
        self.models.live(instance.model)?;
        instance.named_materials().try_for_each(|id| self.materials.live(id).map(drop))?;
        let count = self.model(instance.model).map_or(0, |model| model.materials.len());
        match instance.slot_materials.iter().find(|&(slot, _)| slot as usize >= count) {
            Some((slot, _)) => Err(Error::invalid(format!(
                "there is no material slot {slot}: the model has {count}, counted from 0"
            ))),
            None => Ok(()),
        }
    }
}
