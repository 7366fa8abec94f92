//! The public API, used as a program would.
#![cfg(feature = "import")]

mod engine;
mod fog;
mod host;
mod host_device;
mod limits;
mod loading;
mod meaning;
mod scene_files;
mod shipping;
mod variants;

use std::path::{Path, PathBuf};

/// A 2 m square in the XY plane that faces +Z, with one material, `Cloth`.
const SQUARE: &str =
    "mtllib square.mtl\nusemtl Cloth\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n";
const SQUARE_MTL: &str = "newmtl Cloth\nKd 0.25 0.5 0.75\n";

/// A scratch folder that holds `square.obj`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("square.obj", SQUARE);
        folder.write("square.mtl", SQUARE_MTL);
        folder
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }
}
