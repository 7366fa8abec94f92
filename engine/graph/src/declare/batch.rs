//! Many commands in one pass.

use std::ops::Range;

use bytemuck::{NoUninit, bytes_of};

use super::work::{Draw, Launch};
use super::{Pass, ProgramRef};

/// Where a draw lands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RenderArea {
    /// The pixels that can be touched, from the top left corner.
    pub size: [u32; 2],
    /// The rectangle that clip space maps to, as x, y, width and height. It may exceed `size`.
    pub viewport: [f32; 4],
}

impl RenderArea {
    /// An area that its viewport covers exactly.
    pub fn whole(size: [u32; 2]) -> Self {
        Self { size, viewport: [0.0, 0.0, size[0] as f32, size[1] as f32] }
    }
}

/// The ranges of an indexed draw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexedDraw {
    /// Its part of the index buffer.
    pub indices: Range<u32>,
    /// Added to every index.
    pub vertex_offset: i32,
    /// The values of `gl_InstanceIndex`.
    pub instances: Range<u32>,
}

/// The commands of one pass, which is added to the graph when this is dropped.
///
/// No barrier lies between them, so they must write separate places or use atomics. Each shows
/// under its label in a debugger. Consecutive draws over an area of one size share a rendering scope.
pub struct Batch<'g> {
    pass: Pass<'g>,
    scissor: Option<[u32; 4]>,
}

impl<'g> Batch<'g> {
    pub(super) fn new(pass: Pass<'g>) -> Self {
        Self { pass, scissor: None }
    }

    /// Dispatches so many workgroups.
    pub fn dispatch(
        &mut self,
        label: &str,
        program: impl Into<ProgramRef>,
        constants: impl NoUninit,
        workgroups: [u32; 3],
    ) {
        self.pass.add_command(
            label,
            program.into(),
            bytes_of(&constants),
            Launch::Dispatch(workgroups),
        );
    }

    /// Adds a dispatch whose constants and workgroups follow from its program's workgroup size. `plan`
    /// gets that size once the program is compiled, so declaring does not wait for the compiler.
    pub fn dispatch_planned<C: NoUninit>(
        &mut self,
        label: &str,
        program: impl Into<ProgramRef>,
        plan: impl FnOnce([u32; 3]) -> (C, [u32; 3]) + Send + Sync + 'static,
    ) {
        let plan = move |workgroup_size, bytes: &mut [u8]| {
            let (constants, workgroups) = plan(workgroup_size);
            bytes.copy_from_slice(bytes_of(&constants));
            workgroups
        };
        self.pass.add_planned(label, program.into(), size_of::<C>(), Box::new(plan));
    }

    /// Dispatches by the three workgroup counts at a byte offset in the pass's indirect buffer.
    pub fn dispatch_indirect(
        &mut self,
        label: &str,
        program: impl Into<ProgramRef>,
        constants: impl NoUninit,
        offset: u64,
    ) {
        self.pass.add_command(
            label,
            program.into(),
            bytes_of(&constants),
            Launch::DispatchIndirect(offset),
        );
    }

    /// Limits later draws to a rectangle of pixels (x, y, width, height), or lifts the limit.
    pub fn scissor(&mut self, rectangle: Option<[u32; 4]>) {
        self.scissor = rectangle;
    }

    /// Draws a range of vertices.
    pub fn draw(
        &mut self,
        label: &str,
        program: impl Into<ProgramRef>,
        constants: impl NoUninit,
        vertices: Range<u32>,
        instances: Range<u32>,
        area: RenderArea,
    ) {
        self.add_draw(
            label,
            program,
            bytes_of(&constants),
            Draw::Vertices { vertices, instances },
            area,
        );
    }

    /// Draws from the pass's index buffer.
    pub fn draw_indexed(
        &mut self,
        label: &str,
        program: impl Into<ProgramRef>,
        constants: impl NoUninit,
        ranges: IndexedDraw,
        area: RenderArea,
    ) {
        self.add_draw(label, program, bytes_of(&constants), Draw::Indexed(ranges), area);
    }

    /// Draws by the arguments at a byte offset in the pass's indirect buffer: three workgroup counts
    /// for a mesh program, else a `VkDrawIndirectCommand`.
    pub fn draw_indirect(
        &mut self,
        label: &str,
        program: impl Into<ProgramRef>,
        constants: impl NoUninit,
        offset: u64,
        area: RenderArea,
    ) {
        self.add_draw(label, program, bytes_of(&constants), Draw::Indirect(offset), area);
    }

    /// Draws by the `VkDrawIndexedIndirectCommand` at a byte offset in the pass's indirect buffer.
    pub fn draw_indexed_indirect(
        &mut self,
        label: &str,
        program: impl Into<ProgramRef>,
        constants: impl NoUninit,
        offset: u64,
        area: RenderArea,
    ) {
        self.add_draw(label, program, bytes_of(&constants), Draw::IndexedIndirect(offset), area);
    }

    fn add_draw(
        &mut self,
        label: &str,
        program: impl Into<ProgramRef>,
        constants: &[u8],
        what: Draw,
        area: RenderArea,
    ) {
        self.pass.add_command(
            label,
            program.into(),
            constants,
            Launch::Draw { what, area, scissor: self.scissor },
        );
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.pass.end();
    }
}
