//! How many pages the pool has. The budget is only a ceiling: the size follows what frames ask for.

use crate::raster::layout::DEPTH_PAGE_SIDE;

const MIN_PAGES: u32 = 256;
/// Shrinking draws every page again, so it waits for so many frames in a row with much room.
const SHRINK_FRAMES: u32 = 120;

/// What the host knows of a frame's demand before the device has counted it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Estimate {
    pub views: u32,
    /// Their pictures together, in shadow texels.
    pub texels: u64,
    pub lamps: u32,
    /// Whether a caster may move, which takes a second layer of pages.
    pub may_move: bool,
}

impl Estimate {
    /// The sun's levels overlap, and each has a border. A lamp seldom fills the picture.
    fn guess(self) -> u32 {
        let screenfuls = (self.texels / u64::from(DEPTH_PAGE_SIDE).pow(2)) as u32;
        160 * (1 + self.views) + 2 * screenfuls + self.lamps * (64 + screenfuls)
    }
}

#[derive(Default)]
pub struct Sizing {
    estimate: Estimate,
    /// For one layer.
    pages: u32,
    roomy_frames: u32,
}

impl Sizing {
    /// The size for a frame, which is `ceiling` at most. A second layer stays once it has come.
    pub fn pages(&mut self, mut estimate: Estimate, ceiling: u32) -> u32 {
        estimate.may_move |= self.estimate.may_move;
        if std::mem::replace(&mut self.estimate, estimate) != estimate {
            self.pages = self.pages.max(estimate.guess());
        }
        self.pages = self.pages.max(MIN_PAGES).min(ceiling);
        (self.pages << u32::from(estimate.may_move)).min(ceiling)
    }

    /// Takes in the pages of one layer that a finished frame needed at full detail. The pool grows
    /// before it is full, so that only a sudden rise finds it too small, and then for two frames.
    pub fn learn(&mut self, needed: u32) {
        let enough = (2 * needed).max(self.estimate.guess());
        self.roomy_frames =
            if enough + enough / 2 < self.pages { self.roomy_frames + 1 } else { 0 };
        if needed + needed / 16 > self.pages {
            self.pages = needed + needed / 4;
        } else if self.roomy_frames >= SHRINK_FRAMES {
            (self.pages, self.roomy_frames) = (enough, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pool_follows_the_need_up_at_once_and_down_in_time_within_its_ceiling() {
        let estimate = Estimate { views: 1, texels: 1920 * 1080, ..Estimate::default() };
        let mut sizing = Sizing::default();
        let mut after = |needed, frames, ceiling| {
            for _ in 0..frames {
                sizing.pages(estimate, ceiling);
                sizing.learn(needed);
            }
            sizing.pages(estimate, ceiling)
        };
        assert!((400..600).contains(&after(0, 0, 4000)));
        assert!((2000..=2500).contains(&after(2000, 1, 4000)));
        assert!(after(300, SHRINK_FRAMES - 1, 4000) >= 2000);
        assert_eq!(after(300, 1, 4000), 600);
        assert_eq!((after(9000, 1, 4000), after(9000, 1, 15)), (4000, 15));
        let still = sizing.pages(estimate, 4000);
        assert_eq!(sizing.pages(Estimate { may_move: true, ..estimate }, 4000), 2 * sizing.pages);
        assert!(sizing.pages(estimate, 4000) >= 2 * still);
    }
}
