//! The editor of a colour curve: a strip that shows it, and a handle for each key.

use egui::{Color32, Mesh, Rect, Rgba, Sense, Shape, Stroke, Ui, pos2, vec2};
use sastrugi::CurveKey;
use sastrugi::glam::Vec4;

use super::{theme, widgets};

/// As many as a hook can read.
const MAX_KEYS: usize = 8;
const STRIP_HEIGHT: f32 = 22.0;
const HANDLE: f32 = 12.0;
const STRIP_STEPS: u32 = 64;

/// As `sample_curve` does in a hook.
fn sample(keys: &[CurveKey], at: f32) -> Vec4 {
    keys.windows(2).fold(keys[0].color, |color, pair| {
        let share = (at - pair[0].at) / (pair[1].at - pair[0].at).max(1e-20);
        color.lerp(pair[1].color, share.clamp(0.0, 1.0))
    })
}

fn on_screen(color: Vec4) -> Color32 {
    Rgba::from_rgb(color.x.min(1.0), color.y.min(1.0), color.z.min(1.0)).into()
}

/// Returns whether the keys have changed. They stay in rising order.
pub fn edit(ui: &mut Ui, keys: &mut Vec<CurveKey>) -> bool {
    let (before, id) = (keys.clone(), ui.id());
    let mut chosen = ui.data(|data| data.get_temp(id)).unwrap_or(0).min(keys.len() - 1);
    let span = keys[0].at.min(0.0)..=keys[keys.len() - 1].at.max(1.0);
    let (whole, _) = ui.allocate_exact_size(
        vec2(ui.available_width(), STRIP_HEIGHT + HANDLE + 4.0),
        Sense::hover(),
    );
    let strip = whole.shrink2(vec2(HANDLE / 2.0, 0.0)).with_max_y(whole.top() + STRIP_HEIGHT);
    let x_of = |at: f32| egui::remap(at, span.clone(), strip.x_range());
    let at_of = |x: f32| (egui::remap_clamp(x, strip.x_range(), span.clone()) * 1e3).round() / 1e3;

    let response =
        ui.interact(strip, id.with("strip"), Sense::CLICK).on_hover_text("Click to add a key");
    let added =
        response.interact_pointer_pos().filter(|_| response.clicked() && keys.len() < MAX_KEYS);
    if let Some(at) = added.map(|pointer| at_of(pointer.x)) {
        chosen = keys.partition_point(|key| key.at <= at);
        keys.insert(chosen, CurveKey { at, color: sample(keys, at) });
    }
    let mut moved_to = None;
    for (index, key) in keys.iter().enumerate() {
        let rect = Rect::from_center_size(
            pos2(x_of(key.at), whole.bottom() - HANDLE / 2.0),
            vec2(HANDLE, HANDLE),
        );
        let response = ui.interact(rect.expand(2.0), id.with(index), Sense::CLICK | Sense::DRAG);
        if response.is_pointer_button_down_on() || response.clicked() {
            chosen = index;
        }
        if response.dragged() {
            moved_to = response.interact_pointer_pos().map(|pointer| at_of(pointer.x));
        }
        let stroke = Stroke::new(1.5, if index == chosen { theme::ACCENT } else { theme::WEAK });
        let tip = pos2(rect.center().x, strip.bottom());
        let outline = vec![
            tip,
            rect.right_top() + vec2(0.0, 2.0),
            rect.right_bottom(),
            rect.left_bottom(),
            rect.left_top() + vec2(0.0, 2.0),
        ];
        ui.painter().add(Shape::convex_polygon(outline, on_screen(key.color), stroke));
    }

    let mut mesh = Mesh::default();
    for step in 0..=STRIP_STEPS {
        let x = egui::lerp(strip.x_range(), step as f32 / STRIP_STEPS as f32);
        for y in [strip.top(), strip.bottom()] {
            mesh.colored_vertex(pos2(x, y), on_screen(sample(keys, at_of(x))));
        }
    }
    (0..2 * STRIP_STEPS).for_each(|first| mesh.add_triangle(first, first + 1, first + 2));
    ui.painter().add(mesh);
    ui.painter().rect_stroke(strip, 0, Stroke::new(1.0, theme::LINE), egui::StrokeKind::Outside);

    let CurveKey { at, color } = keys[chosen];
    let (mut place, mut rgb, mut is_removed) =
        ([moved_to.unwrap_or(at), color.w], color.truncate(), false);
    widgets::row(ui, egui::RichText::new("key color").weak(), |ui| widgets::color(ui, &mut rgb));
    widgets::row(ui, egui::RichText::new("place, alpha").weak(), |ui| {
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            is_removed = ui.add_enabled(keys.len() > 1, egui::Button::new("Remove")).clicked();
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                widgets::numbers(ui, &mut place, None)
            });
        });
    });
    let first = chosen.checked_sub(1).map_or(f32::MIN, |previous| keys[previous].at);
    let last = keys.get(chosen + 1).map_or(f32::MAX, |next| next.at);
    keys[chosen] = CurveKey { at: place[0].clamp(first, last), color: rgb.extend(place[1]) };
    if is_removed {
        keys.remove(chosen);
    }
    ui.data_mut(|data| data.insert_temp(id, chosen));
    *keys != before
}
