//! The descriptor sets of a pass.

use ash::vk;
use sastrugi_gpu::{BindingKind, Result};

use super::record::Job;
use super::resources::Bound;
use crate::declare::work::Programs;
use crate::lower::Sets;
use crate::schedule::Use;

const KINDS: [BindingKind; 4] = [
    BindingKind::StorageBuffer,
    BindingKind::UniformBuffer,
    BindingKind::StorageImage,
    BindingKind::SampledImage,
];

/// The size of a descriptor pool.
#[derive(Clone, Copy, Default)]
pub(super) struct DescriptorCounts {
    pub sets: u32,
    by_kind: [u32; KINDS.len()],
}

impl DescriptorCounts {
    pub fn of<'a>(passes: impl Iterator<Item = &'a Sets>) -> Self {
        let mut counts = Self::default();
        for (layout, _) in passes.flat_map(|sets| &sets.layouts) {
            counts.sets += 1;
            layout
                .interface
                .bindings
                .iter()
                .for_each(|binding| counts.by_kind[binding.kind as usize] += binding.count);
        }
        counts
    }

    pub fn holds(&self, other: &Self) -> bool {
        self.sets >= other.sets
            && self.by_kind.iter().zip(other.by_kind).all(|(&have, want)| have >= want)
    }

    /// Room to grow. It also keeps every count above zero, as Vulkan requires.
    pub fn with_spare(self) -> Self {
        let grow = |count: u32| 2 * count + 16;
        Self { sets: grow(self.sets), by_kind: self.by_kind.map(grow) }
    }

    pub fn pool_sizes(&self) -> [vk::DescriptorPoolSize; KINDS.len()] {
        KINDS.map(|kind| vk::DescriptorPoolSize {
            ty: kind.descriptor_type(),
            descriptor_count: self.by_kind[kind as usize],
        })
    }
}

impl Job<'_> {
    /// Allocates and fills one set for each of the pass's layouts.
    pub fn descriptor_sets(
        &self,
        pool: vk::DescriptorPool,
        step: usize,
        work: &Programs,
        sets: &Sets,
        uses: &[Use],
    ) -> Result<Vec<vk::DescriptorSet>> {
        let layouts: Vec<_> = sets.layouts.iter().map(|(layout, _)| layout.set).collect();
        if layouts.is_empty() {
            return Ok(Vec::new());
        }
        let core = &self.device.vk().core;
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        // SAFETY: the pool is this thread's, and was sized for the chunk.
        let raw_sets = unsafe { core.allocate_descriptor_sets(&info) }?;

        let room = sets.layouts.iter().map(|(_, filled_by)| filled_by.len()).sum();
        let (mut buffers, mut images) = (Vec::with_capacity(room), Vec::new());
        // Each write, with where its descriptors start in one of those two lists.
        let mut writes = Vec::with_capacity(room);
        for ((layout, filled_by), &set) in sets.layouts.iter().zip(&raw_sets) {
            for (number, (binding, &at)) in
                (0..).zip(layout.interface.bindings.iter().zip(filled_by))
            {
                let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(number);
                let write = write.descriptor_type(binding.kind.descriptor_type());
                let count = binding.count as usize;
                let Some(named) = at.map(|at| &work.named[at]) else {
                    writes.push((write, true, buffers.len()..buffers.len() + 1));
                    buffers.push(self.marks.bounds_faults(step));
                    continue;
                };
                if let Bound::Buffer(_) = &self.bound[named.resource] {
                    writes.push((write, true, buffers.len()..buffers.len() + count));
                    let elements = named.elements().take(count);
                    buffers.extend(elements.map(|buffer| self.bound[buffer].buffer().descriptor()));
                    continue;
                }
                let image = self.bound[named.resource].image();
                let used = uses
                    .iter()
                    .find(|used| used.resource == named.resource)
                    .expect("a bound image is used");
                let sampled = binding.kind == BindingKind::SampledImage;
                let sampler = if sampled {
                    self.device.sampler(image, named.sampler, false)?
                } else {
                    vk::Sampler::null()
                };
                writes.push((write, false, images.len()..images.len() + count));
                for element in 0..binding.count {
                    let image_view = image.view((!sampled).then_some(element))?;
                    images.push(vk::DescriptorImageInfo {
                        sampler,
                        image_view,
                        image_layout: used.layout,
                    });
                }
            }
        }
        let writes: Vec<_> = (writes.into_iter())
            .map(|(write, is_buffer, part)| {
                if is_buffer {
                    write.buffer_info(&buffers[part])
                } else {
                    write.image_info(&images[part])
                }
            })
            .collect();
        // SAFETY: the sets are new, and lowering checked each resource's kind and size against its binding.
        unsafe { core.update_descriptor_sets(&writes, &[]) };
        Ok(raw_sets)
    }
}
