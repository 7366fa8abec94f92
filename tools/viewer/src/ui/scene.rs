//! The Scene tab: the program's own panel, the selection, the camera, light and parameters.

use egui::{Button, DragValue, Label, RichText, Slider, SliderClamping, Ui};
use sastrugi::glam::{DVec3, Vec3};
use sastrugi::{Param, Projection};

use super::theme;
use super::widgets::{self, button, count, fact, heading, row, short};
use crate::app::App;
use crate::commands::{Command, Tab};
use crate::document::{InstanceName, Part, Place, SKY, SUN, Value};

pub fn show(ui: &mut Ui, app: &mut App) {
    let Some(content) = &app.document.content else { return };
    let scene = &content.file.scene;
    let (sun, sky, params) = (scene.shining_sun(), scene.sky(), scene.params().clone());
    if content.behavior.is_some() {
        heading(ui, &app.document.source.name());
        ui.scope(|ui| {
            ui.spacing_mut().slider_width = 150.0;
            app.behave(|behavior, scene, time| behavior.panel(ui, scene, time));
        });
    }
    selection(ui, app);
    if !params.is_empty() {
        heading(ui, "Parameters");
    }
    for (name, value) in &params {
        widgets::param(ui, app, Place::SceneParam(name.clone()), name, value, None);
    }
    heading(ui, "Sun");
    sun_direction(ui, app, sun.direction);
    widgets::fields(ui, app, SUN.iter().filter(|field| field.key != "direction"), &sun, Place::Sun);
    heading(ui, "Sky");
    let fields = SKY.iter().filter(|field| field.key != "rotation" || sky.environment.is_some());
    widgets::fields(ui, app, fields, &sky, Place::Sky);
    camera(ui, app);
    contents(ui, app);
}

fn triple(vector: DVec3) -> String {
    vector.to_array().map(|value| format!("{value:.2}")).join(",  ")
}

fn selection(ui: &mut Ui, app: &mut App) {
    heading(ui, "Selection");
    let file = app.document.content.as_ref().map(|content| &content.file);
    let chosen = file
        .zip(app.selection)
        .and_then(|(file, pick)| Some((file, pick, file.scene.instance(pick.instance)?)));
    let Some((file, pick, instance)) = chosen else {
        ui.weak("Click an instance in the picture.");
        return;
    };
    let entry = file.instances.iter().position(|copies| copies.contains(&pick.instance));
    let entry =
        entry.map_or(String::new(), |entry| format!(", from the file's entry {}", entry + 1));
    fact(ui, "instance", format!("{}{entry}", pick.instance.index()));
    if let Some(name) = file.scene.instance_name(pick.instance).filter(|name| !name.is_empty()) {
        fact(ui, "name", name);
    }
    if let Some((name, _)) = file.models.iter().find(|(_, id)| **id == instance.model) {
        fact(ui, "model", name);
    }
    if let Some(material) =
        file.scene.material(pick.material).filter(|material| !material.name.is_empty())
    {
        fact(ui, "material", &material.name);
    }
    let size = file.scene.instance_bounds(pick.instance).map_or(DVec3::ONE, |[min, max]| max - min);
    fact(ui, "size", triple(size));
    fact(ui, "data", instance.data.to_array().map(|value| short(value.into())).join(",  "));
    fact(ui, "evaluate_offset", instance.evaluate_offset.to_string());
    match InstanceName::of(file, pick.instance) {
        Some(name) => pose(ui, app, name, size.max_element()),
        None => fact(ui, "position", triple(instance.transform.position)),
    }
    row(ui, "", |ui| {
        button(ui, app, Button::new("Frame"), Command::Frame);
        button(ui, app, Button::new("Edit material"), Command::Show(Tab::Materials));
    });
}

fn pose(ui: &mut Ui, app: &mut App, name: InstanceName, size: f64) {
    for (part, speed) in
        [(Part::Position, size / 100.0), (Part::Rotation, 0.5), (Part::Scale, 0.01)]
    {
        let place = Place::Pose(name, part);
        let Some(Value::Vector(old)) = app.document.value(&place) else { continue };
        widgets::editable(
            ui,
            app,
            place,
            [part.key(), "Relative to its parent, if it has one."],
            |ui| {
                let mut new = old;
                let width = (ui.available_width() - 2.0 * ui.spacing().item_spacing.x) / 3.0;
                for value in new.as_mut() {
                    ui.add_sized(
                        [width, ui.spacing().interact_size.y],
                        DragValue::new(value).speed(speed),
                    );
                }
                (new != old).then_some(Value::Vector(new))
            },
        );
    }
}

/// The direction as the sun's place in the sky. An azimuth of 0 is toward -Z, and 90 toward +X.
fn sun_direction(ui: &mut Ui, app: &mut App, direction: Vec3) {
    let angles = [(-direction.x).atan2(direction.z), (-direction.y).clamp(-1.0, 1.0).asin()];
    for (axis, name, limit) in [(0, "azimuth", 180.0), (1, "elevation", 89.9)] {
        ui.push_id(name, |ui| {
            widgets::editable(ui, app, Place::Sun("direction"), [name, ""], |ui| {
                let mut degrees = angles.map(f32::to_degrees);
                let slider =
                    Slider::new(&mut degrees[axis], -limit..=limit).clamping(SliderClamping::Edits);
                widgets::slider(ui, slider.suffix("°"));
                let [azimuth, elevation] = degrees.map(f32::to_radians);
                let level = Vec3::new(-azimuth.sin(), 0.0, azimuth.cos()) * elevation.cos();
                let direction = (level.with_y(-elevation.sin()) * 1e4).round() / 1e4;
                (degrees != angles.map(f32::to_degrees))
                    .then_some(Value::Param(Param::Vec3(direction)))
            });
        });
    }
}

fn camera(ui: &mut Ui, app: &mut App) {
    let Some(content) = &mut app.document.content else { return };
    let scene = &mut content.file.scene;
    let mut camera = scene.camera();
    heading(ui, "Camera");
    fact(ui, "position", triple(camera.position));
    if let Projection::Perspective { fov_y } = &mut camera.projection {
        let slider = Slider::new(fov_y, 5.0..=120.0).clamping(SliderClamping::Edits).suffix("°");
        row(ui, "fov_y", |ui| widgets::slider(ui, slider));
    }
    let speed = Slider::new(&mut app.controls.speed, 0.01..=1000.0).logarithmic(true);
    row(ui, "speed, m/s", |ui| widgets::slider(ui, speed.clamping(SliderClamping::Edits)));
    if camera != scene.camera() {
        let result = scene.set_camera(camera);
        app.check(result);
    }
    row(ui, "", |ui| {
        button(ui, app, Button::new("Reset"), Command::ResetCamera);
        if app.document.can_save() {
            button(ui, app, Button::new("Save with this view"), Command::SaveView);
        }
    });
}

fn contents(ui: &mut Ui, app: &App) {
    let (Some(content), Some(report)) = (&app.document.content, &app.profile.sample) else {
        return;
    };
    heading(ui, "Contents");
    fact(ui, "instances", count(report.counters.instances));
    fact(ui, "source triangles", count(report.counters.source_triangles));
    let mut warnings = content.file.warnings.iter().chain(&report.warnings).peekable();
    warnings.peek().inspect(|_| heading(ui, "Warnings"));
    for warning in warnings {
        ui.add(Label::new(RichText::new(warning).color(theme::EDITED)).wrap());
    }
}
