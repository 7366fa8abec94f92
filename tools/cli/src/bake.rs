//! `bake`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use sastrugi::internal::write_atomically;
use sastrugi::{BranchSource, Loader, Result, WindBake};

use crate::args::{Cook, ending_in};
use crate::{models, output};

#[derive(Subcommand)]
pub enum Bake {
    /// Bake tileable 3D noise from a recipe
    Noise {
        /// A TOML file that lists the noise of each channel
        recipe: PathBuf,
        /// The volume texture
        #[arg(short, long, value_name = "FILE.ktx2", value_parser = ending_in(&["ktx2"]))]
        output: PathBuf,
    },
    /// Cook a tree with a loop of its branches' motion in wind
    Wind(Wind),
}

#[derive(Args)]
pub struct Wind {
    #[command(flatten)]
    cook: Cook,
    /// Where the branches come from
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = source())]
    source: BranchSource,
    /// The most branches that move apart, up to 4096
    #[arg(long, value_name = "N", default_value_t = WindBake::default().max_branches)]
    max_branches: u32,
    /// Multiplies how far branches bend, from 0 to 4
    #[arg(long, value_name = "F", default_value_t = WindBake::default().flexibility)]
    flexibility: f32,
    /// The length of the loop, from 1 to 50
    #[arg(long, value_name = "S", default_value_t = WindBake::default().seconds)]
    seconds: f32,
}

fn source() -> impl TypedValueParser<Value = BranchSource> {
    PossibleValuesParser::new(BranchSource::NAMES.map(|it| it.0)).map(|name| {
        BranchSource::NAMES.iter().find(|it| it.0 == name).map(|it| it.1).unwrap_or_default()
    })
}

pub fn bake(what: &Bake, loader: Loader) -> Result<()> {
    match what {
        Bake::Noise { recipe, output } => {
            output::check([output], std::slice::from_ref(recipe))?;
            write_atomically(output, &loader.noise(recipe)?.to_ktx2())
        }
        Bake::Wind(args) => {
            let mut bake = WindBake::default();
            (bake.source, bake.max_branches) = (args.source, args.max_branches);
            (bake.flexibility, bake.seconds) = (args.flexibility, args.seconds);
            bake.check()?;
            models::cook(&args.cook, Some(bake), loader)
        }
    }
}
