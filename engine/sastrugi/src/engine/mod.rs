//! The engine: scenes in, frames out.

mod declared;
mod devices;
mod dynamic_scale;
pub(crate) mod limits;
mod options;
mod preparing;
mod results;
mod settling;
mod shader_pack;
mod surface;
mod trace;
#[cfg(feature = "tracy")]
mod tracy;

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use sastrugi_gpu::{Device, DeviceOptions};
use sastrugi_graph::{Executor, Graph, Image};
use sastrugi_render::{FrameInput, HostImages, PictureInput, Renderer};
use sastrugi_scene::{Mirror, Overlay, PlacedView};

pub use self::declared::DeclaredFrame;
pub use self::devices::{DeviceSurvey, devices};
use self::dynamic_scale::DynamicScale;
pub use self::options::EngineOptions;
use self::results::InFlight;
pub use self::settling::Film;
pub use self::shader_pack::ShaderPack;
pub use self::surface::Surface;
use self::trace::Trace;
use crate::host::HostDevice;
use crate::{
    DeviceInfo, Error, ErrorKind, Frame, FrameOptions, MaterialId, Result, Scene, Settings, ViewId,
};

/// Beyond this, an engine that starts deletes the shaders that were compiled longest ago.
const MAX_SHADER_CACHE_BYTES: u64 = 512 << 20;

/// A material whose hooks do not compile.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MaterialError {
    /// The material. It is drawn with the last hooks that did compile, or without any.
    pub material: MaterialId,
    /// The compiler's lines, each starting with the shader's own name and line.
    pub message: String,
}

/// Draws scenes on a Vulkan device.
///
/// It keeps the last scene that it drew on the device and uploads only what changed. Any scene may
/// be given at any time: scenes share their models and textures there, and [`Self::prepare`] brings
/// the rest ahead of time.
pub struct Engine {
    /// First, so that dropping waits for the frames in flight before anything else goes.
    executor: Executor,
    renderer: Renderer,
    device: Arc<Device>,
    info: DeviceInfo,
    settings: Settings,
    dynamic_scale: DynamicScale,
    mirror: Mirror,
    /// Holds for the next frame only.
    compiles_unused_materials: bool,
    in_flight: VecDeque<InFlight>,
    /// Finished, and not yet handed out.
    ready: Vec<Frame>,
    /// For each frame that has been shown: the frame at which it is dropped, and its own index.
    shown: BTreeSet<(u64, u64)>,
    last_graphviz: Option<String>,
    capture: Option<PathBuf>,
    trace: Option<Trace>,
    #[cfg(feature = "tracy")]
    tracy: tracy::Tracy,
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").field("device", &self.info).finish_non_exhaustive()
    }
}

impl Engine {
    /// Opens the best fit device, to draw off screen. `SASTRUGI_DEVICE`, a part of a device's name,
    /// picks another.
    pub fn new(settings: &Settings) -> Result<Self> {
        Self::with_options(settings, &EngineOptions::default())
    }

    /// As [`Self::new`], with what must be known before the device is opened.
    pub fn with_options(settings: &Settings, options: &EngineOptions) -> Result<Self> {
        Self::start(settings, options, Device::new)
    }

    /// Draws on the program's own device: see [`host`](crate::host). Windows and layers are then the
    /// program's business, and `gpu.validation` turns on only the engine's own checks.
    pub fn on_device(
        settings: &Settings,
        options: &EngineOptions,
        device: &HostDevice,
    ) -> Result<Self> {
        if options.window || options.capture {
            let message = "on the program's own device, `window` and `capture` must be off";
            return Err(Error::invalid(message));
        }
        Self::start(settings, options, |options| Device::borrow(device, options))
    }

