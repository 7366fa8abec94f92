//! From declarations to the scheduler's input: what each pass really uses, and the passes that the
//! graph adds by itself.

mod compile;
mod gather;
mod programs;

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};
use sastrugi_gpu::{Caps, Error, Queue, Result, TimelinePoint};

pub(crate) use programs::Sets;

use crate::declare::work::{Builds, Declared, Fit, Work};
use crate::declare::{Entry, Graph, Source};
use crate::schedule::{FrameUses, Lifetime, Mode, PassUses, ResourceInfo, Scope, Use};

/// A NaN as a float, and far out of range as an index.
const POISON: u32 = 0xffc0_dead;

/// A pass, ready to record.
pub(crate) struct Lowered {
    pub name: String,
    pub work: Work,
    pub sets: Sets,
    /// Added by the graph. Its time counts towards the pass that it prepares.
    pub internal: bool,
    /// Whether it was declared to start a submission.
    pub splits: bool,
}

impl Lowered {
    fn added(name: String, work: Work) -> Self {
        Self { name, work, sets: Sets::default(), internal: true, splits: false }
    }
}

/// A frame, ready to schedule. `passes` and `uses.passes` run in parallel, as do the resources.
pub(crate) struct Frame {
    pub graph_id: u64,
    pub resources: Vec<Entry>,
    pub passes: Vec<Lowered>,
    pub uses: FrameUses,
    pub host_order: [Option<TimelinePoint>; 2],
}

type Pair = (Lowered, PassUses);

/// Checks a graph against its programs and the device. With `poison`, undefined memory is filled before use.
pub(crate) fn lower(mut graph: Graph, caps: &Caps, poison: bool) -> Result<Frame> {
    if let Some(error) = graph.error.take() {
        return Err(error);
    }
    compile::programs(&mut graph)?;
    let in_table = |index: &usize| matches!(&graph.resources[*index].source, Source::Image(image) if image.is_in_table());
    let textures: Vec<usize> = (0..graph.resources.len()).filter(in_table).collect();

    let mut passes = Vec::with_capacity(graph.passes.len());
    let mut texture_writes = Vec::new();
    let mut named = vec![false; graph.resources.len()];
    for Declared { name, queue, work, splits } in std::mem::take(&mut graph.passes) {
        let (mut uses, sets) = match &work {
            Work::Programs(work) => programs::check(work, queue, &graph.resources, caps)
                .map_err(|problem| Error::Pass { pass: name.clone(), problem })?,
            transfer => (transfer_uses(transfer, &graph.resources), Sets::default()),
        };
        let goes_first = matches!(work, Work::WriteImage { to, .. } if !named[to] && in_table(&to));
        uses.iter().for_each(|used| named[used.resource] = true);
        add_textures(&mut uses, &textures, sets.table_stages);
        let read_by_host = uses
            .iter()
            .any(|used| matches!(graph.resources[used.resource].source, Source::Readback(_)));
        let pair = (
            Lowered { name, work, sets, internal: false, splits },
            PassUses { queue, uses, read_by_host, keep: false },
        );
        if goes_first { texture_writes.push(pair) } else { passes.push(pair) }
    }
    texture_writes.append(&mut passes);

    let passes = add_preparations(&mut graph, texture_writes, poison);
    let mut passes = gather::small_transfers(passes, &graph.resources);
    passes.extend(final_layouts(&graph.resources, &textures));
    let (passes, mut uses): (Vec<_>, Vec<_>) = passes.into_iter().unzip();
    let resources: Vec<_> = graph.resources.iter().map(info).collect();
    for pass in &mut uses {
        pass.keep |= pass
            .uses
            .iter()
            .any(|used| used.mode != Mode::Read && graph.kept.contains(&used.resource));
        pass.uses.retain(|used| resources[used.resource].lifetime != Lifetime::Host);
    }
    let (async_queue, max_heap_bytes) = (caps.async_queue, caps.max_allocation_bytes);
    let uses = FrameUses { resources, passes: uses, async_queue, max_heap_bytes };
    let Graph { id, resources, host_order, .. } = graph;
    Ok(Frame { graph_id: id, resources, passes, uses, host_order })
}

fn info(entry: &Entry) -> ResourceInfo {
    let lifetime = match &entry.source {
        Source::TransientBuffer(_) | Source::TransientImage(_) => Lifetime::Transient,
        Source::Buffer(buffer) => {
            Lifetime::Persistent { id: Arc::as_ptr(buffer).addr(), layout: Layout::UNDEFINED }
        }
        Source::Image(image) => {
            Lifetime::Persistent { id: Arc::as_ptr(image).addr(), layout: image.layout() }
        }
        Source::Window(_) => Lifetime::Persistent { id: 0, layout: Layout::UNDEFINED },
        Source::Upload(_) | Source::Readback(_) => Lifetime::Host,
    };
    ResourceInfo { lifetime, is_image: entry.buffer_size().is_none() }
}

