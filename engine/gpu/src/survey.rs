//! What each of the machine's devices can do, and which one to use.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk;

use crate::features::Features;
use crate::instance::Instance;
use crate::surface::{Surface, Window};
use crate::{DeviceOptions, Error, Result};

/// The size of each texture array, where the device allows it.
const MAX_TEXTURES: u32 = 16_384;
/// Sampled images that are left to a pass's own bindings, beside the texture arrays.
const PASS_TEXTURES: u32 = 64;

/// The kind of a device, which selects a row of the tuning table. Better ones sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DeviceClass {
    /// A desktop or laptop graphics card.
    Discrete,
    /// A compute card with little graphics hardware.
    DataCentre,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// A software driver.
    Cpu,
}

/// What a device can do.
#[derive(Clone, Debug)]
pub struct Caps {
    /// The device's name.
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
    /// The Vulkan version, as major and minor.
    pub api_version: [u32; 2],
    /// The kind of device.
    pub class: DeviceClass,
    /// Whether programs may have a mesh stage.
    pub mesh_shaders: bool,
    /// Whether shaders can trace rays through [acceleration structures](crate::AccelerationStructure).
    pub ray_queries: bool,
    /// Whether `R64_UINT` storage images take atomics.
    pub image_atomics_64: bool,
    /// Whether compute work can run on a second queue. Off on a device made without `async_compute`.
    pub async_queue: bool,
    /// Whether BC-compressed images can be sampled.
    pub bc_formats: bool,
    /// Whether shaders may write `gl_ClipDistance`.
    pub clip_distance: bool,
    /// Whether fragment shaders behind a vertex shader may read `gl_PrimitiveID`.
    pub primitive_id: bool,
    /// Whether samplers filter anisotropically. A software driver's take neighbouring lanes for
    /// neighbouring pixels, which in compute they are not.
    pub anisotropy: bool,
    /// The default number of invocations in a subgroup.
    pub subgroup_size: u32,
    /// Whether compute shaders can count on their subgroups: those have votes, ballots, shuffles and
    /// arithmetic, are full, and reconverge after every branch.
    pub subgroups: bool,
    /// The bits of the hardware rasterizer's sub-pixel grid.
    pub sub_pixel_bits: u32,
    /// The largest buffer that one storage buffer descriptor can cover.
    pub max_storage_buffer_bytes: u64,
    /// The largest single allocation, and so the largest buffer or image.
    pub max_allocation_bytes: u64,
    /// The most workgroups of a mesh draw, over all dimensions.
    pub max_mesh_workgroups: u32,
    /// The longest side of a 2D image.
    pub max_image_size: u32,
    /// The longest side of a viewport.
    pub max_viewport_size: u32,
    /// The slots of a [`TextureTable`](crate::TextureTable).
    pub max_textures: u32,
    /// The most workgroups of a dispatch, by dimension.
    pub max_workgroups: [u32; 3],
    /// The shared memory of a compute workgroup.
    pub max_shared_bytes: u32,
    /// The size of the largest device-local heap.
    pub memory_bytes: u64,
}

/// A device, and why it cannot be used.
#[derive(Clone, Debug)]
pub struct DeviceReport {
    /// What it can do.
    pub caps: Caps,
    /// What Sastrugi needs and the device lacks. Empty for a fit device.
    pub lacks: Vec<String>,
}

/// Reports on every Vulkan device of this machine, best first.
pub fn survey() -> Result<Vec<DeviceReport>> {
    let options = DeviceOptions::default();
    let instance = Instance::new(&options)?;
    let found = candidates(&instance.raw, &options, None)?;
    Ok(found.into_iter().map(|candidate| candidate.report).collect())
}

/// A queue family that we use.
#[derive(Clone, Copy)]
pub(crate) struct Family {
    pub index: u32,
    pub timestamp_bits: u32,
}

pub(crate) struct Candidate {
    pub raw: vk::PhysicalDevice,
    pub report: DeviceReport,
    pub limits: vk::PhysicalDeviceLimits,
    pub features: Features,
    /// The graphics family, then the compute-only one if it is to be used.
    pub families: Vec<Family>,
}

