//! Records a run of steps into one command buffer: labels, timestamps, barriers and transfers.

use std::time::Instant;

use ash::vk;
use sastrugi_gpu::{Device, DeviceImage, Queue, Result, SCRATCH_ALIGNMENT, c_string};

use super::marks::Marks;
use super::recorder::Recorder;
use super::resources::Bound;
use super::timing::{CpuSpan, Stamps};
use crate::declare::work::{Fit, Work};
use crate::lower::Frame;
use crate::schedule::{Barrier, Dependency, Handover, Plan};

const SOURCE: vk::ImageLayout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
const TARGET: vk::ImageLayout = vk::ImageLayout::TRANSFER_DST_OPTIMAL;

/// What the recording threads share.
pub(super) struct Job<'a> {
    pub device: &'a Device,
    pub frame: &'a Frame,
    pub plan: &'a Plan,
    pub bound: &'a [Bound],
    pub stamps: Stamps,
    pub marks: &'a Marks,
}

/// A command buffer that is being recorded, by the one thread that holds this.
#[derive(Clone, Copy)]
pub(super) struct Recording<'a> {
    pub job: &'a Job<'a>,
    pub commands: vk::CommandBuffer,
    pub descriptors: vk::DescriptorPool,
}

impl Job<'_> {
    pub fn record(
        &self,
        steps: &[usize],
        recorder: &mut Recorder,
    ) -> Result<(vk::CommandBuffer, CpuSpan)> {
        let began = Instant::now();
        let (core, commands) = (&self.device.vk().core, recorder.commands);
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the recorder was reset for this chunk, and is this thread's alone.
        unsafe { core.begin_command_buffer(commands, &info) }?;
        let recording = Recording { job: self, commands, descriptors: recorder.descriptors };
        let mut regions = Vec::new();
        for &step in steps {
            recording.enter(&self.frame.passes[self.plan.steps[step].pass].name, &mut regions);
            recording.step(step)?;
        }
        recording.enter("", &mut regions);
        self.marks.record_end(commands, steps[steps.len() - 1]);
        // SAFETY: every label and rendering scope has been closed.
        unsafe { core.end_command_buffer(commands) }?;
        Ok((commands, CpuSpan::since("graph/record", began)))
    }
}

impl<'a> Recording<'a> {
    fn step(self, index: usize) -> Result<()> {
        let step = &self.job.plan.steps[index];
        let pass = &self.job.frame.passes[step.pass];
        let [start, end] = self.job.stamps.queries(index);
        self.timestamp(start);
        step.before.iter().for_each(|barrier| self.barrier(barrier, step.queue));
        match &pass.work {
            Work::Programs(work) => {
                self.job.marks.record(self.commands, index, 0);
                self.programs(index, work, &pass.sets, &self.job.frame.uses.passes[step.pass].uses)?
            }
            transfer => self.transfer(transfer),
        }
        self.barrier(&step.after, step.queue);
        self.timestamp(end);
        Ok(())
    }

    /// Moves from the `open` labels to those of `name`: `a/b/c` is shown inside `a` and `a/b`.
    fn enter(self, name: &'a str, open: &mut Vec<&'a str>) {
        let ends = name.match_indices('/').map(|(at, _)| at).chain([name.len()]);
        let wanted = ends.map(|end| &name[..end]).filter(|region| !region.is_empty());
        let shared =
            wanted.clone().zip(&*open).take_while(|(wanted, open)| wanted == *open).count();
        open.drain(shared..).for_each(|_| self.end_label());
        for region in wanted.skip(shared) {
            self.begin_label(region);
            open.push(region);
        }
    }

    pub fn begin_label(self, name: &str) {
        if let Some(debug) = &self.job.device.vk().debug {
            let name = c_string(name);
            let label = vk::DebugUtilsLabelEXT::default().label_name(&name);
            // SAFETY: the command buffer is being recorded.
            unsafe { debug.cmd_begin_debug_utils_label(self.commands, &label) };
        }
    }

    pub fn end_label(self) {
        if let Some(debug) = &self.job.device.vk().debug {
            // SAFETY: callers end only labels that they began in this command buffer.
            unsafe { debug.cmd_end_debug_utils_label(self.commands) };
        }
    }

    /// Written once all earlier work is done, so that the passes of a queue add up to its time.
    fn timestamp(self, query: Option<u32>) {
        if let Some(query) = query {
            let (sync, all) = (&self.job.device.vk().sync, vk::PipelineStageFlags2::ALL_COMMANDS);
            // SAFETY: the query was reset for this frame, and is written once.
            unsafe { sync.cmd_write_timestamp2(self.commands, all, self.job.stamps.pool, query) };
        }
    }

