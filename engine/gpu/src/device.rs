//! The logical device and its queues.

use std::collections::HashMap;
use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use ash::{amd, ext, khr, vk};
use parking_lot::Mutex;

use crate::instance::Instance;
use crate::layout::Layouts;
use crate::memory::Allocator;
use crate::survey::{self, Candidate, Family};
use crate::{Caps, HostDevice, HostQueue, Result, SamplerDesc, ValidationLog, Window};

/// How to open a device.
#[derive(Clone, Debug)]
pub struct DeviceOptions {
    /// Runs the Khronos layer with synchronization checks and the frame graph's hazard checker, and
    /// poisons transient memory and new buffers.
    pub validation: bool,
    /// Uses a compute-only queue where the device has one. On by default.
    pub async_compute: bool,
    /// Uses subgroup operations where the device can be counted on for them. On by default.
    pub subgroups: bool,
    /// Asks that shaders carry their source. Whoever makes the [`Compiler`](crate::Compiler) passes it on.
    pub shader_debug_info: bool,
    /// More layers, which go between validation and the driver.
    pub extra_layers: Vec<String>,
    /// Allows a [`Swapchain`](crate::Swapchain).
    pub presentable: bool,
    /// Loads RenderDoc, for [`Device::begin_capture`]. Not needed when RenderDoc started the program.
    pub capture: bool,
    /// Makes access beyond a resource harmless. Whoever makes the [`Compiler`](crate::Compiler) has
    /// it add bounds checks too.
    pub robustness: bool,
    /// Asks the driver for each program's [statistics](crate::Program::statistics), which may keep it
    /// from using its cache.
    pub program_statistics: bool,
}

impl Default for DeviceOptions {
    fn default() -> Self {
        Self {
            validation: false,
            async_compute: true,
            subgroups: true,
            shader_debug_info: false,
            extra_layers: Vec::new(),
            presentable: false,
            capture: false,
            robustness: false,
            program_statistics: false,
        }
    }
}

/// Where a pass runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Queue {
    /// The main queue, which can do everything.
    #[default]
    Graphics,
    /// The compute-only queue. A device without one runs its passes on the main queue.
    AsyncCompute,
}

/// The entry points of the device and its extensions.
pub struct Functions {
    /// Vulkan 1.2.
    pub core: ash::Device,
    /// `VK_KHR_synchronization2`.
    pub sync: khr::synchronization2::Device,
    /// `VK_KHR_dynamic_rendering`.
    pub rendering: khr::dynamic_rendering::Device,
    /// `VK_EXT_mesh_shader`. Callable only with [`Caps::mesh_shaders`].
    pub mesh: ext::mesh_shader::Device,
    /// `VK_KHR_acceleration_structure`. Callable only with [`Caps::ray_queries`].
    pub structures: khr::acceleration_structure::Device,
    /// `VK_EXT_debug_utils`, where the loader has it.
    pub debug: Option<ext::debug_utils::Device>,
    /// `VK_AMD_buffer_marker`, which other vendors offer too.
    pub marker: Option<amd::buffer_marker::Device>,
    pub(crate) executables: Option<khr::pipeline_executable_properties::Device>,
    calibration: Option<ext::calibrated_timestamps::Device>,
    is_borrowed: bool,
}

impl Drop for Functions {
    fn drop(&mut self) {
        if !self.is_borrowed {
            // SAFETY: every object holds an `Arc<Device>` or was destroyed by `Device::drop` before this.
            unsafe { self.core.destroy_device(None) };
        }
    }
}

/// An open GPU. Everything made from it keeps it alive.
pub struct Device {
    caps: Caps,
    options: DeviceOptions,
    pub(crate) limits: vk::PhysicalDeviceLimits,
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) families: Vec<Family>,
    queues: Vec<Mutex<HostQueue>>,
    pub(crate) samplers: Mutex<HashMap<(SamplerDesc, bool), vk::Sampler>>,
    pub(crate) layouts: Mutex<Layouts>,
    pub(crate) capture_path: Mutex<Option<std::path::PathBuf>>,
    pub(crate) is_hung: AtomicBool,
    // These three are dropped in this order.
    pub(crate) allocator: Mutex<Allocator>,
    functions: Functions,
    pub(crate) instance: Instance,
}

