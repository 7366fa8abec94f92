//! One pool of pages, and the steps that bring it up to date for the views that read it.

use std::rc::Rc;

use sastrugi_graph::{Buffer, FinishedFrame, Readback};
use sastrugi_scene::{LightId, Scene};

use super::casters::Casters;
use super::lamps::LampSlots;
use super::layout::*;
use super::maps::{Epochs, Eye, Levels, lamp_room};
use super::pages::{PageTables, Pool, PoolBuffers};
use super::readers::{self, Pages, Receiver, Shadows, Wants};
use super::shaders;
use super::sizing::{Estimate, Sizing};
use crate::Result;
use crate::core::context::Context;
use crate::core::frame_view::FrameView;
use crate::core::limits::GUARD_BAND_PX;
use crate::core::readbacks::Feedback;
use crate::core::stats::{FrameStats, Shortage};
use crate::raster::layout::DEPTH_PAGE_SIDE;
use crate::raster::{self, Options, Outputs, Target, Transparent, Views};
use crate::world::WorldFrame;

/// The most pages along a side of one of the sun's windows.
const MAX_WINDOW_SIDE: u32 = 64;

/// The pages, and all else that is kept between frames.
#[derive(Default)]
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

/// On their way back from the device.
struct Counters {
    state: Readback,
    drawing: raster::Counters,
    unshadowed_lights: u32,
    /// Whether the pool was as large as the budget allows.
    is_at_ceiling: bool,
}

/// A view's maps on the device, and the lamp of each after the sun's.
type ViewMaps = (Buffer, Vec<Option<LightId>>);

/// Marks, allocates and draws the pages that `receivers` need. The budget is split `shares` ways.
pub fn draw(
    cx: &mut Context,
    shared: &Feedback<Cache>,
    world: &WorldFrame,
    receivers: &[&Receiver],
    shares: usize,
) -> Result<Vec<Shadows>> {
    let (cache, first) = (&mut *shared.lock(), receivers[0].visibility);
    let views = Vec::from_iter(receivers.iter().map(|it| it.visibility.view));
    let wanted_error = first.view.settings.lod.pixel_error;
    if cache.wanted_error != wanted_error {
        (cache.wanted_error, cache.pixel_error) = (wanted_error, wanted_error);
        cache.epochs.forget();
    }
    let wants = cache.choose_lights(world.scene, &views);
    let budget_mb = (first.view.frame.settings.shadows.budget_mb / shares as u32).max(1);
    let ceiling = Pool::pages_within(budget_mb, first.view.filters_light(), cx.device.caps());
    let (mut pool, page_count) = cache.fit_pool(cx, world, &views, ceiling)?;
    let (wants, counts): (Vec<_>, Vec<u32>) = wants.into_iter().unzip();
    let (mut tables, mut light_views, maps) =
        cache.lay_out(cx, world.scene, &views, &wants, page_count);

    let [layers, changes] =
        cache.casters.track(cx, first.world, &mut tables.state, &mut pool.memory)?;
    for (receiver, (maps, _)) in receivers.iter().zip(&maps) {
        tables.mark(cx, receiver.visibility, maps, receiver.air_depth);
    }
    let drawn = tables.allocate(cx, &mut pool, &mut light_views, &changes);

    let PageTables { state, levels, lookup, to_draw, .. } = tables;
    let mut target = Target::Pages {
        pool: pool.texels,
        page_table: to_draw,
        instance_flags: layers,
        is_cache: true,
    };
    if let Some(filters) = &mut pool.filters {
        cx.compute("shadows/clear-filters", shaders::CLEAR_FILTERS)
            .read("shadow_state", &state)
            .read("drawn", &drawn)
            .write("filter_pool", filters)
            .dispatch([page_count, 1, 1]);
    }
    let transparent = pool.filters.as_mut().map_or(Transparent::AsOpaque, Transparent::Filter);
    let outputs = Outputs { target: &mut target, hzb: &mut pool.hzbs, overdraw: None, transparent };
    let options = Options { pixel_error: cache.pixel_error, ..first.options };
    let (_, drawing) = raster::draw(
        &mut cx.with_variant(cx.variant.paged()),
        first.world,
        &light_views,
        &options,
        outputs,
    );

    let Target::Pages { pool: texels, .. } = target else { unreachable!("it was made above") };
    cx.compute("shadows/blocks", shaders::BLOCKS)
        .read("shadow_state", &state)
        .read("drawn", &drawn)
        .read("shadow_pool", &texels)
        .write("shadow_blocks", &mut pool.blocks)
        .dispatch_over([page_count * PAGE_BLOCKS, 1, 1]);

    let shadowed = maps.iter().map(|(_, lamps)| lamps.iter().flatten().count() as u32);
    let counters = Counters {
        state: cx.graph.read_buffer("shadows/counters", &state),
        drawing,
        unshadowed_lights: counts
            .into_iter()
            .zip(shadowed)
            .map(|(all, some)| all - some)
            .fold(0, u32::max),
        is_at_ceiling: page_count == ceiling,
    };
    let shared = shared.clone();
    cx.readbacks.on_finish(move |frame, stats| _ = shared.lock().learn(counters, frame, stats));

    let PoolBuffers { blocks, filters, .. } = pool;
    let pages = Rc::new(Pages { state, levels, lookup, pool: texels, blocks, filters });
    Ok(maps
        .into_iter()
        .map(|(maps, lamps)| Shadows { pages: pages.clone(), maps, lamps })
        .collect())
}

