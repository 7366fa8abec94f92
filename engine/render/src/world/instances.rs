//! Gives each mesh of each instance a slot in the device's tables.

use std::mem::offset_of;
use std::num::{NonZeroU32, NonZeroU64};
use std::sync::Arc;

use bytemuck::bytes_of;
use glam::{DVec3, Vec3};
use sastrugi_geometry::CookedModel;
use sastrugi_geometry::animation::Pose;
use sastrugi_scene::{Instance, InstanceId, MaterialId, ModelId, Scene, SlotMaterials, Transform};
use smallvec::SmallVec;

use super::cells::Cells;
use super::layout::*;
use super::palettes::{Palettes, pack_tint};
use super::placing::{Part, Placed};
use super::poses::{self, Poses};
use crate::Result;
use crate::core::layout::FAR_AWAY;
use crate::core::table::entry;
use crate::world::streaming::{GeometryPool, ResidentModel};

/// What an instance is made of, which decides its slots.
#[derive(Clone, PartialEq, Eq)]
pub struct Uses {
    pub model: ModelId,
    pub material: Option<MaterialId>,
    pub slot_materials: SlotMaterials,
    pub evaluates_offset: bool,
    pub deforms_snow: bool,
    /// Whether it is culled, or a hook of it fades, at a distance from the camera.
    pub fades: bool,
}

impl Uses {
    pub fn of(instance: &Instance) -> Self {
        let Instance { model, material, evaluate_offset, deforms_snow, .. } = *instance;
        let hooks = instance
            .offset_distance
            .min(instance.mask_distance)
            .min(instance.depth_offset_distance);
        let fades = hooks.min(instance.cull_distance).is_finite();
        let slot_materials = instance.slot_materials.clone();
        Self {
            model,
            material,
            slot_materials,
            evaluates_offset: evaluate_offset,
            deforms_snow,
            fades,
        }
    }
}

struct Record {
    id: InstanceId,
    uses: Uses,
    palette: Option<u32>,
    pose: Option<NonZeroU64>,
    slots: SmallVec<[u32; 2]>,
}

/// The little of a record that a move needs, so that many fit a page of memory.
#[derive(Clone, Copy, Default)]
struct Mover {
    first_slot: u32,
    /// Its model's index plus 1, unless more than its place follows from its transform.
    model: Option<NonZeroU32>,
}

/// What is in a slot.
pub struct PlacedSlot {
    pub placed: Placed,
    /// Its index in the device's table.
    pub mesh: u32,
    /// If a skin or morph targets move it: the pose, and its placement.
    pub pose: Option<(Arc<Pose>, usize)>,
    pub is_snow: bool,
    /// How far away it is drawn or casts a shadow; negative if it never does.
    reach: f32,
}

impl PlacedSlot {
    pub fn is_met_from(&self, eye: DVec3) -> bool {
        let Placed { transform, sphere, .. } = &self.placed;
        let center = transform.cell.as_dvec3() + sphere.truncate().as_dvec3();
        let distance = (center.distance(eye) as f32 - sphere.w).max(0.0);
        transform.signed_scale.is_normal() && distance <= self.reach
    }
}

/// So many moves go through each step in turn. Their cache misses overlap, and the rest stays cached.
const MOVES_AT_ONCE: usize = 256;

pub struct Instances {
    /// By each model's index.
    parts: Vec<Vec<Part>>,
    /// By the scene's index.
    records: Vec<Option<Record>>,
    movers: Vec<Mover>,
    /// By slot: the index of the instance that it was last given to, and the placement.
    owners: Vec<[u32; 2]>,
    unused_slots: Vec<u32>,
    pub slot_count: u32,
    pub cells: Cells,
    pub palettes: Palettes,
    pub poses: Poses,
    /// This frame's [`InstanceUpdate`]s and [`InstanceMove`]s, as the bytes that the graph takes over.
    updates: Vec<u8>,
    moves: Vec<u8>,
    /// This many of the last unused slots were in use a frame ago.
    vacated: usize,
}

impl Instances {
    pub fn new() -> Self {
        Self {
            parts: Vec::new(),
            records: Vec::new(),
            movers: Vec::new(),
            owners: Vec::new(),
            unused_slots: Vec::new(),
            slot_count: 0,
            cells: Cells::new(),
            palettes: Palettes::new(),
            poses: Poses::new(),
            moves: Vec::new(),
            updates: Vec::new(),
            vacated: 0,
        }
    }

    pub fn index_count(&self) -> u32 {
        self.records.len() as u32
    }

    pub fn id_at(&self, index: u32) -> Option<InstanceId> {
        Some(self.records.get(index as usize)?.as_ref()?.id)
    }

    pub fn uses(&self, id: InstanceId) -> Option<Uses> {
        self.records.get(id.index() as usize)?.as_ref().map(|record| record.uses.clone())
    }

