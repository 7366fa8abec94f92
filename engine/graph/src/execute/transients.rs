//! The heaps and objects of transient resources, which are kept from frame to frame.

use std::collections::HashMap;
use std::collections::hash_map::Entry as MapEntry;
use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, ImageUsageFlags as Usage};
use sastrugi_gpu::{Device, Error, ImageDesc, ImageUse, Memory, Result};

use super::resources::Bound;
use crate::declare::Source;
use crate::lower::Frame;
use crate::schedule::{Lifetime, PassUses, Placement, Plan, ResourceInfo, schedule};

/// What no frame has needed for this many frames is freed. Frames that alternate keep their objects.
const IDLE_FRAMES: u64 = 8;
/// Heaps grow in steps of this, so that a list that grows a little does not replace its heap.
const HEAP_STEP: u64 = 1 << 20;
/// A heap shrinks when more than its size over this has long been unused.
const SLACK_DIVISOR: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape {
    Buffer { bytes: u64, concurrent: bool },
    Image(ImageDesc, ImageUse),
}

/// A value, and the frame that last needed it.
type Aged<T> = (T, u64);

struct HeapMemory {
    memory: Arc<Memory>,
    /// What it was allocated for.
    needs: vk::MemoryRequirements,
    /// The last frame that needed most of it.
    well_used: u64,
    /// By name, shape and place.
    objects: HashMap<(String, Shape, Range<u64>), Aged<Bound>>,
}

/// A plan, with all that it followed from. Most frames repeat one of the last few.
struct KnownPlan {
    resources: Vec<(Lifetime, bool, Option<Shape>)>,
    passes: Vec<PassUses>,
    plan: Arc<Plan>,
}

#[derive(Default)]
pub(super) struct Transients {
    plans: Vec<Aged<KnownPlan>>,
    frame: u64,
    needs: HashMap<Shape, Aged<vk::MemoryRequirements>>,
    /// By their index in a plan.
    heaps: HashMap<usize, HeapMemory>,
}

impl Transients {
    /// Schedules a frame, and binds its transient and imported resources.
    pub fn plan(&mut self, device: &Arc<Device>, frame: &Frame) -> Result<(Arc<Plan>, Vec<Bound>)> {
        self.frame += 1;
        let usages = image_usages(frame)?;
        let shape = |resource: usize, concurrent| match frame.resources[resource].source {
            Source::TransientImage(desc) => {
                Shape::Image(desc, ImageUse { usage: usages[resource], concurrent })
            }
            _ => Shape::Buffer {
                bytes: frame.resources[resource].buffer_size().unwrap_or(0),
                concurrent,
            },
        };
        let describe = |(resource, info): (usize, &ResourceInfo)| match info.lifetime {
            // Which one it is does not matter, so histories may swap.
            Lifetime::Persistent { layout, .. } => {
                (Lifetime::Persistent { id: 0, layout }, info.is_image, None)
            }
            Lifetime::Transient => (info.lifetime, info.is_image, Some(shape(resource, false))),
            Lifetime::Host => (info.lifetime, info.is_image, None),
        };
        let resources: Vec<_> = frame.uses.resources.iter().enumerate().map(describe).collect();
        let is_it = |it: &KnownPlan| it.resources == resources && it.passes == frame.uses.passes;
        let known = match self.plans.iter().position(|(known, _)| is_it(known)) {
            Some(at) => self.plans.swap_remove(at).0,
            None => {
                let plan = schedule(&frame.uses, |resource, concurrent| {
                    self.needs_of(
                        device,
                        &frame.resources[resource].name,
                        shape(resource, concurrent),
                    )
                })?;
                KnownPlan { resources, passes: frame.uses.passes.clone(), plan: Arc::new(plan) }
            }
        };
        let plan = known.plan.clone();
        self.plans.push((known, self.frame));
        for (index, &needs) in plan.heaps.iter().enumerate() {
            self.provide(device, index, needs)?;
        }

        let mut bound = Vec::with_capacity(frame.resources.len());
        for (resource, (entry, placement)) in
            frame.resources.iter().zip(&plan.placements).enumerate()
        {
            bound.push(match (&entry.source, placement) {
                (Source::Buffer(buffer), _) => Bound::whole(buffer.clone()),
                (Source::Image(image), _) => Bound::Image(image.clone()),
                (_, Some(at)) => {
                    let heap = self.heaps.get_mut(&at.heap).expect("provided above");
                    heap.object(
                        device,
                        &entry.name,
                        shape(resource, at.concurrent),
                        at,
                        self.frame,
                    )?
                }
                _ => Bound::Nothing,
            });
        }

        let recent = |used: u64| used + IDLE_FRAMES > self.frame;
        self.needs.retain(|_, (_, used)| recent(*used));
        self.plans.retain(|(_, used)| recent(*used));
        self.heaps.retain(|_, heap| {
            heap.objects.retain(|_, (_, used)| recent(*used));
            !heap.objects.is_empty()
        });
        Ok((plan, bound))
    }

