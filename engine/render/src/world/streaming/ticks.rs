//! Counts the ticks in which the view changed, which say how long a need holds.

use sastrugi_scene::PlacedView;

use crate::core::input::FrameInput;

/// While the view changes, a need holds for this many ticks, so that what blinks in and out stays.
const LIVE_TICKS: u64 = 16;
/// Under a still camera, a scene that keeps changing makes a tick this seldom. Each tick lets the
/// needs of cached views lapse, and a full pool then trades their pages back and forth.
const FRAMES_PER_BUSY_TICK: u64 = 120;

#[derive(Default)]
pub struct Ticks {
    /// Counts frames, and never wraps.
    pub frame: u64,
    pub tick: u64,
    tick_began: u64,
    /// That of the last frame whose needs have come back.
    heard_tick: u64,
    scene_has_changed: bool,
    views: Vec<PlacedView>,
}

impl Ticks {
    /// Starts a frame, and returns [`Self::live_from`].
    pub fn advance(&mut self, input: &FrameInput, scene_changed: bool) -> u64 {
        self.frame += 1;
        self.scene_has_changed |= scene_changed;
        let is_due = !scene_changed || self.frame - self.tick_began >= FRAMES_PER_BUSY_TICK;
        if input.views != self.views || (self.scene_has_changed && is_due) {
            (self.tick, self.tick_began) = (self.tick + 1, self.frame);
            (self.views, self.scene_has_changed) = (input.views.to_vec(), false);
        }
        self.live_from()
    }

    /// The first tick whose needs still count.
    pub fn live_from(&self) -> u64 {
        let is_still = self.heard_tick == self.tick;
        self.heard_tick.saturating_sub(if is_still { 0 } else { LIVE_TICKS })
    }

    /// The needs of a frame of this tick have come back.
    pub fn hear(&mut self, tick: u64) {
        self.heard_tick = tick;
    }

    /// Whether a tick is still to come for a change of the scene.
    pub fn is_behind(&self) -> bool {
        self.scene_has_changed
    }
}
