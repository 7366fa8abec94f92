//! Follows a view from frame to frame: its cuts, its jitter, and how long it has stood still.

use sastrugi_scene::PlacedView;

use super::changes::Change;
use super::cuts::CutDetector;
use super::frame_view::FrameView;
use super::input::FilmStep;
use super::jitter::{Jitter, SAMPLES, frames_for};

/// Views that come this many metres near share a vantage, and keep it up to the second distance.
const VANTAGE_METRES: [f64; 2] = [0.2, 0.3];

/// Light takes the first number of frames to bounce around after a change, and noisy light up to the
/// second to even out. A still picture starts after them.
pub const BOUNCING_FRAMES: [u32; 2] = [16, 112];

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
    /// `noisiness` is that of its indirect light, from 0 to 1.
    pub fn advance(
        &mut self,
        view: &mut FrameView,
        earlier: &[FrameView],
        world: Change,
        noisiness: f32,
    ) {
        let reach = VANTAGE_METRES[usize::from(self.shares_vantage)];
        let is_beside = |other: &&FrameView| {
            other.vantage == other.index
                && other.camera.position.distance(view.camera.position) <= reach
        };
        view.vantage = earlier.iter().find(is_beside).map_or(view.index, |other| other.index);
        self.shares_vantage = view.vantage != view.index;

        view.is_cut |= self.cuts.follow(&view.camera, view.detail_size);
        let (is_temporal, given_px) = (view.has_taa(), view.frame.jitter_px);
        let is_traced = view.gathers_light();
        let cycle = if is_temporal { frames_for(SAMPLES, view) } else { SAMPLES };
        view.jitter = Jitter { is_temporal, is_traced, cycle, index: 0, still_frames: 1, given_px };
        if let Some(last) = &self.last {
            view.elapsed_seconds = view.frame.time - last.time;
            view.exposure_change = view.exposure() / last.exposure;
            view.previous_size = last.view.drawn_size();
            // A host's upscaler may be given any size, but TAA's history has one.
            let shape =
                |it: &PlacedView, has_taa: bool| (it.detail_size, has_taa.then_some(it.size));
            if !view.is_cut
                && shape(&last.view, last.jitter.is_temporal) == shape(view, is_temporal)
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
                let [fewest, most] = BOUNCING_FRAMES;
                // Film has as many samples as it is asked for.
                let is_waiting = last.jitter.still_frames == 0 && view.frame.film.is_none();
                let more = if is_waiting { noisiness * (most - fewest) as f32 } else { 0.0 };
                let has_bounced = !is_traced || view.calm_frames >= fewest + more as u32;
                view.jitter.still_frames = count(is_still && has_bounced, last.jitter.still_frames);
            }
        }
        // Film is a plain mean, whatever moves.
        match view.frame.film {
            Some(FilmStep { frame: 0, .. }) => view.jitter.cycle = 1,
            Some(FilmStep { frame, frames }) => {
                view.jitter =
                    Jitter { cycle: frames, still_frames: frame, index: frame - 1, ..view.jitter }
            }
            None => {}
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
