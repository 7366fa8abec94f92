//! The Materials tab: one material's parameters and factors.

use std::collections::BTreeSet;

use egui::{ComboBox, Ui};
use sastrugi::{AlphaMode, Material, MaterialId, Scene};

use super::widgets::{self, fact, heading};
use crate::app::App;
use crate::document::{FACTORS, MaterialName, Place, materials};

pub fn show(ui: &mut Ui, app: &mut App) {
    let Some(content) = &app.document.content else { return };
    let (scene, all) = (&content.file.scene, materials(&content.file));
    let listed = || {
        let used = used(scene);
        // A table that is only laid over other materials shows as those.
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
    let factors = FACTORS.iter().filter(|factor| applies(factor.key, &material));
    widgets::fields(ui, app, factors, &material, |key| Place::Factor(name.clone(), key));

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
fn applies(key: &str, material: &Material) -> bool {
    let defines =
        |hook| material.shader.as_ref().is_some_and(|shader| shader.source.contains(hook));
    match key {
        "normal_scale" => material.normal_texture.is_some(),
        "occlusion_strength" => material.occlusion_texture.is_some(),
        "alpha_cutoff" => material.alpha_mode == AlphaMode::Mask || defines("opacity_mask"),
        "translucency" => material.two_sided,
        "max_offset" => defines("world_position_offset"),
        _ => true,
    }
}
