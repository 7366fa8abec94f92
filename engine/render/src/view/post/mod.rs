//! Post-processing: automatic exposure, bloom and tone mapping.
//!
//! In: a view's exposed radiance, or a debug view's values. Out: its picture in 8-bit sRGB.

mod bloom;
mod exposure;
pub mod layout;

use glam::UVec2;
use sastrugi_gpu::{Format, ImageDesc};
use sastrugi_graph::Image;
use sastrugi_scene::ToneMapper;

pub use self::exposure::AutoExposure;
use self::layout::DisplayConstants;
use super::taa::BILINEAR;
use crate::core::context::{Context, With};
use crate::core::frame_view::FrameView;
use crate::core::programs::Shader;
use crate::raster::Visibility;

const DISPLAY: Shader = Shader::new(&["view/post/display.comp"]);
pub const DISPLAY_WITH_COVERAGE: Shader = DISPLAY.with("WITH_COVERAGE");
pub const SHADERS: &[Shader] =
    &[DISPLAY, bloom::DOWNSAMPLE, bloom::UPSAMPLE, bloom::TIP, exposure::METER];

/// Whether tone mapping is all that reads a view's radiance, so that lighting can do it.
pub fn only_tone_maps(view: &FrameView) -> bool {
    let settings = &view.settings;
    view.is_lit()
        && !view.has_taa()
        && view.size == view.output_size()
        && !view.gives_linear
        && !view.has_layers()
        && !view.has_coverage()
        && !settings.auto_exposure
        && settings.bloom.intensity == 0.0
}

/// As `develop` in `view/post/develop.glsl` takes it.
pub fn tone_mapper(view: &FrameView) -> u32 {
    (view.settings.tone_mapper == ToneMapper::Agx).into()
}

pub fn display_image(cx: &mut Context, view: &FrameView) -> Image {
    cx.graph
        .image("post/display", ImageDesc::new_2d(Format::R8G8B8A8_UNORM, view.output_size().into()))
}

fn size_of_image(image: &Image) -> UVec2 {
    UVec2::from_slice(&image.desc().size)
}

/// With `coverage`, `radiance` is replaced by a copy that has it in alpha.
pub fn display(
    cx: &mut Context,
    visibility: &Visibility,
    radiance: &mut Image,
    coverage: Option<&Image>,
    mut exposure: AutoExposure,
) -> Image {
    let view = visibility.view;
    exposure.measure(cx, visibility, radiance);
    let glow =
        (view.is_lit() && view.settings.bloom.intensity > 0.0).then(|| bloom::glow(cx, radiance));
    let bloom = if glow.is_some() { view.settings.bloom.intensity } else { 0.0 };
    let glow = glow.as_ref().unwrap_or(radiance);
    let mut display = display_image(cx, view);
    let mut covered = coverage.map(|_| cx.color_image("post/covered", view.output_size()));
    cx.compute("post/display", if coverage.is_some() { DISPLAY_WITH_COVERAGE } else { DISPLAY })
        .with_some(coverage.zip(covered.as_mut()), |pass, (coverage, covered)| {
            pass.read("coverage", coverage).write("covered", covered)
        })
        .read("radiance", radiance)
        .sample("glow", glow, BILINEAR)
        .read("adaptation", &exposure.stops)
        .write("display", &mut display)
        .constants(DisplayConstants {
            size: view.output_size(),
            glow_uv_per_pixel: 1.0 / (size_of_image(glow).as_vec2() * bloom::GLOW_TEXEL_PX),
            view: view.debug_view as u32,
            agx: tone_mapper(view),
            bloom,
        })
        .dispatch_over(view.output_threads());
    if let Some(covered) = covered {
        *radiance = covered;
    }
    display
}
