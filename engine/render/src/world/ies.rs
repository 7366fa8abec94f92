//! Lamps' IES profiles on the device.

use std::sync::Arc;

use sastrugi_graph::Buffer;
use sastrugi_scene::{IesProfile, Scene};

use crate::Result;
use crate::core::context::Context;
use crate::core::table::Table;

/// Keeps each profile's table for as long as anything else holds the profile.
pub struct Profiles {
    known: Vec<IesProfile>,
    shares: Table<f32>,
}

impl Default for Profiles {
    fn default() -> Self {
        Self { known: Vec::new(), shares: Table::new("lighting/profiles") }
    }
}

impl Profiles {
    /// Where the table of one of the scene's profiles starts.
    pub fn address(&self, profile: &IesProfile) -> u32 {
        let index = self.known.iter().position(|known| known == profile);
        (index.expect("it has been uploaded") * profile.shares().len()) as u32
    }

    pub fn upload(&mut self, cx: &mut Context, scene: &Scene) -> Result<Buffer> {
        for profile in scene.lights().filter_map(|(_, light)| light.ies.as_ref()) {
            if !self.known.contains(profile) {
                let unused =
                    self.known.iter().position(|known| Arc::strong_count(known.shares()) == 1);
                let index = unused.unwrap_or(self.known.len());
                self.known
                    .splice(index..unused.map_or(index, |index| index + 1), [profile.clone()]);
                self.shares.write((index * profile.shares().len()) as u32, profile.shares());
            }
        }
        self.shares.flush(cx.device, cx.graph)
    }
}
