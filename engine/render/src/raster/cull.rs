//! The rounds of culling: cells, instances, up to two layers of nodes, then clusters.

use glam::{UVec2, UVec3};
use sastrugi_graph::{Buffer, Pass};

use super::layout::*;
use super::target::{Regions, Target};
use super::{Options, Views, shaders};
use crate::core::context::{Context, With, bytes_of, foldable_groups};
use crate::core::layout::WorkQueue;
use crate::core::programs::Shader;
use crate::core::tuning::LargePath;
use crate::world::bindings::WorldBindings;

/// The late round's lists are filled while the early round's are read, and a list of clusters has
/// twice the room of the visible one.
const CLUSTER_SHARES: u32 = 4;
/// Those, and at most three lists of nodes.
const MAX_ITEM_SHARES: u32 = CLUSTER_SHARES + 3;
/// However short the visible list is: one instance lists all the groups of a level.
const MIN_NODE_CAPACITY: u64 = 1 << 16;
/// A pixel of the visibility buffer has this many bits for its cluster.
const VISIBLE_INDEX_BITS: u32 = 25;
/// Lists are sized as if an instance were drawn in at most this many views, and a cell in this many.
const VIEWS_PER_INSTANCE: u64 = 4;
const VIEWS_PER_CELL: u32 = 64;

/// Where the queues and lists of each round lie.
#[derive(Clone, Copy, Debug)]
pub struct Lists {
    /// Of the visible list.
    pub capacity: u32,
    node_capacity: u32,
    cell_capacity: u32,
    /// The instance pass has already opened each level's root.
    node_passes: u32,
    /// False where the lists could hold the whole scene in every view.
    pub may_overflow: bool,
}

impl Lists {
    fn new(cx: &Context, world: WorldBindings, view_count: u64, options: &Options) -> Self {
        let caps = cx.device.caps();
        let item_room = caps.max_storage_buffer_bytes / bytes_of::<UVec2>(MAX_ITEM_SHARES);
        let draw_room = match options.large_path {
            LargePath::Mesh => foldable_groups(caps.max_mesh_workgroups),
            _ => u32::MAX,
        };
        let room = item_room.min(draw_room.min(1 << VISIBLE_INDEX_BITS).into());
        let totals = if options.deformers_only { world.deformer_totals } else { world.totals };
        // Rounded, so that buffers keep their size while instances come and go.
        let all = (totals.clusters * view_count).next_power_of_two().max(256);
        let roots = totals.root_clusters * view_count.min(VIEWS_PER_INSTANCE);
        let wanted = u64::from(options.max_clusters).min(all);
        let capacity = if roots > wanted { roots.next_power_of_two() } else { wanted }.min(room);
        let pairs = u64::from(world.cell_count) * view_count;
        let cell_room = (world.cell_count * VIEWS_PER_CELL).max(1 << 18);
        Self {
            capacity: capacity as u32,
            node_capacity: capacity.max(all.min(MIN_NODE_CAPACITY)) as u32,
            cell_capacity: (pairs.min(cell_room.into()) as u32).next_power_of_two(),
            node_passes: world.hierarchy_depth,
            may_overflow: capacity < all,
        }
    }

    /// A round has a queue of clusters, and one of nodes for each pass and after.
    fn queue(self, round: u32, index: u32) -> u32 {
        QUEUE_CELLS + 1 + round * (self.node_passes + 2) + index
    }

    fn clusters(self, round: u32) -> WorkList {
        let capacity = CLUSTER_SHARES / 2 * self.capacity;
        WorkList {
            queue: self.queue(round, 0),
            first: u32::from(round == ROUND_LATE) * capacity,
            capacity,
        }
    }

    /// Each pass reads a list of its own. The late round starts from one more, which the early round
    /// defers to. The last pass meets only groups, so the list after it needs no room.
    fn nodes(self, round: u32, pass: u32) -> WorkList {
        let share = if (round, pass) == (ROUND_LATE, 0) { 0 } else { 1 + pass };
        WorkList {
            queue: self.queue(round, 1 + pass),
            first: CLUSTER_SHARES * self.capacity + share * self.node_capacity,
            capacity: self.node_capacity,
        }
    }

    fn item_count(self) -> u32 {
        self.nodes(ROUND_EARLY, self.node_passes).first
    }

    /// How full the fullest list was in the two ordinary rounds, from 0 to 1 and beyond.
    pub fn load(self, queues: &[WorkQueue]) -> f32 {
        let visible = WorkList { queue: QUEUE_VISIBLE, first: 0, capacity: self.capacity };
        let of_round = |round| {
            (0..self.node_passes)
                .map(move |pass| self.nodes(round, pass))
                .chain([self.clusters(round)])
        };
        let lists = [ROUND_EARLY, ROUND_LATE].into_iter().flat_map(of_round).chain([visible]);
        lists
            .map(|list| queues[list.queue as usize].count as f32 / list.capacity as f32)
            .fold(0.0, f32::max)
    }
}

/// Where a queue's indirect dispatch lies in the state buffer.
pub fn queue_offset(queue: u32) -> u64 {
    size_of::<CullState>() as u64 + u64::from(queue) * size_of::<WorkQueue>() as u64
}

/// Of one set.
pub fn bucket_count(buckets: &Buffer) -> u32 {
    (buckets.size() / bytes_of::<Bucket>(BUCKET_SETS)) as u32
}

