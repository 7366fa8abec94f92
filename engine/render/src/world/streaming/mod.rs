//! Keeps cooked geometry on the device, and shares out the budget for textures.
//!
//! In: the scene's models, a budget, and the pages that earlier frames needed. Out:
//! [`GeometryBuffers`]. Hierarchies and root pages are always resident. Culling finds other pages
//! through a page table, draws coarser where one is missing, and notes what it needs. Room to spare
//! is filled coarsest first, so a scene that fits ends up whole, and then costs nothing.

mod dynamic;
mod hierarchy;
mod impostor;
mod loading;
mod needs;
mod pages;
mod rebinding;
mod residency;
mod space;
mod standby;
mod texture_levels;
mod textures;
mod ticks;
mod wind;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;
use sastrugi_geometry::CookedModel;
use sastrugi_geometry::cluster::{LINK_END, Level, NO_PAGE, Node};
use sastrugi_gpu::{Caps, Device};
use sastrugi_graph::{Buffer, Graph};
use sastrugi_scene::{MaterialId, ModelId, Scene, SceneModel};

use self::dynamic::Dynamic;
use self::hierarchy::{Hierarchy, link_shares};
use self::loading::{Load, Region};
use self::needs::{NeedBuffers, Needs};
pub use self::pages::Decoder;
use self::pages::{MaterialRuns, PageStore, UNIT_BYTES};
pub use self::rebinding::REBIND;
use self::residency::{Page, Residency};
use self::standby::Standby;
pub use self::textures::{TextureBudget, TextureForm};
pub use self::ticks::Ticks;
use self::wind::{DeviceWind, PackedPose};
use crate::Result;
use crate::core::keepers::Keepers;
use crate::core::limits::chunk_bytes;
use crate::core::table::{Ranges, Table, entry, release};
use crate::core::workers::Workers;
use crate::world::counts::{Totals, Users};
use crate::world::layout::{ImpostorInfo, MeshInfo};

struct ResidentMesh {
    decoder: Arc<Decoder>,
    levels: Range<u32>,
    nodes: Range<u32>,
    /// Its nodes' part of the table of shares, if it has a skin.
    node_shares: Range<u32>,
    /// Among `nodes`.
    root_groups: Range<u32>,
    depth: u32,
    /// Its entries in the page table, and what they hold.
    pages: Range<u32>,
    addresses: Vec<u32>,
    material_runs: Vec<MaterialRuns>,
    is_standby: bool,
    /// Around each page's clusters and their coarser forms: all that changes when it comes or goes.
    regions: Vec<Region>,
    /// Where pages have come or gone since the last upload.
    streamed: Option<Region>,
    /// The indices of the materials that its pages have shown, and where the device has them.
    materials: BTreeSet<u32>,
    material_range: Range<u32>,
    revision: u32,
    /// Its record and its texels, once it has been baked.
    impostor: Option<(ImpostorInfo, Range<u32>)>,
}

pub struct ResidentModel {
    id: ModelId,
    pub cooked: Arc<CookedModel>,
    pub materials: Vec<MaterialId>,
    /// Of one instance.
    pub totals: Totals,
    /// Instances that draw it with its own materials.
    pub own_material_users: Users,
    /// All of its instances.
    pub instances: i64,
    /// Those of them that deform snow.
    pub deformers: i64,
    has_impostors: bool,
    mesh_range: Range<u32>,
    poses: Range<u32>,
    keepers: Keepers,
}

impl ResidentModel {
    pub fn first_mesh(&self) -> u32 {
        self.mesh_range.start
    }

    pub fn sways(&self) -> bool {
        !self.poses.is_empty()
    }
}

pub struct GeometryBuffers {
    pub pool: Vec<Buffer>,
    pub meshes: Buffer,
    pub mesh_materials: Buffer,
    pub levels: Buffer,
    pub nodes: Buffer,
    pub page_addresses: Buffer,
    pub wind_poses: Buffer,
    pub shares: Buffer,
    pub impostor_texels: Buffer,
    pub needs: NeedBuffers,
}

