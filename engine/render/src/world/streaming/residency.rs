//! Decides which pages are in the pool. It knows nothing of the device, files or threads.
//!
//! A page is only ever resident with its parents, so the resident pages of a mesh form a whole
//! surface. Time is counted in *ticks*, which pass when the view changes. Within a tick a page's
//! need can only rise, and a page gives way only to one that is needed more, so a still view comes
//! to rest however small the pool is.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use smallvec::SmallVec;

use super::space::Space;

/// How much more a page must be needed than one in use to take its place: half an octave of error.
const MARGIN: u32 = 2;
/// Shaders address the pool by 32-bit word.
pub const MAX_UNITS: u32 = 1 << 28;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    /// No mesh has this entry.
    #[default]
    Unused,
    Absent,
    /// It has its place in the pool, and is being decoded.
    Loading,
    Resident,
    /// It or one of its ancestors is damaged.
    Lost,
}

#[derive(Clone, Debug, Default)]
pub struct Page {
    pub state: State,
    /// Its mesh's index in the device's table, and its own in that mesh.
    pub mesh: u32,
    pub number: u32,
    pub units: u32,
    pub address: u32,
    is_root: bool,
    /// Its mesh is in a scene that is not being drawn. Such a page is never needed, nor a victim.
    pub is_standby: bool,
    /// All lie before it.
    parents: SmallVec<[u32; 4]>,
    /// How many pages that have a place name it as a parent.
    holders: u32,
    /// The last tick in which it was needed, and how much then.
    tick: u64,
    need: u32,
    /// Whether something that is cached was made without it.
    shadows_wait: bool,
    field_waits: bool,
    arrived_in_frame: u64,
}

impl Page {
    pub fn new(units: u32, is_root: bool, parents: impl Iterator<Item = u32>) -> Self {
        Self { state: State::Absent, units, is_root, parents: parents.collect(), ..Self::default() }
    }

    fn place(&self) -> Range<u32> {
        self.address..self.address + self.units
    }
}

/// How much one frame needed a page; 0 for not at all.
#[derive(Clone, Copy, Default)]
pub struct Need {
    pub camera: u32,
    pub shadows: u32,
    pub field: u32,
}

/// Pages that are no longer needed go first, the longest unused first; then the least needed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Stale { tick: u64 },
    Live { need: u32 },
}

/// What others must follow.
#[derive(Default)]
pub struct Events {
    /// Each page that has left, and where it was.
    pub evicted: Vec<(u32, u32)>,
    /// Pages around which cached shadows are wrong.
    pub redraws: Vec<u32>,
}

pub struct Residency {
    /// By their entries in the page table.
    pages: Vec<Page>,
    space: Space,
    budget: u32,
    /// The units of all pages but those on standby.
    total: u64,
    /// The units of those, and of the ones among them that have a place.
    standby_total: u64,
    standby_placed: u32,
    new_roots: Vec<u32>,
    /// The number in its mesh and the entry of each absent page: the order that fills spare room.
    absent: BTreeSet<(u32, u32)>,
    /// The absent pages that are needed.
    wanted: BTreeSet<u32>,
    /// Needs from earlier ticks no longer count.
    live_from: u64,
    may_fill: bool,
    /// Whether planning again could load anything.
    has_news: bool,
    /// Whether a needed page found no room.
    is_starved: bool,
    /// Whether a page has come that the distance field was made without.
    pub field_is_stale: bool,
    pub events: Events,
}

impl Residency {
    pub fn new(chunk_units: u32) -> Self {
        Self {
            pages: Vec::new(),
            space: Space::new(chunk_units),
            budget: 0,
            total: 0,
            standby_total: 0,
            standby_placed: 0,
            new_roots: Vec::new(),
            absent: BTreeSet::new(),
            wanted: BTreeSet::new(),
            live_from: 1,
            may_fill: false,
            has_news: false,
            is_starved: false,
            field_is_stale: false,
            events: Events::default(),
        }
    }

    pub fn page(&self, index: u32) -> &Page {
        &self.pages[index as usize]
    }

    pub fn space(&self) -> &Space {
        &self.space
    }

    pub fn total_units(&self) -> u64 {
        self.total
    }

    pub fn standby_units(&self) -> u64 {
        self.standby_total
    }

