//! Temporal anti-aliasing (TAA) and upscaling.
//!
//! In: a view's drawn pixels. Out: its picture, at the output's size. While things change, it follows
//! motion vectors and guards against ghosting. While nothing does, and for film, each pixel is the
//! plain mean of the samples that fell into it, and needs no guard.

pub mod layout;

use glam::UVec2;
use sastrugi_gpu::SamplerDesc;
use sastrugi_graph::{Buffer, Image};

use self::layout::AccumulateConstants;
use super::gbuffer::GBuffer;
use crate::Result;
use crate::core::context::{Context, With, bytes_of, color_desc};
use crate::core::jitter::SAMPLES;
use crate::core::programs::Shader;
use crate::raster::Visibility;

pub const ACCUMULATE: Shader = Shader::new(&["view/taa/accumulate.comp"]);
pub const REPROJECT: Shader = Shader::new(&["view/taa/reproject.comp"]);
pub const REPROJECT_WITH_LAYERS: Shader = REPROJECT.with("WITH_LAYERS");

/// For images of one level, on which a software driver would otherwise spend time choosing it.
pub const BILINEAR: SamplerDesc = SamplerDesc { mip: None, ..SamplerDesc::LINEAR_CLAMP };
/// Beyond this the mean forgets, so that a hook that animates by the frame's index still shows.
const MAX_MEAN_SAMPLES: u32 = 8 * SAMPLES;

/// What is anti-aliased. Each has a history of its own.
#[derive(Clone, Copy)]
pub enum Signal<'a> {
    /// With the last frame's automatic exposure.
    Radiance {
        adaptation: &'a Buffer,
    },
    Coverage,
}

/// The anti-aliased picture, which the next frame reads and nothing else may write; or `radiance`
/// at the output's size for a view without TAA. `veils` are those of its layers, in this frame and the last.
pub fn resolve(
    cx: &mut Context,
    visibility: &Visibility,
    (gbuffer, veils): (&GBuffer, Option<&[Buffer; 2]>),
    radiance: Image,
    signal: Signal,
) -> Result<Image> {
    let (view, jitter) = (visibility.view, visibility.view.jitter);
    let Some(motion) = gbuffer.motion.as_ref().filter(|_| jitter.is_temporal) else {
        return Ok(enlarged(cx, radiance, view.output_size()));
    };
    // While things change, the second of each pair is the last frame's. While nothing does, the first
    // is written in place, and the second ones together hold the mean of the frames.
    let is_moving = jitter.still_frames == 0;
    let dim;
    let (names, adaptation, exposure_change) = match signal {
        Signal::Radiance { adaptation } => {
            (["post/history", "post/marks"], adaptation, view.exposure_change)
        }
        // So dim a picture has no highlights to press down, which would shrink what is covered.
        Signal::Coverage => {
            dim = cx.graph.upload("post/no-adaptation", &[-2_f32]);
            (["post/coverage", "post/coverage-marks"], &dim, 1.0)
        }
    };
    let [mut color, mut other_color] =
        cx.history(names[0], color_desc(view.output_size()), is_moving)?.handles;
    let mark_bytes = bytes_of::<u32>(view.output_size().element_product());
    let [mut marks, mut other_marks] = cx.history(names[1], mark_bytes, is_moving)?.handles;

    let pass = if is_moving {
        cx.compute(
            "post/reproject",
            if veils.is_some() { REPROJECT_WITH_LAYERS } else { REPROJECT },
        )
        .with_some(veils, |pass, [now, before]| {
            pass.read("veils", now).read("previous_veils", before)
        })
        .read("motion", motion)
        .read("adaptation", adaptation)
        .sample("previous_history", &other_color, BILINEAR)
        .read("previous_marks", &other_marks)
        .constants(jitter.offset_px().extend(exposure_change))
    } else {
        // A history that has been still from its start holds nothing that should fade out.
        let fading_samples = if jitter.still_frames > jitter.index { 1 } else { SAMPLES };
        cx.compute("post/accumulate", ACCUMULATE)
            .write("mean_halves", &mut other_color)
            .write("mean_red", &mut other_marks)
            .constants(AccumulateConstants {
                jitter: jitter.offset_px(),
                is_first: (jitter.still_frames == 1).into(),
                fading_samples,
                most_samples: MAX_MEAN_SAMPLES.max(jitter.cycle),
                padding: 0,
            })
    };
    pass.with(|pass| visibility.read(pass))
        .read("radiance", &radiance)
        .write("history", &mut color)
        .write("marks", &mut marks)
        .dispatch_over(if is_moving { view.threads() } else { view.output_threads() });
    Ok(color)
}

/// With no history to fill in between them, drawn pixels are only repeated.
fn enlarged(cx: &mut Context, image: Image, size: UVec2) -> Image {
    if image.desc() == color_desc(size) {
        return image;
    }
    let mut large = cx.color_image("post/enlarged", size);
    cx.graph.convert_image("post/enlarge", &image, &mut large);
    large
}
