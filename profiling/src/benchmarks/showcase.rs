//! The showcase: how soon it starts, with empty caches and with full ones, and its frames.

use std::time::Instant;

use anyhow::{Result, ensure};
use sastrugi::{Engine, FrameOptions, Loader};

use super::{Runner, last_counters, wall_ms};
use crate::field::SIZE;
use crate::ours::Ours;
use crate::statistics::Estimate;
use crate::version::Caches;

const LATER_STARTS: usize = 7;

/// Prints the seconds until it has loaded, has submitted a first frame, and has its picture. That
/// frame has every material and, as in the viewer, only the geometry that has arrived.
pub fn start_showcase() -> Result<()> {
    let start = Instant::now();
    let mut content = sastrugi_samples::load("showcase", &Loader::new())?;
    let loaded = start.elapsed();
    let mut engine = Engine::new(&content.file.settings)?;
    content.update(0.0)?;
    let mut options = FrameOptions::new(SIZE.into());
    options.wait_for_streaming = false;
    engine.submit(&mut content.file.scene, &options)?;
    let submitted = start.elapsed();
    engine.wait()?;
    println!("{:?}", [loaded, submitted, start.elapsed()].map(|time| time.as_secs_f64()));
    Ok(())
}

impl Runner<'_> {
    /// Each start is a process of its own. They share caches that start empty, the driver's too.
    pub(super) fn showcase(&mut self) -> Result<()> {
        let caches = Caches::empty()?;
        let start = |_| {
            let mut command = caches.command(&std::env::current_exe()?);
            let output = command.arg("--start-showcase").output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            Ok(serde_json::from_slice(&output.stdout)?)
        };
        let starts = (0..=LATER_STARTS).map(start).collect::<Result<Vec<[f64; 3]>>>()?;
        self.table.add(self.row("first-start-picture-seconds", starts[0][2]).at_most(120.0));
        let later = |step: usize| Estimate::median(starts[1..].iter().map(|times| times[step]));
        self.note("second-start-loaded-seconds", later(0));
        self.table.add(self.row("second-start-submitted-seconds", later(1)).at_most(2.0));
        self.note("second-start-picture-seconds", later(2));

        let file = sastrugi_samples::load("showcase", &Loader::new())?.file;
        let mut ours = Ours::of_scene(&file.settings, file.scene)?;
        let frames = self.runs(std::slice::from_mut(&mut ours))?.remove(0);
        self.note("source-triangles", last_counters(&frames).source_triangles as f64);
        self.note_median("frame-ms", &self.run_means(wall_ms(&frames)));
        self.note_counters("frame", &last_counters(&frames));
        self.note_passes("frame", &frames);
        self.save("frame", ours.lit()?)
    }
}
