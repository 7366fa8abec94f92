//! Lets one renderer draw several scenes in turn, and several renderers one scene.

use std::sync::{Arc, Weak};

use crate::slots::{Handle, Slots};
use crate::{InstanceId, MaterialId, ModelId, Scene};

/// Tells one scene from all others, and whether it has been dropped. The default names none.
#[derive(Clone, Debug, Default)]
pub struct WeakScene(Weak<()>);

impl WeakScene {
    /// Whether the scene still exists.
    pub fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl PartialEq for WeakScene {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

impl Scene {
    /// A name for it that does not keep it alive.
    pub fn downgrade(&self) -> WeakScene {
        WeakScene(Arc::downgrade(&self.life))
    }
}

/// The handles that a reader of [`Scene::take_changes`] holds.
#[derive(Debug, Default)]
pub struct Mirror {
    revision: Option<u64>,
    models: Known<ModelId>,
    materials: Known<MaterialId>,
    instances: Known<InstanceId>,
}

impl Mirror {
    /// Runs `read`, which may take the scene's changes once, so that these lead from what the reader
    /// saw last to `scene`. `read` is told whether that was another scene.
    pub fn read<R>(&mut self, scene: &mut Scene, read: impl FnOnce(&mut Scene, bool) -> R) -> R {
        let switched = self.revision != Some(scene.revision);
        if switched {
            // The changes are about to be rewritten for this reader, so they serve no other.
            scene.revision = crate::scene::next_revision();
        }
        let before = scene.revision;
        let models = self.models.prepare(&mut scene.models, switched);
        let materials = self.materials.prepare(&mut scene.materials, switched);
        let instances = self.instances.prepare(&mut scene.instances, switched);
        let result = read(scene, switched);
        if scene.revision != before {
            self.revision = Some(scene.revision);
            self.models.learn(models);
            self.materials.learn(materials);
            self.instances.learn(instances);
        }
        result
    }
}

/// By index.
#[derive(Debug)]
struct Known<Id>(Vec<Option<Id>>);

impl<Id> Default for Known<Id> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Id: Handle> Known<Id> {
    fn prepare<T>(&self, slots: &mut Slots<Id, T>, switched: bool) -> Vec<(Id, bool)> {
        if switched {
            slots.restart(self.0.iter().flatten().copied());
        }
        slots.pending().collect()
    }

    fn learn(&mut self, changes: Vec<(Id, bool)>) {
        for (id, live) in changes {
            if self.0.len() <= id.slot() {
                self.0.resize(id.slot() + 1, None);
            }
            self.0[id.slot()] = live.then_some(id);
        }
    }
}
