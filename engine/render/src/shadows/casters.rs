//! Finds the casters that changed since the last frame, and sorts all into still and moving ones.

use sastrugi_graph::Buffer;

use super::layout::*;
use super::shaders;
use crate::Result;
use crate::core::context::{Context, With, bytes_of, fold_groups};
use crate::core::layout::LIST_GROUP_SIZE;
use crate::core::table::Table;
use crate::world::bindings::WorldBindings;

pub struct Casters {
    records: Table<Caster>,
    layers: Table<u32>,
}

impl Default for Casters {
    fn default() -> Self {
        Self { records: Table::new("shadows/casters"), layers: Table::new("shadows/layers") }
    }
}

impl Casters {
    /// Returns each caster's layer as an instance's flag, and the list of [`ShadowChange`]s.
    pub fn track(
        &mut self,
        cx: &mut Context,
        world: WorldBindings,
        state: &mut Buffer,
        memory: &mut Buffer,
    ) -> Result<[Buffer; 2]> {
        let constants = CasterConstants {
            slot_count: world.slot_count,
            known_slots: self.records.len(),
            assets_changed: world.assets_changed.into(),
        };
        self.records.reserve(world.slot_count);
        self.layers.reserve(world.slot_count);
        let mut records = self.records.flush(cx.device, cx.graph)?;
        let mut layers = self.layers.flush(cx.device, cx.graph)?;
        let capacity = (2 * world.slot_count).next_power_of_two().min(MAX_CHANGES);
        let mut changes = cx.graph.buffer("shadows/changes", bytes_of::<ShadowChange>(capacity));
        cx.compute("shadows/casters", shaders::CASTERS)
            .with(|pass| world.trails.read(world.read(pass)))
            .write("casters", &mut records)
            .write("layers", &mut layers)
            .write("changes", &mut changes)
            .write("shadow_memory", memory)
            .atomic("shadow_state", state)
            .constants(constants)
            .dispatch(fold_groups(world.slot_count.div_ceil(LIST_GROUP_SIZE)));
        Ok([layers, changes])
    }
}
