//! Real files, which are not part of the project.

use std::io::Write;
use std::path::PathBuf;

/// A path in the folder that `SASTRUGI_CORPUS` names. Without that, says that the test is left out.
pub fn path(relative: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("SASTRUGI_CORPUS").filter(|folder| !folder.is_empty());
    if folder.is_none() {
        let thread = std::thread::current();
        let test = thread.name().unwrap_or("a test");
        // The test harness would swallow eprintln.
        let _ = writeln!(std::io::stderr(), "{test} is left out: SASTRUGI_CORPUS is not set");
    }
    Some(PathBuf::from(folder?).join(relative))
}
