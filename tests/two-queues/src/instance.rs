//! Reports the added family.

use ash::vk;

use crate::loader::{Registry, erase, take_link};

pub static INSTANCES: Registry<Instance> = Registry::new();

/// The layers and driver below.
pub struct Instance {
    pub get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub below: ash::Instance,
}

impl Instance {
    /// The index and properties of the family to add, unless the device has such a one.
    pub unsafe fn added_family(
        &self,
        device: vk::PhysicalDevice,
    ) -> Option<(u32, vk::QueueFamilyProperties)> {
        // SAFETY: the caller passes a physical device of this instance.
        let real = unsafe { self.below.get_physical_device_queue_family_properties(device) };
        let work = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        if real.iter().any(|family| family.queue_flags & work == vk::QueueFlags::COMPUTE) {
            return None;
        }
        let flags = vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER;
        Some((real.len() as u32, real.first()?.queue_flags(flags).queue_count(1)))
    }
}

pub fn hook(command: &[u8]) -> vk::PFN_vkVoidFunction {
    match command {
        b"vkDestroyInstance" => erase(destroy as _),
        b"vkGetPhysicalDeviceQueueFamilyProperties" => erase(get_families as _),
        b"vkGetPhysicalDeviceQueueFamilyProperties2"
        | b"vkGetPhysicalDeviceQueueFamilyProperties2KHR" => erase(get_families2 as _),
        _ => None,
    }
}

pub unsafe extern "system" fn create(
    info: &vk::InstanceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    handle: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the arguments are those of `vkCreateInstance`, from the loader.
    unsafe {
        let Some(link) = take_link(info.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO)
        else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let get_proc_addr = link.get_instance_proc_addr;
        let create = get_proc_addr(vk::Instance::null(), c"vkCreateInstance".as_ptr());
        let create =
            std::mem::transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCreateInstance>(create);
        let result = create(info, allocator, handle);
        if result == vk::Result::SUCCESS {
            let entry = ash::StaticFn { get_instance_proc_addr: get_proc_addr };
            let below = ash::Instance::load(&entry, *handle);
            INSTANCES.insert(*handle, Instance { get_proc_addr, below });
        }
        result
    }
}

unsafe extern "system" fn destroy(
    handle: vk::Instance,
    allocator: Option<&vk::AllocationCallbacks<'_>>,
) {
    // SAFETY: the arguments are those of `vkDestroyInstance`; the loader filters out null.
    unsafe {
        if let Some(instance) = INSTANCES.remove(handle) {
            instance.below.destroy_instance(allocator);
        }
    }
}

/// Answers a family query: `query` lists the real ones, and `store` fills in the added one.
unsafe fn list_families<T>(
    device: vk::PhysicalDevice,
    count: &mut u32,
    families: *mut T,
    query: impl FnOnce(&ash::Instance, &mut u32),
    store: impl FnOnce(&mut T, vk::QueueFamilyProperties),
) {
    let capacity = *count;
    // SAFETY: the device is live, and `families` is null or holds `capacity` elements.
    unsafe {
        let instance = INSTANCES.get(device);
        query(&instance.below, count);
        match instance.added_family(device) {
            Some(_) if families.is_null() => *count += 1,
            Some((index, properties)) if index < capacity => {
                store(&mut *families.add(index as usize), properties);
                *count += 1;
            }
            _ => {}
        }
    }
}

unsafe extern "system" fn get_families(
    device: vk::PhysicalDevice,
    count: &mut u32,
    families: *mut vk::QueueFamilyProperties,
) {
    // SAFETY: the arguments are those of the command.
    unsafe {
        let query = |below: &ash::Instance, count: &mut u32| {
            (below.fp_v1_0().get_physical_device_queue_family_properties)(device, count, families);
        };
        list_families(device, count, families, query, |slot, added| *slot = added);
    }
}

unsafe extern "system" fn get_families2(
    device: vk::PhysicalDevice,
    count: &mut u32,
    families: *mut vk::QueueFamilyProperties2<'_>,
) {
    // SAFETY: the arguments are those of the command.
    unsafe {
        let query = |below: &ash::Instance, count: &mut u32| {
            (below.fp_v1_1().get_physical_device_queue_family_properties2)(device, count, families);
        };
        list_families(device, count, families, query, |slot, added| {
            slot.queue_family_properties = added;
        });
    }
}
