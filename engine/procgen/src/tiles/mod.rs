//! Wave function collapse: a tile for each cell of a region, such that neighbours match.
//!
//! A [`TileSet`] compiles to one adjacency table over its variants, which are its tiles in each of
//! their turns. [`solve`] takes that and a [`Region`].

mod adjacency;
mod bands;
mod domains;
mod file;
mod mask;
mod queue;
mod region;
mod search;
mod set;

use glam::IVec2;

pub(crate) use self::file::{KEYS, read};
pub use self::region::{Cell, Region, Side};
use self::search::Search;
pub use self::set::TileSet;

/// A tile in one of its turns.
pub type Variant = u16;

/// Stands for the set's fallback tile, in a cell where nothing fits. It matches anything.
pub const FALLBACK: Variant = Variant::MAX;

/// From a cell to its neighbours, as (x, z): clockwise seen from above, starting with −Z.
pub const STEPS: [IVec2; 4] = [IVec2::NEG_Y, IVec2::X, IVec2::Y, IVec2::NEG_X];

/// Why a region has no tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// It was proved that no tile fits this cell.
    Impossible(IVec2),
    /// The search was given up at this cell.
    OutOfBudget(IVec2),
}

/// How to search.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The same seed gives the same tiles.
    pub seed: u64,
    /// How many choices may be made, per cell.
    pub budget: u32,
    /// Whether cells that cannot be solved become [`FALLBACK`]. Then only pins that contradict
    /// each other or the border are a failure.
    pub fall_back: bool,
}

/// A variant for each of the region's cells, in their order.
pub fn solve(set: &TileSet, region: &Region, options: Options) -> Result<Vec<Variant>, Failure> {
    let adjacency = &set.adjacency;
    match adjacency.words {
        1 => Search::<1>::new(adjacency, region, options)?.run(),
        2 => Search::<2>::new(adjacency, region, options)?.run(),
        4 => Search::<4>::new(adjacency, region, options)?.run(),
        _ => Search::<16>::new(adjacency, region, options)?.run(),
    }
}

const fn opposite(side: usize) -> usize {
    (side + 2) % 4
}
