//! Lists the GLSL files for `src/lib.rs` to embed.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const LAYERS: [&str; 6] = ["core", "world", "raster", "shadows", "view", "snow"];

fn list(folder: &str, table: &mut String) -> Result<(), Box<dyn Error>> {
    let names =
        fs::read_dir(folder)?.map(|entry| Ok(format!("{folder}/{}", entry?.file_name().display())));
    let mut names = names.collect::<std::io::Result<Vec<_>>>()?;
    names.sort();
    for name in names {
        match fs::canonicalize(&name)? {
            path if path.is_dir() => list(&name, table)?,
            path => writeln!(table, "    ({name:?}, include_str!({path:?})),")?,
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut table = String::from("&[\n");
    for layer in LAYERS {
        println!("cargo::rerun-if-changed={layer}");
        list(layer, &mut table)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), table + "]")?)
}
