//! Sastrugi against itself: more instances, moving ones, and timestamps on and off.

use anyhow::Result;

use super::{Runner, cpu_ms, is_equal_work, last_counters, wall_ms};
use crate::field::{Field, Viewpoint};
use crate::ours::Content;
use crate::statistics::{Estimate, interleave};

/// CPU time counts as flat while it grows by no more than repeats vary.
const FLAT: f64 = 1.2;

impl Runner<'_> {
    pub(super) fn scaling(&mut self, viewpoint: Viewpoint) -> Result<()> {
        let side = |count| self.ours(Field { count, viewpoint }, Content::plain());
        let frames = self.pairs(&mut [side(100_000)?, side(1000)?])?;
        for (side, frames) in ["100000", "1000"].into_iter().zip(&frames) {
            self.note_median(&format!("{side}-ms"), &wall_ms(frames));
            self.note_median(&format!("{side}-cpu-ms"), &cpu_ms(frames));
            self.note_counters(side, &last_counters(frames));
            self.note_passes(side, frames);
        }
        let wall = Estimate::ratio(&wall_ms(&frames[0]), &wall_ms(&frames[1]));
        let cpu = Estimate::ratio(&cpu_ms(&frames[0]), &cpu_ms(&frames[1]));
        self.table.add(self.row("time/1000-instances", wall).at_most(3.0));
        self.table.add(self.row("cpu-time/1000-instances", cpu).at_most(FLAT));
        Ok(())
    }

    /// The CPU's time for a million instances, still and with one in a hundred moving.
    pub(super) fn million(&mut self) -> Result<()> {
        let field = Field { count: 1_000_000, viewpoint: Viewpoint::Ground };
        let mut ours = self.ours(field, Content::plain())?;
        let times = interleave(self.options.pairs.get(), 2, |side| {
            let edit_ms = if side == 0 { 0.0 } else { ours.move_every(100)? };
            Ok(ours.cpu_ms()?.map(|ms| edit_ms + ms))
        })?;
        let still = |part: usize| Estimate::median(times[0].iter().map(|ms| ms[part]));
        let pairs = || times[1].iter().zip(&times[0]);
        let more = |part: usize| Estimate::median(pairs().map(|(a, b)| a[part] - b[part]));
        self.note("still-cpu-ms-with-driver-calls", still(0));
        self.note("moving-10000-more-cpu-ms-with-driver-calls", more(0));
        self.table.add(self.row("still-cpu-ms", still(1)).at_most(1.0));
        self.table.add(self.row("moving-10000-more-cpu-ms", more(1)).at_most(2.0));
        Ok(())
    }

    pub(super) fn profiling_cost(&mut self) -> Result<()> {
        let mut ours = self.ours(Field::GROUND_1000, Content::plain())?;
        let frames = interleave(self.options.pairs.get(), 2, |side| {
            ours.set_profiling(side == 0);
            ours.frame()
        })?;
        let (on, off) = (&frames[0], &frames[1]);
        self.note_median("on-ms", &wall_ms(on));
        self.note_median("off-ms", &wall_ms(off));
        self.note("timed-passes", on[0].passes.len() as f64);
        let ratio = Estimate::ratio(&wall_ms(on), &wall_ms(off));
        let row = self.row("time/profiling-off", ratio).at_most(1.02);
        self.table.add(row.equal_work(is_equal_work(on, off)));
        Ok(())
    }
}
