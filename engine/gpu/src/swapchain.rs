//! A window's swapchain, which follows the window's size by itself.

use std::sync::Arc;

use ash::{khr, vk};
use parking_lot::Mutex;

use crate::surface::{Surface, Window, refusal};
use crate::{Device, Error, Format, Queue, Result};

/// A frame's acquire semaphore is free again once the frame is done, and two frames are in flight
/// while a third is prepared.
const ACQUIRE_SEMAPHORES: usize = 3;
/// A compositor may keep all the images of a hidden window for as long as it likes.
const ACQUIRE_TIMEOUT_NS: u64 = 250_000_000;

/// The images of a window. The frame graph presents to it; clones are the same swapchain.
#[derive(Clone)]
pub struct Swapchain(Arc<Mutex<State>>);

/// An acquired image, which must be presented.
#[derive(Clone, Copy, Debug)]
pub struct WindowImage {
    /// The image, with undefined contents.
    pub image: vk::Image,
    /// Its size in pixels.
    pub size: [u32; 2],
    /// To be waited for before the image is touched.
    pub acquired: vk::Semaphore,
    /// To be signalled when the image is in the layout for presenting.
    pub drawn: vk::Semaphore,
    index: u32,
}

struct State {
    /// Before the device, which holds its instance.
    surface: Surface,
    device: Arc<Device>,
    swapchains: khr::swapchain::Device,
    raw: vk::SwapchainKHR,
    /// Each image, with the semaphore that its presentation waits for.
    images: Vec<(vk::Image, vk::Semaphore)>,
    acquire_semaphores: Vec<vk::Semaphore>,
    window_size: [u32; 2],
    size: [u32; 2],
    vsync: bool,
    stale: bool,
}

impl Swapchain {
    /// A swapchain for `window`, whose inside is `size` pixels. The device must be `presentable`.
    pub fn new(device: &Arc<Device>, window: Arc<dyn Window>, size: [u32; 2]) -> Result<Self> {
        if !device.options().presentable {
            return Err(refusal("the device was opened without `presentable`"));
        }
        let surface = Surface::new(&device.instance, window)?;
        if !surface.is_served_by(device.physical, device.family(Queue::Graphics)) {
            return Err(refusal(format!(
                "{} is not connected to it; start the engine for this window, or set SASTRUGI_DEVICE",
                device.caps().name
            )));
        }
        let mut state = State {
            surface,
            device: device.clone(),
            swapchains: khr::swapchain::Device::new(&device.instance.raw, &device.vk().core),
            raw: vk::SwapchainKHR::null(),
            images: Vec::new(),
            acquire_semaphores: Vec::new(),
            window_size: size,
            size,
            vsync: true,
            stale: true,
        };
        for _ in 0..ACQUIRE_SEMAPHORES {
            let semaphore = state.semaphore("window/acquired")?;
            state.acquire_semaphores.push(semaphore);
        }
        Ok(Self(Arc::new(Mutex::new(state))))
    }

    /// Tells it the window's new size. While a side is zero, frames run and nothing is presented.
    pub fn resize(&mut self, size: [u32; 2]) {
        let mut state = self.0.lock();
        state.stale |= state.window_size != size;
        state.window_size = size;
    }

    /// Whether frames wait for the display, which is the default.
    pub fn set_vsync(&mut self, vsync: bool) {
        let mut state = self.0.lock();
        state.stale |= state.vsync != vsync;
        state.vsync = vsync;
    }

    /// The size of its images, which follows the window at the next presented frame.
    pub fn size(&self) -> [u32; 2] {
        self.0.lock().size
    }

    /// The next image, or `None` while the window has no area, keeps changing or gives none back.
    /// For the executor, whose `finish_frames` must return once the device has finished its frames.
    pub fn acquire(
        &self,
        mut finish_frames: impl FnMut() -> Result<()>,
    ) -> Result<Option<WindowImage>> {
        let mut state = self.0.lock();
        for _ in 0..2 {
            if state.stale {
                // Rebuilding waits for the queue, which would never end behind a hung frame.
                finish_frames()?;
                if !state.rebuild()? {
                    break;
                }
            }
            let acquired = state.acquire_semaphores[0];
            // SAFETY: the frame that last waited for this semaphore is done, and no other image is held.
            match unsafe {
                state.swapchains.acquire_next_image(
                    state.raw,
                    ACQUIRE_TIMEOUT_NS,
                    acquired,
                    vk::Fence::null(),
                )
            } {
                Ok((index, suboptimal)) => {
                    state.stale = suboptimal;
                    state.acquire_semaphores.rotate_left(1);
                    let (image, drawn) = state.images[index as usize];
                    return Ok(Some(WindowImage {
                        image,
                        size: state.size,
                        acquired,
                        drawn,
                        index,
                    }));
                }
                Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => state.stale = true,
                Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => break,
                Err(other) => return Err(other.into()),
            }
        }
        Ok(None)
    }

