//! Writing files whole or not at all.

use std::io::{self, Write};
use std::path::Path;

use crate::{Error, Result};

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
