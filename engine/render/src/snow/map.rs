//! The device's copy of the trails near one camera, and the uploads that keep it up to date.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::{DVec3, I64Vec2, Vec3Swizzles};
use rayon::prelude::*;
use sastrugi_gpu::{Caps, DeviceBuffer};
use sastrugi_scene::snow::{CHUNK_BITS, PATCH_ORIGIN_BITS, Span, TILE_SIDE, TrailStore};
use sastrugi_scene::{Scene, Snow, Trails};

use super::layout::*;
use super::residency::{Focus, Moves, Residency};
use super::shaders;
use crate::Result;
use crate::core::context::{Context, With, bytes_of};
use crate::core::layout::split_position;
use crate::core::table::Table;
use crate::world::trails::TrailBuffers;
use crate::world::trails::layout::*;

const TILE_ENTRIES: u32 = TRAIL_TABLE_SIDE * TRAIL_TABLE_SIDE;
const CHUNKS_SIDE: u32 = TRAIL_TABLE_SIDE / TRAIL_CHUNK_SIDE;
const TABLE_BYTES: u64 =
    size_of::<TrailMap>() as u64 + 4 * (TILE_ENTRIES + CHUNKS_SIDE * CHUNKS_SIDE) as u64;
/// A pass has a workgroup for each, along one dimension.
const MAX_SLOTS: u64 = 65_535;

pub struct Map {
    pub residency: Residency,
    /// That of the trails which it is a copy of.
    pub revision: u64,
    /// How far they had filled in at the last update.
    filled: u64,
    settings: TrailMap,
    head: TrailMap,
    table: Arc<DeviceBuffer>,
    pool: Table<u32>,
    /// Tiles that came after a print was made in them, and before the host had it.
    behind: HashSet<I64Vec2>,
}

/// Where an entry lies in the table, in a part of it that starts at entry `first` and wraps around.
fn entry_offset(first: u32, side: u32, at: I64Vec2) -> u64 {
    let wrapped = at.as_uvec2() % side;
    size_of::<TrailMap>() as u64 + 4 * u64::from(first + wrapped.y * side + wrapped.x)
}

impl Map {
    /// The table counts toward the budget too.
    pub fn slots_within(budget_mb: u32, caps: &Caps) -> u32 {
        let bytes = (u64::from(budget_mb) << 20)
            .saturating_sub(TABLE_BYTES)
            .min(caps.max_storage_buffer_bytes);
        (bytes / bytes_of::<u32>(TRAIL_SLOT_WORDS)).clamp(1, MAX_SLOTS) as u32
    }

    pub fn new(cx: &mut Context, store: &TrailStore, snow: &Snow, capacity: u32) -> Result<Self> {
        let table = cx.device.create_buffer("snow/table", TABLE_BYTES)?;
        let mut imported = cx.graph.import_buffer(&table);
        cx.graph.clear("snow/clear-table", &mut imported);
        Ok(Self {
            residency: Residency::new(capacity),
            revision: store.revision,
            filled: store.trails.filled(),
            settings: describe(snow),
            head: TrailMap::default(),
            table,
            pool: Table::new("snow/pool"),
            behind: HashSet::new(),
        })
    }

    pub fn serves(&self, store: &TrailStore, snow: &Snow, capacity: u32) -> bool {
        (self.revision, self.settings, self.residency.capacity)
            == (store.revision, describe(snow), capacity)
    }

    /// To be called when the host gets a print that was made in an update.
    pub fn note_print(&mut self, tile: I64Vec2, update: u32) {
        let came_later = |since: u32| since.wrapping_sub(update).cast_signed() > 0;
        if self.residency.tiles.get(&tile).is_some_and(|resident| came_later(resident.since)) {
            self.behind.insert(tile);
        }
    }

