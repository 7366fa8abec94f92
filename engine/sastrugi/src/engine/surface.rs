//! Drawing into a window.

use std::sync::Arc;

use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use sastrugi_gpu::{Device, Swapchain};
use sastrugi_graph::{Graph, Image};
use sastrugi_render::Painter;

use super::{DeclaredFrame, device_error};
use crate::{Engine, EngineOptions, Error, ErrorKind, FrameOptions, Result, Scene, Settings};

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

    /// Shows an image at the end of a frame of this surface's engine.
    #[doc(hidden)]
    pub fn show(&mut self, graph: &mut Graph, image: &Image) {
        graph.present(image, &mut self.swapchain);
    }
}

impl Engine {
    /// Opens the best fit device that can present to a window, such as winit's, and makes a surface
    /// for it. On a laptop or with several cards, that need not be the best device of all.
    pub fn for_window<W>(
        settings: &Settings,
        options: &EngineOptions,
        window: Arc<W>,
        size: [u32; 2],
    ) -> Result<(Self, Surface)>
    where
        W: HasDisplayHandle + HasWindowHandle + Send + Sync + 'static,
    {
        let options = EngineOptions { window: true, ..options.clone() };
        let engine = Self::start(settings, &options, |it| Device::for_window(it, window.clone()))?;
        let surface = engine.create_surface(window, size)?;
        Ok((engine, surface))
    }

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
        let frame = self.declare_for_surface(scene, options, surface)?;
        self.submit_declared(frame, |_, _| {})
    }

    /// The first half of [`Self::present`].
    #[doc(hidden)]
    pub fn declare_for_surface(
        &mut self,
        scene: &mut Scene,
        options: &FrameOptions,
        surface: &mut Surface,
    ) -> Result<DeclaredFrame> {
        self.check_owns(surface)?;
        let mut frame = self.declare_with(scene, options, &[])?;
        surface.show(&mut frame.graph, &frame.display);
        frame.shown = Some(options.clone());
        Ok(frame)
    }

    /// Draws overlays as frames do, for a window that also changes between frames.
    #[doc(hidden)]
    pub fn painter(&self) -> Result<Painter> {
        self.renderer.painter().map_err(device_error)
    }

    /// Shows the image that `compose` makes, and draws no scene. No [`Frame`](crate::Frame) comes of it.
    #[doc(hidden)]
    pub fn present_without_scene(
        &mut self,
        surface: &mut Surface,
        compose: impl FnOnce(&mut Graph) -> sastrugi_gpu::Result<Image>,
    ) -> Result<()> {
        self.check_owns(surface)?;
        let mut graph = Graph::new();
        let composed = compose(&mut graph).map_err(device_error)?;
        graph.present(&composed, &mut surface.swapchain);
        self.executor.submit(graph).map_err(device_error)?;
        self.collect(false)
    }

    fn check_owns(&self, surface: &Surface) -> Result<()> {
        if Arc::ptr_eq(&surface.device, &self.device) {
            Ok(())
        } else {
            Err(Error::invalid("the surface belongs to another engine"))
        }
    }
}