/// The best fit device that can present to `window`, among those whose name contains
/// `SASTRUGI_DEVICE` if that is set.
pub(crate) fn choose(
    instance: &Instance,
    options: &DeviceOptions,
    window: Option<Arc<dyn Window>>,
) -> Result<Candidate> {
    let surface = window.map(|window| Surface::new(instance, window)).transpose()?;
    let wanted = std::env::var("SASTRUGI_DEVICE").unwrap_or_default();
    let mut reasons = String::new();
    for candidate in candidates(&instance.raw, options, surface.as_ref())? {
        let DeviceReport { caps, lacks } = &candidate.report;
        if !caps.name.to_lowercase().contains(&wanted.to_lowercase()) {
            reasons += &format!("\n  {} does not match SASTRUGI_DEVICE={wanted}", caps.name);
        } else if lacks.is_empty() {
            return Ok(candidate);
        } else {
            reasons += &format!("\n  {} ({}) lacks {}", caps.name, caps.driver, lacks.join(", "));
        }
    }
    if reasons.is_empty() {
        reasons += " the Vulkan drivers list no device";
    }
    Err(Error::UnfitDevice(format!("no device can run Sastrugi:{reasons}")))
}

fn candidates(
    instance: &ash::Instance,
    options: &DeviceOptions,
    surface: Option<&Surface>,
) -> Result<Vec<Candidate>> {
    // SAFETY: the instance is alive.
    let devices = match unsafe { instance.enumerate_physical_devices() } {
        // The loader's answer when drivers are installed but none finds its hardware.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
        other => other?,
    };
    let mut found = devices
        .into_iter()
        .map(|raw| examine(instance, raw, options, None, surface))
        .collect::<Result<Vec<_>>>()?;
    found.sort_by_key(|Candidate { report, .. }| {
        (!report.lacks.is_empty(), report.caps.class, std::cmp::Reverse(report.caps.memory_bytes))
    });
    Ok(found)
}

/// `given` is what a host has turned on: its features, and the families of its queues.
pub(crate) fn examine(
    instance: &ash::Instance,
    raw: vk::PhysicalDevice,
    options: &DeviceOptions,
    given: Option<(&Features, &[u32])>,
    surface: Option<&Surface>,
) -> Result<Candidate> {
    // SAFETY: `raw` comes from `instance`.
    let (properties, memory, queues) = unsafe {
        (
            instance.get_physical_device_properties(raw),
            instance.get_physical_device_memory_properties(raw),
            instance.get_physical_device_queue_family_properties(raw),
        )
    };
    let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
    let mut mesh = vk::PhysicalDeviceMeshShaderPropertiesEXT::default();
    let (features, mut lacks) = if properties.api_version >= vk::API_VERSION_1_2 {
        let (features, lacks) = match given {
            Some((enabled, _)) => enabled.select(options),
            None => Features::offered(instance, raw)?.select(options),
        };
        let mut chain =
            vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
        if features.has(ash::ext::mesh_shader::NAME) {
            chain = chain.push_next(&mut mesh);
        }
        // SAFETY: a Vulkan 1.2 device knows the first two structures, and the third is of its extension.
        unsafe { instance.get_physical_device_properties2(raw, &mut chain) };
        (features, lacks)
    } else {
        (Features::default(), vec!["Vulkan 1.2".into()])
    };

    let both = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
    let family = |flags: vk::QueueFlags| {
        let slot = usize::from(flags != both);
        let may_use = |index| given.is_none_or(|(_, given)| given.get(slot) == Some(&index));
        let presents = |index| slot > 0 || surface.is_none_or(|it| it.is_served_by(raw, index));
        let mut all = (0..).zip(&queues).filter(|&(index, _)| may_use(index) && presents(index));
        let (index, found) = all.find(|(_, family)| family.queue_flags & both == flags)?;
        Some(Family { index, timestamp_bits: found.timestamp_valid_bits })
    };
    let mut families = Vec::from_iter(family(both));
    if families.is_empty() {
        let for_window = if surface.is_some() { " that can present to the window" } else { "" };
        lacks.push(format!("a queue for graphics and compute{for_window}"));
    } else if options.async_compute {
        families.extend(family(vk::QueueFlags::COMPUTE));
        if given.is_some_and(|(_, given)| given.len() > families.len()) {
            lacks.push("a compute-only family for the second queue".into());
        }
    }

    let text = |name: Result<&CStr, _>| name.unwrap_or_default().to_string_lossy().into_owned();
    let name = text(properties.device_name_as_c_str());
    let limits = properties.limits;
    let textures = (v12.max_per_stage_descriptor_update_after_bind_sampled_images)
        .min(v12.max_per_stage_descriptor_update_after_bind_samplers)
        .min(v12.max_descriptor_set_update_after_bind_sampled_images)
        .min(v12.max_descriptor_set_update_after_bind_samplers);
    let heaps = memory.memory_heaps_as_slice().iter();
    let local_heaps = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
    use vk::SubgroupFeatureFlags as Subgroup;
    let operations = Subgroup::BASIC
        | Subgroup::VOTE
        | Subgroup::BALLOT
        | Subgroup::ARITHMETIC
        | Subgroup::SHUFFLE;
    let caps = Caps {
        class: classify(properties.device_type, &name),
        name,
        driver: format!(
            "{} {}",
            text(v12.driver_name_as_c_str()),
            text(v12.driver_info_as_c_str())
        ),
        api_version: [
            vk::api_version_major(properties.api_version),
            vk::api_version_minor(properties.api_version),
        ],
        mesh_shaders: features.mesh.mesh_shader == vk::TRUE,
        ray_queries: features.queries.ray_query == vk::TRUE,
        image_atomics_64: features.image64.shader_image_int64_atomics == vk::TRUE,
        async_queue: families.len() > 1,
        bc_formats: features.core.texture_compression_bc == vk::TRUE,
        clip_distance: features.core.shader_clip_distance == vk::TRUE,
        primitive_id: features.core.geometry_shader == vk::TRUE,
        anisotropy: features.core.sampler_anisotropy == vk::TRUE
            && properties.device_type != vk::PhysicalDeviceType::CPU,
        subgroup_size: v11.subgroup_size,
        subgroups: options.subgroups
            && v11.subgroup_supported_operations.contains(operations)
            && v11.subgroup_supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && features.size_control.compute_full_subgroups == vk::TRUE
            && features.reconvergence.shader_maximal_reconvergence == vk::TRUE,
        sub_pixel_bits: limits.sub_pixel_precision_bits,
        max_storage_buffer_bytes: v11
            .max_memory_allocation_size
            .min(limits.max_storage_buffer_range.into()),
        max_allocation_bytes: v11.max_memory_allocation_size,
        max_mesh_workgroups: mesh.max_mesh_work_group_total_count,
        max_image_size: limits.max_image_dimension2_d,
        max_viewport_size: limits.max_viewport_dimensions[0].min(limits.max_viewport_dimensions[1]),
        max_textures: MAX_TEXTURES.min(textures.saturating_sub(PASS_TEXTURES) / 2),
        max_workgroups: limits.max_compute_work_group_count,
        max_shared_bytes: limits.max_compute_shared_memory_size,
        memory_bytes: local_heaps.map(|heap| heap.size).max().unwrap_or(0),
    };
    Ok(Candidate { raw, report: DeviceReport { caps, lacks }, limits, features, families })
}

