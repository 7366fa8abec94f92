//! The pools from which one thread records one command buffer.

use std::sync::Arc;

use ash::vk;
use sastrugi_gpu::{Device, Queue, Result};

use super::descriptors::DescriptorCounts;

pub(super) struct Recorder {
    device: Arc<Device>,
    /// For each queue, made on demand.
    pools: [(vk::CommandPool, vk::CommandBuffer); 2],
    capacity: DescriptorCounts,
    pub descriptors: vk::DescriptorPool,
    /// The empty command buffer that the last reset chose.
    pub commands: vk::CommandBuffer,
}

impl Recorder {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            pools: Default::default(),
            capacity: DescriptorCounts::default(),
            descriptors: vk::DescriptorPool::null(),
            commands: vk::CommandBuffer::null(),
        }
    }

    /// Readies a command buffer for `queue`, and room for so many descriptors.
    ///
    /// # Safety
    /// The device must be done with what was last recorded.
    pub unsafe fn reset(&mut self, queue: Queue, needs: DescriptorCounts) -> Result<()> {
        const NAME: &str = "graph/commands";
        let (device, core) = (&self.device, &self.device.vk().core);
        let (pool, commands) = &mut self.pools[queue as usize];
        // SAFETY: by the caller's promise nothing from these pools is pending, and `&mut self` keeps other threads off.
        unsafe {
            if *pool == vk::CommandPool::null() {
                let info =
                    vk::CommandPoolCreateInfo::default().queue_family_index(device.family(queue));
                *pool = core.create_command_pool(
                    &info.flags(vk::CommandPoolCreateFlags::TRANSIENT),
                    None,
                )?;
                device.set_name(*pool, NAME);
            }
            if *commands == vk::CommandBuffer::null() {
                let info = vk::CommandBufferAllocateInfo::default()
                    .command_pool(*pool)
                    .command_buffer_count(1);
                *commands = core.allocate_command_buffers(&info)?[0];
                device.set_name(*commands, NAME);
            }
            core.reset_command_pool(*pool, vk::CommandPoolResetFlags::empty())?;
            self.commands = *commands;

            if self.descriptors != vk::DescriptorPool::null() && self.capacity.holds(&needs) {
                return Ok(core.reset_descriptor_pool(
                    self.descriptors,
                    vk::DescriptorPoolResetFlags::empty(),
                )?);
            }
            core.destroy_descriptor_pool(std::mem::take(&mut self.descriptors), None);
            self.capacity = needs.with_spare();
            let sizes = self.capacity.pool_sizes();
            let info = vk::DescriptorPoolCreateInfo::default()
                .max_sets(self.capacity.sets)
                .pool_sizes(&sizes);
            self.descriptors = core.create_descriptor_pool(&info, None)?;
        }
        device.set_name(self.descriptors, "graph/descriptors");
        Ok(())
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let core = &self.device.vk().core;
        // SAFETY: the executor waits for its frames before its fields are dropped. Null handles are ignored.
        unsafe {
            self.pools.iter().for_each(|&(pool, _)| core.destroy_command_pool(pool, None));
            core.destroy_descriptor_pool(self.descriptors, None);
        }
    }
}
