//! What each view does with its visibility buffer: the G-buffer, decals, indirect light, lighting,
//! fog, transparency, TAA, post-processing and debug views, overlays, and the pictures that views are drawn into.

pub mod debug;
pub mod decals;
pub mod fog;
pub mod gbuffer;
pub mod indirect;
pub mod lighting;
pub mod lights;
pub mod output;
pub mod overlay;
pub mod post;
pub mod taa;
pub mod transparency;

use sastrugi_scene::Scene;

use self::fog::Fog;
use self::indirect::Indirect;
use crate::Result;
use crate::core::context::Context;
use crate::core::frame_view::FrameView;
use crate::core::input::FrameInput;
use crate::core::limits;
use crate::core::programs::Variant;
use crate::core::tracker::ViewTracker;
use crate::raster::{CameraRaster, Options};
use crate::world::materials::Needs;
use crate::world::rays;

/// What the host keeps of one view between frames. Its images are the graph's history.
#[derive(Default)]
pub struct ViewState {
    pub tracker: ViewTracker,
    pub raster: CameraRaster,
    pub fog: Fog,
    pub indirect: Indirect,
}

/// A frame's views, before their trackers have seen them.
pub fn of_frame<'a>(cx: &Context, scene: &Scene, input: &'a FrameInput) -> Vec<FrameView<'a>> {
    let new_view = |index: usize| {
        let target = limits::target_for(input.views[index].size, cx.device.caps(), cx.tuning);
        FrameView::new(scene, input, index, Variant { target, ..cx.variant })
    };
    (0..input.views.len()).map(new_view).collect()
}

/// The programs that these views run for each surface's material. `draws_pages` is whether anything
/// but their shadows is drawn into depth pages.
pub fn surface_needs(cx: &Context, views: &[FrameView], draws_pages: bool) -> Result<Needs> {
    let mut needs =
        Needs { shade: Vec::new(), raster: Vec::new(), wait: views[0].frame.wait_for_shaders };
    for view in views {
        needs.shade.push((gbuffer::shader(view), view.variant));
        let of_hits = (indirect::shaders::SHADE, rays::variant(view.variant));
        needs.shade.extend(view.gathers_light().then_some(of_hits));
        let paged = (draws_pages || view.draws_shadows()).then_some(view.variant.paged());
        for variant in paged.into_iter().chain([view.variant]) {
            needs
                .raster
                .extend(Options::new(cx, view)?.rasterizers().map(|shader| (shader, variant)));
        }
    }
    Ok(needs)
}

/// The same for each fog volume's material.
pub fn media_needs(cx: &Context, views: &[FrameView]) -> Needs {
    let shade = vec![(fog::shaders::INJECT, cx.variant)];
    Needs { shade, raster: Vec::new(), wait: views[0].frame.wait_for_shaders }
}
