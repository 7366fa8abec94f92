//! Prepares each frame on the host, and reads back what finished frames did.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use glam::UVec2;
use sastrugi_gpu::{Device, Pack};
use sastrugi_graph::{FinishedFrame, Graph};
use sastrugi_scene::{Camera, DebugView, GpuTuning, MaterialId, Scene, Settings};

use crate::context::Context;
use crate::frame::{self, FrameInput, FrameOutput, Plan, Readbacks, State};
use crate::materials::layout::{OFFSET_CLAMPED, OFFSET_NOT_FINITE};
use crate::materials::{self, MaterialError, Needs};
use crate::post::{self, Progress, Sampling};
use crate::programs::{self, Programs, Variant};
use crate::scene::layout::{FrameGlobals, Moment, split_position};
use crate::stats::{FrameStats, Pick};
use crate::tuning::Tuning;
use crate::visibility::layout::PickResult;
use crate::visibility::{self, ErrorFloor, LargePath};
use crate::{Result, lighting, limits, shadows, terrain};

/// A frame that the device has not finished.
struct InFlight {
    readbacks: Readbacks,
    /// What the host knew.
    stats: FrameStats,
    bin_names: Vec<Arc<str>>,
    large_path: LargePath,
    error_setting: f32,
    /// A pick that meets the first of these reports the second.
    snow_materials: Option<[MaterialId; 2]>,
}

/// What the last frame was made from.
struct LastFrame {
    moment: Moment,
    camera: Camera,
    size: UVec2,
    settings: Settings,
}

/// Draws a scene, frame after frame.
pub struct Renderer {
    device: Arc<Device>,
    tuning: Tuning,
    /// `None` before the first frame and after a failed one.
    state: Option<State>,
    /// Declared after `state`, so that dropping cancels what its materials were compiling.
    programs: Programs,
    frame_index: u32,
    last: Option<LastFrame>,
    error_floor: ErrorFloor,
    in_flight: VecDeque<InFlight>,
    compiles_everything: bool,
}

impl Renderer {
    /// A renderer that keeps compiled shaders in `shader_cache`, in the form that the device's
    /// options ask for.
    pub fn new(
        device: Arc<Device>,
        shader_cache: Option<PathBuf>,
        shader_pack: Option<Arc<Pack>>,
    ) -> Result<Self> {
        let (tuning, options) = (Tuning::of(device.caps(), GpuTuning::Auto), device.options());
        let compiler = programs::compiler(shader_cache, options.shader_debug_info)
            .with_bounds_checks(options.robustness)
            .with_pack(shader_pack);
        Ok(Self {
            programs: Programs::new(device.clone(), Arc::new(compiler), &tuning),
            device,
            tuning,
            state: None,
            frame_index: 0,
            last: None,
            error_floor: ErrorFloor::default(),
            in_flight: VecDeque::new(),
            compiles_everything: false,
        })
    }

    /// Adds a frame's passes to `graph`, which must then be submitted.
    pub fn record(
        &mut self,
        graph: &mut Graph,
        scene: &mut Scene,
        input: &FrameInput,
    ) -> Result<FrameOutput> {
        self.retune(Tuning::of(self.device.caps(), input.settings.gpu.tuning));
        limits::check_picture(input.size, self.device.caps())?;
        let options = visibility::Options::new(input.settings, &self.tuning, self.device.caps())?;
        // An error drops the state, whose uploads would never arrive. The next frame starts afresh.
        let mut state = match self.state.take() {
            Some(state) => state,
            None => {
                scene.mark_all_changed();
                // The frame that failed may have held prints.
                if self.frame_index > 0 {
                    scene.repeat_pressing();
                }
                State::new(&self.device)?
            }
        };
        let output = self.record_with(&mut state, graph, scene, input, options)?;
        self.state = Some(state);
        self.frame_index = self.frame_index.wrapping_add(1);
        Ok(output)
    }

    /// Every program depends on the tuning, so another one starts afresh.
    fn retune(&mut self, tuning: Tuning) {
        if tuning != self.tuning {
            (self.state, self.tuning) = (None, tuning);
            self.programs =
                Programs::new(self.device.clone(), self.programs.compiler.clone(), &tuning);
        }
    }

    /// Has the next frame also compile the materials that nothing uses.
    pub fn compile_everything(&mut self) {
        self.compiles_everything = true;
    }

    /// Forgets what is on the device. To be called when a recorded graph could not be submitted.
    pub fn reset(&mut self) {
        self.state = None;
    }

