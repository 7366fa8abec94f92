//! Named sets of materials for one model, as `KHR_materials_variants` has them.

use std::collections::BTreeMap;

/// Materials that take the place of some of those that a model's triangles name, its slots.
///
/// A model has no variants, or first one without a name, which fills every slot that any other does
/// with a copy of that slot's own material. No variant's material is itself such a slot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    /// Unique within the model.
    pub name: String,
    /// The material for each slot. Both are indices into the model's materials.
    pub materials: BTreeMap<u32, u32>,
}

impl Variant {
    /// What the variant of this name puts into each slot that any of `all` fills.
    pub fn filling(all: &[Self], name: &str) -> Option<BTreeMap<u32, u32>> {
        let chosen = all.iter().find(|variant| variant.name == name)?;
        let mut materials = all[0].materials.clone();
        materials.extend(&chosen.materials);
        Some(materials)
    }

    /// The names that the model's file gives.
    pub fn names(all: &[Self]) -> Vec<String> {
        all.iter().skip(1).map(|variant| variant.name.clone()).collect()
    }
}
