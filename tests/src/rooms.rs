//! The scenes in `tests/light`, of which `tools/setup/light_references.py` has path-traced pictures.

use std::path::{Path, PathBuf};

/// A file of that folder, or of the copy that a bundle names in `SASTRUGI_ROOMS`.
pub fn path(name: &str) -> PathBuf {
    let in_checkout = || Path::new(env!("CARGO_MANIFEST_DIR")).join("light");
    std::env::var_os("SASTRUGI_ROOMS").map_or_else(in_checkout, PathBuf::from).join(name)
}

/// Calls `open` with a copy of a scene that lies beside the corpus's apartment.
pub fn with_file<T>(name: &str, corpus: &Path, open: impl FnOnce(&Path) -> T) -> T {
    let (folder, scene) = (tempfile::tempdir().unwrap(), format!("{name}.toml"));
    for file in [path(&scene), path("white.png"), corpus.join("gltf/models/apartment.glb")] {
        std::fs::copy(&file, folder.path().join(file.file_name().unwrap())).unwrap();
    }
    open(&folder.path().join(scene))
}
