//! Virtual shadow maps for the sun and for lamps.
//!
//! In: the scene and what the camera sees. Out: [`Shadows`], which `shadows/sample.glsl` reads.
//!
//! A light has levels, each a grid of virtual pages with texels of one size. Pixels mark the pages
//! that they will read. A marked page gets a place in one pool, where it stays until a caster changes
//! in it or the place is needed. `visibility` draws the missing ones, all in one go. Each page has a
//! layer for still casters and, where there are any, one for moving casters.

mod casters;
mod lamps;
pub mod layout;
mod maps;
mod pages;
mod sizing;

use glam::Vec2;
use sastrugi_graph::{Buffer, FinishedFrame, Graph, Image, Pass, Readback};
use sastrugi_scene::{DebugView, LightId};

use self::casters::Casters;
use self::lamps::{Lamp, LampSlots};
use self::layout::*;
use self::maps::{Epochs, Maps, window_side};
use self::pages::{PageTables, Pool};
use self::sizing::{Outlook, Sizing};
use crate::Result;
use crate::context::{Context, With};
use crate::frame::{FrameInput, Plan};
use crate::materials::{Library, Surfaces, radiance_image};
use crate::programs::Variant;
use crate::scene::SceneBuffers;
use crate::stats::{ShadowStats, Shortage};
use crate::visibility::layout::{DEPTH_PAGE_SIDE, Pose};
use crate::visibility::{
    self, CameraVisibility, Canvas, GUARD_BAND_PX, Options, Target, TargetKind, Views,
};

pub mod shaders {
    use crate::programs::Shader;

    pub const CASTERS: Shader = Shader::new(&["shadows/casters.comp"]);
    pub const MARK_SURFACES: Shader = Shader::new(&["shadows/mark_surfaces.comp"]);
    pub const MARK_AIR: Shader = Shader::new(&["shadows/mark_air.comp"]);
    pub const WINDOWS: Shader = Shader::new(&["shadows/windows.comp"]);
    pub const INVALIDATE: Shader = Shader::new(&["shadows/invalidate.comp"]);
    pub const KEEP: Shader = Shader::new(&["shadows/keep.comp"]);
    pub const ALLOCATE: Shader = Shader::new(&["shadows/allocate.comp"]);
    pub const BLOCKS: Shader = Shader::new(&["shadows/blocks.comp"]);
    pub const VIEW: Shader = Shader::new(&["shadows/view.comp"]);

    /// Last used first.
    pub const OF_EVERY_FRAME: &[Shader] =
        &[BLOCKS, ALLOCATE, KEEP, INVALIDATE, WINDOWS, MARK_SURFACES, CASTERS];
}

/// The most pages along a side of one of the sun's windows.
const MAX_WINDOW_SIDE: u32 = 64;
/// Simplified geometry seldom strays by more than this share of its error.
const USUAL_ERROR_SHARE: f32 = 0.6;

/// What shadows are wanted for.
pub struct Request<'a> {
    pub plan: &'a Plan<'a>,
    pub camera: &'a Pose,
    pub seen: &'a CameraVisibility,
    /// How deep into the frustum fog will read shadows.
    pub air_depth: Option<f32>,
}

/// Whether a frame draws shadows.
pub fn are_drawn(input: &FrameInput) -> bool {
    input.settings.shadows.enabled
        && (matches!(input.view, DebugView::Lit | DebugView::Fog) || is_shown_by(input.view))
}

pub fn is_shown_by(view: DebugView) -> bool {
    matches!(view, DebugView::Shadow | DebugView::ShadowPages)
}

/// What shadow pages compile into raster programs, given what the camera does.
pub fn variant(camera: Variant) -> Variant {
    Variant { target: TargetKind::Pages, many_views: true, count_overdraw: false, ..camera }
}

/// One frame's shadows.
pub struct Shadows {
    state: Buffer,
    maps: Buffer,
    levels: Buffer,
    lookup: Buffer,
    pool: Buffer,
    blocks: Buffer,
    lamps: Vec<Option<LightId>>,
}

impl Shadows {
    /// Every light is seen everywhere.
    fn none(graph: &mut Graph) -> Self {
        Self {
            state: graph.upload("shadows/state", &[ShadowState::default()]),
            maps: graph.upload("shadows/maps", &[ShadowMap::default()]),
            levels: graph.upload("shadows/levels", &[ShadowLevel::default()]),
            lookup: graph.upload("shadows/lookup", &[0_u32]),
            pool: graph.upload("shadows/pool", &[0_u32]),
            blocks: graph.upload("shadows/blocks", &[0_u32]),
            lamps: Vec::new(),
        }
    }

    /// What `light_visibility` takes for a lamp, if that casts shadows.
    pub fn map_of(&self, id: LightId) -> Option<u32> {
        self.lamps.iter().position(|&lamp| lamp == Some(id)).map(|slot| SUN_MAP + 1 + slot as u32)
    }

