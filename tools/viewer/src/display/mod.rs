//! The engine and the window's surface. A frame shows the interface, over a new picture or the last.

mod painter;
mod throttle;

use std::sync::Arc;

use sastrugi::{Engine, EngineOptions, Error, ErrorKind, FrameOptions, Result, Scene};
use sastrugi::{Settings, Surface};
use winit::window::Window;

use self::painter::Painter;
pub use self::painter::{Drawing, PICTURE, WHOLE};
use self::throttle::Throttle;

/// The settings that can be changed only by starting a new engine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Startup {
    validation: bool,
    robustness: bool,
    async_compute: bool,
    capture: bool,
}

impl Startup {
    pub fn of(settings: &Settings, capture: bool) -> Self {
        Self {
            validation: settings.gpu.validation,
            robustness: settings.gpu.robustness,
            async_compute: settings.gpu.async_compute,
            capture,
        }
    }

    /// What to start an engine with.
    pub fn configuration(self) -> (Settings, EngineOptions) {
        let mut settings = Settings::default();
        settings.gpu.validation = self.validation;
        settings.gpu.robustness = self.robustness;
        settings.gpu.async_compute = self.async_compute;
        let mut options = EngineOptions::default();
        (options.capture, options.shader_debug_info) = (self.capture, self.capture);
        options.window = true;
        (settings, options)
    }
}

pub struct Display {
    /// First, so that the frames in flight end before anything else goes.
    pub engine: Engine,
    surface: Surface,
    painter: Painter,
    pub throttle: Throttle,
    window: Arc<Window>,
    startup: Startup,
}

impl Display {
    pub fn open(window: Arc<Window>, startup: Startup) -> Result<Self> {
        let (settings, options) = startup.configuration();
        let size = window.inner_size().into();
        let (engine, surface) = Engine::for_window(&settings, &options, window.clone(), size)?;
        Self::new(engine, surface, window, startup)
    }

    fn new(
        engine: Engine,
        surface: Surface,
        window: Arc<Window>,
        startup: Startup,
    ) -> Result<Self> {
        let cache_dir = EngineOptions::default().cache_dir.map(|folder| folder.join("shaders"));
        let painter = Painter::new(engine.gpu(), cache_dir).map_err(device_error)?;
        let throttle = Throttle::of(&window);
        let mut display = Self { engine, surface, painter, throttle, window, startup };
        display.set_vsync(true);
        Ok(display)
    }

    /// Starts another engine in place of this one. If that fails, it starts one as before, and
    /// gives the reason.
    pub fn restart(self, startup: Startup) -> Result<(Self, Option<Error>)> {
        let (window, before) = (self.window.clone(), self.startup);
        // A window takes one swapchain at a time.
        drop(self);
        match Self::open(window.clone(), startup) {
            Ok(display) => Ok((display, None)),
            Err(error) => Ok((Self::open(window, before)?, Some(error))),
        }
    }

    /// Hands the window to an engine that was started elsewhere. With several cards, that engine may
    /// not have picked the one that suits the window, and is then dropped.
    pub fn hand_over(self, engine: Engine, startup: Startup) -> Result<Self> {
        if engine.device().name != self.engine.device().name {
            return Ok(self);
        }
        let (window, before) = (self.window.clone(), self.startup);
        drop(self);
        match engine.create_surface(window.clone(), window.inner_size().into()) {
            Ok(surface) => Self::new(engine, surface, window, startup),
            Err(_) => Self::open(window, before),
        }
    }

    pub fn startup(&self) -> Startup {
        self.startup
    }

    pub fn set_vsync(&mut self, vsync: bool) {
        self.surface.set_vsync(self.throttle.take_over(vsync));
    }

    /// Draws the scene and the interface, and returns the frame's index.
    pub fn show_scene(
        &mut self,
        scene: &mut Scene,
        options: &FrameOptions,
        drawing: &Drawing,
    ) -> Result<u64> {
        let size = self.prepare_window();
        let Self { engine, surface, painter, .. } = self;
        let shown = painter.prepare(drawing, Some(options.size)).map_err(device_error);
        let shown = shown.and_then(|()| {
            engine.present_composed(scene, options, surface, |graph, picture| {
                painter.keep_picture(graph, picture);
                painter.paint(graph, drawing, size)
            })
        });
        shown.inspect_err(|_| painter.forget_uploads())
    }

    /// Draws the interface over the last picture.
    pub fn show_interface(&mut self, drawing: &Drawing) -> Result<()> {
        let size = self.prepare_window();
        let Self { engine, surface, painter, .. } = self;
        painter.prepare(drawing, None).map_err(device_error)?;
        engine.present_without_scene(surface, |graph| painter.paint(graph, drawing, size))
    }

    fn prepare_window(&mut self) -> [u32; 2] {
        self.throttle.before_present(&self.window);
        let size: [u32; 2] = self.window.inner_size().into();
        self.surface.resize(size);
        size.map(|side| side.max(1))
    }
}

fn device_error(error: sastrugi_gpu::Error) -> Error {
    Error::new(ErrorKind::Device, error)
}