    fn barrier(self, barrier: &Barrier, queue: Queue) {
        macro_rules! with_scopes {
            ($barrier:ident, $dependency:expr) => {{
                let Dependency { from, to } = $dependency;
                let barrier = vk::$barrier::default()
                    .src_stage_mask(from.stages)
                    .src_access_mask(from.access);
                barrier.dst_stage_mask(to.stages).dst_access_mask(to.access)
            }};
        }
        let device = self.job.device;
        let memory = barrier.memory.map(|dependency| with_scopes!(MemoryBarrier2, dependency));
        let (mut buffers, mut images) = (Vec::new(), Vec::new());
        for transition in &barrier.transitions {
            let other =
                if queue == Queue::Graphics { Queue::AsyncCompute } else { Queue::Graphics };
            let (giver, taker) = match transition.handover {
                Some(Handover::Release) => (device.family(queue), device.family(other)),
                Some(Handover::Acquire) => (device.family(other), device.family(queue)),
                None => (vk::QUEUE_FAMILY_IGNORED, vk::QUEUE_FAMILY_IGNORED),
            };
            let (image, range) = match &self.job.bound[transition.resource] {
                Bound::Nothing => continue,
                Bound::Buffer(range) => {
                    let buffer = with_scopes!(BufferMemoryBarrier2, transition.dependency)
                        .buffer(range.raw());
                    buffers.push(
                        buffer
                            .size(vk::WHOLE_SIZE)
                            .src_queue_family_index(giver)
                            .dst_queue_family_index(taker),
                    );
                    continue;
                }
                Bound::Image(image) => (image.raw(), image.desc().whole_range()),
                Bound::Window(window) => {
                    let range = vk::ImageSubresourceRange::default()
                        .aspect_mask(vk::ImageAspectFlags::COLOR);
                    (window.image, range.level_count(1).layer_count(1))
                }
            };
            let image = with_scopes!(ImageMemoryBarrier2, transition.dependency)
                .image(image)
                .subresource_range(range);
            let image = image.old_layout(transition.old_layout).new_layout(transition.new_layout);
            images.push(image.src_queue_family_index(giver).dst_queue_family_index(taker));
        }
        if memory.is_some() || !buffers.is_empty() || !images.is_empty() {
            let info = vk::DependencyInfo::default().memory_barriers(memory.as_slice());
            let info = info.buffer_memory_barriers(&buffers).image_memory_barriers(&images);
            // SAFETY: no rendering scope is open, and the frame keeps the resources alive.
            unsafe { device.vk().sync.cmd_pipeline_barrier2(self.commands, &info) };
        }
    }

    fn copy_image(self, from: &DeviceImage, to: &DeviceImage, fit: Fit) {
        let (core, commands) = (&self.job.device.vk().core, self.commands);
        let vk::BufferImageCopy { image_subresource: layers, image_extent, .. } =
            level_copy(from, 0, 0);
        let corners = |image: &DeviceImage| {
            let [x, y, z] = image.desc().size.map(|side| side as i32);
            [vk::Offset3D::default(), vk::Offset3D { x, y, z }]
        };
        let blit = vk::ImageBlit::default().src_subresource(layers).dst_subresource(layers);
        let blit = blit.src_offsets(corners(from)).dst_offsets(corners(to));
        let copy = vk::ImageCopy::default().src_subresource(layers).dst_subresource(layers);
        let [x, y] = if let Fit::At(corner) = fit { corner.map(|at| at as i32) } else { [0; 2] };
        let copy = copy.dst_offset(vk::Offset3D { x, y, z: 0 });
        let (from, to) = (from.raw(), to.raw());
        // SAFETY: declaring checked the shapes, and the step's barriers put the images in these layouts.
        unsafe {
            if let Fit::Stretched = fit {
                core.cmd_blit_image(
                    commands,
                    from,
                    SOURCE,
                    to,
                    TARGET,
                    &[blit],
                    vk::Filter::NEAREST,
                );
            } else {
                core.cmd_copy_image(
                    commands,
                    from,
                    SOURCE,
                    to,
                    TARGET,
                    &[copy.extent(image_extent)],
                );
            }
        }
    }

