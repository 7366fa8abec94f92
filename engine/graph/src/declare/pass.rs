//! The builder of a pass that runs programs.

use std::ops::Range;

use bytemuck::NoUninit;
use sastrugi_gpu::{Queue, SamplerDesc, TextureTable};

use super::work::{Access, Command, Extent, Launch, Named, Plan, Programs, Work};
use super::{Batch, Buffer, Graph, Image, ProgramRef, Resource, TopLevel};

const USUAL_BINDINGS: usize = 32;

/// What an attachment holds when a pass starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load<T> {
    /// What it held before.
    Keep,
    /// This value.
    Clear(T),
}

/// A pass being declared. Resources are bound by the names that its shaders give them.
///
/// Every resource that a program uses must be declared with enough access. A name that no program
/// uses is ignored, and costs no barrier.
#[must_use = "a pass does nothing until it is dispatched or made a batch"]
pub struct Pass<'g> {
    graph: &'g mut Graph,
    name: String,
    queue: Queue,
    program: Option<ProgramRef>,
    constants: Range<usize>,
    work: Box<Programs>,
}

impl<'g> Pass<'g> {
    pub(super) fn new(graph: &'g mut Graph, name: &str, program: Option<ProgramRef>) -> Self {
        Self {
            graph,
            name: name.into(),
            queue: Queue::Graphics,
            program,
            constants: 0..0,
            work: Box::new(Programs {
                named: Vec::with_capacity(USUAL_BINDINGS),
                ..Programs::default()
            }),
        }
    }

    /// Chooses the queue. Only dispatches can run on [`Queue::AsyncCompute`].
    pub fn queue(mut self, queue: Queue) -> Self {
        self.queue = queue;
        self
    }

    /// Binds a resource that is only read. A `sampler2D` or `sampler3D` is trilinear and clamped.
    ///
    /// An array of storage images gets one level of the image in each element.
    pub fn read(self, name: &'static str, resource: &impl Resource) -> Self {
        self.bind(name, resource, Access::Read, |_| {})
    }

    /// Binds an image to be sampled in a chosen way.
    pub fn sample(self, name: &'static str, image: &Image, sampler: SamplerDesc) -> Self {
        self.bind(name, image, Access::Read, |named| named.sampler = sampler)
    }

    /// Binds the parts of something too large for one buffer, of which there must be at least one.
    ///
    /// Surplus elements of the shader's array repeat the last, and a block that is no array gets the first.
    pub fn read_array(self, name: &'static str, parts: &[Buffer]) -> Self {
        let further = parts[1..].iter().map(|part| self.graph.index(part)).collect();
        self.bind(name, &parts[0], Access::Read, |named| named.further = further)
    }

    /// Binds a resource that may be read and written in any way.
    pub fn write(self, name: &'static str, resource: &mut impl Resource) -> Self {
        self.bind(name, resource, Access::Write, |_| {})
    }

    /// Binds a resource for atomics and plain loads.
    pub fn atomic(self, name: &'static str, resource: &mut impl Resource) -> Self {
        self.bind(name, resource, Access::Atomic, |_| {})
    }

    /// Binds a resource for atomics whose order does not matter. Consecutive passes that use it so
    /// get no barrier between them, so a load may or may not see their results.
    pub fn atomic_max(self, name: &'static str, resource: &mut impl Resource) -> Self {
        self.bind(name, resource, Access::AtomicMax, |_| {})
    }

    /// Binds the texture table as set 1.
    pub fn textures(mut self, table: &TextureTable) -> Self {
        let (lease, unready) = table.lease();
        for image in &unready {
            self.graph.import_image(image);
        }
        self.work.table = Some(lease);
        self
    }

    /// Lets its dispatches trace rays through a structure, which they know by its address.
    pub fn traces(mut self, top: &TopLevel) -> Self {
        let buffer = self.graph.import_buffer(top.structure.buffer());
        self.work.traced = self.graph.imported(&top.children);
        self.work.traced.push(self.graph.index(&buffer));
        self.work.top_level = Some(top.clone());
        self
    }

    /// Sets the push constants. In a batch, commands whose own constants are `()` get these.
    pub fn constants(mut self, constants: impl NoUninit) -> Self {
        self.constants = self.store(bytemuck::bytes_of(&constants));
        self
    }

