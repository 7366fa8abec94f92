//! The scheduler's input.

use ash::vk;
use sastrugi_gpu::Queue;

/// Some kinds of access in some pipeline stages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope {
    pub stages: vk::PipelineStageFlags2,
    pub access: vk::AccessFlags2,
}

impl std::ops::BitOrAssign for Scope {
    fn bitor_assign(&mut self, other: Self) {
        self.stages |= other.stages;
        self.access |= other.access;
    }
}

/// What a use does to a resource's contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    /// May read them, and may change any part.
    Write,
    /// Replaces all of them.
    Overwrite,
    /// Changes them in a way that commutes with other such uses.
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Use {
    pub resource: usize,
    pub scope: Scope,
    /// `UNDEFINED` for a buffer.
    pub layout: vk::ImageLayout,
    pub mode: Mode,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PassUses {
    pub queue: Queue,
    /// At most one for each resource.
    pub uses: Vec<Use>,
    /// It copies to memory that the host reads once the frame is done.
    pub read_by_host: bool,
    /// It is never dropped.
    pub keep: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lifetime {
    /// Shared by both queues. `id` tells it apart across frames, and `layout` is how the frame finds it.
    Persistent {
        id: usize,
        layout: vk::ImageLayout,
    },
    Transient,
    /// This frame's own host memory, which no use lists: it is only read, or written by one copy.
    Host,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ResourceInfo {
    pub lifetime: Lifetime,
    pub is_image: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct FrameUses {
    pub resources: Vec<ResourceInfo>,
    pub passes: Vec<PassUses>,
    /// Whether the device has a second queue.
    pub async_queue: bool,
    /// The largest allocation that it makes.
    pub max_heap_bytes: u64,
}
