//! A Vulkan layer for tests that gives a one-queue device a second, compute-only queue family.
//!
//! Work for the added queue runs on the first real queue. Enabled *after* the validation layer, so
//! that it lies below it, it lets validation see missing semaphores, unmatched ownership transfers
//! and graphics stages on the compute family. Work does not really overlap, so every signal must be
//! submitted before its wait. A device with a compute-only family of its own is left as it is.
//!
//! Barriers and sharing lists reach the driver with the added family's index, which lavapipe
//! ignores.

mod device;
mod instance;
mod loader;

use std::ffi::{CStr, c_char};

use ash::vk;

use crate::loader::erase;

/// The name to enable the layer by.
pub const LAYER_NAME: &CStr = c"VK_LAYER_SASTRUGI_two_queues";

/// Gives the loader the layer's entry points.
///
/// # Safety
///
/// `interface` must point to a `VkNegotiateLayerInterface`.
#[unsafe(export_name = "vkNegotiateLoaderLayerInterfaceVersion")]
unsafe extern "system" fn negotiate(interface: &mut loader::Interface) -> vk::Result {
    if interface.version < loader::INTERFACE_VERSION {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    }
    interface.version = loader::INTERFACE_VERSION;
    interface.get_instance_proc_addr = Some(get_instance_proc_addr);
    interface.get_device_proc_addr = Some(get_device_proc_addr);
    interface.get_physical_device_proc_addr = None;
    vk::Result::SUCCESS
}

unsafe extern "system" fn get_instance_proc_addr(
    handle: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a string, and a live instance for all but the global commands.
    unsafe {
        let command = CStr::from_ptr(name).to_bytes();
        match command {
            b"vkGetInstanceProcAddr" => erase(get_instance_proc_addr as _),
            b"vkGetDeviceProcAddr" => erase(get_device_proc_addr as _),
            b"vkCreateInstance" => erase(instance::create as _),
            b"vkCreateDevice" => erase(device::create as _),
            _ if handle == vk::Instance::null() => None,
            _ => {
                let below = (instance::INSTANCES.get(handle).get_proc_addr)(handle, name)?;
                instance::hook(command).or(device::hook(command)).or(Some(below))
            }
        }
    }
}

unsafe extern "system" fn get_device_proc_addr(
    handle: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a string and a live device.
    unsafe {
        let command = CStr::from_ptr(name).to_bytes();
        if command == b"vkGetDeviceProcAddr" {
            return erase(get_device_proc_addr as _);
        }
        let device = device::DEVICES.get(handle);
        let below = (device.get_proc_addr)(handle, name)?;
        device::hook(command).or(Some(below))
    }
}
