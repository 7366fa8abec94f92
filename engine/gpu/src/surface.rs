//! A window as Vulkan knows it.

use std::sync::Arc;

use ash::{khr, vk};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use crate::instance::Instance;
use crate::{Error, Result};

/// A native window, such as winit's.
pub trait Window: HasDisplayHandle + HasWindowHandle + Send + Sync {}

impl<W: HasDisplayHandle + HasWindowHandle + Send + Sync> Window for W {}

/// It must be dropped before its instance, and after any swapchain of it.
pub(crate) struct Surface {
    pub functions: khr::surface::Instance,
    pub raw: vk::SurfaceKHR,
    _window: Arc<dyn Window>,
}

pub(crate) fn refusal(why: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("cannot draw to the window: {why}"))
}

impl Surface {
    pub fn new(instance: &Instance, window: Arc<dyn Window>) -> Result<Self> {
        let display = window.display_handle().map_err(refusal)?.as_raw();
        let handle = window.window_handle().map_err(refusal)?.as_raw();
        for &name in ash_window::enumerate_required_extensions(display).map_err(refusal)? {
            // SAFETY: ash-window gives static, terminated names.
            let name = unsafe { std::ffi::CStr::from_ptr(name) };
            if !instance.extensions.contains(&name) {
                return Err(refusal(format!("the driver lacks {}", name.to_string_lossy())));
            }
        }
        // SAFETY: the extensions are enabled, and the surface keeps the window alive.
        let raw = unsafe {
            ash_window::create_surface(&instance.entry, &instance.raw, display, handle, None)
        }?;
        let functions = khr::surface::Instance::new(&instance.entry, &instance.raw);
        Ok(Self { functions, raw, _window: window })
    }

    /// Whether a queue family of a device of the same instance can present to it.
    pub fn is_served_by(&self, device: vk::PhysicalDevice, family: u32) -> bool {
        // SAFETY: the surface and the device share the instance.
        unsafe { self.functions.get_physical_device_surface_support(device, family, self.raw) }
            .unwrap_or(false)
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: its owner has destroyed the swapchain, and still holds the instance.
        unsafe { self.functions.destroy_surface(self.raw, None) };
    }
}
