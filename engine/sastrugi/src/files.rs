//! Files' extensions, and where caches live.

use std::path::{Path, PathBuf};

pub use sastrugi_scene::files::{fill_atomically, write_atomically};

/// A file's extension in lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// `SASTRUGI_CACHE`, else the user's cache folder. An empty `SASTRUGI_CACHE` means none.
pub(crate) fn default_cache_dir() -> Option<PathBuf> {
    match std::env::var_os("SASTRUGI_CACHE") {
        Some(folder) => (!folder.is_empty()).then(|| folder.into()),
        None => dirs::cache_dir().map(|folder| folder.join("sastrugi")),
    }
}
