//! `[[zones]]`.

use std::collections::{BTreeSet, HashMap};

use sastrugi_scene::names;

use super::SceneFile;
use super::materials::MaterialReader;
use super::node::Node;
use crate::building::{Zone, ZoneInstances};
use crate::{Instance, Loader, Model, ModelId, Result, Scene};

const KEYS: [&str; 4] = ["path", "models", "material", "materials"];
/// In `materials`, all that have no entry of their own.
const OTHERS: &str = "*";

pub(super) fn add(
    node: Node,
    loader: &Loader,
    materials: &mut MaterialReader,
    file: &mut SceneFile,
) -> Result<()> {
    let table = node.table(&KEYS)?;
    let path = table.require("path")?;
    let zone = Zone::load(path.path()?).map_err(|error| path.place(error))?;
    let loader = loader.for_zone(&zone);
    file.files.extend_from_slice(zone.files());
    file.warnings.extend_from_slice(zone.warnings());

    let material = table.read("material", |node| materials.find(node))?;
    let material = material.map(|found| file.materials[found.key][0]);
    let stand_ins = read_models(table.entries_of("models")?, &zone, file)?;
    let overlays = table.entries_of("materials")?;
    let tables = overlays.iter().map(|&own| Ok((own.key, materials.find(own)?)));
    let tables = tables.collect::<Result<HashMap<_, _>>>()?;

    let (mut models, mut own_names) = (HashMap::new(), BTreeSet::new());
    let mut own_ids = Vec::new();
    let mut added = |model: &Model, id: ModelId, scene: &mut Scene| {
        file.warnings.extend(model.info().warnings);
        file.files.extend_from_slice(&model.files);
        let ids = scene.model_materials(id).unwrap_or_default().to_vec();
        for (own, id) in model.materials().iter().zip(ids) {
            own_names.insert(own.name.clone());
            own_ids.push(id);
            if let Some(&table) = tables.get(own.name.as_str()).or(tables.get(OTHERS)) {
                let merged = materials.lay_over(table, own.clone(), &mut file.files)?;
                scene.edit_material(id, |material| *material = merged)?;
                file.materials.entry(table.key.into()).or_default().push(id);
            }
        }
        Ok(())
    };
    let instances = ZoneInstances::new(&zone, &mut file.scene, |piece, scene| {
        let model = match stand_ins.get(piece.name.as_str()) {
            Some(&model) => Some(model),
            None => loader.piece_model(piece, scene, &mut models, &mut added)?,
        };
        Ok(model.map(Instance::new).map(|mut instance| {
            instance.material = material;
            instance
        }))
    });
    let instances = instances.map_err(|error| path.place(error))?;

    if let Some(odd) = overlays.iter().find(|own| own.key != OTHERS && !own_names.contains(own.key))
    {
        let known = own_names.iter().map(String::as_str);
        return Err(odd.place(names::unknown("material of the zone's models:", odd.key, known)));
    }
    if models.is_empty() && stand_ins.is_empty() {
        let place = path.location();
        file.warnings.push(format!("{place}: none of this zone's pieces has a model to draw"));
    }
    file.zones.push((zone, instances));
    file.zone_materials.push(own_ids);
    Ok(())
}

/// Each `piece = "model"`.
fn read_models<'a>(
    entries: Vec<Node<'a>>,
    zone: &Zone,
    file: &SceneFile,
) -> Result<HashMap<&'a str, ModelId>> {
    let read = |entry: Node<'a>| {
        let pieces = || zone.pieces().iter().map(|piece| piece.name.as_str());
        if pieces().all(|name| name != entry.key) {
            return Err(entry.place(names::unknown("piece", entry.key, pieces())));
        }
        let (name, known) = (entry.text()?, file.models.keys().map(String::as_str));
        let model = file.models.get(name).ok_or_else(|| names::unknown("model", name, known));
        Ok((entry.key, *model.map_err(|error| entry.place(error))?))
    };
    entries.into_iter().map(read).collect()
}