    fn start(
        settings: &Settings,
        options: &EngineOptions,
        open: impl FnOnce(&DeviceOptions) -> sastrugi_gpu::Result<Arc<Device>>,
    ) -> Result<Self> {
        settings.check()?;
        let device = open(&DeviceOptions {
            validation: settings.gpu.validation,
            async_compute: settings.gpu.async_compute,
            subgroups: options.subgroups,
            shader_debug_info: options.shader_debug_info,
            extra_layers: options.extra_layers.clone(),
            presentable: options.window,
            capture: options.capture,
            robustness: settings.gpu.robustness,
            program_statistics: options.program_statistics,
        })
        .map_err(device_error)?;
        let shader_cache = options.cache_dir.as_ref().map(|folder| folder.join("shaders"));
        shader_cache.iter().for_each(|folder| crate::trim::trim(folder, MAX_SHADER_CACHE_BYTES));
        let pack = options.shader_pack.as_ref().map(|pack| pack.0.clone());
        let renderer = Renderer::new(device.clone(), shader_cache, pack);
        Ok(Self {
            executor: Executor::new(device.clone()).map_err(device_error)?,
            renderer,
            info: devices::info(device.caps()),
            device,
            settings: settings.clone(),
            dynamic_scale: DynamicScale::default(),
            mirror: Mirror::default(),
            compiles_unused_materials: false,
            in_flight: VecDeque::new(),
            ready: Vec::new(),
            shown: BTreeSet::new(),
            last_graphviz: None,
            capture: None,
            trace: None,
            #[cfg(feature = "tracy")]
            tracy: tracy::Tracy::start(),
        })
    }

    /// The device in use.
    pub fn device(&self) -> &DeviceInfo {
        &self.info
    }

    /// The settings of the next frame.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// To change them. A value out of range fails the next frame.
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// Draws one frame and waits for it.
    ///
    /// With [`FrameOptions::wait_for_shaders`], a material that does not compile is an error.
    pub fn render(&mut self, scene: &mut Scene, options: &FrameOptions) -> Result<Frame> {
        let frame = self.declare_with(scene, options, &[])?;
        self.render_declared(frame, options)
    }

    /// The second half of [`Self::render`].
    #[doc(hidden)]
    pub fn render_declared(
        &mut self,
        frame: DeclaredFrame,
        options: &FrameOptions,
    ) -> Result<Frame> {
        self.submit_declared(frame, |_, _| {})?;
        self.collect(true)?;
        let frame = self.ready.pop().expect("the frame that was waited for has finished");
        let mut messages: Vec<_> = self.material_errors().into_iter().map(|e| e.message).collect();
        if options.wait_for_shaders && !messages.is_empty() {
            messages.sort();
            messages.dedup();
            return Err(Error::new(ErrorKind::Material, messages.join("\n").trim_end()));
        }
        Ok(frame)
    }

    /// Sends one frame to the device and returns its [`Frame::index`]. Two frames can be in flight,
    /// so it waits only for the frame before last. [`Self::poll`] or [`Self::wait`] hands it back.
    ///
    /// A material that does not compile is no error here: see [`Self::material_errors`].
    pub fn submit(&mut self, scene: &mut Scene, options: &FrameOptions) -> Result<u64> {
        let frame = self.declare_with(scene, options, &[])?;
        self.submit_declared(frame, |_, _| {})
    }

    /// The frames that have finished since the last call, oldest first, without waiting. Those from
    /// [`Self::submit`] stay until they are taken. One that went to a window or to the program's
    /// images is dropped after 1,024 more frames, or after 64 if a picture was read back.
    pub fn poll(&mut self) -> Result<Vec<Frame>> {
        self.collect(false)?;
        Ok(std::mem::take(&mut self.ready))
    }

    /// As [`Self::poll`], after waiting for every frame in flight.
    pub fn wait(&mut self) -> Result<Vec<Frame>> {
        self.collect(true)?;
        Ok(std::mem::take(&mut self.ready))
    }

    /// Whether the last frame was sent while materials were still compiling in the background, so
    /// that it shows them with their earlier hooks or none. Further frames put them to use.
    pub fn is_compiling(&self) -> bool {
        self.renderer.is_compiling()
    }

    /// The materials in use whose hooks do not compile at present.
    pub fn material_errors(&self) -> Vec<MaterialError> {
        let errors = self.renderer.material_errors().into_iter();
        errors.map(|e| MaterialError { material: e.material, message: e.message }).collect()
    }

    /// All that `gpu.validation` and `gpu.robustness` have reported. Each message also goes to the `log` crate.
    pub fn validation_messages(&self) -> Vec<String> {
        self.device.validation_messages()
    }

