//! Writing files whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::{Error, Result};

/// How a file's name starts until it is whole. Only a killed process leaves one behind.
pub const UNFINISHED_PREFIX: &str = ".sastrugi-";

/// Writes beside `path` and then renames, so that a failure leaves what was there.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    fill_atomically(path, |out| out.write_all(bytes))
}

/// The same, for contents that come in parts.
pub fn fill_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let write = || -> io::Result<()> {
        // Renaming would replace a device or a pipe, and cut a link from its target.
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return fill(&mut File::create(path)?);
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        let mut file = tempfile::Builder::new()
            .prefix(UNFINISHED_PREFIX)
            .make_in(folder, |name| File::create_new(name))?;
        let mut out = BufWriter::new(file.as_file_mut());
        fill(&mut out)?;
        // Some file systems report a full disk only now.
        out.into_inner().map_err(io::IntoInnerError::into_error)?.sync_data()?;
        file.persist(&target)?;
        Ok(())
    };
    write().map_err(|cause| Error::io(path, format!("cannot be written: {cause}")))
}
