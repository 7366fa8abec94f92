//! Notices whether anything that all views share has changed since the last frame.

use std::collections::BTreeMap;

use sastrugi_scene::{Light, Param, Scene, Sky, Sun, Texture, Wind};

/// How far the renderer has come with loading and compiling, which changes a still scene's picture.
#[derive(Clone, Copy, PartialEq)]
pub struct Progress {
    pub is_compiling: bool,
    pub geometry_revision: u64,
    pub ray_revision: u64,
    pub texture_revision: u64,
    pub terrain_page_revision: u64,
    pub texture_writes: u64,
}

/// How the world differs from a frame ago.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Nothing,
    /// Only in its time, or in what has been loaded and compiled.
    Passing,
    Edit,
}

/// All that the host sets for a picture, apart from its view and the scene's own list of changes.
#[derive(PartialEq)]
struct Snapshot {
    sun: Sun,
    sky: Sky,
    wind: Wind,
    lights: Vec<Light>,
    params: BTreeMap<String, Param>,
    /// Of the ground, the fog, the snow, the decals and the environment's texels.
    revisions: [u64; 5],
}

#[derive(Default)]
pub struct ChangeDetector {
    edited: Option<Snapshot>,
    passing: Option<(f64, Progress)>,
}

impl ChangeDetector {
    pub fn follow(&mut self, scene: &Scene, time: f64, progress: Progress) -> Change {
        let now = Some(Snapshot {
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
        let has_passed = self.passing.replace((time, progress)) != self.passing;
        match std::mem::replace(&mut self.edited, now) != self.edited {
            true => Change::Edit,
            false if has_passed => Change::Passing,
            false => Change::Nothing,
        }
    }
}
