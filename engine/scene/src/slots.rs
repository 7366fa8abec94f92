//! Generational handles, and the table behind them that remembers what changed.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Error, ErrorKind, Result};

/// Generations are drawn from one counter, so a handle from another scene is stale too.
static NEXT_GENERATION: AtomicU32 = AtomicU32::new(1);

pub(crate) trait Handle: Copy + Eq {
    const NOUN: &str;
    fn new(index: u32, generation: u32) -> Self;
    fn slot(self) -> usize;
}

macro_rules! handle {
    ($name:ident, $noun:literal) => {
        #[doc = concat!("Names one ", $noun, " of one scene. It goes stale when that is removed.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name {
            index: u32,
            generation: u32,
        }

        impl $name {
            /// A small number that no other live handle of its kind has in the scene. It is reused
            /// after removal.
            pub fn index(self) -> u32 {
                self.index
            }

            /// As the C interface holds it. No live handle is 0.
            #[doc(hidden)]
            pub fn to_bits(self) -> u64 {
                u64::from(self.generation) << 32 | u64::from(self.index)
            }

            #[doc(hidden)]
            pub fn from_bits(bits: u64) -> Self {
                Self { index: bits as u32, generation: (bits >> 32) as u32 }
            }
        }

        impl Handle for $name {
            const NOUN: &str = $noun;
            fn new(index: u32, generation: u32) -> Self {
                Self { index, generation }
            }
            fn slot(self) -> usize {
                self.index as usize
            }
        }
    };
}

handle!(ModelId, "model");
handle!(MaterialId, "material");
handle!(InstanceId, "instance");
handle!(ScatterId, "scatter");
handle!(LightId, "light");
handle!(ViewId, "view");
handle!(VolumeId, "volume");
handle!(DecalId, "decal");

/// The handle comes first, so that checking it fetches the start of the value too.
#[derive(Clone, Debug)]
#[repr(C)]
struct Slot<Id, T> {
    id: Id,
    /// Whether the slot is in `Slots::changed`.
    changed: bool,
    /// Whether `id` was ever handed out as a change; if not, its removal is no news either.
    reported: bool,
    /// These two are for the table's owner to use.
    tag: u8,
    note: u32,
    value: Option<T>,
}

#[derive(Clone, Debug)]
pub(crate) struct Slots<Id, T> {
    slots: Vec<Slot<Id, T>>,
    free: Vec<u32>,
    changed: Vec<u32>,
    removed: Vec<Id>,
}

impl<Id, T> Default for Slots<Id, T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new(), changed: Vec::new(), removed: Vec::new() }
    }
}

#[cold]
fn stale<Id: Handle>() -> Error {
    let noun = Id::NOUN;
    Error::new(ErrorKind::StaleHandle, format!("the {noun} was removed, or is another scene's"))
}

