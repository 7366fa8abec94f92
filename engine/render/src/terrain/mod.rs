//! Keeps the terrain's heights and layers on the device, for hooks and for snow.
//!
//! In: the scene's ground. Out: [`TerrainBuffers`], and the `terrain` of the frame's globals. Its
//! tiles are ordinary instances, and need nothing from here.

use std::sync::Arc;

use bytemuck::cast_slice;
use glam::UVec2;
use sastrugi_gpu::{Device, DeviceBuffer};
use sastrugi_graph::{Buffer, Graph, Pass};
use sastrugi_scene::{Heights, LayerMap, Scene};

use crate::scene::layout::{TerrainInfo, split_position};
use crate::{Error, Result};

pub struct TerrainBuffers {
    heights: Buffer,
    layers: Buffer,
}

impl TerrainBuffers {
    /// Declares what `terrain/terrain.glsl` reads, apart from the globals.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("terrain_heights", &self.heights).read("terrain_layers", &self.layers)
    }
}

/// A buffer, with a copy of what it holds. The copy shares its rows with the scene's map, so a row
/// that is no longer shared has changed.
struct Mirrored<T> {
    buffer: Option<Arc<DeviceBuffer>>,
    content: Option<T>,
}

impl<T> Default for Mirrored<T> {
    fn default() -> Self {
        Self { buffer: None, content: None }
    }
}

impl<T> Mirrored<T> {
    /// The buffer at a size that holds `bytes`. A new one holds nothing.
    fn sized(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        name: &str,
        bytes: u64,
    ) -> Result<Buffer> {
        let (bytes, range) =
            (bytes.max(1).next_multiple_of(16), device.caps().max_storage_buffer_bytes);
        if bytes > range {
            return Err(Error::Unsupported(format!(
                "the terrain is too large for this device: {name} needs {} MiB, and a buffer holds {} MiB",
                bytes >> 20,
                range >> 20
            )));
        }
        let buffer = match self.buffer.take().filter(|buffer| buffer.size() == bytes) {
            Some(buffer) => buffer,
            None => {
                self.content = None;
                device.create_buffer(name, bytes)?
            }
        };
        Ok(graph.import_buffer(self.buffer.insert(buffer)))
    }
}

#[derive(Default)]
pub struct DeviceTerrain {
    heights: Mirrored<Heights>,
    layers: Mirrored<LayerMap>,
}

impl DeviceTerrain {
    /// Adds the passes that send what has changed.
    pub fn upload(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        scene: &Scene,
    ) -> Result<(TerrainInfo, TerrainBuffers)> {
        let mut info =
            TerrainInfo { revision: scene.ground_revision() as u32, ..TerrainInfo::default() };
        let heights = scene.ground().map(|ground| &ground.heights);
        let layers = scene.ground().and_then(|ground| ground.layers.as_ref());
        if let Some(ground) = scene.ground() {
            (info.cell, info.offset) = split_position(ground.position);
            (info.spacing, info.size) = (ground.spacing as f32, ground.size());
        }
        if let Some(layers) = layers {
            (info.layers_size, info.weight_count) = (layers.size().into(), layers.weight_count());
        }

        let bytes = |size: UVec2, each: u32| size.as_u64vec2().element_product() * u64::from(each);
        let layer_bytes = bytes(info.layers_size, info.weight_count.max(1));
        let mut buffers = TerrainBuffers {
            heights: self.heights.sized(device, graph, "terrain/heights", bytes(info.size, 4))?,
            layers: self.layers.sized(device, graph, "terrain/layers", layer_bytes)?,
        };
        let runs = heights.map(|new| new.runs_since(self.heights.content.as_ref()));
        let regions = runs
            .into_iter()
            .flatten()
            .map(|(first, run)| (4 * first as u64, cast_slice::<_, u8>(run)));
        graph.write_buffer("terrain/upload-heights", &mut buffers.heights, regions);
        let runs = layers.map(|new| new.runs_since(self.layers.content.as_ref()));
        let regions = runs.into_iter().flatten().map(|(first, run)| (first as u64, run));
        graph.write_buffer("terrain/upload-layers", &mut buffers.layers, regions);
        (self.heights.content, self.layers.content) = (heights.cloned(), layers.cloned());
        Ok((info, buffers))
    }
}
