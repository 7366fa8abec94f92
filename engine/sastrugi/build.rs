//! Hashes the code that turns files and recipes into models, for the cache's shortcuts.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;

/// A published crate has no neighbours, and is known by its version.
const FOLDERS: [&str; 5] =
    ["src/load", "../geometry/src", "../image/src", "../import/src", "../procgen/src"];

fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return std::fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let entries = path.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.is_dir() || path.extension().is_some_and(|it| it == "rs"));
    paths.sort();
    paths.iter().try_for_each(|path| add(path, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for folder in FOLDERS.into_iter().filter(|folder| Path::new(folder).is_dir()) {
        println!("cargo::rerun-if-changed={folder}");
        add(Path::new(folder), &mut hasher)?;
    }
    println!("cargo::rustc-env=SASTRUGI_LOADER_HASH={:016x}", hasher.finish());
    Ok(())
}
