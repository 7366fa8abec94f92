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

/// Cells to solve together.
#[derive(Clone, Debug)]
pub struct Region {
    /// Where not all can keep their variant, later cells do so first.
    pub cells: Vec<Cell>,
}

impl Region {
    /// A cell at each of `positions`, which must differ. `outside` says what lies at any other.
    pub fn new(positions: &[IVec2], mut outside: impl FnMut(IVec2) -> Side) -> Self {
        let index = Index::new(positions);
        let mut side = |at: IVec2| index.get(at).map_or_else(|| outside(at), Side::Cell);
        let cell = |&position: &IVec2| {
            let sides = STEPS.map(|step| side(position + step));
            Cell { position, pin: None, keep: None, sides }
        };
        Self { cells: positions.iter().map(cell).collect() }
    }
}

/// Finds a cell by its position. Hashing squares of cells keeps neighbours together in memory, where
/// a map of single cells would miss the cache at every lookup in a large region.
struct Index(FxHashMap<IVec2, [u32; 64]>);

impl Index {
    const NO_CELL: u32 = u32::MAX;

    fn new(positions: &[IVec2]) -> Self {
        let mut squares = FxHashMap::default();
        for (&position, cell) in positions.iter().zip(0..) {
            let (square, within) = Self::locate(position);
            squares.entry(square).or_insert([Self::NO_CELL; 64])[within] = cell;
        }
        Self(squares)
    }

    fn locate(position: IVec2) -> (IVec2, usize) {
        (position >> 3, ((position.y & 7) * 8 + (position.x & 7)) as usize)
    }

    fn get(&self, position: IVec2) -> Option<u32> {
        let (square, within) = Self::locate(position);
        self.0.get(&square).map(|cells| cells[within]).filter(|&cell| cell != Self::NO_CELL)
    }
}
