//! Snow in the public face of a scene.

use glam::DVec3;

use crate::{Instance, Result, Scene, Snow, Trails};

impl Scene {
    /// The snow, if there is any.
    pub fn snow(&self) -> Option<&Snow> {
        self.tables.snow()
    }

    /// Sets or removes the snow. Trails stay, and so `texel_size` can change only while there are none.
    pub fn set_snow(&mut self, snow: Option<Snow>) -> Result<()> {
        self.tables.set_snow(snow)
    }

    /// The points around which instances leave trails; none while they do so everywhere.
    pub fn snow_foci(&self) -> &[DVec3] {
        self.tables.snow_foci()
    }

    /// Confines new trails to squares around up to 64 points, for example one for each player.
    pub fn set_snow_foci(&mut self, foci: &[DVec3]) -> Result<()> {
        self.tables.set_snow_foci(foci)
    }

    /// How many metres of snow are left at a point, without the rims beside prints; 0 where none lies.
    ///
    /// It never waits for the device, and knows the prints of the frames that have finished.
    pub fn snow_depth_at(&self, x: f64, z: f64) -> f32 {
        self.tables.snow_depth_at(x, z)
    }

    /// Presses each of these into the snow once, without adding it to the scene, and however far it
    /// is from any focus. That happens in the next frames, before a picture counts as settled.
    ///
    /// The scene must have snow. Up to 2²⁰ stamps can wait.
    pub fn stamp_trails(&mut self, stamps: &[Instance]) -> Result<()> {
        self.tables.stamp_trails(stamps)?;
        if self.has_snow_history() {
            self.snow_history.note_stamps(stamps);
        }
        Ok(())
    }

    /// A copy of every trail, with the prints of the frames that have finished. Call
    /// [`Engine::wait`](crate::Engine::wait) first to have those of the frames in flight too.
    pub fn trails(&self) -> Trails {
        self.tables.shared_trails().lock().trails.clone()
    }

    /// Replaces every trail, and drops the stamps that are waiting. The trails must have the snow's
    /// `texel_size`.
    pub fn set_trails(&mut self, trails: Trails) -> Result<()> {
        // Only a scene file makes time run backward for trails.
        let kept = self.has_snow_history().then(|| trails.clone());
        self.tables.set_trails(trails)?;
        self.snow_history.note_trails(kept);
        Ok(())
    }

    /// Removes every trail, and the stamps that are waiting. What stands in the snow presses in again.
    pub fn clear_trails(&mut self) {
        self.tables.clear_trails();
        self.snow_history.note_trails(None);
    }
}
