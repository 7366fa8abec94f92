//! `terrain`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use sastrugi::internal::{extension, terrain_to_glb, write_atomically};
use sastrugi::{HeightEncoding, Heightmap, HeightmapOptions, Loader, Result, TerrainOptions};

use crate::args::{ending_in, finite, positive};
use crate::{models, output, terminal};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Terrain {
    /// An image (.png, GeoTIFF, .exr and others), raw samples (.r16 .raw .r32 .hgt) or an .asc grid
    heightmap: PathBuf,
    /// The triangles (.glb), or their cluster hierarchy (.sgeo)
    #[arg(short, long, value_name = "FILE", value_parser = ending_in(&["glb", "sgeo"]))]
    output: PathBuf,
    /// How the file stores its heights [default: what its contents show]
    #[arg(long, value_parser = encoding(), ignore_case = true)]
    encoding: Option<HeightEncoding>,
    /// A sample that stands for no height, and is filled from those around it
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    no_data: Option<f64>,
    /// Metres from one sample to the next [default: what the file states, or 1]
    #[arg(long, value_name = "M", value_parser = positive)]
    spacing: Option<f64>,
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

fn encoding() -> impl TypedValueParser<Value = HeightEncoding> {
    PossibleValuesParser::new(HeightEncoding::NAMED.map(|(name, _)| name)).map(|given| {
        let named =
            HeightEncoding::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(&given));
        named.expect("it is one of the possible values").1
    })
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    let number = finite(text)?;
    if number >= 0.0 { Ok(number) } else { Err("it must be at least 0") }
}

pub fn terrain(args: &Terrain, loader: Loader) -> Result<()> {
    output::check([&args.output], std::slice::from_ref(&args.heightmap))?;
    let mut reading = HeightmapOptions::default();
    (reading.encoding, reading.no_data) = (args.encoding, args.no_data);
    reading.keep_spacing = args.spacing.is_none();
    let heightmap = Heightmap::load_with(&args.heightmap, &reading)?;
    terminal::warn(heightmap.warnings());
    let mut options = TerrainOptions::default();
    (options.spacing, options.height_scale) =
        (args.spacing.unwrap_or(options.spacing), args.height_scale);
    (options.max_error, options.tile_size) = (args.max_error, args.tile_size);
    if extension(&args.output) == "glb" {
        return write_atomically(&args.output, &terrain_to_glb(&heightmap, &options)?);
    }
    let model = loader.with_cache_dir(None).terrain(&heightmap, &options)?.model();
    model.save(&args.output)?;
    terminal::print(&models::as_text(&model.info()))
}
