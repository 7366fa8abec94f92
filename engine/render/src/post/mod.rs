//! What happens to a shaded frame.
//!
//! In: linear radiance, or a debug view's values. Out: the picture in 8-bit sRGB.

use sastrugi_gpu::{Format, ImageDesc};
use sastrugi_graph::Image;
use sastrugi_scene::DebugView;

use crate::Result;
use crate::context::Context;
use crate::programs::Shader;

pub const DISPLAY: Shader = Shader::new(&["post/display.comp"]);

pub fn display(context: &mut Context, radiance: &Image, view: DebugView) -> Result<Image> {
    let desc = ImageDesc { format: Format::R8G8B8A8_UNORM, ..radiance.desc() };
    let mut display = context.graph.image("post/display", desc);
    context
        .compute("post/display", DISPLAY)?
        .read("radiance", radiance)
        .write("display", &mut display)
        .constants(view as u32)
        .dispatch_over(desc.size);
    Ok(display)
}
