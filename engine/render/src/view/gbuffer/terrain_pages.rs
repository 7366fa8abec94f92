//! Runs the terrain's material for the pages of its virtual texture.

use crate::core::context::{Context, With};
use crate::core::frame_view::FrameView;
use crate::world::WorldFrame;
use crate::world::layout::TERRAIN_PAGE_SIDE;

/// `view` gives the time and the camera, for a material that reads them.
pub fn draw_terrain_pages(cx: &mut Context, world: &mut WorldFrame, view: &FrameView) {
    let Some(work) = world.buffers.terrain_pages.as_mut().and_then(|pages| pages.work.take())
    else {
        return;
    };
    let ([mut colors, mut normals], count) = (work.atlas, work.pages.len() as u32);
    let pages = cx.graph.upload("terrain/drawn-pages", &work.pages);
    cx.graph
        .compute("terrain/draw-pages", work.program)
        .with(|pass| world.bindings(view).read_with_hooks(pass))
        .read("pages", &pages)
        .write("page_colors", &mut colors)
        .write("page_normals", &mut normals)
        .constants(work.material)
        .dispatch_over([TERRAIN_PAGE_SIDE, TERRAIN_PAGE_SIDE, count]);
}
