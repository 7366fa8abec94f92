//! The radiance cache, and the shading of the hits that fill it.

use std::mem::offset_of;

use glam::{UVec2, Vec2};
use sastrugi_graph::{Buffer, Pass};

use super::layout::{BounceSource, CacheCell, HitPoint, IndirectQueues, Pace, SPOT_COUNT, Spots};
use super::rays::Rays;
use super::{Common, kept_buffers, plain, shaders};
use crate::Result;
use crate::core::context::{Context, With, bytes_of};
use crate::raster::layout::VisibleCluster;
use crate::view::gbuffer::PixelList;
use crate::world;

pub struct Cache {
    tags: Buffer,
    cells: Buffer,
    walls: Buffer,
    /// Those for the next frame, and those for this one.
    pub sources: [Buffer; 2],
    /// Likewise.
    pub paces: [Buffer; 2],
    pub spots: Buffer,
    pub clear_shares: Buffer,
}

/// What lighting the hits leaves, beside the cache.
pub struct LitHits {
    /// The radiance of each sharp reflection.
    pub sharp: Buffer,
    pub sightings: Buffer,
    pub spot_tickets: Buffer,
}

impl Cache {
    pub fn of_view(cx: &mut Context, Common { frame, visibility, .. }: Common) -> Result<Self> {
        let materials = visibility.world.materials.count.next_power_of_two();
        let [tags] = kept_buffers(cx, "indirect/tags", bytes_of::<u64>(frame.cell_count()), frame)?;
        let [cells] =
            cx.history("indirect/cells", bytes_of::<CacheCell>(frame.cell_count()), false)?.handles;
        let [walls] =
            cx.history("indirect/walls", bytes_of::<UVec2>(frame.cell_count()), false)?.handles;
        let [clear_shares] =
            kept_buffers(cx, "indirect/clear-shares", bytes_of::<Vec2>(materials), frame)?;
        let source_bytes = bytes_of::<BounceSource>(frame.slot_count);
        let sources = kept_buffers(cx, "indirect/sources", source_bytes, frame)?;
        let paces = kept_buffers(cx, "indirect/pace", bytes_of::<Pace>(1), frame)?;
        let [spots] = kept_buffers(cx, "indirect/spots", bytes_of::<Spots>(1), frame)?;
        Ok(Self { tags, cells, walls, sources, paces, spots, clear_shares })
    }

