//! Pipelines.

use std::sync::Arc;

use ash::vk;

use crate::{Compiled, Device, Error, Format, Layout, Result, Statistics, statistics};

/// The fixed-function state of a program that draws triangle lists. The default has no attachments,
/// no culling and no vertex buffers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RasterState {
    /// The format of the colour attachment.
    pub color: Option<Format>,
    /// Whether colours are blended as premultiplied alpha, rather than replaced.
    pub blend: bool,
    /// The format of the depth attachment. Depth is reversed: greater or equal passes, and is written.
    pub depth: Option<Format>,
    /// Whether back faces are dropped.
    pub cull_back_faces: bool,
    /// Whether front faces are clockwise in Vulkan's sense, rather than counter-clockwise.
    pub clockwise_front: bool,
    /// The vertex buffers. Their attributes take locations 0, 1, 2.. in order.
    pub vertex_buffers: Vec<VertexBuffer>,
}

/// The layout of a vertex buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct VertexBuffer {
    /// The bytes from one element to the next.
    pub stride: u32,
    /// Whether it advances with the instance, rather than the vertex.
    pub per_instance: bool,
    /// Each attribute's format and offset.
    pub attributes: Vec<(Format, u32)>,
}

/// How a program is started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgramKind {
    /// By a dispatch.
    Compute,
    /// By a draw of vertices.
    Vertex,
    /// By a draw of mesh tasks.
    Mesh,
}

/// A pipeline, ready for passes.
pub struct Program {
    device: Arc<Device>,
    raw: vk::Pipeline,
    name: String,
    kind: ProgramKind,
    layout: Arc<Layout>,
    constant_bytes: u32,
    workgroup_size: [u32; 3],
    raster: RasterState,
    statistics: Vec<(String, Statistics)>,
}

impl Program {
    /// Makes the pipeline. Any thread may call this.
    pub fn new(device: &Arc<Device>, compiled: &Compiled) -> Result<Arc<Self>> {
        let name = compiled.name();
        if compiled.kind() == ProgramKind::Mesh && !device.caps().mesh_shaders {
            return Err(Error::Unsupported(format!(
                "program {name} needs mesh shaders, which the device lacks"
            )));
        }
        let layout = device.layout(name, compiled.interface())?;
        let mut modules = Modules { device, stages: Vec::new() };
        for (stage, words) in compiled.stages() {
            let info = vk::ShaderModuleCreateInfo::default().code(words);
            // SAFETY: the compiler validated the code, and the cache checks its sum.
            let module = unsafe { device.vk().core.create_shader_module(&info, None) }?;
            device.set_name(module, name);
            modules.stages.push(
                vk::PipelineShaderStageCreateInfo::default()
                    .stage(stage)
                    .module(module)
                    .name(c"main"),
            );
        }
        let mut flags = vk::PipelineCreateFlags::empty();
        if device.vk().executables.is_some() {
            flags |= vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;
        }
        let made = if compiled.kind() == ProgramKind::Compute {
            // Vulkan fills subgroups on request only along the first dimension.
            let fills_subgroups =
                compiled.workgroup_size()[0].is_multiple_of(device.caps().subgroup_size);
            if device.caps().subgroups && compiled.uses_subgroups() && fills_subgroups {
                modules.stages[0].flags =
                    vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            }
            let info = vk::ComputePipelineCreateInfo::default()
                .flags(flags)
                .stage(modules.stages[0])
                .layout(layout.pipeline);
            // SAFETY: the layout comes from the module's own reflection.
            unsafe {
                device.vk().core.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
            }
        } else {
            graphics_pipeline(device, flags, &modules.stages, layout.pipeline, compiled.raster())
        };
        let raw = made.map_err(|(_, result)| result)?[0];
        device.set_name(raw, name);
        let mut program = Self {
            device: device.clone(),
            raw,
            name: name.into(),
            kind: compiled.kind(),
            layout,
            constant_bytes: compiled.constant_bytes(),
            workgroup_size: compiled.workgroup_size(),
            raster: compiled.raster().clone(),
            statistics: Vec::new(),
        };
        for found in statistics::query(device, raw)? {
            program.statistics.push((compiled.path_of(found.stages).into(), found));
        }
        Ok(Arc::new(program))
    }

