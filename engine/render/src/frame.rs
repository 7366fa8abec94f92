//! The steps of a frame, in order.

use std::sync::Arc;

use glam::{UVec2, Vec2};
use sastrugi_gpu::Device;
use sastrugi_graph::{Buffer, Image, Readback};
use sastrugi_scene::{DebugView, Scene, Settings};

use crate::Result;
use crate::context::Context;
use crate::fog::{self, Fog};
use crate::lighting::{self, Lighting, Shadowing, Subject};
use crate::materials::{self, Shading};
use crate::post::{self, AutoExposure, HostImages, Jumps, Sampler, Sampling, Taa};
use crate::scene::DeviceScene;
use crate::scene::layout::FrameGlobals;
use crate::visibility::layout::Pose;
use crate::visibility::{self, CameraHistory, Counters};
use crate::{shadows, snow};

/// What to draw, apart from the scene.
#[derive(Clone, Copy, Debug)]
pub struct FrameInput<'a> {
    /// Checked already.
    pub settings: &'a Settings,
    /// In pixels.
    pub size: UVec2,
    /// In seconds, as hooks read it.
    pub time: f64,
    /// What the picture shows.
    pub view: DebugView,
    /// Whether this frame has nothing to do with the last.
    pub camera_cut: bool,
    /// Whether to wait for new materials, rather than compile them in the background.
    pub wait_for_shaders: bool,
    /// Whether to wait for the pages that are known to be due, rather than decode them in the background.
    pub wait_for_streaming: bool,
    /// Whether to fill [`FrameOutput::depth`].
    pub depth: bool,
    /// A pixel to report in the frame's counters.
    pub pick: Option<UVec2>,
    /// A host's shift of the picture, in place of that of our anti-aliasing.
    pub jitter_px: Option<Vec2>,
    /// A host's images to fill.
    pub host: Option<&'a HostImages>,
}

/// A frame's pictures.
pub struct FrameOutput {
    /// RGBA16F: radiance times `exposure`, or a debug view's raw values.
    pub linear: Image,
    /// What `linear` has been multiplied by.
    pub exposure: f32,
    /// RGBA8 UNORM that holds sRGB.
    pub display: Image,
    /// An `f32` for each pixel, top row first: metres along the view axis, infinite where empty.
    pub depth: Option<Buffer>,
}

/// What features keep from one frame to the next.
pub(crate) struct State {
    pub scene: DeviceScene,
    pub camera: CameraHistory,
    pub snow: snow::Cache,
    pub shadows: shadows::Cache,
    pub lighting: Lighting,
    pub fog: Fog,
    pub jumps: Jumps,
    pub sampler: Sampler,
    pub taa: Taa,
    pub exposure: AutoExposure,
}

impl State {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            scene: DeviceScene::new(device)?,
            camera: CameraHistory::default(),
            snow: snow::Cache::default(),
            shadows: shadows::Cache::new(),
            lighting: Lighting::default(),
            fog: Fog::default(),
            jumps: Jumps::default(),
            sampler: Sampler::default(),
            taa: Taa::default(),
            exposure: AutoExposure::default(),
        })
    }
}

/// What has been worked out for this frame on the host.
pub(crate) struct Plan<'a> {
    pub input: &'a FrameInput<'a>,
    pub scene: &'a Scene,
    pub globals: FrameGlobals,
    pub options: visibility::Options,
    pub sampling: Sampling,
}

/// What the device will send back.
pub(crate) struct Readbacks {
    pub camera: Counters,
    pub camera_had_history: bool,
    pub prints: Option<snow::Prints>,
    pub shadows: Option<shadows::Counters>,
    pub faulty_offsets: Option<Readback>,
    pub pick: Option<Readback>,
}

