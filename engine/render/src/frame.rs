//! The whole frame, top to bottom.

use std::collections::HashMap;

use sastrugi_scene::Scene;

use crate::core::changes::{Change, ChangeDetector};
use crate::core::context::Context;
use crate::core::frame_view::FrameView;
use crate::core::input::FrameInput;
use crate::core::stats::FrameStats;
use crate::shadows::{Receiver, ShadowCaches};
use crate::snow::Snow;
use crate::view::fog::{EmptyFroxels, IntegratedFog};
use crate::view::indirect::Ungathered;
use crate::view::lighting::Lighting;
use crate::view::output::{self, DrawnView, Picture};
use crate::view::overlay::{self, HeldTextures, Triangles};
use crate::view::post::{self, AutoExposure};
use crate::view::taa::{self, Signal};
use crate::view::transparency::{self, Clarity};
use crate::view::{self, ViewState, debug, decals, gbuffer, lighting, lights};
use crate::world::World;
use crate::{Result, ahead};

/// What the host keeps from one frame to the next, beside the [`World`].
#[derive(Default)]
pub struct State {
    changes: ChangeDetector,
    shadows: ShadowCaches,
    snow: Snow,
    overlay_textures: HeldTextures,
    /// By each view's key.
    views: HashMap<u64, ViewState>,
}

/// Declares a frame's passes. Returns its pictures, and the counters that the host knows.
pub fn record(
    cx: &mut Context,
    (on_device, state): (&mut World, &mut State),
    scene: &mut Scene,
    input: &FrameInput,
) -> Result<(Vec<Picture>, FrameStats)> {
    let views = prepare(cx, on_device, state, scene, input)?;
    let textures = (on_device.tables.materials.textures_mut(), &mut state.overlay_textures);
    let size = input.pictures[0].size;
    let hud = Triangles::gather((cx.device, cx.graph), textures, input.overlays, size, None)?;
    let mut world = on_device.upload(cx, scene, &views, &view::media_needs(cx, &views))?;
    gbuffer::draw_terrain_pages(cx, &mut world, &views[0]);
    state.snow.press(cx, &mut world, &views)?;

    let (mut visibilities, mut all_froxels) = (Vec::new(), Vec::new());
    for view in &views {
        let (cx, own) = (&mut cx.for_view(view), state.views.entry(view.key()).or_default());
        all_froxels.push(own.fog.prepare(cx, &world, view)?);
        visibilities.push(own.raster.draw(cx, &world, view)?);
    }

    let air_depths = all_froxels.iter().map(|froxels| froxels.as_ref().map(EmptyFroxels::depth));
    let receivers = visibilities
        .iter()
        .zip(air_depths)
        .map(|(visibility, air_depth)| Receiver { visibility, air_depth });
    let all_shadows = state.shadows.update(cx, &world, &Vec::from_iter(receivers))?;

    let mut drawn = Vec::new();
    // Views that materials show go first, so that the others see this frame's picture of them.
    let mut to_shade = Vec::from_iter(visibilities.iter_mut().zip(all_froxels).zip(&all_shadows));
    to_shade.sort_by_key(|((visibility, _), _)| world.textures_of(visibility.view).is_empty());
    for ((visibility, froxels), shadows) in to_shade {
        let (cx, view) = (&mut cx.for_view(visibility.view), visibility.view);
        let lights =
            lights::cull(cx, &world, view, shadows, |lamp| froxels.as_ref()?.slot_of(lamp));
        let froxels = froxels.map(|froxels| froxels.fill(cx, visibility));
        let indirect =
            state.views.entry(view.key()).or_default().indirect.prepare(cx, &world, view)?;
        let bounced = indirect.as_ref().and_then(Ungathered::air);
        let fog = froxels.map(|froxels| froxels.light(cx, visibility, &lights, shadows, bounced));
        let mut gbuffer = gbuffer::resolve(cx, visibility);
        decals::apply(cx, world.scene, visibility, &mut gbuffer);
        let gathered =
            indirect.map(|it| it.gather(cx, &world, visibility, &gbuffer)).transpose()?;
        let lit_by =
            Lighting { lights: &lights, shadows, gathered: gathered.as_ref(), fog: fog.as_ref() };
        let (mut color, display) = lighting::apply(cx, visibility, &gbuffer, lit_by);
        let Clarity { veils, coverage } =
            transparency::draw(cx, visibility, &mut gbuffer, lit_by, &mut color)?;
        let (visibility, exposure) = (&*visibility, AutoExposure::of(cx, view)?);
        let mut smooth =
            |image, signal| taa::resolve(cx, visibility, (&gbuffer, veils.as_ref()), image, signal);
        let color = smooth(color, Signal::Radiance { adaptation: &exposure.stops })?;
        let coverage = coverage.map(|image| smooth(image, Signal::Coverage)).transpose()?;
        let sources = debug::Sources { world: &world, visibility, gbuffer: &gbuffer, lit_by };
        let mut linear = debug::replace(cx, color, sources);
        let mut display = display.unwrap_or_else(|| {
            post::display(cx, visibility, &mut linear, coverage.as_ref(), exposure)
        });
        overlay::draw_aids(cx, world.scene, visibility, &mut display)?;
        output::fill_textures(cx.graph, &display, &world.textures_of(view));
        let (motion, fog) = (gbuffer.motion, fog.map(IntegratedFog::into_exported));
        drawn.push(DrawnView { visibility, linear, display, motion, fog });
    }

    let snow_materials = scene.snow_materials().map(|pair| pair.map(|id| id.index()));
    let pictures = output::assemble(cx, input.pictures, drawn, snow_materials, |cx, display| {
        let program = cx.view_program(overlay::TRIANGLES);
        hud.draw(cx.graph, program, world.tables.materials.textures(), display);
    })?;
    let buffers = world.buffers;
    let mut stats = on_device.end_frame(cx, &buffers);
    stats.settled &= views.iter().all(|view| view.jitter.is_settled());
    stats.settled &= state.snow.end_frame(scene, &on_device.tables);
    Ok((pictures, stats))
}

/// The host's part: takes in the scene's edits, compiles its materials, and follows each view.
fn prepare<'a>(
    cx: &mut Context,
    world: &mut World,
    state: &mut State,
    scene: &mut Scene,
    input: &'a FrameInput,
) -> Result<Vec<FrameView<'a>>> {
    let is_edited = world.absorb(cx.programs, scene, input)?;
    cx.variant = world.variant(cx.device, cx.tuning, scene);
    let mut views = view::of_frame(cx, scene, input);
    let needs = view::surface_needs(cx, &views, scene.snow().is_some())?;
    world.build_materials(cx.programs, scene, input, &needs);
    if input.compiles_unused_materials {
        ahead::compile(cx, world, scene, &views)?;
    }

    let change = state.changes.follow(scene, input.time, world.progress(scene));
    let change = if is_edited { Change::Edit } else { change };
    state.views.retain(|&key, _| views.iter().any(|view| view.key() == key));
    for index in 0..views.len() {
        let (earlier, [view, ..]) = views.split_at_mut(index) else {
            unreachable!("it is in range")
        };
        let own = state.views.entry(view.key()).or_default();
        let may_differ = is_edited || input.camera_cut || own.tracker.has_changed(view);
        view.pixel_error = own.raster.pixel_error(view.pixel_error, may_differ);
        view.has_transparency = world.tables.materials.has_transparency();
        let own_change =
            if own.raster.take_improvement() { Change::Passing } else { Change::Nothing };
        own.tracker.advance(view, earlier, change.max(own_change), own.indirect.noisiness());
    }
    Ok(views)
}