    /// The units that have a place, apart from those on standby.
    pub fn placed_units(&self) -> u32 {
        self.space.used() - self.standby_placed
    }

    /// Whether a page has found no room.
    pub fn is_full(&self) -> bool {
        !self.may_fill && self.has_absent_pages()
    }

    pub fn has_absent_pages(&self) -> bool {
        !self.absent.is_empty()
    }

    pub fn is_over_budget(&self) -> bool {
        self.is_starved || self.space.used() > self.budget
    }

    /// Whether nothing more would be loaded if the view stayed as it was in `tick`.
    pub fn is_at_rest(&self, tick: u64) -> bool {
        !self.has_news && (self.wanted.is_empty() || self.live_from == tick)
    }

    pub fn set_budget(&mut self, units: u32) {
        self.budget = units.min(MAX_UNITS);
        (self.may_fill, self.has_news) = (true, true);
    }

    /// Gives a mesh's pages the entries from `first` on.
    pub fn add(&mut self, mesh: u32, first: u32, pages: impl Iterator<Item = Page>) {
        for (number, page) in (0..).zip(pages) {
            self.total += u64::from(page.units);
            self.new_roots.extend(page.is_root.then_some(first + number));
            self.absent.insert((number, first + number));
            *crate::core::table::entry(&mut self.pages, first + number) =
                Page { mesh, number, ..page };
        }
        (self.may_fill, self.has_news) = (true, true);
    }

    /// Puts all pages of a mesh on standby, or takes them off it. They keep their places.
    pub fn set_standby(&mut self, entries: Range<u32>, is_standby: bool) {
        self.new_roots.retain(|index| !entries.contains(index));
        for index in entries {
            let page = &mut self.pages[index as usize];
            (page.is_standby, page.shadows_wait, page.field_waits) = (is_standby, false, false);
            let has_place = matches!(page.state, State::Loading | State::Resident);
            let (units, placed) = (u64::from(page.units), page.units * u32::from(has_place));
            if is_standby {
                self.total -= units;
                self.standby_total += units;
                self.standby_placed += placed;
                self.absent.remove(&(page.number, index));
                self.wanted.remove(&index);
                continue;
            }
            self.total += units;
            self.standby_total -= units;
            self.standby_placed -= placed;
            if page.state == State::Absent {
                self.new_roots.extend(page.is_root.then_some(index));
                self.absent.insert((page.number, index));
            }
        }
        (self.may_fill, self.has_news) = (self.may_fill || !is_standby, true);
    }

    /// Finds a free place below `end` for a page on standby that could be loaded next.
    pub fn admit_standby(&mut self, index: u32, end: u32) -> bool {
        let is_due = self.page(index).state == State::Absent
            && !self.has_parent(index, State::Absent)
            && self.can_arrive(index);
        let address = is_due.then(|| self.space.place(self.page(index).units, end)).flatten();
        address.inspect(|&address| self.occupy(index, address)).is_some()
    }

    /// Takes out all pages of a mesh that is not on standby.
    pub fn remove(&mut self, entries: Range<u32>) {
        self.new_roots.retain(|index| !entries.contains(index));
        for index in entries {
            let page = std::mem::take(&mut self.pages[index as usize]);
            if matches!(page.state, State::Loading | State::Resident) {
                self.space.give(page.place());
            }
            self.total -= u64::from(page.units);
            self.absent.remove(&(page.number, index));
            self.wanted.remove(&index);
        }
        (self.may_fill, self.has_news) = (true, true);
    }

    /// Empties the pool, without events. No page may be on standby.
    pub fn clear(&mut self) {
        self.space = self.space.emptied();
        for index in 0..self.pages.len() as u32 {
            let page = &mut self.pages[index as usize];
            page.holders = 0;
            if matches!(page.state, State::Loading | State::Resident) {
                self.new_roots.extend(page.is_root.then_some(index));
                self.mark_absent(index);
            }
        }
        self.new_roots.sort_unstable();
        (self.may_fill, self.has_news, self.field_is_stale) = (true, true, true);
    }