impl Device {
    /// Opens the best fit device. `SASTRUGI_DEVICE`, part of a device's name, picks another.
    pub fn new(options: &DeviceOptions) -> Result<Arc<Self>> {
        Self::open(options, None)
    }

    /// The same, of the devices that can present to `window`. It must be `presentable`.
    pub fn for_window(options: &DeviceOptions, window: Arc<dyn Window>) -> Result<Arc<Self>> {
        Self::open(options, Some(window))
    }

    fn open(options: &DeviceOptions, window: Option<Arc<dyn Window>>) -> Result<Arc<Self>> {
        let instance = Instance::new(options)?;
        let mut chosen = survey::choose(&instance, options, window)?;
        let queue_infos: Vec<_> = (chosen.families.iter())
            .map(|family| {
                vk::DeviceQueueCreateInfo::default()
                    .queue_family_index(family.index)
                    .queue_priorities(&[1.0])
            })
            .collect();
        let extensions: Vec<_> =
            chosen.features.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut features = chosen.features.chain();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queue_infos)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the survey found these queues, extensions and features on this physical device.
        let core = unsafe { instance.raw.create_device(chosen.raw, &info, None) }?;
        let queue = |&Family { index, .. }: &Family| {
            // SAFETY: one queue of each of these families was requested.
            HostQueue::new(index, vk::Handle::as_raw(unsafe { core.get_device_queue(index, 0) }))
        };
        let queues = chosen.families.iter().map(queue).collect();
        let device = Self::assemble(instance, core, chosen, queues, options)?;
        for (queue, name) in device.queues.iter().zip(["graphics", "async compute"]) {
            device.set_name(queue.lock().raw, name);
        }
        Ok(device)
    }

    /// Works on a host's device, which it leaves open. Layers are the host's business.
    pub fn borrow(host: &HostDevice, options: &DeviceOptions) -> Result<Arc<Self>> {
        let (instance, chosen) = host.examine(options)?;
        // SAFETY: whoever made `host` vouched for the device.
        let core = unsafe { ash::Device::load(instance.raw.fp_v1_0(), host.raw) };
        let queues = host.queues[..chosen.families.len()].to_vec();
        Self::assemble(instance, core, chosen, queues, options)
    }

    fn assemble(
        instance: Instance,
        core: ash::Device,
        chosen: Candidate,
        queues: Vec<HostQueue>,
        options: &DeviceOptions,
    ) -> Result<Arc<Self>> {
        let calibrated = chosen.features.has(ext::calibrated_timestamps::NAME);
        let functions = Functions {
            sync: khr::synchronization2::Device::new(&instance.raw, &core),
            rendering: khr::dynamic_rendering::Device::new(&instance.raw, &core),
            mesh: ext::mesh_shader::Device::new(&instance.raw, &core),
            structures: khr::acceleration_structure::Device::new(&instance.raw, &core),
            debug: (instance.extensions.contains(&ext::debug_utils::NAME))
                .then(|| ext::debug_utils::Device::new(&instance.raw, &core)),
            marker: (chosen.features.has(amd::buffer_marker::NAME))
                .then(|| amd::buffer_marker::Device::new(&instance.raw, &core)),
            executables: (chosen.features.executables.pipeline_executable_info == vk::TRUE)
                .then(|| khr::pipeline_executable_properties::Device::new(&instance.raw, &core)),
            calibration: calibrated
                .then(|| ext::calibrated_timestamps::Device::new(&instance.raw, &core)),
            core,
            is_borrowed: instance.is_borrowed,
        };
        let has_addresses = chosen.report.caps.ray_queries;
        let allocator = Allocator::new(&instance.raw, &functions.core, chosen.raw, has_addresses)?;
        Ok(Arc::new(Self {
            caps: chosen.report.caps,
            options: options.clone(),
            limits: chosen.limits,
            physical: chosen.raw,
            queues: queues.into_iter().map(Mutex::new).collect(),
            families: chosen.families,
            samplers: Mutex::default(),
            layouts: Mutex::default(),
            capture_path: Mutex::default(),
            is_hung: AtomicBool::default(),
            allocator: Mutex::new(allocator),
            functions,
            instance,
        }))
    }

    /// Whether it is a host's.
    pub fn is_borrowed(&self) -> bool {
        self.instance.is_borrowed
    }

    /// What the device can do.
    pub fn caps(&self) -> &Caps {
        &self.caps
    }

    /// The options that it was opened with.
    pub fn options(&self) -> &DeviceOptions {
        &self.options
    }

    /// Vulkan's own limits.
    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.limits
    }

    /// Everything that validation has reported so far.
    pub fn validation_messages(&self) -> Vec<String> {
        self.instance.log.messages()
    }

    /// The log behind [`Self::validation_messages`].
    pub fn validation_log(&self) -> &Arc<ValidationLog> {
        &self.instance.log
    }

    /// Vulkan's entry points, for the frame graph's executor.
    pub fn vk(&self) -> &Functions {
        &self.functions
    }

    /// Runs `work` on a queue under its locks; Vulkan allows one thread on it at a time.
    pub fn with_queue<T>(&self, queue: Queue, work: impl FnOnce(vk::Queue) -> T) -> T {
        let queue = self.queues[self.queue_slot(queue)].lock();
        let Some(lock) = &queue.lock else { return work(queue.raw) };
        let (mut work, mut result) = (Some(work), None);
        lock(&mut || result = work.take().map(|work| work(queue.raw)).or(result.take()));
        result.expect("a queue's lock must call the function that it is given")
    }

    /// The index of a queue's family.
    pub fn family(&self, queue: Queue) -> u32 {
        self.families[self.queue_slot(queue)].index
    }

    /// How many bits of a queue's timestamps count. Zero if it has none.
    pub fn timestamp_bits(&self, queue: Queue) -> u32 {
        self.families[self.queue_slot(queue)].timestamp_bits
    }

    /// One moment on the device's timestamp clock and on the CPU's, if the driver can tell.
    pub fn calibrate(&self) -> Option<(u64, Instant)> {
        let info =
            [vk::CalibratedTimestampInfoEXT::default().time_domain(vk::TimeDomainEXT::DEVICE)];
        let calibration = self.functions.calibration.as_ref()?;
        // `Instant` cannot be made from a host domain's value, so the call is bracketed instead.
        let before = Instant::now();
        // SAFETY: the extension is enabled, and every implementation of it has the device domain.
        let (ticks, _) = unsafe { calibration.get_calibrated_timestamps(&info) }.ok()?;
        Some((ticks[0], before + before.elapsed() / 2))
    }

    /// Names an object for debuggers and validation messages.
    pub fn set_name(&self, object: impl vk::Handle, name: &str) {
        if let Some(debug) = &self.functions.debug {
            let name = c_string(name);
            let info =
                vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
            // SAFETY: callers name objects that they have just made on this device. A failure costs only the name.
            let _ = unsafe { debug.set_debug_utils_object_name(&info) };
        }
    }

    fn queue_slot(&self, queue: Queue) -> usize {
        (queue as usize).min(self.queues.len() - 1)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let core = &self.functions.core;
        // SAFETY: executors wait for their frames before they let go of the device, so these are unused.
        unsafe {
            self.samplers
                .get_mut()
                .values()
                .for_each(|&sampler| core.destroy_sampler(sampler, None));
            self.layouts.get_mut().destroy(core);
        }
    }
}

/// A name as Vulkan takes it. C strings cannot hold a zero, so it becomes a space.
pub fn c_string(name: &str) -> CString {
    CString::new(name.replace('\0', " ")).unwrap_or_default()
}
