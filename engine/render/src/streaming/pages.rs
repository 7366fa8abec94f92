//! The buffer that holds decoded pages, and decoding for it. Its addresses count cluster headers.

use std::sync::Arc;

use sastrugi_geometry::cluster::{Cluster, NO_PAGE};
use sastrugi_geometry::{CookedMesh, CookedModel, PageError};
use sastrugi_gpu::{Caps, Device};
use sastrugi_graph::{Buffer, Graph};
use sastrugi_scene::MaterialId;

use super::wind::DeviceWind;
use crate::Result;
use crate::scene::layout::CLUSTER_LEVEL_SHIFT;
use crate::table::{Table, entry};

pub const UNIT_BYTES: u64 = size_of::<Cluster>() as u64;
/// Roots that are over the budget make the buffer grow in steps of this.
const EXCESS_STEP: u64 = 4 << 20;

/// How much of the pool one descriptor covers.
pub fn chunk_bytes(caps: &Caps) -> u64 {
    1 << caps.max_storage_buffer_bytes.ilog2().min(31)
}

pub struct PageStore {
    pub table: Table<Cluster>,
    max_bytes: u64,
}

impl PageStore {
    pub fn new() -> Self {
        Self { table: Table::new("streaming/pool"), max_bytes: u64::MAX }
    }

    /// Makes room at once for all that may come, since growing holds two buffers for a moment.
    pub fn reserve(&mut self, budget: u64, total_units: u64, end: u32) {
        self.table.reserve(total_units.min(budget / UNIT_BYTES) as u32);
        let excess = (u64::from(end) * UNIT_BYTES).saturating_sub(budget);
        self.max_bytes = budget + excess.next_multiple_of(EXCESS_STEP);
    }

    /// The buffer's size after the next flush.
    pub fn bytes(&self) -> u64 {
        self.table.capacity_bytes().min(self.max_bytes)
    }

    pub fn flush(&mut self, device: &Arc<Device>, graph: &mut Graph) -> Result<Buffer> {
        self.table.flush_up_to(self.max_bytes, device, graph)
    }
}

/// All that a worker needs to decode one mesh's pages.
pub struct Decoder {
    model: Arc<CookedModel>,
    mesh: usize,
    materials: Arc<[MaterialId]>,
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
    pub fn decode(&self, page: u32) -> Result<Vec<Cluster>, PageError> {
        let words = self.cooked().decode_page(page)?;
        let mut units: Vec<Cluster> = bytemuck::pod_collect_to_vec(&words);
        for (cluster, &level) in units.iter_mut().zip(&self.levels[page as usize]) {
            let material = self.materials[cluster.material as usize].index();
            cluster.material = material | u32::from(level) << CLUSTER_LEVEL_SHIFT;
            if cluster.finer_page != NO_PAGE {
                cluster.finer_page += self.first_page;
            }
        }
        self.wind.link(self.cooked(), page as usize, &mut units);
        Ok(units)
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
