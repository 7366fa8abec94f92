//! Little-endian values, one after another.

use bytemuck::Pod;

use crate::Read;

pub struct Stream<'a> {
    all: &'a [u8],
    pub offset: usize,
}

impl<'a> Stream<'a> {
    pub fn new(all: &'a [u8]) -> Self {
        Self { all, offset: 0 }
    }

    pub fn bytes(&mut self, count: usize) -> Read<&'a [u8]> {
        let bytes = self.all.get(self.offset..).and_then(|rest| rest.get(..count));
        let bytes = bytes.ok_or_else(|| format!("it ends early, at byte {}", self.all.len()))?;
        self.offset += count;
        Ok(bytes)
    }

    pub fn value<T: Pod>(&mut self) -> Read<T> {
        self.bytes(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// Bytes that follow their 32-bit count.
    pub fn counted_bytes(&mut self) -> Read<&'a [u8]> {
        let count: u32 = self.value()?;
        self.bytes(count as usize)
    }

    pub fn text(&mut self) -> Read<String> {
        Ok(String::from_utf8_lossy(self.counted_bytes()?).into_owned())
    }
}
