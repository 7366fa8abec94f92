//! What happens to a lit frame.
//!
//! In: exposed radiance, or a debug view's values. Out: the same anti-aliased, by [`Taa::resolve`];
//! the picture in 8-bit sRGB, by [`display`]; and a host's images, by [`export()`].

mod bloom;
mod export;
mod exposure;
mod jumps;
pub mod layout;
mod sampling;
mod taa;

use glam::UVec2;
use sastrugi_gpu::{Format, ImageDesc, SamplerDesc};
use sastrugi_graph::{Buffer, Image};
use sastrugi_scene::{DebugView, ToneMapper};

pub use self::export::{HostImages, Sources, export};
pub use self::exposure::AutoExposure;
pub use self::jumps::Jumps;
use self::layout::DisplayConstants;
pub use self::sampling::{Progress, Sampler, Sampling, is_temporal};
pub use self::taa::Taa;
use crate::context::Context;
use crate::programs::Shader;
use crate::{FrameInput, Result};

const DISPLAY: Shader = Shader::new(&["post/display.comp"]);
#[cfg(test)]
pub const SHADERS: &[Shader] = &[
    DISPLAY,
    bloom::DOWNSAMPLE,
    bloom::UPSAMPLE,
    bloom::TIP,
    taa::ACCUMULATE,
    taa::REPROJECT,
    exposure::METER,
    export::DEPTH,
    export::MOTION,
];
/// For images of one level, on which a software driver would otherwise spend time choosing it.
const BILINEAR: SamplerDesc = SamplerDesc { mip: None, ..SamplerDesc::LINEAR_CLAMP };

/// Whether shading writes motion vectors.
pub fn needs_motion(input: &FrameInput) -> bool {
    is_temporal(input) || input.host.is_some_and(|host| host.motion.is_some())
}

fn has_bloom(input: &FrameInput) -> bool {
    input.view == DebugView::Lit && input.settings.bloom.intensity > 0.0
}

/// The shaders that a frame is sure to run.
pub fn shaders(input: &FrameInput) -> Vec<Shader> {
    let mut shaders = vec![DISPLAY];
    shaders.extend(is_temporal(input).then_some(taa::ACCUMULATE));
    shaders.extend(exposure::adapts(input).then_some(exposure::METER));
    if has_bloom(input) {
        shaders.extend([bloom::DOWNSAMPLE, bloom::TIP]);
    }
    shaders
}

fn size_of_image(image: &Image) -> UVec2 {
    UVec2::from_slice(&image.desc().size)
}

/// `adaptation` is what [`AutoExposure::measure`] gave.
pub fn display(
    context: &mut Context,
    radiance: &Image,
    adaptation: &Buffer,
    input: &FrameInput,
) -> Result<Image> {
    let glow = has_bloom(input).then(|| bloom::glow(context, radiance)).transpose()?;
    let bloom = if glow.is_some() { input.settings.bloom.intensity } else { 0.0 };
    let glow = glow.as_ref().unwrap_or(radiance);
    let desc = ImageDesc { format: Format::R8G8B8A8_UNORM, ..radiance.desc() };
    let mut display = context.graph.image("post/display", desc);
    context
        .compute("post/display", DISPLAY)?
        .read("radiance", radiance)
        .sample("glow", glow, BILINEAR)
        .read("adaptation", adaptation)
        .write("display", &mut display)
        .constants(DisplayConstants {
            size: input.size,
            glow_uv_per_pixel: 1.0 / (size_of_image(glow).as_vec2() * bloom::GLOW_TEXEL_PX),
            view: input.view as u32,
            agx: (input.settings.tone_mapper == ToneMapper::Agx).into(),
            bloom,
        })
        .dispatch_over(desc.size);
    Ok(display)
}
