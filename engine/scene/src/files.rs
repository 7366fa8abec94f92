//! Writing files whole or not at all.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use crate::{Error, Result};

/// Writes beside `path` and then renames, so that a failure leaves what was there.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        // Renaming would replace a device or a pipe, and cut a link from its target.
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return std::fs::write(path, bytes);
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        file.as_file_mut().write_all(bytes)?;
        file.persist(&target)?;
        Ok(())
    };
    write().map_err(|cause| Error::io(path, format!("cannot be written: {cause}")))
}
