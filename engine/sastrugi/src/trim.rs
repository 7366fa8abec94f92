//! Keeps a cache folder within its size.

use std::path::Path;
use std::time::Duration;

use sastrugi_geometry::UNFINISHED_PREFIX;

/// An unfinished file that nobody has written to for so long is a killed cook's.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// Deletes the oldest entries until the rest fit. Files that the cache did not name are left alone.
pub(crate) fn trim(folder: &Path, max_bytes: u64) {
    let is_entry = |name: &str| {
        let mut stems =
            [".sgeo", ".link", ".shader"].into_iter().flat_map(|it| name.strip_suffix(it));
        let stem = stems.next().unwrap_or_default();
        stem.len() == 32 && stem.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    let listed = || std::fs::read_dir(folder).into_iter().flatten().flatten();
    for file in
        listed().filter(|file| file.file_name().to_string_lossy().starts_with(UNFINISHED_PREFIX))
    {
        let age =
            file.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
        if age > Some(ABANDONED_AFTER) {
            let _ = std::fs::remove_file(file.path());
        }
    }
    let mut entries: Vec<_> = listed()
        .filter(|file| file.file_name().to_str().is_some_and(is_entry))
        .filter_map(|file| {
            let metadata = file.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), file.path()))
        })
        .collect();
    entries.sort();
    let mut kept = 0;
    for (_, bytes, path) in entries.iter().rev() {
        kept += bytes;
        if kept > max_bytes {
            // Another process may have been quicker.
            let _ = std::fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn trimming_keeps_the_newest_entries_and_foreign_files() {
        let folder = tempfile::tempdir().unwrap();
        let [abandoned, growing] = ["a", "b"].map(|name| format!("{UNFINISHED_PREFIX}{name}"));
        let names =
            ["mine".into(), "a".repeat(32), "b".repeat(32), "c".repeat(32), abandoned, growing];
        let paths = names.map(|name| folder.path().join(name + ".sgeo"));
        for (age, path) in [9000, 1, 3, 2, 9000, 9].into_iter().zip(&paths) {
            let file = File::create(path).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        trim(folder.path(), 250);
        assert_eq!(paths.map(|path| path.exists()), [true, true, false, true, false, true]);
    }
}
