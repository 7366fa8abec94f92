//! All that an import asked of the file system. With the same answers, it would give the same model.

use std::hash::Hash;
use std::path::{Path, PathBuf};

use sastrugi_geometry::AssetRoots;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::files::Files;

/// The files that a model named, and a hash of what its own and each of those led to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    /// Each name as it is spelled, with the folder that it starts from.
    pub(crate) named: Vec<(PathBuf, Vec<u8>)>,
    hash: u128,
    bytes: u64,
}

impl Inputs {
    /// Adds an answer: a file's `bytes`, and where it was found or why it was not.
    pub(crate) fn add(&mut self, outcome: impl Hash, bytes: &[u8]) {
        let mut hash = Xxh3::new();
        (self.hash, outcome, bytes).hash(&mut hash);
        (self.hash, self.bytes) = (hash.digest128(), self.bytes + bytes.len() as u64);
    }

    /// The size of all the files.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Looks for each file and reads it again, without decoding any. If the model at `path` would still
    /// get the same answers, returns its [`Imported::files`](crate::Imported::files).
    pub fn confirm(&self, path: &Path, roots: &AssetRoots) -> Option<Vec<PathBuf>> {
        let mut files = Files::new(path);
        files.roots = roots.clone();
        files.read_model().ok()?;
        for (folder, name) in &self.named {
            let _ = files.read_named(folder, name);
        }
        let again = files.finish(Default::default());
        (again.inputs == *self).then_some(again.files)
    }
}
