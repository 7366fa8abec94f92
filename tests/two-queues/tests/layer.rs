//! The added queue does real work, and validation above the layer treats it as a second queue.

use std::ffi::c_void;
use std::sync::Mutex;

use ash::vk;
use sastrugi_two_queues::LAYER_NAME;

unsafe extern "system" fn collect(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: `messages` is the list that `fill_on_both_queues` registered.
    unsafe {
        let id = (*data).message_id_name_as_c_str().unwrap_or_default().to_string_lossy();
        (*messages.cast::<Mutex<Vec<String>>>()).lock().unwrap().push(id.into_owned());
    }
    vk::FALSE
}

/// Fills a buffer with 1 on the graphics queue, then with 2 on the compute queue. Returns what it
/// holds in the end, and validation's messages.
fn fill_on_both_queues(wait_for_semaphore: bool) -> (u32, Vec<String>) {
    let messages = Mutex::new(Vec::new());
    // SAFETY: every object outlives its use and is destroyed once the queues are idle.
    let value = unsafe {
        let entry = ash::Entry::load().unwrap();
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr(), LAYER_NAME.as_ptr()];
        let extensions =
            [ash::ext::debug_utils::NAME.as_ptr(), ash::ext::validation_features::NAME.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions)
            .push_next(&mut checks);
        let instance = entry.create_instance(&info, None).expect("run under tools/dev");
        let debug = ash::ext::debug_utils::Instance::new(&entry, &instance);
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(collect))
            .user_data((&raw const messages).cast_mut().cast());
        let messenger = debug.create_debug_utils_messenger(&info, None).unwrap();

        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let work = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let reported = instance.get_physical_device_queue_family_properties(physical);
        let families = [work, vk::QueueFlags::COMPUTE].map(|flags| {
            reported.iter().position(|family| family.queue_flags & work == flags).unwrap() as u32
        });
        let queues = families.map(|family| {
            vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])
        });
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = instance.create_device(physical, &info, None).unwrap();

        let info = vk::BufferCreateInfo::default()
            .size(4)
            .usage(vk::BufferUsageFlags::TRANSFER_DST)
            .sharing_mode(vk::SharingMode::CONCURRENT)
            .queue_family_indices(&families);
        let buffer = device.create_buffer(&info, None).unwrap();
        let needs = device.get_buffer_memory_requirements(buffer);
        let mapped = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let types = instance.get_physical_device_memory_properties(physical).memory_types;
        let fits = |&index: &u32| {
            needs.memory_type_bits >> index & 1 == 1
                && types[index as usize].property_flags.contains(mapped)
        };
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index((0..32).find(fits).unwrap());
        let memory = device.allocate_memory(&info, None).unwrap();
        device.bind_buffer_memory(buffer, memory, 0).unwrap();

        let semaphore = [device.create_semaphore(&Default::default(), None).unwrap()];
        let stages = [vk::PipelineStageFlags::TRANSFER];
        let pools = [(families[0], 1), (families[1], 2)].map(|(family, value)| {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let pool = device.create_command_pool(&info, None).unwrap();
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info).unwrap();
            device.begin_command_buffer(commands[0], &Default::default()).unwrap();
            device.cmd_fill_buffer(commands[0], buffer, 0, 4, value);
            device.end_command_buffer(commands[0]).unwrap();
            let mut submit = vk::SubmitInfo::default().command_buffers(&commands);
            if value == 1 {
                submit = submit.signal_semaphores(&semaphore);
            } else if wait_for_semaphore {
                submit = submit.wait_semaphores(&semaphore).wait_dst_stage_mask(&stages);
            }
            let queue = device.get_device_queue(family, 0);
            let name = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(queue);
            ash::ext::debug_utils::Device::new(&instance, &device)
                .set_debug_utils_object_name(&name.object_name(c"queue"))
                .unwrap();
            device.queue_submit(queue, &[submit], vk::Fence::null()).unwrap();
            pool
        });
        for family in families {
            device.queue_wait_idle(device.get_device_queue(family, 0)).unwrap();
        }
        let value = *device.map_memory(memory, 0, 4, Default::default()).unwrap().cast::<u32>();

        pools.into_iter().for_each(|pool| device.destroy_command_pool(pool, None));
        device.destroy_semaphore(semaphore[0], None);
        device.destroy_buffer(buffer, None);
        device.free_memory(memory, None);
        device.destroy_device(None);
        debug.destroy_debug_utils_messenger(messenger, None);
        instance.destroy_instance(None);
        value
    };
    (value, messages.into_inner().unwrap())
}

#[test]
fn synchronized_work_runs_on_both_queues_without_a_message() {
    assert_eq!(fill_on_both_queues(true), (2, vec![]));
}

#[test]
fn validation_sees_a_missing_semaphore() {
    let (_, messages) = fill_on_both_queues(false);
    assert_eq!(messages, ["SYNC-HAZARD-WRITE-RACING-WRITE"]);
}
