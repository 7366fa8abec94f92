//! Keeps the decided cells from walling in pockets.
//!
//! Many sets draw lines that cannot end, such as rivers or contours. Where fingers of decided cells
//! meet, they enclose more lines entering than leaving, and only a huge erasure mends that. So cells
//! are decided in bands: inwards from a rim of pins or borders, or else outwards from anywhere.
//! Within a band the order is free, which is what keeps the bands from showing as streaks.

use super::{Cell, Region, Side};
use crate::random::Random;

/// About how wide a band is, in cells. Narrower ones streak, and wider ones enclose pockets, which
/// costs more where lines cannot run out at the edge.
const WIDTH_WITH_RIM: usize = 12;
const WIDTH_WITHOUT: usize = 20;
/// Further cells are all in the last band.
const MAX_BAND: usize = 1023;

/// Each cell's band. Band 0 is decided first. `neighbors` are those of `Domains`.
pub(super) fn bands(
    region: &Region,
    neighbors: &[[u32; 4]],
    has_border: bool,
    random: &mut Random,
) -> Vec<u16> {
    let cells = &region.cells;
    let beside = |cell: usize| {
        neighbors[cell].into_iter().map(|next| next as usize).filter(|&next| next < cells.len())
    };
    if cells.len() <= WIDTH_WITH_RIM * WIDTH_WITH_RIM {
        return vec![0; cells.len()];
    }
    let is_held = |cell: &Cell| {
        cell.sides.iter().any(|side| match side {
            Side::Cell(_) => false,
            Side::Tile(_) => true,
            Side::Border => has_border || cell.pin.is_some(),
            Side::Free => cell.pin.is_some(),
        })
    };
    // Include each rim cell's neighbours, so that a diagonal rim is connected.
    let mut is_rim = vec![false; cells.len()];
    for cell in (0..cells.len()).filter(|&cell| is_held(&cells[cell])) {
        beside(cell).chain([cell]).for_each(|near| is_rim[near] = true);
    }
    let rim = (0..cells.len()).filter(|&cell| is_rim[cell]);
    let (first, width) = match rim.min_by_key(|&cell| cells[cell].position.to_array()) {
        Some(outermost) => (outermost, WIDTH_WITH_RIM),
        None => (random.below(cells.len()), WIDTH_WITHOUT),
    };

    // Bands come from a flood fill. A step costs 1 or 2 at random, which makes their edges irregular,
    // and 0 along a rim.
    let mut bands = vec![u16::MAX; cells.len()];
    for start in [first].into_iter().chain(0..cells.len()) {
        if bands[start] != u16::MAX {
            continue;
        }
        bands[start] = 0;
        let mut due = [vec![start], Vec::new(), Vec::new()];
        let mut time = 0;
        while due.iter().any(|cells| !cells.is_empty()) {
            while let Some(cell) = due[time % 3].pop() {
                for next in beside(cell) {
                    if bands[next] == u16::MAX {
                        let arrival = time + if is_rim[next] { 0 } else { 1 + random.below(2) };
                        bands[next] = (arrival * 2 / 3 / width).min(MAX_BAND) as u16;
                        due[arrival % 3].push(next);
                    }
                }
            }
            time += 1;
        }
    }
    bands
}
