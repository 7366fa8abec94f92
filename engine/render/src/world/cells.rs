//! Sorts instances into cells, the first thing that is culled.
//!
//! Cells are the leaves of a B-tree over a Morton curve, so they adapt to any density, and an edit
//! costs the same in a scene of any size.

use std::collections::BTreeMap;
use std::f64::consts::GOLDEN_RATIO;

use glam::DVec3;
use sastrugi_geometry::Bounds;

use super::layout::{CELL_CAPACITY, Cell};
use crate::core::layout::split_position;
use crate::core::table::{Table, entry};

/// A place on the curve, and the slot, which tells apart instances that share it.
type Key = (u128, u32);

const CURVE_STEPS_PER_METRE: f64 = 16.0;
const CURVE_BITS: u32 = 38;
/// An instance that moves gets room to go on, of up to this many times its size. Until it has left
/// that room, its cell need not hear of it.
const MAX_LEEWAY: f64 = 3.0;
/// The share of the room behind it that it gets ahead instead.
const AHEAD: f64 = 0.75;

/// Puts two zeros after each of 21 bits.
fn spread(bits: u64) -> u128 {
    let steps = [
        (32, 0x001f_0000_0000_ffff),
        (16, 0x001f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    steps.into_iter().fold(bits & 0x1f_ffff, |x, (shift, mask)| (x | x << shift) & mask).into()
}

/// Instances of very different size come apart first, so that a mountain widens no pebble's cell.
fn curve_place(bounds: &Bounds) -> u128 {
    let size_class = ((longest_side(bounds) as u64).max(1).ilog2() / 3).into();
    let steps = (bounds.min + bounds.max) * (0.5 * CURVE_STEPS_PER_METRE)
        + (1u64 << (CURVE_BITS - 1)) as f64;
    steps.to_array().into_iter().zip([0, 2, 1]).fold(
        u128::wrapping_shl(size_class, 3 * CURVE_BITS),
        |key, (step, axis)| {
            let step = (step as u64).min((1 << CURVE_BITS) - 1);
            key | (spread(step) | spread(step >> 21) << 63) << axis
        },
    )
}

fn union(a: Bounds, b: Bounds) -> Bounds {
    Bounds { min: a.min.min(b.min), max: a.max.max(b.max) }
}

fn longest_side(bounds: &Bounds) -> f64 {
    (bounds.max - bounds.min).max_element()
}

#[derive(Clone, Copy, Default)]
struct Member {
    place: u128,
    /// With its leeway, once it has moved.
    bounds: Bounds,
    leaf: u32,
}

#[derive(Default)]
struct Leaf {
    /// Its key in the tree, no greater than any member's.
    start: Key,
    slots: Vec<u32>,
    /// Encloses the members. It only grows, until enough has changed to pay for measuring again.
    bounds: Bounds,
    /// No member has a longer side. It follows them likewise.
    largest: f64,
    edits_since_measured: usize,
    is_dirty: bool,
    slots_changed: bool,
}

pub struct Cells {
    tree: BTreeMap<Key, u32>,
    leaves: Vec<Leaf>,
    unused_leaves: Vec<u32>,
    dirty_leaves: Vec<u32>,
    /// By instance slot.
    members: Vec<Member>,
    /// The share of [`MAX_LEEWAY`] that was last given. It varies, so that instances that move alike
    /// do not all run out in one frame.
    leeway_share: f64,
    pub cells: Table<Cell>,
    pub cell_members: Table<u32>,
}

impl Cells {
    pub fn new() -> Self {
        Self {
            tree: BTreeMap::new(),
            leaves: Vec::new(),
            unused_leaves: Vec::new(),
            dirty_leaves: Vec::new(),
            members: Vec::new(),
            leeway_share: 0.0,
            cells: Table::new("scene/cells"),
            cell_members: Table::new("scene/cell-members"),
        }
    }

    pub fn insert(&mut self, slot: u32, bounds: Bounds) {
        self.insert_at(curve_place(&bounds), slot, bounds);
    }

    fn insert_at(&mut self, place: u128, slot: u32, bounds: Bounds) {
        let mut index = self.leaf_for((place, slot));
        if self.leaves[index as usize].slots.len() == CELL_CAPACITY as usize {
            self.split(index);
            index = self.leaf_for((place, slot));
        }
        *entry(&mut self.members, slot) = Member { place, bounds, leaf: index };
        let leaf = self.edit(index);
        leaf.bounds = if leaf.slots.is_empty() { bounds } else { union(leaf.bounds, bounds) };
        leaf.largest = leaf.largest.max(longest_side(&bounds));
        leaf.slots.push(slot);
        leaf.slots_changed = true;
    }

    pub fn remove(&mut self, slot: u32) {
        let index = self.members[slot as usize].leaf;
        let leaf = self.edit(index);
        leaf.slots.retain(|&other| other != slot);
        leaf.slots_changed = true;
        if leaf.slots.is_empty() {
            let start = leaf.start;
            self.tree.remove(&start);
            self.unused_leaves.push(index);
        }
    }

    #[inline]
    pub fn update(&mut self, slot: u32, bounds: Bounds) {
        if !self.has_room(slot, &bounds) {
            self.relocate(slot, bounds);
        }
    }

    /// The same for many, which it takes out of the list.
    pub fn update_all(&mut self, moves: &mut Vec<(u32, Bounds)>) {
        // The members lie far apart. In a loop this short, the cache misses of many overlap.
        for &(slot, _) in &*moves {
            let room = &self.members[slot as usize].bounds;
            std::hint::black_box([room.min.x, room.max.z]);
        }
        moves.drain(..).for_each(|(slot, bounds)| self.update(slot, bounds));
    }

    #[inline]
    fn has_room(&self, slot: u32, bounds: &Bounds) -> bool {
        let room = &self.members[slot as usize].bounds;
        (room.min.cmple(bounds.min) & room.max.cmpge(bounds.max)).all()
    }

    #[inline(never)]
    fn relocate(&mut self, slot: u32, bounds: Bounds) {
        self.leeway_share = (self.leeway_share + GOLDEN_RATIO).fract();
        let leeway = longest_side(&bounds) * MAX_LEEWAY * (0.5 + 0.5 * self.leeway_share);
        // Most of the room lies ahead, on the side where it has left the last.
        let left = &self.members[slot as usize].bounds;
        let ahead = |has_left| DVec3::select(has_left, DVec3::splat(AHEAD * leeway), DVec3::ZERO);
        let shift = ahead(bounds.max.cmpgt(left.max)) - ahead(bounds.min.cmplt(left.min));
        let room = Bounds { min: bounds.min - leeway + shift, max: bounds.max + leeway + shift };
        let (place, index) = (curve_place(&bounds), self.members[slot as usize].leaf);
        if self.leaf_for((place, slot)) == index {
            self.members[slot as usize] = Member { place, bounds: room, leaf: index };
            let leaf = self.edit(index);
            leaf.bounds = union(leaf.bounds, room);
            leaf.largest = leaf.largest.max(longest_side(&room));
        } else {
            self.remove(slot);
            self.insert_at(place, slot, room);
        }
    }

    /// Each cell's index and box, and the longest side of any of its members.
    pub fn extents(&self) -> impl Iterator<Item = (u32, &Bounds, f64)> {
        (0..).zip(&self.leaves).map(|(index, leaf)| (index, &leaf.bounds, leaf.largest))
    }

    pub fn slots_of(&self, cell: u32) -> &[u32] {
        &self.leaves[cell as usize].slots
    }

    /// A box around what is in a slot, or was last.
    pub fn bounds_of(&self, slot: u32) -> &Bounds {
        &self.members[slot as usize].bounds
    }

    /// Writes the cells that changed into the tables.
    pub fn commit(&mut self) {
        for index in self.dirty_leaves.drain(..) {
            let leaf = &mut self.leaves[index as usize];
            if leaf.edits_since_measured * 4 >= leaf.slots.len() {
                let members = leaf.slots.iter().map(|&slot| self.members[slot as usize].bounds);
                leaf.largest = members.clone().map(|it| longest_side(&it)).fold(0.0, f64::max);
                leaf.bounds = members.reduce(union).unwrap_or_default();
                leaf.edits_since_measured = 0;
            }
            let (cell, center) = split_position((leaf.bounds.min + leaf.bounds.max) * 0.5);
            let extent: DVec3 = (leaf.bounds.max - leaf.bounds.min) * (0.5 + 1e-6);
            let count = leaf.slots.len() as u32;
            self.cells.write(
                index,
                &[Cell { cell, count, center, extent: extent.as_vec3(), ..Cell::default() }],
            );
            if leaf.slots_changed {
                self.cell_members.write(index * CELL_CAPACITY, &leaf.slots);
            }
            (leaf.is_dirty, leaf.slots_changed) = (false, false);
        }
    }

    fn edit(&mut self, index: u32) -> &mut Leaf {
        let leaf = &mut self.leaves[index as usize];
        if !std::mem::replace(&mut leaf.is_dirty, true) {
            self.dirty_leaves.push(index);
        }
        leaf.edits_since_measured += 1;
        leaf
    }

    fn add_leaf(&mut self, start: Key) -> u32 {
        let index = self.unused_leaves.pop().unwrap_or(self.leaves.len() as u32);
        entry(&mut self.leaves, index).start = start;
        self.tree.insert(start, index);
        index
    }

    fn leaf_for(&mut self, key: Key) -> u32 {
        let found = self.tree.range(..=key).next_back().map(|(_, &index)| index);
        found.unwrap_or_else(|| self.add_leaf(Key::default()))
    }

    /// Splits near the middle, where the curve makes its longest jump.
    fn split(&mut self, index: u32) {
        let slots = std::mem::take(&mut self.leaves[index as usize].slots);
        let mut keys: Vec<Key> =
            slots.into_iter().map(|slot| (self.members[slot as usize].place, slot)).collect();
        keys.sort_unstable();
        let (quarter, half) = (keys.len() / 4, keys.len() / 2);
        let cut =
            (quarter..=3 * quarter).max_by_key(|&i| keys[i - 1].0 ^ keys[i].0).unwrap_or(half);
        let upper = self.add_leaf(keys[cut]);
        self.leaves[upper as usize].largest = self.leaves[index as usize].largest;
        for (index, keys) in [(index, &keys[..cut]), (upper, &keys[cut..])] {
            keys.iter().for_each(|&(_, slot)| self.members[slot as usize].leaf = index);
            let bounds =
                keys.iter().map(|&(_, slot)| self.members[slot as usize].bounds).reduce(union);
            let leaf = self.edit(index);
            leaf.slots = keys.iter().map(|&(_, slot)| slot).collect();
            (leaf.bounds, leaf.slots_changed) = (bounds.unwrap_or_default(), true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit_box(at: DVec3) -> Bounds {
        Bounds { min: at, max: at + 1.0 }
    }

    #[test]
    fn every_instance_stays_in_one_cell_that_encloses_it() {
        let mut state = 1u64;
        let mut random = |below: u64| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) % below
        };
        let mut cells = Cells::new();
        let mut live = BTreeMap::new();
        for step in 0..30_000 {
            let slot = random(2000) as u32;
            // A third of them stand on one spot.
            let spread = [1, 30, 3000][slot as usize % 3];
            let bounds = unit_box(DVec3::new(
                random(spread) as f64 - 9.0,
                0.0,
                random(spread) as f64 * -1.5,
            ));
            match live.insert(slot, bounds) {
                None => cells.insert(slot, bounds),
                Some(_) if random(3) > 0 => cells.update(slot, bounds),
                Some(_) => drop((live.remove(&slot), cells.remove(slot))),
            }
            if step % 500 == 499 {
                cells.commit();
                let mut listed: Vec<u32> =
                    cells.leaves.iter().flat_map(|leaf| leaf.slots.clone()).collect();
                listed.sort_unstable();
                assert!(listed.iter().eq(live.keys()));
                for leaf in &cells.leaves {
                    assert!(leaf.slots.len() <= CELL_CAPACITY as usize);
                    assert!(
                        leaf.slots.iter().all(|slot| union(leaf.bounds, live[slot]) == leaf.bounds)
                    );
                }
            }
        }
    }

    #[test]
    fn a_crowd_that_walks_stays_enclosed_and_edits_few_cells_in_any_frame() {
        let at = |slot: u32, step: u32| {
            let start = DVec3::new(f64::from(slot % 100), 0.0, f64::from(slot / 100)) * 1.25;
            unit_box(start + DVec3::X * 0.05 * f64::from(step))
        };
        let mut cells = Cells::new();
        (0..10_000).for_each(|slot| cells.insert(slot, at(slot, 0)));
        for step in 1..150 {
            cells.commit();
            let walkers = || (0..10_000).step_by(51);
            walkers().for_each(|slot| cells.update(slot, at(slot, step)));
            assert!(step == 1 || cells.dirty_leaves.len() < 30, "{}", cells.dirty_leaves.len());
            for slot in walkers() {
                let around = cells.leaves[cells.members[slot as usize].leaf as usize].bounds;
                assert!(union(around, at(slot, step)) == around);
            }
        }
    }

    #[test]
    fn a_grid_falls_into_full_and_compact_cells() {
        let mut cells = Cells::new();
        for slot in 0..10_000u32 {
            cells.insert(
                slot,
                unit_box(
                    DVec3::new(f64::from(slot % 100), 0.0, f64::from(slot / 100)) * 1.25 - 60.0,
                ),
            );
        }
        cells.commit();
        let area = |leaf: &Leaf| (leaf.bounds.max - leaf.bounds.min).with_y(1.0).element_product();
        assert!(cells.leaves.len() < 10_000 / 30, "{} cells", cells.leaves.len());
        assert!(cells.leaves.iter().map(area).sum::<f64>() < 2.0 * 125.0 * 125.0);
    }
}
