//! The Vulkan object behind each resource of a frame.

use std::sync::Arc;

use ash::vk;
use sastrugi_gpu::{DeviceBuffer, DeviceImage, Result, Swapchain, WindowImage};

use crate::declare::Source;
use crate::lower::Frame;

#[derive(Clone)]
pub(super) enum Bound {
    /// No step uses it, or it is a window without area.
    Nothing,
    Buffer(BufferRange),
    Image(Arc<DeviceImage>),
    Window(WindowImage),
}

#[derive(Clone)]
pub(super) struct BufferRange {
    pub buffer: Arc<DeviceBuffer>,
    pub offset: u64,
    pub size: u64,
}

impl Bound {
    pub fn whole(buffer: Arc<DeviceBuffer>) -> Self {
        Self::Buffer(BufferRange { offset: 0, size: buffer.size(), buffer })
    }

    /// Panics on anything else, which lowering has ruled out.
    pub fn buffer(&self) -> &BufferRange {
        let Self::Buffer(range) = self else {
            unreachable!("lowering checked that this is a buffer")
        };
        range
    }

    /// Panics on anything else, which lowering has ruled out.
    pub fn image(&self) -> &DeviceImage {
        let Self::Image(image) = self else {
            unreachable!("lowering checked that this is an image")
        };
        image
    }
}

impl BufferRange {
    pub fn raw(&self) -> vk::Buffer {
        self.buffer.raw()
    }

    /// Every buffer has room for at least one word.
    pub fn descriptor(&self) -> vk::DescriptorBufferInfo {
        let range = self.size.max(1).next_multiple_of(4);
        vk::DescriptorBufferInfo { buffer: self.raw(), offset: self.offset, range }
    }
}

/// Acquires and binds the image of the window that the frame presents to, if it has one to give.
pub(super) fn acquire_window(
    frame: &Frame,
    bound: &mut [Bound],
    mut finish_frames: impl FnMut() -> Result<()>,
) -> Result<Option<(Swapchain, WindowImage)>> {
    for (entry, bound) in frame.resources.iter().zip(bound) {
        if let Source::Window(swapchain) = &entry.source
            && let Some(image) = swapchain.acquire(&mut finish_frames)?
        {
            *bound = Bound::Window(image);
            return Ok(Some((swapchain.clone(), image)));
        }
    }
    Ok(None)
}
