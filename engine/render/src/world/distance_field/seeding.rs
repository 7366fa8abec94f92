//! Turns the clusters that touch dirty tiles into seeds.
//!
//! A round lists pairs of a cluster and a tile, and seeds as many as its list holds. If there were
//! more, later frames go over the whole field again, a share of the clusters at a time. A seed is a
//! minimum, so doing one twice does no harm.

use glam::UVec3;
use sastrugi_graph::{Buffer, Queue};

use super::clipmap::{Tiles, box_around};
use super::layout::*;
use super::{CLEAR, GATHER, LEVELS, SEED, for_each_level};
use crate::core::context::{Context, bytes_of};
use crate::core::layout::{LIST_GROUP_SIZE, WorkQueue};
use crate::core::readbacks::Feedback;
use crate::world::bindings::WorldBindings;

/// The pairs of one round: about 30 million triangles, and a tenth of a second on a slow GPU.
const MAX_ITEMS: u32 = 1 << 18;
/// With so many dirty tiles, one more thread shares the walk through each instance.
const TILES_PER_SLICE: u32 = 32;

/// One of the shares into which clusters are split.
#[derive(Clone, Copy)]
struct Part {
    index: u32,
    of: u32,
}

#[derive(Default)]
pub struct Seeding {
    /// The next share that a full list has left to do.
    backlog: Feedback<Option<Part>>,
}

/// What a round reads and writes.
pub struct Field<'a> {
    pub world: WorldBindings<'a>,
    pub frame: &'a Buffer,
    pub seeds: &'a mut Buffer,
}

impl Seeding {
    pub fn has_backlog(&self) -> bool {
        self.backlog.lock().is_some()
    }

    /// Replaces the seeds of the dirty tiles, and adds the next share of any backlog.
    pub fn run(&mut self, cx: &mut Context, field: &mut Field, dirty: [Tiles; LEVELS]) {
        if dirty != [Tiles::default(); LEVELS] {
            self.round(cx, field, dirty, Part { index: 0, of: 1 });
        }
        let backlog = *self.backlog.lock();
        if let Some(part) = backlog {
            self.round(cx, field, [[!0; _]; LEVELS], part);
            *self.backlog.lock() =
                Some(Part { index: part.index + 1, ..part }).filter(|next| next.index < next.of);
        }
    }

    fn round(&mut self, cx: &mut Context, field: &mut Field, dirty: [Tiles; LEVELS], part: Part) {
        let Field { world, frame, seeds } = field;
        let tile_count = |tiles: &Tiles| tiles.iter().map(|word| word.count_ones()).sum::<u32>();
        let levels = dirty.map(|dirty_tiles| {
            let [dirty_first, dirty_last] = box_around(&dirty_tiles).unwrap_or_default();
            let slices = tile_count(&dirty_tiles).div_ceil(TILES_PER_SLICE);
            SeedLevel { dirty_first, slices, dirty_last, padding: 0, dirty_tiles }
        });
        let (cell_count, part, parts) = (world.cell_count, part.index, part.of);
        let graph = &mut *cx.graph;
        let round = graph
            .upload("distance_field/round", &[SeedRound { levels, part, parts, padding: [0; 2] }]);
        let mut items = graph.buffer("distance_field/items", bytes_of::<[u32; 4]>(MAX_ITEMS));
        let empty = WorkQueue { groups: UVec3::new(0, 1, 1), count: 0 };
        let mut work = graph.upload("distance_field/work", &[empty]);
        let due = || (0..).zip(&levels).filter(|(_, level)| level.slices > 0);
        let is_bake = dirty.contains(&[!0; _]);

        if parts == 1 {
            let columns = |(index, level): (u32, &SeedLevel)| {
                let voxels = (level.dirty_last - level.dirty_first + 1).as_uvec3();
                (index, voxels / UVec3::new(1, TILE_VOXELS, 1))
            };
            for_each_level(cx, "distance_field/clear", CLEAR, due().map(columns), |pass| {
                pass.read("field", *frame).read("round", &round).write("seeds", *seeds)
            });
        }
        let instances = |(index, level): (u32, &SeedLevel)| {
            (index, UVec3::new(cell_count * LIST_GROUP_SIZE, level.slices, 1))
        };
        for_each_level(cx, "distance_field/gather", GATHER, due().map(instances), |pass| {
            (world.read_to_cull(pass).read("field", *frame).read("round", &round))
                .atomic("work", &mut work)
                .write("items", &mut items)
        });
        if is_bake {
            cx.graph.split();
        }
        world
            .read(cx.compute("distance_field/seed", SEED))
            .queue(Queue::AsyncCompute)
            .read("field", *frame)
            .read("work", &work)
            .read("items", &items)
            .atomic("seeds", *seeds)
            .dispatch_indirect(&work, 0);
        if is_bake {
            cx.graph.split();
        }
        let backlog = self.backlog.clone();
        cx.read_back("distance_field/read-work", &work, move |work: &[WorkQueue], stats| {
            let mut backlog = backlog.lock();
            if work[0].count > MAX_ITEMS {
                let of = parts.saturating_mul(work[0].count.div_ceil(MAX_ITEMS) + 1);
                // Shares that are small enough must not start again with every frame that overflows.
                *backlog = backlog.filter(|it| it.of >= of).or(Some(Part { index: 0, of }));
            }
            stats.settled &= backlog.is_none();
        });
    }
}
