//! Carries out a plan. A copy is known by its square, so a change of the ground keeps its handle and
//! what a program has done to it, and one that a program has removed stays away.

use std::collections::HashMap;

use super::places::Place;
use super::{CellKey, Sowing};
use crate::{InstanceId, InstanceKind, Scene};

/// A copy that was added. A program may have removed it since.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sapling {
    pub id: InstanceId,
    /// Its [`Place::square`].
    pub square: u8,
    /// Its [`Place::footing`].
    footing: u32,
}

fn squares_of(places: &[Place]) -> u64 {
    places.iter().fold(0, |squares, place| squares | 1 << place.square)
}

impl Scene {
    /// The first half of carrying out a plan, which makes room for the second.
    pub(crate) fn uproot(&mut self, sowings: &[Sowing]) {
        let mut scatters = std::mem::take(&mut self.scatters);
        for sowing in sowings {
            let Ok(sown) = scatters.all.get_mut_quietly(sowing.id) else { continue };
            let filled = sowing.filled.iter().filter(|_| !sowing.is_anew);
            let staying: HashMap<CellKey, u64> =
                filled.map(|(key, places)| (*key, squares_of(places))).collect();
            for key in &sowing.emptied {
                let mut cell = sown.cells.remove(key).unwrap_or_default();
                let staying = staying.get(key).copied().unwrap_or(0);
                cell.retain(|copy| {
                    if self.instance(copy.id).is_none() {
                        *sown.felled.entry(*key).or_default() |= 1 << copy.square;
                        return false;
                    }
                    staying >> copy.square & 1 == 1 || self.remove_instance(copy.id).is_err()
                });
                if !cell.is_empty() {
                    sown.cells.insert(*key, cell);
                }
            }
            if sowing.is_anew {
                sown.felled.clear();
            }
        }
        self.scatters = scatters;
    }

    pub(crate) fn sow(&mut self, sowings: Vec<Sowing>) {
        let mut scatters = std::mem::take(&mut self.scatters);
        for Sowing { id, filled, leash, .. } in sowings {
            let Ok(sown) = scatters.all.get_mut_quietly(id) else { continue };
            sown.leash = leash;
            for (key, places) in filled {
                let standing = sown.cells.remove(&key).unwrap_or_default();
                let felled = sown.felled.get(&key).copied().unwrap_or(0);
                // Only a copy beyond the world's edge is refused.
                let grow = |place: &Place| {
                    let (square, footing) = (place.square, place.footing());
                    let instance = place.instance(&sown.scatter);
                    let Some(old) = standing.iter().find(|copy| copy.square == square) else {
                        let id = self.add_instance(instance).ok()?;
                        self.instances.set_tag(id, InstanceKind::Scatter as u8);
                        return Some(Sapling { id, square, footing });
                    };
                    if old.footing != footing {
                        let _ = self.set_transforms(&[(old.id, instance.transform)]);
                    }
                    Some(Sapling { footing, ..*old })
                };
                let wanted = places.iter().filter(|place| felled >> place.square & 1 == 0);
                let copies = wanted.filter_map(grow).collect();
                sown.cells.insert(key, copies);
            }
        }
        self.scatters = scatters;
    }
}
