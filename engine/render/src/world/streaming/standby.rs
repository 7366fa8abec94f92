//! Models of scenes that are not being drawn: one that has been left, and one that is to come.
//!
//! They stay for as long as their scene lives, but only while the budget has room for all of their
//! pages beside all of the drawn scene's. So they never compete with it.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;

use sastrugi_geometry::CookedModel;
use sastrugi_gpu::Device;
use sastrugi_graph::Graph;
use sastrugi_scene::{ModelId, Scene, SceneModel, WeakScene};

use super::loading::{LIVE, Load};
use super::pages::UNIT_BYTES;
use super::residency::MAX_UNITS;
use super::{GeometryPool, ResidentModel, totals_of};
use crate::Result;

/// The most that is being decoded for the next scene, and so the most that a frame uploads of it.
const MAX_LOADING_UNITS: u32 = ((8 << 20) / UNIT_BYTES) as u32;

/// A model's [`CookedModel::twin_key`], and a number that rises with the time at which it came.
type Place = (u64, u64);

fn places_of_twins(model: &CookedModel) -> RangeInclusive<Place> {
    let key = model.twin_key();
    (key, 0)..=(key, u64::MAX)
}

#[derive(Default)]
pub struct Standby {
    models: BTreeMap<Place, ResidentModel>,
    arrivals: u64,
    loads: VecDeque<Load>,
    /// The scene that is being made ready, and those of its models that have been seen to.
    next: (WeakScene, HashSet<ModelId>),
}

impl GeometryPool {
    /// Puts all models on standby, before the changes that lead to another scene are taken in.
    pub fn leave(&mut self, scene: &WeakScene) {
        for mut model in Vec::from_iter(self.models.iter_mut().filter_map(Option::take)) {
            model.keepers.add(scene);
            self.park(model);
        }
        self.standby.loads.append(&mut self.loads);
        self.standby.next = Default::default();
    }

    fn park(&mut self, model: ResidentModel) {
        self.set_standby(&model, true);
        self.standby.arrivals += 1;
        self.standby.models.insert((model.cooked.twin_key(), self.standby.arrivals), model);
    }

    fn set_standby(&mut self, model: &ResidentModel, is_standby: bool) {
        for index in model.mesh_range.clone() {
            let mesh = self.resident[index as usize].as_mut().expect(LIVE);
            mesh.is_standby = is_standby;
            self.residency.set_standby(mesh.pages.clone(), is_standby);
            if is_standby {
                self.dirty.remove(&index);
            }
        }
    }

    /// Takes a model off standby, and returns it with the loads that were under way for it.
    fn unpark(&mut self, place: Place) -> (ResidentModel, VecDeque<Load>) {
        let model = self.standby.models.remove(&place).expect("it was just found there");
        self.set_standby(&model, false);
        let is_its = |load: &Load| model.mesh_range.contains(&self.residency.page(load.page).mesh);
        let (loads, others) = std::mem::take(&mut self.standby.loads).into_iter().partition(is_its);
        self.standby.loads = others;
        (model, loads)
    }

    /// A twin of `model` from standby, made to serve in its place.
    pub(super) fn take_over(&mut self, id: ModelId, model: &SceneModel) -> Option<ResidentModel> {
        if self.standby.models.is_empty() {
            return None;
        }
        // Another copy of a damaged file may be whole.
        let is_fit = |twin: &ResidentModel| {
            self.damage.range(twin.mesh_range.clone()).next().is_none()
                && twin.cooked.is_twin_of(&model.cooked)
        };
        let twins = || self.standby.models.range(places_of_twins(&model.cooked));
        let own = twins().filter(|(_, twin)| twin.id == id);
        let (&place, _) = own.chain(twins()).find(|(_, twin)| is_fit(twin))?;
        let (twin, loads) = self.unpark(place);
        loads.into_iter().for_each(|load| self.install(load.page, load.task.wait()));
        self.bind(&twin, model);
        Some(ResidentModel {
            id,
            cooked: model.cooked.clone(),
            materials: model.materials.clone(),
            totals: totals_of(&model.cooked),
            ..twin
        })
    }

    /// Frees the models that `must_go` chooses, which sees the oldest first.
    pub(super) fn drop_standby(&mut self, must_go: impl Fn(&Self, &ResidentModel) -> bool) {
        let mut places = Vec::from_iter(self.standby.models.keys().copied());
        places.sort_unstable_by_key(|&(_, arrival)| arrival);
        for place in places {
            if must_go(self, &self.standby.models[&place]) {
                let (model, _) = self.unpark(place);
                self.free(model);
            }
        }
    }

