//! The Materials tab: models' variants, and one material's parameters and factors.

use std::collections::BTreeSet;

use egui::SliderClamping::Edits;
use egui::{ComboBox, Slider, Ui};
use sastrugi::internal::{FACTORS, Factor, FactorKind, TEXTURE_SLOTS, factor_index, slot_index};
use sastrugi::{AlphaMode, Material, MaterialId, Param, Scene};

use super::widgets::{self, fact, heading};
use crate::Content;
use crate::app::App;
use crate::document::{MaterialName, Place, Value, factor, materials};

pub fn show(ui: &mut Ui, app: &mut App) {
    variants(ui, app);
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
        factor_row(ui, app, Place::Factor(name.clone(), row.key), row, value);
    }

    let slots = TEXTURE_SLOTS.iter().zip(material.standard_textures());
    let slots = Vec::from_iter(slots.filter_map(|(slot, texture)| Some((slot.key, texture?))));
    if !slots.is_empty() {
        heading(ui, "Textures");
    }
    for (key, slot) in slots {
        let [width, height, _] = slot.texture.size();
        widgets::row(ui, key.trim_end_matches("_texture"), |ui| {
            ui.label(format!("{width} × {height}")).on_hover_text(slot.texture.name());
        });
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

/// A row for each model that has any.
fn variants(ui: &mut Ui, app: &mut App) {
    let Some(Content { file, .. }) = &app.document.content else { return };
    let rows = file.models.iter().filter_map(|(model, &id)| {
        let names = file.scene.model_variants(id).filter(|names| !names.is_empty())?;
        Some((model.clone(), file.scene.model_variant(id).to_owned(), names))
    });
    let rows = Vec::from_iter(rows);
    if !rows.is_empty() {
        heading(ui, "Variants");
    }
    for (model, shown, names) in rows {
        let names = [""].into_iter().chain(names.iter().map(String::as_str));
        choice(ui, app, Place::Variant(model.clone()), &model, &shown, names);
    }
}

fn choice<'a>(
    ui: &mut Ui,
    app: &mut App,
    place: Place,
    label: &str,
    chosen: &str,
    words: impl Iterator<Item = &'a str>,
) {
    let text = |word: &str| if word.is_empty() { "none" } else { word }.to_owned();
    widgets::editable(ui, app, place, [label, ""], |ui| {
        let combo = ComboBox::from_id_salt("choice").width(ui.available_width()).truncate();
        let mut picked = None;
        combo.selected_text(text(chosen)).show_ui(ui, |ui| {
            for word in words {
                if ui.selectable_label(word == chosen, text(word)).clicked() {
                    picked = Some(Value::Text(word.into()));
                }
            }
        });
        picked
    });
}

fn factor_row(ui: &mut Ui, app: &mut App, place: Place, row: &Factor, value: Value) {
    match (value, row.kind) {
        (Value::Text(word), FactorKind::Choice(words)) => {
            choice(ui, app, place, row.key, &word, words.iter().copied());
        }
        (Value::Param(Param::Vec4(old)), _) => {
            let changed = |new| (new != old).then_some(Value::Param(Param::Vec4(new)));
            let (mut color, mut alpha) = (old.truncate(), old.w);
            widgets::editable(ui, app, place.clone(), [row.key, ""], |ui| {
                widgets::color(ui, &mut color);
                changed(color.extend(old.w))
            });
            ui.push_id("alpha", |ui| {
                widgets::editable(ui, app, place, ["alpha", ""], |ui| {
                    widgets::slider(ui, Slider::new(&mut alpha, 0.0..=1.0).clamping(Edits));
                    changed(old.with_w(alpha))
                });
            });
        }
        (Value::Param(value), kind) => {
            let range = matches!(kind, FactorKind::Number(..)).then_some(row.slider);
            widgets::param(ui, app, place, row.key, &value, range);
        }
        _ => {}
    }
}

/// It visits every instance, so it runs only when a list is needed.
fn used(scene: &Scene) -> BTreeSet<MaterialId> {
    let (mut used, mut models) = (BTreeSet::new(), BTreeSet::new());
    for (_, instance) in scene.instances() {
        used.extend(instance.slot_materials.iter().map(|(_, material)| material));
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
