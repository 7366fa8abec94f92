//! Keeps cooked geometry on the device.
//!
//! In: the scene's models and a budget. Out: [`GeometryBuffers`]. Hierarchies and root pages are
//! always resident. Other pages are loaded coarsest first, in turns between the meshes, until the
//! budget is spent; culling finds them through a page table and draws coarser where one is missing.

mod pages;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use sastrugi_geometry::cluster::{Level, NO_PAGE, Node};
use sastrugi_geometry::{CookedMesh, CookedModel};
use sastrugi_gpu::{Caps, Device};
use sastrugi_graph::{Buffer, Graph};
use sastrugi_scene::{MaterialId, ModelId, Scene, SceneModel};

pub use self::pages::chunk_bytes;
use self::pages::{PageStore, decode_for_pool, levels_by_page};
use crate::Result;
use crate::materials::Users;
use crate::scene::Totals;
use crate::scene::layout::{MATERIAL_MASK, MeshInfo};
use crate::table::{Ranges, Table, entry};

#[derive(Default)]
struct ResidentMesh {
    levels: Range<u32>,
    nodes: Range<u32>,
    /// Its entries in the page table.
    pages: Range<u32>,
    /// Where its first pages lie in the pool.
    loaded: Vec<Range<u32>>,
    /// How many pages can be loaded: all, or those before a damaged one.
    sound_pages: usize,
    /// The indices of the materials that its pages have shown, and where the device has them.
    materials: BTreeSet<u32>,
    material_range: Range<u32>,
    revision: u32,
}

pub struct ResidentModel {
    id: ModelId,
    pub cooked: Arc<CookedModel>,
    pub materials: Vec<MaterialId>,
    /// Of one instance.
    pub totals: Totals,
    /// Instances that draw it with its own materials.
    pub own_material_users: Users,
    mesh_range: Range<u32>,
    meshes: Vec<ResidentMesh>,
    /// Whether its `MeshInfo`s and page table entries must be written again.
    is_dirty: bool,
}

impl ResidentModel {
    pub fn first_mesh(&self) -> u32 {
        self.mesh_range.start
    }
}

pub struct GeometryBuffers {
    pub pool: Buffer,
    pub chunk_bytes: u64,
    pub meshes: Buffer,
    pub mesh_materials: Buffer,
    pub levels: Buffer,
    pub nodes: Buffer,
    pub page_addresses: Buffer,
}

pub struct GeometryPool {
    /// By the scene's index.
    models: Vec<Option<ResidentModel>>,
    any_dirty: bool,
    budget: u64,
    store: PageStore,
    meshes: (Ranges, Table<MeshInfo>),
    mesh_materials: (Ranges, Table<u32>),
    latest_revision: u32,
    levels: (Ranges, Table<Level>),
    nodes: (Ranges, Table<Node>),
    page_addresses: (Ranges, Table<u32>),
    hierarchy_depth: u32,
    /// What all pages would take.
    wanted_bytes: u64,
    /// A message for each damaged page that was met.
    pub damage: Vec<String>,
}

impl GeometryPool {
    pub fn new(caps: &Caps) -> Self {
        Self {
            models: Vec::new(),
            any_dirty: false,
            budget: 0,
            store: PageStore::new(caps),
            meshes: (Ranges::default(), Table::new("streaming/meshes")),
            mesh_materials: (Ranges::default(), Table::new("streaming/mesh-materials")),
            latest_revision: 0,
            levels: (Ranges::default(), Table::new("streaming/levels")),
            nodes: (Ranges::default(), Table::new("streaming/nodes")),
            page_addresses: (Ranges::default(), Table::new("streaming/page-table")),
            hierarchy_depth: 0,
            wanted_bytes: 0,
            damage: Vec::new(),
        }
    }

    pub fn model(&self, id: ModelId) -> &ResidentModel {
        self.models[id.index() as usize].as_ref().expect("an instance's model is live")
    }

    pub fn model_mut(&mut self, id: ModelId) -> &mut ResidentModel {
        self.models[id.index() as usize].as_mut().expect("an instance's model is live")
    }

    pub fn hierarchy_depth(&self) -> u32 {
        self.hierarchy_depth
    }

    pub fn chunk_count(&self) -> u32 {
        self.store.chunk_count()
    }

    pub fn resident_bytes(&self) -> u64 {
        self.store.used_bytes()
    }

    pub fn missing_bytes(&self) -> u64 {
        self.wanted_bytes - self.resident_bytes()
    }

    /// Whether the next upload changes any mesh.
    pub fn has_changes(&self) -> bool {
        self.any_dirty
    }

