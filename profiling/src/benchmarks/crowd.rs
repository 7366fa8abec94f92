//! The walkers of `sample:crowd`, who tread on the spot, against statues and against Bevy.

use anyhow::Result;
use sastrugi::{Loader, Report, Scene};
use sastrugi_samples::{CROWD_VIEW, Walkers, crowd_ways, walker_glb};

use super::{Runner, cpu_ms, last_counters, pass_ms, wall_ms};
use crate::field::SIZE;
use crate::ours::{Ours, stage};
use crate::statistics::{Estimate, interleave};

fn crowd(count: u32, walk: bool) -> Result<Scene> {
    let mut scene = stage(CROWD_VIEW.map(|it| it.as_vec3()))?;
    Walkers::add(&mut scene, &Loader::new(), crowd_ways(count), walk)?;
    Ok(scene)
}

impl Runner<'_> {
    pub(super) fn crowd(&mut self) -> Result<()> {
        let mut settings = self.settings.clone();
        settings.gpu.profiling = true;
        let side = |walk| Ours::of_scene(&settings, crowd(10_000, walk)?);
        let mut sides = [side(true)?, side(false)?];
        let frames = self.pairs(&mut sides)?;
        self.save("sastrugi", sides[0].lit()?)?;
        for (side, frames) in ["walking", "still"].into_iter().zip(&frames) {
            self.note_median(&format!("{side}-ms"), &wall_ms(frames));
            self.note_median(&format!("{side}-cpu-ms"), &cpu_ms(frames));
            self.note_counters(side, &last_counters(frames));
            self.note_passes(side, frames);
        }
        let [walking, still] =
            [0, 1].map(|side| pass_ms(&frames[side], |name| name.starts_with("visibility/")));
        self.table
            .add(self.row("cull-and-raster/still", Estimate::ratio(&walking, &still)).at_most(1.5));
        let [walking, still] = [0, 1].map(|side| last_counters(&frames[side]));
        let clusters = walking.clusters as f64 / still.clusters as f64;
        self.table.add(self.row("clusters/still", clusters).at_most(1.25));
        let per_pixel = walking.triangles as f64 / f64::from(SIZE.element_product());
        self.table.add(self.row("triangles-per-pixel", per_pixel).at_most(2.0));
        Ok(())
    }

    pub(super) fn crowd_and_bevy(&mut self) -> Result<()> {
        // It keeps the walker, so the next benchmark starts another.
        let Some(mut bevy) = self.bevy.take() else { return Ok(()) };
        let scene = crowd(1000, true)?;
        bevy.show_walkers(&walker_glb(true), CROWD_VIEW.map(|it| it.as_vec3()), &scene)?;
        let mut ours = Ours::of_scene(&self.settings, scene)?;
        let wall = |report: Report| report.frame_ms.wall;
        let ms = interleave(self.options.pairs.get(), 2, |side| match side {
            0 => ours.frame().map(wall),
            _ => bevy.frame(),
        })?;
        self.save("sastrugi", ours.lit()?)?;
        self.save("bevy", bevy.lit()?)?;
        self.note_median("sastrugi-ms", &ms[0]);
        self.note_median("bevy-ms", &ms[1]);
        self.table.add(self.row("time/bevy", Estimate::ratio(&ms[0], &ms[1])).at_most(0.25));
        Ok(())
    }
}
