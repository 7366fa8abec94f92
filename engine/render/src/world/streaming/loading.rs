//! Carries out what `residency` plans: decodes pages on worker threads, and puts them in the pool.

use glam::Vec3;
use sastrugi_geometry::PageError;
use sastrugi_geometry::cluster::{Cluster, NO_PAGE};
use sastrugi_graph::{FinishedFrame, Graph};

use super::pages::{MaterialRuns, UNIT_BYTES};
use super::residency::{Events, Page};
use super::{GeometryBuffers, GeometryPool, ResidentMesh};
use crate::core::input::FrameInput;
use crate::core::workers::{Task, Workers};
use crate::world::layout::MATERIAL_MASK;
use crate::{Error, Result};

/// The most that is being decoded at once. It bounds the host's memory, and a frame's upload.
const MAX_LOADING_BYTES: u64 = 16 << 20;
/// While pages keep coming, the distance field is made again only this often.
const FRAMES_PER_FIELD: u64 = 16;

type Decoded = Result<(Vec<Cluster>, MaterialRuns), PageError>;

pub struct Load {
    pub page: u32,
    pub task: Task<Decoded>,
}

/// A box in a mesh's grid.
#[derive(Clone, Copy)]
pub struct Region {
    pub min: Vec3,
    pub max: Vec3,
}

impl Region {
    pub const EMPTY: Self = Self { min: Vec3::MAX, max: Vec3::MIN };

    pub fn include(&mut self, center: Vec3, extent: Vec3) {
        self.join(Self { min: center - extent, max: center + extent });
    }

    fn join(&mut self, other: Self) {
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
    }
}

impl GeometryPool {
    /// Takes in the pages that are ready, and starts on those that earlier frames asked for.
    pub fn stream(&mut self, input: &FrameInput, scene_changed: bool) -> Result<()> {
        self.loaded_bytes = 0;
        let live_from = self.needs.ticks.advance(input, scene_changed);
        self.residency.expire_before(live_from);
        self.take_in(input.wait_for_streaming);
        self.take_in_standby();
        let roots = self.residency.plan_roots();
        self.load_now(&roots.ok_or_else(|| Error::OutOfMemory("the geometry pool".into()))?);
        if input.wait_for_streaming {
            while let pages @ [_, ..] = &self.residency.plan(self.room_to_load())[..] {
                self.load_now(pages);
            }
        } else {
            for page in self.residency.plan(self.room_to_load()) {
                let load = self.start(page);
                self.loads.push_back(load);
            }
        }
        self.follow_events();
        self.reserve_pool();

        let is_due =
            self.loads.is_empty() || self.needs.ticks.frame >= self.field_frame + FRAMES_PER_FIELD;
        if is_due && std::mem::take(&mut self.residency.field_is_stale) {
            (self.field_frame, self.changed_frame) =
                (self.needs.ticks.frame, self.needs.ticks.frame);
        }
        Ok(())
    }

    pub(super) fn reserve_pool(&mut self) {
        let units = self.residency.total_units() + self.residency.standby_units();
        self.store.reserve(self.budget, units, self.residency.space().end());
    }

    /// To be called after the frame's last pass that culls.
    pub fn read_needs(&mut self, graph: &mut Graph, buffers: &GeometryBuffers) {
        self.needs.read_back(graph, &buffers.needs);
    }

    /// Takes in a finished frame's needs, and returns whether streaming will leave its picture as it is.
    pub fn finished(&mut self, frame: &mut FinishedFrame) -> bool {
        let number = self.needs.finished(frame, &mut self.residency);
        let is_current = |number| {
            self.changed_frame <= number && self.residency.is_at_rest(self.needs.ticks.tick)
        };
        let is_waiting = self.needs.ticks.is_behind() && self.residency.is_over_budget();
        number.is_none_or(is_current)
            && self.loads.is_empty()
            && !self.residency.field_is_stale
            && !is_waiting
    }

    fn room_to_load(&self) -> u32 {
        let loading: u32 = self.loads.iter().map(|load| self.residency.page(load.page).units).sum();
        // Places are taken when loading starts, so a small pool must not give up too many at once.
        ((MAX_LOADING_BYTES.min(self.budget / 4) / UNIT_BYTES) as u32).saturating_sub(loading)
    }

    /// On the pool's own threads, because rayon's may be busy cooking.
    pub(super) fn start(&mut self, page: u32) -> Load {
        let &Page { mesh, number, .. } = self.residency.page(page);
        let decoder = self.resident[mesh as usize].as_ref().expect(LIVE).decoder.clone();
        let workers = self.workers.get_or_insert_with(Workers::new);
        Load { page, task: workers.start(move || decoder.decode(number)) }
    }

    /// In order, because a page may follow its parent closely.
    fn take_in(&mut self, wait: bool) {
        while let Some(load) = self.loads.pop_front_if(|load| load.task.poll(wait).is_some()) {
            self.install(load.page, load.task.wait());
        }
    }

    fn load_now(&mut self, pages: &[u32]) {
        // What was evicted must be forgotten before its place is written again.
        self.follow_events();
        let loads = Vec::from_iter(pages.iter().map(|&page| self.start(page)));
        // The workers start from the front, so this thread helps from the back.
        loads.iter().rev().for_each(|load| _ = load.task.wait());
        loads.into_iter().for_each(|load| self.install(load.page, load.task.wait()));
    }

    pub(super) fn install(&mut self, index: u32, decoded: &Decoded) {
        let page = self.residency.page(index);
        let mesh = self.resident[page.mesh as usize].as_mut().expect(LIVE);
        let (units, runs) = match decoded {
            Ok(decoded) if self.residency.can_arrive(index) => decoded,
            Ok(_) => return self.residency.lose(index),
            Err(error) => {
                let name = mesh.decoder.cooked().name.escape_debug();
                let message = || format!("mesh `{name}`: {error}; it is drawn coarser there");
                self.damage.entry(page.mesh).or_insert_with(message);
                return self.residency.lose(index);
            }
        };
        for cluster in &units[..mesh.decoder.cooked().page_clusters(page.number) as usize] {
            mesh.materials.insert(cluster.material & MATERIAL_MASK);
            if cluster.finer_page != NO_PAGE {
                let finer = (cluster.finer_page - mesh.pages.start) as usize;
                mesh.regions[finer].include(cluster.center, cluster.extent);
            }
        }
        mesh.addresses[page.number as usize] = page.address;
        mesh.material_runs[page.number as usize].clone_from(runs);
        self.store.write(page.address, units);
        self.loaded_bytes += if page.is_standby { 0 } else { units.len() as u64 * UNIT_BYTES };
        self.residency.arrive(index, self.needs.ticks.frame);
    }

    fn follow_events(&mut self) {
        let Events { evicted, redraws } = std::mem::take(&mut self.residency.events);
        for (index, address) in evicted {
            self.store.cancel_write(address);
            let (mesh, number) = self.touch(index);
            mesh.addresses[number] = NO_PAGE;
        }
        for index in redraws {
            let (mesh, number) = self.touch(index);
            mesh.streamed.get_or_insert(Region::EMPTY).join(mesh.regions[number]);
        }
    }

    /// Notes that a page's mesh changes in this frame, and returns it with the page's number in it.
    fn touch(&mut self, index: u32) -> (&mut ResidentMesh, usize) {
        let page = self.residency.page(index);
        self.dirty.insert(page.mesh);
        self.changed_frame = self.needs.ticks.frame;
        (self.resident[page.mesh as usize].as_mut().expect(LIVE), page.number as usize)
    }
}

pub(super) const LIVE: &str = "a page in use has a mesh";
