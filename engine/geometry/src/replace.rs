//! Writing a file whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// How a file's name starts until it is whole. Only a killed process leaves one behind.
pub const UNFINISHED_PREFIX: &str = ".sastrugi-";

/// Writes beside `path` and then renames, so that a failure leaves what was there.
pub fn replace_file(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    // Renaming would replace a device or a pipe, and cut a link from its target.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return fill(&mut File::create(path)?);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    // Making the file here gives it the usual permissions, not a temporary file's private ones.
    let mut file = tempfile::Builder::new()
        .prefix(UNFINISHED_PREFIX)
        .make_in(folder, |name| File::create_new(name))?;
    let mut out = BufWriter::new(file.as_file_mut());
    fill(&mut out)?;
    // Some file systems report a full disk only now.
    out.into_inner().map_err(io::IntoInnerError::into_error)?.sync_data()?;
    file.persist(&target)?;
    Ok(())
}
