//! Making the next scene ready while another is drawn.

use sastrugi_graph::Graph;
use sastrugi_render::FrameInput;

use super::{device_error, picture_inputs};
use crate::{Engine, FrameOptions, Result, Scene, Settings};

impl Scene {
    /// Builds what a first frame like `options` would make on the host: the scatter around the
    /// cameras, and the surface of the snow. Call it on the thread that loads the scene, before
    /// [`Engine::prepare`].
    pub fn build_ahead(&mut self, settings: &Settings, options: &FrameOptions) -> Result<()> {
        settings.check()?;
        self.animate(options.time)?;
        let views = options.place_views(self, settings)?;
        self.tables.build_snow_ahead(&views)
    }
}

impl Engine {
    /// Moves on the uploading and compiling of a scene that is to be drawn later, with frames like
    /// `options`, and returns whether it is ready. Worker threads do the work. Call it once a frame
    /// until it says so, or in a loop while nothing is drawn.
    ///
    /// Geometry and textures get only the part of their budgets that the drawn scene leaves, and the
    /// rest is loaded as usual. The scene that was drawn last is always ready.
    pub fn prepare(&mut self, scene: &Scene, options: &FrameOptions) -> Result<bool> {
        self.settings.check()?;
        let views = options.place_views(scene, &self.settings)?;
        let input = FrameInput {
            settings: &self.settings,
            views: &views,
            pictures: &picture_inputs(&views, options, &[]),
            overlays: &[],
            lines: &[],
            outlines: &[],
            time: options.time,
            camera_cut: true,
            wait_for_shaders: false,
            wait_for_streaming: false,
            jitter_px: None,
            film: None,
            compiles_unused_materials: true,
        };
        let mut graph = Graph::new();
        let is_ready =
            self.renderer.prepare(&mut graph, &scene.tables, &input).map_err(device_error)?;
        if !graph.is_empty() {
            self.executor
                .submit(graph)
                .inspect_err(|_| self.renderer.reset())
                .map_err(device_error)?;
            self.collect(false)?;
        }
        Ok(is_ready)
    }
}