impl Cache {
    /// What each view wants, and how many lamps it would take without a limit.
    fn choose_lights(&mut self, scene: &Scene, views: &[&FrameView]) -> Vec<(Wants, u32)> {
        let limit = views[0].frame.settings.shadows.max_lights as usize;
        let choose = |view: &&FrameView| {
            let limit = if view.shows_shadows() { 0 } else { limit };
            let (lamps, left_out) = self.lamps.brightest(scene, view.camera.position, limit);
            let count = lamps.len() as u32 + left_out;
            (Wants { sun: view.shows_shadows() || scene.sun.intensity > 0.0, lamps }, count)
        };
        let wants = Vec::from_iter(views.iter().map(choose));
        let chosen = wants.iter().flat_map(|(wants, _)| &wants.lamps).copied().collect();
        self.lamps.assign(chosen, lamp_room(views.len()).min(limit * views.len()));
        wants
    }

    /// Returns the pool at its size for this frame, and that size in pages.
    fn fit_pool(
        &mut self,
        cx: &mut Context,
        world: &WorldFrame,
        views: &[&FrameView],
        ceiling: u32,
    ) -> Result<(PoolBuffers, u32)> {
        let texels = |view: &&FrameView| {
            (view.detail_size.as_vec2() * view.settings.shadows.resolution)
                .as_u64vec2()
                .element_product()
        };
        let estimate = Estimate {
            views: views.len() as u32,
            texels: views.iter().map(texels).sum(),
            lamps: self.lamps.slots.iter().flatten().count() as u32,
            may_move: world.buffers.may_deform
                || world.buffers.instances_changed && self.pool.is_some(),
        };
        let page_count = self.sizing.pages(estimate, ceiling);
        let has_filters = views[0].filters_light();
        let pool = match self.pool.take() {
            Some(pool) if (pool.page_count, pool.has_filters()) == (page_count, has_filters) => {
                pool
            }
            old => {
                // A new pool may have all its pages drawn.
                cx.graph.split();
                Pool::new(cx, page_count, has_filters, old)?
            }
        };
        Ok((self.pool.insert(pool).import(cx.graph), page_count))
    }

    fn lay_out(
        &mut self,
        cx: &mut Context,
        scene: &Scene,
        views: &[&FrameView],
        wants: &[Wants],
        page_count: u32,
    ) -> (PageTables, Views, Vec<ViewMaps>) {
        let viewport = cx.device.caps().max_viewport_size - 2 * GUARD_BAND_PX;
        let max_side = MAX_WINDOW_SIDE.min(1 << (viewport / DEPTH_PAGE_SIDE).ilog2());
        let eye = |view: &&FrameView| {
            Eye::new(
                view.camera.position,
                &view.detail_pose(),
                view.detail_size,
                view.settings.shadows.resolution,
            )
        };
        let eyes = Vec::from_iter(views.iter().map(eye));
        let mut levels = Levels::new(&mut self.epochs, &eyes, max_side);
        let maps = readers::lay_out(&mut levels, scene, &self.lamps.slots, &eyes, wants);
        // What a page held before is as good a guess at occlusion as any.
        let settings = &views[0].settings;
        levels.views.iter_mut().for_each(|view| view.has_history = settings.cull.occlusion.into());

        let state = ShadowState {
            least_simplification: f32::from(self.pixel_error > self.wanted_error),
            unseen_texels: views.iter().map(|view| view.detail_px()).fold(0.0, f32::max).recip(),
            map_count: maps[0].len() as u32,
            level_count: levels.levels.len() as u32,
            page_count,
            everywhere: if settings.shadows.cache { 0 } else { PAGE_DIRTY | PAGE_DIRTY << 1 },
            ..ShadowState::default()
        };
        let upload = |(view, maps): (&&FrameView, Vec<ShadowMap>)| {
            let lamps = self
                .lamps
                .slots
                .iter()
                .zip(&maps[1..])
                .map(|(slot, map)| slot.filter(|_| map.faces > 0));
            (
                readers::upload_maps(cx.graph, readers::describe(view, self.pixel_error), &maps),
                lamps.collect(),
            )
        };
        let maps = views.iter().zip(maps).map(upload).collect();
        let tables = PageTables::new(cx.graph, state, &levels.levels, levels.entry_count);
        (tables, Views::upload(cx.graph, "shadows", levels.views), maps)
    }

    /// Sizes the pool and the error of later frames by a finished one.
    fn learn(
        &mut self,
        counters: Counters,
        frame: &mut FinishedFrame,
        stats: &mut FrameStats,
    ) -> Option<()> {
        let Counters { state, drawing, unshadowed_lights, is_at_ceiling } = counters;
        let state: ShadowState = bytemuck::pod_read_unaligned(&frame.take(&state)?);
        let outcome = drawing.take(frame)?;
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
                true if is_at_ceiling => Shortage::Budget,
                true => Shortage::Growing,
                false => Shortage::Reach,
            });
        let sums = &mut stats.shadows;
        sums.shortage = sums.shortage.or(shortage);
        sums.pages_drawn += state.drawn;
        sums.pages_used += (state.kept + state.asked).min(state.page_count);
        sums.coarsening = sums.coarsening.max(state.coarsening);
        sums.overflowed |= outcome.overflowed || self.pixel_error > self.wanted_error;
        sums.unshadowed_lights = sums.unshadowed_lights.max(unshadowed_lights);
        let is_final = !is_redrawn && outcome.first_error == self.pixel_error;
        stats.settled &= is_final && state.lags == 0 && shortage != Some(Shortage::Growing);
        Some(())
    }
}