    /// Declares what `shadows/sample.glsl` reads.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("shadow_state", &self.state)
            .read("shadow_maps", &self.maps)
            .read("shadow_levels", &self.levels)
            .read("shadow_lookup", &self.lookup)
            .read("shadow_pool", &self.pool)
            .read("shadow_blocks", &self.blocks)
    }

    /// The picture of the view `shadow` or `shadow-pages`.
    pub fn show(
        &self,
        context: &mut Context,
        scene: &SceneBuffers,
        seen: &CameraVisibility,
        surfaces: &Surfaces,
        view: DebugView,
    ) -> Result<Image> {
        let mut values = radiance_image(context, "shadows/view", seen.size);
        context
            .compute("shadows/view", shaders::VIEW)?
            .with(|pass| self.read(seen.read(pass)))
            .read("globals", &scene.globals)
            .with(|pass| surfaces.gbuffer.read(pass))
            .write("values", &mut values)
            .constants(u32::from(view == DebugView::ShadowPages))
            .dispatch_over(seen.threads());
        Ok(values)
    }
}

/// On their way back from the device.
pub struct Counters {
    state: Readback,
    drawing: visibility::Counters,
    unshadowed_lights: u32,
    /// Whether the pool was as large as the budget allows.
    is_at_ceiling: bool,
}

/// A slanting edge climbs a texel at a time, and a disc of this radius spans such a step.
const EDGE_TEXELS: f32 = 0.75;

/// The most error that a pixel's own level allows, in pixels. Its texels are within √2 of their aim.
pub fn error_px(settings: &sastrugi_scene::Settings) -> f32 {
    std::f32::consts::SQRT_2 * settings.lod.pixel_error / settings.shadows.resolution
}

/// The pages, and all else that is kept between frames.
pub struct Cache {
    pool: Option<Pool>,
    sizing: Sizing,
    casters: Casters,
    epochs: Epochs,
    lamps: LampSlots,
    /// The error that pages should have, and the one that they are drawn with. That is larger
    /// once a list has overflowed, since all pages of a level must have the same detail.
    wanted_error: f32,
    pixel_error: f32,
}

impl Cache {
    pub fn new() -> Self {
        Self {
            pool: None,
            sizing: Sizing::default(),
            casters: Casters::new(),
            epochs: Epochs::default(),
            lamps: LampSlots::default(),
            wanted_error: 0.0,
            pixel_error: 0.0,
        }
    }

    /// To be called in every frame. One without shadows empties the cache, which misses its changes.
    pub fn update(
        &mut self,
        context: &mut Context,
        scene: &SceneBuffers,
        materials: &Library,
        request: &Request,
    ) -> Result<(Shadows, Option<Counters>)> {
        if !are_drawn(request.plan.input) {
            *self = Self::new();
            return Ok((Shadows::none(context.graph), None));
        }
        let (shadows, counters) = self.draw(context, scene, materials, request)?;
        Ok((shadows, Some(counters)))
    }

    fn draw(
        &mut self,
        context: &mut Context,
        scene: &SceneBuffers,
        materials: &Library,
        request: &Request,
    ) -> Result<(Shadows, Counters)> {
        let settings = request.plan.input.settings;
        let wanted_error = settings.lod.pixel_error;
        if self.wanted_error != wanted_error {
            (self.wanted_error, self.pixel_error) = (wanted_error, wanted_error);
            self.epochs.forget();
        }
        let max_lamps =
            if is_shown_by(request.plan.input.view) { 0 } else { settings.shadows.max_lights };
        self.lamps.choose(request.plan.scene, max_lamps as usize);
        let outlook = Outlook {
            texels: (request.seen.size.as_vec2() * settings.shadows.resolution).as_uvec2(),
            lamps: self.lamps.slots.iter().flatten().count() as u32,
            may_move: scene.may_deform || scene.instances_changed && self.pool.is_some(),
        };
        let ceiling = Pool::pages_within(settings.shadows.budget_mb, context.device.caps());
        let page_count = self.sizing.pages(outlook, ceiling);
        let pool = match self.pool.take() {
            Some(pool) if pool.page_count == page_count => pool,
            old => {
                // A new pool may have all its pages drawn.
                context.graph.split();
                Pool::new(context, page_count, old)?
            }
        };
        let mut pool = self.pool.insert(pool).import(context.graph);

        let (mut tables, mut views) = self.lay_out(context, request, page_count);
        let [layers, changes] =
            self.casters.track(context, scene, &mut tables.state, &mut pool.memory)?;
        tables.mark_surfaces(context, request.seen)?;
        if let Some(depth) = request.air_depth {
            tables.mark_air(context, request.seen, request.camera, depth)?;
        }
        let drawn = tables.allocate(context, &mut pool, &mut views, &changes)?;

        let PageTables { state, maps, levels, lookup, to_draw, .. } = tables;
        let mut target = Target::Pages {
            pool: pool.texels,
            page_table: to_draw,
            instance_flags: layers,
            is_cache: true,
        };
        let canvas = Canvas { target: &mut target, pyramid: &mut pool.pyramids, overdraw: None };
        let options = Options { pixel_error: self.pixel_error, ..request.plan.options };
        let mut paged =
            Context { variant: variant(context.variant), graph: &mut *context.graph, ..*context };
        let (_, drawing) =
            visibility::draw(&mut paged, scene, materials, &views, &options, canvas)?;

        let Target::Pages { pool: texels, .. } = target else { unreachable!("it was made above") };
        context
            .compute("shadows/blocks", shaders::BLOCKS)?
            .read("shadow_state", &state)
            .read("drawn", &drawn)
            .read("shadow_pool", &texels)
            .write("shadow_blocks", &mut pool.blocks)
            .dispatch_over([page_count * PAGE_BLOCKS, 1, 1]);

        let counters = Counters {
            state: context.graph.read_buffer("shadows/counters", &state),
            drawing,
            unshadowed_lights: self.lamps.left_out,
            is_at_ceiling: page_count == ceiling,
        };
        Ok((
            Shadows {
                state,
                maps,
                levels,
                lookup,
                pool: texels,
                blocks: pool.blocks,
                lamps: self.lamps.slots.clone(),
            },
            counters,
        ))
    }

