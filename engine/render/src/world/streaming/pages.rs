//! The buffers that hold decoded pages, and decoding for them. Addresses count cluster headers.

use std::sync::Arc;

use sastrugi_geometry::cluster::{Cluster, NO_PAGE};
use sastrugi_geometry::{CookedMesh, CookedModel, PageError};
use sastrugi_gpu::Device;
use sastrugi_graph::{Buffer, Graph};
use sastrugi_scene::MaterialId;
use smallvec::SmallVec;

use super::wind::DeviceWind;
use crate::Result;
use crate::core::table::{Table, entry};
use crate::world::layout::CLUSTER_LEVEL_SHIFT;

const POOL: &str = "streaming/pool";
pub const UNIT_BYTES: u64 = size_of::<Cluster>() as u64;
/// Roots that are over the budget make the buffer grow in steps of this.
const EXCESS_STEP: u64 = 4 << 20;

pub struct PageStore {
    /// No page lies across two. There is always one.
    chunks: Vec<Table<Cluster>>,
    chunk_units: u32,
    max_bytes: u64,
}

impl PageStore {
    pub fn new(chunk_bytes: u64) -> Self {
        let chunk_units = (chunk_bytes / UNIT_BYTES) as u32;
        Self { chunks: vec![Table::new(POOL)], chunk_units, max_bytes: u64::MAX }
    }

    /// The chunk that holds an address, and the place in it.
    fn locate(&mut self, address: u32) -> (&mut Table<Cluster>, u32) {
        let index = (address / self.chunk_units) as usize;
        while self.chunks.len() <= index {
            self.chunks.last_mut().into_iter().for_each(|last| last.reserve(self.chunk_units));
            self.chunks.push(Table::new(POOL));
        }
        (&mut self.chunks[index], address % self.chunk_units)
    }

    pub fn write(&mut self, address: u32, units: &[Cluster]) {
        let (chunk, at) = self.locate(address);
        chunk.write(at, units);
    }

    pub fn cancel_write(&mut self, address: u32) {
        let (chunk, at) = self.locate(address);
        chunk.cancel_write(at);
    }

    /// Makes room at once for all that may come, since growing holds two buffers for a moment.
    pub fn reserve(&mut self, budget: u64, total_units: u64, end: u32) {
        let units = total_units.min(budget / UNIT_BYTES) as u32;
        let (chunk, last) = self.locate(units.saturating_sub(1));
        chunk.reserve(last + 1);
        let excess = (u64::from(end) * UNIT_BYTES).saturating_sub(budget);
        self.max_bytes = budget + excess.next_multiple_of(EXCESS_STEP);
    }

    pub fn chunk_count(&self) -> u32 {
        self.chunks.len() as u32
    }

    /// The buffers' size after the next flush.
    pub fn bytes(&self) -> u64 {
        self.chunks.iter().map(Table::capacity_bytes).sum::<u64>().min(self.max_bytes)
    }

    pub fn flush(&mut self, device: &Arc<Device>, graph: &mut Graph) -> Result<Vec<Buffer>> {
        let chunk_bytes = u64::from(self.chunk_units) * UNIT_BYTES;
        let flush = |(index, chunk): (u64, &mut Table<Cluster>)| {
            let left = self.max_bytes.saturating_sub(index * chunk_bytes);
            chunk.flush_up_to(left.min(chunk_bytes), device, graph)
        };
        (0..).zip(&mut self.chunks).map(flush).collect()
    }
}

/// For each run of a page's clusters that share a material: its length, and the model's own index
/// of that material.
pub type MaterialRuns = SmallVec<[[u16; 2]; 4]>;

/// All that a worker needs to decode one mesh's pages.
#[derive(Clone)]
pub struct Decoder {
    pub model: Arc<CookedModel>,
    mesh: usize,
    pub materials: Arc<[MaterialId]>,
    /// The mesh's first entry in the page table.
    first_page: u32,
    /// For each page, the level of each of its clusters.
    levels: Vec<Vec<u8>>,
    pub wind: DeviceWind,
}

impl Decoder {
    pub fn new(
        model: &Arc<CookedModel>,
        mesh: usize,
        materials: &Arc<[MaterialId]>,
        first_page: u32,
        wind: DeviceWind,
    ) -> Self {
        let levels = levels_by_page(&model.meshes[mesh]);
        Self { model: model.clone(), mesh, materials: materials.clone(), first_page, levels, wind }
    }

    pub fn cooked(&self) -> &CookedMesh {
        &self.model.meshes[self.mesh]
    }

    /// Decodes a page, and points its headers at the scene's materials and page table.
    pub fn decode(&self, page: u32) -> Result<(Vec<Cluster>, MaterialRuns), PageError> {
        let words = self.cooked().decode_page(page)?;
        let mut units: Vec<Cluster> = bytemuck::pod_collect_to_vec(&words);
        let headers = &units[..self.cooked().page_clusters(page) as usize];
        let runs = headers.chunk_by(|a, b| a.material == b.material);
        let runs = runs.map(|run| [run.len() as u16, run[0].material as u16]).collect();
        for (cluster, &level) in units.iter_mut().zip(&self.levels[page as usize]) {
            let material = self.materials[cluster.material as usize].index();
            cluster.material = material | u32::from(level) << CLUSTER_LEVEL_SHIFT;
            if cluster.finer_page != NO_PAGE {
                cluster.finer_page += self.first_page;
            }
        }
        self.wind.link(self.cooked(), page as usize, &mut units);
        Ok((units, runs))
    }
}

fn levels_by_page(mesh: &CookedMesh) -> Vec<Vec<u8>> {
    let mut pages = vec![Vec::new(); mesh.page_bytes.len()];
    let mut pending: Vec<(u32, u8)> = mesh.levels.iter().map(|level| level.root).zip(0..).collect();
    while let Some((node, level)) = pending.pop() {
        let node = &mesh.nodes[node as usize];
        let members = node.first..node.first + node.count;
        if node.page == NO_PAGE {
            pending.extend(members.map(|child| (child, level)));
        } else {
            members.for_each(|cluster| *entry(&mut pages[node.page as usize], cluster) = level);
        }
    }
    pages
}
