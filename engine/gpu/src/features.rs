//! The one list of Vulkan features and extensions that Sastrugi requires or uses when present.

use std::ffi::CStr;

use ash::{amd, ext, khr, vk};

use crate::DeviceOptions;

/// A set of features and extensions: what a device offers, or what to enable on it.
#[derive(Clone, Default)]
pub(crate) struct Features {
    pub extensions: Vec<&'static CStr>,
    pub core: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub sync: vk::PhysicalDeviceSynchronization2Features<'static>,
    pub rendering: vk::PhysicalDeviceDynamicRenderingFeatures<'static>,
    pub mesh: vk::PhysicalDeviceMeshShaderFeaturesEXT<'static>,
    pub image64: vk::PhysicalDeviceShaderImageAtomicInt64FeaturesEXT<'static>,
    pub size_control: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    pub reconvergence: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR<'static>,
    pub executables: vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR<'static>,
    pub robustness: vk::PhysicalDeviceRobustness2FeaturesEXT<'static>,
    pub structures: vk::PhysicalDeviceAccelerationStructureFeaturesKHR<'static>,
    pub queries: vk::PhysicalDeviceRayQueryFeaturesKHR<'static>,
}

/// Ray queries need all of these.
const OF_RAY_QUERIES: [&CStr; 3] =
    [khr::deferred_host_operations::NAME, khr::acceleration_structure::NAME, khr::ray_query::NAME];

const EXTENSIONS: [&CStr; 14] = [
    khr::synchronization2::NAME,
    khr::dynamic_rendering::NAME,
    ext::mesh_shader::NAME,
    ext::shader_image_atomic_int64::NAME,
    ext::subgroup_size_control::NAME,
    khr::shader_maximal_reconvergence::NAME,
    khr::pipeline_executable_properties::NAME,
    ext::robustness2::NAME,
    ext::calibrated_timestamps::NAME,
    amd::buffer_marker::NAME,
    khr::swapchain::NAME,
    OF_RAY_QUERIES[0],
    OF_RAY_QUERIES[1],
    OF_RAY_QUERIES[2],
];

impl Features {
    /// What a Vulkan 1.2 device offers of the things that we know.
    pub fn offered(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
    ) -> ash::prelude::VkResult<Self> {
        // SAFETY: `device` comes from `instance`.
        let offered = unsafe { instance.enumerate_device_extension_properties(device) }?;
        let is_offered =
            |name: &&CStr| offered.iter().any(|each| each.extension_name_as_c_str() == Ok(name));
        let mut features = Self {
            extensions: EXTENSIONS.into_iter().filter(is_offered).collect(),
            ..Self::default()
        };
        let mut chain = features.chain();
        // SAFETY: the chain holds only structures of offered extensions.
        unsafe { instance.get_physical_device_features2(device, &mut chain) };
        features.core = chain.features;
        Ok(features)
    }

    /// What a device was made with, of the things that we know.
    ///
    /// # Safety
    /// `info` must be valid, with all that it points to.
    pub unsafe fn enabled_by(info: &vk::DeviceCreateInfo) -> Self {
        use vk::StructureType as Type;
        // SAFETY: the caller vouches for the names, and for a chain whose types are as they say.
        unsafe {
            let names = (0..info.enabled_extension_count as usize)
                .map(|index| CStr::from_ptr(*info.pp_enabled_extension_names.add(index)));
            let is_enabled = |name: &&CStr| names.clone().any(|enabled| enabled == *name);
            let mut found = Self {
                extensions: EXTENSIONS.into_iter().filter(is_enabled).collect(),
                core: info.p_enabled_features.as_ref().copied().unwrap_or_default(),
                ..Self::default()
            };
            let mut next = info.p_next.cast::<vk::BaseInStructure>();
            while !next.is_null() {
                match (*next).s_type {
                    Type::PHYSICAL_DEVICE_FEATURES_2 => {
                        found.core = (*next.cast::<vk::PhysicalDeviceFeatures2>()).features;
                    }
                    Type::PHYSICAL_DEVICE_VULKAN_1_1_FEATURES => found.v11 = *next.cast(),
                    Type::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES => found.v12 = *next.cast(),
                    Type::PHYSICAL_DEVICE_VULKAN_1_3_FEATURES => {
                        let v13 = &*next.cast::<vk::PhysicalDeviceVulkan13Features>();
                        found.sync.synchronization2 = v13.synchronization2;
                        found.rendering.dynamic_rendering = v13.dynamic_rendering;
                        found.size_control.compute_full_subgroups = v13.compute_full_subgroups;
                    }
                    Type::PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES => found.sync = *next.cast(),
                    Type::PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES => {
                        found.rendering = *next.cast();
                    }
                    Type::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT => found.mesh = *next.cast(),
                    Type::PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT => {
                        found.image64 = *next.cast();
                    }
                    Type::PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES => {
                        found.size_control = *next.cast();
                    }
                    Type::PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR => {
                        found.reconvergence = *next.cast();
                    }
                    Type::PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR => {
                        found.executables = *next.cast();
                    }
                    Type::PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR => {
                        found.structures = *next.cast();
                    }
                    Type::PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR => found.queries = *next.cast(),
                    _ => {}
                }
                next = (*next).p_next;
            }
            found
        }
    }

