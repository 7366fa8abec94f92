//! Edits, each of them whole or not at all, and their history.

use std::collections::VecDeque;

use glam::{DVec3, IVec3};
use sastrugi_scene::{Error, ErrorKind};

use super::blocks::Changed;
use super::layers::{Tile, TileChange, TileKey};
use super::tally::Tally;
use super::voxels::{EMPTY, VoxelChange};
use super::{Hit, Zone};
use crate::piece::Prop;

/// What an edit does to a zone's props. No prop is in both lists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PropChanges {
    /// The props that are gone.
    pub despawn: Vec<Prop>,
    /// The new ones.
    pub spawn: Vec<Prop>,
}

impl PropChanges {
    /// Whether all props stay as they are.
    pub fn is_empty(&self) -> bool {
        self.despawn.is_empty() && self.spawn.is_empty()
    }

    fn of(tally: &Tally<Prop>) -> Self {
        let mut changes = Self::default();
        for (prop, count) in tally.counts() {
            let list = if count < 0 { &mut changes.despawn } else { &mut changes.spawn };
            list.extend(std::iter::repeat_n(prop, count.unsigned_abs() as usize));
        }
        changes.despawn.sort_unstable_by_key(Prop::order);
        changes.spawn.sort_unstable_by_key(Prop::order);
        changes
    }
}

/// Why an edit was not made. The zone is as it was.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each `cell` is the one that its variant speaks of")]
pub enum EditError {
    /// The cell is not in the grid.
    #[error("cell {cell} is outside the zone")]
    Outside { cell: IVec3 },
    /// The cell holds a solid voxel.
    #[error("cell {cell} is taken")]
    Occupied { cell: IVec3 },
    /// The cell overlaps a player's box.
    #[error("a player is in cell {cell}")]
    Blocked { cell: IVec3 },
    /// The category is surface-only, and the cell has neither the ground nor a solid voxel below.
    #[error("cell {cell} has nothing solid beneath it")]
    Unsupported { cell: IVec3 },
    /// It was proved that no tile fits the cell.
    #[error("the tiles are impossible to solve: none fits cell {cell}")]
    Impossible { cell: IVec3 },
    /// The tile solver gave up at the cell. There may be a solution.
    #[error(
        "the tile solver is out of budget at cell {cell}; raise the set's `budget`, or give it a `fallback`"
    )]
    OutOfBudget { cell: IVec3 },
    /// An unknown name, or a grammar that passes a limit.
    #[error(transparent)]
    Invalid(#[from] Error),
}

impl From<EditError> for Error {
    fn from(error: EditError) -> Self {
        match error {
            EditError::Invalid(error) => error,
            EditError::OutOfBudget { .. } => Self::new(ErrorKind::Limit, error),
            _ => Self::invalid(error),
        }
    }
}

/// What one step of undo takes back. Later changes in a list build on earlier ones.
#[derive(Clone, Default)]
struct Step {
    voxels: Vec<VoxelChange>,
    tiles: Vec<TileChange>,
}

impl Step {
    fn changes(&self) -> usize {
        self.voxels.len() + self.tiles.len()
    }
}

/// Past so many changed voxels and tiles, the oldest steps can no longer be undone.
const MAX_REMEMBERED_CHANGES: usize = 1 << 20;

#[derive(Clone, Default)]
pub(super) struct History {
    done: VecDeque<Step>,
    /// In all of `done`.
    changes: usize,
    undone: Vec<Step>,
    /// Counts all that happens to it, so that a stroke can tell whether it did the last step.
    pub revision: u64,
}

impl History {
    /// The last two steps stay whatever their size, so that a stroke can join them.
    fn push(&mut self, step: Step) {
        self.changes += step.changes();
        self.done.push_back(step);
        while self.changes > MAX_REMEMBERED_CHANGES && self.done.len() > 2 {
            self.changes -= self.done.pop_front().map_or(0, |oldest| oldest.changes());
        }
    }

