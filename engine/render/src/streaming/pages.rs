//! The pool that holds decoded pages. Its addresses count cluster headers.

use std::ops::Range;
use std::sync::Arc;

use sastrugi_geometry::cluster::{Cluster, NO_PAGE};
use sastrugi_geometry::{CookedMesh, PageError};
use sastrugi_gpu::{Caps, Device};
use sastrugi_graph::{Buffer, Graph};
use sastrugi_scene::MaterialId;

use crate::scene::layout::CLUSTER_LEVEL_SHIFT;
use crate::table::{Ranges, Table};
use crate::{Error, Result};

/// Shaders address the pool by 32-bit word.
const MAX_POOL_BYTES: u64 = 4 << 32;
const UNIT_BYTES: u64 = size_of::<Cluster>() as u64;

/// How much of the pool one descriptor covers.
pub fn chunk_bytes(caps: &Caps) -> u64 {
    1 << caps.max_storage_buffer_bytes.ilog2().min(31)
}

pub struct PageStore {
    table: Table<Cluster>,
    /// A page lies within one chunk.
    chunks: Vec<Ranges>,
    chunk_units: u32,
    used_units: u64,
}

impl PageStore {
    pub fn new(caps: &Caps) -> Self {
        let chunk_units = (chunk_bytes(caps) / UNIT_BYTES) as u32;
        Self { table: Table::new("streaming/pool"), chunks: Vec::new(), chunk_units, used_units: 0 }
    }

    pub fn used_bytes(&self) -> u64 {
        self.used_units * UNIT_BYTES
    }

    pub fn chunk_count(&self) -> u32 {
        self.table.capacity_bytes().div_ceil(u64::from(self.chunk_units) * UNIT_BYTES) as u32
    }

    pub fn add(&mut self, page: &[Cluster]) -> Result<Range<u32>> {
        for chunk in 0..(MAX_POOL_BYTES / UNIT_BYTES) as u32 / self.chunk_units {
            if self.chunks.len() == chunk as usize {
                self.chunks.push(Ranges::up_to(self.chunk_units));
            }
            if let Some(range) = self.chunks[chunk as usize].try_allocate(page.len() as u32) {
                let start = chunk * self.chunk_units + range.start;
                self.table.write(start, page);
                self.used_units += page.len() as u64;
                return Ok(start..start + page.len() as u32);
            }
        }
        Err(Error::OutOfMemory("the geometry pool".into()))
    }

    pub fn free(&mut self, page: Range<u32>) {
        let (chunk, start) = (page.start / self.chunk_units, page.start % self.chunk_units);
        self.chunks[chunk as usize].free(start..start + page.len() as u32);
        self.used_units -= page.len() as u64;
    }

    pub fn flush(&mut self, device: &Arc<Device>, graph: &mut Graph) -> Result<Buffer> {
        self.table.flush_up_to(MAX_POOL_BYTES, device, graph)
    }
}

/// For each page, the level of each of its clusters.
pub fn levels_by_page(mesh: &CookedMesh) -> Vec<Vec<u32>> {
    let mut pages = vec![Vec::new(); mesh.page_bytes.len()];
    let mut pending: Vec<(u32, u32)> =
        mesh.levels.iter().map(|level| level.root).zip(0..).collect();
    while let Some((node, level)) = pending.pop() {
        let node = &mesh.nodes[node as usize];
        let members = node.first..node.first + node.count;
        if node.page == NO_PAGE {
            pending.extend(members.map(|child| (child, level)));
        } else {
            members.for_each(|cluster| {
                *crate::table::entry(&mut pages[node.page as usize], cluster) = level
            });
        }
    }
    pages
}

/// Decodes a page, and points its headers at the scene's materials and page table.
pub fn decode_for_pool(
    mesh: &CookedMesh,
    page: usize,
    levels: &[u32],
    first_page: u32,
    materials: &[MaterialId],
) -> Result<Vec<Cluster>, PageError> {
    let mut units: Vec<Cluster> = bytemuck::pod_collect_to_vec(&mesh.decode_page(page as u32)?);
    for (cluster, level) in units.iter_mut().zip(levels) {
        cluster.material =
            materials[cluster.material as usize].index() | level << CLUSTER_LEVEL_SHIFT;
        if cluster.finer_page != NO_PAGE {
            cluster.finer_page += first_page;
        }
    }
    Ok(units)
}
