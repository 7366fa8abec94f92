//! Lists the GLSL files for `src/lib.rs` to embed.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const FOLDERS: &[&str] = &[
    "common",
    "distance_field",
    "fog",
    "lighting",
    "materials",
    "post",
    "scene",
    "shadows",
    "snow",
    "streaming",
    "terrain",
    "visibility",
];

fn main() -> Result<(), Box<dyn Error>> {
    let mut table = String::from("&[\n");
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        let mut files = fs::read_dir(folder)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<std::io::Result<Vec<_>>>()?;
        files.sort();
        for file in files {
            let name = format!("{folder}/{}", file.display());
            let path = fs::canonicalize(&name)?;
            writeln!(table, "    ({name:?}, include_str!({path:?})),")?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), table + "]")?)
}
