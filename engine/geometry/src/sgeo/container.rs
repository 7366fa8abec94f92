//! The header and its table of sections.

use std::ops::Range;

use super::fields::{Read, Reader, Writer, check};
use super::{SGEO_VERSION, SgeoError};

/// The line ends and the stop byte show when a transfer has treated the file as text.
const MAGIC: [u8; 8] = *b"SGEO\r\n\x1a\n";
const FIXED_BYTES: usize = 24;
const ENTRY_BYTES: usize = 28;
/// A reader that does not know a section with this flag must refuse the file.
pub(super) const REQUIRED: u32 = 1;

pub(super) type Tag = [u8; 4];

/// A section on its way into a file.
pub(super) struct NewSection<'a> {
    pub tag: Tag,
    pub flags: u32,
    pub checksum: u32,
    pub parts: Vec<&'a [u8]>,
}

/// The header of a file in which these sections follow it in order.
pub(super) fn header(sections: &[NewSection]) -> Vec<u8> {
    let length = |section: &NewSection| section.parts.iter().map(|p| p.len() as u64).sum::<u64>();
    let mut offset = (FIXED_BYTES + ENTRY_BYTES * sections.len() + 4) as u64;
    let mut out = Writer(MAGIC.to_vec());
    out.u32(SGEO_VERSION);
    out.u64(offset + sections.iter().map(length).sum::<u64>());
    out.list(sections, |out, section| {
        out.0.extend(section.tag);
        out.u32(section.flags);
        out.u64(offset);
        out.u64(length(section));
        out.u32(section.checksum);
        offset += length(section);
    });
    out.u32(crc32fast::hash(&out.0));
    out.0
}

struct Section {
    tag: Tag,
    range: Range<usize>,
    checksum: u32,
}

/// A file whose header has been checked.
pub(super) struct Container<'a> {
    file: &'a [u8],
    sections: Vec<Section>,
}

impl<'a> Container<'a> {
    pub fn read(file: &'a [u8], known: &[Tag]) -> Read<Self> {
        if file.is_empty() || !MAGIC.starts_with(&file[..file.len().min(MAGIC.len())]) {
            return Err(SgeoError::NotSgeo);
        }
        let length = file.len() as u64;
        let need = |needed: u64| {
            if length < needed { Err(SgeoError::CutOff { length, needed }) } else { Ok(()) }
        };
        need(FIXED_BYTES as u64)?;
        let mut input = Reader(&file[MAGIC.len()..]);
        let version = input.u32()?;
        if version > SGEO_VERSION {
            return Err(SgeoError::Newer(format!("its format is version {version}")));
        }
        let (stated_length, count) = (input.u64()?, input.u32()?);
        let table_end = FIXED_BYTES as u64 + ENTRY_BYTES as u64 * u64::from(count);
        need(table_end + 4)?;
        let (table, rest) = file.split_at(table_end as usize);
        check(Reader(rest).u32()? == crc32fast::hash(table), "its header's checksum is wrong")?;
        check(version > 0, "its version is 0")?;
        need(stated_length)?;
        let sections = (0..count).map(|_| {
            let (tag, flags) = (input.array()?, input.u32()?);
            let (start, bytes, checksum) = (input.u64()?, input.u64()?, input.u32()?);
            if flags & REQUIRED != 0 && !known.contains(&tag) {
                let tag = tag.escape_ascii();
                return Err(SgeoError::Newer(format!("it needs the section \"{tag}\"")));
            }
            let end = start.saturating_add(bytes);
            check(end <= stated_length, "a section lies outside the file")?;
            Ok(Section { tag, range: start as usize..end as usize, checksum })
        });
        Ok(Self { file, sections: sections.collect::<Read<_>>()? })
    }

    fn find(&self, tag: Tag) -> Read<&Section> {
        let section = self.sections.iter().find(|section| section.tag == tag);
        section.ok_or(SgeoError::Damaged("a section is missing"))
    }

    /// Where a section lies, without touching it.
    pub fn range(&self, tag: Tag) -> Read<Range<usize>> {
        Ok(self.find(tag)?.range.clone())
    }

    /// A section, once its checksum holds.
    pub fn section(&self, tag: Tag) -> Read<Reader<'a>> {
        let section = self.find(tag)?;
        let bytes = &self.file[section.range.clone()];
        check(crc32fast::hash(bytes) == section.checksum, "a section's checksum is wrong")?;
        Ok(Reader(bytes))
    }
}