pub struct GeometryPool {
    /// By the scene's index.
    models: Vec<Option<ResidentModel>>,
    /// By their index in the device's table.
    resident: Vec<Option<ResidentMesh>>,
    /// The meshes whose `MeshInfo` and page table entries must be written again.
    dirty: BTreeSet<u32>,
    dynamic: Dynamic,
    budget: u64,
    chunk_bytes: u64,
    store: PageStore,
    residency: Residency,
    needs: Needs,
    /// The meshes whose clusters in the pool may name another scene's materials.
    to_rebind: BTreeSet<u32>,
    /// These two are declared before `workers`, so that dropping cancels their loads.
    loads: VecDeque<Load>,
    standby: Standby,
    workers: Option<Workers>,
    meshes: (Ranges, Table<MeshInfo>),
    mesh_materials: (Ranges, Table<u32>),
    latest_revision: u32,
    levels: (Ranges, Table<Level>),
    nodes: (Ranges, Table<Node>),
    page_addresses: (Ranges, Table<u32>),
    wind_poses: (Ranges, Table<PackedPose>),
    shares: (Ranges, Table<u64>),
    impostor_texels: (Ranges, Table<[u16; 2]>),
    hierarchy_depth: u32,
    has_impostors: bool,
    /// What has arrived in this frame.
    loaded_bytes: u64,
    /// The last frames in which pages came or went, and in which the distance field had to follow.
    changed_frame: u64,
    field_frame: u64,
    /// For each mesh in which a damaged page was met, a message about the first.
    damage: BTreeMap<u32, String>,
}

impl GeometryPool {
    pub fn new(caps: &Caps) -> Self {
        Self {
            models: Vec::new(),
            resident: Vec::new(),
            dirty: BTreeSet::new(),
            dynamic: Dynamic::default(),
            budget: 0,
            chunk_bytes: chunk_bytes(caps),
            store: PageStore::new(chunk_bytes(caps)),
            residency: Residency::new((chunk_bytes(caps) / UNIT_BYTES) as u32),
            needs: Needs::default(),
            to_rebind: BTreeSet::new(),
            loads: VecDeque::new(),
            standby: Standby::default(),
            workers: None,
            meshes: (Ranges::default(), Table::new("streaming/meshes")),
            mesh_materials: (Ranges::default(), Table::new("streaming/mesh-materials")),
            latest_revision: 0,
            levels: (Ranges::default(), Table::new("streaming/levels")),
            nodes: (Ranges::default(), Table::new("streaming/nodes")),
            page_addresses: (Ranges::default(), Table::new("streaming/page-table")),
            wind_poses: (Ranges::default(), Table::new("streaming/wind-poses")),
            shares: (Ranges::up_to(LINK_END), Table::new("streaming/shares")),
            impostor_texels: (Ranges::default(), Table::new("streaming/impostors")),
            hierarchy_depth: 0,
            has_impostors: false,
            loaded_bytes: 0,
            changed_frame: 0,
            field_frame: 0,
            damage: BTreeMap::new(),
        }
    }

    pub fn model(&self, id: ModelId) -> &ResidentModel {
        self.models[id.index() as usize].as_ref().expect("an instance's model is live")
    }

    pub fn model_mut(&mut self, id: ModelId) -> &mut ResidentModel {
        self.models[id.index() as usize].as_mut().expect("an instance's model is live")
    }

    /// That of the mesh at an index in the device's table.
    pub fn decoder(&self, mesh: u32) -> &Arc<Decoder> {
        &self.resident[mesh as usize].as_ref().expect("an instance's mesh is live").decoder
    }

    /// Whether all of a model's pages are resident.
    pub fn is_whole(&self, id: ModelId) -> bool {
        let meshes = self.model(id).mesh_range.clone();
        let mut meshes = meshes.flat_map(|index| &self.resident[index as usize]);
        meshes.all(|mesh| !mesh.addresses.contains(&NO_PAGE))
    }

    /// Whether any is being decoded.
    pub fn is_loading(&self, id: ModelId) -> bool {
        let meshes = &self.model(id).mesh_range;
        self.loads.iter().any(|load| meshes.contains(&self.residency.page(load.page).mesh))
    }

