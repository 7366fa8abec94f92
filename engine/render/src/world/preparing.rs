//! Brings the next scene's geometry and textures to the device, beside those of the drawn one.

use sastrugi_scene::{Scene, StreamingSettings};

use super::World;
use crate::Result;
use crate::core::context::Context;

impl World {
    /// Returns whether all that has room is on the device. Frames carry the uploads; if there has
    /// been none since the last call, they are added to the graph of `cx`.
    pub fn prepare_assets(
        &mut self,
        cx: &mut Context,
        scene: &Scene,
        settings: &StreamingSettings,
    ) -> Result<bool> {
        let (geometry, materials) = (&mut self.tables.geometry, &mut self.tables.materials);
        if self.has_unsent {
            geometry.send_prepared(cx.device, cx.graph)?;
            materials.send_prepared(cx.device, cx.graph)?;
        }
        let has_geometry = geometry.prepare(scene, u64::from(settings.budget_mb) << 20)?;
        let has_textures = materials.prepare_textures(cx.programs, scene, settings);
        self.has_unsent = !(has_geometry && has_textures);
        Ok(!self.has_unsent)
    }
}