    /// To be called when a material's `max_offset` has changed.
    pub fn refresh_offsets(&mut self) {
        self.models.iter_mut().flatten().for_each(|model| model.is_dirty = true);
        self.any_dirty = true;
    }

    pub fn absorb(&mut self, scene: &Scene, changed: &[ModelId], budget: u64) -> Result<()> {
        if changed.is_empty() && budget == self.budget {
            return Ok(());
        }
        for &id in changed {
            let known =
                entry(&mut self.models, id.index()).as_ref().is_some_and(|model| model.id == id);
            match scene.model(id) {
                Some(model) if !known => self.add(id, model)?,
                None if known => self.remove(id),
                _ => {}
            }
        }
        let meshes = || self.models.iter().flatten().flat_map(|model| &model.cooked.meshes);
        self.hierarchy_depth = meshes().map(|mesh| mesh.depth).max().unwrap_or(0);
        self.wanted_bytes =
            meshes().flat_map(|mesh| &mesh.page_bytes).map(|&bytes| u64::from(bytes)).sum();
        (self.budget, self.any_dirty) = (budget, true);
        self.spend_budget()
    }

    fn add(&mut self, id: ModelId, model: &SceneModel) -> Result<()> {
        let cooked = model.cooked.clone();
        let placed =
            || cooked.placements.iter().map(|placement| &cooked.meshes[placement.mesh as usize]);
        let totals = Totals {
            instances: 1,
            source_triangles: placed().map(|mesh| mesh.source_triangles).sum(),
            clusters: placed().map(|mesh| u64::from(mesh.cluster_count)).sum(),
            root_clusters: placed().map(|mesh| u64::from(mesh.root_clusters)).sum(),
        };
        self.models[id.index() as usize] = Some(ResidentModel {
            id,
            materials: model.materials.clone(),
            totals,
            own_material_users: Users::default(),
            mesh_range: self.meshes.0.allocate(cooked.meshes.len())?,
            meshes: cooked
                .meshes
                .iter()
                .map(|mesh| self.add_hierarchy(mesh))
                .collect::<Result<_>>()?,
            is_dirty: true,
            cooked,
        });
        Ok(())
    }

    fn add_hierarchy(&mut self, mesh: &CookedMesh) -> Result<ResidentMesh> {
        let levels = self.levels.0.allocate(mesh.levels.len())?;
        let nodes = self.nodes.0.allocate(mesh.nodes.len())?;
        let pages = self.page_addresses.0.allocate(mesh.page_bytes.len())?;
        let move_level = |level: &Level| Level { root: nodes.start + level.root, ..*level };
        let move_node = |node: &Node| match node.page {
            NO_PAGE => Node { first: nodes.start + node.first, ..*node },
            page => Node { page: pages.start + page, ..*node },
        };
        self.levels.1.write(levels.start, &mesh.levels.iter().map(move_level).collect::<Vec<_>>());
        self.nodes.1.write(nodes.start, &mesh.nodes.iter().map(move_node).collect::<Vec<_>>());
        Ok(ResidentMesh {
            levels,
            nodes,
            sound_pages: pages.len(),
            pages,
            ..ResidentMesh::default()
        })
    }

    fn remove(&mut self, id: ModelId) {
        let Some(model) = self.models[id.index() as usize].take() else { return };
        self.meshes.0.free(model.mesh_range);
        for mesh in model.meshes {
            self.mesh_materials.0.free(mesh.material_range);
            self.levels.0.free(mesh.levels);
            self.nodes.0.free(mesh.nodes);
            self.page_addresses.0.free(mesh.pages);
            mesh.loaded.into_iter().for_each(|page| self.store.free(page));
        }
    }

    /// How many pages each mesh gets, in the order of `models`. Meshes take one page in each turn.
    fn share_budget(&self) -> Vec<usize> {
        let meshes: Vec<_> = self
            .models
            .iter()
            .flatten()
            .flat_map(|model| model.cooked.meshes.iter().zip(&model.meshes))
            .collect();
        let mut shares: Vec<usize> = meshes
            .iter()
            .map(|(cooked, mesh)| mesh.sound_pages.min(cooked.root_pages as usize))
            .collect();
        let bytes = |mesh: usize, page: usize| u64::from(meshes[mesh].0.page_bytes[page]);
        let mut spent: u64 = shares
            .iter()
            .enumerate()
            .flat_map(|(mesh, &share)| (0..share).map(move |page| bytes(mesh, page)))
            .sum();
        let mut hungry: Vec<usize> = (0..meshes.len()).collect();
        while !hungry.is_empty() {
            hungry.retain(|&mesh| {
                let takes = shares[mesh] < meshes[mesh].1.sound_pages
                    && spent + bytes(mesh, shares[mesh]) <= self.budget;
                if takes {
                    spent += bytes(mesh, shares[mesh]);
                    shares[mesh] += 1;
                }
                takes
            });
        }
        shares
    }

