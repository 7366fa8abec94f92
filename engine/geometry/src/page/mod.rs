//! Compressed pages, in memory or in a mapped file. Their bits are part of the `.sgeo` format.

mod bits;
mod channel;
mod decode;
mod encode;
mod topology;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use encode::{EncodedPage, PageCluster};

/// The bytes that a mesh's pages lie in.
pub(crate) type Storage = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// Where a compressed page lies.
#[derive(Clone, Debug)]
pub(crate) struct PageEntry {
    pub range: Range<usize>,
    pub checksum: u32,
    pub clusters: u32,
}

/// A mesh's compressed pages. Clones share them.
#[derive(Clone)]
pub struct Pages {
    pub(crate) storage: Storage,
    pub(crate) entries: Arc<[PageEntry]>,
    /// How many materials the model has.
    pub(crate) materials: u32,
}

/// What a page must stay within.
struct PageLimits {
    clusters: usize,
    words: usize,
    materials: u32,
    finer_pages: Range<u32>,
}

impl Pages {
    pub(crate) fn new(pages: Vec<EncodedPage>, materials: u32) -> Self {
        let mut bytes = Vec::with_capacity(pages.iter().map(|page| page.bytes.len()).sum());
        let entries = pages.into_iter().map(|page| {
            let start = bytes.len();
            bytes.extend(&page.bytes);
            let checksum = crc32fast::hash(&page.bytes);
            PageEntry { range: start..bytes.len(), checksum, clusters: page.clusters }
        });
        Self { entries: entries.collect(), storage: Arc::new(bytes), materials }
    }

    /// The compressed size of all pages.
    pub fn stored_bytes(&self) -> usize {
        self.entries.iter().map(|entry| entry.range.len()).sum()
    }

    pub(crate) fn bytes(&self, entry: &PageEntry) -> &[u8] {
        &(*self.storage).as_ref()[entry.range.clone()]
    }

    pub(crate) fn decode(&self, page: u32, decoded_bytes: u32) -> Result<Vec<u32>, &'static str> {
        let entry = self.entries.get(page as usize).ok_or("there is no such page")?;
        let bytes = self.bytes(entry);
        if crc32fast::hash(bytes) != entry.checksum {
            return Err("its checksum is wrong");
        }
        let limits = PageLimits {
            clusters: entry.clusters as usize,
            words: decoded_bytes as usize / 4,
            materials: self.materials,
            finer_pages: page..self.entries.len() as u32,
        };
        decode::decode(bytes, &limits)
    }
}

impl Default for Pages {
    fn default() -> Self {
        Self::new(Vec::new(), 0)
    }
}

impl fmt::Debug for Pages {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} pages in {} bytes", self.entries.len(), self.stored_bytes())
    }
}
