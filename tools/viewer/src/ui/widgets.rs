//! Rows, editors and figures that the tabs share.

use egui::{
    Align, Button, DragValue, Label, Layout, Response, RichText, Slider, SliderClamping, Ui, vec2,
};
use sastrugi::Param;
use sastrugi::glam::Vec3;

use super::{curve, theme};
use crate::app::App;
use crate::commands::Command;
use crate::document::{Field, Place, Value};

const LABEL_WIDTH: f32 = 112.0;
const ROW_HEIGHT: f32 = 20.0;
const NUMBER_WIDTH: f32 = 60.0;
const SWATCH_WIDTH: f32 = 36.0;

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(9.0);
    let text =
        RichText::new(text.replace('_', " ").to_uppercase()).small().extra_letter_spacing(0.8);
    ui.label(text.color(theme::ACCENT));
}

/// A label, and then `add` in the rest of the width. Returns the label's response.
pub fn row(ui: &mut Ui, label: impl Into<RichText>, add: impl FnOnce(&mut Ui)) -> Response {
    let label = Label::new(label.into()).truncate().sense(egui::Sense::CLICK);
    let layout = Layout::left_to_right(Align::Center);
    let row = ui.allocate_ui_with_layout(vec2(ui.available_width(), ROW_HEIGHT), layout, |ui| {
        let label = ui.allocate_ui_with_layout(vec2(LABEL_WIDTH, ROW_HEIGHT), layout, |ui| {
            ui.set_min_width(LABEL_WIDTH);
            ui.add(label)
        });
        add(ui);
        label.inner
    });
    row.inner
}

/// A row that only informs.
pub fn fact(ui: &mut Ui, label: &str, value: impl Into<String>) {
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        ui.horizontal(|ui| {
            let (place, _) = ui.allocate_exact_size(vec2(LABEL_WIDTH, 15.0), egui::Sense::hover());
            let font = egui::TextStyle::Body.resolve(ui.style());
            ui.painter().text(
                place.left_center(),
                egui::Align2::LEFT_CENTER,
                label,
                font,
                theme::WEAK,
            );
            ui.add(Label::new(value.into()).truncate());
        });
    });
}

/// A row for a value that can be saved. An edited one is marked, and a click on its name reverts it.
pub fn editable(
    ui: &mut Ui,
    app: &mut App,
    place: Place,
    [label, description]: [&str; 2],
    edit: impl FnOnce(&mut Ui) -> Option<Value>,
) {
    let is_edited = app.document.is_edited(&place);
    let label = RichText::new(label).color(if is_edited { theme::EDITED } else { theme::TEXT });
    let mut value = None;
    let response =
        ui.push_id(format!("{place:?}"), |ui| row(ui, label, |ui| value = edit(ui))).inner;
    let hint = if is_edited { "\nEdited. Click to revert." } else { "" };
    let tip = format!("{description}{hint}");
    let response = if tip.is_empty() { response } else { response.on_hover_text(tip.trim()) };
    if response.clicked() {
        let result = app.document.revert(place);
        app.check(result);
    } else if let Some(value) = value {
        app.edit(place, value);
    }
}

pub fn param(
    ui: &mut Ui,
    app: &mut App,
    place: Place,
    name: &str,
    value: &Param,
    range: Option<[f32; 2]>,
) {
    if let Param::Curve(keys) = value {
        let mut keys = keys.clone();
        editable(ui, app, place.clone(), [name, ""], |_| None);
        if ui.push_id(format!("{place:?} curve"), |ui| curve::edit(ui, &mut keys)).inner {
            app.edit(place, Value::Param(Param::Curve(keys)));
        }
        return;
    }
    editable(ui, app, place, [name, ""], |ui| {
        let mut edited = value.clone();
        match &mut edited {
            Param::Float(number) => number_in(ui, number, range.map(|range| range.map(f64::from))),
            Param::Int(number) => number_in(ui, number, range.map(|range| range.map(f64::from))),
            Param::Bool(flag) => drop(ui.checkbox(flag, "")),
            Param::Vec2(vector) => numbers(ui, vector.as_mut(), range),
            Param::Vec3(vector) => numbers(ui, vector.as_mut(), range),
            Param::Vec4(vector) => numbers(ui, vector.as_mut(), range),
            Param::Color(rgb) => color(ui, rgb),
            other => drop(ui.weak(format!("{other:?}"))),
        }
        (edited != *value).then_some(Value::Param(edited))
    });
}