    pub fn has(&self, extension: &CStr) -> bool {
        self.extensions.contains(&extension)
    }

    /// Links the structures for a query or for device creation. Call it once on a value.
    pub fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
        chain = chain.push_next(&mut self.v11).push_next(&mut self.v12);
        macro_rules! of_extensions {
            ($($extension:expr => $group:ident),+) => { $(
                if self.extensions.contains(&$extension) {
                    chain = chain.push_next(&mut self.$group);
                }
            )+ };
        }
        of_extensions!(
            khr::synchronization2::NAME => sync,
            khr::dynamic_rendering::NAME => rendering,
            ext::mesh_shader::NAME => mesh,
            ext::shader_image_atomic_int64::NAME => image64,
            ext::subgroup_size_control::NAME => size_control,
            khr::shader_maximal_reconvergence::NAME => reconvergence,
            khr::pipeline_executable_properties::NAME => executables,
            ext::robustness2::NAME => robustness,
            khr::acceleration_structure::NAME => structures,
            khr::ray_query::NAME => queries
        );
        chain
    }

    /// What to enable of these offered features, and the Vulkan names of required ones that are missing.
    pub fn select(&self, options: &DeviceOptions) -> (Self, Vec<String>) {
        let mut enabled = Self { extensions: self.extensions.clone(), ..Self::default() };
        let mut lacks = Vec::new();
        let on_request = [
            (khr::swapchain::NAME, options.presentable),
            (khr::pipeline_executable_properties::NAME, options.program_statistics),
            (ext::robustness2::NAME, options.robustness),
        ];
        enabled.extensions.retain(|&name| !on_request.contains(&(name, false)));
        if options.presentable && !self.has(khr::swapchain::NAME) {
            lacks.push("VK_KHR_swapchain".into());
        }
        // Their entry points are called by the extensions' names, also where Vulkan 1.3 has them.
        for name in [khr::synchronization2::NAME, khr::dynamic_rendering::NAME] {
            lacks.extend((!self.has(name)).then(|| name.to_string_lossy().into()));
        }
        macro_rules! optional {
            ($group:ident: $($field:ident),+) => { $(enabled.$group.$field = self.$group.$field;)+ };
        }
        macro_rules! required {
            ($group:ident: $($field:ident),+) => { $(
                optional!($group: $field);
                if self.$group.$field == vk::FALSE {
                    lacks.push(heck::AsLowerCamelCase(stringify!($field)).to_string());
                }
            )+ };
        }
        required!(sync: synchronization2);
        required!(rendering: dynamic_rendering);
        required!(core: shader_int64, fragment_stores_and_atomics, vertex_pipeline_stores_and_atomics,
            shader_clip_distance, shader_storage_image_extended_formats, shader_sampled_image_array_dynamic_indexing,
            shader_storage_buffer_array_dynamic_indexing, shader_storage_image_array_dynamic_indexing);
        required!(v12: timeline_semaphore, host_query_reset, shader_buffer_int64_atomics, runtime_descriptor_array,
            descriptor_binding_partially_bound, descriptor_binding_sampled_image_update_after_bind,
            descriptor_binding_update_unused_while_pending, shader_sampled_image_array_non_uniform_indexing,
            shader_storage_buffer_array_non_uniform_indexing);
        optional!(core: sampler_anisotropy, texture_compression_bc, shader_cull_distance,
            geometry_shader, multi_draw_indirect, draw_indirect_first_instance, full_draw_index_uint32, shader_int16,
            shader_image_gather_extended, shader_storage_image_write_without_format);
        optional!(v11: shader_draw_parameters, storage_buffer16_bit_access);
        optional!(v12: scalar_block_layout, shader_float16, shader_int8, storage_buffer8_bit_access,
            shader_shared_int64_atomics, shader_subgroup_extended_types,
            shader_storage_image_array_non_uniform_indexing);
        optional!(mesh: mesh_shader);
        optional!(image64: shader_image_int64_atomics);
        optional!(size_control: compute_full_subgroups);
        optional!(reconvergence: shader_maximal_reconvergence);
        let for_queries = [
            self.v12.buffer_device_address,
            self.structures.acceleration_structure,
            self.queries.ray_query,
        ];
        if for_queries == [vk::TRUE; 3] && OF_RAY_QUERIES.iter().all(|name| self.has(name)) {
            optional!(v12: buffer_device_address);
            optional!(structures: acceleration_structure);
            optional!(queries: ray_query);
        } else {
            enabled.extensions.retain(|name| !OF_RAY_QUERIES.contains(name));
        }
        if options.program_statistics {
            optional!(executables: pipeline_executable_info);
        }
        if options.robustness {
            optional!(core: robust_buffer_access);
            optional!(robustness: robust_buffer_access2, robust_image_access2);
        }
        (enabled, lacks)
    }
}
