//! Reads back what a pixel or a rectangle of a picture shows.

use glam::{UVec2, UVec4};

use super::DrawnView;
use super::layout::{PickRectangle, PickResult};
use crate::core::context::{Context, With, bytes_of};
use crate::core::programs::Shader;

pub const PIXEL: Shader = Shader::new(&["view/output/pick.comp"]);
pub const RECTANGLE: Shader = Shader::new(&["view/output/pick_rectangle.comp"]);

/// What the topmost view shows at a pixel.
pub fn pixel(
    cx: &mut Context,
    views: &[DrawnView],
    pixel: UVec2,
    aliased_materials: Option<[u32; 2]>,
) {
    let topmost = views.iter().rev().find_map(|it| Some((it.visibility, it.local_pixel(pixel)?)));
    let Some((visibility, pixel)) = topmost else { return };
    let program = cx.for_view(visibility.view).view_program(visibility.for_surfaces(PIXEL));
    let mut result = cx.graph.buffer("visibility/pick", bytes_of::<PickResult>(1));
    cx.graph
        .compute("visibility/pick", program)
        .with(|pass| visibility.read_surfaces(pass))
        .write("result", &mut result)
        .constants(pixel)
        .dispatch([1; 3]);
    cx.read_back("visibility/read-pick", &result, move |results: &[PickResult], stats| {
        let PickResult { instance_id, material, depth } = results[0];
        let material =
            aliased_materials.filter(|pair| pair[0] == material).map_or(material, |pair| pair[1]);
        stats.picked = Some((instance_id, material, depth));
    });
}

/// Every instance that has a pixel within a left, top, width and height.
pub fn rectangle(cx: &mut Context, views: &[DrawnView], [left, top, width, height]: [u32; 4]) {
    const NAME: &str = "visibility/pick-rectangle";
    let (start, end) =
        (UVec2::new(left, top), UVec2::new(left.saturating_add(width), top.saturating_add(height)));
    let words = views[0].visibility.world.instance_indices.div_ceil(32);
    let mut picked = cx.graph.buffer(NAME, bytes_of::<u32>(words));
    cx.graph.clear(NAME, &mut picked);
    let mut covers = Vec::new();
    for DrawnView { visibility, .. } in views.iter().rev() {
        let view = visibility.view;
        let (first, view_end) = (start.max(view.origin), view.origin + view.output_size());
        let size = end.min(view_end).saturating_sub(first);
        if size.min_element() == 0 {
            continue;
        }
        let (program, cover_count) = (
            cx.for_view(view).view_program(visibility.for_surfaces(RECTANGLE)),
            covers.len() as u32,
        );
        let covering = cx.graph.upload(NAME, &[&covers[..], &[UVec4::ZERO]].concat());
        cx.graph
            .compute(NAME, program)
            .with(|pass| visibility.read_surfaces(pass))
            .read("covers", &covering)
            .atomic("picked", &mut picked)
            .constants(PickRectangle {
                first,
                size,
                view_origin: view.origin,
                cover_count,
                padding: 0,
            })
            .dispatch_over(size.extend(1).into());
        covers.push(UVec4::from((view.origin, view_end - 1)));
    }
    cx.read_back("visibility/read-pick-rectangle", &picked, |words: &[u32], stats| {
        for (first, &word) in (0..).step_by(32).zip(words).filter(|(_, word)| **word != 0) {
            let bits = (0..32).filter(|bit| word >> bit & 1 != 0);
            stats.picked_indices.extend(bits.map(|bit| first + bit));
        }
    });
}
