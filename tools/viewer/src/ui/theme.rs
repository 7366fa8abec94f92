//! Colours, type and spacing.

use egui::{Color32, CornerRadius, FontId, Frame, Margin, Shadow, Stroke, TextStyle, vec2};

pub const BACKDROP: Color32 = Color32::from_rgb(14, 16, 20);
pub const PANEL: Color32 = Color32::from_rgb(25, 28, 34);
pub const LINE: Color32 = Color32::from_rgb(47, 52, 62);
pub const TEXT: Color32 = Color32::from_rgb(214, 219, 228);
pub const WEAK: Color32 = Color32::from_rgb(140, 149, 165);
pub const ACCENT: Color32 = Color32::from_rgb(110, 185, 255);
pub const EDITED: Color32 = Color32::from_rgb(255, 190, 90);
pub const FAILURE: Color32 = Color32::from_rgb(255, 115, 105);
pub const FAILURE_FILL: Color32 = Color32::from_rgb(66, 20, 22);

/// One for each feature in the profiler.
const SERIES: [Color32; 10] = [
    Color32::from_rgb(102, 170, 240),
    Color32::from_rgb(240, 160, 90),
    Color32::from_rgb(170, 140, 240),
    Color32::from_rgb(235, 205, 100),
    Color32::from_rgb(110, 205, 200),
    Color32::from_rgb(130, 200, 120),
    Color32::from_rgb(235, 130, 160),
    Color32::from_rgb(150, 160, 178),
    Color32::from_rgb(190, 150, 120),
    Color32::from_rgb(180, 200, 230),
];

/// A feature keeps its colour from frame to frame and from table to table.
pub fn color_of(feature: &str) -> Color32 {
    const KNOWN: [&str; 8] =
        ["visibility", "materials", "shadows", "lighting", "fog", "post", "scene", "viewer"];
    let other = || KNOWN.len() + feature.len() % (SERIES.len() - KNOWN.len());
    SERIES[KNOWN.iter().position(|known| *known == feature).unwrap_or_else(other)]
}

/// A box that floats over the picture.
pub fn card() -> Frame {
    Frame::new()
        .fill(PANEL)
        .stroke(Stroke::new(1.0, LINE))
        .corner_radius(6)
        .inner_margin(Margin::symmetric(12, 9))
}

pub fn apply(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    // On a slow device a press and its release can be seen a long time apart.
    context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
    context.global_style_mut(|style| {
        style.text_styles = [
            (TextStyle::Small, FontId::proportional(11.0)),
            (TextStyle::Body, FontId::proportional(13.0)),
            (TextStyle::Button, FontId::proportional(13.0)),
            (TextStyle::Heading, FontId::proportional(16.0)),
            (TextStyle::Monospace, FontId::monospace(11.5)),
        ]
        .into();
        style.spacing.item_spacing = vec2(6.0, 5.0);
        style.spacing.button_padding = vec2(7.0, 3.0);
        style.spacing.interact_size = vec2(48.0, 20.0);
        style.spacing.slider_rail_height = 4.0;
        style.spacing.combo_height = 440.0;
        style.spacing.scroll = egui::style::ScrollStyle::thin();
        style.interaction.selectable_labels = false;
        // Every step of an animation is a frame of the whole window.
        style.animation_time = 0.0;
        style.scroll_animation = egui::style::ScrollAnimation::none();

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) =
            (PANEL, PANEL, BACKDROP);
        (visuals.weak_text_color, visuals.error_fg_color, visuals.warn_fg_color) =
            (Some(WEAK), FAILURE, EDITED);
        visuals.window_stroke = Stroke::new(1.0, LINE);
        visuals.popup_shadow =
            Shadow { offset: [0, 3], blur: 10, spread: 0, color: Color32::from_black_alpha(110) };
        visuals.selection.bg_fill = Color32::from_rgb(46, 98, 156);
        visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
        visuals.slider_trailing_fill = true;
        visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.45 };
        visuals.indent_has_left_vline = false;
        visuals.text_cursor.blink = false;

        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, LINE);
        for (state, [r, g, b], text) in [
            (&mut widgets.noninteractive, [25, 28, 34], TEXT),
            (&mut widgets.inactive, [44, 49, 59], TEXT),
            (&mut widgets.hovered, [60, 67, 81], Color32::WHITE),
            (&mut widgets.active, [70, 79, 96], Color32::WHITE),
            (&mut widgets.open, [60, 67, 81], Color32::WHITE),
        ] {
            (state.bg_fill, state.weak_bg_fill) =
                (Color32::from_rgb(r, g, b), Color32::from_rgb(r, g, b));
            (state.fg_stroke.color, state.corner_radius) = (text, CornerRadius::same(4));
            state.expansion = 0.0;
        }
    });
}
