//! The ray scene's top level for one vantage.
//!
//! It has two BVHs. One holds all that was chosen at some moment, is built in the background, and is
//! replaced now and then. The device drops an instance from it once that changes. The other holds the
//! instances that have changed since, and is built in each frame in which any does.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{DVec3, UVec2};
use sastrugi_gpu::StructureContents;
use sastrugi_graph::{Buffer, TopLevel};
use sastrugi_scene::{CompressedBvh, Scene};

use super::choice::{Choice, Chosen, Eye};
use super::layout::{NO_NODE, RayInstance, RayLeaf, RaySceneInfo};
use super::meshes::{MeshBvhs, MeshKey};
use crate::Result;
use crate::core::context::{Context, bytes_of};
use crate::core::frame_view::FrameView;
use crate::core::programs::{Shader, Variant};
use crate::core::table::Table;
use crate::core::workers::Task;
use crate::world::bindings::WorldBindings;
use crate::world::layout::INSTANCE_MASK_SHIFT;
use crate::world::tables::SceneTables;

pub const PLACE: Shader = Shader::new(&["world/rays/place.comp"]);

/// The most instances and triangles in the still BVH, and in the other.
const STILL_ROOM: (usize, u32) = (1 << 14, 230_000);
const MOVING_ROOM: (usize, u32) = (1 << 10, 50_000);
/// A frame builds meshes' BVHs of up to so many triangles itself, so that what is new shows at once.
const TRIANGLES_AT_ONCE: u32 = 1 << 14;
/// Instances that have changed join the still BVH after so many frames without a change, and at
/// the latest after the second number.
const MERGING_FRAMES: [u32; 2] = [8, 120];

/// What one frame knows.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub scene: &'a Scene,
    pub tables: &'a SceneTables,
    pub changed_slots: &'a [u32],
    pub frame: u32,
}

/// The instances of one of the two BVHs, as they were in a frame.
#[derive(Default)]
struct Selection {
    choice: Choice,
    frame: u32,
}

impl Selection {
    fn new(
        (cx, bvhs): (&Context, &mut MeshBvhs),
        from: Sources,
        eye: Eye,
        slots: (Vec<u32>, u32),
    ) -> Self {
        let sources = (from.scene, from.tables, &cx.programs.workers);
        Self { choice: Choice::new(&eye, sources, bvhs, slots), frame: from.frame }
    }

    /// Returns whether all its meshes are resident. It waits for up to so many triangles.
    fn take_in(&self, cx: &Context, bvhs: &mut MeshBvhs, mut triangles: u32) -> Result<bool> {
        let mut is_whole = true;
        for (count, key) in &self.choice.meshes {
            if !bvhs.take_in(cx.device, key, false)? {
                let left = triangles.checked_sub(*count);
                is_whole &= bvhs.take_in(cx.device, key, left.is_some())?;
                triangles = left.unwrap_or(0);
            }
        }
        Ok(is_whole)
    }

    fn bvh(&self, origin: DVec3, is_hasty: bool) -> impl FnOnce() -> CompressedBvh + use<> {
        let boxes =
            self.choice.chosen.iter().map(|it| [it.bounds.min - origin, it.bounds.max - origin]);
        let boxes = Vec::from_iter(boxes);
        move || CompressedBvh::new(boxes.into_iter(), 1, is_hasty)
    }
}

/// One of the two BVHs on the device.
#[derive(Default)]
struct Tree {
    selection: Selection,
    leaves: Vec<RayLeaf>,
    nodes: Range<u32>,
}

impl Tree {
    fn replace(
        &mut self,
        bvhs: &mut MeshBvhs,
        selection: Selection,
        bvh: Option<&CompressedBvh>,
        first_leaf: usize,
    ) -> Result<()> {
        bvhs.free_nodes(std::mem::take(&mut self.nodes));
        let leaf = |&Chosen { slot, mesh, .. }: &Chosen| {
            let (frame, resident) = (selection.frame, bvhs.resident(&mesh));
            let address = resident.and_then(|it| it.structure.as_ref()).map(|it| it.address());
            RayLeaf {
                slot,
                frame,
                root: resident.map_or(NO_NODE, |it| it.nodes.start),
                first_triangle: resident.map_or(0, |it| it.triangles.start),
                structure: bytemuck::cast(address.unwrap_or(0)),
            }
        };
        self.leaves = match bvh {
            Some(bvh) => {
                bvh.order.iter().map(|&at| leaf(&selection.choice.chosen[at as usize])).collect()
            }
            None => selection.choice.chosen.iter().map(leaf).collect(),
        };
        if let Some(bvh) = bvh {
            self.nodes = bvhs.add_nodes(bvh, first_leaf as u32)?;
        }
        self.selection = selection;
        Ok(())
    }

    fn root(&self) -> u32 {
        if self.nodes.is_empty() { NO_NODE } else { self.nodes.start }
    }
}

/// The next still BVH.
struct Pending {
    selection: Selection,
    origin: DVec3,
    /// The hardware builds its own.
    bvh: Option<Task<CompressedBvh>>,
}