/// The buffers that culling works in.
pub struct Culler<'a> {
    pub world: WorldBindings<'a>,
    pub views: &'a Views,
    regions: &'a Regions,
    pub options: &'a Options,
    pub lists: Lists,
    /// A `CullState`, then the queues.
    pub state: Buffer,
    pub visible: Buffer,
    items: Buffer,
    cell_items: Buffer,
}

impl<'a> Culler<'a> {
    pub fn new(
        cx: &mut Context,
        world: WorldBindings<'a>,
        views: &'a Views,
        regions: &'a Regions,
        options: &'a Options,
    ) -> Self {
        let view_count = views.list.len() as u32;
        let lists = Lists::new(cx, world, view_count.into(), options);
        let head = CullState { pixel_error: options.pixel_error, ..CullState::default() };
        let empty = WorkQueue { groups: UVec3::new(0, 1, 1), count: 0 };
        let mut queues = vec![empty; lists.queue(ROUND_ROOTS + 1, 0) as usize];
        // Binning also writes the commands of empty buckets.
        queues[QUEUE_VISIBLE as usize].groups.x = 1;
        let state = [bytemuck::bytes_of(&head), bytemuck::cast_slice(&queues)].concat();
        let graph = &mut *cx.graph;
        Self {
            state: graph.upload_bytes(&views.name("state"), state),
            visible: graph.buffer(
                &views.name("visible-clusters"),
                bytes_of::<VisibleCluster>(lists.capacity),
            ),
            items: graph.buffer(&views.name("items"), bytes_of::<UVec2>(lists.item_count())),
            cell_items: graph
                .buffer(&views.name("cell-items"), bytes_of::<CellItem>(lists.cell_capacity)),
            world,
            views,
            regions,
            options,
            lists,
        }
    }

    pub fn draws_impostors(&self) -> bool {
        self.options.impostors && self.world.has_impostors
    }

    /// Adds a round's survivors to the visible list, and counts them in `buckets`.
    pub fn cull(
        &mut self,
        cx: &mut Context,
        round: u32,
        target: &Target,
        hzb: &Buffer,
        buckets: &mut Buffer,
    ) {
        let lists = self.lists;
        let first = CullConstants {
            source: WorkList { queue: QUEUE_CELLS, first: 0, capacity: lists.cell_capacity },
            nodes: lists.nodes(round, 0),
            clusters: lists.clusters(round),
            deferred: lists.nodes(ROUND_LATE, 0),
            round,
            pixel_error: self.options.pixel_error,
            cell_count: self.world.cell_count,
            cell_capacity: lists.cell_capacity,
            bucket_count: bucket_count(buckets),
            visible_capacity: lists.capacity,
            small_edge_px: self.options.small_edge_px,
            impostor_bucket: if self.draws_impostors() { bucket_count(buckets) - 1 } else { 0 },
        };
        let nodes = |pass| CullConstants {
            source: lists.nodes(round, pass),
            nodes: lists.nodes(round, pass + 1),
            ..first
        };
        let clusters =
            CullConstants { source: first.clusters, deferred: lists.clusters(ROUND_LATE), ..first };

        // The later rounds go through the cells that the early round listed.
        if round <= ROUND_LATE {
            self.stage(cx, "cells", shaders::CULL_CELLS, first, target)
                .read("hzb", hzb)
                .dispatch_indirect(&self.regions.drawn_views, 0);
        }
        let mut run = |name, shader, constants, queue| {
            self.stage(cx, name, shader, constants, target)
                .read("hzb", hzb)
                .write("visible_clusters", &mut self.visible)
                .atomic("buckets", buckets)
                .dispatch_indirect(&self.state, queue_offset(queue));
        };
        match round {
            ROUND_ROOTS => return run("instances", shaders::CULL_ROOTS, first, QUEUE_ROOTS),
            ROUND_RETRY => run("instances", shaders::CULL_INSTANCES, first, QUEUE_RETRY),
            _ => run("instances", shaders::CULL_INSTANCES, first, QUEUE_CELLS),
        }
        for (pass, name) in (0..lists.node_passes).zip(["nodes-0", "nodes-1"]) {
            run(name, shaders::CULL_NODES, nodes(pass), nodes(pass).source.queue);
        }
        run("clusters", shaders::CULL_CLUSTERS, clusters, clusters.source.queue)
    }

    fn stage<'c>(
        &mut self,
        cx: &'c mut Context,
        name: &str,
        shader: Shader,
        constants: CullConstants,
        target: &Target,
    ) -> Pass<'c> {
        cx.compute(&self.views.nested_name(ROUND_NAMES[constants.round as usize], name), shader)
            .with(|pass| target.read_page_table(self.world.read_to_cull(pass)))
            .read("views", &self.views.buffer)
            .read("regions", &self.regions.list)
            .write("state", &mut self.state)
            .write("items", &mut self.items)
            .write("cell_items", &mut self.cell_items)
            .with(|pass| self.regions.read_masks(pass))
            .constants(constants)
    }
}

/// The graph times passes by the first three parts of their names, so the last two share one time.
const ROUND_NAMES: [&str; 4] =
    ["early/cull", "late/cull", "late/retry/coarser", "late/retry/roots"];
