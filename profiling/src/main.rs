//! Sastrugi's benchmarks. `tools/dev bench` runs them, and `docs/development.md` gives the method.

#![deny(unsafe_code)]

mod benchmarks;
mod bevy;
mod classic;
mod desktop;
mod dragon;
mod driver;
mod embree;
mod field;
mod ours;
mod piped;
mod process;
mod quality;
mod reference;
mod statistics;
mod table;
mod version;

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
    /// Runs only the benchmarks whose names contain one of these
    filters: Vec<String>,
    /// Also writes the rows to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Interleaved pairs per ratio; cooking takes a third as many, `growth` a fifth, and whatever
    /// starts a process for each a tenth
    #[arg(long, value_name = "N", default_value = "30")]
    pairs: NonZeroUsize,
    /// Leaves out the release, Bevy, Embree, ghx_proc_gen and the classic draw
    #[arg(long)]
    alone: bool,
    /// Shrinks the pictures of `wide` and all of `release`, to see that they work
    #[arg(long)]
    quick: bool,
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
    /// The same for `release` and `wide`
    #[arg(long, hide = true)]
    drive: bool,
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
    if options.drive {
        return driver::main().map_err(anyhow::Error::from_boxed);
    }
    let filters = &options.filters;
    let has = |one: &Benchmark, filter: &String| one.name().contains(filter);
    for filter in filters {
        let is_known = Benchmark::all().any(|one| has(&one, filter));
        ensure!(is_known, "no benchmark's name contains `{filter}`; --list gives the names");
    }
    let is_chosen = |one: &Benchmark| filters.is_empty() || filters.iter().any(|it| has(one, it));
    let chosen = Benchmark::all().filter(is_chosen);
    if options.list {
        for benchmark in chosen {
            let note = match benchmark {
                _ if options.alone => "",
                _ if benchmark.has_bevy() => " (needs Bevy)",
                _ if benchmark.has_ghx() => " (needs ghx_proc_gen)",
                Benchmark::Rays => " (needs Embree)",
                _ if benchmark.has_release() => " (needs the release)",
                _ => "",
            };
            println!("{}{note}", benchmark.name());
        }
        return Ok(());
    }

    let mut runner = Runner::new(&options)?;
    for benchmark in chosen {
        if benchmark.has_release() && filters.is_empty() && !version::has_release() {
            // A bundle has no room for the release, so a run of everything leaves these out.
            continue;
        }
        if matches!(benchmark, Benchmark::Rays)
            && filters.is_empty()
            && !options.alone
            && std::env::var_os("SASTRUGI_EMBREE").is_none()
        {
            // Nor has it room for Embree.
            continue;
        }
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