    fn spend_budget(&mut self) -> Result<()> {
        let shares = self.share_budget();
        let mut next_share = shares.iter();
        for model in self.models.iter_mut().flatten() {
            for (mesh, &share) in model.meshes.iter_mut().zip(&mut next_share) {
                if mesh.loaded.len() != share {
                    self.latest_revision = self.latest_revision.wrapping_add(1);
                    (mesh.revision, model.is_dirty) = (self.latest_revision, true);
                }
                mesh.loaded
                    .drain(share.min(mesh.loaded.len())..)
                    .for_each(|page| self.store.free(page));
            }
        }

        let mut next_share = shares.iter();
        for model in self.models.iter_mut().flatten() {
            let meshes = model.cooked.meshes.iter().zip(&mut model.meshes).zip(&mut next_share);
            for ((cooked, mesh), &share) in
                meshes.filter(|((_, mesh), share)| mesh.loaded.len() < **share)
            {
                let levels = levels_by_page(cooked);
                let decode = |page: usize| {
                    decode_for_pool(cooked, page, &levels[page], mesh.pages.start, &model.materials)
                };
                for page in
                    (mesh.loaded.len()..share).into_par_iter().map(decode).collect::<Vec<_>>()
                {
                    match page {
                        Ok(units) => {
                            let headers = &units[..levels[mesh.loaded.len()].len()];
                            mesh.materials
                                .extend(headers.iter().map(|c| c.material & MATERIAL_MASK));
                            mesh.loaded.push(self.store.add(&units)?);
                        }
                        Err(error) => {
                            self.damage
                                .push(format!("mesh `{}`: {error}", cooked.name.escape_debug()));
                            mesh.sound_pages = mesh.loaded.len();
                            break;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    pub fn upload(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        max_offset: impl Fn(u32) -> f32,
    ) -> Result<GeometryBuffers> {
        let models =
            if std::mem::take(&mut self.any_dirty) { &mut self.models[..] } else { &mut [] };
        for model in models.iter_mut().flatten().filter(|model| model.is_dirty) {
            let mut infos = Vec::new();
            for (cooked, mesh) in model.cooked.meshes.iter().zip(&mut model.meshes) {
                let materials = Vec::from_iter(mesh.materials.iter().copied());
                if mesh.material_range.len() != materials.len() {
                    let range = self.mesh_materials.0.allocate(materials.len())?;
                    self.mesh_materials.1.write(range.start, &materials);
                    self.mesh_materials.0.free(std::mem::replace(&mut mesh.material_range, range));
                }
                let max_offset = materials.into_iter().map(&max_offset).fold(0.0, f32::max);
                let mut addresses: Vec<u32> = mesh.loaded.iter().map(|page| page.start).collect();
                addresses.resize(mesh.pages.len(), NO_PAGE);
                self.page_addresses.1.write(mesh.pages.start, &addresses);
                infos.push(mesh_info(cooked, mesh, max_offset));
            }
            self.meshes.1.write(model.mesh_range.start, &infos);
            model.is_dirty = false;
        }
        Ok(GeometryBuffers {
            pool: self.store.flush(device, graph)?,
            chunk_bytes: chunk_bytes(device.caps()),
            meshes: self.meshes.1.flush(device, graph)?,
            mesh_materials: self.mesh_materials.1.flush(device, graph)?,
            levels: self.levels.1.flush(device, graph)?,
            nodes: self.nodes.1.flush(device, graph)?,
            page_addresses: self.page_addresses.1.flush(device, graph)?,
        })
    }
}

fn mesh_info(cooked: &CookedMesh, mesh: &ResidentMesh, max_offset: f32) -> MeshInfo {
    MeshInfo {
        center: cooked.center,
        first_level: mesh.levels.start,
        extent: cooked.extent,
        level_count: mesh.levels.len() as u32,
        lod_sphere: cooked.lod_sphere,
        grid_origin: cooked.grid_origin.as_vec3(),
        grid_step: cooked.grid_step as f32,
        max_offset,
        is_resident: (mesh.loaded.len() == mesh.pages.len()).into(),
        first_material: mesh.material_range.start,
        material_count: mesh.material_range.len() as u32,
        revision: mesh.revision,
        padding: [0; 3],
    }
}
