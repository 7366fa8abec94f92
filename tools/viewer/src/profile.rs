//! The reports of recent frames, steadied so that people can read them.

use std::time::{Duration, Instant};

use sastrugi::{Frame, Report};

const FRAMES: usize = 18;
/// Figures that change more often cannot be read.
const REFRESH: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct Profile {
    /// The picture's size in these frames.
    pub size: [u32; 2],
    /// Medians.
    pub summary: Option<Report>,
    /// One frame, whose passes fit together on a timeline as medians would not.
    pub sample: Option<Report>,
    reports: Vec<Report>,
    refreshed: Option<Instant>,
}

impl Profile {
    /// Returns whether the figures have changed.
    pub fn add(&mut self, frame: &Frame) -> bool {
        if std::mem::replace(&mut self.size, frame.size()) != frame.size() {
            self.reports.clear();
        }
        if self.reports.len() == FRAMES {
            self.reports.remove(0);
        }
        self.reports.push(frame.report().clone());
        let is_due = self.refreshed.is_none_or(|refreshed| refreshed.elapsed() > REFRESH);
        if is_due {
            self.refresh();
        }
        is_due
    }

    pub fn refresh(&mut self) {
        self.summary = Report::summarize(&self.reports);
        self.sample = self.reports.last().cloned();
        self.refreshed = Some(Instant::now());
    }
}
