//! Drawing on the program's own device. Vulkan's types are spelled as plain ones, so that the header
//! needs no other.

use std::ffi::{c_char, c_void};

use sastrugi::Result;
use sastrugi::host::{
    self, HostDevice, HostImage, HostQueue, PhysicalDevice, Targets, TimelinePoint,
};

use crate::engine::SastrugiEngine;
use crate::frame::SastrugiFrameDesc;
use crate::pointers::*;
use crate::scene::SastrugiScene;
use crate::status::{SastrugiBool, SastrugiStatus, inside, keep};
use crate::view::SastrugiViewId;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiVulkanQueue {
    /// A VkQueue.
    pub queue: *mut c_void,
    pub family: u32,
    /// Called around each use of the queue, on the thread that is calling the engine. Both may be
    /// null if no other thread uses the queue meanwhile.
    pub lock: Option<unsafe extern "C" fn(user: *mut c_void)>,
    pub unlock: Option<unsafe extern "C" fn(user: *mut c_void)>,
    pub user: *mut c_void,
}

impl SastrugiVulkanQueue {
    unsafe fn queue(self) -> Result<HostQueue> {
        let queue = HostQueue::new(self.family, dispatchable(self.queue, "queue")?);
        let user = User::new(self.user);
        match (self.lock, self.unlock) {
            (None, None) => Ok(queue),
            (Some(lock), Some(unlock)) => Ok(queue.with_lock(move |work| {
                inside(|| lock(user.get()));
                work();
                inside(|| unlock(user.get()));
            })),
            (None, _) => Err(missing("lock")),
            (_, None) => Err(missing("unlock")),
        }
    }
}

/// The program's own Vulkan objects, which must outlive the engine.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiVulkanDesc {
    pub struct_size: usize,
    /// Its vkGetInstanceProcAddr, cast.
    pub get_instance_proc_addr: Option<unsafe extern "C" fn()>,
    /// A VkInstance for Vulkan 1.2 or later. It needs no extensions.
    pub instance: *mut c_void,
    /// A VkPhysicalDevice.
    pub physical_device: *mut c_void,
    /// A VkDevice.
    pub device: *mut c_void,
    /// The VkDeviceCreateInfo that made it, which says what is turned on.
    pub device_create_info: *const c_void,
    /// A queue for graphics and compute.
    pub queue: SastrugiVulkanQueue,
    /// A queue of a compute-only family, or null.
    pub compute_queue: SastrugiVulkanQueue,
}

fn dispatchable(handle: *mut c_void, name: &str) -> Result<u64> {
    check(handle, name).map(|()| handle.expose_provenance() as u64)
}

impl SastrugiVulkanDesc {
    unsafe fn physical_device(self) -> Result<PhysicalDevice> {
        Ok(PhysicalDevice::from_raw(
            self.get_instance_proc_addr.ok_or_else(|| missing("get_instance_proc_addr"))?
                as *const c_void,
            dispatchable(self.instance, "instance")?,
            dispatchable(self.physical_device, "physical_device")?,
        ))
    }

    pub(crate) unsafe fn device(self) -> Result<HostDevice> {
        let physical = self.physical_device()?;
        check(self.device_create_info.cast::<usize>(), "device_create_info")?;
        let has_compute_queue = !self.compute_queue.queue.is_null();
        Ok(HostDevice::from_raw(
            physical,
            dispatchable(self.device, "device")?,
            self.device_create_info,
            self.queue.queue()?,
            has_compute_queue.then(|| self.compute_queue.queue()).transpose()?,
        ))
    }
}

/// What to turn on when making a device. What it points to lasts for ever, so that the device's
/// VkDeviceCreateInfo stays whole until an engine has read it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiVulkanRequirements {
    pub struct_size: usize,
    /// The device extensions that Sastrugi needs, and those that it would use.
    pub extensions: *const *const c_char,
    pub extension_count: usize,
    /// A VkPhysicalDeviceFeatures2 with its chain, for VkDeviceCreateInfo::pNext. The chain holds
    /// the features of Vulkan 1.1, 1.2 and the extensions. Turn on more, or add to it, as you like.
    pub features: *mut c_void,
    /// A family for graphics and compute. Any other such family will do too.
    pub queue_family: u32,
    /// Whether there is a compute-only family. With a queue of it, fog overlaps the rest of a frame.
    pub has_compute_queue_family: SastrugiBool,
    pub compute_queue_family: u32,
}

/// An image with optimal tiling, one sample and VK_IMAGE_USAGE_TRANSFER_DST_BIT. Its first level
/// and layer are replaced, whatever layout they are in.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiVulkanImage {
    /// A VkImage, or 0 for none.
    pub image: u64,
    /// Its VkFormat.
    pub format: i32,
    /// The VkImageLayout to leave it in.
    pub layout: i32,
    /// Width, height and depth.
    pub size: [u32; 3],
}

/// A timeline semaphore's value. A binary semaphore will do too.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiVulkanPoint {
    /// A VkSemaphore, or 0 for none.
    pub semaphore: u64,
    pub value: u64,
}

