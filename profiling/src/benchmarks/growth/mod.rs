//! Each importer, cook option, scatter rule and scene table at a usual size and at ten times that.

mod cases;
pub mod meshes;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use sastrugi::Loader;

pub use self::cases::{CASES, Case};
use super::Runner;
use crate::process;
use crate::statistics::{Estimate, interleave};

const FACTOR: usize = 10;
const MAX_TIME_GROWTH: f64 = 13.0;
const MAX_MEMORY_GROWTH: f64 = 11.0;

/// Loads a scene file or imports a model, with no cache. Prints the CPU seconds of all threads, and
/// the process's peak of memory in MiB.
pub fn load_once(path: &Path) -> Result<()> {
    let (loader, before) = (Loader::new().with_cache_dir(None), process::cpu_seconds());
    let warnings = match path.extension().is_some_and(|extension| extension == "toml") {
        true => loader.scene(path)?.warnings,
        false => {
            let info = loader.model_info(path)?;
            ensure!(info.triangles > 0, "no triangle was read");
            info.warnings
        }
    };
    ensure!(warnings.is_empty(), "part of the work was left out: {warnings:?}");
    println!("[{}, {}]", process::cpu_seconds() - before, process::peak_mib()?);
    Ok(())
}

impl Runner<'_> {
    /// Each load has a process of its own, so that its peak is all that the process ever held.
    pub(super) fn growth(&mut self, case: &Case) -> Result<()> {
        let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
        let paths = [
            case.write(folders[0].path(), case.size)?,
            case.write(folders[1].path(), FACTOR * case.size)?,
        ];
        let runs = interleave(self.options.pairs.get().div_ceil(5), 2, |side| {
            let mut load = Command::new(std::env::current_exe()?);
            let output = load.arg("--load-once").arg(&paths[side]).output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            Ok(serde_json::from_slice::<[f64; 2]>(&output.stdout)?)
        })?;
        let figures = [("time", "seconds", MAX_TIME_GROWTH), ("memory", "mib", MAX_MEMORY_GROWTH)];
        for (index, (name, unit, limit)) in figures.into_iter().enumerate() {
            let [usual, large] = [0, 1].map(|side| runs[side].iter().map(|run| run[index]));
            let (usual, large) = (Vec::from_iter(usual), Vec::from_iter(large));
            self.note_median(&format!("large-{unit}"), &large);
            let growth = Estimate::ratio(&large, &usual);
            self.table.add(self.row(&format!("{name}/usual"), growth).at_most(limit));
        }
        Ok(())
    }
}
