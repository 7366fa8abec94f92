//! Drawing into a window.

use std::sync::Arc;

use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use sastrugi_gpu::{Device, Swapchain};
use sastrugi_graph::{Graph, Image};

use super::device_error;
use crate::{Engine, Error, ErrorKind, FrameOptions, Result, Scene};

/// The inside of a window, which it keeps alive. An out-of-date swapchain is rebuilt as needed.
pub struct Surface {
    swapchain: Swapchain,
    device: Arc<Device>,
}

impl std::fmt::Debug for Surface {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Surface").field("size", &self.swapchain.size()).finish_non_exhaustive()
    }
}

impl Surface {
    /// Tells it the window's new size in pixels. While a side is 0, nothing is shown.
    pub fn resize(&mut self, size: [u32; 2]) {
        self.swapchain.resize(size);
    }

    /// Whether frames wait for the display, which is the default.
    pub fn set_vsync(&mut self, vsync: bool) {
        self.swapchain.set_vsync(vsync);
    }
}

impl Engine {
    /// A surface for a window, such as winit's, whose inside is `size` pixels. It needs
    /// [`EngineOptions::window`](crate::EngineOptions::window).
    pub fn create_surface<W>(&self, window: Arc<W>, size: [u32; 2]) -> Result<Surface>
    where
        W: HasDisplayHandle + HasWindowHandle + Send + Sync + 'static,
    {
        if !self.device.options().presentable {
            let message = "a surface needs an engine started with `EngineOptions::window`";
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        let swapchain = Swapchain::new(&self.device, window, size).map_err(device_error)?;
        Ok(Surface { swapchain, device: self.device.clone() })
    }

    /// As [`Self::submit`], and shows the picture stretched over the surface. Turn
    /// [`FrameOptions::read_srgb`] off unless you want a screenshot.
    pub fn present(
        &mut self,
        scene: &mut Scene,
        options: &FrameOptions,
        surface: &mut Surface,
    ) -> Result<u64> {
        self.present_with(scene, options, surface, |_, _| {})
    }

    /// `overlay` draws over the picture, after it has been read back.
    #[doc(hidden)]
    pub fn present_with(
        &mut self,
        scene: &mut Scene,
        options: &FrameOptions,
        surface: &mut Surface,
        overlay: impl FnOnce(&mut Graph, &mut Image),
    ) -> Result<u64> {
        if !Arc::ptr_eq(&surface.device, &self.device) {
            return Err(Error::invalid("the surface belongs to another engine"));
        }
        self.submit_with(scene, options, |graph, display| {
            overlay(graph, display);
            graph.present(display, &mut surface.swapchain);
        })
    }
}
