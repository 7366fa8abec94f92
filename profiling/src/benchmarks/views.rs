//! Two views of half the width against one whole one, under the default settings.

use anyhow::Result;
use glam::{DVec3, Quat};
use sastrugi::{Camera, Scene, Settings, View};

use super::{Runner, last_counters, wall_ms};
use crate::driver::without_rays;
use crate::field::Field;
use crate::ours::{Content, Ours, build_scene};
use crate::statistics::Estimate;

/// Where the second camera stands, in the ground view of 1,000 dragons on a floor.
#[derive(Clone, Copy)]
pub enum Pair {
    /// An eye's distance from the first.
    Stereo,
    /// Across the field, looking back.
    Apart,
}

impl Pair {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stereo => "stereo",
            Self::Apart => "apart",
        }
    }

    fn split(self, scene: &mut Scene) -> Result<()> {
        let (left, mut right): (Camera, _) = (scene.camera(), scene.camera());
        match self {
            Self::Stereo => right.position += DVec3::X * 0.064,
            Self::Apart => {
                right.position.z *= -1.0;
                right.rotation = Quat::from_rotation_y(std::f32::consts::PI) * right.rotation;
            }
        }
        scene.add_view(View::in_viewport(left, [0.0, 0.0, 0.5, 1.0]))?;
        scene.add_view(View::in_viewport(right, [0.5, 0.0, 0.5, 1.0]))?;
        Ok(())
    }
}

impl Runner<'_> {
    pub(super) fn views(&mut self, pair: Pair) -> Result<()> {
        let scene = || {
            let content = Content { floor: true, ..Content::plain() };
            let mut scene = build_scene(self.model()?, Field::GROUND_1000, content)?;
            scene.set_sky(Default::default())?;
            anyhow::Ok(scene)
        };
        let (mut two, settings) = (scene()?, without_rays(Settings::default()));
        pair.split(&mut two)?;
        let mut sides = [Ours::of_scene(&settings, two)?, Ours::of_scene(&settings, scene()?)?];
        let frames = self.pairs(&mut sides)?;
        self.save("two-views", sides[0].lit()?)?;
        for (side, frames) in ["two-views", "one-view"].into_iter().zip(&frames) {
            self.note_median(&format!("{side}-ms"), &wall_ms(frames));
            self.note_counters(side, &last_counters(frames));
            self.note(&format!("{side}-pages"), last_counters(frames).shadow_pages_used as f64);
        }
        let ratio = Estimate::ratio(&wall_ms(&frames[0]), &wall_ms(&frames[1]));
        self.table.add(self.row("time/one-view", ratio).at_most(1.25));
        Ok(())
    }
}