pub(crate) fn record(
    context: &mut Context,
    state: &mut State,
    plan: &Plan,
) -> Result<(FrameOutput, Readbacks)> {
    let Plan { input, options, sampling, .. } = plan;
    let mut scene = state.scene.upload(context, plan.scene, plan.globals)?;
    let library = &state.scene.materials;
    let prints = state.snow.update(context, plan, &state.scene, &mut scene)?;

    let for_fog = fog::Request { plan, on_device: &state.scene, buffers: &scene };
    let mut froxels = state.fog.inject(context, &for_fog)?;

    let mut pose = Pose::of_camera(&plan.scene.camera, input.size);
    pose.center_px += sampling.jitter_px();
    let (seen, camera) = state.camera.draw(context, &scene, library, options, pose, input.size)?;

    froxels.iter_mut().try_for_each(|froxels| froxels.find_surfaces(context, &seen))?;
    let air_depth = froxels.as_ref().map(fog::Injected::depth);
    let request = shadows::Request { plan, camera: &pose, seen: &seen, air_depth };
    let (shadows, shadow_counters) = state.shadows.update(context, &scene, library, &request)?;

    let shadow_error_px = shadows::error_px(input.settings);
    let mut shading =
        Shading { scene: &scene, library, seen: &seen, shadow_error_px, faulty_offsets: None };
    let mut light_the_air = |context: &mut Context, froxels: Option<fog::Injected>| -> Result<_> {
        let shadowing = |lamp| Shadowing {
            map: shadows.map_of(lamp),
            fog_slot: froxels.as_ref().and_then(|froxels| froxels.slot_of(lamp)),
        };
        let lights = state.lighting.prepare(context, plan.scene, input.size, &shadowing)?;
        let veil = froxels.map(|froxels| froxels.light(context, &scene, &lights, &shadows));
        Ok((lights, veil.transpose()?))
    };
    let (mut motion, mut air) = (None, None);
    let linear = match input.view {
        DebugView::Lit => {
            let (lights, veil) = light_the_air(context, froxels)?;
            let surfaces = shading.surfaces(context, post::needs_motion(input))?;
            let subject =
                Subject { buffers: &scene, seen: &seen, surfaces: &surfaces, shadows: &shadows };
            let mut radiance =
                lighting::light(context, plan.scene, input.settings, &subject, &lights)?;
            if let Some(veil) = &veil {
                veil.apply(context, &scene, &seen, &lights, &mut radiance)?;
            }
            (motion, air) = (surfaces.motion, veil.map(fog::Veil::into_exported));
            match motion.as_ref().filter(|_| sampling.is_temporal) {
                Some(motion) => {
                    let exposure = (plan.globals.exposure, &state.exposure.stops(context, input));
                    state.taa.resolve(context, &seen, &radiance, motion, *sampling, exposure)?
                }
                None => radiance,
            }
        }
        DebugView::Fog => {
            let (lights, veil) = light_the_air(context, froxels)?;
            fog::show(context, &scene, &seen, &lights, veil)?
        }
        DebugView::DistanceField => state.fog.show_field(context, &for_fog)?,
        DebugView::Snow => snow::show(context, &scene, &seen)?,
        view if shadows::is_shown_by(view) => {
            let surfaces = shading.surfaces(context, false)?;
            shadows.show(context, &scene, &seen, &surfaces, view)?
        }
        view if materials::shows_surface(view) => shading.show(context, view)?,
        view => materials::describe(context, &scene, &seen, view, options.large_path)?,
    };
    let adaptation = state.exposure.measure(context, &seen, &linear, input)?;
    let display = post::display(context, &linear, &adaptation, input)?;

    state.scene.geometry.read_needs(context.graph, &scene.geometry);
    let depth = input.depth.then(|| seen.export_depth(context)).transpose()?;
    let picked = input.pick.filter(|pixel| pixel.cmplt(input.size).all());
    let pick = picked.map(|pixel| seen.pick(context, &scene, pixel)).transpose()?;
    if let Some(host) = input.host {
        let (camera, motion, fog) = (&plan.scene.camera, motion.as_ref(), air.as_ref());
        let (seen, display, linear) = (&seen, &display, &linear);
        post::export(context, host, &post::Sources { camera, seen, display, linear, motion, fog })?;
    } else {
        // A frame that nobody reads back is a benchmark's, and must cost what a shown one does.
        context.graph.keep(&display);
    }
    Ok((
        FrameOutput { linear, exposure: plan.globals.exposure, display, depth },
        Readbacks {
            camera,
            camera_had_history: seen.had_history,
            prints,
            shadows: shadow_counters,
            faulty_offsets: shading.faulty_offsets,
            pick,
        },
    ))
}