    pub fn hierarchy_depth(&self) -> u32 {
        self.hierarchy_depth
    }

    pub fn chunk_count(&self) -> u32 {
        self.store.chunk_count()
    }

    pub fn resident_bytes(&self) -> u64 {
        let loading: u32 = self.loads.iter().map(|load| self.residency.page(load.page).units).sum();
        u64::from(self.residency.placed_units() - loading) * UNIT_BYTES
    }

    pub fn missing_bytes(&self) -> u64 {
        self.residency.total_units() * UNIT_BYTES - self.resident_bytes()
    }

    pub fn loaded_bytes(&self) -> u64 {
        self.loaded_bytes
    }

    /// Whether the views need more than the budget holds.
    pub fn is_over_budget(&self) -> bool {
        self.residency.is_over_budget()
    }

    pub fn damage(&self) -> impl Iterator<Item = String> {
        let is_drawn = |index: u32| self.resident[index as usize].iter().any(|it| !it.is_standby);
        self.damage.iter().filter(move |(index, _)| is_drawn(**index)).map(|(_, text)| text.clone())
    }

    /// Changes when pages come or go.
    pub fn revision(&self) -> u64 {
        self.changed_frame
    }

    /// Changes when the distance field must be made again.
    pub fn field_revision(&self) -> u64 {
        self.field_frame
    }

    /// Whether the next upload changes any mesh.
    pub fn has_changes(&self) -> bool {
        !self.dirty.is_empty()
    }

    /// To be called when a material's `max_offset` has changed.
    pub fn refresh_offsets(&mut self) {
        self.dirty.extend(self.models.iter().flatten().flat_map(|model| model.mesh_range.clone()));
    }

    fn set_budget(&mut self, budget: u64) {
        if budget != self.budget {
            if budget < self.budget && self.store.bytes() > budget {
                self.empty_the_pool();
            }
            self.budget = budget;
            self.residency.set_budget((budget / UNIT_BYTES) as u32);
        }
    }

    pub fn absorb(&mut self, scene: &Scene, changed: &[ModelId], budget: u64) -> Result<()> {
        self.set_budget(budget);
        for &id in changed {
            let known =
                entry(&mut self.models, id.index()).as_ref().is_some_and(|model| model.id == id);
            match scene.model(id) {
                Some(model) if !known => self.add(id, model)?,
                None if known => self.remove(id),
                _ => {}
            }
        }
        self.sweep_standby(&scene.downgrade());
        if !changed.is_empty() {
            let drawn = self.resident.iter().flatten().filter(|mesh| !mesh.is_standby);
            self.has_impostors = drawn.clone().any(|mesh| mesh.impostor.is_some());
            self.hierarchy_depth = drawn.map(|mesh| mesh.depth).max().unwrap_or(0);
        }
        Ok(())
    }

    /// The only way to smaller buffers.
    fn empty_the_pool(&mut self) {
        self.drop_standby(|_, _| true);
        self.loads.clear();
        self.residency.clear();
        self.store = PageStore::new(self.chunk_bytes);
        for (index, mesh) in (0..).zip(&mut self.resident) {
            let Some(mesh) = mesh else { continue };
            self.latest_revision = self.latest_revision.wrapping_add(1);
            mesh.revision = self.latest_revision;
            mesh.addresses.fill(NO_PAGE);
            self.dirty.insert(index);
        }
    }

    fn add(&mut self, id: ModelId, model: &SceneModel) -> Result<()> {
        let resident = match self.take_over(id, model) {
            Some(twin) => twin,
            None => self.create(id, model)?,
        };
        self.models[id.index() as usize] = Some(resident);
        Ok(())
    }

