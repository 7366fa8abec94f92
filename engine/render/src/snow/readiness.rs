//! Decides whether a frame's prints are kept. A print lasts, so it must not be made by a hook that
//! has not compiled yet, or by a coarse form whose finer pages are about to arrive.

use std::collections::HashMap;

use sastrugi_scene::{ModelId, Scene};

use crate::world::tables::SceneTables;

/// A model that is not whole is drawn in this many frames before it leaves prints, so that
/// streaming hears what the capture needs of it. While those pages load it waits longer.
const FEWEST_REHEARSALS: u32 = 6;
const MOST_REHEARSALS: u32 = 60;

#[derive(Default)]
pub struct Readiness {
    /// The frames for which each model has been waited for.
    rehearsals: HashMap<ModelId, u32>,
    /// The geometry's revision when a model that was not whole left a print.
    coarse_at: Option<u64>,
}

impl Readiness {
    /// To be called once a frame.
    pub fn keeps_prints(&mut self, scene: &Scene, tables: &SceneTables) -> bool {
        let (pressing, geometry) = (scene.pressing(), &tables.geometry);
        self.rehearsals.retain(|&model, _| scene.model(model).is_some());
        let mut keeps = !(pressing.has_hooks && tables.materials.is_building());
        for &model in pressing.models.iter().filter(|&&model| !geometry.is_whole(model)) {
            let frames = self.rehearsals.entry(model).or_default();
            let has_arrived = *frames >= FEWEST_REHEARSALS && !geometry.is_loading(model);
            *frames = if has_arrived { u32::MAX } else { frames.saturating_add(1) };
            keeps &= *frames > MOST_REHEARSALS;
            self.coarse_at.get_or_insert(geometry.revision());
        }
        keeps
    }

    /// Whether what stands still should be captured again, because it may have become finer.
    pub fn take_refined(&mut self, tables: &SceneTables) -> bool {
        self.coarse_at.take_if(|&mut then| then != tables.geometry.revision()).is_some()
    }
}
