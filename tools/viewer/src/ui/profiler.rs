//! The Profiler tab: the frame's times, each pass, counters, raster bins and memory by owner.

use std::collections::BTreeMap;

use egui::{Align2, Color32, Label, Rect, Response, RichText, Sense, TextStyle, Ui, vec2};
use sastrugi::{DeviceKind, Queue, Report};

use super::theme::{self, color_of};
use super::widgets::{bytes, count, fact, heading, milliseconds};
use crate::app::App;

pub fn show(ui: &mut Ui, app: &mut App) {
    let Some(report) = &app.profile.summary else { return };
    heading(ui, "Frame");
    fact(ui, "device", &report.device.name);
    let times = report.frame_ms;
    fact(ui, "on the device", milliseconds(times.gpu));
    // A software driver draws the frame inside the call that presents it.
    if report.device.kind != DeviceKind::Cpu {
        fact(ui, "on the host", milliseconds(times.cpu));
    }
    fact(ui, "device memory", bytes(report.memory.values().sum()));
    if report.device.kind == DeviceKind::Cpu {
        let text = "A software driver: its times do not predict a GPU's.";
        ui.add(Label::new(RichText::new(text).small().weak()).wrap());
    }
    ui.checkbox(&mut app.pacing.continuous, "Keep drawing a still scene");
    ui.spacing_mut().item_spacing.y = 2.0;
    passes(ui, report);
    memory(ui, report);

    heading(ui, "Drawn");
    let counters = report.counters;
    let (compute, hardware) = (count(counters.compute_clusters), count(counters.hardware_clusters));
    fact(
        ui,
        "triangles",
        format!("{} of {}", count(counters.triangles), count(counters.source_triangles)),
    );
    fact(ui, "clusters", format!("{compute} compute, {hardware} hardware"));
    fact(ui, "impostors", count(counters.impostors));
    fact(ui, "deformed clusters", count(counters.deformed_clusters));
    fact(ui, "transparent fragments", count(counters.transparent_fragments));
    fact(ui, "rays", count(counters.rays));
    fact(ui, "shadow pages", count(counters.shadow_pages_drawn));
    fact(ui, "dispatches", count(counters.dispatches));
    heading(ui, "Triangles by raster bin");
    for bin in &report.bins {
        let share = bin.triangles as f64 / counters.triangles as f64;
        bar(ui, 0.0, &bin.name, &count(bin.triangles), share, theme::ACCENT);
    }
}

/// A pass's feature and the rest of its name.
pub fn split(name: &str) -> (&str, &str) {
    name.split_once('/').unwrap_or((name, name))
}

#[derive(Default)]
struct Sum {
    ms: f64,
    count: u32,
    is_async: bool,
}

/// Features in the order of the frame, each of which opens into its passes.
fn passes(ui: &mut Ui, report: &Report) {
    heading(ui, "Passes");
    if report.passes.is_empty() {
        ui.weak("Turn on gpu.profiling to time them.");
    }
    let mut features: Vec<(&str, Vec<(&str, Sum)>)> = Vec::new();
    for pass in &report.passes {
        let (feature, name) = split(&pass.name);
        let sum = entry(entry(&mut features, feature), name);
        *sum = Sum {
            ms: sum.ms + pass.ms,
            count: sum.count + 1,
            is_async: pass.queue == Queue::Compute,
        };
    }
    let total: f64 = report.passes.iter().map(|pass| pass.ms).sum();
    let ms_of = |passes: &[(&str, Sum)]| passes.iter().map(|(_, sum)| sum.ms).sum::<f64>();
    for (feature, passes) in &features {
        let (id, ms, color) = (ui.id().with(feature), ms_of(passes), color_of(feature));
        let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(false);
        let arrow = if is_open { "⏷" } else { "⏵" };
        is_open ^=
            bar(ui, 0.0, &format!("{arrow} {feature}"), &milliseconds(ms), ms / total, color)
                .clicked();
        ui.data_mut(|data| data.insert_temp(id, is_open));
        for (name, sum) in passes.iter().filter(|_| is_open) {
            let times = if sum.count > 1 { format!(" ×{}", sum.count) } else { String::new() };
            let queue = if sum.is_async { "  (async)" } else { "" };
            bar(
                ui,
                18.0,
                &format!("{name}{times}{queue}"),
                &milliseconds(sum.ms),
                sum.ms / total,
                color,
            );
        }
    }
}

fn entry<'a, 'k, T: Default>(list: &'a mut Vec<(&'k str, T)>, key: &'k str) -> &'a mut T {
    let index = list.iter().position(|(known, _)| *known == key).unwrap_or(list.len());
    if index == list.len() {
        list.push((key, T::default()));
    }
    &mut list[index].1
}

fn memory(ui: &mut Ui, report: &Report) {
    let mut table = |title: &str, owners: &BTreeMap<String, u64>| {
        let total: u64 = owners.values().sum();
        heading(ui, title);
        let mut owners: Vec<_> = owners.iter().collect();
        owners.sort_by_key(|(_, bytes)| std::cmp::Reverse(**bytes));
        for (owner, &size) in owners {
            bar(ui, 0.0, owner, &bytes(size), size as f64 / total as f64, color_of(owner));
        }
    };
    table("Memory by owner", &report.memory);
    table("Transient, inside graph", &report.transient_memory);
}

/// A row of a table, over a bar as long as its share.
fn bar(ui: &mut Ui, indent: f32, name: &str, figure: &str, share: f64, color: Color32) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 18.0), Sense::CLICK);
    let painter = ui.painter_at(rect);
    let length = (rect.width() - indent) * if share > 0.0 { share.min(1.0) as f32 } else { 0.0 };
    let bar =
        Rect::from_min_size(rect.min + vec2(indent, 0.0), vec2(length.max(2.0), rect.height()));
    painter.rect_filled(bar, 2, color.gamma_multiply(0.3));
    painter.rect_filled(bar.with_max_x(bar.left() + 2.0), 0, color);
    let (body, mono) =
        (TextStyle::Body.resolve(ui.style()), TextStyle::Monospace.resolve(ui.style()));
    let figure = painter.text(
        rect.right_center() - vec2(3.0, 0.0),
        Align2::RIGHT_CENTER,
        figure,
        mono,
        theme::TEXT,
    );
    let painter = ui.painter_at(rect.with_max_x(figure.left() - 4.0));
    painter.text(bar.left_center() + vec2(7.0, 0.0), Align2::LEFT_CENTER, name, body, theme::TEXT);
    response
}
