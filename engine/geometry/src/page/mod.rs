//! Compressed pages, in memory or in a file. Their bits are part of the `.sgeo` format.

mod bits;
mod channel;
mod decode;
mod deformation;
mod encode;
mod plain;
mod topology;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use deformation::deformation_bytes;
pub(crate) use deformation::{Limits as DeformationLimits, unpack as unpack_deformation};
pub use encode::{EncodedPage, PageCluster};

use crate::source::{Source, Stored, read_checked};
use crate::vertex::VertexFormat;

/// Bytes in memory.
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
    pub(crate) source: Source,
    pub(crate) entries: Arc<[PageEntry]>,
    /// Of each page, unless its file does not list them.
    pub(crate) parents: Option<Arc<[Vec<u32>]>>,
    /// How many materials the model has.
    pub(crate) materials: u32,
    /// The pages of a mesh that is never stored, as they are decoded. All are roots.
    pub(crate) plain: Option<Arc<[Vec<u32>]>>,
}

/// What a page must stay within.
struct PageLimits {
    clusters: usize,
    words: usize,
    materials: u32,
    finer_pages: Range<u32>,
    deformation: Option<DeformationLimits>,
}

/// For each page, the earlier ones that name it, given the finer pages that each one's clusters name.
pub(crate) fn parents_of<'a>(finer: impl ExactSizeIterator<Item = &'a Vec<u32>>) -> Vec<Vec<u32>> {
    let mut parents = vec![Vec::new(); finer.len()];
    for (page, finer) in (0..).zip(finer) {
        for &child in finer.iter().filter(|&&child| child > page) {
            let Some(parents) = parents.get_mut(child as usize) else { continue };
            if parents.last() != Some(&page) {
                parents.push(page);
            }
        }
    }
    parents
}

impl Pages {
    pub(crate) fn new(pages: Vec<EncodedPage>, materials: u32) -> Self {
        let parents = Some(parents_of(pages.iter().map(|page| &page.finer_pages)).into());
        let mut bytes = Vec::with_capacity(pages.iter().map(|page| page.bytes.len()).sum());
        let entries = pages.into_iter().map(|page| {
            let start = bytes.len();
            bytes.extend(&page.bytes);
            let checksum = crc32fast::hash(&page.bytes);
            PageEntry { range: start..bytes.len(), checksum, clusters: page.clusters }
        });
        Self {
            entries: entries.collect(),
            source: Source::Memory(Arc::new(bytes)),
            parents,
            materials,
            plain: None,
        }
    }

    pub(crate) fn plain(
        format: VertexFormat,
        pages: &[&[PageCluster]],
        repeats_positions: bool,
    ) -> Self {
        let entry =
            |page: &&[_]| PageEntry { range: 0..0, checksum: 0, clusters: page.len() as u32 };
        Self {
            entries: pages.iter().map(entry).collect(),
            parents: Some(vec![Vec::new(); pages.len()].into()),
            plain: Some(
                pages.iter().map(|it| plain::lay_out(format, it, repeats_positions)).collect(),
            ),
            ..Self::default()
        }
    }

    /// The compressed size of all pages.
    pub fn stored_bytes(&self) -> usize {
        self.entries.iter().map(|entry| entry.range.len()).sum()
    }

    pub(crate) fn stored(&self) -> impl Iterator<Item = Stored> {
        self.entries.iter().map(|entry| Stored {
            source: self.source.clone(),
            range: entry.range.clone(),
            checksum: entry.checksum,
        })
    }

    pub(crate) fn decode(
        &self,
        page: u32,
        decoded_bytes: u32,
        deformation: Option<DeformationLimits>,
    ) -> Result<Vec<u32>, &'static str> {
        let entry = self.entries.get(page as usize).ok_or("there is no such page")?;
        if let Some(pages) = &self.plain {
            return Ok(pages[page as usize].clone());
        }
        let bytes = read_checked(&self.source, entry.range.clone(), entry.checksum)?;
        let limits = PageLimits {
            clusters: entry.clusters as usize,
            words: decoded_bytes as usize / 4,
            materials: self.materials,
            finer_pages: page..self.entries.len() as u32,
            deformation,
        };
        decode::decode(&bytes, &limits)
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
