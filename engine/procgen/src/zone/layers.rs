//! The tiles that lie in a zone. Unlike a grammar's pieces they depend on the order of edits, since
//! a tile stays unless it must change.

use glam::{IVec2, IVec3, Vec3Swizzles};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tally::Tally;
use super::{Design, EditError};
use crate::piece::Prop;
use crate::random::mix_cell;
use crate::shape::order;
use crate::tiles::{self, FALLBACK, Failure, Options, Region, STEPS, Side, TileSet, Variant};

/// How far from an edit, in steps between cells, tiles may change to make room.
const REACHES: [usize; 8] = [0, 1, 2, 4, 8, 16, 32, 64];
/// The budget of a search that can still be tried again with a greater reach.
const TRIAL_BUDGET: u32 = 20;

/// The place of a tile. Tiles are neighbours only within a layer: one tile set of one category.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TileKey {
    pub layer: usize,
    pub cell: IVec3,
}

impl TileKey {
    fn at(self, position: IVec2) -> Self {
        Self { cell: IVec3::new(position.x, self.cell.y, position.y), ..self }
    }

    fn neighbors(self) -> [Self; 4] {
        STEPS.map(|step| self.at(self.cell.xz() + step))
    }

    pub fn order(&self) -> (usize, [i32; 3]) {
        (self.layer, order(self.cell))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tile {
    pub variant: Variant,
    pub is_pinned: bool,
}

/// What a cell holds until it is solved.
const UNSOLVED: Tile = Tile { variant: FALLBACK, is_pinned: false };

#[derive(Clone, Copy, Debug)]
pub(super) struct TileChange {
    pub key: TileKey,
    pub before: Option<Tile>,
    pub after: Option<Tile>,
}

#[derive(Clone, Default)]
pub(super) struct Layers {
    pub tiles: FxHashMap<TileKey, Tile>,
}

impl Layers {
    pub fn put(&mut self, key: TileKey, tile: Option<Tile>) -> Option<Tile> {
        match tile {
            Some(tile) => self.tiles.insert(key, tile),
            None => self.tiles.remove(&key),
        }
    }

    /// Adds (true) and removes cells, gives some the tiles in `wishes`, and makes all match again.
    /// A failure changes nothing.
    pub fn update(
        &mut self,
        design: &Design,
        cells: &[(TileKey, bool)],
        wishes: &[(TileKey, Tile)],
    ) -> Result<Vec<TileChange>, EditError> {
        let mut update =
            Update { layers: self, before: FxHashMap::default(), pending: FxHashSet::default() };
        let outcome = update.run(design, cells, wishes);
        let before = update.before;
        if let Err(error) = outcome {
            before.into_iter().for_each(|(key, tile)| _ = self.put(key, tile));
            return Err(error);
        }
        let change =
            |(key, before)| TileChange { key, before, after: self.tiles.get(&key).copied() };
        Ok(before.into_iter().map(change).filter(|change| change.before != change.after).collect())
    }
}

impl TileChange {
    pub fn count_props(&self, design: &Design, tally: &mut Tally<Prop>) {
        let [gone, new] = [self.before, self.after].map(|tile| {
            let mut props = Vec::new();
            tile.inspect(|&tile| design.place_tile(self.key, tile, &mut props));
            props
        });
        tally.exchange(gone, new);
    }
}

struct Update<'a> {
    layers: &'a mut Layers,
    before: FxHashMap<TileKey, Option<Tile>>,
    /// Cells whose tile may not fit.
    pending: FxHashSet<TileKey>,
}

impl Update<'_> {
    fn put(&mut self, key: TileKey, tile: Option<Tile>) {
        let old = self.layers.put(key, tile);
        self.before.entry(key).or_insert(old);
    }

    /// What a neighbour sees at `key`.
    fn side(&self, key: TileKey) -> Side {
        match self.layers.tiles.get(&key) {
            None => Side::Border,
            Some(tile) if tile.variant == FALLBACK => Side::Free,
            Some(tile) => Side::Tile(tile.variant),
        }
    }

    fn run(
        &mut self,
        design: &Design,
        cells: &[(TileKey, bool)],
        wishes: &[(TileKey, Tile)],
    ) -> Result<(), EditError> {
        for &(key, exists) in cells {
            self.put(key, exists.then_some(UNSOLVED));
        }
        for &(key, tile) in wishes {
            self.put(key, Some(tile));
        }

        // Solve a fallback tile next to a change again, unless the caller asked for that very tile.
        let wished: FxHashSet<_> = wishes.iter().map(|wish| wish.0).collect();
        let needs_solving = |key: &TileKey| match self.layers.tiles.get(key) {
            None => false,
            Some(tile) if tile.variant == FALLBACK => !wished.contains(key),
            Some(tile) => {
                let sides = key.neighbors().map(|neighbor| self.side(neighbor));
                !design.layers[key.layer].set.fits(tile.variant, sides)
            }
        };
        let mut touched: FxHashSet<_> = self.before.keys().copied().collect();
        touched.extend(self.before.keys().flat_map(|key| key.neighbors()));
        let mut pending: Vec<_> = touched.into_iter().filter(needs_solving).collect();
        pending.sort_unstable_by_key(TileKey::order);
        self.pending.extend(&pending);

        for key in pending {
            if self.pending.contains(&key) {
                self.solve_group(&design.layers[key.layer].set, key, design.seed)?;
            }
        }
        Ok(())
    }