    /// Draws one frame, and describes its passes, queues, barriers and aliased memory in Graphviz's
    /// language. The text is for people, and differs between versions.
    pub fn frame_graph(&mut self, scene: &mut Scene, options: &FrameOptions) -> Result<String> {
        self.executor.request_graphviz();
        self.render(scene, options)?;
        Ok(self.last_graphviz.take().expect("the frame was asked for its schedule"))
    }

    /// Whether RenderDoc is loaded: by [`EngineOptions::capture`], or because it started the program.
    pub fn can_capture(&self) -> bool {
        self.device.can_capture()
    }

    /// Has the next frame captured into a RenderDoc file. That frame is waited for.
    pub fn capture_next_frame(&mut self, path: impl AsRef<Path>) -> Result<()> {
        if !self.can_capture() {
            let message = "a capture needs RenderDoc (https://renderdoc.org), loaded before the \
                device is opened: start the program from it, or set `EngineOptions::capture`";
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        self.capture = Some(path.as_ref().into());
        Ok(())
    }

    /// Starts to note what CPU threads and GPU queues do in each frame. Passes need `gpu.profiling`.
    pub fn start_trace(&mut self) {
        self.trace = Some(Trace::new(&self.info));
    }

    /// Waits for the frames in flight, and writes the trace in Chrome's JSON format, for Perfetto.
    pub fn finish_trace(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.collect(true)?;
        self.trace
            .as_ref()
            .ok_or_else(|| Error::invalid("no trace was started"))?
            .save(path.as_ref())?;
        self.trace = None;
        Ok(())
    }

    #[doc(hidden)]
    pub fn gpu(&self) -> &Arc<Device> {
        &self.device
    }

    /// With the scale that `dynamic_scale` has chosen.
    pub(crate) fn scaled_settings(&self) -> Settings {
        let mut settings = self.settings.clone();
        settings.render_scale = self.dynamic_scale.scale(&settings);
        settings
    }

    /// All of a frame that needs the scene. `host` has a program's images for the frame's picture,
    /// under `None`, and for views that have their own.
    pub(crate) fn declare_with(
        &mut self,
        scene: &mut Scene,
        options: &FrameOptions,
        host: &[(Option<ViewId>, HostImages)],
    ) -> Result<DeclaredFrame> {
        #[cfg(feature = "tracy")]
        let _span = tracy_client::span!("engine/declare");
        let began = Instant::now();
        self.settings.check()?;
        if let Some(jitter) = options.jitter.filter(|px| !px.iter().all(|px| px.abs() <= 1.0)) {
            return Err(Error::invalid(format!("`jitter` must be -1 to 1 pixel, not {jitter:?}")));
        }
        Overlay::check_all(&options.overlays)?;
        scene.tables.check_lines(&options.lines)?;
        scene.tables.check_outlines(&options.outlines)?;
        scene.animate(options.time)?;
        scene.bring_trails_to(options.time)?;
        let settings =
            if options.keeps_scale { self.settings.clone() } else { self.scaled_settings() };
        let views = options.place_views(scene, &settings)?;
        scene.tables.prepare_snow(options.time, &views)?;
        limits::room(self.device.caps()).check(scene.tables.mesh_instance_count())?;

        let inputs = picture_inputs(&views, options, host);
        let mut graph = Graph::new();
        let output = self.mirror.read(&mut scene.tables, |scene, switched| {
            let input = FrameInput {
                settings: &settings,
                views: &views,
                pictures: &inputs,
                overlays: &options.overlays,
                lines: &options.lines,
                outlines: &options.outlines,
                time: options.time,
                camera_cut: options.camera_cut || switched,
                wait_for_shaders: options.wait_for_shaders,
                wait_for_streaming: options.wait_for_streaming,
                jitter_px: options.jitter.map(Into::into),
                film: options.film,
                compiles_unused_materials: std::mem::take(&mut self.compiles_unused_materials),
            };
            self.renderer.record(&mut graph, scene, &input)
        });
        let mut pictures = output.map_err(device_error)?;
        let in_flight =
            InFlight::new(&mut graph, (&pictures, &inputs), options, settings.render_scale, began);
        let display = pictures.swap_remove(0).display;
        Ok(DeclaredFrame { graph, display, in_flight, shown: None })
    }

    /// The second half of [`Self::submit`]. `finish` adds passes that read the picture for a display.
    #[doc(hidden)]
    pub fn submit_declared(
        &mut self,
        DeclaredFrame { mut graph, mut display, mut in_flight, shown }: DeclaredFrame,
        finish: impl FnOnce(&mut Graph, &mut Image),
    ) -> Result<u64> {
        #[cfg(feature = "tracy")]
        let _span = tracy_client::span!("engine/submit");
        finish(&mut graph, &mut display);
        in_flight.declared = Instant::now();

        let capture = self.capture.take();
        let capturing = capture.as_ref().map(|path| self.device.begin_capture(path));
        self.executor.set_profiling(self.settings.gpu.profiling);
        self.executor.set_timeout(Duration::from_secs_f32(self.settings.gpu.timeout));
        // The frame goes out even if the capture could not begin, since it carries uploads.
        let submitted = self.executor.submit(graph).inspect_err(|_| self.renderer.reset());
        if let Ok(index) = submitted {
            in_flight.submitted(index, self.executor.last_submit().waited);
            self.in_flight.push_back(in_flight);
        }
        let captured = capturing.map(|begun| {
            begun?;
            let waited = self.executor.wait_idle();
            self.device.end_capture().and(waited)
        });
        let index = submitted.map_err(device_error)?;
        captured.transpose().map_err(device_error)?;
        // Feedback from finished frames steers the next one, whether or not the caller polls.
        self.collect(false)?;
        shown.iter().for_each(|options| self.note_shown(index, options));
        Ok(index)
    }

    /// Turns the frames that the device has finished into [`Frame`]s.
    fn collect(&mut self, wait: bool) -> Result<()> {
        if wait {
            #[cfg(feature = "tracy")]
            let _span = tracy_client::span!("engine/wait");
            let began = Instant::now();
            self.executor.wait_idle().map_err(device_error)?;
            self.trace.iter_mut().for_each(|trace| trace.add_wait(began));
        }
        for mut finished in self.executor.finished().map_err(device_error)? {
            let stats = self.renderer.finished(&mut finished).unwrap_or_default();
            // A submit that failed half way leaves a frame that nobody expects.
            let expected = self.in_flight.pop_front_if(|frame| frame.index == finished.index);
            let Some(in_flight) = expected else { continue };
            self.trace.iter_mut().for_each(|trace| trace.add_frame(&in_flight, &finished, &stats));
            #[cfg(feature = "tracy")]
            self.tracy.add_frame(&finished, &stats);
            self.dynamic_scale.learn(
                &self.settings,
                in_flight.render_scale,
                dynamic_scale::drawing_ms(&finished),
            );
            self.last_graphviz = finished.graphviz.take();
            self.ready.push(in_flight.into_frame(finished, stats, self));
        }
        Ok(())
    }
}

/// The frame's picture, and those of the views that have their own.
fn picture_inputs(
    views: &[PlacedView],
    options: &FrameOptions,
    host: &[(Option<ViewId>, HostImages)],
) -> Vec<PictureInput> {
    let own_images = views.iter().filter(|view| view.has_image).map(|view| (view.id, view.size));
    let picture = |(owner, size): (Option<ViewId>, _)| PictureInput {
        owner,
        size,
        linear: options.read_linear,
        depth: options.read_depth,
        pick: options.pick.filter(|_| owner.is_none()).map(Into::into),
        pick_rectangle: options.pick_rectangle.filter(|_| owner.is_none()),
        host: host.iter().find(|(view, _)| *view == owner).map(|&(_, images)| images),
    };
    [(None, options.size.into())].into_iter().chain(own_images).map(picture).collect()
}

pub(crate) fn device_error(error: sastrugi_gpu::Error) -> Error {
    use sastrugi_gpu::Error::{Capture, DeviceLost, Hung, OutOfMemory, Unsupported};
    match error {
        Capture(_) | Unsupported(_) => Error::new(ErrorKind::Unavailable, error),
        OutOfMemory(_) => Error::out_of_memory(error),
        DeviceLost(_) => Error::device_lost(error),
        Hung { .. } => Error::device_lost(format!(
            "{error}. A hook may loop for ever; if the device is only slow, raise `gpu.timeout`"
        )),
        _ => Error::new(ErrorKind::Device, error),
    }
}
