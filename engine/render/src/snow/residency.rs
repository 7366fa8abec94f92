//! Chooses the tiles that the device holds: those in the window, nearest first, as far as they fit.

use std::collections::{HashMap, HashSet};

use glam::I64Vec2;
use sastrugi_scene::Trails;
use sastrugi_scene::snow::{CHUNK_BITS, Span};

/// While tiles do not fit, they are chosen again when the window's centre has moved by this many.
const SLACK_TILES: i64 = 4;

#[derive(Clone, Copy)]
pub struct Resident {
    /// Its slot plus one.
    pub entry: u32,
    /// The update in which it came.
    pub since: u32,
}

/// The tiles that came and went in an update.
#[derive(Default)]
pub struct Moves {
    pub came: Vec<I64Vec2>,
    pub went: Vec<I64Vec2>,
}

/// What the choice depends on.
#[derive(Clone, Copy)]
pub struct Focus {
    pub window: Span,
    pub center_tile: I64Vec2,
    pub update: u32,
}

pub struct Residency {
    pub capacity: u32,
    pub tiles: HashMap<I64Vec2, Resident>,
    /// The slots that have ever been used, and the entries of those that are free again.
    pub slot_count: u32,
    free: Vec<u32>,
    /// What tiles were last chosen for, with the trails' last purge.
    chosen_for: Option<(Focus, u64)>,
    /// The squared distance in tiles from which they were then left out.
    pub cut_off: Option<i64>,
}

impl Residency {
    pub fn new(capacity: u32) -> Self {
        let (tiles, free) = Default::default();
        Self { capacity, tiles, slot_count: 0, free, chosen_for: None, cut_off: None }
    }

    pub fn entry(&self, tile: I64Vec2) -> u32 {
        self.tiles.get(&tile).map_or(0, |resident| resident.entry)
    }

    /// Most frames only add some of the tiles that prints have `reached`.
    pub fn update(&mut self, trails: &Trails, reached: &HashSet<I64Vec2>, focus: Focus) -> Moves {
        let still_holds = |(then, purged_at): &(Focus, u64)| {
            let moved = then.center_tile.distance_squared(focus.center_tile);
            (then.window, *purged_at) == (focus.window, trails.purged_at())
                && (self.cut_off.is_none() || moved < SLACK_TILES * SLACK_TILES)
        };
        let chosen_for = self.chosen_for.filter(|(then, _)| then.window == focus.window);
        let mut moves = Moves::default();
        if let Some((then, _)) = chosen_for.filter(still_holds) {
            let is_wanted = |tile: &I64Vec2| {
                focus.window.contains(*tile >> CHUNK_BITS)
                    && !self.tiles.contains_key(tile)
                    && self.cut_off.is_none_or(|far| tile.distance_squared(then.center_tile) < far)
            };
            moves.came = reached.iter().copied().filter(is_wanted).collect();
        }
        let has_room = self.tiles.len() + moves.came.len() <= self.capacity as usize;
        if !has_room || chosen_for.filter(still_holds).is_none() {
            moves = self.choose(trails, focus);
        }
        for &tile in &moves.came {
            let entry = self.free.pop().unwrap_or(self.slot_count + 1);
            self.slot_count = self.slot_count.max(entry);
            self.tiles.insert(tile, Resident { entry, since: focus.update });
        }
        moves
    }

    fn choose(&mut self, trails: &Trails, focus: Focus) -> Moves {
        let distance = |tile: &I64Vec2| tile.distance_squared(focus.center_tile);
        let mut wanted: Vec<I64Vec2> = trails.tiles_in(focus.window).collect();
        // Room is left for new prints, so that this need not run in every frame.
        let room = (self.capacity - self.capacity / 8) as usize;
        let cut_off = (wanted.len() > room)
            .then(|| distance(wanted.select_nth_unstable_by_key(room, distance).1));
        wanted.retain(|tile| cut_off.is_none_or(|far| distance(tile) < far));
        (self.cut_off, self.chosen_for) = (cut_off, Some((focus, trails.purged_at())));

        let kept: HashSet<&I64Vec2> = wanted.iter().collect();
        let mut went = Vec::new();
        for (tile, resident) in self.tiles.extract_if(|tile, _| !kept.contains(tile)) {
            went.push(tile);
            self.free.push(resident.entry);
        }
        wanted.retain(|tile| !self.tiles.contains_key(tile));
        Moves { came: wanted, went }
    }
}
