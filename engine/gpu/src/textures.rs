//! The descriptor arrays that hold material textures.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk;
use parking_lot::Mutex;

use crate::{Device, DeviceImage, Error, Result, SamplerDesc};

/// Textures that shaders pick by index, as
/// `layout(set = 1, binding = 0) uniform sampler2D textures_2d[];` and
/// `layout(set = 1, binding = 1) uniform sampler3D textures_3d[];`. Both arrays share one range of indices.
pub struct TextureTable(Arc<Table>);

/// A frame's hold on a table: no slot that is filled when it is taken is reused while it lives.
#[derive(Clone)]
pub struct TextureLease {
    table: Arc<Table>,
    _era: Arc<()>,
}

struct Table {
    device: Arc<Device>,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
    slots: Mutex<Slots>,
}

#[derive(Default)]
struct Slots {
    images: Vec<Option<Arc<DeviceImage>>>,
    free: Vec<u32>,
    /// Slots whose image may not be in the layout for sampling yet.
    added: Vec<u32>,
    /// Shared with the leases taken since the last removal.
    era: Arc<()>,
    /// Removed textures, oldest first, each with the era that ended with it.
    retired: VecDeque<(Arc<()>, u32, Arc<DeviceImage>)>,
}

impl Slots {
    /// Frees in order, since a lease of an earlier era also covers later removals.
    fn collect(&mut self) {
        while let Some((_, index, _)) =
            self.retired.pop_front_if(|(era, ..)| Arc::strong_count(era) == 1)
        {
            self.free.push(index);
        }
    }
}

impl TextureTable {
    /// An empty table of [`Caps::max_textures`](crate::Caps::max_textures) slots.
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let layouts = [device.table_layout()?];
        let ty = vk::DescriptorType::COMBINED_IMAGE_SAMPLER;
        let sizes =
            [vk::DescriptorPoolSize { ty, descriptor_count: 2 * device.caps().max_textures }];
        let flags = vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND;
        let info =
            vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(1).pool_sizes(&sizes);
        // SAFETY: the features for updates after binding are required of the device.
        let pool = unsafe { device.vk().core.create_descriptor_pool(&info, None) }?;
        let mut table = Table {
            device: device.clone(),
            pool,
            set: Default::default(),
            slots: Mutex::default(),
        };
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        // SAFETY: the pool was sized for this one set.
        table.set = unsafe { device.vk().core.allocate_descriptor_sets(&info) }?[0];
        device.set_name(pool, "texture table");
        device.set_name(table.set, "texture table");
        Ok(Self(Arc::new(table)))
    }

    /// Gives `image` a slot, and returns its index. The frame graph fills it, now or later.
    pub fn add(&mut self, image: Arc<DeviceImage>, sampler: SamplerDesc) -> Result<u32> {
        let device = &self.0.device;
        if !image.usage().contains(vk::ImageUsageFlags::SAMPLED) {
            return Err(Error::Unsupported(format!(
                "the device cannot sample the format of {}",
                image.name()
            )));
        }
        let info = [vk::DescriptorImageInfo {
            sampler: device.sampler(&image, sampler, true)?,
            image_view: image.view(None)?,
            image_layout: vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
        }];
        let mut slots = self.0.slots.lock();
        slots.collect();
        let index = slots.free.pop().unwrap_or(slots.images.len() as u32);
        if index >= device.caps().max_textures {
            return Err(Error::Unsupported(format!(
                "{} is one more than the {index} textures allowed",
                image.name()
            )));
        }
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.0.set)
            .dst_binding(image.desc().is_3d().into())
            .dst_array_element(index)
            .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
            .image_info(&info);
        // SAFETY: no pending frame uses a free slot, and the bindings allow updates of unused ones.
        unsafe { device.vk().core.update_descriptor_sets(&[write], &[]) };
        image.table_slots.fetch_add(1, Ordering::Relaxed);
        if index as usize == slots.images.len() {
            slots.images.push(None);
        }
        slots.images[index as usize] = Some(image);
        slots.added.push(index);
        Ok(index)
    }

    /// Empties a slot. The image lives, and the index stays unused, until the frames that could see it are done.
    pub fn remove(&mut self, index: u32) {
        let mut slots = self.0.slots.lock();
        if let Some(image) = slots.images.get_mut(index as usize).and_then(Option::take) {
            image.table_slots.fetch_sub(1, Ordering::Relaxed);
            let era = std::mem::take(&mut slots.era);
            slots.retired.push_back((era, index, image));
        }
        slots.collect();
    }

    /// A hold for one frame, and the images that the frame must first bring into the layout for sampling.
    pub fn lease(&self) -> (TextureLease, Vec<Arc<DeviceImage>>) {
        let mut slots = self.0.slots.lock();
        slots.collect();
        let Slots { images, added, era, .. } = &mut *slots;
        let unready = |index: u32| {
            images[index as usize]
                .as_ref()
                .filter(|image| image.layout() != vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL)
        };
        added.retain(|&index| unready(index).is_some());
        let lease = TextureLease { table: self.0.clone(), _era: era.clone() };
        (lease, added.iter().filter_map(|&index| unready(index).cloned()).collect())
    }
}

impl TextureLease {
    /// The descriptor set to bind as set 1.
    pub fn set(&self) -> vk::DescriptorSet {
        self.table.set
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        for image in self.slots.get_mut().images.iter().flatten() {
            image.table_slots.fetch_sub(1, Ordering::Relaxed);
        }
        // SAFETY: frames in flight hold a lease, and through it this table.
        unsafe { self.device.vk().core.destroy_descriptor_pool(self.pool, None) };
    }
}
