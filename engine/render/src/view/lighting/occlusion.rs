//! Screen-space ambient occlusion (GTAO).

use sastrugi_graph::Buffer;

use crate::core::context::{Context, With, bytes_of};
use crate::core::programs::Shader;
use crate::raster::Visibility;
use crate::view::gbuffer::GBuffer;

pub const HORIZONS: Shader = Shader::new(&["view/lighting/horizons.comp"]);
pub const SMOOTH: Shader = Shader::new(&["view/lighting/smooth_occlusion.comp"]);

/// At half resolution, as `view/lighting/occlusion.glsl` reads it.
pub fn find(cx: &mut Context, visibility: &Visibility, gbuffer: &GBuffer) -> Buffer {
    let size = (visibility.view.size + 1) / 2;
    let [mut noisy, mut smooth] = ["lighting/noisy-occlusion", "lighting/occlusion"]
        .map(|name| cx.graph.buffer(name, bytes_of::<u32>(size.element_product())));
    cx.compute("lighting/horizons", HORIZONS)
        .with(|pass| gbuffer.read(visibility.read_with_globals(pass)))
        .write("result", &mut noisy)
        .constants(visibility.view.settings.ambient_occlusion.radius)
        .dispatch_over(size.extend(1).into());
    cx.compute("lighting/smooth-occlusion", SMOOTH)
        .with(|pass| gbuffer.read(visibility.read_with_globals(pass)))
        .read("occlusion", &noisy)
        .write("result", &mut smooth)
        .dispatch_over(size.extend(1).into());
    smooth
}
