//! Detects camera cuts, after which no history is kept.
//!
//! A short jump past near things looks like motion from here, and `view/taa/reproject.comp` catches it.

use glam::UVec2;
use sastrugi_scene::Camera;

use super::layout::Pose;

/// The most that a moving camera turns in a frame, and the factor by which it zooms.
const MAX_TURN_DEGREES: f32 = 20.0;
const MAX_ZOOM: f32 = 1.25;
/// A step is a jump if it is longer than these metres, and than so many times the last one.
const MAX_STEP: f64 = 2.0;
const MAX_SPEEDUP: f64 = 4.0;

/// The last frame's camera, and how far it had come in that frame.
#[derive(Default)]
pub struct CutDetector(Option<(Camera, f64)>);

impl CutDetector {
    /// To be called once a frame. Returns whether the camera has jumped.
    pub fn follow(&mut self, camera: &Camera, size: UVec2) -> bool {
        let (last, last_step) = self.0.unwrap_or((*camera, 0.0));
        let step = last.position.distance(camera.position);
        self.0 = Some((*camera, step));
        let [before, now] = [&last, camera].map(|camera| Pose::of_camera(camera, size));
        let zoom = now.focal_px.y / before.focal_px.y;
        step > MAX_STEP.max(MAX_SPEEDUP * last_step)
            || last.rotation.angle_between(camera.rotation) > MAX_TURN_DEGREES.to_radians()
            || zoom.max(zoom.recip()) > MAX_ZOOM
            || before.perspective != now.perspective
    }
}
