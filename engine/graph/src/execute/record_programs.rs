//! Records the dispatches and draws of a pass.

use ash::vk;
use sastrugi_gpu::{ProgramKind, Result};

use super::record::Recording;
use crate::declare::work::{Command, Draw, Launch, Programs};
use crate::lower::Sets;
use crate::schedule::Use;
use crate::{Load, RenderArea};

/// What is bound at one bind point.
#[derive(Clone, Copy, Default)]
struct BindPoint {
    pipeline: vk::Pipeline,
    set: vk::DescriptorSet,
}

impl Recording<'_> {
    pub fn programs(self, step: usize, work: &Programs, sets: &Sets, uses: &[Use]) -> Result<()> {
        let raw_sets = self.job.descriptor_sets(self.descriptors, step, work, sets, uses)?;
        self.bind_geometry(work);
        let attached =
            work.attachments().next().map(|image| self.job.bound[image].image().desc().size);
        let attached = attached.map(|[width, height, _]| [width, height]);

        let mut scope = None;
        self.set_scope(work, &mut scope, attached)?;
        let mut bind_points = [BindPoint::default(); 2];
        let mut last_view = None;
        for (number, (command, &set)) in work.commands.iter().zip(&sets.of_command).enumerate() {
            let view = match command.launch {
                Launch::Draw { area, scissor, .. } => Some((area, scissor)),
                _ => None,
            };
            self.set_scope(work, &mut scope, attached.or(view.map(|(area, _)| area.size)))?;
            if number > 0 && scope.is_none() {
                self.job.marks.record(self.commands, step, number);
            }
            if !command.label.is_empty() {
                self.begin_label(&command.label);
            }
            self.bind(work, command, raw_sets[set], &mut bind_points[usize::from(view.is_some())]);
            if let (Some((area, scissor)), Some(size)) = (view.filter(|_| view != last_view), scope)
            {
                self.set_view(area, scissor, size);
                last_view = view;
            }
            self.launch(work, command);
            if !command.label.is_empty() {
                self.end_label();
            }
        }
        self.set_scope(work, &mut scope, None)
    }

    fn bind_geometry(self, work: &Programs) {
        let (core, bound) = (&self.job.device.vk().core, self.job.bound);
        // SAFETY: every buffer has these usages, and lowering allows them only on the graphics queue.
        unsafe {
            if let Some(indices) = work.index_buffer.map(|buffer| bound[buffer].buffer()) {
                core.cmd_bind_index_buffer(
                    self.commands,
                    indices.raw(),
                    indices.offset,
                    vk::IndexType::UINT32,
                );
            }
            for (binding, vertices) in
                (0..).zip(work.vertex_buffers.iter().map(|&buffer| bound[buffer].buffer()))
            {
                core.cmd_bind_vertex_buffers(
                    self.commands,
                    binding,
                    &[vertices.raw()],
                    &[vertices.offset],
                );
            }
        }
    }

    /// Ends the `open` rendering scope and begins one of the `wanted` size, unless they are the same.
    fn set_scope(
        self,
        work: &Programs,
        open: &mut Option<[u32; 2]>,
        wanted: Option<[u32; 2]>,
    ) -> Result<()> {
        let rendering = &self.job.device.vk().rendering;
        if *open == wanted {
            return Ok(());
        }
        if std::mem::replace(open, wanted).is_some() {
            // SAFETY: a scope is open.
            unsafe { rendering.cmd_end_rendering(self.commands) };
        }
        let Some([width, height]) = wanted else { return Ok(()) };
        let color = work.color.map(|(image, load)| {
            let value = |float32| vk::ClearValue { color: vk::ClearColorValue { float32 } };
            self.attachment(image, vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL, load, value)
        });
        let depth = work.depth.map(|(image, load)| {
            let value = |depth| vk::ClearValue {
                depth_stencil: vk::ClearDepthStencilValue { depth, stencil: 0 },
            };
            self.attachment(image, vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL, load, value)
        });
        let (color, depth) = (color.transpose()?, depth.transpose()?);
        let info = vk::RenderingInfo::default()
            .render_area(vk::Extent2D { width, height }.into())
            .layer_count(1);
        let info = depth.iter().fold(info.color_attachments(color.as_slice()), |info, depth| {
            info.depth_attachment(depth)
        });
        // SAFETY: no scope is open, and the attachments are of this size and in these layouts.
        unsafe { rendering.cmd_begin_rendering(self.commands, &info) };
        Ok(())
    }

    fn attachment<T>(
        self,
        image: usize,
        layout: vk::ImageLayout,
        load: Load<T>,
        clear_value: impl FnOnce(T) -> vk::ClearValue,
    ) -> Result<vk::RenderingAttachmentInfo<'static>> {
        let view = self.job.bound[image].image().view(None)?;
        let info = vk::RenderingAttachmentInfo::default().image_view(view).image_layout(layout);
        let info = info.store_op(vk::AttachmentStoreOp::STORE);
        Ok(match load {
            Load::Keep => info.load_op(vk::AttachmentLoadOp::LOAD),
            Load::Clear(value) => {
                info.load_op(vk::AttachmentLoadOp::CLEAR).clear_value(clear_value(value))
            }
        })
    }

    fn bind(
        self,
        work: &Programs,
        command: &Command,
        set: vk::DescriptorSet,
        bound: &mut BindPoint,
    ) {
        let (core, program) = (&self.job.device.vk().core, &command.program);
        let layout = program.layout();
        let point = match program.kind() {
            ProgramKind::Compute => vk::PipelineBindPoint::COMPUTE,
            _ => vk::PipelineBindPoint::GRAPHICS,
        };
        // SAFETY: the set was made for this layout, whose constant range covers all stages and 128 bytes.
        unsafe {
            if std::mem::replace(&mut bound.pipeline, program.raw()) != program.raw() {
                core.cmd_bind_pipeline(self.commands, point, program.raw());
            }
            if std::mem::replace(&mut bound.set, set) != set {
                let sets: &[_] = match &work.table {
                    Some(table) if !layout.interface.table_stages.is_empty() => &[set, table.set()],
                    _ => &[set],
                };
                core.cmd_bind_descriptor_sets(self.commands, point, layout.pipeline, 0, sets, &[]);
            }
            if program.constant_bytes() > 0 {
                let constants = &work.constants[command.constants.clone()];
                core.cmd_push_constants(
                    self.commands,
                    layout.pipeline,
                    vk::ShaderStageFlags::ALL,
                    0,
                    constants,
                );
            }
        }
    }

    /// Sets the viewport, and the scissor cut to the area and to the rendering scope.
    fn set_view(self, area: RenderArea, scissor: Option<[u32; 4]>, scope: [u32; 2]) {
        let [x, y, width, height] = area.viewport;
        let viewport = vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 };
        let scissor = scissor.unwrap_or([0, 0, u32::MAX, u32::MAX]);
        let [(x, width), (y, height)] = [0, 1].map(|axis| {
            let end = scissor[axis]
                .saturating_add(scissor[axis + 2])
                .min(area.size[axis])
                .min(scope[axis]);
            (scissor[axis].min(end) as i32, end.saturating_sub(scissor[axis]))
        });
        let scissor =
            vk::Rect2D { offset: vk::Offset2D { x, y }, extent: vk::Extent2D { width, height } };
        let core = &self.job.device.vk().core;
        // SAFETY: lowering checked the viewport against the device's limits.
        unsafe {
            core.cmd_set_viewport(self.commands, 0, &[viewport]);
            core.cmd_set_scissor(self.commands, 0, &[scissor]);
        }
    }

    fn launch(self, work: &Programs, command: &Command) {
        let (vk, commands) = (self.job.device.vk(), self.commands);
        let (arguments, at) = match (work.indirect, command.arguments()) {
            (Some(buffer), Some(bytes)) => {
                let range = self.job.bound[buffer].buffer();
                (range.raw(), range.offset + bytes.start)
            }
            _ => Default::default(),
        };
        // SAFETY: lowering checked the program's kind, its resources and the place of its arguments.
        // That a shader stays within its resources is for its author to see to.
        unsafe {
            match &command.launch {
                Launch::Dispatch([x, y, z]) => vk.core.cmd_dispatch(commands, *x, *y, *z),
                Launch::DispatchIndirect(_) => {
                    vk.core.cmd_dispatch_indirect(commands, arguments, at)
                }
                Launch::Draw { what, .. } => match what {
                    Draw::Vertices { vertices, instances } => {
                        vk.core.cmd_draw(
                            commands,
                            vertices.len() as u32,
                            instances.len() as u32,
                            vertices.start,
                            instances.start,
                        );
                    }
                    Draw::Indexed(crate::IndexedDraw { indices, vertex_offset, instances }) => {
                        let (count, copies) = (indices.len() as u32, instances.len() as u32);
                        vk.core.cmd_draw_indexed(
                            commands,
                            count,
                            copies,
                            indices.start,
                            *vertex_offset,
                            instances.start,
                        );
                    }
                    Draw::Indirect(_) if command.program.kind() == ProgramKind::Mesh => {
                        vk.mesh.cmd_draw_mesh_tasks_indirect(commands, arguments, at, 1, 0);
                    }
                    Draw::Indirect(_) => vk.core.cmd_draw_indirect(commands, arguments, at, 1, 0),
                    Draw::IndexedIndirect(_) => {
                        vk.core.cmd_draw_indexed_indirect(commands, arguments, at, 1, 0)
                    }
                },
            }
        }
    }
}
