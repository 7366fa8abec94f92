//! Decides cells one by one, and repairs contradictions where they arise.
//!
//! Backtracking takes back the latest choices, which in a large region mostly lie far from the
//! trouble. Here the cells around the trouble are erased and decided again instead.

use glam::IVec2;
use rustc_hash::FxHashMap;

use super::adjacency::Adjacency;
use super::bands::bands;
use super::domains::{Contradiction, Domains};
use super::mask::Mask;
use super::queue::Queue;
use super::{FALLBACK, Failure, Options, Region, Variant, opposite};
use crate::random::Random;

/// Small regions get the budget of this many cells.
const MIN_BUDGET_CELLS: usize = 64;
/// Failures are counted in square blocks with this side.
const BLOCK: i32 = 8;
/// The cells in the smallest erasure.
const MIN_ERASED: usize = 41;
/// The cells in the largest window that is searched in full for a proof.
const PROOF_CELLS: usize = 64;
/// With a fallback tile, a cell is given up after this many failures in its block.
const PATIENCE: u32 = 64;

pub(super) struct Search<'a, const W: usize> {
    adjacency: &'a Adjacency,
    region: &'a Region,
    options: Options,
    domains: Domains<'a, W>,
    /// The domains before any choice.
    initial: Vec<Mask<W>>,
    /// Whether any cell has a variant from before. If not, choices need not read `region`, which
    /// is too large for the cache.
    keeps_any: bool,
    queue: Queue,
    random: Random,
    failures: FxHashMap<IVec2, u32>,
    /// Scratch for `around`; all false between calls.
    seen: Vec<bool>,
}

impl<'a, const W: usize> Search<'a, W> {
    pub fn new(
        adjacency: &'a Adjacency,
        region: &'a Region,
        options: Options,
    ) -> Result<Self, Failure> {
        let domains = Domains::new(adjacency, region, options.fall_back)
            .map_err(|Contradiction(cell)| Failure::Impossible(region.cells[cell].position))?;
        let mut random = Random::new(options.seed);
        let has_border = adjacency.outer.as_flattened().contains(&false);
        let bands = bands(region, &domains.neighbors, has_border, &mut random);
        Ok(Self {
            adjacency,
            region,
            options,
            initial: domains.masks.clone(),
            domains,
            keeps_any: region.cells.iter().any(|cell| cell.keep.is_some()),
            queue: Queue::new(bands, adjacency.weights.len()),
            random,
            failures: FxHashMap::default(),
            seen: vec![false; region.cells.len()],
        })
    }

    pub fn run(mut self) -> Result<Vec<Variant>, Failure> {
        let count = self.region.cells.len();
        for cell in (0..count).rev() {
            if let Some(variant) = self.kept(cell) {
                // On a contradiction the cell has to change, and is decided below.
                let _ = self.domains.narrow(cell, Mask::only(variant));
            }
        }
        self.domains.trail.clear();
        for cell in 0..count {
            self.queue.add(cell, self.domains.masks[cell].count());
        }
        self.decide_all()?;

        let decided = self.domains.masks[..count].iter().map(|mask| mask.variants().next());
        let mut variants: Vec<_> = decided.map(|variant| variant.unwrap_or(FALLBACK)).collect();
        while self.keeps_any && self.restore(&mut variants) {}
        Ok(variants)
    }

    fn decide_all(&mut self) -> Result<(), Failure> {
        let cells = self.region.cells.len().max(MIN_BUDGET_CELLS);
        let mut budget = self.options.budget as usize * cells;
        while let Some(cell) =
            self.queue.take(&mut self.random, |cell| self.domains.masks[cell].count())
        {
            budget = budget.saturating_sub(1);
            let (domain, variant) = (self.domains.masks[cell], self.choose(cell));
            if self.domains.narrow(cell, Mask::only(variant)).is_err()
                && self.domains.narrow(cell, domain.without(variant)).is_err()
            {
                self.repair(cell, budget == 0)?;
            }
            for (changed, _) in self.domains.trail.drain(..) {
                let changed = changed as usize;
                self.queue.add(changed, self.domains.masks[changed].count());
            }
        }
        Ok(())
    }

    /// The variant that a cell has from before, if that is still possible.
    fn kept(&self, cell: usize) -> Option<Variant> {
        let keep = if self.keeps_any { self.region.cells[cell].keep } else { None };
        keep.filter(|&variant| self.domains.masks[cell].has(variant))
    }

    fn choose(&mut self, cell: usize) -> Variant {
        let weights = &self.adjacency.weights;
        let weighted = self.domains.masks[cell].variants().map(|v| (v, weights[usize::from(v)]));
        self.kept(cell)
            .or_else(|| self.random.weighted(weighted))
            .expect("an open cell has variants")
    }

    /// Erases around a cell in which nothing fits. Most trouble is small, but a line that must close
    /// can reach far. So every second erasure in a block is twice the area, every fourth four
    /// times, and so on, which spends the same work on each size.
    fn repair(&mut self, cell: usize, is_out_of_budget: bool) -> Result<(), Failure> {
        let position = self.region.cells[cell].position;
        let failures = self.failures.entry(position.div_euclid(IVec2::splat(BLOCK))).or_default();
        *failures += 1;
        let failures = *failures;

        if self.options.fall_back && (is_out_of_budget || failures > PATIENCE) {
            (self.initial[cell], self.domains.masks[cell]) = (Mask::EMPTY, Mask::EMPTY);
            return Ok(());
        }
        let is_stubborn = failures >= 16 && failures.is_power_of_two();
        if !self.options.fall_back && is_stubborn && self.is_impossible(cell, failures * 8) {
            return Err(Failure::Impossible(position));
        }
        if is_out_of_budget {
            return Err(Failure::OutOfBudget(position));
        }
        let erased = self.around(cell, MIN_ERASED << failures.trailing_zeros());
        self.domains.widen(&erased, &self.initial);
        Ok(())
    }

    /// If the cells around one have no solution even with nothing beyond them, the region has none.
    fn is_impossible(&mut self, cell: usize, mut steps: u32) -> bool {
        let window = self.around(cell, PROOF_CELLS);
        self.domains.window(&window, &self.initial).has_no_solution(&mut steps)
    }

    /// The cells within the fewest steps of `center` that make at least `count`.
    fn around(&mut self, center: usize, count: usize) -> Vec<u32> {
        let (mut cells, mut ring) = (vec![center as u32], 0..1);
        self.seen[center] = true;
        while cells.len() < count && !ring.is_empty() {
            for index in ring.clone() {
                for neighbor in self.domains.neighbors[cells[index] as usize] {
                    if let Some(seen @ false) = self.seen.get_mut(neighbor as usize) {
                        *seen = true;
                        cells.push(neighbor);
                    }
                }
            }
            ring = ring.end..cells.len();
        }
        cells.iter().for_each(|&cell| self.seen[cell as usize] = false);
        cells
    }

    /// Gives cells that a repair changed for nothing their old variant back. Says if any did.
    fn restore(&self, variants: &mut [Variant]) -> bool {
        let mut any = false;
        for (index, cell) in self.region.cells.iter().enumerate() {
            let Some(old) = cell.keep.filter(|&old| old != variants[index]) else { continue };
            let fits = |(side, neighbor): (usize, u32)| match variants.get(neighbor as usize) {
                None | Some(&FALLBACK) => true,
                Some(&other) => self.adjacency.meets(other, opposite(side), old),
            };
            if self.initial[index].has(old)
                && self.domains.neighbors[index].into_iter().enumerate().all(fits)
            {
                (variants[index], any) = (old, true);
            }
        }
        any
    }
}
