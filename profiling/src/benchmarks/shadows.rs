//! What the sun's shadows add to the ground view of 1,000 dragons on a floor.

use anyhow::Result;

use super::{Runner, last_counters, wall_ms};
use crate::field::Field;
use crate::ours::{Content, Ours};
use crate::statistics::Estimate;

impl Runner<'_> {
    pub(super) fn shadows(&mut self, cached: bool) -> Result<()> {
        let side = |enabled| {
            let mut settings = self.settings.clone();
            (settings.shadows.enabled, settings.shadows.cache) = (enabled, cached);
            let content = Content { floor: true, ..Content::plain() };
            Ours::new(&settings, self.model()?, Field::GROUND_1000, content)
        };
        let mut sides = [side(true)?, side(false)?];
        let frames = self.pairs(&mut sides)?;
        let picture = sides[0].lit()?;
        let has_shadows = picture != sides[1].lit()?;
        self.save("sastrugi", picture)?;

        for (side, frames) in ["shadows", "no-shadows"].into_iter().zip(&frames) {
            self.note_median(&format!("{side}-ms"), &wall_ms(frames));
            self.note_counters(side, &last_counters(frames));
            self.note_passes(side, frames);
        }
        self.note("pages-drawn", last_counters(&frames[0]).shadow_pages_drawn as f64);
        let ratio = Estimate::ratio(&wall_ms(&frames[0]), &wall_ms(&frames[1]));
        let row = self.row("time/no-shadows", ratio).at_most(if cached { 1.25 } else { 2.0 });
        self.table.add(row.provided(has_shadows, "the picture has no shadows"));
        Ok(())
    }
}
