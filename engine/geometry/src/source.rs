//! Where a model's bytes lie until they are needed: in memory, or in its file.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::files;
use crate::page::Storage;

/// A Unix process may often hold only 256 descriptors, so further files are mapped. Linux allows
/// 65,530 maps, and the allocator needs some, so files past the second number are read whole.
#[cfg(unix)]
const MAX_OPEN_FILES: [usize; 2] = [128, 32_768];
#[cfg(not(unix))]
const MAX_OPEN_FILES: [usize; 2] = [usize::MAX, 0];
static OPEN_FILES: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

/// One of the places that an element of [`OPEN_FILES`] counts.
struct Place(usize);

impl Place {
    fn take(kind: usize) -> Option<Self> {
        let one_more = |open: usize| (open < MAX_OPEN_FILES[kind]).then(|| open + 1);
        let before = OPEN_FILES[kind].fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more);
        before.ok().map(|_| Self(kind))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        OPEN_FILES[self.0].fetch_sub(1, Ordering::Relaxed);
    }
}

struct OpenFile {
    file: Mutex<File>,
    bytes: u64,
    _place: Place,
}

impl files::Source for OpenFile {
    fn size(&self) -> u64 {
        self.bytes
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(into)
    }
}

#[cfg(unix)]
impl files::Source for (crate::mapped::Mapped, Place) {
    fn size(&self) -> u64 {
        self.0.size() as u64
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        self.0.read(offset as usize, into)
    }
}

/// Bytes that any thread can read. What is read from a file does not stay in the process's memory,
/// and a file that is cut meanwhile gives an error.
#[derive(Clone)]
pub(crate) enum Source {
    Memory(Storage),
    File(Arc<dyn files::Source>),
}

impl Source {
    pub fn open(path: &Path) -> io::Result<Self> {
        if let Some(file) = files::mounted(path) {
            return file.map(Self::File);
        }
        let mut file = files::open_regular(path)?;
        if let Some(_place) = Place::take(0) {
            let bytes = file.metadata()?.len();
            return Ok(Self::File(Arc::new(OpenFile { file: file.into(), bytes, _place })));
        }
        #[cfg(unix)]
        if let Some(place) = Place::take(1) {
            return Ok(Self::File(Arc::new((crate::mapped::Mapped::new(&file)?, place))));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Self::Memory(Arc::new(bytes)))
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Memory(bytes) => (**bytes).as_ref().len(),
            Self::File(file) => usize::try_from(file.size()).unwrap_or(usize::MAX),
        }
    }

    /// `range` lies within [`Self::size`].
    pub fn read(&self, range: Range<usize>) -> io::Result<Cow<'_, [u8]>> {
        match self {
            Self::Memory(bytes) => Ok(Cow::Borrowed(&(**bytes).as_ref()[range])),
            Self::File(file) => {
                let mut bytes = vec![0; range.len()];
                file.read_at(range.start as u64, &mut bytes)?;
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

    /// Their CRC-32, which is known without reading them.
    pub fn checksum(&self) -> u32 {
        self.checksum
    }

    pub(crate) fn downgrade(&self) -> WeakStored {
        let source = match &self.source {
            Source::Memory(bytes) => WeakSource::Memory(Arc::downgrade(bytes)),
            Source::File(file) => WeakSource::File(Arc::downgrade(file)),
        };
        WeakStored { source, range: self.range.clone(), checksum: self.checksum }
    }

    /// The bytes, or what is wrong with them.
    pub fn read(&self) -> Result<Cow<'_, [u8]>, &'static str> {
        read_checked(&self.source, self.range.clone(), self.checksum)
    }
}

enum WeakSource {
    Memory(Weak<dyn AsRef<[u8]> + Send + Sync>),
    File(Weak<dyn files::Source>),
}

/// A [`Stored`] that keeps neither its memory nor its file.
pub(crate) struct WeakStored {
    source: WeakSource,
    range: Range<usize>,
    checksum: u32,
}

impl WeakStored {
    pub fn upgrade(&self) -> Option<Stored> {
        let source = match &self.source {
            WeakSource::Memory(bytes) => Source::Memory(bytes.upgrade()?),
            WeakSource::File(file) => Source::File(file.upgrade()?),
        };
        Some(Stored { source, range: self.range.clone(), checksum: self.checksum })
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

    fn many_sources(bytes: &[u8]) -> (tempfile::NamedTempFile, [Source; 300]) {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        io::Write::write_all(&mut file, bytes).unwrap();
        let sources = [(); _].map(|()| Source::open(file.path()).unwrap());
        (file, sources)
    }

    #[test]
    fn more_files_than_descriptors_read_alike() {
        let bytes = Vec::from_iter((0..600_000u32).map(|at| (at % 251) as u8));
        let (file, sources) = many_sources(&bytes);
        drop(file);
        for source in &sources {
            assert_eq!(source.size(), bytes.len());
            assert!(*source.read(5..599_999).unwrap() == bytes[5..599_999]);
        }
    }

    #[test]
    fn a_file_that_is_cut_gives_errors_however_many_are_open() {
        let (file, sources) = many_sources(&[7; 200_000]);
        file.as_file().set_len(10).unwrap();
        for source in &sources {
            assert_eq!(*source.read(2..4).unwrap(), [7, 7]);
            assert!(source.read(0..200_000).is_err() && source.read(150_000..150_001).is_err());
        }
    }
}