    fn record_with(
        &mut self,
        state: &mut State,
        graph: &mut Graph,
        scene: &mut Scene,
        input: &FrameInput,
        mut options: visibility::Options,
    ) -> Result<FrameOutput> {
        let budget = u64::from(input.settings.streaming.budget_mb) << 20;
        let scene_changed = state.scene.absorb(scene, budget, self.frame_index)?;
        state.scene.geometry.stream(scene, input, scene_changed)?;
        let variant = Variant {
            target: limits::target_for(input.size, self.device.caps(), &self.tuning),
            many_views: false,
            geometry_chunks: state.scene.geometry.chunk_count(),
            terrain_chunks: terrain::chunk_count(self.device.caps(), scene),
            count_overdraw: input.view == DebugView::Overdraw,
            has_wind: state.scene.has_wind(),
        };
        let shading = [
            materials::shaders::LIST_PIXELS,
            materials::shaders::ALLOCATE,
            materials::shaders::COUNT_PIXELS,
        ];
        self.programs.prefetch(&shading, variant);
        let mut rasterized = vec![variant];
        if shadows::are_drawn(input) {
            self.programs.prefetch(shadows::shaders::OF_EVERY_FRAME, variant);
        }
        // Snow captures into pages too.
        if shadows::are_drawn(input) || scene.snow().is_some() {
            rasterized.insert(0, shadows::variant(variant));
        }
        for &variant in &rasterized {
            self.programs.prefetch(visibility::shaders::OF_EVERY_FRAME, variant);
        }
        if input.view == DebugView::Lit {
            self.programs.prefetch(&lighting::shaders(scene, input.settings), variant);
        }
        self.programs.prefetch(&post::shaders(input), variant);
        let needs = Needs {
            shade: (materials::shade_shader(input.view, post::needs_motion(input)), variant),
            raster: rasterized
                .iter()
                .flat_map(|&variant| options.rasterizers().map(move |it| (it, variant)))
                .collect(),
            wait: input.wait_for_shaders,
        };
        if std::mem::take(&mut self.compiles_everything) {
            state.scene.materials.build_all(&self.programs, scene, &needs);
        }
        state.scene.materials.build(&self.programs, scene, &needs);
        state.scene.materials.fit_textures(scene, &input.settings.streaming);

        if input.camera_cut {
            state.camera.cut();
            self.last = None;
        }
        // Culling and motion vectors are right after any jump, so only a stated cut resets those.
        let camera_cut = state.jumps.follow(&scene.camera, input.size) || input.camera_cut;
        let input = &FrameInput { camera_cut, ..*input };
        let same_view = |last: &LastFrame| {
            (last.camera, last.size, &last.settings) == (scene.camera, input.size, input.settings)
        };
        if scene_changed || !self.last.as_ref().is_some_and(same_view) {
            self.error_floor.forget_failures();
        }
        options.pixel_error = self.error_floor.apply(options.pixel_error);
        let progress = Progress {
            pixel_error: options.pixel_error,
            building_materials: state.scene.materials.is_building() || state.fog.is_building(),
            geometry_revision: state.scene.geometry.revision(),
            texture_bytes: state.scene.materials.texture_bytes(),
        };
        let sampling = state.sampler.next(scene, input, progress, scene_changed);
        if !sampling.is_temporal {
            state.taa.forget();
        }
        let globals = self.globals(scene, input, sampling);
        self.last = Some(LastFrame {
            moment: globals.now,
            camera: scene.camera,
            size: input.size,
            settings: input.settings.clone(),
        });

        let mut context = Context {
            graph,
            device: &self.device,
            programs: &self.programs,
            tuning: &self.tuning,
            variant,
        };
        let (output, readbacks) =
            frame::record(&mut context, state, &Plan { input, scene, globals, options, sampling })?;
        let mut stats = host_stats(state, sampling);
        stats.settled &= state.snow.end_frame(scene, &state.scene);
        self.in_flight.push_back(InFlight {
            readbacks,
            stats,
            bin_names: state.scene.materials.bins().iter().map(|bin| bin.name.clone()).collect(),
            large_path: options.large_path,
            error_setting: input.settings.lod.pixel_error,
            snow_materials: scene.snow_materials(),
        });
        Ok(output)
    }

