//! Keeps the terrain's heights and layers on the device, for hooks and for snow, and its
//! [`VirtualTexture`].
//!
//! In: the scene's ground. Out: [`TerrainBuffers`], and the `terrain` of the frame's globals. Its
//! tiles are ordinary instances, and need nothing from here.

mod page_cache;
mod virtual_texture;

use std::sync::Arc;

use bytemuck::cast_slice;
use glam::UVec2;
use sastrugi_gpu::{Caps, Device, DeviceBuffer};
use sastrugi_graph::{Buffer, Graph, Pass};
use sastrugi_scene::{Heights, LayerMap, Scene};

#[cfg(test)]
pub use self::virtual_texture::DRAW_PAGES;
pub use self::virtual_texture::{PageBuffers, VirtualTexture, pixel_metres};
use crate::Result;
use crate::core::layout::split_position;
use crate::core::limits::chunk_bytes;
use crate::world::layout::TerrainInfo;

pub struct TerrainBuffers {
    heights: Vec<Buffer>,
    layers: Vec<Buffer>,
}

impl TerrainBuffers {
    /// Declares what `world/terrain/terrain.glsl` reads, apart from the globals.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read_array("terrain_heights", &self.heights).read_array("terrain_layers", &self.layers)
    }
}

/// The bytes of a scene's heights and of its layers.
fn sizes(scene: &Scene) -> [u64; 2] {
    let bytes = |size: UVec2, each: u32| size.as_u64vec2().element_product() * u64::from(each);
    let layers = scene.ground().and_then(|ground| ground.layers.as_ref());
    [
        scene.ground().map_or(0, |ground| bytes(ground.size(), 4)),
        layers.map_or(0, |layers| bytes(layers.size().into(), layers.weight_count().max(1))),
    ]
}

/// The most buffers that the heights or the layers take.
pub fn chunk_count(caps: &Caps, scene: &Scene) -> u32 {
    sizes(scene).into_iter().fold(1, u64::max).div_ceil(chunk_bytes(caps)) as u32
}

/// A map on the device, with a copy of what it holds. The copy shares its rows with the scene's
/// map, so a row that is no longer shared has changed.
struct Mirrored<T> {
    chunks: Vec<Arc<DeviceBuffer>>,
    content: Option<T>,
}

impl<T> Default for Mirrored<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), content: None }
    }
}

impl<T> Mirrored<T> {
    /// Makes the buffers hold `bytes`. New ones hold nothing.
    fn resize(&mut self, device: &Arc<Device>, name: &str, bytes: u64) -> Result<()> {
        let (bytes, chunk) = (bytes.max(1).next_multiple_of(16), chunk_bytes(device.caps()));
        if self.chunks.iter().map(|buffer| buffer.size()).sum::<u64>() != bytes {
            *self = Self::default();
            for start in (0..bytes).step_by(chunk as usize) {
                self.chunks.push(device.create_buffer(name, chunk.min(bytes - start))?);
            }
        }
        Ok(())
    }

    /// Writes runs of bytes at their offsets in the whole.
    fn write(&self, graph: &mut Graph, name: &str, runs: &[(u64, &[u8])]) -> Vec<Buffer> {
        let mut start = 0;
        let write_chunk = |chunk: &Arc<DeviceBuffer>| {
            let (mut buffer, end) = (graph.import_buffer(chunk), start + chunk.size());
            let parts = runs.iter().filter_map(|&(first, run)| {
                let (from, to) = (first.max(start), (first + run.len() as u64).min(end));
                (from < to)
                    .then(|| (from - start, &run[(from - first) as usize..(to - first) as usize]))
            });
            graph.write_buffer(name, &mut buffer, parts);
            start = end;
            buffer
        };
        self.chunks.iter().map(write_chunk).collect()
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

        let [height_bytes, layer_bytes] = sizes(scene);
        self.heights.resize(device, "terrain/heights", height_bytes)?;
        self.layers.resize(device, "terrain/layers", layer_bytes)?;
        let runs =
            heights.into_iter().flat_map(|new| new.runs_since(self.heights.content.as_ref()));
        let height_runs: Vec<_> =
            runs.map(|(first, run)| (4 * first as u64, cast_slice(run))).collect();
        let runs = layers.into_iter().flat_map(|new| new.runs_since(self.layers.content.as_ref()));
        let layer_runs: Vec<_> = runs.map(|(first, run)| (first as u64, run)).collect();
        let buffers = TerrainBuffers {
            heights: self.heights.write(graph, "terrain/upload-heights", &height_runs),
            layers: self.layers.write(graph, "terrain/upload-layers", &layer_runs),
        };
        (self.heights.content, self.layers.content) = (heights.cloned(), layers.cloned());
        Ok((info, buffers))
    }
}
