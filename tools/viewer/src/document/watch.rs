//! Notices files that change. Polling works on every file system, and a scene has few files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// When a file was written and its length; `None` while it does not exist.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

struct State {
    /// What was last read.
    known: Stamp,
    /// What the last poll saw.
    seen: Stamp,
}

#[derive(Default)]
pub struct Watch(BTreeMap<PathBuf, State>);

impl Watch {
    /// Watches these files alone. One that is new here counts as changed if it was written after
    /// `read_after`.
    pub fn follow(&mut self, files: impl IntoIterator<Item = PathBuf>, read_after: SystemTime) {
        let mut before = std::mem::take(&mut self.0);
        for path in files {
            let fresh = || {
                let seen = stamp(&path);
                // A time in the future comes from a wrong clock, and would reload forever.
                let during = read_after..=SystemTime::now();
                State { known: seen.filter(|(written, _)| !during.contains(written)), seen }
            };
            let state = before.remove(&path).unwrap_or_else(fresh);
            self.0.entry(path).or_insert(state);
        }
    }

    /// The files that have changed, and then kept still from one poll to the next: editors write in
    /// several steps.
    pub fn poll(&mut self) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for (path, state) in &mut self.0 {
            let now = stamp(path);
            if std::mem::replace(&mut state.seen, now) == now && state.known != now {
                state.known = now;
                changed.push(path.clone());
            }
        }
        changed
    }

    /// Runs `write`, whose own change to `path` is not reported.
    pub fn ignoring<T>(&mut self, path: &Path, write: impl FnOnce() -> T) -> T {
        let was_current = self.0.get(path).is_none_or(|state| state.known == stamp(path));
        let result = write();
        if was_current {
            self.0.insert(path.into(), State { known: stamp(path), seen: stamp(path) });
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_told_once_when_the_file_has_come_to_rest() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.glsl");
        let write = |text| std::fs::write(&path, text).unwrap();
        let mut watch = Watch::default();
        watch.follow([path.clone()], SystemTime::now());
        let polls = |watch: &mut Watch| [(); 3].map(|()| watch.poll().len());
        assert_eq!(polls(&mut watch), [0, 0, 0]);

        write("");
        assert!(watch.poll().is_empty());
        write("whole");
        assert_eq!(polls(&mut watch), [0, 1, 0]);

        watch.ignoring(&path, || write("ours"));
        assert_eq!(polls(&mut watch), [0, 0, 0]);
        write("theirs, unread");
        watch.ignoring(&path, || write("theirs and ours"));
        assert_eq!(polls(&mut watch), [0, 1, 0]);
    }
}
