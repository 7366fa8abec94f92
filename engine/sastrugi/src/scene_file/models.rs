//! `[models.NAME]`.

use std::collections::BTreeMap;

use sastrugi_scene::names;

use super::SceneFile;
use super::materials::MaterialReader;
use super::node::{Node, Table};
use crate::{CookOptions, Loader, Result};

const KEYS: [&str; 12] = [
    "path",
    "dynamic",
    "wind",
    "z_up",
    "lock_borders",
    "preserve_area",
    "grid_step",
    "max_edge",
    "exact_uv_sets",
    "variant",
    "materials",
    "light_scale",
];

pub(super) struct ModelEntry<'a> {
    pub name: &'a str,
    table: Table<'a>,
    path: Node<'a>,
    options: CookOptions,
    /// Multiplies the intensity of the model's lights; 0 leaves them out.
    pub light_scale: f32,
    /// Each `OwnName = "material"`, with that material's table. The table may stand there itself.
    overlays: Vec<(Node<'a>, Node<'a>)>,
}

pub(super) fn read<'a>(
    nodes: Vec<Node<'a>>,
    materials: &MaterialReader<'a>,
) -> Result<Vec<ModelEntry<'a>>> {
    let read_one = |node: Node<'a>| {
        let table = node.table(&KEYS)?;
        let mut options = CookOptions {
            preserve_area: table.read("preserve_area", Node::flag)?.unwrap_or(false),
            lock_borders: table.read("lock_borders", Node::flag)?.unwrap_or(false),
            z_up: table.read("z_up", Node::flag)?.unwrap_or(false),
            grid_step: table.read("grid_step", Node::number)?,
            max_edge: table.read("max_edge", Node::float)?,
            wind: table.read("wind", super::wind::read_bake)?.flatten(),
            ..CookOptions::default()
        };
        let sets = table.read("exact_uv_sets", |node| node.items("an array of set numbers"))?;
        if let Some(sets) = sets {
            options.exact_uv_sets = [false; 4];
            for set in sets {
                options.exact_uv_sets[set.whole(0, 3)? as usize] = true;
            }
        }
        let overlays = table.entries_of("materials")?.into_iter();
        let overlays = overlays
            .map(|own| Ok((own, if own.value.is_table() { own } else { materials.find(own)? })))
            .collect::<Result<_>>()?;
        let light_scale = table.read("light_scale", |node| match node.float()? {
            scale @ 0.0.. => Ok(scale),
            _ => Err(node.must_be("at least 0")),
        })?;
        let light_scale = light_scale.unwrap_or(1.0);
        Ok(ModelEntry {
            name: node.key,
            path: table.require("path")?,
            options,
            light_scale,
            overlays,
            table,
        })
    };
    nodes.into_iter().map(read_one).collect()
}

impl ModelEntry<'_> {
    pub fn add(
        &self,
        loader: &Loader,
        materials: &mut MaterialReader,
        file: &mut SceneFile,
    ) -> Result<()> {
        let place = |error| self.path.place(error);
        // If the cook fails because of an option, report the line of that option.
        let place_at_key = |error: crate::Error| {
            let is_named = |key: &Node| error.to_string().contains(&format!("`{}`", key.key));
            self.table.entries.iter().copied().find(is_named).unwrap_or(self.path).place(error)
        };
        let model = loader.model(self.path.path()?, &self.options).map_err(place_at_key)?;
        let id =
            match self.table.read("dynamic", |node| Ok(node.flag()?.then_some(node)))?.flatten() {
                #[cfg(feature = "cook")]
                Some(node) => {
                    file.scene.add_dynamic_copy(&model).map_err(|error| node.place(error))?
                }
                #[cfg(not(feature = "cook"))]
                Some(node) => return Err(node.unavailable()),
                None => file.scene.add_model_lit(&model, self.light_scale).map_err(place)?,
            };
        file.models.insert(self.name.into(), id);
        file.warnings.extend(model.info().warnings);
        file.files.extend_from_slice(&model.files);

        if let Some(node) = self.table.get("variant") {
            file.scene.set_model_variant(id, node.text()?).map_err(|error| node.place(error))?;
        }
        let ids = file.scene.model_materials(id).unwrap_or_default().to_vec();
        let own = Vec::from_iter(ids.iter().filter_map(|&id| file.scene.material(id).cloned()));
        let mut by_name = BTreeMap::<&str, Vec<_>>::new();
        let all = Vec::from_iter(own.iter().zip(ids));
        for &(own, id) in &all {
            by_name.entry(&own.name).or_default().push((own, id));
        }
        for &(entry, table) in &self.overlays {
            let numbered = || all.get(entry.key.parse::<usize>().ok()?).map(std::slice::from_ref);
            let Some(named) = by_name.get(entry.key).map(Vec::as_slice).or_else(numbered) else {
                let what = format!("material of model `{}`:", self.name.escape_debug());
                return Err(entry.place(names::unknown(&what, entry.key, by_name.into_keys())));
            };
            for &(own, id) in named {
                let merged = materials.lay_over(table, own.clone(), &mut file.files)?;
                file.scene.edit_material(id, |material| *material = merged)?;
                if !entry.value.is_table() {
                    file.materials.entry(table.key.into()).or_default().push(id);
                }
            }
        }
        Ok(())
    }
}
