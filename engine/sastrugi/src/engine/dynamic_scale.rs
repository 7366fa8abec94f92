//! Lowers the render scale to hold a frame time.

use sastrugi_graph::FinishedFrame;

use super::results::ms;
use crate::Settings;

/// Scales are multiples of this, so that frames keep their images' sizes for a while.
const STEP: f32 = 1.0 / 32.0;
/// It rises while frames take less than the first share of the target, and aims for the second.
const SHARES: [f32; 2] = [0.8, 0.92];
/// So many frames in a row must agree, since one may be slow for reasons of its own.
const FRAMES: usize = 3;

/// The device's time for a frame up to its picture, if passes are timed. What follows may wait for a
/// display or for the program, which no scale can shorten.
pub(super) fn drawing_ms(frame: &FinishedFrame) -> f32 {
    let drawing = frame
        .passes
        .iter()
        .filter(|pass| ["lighting/light", "post/display"].contains(&&*pass.name));
    let ends =
        drawing.map(|pass| ms(pass.start.saturating_duration_since(frame.gpu_start)) + pass.ms);
    ends.reduce(f64::max).unwrap_or(frame.gpu_ms) as f32
}

#[derive(Default)]
pub(super) struct DynamicScale {
    /// `None` while the setting's scale is fast enough.
    lowered: Option<f32>,
    /// Of the latest frames at the present scale.
    times_ms: Vec<f32>,
}

impl DynamicScale {
    pub fn scale(&self, settings: &Settings) -> f32 {
        let lowered = self.lowered.filter(|_| settings.dynamic_scale.target_ms > 0.0);
        lowered.map_or(1.0, |it| it.max(settings.dynamic_scale.min)).min(settings.render_scale)
    }

    /// Takes in a finished frame.
    pub fn learn(&mut self, settings: &Settings, scale: f32, gpu_ms: f32) {
        let target = settings.dynamic_scale.target_ms;
        if target == 0.0 || scale != self.scale(settings) {
            return;
        }
        self.times_ms.push(gpu_ms);
        if self.times_ms.len() < FRAMES {
            return;
        }
        let fastest = self.times_ms.iter().copied().fold(f32::INFINITY, f32::min);
        let slowest = self.times_ms.iter().copied().fold(0.0, f32::max);
        self.times_ms.clear();
        // At most all of the time goes with the pixels, so a step up by this never passes the aim.
        let fitting = |ms: f32| (scale * (SHARES[1] * target / ms).sqrt() / STEP).floor() * STEP;
        if fastest > target {
            self.lowered = Some(fitting(fastest));
        } else if slowest < SHARES[0] * target {
            self.lowered =
                Some(fitting(slowest).max(scale)).filter(|&it| it < settings.render_scale);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scales of 60 frames that take `ms(index, scale)`, and are heard of two frames late.
    fn run(held: &mut DynamicScale, ms: impl Fn(usize, f32) -> f32) -> Vec<f32> {
        let mut settings = Settings::default();
        settings.dynamic_scale.target_ms = 16.0;
        let mut scales = Vec::new();
        for index in 0..60_usize {
            scales.push(held.scale(&settings));
            if let Some(late) = index.checked_sub(2) {
                held.learn(&settings, scales[late], ms(late, scales[late]));
            }
        }
        scales
    }

    #[test]
    fn the_scale_comes_to_rest_within_the_target_and_returns_when_frames_get_cheap() {
        let (mut held, ms) = (DynamicScale::default(), |_, scale: f32| 6.0 + 24.0 * scale * scale);
        let scales = run(&mut held, ms);
        assert!(scales[30..].iter().all(|&it| it == scales[59]), "{scales:?}");
        assert!((12.8..=16.0).contains(&ms(0, scales[59])), "{scales:?}");
        assert_eq!(run(&mut held, |_, _| 100.0)[59], 0.5);
        assert_eq!(run(&mut held, |_, scale| 12.0 * scale * scale)[59], 1.0);
        let with_hitches = run(&mut held, |index, _| if index % 7 < 2 { 90.0 } else { 14.0 });
        assert_eq!(with_hitches, [1.0; 60]);
    }
}