/// Vulkan calls compute cards discrete, so they are known by name.
fn classify(kind: vk::PhysicalDeviceType, name: &str) -> DeviceClass {
    const COMPUTE_CARDS: [&str; 12] = [
        "A30", "A100", "A800", "H20", "H100", "H200", "H800", "GH200", "B100", "B200", "GB200",
        "Instinct",
    ];
    match kind {
        vk::PhysicalDeviceType::CPU => DeviceClass::Cpu,
        _ if name.split([' ', '-']).any(|word| COMPUTE_CARDS.contains(&word)) => {
            DeviceClass::DataCentre
        }
        vk::PhysicalDeviceType::DISCRETE_GPU => DeviceClass::Discrete,
        _ => DeviceClass::Integrated,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compute_cards_are_told_from_workstation_cards() {
        let class = |name| classify(vk::PhysicalDeviceType::DISCRETE_GPU, name);
        assert_eq!(class("NVIDIA A100-SXM4-80GB"), DeviceClass::DataCentre);
        assert_eq!(class("NVIDIA H100 80GB HBM3"), DeviceClass::DataCentre);
        assert_eq!(class("NVIDIA RTX A1000"), DeviceClass::Discrete);
    }

    #[test]
    fn missing_features_are_listed_by_their_vulkan_names() {
        let (_, lacks) =
            Features::default().select(&DeviceOptions { presentable: true, ..Default::default() });
        for name in
            ["shaderBufferInt64Atomics", "synchronization2", "dynamicRendering", "VK_KHR_swapchain"]
        {
            assert!(lacks.iter().any(|lack| lack == name), "{name} in {lacks:?}");
        }
    }
}
