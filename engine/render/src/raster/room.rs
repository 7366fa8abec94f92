//! How many slots a view's layers get, from how many its last frames wanted.

use super::layout::{LAYER_SLOT_BITS, TAIL_SLOTS};
use crate::core::context::Context;
use crate::core::frame_view::FrameView;

/// Eight sorted layers and a tail. A pixel that needs no tail sorts two more in its place.
const SLOTS_PER_PIXEL: u32 = 8 + TAIL_SLOTS;
/// The most that a slot takes in all passes together, and in any one buffer.
const SLOT_BYTES: u64 = 96;
const SLOT_BYTES_IN_BUFFER: u64 = 16;
/// The pool has at least so many slots, and grows by whole steps of them.
const STEP: u32 = 1 << 17;
/// It shrinks after so many frames in which a far smaller one would have done.
const PATIENCE_FRAMES: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    pub slots: u32,
    pub slots_per_pixel: u32,
}

impl Room {
    /// Whether fewer layers are sorted than usual, for the budget.
    pub fn is_short(self) -> bool {
        self.slots_per_pixel < SLOTS_PER_PIXEL
    }
}

/// The most slots that a view may have.
pub fn ceiling(cx: &Context, view: &FrameView) -> u32 {
    let in_budget = (u64::from(view.settings.transparency.budget_mb) << 20) / SLOT_BYTES;
    let in_range = cx.device.caps().max_storage_buffer_bytes / SLOT_BYTES_IN_BUFFER;
    // The list that shading goes through holds the pixels too.
    let pixels = u64::from(view.size.element_product());
    let in_list =
        (cx.device.caps().max_storage_buffer_bytes / 4).saturating_sub(pixels + (1 << 18));
    let useful = pixels * u64::from(SLOTS_PER_PIXEL);
    in_budget.min(in_range).min(in_list).min(useful).clamp(1, 1 << (LAYER_SLOT_BITS - 1)) as u32
}

#[derive(Default)]
pub struct RoomPlan {
    /// `None` until a frame has told.
    next: Option<Room>,
    roomy_frames: u32,
    has_improved: bool,
}

impl RoomPlan {
    /// Where no frame has told yet, or `is_cut`, there is a slot for each of the `pixels`.
    pub fn room(&self, pixels: u32, ceiling: u32, is_cut: bool) -> Room {
        let mut room = self.next.unwrap_or(Room { slots: 0, slots_per_pixel: SLOTS_PER_PIXEL });
        let guess = if self.next.is_none() || is_cut { pixels } else { 0 };
        room.slots = room.slots.max(guess).max(STEP).min(ceiling);
        room
    }

    /// Whether this frame will differ from those that lacked room. It tells once.
    pub fn take_improvement(&mut self) -> bool {
        std::mem::take(&mut self.has_improved)
    }

    /// Takes in that a frame with `used` wanted so many slots. Returns whether the next is like it.
    pub fn learn(&mut self, used: Room, wanted: u32, ceiling: u32) -> bool {
        let [depth, share] = [used.slots_per_pixel, wanted.max(1)].map(u64::from);
        // Slots grow at most in step with the depth, so what is raised to this still fits.
        let fitting = depth * u64::from(ceiling) / share;
        let slots_per_pixel = fitting.clamp(TAIL_SLOTS.into(), SLOTS_PER_PIXEL.into()) as u32;
        let needed = share * u64::from(slots_per_pixel).max(depth) / depth;
        let ample = (needed * 3 / 2).next_multiple_of(STEP.into()).min(ceiling.into()) as u32;
        let held = self.next.map_or(ample, |room| room.slots);
        self.roomy_frames = if ample < held / 2 { self.roomy_frames + 1 } else { 0 };
        let is_tight = needed > u64::from(held) * 4 / 5;
        let slots = if is_tight || self.roomy_frames > PATIENCE_FRAMES { ample } else { held };
        self.next = Some(Room { slots, slots_per_pixel });
        let differs =
            slots_per_pixel != used.slots_per_pixel || wanted > used.slots && slots > used.slots;
        self.has_improved |= differs;
        !differs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs frames in which so many pixels have so many surfaces each, until the room rests.
    fn settle(plan: &mut RoomPlan, [pixels, surfaces]: [u32; 2], ceiling: u32) -> Room {
        for _ in 0..8 {
            let room = plan.room(1 << 20, ceiling, false);
            if plan.learn(room, pixels * surfaces.min(room.slots_per_pixel), ceiling) {
                return plan.room(1 << 20, ceiling, false);
            }
        }
        panic!("the room never came to rest");
    }

    #[test]
    fn the_pool_follows_the_covered_pixels_and_gives_up_depth_before_pixels() {
        let mut plan = RoomPlan::default();
        assert_eq!(settle(&mut plan, [1000, 3], 1 << 24).slots, STEP);
        let grown = settle(&mut plan, [1 << 20, 3], 1 << 24);
        assert!((3 << 20..5 << 20).contains(&grown.slots) && !grown.is_short());
        let short = settle(&mut plan, [1 << 20, 50], 5 << 20);
        assert_eq!(short, Room { slots: 5 << 20, slots_per_pixel: 5 });
        let small =
            (0..=PATIENCE_FRAMES + 1).map(|_| settle(&mut plan, [1000, 50], 5 << 20)).last();
        assert_eq!(small, Some(Room { slots: STEP, slots_per_pixel: SLOTS_PER_PIXEL }));
    }
}
