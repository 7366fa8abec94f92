//! Automatic exposure. The device measures each frame and applies the result in the same one, on the
//! way to the display, so linear pictures never depend on it.

use sastrugi_graph::{Buffer, Image, Kept};

use crate::Result;
use crate::core::context::{Context, With, bytes_of};
use crate::core::frame_view::FrameView;
use crate::core::programs::Shader;
use crate::raster::Visibility;

pub const METER: Shader = Shader::new(&["view/post/meter.comp"]);

/// In this time, all but 1/e of a change in the light is followed.
const ADAPTATION_SECONDS: f64 = 0.3;

fn adapts(view: &FrameView) -> bool {
    view.is_lit() && view.settings.auto_exposure
}

pub struct AutoExposure {
    /// One `f32`: the stops by which the last frame that was measured is to be brightened.
    pub stops: Buffer,
    is_new: bool,
}

impl AutoExposure {
    /// As the view's last frame left it.
    pub fn of(cx: &mut Context, view: &FrameView) -> Result<Self> {
        if !adapts(view) {
            return Ok(Self {
                stops: cx.graph.upload("post/no-adaptation", &[0_f32]),
                is_new: true,
            });
        }
        let Kept { handles: [mut stops], is_new } =
            cx.history("post/adaptation", bytes_of::<f32>(1), false)?;
        if is_new {
            cx.graph.clear("post/reset-adaptation", &mut stops);
        }
        Ok(Self { stops, is_new })
    }

    /// While time stands still nothing lags, so a settled picture owes nothing to earlier ones.
    pub(super) fn measure(&mut self, cx: &mut Context, visibility: &Visibility, radiance: &Image) {
        let view = visibility.view;
        if adapts(view) {
            let lags = view.elapsed_seconds > 0.0 && !view.is_cut && !self.is_new;
            let kept = if lags { (-view.elapsed_seconds / ADAPTATION_SECONDS).exp() } else { 0.0 };
            cx.compute("post/meter", METER)
                .with(|pass| visibility.read(pass))
                .read("radiance", radiance)
                .write("adaptation", &mut self.stops)
                .constants(kept as f32)
                .dispatch([1; 3]);
        }
    }
}
