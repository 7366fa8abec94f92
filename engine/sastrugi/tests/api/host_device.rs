//! A program's own Vulkan device, under validation, with two queues.
#![allow(clippy::undocumented_unsafe_blocks, reason = "plain Vulkan, which validation checks")]

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ash::vk::{self, Handle};
use sastrugi::host::{self, HostDevice, HostImage, HostQueue, PhysicalDevice, TimelinePoint};

pub struct Host {
    _entry: ash::Entry,
    instance: ash::Instance,
    debug: (ash::ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT),
    device: ash::Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    timeline: vk::Semaphore,
    images: Vec<(vk::Image, vk::DeviceMemory)>,
    messages: Arc<Mutex<Vec<String>>>,
    pub shared: HostDevice,
    /// How often Sastrugi has taken the queue's lock.
    pub locks: Arc<AtomicUsize>,
}

pub struct Image {
    raw: vk::Image,
    is_depth: bool,
    size: [u32; 3],
    pub target: HostImage,
}

unsafe extern "system" fn note(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    messages: *mut c_void,
) -> vk::Bool32 {
    unsafe {
        let text = (*data).message_as_c_str().unwrap().to_string_lossy();
        (*messages.cast::<Mutex<Vec<String>>>()).lock().unwrap().push(text.into());
    }
    vk::FALSE
}

