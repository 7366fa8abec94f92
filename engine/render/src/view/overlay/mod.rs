//! What is drawn over a finished picture: outlines and lines for each view, and then 2D triangles.
//!
//! In: a picture for a display, and the frame's lists. Out: the same picture, blended as sRGB values.
//! Nothing here reaches the radiance or TAA, so a HUD that moves leaves a still scene still.

pub mod layout;
mod lines;
mod outline;
mod painter;
mod triangles;

use sastrugi_graph::Image;
use sastrugi_scene::ViewId;

pub use self::painter::Painter;
pub use self::triangles::{HeldTextures, TRIANGLES, Triangles};
use crate::Result;
use crate::core::context::Context;
use crate::core::frame_view::FrameView;
use crate::core::programs::Shader;
use crate::raster::Visibility;

pub const SHADERS: &[Shader] = &[TRIANGLES, lines::LINES, outline::MARK, outline::DRAW];
/// What a view with transparent layers runs besides.
pub const MARK_WITH_LAYERS: Shader = outline::MARK.with("WITH_LAYERS");

/// Draws a view's outlines, and its lines over them.
pub fn draw_aids(
    cx: &mut Context,
    scene: &sastrugi_scene::Scene,
    visibility: &Visibility,
    display: &mut Image,
) -> Result<()> {
    outline::draw(cx, scene, visibility, display)?;
    lines::draw(cx, visibility, display);
    Ok(())
}

/// Whether a view shows what is meant for `wanted`, or for all views of the frame's picture.
fn shows(view: &FrameView, wanted: Option<ViewId>) -> bool {
    wanted.map_or(!view.has_image, |id| view.id == Some(id))
}