    /// Returns the buffers, and the tiles whose surface this frame may change.
    pub fn update(
        &mut self,
        cx: &mut Context,
        scene: &Scene,
        snow: &Snow,
        trails: &Trails,
        center: DVec3,
        update: u32,
    ) -> Result<(TrailBuffers, Vec<I64Vec2>)> {
        let reached = &scene.pressing().reached;
        let focus =
            Focus { window: snow.window(center), center_tile: snow.tile_at(center), update };
        let moves = self.residency.update(trails, reached, focus);
        let filled = trails.filled() - std::mem::replace(&mut self.filled, trails.filled());

        let is_resident = |tile: &I64Vec2| self.residency.tiles.contains_key(tile);
        let behind = std::mem::take(&mut self.behind).into_iter().filter(is_resident);
        let from_host: HashSet<I64Vec2> = behind.chain(moves.came.iter().copied()).collect();
        let around = |&tile: &I64Vec2| Span::from(tile).widened(1).iter();
        let changed: HashSet<I64Vec2> = if filled > 0 {
            self.residency.tiles.keys().copied().collect()
        } else {
            from_host
                .iter()
                .flat_map(around)
                .chain(reached.iter().copied())
                .filter(is_resident)
                .collect()
        };
        let changed = Vec::from_iter(changed);

        self.pool.reserve(self.residency.slot_count * TRAIL_SLOT_WORDS);
        let most = bytes_of::<u32>(self.residency.capacity * TRAIL_SLOT_WORDS);
        let mut buffers = TrailBuffers {
            table: cx.graph.import_buffer(&self.table),
            pool: self.pool.flush_up_to(most, cx.device, cx.graph)?,
        };
        let words = self.table_words(snow, focus, &moves, &changed);
        cx.graph.write_buffer("snow/upload-table", &mut buffers.table, words);

        let constants =
            TrailConstants { update, filled: filled.min(TRAIL_UNTOUCHED.into()) as u32 };
        let loaded = if filled > 0 { changed.clone() } else { from_host.iter().copied().collect() };
        let texels = |tile: &I64Vec2| {
            from_host.contains(tile).then(|| trails.texels(*tile)).flatten().map(Box::new)
        };
        let texels: Vec<_> = loaded.par_iter().map(texels).collect();
        let beside_gone: HashSet<I64Vec2> =
            moves.went.iter().filter(|_| filled > 0).flat_map(around).collect();
        let (mut loads, mut sources) = (Vec::new(), Vec::<u16>::new());
        for (tile, texels) in loaded.iter().zip(texels) {
            let (resident, index) =
                (self.residency.tiles[tile], sources.len() as u32 / (2 * TRAIL_SHAPES));
            let source = texels
                .map(|texels| sources.extend_from_slice(&texels[..]))
                .map_or(TRAIL_NO_SOURCE, |()| index);
            loads.push(TrailLoad {
                entry: resident.entry,
                source,
                is_new: (resident.since == update).into(),
                lost_neighbour: beside_gone.contains(tile).into(),
            });
        }
        load(cx, &loads, &sources, constants, &mut buffers);
        Ok((buffers, changed))
    }

    /// What is to be written into the table, by offset.
    fn table_words(
        &mut self,
        snow: &Snow,
        focus: Focus,
        moves: &Moves,
        changed: &[I64Vec2],
    ) -> HashMap<u64, Vec<u8>> {
        let mut words = HashMap::new();
        let mut set = |offset: u64, word: u32| words.insert(offset, word.to_ne_bytes().to_vec());
        // One that came may have the place of one that went.
        for &tile in moves.went.iter().chain(&moves.came) {
            set(entry_offset(0, TRAIL_TABLE_SIDE, tile), self.residency.entry(tile));
        }
        let chunks: HashSet<I64Vec2> =
            changed.iter().chain(&moves.went).map(|&tile| tile >> CHUNK_BITS).collect();
        for &chunk in &chunks {
            set(entry_offset(TILE_ENTRIES, CHUNKS_SIDE, chunk), focus.update);
        }

        let Span { min, max } = focus.window;
        let first = (min << CHUNK_BITS) * TILE_SIDE;
        let center = (first.as_dvec2() + 0.5) * f64::from(snow.texel_size);
        let (cell, offset) = split_position(center.extend(0.0));
        let head = TrailMap {
            cell: cell.xy(),
            offset: offset.xy(),
            first_texel: first.as_uvec2() % (1 << PATCH_ORIGIN_BITS),
            side: (max.x - min.x + 1) as u32 * TRAIL_CHUNK_SIDE * TRAIL_TILE_SIDE,
            revision: if chunks.is_empty() { self.head.revision } else { focus.update },
            ..self.settings
        };
        if std::mem::replace(&mut self.head, head) != head {
            words.insert(0, bytemuck::bytes_of(&head).to_vec());
        }
        words
    }
}

fn load(
    cx: &mut Context,
    loads: &[TrailLoad],
    sources: &[u16],
    constants: TrailConstants,
    buffers: &mut TrailBuffers,
) {
    if !loads.is_empty() {
        let uploaded =
            [cx.graph.upload("snow/loads", loads), cx.graph.upload("snow/sources", sources)];
        cx.compute("snow/load", shaders::LOAD)
            .with(|pass| buffers.write(pass))
            .read("loads", &uploaded[0])
            .read("sources", &uploaded[1])
            .constants(constants)
            .dispatch([loads.len() as u32, 1, 1]);
    }
}

/// The part of the table's head that the snow decides. The map is made afresh when it changes.
fn describe(snow: &Snow) -> TrailMap {
    TrailMap {
        ceiling: snow.ceiling().into(),
        texels_per_metre: 1.0 / snow.texel_size,
        depth: snow.depth,
        rim_height: snow.rim_height,
        max_offset: snow.max_offset(),
        ..TrailMap::default()
    }
}
