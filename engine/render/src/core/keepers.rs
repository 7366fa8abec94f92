//! The scenes for whose sake something stays on the device while another scene is drawn.

use sastrugi_scene::WeakScene;

#[derive(Default)]
pub struct Keepers(Vec<WeakScene>);

impl Keepers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, scene: &WeakScene) -> bool {
        self.0.contains(scene)
    }

    /// One that has been dropped counts until it is removed, so that the next scene can take over.
    pub fn add(&mut self, scene: &WeakScene) {
        self.remove(scene);
        self.0.push(scene.clone());
    }

    /// Takes out this scene and those that have been dropped, and returns whether any is left.
    pub fn remove(&mut self, scene: &WeakScene) -> bool {
        self.0.retain(|other| other.is_alive() && other != scene);
        !self.is_empty()
    }
}
