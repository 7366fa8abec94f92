//! `displace`.

use std::path::PathBuf;

use clap::Args;
use sastrugi::internal::{displace_file, extension, write_atomically};
use sastrugi::{CookOptions, Displacement, Loader, Result};

use crate::args::{ending_in, positive};
use crate::{output, terminal};

#[derive(Args)]
pub struct Displace {
    /// A coarse .gltf, .glb, .obj or .ply file with UVs
    model: PathBuf,
    /// Each material's heightmap, and how it applies
    #[arg(long, value_name = "RULES.toml")]
    rules: PathBuf,
    /// The displaced model, as it is (.glb) or cooked (.sgeo)
    #[arg(short, long, value_name = "FILE", value_parser = ending_in(&["glb", "sgeo"]))]
    output: PathBuf,
    /// How far the triangles may lie from the displaced surface; wins over the rules
    #[arg(long, value_name = "M", value_parser = positive)]
    max_error: Option<f64>,
    /// Round a .sgeo's positions to this step, a power of two, so that pieces cooked apart meet
    #[arg(long, value_name = "M", value_parser = positive)]
    grid_step: Option<f64>,
    /// The model's Z axis points up
    #[arg(long)]
    z_up: bool,
}

pub fn displace(args: &Displace, loader: Loader) -> Result<()> {
    output::check([&args.output], &[args.model.clone(), args.rules.clone()])?;
    let mut rules = Displacement::load(&args.rules)?;
    rules.max_error = args.max_error.map_or(rules.max_error, |metres| metres as f32);
    let mut options = CookOptions::default();
    (options.grid_step, options.z_up) = (args.grid_step, args.z_up);
    options.lock_borders = rules.materials.values().any(|rule| rule.pin_borders);
    let loader = loader.with_cache_dir(None);
    let to_cook = extension(&args.output) == "sgeo";
    let displaced = displace_file(&loader, &args.model, &rules, &options, to_cook)?;
    terminal::warn(&displaced.warnings);
    output::check([&args.output], &displaced.files)?;
    write_atomically(&args.output, &displaced.bytes)?;
    terminal::print(&format!("{:16}{}\n", "triangles", displaced.triangles))
}