    fn pop(&mut self) -> Option<Step> {
        self.done.pop_back().inspect(|step| self.changes -= step.changes())
    }

    /// Makes the last two steps one.
    pub fn join(&mut self) {
        if self.done.len() >= 2
            && let Some(later) = self.done.pop_back()
            && let Some(earlier) = self.done.back_mut()
        {
            earlier.voxels.extend(later.voxels);
            earlier.tiles.extend(later.tiles);
        }
    }
}

/// The lowest cell, the highest, and the voxel for all between.
pub(super) type Fill = (IVec3, IVec3, u8);

impl Zone {
    /// Puts a voxel against the face that a ray hit. It takes the place of a surface-only voxel.
    /// `players` are boxes in the world, each as its lowest and highest corner.
    pub fn place(
        &mut self,
        hit: &Hit,
        category: &str,
        players: &[[DVec3; 2]],
    ) -> Result<PropChanges, EditError> {
        let (cell, voxel) = (hit.cell + hit.normal, self.design.voxel(category)?);
        self.check_room(cell, voxel, players)?;
        self.edit([(cell, cell, voxel)], &[])
    }

    /// Removes the surface-only voxel that lies on the face that a ray hit, or else the voxel that
    /// it hit.
    pub fn remove(&mut self, hit: &Hit) -> Result<PropChanges, EditError> {
        let cell = self.removed_by(hit);
        self.clear(cell, cell)
    }

    /// Sets all cells between two opposite corners, both included, from the bottom up. Cells outside
    /// the grid are skipped, and so are those that cannot support a surface-only category.
    pub fn fill(&mut self, a: IVec3, b: IVec3, category: &str) -> Result<PropChanges, EditError> {
        self.edit([(a.min(b), a.max(b), self.design.voxel(category)?)], &[])
    }

    /// Empties all cells between two opposite corners, both included.
    pub fn clear(&mut self, a: IVec3, b: IVec3) -> Result<PropChanges, EditError> {
        self.edit([(a.min(b), a.max(b), EMPTY)], &[])
    }

    /// Gives a cell that has a tile this one, written as `name` or `name turns`. It stays until it
    /// is unpinned or its cell is removed, and the tiles around give way.
    pub fn pin(&mut self, cell: IVec3, tile: &str) -> Result<PropChanges, EditError> {
        let wish = self.pin_wish(cell, tile, |key| self.layers.tiles.contains_key(key))?;
        self.edit([], &[wish])
    }

    /// Lets later edits change a cell's tile again.
    pub fn unpin(&mut self, cell: IVec3) -> Result<PropChanges, EditError> {
        let keys = (0..self.design.layers.len()).map(|layer| TileKey { layer, cell });
        let freed = |key| Some((key, Tile { is_pinned: false, ..*self.layers.tiles.get(&key)? }));
        self.edit([], &keys.filter_map(freed).collect::<Vec<_>>())
    }

    /// Takes back the last edit or stroke, tiles and all. `None` when there is none.
    pub fn undo(&mut self) -> Option<PropChanges> {
        let step = self.history.pop()?;
        let (changes, inverse) = self.revert(step);
        self.history.undone.push(inverse);
        Some(changes)
    }

    /// Takes back the last undo. `None` when there is none, or an edit came after it.
    pub fn redo(&mut self) -> Option<PropChanges> {
        let step = self.history.undone.pop()?;
        let (changes, inverse) = self.revert(step);
        self.history.push(inverse);
        Some(changes)
    }

    /// Forgets what could be undone and redone. It otherwise holds the latest steps that change
    /// 2²⁰ voxels and tiles together, and at least two.
    pub fn clear_history(&mut self) {
        self.history = History { revision: self.history.revision + 1, ..History::default() };
    }