    /// Takes in a frame's needs, by entry. A page's parents are needed as much as it is.
    pub fn note(&mut self, frame: u64, tick: u64, needs: &mut [Need]) {
        for index in (0..needs.len().min(self.pages.len())).rev() {
            let (Need { camera, shadows, field }, page) = (needs[index], &mut self.pages[index]);
            let need = camera.max(shadows).max(field);
            if need == 0 || page.is_standby || matches!(page.state, State::Unused | State::Lost) {
                continue;
            }
            for &parent in &page.parents {
                let parent = &mut needs[parent as usize];
                parent.camera = parent.camera.max(need);
            }
            let has_risen = (tick, need) > (page.tick, page.need);
            if has_risen {
                (page.tick, page.need) = (tick, need);
            }
            if page.state == State::Resident {
                self.field_is_stale |= field > 0 && page.arrived_in_frame > frame;
                continue;
            }
            page.shadows_wait |= shadows > 0;
            page.field_waits |= field > 0;
            if page.state == State::Absent {
                self.has_news |= self.wanted.insert(index as u32) || has_risen;
            }
        }
    }

    /// Forgets the needs of ticks before this one. Caches that still wait must ask again.
    pub fn expire_before(&mut self, tick: u64) {
        let is_later = tick > self.live_from;
        self.live_from = self.live_from.max(tick);
        self.has_news |= is_later && !self.wanted.is_empty();
        self.wanted.retain(|&index| {
            let page = &mut self.pages[index as usize];
            let is_live = page.tick >= self.live_from;
            if !is_live {
                self.events.redraws.extend(std::mem::take(&mut page.shadows_wait).then_some(index));
                self.field_is_stale |= std::mem::take(&mut page.field_waits);
            }
            is_live
        });
    }

    /// Finds room for the roots of new meshes, beyond the budget if need be. `None` if even that fails.
    pub fn plan_roots(&mut self) -> Option<Vec<u32>> {
        let (roots, mut victims) = (std::mem::take(&mut self.new_roots), None);
        for &index in &roots {
            if !self.admit(index, Some(u32::MAX), &mut victims) {
                let address = self.space.place(self.page(index).units, MAX_UNITS)?;
                self.occupy(index, address);
            }
        }
        Some(roots)
    }

    /// Finds room for about so many units: the pages most needed, and then coarse ones while there
    /// is room to spare. Returns them, each after its parents.
    pub fn plan(&mut self, units: u32) -> Vec<u32> {
        let (mut started, mut room) = (Vec::new(), units);
        if room == 0 || !std::mem::take(&mut self.has_news) {
            return started;
        }
        let mut wanted = Vec::from_iter(self.wanted.iter().copied());
        wanted.sort_by_key(|&index| Reverse(self.page(index).need));
        let (mut wanted, mut victims) = (wanted.into_iter(), None);
        self.is_starved = false;
        while room > 0 {
            let spare = || self.absent.first().filter(|_| self.may_fill).map(|&(_, at)| (at, None));
            let next = wanted.next().map(|index| (index, Some(self.page(index).need)));
            let Some((index, need)) = next.or_else(spare) else { return started };
            if self.has_parent(index, State::Lost) {
                self.lose(index);
            } else if self.has_parent(index, State::Absent) {
                // That parent has its own turn, and its arrival is news.
                self.may_fill &= need.is_some();
            } else if self.admit(index, need, &mut victims) {
                room = room.saturating_sub(self.page(index).units);
                started.push(index);
            } else {
                (self.may_fill, self.is_starved) = (false, need.is_some());
                return started;
            }
        }
        self.has_news = true;
        started
    }

    /// Whether a page that has been decoded may be shown.
    pub fn can_arrive(&self, index: u32) -> bool {
        !self.has_parent(index, State::Lost)
    }

    /// Pages arrive in the order in which they were planned.
    pub fn arrive(&mut self, index: u32, frame: u64) {
        let page = &mut self.pages[index as usize];
        (page.state, page.arrived_in_frame, page.shadows_wait) = (State::Resident, frame, false);
        self.field_is_stale |= std::mem::take(&mut page.field_waits);
        self.events.redraws.extend((!page.is_standby).then_some(index));
        self.has_news |= !self.wanted.is_empty();
    }

    /// Gives up a page that is absent or loading.
    pub fn lose(&mut self, index: u32) {
        if self.page(index).state == State::Loading {
            self.vacate(index);
            self.has_news = true;
        }
        self.set_state(index, State::Lost);
    }