/// The images that a frame fills, top row first. All but `fog` have the frame's size.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiTargetsDesc {
    pub struct_size: usize,
    /// For a display. R8G8B8A8 or B8G8R8A8, as UNORM or SRGB: the bytes are sRGB either way.
    pub srgb: SastrugiVulkanImage,
    /// Radiance times the setting `exposure`, before bloom and tone mapping. R16G16B16A16_SFLOAT,
    /// R32G32B32A32_SFLOAT or B10G11R11_UFLOAT_PACK32.
    pub linear: SastrugiVulkanImage,
    /// Device depth, as the camera's `clip_from_view` maps it. D32_SFLOAT or R32_SFLOAT.
    pub depth: SastrugiVulkanImage,
    /// The pixels by which each point has moved since the last frame, to the right and down,
    /// without jitter. R16G16_SFLOAT.
    pub motion: SastrugiVulkanImage,
    /// As SastrugiFogGrid describes. R16G16B16A16_SFLOAT, 3D.
    pub fog: SastrugiVulkanImage,
    /// Waited for before any of the images is touched. Submit its signal first, since a call
    /// may wait for this frame.
    pub wait: SastrugiVulkanPoint,
    /// Signalled when the images are filled and in their layouts, unless the frame is refused.
    pub signal: SastrugiVulkanPoint,
}

/// For a point at `pixel`, `depth` metres along the view axis, sample the fog's image with a linear
/// filter and clamped edges at `uv = pixel * uv_per_pixel` and
/// `w = log2(depth * depth_scale + 1) * w_scale + w_bias`. Then `color = color * fog.a + fog.rgb`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiFogGrid {
    pub struct_size: usize,
    /// In texels.
    pub size: [u32; 3],
    pub uv_per_pixel: [f32; 2],
    pub depth_scale: f32,
    pub w_scale: f32,
    pub w_bias: f32,
}
growable!(SastrugiVulkanDesc, SastrugiVulkanRequirements, SastrugiTargetsDesc, SastrugiFogGrid);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_vulkan_desc_init(
    desc: *mut SastrugiVulkanDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_targets_desc_init(
    desc: *mut SastrugiTargetsDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// What Sastrugi needs of the physical device in `desc`, whose later fields are not read. It fails
/// with what the device lacks if that is unfit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_vulkan_get_requirements(
    desc: *const SastrugiVulkanDesc,
    out: *mut SastrugiVulkanRequirements,
) -> SastrugiStatus {
    fill(out, || {
        let mut needs = host::requirements(&read(desc)?.physical_device()?)?;
        let extensions: Vec<_> = needs.extensions().iter().map(|name| name.as_ptr()).collect();
        let described = SastrugiVulkanRequirements {
            struct_size: 0,
            extensions: extensions.as_ptr(),
            extension_count: extensions.len(),
            features: needs.features(),
            queue_family: needs.queue_family(),
            has_compute_queue_family: needs.compute_queue_family().is_some().into(),
            compute_queue_family: needs.compute_queue_family().unwrap_or(0),
        };
        keep((needs, extensions));
        Ok(described)
    })
}

/// The fog's grid for frames of this size, under the engine's present settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_get_fog_grid(
    engine: SastrugiEngine,
    width: u32,
    height: u32,
    out: *mut SastrugiFogGrid,
) -> SastrugiStatus {
    fill(out, || {
        let host::FogGrid { size, uv_per_pixel, depth_scale, w_scale, w_bias, .. } =
            engine.edit(|engine| engine.fog_grid([width, height]))?;
        Ok(SastrugiFogGrid { struct_size: 0, size, uv_per_pixel, depth_scale, w_scale, w_bias })
    })
}

/// As sastrugi_engine_submit, and fills the program's images on the device. They must live, and be
/// left alone, from the wait until the signal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_submit_to(
    engine: SastrugiEngine,
    scene: SastrugiScene,
    desc: *const SastrugiFrameDesc,
    targets: *const SastrugiTargetsDesc,
    out: *mut u64,
) -> SastrugiStatus {
    give(out, || {
        let targets = read(targets)?.targets();
        engine.submit(scene, desc, |engine, scene, options| {
            engine.declare_for_targets(scene, options, &targets, &[])
        })
    })
}

/// The same, with targets also for `count` views that have an image of their own: `view_targets`
/// points to each one's. Only the wait and the signal of `targets` count, and it may hold no image.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_submit_views_to(
    engine: SastrugiEngine,
    scene: SastrugiScene,
    desc: *const SastrugiFrameDesc,
    targets: *const SastrugiTargetsDesc,
    views: *const SastrugiViewId,
    view_targets: *const *const SastrugiTargetsDesc,
    count: usize,
    out: *mut u64,
) -> SastrugiStatus {
    give(out, || {
        let pairs =
            slice(views, count, "views")?.iter().zip(slice(view_targets, count, "view_targets")?);
        let of_views = pairs.map(|(&view, &given)| Ok((view.into(), read(given)?.targets())));
        let (targets, of_views) =
            (read(targets)?.targets(), of_views.collect::<sastrugi::Result<Vec<_>>>()?);
        engine.submit(scene, desc, |engine, scene, options| {
            engine.declare_for_targets(scene, options, &targets, &of_views)
        })
    })
}

impl SastrugiTargetsDesc {
    unsafe fn targets(self) -> Targets {
        let image = |SastrugiVulkanImage { image, format, layout, size }| {
            (image != 0).then(|| HostImage::from_raw(image, format, size, layout))
        };
        let point = |SastrugiVulkanPoint { semaphore, value }| {
            (semaphore != 0).then(|| TimelinePoint::from_raw(semaphore, value))
        };
        let mut targets = Targets::default();
        targets.srgb = image(self.srgb);
        targets.linear = image(self.linear);
        targets.depth = image(self.depth);
        targets.motion = image(self.motion);
        targets.fog = image(self.fog);
        (targets.wait, targets.signal) = (point(self.wait), point(self.signal));
        targets
    }
}