    /// Where standby must end. One more chunk would have every program compiled again.
    fn standby_end(&self) -> u32 {
        let bytes = self.budget.min(self.chunk_bytes * u64::from(self.chunk_count()));
        (bytes / UNIT_BYTES).min(MAX_UNITS.into()) as u32
    }

    fn has_room_for(&self, units: u64) -> bool {
        self.residency.total_units() + self.residency.standby_units() + units
            <= self.standby_end().into()
    }

    /// Frees what no other scene than `drawn` wants, and what is in its way.
    pub(super) fn sweep_standby(&mut self, drawn: &WeakScene) {
        let mut are_all_wanted = true;
        for model in self.standby.models.values_mut() {
            are_all_wanted &= model.keepers.remove(drawn);
        }
        if !are_all_wanted {
            self.drop_standby(|_, model| model.keepers.is_empty());
        }
        // Gaps can leave a page without a place although all would fit.
        let is_full = self.residency.is_full();
        if is_full || !self.has_room_for(0) {
            self.drop_standby(|pool, _| is_full || !pool.has_room_for(0));
        }
    }

    pub(super) fn take_in_standby(&mut self) {
        let is_decoded = |load: &mut Load| load.task.poll(false).is_some();
        while let Some(load) = self.standby.loads.pop_front_if(is_decoded) {
            self.install(load.page, load.task.wait());
        }
    }

    /// Moves on the loading of a scene that is not being drawn, without waiting. Returns whether all
    /// that has room has been decoded.
    pub fn prepare(&mut self, scene: &Scene, budget: u64) -> Result<bool> {
        self.set_budget(budget);
        self.claim(scene)?;
        let was_idle = self.standby.loads.is_empty();
        self.take_in_standby();

        let (next, end) = (scene.downgrade(), self.standby_end());
        let kept = self.standby.models.values().filter(|model| model.keepers.contains(&next));
        let meshes = kept.flat_map(|model| model.mesh_range.clone());
        let entries =
            |index: u32| self.resident[index as usize].as_ref().expect(LIVE).pages.clone();
        let units = |load: &Load| self.residency.page(load.page).units;
        let mut loading: u32 = self.standby.loads.iter().map(units).sum();
        for page in Vec::from_iter(meshes.map(entries)).into_iter().flatten() {
            if loading >= MAX_LOADING_UNITS {
                break;
            } else if self.residency.admit_standby(page, end) {
                loading += self.residency.page(page).units;
                let load = self.start(page);
                self.standby.loads.push_back(load);
            }
        }
        self.reserve_pool();
        Ok(was_idle && self.standby.loads.is_empty())
    }

    /// Adds the passes that upload what [`Self::prepare`] has decoded, if no frame is to.
    pub fn send_prepared(&mut self, device: &Arc<Device>, graph: &mut Graph) -> Result<()> {
        self.store.flush(device, graph).map(drop)
    }

    /// Finds each of a scene's models a twin of its own, drawn or on standby, or else makes one.
    fn claim(&mut self, scene: &Scene) -> Result<()> {
        let next = scene.downgrade();
        let is_new = self.standby.next.0 != next;
        if is_new {
            self.standby.next = (next.clone(), HashSet::new());
        }
        let seen = &mut self.standby.next.1;
        let mut missing = Vec::from_iter(scene.models().filter(|&(id, _)| seen.insert(id)));
        if missing.is_empty() {
            return Ok(());
        }
        let mut unclaimed = HashMap::<_, Vec<_>>::new();
        for model in self.standby.models.values_mut().chain(self.models.iter_mut().flatten()) {
            if is_new {
                model.keepers.remove(&next);
            }
            if !model.keepers.contains(&next) {
                unclaimed.entry(model.cooked.twin_key()).or_default().push(model);
            }
        }
        missing.retain(|(_, model)| {
            let twins = unclaimed.entry(model.cooked.twin_key()).or_default();
            let found = twins.iter().rposition(|twin| twin.cooked.is_twin_of(&model.cooked));
            found.map(|at| twins.swap_remove(at).keepers.add(&next)).is_none()
        });

        let units_of = |model: &SceneModel| {
            let pages = model.cooked.meshes.iter().flat_map(|mesh| &mesh.page_bytes);
            pages.map(|&bytes| u64::from(bytes) / UNIT_BYTES).sum()
        };
        let all: u64 = missing.iter().map(|(_, model)| units_of(model)).sum();
        self.drop_standby(|pool, model| !pool.has_room_for(all) && !model.keepers.contains(&next));
        for (id, model) in missing {
            if self.has_room_for(units_of(model)) {
                let mut made = self.create(id, model)?;
                made.keepers.add(&next);
                self.park(made);
            }
        }
        Ok(())
    }
}
