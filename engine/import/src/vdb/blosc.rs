//! Blosc's framing as OpenVDB writes it: blocks of shuffled bytes, compressed with LZ4.

use super::stream::Stream;
use crate::Read;

const SHUFFLED: u8 = 1;
const STORED: u8 = 2;
const BIT_SHUFFLED: u8 = 4;
const NOT_SPLIT: u8 = 16;
const CODEC_SHIFT: u8 = 5;
const LZ4: u8 = 1;
const DAMAGED: &str = "a compressed block is damaged";

/// Unpacks a frame that must hold `length` bytes.
pub fn decompress(frame: &[u8], length: usize) -> Read<Vec<u8>> {
    let mut stream = Stream::new(frame);
    let [_, _, flags, value_bytes]: [u8; 4] = stream.value()?;
    let [total, block_bytes, _] = stream.value::<[u32; 3]>()?.map(|count| count as usize);
    if total != length || value_bytes == 0 || (block_bytes == 0 && total > 0) {
        return Err(DAMAGED.into());
    }
    if flags & STORED != 0 || total == 0 {
        return Ok(stream.bytes(total)?.to_vec());
    }
    if flags >> CODEC_SHIFT != LZ4 || flags & BIT_SHUFFLED != 0 {
        return Err("its Blosc blocks use another codec than LZ4 with shuffled bytes".into());
    }

    let value_bytes = usize::from(value_bytes);
    let mut plain = vec![0; total];
    for block in plain.chunks_mut(block_bytes) {
        let mut parts = Stream::new(frame);
        parts.offset = stream.value::<u32>()? as usize;
        // Blosc splits a full block into one stream for each byte of a value, if the values are small
        // and many enough.
        let is_split = flags & NOT_SPLIT == 0
            && block.len() == block_bytes
            && value_bytes <= 16
            && block_bytes / value_bytes >= 128;
        let part_bytes = if is_split { block_bytes / value_bytes } else { block.len() };
        for part in block.chunks_mut(part_bytes) {
            let packed = parts.counted_bytes()?;
            if packed.len() == part.len() {
                part.copy_from_slice(packed);
            } else if lz4_flex::block::decompress_into(packed, part).ok() != Some(part.len()) {
                return Err(DAMAGED.into());
            }
        }
        if flags & SHUFFLED != 0 {
            let (planes, values) = (block.to_vec(), block.len() / value_bytes);
            for (at, byte) in block[..values * value_bytes].iter_mut().enumerate() {
                *byte = planes[at % value_bytes * values + at / value_bytes];
            }
        }
    }
    Ok(plain)
}
