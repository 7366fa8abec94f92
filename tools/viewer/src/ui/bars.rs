//! The bar above, with the view and the commands, and the one below, with time and figures.

use std::time::Duration;

use egui::{Align, Button, ComboBox, DragValue, Label, Layout, RichText, Slider, Ui, vec2};
use sastrugi::DebugView;

use super::theme;
use super::widgets::{button, count, milliseconds};
use crate::app::App;
use crate::camera::Mode;
use crate::commands::Command;

/// Narrower bars leave out what keys can do, or the Profiler shows.
const ROOMY_WIDTH: f32 = 760.0;
/// How often the time is shown anew while nothing else calls for a frame.
const IDLE_REFRESH: Duration = Duration::from_secs(1);

pub fn top(ui: &mut Ui, app: &mut App) {
    let is_roomy = ui.available_width() >= ROOMY_WIDTH;
    ui.horizontal(|ui| {
        ComboBox::from_id_salt("view").width(124.0).selected_text(app.view.name()).show_ui(
            ui,
            |ui| {
                for &view in DebugView::ALL {
                    ui.selectable_value(&mut app.view, view, view.name());
                }
            },
        );
        ui.separator();
        ui.selectable_value(&mut app.controls.mode, Mode::Orbit, "Orbit");
        ui.selectable_value(&mut app.controls.mode, Mode::Fly, "Fly");
        ui.separator();
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            button(ui, app, Button::new("Keys").selected(app.shows_keys), Command::ToggleKeys);
            if is_roomy {
                button(ui, app, Button::new("Capture"), Command::Capture);
                button(ui, app, Button::new("Screenshot"), Command::Screenshot);
            }
            let is_edited = app.document.has_unsaved_edits();
            if app.document.can_save() {
                let text = RichText::new("Save").color(if is_edited {
                    theme::EDITED
                } else {
                    theme::TEXT
                });
                ui.add_enabled_ui(is_edited, |ui| {
                    button(ui, app, Button::new(text), Command::Save)
                });
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(Label::new(RichText::new(app.document.source.name()).strong()).truncate());
            });
        });
    });
}

pub fn bottom(ui: &mut Ui, app: &mut App) {
    let is_roomy = ui.available_width() >= ROOMY_WIDTH;
    ui.horizontal(|ui| {
        let icon = |text| Button::new(text).min_size(vec2(28.0, 0.0));
        button(ui, app, icon("⏮"), Command::Rewind);
        button(ui, app, icon(if app.clock.is_playing { "⏸" } else { "▶" }), Command::PlayOrPause);
        clip_choice(ui, app);
        let clock = &mut app.clock;
        ui.spacing_mut().interact_size.x = 66.0;
        let time = DragValue::new(&mut clock.time).speed(0.01).range(0.0..=1e9).suffix(" s");
        let typed = ui.add(time.custom_formatter(|time, _| format!("{time:.2}")));
        ui.spacing_mut().interact_size.x = 44.0;
        let reserved = if is_roomy { 410.0 } else { 56.0 };
        ui.spacing_mut().slider_width = (ui.available_width() - reserved).max(30.0);
        let scrubber =
            Slider::new(&mut clock.time, 0.0..=clock.span).show_value(false).smart_aim(false);
        let scrubbed = ui.add(scrubber.clamping(egui::SliderClamping::Edits));
        clock.is_playing &= !(scrubbed.changed() || typed.changed() || typed.has_focus());
        let speed =
            DragValue::new(&mut clock.speed).speed(0.01).range(0.01..=100.0).max_decimals(2);
        ui.add(speed.suffix("×")).on_hover_text("The speed of time");
        if clock.is_playing && app.document.content.is_some() {
            ui.ctx().request_repaint_after(IDLE_REFRESH);
        }
        if is_roomy {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.weak(figures(app)));
        }
    });
}

/// For a scene in which something plays one of several clips.
fn clip_choice(ui: &mut Ui, app: &mut App) {
    let Some((clips, playing)) = app.document.clips().filter(|it| it.0.len() > 1) else { return };
    let is_unique =
        |name: &str| !name.is_empty() && clips.iter().filter(|it| it.name == name).count() == 1;
    let key = |index: usize| {
        Some(clips[index].name.clone()).filter(|it| is_unique(it)).unwrap_or(index.to_string())
    };
    let mut chosen = playing;
    ComboBox::from_id_salt("clip").width(96.0).truncate().selected_text(key(playing)).show_ui(
        ui,
        |ui| {
            for (index, clip) in clips.iter().enumerate() {
                ui.selectable_value(
                    &mut chosen,
                    index,
                    format!("{}   {:.1} s", key(index), clip.seconds),
                );
            }
        },
    );
    if chosen != playing {
        app.clock.rewind();
        let played = app.document.play(key(chosen));
        app.check(played);
    }
}

fn figures(app: &App) -> String {
    let Some(report) = &app.profile.summary else { return String::new() };
    let [width, height] = app.profile.size;
    let (triangles, time) = (count(report.counters.triangles), milliseconds(report.frame_ms.gpu));
    let state = match &app.pacing {
        pacing if pacing.is_compiling => "compiling   ·   ",
        pacing if pacing.is_settled() && !pacing.continuous => "at rest   ·   ",
        _ => "",
    };
    let scale = match report.render_scale {
        1.0 => String::new(),
        scale => format!(" at {:.0}%", 100.0 * scale),
    };
    format!("{state}{width}×{height}{scale}   ·   {triangles} triangles   ·   {time}")
}