pub fn fields<'a, T: 'a>(
    ui: &mut Ui,
    app: &mut App,
    fields: impl IntoIterator<Item = &'a Field<T>>,
    owner: &T,
    place: impl Fn(&'static str) -> Place,
) {
    for field in fields {
        param(ui, app, place(field.key), field.key, &(field.get)(owner), field.range);
    }
}

/// The range gives a slider its ends, and a typed value may lie beyond them.
fn number_in<N: egui::emath::Numeric>(ui: &mut Ui, value: &mut N, range: Option<[f64; 2]>) {
    if let Some([min, max]) = range {
        return slider(
            ui,
            Slider::new(value, N::from_f64(min)..=N::from_f64(max)).clamping(SliderClamping::Never),
        );
    }
    let speed = if N::INTEGRAL { 0.1 } else { value.to_f64().abs().max(1.0) * 0.005 };
    let drag = DragValue::new(value).speed(speed).custom_formatter(|value, _| short(value));
    ui.add_sized([ui.available_width(), ROW_HEIGHT], drag);
}

/// Fills the rest of the row.
pub fn slider(ui: &mut Ui, slider: Slider) {
    let spacing = ui.available_width() - NUMBER_WIDTH - ui.spacing().item_spacing.x;
    ui.spacing_mut().slider_width = spacing.max(20.0);
    ui.spacing_mut().interact_size.x = NUMBER_WIDTH;
    ui.spacing_mut().button_padding.x = 2.0;
    ui.add(slider.custom_formatter(|value, _| short(value)));
}

/// Fills the rest of the row.
pub fn numbers(ui: &mut Ui, values: &mut [f32], range: Option<[f32; 2]>) {
    let count = values.len() as f32;
    let width = ((ui.available_width() - (count - 1.0) * 3.0) / count).floor();
    let spacing = ui.spacing_mut();
    (spacing.item_spacing.x, spacing.button_padding.x, spacing.interact_size.x) = (3.0, 2.0, width);
    for value in values {
        let speed = f64::from(value.abs().max(1.0)) * 0.004;
        let [min, max] = range.unwrap_or([f32::MIN, f32::MAX]);
        let drag =
            DragValue::new(value).speed(speed).range(min..=max).clamp_existing_to_range(false);
        ui.add(drag.custom_formatter(|value, _| short(value)));
    }
}

/// A swatch and linear components. The swatch keeps the brightness of a colour beyond white.
pub fn color(ui: &mut Ui, color: &mut Vec3) {
    let scale = color.max_element().max(1.0);
    let mut unit = (*color / scale).to_array();
    ui.spacing_mut().interact_size.x = SWATCH_WIDTH;
    if ui.color_edit_button_rgb(&mut unit).changed() {
        *color = (Vec3::from(unit) * scale * 1e4).round() / 1e4;
    }
    numbers(ui, color.as_mut(), Some([0.0, f32::MAX]));
}

/// A button for a command, whose tip names its key.
pub fn button(ui: &mut Ui, app: &mut App, button: Button, command: Command) {
    let mut response = ui.add(button);
    if let Some(binding) = command.binding() {
        let key = ui.ctx().format_shortcut(&binding.shortcut);
        response = response.on_hover_text(format!("{} ({key})", binding.description));
    }
    if response.clicked() {
        app.run(command);
    }
}

/// About three digits, and every one before the point.
pub fn short(value: f64) -> String {
    if value != 0.0 && value.abs() < 1e-3 {
        return format!("{value:.1e}");
    }
    let decimals = (3.0 - value.abs().log10().ceil()).clamp(0.0, 3.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

pub fn count(value: u64) -> String {
    let units = [(1e12, " T"), (1e9, " G"), (1e6, " M"), (1e3, " k")];
    let unit = units.into_iter().find(|(size, _)| value as f64 >= f64::max(*size, 1e4));
    unit.map_or(value.to_string(), |(size, unit)| short(value as f64 / size) + unit)
}

pub fn bytes(value: u64) -> String {
    let (size, unit) = if value < 1 << 20 { (1 << 10, "KiB") } else { (1 << 20, "MiB") };
    format!("{:.1} {unit}", value as f64 / f64::from(size))
}

pub fn milliseconds(value: f64) -> String {
    format!("{value:.*} ms", if value < 100.0 { 2 } else { 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_keep_their_size() {
        let shown = [0.0, 0.25, 1.0, -12.345, 100.0, 1048576.0, 1e-6].map(short);
        assert_eq!(shown, ["0", "0.25", "1", "-12.3", "100", "1048576", "1.0e-6"]);
        assert_eq!([9999, 12_345, 87_141_400_000].map(count), ["9999", "12.3 k", "87.1 G"]);
    }
}