    /// What the driver says of each of its executables, with the path of that one's shader. Empty
    /// without [`DeviceOptions::program_statistics`](crate::DeviceOptions), or if the driver is silent.
    pub fn statistics(&self) -> &[(String, Statistics)] {
        &self.statistics
    }

    /// The Vulkan handle.
    pub fn raw(&self) -> vk::Pipeline {
        self.raw
    }

    /// Its debug name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How it is started.
    pub fn kind(&self) -> ProgramKind {
        self.kind
    }

    /// Its resources and layouts.
    pub fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    /// The bytes of its push constants.
    pub fn constant_bytes(&self) -> u32 {
        self.constant_bytes
    }

    /// The size of a compute or mesh workgroup.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.workgroup_size
    }

    /// Its fixed-function state.
    pub fn raster(&self) -> &RasterState {
        &self.raster
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if self.device.is_hung() {
            return;
        }
        // SAFETY: frames in flight hold an `Arc` to every program that they use.
        unsafe { self.device.vk().core.destroy_pipeline(self.raw, None) };
    }
}

/// Shader modules, which are needed only while the pipeline is made.
struct Modules<'a> {
    device: &'a Device,
    stages: Vec<vk::PipelineShaderStageCreateInfo<'static>>,
}

impl Drop for Modules<'_> {
    fn drop(&mut self) {
        for stage in &self.stages {
            // SAFETY: a pipeline does not refer to its modules once it is made.
            unsafe { self.device.vk().core.destroy_shader_module(stage.module, None) };
        }
    }
}

fn graphics_pipeline(
    device: &Device,
    flags: vk::PipelineCreateFlags,
    stages: &[vk::PipelineShaderStageCreateInfo],
    layout: vk::PipelineLayout,
    state: &RasterState,
) -> Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)> {
    let (mut buffers, mut attributes) = (Vec::new(), Vec::new());
    for (binding, buffer) in (0..).zip(&state.vertex_buffers) {
        let input_rate = if buffer.per_instance {
            vk::VertexInputRate::INSTANCE
        } else {
            vk::VertexInputRate::VERTEX
        };
        buffers.push(vk::VertexInputBindingDescription {
            binding,
            stride: buffer.stride,
            input_rate,
        });
        for &(format, offset) in &buffer.attributes {
            let location = attributes.len() as u32;
            attributes.push(vk::VertexInputAttributeDescription {
                location,
                binding,
                format,
                offset,
            });
        }
    }
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let raster = vk::PipelineRasterizationStateCreateInfo::default()
        .cull_mode(if state.cull_back_faces {
            vk::CullModeFlags::BACK
        } else {
            vk::CullModeFlags::NONE
        })
        .front_face(if state.clockwise_front {
            vk::FrontFace::CLOCKWISE
        } else {
            vk::FrontFace::COUNTER_CLOCKWISE
        })
        .line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(state.depth.is_some())
        .depth_write_enable(state.depth.is_some())
        .depth_compare_op(vk::CompareOp::GREATER_OR_EQUAL);
    let over = vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(state.blend)
        .src_color_blend_factor(vk::BlendFactor::ONE)
        .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .src_alpha_blend_factor(vk::BlendFactor::ONE)
        .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .color_write_mask(vk::ColorComponentFlags::RGBA);
    let over = state.color.map(|_| over);
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(over.as_slice());
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(state.color.as_slice())
        .depth_attachment_format(state.depth.unwrap_or_default());
    let info = vk::GraphicsPipelineCreateInfo::default()
        .flags(flags)
        .stages(stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic)
        .layout(layout)
        .push_next(&mut rendering);
    // SAFETY: the layout comes from the modules' own reflection, and all the state outlives the call.
    unsafe { device.vk().core.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
}
