//! Temporal anti-aliasing. While things change it follows motion vectors and guards against trails;
//! while nothing does it takes the plain mean of the frames, and needs no guard.

use std::sync::Arc;

use glam::UVec2;
use sastrugi_gpu::{Device, DeviceBuffer, DeviceImage, Format, ImageDesc};
use sastrugi_graph::{Buffer, Image};

use super::BILINEAR;
use super::layout::AccumulateConstants;
use super::sampling::{SAMPLES, Sampling};
use crate::Result;
use crate::context::{Context, With, bytes_of};
use crate::programs::Shader;
use crate::visibility::CameraVisibility;

pub const ACCUMULATE: Shader = Shader::new(&["post/accumulate.comp"]);
pub const REPROJECT: Shader = Shader::new(&["post/reproject.comp"]);

/// Beyond this the mean forgets, so that a hook that animates by the frame's index still shows.
const MAX_MEAN_FRAMES: u32 = 8 * SAMPLES;

#[derive(Default)]
pub struct Taa(Option<History>);

struct History {
    size: UVec2,
    /// The last picture, and room for the next. While nothing changes there is no next, and that room
    /// holds the mean of the frames, together with that of the marks.
    colors: [Arc<DeviceImage>; 2],
    /// The same for what `post/history.glsl` describes.
    marks: [Arc<DeviceBuffer>; 2],
    exposure: f32,
}

impl History {
    fn new(device: &Arc<Device>, size: UVec2, exposure: f32) -> Result<Self> {
        let desc = ImageDesc::new_2d(Format::R16G16B16A16_SFLOAT, size.into());
        let color = || device.create_image("post/history", desc);
        let marks = || device.create_buffer("post/marks", bytes_of::<u32>(size.element_product()));
        Ok(Self { size, colors: [color()?, color()?], marks: [marks()?, marks()?], exposure })
    }
}

impl Taa {
    /// Frees the history. To be called for a frame that is not anti-aliased.
    pub fn forget(&mut self) {
        self.0 = None;
    }

    /// The anti-aliased picture, which the next frame reads and nothing else may write.
    pub fn resolve(
        &mut self,
        context: &mut Context,
        seen: &CameraVisibility,
        radiance: &Image,
        motion: &Buffer,
        sampling: Sampling,
        (exposure, adaptation): (f32, &Buffer),
    ) -> Result<Image> {
        let history = match self.0.take().filter(|history| history.size == seen.size) {
            Some(history) => history,
            None => History::new(context.device, seen.size, exposure)?,
        };
        let history = self.0.insert(history);
        let exposure_change = exposure / std::mem::replace(&mut history.exposure, exposure);
        let mut last_color = context.graph.import_image(&history.colors[0]);
        let mut last_marks = context.graph.import_buffer(&history.marks[0]);

        if sampling.still_frames > 0 {
            let mut mean_halves = context.graph.import_image(&history.colors[1]);
            let mut mean_red = context.graph.import_buffer(&history.marks[1]);
            // A history that has been still from its start holds nothing that should fade out.
            let faded = if sampling.still_frames > sampling.index { 1 } else { SAMPLES };
            context
                .compute("post/accumulate", ACCUMULATE)?
                .with(|pass| seen.read(pass))
                .read("radiance", radiance)
                .write("mean_halves", &mut mean_halves)
                .write("mean_red", &mut mean_red)
                .write("history", &mut last_color)
                .write("marks", &mut last_marks)
                .constants(AccumulateConstants {
                    frame_share: 1.0 / sampling.still_frames.min(MAX_MEAN_FRAMES) as f32,
                    mean_share: sampling.still_frames.min(faded) as f32 / faded as f32,
                })
                .dispatch_over(seen.threads());
            return Ok(last_color);
        }

        history.colors.reverse();
        history.marks.reverse();
        let mut color = context.graph.import_image(&history.colors[0]);
        let mut marks = context.graph.import_buffer(&history.marks[0]);
        context
            .compute("post/reproject", REPROJECT)?
            .with(|pass| seen.read(pass))
            .read("radiance", radiance)
            .read("motion", motion)
            .read("adaptation", adaptation)
            .sample("previous_history", &last_color, BILINEAR)
            .read("previous_marks", &last_marks)
            .write("history", &mut color)
            .write("marks", &mut marks)
            .constants(sampling.jitter_px().extend(exposure_change))
            .dispatch_over(seen.threads());
        Ok(color)
    }
}
