//! Random hierarchies under random views.

use super::*;

const CHUNK: u32 = 256;
const MESHES: u32 = 3;
const MESH_PAGES: u32 = 63;
const PAGES: u32 = MESHES * MESH_PAGES;

struct Pool {
    residency: Residency,
    seed: u64,
    tick: u64,
}

impl Pool {
    /// Each mesh is a binary tree in which a page also depends on its parent's neighbour.
    fn new(seed: u64, budget: u32) -> Self {
        let mut pool = Self { residency: Residency::new(CHUNK), seed, tick: 0 };
        pool.residency.set_budget(budget);
        for mesh in 0..MESHES {
            let first = mesh * MESH_PAGES;
            let page = |number: u32| {
                let parents =
                    (number.saturating_sub(2) / 2..number.div_ceil(2)).map(|it| first + it);
                Page::new(8 + pool.random(25), number == 0, parents)
            };
            let pages = Vec::from_iter((0..MESH_PAGES).map(page));
            pool.residency.add(mesh, first, pages.into_iter());
        }
        let roots = pool.residency.plan_roots().unwrap();
        roots.into_iter().for_each(|root| pool.residency.arrive(root, 0));
        pool
    }

    fn random(&mut self, end: u32) -> u32 {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.seed >> 33) as u32 % end
    }

    fn view(&mut self, pages: u32) -> Vec<Need> {
        self.tick += 1;
        let mut needs = vec![Need::default(); PAGES as usize];
        for _ in 0..pages {
            needs[self.random(PAGES) as usize].camera = 1 + self.random(30);
        }
        needs
    }

    /// Returns how many pages were loaded.
    fn frame(&mut self, needs: &[Need], window: u64) -> usize {
        self.residency.note(0, self.tick, &mut needs.to_vec());
        self.residency.expire_before(self.tick.saturating_sub(window));
        let started = self.residency.plan(100);
        for &index in &started {
            assert!(!self.residency.has_parent(index, State::Loading), "out of order");
            self.residency.arrive(index, 0);
        }
        self.assert_sound();
        started.len()
    }

    fn settle(&mut self, needs: &[Need]) {
        let rests =
            (0..200).any(|_| self.frame(needs, 0) == 0 && self.residency.is_at_rest(self.tick));
        assert!(rests, "it goes on loading");
        self.residency.has_news = true;
        assert_eq!(self.frame(needs, 0), 0, "it rested too early");
    }

    fn is_resident(&self, index: u32) -> bool {
        self.residency.page(index).state == State::Resident
    }

    fn assert_sound(&self) {
        let mut places = Vec::new();
        for page in self.residency.pages.iter().filter(|page| page.state == State::Resident) {
            assert!(page.parents.iter().all(|&parent| self.is_resident(parent)), "a crack");
            assert_eq!(page.address / CHUNK, (page.place().end - 1) / CHUNK);
            places.push(page.place());
        }
        places.sort_by_key(|place| place.start);
        assert!(places.is_sorted_by(|a, b| a.end <= b.start), "pages overlap");
        assert!(places.last().unwrap().end <= self.residency.budget);
        let used: usize = places.iter().map(Range::len).sum();
        assert_eq!(used, self.residency.space.used() as usize);
    }
}

#[test]
fn any_flight_keeps_whole_surfaces_and_any_still_view_comes_to_rest() {
    for seed in 0..20 {
        let mut pool = Pool::new(seed, 300 + 40 * seed as u32);
        for _ in 0..30 {
            let needs = pool.view(10);
            pool.frame(&needs, 3);
        }
        let needs = pool.view(150);
        pool.settle(&needs);
        assert!(pool.residency.is_over_budget());
    }
}

#[test]
fn what_is_needed_replaces_what_was() {
    let mut pool = Pool::new(1, 1000);
    for _ in 0..30 {
        let needs = pool.view(2);
        pool.settle(&needs);
        assert!(
            (0..PAGES).all(|index| needs[index as usize].camera == 0 || pool.is_resident(index))
        );
        assert!(!pool.residency.is_over_budget());
    }
}

#[test]
fn a_full_pool_keeps_what_is_needed_most() {
    let mut pool = Pool::new(2, 600);
    let mut needs = pool.view(0);
    needs.iter_mut().for_each(|need| need.camera = 5);
    pool.settle(&needs);
    assert!(!pool.is_resident(PAGES - 1));
    needs[PAGES as usize - 1].shadows = 9;
    pool.settle(&needs);
    assert!(pool.is_resident(PAGES - 1));
}

#[test]
fn a_lost_page_takes_only_its_descendants_with_it() {
    let mut pool = Pool::new(3, 1 << 20);
    pool.residency.lose(30);
    pool.settle(&[]);
    assert_eq!(Vec::from_iter((0..PAGES).filter(|&index| !pool.is_resident(index))), [30, 61, 62]);
    assert!(!pool.residency.has_absent_pages());
}

#[test]
fn caches_hear_of_what_they_missed() {
    let mut pool = Pool::new(4, 1 << 20);
    let mut needs = pool.view(0);
    needs[40] = Need { camera: 0, shadows: 3, field: 3 };
    pool.residency.events = Events::default();
    pool.residency.note(0, 1, &mut needs.clone());
    pool.residency.expire_before(2);
    assert_eq!(pool.residency.events.redraws, [40]);
    assert!(std::mem::take(&mut pool.residency.field_is_stale));

    // A page can arrive before the news that it was missed.
    let started = pool.residency.plan(u32::MAX);
    started.into_iter().for_each(|index| pool.residency.arrive(index, 7));
    pool.residency.note(7, 2, &mut needs.clone());
    assert!(!pool.residency.field_is_stale);
    pool.residency.note(6, 2, &mut needs);
    assert!(pool.residency.field_is_stale);
}
