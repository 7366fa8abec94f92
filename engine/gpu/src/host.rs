//! Vulkan objects that belong to the program which embeds Sastrugi.
//!
//! The `sastrugi` crate re-exports the types here, so their public items are bound by its promise of
//! stability unless they are `#[doc(hidden)]`. Handles are plain numbers, which ties no program to
//! our Vulkan bindings. Each unsafe constructor is the program's word that its handles are good.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use ash::vk::{self, Handle};

use crate::features::Features;
use crate::instance::Instance;
use crate::survey::{self, Candidate};
use crate::{DeviceOptions, Error, ImageDesc, Result};

/// A physical device of the program's own Vulkan instance.
#[derive(Clone, Copy, Debug)]
pub struct PhysicalDevice {
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    instance: vk::Instance,
    raw: vk::PhysicalDevice,
}

impl PhysicalDevice {
    /// From the program's `vkGetInstanceProcAddr`, a `VkInstance` and a `VkPhysicalDevice`.
    ///
    /// # Safety
    /// None may be null. The instance must have been made for Vulkan 1.2 or later, and must outlive
    /// this value and every engine on the device.
    pub unsafe fn from_raw(
        get_instance_proc_addr: *const c_void,
        instance: u64,
        physical_device: u64,
    ) -> Self {
        Self {
            // SAFETY: the caller says that it is this function.
            get_instance_proc_addr: unsafe {
                std::mem::transmute::<*const c_void, vk::PFN_vkGetInstanceProcAddr>(
                    get_instance_proc_addr,
                )
            },
            instance: Handle::from_raw(instance),
            raw: Handle::from_raw(physical_device),
        }
    }

    fn borrow_instance(&self) -> Instance {
        // SAFETY: by the promise given to `from_raw`.
        unsafe { Instance::borrow(self.get_instance_proc_addr, self.instance) }
    }
}

/// What to turn on when making a device that Sastrugi is to share.
pub struct Requirements {
    /// Boxed, because it points into itself.
    chain: Box<(Features, vk::PhysicalDeviceFeatures2<'static>)>,
    families: Vec<u32>,
}

impl Requirements {
    #[doc(hidden)]
    pub fn query(device: &PhysicalDevice) -> Result<Self> {
        let instance = device.borrow_instance();
        let found =
            survey::examine(&instance.raw, device.raw, &DeviceOptions::default(), None, None)?;
        let Candidate { features, families, .. } = fit(found, "cannot run Sastrugi: it lacks")?;
        let mut chain = Box::new((features, vk::PhysicalDeviceFeatures2::default()));
        let vk::PhysicalDeviceFeatures2 { p_next, features, .. } = chain.0.chain();
        (chain.1.p_next, chain.1.features) = (p_next, features);
        Ok(Self { chain, families: families.iter().map(|family| family.index).collect() })
    }

    /// The device extensions that Sastrugi needs, and those that it would use.
    pub fn extensions(&self) -> &[&'static CStr] {
        &self.chain.0.extensions
    }

    /// A `VkPhysicalDeviceFeatures2` with its chain, for `VkDeviceCreateInfo::pNext`, that lives as
    /// long as this value. The chain holds `VkPhysicalDeviceVulkan11Features`, its sibling for 1.2,
    /// and the structures of the extensions. The program may turn on more, and add to the chain.
    pub fn features(&mut self) -> *mut c_void {
        (&raw mut self.chain.1).cast()
    }

    /// A queue family for graphics and compute. Any other such family will do too.
    pub fn queue_family(&self) -> u32 {
        self.families[0]
    }

    /// A compute-only family, if there is one. With a queue of it, fog overlaps the rest of a frame.
    pub fn compute_queue_family(&self) -> Option<u32> {
        self.families.get(1).copied()
    }
}

impl std::fmt::Debug for Requirements {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = f.debug_struct("Requirements");
        text.field("extensions", &self.extensions()).finish_non_exhaustive()
    }
}

fn fit(candidate: Candidate, verdict: &str) -> Result<Candidate> {
    let crate::DeviceReport { caps, lacks } = &candidate.report;
    if lacks.is_empty() {
        return Ok(candidate);
    }
    Err(Error::UnfitDevice(format!("{} {verdict} {}", caps.name, lacks.join(", "))))
}

pub(crate) type QueueLock = Arc<dyn Fn(&mut dyn FnMut()) + Send + Sync>;

/// A queue of the program's own device.
#[derive(Clone)]
pub struct HostQueue {
    family: u32,
    pub(crate) raw: vk::Queue,
    pub(crate) lock: Option<QueueLock>,
}

