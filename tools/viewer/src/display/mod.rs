//! The engine and the window's surface. A frame shows the interface, over a new picture or the last.

mod drawing;
mod throttle;

use std::sync::Arc;

use sastrugi::internal::{DeclaredFrame, Painter};
use sastrugi::{Engine, EngineOptions, Error, ErrorKind, FrameOptions, Result, Scene};
use sastrugi::{Settings, Surface};
use winit::window::Window;

pub use self::drawing::{Drawing, PICTURE, WHOLE};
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
    /// Before the engine, so that dropping cancels what it was compiling.
    held: Option<DeclaredFrame>,
    /// Before the rest, so that the frames in flight end before anything else goes.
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
        let painter = engine.painter()?;
        let throttle = Throttle::of(&window);
        let mut display = Self { held: None, engine, surface, painter, throttle, window, startup };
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

    /// Draws the scene and the interface, and returns the frame's index. With `may_hold`, a frame that
    /// would wait for the compiler is held back instead, until [`Self::rehearse`] sends it.
    pub fn show_scene(
        &mut self,
        scene: &mut Scene,
        options: &FrameOptions,
        drawing: &Drawing,
        may_hold: bool,
    ) -> Result<Option<u64>> {
        let mut frame = self.engine.declare(scene, options)?;
        if may_hold && !frame.is_compiled() {
            self.held = Some(frame);
            return Ok(None);
        }
        let size = self.prepare_window();
        let Self { engine, surface, painter, .. } = self;
        let mut painted = Ok(());
        let sent = engine.submit_declared(frame, |graph, picture| {
            let window = painter.paint(graph, &[drawing.overlay(size)], size, Some(picture));
            painted = window.map(|window| surface.show(graph, &window));
        });
        let painted = painted.map_err(|error| Error::new(ErrorKind::Device, error));
        painted.and(sent).map(Some).inspect_err(|_| painter.forget_uploads())
    }

    /// While a frame is held back, only the interface can be drawn.
    pub fn holds_a_frame(&self) -> bool {
        self.held.is_some()
    }

    /// Sends the held frame once its programs are compiled, and returns its index. It is not shown: it
    /// is out of date, and presenting would wait for a driver that finishes programs in their first run.
    pub fn rehearse(&mut self) -> Option<Result<u64>> {
        let frame = self.held.take_if(DeclaredFrame::is_compiled)?;
        Some(self.engine.submit_declared(frame, |_, _| {}))
    }

    /// Draws the interface over the last picture.
    pub fn show_interface(&mut self, drawing: &Drawing) -> Result<()> {
        let size = self.prepare_window();
        let Self { engine, surface, painter, .. } = self;
        let overlays = [drawing.overlay(size)];
        let shown = engine
            .present_without_scene(surface, |graph| painter.paint(graph, &overlays, size, None));
        shown.inspect_err(|_| painter.forget_uploads())
    }

    fn prepare_window(&mut self) -> [u32; 2] {
        self.throttle.before_present(&self.window);
        let size: [u32; 2] = self.window.inner_size().into();
        self.surface.resize(size);
        size.map(|side| side.max(1))
    }
}
