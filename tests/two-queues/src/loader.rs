//! The loader's side of a layer, as `vk_layer.h` declares it, and state per instance or device.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, RwLock};

use ash::vk::{self, Handle};

pub const INTERFACE_VERSION: u32 = 2;

/// `VkNegotiateLayerInterface`.
#[repr(C)]
pub struct Interface {
    structure_type: u32,
    next: *mut c_void,
    pub version: u32,
    pub get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    pub get_physical_device_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
}

/// `VkLayerDeviceLink`. A `VkLayerInstanceLink` is the same but for its last member.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Link {
    next: *const Link,
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// The start of `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LayerCreateInfo {
    structure_type: vk::StructureType,
    next: *mut LayerCreateInfo,
    function: u32,
    link: *const Link,
}

/// Takes the link to the next layer from a create info's chain, leaving the one after it there.
///
/// # Safety
///
/// `chain` must be the `pNext` that the loader passed to `vkCreateInstance` or `vkCreateDevice`.
pub unsafe fn take_link(chain: *const c_void, structure_type: vk::StructureType) -> Option<Link> {
    const LINK_INFO: u32 = 0;
    let mut info = chain.cast::<LayerCreateInfo>().cast_mut();
    // SAFETY: every structure starts with a type and a pointer, and the rest is read only where the
    // type matches. The loader's structures are there for layers to write.
    unsafe {
        while !info.is_null() {
            if (*info).structure_type == structure_type && (*info).function == LINK_INFO {
                let link = *(*info).link;
                (*info).link = link.next;
                return Some(link);
            }
            info = (*info).next;
        }
    }
    None
}

/// The loader's dispatch table, which an instance or a device shares with all its children.
///
/// # Safety
///
/// `handle` must be a live dispatchable handle.
pub unsafe fn dispatch_key(handle: impl Handle) -> usize {
    // SAFETY: the loader keeps this pointer in the first word of every dispatchable object.
    unsafe { *(handle.as_raw() as *const usize) }
}

/// Turns a command's address into the type that `vkGet*ProcAddr` returns.
pub fn erase(command: *const ()) -> vk::PFN_vkVoidFunction {
    // SAFETY: the types have one layout, and the caller of the result restores its signature.
    unsafe { std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>(command) }
}

/// State by dispatch key. Every method needs a live dispatchable handle.
pub struct Registry<T>(RwLock<BTreeMap<usize, Arc<T>>>);

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(RwLock::new(BTreeMap::new()))
    }

    pub unsafe fn insert(&self, handle: impl Handle, state: T) {
        // SAFETY: the caller vouches for the handle.
        self.0.write().unwrap().insert(unsafe { dispatch_key(handle) }, Arc::new(state));
    }

    pub unsafe fn get(&self, handle: impl Handle) -> Arc<T> {
        // SAFETY: the caller vouches for the handle.
        self.0.read().unwrap()[&unsafe { dispatch_key(handle) }].clone()
    }

    pub unsafe fn remove(&self, handle: impl Handle) -> Option<Arc<T>> {
        // SAFETY: the caller vouches for the handle.
        self.0.write().unwrap().remove(&unsafe { dispatch_key(handle) })
    }
}
