//! Materials of scenes that are not being drawn: one that has been left, and one that is to come.
//!
//! They keep their programs, and so their last good ones, for as long as their scene lives.

use std::collections::HashMap;
use std::sync::Arc;

use sastrugi_gpu::Device;
use sastrugi_graph::Graph;
use sastrugi_scene::{MaterialId, Scene, StreamingSettings, WeakScene};

use super::{Entry, MaterialLibrary};
use crate::Result;
use crate::core::programs::Programs;
use crate::world::materials::build::{Build, Candidate, Needs, compile_all};
use crate::world::materials::hooks::Recipe;
use crate::world::materials::params::SceneParams;
use crate::world::materials::textures::textures_of;

#[derive(Default)]
pub struct Standby {
    /// Their entries have no records.
    scenes: Vec<(WeakScene, HashMap<MaterialId, Entry>)>,
    /// In the frame of a switch, what the scene before had made of each source.
    inherited: HashMap<Arc<str>, Vec<(Recipe, Arc<Build>)>>,
}

impl Standby {
    pub(super) fn take(&mut self, id: MaterialId) -> Option<Entry> {
        self.scenes.iter_mut().find_map(|(_, entries)| entries.remove(&id))
    }

    /// An inherited build needs no analysis, which a frame that does not wait would go without.
    pub(super) fn candidate(&self, recipe: &Recipe) -> Candidate {
        let mut known = recipe.source().and_then(|it| self.inherited.get(it)).into_iter().flatten();
        match known.find(|(other, _)| other == recipe) {
            Some((_, build)) => Candidate::Compiling(build.clone()),
            None => Candidate::Waiting(recipe.clone()),
        }
    }

    fn entries_of(&mut self, scene: &WeakScene) -> &mut HashMap<MaterialId, Entry> {
        let at = self.scenes.iter().position(|(known, _)| known == scene).unwrap_or_else(|| {
            self.scenes.push((scene.clone(), HashMap::new()));
            self.scenes.len() - 1
        });
        &mut self.scenes[at].1
    }
}

impl MaterialLibrary {
    /// Puts all materials on standby, before the changes that lead to another scene are taken in.
    pub fn leave(&mut self, scene: &WeakScene) {
        self.records.textures.leave(scene);
        for mut entry in self.entries.iter_mut().filter_map(Option::take) {
            self.records.release(std::mem::take(&mut entry.record));
            let is_built = entry.candidate.is_none() && entry.error.is_none();
            if let Some(source) = entry.recipe.source().filter(|_| is_built) {
                let known = self.standby.inherited.entry(source.clone()).or_default();
                if known.iter().all(|(recipe, _)| *recipe != entry.recipe) {
                    known.push((entry.recipe.clone(), entry.running.clone()));
                }
            }
            self.standby.entries_of(scene).insert(entry.id, Entry { max_offset: 0.0, ..entry });
        }
        self.bins_are_stale = true;
    }

    /// A frame's part: frees what is no longer wanted, and uploads what the next scene has ready.
    pub(super) fn tend_standby(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        scene: &Scene,
    ) -> Result<()> {
        let drawn = scene.downgrade();
        self.standby.scenes.retain(|(other, _)| other.is_alive() && *other != drawn);
        self.standby.inherited.clear();
        self.records.textures.sweep_standby(&drawn);
        self.send_prepared(device, graph)
    }

    pub fn send_prepared(&mut self, device: &Arc<Device>, graph: &mut Graph) -> Result<()> {
        self.records.textures.send_prepared(device, graph)
    }

    /// Whether a scene that is not being drawn is over the budget for textures.
    pub fn will_stream(&self, scene: &Scene, settings: &StreamingSettings) -> bool {
        let textures = scene.materials().flat_map(|(_, material)| textures_of(material));
        self.records.textures.budget.foresee(settings, textures).1
    }

    /// Returns whether the textures of a scene that is not being drawn are on the device.
    pub fn prepare_textures(
        &mut self,
        programs: &Programs,
        scene: &Scene,
        settings: &StreamingSettings,
    ) -> bool {
        self.records.textures.prepare(&programs.workers, scene, settings)
    }

    /// Moves on the compilation of its materials, and returns whether that has ended.
    pub fn prepare(&mut self, programs: &Programs, scene: &Scene, needs: &Needs) -> bool {
        let mut scene_params = SceneParams::default();
        scene_params.update(scene.params());
        let entries = self.standby.entries_of(&scene.downgrade());
        entries.retain(|&id, _| scene.material(id).is_some());
        for (id, material) in scene.materials() {
            let entry = entries.entry(id).or_insert_with(|| Entry::new(id, material, &self.plain));
            let recipe = Recipe::of(material, &scene_params.members)
                .with_pages(scene.paged_material() == Some(id));
            if recipe != entry.recipe {
                (entry.candidate, entry.recipe) =
                    (Some(Candidate::Waiting(recipe.clone())), recipe);
            }
            let candidate = entry.candidate.as_mut();
            let result =
                candidate.and_then(|it| it.advance(programs, &mut self.interner, needs, false));
            result.into_iter().for_each(|result| entry.finish(scene, result));
        }
        let running = entries.values().map(|entry| &entry.running);
        compile_all(programs, running.chain(&self.plain), needs)
            && entries.values().all(|entry| entry.candidate.is_none())
    }
}
