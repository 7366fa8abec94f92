//! `[models.NAME]`.

use std::collections::{HashMap, HashSet};

use sastrugi_geometry::CookedModel;

use super::Saver;
use super::text::{Fields, Raw, Value, put_changed, word};
use crate::load::ModelFile;
use crate::{BranchSource, CookOptions, Error, Material, ModelId, Result, WindBake};

fn put_options(fields: &mut Fields, options: &CookOptions) {
    let usual = CookOptions::default();
    put_changed!(fields, options, usual, [preserve_area, lock_borders, z_up, grid_step, max_edge]);
    if options.exact_uv_sets != usual.exact_uv_sets {
        let sets = Vec::from_iter((0..4usize).filter(|&set| options.exact_uv_sets[set]));
        fields.put("exact_uv_sets", &sets[..]);
    }
    if let Some(bake) = options.wind {
        let mut table = Fields::of("source", word(&BranchSource::NAMES, bake.source));
        put_changed!(table, bake, WindBake::default(), [max_branches, flexibility, seconds]);
        fields.put("wind", table);
    }
}

/// For each of `names`, itself if that tells it from the others, or else its number. A name that is
/// another's number makes the reader take that for a name, so numbers get zeros in front until none is.
pub(super) fn slot_keys(names: &[&str]) -> Vec<String> {
    let mut counts = HashMap::<&str, usize>::new();
    names.iter().for_each(|name| *counts.entry(name).or_default() += 1);
    let key = |(slot, name): (usize, &&str)| match counts[name] {
        1 => (*name).to_owned(),
        _ => {
            let mut numbers = (1..).map(|width| format!("{slot:0width$}"));
            numbers.find(|it| !counts.contains_key(it.as_str())).expect("the widths have no end")
        }
    };
    names.iter().enumerate().map(key).collect()
}

impl Saver<'_> {
    pub(super) fn model(&mut self, id: ModelId) -> String {
        let scene = self.scene;
        self.models.of(id, || {
            let file = scene.model_origins.get(&id).and_then(|origin| origin.file.as_ref());
            let stem = file.and_then(|file| file.source.path.file_stem()?.to_str());
            let mesh = || Some(&*scene.tables.model(id)?.cooked.meshes.first()?.name);
            stem.or_else(mesh).filter(|name| !name.is_empty()).unwrap_or("model").into()
        })
    }

    /// Names those that a program has added, whether or not they have instances.
    pub(super) fn list_models(&mut self) {
        let tiles = HashSet::<_>::from_iter(self.scene.tables.ground_tiles().map(|tile| tile.0));
        for id in self.scene.models().filter(|id| !tiles.contains(id)) {
            self.model(id);
        }
    }

    /// `None` if it would not load from the new scene.
    fn model_path(&mut self, file: &ModelFile) -> Option<String> {
        let (model, roots) = (&file.source.path, file.roots.for_owner(&self.assets.scene));
        let path = self.assets.name_source(Some(&file.source))?;
        let parts = file.parts.iter();
        if let Some(part) = parts.clone().find(|part| roots.resolve(model, part).is_err()) {
            let part = part.display();
            self.note(format!("{path} cannot read {part} from here, and is saved cooked"));
            return None;
        }
        Some(path)
    }

    /// The model as a file holds it, with its materials.
    fn storable(&self, id: ModelId) -> Result<CookedModel> {
        let tables = &self.scene.tables;
        let cooked = |id| &*tables.model(id).expect("it has been named").cooked;
        let whole = cooked(tables.whole_model(id).unwrap_or(id));
        let (images, variants) = (whole.images.clone(), whole.variants.clone());
        #[cfg(feature = "cook")]
        if let Some(mesh) = tables.dynamic_mesh(id) {
            return crate::dynamic::cook(mesh);
        }
        let model = CookedModel { images, variants, ..cooked(id).clone() };
        model.check_sums().map_err(Error::invalid).map(|()| model)
    }

    pub(super) fn write_models(&mut self, out: &mut String) -> Result<()> {
        let scene = self.scene;
        for id in self.models.in_order.clone() {
            let (name, origin) = (self.model(id), scene.model_origins.get(&id));
            let file = origin.and_then(|origin| origin.file.as_deref());
            let mut fields = Fields::default();
            match file.and_then(|file| self.model_path(file).zip(Some(file))) {
                Some((path, file)) => {
                    fields.put("path", path);
                    put_options(&mut fields, &file.options);
                }
                None => {
                    let model =
                        self.storable(id).map_err(|error| error.at(format!("model `{name}`")))?;
                    fields.put("path", self.assets.add(&name, "sgeo", &|out| model.write(out))?);
                }
            }
            fields.put_unless("dynamic", scene.tables.dynamic_mesh(id).is_some(), false);
            fields.put_unless("light_scale", origin.map_or(1.0, |origin| origin.light_scale), 1.0);

            let whole = scene.tables.model(scene.tables.whole_model(id).unwrap_or(id));
            let whole = whole.expect("it has been named");
            let mut base = Material::of_model(&whole.cooked, &mut Vec::new());
            let variant = scene.model_variant(id);
            fields.put_unless("variant", variant, "");
            for (slot, from) in scene.variant_slots(id, variant)? {
                base[slot as usize] = base[from as usize].clone();
            }
            let keys = slot_keys(&Vec::from_iter(base.iter().map(|material| &*material.name)));
            let mut overlays = Fields::default();
            for ((base, key), &own) in base.iter().zip(keys).zip(&whole.materials) {
                let changed =
                    self.material_over(scene.material(own).expect("its model uses it"), base)?;
                overlays.put_some(&key, (!changed.is_empty()).then(|| Raw(changed.text())));
            }
            fields.write_named("models", &name, out);
            if !overlays.is_empty() {
                overlays.write(
                    &format!("[models.{}.materials]", toml_writer::ToTomlKey::to_toml_key(&name)),
                    out,
                );
            }
        }
        Ok(())
    }
}
