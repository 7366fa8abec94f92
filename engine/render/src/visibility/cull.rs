//! The rounds of culling: cells, instances, a pass for each level of nodes, then clusters.

use glam::{UVec2, UVec3};
use sastrugi_graph::{Buffer, Pass};

use super::layout::*;
use super::target::{Regions, Target};
use super::{Options, Views, shaders};
use crate::Result;
use crate::context::{Context, With, bytes_of};
use crate::programs::Shader;
use crate::scene::SceneBuffers;

/// Each retry's error, as a multiple of the frame's. The last draws roots only, which always fit.
pub const RETRY_ERROR_FACTORS: [f32; 3] = [3.0, 12.0, 1e18];
/// The error that retries and feedback count from when the setting is lower.
pub const MIN_COARSENED_ERROR_PX: f32 = 0.5;
const ROUND_COUNT: u32 = ROUND_LATE + 1 + RETRY_ERROR_FACTORS.len() as u32;

/// A mesh draw may be limited to this many workgroups.
const MAX_MESH_CLUSTERS: u64 = 1 << 22;
/// Room for items, in multiples of the visible list: three lists of nodes and two of clusters.
const ITEM_SHARES: u32 = 7;
/// Lists are sized as if an instance were drawn in at most this many views, and a cell in this many.
const VIEWS_PER_INSTANCE: u64 = 4;
const VIEWS_PER_CELL: u32 = 64;

/// Where the queues and lists of each round lie.
#[derive(Clone, Copy, Debug)]
pub struct Lists {
    /// Of the visible list.
    pub capacity: u32,
    cell_capacity: u32,
    /// The instance pass has already opened each level's root.
    node_passes: u32,
}

impl Lists {
    fn new(context: &Context, scene: &SceneBuffers, view_count: u64, options: &Options) -> Self {
        let item_room =
            context.device.caps().max_storage_buffer_bytes / bytes_of::<UVec2>(ITEM_SHARES);
        let mesh_room =
            if options.large_path == super::LargePath::Mesh { MAX_MESH_CLUSTERS } else { 1 << 25 };
        // Rounded, so that buffers keep their size while instances come and go.
        let all = (scene.totals.clusters * view_count).next_power_of_two().max(256);
        let roots = scene.totals.root_clusters * view_count.min(VIEWS_PER_INSTANCE);
        let wanted = u64::from(options.max_clusters).min(all);
        let capacity = if roots > wanted { roots.next_power_of_two() } else { wanted };
        let pairs = scene.cell_count * view_count as u32;
        let cell_room = (scene.cell_count * VIEWS_PER_CELL).max(1 << 18);
        Self {
            capacity: capacity.min(item_room).min(mesh_room) as u32,
            cell_capacity: pairs.min(cell_room).next_power_of_two(),
            node_passes: scene.hierarchy_depth.saturating_sub(1),
        }
    }

    /// A round has a queue of cells, one of clusters, and one of nodes for each pass and after.
    fn queue(self, round: u32, index: u32) -> u32 {
        QUEUE_CELLS + round * (self.node_passes + 3) + index
    }

    fn clusters(self, round: u32) -> WorkList {
        let share = if round == ROUND_LATE { 5 } else { 3 };
        WorkList {
            queue: self.queue(round, 1),
            first: share * self.capacity,
            capacity: 2 * self.capacity,
        }
    }

    /// Passes swap two lists. The late round starts from a third, which the early round defers to.
    fn nodes(self, round: u32, pass: u32) -> WorkList {
        let share = if (round, pass) == (ROUND_LATE, 0) { 2 } else { pass % 2 };
        WorkList {
            queue: self.queue(round, 2 + pass),
            first: share * self.capacity,
            capacity: self.capacity,
        }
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

pub fn bucket_count(buckets: &Buffer) -> u32 {
    (buckets.size() / size_of::<Bucket>() as u64) as u32
}

/// The buffers that culling works in.
pub struct Culler<'a> {
    scene: &'a SceneBuffers,
    views: &'a Views,
    regions: &'a Regions,
    options: &'a Options,
    pub lists: Lists,
    /// A `CullState`, then the queues.
    pub state: Buffer,
    pub visible: Buffer,
    items: Buffer,
    cell_items: Buffer,
}

impl<'a> Culler<'a> {
    pub fn new(
        context: &mut Context,
        scene: &'a SceneBuffers,
        views: &'a Views,
        regions: &'a Regions,
        options: &'a Options,
    ) -> Self {
        let view_count = views.list.len() as u32;
        let lists = Lists::new(context, scene, view_count.into(), options);
        let head = CullState { pixel_error: options.pixel_error, ..CullState::default() };
        let empty = WorkQueue { groups: UVec3::new(0, 1, 1), count: 0 };
        let mut state = vec![empty; 1 + lists.queue(ROUND_COUNT, 0) as usize];
        state[0] = bytemuck::cast(head);
        let graph = &mut *context.graph;
        Self {
            state: graph.upload(&views.name("state"), &state),
            visible: graph.buffer(
                &views.name("visible-clusters"),
                bytes_of::<VisibleCluster>(lists.capacity),
            ),
            items: graph
                .buffer(&views.name("items"), bytes_of::<UVec2>(lists.capacity * ITEM_SHARES)),
            cell_items: graph
                .buffer(&views.name("cell-items"), bytes_of::<CellItem>(lists.cell_capacity)),
            scene,
            views,
            regions,
            options,
            lists,
        }
    }