impl<Id: Handle, T> Slots<Id, T> {
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// Makes sure that so many inserts take no further memory.
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        let new = more.saturating_sub(self.free.len());
        // Doubling may ask for more than there is, where the exact amount can still be had.
        let grown = self.slots.try_reserve(new).or_else(|_| self.slots.try_reserve_exact(new));
        grown.and_then(|()| self.changed.try_reserve(more)).map_err(|_| {
            let (total, noun) = (self.slots.len() + new, Id::NOUN);
            let mib = (total * size_of::<Slot<Id, T>>()) >> 20;
            let message = format!("{total} {noun}s take {mib} MiB, which the system refuses");
            Error::new(ErrorKind::Limit, message)
        })
    }

    /// Has inserts into an empty table pass over these indices, until each is handed back.
    pub fn set_aside(&mut self, indices: &BTreeSet<u32>) -> Result<()> {
        assert!(self.slots.is_empty());
        let end = indices.last().map_or(0, |last| last + 1);
        self.reserve(end as usize)?;
        let vacant =
            |id| Slot { id, changed: false, reported: false, tag: 0, note: 0, value: None };
        self.slots.extend((0..end).map(|index| vacant(Id::new(index, 0))));
        self.free.extend((0..end).rev().filter(|index| !indices.contains(index)));
        Ok(())
    }

    /// The next insert takes this index, which was set aside.
    pub fn hand_back(&mut self, index: u32) {
        self.free.push(index);
    }

    pub fn insert(&mut self, value: T) -> Id {
        let index = self.free.pop().unwrap_or(self.slots.len() as u32);
        let id = Id::new(index, NEXT_GENERATION.fetch_add(1, Ordering::Relaxed));
        let fresh =
            Slot { id, changed: false, reported: false, tag: 0, note: 0, value: Some(value) };
        match self.slots.get_mut(id.slot()) {
            Some(slot) => *slot = Slot { changed: slot.changed, ..fresh },
            None => self.slots.push(fresh),
        }
        self.mark(id.slot());
        id
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<&T> {
        self.slots.get(id.slot()).filter(|slot| slot.id == id)?.value.as_ref()
    }

    #[inline]
    pub fn live(&self, id: Id) -> Result<&T> {
        self.get(id).ok_or_else(stale::<Id>)
    }

    /// For bookkeeping that a renderer need not hear of.
    pub fn get_mut_quietly(&mut self, id: Id) -> Result<&mut T> {
        let slot = self.slots.get_mut(id.slot()).filter(|slot| slot.id == id);
        slot.and_then(|slot| slot.value.as_mut()).ok_or_else(stale::<Id>)
    }

    /// The same, with a number that the slot keeps for the caller.
    #[inline]
    pub fn get_mut_with_note(&mut self, id: Id) -> Option<(&mut T, &mut u32)> {
        let slot = self.slots.get_mut(id.slot()).filter(|slot| slot.id == id)?;
        Some((slot.value.as_mut()?, &mut slot.note))
    }

    /// A small number that a live handle's slot keeps for the caller. It starts at 0.
    #[inline]
    pub fn tag(&self, id: Id) -> u8 {
        self.slots.get(id.slot()).filter(|slot| slot.id == id).map_or(0, |slot| slot.tag)
    }

    pub fn set_tag(&mut self, id: Id, tag: u8) {
        if let Some(slot) = self.slots.get_mut(id.slot()).filter(|slot| slot.id == id) {
            slot.tag = tag;
        }
    }

    /// Whether it is live, and [`Self::take_changes`] would not return it.
    pub fn is_unchanged(&self, id: Id) -> bool {
        self.get(id).is_some() && !self.slots[id.slot()].changed
    }

    pub fn edit(&mut self, id: Id) -> Result<&mut T> {
        self.live(id)?;
        self.mark(id.slot());
        self.get_mut_quietly(id)
    }

    pub fn remove(&mut self, id: Id) -> Result<T> {
        let slot = self.slots.get_mut(id.slot()).filter(|slot| slot.id == id);
        let slot = slot.ok_or_else(stale::<Id>)?;
        let value = slot.value.take().ok_or_else(stale::<Id>)?;
        if slot.reported {
            self.removed.push(id);
        }
        self.free.push(id.slot() as u32);
        Ok(value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &T)> {
        self.slots.iter().filter_map(|slot| Some((slot.id, slot.value.as_ref()?)))
    }

    fn mark(&mut self, index: usize) {
        if !std::mem::replace(&mut self.slots[index].changed, true) {
            self.changed.push(index as u32);
        }
    }

    pub fn mark_all(&mut self) {
        (0..self.slots.len()).for_each(|index| self.mark(index));
    }

    /// Starts over for a reader that holds `known`, whichever scene those came from.
    pub fn restart(&mut self, known: impl Iterator<Item = Id>) {
        self.removed = known.filter(|&id| self.get(id).is_none()).collect();
        self.mark_all();
    }

    pub fn has_changes(&self) -> bool {
        !(self.changed.is_empty() && self.removed.is_empty())
    }

    /// What [`Self::take_changes`] would return, each with whether it is live.
    pub fn pending(&self) -> impl Iterator<Item = (Id, bool)> {
        let slots = self.changed.iter().map(|&index| &self.slots[index as usize]);
        let live = slots.filter(|slot| slot.value.is_some()).map(|slot| (slot.id, true));
        self.removed.iter().map(|&id| (id, false)).chain(live)
    }

    /// Removed handles come first, because a live one may have taken over an index.
    pub fn take_changes(&mut self) -> Vec<Id> {
        let mut changes = std::mem::take(&mut self.removed);
        changes.reserve(self.changed.len());
        for index in self.changed.drain(..) {
            let slot = &mut self.slots[index as usize];
            slot.changed = false;
            slot.reported = true;
            if slot.value.is_some() {
                changes.push(slot.id);
            }
        }
        changes
    }
}
