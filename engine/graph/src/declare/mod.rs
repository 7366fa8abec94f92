//! What a frame is to do, as its features state it. Nothing here touches the device.

mod batch;
mod lazy;
mod pass;
mod structures;
mod transfer;
pub(crate) mod work;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::NoUninit;
use sastrugi_gpu::{DeviceBuffer, DeviceImage, Error, ImageDesc, Queue, Swapchain, TimelinePoint};

pub use batch::{Batch, IndexedDraw, RenderArea};
pub use lazy::{LazyProgram, ProgramRef};
pub use pass::{Load, Pass};
pub use structures::TopLevel;
pub use transfer::ImagePart;
use work::{Declared, Work};

/// Names a resource of one graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    pub(crate) graph: u64,
    pub(crate) index: usize,
}

/// A [`Buffer`] or an [`Image`].
pub trait Resource {
    #[doc(hidden)]
    fn handle(&self) -> Handle;
}

/// A buffer of one frame's graph. Writing it takes `&mut`.
#[derive(Debug)]
pub struct Buffer {
    handle: Handle,
    size: u64,
}

/// An image of one frame's graph. Writing it takes `&mut`.
#[derive(Debug)]
pub struct Image {
    handle: Handle,
    desc: ImageDesc,
}

/// Claims the bytes of a readback from its [`FinishedFrame`](crate::FinishedFrame).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Readback(pub(crate) Handle);

impl Buffer {
    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }
}

impl Image {
    /// Its format and size.
    pub fn desc(&self) -> ImageDesc {
        self.desc
    }
}

impl Resource for Buffer {
    fn handle(&self) -> Handle {
        self.handle
    }
}

impl Resource for Image {
    fn handle(&self) -> Handle {
        self.handle
    }
}

/// Where a resource's memory comes from.
pub(crate) enum Source {
    TransientBuffer(u64),
    TransientImage(ImageDesc),
    Buffer(Arc<DeviceBuffer>),
    Image(Arc<DeviceImage>),
    /// Host memory that the device only reads.
    Upload(Vec<u8>),
    /// Host memory that one copy writes.
    Readback(u64),
    Window(Swapchain),
}

pub(crate) struct Entry {
    pub name: String,
    pub source: Source,
}

impl Entry {
    /// For an image that others take over after the frame, the layout in which they expect it.
    pub fn outside_layout(&self) -> Option<ash::vk::ImageLayout> {
        match &self.source {
            Source::Image(image) => image.host_layout(),
            Source::Window(_) => Some(ash::vk::ImageLayout::PRESENT_SRC_KHR),
            _ => None,
        }
    }

    pub fn buffer_size(&self) -> Option<u64> {
        match &self.source {
            Source::TransientBuffer(size) | Source::Readback(size) => Some(*size),
            Source::Buffer(buffer) => Some(buffer.size()),
            Source::Upload(bytes) => Some(bytes.len() as u64),
            Source::TransientImage(_) | Source::Image(_) | Source::Window(_) => None,
        }
    }

    pub fn image_desc(&self) -> Option<ImageDesc> {
        match &self.source {
            Source::TransientImage(desc) => Some(*desc),
            Source::Image(image) => Some(image.desc()),
            _ => None,
        }
    }
}

/// One frame's resources and passes. Passes take effect in the order in which they are declared.
///
/// Declaring never fails: [`Executor::submit`](crate::Executor::submit) reports the first mistake.
pub struct Graph {
    pub(crate) id: u64,
    pub(crate) resources: Vec<Entry>,
    pub(crate) passes: Vec<Declared>,
    pub(crate) kept: Vec<usize>,
    pub(crate) error: Option<Error>,
    /// What to wait for before a host's images are touched, and to signal after.
    pub(crate) host_order: [Option<TimelinePoint>; 2],
    /// By address, so that importing twice gives one resource.
    imports: HashMap<usize, usize>,
    splits_next: bool,
}

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