    pub(super) fn removed_by(&self, hit: &Hit) -> IVec3 {
        let has_cover = hit.normal == IVec3::Y && self.voxels.is_surface(hit.cell + IVec3::Y);
        if has_cover { hit.cell + IVec3::Y } else { hit.cell }
    }

    pub(super) fn check_room(
        &self,
        cell: IVec3,
        voxel: u8,
        players: &[[DVec3; 2]],
    ) -> Result<(), EditError> {
        // A player who stands on a cell's face, give or take rounding, is not in it.
        let margin = self.cell_size() * 1e-6;
        let [min, max] = self.cell_bounds(cell);
        let overlaps = |&[a, b]: &[DVec3; 2]| {
            a.min(b).cmplt(max - margin).all() && a.max(b).cmpgt(min + margin).all()
        };
        if !self.voxels.contains(cell) {
            Err(EditError::Outside { cell })
        } else if self.voxels.is_solid(cell) {
            Err(EditError::Occupied { cell })
        } else if !self.voxels.supports(cell, voxel) {
            Err(EditError::Unsupported { cell })
        } else if players.iter().any(overlaps) {
            Err(EditError::Blocked { cell })
        } else {
            Ok(())
        }
    }

    /// A pin in the first layer that has a tile in this cell and knows the name.
    pub(super) fn pin_wish(
        &self,
        cell: IVec3,
        tile: &str,
        exists: impl Fn(&TileKey) -> bool,
    ) -> Result<(TileKey, Tile), Error> {
        let mut error = Error::invalid(format!("cell {cell} has no tile to pin"));
        for key in (0..self.design.layers.len()).map(|layer| TileKey { layer, cell }).filter(exists)
        {
            match self.design.layers[key.layer].set.parse(tile) {
                Ok(variant) => return Ok((key, Tile { variant, is_pinned: true })),
                Err(unknown) => error = unknown,
            }
        }
        Err(error)
    }

    pub(super) fn edit(
        &mut self,
        fills: impl IntoIterator<Item = Fill>,
        wishes: &[(TileKey, Tile)],
    ) -> Result<PropChanges, EditError> {
        let mut voxels = Vec::new();
        for (min, max, voxel) in fills {
            self.voxels.fill(min, max, voxel, |change| voxels.push(change));
        }
        let changed: Changed = voxels.iter().map(|change| change.cell).collect();
        let mut build = || -> Result<_, EditError> {
            let plan = self.blocks.plan(&self.design, &self.voxels, &changed)?;
            let tiles =
                self.layers.update(&self.design, &self.blocks.tile_changes(&plan), wishes)?;
            Ok((self.blocks.commit(plan), tiles))
        };
        let (mut props, tiles) = build().inspect_err(|_| {
            voxels.iter().rev().for_each(|change| self.voxels.put(change.cell, change.before));
        })?;
        tiles.iter().for_each(|change| change.count_props(&self.design, &mut props));
        if !voxels.is_empty() || !tiles.is_empty() {
            self.history.push(Step { voxels, tiles });
            self.history.undone.clear();
            self.history.revision += 1;
        }
        Ok(PropChanges::of(&props))
    }

    /// Takes a step back, and returns the step that this makes.
    fn revert(&mut self, mut step: Step) -> (PropChanges, Step) {
        step.voxels.reverse();
        for change in &mut step.voxels {
            std::mem::swap(&mut change.before, &mut change.after);
            self.voxels.put(change.cell, change.after);
        }
        let changed = step.voxels.iter().map(|change| change.cell).collect();
        let plan = self.blocks.plan(&self.design, &self.voxels, &changed);
        let mut props = self.blocks.commit(plan.expect("these voxels were built before"));

        step.tiles.reverse();
        for change in &mut step.tiles {
            std::mem::swap(&mut change.before, &mut change.after);
            self.layers.put(change.key, change.after);
            change.count_props(&self.design, &mut props);
        }
        self.history.revision += 1;
        (PropChanges::of(&props), step)
    }
}