pub struct TopBuffers {
    pub info: Buffer,
    pub instances: Buffer,
    pub origin: DVec3,
    pub size: f64,
    pub hardware: Option<TopLevel>,
}

pub struct Top {
    /// That of the latest choice for the still BVH, its least distance, and its frame.
    chosen_for: Option<(Eye, f64, u32)>,
    origin: DVec3,
    still: Tree,
    moving: Tree,
    pending: Option<Pending>,
    /// The slots that have changed since the still BVH was chosen, each with its last such frame.
    changed: HashMap<u32, u32>,
    changed_frame: u32,
    /// Whether a mesh of the moving BVH is still being built.
    is_incomplete: bool,
    /// Whether the device's instances must be placed again.
    is_stale: bool,
    cull_mask: u32,
    leaves: Table<RayLeaf>,
    instances: Table<RayInstance>,
    hardware: Option<TopLevel>,
}

impl Top {
    pub fn new() -> Self {
        Self {
            chosen_for: None,
            origin: DVec3::ZERO,
            still: Tree::default(),
            moving: Tree::default(),
            pending: None,
            changed: HashMap::new(),
            changed_frame: 0,
            is_incomplete: false,
            is_stale: true,
            cull_mask: 0,
            leaves: Table::new("rays/leaves"),
            instances: Table::new("rays/instances"),
            hardware: None,
        }
    }

    pub fn is_settled(&self) -> bool {
        self.pending.is_none() && !self.is_incomplete
    }

    pub fn meshes(&self) -> impl Iterator<Item = MeshKey> {
        let pending = self.pending.iter().map(|it| &it.selection);
        let selections = [&self.still.selection, &self.moving.selection].into_iter().chain(pending);
        selections.flat_map(|it| &it.choice.meshes).map(|(_, key)| *key)
    }

    pub fn free(self, bvhs: &mut MeshBvhs) {
        [self.still, self.moving].into_iter().for_each(|tree| bvhs.free_nodes(tree.nodes));
    }

    /// Follows the scene and the view. Returns whether it uses other meshes than before.
    pub fn follow(
        &mut self,
        cx: &Context,
        bvhs: &mut MeshBvhs,
        from: Sources,
        view: &FrameView,
    ) -> Result<bool> {
        let (eye, cells) = (Eye::of(view), from.tables.cells());
        let mut has_changes = false;
        if self.chosen_for.is_some() {
            let matters = |slot: &&u32| eye.rank_of(cells.bounds_of(**slot)).is_some();
            for &slot in from.changed_slots.iter().filter(matters) {
                self.changed.insert(slot, from.frame);
                (self.changed_frame, has_changes) = (from.frame, true);
            }
        }
        self.is_stale |=
            !from.changed_slots.is_empty() || self.cull_mask != view.settings.cull.mask;
        self.cull_mask = view.settings.cull.mask;

        let waits = view.frame.wait_for_streaming;
        let is_due =
            (self.pending.is_none() || view.is_cut) && self.is_due(&eye, from.frame, waits);
        if is_due {
            let slots = (eye.largest(from.tables, STILL_ROOM.0), STILL_ROOM.1);
            let (selection, origin) = (Selection::new((cx, bvhs), from, eye, slots), eye.origin());
            self.chosen_for = Some((eye, selection.choice.clearance, from.frame));
            let start = || cx.programs.workers.start(selection.bvh(origin, false));
            let bvh = (!bvhs.is_for_hardware).then(start);
            self.pending = Some(Pending { selection, origin, bvh });
        }
        // With nothing to go on with, a small scene is worth a short wait.
        let is_first = is_due && (self.still.leaves.is_empty() || view.is_cut);
        let at_once = if waits { u32::MAX } else { TRIANGLES_AT_ONCE };
        let has_arrived =
            self.take_pending(cx, bvhs, if waits || is_first { at_once } else { 0 })?;
        let is_rebuilt = has_arrived || has_changes || self.is_incomplete;
        if is_rebuilt {
            self.build_moving(cx, bvhs, from, eye, at_once)?;
        }
        Ok(is_due || is_rebuilt)
    }

    fn is_due(&self, eye: &Eye, frame: u32, waits: bool) -> bool {
        let Some((earlier, clearance, chosen_frame)) = &self.chosen_for else { return true };
        let [calm, age] = [self.changed_frame, *chosen_frame].map(|then| frame.wrapping_sub(then));
        let is_crowded = self.changed.len() > MOVING_ROOM.0 && (calm > 0 || waits && age > 30);
        let is_old = calm >= MERGING_FRAMES[0] || age >= MERGING_FRAMES[1];
        eye.has_left(earlier, *clearance) || is_crowded || is_old && !self.changed.is_empty()
    }

