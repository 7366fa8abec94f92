//! The Materials tab: one material's parameters and factors.

use std::collections::BTreeSet;

use egui::{ComboBox, Ui};
use sastrugi::internal::{FACTORS, Factor, FactorKind, factor_index, slot_index};
use sastrugi::{AlphaMode, Material, MaterialId, Scene};

use super::widgets::{self, fact, heading};
use crate::app::App;
use crate::document::{MaterialName, Place, factor, materials};

pub fn show(ui: &mut Ui, app: &mut App) {
    let Some(content) = &app.document.content else { return };
    let (scene, all) = (&content.file.scene, materials(&content.file));
    let listed = || {
        let used = used(scene);
        // A table that only overrides other materials is listed through those materials.
        let stands_alone = |name: &String| content.file.materials[name].len() == 1;
        all.iter().filter(move |(name, ids)| {
            matches!(name, MaterialName::Table(name) if stands_alone(name))
                || ids.iter().any(|id| used.contains(id))
        })
    };
    if app.material.as_ref().is_none_or(|name| !all.contains_key(name)) {
        app.material = listed().next().map(|(name, _)| name.clone());
    }
    let material_of = |name: &MaterialName| scene.material(*all.get(name)?.last()?);
    let label =
        |name: &MaterialName| match (name, material_of(name).map_or("", |material| &material.name))
        {
            (MaterialName::Table(name), _) => name.clone(),
            (MaterialName::OfModel { model, .. }, "") => format!("{model}'s own"),
            (MaterialName::OfModel { model, .. }, own) => format!("{own}  ({model})"),
            (MaterialName::OfZone { zone, .. }, own) => format!("{own}  (zone {})", zone + 1),
            (MaterialName::Index(index), "") => format!("material {index}"),
            (MaterialName::Index(_), own) => own.to_owned(),
        };
    ui.add_space(9.0);
    let Some((name, material)) =
        app.material.clone().and_then(|name| Some((name.clone(), material_of(&name)?.clone())))
    else {
        ui.weak("No material is in use.");
        return;
    };
    let combo = ComboBox::from_id_salt("material").width(ui.available_width()).truncate();
    combo.selected_text(label(&name)).show_ui(ui, |ui| {
        for (name, _) in listed() {
            ui.selectable_value(&mut app.material, Some(name.clone()), label(name));
        }
    });

    if !material.params.is_empty() {
        heading(ui, "Parameters");
    }
    for (key, value) in &material.params {
        let range = material.param_ranges.get(key).copied();
        widgets::param(ui, app, Place::Param(name.clone(), key.clone()), key, value, range);
    }
    heading(ui, "Surface");
    for row in FACTORS.iter().filter(|row| applies(row, &material)) {
        let Some(value) = factor(&material, row.key) else { continue };
        let range = matches!(row.kind, FactorKind::Number(..)).then_some(row.slider);
        widgets::param(ui, app, Place::Factor(name.clone(), row.key), row.key, &value, range);
    }

    if let Some(shader) = &material.shader {
        heading(ui, "Hooks");
        fact(ui, "shader", shader.name.rsplit(std::path::is_separator).next().unwrap_or_default());
        for (name, texture) in &material.textures {
            let sides =
                texture.size().into_iter().filter(|&side| side > 1).map(|side| side.to_string());
            fact(ui, name, sides.collect::<Vec<_>>().join(" × "));
        }
    }
}

/// It visits every instance, so it runs only when a list is needed.
fn used(scene: &Scene) -> BTreeSet<MaterialId> {
    let (mut used, mut models) = (BTreeSet::new(), BTreeSet::new());
    for (_, instance) in scene.instances() {
        match instance.material {
            Some(material) => used.insert(material),
            None => models.insert(instance.model),
        };
    }
    used.extend(models.into_iter().filter_map(|model| scene.model_materials(model)).flatten());
    used.extend(scene.volumes().filter_map(|(_, volume)| volume.material));
    used.extend(scene.snow().and_then(|snow| snow.material));
    used
}

/// Whether a factor can change how this material looks.
fn applies(factor: &Factor, material: &Material) -> bool {
    let defines =
        |hook| material.shader.as_ref().is_some_and(|shader| shader.source.contains(hook));
    let is_set = |key| match factor_index(key) {
        Some(at) => material.factors()[at] != Material::default().factors()[at],
        None => slot_index(key).is_some_and(|at| material.standard_textures()[at].is_some()),
    };
    match factor.key {
        "alpha_cutoff" => material.alpha_mode == AlphaMode::Mask || defines("opacity_mask"),
        "max_offset" => defines("world_position_offset"),
        _ => factor.needs.is_none_or(is_set),
    }
}
