//! The pool of pages, and the passes that decide which of them a frame keeps and draws.

use std::sync::Arc;

use glam::{IVec4, UVec2, UVec4};
use sastrugi_gpu::{Caps, DeviceBuffer};
use sastrugi_graph::{Buffer, Graph, Pass};

use super::layout::*;
use super::shaders;
use crate::Result;
use crate::core::context::{Context, With, bytes_of};
use crate::core::layout::Pose;
use crate::raster::layout::{DEPTH_PAGE_SIDE, FILTER_PAGE_ENTRIES, PAGE_HZB_WORDS};
use crate::raster::{MAX_VIEWS, Views, Visibility};

const PAGE_WORDS: u32 = DEPTH_PAGE_SIDE * DEPTH_PAGE_SIDE;
/// A page's number plus one has 16 bits in the lookup table.
const MAX_PAGES: u64 = 0xffff;
const MAX_AIR_SLICES: u32 = 256;

/// What lasts from frame to frame.
pub struct Pool {
    pub page_count: u32,
    texels: Arc<DeviceBuffer>,
    hzbs: Arc<DeviceBuffer>,
    blocks: Arc<DeviceBuffer>,
    records: Arc<DeviceBuffer>,
    /// The frames in which casters last changed, then each level's window.
    memory: Arc<DeviceBuffer>,
    /// What transparent casters let through, while there are any.
    filters: Option<Arc<DeviceBuffer>>,
}

/// The pool in one frame's graph.
pub struct PoolBuffers {
    pub texels: Buffer,
    pub hzbs: Buffer,
    pub blocks: Buffer,
    pub records: Buffer,
    pub memory: Buffer,
    pub filters: Option<Buffer>,
}

impl Pool {
    /// The pages that a budget pays for, as far as one descriptor reaches.
    pub fn pages_within(budget_mb: u32, has_filters: bool, caps: &Caps) -> u32 {
        let filter_words = if has_filters { 4 * FILTER_PAGE_ENTRIES } else { 0 };
        let paid = (u64::from(budget_mb) << 20)
            / bytes_of::<u32>(PAGE_WORDS + PAGE_HZB_WORDS + PAGE_BLOCKS + filter_words);
        let in_range = caps.max_storage_buffer_bytes / bytes_of::<UVec4>(FILTER_PAGE_ENTRIES);
        paid.min(in_range).min(MAX_PAGES) as u32
    }

    /// A pool that holds the pages of `old`, if that is of the same kind and no larger.
    pub fn new(
        cx: &mut Context,
        page_count: u32,
        has_filters: bool,
        old: Option<Self>,
    ) -> Result<Self> {
        let create = |name, bytes| cx.device.create_buffer(name, bytes);
        let per_page = |words| bytes_of::<u32>(words) * u64::from(page_count);
        let pool = Self {
            page_count,
            texels: create("shadows/pool", per_page(PAGE_WORDS))?,
            hzbs: create("shadows/hzbs", per_page(PAGE_HZB_WORDS))?,
            blocks: create("shadows/blocks", per_page(PAGE_BLOCKS))?,
            records: create("shadows/pool-pages", bytes_of::<PoolPage>(page_count))?,
            memory: create("shadows/memory", bytes_of::<ShadowWindow>(1 + MAX_VIEWS as u32 / 2))?,
            filters: has_filters
                .then(|| create("shadows/filters", per_page(4 * FILTER_PAGE_ENTRIES)))
                .transpose()?,
        };
        let graph = &mut *cx.graph;
        let PoolBuffers { hzbs, records, memory, filters, .. } = pool.import(graph);
        for mut buffer in [hzbs, records, memory].into_iter().chain(filters) {
            graph.fill("shadows/new-pool", &mut buffer, 0);
        }
        let fits = |old: &Self| old.page_count <= page_count && old.has_filters() == has_filters;
        if let Some(old) = old.filter(fits) {
            let filters = old.filters.iter().zip(&pool.filters);
            for (from, to) in old.buffers().into_iter().zip(pool.buffers()).chain(filters) {
                let (from, mut to) = (graph.import_buffer(from), graph.import_buffer(to));
                graph.copy_buffer("shadows/grow-pool", &from, &mut to, from.size());
            }
        }
        Ok(pool)
    }

    pub fn has_filters(&self) -> bool {
        self.filters.is_some()
    }

    fn buffers(&self) -> [&Arc<DeviceBuffer>; 5] {
        [&self.texels, &self.hzbs, &self.blocks, &self.records, &self.memory]
    }

    pub fn import(&self, graph: &mut Graph) -> PoolBuffers {
        let [texels, hzbs, blocks, records, memory] =
            self.buffers().map(|buffer| graph.import_buffer(buffer));
        let filters = self.filters.as_ref().map(|buffer| graph.import_buffer(buffer));
        PoolBuffers { texels, hzbs, blocks, records, memory, filters }
    }
}

/// One frame's tables of virtual pages.
pub struct PageTables {
    pub state: Buffer,
    pub levels: Buffer,
    /// For each virtual page, the pool's page plus one in each layer; 0 unless it is wanted.
    pub lookup: Buffer,
    /// For each page of each view, the pool's page and its tiles if it is to be drawn.
    pub to_draw: Buffer,
    /// For each virtual page, the bits that say whether it is wanted, and its `PAGE_` flags.
    flags: Buffer,
    /// For each level and step of coarsening, the rectangle of its wanted pages.
    extents: Buffer,
    level_count: u32,
}

