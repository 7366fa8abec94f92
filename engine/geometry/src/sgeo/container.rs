//! The header and its table of sections.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use crc32fast::Hasher;

use super::fields::{Read, Reader, Writer, check};
use super::{SGEO_VERSION, SgeoError};
use crate::source::{Source, Stored, has_checksum};

/// The line ends and the stop byte show when a transfer has treated the file as text.
const MAGIC: [u8; 8] = *b"SGEO\r\n\x1a\n";
const FIXED_BYTES: usize = 24;
const ENTRY_BYTES: usize = 28;
const MAX_SECTIONS: u32 = 1 << 16;
/// A reader that does not know a section with this flag must refuse the file.
pub(super) const REQUIRED: u32 = 1;

pub(super) type Tag = [u8; 4];

/// A section on its way into a file.
pub(super) struct NewSection {
    tag: Tag,
    flags: u32,
    checksum: u32,
    parts: Vec<Stored>,
}

impl NewSection {
    pub fn records(tag: Tag, flags: u32, Writer(bytes): Writer) -> Self {
        Self::joined(tag, flags, vec![Stored::new(bytes)])
    }

    pub fn joined(tag: Tag, flags: u32, parts: Vec<Stored>) -> Self {
        let mut whole = Hasher::new();
        for part in &parts {
            whole.combine(&Hasher::new_with_initial_len(part.checksum, part.size() as u64));
        }
        Self { tag, flags, checksum: whole.finalize(), parts }
    }

    /// A section whose parts' checksums are kept in another.
    pub fn checked_in_parts(tag: Tag, flags: u32, parts: Vec<Stored>) -> Self {
        Self { tag, flags, checksum: 0, parts }
    }
}

/// Writes a file of these sections, in order. A damaged part stays so, with its old checksum.
pub(super) fn write(out: &mut dyn Write, sections: &[NewSection]) -> io::Result<()> {
    out.write_all(&header(sections))?;
    let mut parts = sections.iter().flat_map(|section| &section.parts);
    parts.try_for_each(|part| out.write_all(&part.source.read(part.range.clone())?))
}

fn header(sections: &[NewSection]) -> Vec<u8> {
    let length = |section: &NewSection| section.parts.iter().map(|p| p.size() as u64).sum::<u64>();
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
pub(super) struct Container {
    pub source: Source,
    sections: Vec<Section>,
}

impl Container {
    pub fn read(source: &Source, known: &[Tag]) -> Read<Self> {
        let start = source.read(0..source.size().min(FIXED_BYTES))?;
        if start.is_empty() || !MAGIC.starts_with(&start[..start.len().min(MAGIC.len())]) {
            return Err(SgeoError::NotSgeo);
        }
        let length = source.size() as u64;
        let need = |needed: u64| {
            if length < needed { Err(SgeoError::CutOff { length, needed }) } else { Ok(()) }
        };
        need(FIXED_BYTES as u64)?;
        let mut input = Reader(&start[MAGIC.len()..]);
        let version = input.u32()?;
        if version > SGEO_VERSION {
            return Err(SgeoError::Newer(format!("its format is version {version}")));
        }
        let (stated_length, count) = (input.u64()?, input.u32()?);
        let table_end = FIXED_BYTES as u64 + ENTRY_BYTES as u64 * u64::from(count);
        need(table_end + 4)?;
        check(count <= MAX_SECTIONS, "it has too many sections")?;
        let header = source.read(0..table_end as usize + 4)?;
        let (table, rest) = header.split_at(table_end as usize);
        check(has_checksum(table, Reader(rest).u32()?), "its header's checksum is wrong")?;
        check(version > 0, "its version is 0")?;
        need(stated_length)?;
        let mut input = Reader(&table[FIXED_BYTES..]);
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
        Ok(Self { source: source.clone(), sections: sections.collect::<Read<_>>()? })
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
    pub fn section(&self, tag: Tag) -> Read<Cow<'_, [u8]>> {
        let section = self.find(tag)?;
        let bytes = self.source.read(section.range.clone())?;
        check(has_checksum(&bytes, section.checksum), "a section's checksum is wrong")?;
        Ok(bytes)
    }

    /// The same, for a section that a file need not have.
    pub fn optional(&self, tag: Tag) -> Read<Option<Cow<'_, [u8]>>> {
        self.find(tag).is_ok().then(|| self.section(tag)).transpose()
    }
}
