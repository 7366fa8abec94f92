//! Sastrugi against its release. Each side is a process that runs the same driver program.

use std::time::Instant;

use anyhow::Result;

use super::{RUN_FRAMES, Runner};
use crate::desktop::Desktop;
use crate::driver::PLAIN_SETTINGS;
use crate::field::{self, Field, Viewpoint};
use crate::piped::Piped;
use crate::statistics::{Estimate, interleave};
use crate::version::{self, Caches, Language, Version};

const WARM_UP_ROUNDS: usize = 3;

#[derive(Clone, Copy)]
pub enum Case {
    Showcase,
    Forest,
    Moving(Language),
    FirstPicture,
    ViewerStart,
}

impl Case {
    pub const ALL: [Self; 6] = [
        Self::Showcase,
        Self::Forest,
        Self::Moving(Language::Rust),
        Self::Moving(Language::C),
        Self::FirstPicture,
        Self::ViewerStart,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Showcase => "frame-showcase",
            Self::Forest => "frame-forest",
            Self::Moving(Language::Rust) => "moving-rust",
            Self::Moving(Language::C) => "moving-c",
            Self::FirstPicture => "first-picture",
            Self::ViewerStart => "viewer-start",
        }
    }
}

impl Runner<'_> {
    pub(super) fn against_release(&mut self, case: Case) -> Result<()> {
        let versions = Version::all(self.options.alone)?;
        let is_quick = self.options.quick;
        let sample = if is_quick { "sample:light-shafts" } else { "sample:showcase" };
        let size = if is_quick { [320, 200] } else { field::SIZE.into() };
        let starts = self.options.pairs.get().div_ceil(10);
        match case {
            Case::Showcase => self.frames(&versions, size, sample, 0.5),
            Case::Forest if is_quick => self.frames(&versions, size, "forest:2000:0.01", 1.0),
            Case::Forest => self.frames(&versions, size, "forest:10000:1", 1.0),
            Case::Moving(language) => {
                let scene = tempfile::Builder::new().suffix(".toml").tempfile()?;
                std::fs::write(&scene, self.field_scene(if is_quick { 100 } else { 1000 }))?;
                let input = scene.path().display().to_string();
                let mut programs = self.open_settled(&versions, language, size, &input)?;
                let mut ms = self.ask_in_turns(&mut programs, "move", 1)?;
                // Noise can make a difference negative, and a negative ratio would meet any target.
                ms.iter_mut().flatten().for_each(|ms| *ms = ms.max(1e-3));
                self.compare(&versions, "added-cpu-ms", &ms, Some(0.25));
                Ok(())
            }
            Case::FirstPicture => {
                let seconds = interleave(starts, versions.len(), |side| {
                    let (caches, start) = (Caches::empty()?, Instant::now());
                    let driver = versions[side].driver(Language::Rust, &caches)?;
                    version::open(driver, size, sample)
                        .map(|_running| start.elapsed().as_secs_f64())
                })?;
                self.compare(&versions, "seconds", &seconds, Some(0.5));
                Ok(())
            }
            Case::ViewerStart => {
                let stalls = interleave(starts, versions.len(), |side| {
                    let caches = Caches::empty()?;
                    let viewer = versions[side].command(&caches);
                    Ok(Desktop::start()?.view(viewer, sample, [640, 360])?.stall_ms)
                })?;
                self.compare(&versions, "longest-stall-ms", &stalls, None);
                Ok(())
            }
        }
    }

    /// `scale` is our `render_scale`. The release has none.
    fn frames(
        &mut self,
        versions: &[Version],
        size: [u32; 2],
        input: &str,
        scale: f32,
    ) -> Result<()> {
        let mut programs = self.open_settled(versions, Language::Rust, size, input)?;
        programs[0].ask(&format!("scale {scale}"))?;
        let ms = self.ask_in_turns(&mut programs, "frame", RUN_FRAMES)?;
        self.compare(versions, "ms", &ms, Some(0.5));
        for (version, program) in versions.iter().zip(&mut programs) {
            if let Some(path) = self.picture_path(version.name)? {
                program.ask(&format!("save {}", path.display()))?;
            }
        }
        Ok(())
    }

    fn open_settled(
        &mut self,
        versions: &[Version],
        language: Language,
        size: [u32; 2],
        input: &str,
    ) -> Result<Vec<Piped>> {
        let open = |version: &Version| {
            let driver = version.driver(language, &version.lasting_caches("frames")?)?;
            let mut program = version::open(driver, size, input)?;
            self.note(&format!("{}-triangles", version.name), program.number("settle")?);
            Ok(program)
        };
        versions.iter().map(open).collect()
    }

    /// The mean of so many answers in each turn.
    fn ask_in_turns(
        &self,
        programs: &mut [Piped],
        command: &str,
        times: usize,
    ) -> Result<Vec<Vec<f64>>> {
        let sides = programs.len();
        interleave(WARM_UP_ROUNDS, sides, |side| programs[side].number(command))?;
        interleave(self.options.pairs.get(), sides, |side| {
            let answers = (0..times).map(|_| programs[side].number(command));
            Ok(answers.sum::<Result<f64>>()? / times as f64)
        })
    }

    /// Adds each version's median, and our ratio to the release. A quick run has no targets.
    pub(super) fn compare(
        &mut self,
        versions: &[Version],
        figure: &str,
        values: &[Vec<f64>],
        target: Option<f64>,
    ) {
        for (version, values) in versions.iter().zip(values) {
            self.note_median(&format!("{}-{figure}", version.name), values);
        }
        let [ours, theirs] = values else { return };
        let row = self.row(&format!("{figure}/release"), Estimate::ratio(ours, theirs));
        self.table.add(match target.filter(|_| !self.options.quick) {
            Some(limit) => row.at_most(limit),
            None => row,
        });
    }

    /// The dragon field from the ground as a scene file, with `side` by `side` dragons.
    fn field_scene(&self, side: u32) -> String {
        let field = Field { count: side * side, viewpoint: Viewpoint::Ground };
        let ((eye, target), placement) = (field.eye_and_target(), self.dragon.placement);
        let first = placement.position + field.positions().next().unwrap_or_default().as_dvec3();
        let settings = PLAIN_SETTINGS.map(|(key, value)| format!("{key} = '{value}'\n")).concat();
        let path = serde_json::json!(self.dragon.path);
        let (fov_y, pitch, scale) = (field::FOV_Y_DEGREES, field::PITCH_METRES, placement.scale);
        format!(
            "camera = {{ position = {eye}, target = {target}, fov_y = {fov_y} }}
            materials.paint = {{}}
            models.dragon.path = {path}
            [settings]
            {settings}
            [[instances]]
            model = 'dragon'
            material = 'paint'
            position = {first}
            scale = {scale}
            grid = {{ count = [{side}, 1, {side}], spacing = [{pitch}, 0, {pitch}] }}"
        )
    }
}
