//! Sastrugi's benchmarks. `tools/dev bench` runs them, and `docs/development.md` gives the method.

#![deny(unsafe_code)]

mod benchmarks;
mod bevy;
mod classic;
mod dragon;
mod field;
mod ours;
mod process;
mod quality;
mod reference;
mod statistics;
mod table;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::benchmarks::{Benchmark, Runner};
use crate::table::Row;

/// Measures Sastrugi beside its peers, and prints a table of ratios.
#[derive(Parser)]
#[command(bin_name = "tools/dev bench")]
struct Options {
    /// Runs only the benchmarks whose names contain this
    filter: Option<String>,
    /// Also writes the rows to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Interleaved pairs per ratio; cooking takes a third as many, and `growth` a fifth
    #[arg(long, value_name = "N", default_value = "30")]
    pairs: NonZeroUsize,
    /// Leaves out Bevy, ghx_proc_gen and the classic draw
    #[arg(long)]
    alone: bool,
    /// Adds a row for each of Sastrugi's passes
    #[arg(long)]
    passes: bool,
    /// Changes one of Sastrugi's settings, to see what it costs
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Saves the pictures that were timed and compared
    #[arg(long, value_name = "FOLDER")]
    pictures: Option<PathBuf>,
    /// Names the chosen benchmarks, and runs none
    #[arg(long)]
    list: bool,
    /// For `cook/large`, which starts this program again
    #[arg(long, hide = true)]
    cook_once: Option<PathBuf>,
    /// The same for `growth`
    #[arg(long, hide = true)]
    load_once: Option<PathBuf>,
    /// The same for `showcase`
    #[arg(long, hide = true)]
    start_showcase: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(path) = &options.cook_once {
        return benchmarks::cook_once(path);
    }
    if let Some(path) = &options.load_once {
        return benchmarks::load_once(path);
    }
    if options.start_showcase {
        return benchmarks::start_showcase();
    }
    let filter = options.filter.as_deref().unwrap_or_default();
    let chosen: Vec<_> = Benchmark::all().filter(|one| one.name().contains(filter)).collect();
    ensure!(!chosen.is_empty(), "no benchmark's name contains `{filter}`; --list gives the names");
    if options.list {
        for benchmark in chosen {
            let note = match benchmark {
                _ if options.alone => "",
                _ if benchmark.has_bevy() => " (needs Bevy)",
                _ if benchmark.has_ghx() => " (needs ghx_proc_gen)",
                _ => "",
            };
            println!("{}{note}", benchmark.name());
        }
        return Ok(());
    }

    let mut runner = Runner::new(&options)?;
    for benchmark in chosen {
        runner.run(benchmark).with_context(|| benchmark.name())?;
        // Written as the run goes, so that a late failure loses nothing.
        if let Some(path) = &options.json {
            let rows: Vec<_> = runner.rows().iter().map(Row::to_json).collect();
            std::fs::write(path, serde_json::to_string_pretty(&rows)? + "\n")
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    let verdicts: Vec<bool> = runner.rows().iter().filter_map(Row::met).collect();
    let met = verdicts.iter().filter(|&&met| met).count();
    println!("\n{met} of {} targets met", verdicts.len());
    Ok(())
}