    fn lay_out(
        &mut self,
        context: &mut Context,
        request: &Request,
        page_count: u32,
    ) -> (PageTables, Views) {
        let Request { plan: Plan { scene, input, options, sampling, .. }, camera, seen, .. } =
            request;
        let is_averaged = sampling.is_temporal || input.jitter_px.is_some();
        let settings = input.settings;
        let (resolution, shows_sun) = (settings.shadows.resolution, is_shown_by(input.view));
        let viewport = context.device.caps().max_viewport_size - 2 * GUARD_BAND_PX;
        let most = MAX_WINDOW_SIDE.min(1 << (viewport / DEPTH_PAGE_SIDE).ilog2());
        let sun = Some(&scene.sun).filter(|sun| shows_sun || sun.intensity > 0.0);
        let mut maps = Maps::new(&mut self.epochs, scene.camera.position);
        let side = window_side(camera, seen.size, resolution, most);
        maps.add_sun(sun, side, seen.size.y as f32 * resolution);

        for slot in &self.lamps.slots {
            let light = slot.and_then(|id| scene.light(id));
            maps.add_lamp(light.map(Lamp::of).as_ref());
        }
        // What a page held before is as good a guess at occlusion as any.
        maps.views.iter_mut().for_each(|view| view.has_history = options.occlusion.into());

        let per_depth = if camera.perspective == 0 { Vec2::Y } else { Vec2::X };
        let errors = Vec2::new(self.pixel_error, options.pixel_error * resolution);
        let state = ShadowState {
            footprint: per_depth / (camera.focal_px.y * resolution),
            tolerance: errors.min(Vec2::splat(16.0)) * USUAL_ERROR_SHARE,
            least_simplification: f32::from(self.pixel_error > self.wanted_error),
            map_count: maps.maps.len() as u32,
            level_count: maps.levels.len() as u32,
            page_count,
            everywhere: if settings.shadows.cache { 0 } else { PAGE_DIRTY | PAGE_DIRTY << 1 },
            edge_texels: if is_averaged { EDGE_TEXELS } else { 0.0 },
            ..ShadowState::default()
        };
        let graph = &mut *context.graph;
        let tables = PageTables::new(graph, state, &maps.maps, &maps.levels, maps.entry_count);
        (tables, Views::upload(graph, "shadows", maps.views))
    }

    /// Reads a finished frame's counters, and returns whether its pages were drawn as they should be.
    pub fn finished(
        &mut self,
        counters: &Counters,
        frame: &mut FinishedFrame,
    ) -> Option<(ShadowStats, bool)> {
        let state: ShadowState = bytemuck::pod_read_unaligned(&frame.take(&counters.state)?);
        let outcome = counters.drawing.take(frame)?;
        let raised = outcome.final_error.min(4.0 * outcome.first_error.max(1.0)).min(1e9);
        let is_redrawn = outcome.overflowed && raised > outcome.first_error;
        if is_redrawn && raised > self.pixel_error {
            self.pixel_error = raised;
            self.epochs.forget();
        }
        let needed = |step: u32| state.wanted[step as usize] << state.has_moving_casters;
        self.sizing.learn(state.wanted[0]);
        let shortage =
            state.coarsening.checked_sub(1).map(|finer| match needed(finer) > state.page_count {
                true if counters.is_at_ceiling => Shortage::Budget,
                true => Shortage::Growing,
                false => Shortage::Reach,
            });
        let stats = ShadowStats {
            shortage,
            pages_drawn: state.drawn,
            pages_used: (state.kept + state.asked).min(state.page_count),
            coarsening: state.coarsening,
            overflowed: outcome.overflowed || self.pixel_error > self.wanted_error,
            unshadowed_lights: counters.unshadowed_lights,
        };
        let is_final = !is_redrawn && outcome.first_error == self.pixel_error;
        Some((stats, is_final && shortage != Some(Shortage::Growing)))
    }
}