    fn has_parent(&self, index: u32, state: State) -> bool {
        self.page(index).parents.iter().any(|&parent| self.page(parent).state == state)
    }

    fn rank(&self, index: u32) -> Rank {
        let Page { tick, need, .. } = *self.page(index);
        if tick >= self.live_from { Rank::Live { need } } else { Rank::Stale { tick } }
    }

    /// The pages that could give way, the first to go last. Among equals, children go before parents.
    fn list_victims(&self) -> Vec<u32> {
        let can_go = |&index: &u32| {
            let page = self.page(index);
            page.state == State::Resident && !page.is_root && !page.is_standby
        };
        let mut victims = Vec::from_iter((0..self.pages.len() as u32).filter(can_go));
        victims.sort_by_cached_key(|&index| (Reverse(self.rank(index)), self.page(index).number));
        victims
    }

    /// Finds a page a place within the budget. With a `need`, pages that are needed less may have to
    /// go, but only those that are in its way, and none unless it then fits.
    fn admit(&mut self, index: u32, need: Option<u32>, victims: &mut Option<Vec<u32>>) -> bool {
        let (units, mut vacated) = (self.page(index).units, Vec::new());
        self.hold_parents(index, 1);
        let mut address = self.space.place(units, self.budget);
        if let Some(need) = need.filter(|_| address.is_none()) {
            let beaten = Rank::Live { need: need.saturating_sub(MARGIN) };
            let victims = victims.get_or_insert_with(|| self.list_victims());
            while victims.pop_if(|last| self.page(*last).state != State::Resident).is_some() {}
            for &victim in victims.iter().rev() {
                if address.is_some() || self.rank(victim) > beaten {
                    break;
                }
                if self.page(victim).state == State::Resident && self.page(victim).holders == 0 {
                    self.vacate(victim);
                    self.pages[victim as usize].state = State::Absent;
                    vacated.push(victim);
                    address = self.space.place(units, self.budget);
                }
            }
        }
        self.hold_parents(index, -1);
        for victim in vacated.into_iter().rev() {
            self.restore_or_evict(victim, address.is_some());
        }
        address.inspect(|&address| self.occupy(index, address)).is_some()
    }

    fn restore_or_evict(&mut self, index: u32, was_of_use: bool) {
        let place = self.page(index).place();
        let fits = !was_of_use || self.space.used() + place.len() as u32 <= self.budget;
        if fits && !self.has_parent(index, State::Absent) && self.space.take(place.clone()) {
            self.pages[index as usize].state = State::Resident;
            return self.hold_parents(index, 1);
        }
        self.events.evicted.push((index, place.start));
        // Shadows may keep the detail of what is out of sight, but must match what the camera sees.
        let is_live = self.mark_absent(index);
        self.events.redraws.extend(is_live.then_some(index));
    }

    /// Returns whether it is needed.
    fn mark_absent(&mut self, index: u32) -> bool {
        let page = &mut self.pages[index as usize];
        page.state = State::Absent;
        self.absent.insert((page.number, index));
        let is_live = page.tick >= self.live_from;
        self.wanted.extend(is_live.then_some(index));
        is_live
    }

    fn occupy(&mut self, index: u32, address: u32) {
        let page = &mut self.pages[index as usize];
        page.address = address;
        self.standby_placed += page.units * u32::from(page.is_standby);
        self.hold_parents(index, 1);
        self.set_state(index, State::Loading);
    }

    fn vacate(&mut self, index: u32) {
        let page = &self.pages[index as usize];
        self.standby_placed -= page.units * u32::from(page.is_standby);
        self.space.give(page.place());
        self.hold_parents(index, -1);
    }

    /// To a state other than absent.
    fn set_state(&mut self, index: u32, state: State) {
        let page = &mut self.pages[index as usize];
        page.state = state;
        self.absent.remove(&(page.number, index));
        self.wanted.remove(&index);
    }

    fn hold_parents(&mut self, index: u32, change: i32) {
        let (earlier, rest) = self.pages.split_at_mut(index as usize);
        for &parent in &rest[0].parents {
            let holders = &mut earlier[parent as usize].holders;
            *holders = holders.wrapping_add_signed(change);
        }
    }
}

#[cfg(test)]
#[path = "residency_tests.rs"]
mod tests;
