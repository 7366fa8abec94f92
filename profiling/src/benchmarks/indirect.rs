//! What global illumination and reflections add to a frame, and how that grows with a forest.

use std::path::Path;

use anyhow::Result;
use sastrugi::{Loader, Report, SceneFile, Tracer};

use super::{Runner, cpu_ms, last_counters, pass_ms, wall_ms};
use crate::driver::forest::{Forest, USUAL};
use crate::driver::without_rays;
use crate::field::SIZE;
use crate::ours::Ours;
use crate::statistics::Estimate;

#[derive(Clone, Copy, Debug)]
pub enum Case {
    Showcase,
    Apartment,
    Interior,
    Forests,
    /// The showcase with ray queries, against compute.
    Tracers,
}

impl Case {
    pub const ALL: [Self; 5] =
        [Self::Showcase, Self::Apartment, Self::Interior, Self::Forests, Self::Tracers];
}

fn is_traced(pass: &str) -> bool {
    pass.starts_with("indirect/") || pass.starts_with("rays/")
}

fn sample(name: &str) -> Result<SceneFile> {
    let mut content = sastrugi_samples::load(name, &Loader::new())?;
    content.update(0.0)?;
    Ok(content.file)
}

/// As the tests hold it against Mitsuba.
fn apartment(corpus: &Path) -> Result<SceneFile> {
    sastrugi_tests::rooms::with_file("apartment", corpus, |path| Ok(Loader::new().scene(path)?))
}

impl Runner<'_> {
    pub(super) fn indirect(&mut self, case: Case) -> Result<()> {
        match case {
            Case::Showcase => self.cost_of_rays(|| sample("showcase")),
            Case::Interior => self.cost_of_rays(|| sample("interior")),
            Case::Apartment => match sastrugi_tests::corpus::path("") {
                Some(corpus) => self.cost_of_rays(|| apartment(&corpus)),
                None => Ok(()),
            },
            Case::Forests => self.rays_in_forests(),
            Case::Tracers => self.tracers(),
        }
    }

    fn note_sides(
        &mut self,
        names: [&str; 2],
        sides: [Result<Ours>; 2],
    ) -> Result<Vec<Vec<Report>>> {
        let [first, second] = sides;
        let mut sides = [first?, second?];
        let frames = self.pairs(&mut sides)?;
        for ((name, frames), side) in names.into_iter().zip(&frames).zip(&mut sides) {
            self.note_median(&format!("{name}-ms"), &wall_ms(frames));
            self.note_median(&format!("{name}-cpu-ms"), &cpu_ms(frames));
            self.note_median(&format!("{name}-traced-ms"), &pass_ms(frames, is_traced));
            self.note(&format!("{name}-rays"), last_counters(frames).rays as f64);
            self.note_passes(name, frames);
            self.save(name, side.lit()?)?;
        }
        Ok(frames)
    }

    fn cost_of_rays(&mut self, load: impl Fn() -> Result<SceneFile>) -> Result<()> {
        let side = |has_rays| {
            let SceneFile { settings, scene, .. } = load()?;
            Ours::of_scene(&if has_rays { settings } else { without_rays(settings) }, scene)
        };
        let frames = self.note_sides(["on", "off"], [true, false].map(side))?;
        let ratio = Estimate::ratio(&wall_ms(&frames[0]), &wall_ms(&frames[1]));
        self.table.add(self.row("time/off", ratio).at_most(1.6));
        let rays = last_counters(&frames[0]).rays as f64 / f64::from(SIZE.element_product());
        self.table.add(self.row("rays-per-pixel", rays).at_most(1.0));
        Ok(())
    }

    fn rays_in_forests(&mut self) -> Result<()> {
        let mut settings = self.settings.clone();
        (settings.gi.enabled, settings.reflections.enabled) = (true, true);
        (settings.shadows.enabled, settings.gpu.profiling) = (true, true);
        let side = |trees| Ours::of_scene(&settings, Forest { trees, ..USUAL }.scene()?);
        let frames = self.note_sides(["million", "10000"], [1_000_000, 10_000].map(side))?;
        let [million, few] = [0, 1].map(|side| pass_ms(&frames[side], is_traced));
        self.table.add(self.row("traced/10000", Estimate::ratio(&million, &few)).at_most(1.5));
        Ok(())
    }

    fn tracers(&mut self) -> Result<()> {
        let side = |tracer| {
            let SceneFile { mut settings, scene, .. } = sample("showcase")?;
            settings.gi.tracer = tracer;
            Ours::of_scene(&settings, scene)
        };
        let sides = [Tracer::Compute, Tracer::Hardware].map(side);
        if let [_, Err(error)] = &sides {
            println!("{} is left out: {error}", self.name);
            return Ok(());
        }
        let frames = self.note_sides(["compute", "hardware"], sides)?;
        let is_trace = |pass: &str| pass.starts_with("indirect/trace");
        let [compute, hardware] = [0, 1].map(|side| pass_ms(&frames[side], is_trace));
        self.note("trace/hardware", Estimate::ratio(&compute, &hardware));
        Ok(())
    }
}
