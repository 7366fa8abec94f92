//! Keeps the scene's label zones on the device, where culling reads them.

use std::sync::Arc;

use glam::UVec2;
use sastrugi_gpu::Device;
use sastrugi_graph::{Buffer, Graph};
use sastrugi_scene::Scene;

use super::layout::LabelZone;
use crate::Result;
use crate::core::layout::split_position;
use crate::core::table::Table;

pub struct DeviceZones {
    table: Table<LabelZone>,
    sent: Arc<[sastrugi_scene::LabelZone]>,
}

impl DeviceZones {
    pub fn new() -> Self {
        Self { table: Table::new("scene/label-zones"), sent: Arc::default() }
    }

    /// Also returns how many there are.
    pub fn upload(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        scene: &Scene,
    ) -> Result<(u32, Buffer)> {
        let zones = scene.label_zones();
        if !Arc::ptr_eq(&self.sent, zones) {
            let records = zones.iter().map(|zone| {
                let (cell, offset) = split_position(zone.center);
                LabelZone {
                    cell,
                    instance: zone.instance.index(),
                    offset,
                    radius: zone.radius as f32,
                    error: zone.error as f32,
                    released_error: zone.released_error as f32,
                    padding: UVec2::ZERO,
                }
            });
            self.table.write(0, &Vec::from_iter(records));
            self.sent = zones.clone();
        }
        Ok((zones.len() as u32, self.table.flush(device, graph)?))
    }
}
