//! Cooking 20 million triangles from a file to a file, beside a sixteenth of them.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use anyhow::{Result, ensure};
use sastrugi::{CookOptions, Loader};

use super::Runner;
use crate::process;

/// The cells along a side of the large mesh, each with two triangles.
const CELLS: u32 = 3164;

/// Hills that are rough at every scale, as a binary PLY.
fn write_hills(path: &Path, cells: u32) -> Result<()> {
    let (mut out, side) = (BufWriter::new(File::create(path)?), cells + 1);
    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {}", side * side)?;
    writeln!(out, "property float x\nproperty float y\nproperty float z")?;
    writeln!(out, "element face {}", 2 * cells * cells)?;
    writeln!(out, "property list uchar uint vertex_indices\nend_header")?;
    let waves = [3.0_f32, 7.0, 19.0, 53.0, 131.0, 347.0].map(|length| (length, length.sin_cos()));
    for at in 0..side * side {
        let (x, z) = ((at % side) as f32, (at / side) as f32);
        let wave = |(length, (sin, cos)): (f32, (f32, f32))| {
            ((x * cos + z * sin) / length).sin() * length * 0.2
        };
        out.write_all(bytemuck::bytes_of(&[x, waves.map(wave).iter().sum(), z]))?;
    }
    for at in (0..side * cells).filter(|at| at % side != cells) {
        for triangle in [[at, at + side, at + 1], [at + 1, at + side, at + side + 1]] {
            out.write_all(&[3])?;
            out.write_all(bytemuck::bytes_of(&triangle))?;
        }
    }
    Ok(out.flush()?)
}

/// Does what `sastrugi cook` does, and prints its seconds, the peak of memory in MiB, and how many
/// of the progress bar's hundred steps were shown.
pub fn cook_once(path: &Path) -> Result<()> {
    let (start, last, steps) = (Instant::now(), AtomicU32::new(0), Arc::new(AtomicU32::new(0)));
    let counted = steps.clone();
    let loader = Loader::new().with_cache_dir(None).with_progress(move |_, share| {
        let step = (share * 100.0) as u32;
        counted.fetch_add((last.swap(step, Ordering::Relaxed) < step).into(), Ordering::Relaxed);
    });
    loader.model(path, &CookOptions::default())?.save(path.with_extension("sgeo"))?;
    let (seconds, steps) = (start.elapsed().as_secs_f64(), steps.load(Ordering::Relaxed));
    println!("[{seconds}, {}, {steps}]", process::peak_mib()?);
    Ok(())
}

impl Runner<'_> {
    /// Each cook has a process of its own, so that its peak is all that the process ever held.
    pub(super) fn large_cook(&mut self) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("hills.ply");
        let mut seconds_per_triangle = Vec::new();
        for (name, cells) in [("small", CELLS / 4), ("large", CELLS)] {
            write_hills(&path, cells)?;
            let mut cook = Command::new(std::env::current_exe()?);
            let output = cook.arg("--cook-once").arg(&path).output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let [seconds, peak_mib, steps]: [f64; 3] = serde_json::from_slice(&output.stdout)?;
            let triangles = f64::from(2 * cells * cells);
            self.note(&format!("{name}-triangles"), triangles);
            self.note(&format!("{name}-seconds"), seconds);
            self.note(&format!("{name}-progress-steps"), steps);
            let bytes = peak_mib * f64::from(1 << 20) / triangles;
            let row = self.row(&format!("{name}-peak-bytes-per-triangle"), bytes);
            self.table.add(if cells == CELLS { row.at_most(200.0) } else { row });
            seconds_per_triangle.push(seconds / triangles);
        }
        let growth = seconds_per_triangle[1] / seconds_per_triangle[0];
        self.table.add(self.row("time-per-triangle/small", growth).at_most(1.15));
        Ok(())
    }
}
