//! Finds the casters that changed since the last frame, and sorts all into still and moving ones.

use sastrugi_graph::Buffer;

use super::layout::*;
use super::shaders;
use crate::Result;
use crate::context::{Context, With, bytes_of, fold_groups};
use crate::scene::SceneBuffers;
use crate::scene::layout::LIST_GROUP_SIZE;
use crate::table::Table;

pub struct Casters {
    records: Table<Caster>,
    layers: Table<u32>,
}

impl Casters {
    pub fn new() -> Self {
        Self { records: Table::new("shadows/casters"), layers: Table::new("shadows/layers") }
    }

    /// Returns each caster's layer as an instance's flag, and the list of [`ShadowChange`]s.
    pub fn track(
        &mut self,
        context: &mut Context,
        scene: &SceneBuffers,
        state: &mut Buffer,
        memory: &mut Buffer,
    ) -> Result<[Buffer; 2]> {
        let constants = CasterConstants {
            slot_count: scene.slot_count,
            known_slots: self.records.len(),
            assets_changed: scene.assets_changed.into(),
        };
        self.records.reserve(scene.slot_count);
        self.layers.reserve(scene.slot_count);
        let mut records = self.records.flush(context.device, context.graph)?;
        let mut layers = self.layers.flush(context.device, context.graph)?;
        let capacity = (2 * scene.slot_count).next_power_of_two().min(MAX_CHANGES);
        let mut changes =
            context.graph.buffer("shadows/changes", bytes_of::<ShadowChange>(capacity));
        context
            .compute("shadows/casters", shaders::CASTERS)?
            .with(|pass| scene.trails.read(scene.read(pass)))
            .write("casters", &mut records)
            .write("layers", &mut layers)
            .write("changes", &mut changes)
            .write("shadow_memory", memory)
            .atomic("shadow_state", state)
            .constants(constants)
            .dispatch(fold_groups(scene.slot_count.div_ceil(LIST_GROUP_SIZE)));
        Ok([layers, changes])
    }
}
