//! Owns all that frames keep, and hands each finished frame back to the features that drew it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use sastrugi_gpu::{Device, Pack};
use sastrugi_graph::{FinishedFrame, Graph, History};
use sastrugi_scene::{GpuTuning, Scene, WeakScene};

use crate::core::context::Context;
use crate::core::input::FrameInput;
use crate::core::limits;
use crate::core::programs::{Programs, Variant};
use crate::core::readbacks::Readbacks;
use crate::core::stats::FrameStats;
use crate::core::tuning::Tuning;
use crate::view::output::Picture;
use crate::view::overlay::{self, Painter};
use crate::world::World;
use crate::world::materials::MaterialError;
use crate::{Result, ahead, frame, shared};

/// A frame that the device has not finished.
struct InFlight {
    graph_id: u64,
    readbacks: Readbacks,
    /// What the host knew.
    stats: FrameStats,
}

/// Draws a scene, frame after frame.
pub struct Renderer {
    device: Arc<Device>,
    tuning: Tuning,
    /// `None` before the first frame and after a failed one.
    kept: Option<(World, frame::State, History)>,
    in_flight: VecDeque<InFlight>,
    /// Declared after `kept`, so that dropping cancels what its materials were compiling.
    programs: Programs,
    has_drawn: bool,
}

impl Renderer {
    /// A renderer that keeps compiled shaders in `shader_cache`, in the form that the device's
    /// options ask for.
    pub fn new(
        device: Arc<Device>,
        shader_cache: Option<PathBuf>,
        shader_pack: Option<Arc<Pack>>,
    ) -> Self {
        let (tuning, options) = (Tuning::of(device.caps(), GpuTuning::Auto), device.options());
        let compiler = shared::compiler(shader_cache, options.shader_debug_info)
            .with_bounds_checks(options.robustness)
            .with_pack(shader_pack);
        let programs = Programs::new(device.clone(), Arc::new(compiler), &tuning);
        Self { device, tuning, kept: None, in_flight: VecDeque::new(), programs, has_drawn: false }
    }

    /// Adds a frame's passes to `graph`, which must then be submitted. Returns the pictures of `input`.
    pub fn record(
        &mut self,
        graph: &mut Graph,
        scene: &mut Scene,
        input: &FrameInput,
    ) -> Result<Vec<Picture>> {
        self.check(input)?;
        if self.kept.as_ref().is_none_or(|(world, ..)| world.tables.scene == WeakScene::default()) {
            scene.mark_all_changed();
            // The frame that failed may have held prints.
            if self.has_drawn {
                scene.repeat_pressing();
            }
        }
        let (graph_id, mut readbacks) = (graph.id(), Readbacks::default());
        let (pictures, stats) = self.with_context(graph, &mut readbacks, |cx, kept| {
            frame::record(cx, kept, scene, input).inspect(|_| cx.history.end_frame())
        })?;
        self.has_drawn = true;
        self.in_flight.push_back(InFlight { graph_id, readbacks, stats });
        Ok(pictures)
    }

    /// Moves on the loading and compiling of a scene that is to be drawn with `input`, and returns
    /// whether that has ended. If it adds any pass to `graph`, that must be submitted.
    pub fn prepare(
        &mut self,
        graph: &mut Graph,
        scene: &Scene,
        input: &FrameInput,
    ) -> Result<bool> {
        self.check(input)?;
        self.with_context(graph, &mut Readbacks::default(), |cx, (world, _)| {
            Ok(world.tables.scene == scene.downgrade() || ahead::prepare(cx, world, scene, input)?)
        })
    }

    fn check(&mut self, input: &FrameInput) -> Result<()> {
        self.retune(Tuning::of(self.device.caps(), input.settings.gpu.tuning));
        input.pictures.iter().try_for_each(|it| limits::check_picture(it.size, self.device.caps()))
    }

    /// An error drops all that is kept, whose uploads would never arrive. The next frame starts afresh.
    fn with_context<T>(
        &mut self,
        graph: &mut Graph,
        readbacks: &mut Readbacks,
        work: impl FnOnce(&mut Context, (&mut World, &mut frame::State)) -> Result<T>,
    ) -> Result<T> {
        let (mut world, mut state, mut history) = match self.kept.take() {
            Some(kept) => kept,
            None => (World::new(&self.device)?, frame::State::default(), History::default()),
        };
        let mut cx = Context {
            graph,
            device: &self.device,
            programs: &self.programs,
            tuning: &self.tuning,
            history: &mut history,
            readbacks,
            variant: Variant::PLAIN,
            view_key: 0,
        };
        let result = work(&mut cx, (&mut world, &mut state))?;
        self.kept = Some((world, state, history));
        Ok(result)
    }

    /// Every program depends on the tuning, so another one starts afresh.
    fn retune(&mut self, tuning: Tuning) {
        if tuning != self.tuning {
            (self.kept, self.tuning) = (None, tuning);
            self.programs =
                Programs::new(self.device.clone(), self.programs.compiler.clone(), &tuning);
        }
    }

    /// Draws overlays as frames do, with no scene.
    pub fn painter(&self) -> Result<Painter> {
        Painter::new(&self.device, self.programs.get(overlay::TRIANGLES, Variant::PLAIN).wait()?)
    }

    /// Forgets what is on the device. To be called when a recorded graph could not be submitted.
    pub fn reset(&mut self) {
        self.kept = None;
    }

    /// The counters of a finished frame, if this renderer recorded it. Frames come in order.
    pub fn finished(&mut self, frame: &mut FinishedFrame) -> Option<FrameStats> {
        let position = self.in_flight.iter().position(|it| it.graph_id == frame.graph_id)?;
        // Any before it were never submitted.
        let InFlight { readbacks, mut stats, .. } =
            self.in_flight.drain(..=position).next_back()?;
        readbacks.finish(frame, &mut stats);
        stats.bins.retain(|bin| bin.clusters > 0);
        self.kept.iter_mut().for_each(|(world, ..)| world.finished(frame, &mut stats));
        Some(stats)
    }

    /// Whether materials in use were still compiling when the last frame was recorded.
    pub fn is_compiling(&self) -> bool {
        self.kept.as_ref().is_some_and(|(world, ..)| world.is_compiling())
    }

    /// Why materials in use do not compile at present.
    pub fn material_errors(&self) -> Vec<MaterialError> {
        self.kept.as_ref().map(|(world, ..)| world.material_errors()).unwrap_or_default()
    }
}