    /// Gives a model its places in the tables. None of its pages is loaded yet.
    fn create(&mut self, id: ModelId, model: &SceneModel) -> Result<ResidentModel> {
        let cooked = model.cooked.clone();
        let mesh_range = self.meshes.0.allocate(cooked.meshes.len())?;
        let materials = model.materials[..].into();
        let wind = cooked.meshes.first().and_then(|mesh| mesh.wind.as_ref());
        let packed = wind.map(|wind| wind::pack_poses(&wind.texture)).unwrap_or_default();
        let poses = self.wind_poses.0.allocate(packed.len())?;
        self.wind_poses.1.write(poses.start, &packed);
        for (number, index) in mesh_range.clone().enumerate() {
            let pages = self.page_addresses.0.allocate(cooked.meshes[number].page_bytes.len())?;
            let wind = DeviceWind::new(&cooked.meshes[number], poses.start, &mut self.shares)?;
            let decoder = Decoder::new(&cooked, number, &materials, pages.start, wind);
            self.add_mesh(index, decoder, pages)?;
        }
        Ok(ResidentModel {
            id,
            materials: model.materials.clone(),
            totals: totals_of(&cooked),
            own_material_users: Users::default(),
            instances: 0,
            deformers: 0,
            has_impostors: false,
            mesh_range,
            poses,
            cooked,
            keepers: Keepers::default(),
        })
    }

    fn add_mesh(&mut self, index: u32, decoder: Decoder, pages: Range<u32>) -> Result<()> {
        let mesh = decoder.cooked();
        let (linked, node_shares) = link_shares(mesh, &mut self.shares)?;
        let flat = Hierarchy::flatten(&mesh.levels, &linked);
        let levels = self.levels.0.allocate(flat.levels.len())?;
        let nodes = self.nodes.0.allocate(flat.nodes.len())?;
        let move_level = |level: &Level| Level { root: nodes.start + level.root, ..*level };
        let move_node = |node: &Node| {
            let slack = node.slack + decoder.wind.tolerance;
            match node.page {
                NO_PAGE => Node { first: nodes.start + node.first, slack, ..*node },
                page => Node { page: pages.start + page, slack, ..*node },
            }
        };
        self.levels.1.write(levels.start, &flat.levels.iter().map(move_level).collect::<Vec<_>>());
        self.nodes.1.write(nodes.start, &flat.nodes.iter().map(move_node).collect::<Vec<_>>());

        let page = |(number, &bytes): (u32, &u32)| {
            let parents = mesh.page_parents(number).map(|parent| pages.start + parent);
            Page::new(bytes / UNIT_BYTES as u32, number < mesh.root_pages, parents)
        };
        self.residency.add(index, pages.start, (0..).zip(&mesh.page_bytes).map(page));
        let mut regions = vec![Region::EMPTY; pages.len()];
        for group in mesh.nodes.iter().filter(|node| node.page != NO_PAGE) {
            regions[group.page as usize].include(group.center, group.extent);
        }
        self.latest_revision = self.latest_revision.wrapping_add(1);
        self.dirty.insert(index);
        *entry(&mut self.resident, index) = Some(ResidentMesh {
            decoder: Arc::new(decoder),
            levels,
            root_groups: nodes.start + flat.root_groups.start..nodes.start + flat.root_groups.end,
            depth: flat.depth,
            node_shares,
            nodes,
            addresses: vec![NO_PAGE; pages.len()],
            material_runs: vec![MaterialRuns::new(); pages.len()],
            is_standby: false,
            pages,
            regions,
            streamed: None,
            materials: BTreeSet::new(),
            material_range: 0..0,
            revision: self.latest_revision,
            impostor: None,
        });
        Ok(())
    }

    fn remove(&mut self, id: ModelId) {
        self.models[id.index() as usize].take().into_iter().for_each(|model| self.free(model));
    }

    fn free(&mut self, model: ResidentModel) {
        self.free_meshes(model.mesh_range.clone());
        self.meshes.0.free(model.mesh_range);
        release(&mut self.wind_poses, model.poses);
    }

    /// Frees all but their indices. One that was being made ready may have writes still to be sent.
    fn free_meshes(&mut self, indices: Range<u32>) {
        for index in indices {
            let Some(mesh) = self.resident[index as usize].take() else { continue };
            self.loads.retain(|load| !mesh.pages.contains(&load.page));
            let placed = mesh.addresses.iter().filter(|&&address| address != NO_PAGE);
            placed.for_each(|&address| self.store.cancel_write(address));
            self.residency.remove(mesh.pages.clone());
            self.damage.remove(&index);
            self.mesh_materials.0.free(mesh.material_range);
            release(&mut self.shares, mesh.decoder.wind.shares.clone());
            release(&mut self.shares, mesh.node_shares);
            self.impostor_texels.0.free(mesh.impostor.unwrap_or_default().1);
            release(&mut self.levels, mesh.levels);
            release(&mut self.nodes, mesh.nodes);
            self.page_addresses.0.free(mesh.pages);
        }
    }

