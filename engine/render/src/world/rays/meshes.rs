//! Keeps the meshes' BVHs on the device: the ray scene's bottom level.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use sastrugi_geometry::animation::Pose;
use sastrugi_geometry::cluster::Cluster;
use sastrugi_gpu::{AccelerationStructure, Device, StructureContents};
use sastrugi_graph::Buffer;
use sastrugi_scene::CompressedBvh;

use super::cut::{Cut, Detail, MeshBvh};
use super::layout::RayTriangle;
use crate::Result;
use crate::core::context::Context;
use crate::core::table::{Ranges, Table, release};
use crate::core::workers::{Task, Workers};
use crate::world::streaming::Decoder;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MeshKey {
    /// The address of its decoder, which its entry keeps alive.
    decoder: usize,
    detail: Detail,
    /// The revision of a pose, and the placement in it.
    pose: Option<(u64, usize)>,
}

impl MeshKey {
    /// `pose` comes with the mesh's placement in it.
    pub fn new(decoder: &Arc<Decoder>, detail: Detail, pose: Option<(&Arc<Pose>, usize)>) -> Self {
        let pose = pose.map(|(it, at)| (it.revision, at));
        Self { decoder: Arc::as_ptr(decoder).addr(), detail, pose }
    }
}

/// A BVH's places on the device.
pub struct Resident {
    pub nodes: Range<u32>,
    pub triangles: Range<u32>,
    clusters: Range<u32>,
    pub structure: Option<Arc<AccelerationStructure>>,
}

enum State {
    Building(Task<MeshBvh>),
    Resident(Resident),
}

struct Entry {
    _decoder: Arc<Decoder>,
    /// For a mesh that deforms, whose next pose starts from the same.
    cut: Option<Task<Cut>>,
    state: State,
}

pub struct MeshBuffers {
    pub nodes: Buffer,
    pub triangles: Buffer,
    pub clusters: Buffer,
}

pub struct MeshBvhs {
    pub is_for_hardware: bool,
    entries: HashMap<MeshKey, Entry>,
    /// Those of the top levels too.
    nodes: (Ranges, Table<[u32; 20]>),
    triangles: (Ranges, Table<RayTriangle>),
    clusters: (Ranges, Table<Cluster>),
    /// Each with the byte offset of its triangles.
    unbuilt: Vec<(Arc<AccelerationStructure>, u64)>,
}

impl MeshBvhs {
    pub fn new(is_for_hardware: bool) -> Self {
        Self {
            is_for_hardware,
            entries: HashMap::new(),
            nodes: (Ranges::default(), Table::new("rays/nodes")),
            triangles: (Ranges::default(), Table::new("rays/triangles")),
            clusters: (Ranges::default(), Table::new("rays/clusters")),
            unbuilt: Vec::new(),
        }
    }

    /// Starts on a BVH, unless it is known, from what its key was made of.
    pub fn request(
        &mut self,
        workers: &Workers,
        key: MeshKey,
        decoder: &Arc<Decoder>,
        pose: Option<(&Arc<Pose>, usize)>,
    ) {
        if self.entries.contains_key(&key) {
            return;
        }
        let MeshKey { decoder: address, detail, .. } = key;
        let twins =
            self.entries.iter().filter(|(it, _)| (it.decoder, it.detail) == (address, detail));
        let known = pose.and_then(|_| twins.filter_map(|(_, entry)| entry.cut.clone()).next());
        let source = decoder.clone();
        let cut = known.unwrap_or_else(|| Task::new(move || Cut::new(&source, detail)));
        let kept = pose.map(|_| cut.clone());
        let (pose, is_for_hardware) = (pose.map(|(it, at)| (it.clone(), at)), self.is_for_hardware);
        let state = State::Building(workers.start(move || {
            let posed = pose.as_ref().and_then(|(pose, at)| pose.part(*at)?.mesh.as_ref());
            cut.wait().build(posed, is_for_hardware)
        }));
        self.entries.insert(key, Entry { _decoder: decoder.clone(), cut: kept, state });
    }

