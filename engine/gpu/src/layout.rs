//! Descriptor set and pipeline layouts, shared by all programs with the same interface.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;

use crate::{BindingKind, Device, Interface, MAX_CONSTANT_BYTES, Result};

/// The layouts of an [`Interface`]. Programs that share the `Arc` can share a descriptor set.
pub struct Layout {
    /// The resources that the programs use.
    pub interface: Interface,
    /// Set 0, in which a binding's number is its index in the interface.
    pub set: vk::DescriptorSetLayout,
    /// Set 0, the texture table, and the push constants of all stages.
    pub pipeline: vk::PipelineLayout,
}

/// Layouts are small and few, so they last as long as the device.
#[derive(Default)]
pub(crate) struct Layouts {
    table: vk::DescriptorSetLayout,
    by_interface: HashMap<Interface, Arc<Layout>>,
}

impl Layouts {
    /// # Safety
    /// The layouts must be `device`'s, and never be used again.
    pub unsafe fn destroy(&mut self, device: &ash::Device) {
        // SAFETY: by the caller's promise. A null handle is ignored.
        unsafe {
            for layout in self.by_interface.values() {
                device.destroy_pipeline_layout(layout.pipeline, None);
                device.destroy_descriptor_set_layout(layout.set, None);
            }
            device.destroy_descriptor_set_layout(self.table, None);
        }
    }
}

impl BindingKind {
    /// Vulkan's name for it.
    pub fn descriptor_type(self) -> vk::DescriptorType {
        match self {
            Self::StorageBuffer => vk::DescriptorType::STORAGE_BUFFER,
            Self::UniformBuffer => vk::DescriptorType::UNIFORM_BUFFER,
            Self::StorageImage => vk::DescriptorType::STORAGE_IMAGE,
            Self::SampledImage => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        }
    }
}

impl Device {
    pub(crate) fn table_layout(&self) -> Result<vk::DescriptorSetLayout> {
        let mut layouts = self.layouts.lock();
        if layouts.table == vk::DescriptorSetLayout::null() {
            use vk::DescriptorBindingFlags as Flags;
            let bindings = [0, 1].map(|binding| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(binding)
                    .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
                    .descriptor_count(self.caps().max_textures)
                    .stage_flags(vk::ShaderStageFlags::ALL)
            });
            let flags = [Flags::PARTIALLY_BOUND
                | Flags::UPDATE_AFTER_BIND
                | Flags::UPDATE_UNUSED_WHILE_PENDING; 2];
            let mut flags =
                vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
            let info = vk::DescriptorSetLayoutCreateInfo::default()
                .flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)
                .bindings(&bindings)
                .push_next(&mut flags);
            // SAFETY: the flags' features are required of the device, and the counts come from its limits.
            layouts.table = unsafe { self.vk().core.create_descriptor_set_layout(&info, None) }?;
            self.set_name(layouts.table, "texture table");
        }
        Ok(layouts.table)
    }

    /// The layout for `interface`, named after the first program that has it.
    pub(crate) fn layout(&self, name: &str, interface: &Interface) -> Result<Arc<Layout>> {
        let table =
            (!interface.table_stages.is_empty()).then(|| self.table_layout()).transpose()?;
        let mut layouts = self.layouts.lock();
        if let Some(layout) = layouts.by_interface.get(interface) {
            return Ok(layout.clone());
        }
        let core = &self.vk().core;
        let bindings: Vec<_> = ((0..).zip(&interface.bindings))
            .map(|(number, binding)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(number)
                    .descriptor_type(binding.kind.descriptor_type())
                    .descriptor_count(binding.count)
                    .stage_flags(binding.stages)
            })
            .collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: the binding numbers are distinct.
        let set = unsafe { core.create_descriptor_set_layout(&info, None) }?;
        let sets: Vec<_> = [set].into_iter().chain(table).collect();
        let constants = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::ALL)
            .size(MAX_CONSTANT_BYTES)];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&constants);
        // SAFETY: the set layouts are alive, and nothing else knows of `set` if it is destroyed.
        let pipeline = unsafe {
            core.create_pipeline_layout(&info, None)
                .inspect_err(|_| core.destroy_descriptor_set_layout(set, None))
        }?;
        self.set_name(set, name);
        self.set_name(pipeline, name);
        let layout = Arc::new(Layout { interface: interface.clone(), set, pipeline });
        layouts.by_interface.insert(interface.clone(), layout.clone());
        Ok(layout)
    }
}
