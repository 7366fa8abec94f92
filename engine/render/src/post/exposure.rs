//! Automatic exposure. The device measures each frame and applies the result in the same one, on the
//! way to the display, so linear pictures never depend on it.

use std::sync::Arc;

use sastrugi_gpu::DeviceBuffer;
use sastrugi_graph::{Buffer, Image};
use sastrugi_scene::DebugView;

use crate::context::{Context, With, bytes_of};
use crate::programs::Shader;
use crate::visibility::CameraVisibility;
use crate::{FrameInput, Result};

pub const METER: Shader = Shader::new(&["post/meter.comp"]);

/// In this time, all but 1/e of a change in the light is followed.
const ADAPTATION_SECONDS: f64 = 0.3;

pub fn adapts(input: &FrameInput) -> bool {
    input.view == DebugView::Lit && input.settings.auto_exposure
}

/// The stops by which the last frame was brightened, and its time.
#[derive(Default)]
pub struct AutoExposure(Option<(Arc<DeviceBuffer>, f64)>);

impl AutoExposure {
    /// One `f32`: the stops by which the last frame that was measured is to be brightened.
    pub fn stops(&self, context: &mut Context, input: &FrameInput) -> Buffer {
        match self.0.as_ref().filter(|_| adapts(input)) {
            Some((stops, _)) => context.graph.import_buffer(stops),
            None => context.graph.upload("post/no-adaptation", &[0_f32]),
        }
    }

    /// Measures a frame, and returns [`Self::stops`]. While time stands still nothing lags, so a
    /// settled picture owes nothing to earlier ones.
    pub fn measure(
        &mut self,
        context: &mut Context,
        seen: &CameraVisibility,
        radiance: &Image,
        input: &FrameInput,
    ) -> Result<Buffer> {
        let last = self.0.take();
        if !adapts(input) {
            return Ok(self.stops(context, input));
        }
        let (buffer, then) = match last {
            Some(last) => last,
            None => {
                (context.device.create_buffer("post/adaptation", bytes_of::<f32>(1))?, input.time)
            }
        };
        let lags = input.time > then && !input.camera_cut;
        let kept = if lags { ((then - input.time) / ADAPTATION_SECONDS).exp() } else { 0.0 };
        let mut stops = context.graph.import_buffer(&buffer);
        context
            .compute("post/meter", METER)?
            .with(|pass| seen.read(pass))
            .read("radiance", radiance)
            .write("adaptation", &mut stops)
            .constants(kept as f32)
            .dispatch([1; 3]);
        self.0 = Some((buffer, input.time));
        Ok(stops)
    }
}