    /// The name and size of each transient of the last frame.
    pub fn last_used(&self) -> impl Iterator<Item = (&str, u64)> {
        let objects = self
            .heaps
            .values()
            .flat_map(|heap| &heap.objects)
            .filter(|(_, (_, used))| *used == self.frame);
        objects.map(|((name, _, bytes), _)| (name.as_str(), bytes.end - bytes.start))
    }

    fn needs_of(
        &mut self,
        device: &Arc<Device>,
        name: &str,
        shape: Shape,
    ) -> Result<vk::MemoryRequirements> {
        let needs = match (self.needs.get(&shape), shape) {
            (Some(&(needs, _)), _) => needs,
            (None, Shape::Buffer { bytes, concurrent }) => {
                device.needs_in_heap(device.buffer_needs(name, bytes, concurrent)?)
            }
            (None, Shape::Image(desc, how)) => {
                device.needs_in_heap(device.image_needs(name, desc, how)?)
            }
        };
        self.needs.insert(shape, (needs, self.frame));
        Ok(needs)
    }

    /// Replaces a heap that is too small, or has long been too large. Frames in flight keep the old one alive.
    fn provide(
        &mut self,
        device: &Arc<Device>,
        index: usize,
        wanted: vk::MemoryRequirements,
    ) -> Result<()> {
        let size = wanted.size.next_multiple_of(HEAP_STEP).min(device.caps().max_allocation_bytes);
        let needs = vk::MemoryRequirements { size: size.max(wanted.size), ..wanted };
        if let Some(heap) = self.heaps.get_mut(&index) {
            if needs.size >= heap.needs.size - heap.needs.size / SLACK_DIVISOR {
                heap.well_used = self.frame;
            }
            let fits = needs.size <= heap.needs.size
                && needs.alignment <= heap.needs.alignment
                && heap.needs.memory_type_bits & !needs.memory_type_bits == 0;
            if fits && heap.well_used + IDLE_FRAMES > self.frame {
                return Ok(());
            }
        }
        self.heaps.remove(&index);
        let memory = device.create_heap("graph/transients", needs)?;
        let heap = HeapMemory { memory, needs, well_used: self.frame, objects: HashMap::new() };
        self.heaps.insert(index, heap);
        Ok(())
    }
}

impl HeapMemory {
    fn object(
        &mut self,
        device: &Arc<Device>,
        name: &str,
        shape: Shape,
        place: &Placement,
        frame: u64,
    ) -> Result<Bound> {
        let at = (&self.memory, place.bytes.start);
        let (bound, used) = match self.objects.entry((name.into(), shape, place.bytes.clone())) {
            MapEntry::Occupied(known) => known.into_mut(),
            MapEntry::Vacant(new) => {
                let bound = match shape {
                    Shape::Buffer { bytes, concurrent } => {
                        Bound::whole(device.place_buffer(name, bytes, concurrent, at)?)
                    }
                    Shape::Image(desc, how) => {
                        Bound::Image(device.place_image(name, desc, how, at)?)
                    }
                };
                new.insert((bound, frame))
            }
        };
        *used = frame;
        Ok(bound.clone())
    }
}

/// The usage flags that each image needs. Transients get no more, since extra flags can cost compression.
fn image_usages(frame: &Frame) -> Result<Vec<Usage>> {
    const BY_ACCESS: [(Access, Usage); 6] = [
        (Access::SHADER_STORAGE_READ, Usage::STORAGE),
        (Access::SHADER_SAMPLED_READ, Usage::SAMPLED),
        (Access::TRANSFER_READ, Usage::TRANSFER_SRC),
        (Access::TRANSFER_WRITE, Usage::TRANSFER_DST),
        (Access::COLOR_ATTACHMENT_WRITE, Usage::COLOR_ATTACHMENT),
        (Access::DEPTH_STENCIL_ATTACHMENT_WRITE, Usage::DEPTH_STENCIL_ATTACHMENT),
    ];
    let mut usages = vec![Usage::empty(); frame.resources.len()];
    for (pass, uses) in frame.passes.iter().zip(&frame.uses.passes) {
        for used in uses.uses.iter().filter(|used| frame.uses.resources[used.resource].is_image) {
            let usage = &mut usages[used.resource];
            BY_ACCESS
                .iter()
                .filter(|(access, _)| used.scope.access.contains(*access))
                .for_each(|(_, flag)| *usage |= *flag);
            if let Source::Image(image) = &frame.resources[used.resource].source
                && !image.usage().contains(*usage)
            {
                let (name, format, lacks) =
                    (image.name(), image.desc().format, *usage & !image.usage());
                let problem =
                    format!("{name} is {format:?}, which the device cannot use as {lacks:?}");
                return Err(Error::Pass { pass: pass.name.clone(), problem });
            }
        }
    }
    Ok(usages)
}