fn transfer_uses(work: &Work, resources: &[Entry]) -> Vec<Use> {
    let transfer = |resource: usize, mode| {
        let (access, layout) = match mode {
            Mode::Read => (Access::TRANSFER_READ, Layout::TRANSFER_SRC_OPTIMAL),
            _ => (Access::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL),
        };
        let layout =
            if resources[resource].buffer_size().is_some() { Layout::UNDEFINED } else { layout };
        Use { resource, scope: Scope { stages: Stage::ALL_TRANSFER, access }, layout, mode }
    };
    match *work {
        Work::Fill { target, .. } => vec![transfer(target, Mode::Overwrite)],
        Work::CopyBuffer { from, to, ref regions } => {
            let whole = Some(regions[0].size) == resources[to].buffer_size();
            vec![
                transfer(from, Mode::Read),
                transfer(to, if whole { Mode::Overwrite } else { Mode::Write }),
            ]
        }
        Work::CopyImage { from, to, fit: Fit::At(_) } | Work::WriteImageParts { from, to, .. } => {
            vec![transfer(from, Mode::Read), transfer(to, Mode::Write)]
        }
        Work::WriteImage { from, to, .. }
        | Work::ReadImage { from, to }
        | Work::CopyImage { from, to, .. }
        | Work::Present { from, to } => {
            vec![transfer(from, Mode::Read), transfer(to, Mode::Overwrite)]
        }
        Work::Build(ref builds) => build_uses(builds),
        Work::Programs(_) | Work::Nothing => Vec::new(),
    }
}

fn build_uses(builds: &Builds) -> Vec<Use> {
    let (read, write) =
        (Access::ACCELERATION_STRUCTURE_READ_KHR, Access::ACCELERATION_STRUCTURE_WRITE_KHR);
    let used = |resource, access, mode| {
        let scope = Scope { stages: Stage::ACCELERATION_STRUCTURE_BUILD_KHR, access };
        Use { resource, scope, layout: Layout::UNDEFINED, mode }
    };
    let own = [
        used(builds.input, Access::SHADER_READ, Mode::Read),
        used(builds.scratch, read | write, Mode::Overwrite),
    ];
    let targets = builds.targets.iter().map(|&target| used(target, write, Mode::Overwrite));
    let children = builds.fresh_children.iter().map(|&child| used(child, read, Mode::Read));
    own.into_iter().chain(targets).chain(children).collect()
}

/// A pass that samples the table may read any texture. Only those that this frame touches need tracking.
fn add_textures(uses: &mut Vec<Use>, textures: &[usize], stages: Stage) {
    if stages.is_empty() {
        return;
    }
    let scope = Scope { stages, access: Access::SHADER_SAMPLED_READ };
    let own = uses.len();
    for &resource in textures {
        match uses[..own].iter_mut().find(|used| used.resource == resource) {
            Some(used) => used.scope |= scope,
            None => uses.push(Use {
                resource,
                scope,
                layout: Layout::SHADER_READ_ONLY_OPTIMAL,
                mode: Mode::Read,
            }),
        }
    }
}

/// Before a resource's first use, copies a written upload to device memory, or poisons undefined memory.
fn add_preparations(graph: &mut Graph, passes: Vec<Pair>, poison: bool) -> Vec<Pair> {
    let mut written = vec![false; graph.resources.len()];
    for used in passes.iter().flat_map(|(_, pass)| &pass.uses) {
        written[used.resource] |= used.mode != Mode::Read;
    }
    let mut seen = vec![false; graph.resources.len()];
    let mut all = Vec::with_capacity(passes.len());
    for (pass, uses) in passes {
        for used in
            uses.uses.iter().filter(|used| !std::mem::replace(&mut seen[used.resource], true))
        {
            let (target, entry) = (used.resource, &mut graph.resources[used.resource]);
            let needs_contents = used.mode != Mode::Overwrite;
            let undefined = match &entry.source {
                Source::TransientBuffer(_) => true,
                // Vulkan clears no compressed image, and depth only on the graphics queue.
                Source::TransientImage(desc) => {
                    !desc.is_compressed() && (!desc.is_depth() || uses.queue == Queue::Graphics)
                }
                Source::Buffer(buffer) => !buffer.is_used(),
                _ => false,
            };
            let work = match &entry.source {
                Source::Upload(bytes) if written[target] => {
                    let size = bytes.len() as u64;
                    let upload =
                        std::mem::replace(&mut entry.source, Source::TransientBuffer(size));
                    let name = entry.name.clone();
                    match size {
                        0 => Work::Fill { target, value: 0 },
                        _ => {
                            let from = graph.add(&name, upload).index;
                            Work::CopyBuffer {
                                from,
                                to: target,
                                regions: vec![vk::BufferCopy::default().size(size)],
                            }
                        }
                    }
                }
                _ if poison && undefined && needs_contents => Work::Fill { target, value: POISON },
                _ => continue,
            };
            let prepared = transfer_uses(&work, &graph.resources);
            all.push((
                Lowered::added(pass.name.clone(), work),
                PassUses { queue: uses.queue, uses: prepared, read_by_host: false, keep: false },
            ));
        }
        all.push((pass, uses));
    }
    all
}

/// A last pass that leaves textures ready for later frames, and the images of a window or a host
/// as they are expected.
fn final_layouts(resources: &[Entry], textures: &[usize]) -> Option<Pair> {
    let outside =
        (0..).zip(resources).filter_map(|(at, entry)| Some((at, entry.outside_layout()?)));
    let textures = textures.iter().map(|&texture| (texture, Layout::SHADER_READ_ONLY_OPTIMAL));
    let scope = Scope { stages: Stage::ALL_COMMANDS, access: Access::NONE };
    let uses: Vec<Use> = (textures.chain(outside))
        .map(|(resource, layout)| Use { resource, scope, layout, mode: Mode::Read })
        .collect();
    (!uses.is_empty()).then(|| {
        let pass = Lowered::added("graph/end".into(), Work::Nothing);
        (pass, PassUses { queue: Queue::Graphics, uses, read_by_host: false, keep: true })
    })
}
