//! Lets one renderer draw several scenes in turn, and several renderers one scene.

use crate::slots::{Handle, Slots};
use crate::{InstanceId, MaterialId, ModelId, Scene};

/// The handles that a reader of [`Scene::take_changes`] holds.
#[derive(Debug, Default)]
pub struct Mirror {
    revision: Option<u64>,
    models: Vec<Option<ModelId>>,
    materials: Vec<Option<MaterialId>>,
    instances: Vec<Option<InstanceId>>,
}

impl Mirror {
    /// Runs `read`, which takes the scene's changes, so that these lead from what the reader saw
    /// last to `scene`. `read` is told whether that was another scene.
    pub fn read<R>(&mut self, scene: &mut Scene, read: impl FnOnce(&mut Scene, bool) -> R) -> R {
        let switched = self.revision != Some(scene.revision);
        follow(&mut self.models, &mut scene.models, switched);
        follow(&mut self.materials, &mut scene.materials, switched);
        follow(&mut self.instances, &mut scene.instances, switched);
        let result = read(scene, switched);
        self.revision = Some(scene.revision);
        result
    }
}

fn follow<Id: Handle, T>(known: &mut Vec<Option<Id>>, slots: &mut Slots<Id, T>, switched: bool) {
    if switched {
        slots.restart(known.iter().flatten().copied());
    }
    for (id, live) in slots.pending() {
        if known.len() <= id.slot() {
            known.resize(id.slot() + 1, None);
        }
        known[id.slot()] = live.then_some(id);
    }
}
