//! Gives each mesh of each instance a slot in the device's tables.

use bytemuck::bytes_of;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use sastrugi_geometry::{Bounds, CookedMesh};
use sastrugi_scene::{Instance, InstanceId, MaterialId, ModelId};
use smallvec::SmallVec;

use super::cells::Cells;
use super::layout::*;
use crate::core::layout::{FAR_AWAY, split_position};
use crate::core::table::entry;
use crate::world::streaming::ResidentModel;

/// What an instance is made of, which decides its slots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Uses {
    pub model: ModelId,
    pub material: Option<MaterialId>,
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
        Self { model, material, evaluates_offset: evaluate_offset, deforms_snow, fades }
    }
}

struct Record {
    id: InstanceId,
    uses: Uses,
    slots: SmallVec<[u32; 2]>,
}

pub struct Instances {
    /// By the scene's index.
    records: Vec<Option<Record>>,
    unused_slots: Vec<u32>,
    pub slot_count: u32,
    pub cells: Cells,
    /// Slots with their new bounds, which `cells` has yet to hear of.
    moves: Vec<(u32, Bounds)>,
    /// This frame's [`InstanceUpdate`]s, as the bytes that the graph takes over.
    updates: Vec<u8>,
    /// This many of the last unused slots were in use a frame ago.
    vacated: usize,
}

impl Instances {
    pub fn new() -> Self {
        Self {
            records: Vec::new(),
            unused_slots: Vec::new(),
            slot_count: 0,
            cells: Cells::new(),
            moves: Vec::new(),
            updates: Vec::new(),
            vacated: 0,
        }
    }

    pub fn id_at(&self, index: u32) -> Option<InstanceId> {
        Some(self.records.get(index as usize)?.as_ref()?.id)
    }

    pub fn uses(&self, id: InstanceId) -> Option<Uses> {
        self.records.get(id.index() as usize)?.as_ref().map(|record| record.uses)
    }

    pub fn remove(&mut self, id: InstanceId) {
        for slot in
            entry(&mut self.records, id.index()).take().into_iter().flat_map(|record| record.slots)
        {
            self.cells.remove(slot);
            self.unused_slots.push(slot);
            self.vacated += 1;
        }
    }

    /// Makes room for this many calls of [`Self::set`].
    pub fn reserve(&mut self, count: usize) {
        self.updates.reserve(count * size_of::<InstanceUpdate>());
    }

    /// Brings the cells up to date. Moves get a loop of their own, in which the cache misses of many
    /// overlap.
    pub fn commit(&mut self) {
        self.moves.drain(..).for_each(|(slot, bounds)| self.cells.update(slot, bounds));
        self.cells.commit();
    }

    /// At most one for each slot. A slot that has become unused loses its flags.
    pub fn take_updates(&mut self, frame: u32) -> Vec<u8> {
        let info = InstanceInfo { changed_frame: frame, ..InstanceInfo::default() };
        let vacated = self.unused_slots.iter().rev().take(std::mem::take(&mut self.vacated));
        for &slot in vacated {
            let emptied = InstanceUpdate { info, slot, is_new: 1, ..InstanceUpdate::default() };
            self.updates.extend_from_slice(bytes_of(&emptied));
        }
        std::mem::take(&mut self.updates)
    }

    /// Adds an instance, or updates one whose model is the same. Returns the most metres that a wind
    /// of strength 1 moves it.
    pub fn set(
        &mut self,
        id: InstanceId,
        instance: &Instance,
        model: &ResidentModel,
        frame: u32,
    ) -> f32 {
        let (uses, mut sway) = (Uses::of(instance), 0f32);
        let record = entry(&mut self.records, id.index()).get_or_insert(Record {
            id,
            uses,
            slots: SmallVec::new(),
        });
        record.uses = uses;
        let world_from_model = instance.transform.world_from_model();
        let Bounds { min, max } = model.cooked.bounds;
        let center = world_from_model.transform_point3((min + max) * 0.5);
        let radius =
            (max - min).length() as f32 * 0.5 * instance.transform.scale.abs().max_element();

        for (part, placement) in model.cooked.placements.iter().enumerate() {
            let mesh = &model.cooked.meshes[placement.mesh as usize];
            let world_from_grid =
                world_from_model * placement.model_from_mesh * mesh_from_grid(mesh);
            let (transform, bounds) =
                (device_transform(&world_from_grid), world_bounds(mesh, &world_from_grid));
            let is_new = part == record.slots.len();
            if is_new {
                record.slots.push(self.unused_slots.pop().unwrap_or(self.slot_count));
                self.vacated = self.vacated.saturating_sub(1);
                self.slot_count = self.slot_count.max(record.slots[part] + 1);
                self.cells.insert(record.slots[part], bounds);
            } else {
                self.moves.push((record.slots[part], bounds));
            }
            let mut info = InstanceInfo {
                sphere: (center - transform.cell.as_dvec3()).as_vec3().extend(radius),
                mesh: model.first_mesh() + placement.mesh,
                id: id.index(),
                changed_frame: frame,
                ..device_info(instance, transform.signed_scale.is_normal())
            };
            if let Some(wind) = &mesh.wind {
                (info.wind_strength, info.wind_phase) = (instance.wind_strength, instance.phase());
                sway = sway.max(wind.reach * transform.signed_scale.abs() * instance.wind_strength);
            }
            let slot = record.slots[part];
            let update =
                InstanceUpdate { transform, info, slot, is_new: is_new.into(), padding: [0; 2] };
            self.updates.extend_from_slice(bytes_of(&update));
        }
        sway
    }
}

fn mesh_from_grid(mesh: &CookedMesh) -> DAffine3 {
    DAffine3::from_mat3_translation(
        DMat3::from_diagonal(DVec3::splat(mesh.grid_step)),
        mesh.grid_origin,
    )
}

fn world_bounds(mesh: &CookedMesh, world_from_grid: &DAffine3) -> Bounds {
    let center = world_from_grid.transform_point3(mesh.center.as_dvec3());
    let extent = world_from_grid.matrix3.abs() * mesh.extent.as_dvec3();
    Bounds { min: center - extent, max: center + extent }
}

fn device_transform(world_from_grid: &DAffine3) -> InstanceTransform {
    let (linear, (cell, offset)) =
        (world_from_grid.matrix3, split_position(world_from_grid.translation));
    // Gershgorin's bound on the largest singular value, which is exact unless the matrix shears.
    let scale = ((linear.transpose() * linear).abs() * DVec3::ONE).max_element().sqrt() as f32;
    InstanceTransform {
        rows: [0, 1, 2].map(|row| linear.row(row).as_vec3().extend(offset[row])),
        cell,
        signed_scale: if linear.determinant() < 0.0 { -scale } else { scale },
    }
}

fn device_info(instance: &Instance, has_size: bool) -> InstanceInfo {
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
            | flag(instance.visible, INSTANCE_VISIBLE)
            | flag(instance.casts_shadow, INSTANCE_CASTS_SHADOW)
            | flag(instance.deforms_snow, INSTANCE_DEFORMS_SNOW)
            | flag(instance.in_distance_field, INSTANCE_IN_FIELD),
        ..InstanceInfo::default()
    }
}