    /// `None` for one that is not in use.
    pub fn placed_slot(
        &self,
        scene: &Scene,
        geometry: &GeometryPool,
        slot: u32,
    ) -> Option<PlacedSlot> {
        let [index, placement] = self.owners[slot as usize].map(|it| it as usize);
        let record =
            self.records[index].as_ref().filter(|it| it.slots.get(placement) == Some(&slot))?;
        let instance = scene.drawn_instance(record.id)?;
        let (model, pose) = (geometry.model(instance.model), scene.pose_of(&instance));
        let own = model.cooked.placements[placement].mesh;
        let posed = pose.and_then(|pose| Some((pose, pose.part(placement)?)));
        let placed = match posed {
            Some((pose, part)) => {
                Part::posed(&model.cooked.meshes[own as usize], part, pose.bounds)
                    .place(&instance.transform)
            }
            None => {
                self.parts[instance.model.index() as usize][placement].place(&instance.transform)
            }
        };
        Some(PlacedSlot {
            placed,
            mesh: model.first_mesh() + own,
            pose: posed.filter(|it| it.1.mesh.is_some()).map(|(pose, _)| (pose.clone(), placement)),
            is_snow: scene.is_snow_patch(&instance),
            reach: if instance.visible || instance.casts_shadow {
                instance.cull_distance
            } else {
                -1.0
            },
        })
    }

    /// Those that [`Self::take_updates`] is about to change.
    pub fn changed_slots(&self) -> Vec<u32> {
        let slots = |bytes: &[u8], size: usize, at: usize| {
            let slot = |record: &[u8]| bytemuck::pod_read_unaligned::<u32>(&record[at..at + 4]);
            Vec::from_iter(bytes.chunks_exact(size).map(slot))
        };
        let updated =
            slots(&self.updates, size_of::<InstanceUpdate>(), offset_of!(InstanceUpdate, slot));
        let moved = slots(&self.moves, size_of::<InstanceMove>(), offset_of!(InstanceMove, slot));
        [&updated, &moved, &self.unused_slots[self.unused_slots.len() - self.vacated..]].concat()
    }

    pub fn remove(&mut self, id: InstanceId) {
        *entry(&mut self.movers, id.index()) = Mover::default();
        let Some(record) = entry(&mut self.records, id.index()).take() else { return };
        record.palette.into_iter().for_each(|address| self.palettes.release(address));
        record.pose.into_iter().for_each(|key| self.poses.release(key));
        for slot in record.slots {
            self.cells.remove(slot);
            self.unused_slots.push(slot);
            self.vacated += 1;
        }
    }

    /// Makes room for this many calls of [`Self::set`].
    pub fn reserve(&mut self, count: usize) {
        self.updates.reserve(count * size_of::<InstanceUpdate>());
    }

    /// To be called when a model comes or goes, before any of its instances is set.
    pub fn set_model(&mut self, id: ModelId, model: Option<&CookedModel>) {
        *entry(&mut self.parts, id.index()) = model.map(Part::all_of).unwrap_or_default();
    }

