//! Writing files whole or not at all, and how they name each other.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{Error, Result};

/// An absolute path whose folder has no links and no `..`, so that a relative path can be worked
/// out from it. The file itself may be a link, since the paths in it start from the link's folder.
pub fn real_path(file: &Path) -> PathBuf {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.into());
    let folder = file.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(file.file_name()).map_or_else(|| file.clone(), |(folder, name)| folder.join(name))
}

/// How the file at `from` names `target`, both being real paths. `None` if that is not Unicode.
pub fn path_from(from: &Path, target: &Path) -> Option<String> {
    let relative = from.parent().and_then(|folder| pathdiff::diff_paths(target, folder));
    Some(relative.as_deref().unwrap_or(target).to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// A file on the disk that something was loaded from.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Absolute.
    pub path: PathBuf,
    stamp: (u64, Option<SystemTime>),
}

impl SourceFile {
    /// `None` for a file that a mount serves, or that is not there.
    pub fn of(path: &Path) -> Option<Self> {
        if sastrugi_geometry::files::is_mounted(path) {
            return None;
        }
        let found = path.metadata().ok()?;
        Some(Self {
            path: std::path::absolute(path).ok()?,
            stamp: (found.len(), found.modified().ok()),
        })
    }

    /// Whether its length or its date is another now.
    pub fn has_changed(&self) -> bool {
        Self::of(&self.path).is_none_or(|now| now.stamp != self.stamp)
    }
}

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