    /// `frame` is the index that shaders know this frame by.
    pub fn upload(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        frame: u32,
        max_offset: impl Fn(u32) -> f32,
    ) -> Result<GeometryBuffers> {
        for index in std::mem::take(&mut self.dirty) {
            let Some(mesh) = &mut self.resident[index as usize] else { continue };
            let materials = Vec::from_iter(mesh.materials.iter().copied());
            if mesh.material_range.len() != materials.len() {
                let range = self.mesh_materials.0.allocate(materials.len())?;
                self.mesh_materials.1.write(range.start, &materials);
                self.mesh_materials.0.free(std::mem::replace(&mut mesh.material_range, range));
            }
            let max_offset = materials.into_iter().map(&max_offset).fold(0.0, f32::max);
            self.page_addresses.1.write(mesh.pages.start, &mesh.addresses);
            self.meshes.1.write(index, &[mesh_info(mesh, max_offset, frame)]);
            mesh.streamed = None;
        }
        self.dynamic.retired.drain(..).for_each(|indices| self.meshes.0.free(indices));
        let is_streaming = self.residency.has_absent_pages() || !self.loads.is_empty();
        let page_count = is_streaming.then(|| self.page_addresses.1.len());
        Ok(GeometryBuffers {
            pool: self.store.flush(device, graph)?,
            meshes: self.meshes.1.flush(device, graph)?,
            mesh_materials: self.mesh_materials.1.flush(device, graph)?,
            levels: self.levels.1.flush(device, graph)?,
            nodes: self.nodes.1.flush(device, graph)?,
            page_addresses: self.page_addresses.1.flush(device, graph)?,
            wind_poses: self.wind_poses.1.flush(device, graph)?,
            shares: self.shares.1.flush(device, graph)?,
            impostor_texels: self.impostor_texels.1.flush(device, graph)?,
            needs: self.needs.buffers(device, graph, page_count)?,
        })
    }
}

/// Of one instance.
fn totals_of(model: &CookedModel) -> Totals {
    let placed = || model.placements.iter().map(|placement| &model.meshes[placement.mesh as usize]);
    Totals {
        instances: 1,
        source_triangles: placed().map(|mesh| mesh.source_triangles).sum(),
        clusters: placed().map(|mesh| u64::from(mesh.cluster_count)).sum(),
        root_clusters: placed().map(|mesh| u64::from(mesh.root_clusters)).sum(),
    }
}

fn mesh_info(mesh: &ResidentMesh, max_offset: f32, frame: u32) -> MeshInfo {
    let cooked = mesh.decoder.cooked();
    let Region { min, max } = mesh.streamed.unwrap_or(Region { min: Vec3::ZERO, max: Vec3::ZERO });
    MeshInfo {
        center: cooked.center,
        first_level: mesh.levels.start,
        extent: cooked.extent,
        level_count: mesh.levels.len() as u32,
        lod_sphere: cooked.lod_sphere,
        grid_origin: cooked.grid_origin.as_vec3(),
        grid_step: cooked.grid_step as f32,
        max_offset,
        is_resident: (!mesh.addresses.contains(&NO_PAGE)).into(),
        first_material: mesh.material_range.start,
        material_count: mesh.material_range.len() as u32,
        revision: mesh.revision,
        first_root_group: mesh.root_groups.start,
        root_group_count: mesh.root_groups.len() as u32,
        streamed_center: min.midpoint(max),
        streamed_frame: frame.wrapping_sub(mesh.streamed.is_none().into()),
        streamed_extent: (max - min) / 2.0,
        wind: mesh.decoder.wind.info,
        impostor: mesh.impostor.as_ref().map(|(info, _)| *info).unwrap_or_default(),
        ..MeshInfo::default()
    }
}