impl HostQueue {
    /// From the index of a queue family and a `VkQueue` of it.
    pub fn new(family: u32, queue: u64) -> Self {
        Self { family, raw: Handle::from_raw(queue), lock: None }
    }

    /// For a queue that other threads use too. Sastrugi touches the queue only inside the function
    /// that it passes to `lock`, which must call that once while it holds the program's lock.
    #[must_use]
    pub fn with_lock(self, lock: impl Fn(&mut dyn FnMut()) + Send + Sync + 'static) -> Self {
        Self { lock: Some(Arc::new(lock)), ..self }
    }
}

impl std::fmt::Debug for HostQueue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HostQueue").field("family", &self.family).finish_non_exhaustive()
    }
}

/// The program's own Vulkan device.
pub struct HostDevice {
    physical: PhysicalDevice,
    pub(crate) raw: vk::Device,
    enabled: Features,
    pub(crate) queues: Vec<HostQueue>,
}

impl HostDevice {
    /// From a `VkDevice`, a pointer to the `VkDeviceCreateInfo` that made it, a queue for graphics
    /// and compute, and perhaps one of a compute-only family. `create_info` tells Sastrugi what is
    /// turned on, and is read only here.
    ///
    /// # Safety
    /// All must be valid and belong to `physical`. The device must outlive every engine on it. A
    /// queue without a lock must not be used while a call to such an engine runs.
    pub unsafe fn from_raw(
        physical: PhysicalDevice,
        device: u64,
        create_info: *const c_void,
        queue: HostQueue,
        compute_queue: Option<HostQueue>,
    ) -> Self {
        // SAFETY: the caller says that it made a device, so it is valid with all that it points to.
        let enabled = unsafe { Features::enabled_by(&*create_info.cast()) };
        let queues = [queue].into_iter().chain(compute_queue).collect();
        Self { physical, raw: Handle::from_raw(device), enabled, queues }
    }

    /// What can be done with the features and queues that the program has turned on.
    pub(crate) fn examine(&self, options: &DeviceOptions) -> Result<(Instance, Candidate)> {
        let instance = self.physical.borrow_instance();
        let used = if options.async_compute { self.queues.len() } else { 1 };
        let families: Vec<_> = self.queues[..used].iter().map(|queue| queue.family).collect();
        let given = Some((&self.enabled, &families[..]));
        let found = survey::examine(&instance.raw, self.physical.raw, options, given, None)?;
        Ok((instance, fit(found, "was opened without")?))
    }
}

impl std::fmt::Debug for HostDevice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HostDevice").field("raw", &self.raw).finish_non_exhaustive()
    }
}

/// One of the program's images, for a frame to fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostImage {
    pub(crate) raw: vk::Image,
    pub(crate) desc: ImageDesc,
    pub(crate) layout: vk::ImageLayout,
}

impl HostImage {
    /// From a `VkImage`, its `VkFormat` and size, and the `VkImageLayout` to leave it in. Its first
    /// level and layer are replaced, whatever layout they are in.
    ///
    /// # Safety
    /// The image must be of the engine's device, with optimal tiling, one sample and
    /// `VK_IMAGE_USAGE_TRANSFER_DST_BIT`, and must allow `layout`. It must live, and be left alone,
    /// from the frame's wait until its signal.
    pub unsafe fn from_raw(image: u64, format: i32, size: [u32; 3], layout: i32) -> Self {
        let desc = ImageDesc { format: vk::Format::from_raw(format), size, mip_levels: 1 };
        Self { raw: Handle::from_raw(image), desc, layout: vk::ImageLayout::from_raw(layout) }
    }

    #[doc(hidden)]
    pub fn desc(&self) -> ImageDesc {
        self.desc
    }
}

/// A value of one of the program's timeline semaphores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimelinePoint {
    semaphore: vk::Semaphore,
    value: u64,
}

impl TimelinePoint {
    /// From a `VkSemaphore` and a value. A binary semaphore will do too, and ignores the value.
    ///
    /// # Safety
    /// The semaphore must be of the engine's device and outlive the frame, and Vulkan must allow the
    /// wait or the signal.
    pub unsafe fn from_raw(semaphore: u64, value: u64) -> Self {
        Self { semaphore: Handle::from_raw(semaphore), value }
    }

    #[doc(hidden)]
    pub fn raw(&self) -> (vk::Semaphore, u64) {
        (self.semaphore, self.value)
    }
}
