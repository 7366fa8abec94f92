//! Writing files whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Fails if writing to `path` would replace one of the `inputs`.
pub fn refuse_input<'a>(path: &Path, mut inputs: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let Ok(target) = path.canonicalize() else { return Ok(()) };
    if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
        return Err(Error::io(path, "cannot be written: it is one of the inputs"));
    }
    Ok(())
}

/// Writes beside `path` and then renames, so that a failure leaves what was there.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    fill_atomically(path, |out| out.write_all(bytes))
}

/// The same, for contents that come in parts.
pub fn fill_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    sastrugi_geometry::replace_file(path, fill)
        .map_err(|cause| Error::io(path, format!("cannot be written: {cause}")))
}
