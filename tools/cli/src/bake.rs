//! `bake`.

use std::path::PathBuf;

use clap::Subcommand;
use sastrugi::Result;
use sastrugi::internal::write_atomically;

use crate::args::ending_in;
use crate::{output, terminal};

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
}

pub fn bake(what: &Bake) -> Result<()> {
    let Bake::Noise { recipe, output } = what;
    output::check([output], std::slice::from_ref(recipe))?;
    write_atomically(output, &terminal::loader().noise(recipe)?.to_ktx2())
}
