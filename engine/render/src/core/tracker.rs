//! Follows a view from frame to frame: its cuts, its jitter, and how long it has stood still.

use sastrugi_scene::PlacedView;

use super::changes::Change;
use super::cuts::CutDetector;
use super::frame_view::FrameView;
use super::jitter::Jitter;

/// Views that come this many metres near share a vantage, and keep it up to the second distance.
const VANTAGE_METRES: [f64; 2] = [0.2, 0.3];

/// Light takes so many frames to bounce around after a change. A still picture starts after them.
const BOUNCING_FRAMES: u32 = 16;

struct LastFrame {
    view: PlacedView,
    jitter: Jitter,
    pixel_error: f32,
    exposure: f32,
    time: f64,
    /// As the view has them.
    counts: [u32; 3],
}

#[derive(Default)]
pub struct ViewTracker {
    last: Option<LastFrame>,
    cuts: CutDetector,
    shares_vantage: bool,
}

impl ViewTracker {
    /// Whether its camera, its size or a setting is not what it was a frame ago.
    pub fn has_changed(&self, view: &PlacedView) -> bool {
        self.last.as_ref().is_none_or(|last| last.view != *view)
    }

    /// Completes `view`, whose `pixel_error` has been set. `earlier` are the views before it.
    pub fn advance(&mut self, view: &mut FrameView, earlier: &[FrameView], world: Change) {
        let reach = VANTAGE_METRES[usize::from(self.shares_vantage)];
        let is_beside = |other: &&FrameView| {
            other.vantage == other.index
                && other.camera.position.distance(view.camera.position) <= reach
        };
        view.vantage = earlier.iter().find(is_beside).map_or(view.index, |other| other.index);
        self.shares_vantage = view.vantage != view.index;

        view.is_cut |= self.cuts.follow(&view.camera, view.size);
        let (is_temporal, given_px) = (view.has_taa(), view.frame.jitter_px);
        let is_traced = view.gathers_light();
        view.jitter = Jitter { is_temporal, is_traced, index: 0, still_frames: 1, given_px };
        if let Some(last) = &self.last {
            view.elapsed_seconds = view.frame.time - last.time;
            view.exposure_change = view.exposure() / last.exposure;
            if !view.is_cut && (last.view.size, last.jitter.is_temporal) == (view.size, is_temporal)
            {
                let is_still = world == Change::Nothing
                    && !self.has_changed(view)
                    && last.pixel_error == view.pixel_error;
                view.jitter.index = last.jitter.index.wrapping_add(is_temporal.into());
                let [age, unedited, calm] = last.counts;
                let count =
                    |goes_on: bool, frames: u32| u32::from(goes_on) * frames.saturating_add(1);
                view.age = count(last.jitter.is_traced, age);
                view.unedited_frames = count(world != Change::Edit, unedited);
                view.calm_frames = count(is_still, calm);
                let has_bounced = !is_traced || view.calm_frames >= BOUNCING_FRAMES;
                view.jitter.still_frames = count(is_still && has_bounced, last.jitter.still_frames);
            }
        }
        self.last = Some(LastFrame {
            view: PlacedView::clone(view),
            jitter: view.jitter,
            pixel_error: view.pixel_error,
            exposure: view.exposure(),
            time: view.frame.time,
            counts: [view.age, view.unedited_frames, view.calm_frames],
        });
    }
}
