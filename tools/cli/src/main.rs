//! The `sastrugi` command.

#![deny(unsafe_code)]

mod args;
mod bake;
mod build;
mod displace;
mod doctor;
mod input;
mod models;
mod output;
mod render;
mod terminal;
mod terrain;

use std::process::ExitCode;

use clap::Parser;
use sastrugi::Result;

use crate::args::Command;

fn main() -> ExitCode {
    avoid_stale_driver_cache();
    // On wrong usage this exits with status 2.
    let command = args::Cli::parse().command;
    terminal::init_logging();
    match run(command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::tell("error", &error);
            ExitCode::FAILURE
        }
    }
}

/// lavapipe's disk cache ignores the vector width, and code that it made for another one crashes.
#[expect(unsafe_code)]
fn avoid_stale_driver_cache() {
    if std::env::var_os("LP_NATIVE_VECTOR_WIDTH").is_some() {
        // SAFETY: `main` calls this first, so there is no other thread.
        unsafe { std::env::set_var("MESA_SHADER_CACHE_DISABLE", "true") };
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::View(input) => input.viewer()?.run(),
        Command::Render(args) => render::render(&args),
        Command::Cook(args) => models::cook(&args, None),
        Command::Info(args) => models::info(&args),
        Command::Terrain(args) => terrain::terrain(&args),
        Command::Build(args) => build::build(&args),
        Command::Displace(args) => displace::displace(&args),
        Command::Bake(what) => bake::bake(&what),
        Command::Graph(args) => render::graph(&args),
        Command::Doctor => doctor::doctor(),
    }
}
