//! The Settings tab. Its rows come from the table of keys, so a new setting needs nothing here.

use egui::{ComboBox, Slider, SliderClamping, Ui};
use sastrugi::{SettingInfo, SettingKind, Settings};

use super::widgets::{self, heading, row};
use crate::app::App;
use crate::document::{Place, Value};

/// A range that ends above this gets a logarithmic slider.
const WIDE_RANGE: f64 = 64.0;
const RESOLUTIONS: [(&str, Option<u32>); 4] =
    [("smaller while moving", None), ("full", Some(1)), ("half", Some(2)), ("quarter", Some(4))];

pub fn show(ui: &mut Ui, app: &mut App) {
    window(ui, app);
    let settings = app.document.settings();
    let split = |info: &SettingInfo| info.key.split_once('.').unwrap_or(("picture", info.key));
    let mut list: Vec<_> = Settings::list().iter().collect();
    list.sort_by_key(|info| info.key.contains('.'));
    for branch in list.chunk_by(|a, b| split(a).0 == split(b).0) {
        heading(ui, split(branch[0]).0);
        for info in branch {
            let Ok(text) = settings.get(info.key) else { continue };
            let tip = format!("{}\n{}", info.key, info.description);
            widgets::editable(ui, app, Place::Setting(info.key), [split(info).1, &tip], |ui| {
                edit(ui, info.kind, &text).filter(|edited| *edited != text).map(Value::Text)
            });
        }
    }
}

fn window(ui: &mut Ui, app: &mut App) {
    heading(ui, "Window");
    row(ui, "resolution", |ui| {
        let divisor = &mut app.pacing.fixed_divisor;
        let shown =
            RESOLUTIONS.iter().find(|(_, value)| value == divisor).map_or("", |(name, _)| name);
        ComboBox::from_id_salt("resolution")
            .width(ui.available_width())
            .selected_text(shown)
            .show_ui(ui, |ui| {
                for (name, value) in RESOLUTIONS {
                    ui.selectable_value(divisor, value, name);
                }
            });
    })
    .on_hover_text("By default a moving picture is drawn smaller only where a frame is slow.");
    row(ui, "vsync", |ui| drop(ui.checkbox(&mut app.vsync, "")));
}

fn edit(ui: &mut Ui, kind: SettingKind, text: &str) -> Option<String> {
    match kind {
        SettingKind::Bool => {
            let mut flag = text == "true";
            ui.checkbox(&mut flag, "");
            Some(flag.to_string())
        }
        SettingKind::Int(min, max) => number(ui, text, min, max),
        SettingKind::Float(min, max) => number(ui, text, min, max),
        SettingKind::Choice(words) => {
            let mut chosen = text;
            ComboBox::from_id_salt("choice")
                .width(ui.available_width())
                .selected_text(text)
                .show_ui(ui, |ui| {
                    for word in words {
                        ui.selectable_value(&mut chosen, word, *word);
                    }
                });
            Some(chosen.to_owned())
        }
        _ => {
            ui.weak(text);
            None
        }
    }
}

fn number<N>(ui: &mut Ui, text: &str, min: N, max: N) -> Option<String>
where
    N: egui::emath::Numeric + std::str::FromStr + ToString,
{
    let mut value = text.parse().ok()?;
    let slider = Slider::new(&mut value, min..=max).clamping(SliderClamping::Edits);
    let smallest = if N::INTEGRAL { 1.0 } else { 0.05 };
    widgets::slider(ui, slider.logarithmic(max.to_f64() > WIDE_RANGE).smallest_positive(smallest));
    Some(value.to_string())
}
