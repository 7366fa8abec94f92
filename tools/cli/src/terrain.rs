//! `terrain`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use sastrugi::internal::{extension, terrain_to_glb, write_atomically};
use sastrugi::{Heightmap, Loader, Result, TerrainOptions};

use crate::args::{ending_in, finite, positive};
use crate::{models, output, terminal};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Terrain {
    /// A grey or Terrain-RGB .png, a square little-endian .r16 or .raw, or an .exr
    heightmap: PathBuf,
    /// The triangles (.glb), or their cluster hierarchy (.sgeo)
    #[arg(short, long, value_name = "FILE", value_parser = ending_in(&["glb", "sgeo"]))]
    output: PathBuf,
    /// Metres from one sample to the next
    #[arg(long, value_name = "M", default_value = "1", value_parser = positive)]
    spacing: f64,
    /// Metres for each unit of the heightmap
    #[arg(long, value_name = "M", default_value = "1", value_parser = finite)]
    height_scale: f64,
    /// How far above or below the triangles a sample may lie; 0 merges only what lies in one plane
    #[arg(long, value_name = "M", default_value = "0", value_parser = not_negative)]
    max_error: f64,
    /// Cells along a tile's side [default: 256, or one tile for up to 513 samples]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(8..=1024))]
    tile_size: Option<u32>,
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    let number = finite(text)?;
    if number >= 0.0 { Ok(number) } else { Err("it must be at least 0") }
}

pub fn terrain(args: &Terrain, loader: Loader) -> Result<()> {
    output::check([&args.output], std::slice::from_ref(&args.heightmap))?;
    let heightmap = Heightmap::load(&args.heightmap)?;
    let mut options = TerrainOptions::default();
    (options.spacing, options.height_scale) = (args.spacing, args.height_scale);
    (options.max_error, options.tile_size) = (args.max_error, args.tile_size);
    if extension(&args.output) == "glb" {
        return write_atomically(&args.output, &terrain_to_glb(&heightmap, &options)?);
    }
    let model = loader.with_cache_dir(None).terrain(&heightmap, &options)?.model();
    model.save(&args.output)?;
    terminal::print(&models::as_text(&model.info()))
}