impl Graph {
    /// An empty frame.
    pub fn new() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self {
            id,
            resources: Vec::new(),
            passes: Vec::new(),
            kept: Vec::new(),
            error: None,
            host_order: [None; 2],
            imports: HashMap::new(),
            splits_next: false,
        }
    }

    /// Tells it from every other graph: see [`FinishedFrame::graph_id`](crate::FinishedFrame::graph_id).
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Whether no pass has been declared.
    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    /// A buffer that lasts from its first use in this frame to its last. Its contents start undefined.
    pub fn buffer(&mut self, name: &str, bytes: u64) -> Buffer {
        Buffer { handle: self.add(name, Source::TransientBuffer(bytes)), size: bytes }
    }

    /// An image that lasts from its first use in this frame to its last. Its contents start undefined.
    pub fn image(&mut self, name: &str, desc: ImageDesc) -> Image {
        Image { handle: self.add(name, Source::TransientImage(desc)), desc }
    }

    /// A buffer that outlasts the frame. Passes that write it are never dropped.
    pub fn import_buffer(&mut self, buffer: &Arc<DeviceBuffer>) -> Buffer {
        let handle = self
            .import(Arc::as_ptr(buffer).addr(), buffer.name(), || Source::Buffer(buffer.clone()));
        Buffer { handle, size: buffer.size() }
    }

    /// An image that outlasts the frame. Passes that write it are never dropped.
    pub fn import_image(&mut self, image: &Arc<DeviceImage>) -> Image {
        let handle =
            self.import(Arc::as_ptr(image).addr(), image.name(), || Source::Image(image.clone()));
        Image { handle, desc: image.desc() }
    }

    /// A buffer that holds `data` in this frame. If a pass writes it, it is first copied to device memory.
    ///
    /// Vulkan binds no empty range, so a shader sees four zero bytes in place of empty data.
    pub fn upload<T: NoUninit>(&mut self, name: &str, data: &[T]) -> Buffer {
        self.upload_bytes(name, bytemuck::cast_slice(data).to_vec())
    }

    /// The same without a copy, for data that is large.
    pub fn upload_bytes(&mut self, name: &str, bytes: Vec<u8>) -> Buffer {
        let size = bytes.len() as u64;
        Buffer { handle: self.add(name, Source::Upload(bytes)), size }
    }

    /// Keeps the passes that make `resource`, although nothing reads it.
    pub fn keep(&mut self, resource: &impl Resource) {
        let index = self.index(resource);
        self.kept.push(index);
    }

    /// Starts a new submission with the next pass.
    ///
    /// Windows resets a device that takes two seconds over one submission. The graph splits by
    /// itself between passes whose size it knows; this is for long indirect ones, such as a bake's.
    pub fn split(&mut self) {
        self.splits_next = true;
    }

    /// Has the first pass that touches a host's image wait for `wait`, and the frame's end signal
    /// `signal`. Only passes of the graphics queue may touch such images.
    pub fn order_host_images(
        &mut self,
        wait: Option<TimelinePoint>,
        signal: Option<TimelinePoint>,
    ) {
        self.host_order = [wait, signal];
    }

    /// Starts a pass of one dispatch of `program`.
    pub fn compute(&mut self, name: &str, program: impl Into<ProgramRef>) -> Pass<'_> {
        Pass::new(self, name, Some(program.into()))
    }

    /// Starts a pass of any number of dispatches and draws, which [`Pass::batch`] takes.
    pub fn pass(&mut self, name: &str) -> Pass<'_> {
        Pass::new(self, name, None)
    }

    pub(crate) fn add(&mut self, name: &str, source: Source) -> Handle {
        self.resources.push(Entry { name: name.into(), source });
        Handle { graph: self.id, index: self.resources.len() - 1 }
    }

    fn import(&mut self, address: usize, name: &str, source: impl FnOnce() -> Source) -> Handle {
        let index = *self.imports.entry(address).or_insert(self.resources.len());
        if index == self.resources.len() {
            self.add(name, source())
        } else {
            Handle { graph: self.id, index }
        }
    }

    fn index(&self, resource: &impl Resource) -> usize {
        let handle = resource.handle();
        assert_eq!(handle.graph, self.id, "a resource of another frame's graph was used");
        handle.index
    }

    fn push(&mut self, name: &str, work: Work) {
        self.push_on(Queue::Graphics, name.into(), work);
    }

    fn push_on(&mut self, queue: Queue, name: String, work: Work) {
        let splits = std::mem::take(&mut self.splits_next);
        self.passes.push(Declared { name, queue, work, splits });
    }

    fn refuse(&mut self, pass: &str, problem: String) {
        self.error.get_or_insert(Error::Pass { pass: pass.into(), problem });
    }
}
