//! Where the files that a model names may lie.
//!
//! Their bytes end up in what is cooked or exported from the model, which its user may then share.
//! So a model from a stranger must not reach the user's other files.

use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

use crate::files;

/// How the parts of a model end. A buffer can be any bytes at all, and a scene's folder holds the
/// user's own work too, so a model reads only these there.
const PART_EXTENSIONS: [&str; 20] = [
    "avif", "basis", "bin", "bmp", "dds", "exr", "gif", "glbin", "glbuf", "hdr", "jpeg", "jpg",
    "ktx", "ktx2", "mtl", "png", "tga", "tif", "tiff", "webp",
];

/// The folders under which a model may read, besides its own.
#[derive(Clone, Debug, Default)]
pub struct AssetRoots {
    /// Any file under these.
    granted: Vec<PathBuf>,
    /// Those of the scene and the zone that name the model.
    of_owners: Vec<PathBuf>,
}

impl AssetRoots {
    /// Allows every file under `folder`.
    pub fn grant(&mut self, folder: PathBuf) {
        self.granted.push(folder);
    }

    /// For the models that the scene or zone at `file` names.
    pub fn add_owner(&mut self, file: &Path) {
        self.of_owners.push(folder_of(file).into());
    }

    /// The granted folders, for the models of the scene at `file` alone.
    pub fn for_owner(&self, file: &Path) -> Self {
        Self { granted: self.granted.clone(), of_owners: vec![folder_of(file).into()] }
    }

    /// Fails with [`io::ErrorKind::PermissionDenied`] if `model` may not read `path`. Otherwise
    /// gives the path to open, which has no links left to follow.
    pub fn resolve(&self, model: &Path, path: &Path) -> io::Result<PathBuf> {
        let is_mounted = files::is_mounted(path);
        // Merely asking after a file on another machine sends it the user's name and password hash.
        let by_name = is_mounted || is_remote(path);
        if by_name {
            self.check(model, &without_dots(path)?, without_dots)?;
        }
        if is_mounted {
            return Ok(path.into());
        }
        let real = path.canonicalize()?;
        self.check(model, &real, Path::canonicalize).map(|()| real)
    }

    /// `path` is in the form that `normal` gives.
    fn check(
        &self,
        model: &Path,
        path: &Path,
        normal: fn(&Path) -> io::Result<PathBuf>,
    ) -> io::Result<()> {
        let holds = |root: &Path| normal(root).is_ok_and(|root| path.starts_with(root));
        let any_holds = |roots: &[PathBuf]| roots.iter().any(|root| holds(root));
        if holds(folder_of(model)) || any_holds(&self.granted) {
            return Ok(());
        }
        let extension = path.extension().unwrap_or_default();
        let is_part = PART_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        if is_part && any_holds(&self.of_owners) {
            return Ok(());
        }
        let message = format!(
            "it lies outside the model's folder; if you trust the model, pass --asset-root \"{}\" \
             (`Loader::with_asset_root` in Rust, `asset_roots` in C)",
            as_typed(folder_of(path))
        );
        Err(io::Error::new(io::ErrorKind::PermissionDenied, message))
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Whether it names a share or a device in Windows' syntax.
pub fn is_remote(path: &Path) -> bool {
    matches!(path.components().next(), Some(Component::Prefix(prefix))
        if !matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_)))
}

/// An absolute path with no `..`, worked out without looking at any file.
fn without_dots(path: &Path) -> io::Result<PathBuf> {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    Ok(plain)
}

/// From the working folder if it lies below that, and without Windows' verbatim prefix.
fn as_typed(folder: &Path) -> String {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let short = folder.strip_prefix(here).unwrap_or(folder).display().to_string();
    if short.is_empty() { ".".into() } else { short.replace(r"\\?\UNC", r"\").replace(r"\\?\", "") }
}

/// A name that a file gave to an image, without the folders of the machine that it was written on.
pub fn without_folders(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap_or(name)
}
