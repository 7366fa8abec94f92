//! A declared pass. Resources are indices into the graph's list.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use sastrugi_gpu::{
    AccelerationStructure, MAX_CONSTANT_BYTES, Program, ProgramKind, Queue, SamplerDesc,
    TextureLease,
};

use super::{IndexedDraw, Load, ProgramRef, RenderArea, TopLevel};

pub(crate) struct Declared {
    pub name: String,
    pub queue: Queue,
    pub work: Work,
    /// Whether [`Graph::split`](super::Graph::split) came before it.
    pub splits: bool,
}

pub(crate) enum Work {
    Programs(Box<Programs>),
    /// Sets every word of a buffer, or every channel of an image, to these bits.
    Fill {
        target: usize,
        value: u32,
    },
    CopyBuffer {
        from: usize,
        to: usize,
        regions: Vec<vk::BufferCopy>,
    },
    /// With each level's offset in the buffer.
    WriteImage {
        from: usize,
        to: usize,
        offsets: Vec<u64>,
    },
    /// Leaves the rest of the image as it is.
    WriteImageParts {
        from: usize,
        to: usize,
        parts: Vec<vk::BufferImageCopy>,
    },
    ReadImage {
        from: usize,
        to: usize,
    },
    /// From the first level.
    CopyImage {
        from: usize,
        to: usize,
        fit: Fit,
    },
    Present {
        from: usize,
        to: usize,
    },
    Build(Box<Builds>),
    /// Only the barriers that its uses call for.
    Nothing,
}

/// The builds of acceleration structures.
pub(crate) struct Builds {
    /// Each with the byte offset of its contents in `input`.
    pub structures: Vec<(Arc<AccelerationStructure>, u64)>,
    /// Their buffers.
    pub targets: Vec<usize>,
    pub input: usize,
    pub scratch: usize,
    /// What their instances point to, which the frame keeps alive, and the buffers of those that it builds.
    pub _children: Arc<[Arc<AccelerationStructure>]>,
    pub fresh_children: Vec<usize>,
}

/// How one image is copied into another.
#[derive(Clone, Copy)]
pub(crate) enum Fit {
    /// Bit for bit, over all of it.
    Whole,
    /// Bit for bit, with its top left corner at this texel.
    At([u32; 2]),
    /// Stretched over all of it, and converted to its format.
    Stretched,
    /// As `Whole`, and each further level is then filtered from the one before.
    WithMips,
}

/// What a pass lets its programs do to a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    Atomic,
    AtomicMax,
}

pub(crate) struct Named {
    pub name: &'static str,
    pub resource: usize,
    /// The buffers that follow `resource` in a descriptor array.
    pub further: Vec<usize>,
    pub access: Access,
    pub sampler: SamplerDesc,
}

impl Named {
    /// The resource for each element of a descriptor array. The last one repeats for ever.
    pub fn elements(&self) -> impl Iterator<Item = usize> {
        let last = self.further.last().copied().unwrap_or(self.resource);
        [self.resource]
            .into_iter()
            .chain(self.further.iter().copied())
            .chain(std::iter::repeat(last))
    }
}

/// Dispatches and draws over one set of resources.
#[derive(Default)]
pub(crate) struct Programs {
    pub named: Vec<Named>,
    pub table: Option<TextureLease>,
    /// What its rays go through, and the buffers in that which this frame may have written.
    pub top_level: Option<TopLevel>,
    pub traced: Vec<usize>,
    pub indirect: Option<usize>,
    pub index_buffer: Option<usize>,
    pub vertex_buffers: Vec<usize>,
    pub color: Option<(usize, Load<[f32; 4]>)>,
    pub depth: Option<(usize, Load<f32>)>,
    /// The constants of the pass and of all its commands.
    pub constants: Vec<u8>,
    /// The commands as declared.
    pub requests: Vec<(Command<ProgramRef>, Extent)>,
    /// The same once their programs are compiled.
    pub commands: Vec<Command>,
}

impl Programs {
    /// Stores constants, padded to whole words, as Vulkan pushes them.
    pub fn store_constants(&mut self, bytes: &[u8]) -> Result<Range<usize>, String> {
        if bytes.len() > MAX_CONSTANT_BYTES as usize {
            return Err(format!(
                "its constants take {} bytes, and {MAX_CONSTANT_BYTES} is the most",
                bytes.len()
            ));
        }
        let start = self.constants.len();
        self.constants.extend(bytes);
        self.constants.resize(self.constants.len().next_multiple_of(4), 0);
        Ok(start..self.constants.len())
    }

    pub fn attachments(&self) -> impl Iterator<Item = usize> {
        self.color.map(|(image, _)| image).into_iter().chain(self.depth.map(|(image, _)| image))
    }
}

pub(crate) struct Command<P = Arc<Program>> {
    pub label: String,
    pub program: P,
    pub constants: Range<usize>,
    pub launch: Launch,
}

/// How a dispatch gets its workgroups, once its program is compiled.
pub(crate) enum Extent {
    AsDeclared,
    /// Its counts are threads.
    Threads,
    Planned(Plan),
}

/// From a workgroup's size, writes a command's constants and returns its workgroups.
pub(crate) type Plan = Box<dyn FnOnce([u32; 3], &mut [u8]) -> [u32; 3] + Send + Sync>;

pub(crate) enum Launch {
    Dispatch([u32; 3]),
    DispatchIndirect(u64),
    Draw { what: Draw, area: RenderArea, scissor: Option<[u32; 4]> },
}

pub(crate) enum Draw {
    Vertices { vertices: Range<u32>, instances: Range<u32> },
    Indexed(IndexedDraw),
    Indirect(u64),
    IndexedIndirect(u64),
}

impl Command {
    /// The bytes of the indirect buffer that it reads.
    pub fn arguments(&self) -> Option<Range<u64>> {
        let (offset, bytes) = match self.launch {
            Launch::DispatchIndirect(offset) => (offset, size_of::<vk::DispatchIndirectCommand>()),
            Launch::Draw { what: Draw::Indirect(offset), .. } => match self.program.kind() {
                ProgramKind::Mesh => (offset, size_of::<vk::DrawMeshTasksIndirectCommandEXT>()),
                _ => (offset, size_of::<vk::DrawIndirectCommand>()),
            },
            Launch::Draw { what: Draw::IndexedIndirect(offset), .. } => {
                (offset, size_of::<vk::DrawIndexedIndirectCommand>())
            }
            _ => return None,
        };
        Some(offset..offset.saturating_add(bytes as u64))
    }

    pub fn is_indexed(&self) -> bool {
        matches!(
            self.launch,
            Launch::Draw { what: Draw::Indexed(_) | Draw::IndexedIndirect(_), .. }
        )
    }
}
