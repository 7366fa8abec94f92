//! The disk cache of compiled stages.
//!
//! An entry's name covers the request. The files that a stage includes are known only after
//! compiling, so the entry lists their hashes and the compiler checks those. An entry is a
//! checksum and a postcard-encoded [`Module`]; anything else counts as a miss, so an entry is
//! written in place.

use std::path::{Path, PathBuf};

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_128;

use super::Module;

/// Raise this when [`Module`], reflection, a patch or the compiler's options change.
pub(super) const VERSION: u32 = 3;

pub(super) fn hash(text: &str) -> u128 {
    xxh3_128(text.as_bytes())
}

/// Names a request to this release's compiler.
pub(super) fn key(request: &impl Serialize) -> u128 {
    let request = (VERSION, env!("CARGO_PKG_VERSION"), request);
    xxh3_128(&postcard::to_stdvec(&request).expect("strings encode"))
}

pub(super) fn entry(dir: &Path, request: u128) -> PathBuf {
    dir.join(format!("{:032x}.shader", key(&(shaderc::get_spirv_version(), request))))
}

pub(super) fn load(entry: &Path) -> Option<Module> {
    let bytes = std::fs::read(entry).ok()?;
    let (sum, body) = bytes.split_first_chunk()?;
    (xxh3_128(body) == u128::from_le_bytes(*sum)).then(|| postcard::from_bytes(body).ok())?
}

pub(super) fn store(dir: &Path, entry: &Path, module: &Module) -> std::io::Result<()> {
    let body = postcard::to_stdvec(module).map_err(std::io::Error::other)?;
    std::fs::create_dir_all(dir)?;
    std::fs::write(entry, [&xxh3_128(&body).to_le_bytes()[..], &body].concat())
}
