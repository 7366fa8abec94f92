//! The disk cache of compiled stages.
//!
//! An entry's name covers the request. The files that a stage includes are known only after
//! compiling, so the entry lists their hashes and the compiler checks those. An entry is a
//! checksum and a postcard-encoded [`Module`]; anything else counts as a miss.

use std::io::Write;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_128;

use super::{Module, ProgramDesc};

/// Raise this when [`Module`], reflection or the compiler's options change.
const VERSION: u32 = 1;

pub(super) fn hash(text: &str) -> u128 {
    xxh3_128(text.as_bytes())
}

pub(super) fn entry(dir: &Path, desc: &ProgramDesc, path: &str, debug_info: bool) -> PathBuf {
    let compiler = (VERSION, env!("CARGO_PKG_VERSION"), shaderc::get_spirv_version(), debug_info);
    let request =
        postcard::to_stdvec(&(compiler, path, &desc.defines, &desc.files)).expect("strings encode");
    dir.join(format!("{:032x}.shader", xxh3_128(&request)))
}

pub(super) fn load(entry: &Path) -> Option<Module> {
    let bytes = std::fs::read(entry).ok()?;
    let (sum, body) = bytes.split_first_chunk()?;
    (xxh3_128(body) == u128::from_le_bytes(*sum)).then(|| postcard::from_bytes(body).ok())?
}

pub(super) fn store(dir: &Path, entry: &Path, module: &Module) -> std::io::Result<()> {
    let body = postcard::to_stdvec(module).map_err(std::io::Error::other)?;
    std::fs::create_dir_all(dir)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(&xxh3_128(&body).to_le_bytes())?;
    file.write_all(&body)?;
    file.persist(entry)?;
    Ok(())
}