    /// Solves the pending cells that are connected to `first`, and frees more and more of the tiles
    /// around them until that works.
    fn solve_group(&mut self, set: &TileSet, first: TileKey, seed: u64) -> Result<(), EditError> {
        let mut window = Window::new(first);
        while window.grow(|key| self.pending.contains(key)) {}
        let group = window.cells.len();
        window.ring_start = 0;

        let seed = mix_cell(seed, first.cell);
        let options = Options { seed, budget: set.budget, fall_back: false };
        let trial = Options { budget: set.budget.min(TRIAL_BUDGET), ..options };
        let mut rings = 0;
        let mut failure = Failure::OutOfBudget(first.cell.xz());
        for reach in REACHES {
            for _ in rings..reach {
                window.grow(|key| {
                    matches!(self.side(*key), Side::Tile(_)) || self.pending.contains(key)
                });
            }
            rings = reach;
            let (region, has_rim) = self.region(&window.cells, true);
            let is_last = !has_rim || Some(&reach) == REACHES.last();
            failure = match tiles::solve(set, &region, if is_last { options } else { trial }) {
                Ok(variants) => {
                    self.lay(&window.cells, variants);
                    return Ok(());
                }
                Err(failure) => failure,
            };
            if !has_rim {
                break;
            }
            // A contradiction may be caused by the fixed tiles around the region. It proves the edit
            // impossible only if it remains without them.
            if let Failure::Impossible(position) = failure {
                let alone = tiles::solve(set, &self.region(&window.cells, false).0, trial);
                failure = alone.err().unwrap_or(Failure::OutOfBudget(position));
                if matches!(failure, Failure::Impossible(_)) {
                    break;
                }
            }
        }

        if set.fallback.is_some() {
            let cells = &window.cells[..group];
            let options = Options { fall_back: true, ..options };
            if let Ok(variants) = tiles::solve(set, &self.region(cells, true).0, options) {
                self.lay(cells, variants);
                return Ok(());
            }
        }
        Err(match failure {
            Failure::Impossible(at) => EditError::Impossible { cell: first.at(at).cell },
            Failure::OutOfBudget(at) => EditError::OutOfBudget { cell: first.at(at).cell },
        })
    }

    /// The problem of `cells`, and whether tiles around them limit it.
    fn region(&self, cells: &[TileKey], heeds_rim: bool) -> (Region, bool) {
        let positions: Vec<_> = cells.iter().map(|key| key.cell.xz()).collect();
        let mut has_rim = false;
        let mut region = Region::new(&positions, |position| {
            let key = cells[0].at(position);
            match self.side(key) {
                // A pending cell will be made to match when its turn comes.
                Side::Tile(_) if !heeds_rim || self.pending.contains(&key) => Side::Free,
                side => {
                    has_rim |= matches!(side, Side::Tile(_));
                    side
                }
            }
        });
        for (cell, key) in region.cells.iter_mut().zip(cells) {
            let Tile { variant, is_pinned } = self.layers.tiles[key];
            cell.keep = (variant != FALLBACK).then_some(variant);
            cell.pin = is_pinned.then_some(variant);
        }
        (region, has_rim)
    }

    fn lay(&mut self, cells: &[TileKey], variants: Vec<Variant>) {
        for (&key, variant) in cells.iter().zip(variants) {
            self.pending.remove(&key);
            self.put(key, Some(Tile { variant, ..self.layers.tiles[&key] }));
        }
    }
}

/// Cells in the order of their distance from where it started.
struct Window {
    cells: Vec<TileKey>,
    members: FxHashSet<TileKey>,
    /// Where the cells start whose neighbours have not been tried.
    ring_start: usize,
}

impl Window {
    fn new(first: TileKey) -> Self {
        Self { cells: vec![first], members: FxHashSet::from_iter([first]), ring_start: 0 }
    }

    /// Adds a ring of the neighbours that it `admits`, and says whether there were any.
    fn grow(&mut self, admits: impl Fn(&TileKey) -> bool) -> bool {
        let end = self.cells.len();
        for index in std::mem::replace(&mut self.ring_start, end)..end {
            for key in self.cells[index].neighbors() {
                if admits(&key) && self.members.insert(key) {
                    self.cells.push(key);
                }
            }
        }
        self.cells.len() > end
    }
}
