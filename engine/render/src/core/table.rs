//! An array on the device that grows, and is sent only what changed.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use range_alloc::RangeAllocator;
use sastrugi_gpu::{Device, DeviceBuffer};
use sastrugi_graph::{Buffer, Graph};

use crate::{Error, Result};

const MIN_BYTES: u64 = 256;
/// A buffer grows in steps of at most its size over this.
const GROWTH_DIVISOR: u64 = 16;

pub struct Table<T> {
    name: &'static str,
    buffer: Option<Arc<DeviceBuffer>>,
    /// One past the last element that was ever written or reserved.
    len: u32,
    /// Bytes by offset. Within a frame, two writes start at the same element or do not overlap.
    writes: BTreeMap<u64, Vec<u8>>,
    element: PhantomData<T>,
}

impl<T: Pod> Table<T> {
    pub fn new(name: &'static str) -> Self {
        Self { name, buffer: None, len: 0, writes: BTreeMap::new(), element: PhantomData }
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    /// Makes room for `len` elements, which a shader will write.
    pub fn reserve(&mut self, len: u32) {
        self.len = self.len.max(len);
    }

    pub fn write(&mut self, first: u32, values: &[T]) {
        if !values.is_empty() {
            self.reserve(first + values.len() as u32);
            self.writes.insert(
                u64::from(first) * size_of::<T>() as u64,
                bytemuck::cast_slice(values).to_vec(),
            );
        }
    }

    /// Forgets the write that starts at this element, if it has not been flushed.
    pub fn cancel_write(&mut self, first: u32) {
        self.writes.remove(&(u64::from(first) * size_of::<T>() as u64));
    }

    /// The size that the buffer has after the next flush.
    pub fn capacity_bytes(&self) -> u64 {
        let bytes = (u64::from(self.len) * size_of::<T>() as u64).max(MIN_BYTES);
        bytes.next_multiple_of((1 << bytes.ilog2()) / GROWTH_DIVISOR)
    }

    /// Adds the passes that bring the buffer up to date. It must fit in one descriptor.
    pub fn flush(&mut self, device: &Arc<Device>, graph: &mut Graph) -> Result<Buffer> {
        let (needed, range) =
            (u64::from(self.len) * size_of::<T>() as u64, device.caps().max_storage_buffer_bytes);
        if needed > range {
            return Err(Error::Unsupported(format!(
                "the scene is too large for this device: {} needs {} MiB, and a buffer holds {} MiB",
                self.name,
                needed >> 20,
                range >> 20
            )));
        }
        self.flush_up_to(range, device, graph)
    }

    /// As [`Self::flush`], for a buffer whose size has a limit of its own.
    pub fn flush_up_to(
        &mut self,
        max_bytes: u64,
        device: &Arc<Device>,
        graph: &mut Graph,
    ) -> Result<Buffer> {
        let bytes = self.capacity_bytes().min(max_bytes);
        let mut buffer = match &self.buffer {
            Some(current) if current.size() >= bytes => graph.import_buffer(current),
            _ => {
                let grown = device.create_buffer(self.name, bytes)?;
                let mut buffer = graph.import_buffer(&grown);
                if let Some(old) = self.buffer.replace(grown) {
                    let source = graph.import_buffer(&old);
                    graph.copy_buffer(
                        &format!("{}/grow", self.name),
                        &source,
                        &mut buffer,
                        old.size(),
                    );
                }
                buffer
            }
        };
        if !self.writes.is_empty() {
            graph.write_buffer(
                &format!("{}/upload", self.name),
                &mut buffer,
                std::mem::take(&mut self.writes),
            );
        }
        Ok(buffer)
    }
}

/// Hands out ranges of a table.
pub struct Ranges(RangeAllocator<u32>);

impl Default for Ranges {
    fn default() -> Self {
        Self::up_to(u32::MAX)
    }
}

impl Ranges {
    pub fn up_to(end: u32) -> Self {
        Self(RangeAllocator::new(0..end))
    }

    pub fn try_allocate(&mut self, len: u32) -> Option<std::ops::Range<u32>> {
        if len == 0 { Some(0..0) } else { self.0.allocate_range(len).ok() }
    }

    pub fn allocate(&mut self, len: usize) -> Result<std::ops::Range<u32>> {
        let range = u32::try_from(len).ok().and_then(|len| self.try_allocate(len));
        range.ok_or_else(|| Error::OutOfMemory("a table of the scene".into()))
    }

    pub fn free(&mut self, range: std::ops::Range<u32>) {
        if !range.is_empty() {
            self.0.free_range(range);
        }
    }
}

/// Frees a range that was written in one piece. If that write is still to be sent, it no longer is.
pub fn release<T: Pod>((ranges, table): &mut (Ranges, Table<T>), range: std::ops::Range<u32>) {
    if !range.is_empty() {
        table.cancel_write(range.start);
    }
    ranges.free(range);
}

/// The entry for a handle's index in a list that grows to hold it.
pub fn entry<T: Default>(list: &mut Vec<T>, index: u32) -> &mut T {
    let index = index as usize;
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}
