//! Stands in for the added family's queue, and sends its work to the first real one.

use std::ffi::CStr;
use std::mem::transmute_copy;
use std::sync::Mutex;

use ash::vk::{self, Handle};

use crate::instance::INSTANCES;
use crate::loader::{Registry, dispatch_key, erase, take_link};

const REAL_FAMILY: u32 = 0;

pub static DEVICES: Registry<Device> = Registry::new();

pub struct Device {
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    below: ash::Device,
    added_family: Option<u32>,
    /// The object behind the added queue's handle: a dispatch key and nothing else.
    added_queue: Box<usize>,
    /// The application synchronizes each queue by itself, but here two are one.
    real_queue_in_use: Mutex<()>,
}

impl Device {
    fn added_queue(&self) -> vk::Queue {
        vk::Queue::from_raw(&raw const *self.added_queue as u64)
    }

    fn real_family(&self, family: u32) -> u32 {
        if Some(family) == self.added_family { REAL_FAMILY } else { family }
    }

    fn real_queue(&self, queue: vk::Queue) -> vk::Queue {
        if queue != self.added_queue() {
            return queue;
        }
        // SAFETY: `create` asks for this queue whenever the added one is asked for. The loader may
        // not have seen it yet, so it gets its dispatch key here, as layers must do.
        unsafe {
            let real = self.below.get_device_queue(REAL_FAMILY, 0);
            if dispatch_key(real) != *self.added_queue {
                *(real.as_raw() as *mut usize) = *self.added_queue;
            }
            real
        }
    }

    /// The next layer's command. `F` must be the type of the first of `names` that it has.
    unsafe fn command<F>(&self, names: &[&CStr]) -> F {
        // SAFETY: the device is live, and the caller vouches for the type.
        unsafe {
            let find = |name: &&CStr| (self.get_proc_addr)(self.below.handle(), name.as_ptr());
            transmute_copy(&names.iter().find_map(find).expect("only existing commands are hooked"))
        }
    }
}

/// Defines hooks that pass a queue's command on to the real queue, and a function that finds them.
macro_rules! queue_commands {
    ($($hook:ident [$($name:literal),+] ($($argument:ident: $type:ty),*) -> $result:ty;)+) => {
        $(unsafe extern "system" fn $hook(queue: vk::Queue, $($argument: $type),*) -> $result {
            // SAFETY: the signature is that of the command, and so are the arguments.
            unsafe {
                let device = DEVICES.get(queue);
                let command: unsafe extern "system" fn(vk::Queue, $($type),*) -> $result =
                    device.command(&[$($name),+]);
                let _exclusive = device.real_queue_in_use.lock().unwrap();
                command(device.real_queue(queue), $($argument),*)
            }
        })+

        fn queue_hook(command: &[u8]) -> vk::PFN_vkVoidFunction {
            $(if [$($name.to_bytes()),+].contains(&command) {
                return erase($hook as _);
            })+
            None
        }
    };
}

/// Structures that are passed on unread.
type Opaque = *const std::ffi::c_void;

queue_commands! {
    submit [c"vkQueueSubmit"] (count: u32, infos: Opaque, fence: vk::Fence) -> vk::Result;
    submit2 [c"vkQueueSubmit2", c"vkQueueSubmit2KHR"]
        (count: u32, infos: Opaque, fence: vk::Fence) -> vk::Result;
    wait_idle [c"vkQueueWaitIdle"] () -> vk::Result;
    present [c"vkQueuePresentKHR"] (info: Opaque) -> vk::Result;
    begin_label [c"vkQueueBeginDebugUtilsLabelEXT"] (label: Opaque) -> ();
    insert_label [c"vkQueueInsertDebugUtilsLabelEXT"] (label: Opaque) -> ();
    end_label [c"vkQueueEndDebugUtilsLabelEXT"] () -> ();
}

pub fn hook(command: &[u8]) -> vk::PFN_vkVoidFunction {
    match command {
        b"vkDestroyDevice" => erase(destroy as _),
        b"vkGetDeviceQueue" => erase(get_queue as _),
        b"vkGetDeviceQueue2" => erase(get_queue2 as _),
        b"vkCreateCommandPool" => erase(create_command_pool as _),
        b"vkSetDebugUtilsObjectNameEXT" => erase(set_object_name as _),
        _ => queue_hook(command),
    }
}