    /// Follows instances that have only moved. Returns those that need [`Self::set`] for it: the ones
    /// that sway or have a rig, and the ones that were or are now scaled to nothing.
    pub fn shift(&mut self, moved: &[(InstanceId, Transform)]) -> Vec<InstanceId> {
        self.moves.reserve(moved.len() * size_of::<InstanceMove>());
        let (mut movers, mut boxes, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for chunk in moved.chunks(MOVES_AT_ONCE) {
            let mover = |id: InstanceId| self.movers.get(id.index() as usize).copied();
            movers.extend(chunk.iter().map(|&(id, _)| mover(id).unwrap_or_default()));
            for ((id, own), Mover { first_slot, model }) in chunk.iter().zip(movers.drain(..)) {
                let Some(model) = model else {
                    others.push(*id);
                    continue;
                };
                let parts = &self.parts[model.get() as usize - 1];
                let slots = match parts.len() {
                    1 => &[first_slot][..],
                    _ => self.records[id.index() as usize].as_ref().map_or(&[][..], |it| &it.slots),
                };
                let before = (self.moves.len(), boxes.len());
                for (part, &slot) in parts.iter().zip(slots) {
                    let Placed { transform, sphere, bounds } = part.place(own);
                    if !transform.signed_scale.is_normal() {
                        self.moves.truncate(before.0);
                        boxes.truncate(before.1);
                        others.push(*id);
                        break;
                    }
                    let moved = InstanceMove { transform, sphere, slot, padding: [0; 3] };
                    self.moves.extend_from_slice(bytes_of(&moved));
                    boxes.push((slot, bounds));
                }
            }
            self.cells.update_all(&mut boxes);
        }
        others
    }

    /// The updates and the moves, at most one for each slot. A slot that has become unused loses its flags.
    pub fn take_updates(&mut self, frame: u32) -> [Vec<u8>; 2] {
        let info = InstanceInfo { changed_frame: frame, ..InstanceInfo::default() };
        let vacated = self.unused_slots.iter().rev().take(std::mem::take(&mut self.vacated));
        for &slot in vacated {
            let emptied = InstanceUpdate { info, slot, is_new: 1, ..InstanceUpdate::default() };
            self.updates.extend_from_slice(bytes_of(&emptied));
        }
        [&mut self.updates, &mut self.moves].map(std::mem::take)
    }

    /// Adds an instance, or updates one whose model is the same. Returns the most metres that a wind
    /// of strength 1 moves it. With `is_only_posed`, nothing but its pose has changed.
    pub fn set(
        &mut self,
        id: InstanceId,
        (instance, pose): (&Instance, Option<&Pose>),
        model: &ResidentModel,
        (frame, is_only_posed): (u32, bool),
        is_terrain: bool,
    ) -> Result<f32> {
        let (uses, mut sway) = (Uses::of(instance), 0f32);
        let record = entry(&mut self.records, id.index()).get_or_insert(Record {
            id,
            uses: uses.clone(),
            palette: None,
            pose: None,
            slots: SmallVec::new(),
        });
        record.uses = uses;
        let palette = self.palettes.acquire(instance, &model.materials)?;
        let old_palette = std::mem::replace(&mut record.palette, palette);
        old_palette.into_iter().for_each(|address| self.palettes.release(address));
        let look = palette.unwrap_or_else(|| pack_tint(instance.tint));
        let (key, mut address) = pose.and_then(|it| self.poses.acquire(&model.cooked, it)).unzip();
        std::mem::replace(&mut record.pose, key).into_iter().for_each(|it| self.poses.release(it));
        let mut is_plain = model.cooked.rig.is_none();
        let parts =
            self.parts[instance.model.index() as usize].iter().zip(&model.cooked.placements);
        for (index, (part, placement)) in parts.enumerate() {
            let mesh = &model.cooked.meshes[placement.mesh as usize];
            let posed = pose.and_then(|pose| Some((pose.part(index)?, pose.bounds)));
            let Placed { transform, sphere, bounds } = match posed {
                Some((own, bounds)) => Part::posed(mesh, own, bounds).place(&instance.transform),
                None if is_only_posed && pose.is_some() => continue,
                None => part.place(&instance.transform),
            };
            is_plain &= transform.signed_scale.is_normal() && mesh.wind.is_none();
            let is_new = index == record.slots.len();
            if is_new {
                record.slots.push(self.unused_slots.pop().unwrap_or(self.slot_count));
                self.vacated = self.vacated.saturating_sub(1);
                self.slot_count = self.slot_count.max(record.slots[index] + 1);
                self.cells.insert(record.slots[index], bounds);
                *entry(&mut self.owners, record.slots[index]) = [id.index(), index as u32];
            } else {
                self.cells.update(record.slots[index], bounds);
            }
            let mut info = InstanceInfo {
                sphere,
                mesh: model.first_mesh() + placement.mesh,
                id: id.index(),
                changed_frame: frame,
                look,
                ..device_info(instance, transform.signed_scale.is_normal(), is_terrain)
            };
            if let Some(wind) = &mesh.wind {
                info.wind_strength = instance.wind_strength;
                info.deformation = instance.phase().to_bits();
                sway = sway.max(wind.reach * transform.signed_scale.abs() * instance.wind_strength);
            }
            if let Some((own, address)) =
                posed.and_then(|it| it.0.mesh.as_ref()).zip(address.as_mut())
            {
                info.material_and_flags |= INSTANCE_IS_POSED;
                info.deformation = std::mem::replace(address, *address + poses::rows_of(own));
            }
            let slot = record.slots[index];
            let update =
                InstanceUpdate { transform, info, slot, is_new: is_new.into(), padding: [0; 2] };
            self.updates.extend_from_slice(bytes_of(&update));
        }
        *entry(&mut self.movers, id.index()) = Mover {
            first_slot: record.slots.first().copied().unwrap_or_default(),
            model: NonZeroU32::new(instance.model.index() + 1).filter(|_| is_plain),
        };
        Ok(sway)
    }
}

fn device_info(instance: &Instance, has_size: bool, is_terrain: bool) -> InstanceInfo {
    let reach = |distance: f32| if distance > 1e-20 { distance.min(FAR_AWAY) } else { -1.0 };
    let offset_distance = if instance.evaluate_offset { instance.offset_distance } else { 0.0 };
    let flag = |set: bool, flag: u32| if set && has_size { flag } else { 0 };
    InstanceInfo {
        data: instance.data,
        hook_distances: Vec3::new(
            offset_distance,
            instance.mask_distance,
            instance.depth_offset_distance,
        )
        .map(reach),
        cull_distance: instance.cull_distance.min(FAR_AWAY),
        material_and_flags: instance.material.map_or(NO_MATERIAL, MaterialId::index)
            | u32::from(instance.mask) << INSTANCE_MASK_SHIFT
            | flag(!instance.slot_materials.is_empty(), INSTANCE_HAS_PALETTE)
            | flag(is_terrain, INSTANCE_IS_TERRAIN)
            | flag(instance.visible, INSTANCE_VISIBLE)
            | flag(instance.casts_shadow, INSTANCE_CASTS_SHADOW)
            | flag(instance.deforms_snow, INSTANCE_DEFORMS_SNOW)
            | flag(instance.in_distance_field, INSTANCE_IN_FIELD)
            | flag(instance.pose_time.is_some(), INSTANCE_HAS_POSE_TIME),
        pose_time: instance.pose_time.unwrap_or_default(),
        ..InstanceInfo::default()
    }
}
