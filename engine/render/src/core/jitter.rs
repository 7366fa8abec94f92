//! TAA jitter: where in its pixels each frame samples.

use glam::{UVec2, Vec2};

/// The length of the jitter's cycle. The mean of that many still frames is a settled picture.
pub const SAMPLES: u32 = 16;

/// One frame's place in the sequence. The default is that of a frame without anti-aliasing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Jitter {
    pub is_temporal: bool,
    /// Whether rays take other directions in each frame, so that a picture needs many too.
    pub is_traced: bool,
    /// The frames since the history began.
    pub index: u32,
    /// The frames in a row, with this one, that count toward a still picture; 0 if things changed.
    pub still_frames: u32,
    /// A host's, in place of our own.
    pub given_px: Option<Vec2>,
}

impl Jitter {
    /// How far the picture is shifted, in pixels: the first 16 points of Sobol's sequence, which have
    /// a row, a column and a 4x4 cell each to themselves. They are scrambled to start in the centre.
    pub fn offset_px(&self) -> Vec2 {
        if self.given_px.is_some() || !self.is_temporal {
            return self.given_px.unwrap_or_default();
        }
        let columns = [(8, 8), (4, 12), (2, 10), (1, 15)].map(UVec2::from);
        let chosen = (0..).zip(columns).filter(|(bit, _)| self.index >> bit & 1 != 0);
        let point = chosen.fold(UVec2::splat(8), |point, (_, column)| point ^ column);
        (point.as_vec2() + 0.5) / SAMPLES as f32 - 0.5
    }

    pub fn is_settled(&self) -> bool {
        !(self.is_temporal || self.is_traced) || self.still_frames >= SAMPLES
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
    }
}
