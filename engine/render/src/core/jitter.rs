//! TAA jitter: where in its pixels each frame samples.

use glam::{UVec2, Vec2};
use sastrugi_scene::PlacedView;

/// A settled picture has so many samples in each pixel.
pub const SAMPLES: u32 = 16;

/// The frames that it takes to put `samples` into each of a view's pixels.
pub fn frames_for(samples: u32, view: &PlacedView) -> u32 {
    let [all, drawn] = [view.size, view.drawn_size()].map(|size| size.as_dvec2().element_product());
    // Rounding the drawn size is no reason for a longer cycle.
    let frames_per_sample = (0.9 * all / drawn).ceil() as u32;
    samples * frames_per_sample.next_power_of_two().min(16)
}

/// One frame's place in the sequence. The default is that of a frame without anti-aliasing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Jitter {
    pub is_temporal: bool,
    /// Whether rays take other directions in each frame, so that a picture needs many too.
    pub is_traced: bool,
    /// The frames of a settled picture. The offsets repeat after the next power of two.
    pub cycle: u32,
    /// The frames since the history began.
    pub index: u32,
    /// The frames in a row, with this one, that count toward a still picture; 0 if things changed.
    pub still_frames: u32,
    /// A host's, in place of our own.
    pub given_px: Option<Vec2>,
}

impl Jitter {
    /// How far the picture is shifted, in drawn pixels: Sobol's sequence, whose first 16 points have a
    /// row, a column and a 4x4 cell each to themselves. They are scrambled to start in the centre.
    pub fn offset_px(&self) -> Vec2 {
        if self.given_px.is_some() || !self.is_temporal {
            return self.given_px.unwrap_or_default();
        }
        let side = self.cycle.max(SAMPLES).next_power_of_two();
        let first = UVec2::splat(side / 2);
        let next = |&UVec2 { x, y }: &UVec2| (x > 1).then(|| UVec2::new(x >> 1, y ^ y >> 1));
        let columns = (0..).zip(std::iter::successors(Some(first), next));
        let chosen = columns.filter(|(bit, _)| self.index >> bit & 1 != 0);
        let point = chosen.fold(first, |point, (_, column)| point ^ column);
        (point.as_vec2() + 0.5) / side as f32 - 0.5
    }

    pub fn is_settled(&self) -> bool {
        !(self.is_temporal || self.is_traced) || self.still_frames >= self.cycle
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn any_run_of_frames_stratifies_the_pixel() {
        let jitter = |index| Jitter { is_temporal: true, index, ..Jitter::default() }.offset_px();
        assert!(jitter(0).length() < 0.05);
        for cells in [Vec2::new(16.0, 1.0), Vec2::new(4.0, 4.0), Vec2::new(1.0, 16.0)] {
            let cell = |index| ((jitter(index) + 0.5) * cells).as_uvec2();
            assert_eq!((5..5 + SAMPLES).map(cell).collect::<HashSet<_>>().len(), 16, "{cells}");
        }
        let upscaled = |index| Jitter { is_temporal: true, cycle: 64, index, ..Jitter::default() };
        let cell = |index| ((upscaled(index).offset_px() + 0.5) * 8.0).as_uvec2();
        assert_eq!((5..69).map(cell).collect::<HashSet<_>>().len(), 64);
    }
}
