//! Models' material variants in the public face of a scene.

use std::collections::BTreeMap;

use sastrugi_geometry::Variant;
use sastrugi_scene::names;

use crate::{Error, ErrorKind, InstanceId, ModelId, Result, Scene, SceneFile, SlotMaterials};

fn stale(what: &str) -> Error {
    Error::new(ErrorKind::StaleHandle, format!("the {what} was removed, or is another scene's"))
}

fn unknown(name: &str, known: &[String]) -> Error {
    names::unknown("variant", name, known.iter().map(String::as_str))
}

impl Scene {
    /// A node's model has those of the whole.
    pub(crate) fn variants_of(&self, id: ModelId) -> Option<&[Variant]> {
        Some(&self.tables.model(self.tables.whole_model(id).unwrap_or(id))?.cooked.variants)
    }

    /// For each slot that variants fill, the one that holds the material of this variant.
    pub(crate) fn variant_slots(&self, id: ModelId, name: &str) -> Result<BTreeMap<u32, u32>> {
        let all = self.variants_of(id).ok_or_else(|| stale("model"))?;
        let found = Variant::filling(all, name).or(name.is_empty().then(BTreeMap::new));
        found.ok_or_else(|| unknown(name, &Variant::names(all)))
    }

    /// The names of a model's material variants, from glTF's `KHR_materials_variants`. `None` when the
    /// handle is stale.
    pub fn model_variants(&self, id: ModelId) -> Option<Vec<String>> {
        self.variants_of(id).map(Variant::names)
    }

    /// The name that [`Self::set_model_variant`] was last given, or `""`.
    pub fn model_variant(&self, id: ModelId) -> &str {
        let whole = self.tables.whole_model(id).unwrap_or(id);
        self.model_origins.get(&whole).map_or("", |origin| &origin.variant)
    }

    /// Copies a variant's materials over the model's own, for all of its instances. With `""` it
    /// looks as its file does without a variant.
    pub fn set_model_variant(&mut self, id: ModelId, name: &str) -> Result<()> {
        for (slot, from) in self.variant_materials(id, name)?.iter() {
            let own = self.model_materials(id).expect("it has variants")[slot as usize];
            let material = self.material(from).expect("its model uses it").clone();
            self.tables.set_material(own, material)?;
        }
        let whole = self.tables.whole_model(id).unwrap_or(id);
        self.model_origins.entry(whole).and_modify(|origin| origin.variant = name.into());
        Ok(())
    }

    /// What makes an instance of the model show a variant, as its `slot_materials`.
    pub fn variant_materials(&self, id: ModelId, name: &str) -> Result<SlotMaterials> {
        let (own, mut slots) =
            (self.model_materials(id).unwrap_or_default(), SlotMaterials::default());
        for (slot, from) in self.variant_slots(id, name)? {
            slots.set(slot, Some(own[from as usize]));
        }
        Ok(slots)
    }

    /// Lays [`Self::variant_materials`] over an instance's `slot_materials`.
    pub fn set_instance_variant(&mut self, id: InstanceId, name: &str) -> Result<()> {
        let model = self.instance(id).ok_or_else(|| stale("instance"))?.model;
        let slots = self.variant_materials(model, name)?;
        self.edit_instance(id, |instance| {
            slots.iter().for_each(|(slot, own)| instance.slot_materials.set(slot, Some(own)));
        })
    }
}

impl SceneFile {
    /// Calls [`Scene::set_model_variant`] for every model that has this variant. It fails if none has.
    pub fn set_variant(&mut self, name: &str) -> Result<()> {
        let of_model = |id| (id, self.scene.model_variants(id).unwrap_or_default());
        let all = Vec::from_iter(self.scene.models().map(of_model));
        let having = Vec::from_iter(all.iter().filter(|it| it.1.iter().any(|own| own == name)));
        if having.is_empty() {
            return Err(unknown(name, &Vec::from_iter(all.iter().flat_map(|it| it.1.clone()))));
        }
        having.into_iter().try_for_each(|&(id, _)| self.scene.set_model_variant(id, name))
    }
}
