//! Where a model's bytes lie until they are needed: in memory, or in its file.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use memmap2::Mmap;

use crate::files;
use crate::page::Storage;

/// A process may often hold only 256 descriptors. Further files are mapped, which takes none.
const MAX_OPEN_FILES: usize = 128;
static OPEN_FILES: AtomicUsize = AtomicUsize::new(0);

pub(crate) struct OpenFile {
    file: Mutex<File>,
    bytes: usize,
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        OPEN_FILES.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Bytes that any thread can read. What is read from a file does not stay in the process's memory.
#[derive(Clone)]
pub(crate) enum Source {
    Memory(Storage),
    File(Arc<OpenFile>),
    Mapped(Arc<Mmap>),
    Mounted(Arc<dyn files::Source>),
}

impl Source {
    pub fn open(path: &Path) -> io::Result<Self> {
        if let Some(file) = files::mounted(path) {
            return file.map(Self::Mounted);
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let bytes = usize::try_from(metadata.len()).map_err(io::Error::other)?;
        let one_more = |open| (open < MAX_OPEN_FILES).then_some(open + 1);
        if OPEN_FILES.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more).is_ok() {
            return Ok(Self::File(Arc::new(OpenFile { file: Mutex::new(file), bytes })));
        }
        #[allow(unsafe_code)]
        // SAFETY: The map is only read, as plain bytes. It changes only if another program
        // rewrites the file in place, which `Sgeo::open` rules out.
        let map = unsafe { Mmap::map(&file) }?;
        Ok(Self::Mapped(Arc::new(map)))
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Memory(bytes) => (**bytes).as_ref().len(),
            Self::File(open) => open.bytes,
            Self::Mapped(map) => map.len(),
            Self::Mounted(file) => usize::try_from(file.size()).unwrap_or(usize::MAX),
        }
    }

    /// `range` lies within [`Self::size`].
    pub fn read(&self, range: Range<usize>) -> io::Result<Cow<'_, [u8]>> {
        match self {
            Self::Memory(bytes) => Ok(Cow::Borrowed(&(**bytes).as_ref()[range])),
            Self::File(open) => {
                let mut bytes = vec![0; range.len()];
                let mut file = open.file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(range.start as u64))?;
                file.read_exact(&mut bytes)?;
                Ok(bytes.into())
            }
            Self::Mounted(file) => {
                let mut bytes = vec![0; range.len()];
                file.read_at(range.start as u64, &mut bytes)?;
                Ok(bytes.into())
            }
            Self::Mapped(map) => {
                let bytes = map[range].to_vec();
                #[cfg(unix)]
                #[allow(unsafe_code)]
                // SAFETY: The map is of a file and read-only, so dropped pages come back the same.
                let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
                Ok(bytes.into())
            }
        }
    }
}

/// Checksummed bytes that are read when they are needed. Clones share them.
#[derive(Clone)]
pub struct Stored {
    pub(crate) source: Source,
    pub(crate) range: Range<usize>,
    pub(crate) checksum: u32,
}

impl Stored {
    /// Keeps bytes in memory.
    pub fn new(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        let (range, checksum) = (0..bytes.as_ref().len(), crc32fast::hash(bytes.as_ref()));
        Self { source: Source::Memory(Arc::new(bytes)), range, checksum }
    }

    /// How many bytes there are.
    pub fn size(&self) -> usize {
        self.range.len()
    }

    /// The bytes, or what is wrong with them.
    pub fn read(&self) -> Result<Cow<'_, [u8]>, &'static str> {
        read_checked(&self.source, self.range.clone(), self.checksum)
    }
}

/// A fuzzer could never get past checksums, so for it they all hold.
pub(crate) fn has_checksum(bytes: &[u8], checksum: u32) -> bool {
    cfg!(fuzzing) || crc32fast::hash(bytes) == checksum
}

pub(crate) fn read_checked(
    source: &Source,
    range: Range<usize>,
    checksum: u32,
) -> Result<Cow<'_, [u8]>, &'static str> {
    let bytes = source.read(range).map_err(|_| "its file can no longer be read")?;
    if has_checksum(&bytes, checksum) { Ok(bytes) } else { Err("its checksum is wrong") }
}

impl fmt::Debug for Stored {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} bytes with the checksum {:08x}", self.size(), self.checksum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_files_than_descriptors_read_alike() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        io::Write::write_all(&mut file, b"snow and wind").unwrap();
        let sources = [(); 2 * MAX_OPEN_FILES].map(|()| Source::open(file.path()).unwrap());
        drop(file);
        assert!(sources.iter().any(|source| matches!(source, Source::Mapped(_))));
        for source in sources.iter().chain(&sources) {
            assert_eq!((source.size(), &*source.read(5..8).unwrap()), (13, &b"and"[..]));
        }
    }
}
