//! Notices whether anything that all views share has changed since the last frame.

use std::collections::BTreeMap;

use sastrugi_scene::{Light, Param, Scene, Sky, Sun, Texture, Wind};

/// How far the renderer has come with loading and compiling, which changes a still scene's picture.
#[derive(Clone, Copy, PartialEq)]
pub struct Progress {
    pub is_compiling: bool,
    pub geometry_revision: u64,
    pub texture_bytes: [u64; 2],
    pub texture_writes: u64,
}

/// All that a picture depends on, apart from its view and the scene's own list of changes.
#[derive(PartialEq)]
struct Snapshot {
    time: f64,
    progress: Progress,
    sun: Sun,
    sky: Sky,
    wind: Wind,
    lights: Vec<Light>,
    params: BTreeMap<String, Param>,
    /// Of the ground, the fog, the snow, the decals and the environment's texels.
    revisions: [u64; 5],
}

#[derive(Default)]
pub struct ChangeDetector(Option<Snapshot>);

impl ChangeDetector {
    pub fn has_changed(&mut self, scene: &Scene, time: f64, progress: Progress) -> bool {
        let now = Some(Snapshot {
            time,
            progress,
            sun: scene.sun,
            sky: scene.sky.clone(),
            wind: scene.wind,
            lights: scene.lights().map(|(_, light)| light.clone()).collect(),
            params: scene.params().clone(),
            revisions: [
                scene.ground_revision(),
                scene.fog_revision(),
                scene.snow_revision(),
                scene.decal_revision(),
                scene.sky.environment.as_ref().map_or(0, Texture::revision),
            ],
        });
        std::mem::replace(&mut self.0, now) != self.0
    }
}
