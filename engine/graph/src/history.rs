//! Images and buffers that one frame leaves for the next.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use sastrugi_gpu::{Device, DeviceBuffer, DeviceImage, ImageDesc, Result};

use crate::{Buffer, Graph, Image};

/// Describes a history resource: an [`ImageDesc`], or a buffer's size in bytes.
pub trait Shape: Copy + PartialEq + Send + Sync + 'static {
    /// The resource on the device.
    type Stored: Send + Sync;
    /// The resource in one frame's graph.
    type Handle;
    #[doc(hidden)]
    fn create(self, device: &Arc<Device>, name: &str) -> Result<Self::Stored>;
    #[doc(hidden)]
    fn import(graph: &mut Graph, stored: &Self::Stored) -> Self::Handle;
}

impl Shape for ImageDesc {
    type Stored = Arc<DeviceImage>;
    type Handle = Image;
    fn create(self, device: &Arc<Device>, name: &str) -> Result<Self::Stored> {
        device.create_image(name, self)
    }
    fn import(graph: &mut Graph, stored: &Self::Stored) -> Image {
        graph.import_image(stored)
    }
}

impl Shape for u64 {
    type Stored = Arc<DeviceBuffer>;
    type Handle = Buffer;
    fn create(self, device: &Arc<Device>, name: &str) -> Result<Self::Stored> {
        device.create_buffer(name, self)
    }
    fn import(graph: &mut Graph, stored: &Self::Stored) -> Buffer {
        graph.import_buffer(stored)
    }
}

/// What [`History`] hands out.
pub struct Kept<T> {
    /// The resources in this frame's graph.
    pub handles: T,
    /// Whether they were just made, so that their contents are undefined.
    pub is_new: bool,
}

/// An owner, such as a view, and a name.
type Key = (u64, &'static str);

/// Keeps resources for as long as every frame asks for them with the same shape.
#[derive(Default)]
pub struct History {
    /// Each is a list of resources with their shapes.
    last_frame: HashMap<Key, Box<dyn Any + Send + Sync>>,
    this_frame: HashMap<Key, Box<dyn Any + Send + Sync>>,
}

impl History {
    /// `N` resources of one shape. With `rotates`, the one that came first in the last frame now
    /// comes second, so a pair reads as this frame's and the last frame's. Ask once in a frame.
    pub fn keep<S: Shape, const N: usize>(
        &mut self,
        on: (&mut Graph, &Arc<Device>),
        key: Key,
        shape: S,
        rotates: bool,
    ) -> Result<Kept<[S::Handle; N]>> {
        let old = self.take(key).filter(|old| old.len() == N && old.iter().all(|it| it.0 == shape));
        self.hand_out(on, key, shape, old, rotates)
    }

    /// A pair that rotates: this frame's with `shape`, and the last frame's with the shape that it had.
    pub fn keep_resizing<S: Shape>(
        &mut self,
        on: (&mut Graph, &Arc<Device>),
        key: Key,
        shape: S,
    ) -> Result<Kept<[S::Handle; 2]>> {
        let old = self.take(key);
        self.hand_out(on, key, shape, old, true)
    }

    fn take<S: Shape>(&mut self, key: Key) -> Option<Vec<(S, S::Stored)>> {
        Some(*self.last_frame.remove(&key)?.downcast().ok()?)
    }

    fn hand_out<S: Shape, const N: usize>(
        &mut self,
        (graph, device): (&mut Graph, &Arc<Device>),
        key: Key,
        shape: S,
        old: Option<Vec<(S, S::Stored)>>,
        rotates: bool,
    ) -> Result<Kept<[S::Handle; N]>> {
        let (is_new, create) = (old.is_none(), || Ok((shape, shape.create(device, key.1)?)));
        let mut entry = old.map_or_else(|| (0..N).map(|_| create()).collect::<Result<_>>(), Ok)?;
        entry.rotate_right(rotates.into());
        if entry[0].0 != shape {
            entry[0] = create()?;
        }
        let handles = std::array::from_fn(|index| S::import(graph, &entry[index].1));
        self.this_frame.insert(key, Box::new(entry));
        Ok(Kept { handles, is_new })
    }

    /// Frees what this frame did not ask for.
    pub fn end_frame(&mut self) {
        std::mem::swap(&mut self.last_frame, &mut self.this_frame);
        self.this_frame.clear();
    }
}