    /// Names the buffer from which a batch's indirect commands take their arguments.
    pub fn indirect(mut self, arguments: &Buffer) -> Self {
        self.work.indirect = Some(self.graph.index(arguments));
        self
    }

    /// Names the 32-bit indices of a batch's indexed draws.
    pub fn index_buffer(mut self, indices: &Buffer) -> Self {
        self.work.index_buffer = Some(self.graph.index(indices));
        self
    }

    /// Adds the next of the vertex buffers that the programs' raster state lists.
    pub fn vertex_buffer(mut self, vertices: &Buffer) -> Self {
        self.work.vertex_buffers.push(self.graph.index(vertices));
        self
    }

    /// Sets the colour attachment. A pass with attachments holds only draws.
    pub fn color(mut self, image: &mut Image, load: Load<[f32; 4]>) -> Self {
        self.work.color = Some((self.graph.index(image), load));
        self
    }

    /// Sets the depth attachment. Depth is reversed, so it is cleared to 0.
    pub fn depth(mut self, image: &mut Image, load: Load<f32>) -> Self {
        self.work.depth = Some((self.graph.index(image), load));
        self
    }

    /// Ends the pass with a dispatch of so many workgroups.
    pub fn dispatch(self, workgroups: [u32; 3]) {
        self.end_with(Launch::Dispatch(workgroups), Extent::AsDeclared);
    }

    /// Ends the pass with a dispatch of enough workgroups for so many threads.
    pub fn dispatch_over(self, threads: [u32; 3]) {
        self.end_with(Launch::Dispatch(threads), Extent::Threads);
    }

    /// Ends the pass with a dispatch whose three workgroup counts lie at a byte offset in `arguments`.
    pub fn dispatch_indirect(self, arguments: &Buffer, offset: u64) {
        self.indirect(arguments).end_with(Launch::DispatchIndirect(offset), Extent::AsDeclared);
    }

    /// Ends the declarations, and takes commands.
    pub fn batch(self) -> Batch<'g> {
        Batch::new(self)
    }

    fn bind(
        mut self,
        name: &'static str,
        resource: &impl Resource,
        access: Access,
        adjust: impl FnOnce(&mut Named),
    ) -> Self {
        let resource = self.graph.index(resource);
        if self.work.named.iter().any(|named| named.name == name) {
            self.graph.refuse(&self.name, format!("\"{name}\" is declared twice"));
        }
        let mut named = Named {
            name,
            resource,
            further: Vec::new(),
            access,
            sampler: SamplerDesc::LINEAR_CLAMP,
        };
        adjust(&mut named);
        self.work.named.push(named);
        self
    }

    fn store(&mut self, constants: &[u8]) -> Range<usize> {
        self.work.store_constants(constants).unwrap_or_else(|problem| {
            self.graph.refuse(&self.name, problem);
            0..0
        })
    }

    fn end_with(mut self, launch: Launch, extent: Extent) {
        match self.program.take() {
            Some(program) => {
                let (label, constants) = (String::new(), self.constants.clone());
                self.work.requests.push((Command { label, program, constants, launch }, extent));
            }
            None => {
                self.graph.refuse(&self.name, "it has no program; start it with `compute`".into())
            }
        }
        self.end();
    }

    pub(super) fn add_command(
        &mut self,
        label: &str,
        program: ProgramRef,
        constants: &[u8],
        launch: Launch,
    ) {
        let constants =
            if constants.is_empty() { self.constants.clone() } else { self.store(constants) };
        self.work.requests.push((
            Command { label: label.into(), program, constants, launch },
            Extent::AsDeclared,
        ));
    }

    pub(super) fn add_planned(
        &mut self,
        label: &str,
        program: ProgramRef,
        bytes: usize,
        plan: Plan,
    ) {
        let (constants, launch) = (self.store(&vec![0; bytes]), Launch::Dispatch([0; 3]));
        let command = Command { label: label.into(), program, constants, launch };
        self.work.requests.push((command, Extent::Planned(plan)));
    }

    pub(super) fn end(&mut self) {
        let (name, work) = (std::mem::take(&mut self.name), std::mem::take(&mut self.work));
        self.graph.push_on(self.queue, name, Work::Programs(work));
    }
}
