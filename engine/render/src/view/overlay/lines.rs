//! Lines in the world. The host clips them in 64 bits, so that one of any length lands on its pixels.

use glam::{DVec2, DVec3, Vec2, Vec3Swizzles};
use sastrugi_graph::{Image, Load, RenderArea};
use sastrugi_scene::Line;

use super::layout::{LineConstants, LineInfo};
use crate::core::context::{Context, With};
use crate::core::frame_view::FrameView;
use crate::core::programs::Shader;
use crate::raster::Visibility;

pub const LINES: Shader =
    Shader::new(&["view/overlay/lines.vert", "view/overlay/lines.frag"]).blended();

pub fn draw(cx: &mut Context, visibility: &Visibility, display: &mut Image) {
    let view = visibility.view;
    let shown = view.frame.lines.iter().filter(|line| super::shows(view, line.view));
    let lines = Vec::from_iter(shown.filter_map(|line| project(view, line)));
    if lines.is_empty() {
        return;
    }
    let (program, count) = (cx.view_program(LINES), lines.len() as u32);
    let lines = cx.graph.upload("overlay/lines", &lines);
    let constants = LineConstants {
        jitter_px: view.jitter.offset_px(),
        pixel_error: view.pixel_error,
        padding: 0,
    };
    cx.graph
        .pass("overlay/lines")
        .with(|pass| visibility.read(pass))
        .read("lines", &lines)
        .color(display, Load::Keep)
        .batch()
        .draw(
            "",
            program,
            constants,
            0..6 * count,
            0..1,
            RenderArea::whole(view.output_size().into()),
        );
}

/// `None` if no part of it is in view.
fn project(view: &FrameView, line: &Line) -> Option<LineInfo> {
    let (pose, rotation) =
        (view.pose.resized(view.size, view.output_size()), view.pose.view_from_world.as_dmat4());
    let divisor = |depth: f64| if pose.perspective != 0 { depth } else { 1.0 };
    // Pixels times their divisor, and the depth. All three are linear along the line.
    let [from, to] = [line.from, line.to].map(|end| {
        let at = rotation.transform_vector3(end - view.camera.position);
        let center = pose.center_px.as_dvec2() * divisor(at.z);
        (at.xy() * pose.focal_px.as_dvec2() + center).extend(at.z)
    });
    let margin = DVec2::splat(f64::from(line.width) + 1.0);
    let distances_inside = |at: DVec3| {
        let low = at.xy() + margin * divisor(at.z);
        let high = (view.output_size().as_dvec2() + margin) * divisor(at.z) - at.xy();
        [at.z - f64::from(pose.near), low.x, low.y, high.x, high.y]
    };
    let (mut first, mut last) = (0f64, 1f64);
    for (start, end) in distances_inside(from).into_iter().zip(distances_inside(to)) {
        match (start < 0.0, end < 0.0) {
            (true, true) => return None,
            (true, false) => first = first.max(start / (start - end)),
            (false, true) => last = last.min(start / (start - end)),
            (false, false) => {}
        }
    }
    let [from, to] = [first, last].map(|share| {
        let at = from.lerp(to, share);
        let depth = at.z.max(pose.near.into());
        (at.xy() / divisor(depth)).extend(depth).as_vec3()
    });
    (first <= last).then_some(LineInfo {
        color: line.color,
        from: from.xy(),
        to: to.xy(),
        depths: if line.depth_test { Vec2::new(from.z, to.z) } else { Vec2::ZERO },
        width: line.width,
        padding: 0,
    })
}
