//! Holds a pass's declarations against the reflection of its programs.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Flags, ImageLayout, PipelineStageFlags2 as Stage};
use sastrugi_gpu::{
    BOUNDS_FAULTS, Binding, BindingKind, Caps, Effect, Layout, Program, ProgramKind, Queue,
};

use crate::Load;
use crate::declare::Entry;
use crate::declare::work::{Access, Command, Draw, Launch, Programs};
use crate::schedule::{Mode, Scope, Use};

/// The longest uniform range that desktop devices all take.
const MAX_UNIFORM_BYTES: u64 = 1 << 16;

/// The descriptor sets of a pass: one for each distinct layout among its programs.
#[derive(Default)]
pub(crate) struct Sets {
    /// Each layout, and for each of its bindings the index of the declaration that fills it.
    /// The executor itself fills that of bounds checks.
    pub layouts: Vec<(Arc<Layout>, Vec<Option<usize>>)>,
    /// For each command, an index into `layouts`.
    pub of_command: Vec<usize>,
    pub table_stages: Stage,
}

/// What the pass uses, with each resource once, or what is wrong with it.
pub(super) fn check(
    work: &Programs,
    queue: Queue,
    resources: &[Entry],
    caps: &Caps,
) -> Result<(Vec<Use>, Sets), String> {
    let mut uses = Uses(Vec::with_capacity(work.named.len() + 1));
    let mut sets = Sets::default();
    for command in &work.commands {
        let program = &command.program;
        let blame = |problem| format!("program {} {problem}", program.name());
        check_command(work, command, queue, resources, caps).map_err(blame)?;
        let known =
            sets.layouts.iter().position(|(layout, _)| Arc::ptr_eq(layout, program.layout()));
        sets.of_command.push(known.unwrap_or(sets.layouts.len()));
        if known.is_some() {
            continue;
        }
        let interface = &program.layout().interface;
        if !interface.table_stages.is_empty() && work.table.is_none() {
            return Err(blame("samples the texture table, which the pass does not declare".into()));
        }
        sets.table_stages |= stages(interface.table_stages);
        let mut filled_by = Vec::with_capacity(interface.bindings.len());
        for binding in &interface.bindings {
            if binding.name == BOUNDS_FAULTS {
                filled_by.push(None);
                continue;
            }
            let refuse = |why: String| blame(format!("uses \"{}\", {why}", binding.name));
            let at = work.named.iter().position(|named| named.name == binding.name);
            let at = at.ok_or_else(|| refuse("which the pass does not declare".into()))?;
            let named = &work.named[at];
            for resource in named.elements().take(binding.count as usize) {
                let entry = &resources[resource];
                uses.add(
                    binding_use(binding, named.access, resource, entry, caps).map_err(refuse)?,
                );
            }
            filled_by.push(Some(at));
        }
        sets.layouts.push((program.layout().clone(), filled_by));
    }

    let mut read = |resource, stages, access| {
        uses.add(Use {
            resource,
            scope: Scope { stages, access },
            layout: ImageLayout::UNDEFINED,
            mode: Mode::Read,
        });
    };
    if let Some(buffer) =
        work.indirect.filter(|_| work.commands.iter().any(|command| command.arguments().is_some()))
    {
        read(buffer, Stage::DRAW_INDIRECT, Flags::INDIRECT_COMMAND_READ);
    }
    for &buffer in &work.traced {
        read(buffer, Stage::COMPUTE_SHADER, Flags::ACCELERATION_STRUCTURE_READ_KHR);
    }
    if let Some(buffer) = work.index_buffer {
        read(buffer, Stage::INDEX_INPUT, Flags::INDEX_READ);
    }
    for &buffer in &work.vertex_buffers {
        read(buffer, Stage::VERTEX_ATTRIBUTE_INPUT, Flags::VERTEX_ATTRIBUTE_READ);
    }
    add_attachments(work, resources, &mut uses)?;
    let draws = work.attachments().next().is_some()
        || work.index_buffer.is_some()
        || !work.vertex_buffers.is_empty();
    if draws && queue == Queue::AsyncCompute {
        return Err("it is set up for draws, which the compute queue cannot run".into());
    }
    Ok((uses.0, sets))
}

struct Uses(Vec<Use>);

