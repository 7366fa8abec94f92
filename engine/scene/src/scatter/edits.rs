//! What a program has done to a scatter's copies, for saving and loading. A copy is known by the
//! column and row of its square.

use glam::I64Vec2;
use rayon::prelude::*;

use super::places::{CELL_SQUARES, Field};
use super::{CellKey, key_of};
use crate::{Instance, InstanceId, Result, ScatterId, Scene};

fn square_of([row, column]: CellKey, index: u8) -> I64Vec2 {
    let index = i64::from(index);
    I64Vec2::new(column, row) * CELL_SQUARES
        + I64Vec2::new(index % CELL_SQUARES, index / CELL_SQUARES)
}

fn locate(square: I64Vec2) -> (CellKey, u8) {
    let side = I64Vec2::splat(CELL_SQUARES);
    let within = square.rem_euclid(side);
    (key_of(square.div_euclid(side)), (within.y * CELL_SQUARES + within.x) as u8)
}

impl Scene {
    /// The squares whose copies have been removed, row by row.
    pub fn felled_squares(&self, id: ScatterId) -> Vec<I64Vec2> {
        let Some(sown) = self.scatters.all.get(id) else { return Vec::new() };
        let mut squares = Vec::new();
        for (&key, &bits) in &sown.felled {
            squares.extend(
                (0..64).filter(|index| bits >> index & 1 == 1).map(|it| square_of(key, it)),
            );
        }
        for (&key, copies) in &sown.cells {
            let gone = copies.iter().filter(|copy| self.instance(copy.id).is_none());
            squares.extend(gone.map(|copy| square_of(key, copy.square)));
        }
        squares.sort_by_key(|square| (square.y, square.x));
        squares.dedup();
        squares
    }

    /// Removes a square's copy, or keeps it from growing.
    pub fn fell_square(&mut self, id: ScatterId, square: I64Vec2) -> Result<()> {
        let (key, index) = locate(square);
        *self.scatters.all.get_mut_quietly(id)?.felled.entry(key).or_default() |= 1 << index;
        self.copy_in_square(id, square).map_or(Ok(()), |copy| self.remove_instance(copy))
    }

    /// `None` if it has none now.
    pub fn copy_in_square(&self, id: ScatterId, square: I64Vec2) -> Option<InstanceId> {
        let (key, index) = locate(square);
        let copies = self.scatters.all.get(id)?.cells.get(&key)?;
        copies
            .iter()
            .find(|copy| copy.square == index && self.instance(copy.id).is_some())
            .map(|it| it.id)
    }

    /// The copies that may differ from what the rules made, each with its square and that.
    pub fn changed_copies(&self, id: ScatterId) -> Vec<(I64Vec2, InstanceId, Instance)> {
        let Some(sown) = self.scatters.all.get(id) else { return Vec::new() };
        let Some(field) = Field::new(&sown.scatter, self.ground()) else { return Vec::new() };
        let has_extras = |id| {
            self.instance_name(id) != Some("")
                || self.host_id(id) != Some(0)
                || !self.instance_lights(id).is_empty()
        };
        let cells = sown.cells.par_iter().filter(|(_, copies)| !copies.is_empty());
        let changed = cells.flat_map_iter(|(&key, copies)| {
            let places = field.places(I64Vec2::new(key[1], key[0]), |_| false);
            copies.iter().filter_map(move |copy| {
                let place = places.iter().find(|place| place.square == copy.square)?;
                let as_made = place.instance(field.scatter).checked().ok()?;
                let has_changed = *self.instance(copy.id)? != as_made || has_extras(copy.id);
                has_changed.then(|| (square_of(key, copy.square), copy.id, as_made))
            })
        });
        changed.collect()
    }
}