pub unsafe extern "system" fn create(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    handle: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the arguments are those of `vkCreateDevice`, from the loader.
    unsafe {
        let link = take_link(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        let Some(get_proc_addr) = link.and_then(|link| link.get_device_proc_addr) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let instance = INSTANCES.get(physical);
        let added_family = instance.added_family(physical).map(|(index, _)| index);

        let count = info.queue_create_info_count as usize;
        let (added, mut queues): (Vec<vk::DeviceQueueCreateInfo<'_>>, Vec<_>) =
            std::slice::from_raw_parts(info.p_queue_create_infos, count)
                .iter()
                .partition(|queue| Some(queue.queue_family_index) == added_family);
        if queues.iter().all(|queue| queue.queue_family_index != REAL_FAMILY) {
            queues.extend(added.iter().map(|queue| queue.queue_family_index(REAL_FAMILY)));
        }

        let info = info.queue_create_infos(&queues);
        let result = (instance.below.fp_v1_0().create_device)(physical, &info, allocator, handle);
        if result == vk::Result::SUCCESS {
            let handle = *handle;
            let load = |name: &CStr| transmute_copy(&get_proc_addr(handle, name.as_ptr()));
            let device = Device {
                get_proc_addr,
                below: ash::Device::load_with(load, handle),
                added_family,
                added_queue: Box::new(dispatch_key(handle)),
                real_queue_in_use: Mutex::new(()),
            };
            DEVICES.insert(handle, device);
        }
        result
    }
}

unsafe extern "system" fn destroy(
    handle: vk::Device,
    allocator: Option<&vk::AllocationCallbacks<'_>>,
) {
    // SAFETY: the arguments are those of `vkDestroyDevice`; the loader filters out null.
    unsafe {
        if let Some(device) = DEVICES.remove(handle) {
            device.below.destroy_device(allocator);
        }
    }
}

unsafe extern "system" fn get_queue(
    handle: vk::Device,
    family: u32,
    index: u32,
    queue: *mut vk::Queue,
) {
    // SAFETY: the arguments are those of `vkGetDeviceQueue`.
    unsafe {
        let device = DEVICES.get(handle);
        *queue = if Some(family) == device.added_family {
            device.added_queue()
        } else {
            device.below.get_device_queue(family, index)
        };
    }
}

unsafe extern "system" fn get_queue2(
    handle: vk::Device,
    info: &vk::DeviceQueueInfo2<'_>,
    queue: *mut vk::Queue,
) {
    // SAFETY: the arguments are those of `vkGetDeviceQueue2`.
    unsafe {
        let device = DEVICES.get(handle);
        *queue = if Some(info.queue_family_index) == device.added_family {
            device.added_queue()
        } else {
            device.below.get_device_queue2(info)
        };
    }
}

unsafe extern "system" fn create_command_pool(
    handle: vk::Device,
    info: &vk::CommandPoolCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    pool: *mut vk::CommandPool,
) -> vk::Result {
    // SAFETY: the arguments are those of `vkCreateCommandPool`.
    unsafe {
        let device = DEVICES.get(handle);
        let info = info.queue_family_index(device.real_family(info.queue_family_index));
        (device.below.fp_v1_0().create_command_pool)(handle, &info, allocator, pool)
    }
}

/// The driver would write the name into the added queue, which is not one of its objects.
unsafe extern "system" fn set_object_name(
    handle: vk::Device,
    info: &vk::DebugUtilsObjectNameInfoEXT<'_>,
) -> vk::Result {
    // SAFETY: the arguments are those of `vkSetDebugUtilsObjectNameEXT`.
    unsafe {
        let device = DEVICES.get(handle);
        if info.object_type == vk::ObjectType::QUEUE
            && info.object_handle == device.added_queue().as_raw()
        {
            return vk::Result::SUCCESS;
        }
        let command: vk::PFN_vkSetDebugUtilsObjectNameEXT =
            device.command(&[c"vkSetDebugUtilsObjectNameEXT"]);
        command(handle, info)
    }
}