impl Uses {
    fn add(&mut self, new: Use) {
        let Some(old) = self.0.iter_mut().find(|old| old.resource == new.resource) else {
            return self.0.push(new);
        };
        old.scope |= new.scope;
        if old.mode != new.mode {
            old.mode = Mode::Write;
        }
        if old.layout != new.layout {
            old.layout = ImageLayout::GENERAL;
        }
    }
}

fn stages(shaders: vk::ShaderStageFlags) -> Stage {
    use vk::ShaderStageFlags as Shader;
    [
        (Shader::COMPUTE, Stage::COMPUTE_SHADER),
        (Shader::VERTEX, Stage::VERTEX_SHADER),
        (Shader::MESH_EXT, Stage::MESH_SHADER_EXT),
        (Shader::FRAGMENT, Stage::FRAGMENT_SHADER),
    ]
    .into_iter()
    .filter(|(shader, _)| shaders.contains(*shader))
    .fold(Stage::NONE, |all, (_, stage)| all | stage)
}

fn binding_use(
    binding: &Binding,
    declared: Access,
    resource: usize,
    entry: &Entry,
    caps: &Caps,
) -> Result<Use, String> {
    let name = &entry.name;
    let mode = match (declared, binding.effect) {
        (_, Effect::Load) if declared != Access::AtomicMax => Mode::Read,
        (Access::Write, _) | (Access::Atomic, Effect::Atomic) => Mode::Write,
        (Access::AtomicMax, Effect::Load | Effect::Atomic) => Mode::Max,
        (Access::Read, _) => {
            return Err(format!("and changes it, but the pass declares {name} only for reading"));
        }
        _ => {
            return Err(format!("and stores to it, but the pass declares {name} only for atomics"));
        }
    };
    let storage = Flags::SHADER_STORAGE_READ
        | if mode == Mode::Read { Flags::NONE } else { Flags::SHADER_STORAGE_WRITE };
    let (access, layout) = match binding.kind {
        BindingKind::StorageBuffer => (storage, ImageLayout::UNDEFINED),
        BindingKind::UniformBuffer => (Flags::UNIFORM_READ, ImageLayout::UNDEFINED),
        BindingKind::StorageImage => (storage, ImageLayout::GENERAL),
        BindingKind::SampledImage => {
            (Flags::SHADER_SAMPLED_READ, ImageLayout::SHADER_READ_ONLY_OPTIMAL)
        }
    };
    if layout == ImageLayout::UNDEFINED {
        let size =
            entry.buffer_size().ok_or_else(|| format!("a buffer, but {name} is an image"))?;
        let most = if binding.kind == BindingKind::UniformBuffer {
            MAX_UNIFORM_BYTES
        } else {
            caps.max_storage_buffer_bytes
        };
        if size > most {
            return Err(format!(
                "but {size} bytes of {name} are more than the {most} that a descriptor covers"
            ));
        }
    } else if entry.image_desc().ok_or_else(|| format!("an image, but {name} is a buffer"))?.is_3d()
        != binding.is_3d
    {
        return Err(format!("a {}D image, which {name} is not", 2 + u8::from(binding.is_3d)));
    }
    Ok(Use { resource, scope: Scope { stages: stages(binding.stages), access }, layout, mode })
}

