//! What is to be solved: cells of any shape, and what lies around them.

use glam::IVec2;
use rustc_hash::FxHashMap;

use super::{STEPS, Variant};

/// What lies on one side of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Another of the region's cells.
    Cell(u32),
    /// A tile that stays as it is.
    Tile(Variant),
    /// Nothing, so the set's border applies.
    Border,
    /// Something that matches anything.
    Free,
}

/// A place for one tile.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// As (x, z).
    pub position: IVec2,
    /// The variant that it must have.
    pub pin: Option<Variant>,
    /// The variant that it has now, and keeps if it can.
    pub keep: Option<Variant>,
    pub(super) sides: [Side; 4],
}

impl Cell {
    /// The indices of the cells beside it.
    pub(super) fn neighbors(&self) -> impl Iterator<Item = usize> + use<> {
        self.sides.into_iter().filter_map(|side| match side {
            Side::Cell(index) => Some(index as usize),
            _ => None,
        })
    }
}

/// Cells to solve together.
#[derive(Clone, Debug)]
pub struct Region {
    /// Where not all can keep their variant, later cells do so first.
    pub cells: Vec<Cell>,
}

impl Region {
    /// A cell at each of `positions`, which must differ. `outside` says what lies at any other.
    pub fn new(positions: &[IVec2], mut outside: impl FnMut(IVec2) -> Side) -> Self {
        let index: FxHashMap<IVec2, u32> = positions.iter().copied().zip(0..).collect();
        let mut side = |at: IVec2| index.get(&at).map_or_else(|| outside(at), |&i| Side::Cell(i));
        let cell = |&position: &IVec2| {
            let sides = STEPS.map(|step| side(position + step));
            Cell { position, pin: None, keep: None, sides }
        };
        Self { cells: positions.iter().map(cell).collect() }
    }
}
