//! One frame on the device, with a lane for each queue.

use egui::{Align2, Color32, Rect, Sense, Stroke, TextStyle, Ui, pos2, vec2};
use sastrugi::{Queue, Report};

use super::profiler::split;
use super::theme::{self, color_of};
use super::widgets::{milliseconds, short};

const LANES: [(Queue, &str); 2] = [(Queue::Graphics, "graphics"), (Queue::Compute, "compute")];
const LABEL_WIDTH: f32 = 62.0;
const RULER_HEIGHT: f32 = 16.0;
const LANE_HEIGHT: f32 = 26.0;
/// The least room for a figure of the ruler, and for a pass's name.
const TICK_WIDTH: f32 = 70.0;
const NAME_WIDTH: f32 = 30.0;

pub fn show(ui: &mut Ui, report: &Report, width: f32) {
    let size = vec2(width, RULER_HEIGHT + LANES.len() as f32 * LANE_HEIGHT);
    let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
    let (painter, font) = (ui.painter_at(rect), TextStyle::Small.resolve(ui.style()));
    let track = rect.with_min_x(rect.left() + LABEL_WIDTH);
    let total = report.passes.iter().map(|pass| pass.start_ms + pass.ms).fold(1e-6, f64::max);
    let x_of = |ms: f64| track.left() + (ms / total) as f32 * track.width();

    let least = total * f64::from(TICK_WIDTH / track.width().max(TICK_WIDTH));
    let decade = 10f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0].map(|n| n * decade).into_iter().find(|&step| step >= least);
    let step = step.unwrap_or(10.0 * decade);
    for ms in (0..=(total / step) as u32).map(|index| f64::from(index) * step) {
        painter.vline(x_of(ms), rect.y_range(), Stroke::new(1.0, theme::LINE));
        if x_of(ms) + TICK_WIDTH * 0.7 < track.right() {
            let at = pos2(x_of(ms) + 4.0, rect.top());
            painter.text(
                at,
                Align2::LEFT_TOP,
                format!("{} ms", short(ms)),
                font.clone(),
                theme::WEAK,
            );
        }
    }

    let mut hovered = None;
    for (index, (queue, name)) in LANES.into_iter().enumerate() {
        let top = rect.top() + RULER_HEIGHT + index as f32 * LANE_HEIGHT;
        let lane = Rect::from_x_y_ranges(track.x_range(), top + 2.0..=top + LANE_HEIGHT - 2.0);
        painter.text(
            pos2(rect.left(), lane.center().y),
            Align2::LEFT_CENTER,
            name,
            font.clone(),
            theme::TEXT,
        );
        painter.rect_filled(lane, 2, theme::BACKDROP);
        let mut passes = report.passes.iter().filter(|pass| pass.queue == queue).peekable();
        if passes.peek().is_none() {
            painter.text(
                lane.center(),
                Align2::CENTER_CENTER,
                "nothing ran on this queue",
                font.clone(),
                theme::WEAK,
            );
        }
        for pass in passes {
            let (left, (feature, name)) = (x_of(pass.start_ms), split(&pass.name));
            let block = lane
                .with_min_x(left)
                .with_max_x((x_of(pass.start_ms + pass.ms) - 1.0).max(left + 0.5));
            let is_hovered =
                response.hover_pos().is_some_and(|at| block.expand2(vec2(1.0, 0.0)).contains(at));
            hovered = hovered.or(is_hovered.then_some(pass));
            painter.rect_filled(
                block,
                1,
                if is_hovered { Color32::WHITE } else { color_of(feature) },
            );
            if block.width() > NAME_WIDTH {
                let (at, painter) =
                    (block.left_center() + vec2(4.0, 0.0), painter.with_clip_rect(block));
                painter.text(at, Align2::LEFT_CENTER, name, font.clone(), Color32::BLACK);
            }
        }
    }
    if let Some(pass) = hovered {
        response.on_hover_text_at_pointer(format!("{}\n{}", pass.name, milliseconds(pass.ms)));
    }
}