    /// Shows an image. For the executor.
    ///
    /// # Safety
    /// `image` must be the last one acquired, and the signal of its `drawn` must have been submitted.
    pub unsafe fn present(&self, image: &WindowImage) -> Result<()> {
        let mut state = self.0.lock();
        let (waits, swapchains, indices) = ([image.drawn], [state.raw], [image.index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: by the caller's promise, and the queue is locked.
        let present = |queue| unsafe { state.swapchains.queue_present(queue, &info) };
        let presented = state.device.with_queue(Queue::Graphics, present);
        match presented {
            Ok(suboptimal) => state.stale |= suboptimal,
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => state.stale = true,
            Err(other) => return Err(other.into()),
        }
        Ok(())
    }
}

impl State {
    fn semaphore(&self, name: &str) -> Result<vk::Semaphore> {
        // SAFETY: the device is alive.
        let semaphore =
            unsafe { self.device.vk().core.create_semaphore(&Default::default(), None) }?;
        self.device.set_name(semaphore, name);
        Ok(semaphore)
    }

    /// Makes the swapchain anew. False if the window has no area.
    fn rebuild(&mut self) -> Result<bool> {
        let (physical, Surface { functions, raw, .. }) = (self.device.physical, &self.surface);
        // SAFETY: the surface and the physical device share the instance.
        let (caps, formats, modes) = unsafe {
            (
                functions.get_physical_device_surface_capabilities(physical, *raw)?,
                functions.get_physical_device_surface_formats(physical, *raw)?,
                functions.get_physical_device_surface_present_modes(physical, *raw)?,
            )
        };
        let (least, most) = (caps.min_image_extent, caps.max_image_extent);
        let extent = match caps.current_extent.width {
            // Wayland lets the swapchain decide.
            u32::MAX => vk::Extent2D {
                width: self.window_size[0].max(least.width).min(most.width),
                height: self.window_size[1].max(least.height).min(most.height),
            },
            _ => caps.current_extent,
        };
        if self.window_size.contains(&0) || extent.width == 0 || extent.height == 0 {
            return Ok(false);
        }
        // A blit into an sRGB format would encode the values a second time.
        let format =
            [Format::B8G8R8A8_UNORM, Format::R8G8B8A8_UNORM, Format::A2B10G10R10_UNORM_PACK32]
                .map(|format| vk::SurfaceFormatKHR {
                    format,
                    color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR,
                })
                .into_iter()
                .find(|format| formats.contains(format))
                .filter(|_| caps.supported_usage_flags.contains(vk::ImageUsageFlags::TRANSFER_DST))
                .ok_or_else(|| {
                    Error::Unsupported("the window takes no copies in a plain 8-bit format".into())
                })?;
        let mode = [vk::PresentModeKHR::MAILBOX, vk::PresentModeKHR::IMMEDIATE]
            .into_iter()
            .find(|mode| !self.vsync && modes.contains(mode));
        let most_images = if caps.max_image_count == 0 { u32::MAX } else { caps.max_image_count };
        // The lowest supported bit, which is OPAQUE where that is offered.
        let alpha = vk::CompositeAlphaFlagsKHR::from_raw(
            1 << caps.supported_composite_alpha.as_raw().trailing_zeros(),
        );
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface.raw)
            .min_image_count(caps.min_image_count.max(3).min(most_images))
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(caps.current_transform)
            .composite_alpha(alpha)
            .present_mode(mode.unwrap_or(vk::PresentModeKHR::FIFO))
            .clipped(true)
            .old_swapchain(self.raw);
        // SAFETY: every value lies within the surface's capabilities.
        let made = unsafe { self.swapchains.create_swapchain(&info, None) };
        // The old swapchain is retired even by a failure.
        self.destroy_images();
        self.raw = made?;
        self.device.set_name(self.raw, "window");
        // SAFETY: the swapchain was just made.
        for image in unsafe { self.swapchains.get_swapchain_images(self.raw) }? {
            self.device.set_name(image, "window/image");
            let drawn = self.semaphore("window/drawn")?;
            self.images.push((image, drawn));
        }
        (self.size, self.stale) = ([extent.width, extent.height], false);
        Ok(true)
    }

    fn destroy_images(&mut self) {
        let core = &self.device.vk().core;
        // SAFETY: only the graphics queue uses these, and it is idle or lost. A null swapchain is ignored.
        unsafe {
            let _ = self.device.with_queue(Queue::Graphics, |queue| core.queue_wait_idle(queue));
            self.swapchains.destroy_swapchain(std::mem::take(&mut self.raw), None);
            self.images.drain(..).for_each(|(_, drawn)| core.destroy_semaphore(drawn, None));
        }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        if self.0.try_lock().is_some_and(|state| state.device.is_hung()) {
            std::mem::forget(self.0.clone());
        }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.destroy_images();
        // SAFETY: the queue is idle.
        unsafe {
            self.acquire_semaphores
                .iter()
                .for_each(|&semaphore| self.device.vk().core.destroy_semaphore(semaphore, None));
        }
    }
}