    /// Takes a BVH in if it has been built, or with `wait` once it has. Returns whether it is resident.
    pub fn take_in(&mut self, device: &Arc<Device>, key: &MeshKey, wait: bool) -> Result<bool> {
        let State::Building(task) = &self.entries[key].state else { return Ok(true) };
        let task = task.clone();
        let Some(built) = task.poll(wait) else { return Ok(false) };
        let clusters = self.clusters.0.allocate(built.clusters.len())?;
        self.clusters.1.write(clusters.start, &built.clusters);
        let triangles = self.triangles.0.allocate(built.triangles.len())?;
        let moved = |it: &RayTriangle| RayTriangle { cluster: it.cluster + clusters.start, ..*it };
        self.triangles.1.write(triangles.start, &Vec::from_iter(built.triangles.iter().map(moved)));
        let nodes = self.add_nodes(&built.bvh, triangles.start)?;
        let contents = StructureContents::Triangles(triangles.len() as u32);
        let structure = (self.is_for_hardware && !triangles.is_empty())
            .then(|| device.create_structure("rays/mesh", contents))
            .transpose()?;
        let offset = u64::from(triangles.start) * size_of::<RayTriangle>() as u64;
        self.unbuilt.extend(structure.iter().map(|it| (it.clone(), offset)));
        let resident = Resident { nodes, triangles, clusters, structure };
        self.entries.entry(*key).and_modify(|entry| entry.state = State::Resident(resident));
        Ok(true)
    }

    /// Unless it is being built, or has no triangles.
    pub fn resident(&self, key: &MeshKey) -> Option<&Resident> {
        match &self.entries[key].state {
            State::Resident(resident) if !resident.triangles.is_empty() => Some(resident),
            _ => None,
        }
    }

    /// The same mesh in the same pose, at any detail that is resident.
    pub fn stand_in(&self, key: &MeshKey) -> Option<MeshKey> {
        let twins =
            self.entries.keys().filter(|it| (it.decoder, it.pose) == (key.decoder, key.pose));
        twins.filter(|it| self.resident(it).is_some()).min_by_key(|it| it.detail.level).copied()
    }

    pub fn add_nodes(&mut self, bvh: &CompressedBvh, first_primitive: u32) -> Result<Range<u32>> {
        let nodes = self.nodes.0.allocate(bvh.node_count())?;
        self.nodes.1.write(nodes.start, &bvh.nodes_at(nodes.start, first_primitive));
        Ok(nodes)
    }

    pub fn free_nodes(&mut self, nodes: Range<u32>) {
        release(&mut self.nodes, nodes);
    }

    /// Frees or cancels all others.
    pub fn keep_only(&mut self, used: &HashSet<MeshKey>) {
        for (_, entry) in self.entries.extract_if(|key, _| !used.contains(key)) {
            let State::Resident(resident) = entry.state else { continue };
            release(&mut self.nodes, resident.nodes);
            release(&mut self.triangles, resident.triangles);
            release(&mut self.clusters, resident.clusters);
            if let Some(structure) = resident.structure {
                self.unbuilt.retain(|(other, _)| !Arc::ptr_eq(other, &structure));
            }
        }
    }

    pub fn upload(&mut self, cx: &mut Context) -> Result<MeshBuffers> {
        let buffers = MeshBuffers {
            nodes: self.nodes.1.flush(cx.device, cx.graph)?,
            triangles: self.triangles.1.flush(cx.device, cx.graph)?,
            clusters: self.clusters.1.flush(cx.device, cx.graph)?,
        };
        let unbuilt = std::mem::take(&mut self.unbuilt);
        cx.graph.build_bottom_levels("rays/build-meshes", unbuilt, &buffers.triangles);
        Ok(buffers)
    }
}
