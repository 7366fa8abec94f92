//! Where each frame samples its pixels, and how long the picture has stood still.

use std::collections::BTreeMap;

use glam::{UVec2, Vec2};
use sastrugi_scene::{
    AntiAliasing, Camera, DebugView, Light, Param, Scene, Settings, Sky, Sun, Wind,
};

use crate::{FrameInput, fog};

/// The length of the jitter's cycle. The mean of that many still frames is a settled picture.
pub const SAMPLES: u32 = 16;

/// Whether a frame is jittered and blended with earlier ones. Debug views never are.
pub fn is_temporal(input: &FrameInput) -> bool {
    input.view == DebugView::Lit && input.settings.aa == AntiAliasing::Taa
}

/// One frame's place in the sequence. The default is that of a frame without anti-aliasing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sampling {
    pub is_temporal: bool,
    /// The frames since the history began.
    pub index: u32,
    /// The frames in a row, with this one, that count toward a still picture; 0 if things changed.
    pub still_frames: u32,
    /// A host's, in place of our own.
    pub given_jitter_px: Option<Vec2>,
}

impl Sampling {
    /// How far the picture is shifted, in pixels: the first 16 points of Sobol's sequence, which have
    /// a row, a column and a 4x4 cell each to themselves. They are scrambled to start in the centre.
    pub fn jitter_px(&self) -> Vec2 {
        if self.given_jitter_px.is_some() || !self.is_temporal {
            return self.given_jitter_px.unwrap_or_default();
        }
        let columns = [(8, 8), (4, 12), (2, 10), (1, 15)].map(UVec2::from);
        let chosen = (0..).zip(columns).filter(|(bit, _)| self.index >> bit & 1 != 0);
        let point = chosen.fold(UVec2::splat(8), |point, (_, column)| point ^ column);
        (point.as_vec2() + 0.5) / SAMPLES as f32 - 0.5
    }

    pub fn is_settled(&self) -> bool {
        !self.is_temporal || self.still_frames >= SAMPLES
    }
}

/// What the renderer itself changes about the picture of a scene that stands still.
#[derive(Clone, Copy, PartialEq)]
pub struct Progress {
    pub pixel_error: f32,
    pub building_materials: bool,
    pub geometry_revision: u64,
    pub texture_bytes: [u64; 2],
}

/// All that a picture depends on and that the scene's list of changes leaves out.
#[derive(PartialEq)]
struct Snapshot {
    size: UVec2,
    time: f64,
    settings: Settings,
    progress: Progress,
    camera: Camera,
    sun: Sun,
    sky: Sky,
    wind: Wind,
    ground_revision: u64,
    lights: Vec<Light>,
    params: BTreeMap<String, Param>,
    fog_revision: u64,
    snow_revision: u64,
    view: DebugView,
}

#[derive(Default)]
pub struct Sampler {
    last: Option<(Snapshot, Sampling)>,
}

impl Sampler {
    /// `changed` is whether the picture changes for a reason that `scene` and `input` do not show.
    pub fn next(
        &mut self,
        scene: &Scene,
        input: &FrameInput,
        progress: Progress,
        changed: bool,
    ) -> Sampling {
        let last = self.last.take();
        let (is_temporal, given_jitter_px) = (is_temporal(input), input.jitter_px);
        // Fog averages frames too, and must know when the picture stands still.
        if !is_temporal && !fog::is_drawn(scene, input) {
            return Sampling { given_jitter_px, ..Sampling::default() };
        }
        let now = Snapshot {
            size: input.size,
            time: input.time,
            settings: input.settings.clone(),
            progress,
            camera: scene.camera,
            sun: scene.sun,
            sky: scene.sky.clone(),
            wind: scene.wind,
            ground_revision: scene.ground_revision(),
            lights: scene.lights().map(|(_, light)| light.clone()).collect(),
            params: scene.params().clone(),
            fog_revision: scene.fog_revision(),
            snow_revision: scene.snow_revision(),
            view: input.view,
        };
        let last = last.filter(|(_, last)| last.is_temporal == is_temporal);
        let sampling = match last.filter(|(then, _)| then.size == now.size && !input.camera_cut) {
            None => Sampling { is_temporal, index: 0, still_frames: 1, given_jitter_px },
            Some((then, last)) => Sampling {
                is_temporal,
                given_jitter_px,
                index: last.index.wrapping_add(is_temporal.into()),
                still_frames: match changed || then != now {
                    true => 0,
                    false => last.still_frames.saturating_add(1),
                },
            },
        };
        self.last = Some((now, sampling));
        sampling
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn any_run_of_frames_stratifies_the_pixel() {
        let jitter =
            |index| Sampling { is_temporal: true, index, ..Sampling::default() }.jitter_px();
        assert!(jitter(0).length() < 0.05);
        for cells in [Vec2::new(16.0, 1.0), Vec2::new(4.0, 4.0), Vec2::new(1.0, 16.0)] {
            let cell = |index| ((jitter(index) + 0.5) * cells).as_uvec2();
            assert_eq!((5..5 + SAMPLES).map(cell).collect::<HashSet<_>>().len(), 16, "{cells}");
        }
    }
}