    pub fn draws_impostors(&self) -> bool {
        self.options.impostors && self.scene.has_impostors
    }

    /// Adds a round's survivors to the visible list, and counts them in `buckets`.
    pub fn cull(
        &mut self,
        context: &mut Context,
        round: u32,
        target: &Target,
        pyramid: &Buffer,
        buckets: &mut Buffer,
    ) -> Result<()> {
        let lists = self.lists;
        let cell_queue = if round <= ROUND_LATE { QUEUE_CELLS } else { lists.queue(round, 0) };
        let first = CullConstants {
            source: WorkList { queue: cell_queue, first: 0, capacity: lists.cell_capacity },
            nodes: lists.nodes(round, 0),
            clusters: lists.clusters(round),
            deferred: lists.nodes(ROUND_LATE, 0),
            round,
            cell_count: self.scene.cell_count,
            visible_capacity: lists.capacity,
            small_edge_px: self.options.small_edge_px,
            impostor_bucket: if self.draws_impostors() { bucket_count(buckets) - 1 } else { 0 },
        };
        let mut stages = vec![("instances".to_owned(), shaders::CULL_INSTANCES, first)];
        stages.extend((0..lists.node_passes).map(|pass| {
            let constants = CullConstants {
                source: lists.nodes(round, pass),
                nodes: lists.nodes(round, pass + 1),
                ..first
            };
            (format!("nodes-{pass}"), shaders::CULL_NODES, constants)
        }));
        let last =
            CullConstants { source: first.clusters, deferred: lists.clusters(ROUND_LATE), ..first };
        stages.push(("clusters".to_owned(), shaders::CULL_CLUSTERS, last));

        // A retry goes through the cells that the early round listed.
        if round <= ROUND_LATE {
            self.stage(context, "cells", shaders::CULL_CELLS, first, target)?
                .read("pyramid", pyramid)
                .dispatch_indirect(&self.regions.drawn_views, 0);
        }
        for (name, shader, constants) in stages {
            self.stage(context, &name, shader, constants, target)?
                .read("pyramid", pyramid)
                .write("visible_clusters", &mut self.visible)
                .atomic("buckets", buckets)
                .dispatch_indirect(&self.state, queue_offset(constants.source.queue));
        }
        Ok(())
    }

    fn stage<'c>(
        &mut self,
        context: &'c mut Context,
        name: &str,
        shader: Shader,
        constants: CullConstants,
        target: &Target,
    ) -> Result<Pass<'c>> {
        Ok(context
            .compute(&self.views.name(&format!("{}/{name}", cull_name(constants.round))), shader)?
            .with(|pass| target.read_page_table(self.scene.read_to_cull(pass)))
            .read("views", &self.views.buffer)
            .atomic("state", &mut self.state)
            .write("items", &mut self.items)
            .write("cell_items", &mut self.cell_items)
            .with(|pass| self.regions.read_masks(pass))
            .constants(constants))
    }

    /// Adds the rounds that start over, coarser, while lists overflow. They are normally empty.
    pub fn retry(
        &mut self,
        context: &mut Context,
        target: &mut Target,
        pyramid: &Buffer,
        buckets: &mut Buffer,
    ) -> Result<()> {
        let mut after_rounds = 1 << ROUND_EARLY | 1 << ROUND_LATE;
        for (factor, round) in RETRY_ERROR_FACTORS.into_iter().zip(ROUND_LATE + 1..) {
            context
                .compute(&self.views.name(&format!("{}/start", cull_name(round))), shaders::RETRY)?
                .read("regions", &self.regions.list)
                .write("state", &mut self.state)
                .write("buckets", buckets)
                .constants(RetryConstants {
                    after_rounds,
                    pixel_error: self.options.pixel_error.max(MIN_COARSENED_ERROR_PX) * factor,
                    cell_queue: self.lists.queue(round, 0),
                    bucket_count: bucket_count(buckets),
                })
                .dispatch([1; 3]);
            self.cull(context, round, target, pyramid, buckets)?;
            after_rounds = 1 << round;
        }
        self.regions.clear_for_retry(
            context,
            self.views,
            target,
            &self.state,
            queue_offset(QUEUE_CLEAR),
        )
    }
}

/// The graph times passes by the first three parts of their names, so all retries share one time.
fn cull_name(round: u32) -> &'static str {
    ["early/cull", "late/cull", "late/retry/1", "late/retry/2", "late/retry/3"][round as usize]
}
