//! The start of a KTX 2.0 file.

use ktx2::{Header, LevelIndex, ParseError};

/// The header, and the finest level's entry and bytes. `ktx2::Reader` would also parse the format's
/// descriptor, and panics on a damaged one.
pub fn finest_level(file: &[u8]) -> Result<(Header, LevelIndex, &[u8]), ParseError> {
    let (header, rest) = file.split_first_chunk().ok_or(ParseError::UnexpectedEnd)?;
    let level = LevelIndex::from_bytes(rest.first_chunk().ok_or(ParseError::UnexpectedEnd)?);
    let from_start = file.get(level.byte_offset as usize..);
    let bytes = from_start.and_then(|bytes| bytes.get(..level.byte_length as usize));
    Ok((Header::from_bytes(header)?, level, bytes.ok_or(ParseError::UnexpectedEnd)?))
}