    /// Declares what `view/indirect/cache.glsl` holds, with this frame's sources and pace.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read_others(pass)
            .read("cache_tags", &self.tags)
            .read("cache_cells", &self.cells)
            .read("cache_walls", &self.walls)
    }

    /// The same for a pass that changes cells.
    pub fn write<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        self.read_others(pass)
            .write("cache_tags", &mut self.tags)
            .write("cache_cells", &mut self.cells)
            .write("cache_walls", &mut self.walls)
    }

    pub fn read_others<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("sources", &self.sources[1]).read("paces", &self.paces[1])
    }

    /// Chooses among the rays' hits, runs their materials, lights them, and stores the results.
    pub fn light_hits(&mut self, cx: &mut Context, common: Common, rays: &mut Rays) -> LitHits {
        let (frame, world) = (common.frame, common.visibility.world);
        let mut points = Points {
            records: cx.graph.buffer("indirect/points", bytes_of::<HitPoint>(frame.point_count())),
            clusters: cx
                .graph
                .buffer("indirect/clusters", bytes_of::<VisibleCluster>(frame.point_count())),
            sorted: PixelList::new(cx, world, frame.point_count(), "indirect/sort"),
        };
        self.choose(cx, common, rays, &mut points);
        let sightings = shade(cx, common, rays, &mut points);
        self.light(cx, common, rays, &mut points.records);

        let sharp_bytes = bytes_of::<UVec2>(frame.gloss.size.element_product());
        let mut sharp = cx.graph.buffer("indirect/sharp", sharp_bytes);
        let mut spot_tickets =
            cx.graph.buffer("indirect/spot-tickets", bytes_of::<u64>(SPOT_COUNT));
        cx.graph.clear("indirect/clear", &mut spot_tickets);
        plain(cx, "indirect/store", shaders::STORE)
            .with(|pass| self.write(rays.read(common.read(pass))))
            .read("points", &points.records)
            .write("next_sources", &mut self.sources[0])
            .write("sharp", &mut sharp)
            .atomic("spot_tickets", &mut spot_tickets)
            .dispatch_indirect(&rays.queues, offset_of!(IndirectQueues, points) as u64);
        LitHits { sharp, sightings, spot_tickets }
    }

    fn choose(&self, cx: &mut Context, common: Common, rays: &mut Rays, points: &mut Points) {
        let mut bids = cx.graph.buffer("indirect/bids", bytes_of::<u64>(common.frame.slot_count));
        cx.graph.clear("indirect/clear", &mut bids);
        plain(cx, "indirect/choose/bid", shaders::BID)
            .with(|pass| self.read(rays.write_hits(common.read(pass))))
            .atomic("bids", &mut bids)
            .dispatch_indirect(&rays.queues, offset_of!(IndirectQueues, rays) as u64);
        plain(cx, "indirect/choose/elect", shaders::ELECT)
            .with(|pass| rays.enqueue(common.read(pass)))
            .read("bids", &bids)
            .atomic("ranges", &mut points.sorted.ranges)
            .write("visible_clusters", &mut points.clusters)
            .write("points", &mut points.records)
            .dispatch_indirect(&rays.queues, offset_of!(IndirectQueues, rays) as u64);
        points.sorted.allocate(cx, common.visibility.world, "indirect/choose/allocate");
        plain(cx, "indirect/choose/sort", shaders::SORT)
            .with(|pass| points.sorted.fill(rays.read(pass)))
            .read("visible_clusters", &points.clusters)
            .dispatch_indirect(&rays.queues, offset_of!(IndirectQueues, points) as u64);
    }

    fn light(&self, cx: &mut Context, common: Common, rays: &mut Rays, points: &mut Buffer) {
        let list_bytes = bytes_of::<u32>(common.frame.point_count());
        let mut list = cx.graph.buffer("indirect/shadow-list", list_bytes);
        plain(cx, "indirect/light", shaders::LIGHT)
            .with(|pass| self.read(rays.enqueue(common.read(pass))))
            .write("points", points)
            .write("shadow_list", &mut list)
            .constants(u32::from(common.visibility.view.settings.shadows.enabled))
            .dispatch_indirect(&rays.queues, offset_of!(IndirectQueues, points) as u64);
        plain(cx, "indirect/trace-shadows", common.scene.tracer(shaders::TRACE_SHADOWS))
            .with(|pass| rays.read(common.read_to_trace(pass)))
            .read("clear_shares", &self.clear_shares)
            .read("shadow_list", &list)
            .write("points", points)
            .dispatch_indirect(&rays.queues, offset_of!(IndirectQueues, shadows) as u64);
    }
}

/// The hits that are shaded in a frame.
struct Points {
    records: Buffer,
    /// One for each, as a pixel has.
    clusters: Buffer,
    sorted: PixelList,
}

/// Runs each point's material. Returns how clear the materials were.
fn shade(cx: &mut Context, common: Common, rays: &Rays, points: &mut Points) -> Buffer {
    let world = common.visibility.world;
    let materials = world.materials.count.next_power_of_two();
    let mut sightings = cx.graph.buffer("indirect/sightings", bytes_of::<u64>(materials));
    cx.graph.clear("indirect/clear", &mut sightings);
    let mut batch = (cx.graph.pass("indirect/shade"))
        .with(|pass| points.sorted.read(rays.read(common.read(pass))))
        .read("visible_clusters", &points.clusters)
        .write("points", &mut points.records)
        .atomic("sightings", &mut sightings)
        .batch();
    for (bin, index) in world.library.shade_bins().iter().zip(0_u32..) {
        let program = cx.programs.of_material(
            &bin.programs,
            shaders::SHADE,
            world::rays::variant(cx.variant),
        );
        batch.dispatch_indirect(&bin.name, program, index, PixelList::command_of(index));
    }
    drop(batch);
    sightings
}
