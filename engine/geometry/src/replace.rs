//! Writing a file whole or not at all, and leaving nothing behind if the process ends meanwhile.
//!
//! Where the system can, it cleans up itself: Linux gets a file without a name, and Windows one
//! that is marked for deletion. Elsewhere the file has a hidden name, which a program's handler of
//! interrupts removes through [`abandon_unfinished_files`].

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How a file's name starts until it is whole.
pub const UNFINISHED_PREFIX: &str = ".sastrugi-";

/// The hidden names that exist. It is locked while one is made or removed.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the files that are being written, and holds up all writers for ever. The caller must
/// then end the process.
pub fn abandon_unfinished_files() {
    let names = unfinished();
    for name in names.iter() {
        let _ = std::fs::remove_file(name);
    }
    std::mem::forget(names);
}

/// A hidden name in a folder, which is removed on drop.
struct HiddenName(PathBuf);

impl HiddenName {
    /// `make` fails if the name that it is given is taken.
    fn new<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, Self)> {
        let mut names = unfinished();
        let mut builder = tempfile::Builder::new();
        let made = builder.prefix(UNFINISHED_PREFIX).disable_cleanup(true).make_in(folder, make)?;
        let (value, name) = made.into_parts();
        names.push(name.to_path_buf());
        Ok((value, Self(name.to_path_buf())))
    }
}

impl Drop for HiddenName {
    fn drop(&mut self) {
        let mut names = unfinished();
        let _ = std::fs::remove_file(&self.0);
        names.retain(|name| *name != self.0);
    }
}

/// Writes beside `path` and then renames, so that a failure leaves what was there. A file that is
/// replaced keeps its mode, and on Unix its owner and group where that is allowed.
pub fn replace_file(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let existing = path.metadata().ok();
    // Renaming would replace a device or a pipe, and cut a link from its target.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(&mut File::create(path)?);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    let write = |file: &File| {
        let mut out = BufWriter::new(file);
        fill(&mut out)?;
        // Some file systems report a full disk only now.
        out.into_inner().map_err(io::IntoInnerError::into_error)?.sync_data()
    };
    system::replace(folder, &target, existing.as_ref(), write)
}

#[cfg(unix)]
mod system {
    use std::fs::{Metadata, Permissions};
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    use super::*;

    pub fn replace(
        folder: &Path,
        target: &Path,
        existing: Option<&Metadata>,
        write: impl FnOnce(&File) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut options = File::options();
        // Nobody else may open what is to take the place of a private file.
        options.write(true).mode(if existing.is_some() { 0o600 } else { 0o666 });
        let write = |file: &File| write(file).map(|()| existing.map(|old| take_mode(file, old)));
        #[cfg(target_os = "linux")]
        if let Some((file, link)) = nameless(folder, &options) {
            write(&file)?;
            // A link replaces nothing, so only a new file gets its name in one step.
            return link(target)
                .or_else(|_| std::fs::rename(&HiddenName::new(folder, &link)?.1.0, target));
        }
        let (file, name) = HiddenName::new(folder, |name| options.create_new(true).open(name))?;
        write(&file)?;
        std::fs::rename(&name.0, target)
    }

    /// Some file systems have no modes or owners, and refuse these calls.
    fn take_mode(file: &File, old: &Metadata) {
        let _ = fchown(file, Some(old.uid()), None);
        // The rights of one group must not pass to another.
        let kept = if fchown(file, None, Some(old.gid())).is_ok() { 0o777 } else { 0o707 };
        let _ = file.set_permissions(Permissions::from_mode(old.mode() & kept));
    }

    /// A file with no name, and the function that gives it one. Not every file system has those.
    #[cfg(target_os = "linux")]
    fn nameless(
        folder: &Path,
        options: &std::fs::OpenOptions,
    ) -> Option<(File, impl Fn(&Path) -> io::Result<()> + use<>)> {
        use std::os::fd::AsRawFd;

        use rustix::fs::{AtFlags, CWD, OFlags, linkat};
        let file = options.clone().custom_flags(OFlags::TMPFILE.bits() as i32).open(folder).ok()?;
        let own = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        own.exists().then_some((file, move |name: &Path| {
            Ok(linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
        }))
    }
}

#[cfg(windows)]
mod system {
    use std::fs::{Metadata, rename};
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Storage::FileSystem::{
        DELETE, FILE_DISPOSITION_INFO, FILE_GENERIC_WRITE, FileDispositionInfo,
        SetFileInformationByHandle,
    };

    use super::*;

    pub fn replace(
        folder: &Path,
        target: &Path,
        existing: Option<&Metadata>,
        write: impl FnOnce(&File) -> io::Result<()>,
    ) -> io::Result<()> {
        if existing.is_some_and(|old| old.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        let mut options = File::options();
        options.write(true).create_new(true).access_mode(FILE_GENERIC_WRITE | DELETE);
        let (file, name) = HiddenName::new(folder, |name| options.open(name))?;
        let is_marked = delete_on_close(&file, true).is_ok();
        write(&file)?;
        if is_marked {
            delete_on_close(&file, false)?;
        }
        drop(file);
        // Only NTFS replaces a file that is open, as a streamed model is. Others let it be moved.
        rename(&name.0, target).or_else(|refusal| {
            let ((), aside) =
                HiddenName::new(folder, |aside| rename(target, aside)).map_err(|_| refusal)?;
            let replaced = rename(&name.0, target);
            if replaced.is_err() && rename(&aside.0, target).is_err() {
                // It is better under its hidden name than gone.
                std::mem::forget(aside);
            }
            replaced
        })
    }

    #[allow(unsafe_code)]
    fn delete_on_close(file: &File, delete: bool) -> io::Result<()> {
        let info = FILE_DISPOSITION_INFO { DeleteFile: delete };
        let (start, size) = ((&raw const info).cast(), size_of_val(&info) as u32);
        // SAFETY: the handle is open, and `info` is the struct that this class takes.
        match unsafe {
            SetFileInformationByHandle(file.as_raw_handle(), FileDispositionInfo, start, size)
        } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        replace_file(&path, |out| out.write_all(b"old")).unwrap();
        let fail = |out: &mut dyn Write| out.write_all(b"new").and(Err(io::Error::other("full")));
        assert!(replace_file(&path, fail).is_err());
        assert_eq!(std::fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn an_open_file_is_replaced_and_its_reader_keeps_the_old_bytes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        std::fs::write(&path, "old").unwrap();
        let reader = File::open(&path).unwrap();
        replace_file(&path, |out| out.write_all(b"new")).unwrap();
        assert_eq!(io::read_to_string(reader).unwrap(), "old");
        assert_eq!(std::fs::read(&path).unwrap(), b"new");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_replaced_file_keeps_its_mode() {
        use std::os::unix::fs::PermissionsExt;
        let file = tempfile::NamedTempFile::new().unwrap();
        for mode in [0o600, 0o664, 0o755, 0o444] {
            std::fs::set_permissions(&file, PermissionsExt::from_mode(mode)).unwrap();
            replace_file(file.path(), |out| out.write_all(b"new")).unwrap();
            assert_eq!(file.path().metadata().unwrap().permissions().mode() & 0o777, mode);
        }
    }
}
