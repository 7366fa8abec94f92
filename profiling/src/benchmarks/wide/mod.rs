//! Every feature through every interface, on a small and a large input, against the release.

mod inputs;

use std::time::Instant;

use anyhow::{Result, ensure};

use self::inputs::{FEATURES, Feature};
use super::Runner;
use crate::desktop::Desktop;
use crate::statistics::interleave;
use crate::version::{self, Caches, Language, Version};

const FRAMES: usize = 3;

#[derive(Clone, Copy)]
enum Interface {
    Command,
    Library(Language),
    Viewer,
}

#[derive(Clone, Copy)]
pub struct Case {
    feature: &'static Feature,
    is_large: bool,
    interface: (&'static str, Interface),
}

impl Case {
    pub fn all() -> impl Iterator<Item = Self> {
        let interfaces = [
            ("command", Interface::Command),
            ("rust", Interface::Library(Language::Rust)),
            ("c-api", Interface::Library(Language::C)),
            ("viewer", Interface::Viewer),
        ];
        [false, true].into_iter().flat_map(move |is_large| {
            let cases =
                move |feature| interfaces.map(|interface| Self { feature, is_large, interface });
            FEATURES.iter().flat_map(cases)
        })
    }

    pub fn name(self) -> String {
        let size = if self.is_large { "large" } else { "small" };
        format!("{size}/{}/{}", self.feature.name, self.interface.0)
    }
}

/// Names and values.
type Figures = Vec<(&'static str, f64)>;

struct Run<'a> {
    version: &'a Version,
    caches: Caches,
    input: &'a str,
    size: [u32; 2],
}

impl Run<'_> {
    /// The seconds of `sastrugi render`, which draws until the picture has settled.
    fn render(&self) -> Result<f64> {
        let (folder, [width, height]) = (tempfile::tempdir()?, self.size);
        let mut command = self.version.command(&self.caches);
        command.args(["render", self.input, "--size", &format!("{width}x{height}"), "-o"]);
        let start = Instant::now();
        let output = command.arg(folder.path().join("out.png")).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(start.elapsed().as_secs_f64())
    }

    fn measure(&self, interface: Interface) -> Result<Figures> {
        Ok(match interface {
            Interface::Command => {
                self.caches.forget_models()?;
                vec![("uncooked-seconds", self.render()?), ("cooked-seconds", self.render()?)]
            }
            Interface::Library(language) => {
                let (driver, start) =
                    (self.version.driver(language, &self.caches)?, Instant::now());
                let mut program = version::open(driver, self.size, self.input)?;
                let seconds = start.elapsed().as_secs_f64();
                program.number("frame")?;
                let ms = (0..FRAMES).map(|_| program.number("frame")).sum::<Result<f64>>()?;
                vec![("first-picture-seconds", seconds), ("frame-ms", ms / FRAMES as f64)]
            }
            Interface::Viewer => {
                let viewer = self.version.command(&self.caches);
                // The panels take about this much of the window.
                let window = [self.size[0] + 340, self.size[1] + 68].map(|side| side.max(200));
                let waits = Desktop::start()?.view(viewer, self.input, window)?;
                vec![("screenshot-seconds", waits.screenshot_seconds), ("stall-ms", waits.stall_ms)]
            }
        })
    }
}

impl Runner<'_> {
    /// Shaders are always in the caches, and cooked models too unless a figure's name says otherwise.
    pub(super) fn wide(&mut self, case: Case) -> Result<()> {
        let (folder, versions) = (tempfile::tempdir()?, Version::all(self.options.alone)?);
        let Some(input) = case.feature.write(folder.path(), case.is_large)? else {
            println!("{} is left out: it needs SASTRUGI_CORPUS", self.name);
            return Ok(());
        };
        let (input, size) =
            (input.display().to_string(), if self.options.quick { [160, 90] } else { [640, 360] });
        let mut runs = Vec::new();
        for version in &versions {
            let run = Run { version, caches: version.lasting_caches("wide")?, input: &input, size };
            // Fills the caches.
            version::open(version.driver(Language::Rust, &run.caches)?, size, &input)?
                .ask("frame")?;
            runs.push(run);
        }
        let rounds = self.options.pairs.get().div_ceil(10);
        let figures = interleave(rounds, runs.len(), |side| runs[side].measure(case.interface.1))?;
        for (at, &(name, _)) in figures[0][0].iter().enumerate() {
            let of_side = |side: &Vec<Figures>| side.iter().map(|round| round[at].1).collect();
            self.compare(&versions, name, &Vec::from_iter(figures.iter().map(of_side)), None);
        }
        Ok(())
    }
}