impl Host {
    /// Unless it `obeys`, it makes its device without the features that Sastrugi asks for.
    pub fn new(obeys: bool) -> Self {
        unsafe {
            let entry = ash::Entry::load().unwrap();
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let layers = [c"VK_LAYER_KHRONOS_validation", c"VK_LAYER_SASTRUGI_two_queues"];
            let layers = layers.map(|name| name.as_ptr());
            let extensions = [ash::ext::debug_utils::NAME, ash::ext::validation_features::NAME];
            let extensions = extensions.map(|name| name.as_ptr());
            let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
            let mut checks =
                vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
            let info = vk::InstanceCreateInfo::default()
                .application_info(&application)
                .enabled_layer_names(&layers)
                .enabled_extension_names(&extensions)
                .push_next(&mut checks);
            let instance = entry.create_instance(&info, None).unwrap();

            use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
            let messages = Arc::<Mutex<Vec<String>>>::default();
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(Severity::WARNING | Severity::ERROR)
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                .pfn_user_callback(Some(note))
                .user_data(Arc::as_ptr(&messages).cast_mut().cast());
            let debug = ash::ext::debug_utils::Instance::new(&entry, &instance);
            let messenger = debug.create_debug_utils_messenger(&info, None).unwrap();

            let get_proc = entry.static_fn().get_instance_proc_addr as *const c_void;
            let fit = instance.enumerate_physical_devices().unwrap().into_iter().find_map(|raw| {
                let wrapped =
                    PhysicalDevice::from_raw(get_proc, instance.handle().as_raw(), raw.as_raw());
                Some((raw, wrapped, host::requirements(&wrapped).ok()?))
            });
            let (raw, physical, mut needs) = fit.unwrap();
            let families = [needs.queue_family(), needs.compute_queue_family().unwrap()];
            let queues = families.map(|family| {
                vk::DeviceQueueCreateInfo::default()
                    .queue_family_index(family)
                    .queue_priorities(&[1.0])
            });
            let extensions: Vec<_> = needs.extensions().iter().map(|name| name.as_ptr()).collect();
            let mut info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions);
            let mut least = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
            info.p_next = if obeys { needs.features() } else { (&raw mut least).cast() };
            let device = instance.create_device(raw, &info, None).unwrap();

            let queues = families.map(|family| device.get_device_queue(family, 0));
            let [main, compute] =
                [0, 1].map(|at| HostQueue::new(families[at], queues[at].as_raw()));
            let locks = Arc::<AtomicUsize>::default();
            let counted = locks.clone();
            let main = main.with_lock(move |work| {
                counted.fetch_add(1, Ordering::Relaxed);
                work();
            });
            let (handle, info) = (device.handle().as_raw(), (&raw const info).cast());
            let shared = HostDevice::from_raw(physical, handle, info, main, Some(compute));

            let info = vk::CommandPoolCreateInfo::default().queue_family_index(families[0]);
            let pool = device.create_command_pool(&info, None).unwrap();
            let mut kind =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
            let timeline = device.create_semaphore(&info, None).unwrap();
            let (debug, queue, images) = ((debug, messenger), queues[0], Vec::new());
            Self {
                _entry: entry,
                instance,
                debug,
                device,
                queue,
                pool,
                timeline,
                images,
                messages,
                shared,
                locks,
            }
        }
    }

    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> vk::DeviceMemory {
        unsafe {
            let physical = self.instance.enumerate_physical_devices().unwrap()[0];
            let types = self.instance.get_physical_device_memory_properties(physical).memory_types;
            let fits = |&at: &u32| {
                needs.memory_type_bits >> at & 1 != 0
                    && types[at as usize].property_flags.contains(flags)
            };
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
            self.device
                .allocate_memory(&info.memory_type_index((0..32).find(fits).unwrap()), None)
                .unwrap()
        }
    }

    pub fn image(&mut self, format: vk::Format, size: [u32; 3]) -> Image {
        let [width, height, depth] = size;
        let info = vk::ImageCreateInfo::default()
            .image_type(if depth > 1 { vk::ImageType::TYPE_3D } else { vk::ImageType::TYPE_2D })
            .format(format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::TRANSFER_SRC);
        unsafe {
            let raw = self.device.create_image(&info, None).unwrap();
            let memory =
                self.allocate(self.device.get_image_memory_requirements(raw), Default::default());
            self.device.bind_image_memory(raw, memory, 0).unwrap();
            self.images.push((raw, memory));
            let layout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL.as_raw();
            let target = HostImage::from_raw(raw.as_raw(), format.as_raw(), size, layout);
            Image { raw, is_depth: format == vk::Format::D32_SFLOAT, size, target }
        }
    }

    pub fn point(&self, value: u64) -> Option<TimelinePoint> {
        Some(unsafe { TimelinePoint::from_raw(self.timeline.as_raw(), value) })
    }

    pub fn signal(&self, value: u64) {
        let info = vk::SemaphoreSignalInfo::default().semaphore(self.timeline).value(value);
        unsafe { self.device.signal_semaphore(&info) }.unwrap();
    }

    pub fn reaches(&self, value: u64, seconds: u64) -> bool {
        let (semaphores, values) = ([self.timeline], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        unsafe { self.device.wait_semaphores(&info, seconds * 1_000_000_000) }.is_ok()
    }

    /// An image's texels, ordered after the frame by nothing but the timeline's value.
    pub fn read<T: bytemuck::Pod>(&self, image: &Image, after: u64) -> Vec<T> {
        let (device, [width, height, depth]) = (&self.device, image.size);
        let count = (width * height * depth) as usize;
        unsafe {
            let info = vk::BufferCreateInfo::default().usage(vk::BufferUsageFlags::TRANSFER_DST);
            let buffer =
                device.create_buffer(&info.size((count * size_of::<T>()) as u64), None).unwrap();
            let visible =
                vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let memory = self.allocate(device.get_buffer_memory_requirements(buffer), visible);
            device.bind_buffer_memory(buffer, memory, 0).unwrap();

            let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool);
            let commands = device.allocate_command_buffers(&info.command_buffer_count(1)).unwrap();
            device.begin_command_buffer(commands[0], &Default::default()).unwrap();
            let aspect = if image.is_depth {
                vk::ImageAspectFlags::DEPTH
            } else {
                vk::ImageAspectFlags::COLOR
            };
            let copy = vk::BufferImageCopy::default()
                .image_subresource(
                    vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(1),
                )
                .image_extent(vk::Extent3D { width, height, depth });
            let layout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
            device.cmd_copy_image_to_buffer(commands[0], image.raw, layout, buffer, &[copy]);
            let (transfer, host) = (vk::PipelineStageFlags::TRANSFER, vk::PipelineStageFlags::HOST);
            let to_host = vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ);
            device.cmd_pipeline_barrier(
                commands[0],
                transfer,
                host,
                Default::default(),
                &[to_host],
                &[],
                &[],
            );
            device.end_command_buffer(commands[0]).unwrap();

            let (semaphores, values, stages) = ([self.timeline], [after], [transfer]);
            let mut values =
                vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&values);
            let info =
                vk::SubmitInfo::default().wait_semaphores(&semaphores).wait_dst_stage_mask(&stages);
            let info = info.command_buffers(&commands).push_next(&mut values);
            device.queue_submit(self.queue, &[info], vk::Fence::null()).unwrap();
            device.queue_wait_idle(self.queue).unwrap();
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap();
            let texels = std::slice::from_raw_parts(mapped.cast::<T>(), count).to_vec();
            device.destroy_buffer(buffer, None);
            device.free_memory(memory, None);
            texels
        }
    }

    /// All that validation said, about objects that were leaked or destroyed twice too.
    pub fn close(self) -> Vec<String> {
        unsafe {
            for (image, memory) in self.images {
                self.device.destroy_image(image, None);
                self.device.free_memory(memory, None);
            }
            self.device.destroy_semaphore(self.timeline, None);
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_device(None);
            self.debug.0.destroy_debug_utils_messenger(self.debug.1, None);
            self.instance.destroy_instance(None);
        }
        self.messages.lock().unwrap().clone()
    }
}
