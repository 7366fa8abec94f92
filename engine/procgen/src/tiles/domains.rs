//! What each cell can still become, kept arc consistent: every variant of a cell has a match in
//! each neighbour.

use std::collections::VecDeque;

use super::adjacency::Adjacency;
use super::mask::Mask;
use super::{Region, Side, opposite};

/// The cell whose domain would have become empty.
pub(super) struct Contradiction(pub usize);

/// A cell with an empty domain is left out: it limits no neighbour, and nothing changes it. One such
/// cell comes last, and stands for all that is outside the region.
pub(super) struct Domains<'a, const W: usize> {
    adjacency: &'a Adjacency,
    pub masks: Vec<Mask<W>>,
    pub neighbors: Vec<[u32; 4]>,
    /// Cells that changed, each with its domain before.
    pub trail: Vec<(u32, Mask<W>)>,
    /// Cells whose neighbours have yet to hear of a change.
    waiting: VecDeque<u32>,
    is_waiting: Vec<bool>,
}

impl<'a, const W: usize> Domains<'a, W> {
    fn with(adjacency: &'a Adjacency, mut masks: Vec<Mask<W>>, neighbors: Vec<[u32; 4]>) -> Self {
        masks.push(Mask::EMPTY);
        let is_waiting = vec![false; masks.len()];
        Self {
            adjacency,
            masks,
            neighbors,
            trail: Vec::new(),
            waiting: VecDeque::new(),
            is_waiting,
        }
    }

    /// What the pins, the border and the tiles around allow. With `leave_out`, a cell in which they
    /// allow nothing is left out, unless it is pinned.
    pub fn new(
        adjacency: &'a Adjacency,
        region: &Region,
        leave_out: bool,
    ) -> Result<Self, Contradiction> {
        let variants = || adjacency.variants();
        let chosen: Mask<W> = variants().filter(|&v| adjacency.weights[v as usize] > 0.0).collect();
        let outer: [Mask<W>; 4] = std::array::from_fn(|side| {
            variants().filter(|&variant| adjacency.outer[variant as usize][side]).collect()
        });
        let may_leave_out = |cell: usize| leave_out && region.cells[cell].pin.is_none();

        let count = region.cells.len();
        let mut masks = Vec::with_capacity(count + 1);
        let mut neighbors = vec![[count as u32; 4]; count];
        for (index, cell) in region.cells.iter().enumerate() {
            let usual = cell.keep.map_or(chosen, |keep| chosen | Mask::only(keep));
            let mut mask = cell.pin.map_or(usual, Mask::only);
            for (side, &what) in cell.sides.iter().enumerate() {
                match what {
                    Side::Cell(neighbor) => neighbors[index][side] = neighbor,
                    Side::Tile(tile) => {
                        mask = mask & adjacency.beside(Mask::only(tile))[opposite(side)]
                    }
                    Side::Border => mask = mask & outer[side],
                    Side::Free => {}
                }
            }
            if mask == Mask::EMPTY && !may_leave_out(index) {
                return Err(Contradiction(index));
            }
            masks.push(mask);
        }

        let mut domains = Self::with(adjacency, masks, neighbors);
        // Propagate from pins first. Their neighbours then match them, and only another pin can
        // contradict one.
        let pins = (0..count).filter(|&cell| region.cells[cell].pin.is_some());
        pins.chain(0..count).for_each(|cell| domains.announce(cell));
        while let Err(Contradiction(cell)) = domains.propagate() {
            if !may_leave_out(cell) {
                return Err(Contradiction(cell));
            }
            domains.masks[cell] = Mask::EMPTY;
        }
        domains.trail.clear();
        Ok(domains)
    }

    /// Some of the cells alone, with the given domains and nothing around them.
    pub fn window(&self, cells: &[u32], masks: &[Mask<W>]) -> Self {
        let local = |cell| cells.iter().position(|&c| c == cell).unwrap_or(cells.len()) as u32;
        let neighbors = cells.iter().map(|&cell| self.neighbors[cell as usize].map(local));
        let masks = cells.iter().map(|&cell| masks[cell as usize]);
        Self::with(self.adjacency, masks.collect(), neighbors.collect())
    }

    /// Narrows a cell's domain, and all that follows from it. A contradiction changes nothing.
    pub fn narrow(&mut self, cell: usize, mask: Mask<W>) -> Result<(), Contradiction> {
        let mark = self.trail.len();
        self.set(cell, mask);
        self.propagate().inspect_err(|_| {
            self.waiting.drain(..).for_each(|cell| self.is_waiting[cell as usize] = false);
            self.undo(mark);
        })
    }

    /// Takes back changes until the trail has this length.
    pub fn undo(&mut self, mark: usize) {
        for (cell, mask) in self.trail.drain(mark..).rev() {
            self.masks[cell as usize] = mask;
        }
    }

    /// Gives `cells` their domains in `wider` again, less what their surroundings rule out.
    ///
    /// Cells further out keep limits that came from the erased ones. That loses solutions, which a
    /// larger erasure finds, but it makes this local, and it cannot fail: the state before was
    /// consistent, and is still there within the new one.
    pub fn widen(&mut self, cells: &[u32], wider: &[Mask<W>]) {
        for &cell in cells {
            self.set(cell as usize, wider[cell as usize]);
        }
        for &cell in cells {
            self.neighbors[cell as usize].into_iter().for_each(|n| self.announce(n as usize));
        }
        assert!(self.propagate().is_ok(), "widening a consistent state emptied a cell");
    }

    fn set(&mut self, cell: usize, mask: Mask<W>) {
        self.trail.push((cell as u32, self.masks[cell]));
        self.masks[cell] = mask;
        self.announce(cell);
    }

    fn announce(&mut self, cell: usize) {
        if !std::mem::replace(&mut self.is_waiting[cell], true) {
            self.waiting.push_back(cell as u32);
        }
    }

    /// After a contradiction it can go on where it stopped.
    fn propagate(&mut self) -> Result<(), Contradiction> {
        while let Some(cell) = self.waiting.pop_front() {
            let cell = cell as usize;
            self.is_waiting[cell] = false;
            if self.masks[cell] == Mask::EMPTY {
                continue;
            }
            let allowed = self.adjacency.beside(self.masks[cell]);
            for (neighbor, allowed) in self.neighbors[cell].into_iter().zip(allowed) {
                let neighbor = neighbor as usize;
                let left = self.masks[neighbor] & allowed;
                if left == self.masks[neighbor] {
                    continue;
                }
                if left == Mask::EMPTY {
                    self.is_waiting[cell] = true;
                    self.waiting.push_front(cell as u32);
                    return Err(Contradiction(neighbor));
                }
                self.set(neighbor, left);
            }
        }
        Ok(())
    }

    /// Tries every combination, and says whether none is a solution. False also when `steps` run
    /// out. It recurses once per cell, so it is for small windows.
    pub fn has_no_solution(&mut self, steps: &mut u32) -> bool {
        let open = (0..self.neighbors.len()).filter(|&cell| self.masks[cell].count() > 1);
        let Some(cell) = open.min_by_key(|&cell| self.masks[cell].count()) else { return false };
        self.masks[cell].variants().all(|variant| {
            let Some(left) = steps.checked_sub(1) else { return false };
            *steps = left;
            let mark = self.trail.len();
            let fails =
                self.narrow(cell, Mask::only(variant)).is_err() || self.has_no_solution(steps);
            self.undo(mark);
            fails
        })
    }
}