fn check_command(
    work: &Programs,
    command: &Command,
    queue: Queue,
    resources: &[Entry],
    caps: &Caps,
) -> Result<(), String> {
    let program = &command.program;
    let (given, taken) = (command.constants.len(), program.constant_bytes() as usize);
    if given < taken {
        return Err(format!("takes {taken} bytes of constants, and gets {given}"));
    }
    if let Some(bytes) = command.arguments() {
        let entry = &resources
            [work.indirect.ok_or("is indirect, but the pass names no buffer of arguments")?];
        if bytes.start % 4 != 0 || Some(bytes.end) > entry.buffer_size() {
            return Err(format!(
                "has its arguments at {bytes:?}, which are not whole words of {}",
                entry.name
            ));
        }
    }
    match (&command.launch, program.kind()) {
        (Launch::Draw { .. }, ProgramKind::Compute) => {
            Err("is a compute program, and cannot draw".into())
        }
        (Launch::Draw { .. }, _) if queue == Queue::AsyncCompute => {
            Err("draws, which the compute queue cannot".into())
        }
        (Launch::Draw { what, .. }, ProgramKind::Mesh) if !matches!(what, Draw::Indirect(_)) => {
            Err("has a mesh stage, and needs `draw_indirect`".into())
        }
        (Launch::Draw { .. }, _) if command.is_indexed() && work.index_buffer.is_none() => {
            Err("draws with indices, but the pass names no index buffer".into())
        }
        (Launch::Draw { area, .. }, _) => check_draw(work, program, area, resources, caps),
        (_, ProgramKind::Vertex | ProgramKind::Mesh) => {
            Err("draws, and cannot be dispatched".into())
        }
        _ if work.attachments().next().is_some() => {
            Err("is dispatched in a pass with attachments".into())
        }
        (Launch::Dispatch(groups), _)
            if groups.iter().zip(caps.max_workgroups).any(|(&count, most)| count > most) =>
        {
            Err(format!(
                "is given {groups:?} workgroups, and the device takes {:?}",
                caps.max_workgroups
            ))
        }
        _ => Ok(()),
    }
}

fn check_draw(
    work: &Programs,
    program: &Program,
    area: &crate::RenderArea,
    resources: &[Entry],
    caps: &Caps,
) -> Result<(), String> {
    let format = |image: usize| resources[image].image_desc().map(|desc| desc.format);
    let attached = (
        work.color.and_then(|(image, _)| format(image)),
        work.depth.and_then(|(image, _)| format(image)),
    );
    let state = program.raster();
    if (state.color, state.depth) != attached {
        return Err(format!(
            "draws to {:?}, but the pass's attachments are {attached:?}",
            (state.color, state.depth)
        ));
    }
    if state.vertex_buffers.len() > work.vertex_buffers.len() {
        return Err(format!(
            "takes {} vertex buffers, and gets {}",
            state.vertex_buffers.len(),
            work.vertex_buffers.len()
        ));
    }
    // A negative height flips the picture. Vulkan guarantees bounds of twice the largest size.
    let ([x, y, width, height], most) = (area.viewport, caps.max_viewport_size as f32);
    let fits = width > 0.0 && width <= most && height.abs() <= most;
    let in_bounds = [x, y, x + width, y + height]
        .iter()
        .all(|edge| (-2.0 * most..=2.0 * most - 1.0).contains(edge));
    if !fits || !in_bounds || area.size.iter().any(|side| !(1..=caps.max_image_size).contains(side))
    {
        return Err(format!(
            "draws to {area:?}, which is empty or beyond the device's {most} pixels"
        ));
    }
    Ok(())
}

fn add_attachments(work: &Programs, resources: &[Entry], uses: &mut Uses) -> Result<(), String> {
    let mode = |keeps| if keeps { Mode::Write } else { Mode::Overwrite };
    let color = work.color.map(|(resource, load)| Use {
        resource,
        scope: Scope {
            stages: Stage::COLOR_ATTACHMENT_OUTPUT,
            access: Flags::COLOR_ATTACHMENT_READ | Flags::COLOR_ATTACHMENT_WRITE,
        },
        layout: ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
        mode: mode(load == Load::Keep),
    });
    let depth = work.depth.map(|(resource, load)| Use {
        resource,
        scope: Scope {
            stages: Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
            access: Flags::DEPTH_STENCIL_ATTACHMENT_READ | Flags::DEPTH_STENCIL_ATTACHMENT_WRITE,
        },
        layout: ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        mode: mode(load == Load::Keep),
    });
    let mut size = None;
    for used in color.into_iter().chain(depth) {
        let entry = &resources[used.resource];
        if uses.0.iter().any(|other| other.resource == used.resource) {
            return Err(format!(
                "{} is an attachment, and cannot be used in another way too",
                entry.name
            ));
        }
        let desc = entry.image_desc().filter(|desc| !desc.is_3d() && desc.mip_levels == 1);
        if desc.is_none_or(|desc| *size.get_or_insert(desc.size) != desc.size) {
            return Err(format!(
                "the attachment {} must be 2D, of one level, and as large as the other",
                entry.name
            ));
        }
        uses.0.push(used);
    }
    Ok(())
}
