//! What floats over the picture: progress, errors, notices, the list of keys and questions.

use std::time::{Duration, Instant};

use egui::{
    Align2, Area, Color32, Context, Id, Label, Modal, ProgressBar, RichText, ScrollArea, Stroke,
    Ui, vec2,
};

use super::{theme, timeline, widgets};
use crate::app::App;
use crate::commands::{BINDINGS, Command, GESTURES, Tab};

const MARGIN: f32 = 12.0;
/// A reload that is quicker shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);

pub fn show(context: &Context, app: &mut App) {
    let rect = app.picture_rect.shrink(MARGIN);
    // The card's own margins and line come on top of this.
    let width = (rect.width() - 26.0).max(40.0);
    let place = |name: &str, align: Align2| {
        let area = Area::new(Id::new(name)).pivot(align).fixed_pos(align.pos_in_rect(&rect));
        area.fade_in(false).constrain_to(app.picture_rect)
    };
    let (top, center, bottom) = (
        place("top", Align2::LEFT_TOP),
        place("center", Align2::CENTER_CENTER),
        place("bottom", Align2::LEFT_BOTTOM),
    );

    top.show(context, |ui| errors(ui, app, width, rect.height() * 0.35));
    center.interactable(false).show(context, |ui| progress(ui, app, width.min(300.0)));
    bottom.show(context, |ui| {
        notices(ui, app, width);
        let shows_timeline = app.shows_panels && app.tab == Tab::Profiler;
        if let Some(report) =
            app.profile.sample.as_ref().filter(|report| shows_timeline && !report.passes.is_empty())
        {
            theme::card().show(ui, |ui| timeline::show(ui, report, width));
        }
    });
    if app.shows_keys {
        app.shows_keys = !modal(context, "keys", |ui| keys(ui, app));
    }
    if app.leaving.is_some() && modal(context, "leaving", |ui| question(ui, app)) {
        app.leaving = None;
    }
}

/// Returns whether there was a click beside it.
fn modal(context: &Context, name: &str, add: impl FnOnce(&mut Ui)) -> bool {
    let modal = Modal::new(Id::new(name)).frame(theme::card().inner_margin(18));
    modal
        .backdrop_color(Color32::from_black_alpha(130))
        .show(context, add)
        .backdrop_response
        .clicked()
}

fn errors(ui: &mut Ui, app: &mut App, width: f32, max_height: f32) {
    let keeps_going = if app.has_picture { " The last good state is shown." } else { "" };
    let mut hooks: Vec<_> =
        app.material_errors.iter().map(|error| error.message.trim_end()).collect();
    hooks.sort_unstable();
    hooks.dedup();
    let errors = [
        ("The file did not load.", app.document.error.as_ref().map(ToString::to_string)),
        ("A material does not compile.", (!hooks.is_empty()).then(|| hooks.join("\n"))),
        ("The frame cannot be drawn.", app.draw_error.clone()),
    ];
    for (title, text) in errors {
        let Some(text) = text else { continue };
        theme::card().fill(theme::FAILURE_FILL).stroke(Stroke::new(1.0, theme::FAILURE)).show(
            ui,
            |ui| {
                ui.set_width(width);
                ui.label(RichText::new(format!("{title}{keeps_going}")).color(theme::FAILURE));
                let area = ScrollArea::vertical()
                    .id_salt(title)
                    .max_height(max_height)
                    .min_scrolled_height(max_height);
                area.show(ui, |ui| {
                    ui.add(Label::new(RichText::new(text).monospace()).wrap().selectable(true))
                });
            },
        );
    }
}

fn progress(ui: &mut Ui, app: &App, width: f32) {
    let loading = app.document.loading.as_ref();
    let loading =
        loading.filter(|loading| !loading.is_reload || loading.started.elapsed() > PATIENCE);
    let (title, cooking) = if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        ("Drop it to open it".to_owned(), None)
    } else if let Some(loading) = loading {
        let title = format!(
            "Loading {}   ·   {} s",
            loading.source.name(),
            loading.started.elapsed().as_secs()
        );
        (title, loading.cooking().filter(|(_, share)| *share < 1.0))
    } else if app.is_warming_up || (app.document.content.is_some() && !app.has_picture) {
        ("Compiling shaders".to_owned(), None)
    } else if app.requests.screenshot {
        ("Refining the screenshot".to_owned(), None)
    } else {
        return;
    };
    theme::card().inner_margin(16).show(ui, |ui| {
        ui.set_width(width);
        ui.add(Label::new(RichText::new(title).heading()).truncate());
        if let Some((model, share)) = cooking {
            let model = model.rsplit(std::path::is_separator).next().unwrap_or(&model);
            ui.add(
                Label::new(RichText::new(format!("Cooking {model}: {:.0}%", share * 100.0)).weak())
                    .truncate(),
            );
            ui.add(ProgressBar::new(share).desired_height(6.0).fill(theme::ACCENT));
        }
    });
}

fn notices(ui: &mut Ui, app: &mut App, width: f32) {
    let now = Instant::now();
    app.notices.retain(|notice| notice.until > now);
    ui.set_max_width(width + 26.0);
    for notice in &app.notices {
        ui.ctx().request_repaint_after(notice.until - now);
        let color = if notice.is_failure { theme::FAILURE } else { theme::TEXT };
        theme::card()
            .show(ui, |ui| ui.add(Label::new(RichText::new(&notice.text).color(color)).wrap()));
    }
}

fn keys(ui: &mut Ui, app: &App) {
    let mut rows: Vec<(&str, String, &str)> = Vec::new();
    let name = app.document.source.name();
    let behavior = app.document.content.as_ref().and_then(|content| content.behavior.as_ref());
    let own = behavior.map(|behavior| behavior.keys()).unwrap_or_default();
    rows.extend(own.iter().map(|&(key, what)| (name.as_str(), key.to_owned(), what)));
    rows.extend(GESTURES.iter().map(|&(group, gesture, what)| (group, gesture.to_owned(), what)));
    for binding in BINDINGS {
        rows.push((
            binding.group,
            ui.ctx().format_shortcut(&binding.shortcut),
            binding.description,
        ));
    }
    let room = ui.ctx().content_rect().size() - vec2(60.0, 90.0);
    ui.set_width(room.x.min(650.0));
    ui.heading("Keys");
    ScrollArea::both().max_width(room.x).max_height(room.y).min_scrolled_height(room.y).show(
        ui,
        |ui| {
            ui.horizontal_top(|ui| {
                for groups in [&["Camera", "Time", &name][..], &["Window", "Files"]] {
                    ui.vertical(|ui| {
                        ui.set_width(310.0);
                        for group in groups {
                            let mut rows = rows.iter().filter(|row| row.0 == *group).peekable();
                            rows.peek().inspect(|_| widgets::heading(ui, group));
                            rows.for_each(|(_, key, what)| widgets::fact(ui, key, *what));
                        }
                    });
                }
            });
        },
    );
}

fn question(ui: &mut Ui, app: &mut App) {
    let Some(leaving) = app.leaving.clone() else { return };
    ui.heading(format!("{} has unsaved edits", app.document.source.name()));
    ui.add_space(8.0);
    ui.horizontal(|ui| {
        if ui.button("Save").clicked() {
            app.run(Command::Save);
            app.leaving = None;
            if !app.document.has_unsaved_edits() {
                app.leave_now(leaving);
            }
        } else if ui.button("Discard").clicked() {
            app.leave_now(leaving);
        } else if ui.button("Cancel").clicked() {
            app.leaving = None;
        }
    });
}
