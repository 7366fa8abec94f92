//! The report of a run of any length, in bounded memory.

use std::collections::HashSet;

use sastrugi::Report;

/// Of a longer run, times come from evenly spaced frames: at least half as many as this.
const MAX_TIMED_FRAMES: usize = 1024;
/// [`Report::summarize`] leaves out the times of these first frames, so they must stay in front.
const WARM_UP_FRAMES: usize = 3;

#[derive(Default)]
pub struct RunReport {
    timed: Vec<Report>,
    /// One frame in 2 to this power is timed.
    thinning: u32,
    frames: usize,
    last: Option<Report>,
    warnings: Distinct,
    clamped_materials: Distinct,
}

/// Each text once, in the order in which they came.
#[derive(Default)]
struct Distinct(Vec<String>, HashSet<String>);

impl Distinct {
    fn extend(&mut self, texts: &[String]) {
        self.0.extend(texts.iter().filter(|&text| self.1.insert(text.clone())).cloned());
    }
}

impl RunReport {
    /// Without `is_timed`, only its warnings are wanted.
    pub fn add(&mut self, report: &Report, is_timed: bool) {
        self.warnings.extend(&report.warnings);
        self.clamped_materials.extend(&report.clamped_materials);
        let Some(earlier) = self.last.replace(report.clone()) else { return };
        let is_due = self.frames.saturating_sub(WARM_UP_FRAMES).trailing_zeros() >= self.thinning;
        self.frames += 1;
        self.timed.extend((is_timed && is_due).then_some(earlier));
        if self.timed.len() == WARM_UP_FRAMES + MAX_TIMED_FRAMES {
            let timed = self.timed.split_off(WARM_UP_FRAMES);
            self.timed.extend(timed.into_iter().step_by(2));
            self.thinning += 1;
        }
    }

    /// `None` if no frame was added.
    pub fn finish(mut self) -> Option<Report> {
        self.timed.extend(self.last);
        let mut summary = Report::summarize(&self.timed)?;
        (summary.warnings, summary.clamped_materials) = (self.warnings.0, self.clamped_materials.0);
        Some(summary)
    }
}
