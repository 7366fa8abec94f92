//! The interface: a bar above and one below, tabs at the right, and cards over the picture.

mod bars;
mod cards;
mod curve;
mod materials;
mod profiler;
mod scene;
mod settings;
pub mod theme;
mod timeline;
mod widgets;

use egui::{Color32, Event, Frame, Margin, Panel, ScrollArea, Stroke, Ui};
use sastrugi::glam::{BVec3, DVec3};

use crate::app::App;
use crate::commands::{self, Command, Tab};
use crate::display::{PICTURE, WHOLE};
use crate::input::{FLY_KEYS, Target};

const SIDE_WIDTH: f32 = 340.0;
/// A narrower window has no room for the tabs.
const MIN_WIDTH_FOR_TABS: f32 = 560.0;

pub fn show(root: &mut Ui, app: &mut App) {
    // Both are read first, since a press or Escape closes a popup and ends typing.
    let has_popup = root.ctx().any_popup_open();
    let has_keyboard = !root.ctx().egui_wants_keyboard_input() && !has_popup;
    let events = root.input(|input| input.events.clone());
    handle_keys(&events, has_keyboard, app);

    if app.shows_panels {
        let bar = Frame::new().fill(theme::PANEL).inner_margin(Margin::symmetric(10, 6));
        Panel::top("top").frame(bar).show(root, |ui| bars::top(ui, app));
        Panel::bottom("bottom").frame(bar).show(root, |ui| bars::bottom(ui, app));
        if root.available_width() >= MIN_WIDTH_FOR_TABS {
            let side = Panel::right("side").resizable(false).exact_size(SIDE_WIDTH);
            side.frame(Frame::new().fill(theme::PANEL)).show(root, |ui| tabs(ui, app));
        }
    }
    app.picture_rect = root.available_rect_before_wrap();
    handle_pointer(root.ctx(), &events, has_keyboard, has_popup, app);
    picture(root, app);
    cards::show(root.ctx(), app);
}

fn handle_keys(events: &[Event], has_keyboard: bool, app: &mut App) {
    for event in events {
        let Event::Key { key, physical_key, pressed: true, repeat, modifiers } = *event else {
            continue;
        };
        let flies = FLY_KEYS.iter().any(|(fly, _)| Some(*fly) == physical_key);
        match commands::for_key(key, modifiers) {
            Some(command) if repeat && !command.repeats() => {}
            Some(command) if has_keyboard || modifiers.command => app.run(command),
            None if has_keyboard && !flies && !repeat => {
                app.behave(|behavior, scene, time| behavior.key(key, scene, time));
            }
            _ => {}
        }
    }
}

fn handle_pointer(
    context: &egui::Context,
    events: &[Event],
    has_keyboard: bool,
    has_popup: bool,
    app: &mut App,
) {
    let Some(content) = &mut app.document.content else { return };
    let is_background = |layer: egui::LayerId| layer.order == egui::Order::Background;
    let mut target = Target {
        content,
        controls: &mut app.controls,
        rect: app.picture_rect,
        time: app.clock.time,
        is_free: &|at| !has_popup && context.layer_id_at(at).is_none_or(is_background),
        has_keyboard,
    };
    let click = app.input.handle(events, &mut target);
    let moved = app.follow_grabs();
    app.check(moved);
    if app.input.is_dragging() {
        app.pacing.note_activity();
    }
    app.requests.click = app.check(click).flatten().or(app.requests.click);
}

fn picture(root: &Ui, app: &App) {
    let painter = root.painter_at(app.picture_rect);
    if !app.has_picture {
        painter.rect_filled(app.picture_rect, 0, theme::BACKDROP);
        return;
    }
    painter.image(PICTURE, app.picture_rect, WHOLE, Color32::WHITE);

    let scene = app.document.content.as_ref().map(|content| &content.file.scene);
    let bounds =
        scene.zip(app.selection).and_then(|(scene, pick)| scene.instance_bounds(pick.instance));
    let Some(([min, max], lens)) = bounds.zip(app.lens()) else { return };
    let corner =
        |bits: u8| DVec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), max, min);
    // Brackets at the corners hide less of the instance than a whole box.
    for (from, axis) in (0..8).flat_map(|from| [1, 2, 4].map(|axis| (from, axis))) {
        let line = lens.project([corner(from), corner(from).lerp(corner(from ^ axis), 0.2)]);
        line.map(|line| painter.line_segment(line, Stroke::new(2.0, theme::ACCENT)));
    }
}

fn tabs(ui: &mut Ui, app: &mut App) {
    const TABS: [Tab; 4] = [Tab::Scene, Tab::Materials, Tab::Settings, Tab::Profiler];
    let (row, _) =
        ui.allocate_exact_size(egui::vec2(ui.available_width(), 32.0), egui::Sense::hover());
    ui.painter().hline(row.x_range(), row.bottom() - 0.5, Stroke::new(1.0, theme::LINE));
    for (index, tab) in TABS.into_iter().enumerate() {
        let size = egui::vec2(row.width() / TABS.len() as f32, row.height());
        let rect =
            egui::Rect::from_min_size(row.min + egui::vec2(index as f32 * size.x, 0.0), size);
        let response = ui.interact(rect, ui.id().with(index), egui::Sense::click());
        if response.clicked() {
            app.run(Command::Show(tab));
        }
        let color = if app.tab == tab || response.hovered() { Color32::WHITE } else { theme::WEAK };
        let font = egui::TextStyle::Button.resolve(ui.style());
        ui.painter().text(
            rect.center(),
            egui::Align2::CENTER_CENTER,
            format!("{tab:?}"),
            font,
            color,
        );
        if app.tab == tab {
            ui.painter().hline(
                rect.x_range().shrink(10.0),
                rect.bottom() - 1.0,
                Stroke::new(2.0, theme::ACCENT),
            );
        }
    }
    let area = ScrollArea::vertical().id_salt(app.tab as u8).auto_shrink(false);
    area.show(ui, |ui| {
        Frame::new().inner_margin(Margin { left: 12, right: 12, top: 0, bottom: 12 }).show(
            ui,
            |ui| match app.tab {
                Tab::Scene => scene::show(ui, app),
                Tab::Materials => materials::show(ui, app),
                Tab::Settings => settings::show(ui, app),
                Tab::Profiler => profiler::show(ui, app),
            },
        );
    });
}