impl PageTables {
    pub fn new(
        graph: &mut Graph,
        state: ShadowState,
        levels: &[ShadowLevel],
        entry_count: u32,
    ) -> Self {
        let mut filled = |name: &str, bytes: u64, value: u32| {
            let mut buffer = graph.buffer(name, bytes);
            graph.fill(name, &mut buffer, value);
            buffer
        };
        let (table_bytes, level_count) = (bytes_of::<u32>(entry_count), levels.len() as u32);
        let extent_bytes = bytes_of::<IVec4>(level_count * COARSENING_STEPS);
        Self {
            lookup: filled("shadows/lookup", table_bytes, 0),
            to_draw: filled("shadows/to-draw", 2 * table_bytes, u32::MAX),
            flags: filled("shadows/page-flags", table_bytes, 0),
            extents: filled("shadows/extents", extent_bytes, i32::MIN.cast_unsigned()),
            state: graph.upload("shadows/state", &[state]),
            levels: graph.upload("shadows/levels", levels),
            level_count,
        }
    }

    fn bind<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("shadow_levels", &self.levels)
            .atomic("shadow_state", &mut self.state)
            .atomic("page_flags", &mut self.flags)
    }

    /// Marks the pages that a view's pixels will read, and coarse ones throughout its frustum up to
    /// `air_depth`. `maps` are that view's.
    pub fn mark(
        &mut self,
        cx: &mut Context,
        visibility: &Visibility,
        maps: &Buffer,
        air_depth: Option<f32>,
    ) {
        let (cx, view) = (&mut cx.for_view(visibility.view), visibility.view);
        let mut filter = cx.graph.buffer("shadows/mark-filter", bytes_of::<u32>(MARK_FILTER_WORDS));
        cx.graph.fill("shadows/mark-filter", &mut filter, u32::MAX);
        let mut mark = |name, shader, constants: AirConstants, threads| {
            self.bind(visibility.read(cx.compute(name, shader)))
                .read("shadow_maps", maps)
                .atomic("extents", &mut self.extents)
                .atomic("mark_filter", &mut filter)
                .constants(constants)
                .dispatch_over(threads);
        };
        mark("shadows/mark", shaders::MARK_SURFACES, AirConstants::default(), view.threads());
        if let Some(slices) = air_depth.map(|depth| air_slices(&view.pose, depth)) {
            let points: UVec2 = view.size.map(|side| side.div_ceil(AIR_STEP_PX) + 1);
            mark(
                "shadows/mark-air",
                shaders::MARK_AIR,
                slices,
                points.extend(slices.slices + 1).into(),
            );
        }
        if let Some(layers) = &visibility.layers {
            let pass = layers.read(cx.compute("shadows/mark-layers", shaders::MARK_LAYERS));
            let pass = self.bind(visibility.read(pass)).read("shadow_maps", maps);
            layers.dispatch_over_slots(
                pass.atomic("extents", &mut self.extents).atomic("mark_filter", &mut filter),
            );
        }
    }

    /// Gives every wanted page a place in the pool, and returns the list of those to be drawn.
    pub fn allocate(
        &mut self,
        cx: &mut Context,
        pool: &mut PoolBuffers,
        views: &mut Views,
        changes: &Buffer,
    ) -> Buffer {
        let page_count = (pool.records.size() / bytes_of::<PoolPage>(1)) as u32;
        let graph = &mut *cx.graph;
        let mut live = graph.buffer("shadows/live-levels", bytes_of::<u32>(self.level_count));
        let mut available = graph.buffer("shadows/available", bytes_of::<u32>(page_count));
        let mut drawn = graph.buffer("shadows/drawn", bytes_of::<u32>(page_count));
        let mut dispatch = graph.buffer("shadows/change-dispatch", bytes_of::<IVec4>(1));
        cx.compute("shadows/windows", shaders::WINDOWS)
            .read("shadow_levels", &self.levels)
            .read("extents", &self.extents)
            .write("shadow_state", &mut self.state)
            .write("shadow_memory", &mut pool.memory)
            .write("views", &mut views.buffer)
            .write("live_levels", &mut live)
            .write("change_dispatch", &mut dispatch)
            .dispatch([1; 3]);
        cx.compute("shadows/invalidate", shaders::INVALIDATE)
            .with(|pass| self.bind(pass))
            .read("shadow_memory", &pool.memory)
            .read("views", &views.buffer)
            .read("live_levels", &live)
            .read("changes", changes)
            .atomic("to_draw", &mut self.to_draw)
            .dispatch_indirect(&dispatch, 0);
        for (name, shader, threads) in [
            ("shadows/keep", shaders::KEEP, [page_count, 1, 1]),
            ("shadows/allocate", shaders::ALLOCATE, [1, self.level_count, 1]),
        ] {
            cx.compute(name, shader)
                .with(|pass| self.bind(pass))
                .read("shadow_memory", &pool.memory)
                .atomic("shadow_lookup", &mut self.lookup)
                .write("pool_pages", &mut pool.records)
                .write("available", &mut available)
                .write("to_draw", &mut self.to_draw)
                .write("drawn", &mut drawn)
                .dispatch_over(threads);
        }
        drawn
    }
}

fn air_slices(pose: &Pose, depth: f32) -> AirConstants {
    // Slices are as far apart as the points within one.
    let (spacing, most) = (AIR_STEP_PX as f32 / pose.focal_px.y, MAX_AIR_SLICES as f32 - 1.0);
    let (slices, growth, step) = if pose.perspective == 0 {
        let slices = (depth / spacing).clamp(1.0, most).ceil();
        (slices, 1.0, depth / slices)
    } else {
        let range = (depth / NEAREST_AIR).max(1.0).ln();
        let slices = (range / spacing.ln_1p()).clamp(1.0, most).ceil();
        (slices, (range / slices).exp(), 0.0)
    };
    AirConstants { slices: slices as u32, growth, step }
}