    fn transfer(self, work: &Work) {
        let (core, commands, bound) = (&self.job.device.vk().core, self.commands, self.job.bound);
        // SAFETY: declaring checked every range, and the step's barriers put the images in these layouts.
        // Only whole buffers are filled, since an upload that is written has become a transient.
        unsafe {
            match *work {
                Work::Fill { target, value } => match &bound[target] {
                    Bound::Image(image) if image.desc().is_depth() => {
                        // Depth must lie in 0..=1, which poison does not.
                        let depth =
                            Some(f32::from_bits(value)).filter(|depth| (0.0..=1.0).contains(depth));
                        let value =
                            vk::ClearDepthStencilValue { depth: depth.unwrap_or(0.5), stencil: 0 };
                        core.cmd_clear_depth_stencil_image(
                            commands,
                            image.raw(),
                            TARGET,
                            &value,
                            &[image.desc().whole_range()],
                        );
                    }
                    Bound::Image(image) => {
                        let value = vk::ClearColorValue { uint32: [value; 4] };
                        core.cmd_clear_color_image(
                            commands,
                            image.raw(),
                            TARGET,
                            &value,
                            &[image.desc().whole_range()],
                        );
                    }
                    buffer => core.cmd_fill_buffer(
                        commands,
                        buffer.buffer().raw(),
                        0,
                        vk::WHOLE_SIZE,
                        value,
                    ),
                },
                Work::CopyBuffer { from, to, ref regions } => {
                    let (from, to) = (bound[from].buffer(), bound[to].buffer());
                    let shift = |copy: &vk::BufferCopy| {
                        copy.src_offset(from.offset + copy.src_offset)
                            .dst_offset(to.offset + copy.dst_offset)
                    };
                    core.cmd_copy_buffer(
                        commands,
                        from.raw(),
                        to.raw(),
                        &regions.iter().map(shift).collect::<Vec<_>>(),
                    );
                }
                Work::WriteImage { from, to, ref offsets } => {
                    let (from, to) = (bound[from].buffer(), bound[to].image());
                    let levels = (0..)
                        .zip(offsets)
                        .map(|(level, offset)| level_copy(to, level, from.offset + offset));
                    core.cmd_copy_buffer_to_image(
                        commands,
                        from.raw(),
                        to.raw(),
                        TARGET,
                        &levels.collect::<Vec<_>>(),
                    );
                }
                Work::WriteImageParts { from, to, ref parts } => {
                    let (from, to) = (bound[from].buffer(), bound[to].image());
                    let shift =
                        |it: &vk::BufferImageCopy| it.buffer_offset(from.offset + it.buffer_offset);
                    let parts = Vec::from_iter(parts.iter().map(shift));
                    core.cmd_copy_buffer_to_image(commands, from.raw(), to.raw(), TARGET, &parts);
                }
                Work::ReadImage { from, to } => {
                    let (from, to) = (bound[from].image(), bound[to].buffer());
                    core.cmd_copy_image_to_buffer(
                        commands,
                        from.raw(),
                        SOURCE,
                        to.raw(),
                        &[level_copy(from, 0, to.offset)],
                    );
                }
                Work::CopyImage { from, to, fit } => {
                    self.copy_image(bound[from].image(), bound[to].image(), fit);
                    if let Fit::WithMips = fit {
                        super::mips::filter_levels(self.job.device, commands, bound[to].image());
                    }
                }
                Work::Present { from, to } => {
                    let (from, Bound::Window(window)) = (bound[from].image(), &bound[to]) else {
                        return;
                    };
                    let corners = |size: &[u32]| {
                        [
                            vk::Offset3D::default(),
                            vk::Offset3D { x: size[0] as i32, y: size[1] as i32, z: 1 },
                        ]
                    };
                    let layers = level_copy(from, 0, 0).image_subresource;
                    let blit = vk::ImageBlit::default()
                        .src_subresource(layers)
                        .src_offsets(corners(&from.desc().size));
                    let blit = blit.dst_subresource(layers).dst_offsets(corners(&window.size));
                    let filter = if from.desc().size[..2] == window.size {
                        vk::Filter::NEAREST
                    } else {
                        vk::Filter::LINEAR
                    };
                    core.cmd_blit_image(
                        commands,
                        from.raw(),
                        SOURCE,
                        window.image,
                        TARGET,
                        &[blit],
                        filter,
                    );
                }
                Work::Build(ref builds) => {
                    let [input, scratch] = [builds.input, builds.scratch]
                        .map(|it| bound[it].buffer())
                        .map(|range| range.buffer.address() + range.offset);
                    let all = builds.structures.iter().map(|(it, offset)| (&**it, input + offset));
                    let scratch = scratch.next_multiple_of(SCRATCH_ALIGNMENT);
                    self.job.device.record_builds(commands, &Vec::from_iter(all), scratch);
                }
                Work::Programs(_) | Work::Nothing => {}
            }
        }
    }
}

fn level_copy(image: &DeviceImage, level: u32, buffer_offset: u64) -> vk::BufferImageCopy {
    let [width, height, depth] = image.desc().level_size(level);
    let layers =
        vk::ImageSubresourceLayers::default().aspect_mask(image.desc().whole_range().aspect_mask);
    vk::BufferImageCopy::default()
        .buffer_offset(buffer_offset)
        .image_subresource(layers.mip_level(level).layer_count(1))
        .image_extent(vk::Extent3D { width, height, depth })
}
