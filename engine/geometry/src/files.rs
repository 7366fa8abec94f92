//! Reading files, from the disk or from a program's own storage.
//!
//! Whatever loads a user's file goes through here, so that a [`Mount`] serves it on any thread.

use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

/// An open file in a program's own storage. Several threads may read it at once.
pub trait Source: Send + Sync {
    /// Its length in bytes, which must not change.
    fn size(&self) -> u64;

    /// Fills all of `into` with the bytes from `offset` on.
    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()>;
}

impl Source for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let mut rest = usize::try_from(offset).ok().and_then(|at| self.get(at..)).unwrap_or(&[]);
        io::Read::read_exact(&mut rest, into)
    }
}

type Reader = Box<dyn Fn(&str) -> io::Result<Arc<dyn Source>> + Send + Sync>;

struct Folder {
    path: PathBuf,
    /// Held while it is called, so that taking it away waits for the calls.
    reader: RwLock<Option<Reader>>,
}

static FOLDERS: RwLock<Vec<Arc<Folder>>> = RwLock::new(Vec::new());

/// Serves all files under one folder from a function, for the whole process, until it is dropped.
///
/// The folder need not exist. Files that name other files, such as a scene or a glTF, find them in
/// the same way. Of two mounts that hold a path, the later one serves it. Dropping waits for calls
/// of the function that are under way.
#[must_use = "the folder is served only while this lives"]
pub struct Mount(Arc<Folder>);

impl Mount {
    /// `open` gets a path below `folder`, with `/` between its parts and no `.` or `..`. It is
    /// called on any thread, and must not load or mount anything itself.
    ///
    /// A `.sgeo` stays open for as long as its model is in use, even after the mount has gone, and
    /// is read on worker threads as its geometry is needed.
    pub fn new<S: Source + 'static>(
        folder: impl Into<PathBuf>,
        open: impl Fn(&str) -> io::Result<S> + Send + Sync + 'static,
    ) -> Self {
        let reader: Reader = Box::new(move |name| Ok(Arc::new(open(name)?)));
        let folder = Arc::new(Folder { path: folder.into(), reader: Some(reader).into() });
        FOLDERS.write().unwrap_or_else(PoisonError::into_inner).push(folder.clone());
        Self(folder)
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let is_other = |folder: &Arc<Folder>| !Arc::ptr_eq(folder, &self.0);
        FOLDERS.write().unwrap_or_else(PoisonError::into_inner).retain(is_other);
        *self.0.reader.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

impl std::fmt::Debug for Mount {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Mount").field(&self.0.path).finish()
    }
}

/// Opens a file that a mount serves. `None` for one that is left to the disk.
pub fn mounted(path: &Path) -> Option<io::Result<Arc<dyn Source>>> {
    let folders = FOLDERS.read().unwrap_or_else(PoisonError::into_inner).clone();
    folders.iter().rev().find_map(|folder| {
        let below = path.strip_prefix(&folder.path).ok()?;
        let reader = folder.reader.read().unwrap_or_else(PoisonError::into_inner);
        let open = reader.as_ref()?;
        Some(plain_name(below).and_then(|name| open(&name)))
    })
}

/// Whether a mount serves `path`.
pub fn is_mounted(path: &Path) -> bool {
    let folders = FOLDERS.read().unwrap_or_else(PoisonError::into_inner);
    folders.iter().any(|folder| path.starts_with(&folder.path))
}

fn plain_name(path: &Path) -> io::Result<String> {
    let outside = || io::Error::new(io::ErrorKind::NotFound, "it lies outside the mounted folder");
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => parts.push(name.to_string_lossy()),
            Component::CurDir => {}
            Component::ParentDir => drop(parts.pop().ok_or_else(outside)?),
            Component::RootDir | Component::Prefix(_) => return Err(outside()),
        }
    }
    Ok(parts.join("/"))
}

/// All of a file's bytes.
pub fn read_all(source: &dyn Source) -> io::Result<Vec<u8>> {
    let (mut bytes, size) = (Vec::new(), usize::try_from(source.size()).unwrap_or(usize::MAX));
    bytes.try_reserve_exact(size)?;
    bytes.resize(size, 0);
    source.read_at(0, &mut bytes).map(|()| bytes)
}

/// Opens a file on the disk. A pipe would wait for its writer, and a device might never end.
pub fn open_regular(path: &Path) -> io::Result<File> {
    match path.metadata()? {
        found if found.is_file() => File::open(path),
        found if found.is_dir() => Err(io::Error::new(
            io::ErrorKind::IsADirectory,
            "it is a directory, not a regular file",
        )),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

/// As [`std::fs::read`], for a regular file of up to 2 GiB. Models, which can be larger, have
/// readers of their own.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    const MAX_BYTES: u64 = 2 << 30;
    let checked = |size: u64| match size {
        ..=MAX_BYTES => Ok(size as usize),
        _ => Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is over the limit of 2 GiB")),
    };
    if let Some(source) = mounted(path).transpose()? {
        return checked(source.size()).and_then(|_| read_all(&*source));
    }
    let file = open_regular(path)?;
    let mut bytes = Vec::with_capacity(checked(file.metadata()?.len())?);
    // It may be growing.
    io::Read::read_to_end(&mut io::Read::take(file, MAX_BYTES + 1), &mut bytes)?;
    checked(bytes.len() as u64).map(|_| bytes)
}

/// As [`std::fs::read_to_string`].
pub fn read_to_string(path: &Path) -> io::Result<String> {
    io::read_to_string(&read(path)?[..])
}

/// Fails if a file cannot be opened.
pub fn check(path: &Path) -> io::Result<()> {
    mounted(path).map_or_else(|| open_regular(path).map(drop), |source| source.map(drop))
}