    /// Returns whether the next still BVH has taken over. It waits for up to so many triangles.
    fn take_pending(&mut self, cx: &Context, bvhs: &mut MeshBvhs, triangles: u32) -> Result<bool> {
        let Some(pending) = &self.pending else { return Ok(false) };
        let is_ready = pending.selection.take_in(cx, bvhs, triangles)?
            && pending.bvh.iter().all(|bvh| bvh.poll(triangles > 0).is_some());
        let Some(Pending { selection, origin, bvh }) = self.pending.take_if(|_| is_ready) else {
            return Ok(false);
        };
        self.changed.retain(|_, frame| frame.wrapping_sub(selection.frame).cast_signed() > 0);
        self.still.replace(bvhs, selection, bvh.as_ref().map(Task::wait), 0)?;
        self.leaves.write(0, &self.still.leaves);
        self.origin = origin;
        Ok(true)
    }

    fn build_moving(
        &mut self,
        cx: &Context,
        bvhs: &mut MeshBvhs,
        from: Sources,
        eye: Eye,
        at_once: u32,
    ) -> Result<()> {
        let rank = |&slot: &u32| Some((eye.rank_of(from.tables.cells().bounds_of(slot))?, slot));
        let mut ranked = Vec::from_iter(self.changed.keys().filter_map(rank));
        ranked.sort_unstable_by(|a, b| b.cmp(a));
        let slots = ranked.iter().take(MOVING_ROOM.0).map(|(_, slot)| *slot).collect();
        let mut selection = Selection::new((cx, bvhs), from, eye, (slots, MOVING_ROOM.1));
        self.is_incomplete = !selection.take_in(cx, bvhs, at_once)?;
        for chosen in
            selection.choice.chosen.iter_mut().filter(|it| bvhs.resident(&it.mesh).is_none())
        {
            chosen.mesh = bvhs.stand_in(&chosen.mesh).unwrap_or(chosen.mesh);
            selection.choice.meshes.push((0, chosen.mesh));
        }
        let bvh = (!bvhs.is_for_hardware).then(|| selection.bvh(self.origin, true)());
        let first = self.still.leaves.len();
        self.moving.replace(bvhs, selection, bvh.as_ref(), first)?;
        self.leaves.write(first as u32, &self.moving.leaves);
        self.is_stale = true;
        Ok(())
    }

    pub fn upload(
        &mut self,
        cx: &mut Context,
        bvhs: &MeshBvhs,
        world: WorldBindings,
    ) -> Result<TopBuffers> {
        let count = (self.still.leaves.len() + self.moving.leaves.len()) as u32;
        let is_stale = std::mem::take(&mut self.is_stale);
        if is_stale && bvhs.is_for_hardware {
            self.renew_structure(cx, bvhs, count)?;
        }
        let address = self.hardware.as_ref().map_or(0, |it| it.structure.address());
        let any_mesh = self.hardware.as_ref().and_then(|it| it.children.first());
        let info = RaySceneInfo {
            origin: self.origin.as_ivec3(),
            leaf_count: count,
            roots: UVec2::new(self.still.root(), self.moving.root()),
            structure: bytemuck::cast(address),
            instance_mask: self.cull_mask << INSTANCE_MASK_SHIFT,
            any_mesh: bytemuck::cast(any_mesh.map_or(0, |it| it.address())),
            ..RaySceneInfo::default()
        };
        let info = cx.graph.upload("rays/scene", &[info]);
        self.instances.reserve(count);
        let leaves = self.leaves.flush(cx.device, cx.graph)?;
        let mut instances = self.instances.flush(cx.device, cx.graph)?;
        if is_stale {
            let room = count.next_power_of_two();
            let records = if self.hardware.is_some() { room } else { 0 };
            let mut records = cx.graph.buffer("rays/records", bytes_of::<[u32; 16]>(records));
            let shader = PLACE.with_if(self.hardware.is_some(), "RAY_QUERIES");
            let program = cx.programs.get(shader, Variant::PLAIN);
            world
                .read(cx.graph.compute("rays/place", program))
                .read("ray_scene", &info)
                .read("ray_leaves", &leaves)
                .write("ray_instances", &mut instances)
                .write("records", &mut records)
                .dispatch_over([room, 1, 1]);
            self.hardware
                .iter()
                .for_each(|top| cx.graph.build_top_level("rays/build", top, &records));
        }
        Ok(TopBuffers {
            info,
            instances,
            origin: self.origin,
            size: self.still.selection.choice.size,
            hardware: self.hardware.clone(),
        })
    }

    /// It has room for a power of two of instances, so that it seldom needs another buffer.
    fn renew_structure(&mut self, cx: &Context, bvhs: &MeshBvhs, count: u32) -> Result<()> {
        let contents = StructureContents::Instances(count.next_power_of_two());
        let structure = match self.hardware.take().filter(|it| it.structure.contents() == contents)
        {
            Some(top) => top.structure,
            None => cx.device.create_structure("rays/top", contents)?,
        };
        let children = self.meshes().filter_map(|key| bvhs.resident(&key)?.structure.clone());
        self.hardware = Some(TopLevel { structure, children: Arc::from_iter(children) });
        Ok(())
    }
}