    fn globals(&self, scene: &Scene, input: &FrameInput, sampling: Sampling) -> FrameGlobals {
        let (camera_cell, camera_offset) = split_position(scene.camera.position);
        let now = Moment {
            camera_cell,
            time: input.time as f32,
            camera_offset,
            index: self.frame_index,
            sun_direction: scene.sun.direction.normalize_or_zero(),
            wind_direction: scene.wind.direction.normalize_or_zero(),
            wind_strength: scene.wind.strength,
            ..Moment::default()
        };
        FrameGlobals {
            now,
            before: self.last.as_ref().map_or(now, |last| last.moment),
            sun_illuminance: scene.sun.color * scene.sun.intensity,
            sky_intensity: scene.sky.intensity,
            exposure: if input.view == DebugView::Lit { input.settings.exposure } else { 1.0 },
            // A host that jitters averages frames, and wants other noise in each.
            noise_index: input.jitter_px.map_or(sampling.index, |_| self.frame_index),
            ..FrameGlobals::default()
        }
    }

    /// The counters of a finished frame, if this renderer recorded it. Frames come in order.
    pub fn finished(&mut self, frame: &mut FinishedFrame) -> Option<FrameStats> {
        let mut outcomes = self
            .in_flight
            .iter()
            .map(|in_flight| in_flight.readbacks.camera.take(frame))
            .enumerate();
        let (position, outcome) =
            outcomes.find_map(|(position, outcome)| Some((position, outcome?)))?;
        // Any before it were never submitted.
        let InFlight { readbacks, mut stats, bin_names, large_path, error_setting, snow_materials } =
            self.in_flight.drain(..=position).next_back()?;
        stats.count_buckets(&bin_names, &outcome.buckets, large_path == LargePath::Compute);
        (stats.overflowed, stats.pixel_error) = (outcome.overflowed, outcome.final_error);
        let judged_fairly = readbacks.camera_had_history
            || self.last.as_ref().is_some_and(|last| !last.settings.cull.occlusion);
        stats.settled &= self.error_floor.learn(&outcome, error_setting, judged_fairly);

        if let Some(prints) = readbacks.prints {
            prints.finish(frame, self.state.as_mut().map(|state| &mut state.snow));
        }
        let Some(State { scene, shadows, fog, .. }) = &mut self.state else { return Some(stats) };
        stats.settled &= scene.geometry.finished(frame);
        if let Some((counted, is_final)) =
            readbacks.shadows.and_then(|it| shadows.finished(&it, frame))
        {
            stats.shadows = counted;
            stats.settled &= is_final;
        }
        stats.settled &= fog.finished(frame);
        let faults =
            readbacks.faulty_offsets.and_then(|ticket| frame.take(&ticket)).unwrap_or_default();
        [stats.clamped_materials, stats.non_finite_materials] = [OFFSET_CLAMPED, OFFSET_NOT_FINITE]
            .map(|fault| {
                materials::with_offset_fault(&faults, fault)
                    .filter_map(|at| scene.materials.name_at(at))
                    .collect()
            });
        stats.pick = readbacks.pick.and_then(|ticket| frame.take(&ticket)).and_then(|bytes| {
            let PickResult { instance_id, material, depth } = bytemuck::pod_read_unaligned(&bytes);
            let drawn = scene.materials.id_at(material)?;
            Some(Pick {
                material: snow_materials
                    .filter(|pair| pair[0] == drawn)
                    .map_or(drawn, |pair| pair[1]),
                instance: scene.instance_at(instance_id)?,
                depth,
            })
        });
        Some(stats)
    }

    /// Whether materials in use were still compiling when the last frame was recorded.
    pub fn is_compiling(&self) -> bool {
        self.state
            .as_ref()
            .is_some_and(|state| state.scene.materials.is_building() || state.fog.is_building())
    }

    /// Why materials in use do not compile at present.
    pub fn material_errors(&self) -> Vec<MaterialError> {
        let errors = |state: &State| [state.scene.materials.errors(), state.fog.errors()].concat();
        self.state.as_ref().map(errors).unwrap_or_default()
    }
}

fn host_stats(State { scene, fog, snow, .. }: &State, sampling: Sampling) -> FrameStats {
    FrameStats {
        instances: scene.totals.instances,
        source_triangles: scene.totals.source_triangles,
        geometry_bytes_resident: scene.geometry.resident_bytes(),
        geometry_bytes_missing: scene.geometry.missing_bytes(),
        geometry_bytes_loaded: scene.geometry.loaded_bytes(),
        geometry_is_over_budget: scene.geometry.is_over_budget(),
        texture_bytes_resident: scene.materials.texture_bytes()[0],
        texture_bytes_missing: scene.materials.texture_bytes()[1],
        damage: scene.geometry.damage().chain(scene.materials.texture_damage()).collect(),
        trails_left_out: snow.is_over_budget(),
        settled: !scene.materials.is_building() && sampling.is_settled() && fog.is_settled(),
        ..FrameStats::default()
    }
}
