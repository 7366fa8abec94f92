//! The `sastrugi` command.

#![deny(unsafe_code)]

mod args;
mod bake;
mod build;
mod displace;
mod doctor;
mod input;
#[cfg(unix)]
mod interrupt;
mod models;
mod output;
mod render;
mod run_report;
mod terminal;
mod terrain;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use sastrugi::{Error, Loader, Result};

use crate::args::Command;

fn main() -> ExitCode {
    avoid_stale_driver_cache();
    // On wrong usage this exits with status 2.
    let args::Cli { command, asset_roots } = args::Cli::parse();
    if let Command::Render(render) = &command
        && let Some(conflict) = render.conflict()
    {
        args::Cli::command().error(clap::error::ErrorKind::ArgumentConflict, conflict).exit();
    }
    terminal::init_logging();
    // Windows removes unfinished files itself.
    #[cfg(unix)]
    interrupt::clean_up_on_signals();
    sastrugi::internal::limit_scenes_to_devices();
    let loader = asset_roots.into_iter().fold(terminal::loader(), Loader::with_asset_root);
    match run(command, loader) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::tell("error", &at_typed_flag(error));
            ExitCode::FAILURE
        }
    }
}

/// The library names an option as `max_edge`, so this puts the `--max-edge` that was typed in front.
fn at_typed_flag(error: Error) -> Error {
    let message = error.to_string();
    let arguments = std::env::args_os().filter_map(|argument| argument.into_string().ok());
    let flags =
        arguments.filter_map(|it| Some(it.split('=').next()?.strip_prefix("--")?.to_owned()));
    // These mean other things in a scene file.
    let mut flags = flags.filter(|flag| !["size", "time", "depth"].contains(&flag.as_str()));
    match flags.find(|flag| message.contains(&format!("`{}`", flag.replace('-', "_")))) {
        Some(flag) => error.at(format!("--{flag}")),
        None => error,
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

fn run(command: Command, loader: Loader) -> Result<()> {
    match command {
        Command::View(input) => input.viewer()?.with_loader(loader).run(),
        Command::Render(args) => render::render(&args, &loader),
        Command::Cook(args) => models::cook(&args, None, loader),
        Command::Info(args) => models::info(&args, &loader),
        Command::Terrain(args) => terrain::terrain(&args, loader),
        Command::Build(args) => build::build(&args, &loader),
        Command::Displace(args) => displace::displace(&args, loader),
        Command::Bake(what) => bake::bake(&what, loader),
        Command::Graph(args) => render::graph(&args, &loader),
        Command::Doctor => doctor::doctor(),
    }
}
