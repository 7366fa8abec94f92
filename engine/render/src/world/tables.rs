//! Keeps the scene's instances, geometry, materials and terrain on the device.
//!
//! The work follows what changed, so a still scene uploads nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use sastrugi_gpu::{Caps, Device};
use sastrugi_scene::{Changes, InstanceId, InstanceKind, ModelId, Scene, WeakScene};

use super::bindings::WorldBuffers;
use super::cells::Cells;
use super::counts::{Totals, Users};
use super::instances::{Instances, PlacedSlot, Uses};
use super::label_zones::DeviceZones;
use super::layout::*;
use super::materials::MaterialLibrary;
use super::streaming::GeometryPool;
use super::terrain::DeviceTerrain;
use crate::Result;
use crate::core::context::Context;
use crate::core::programs::Shader;
use crate::core::table::Table;

pub const UPDATE_INSTANCES: Shader = Shader::new(&["world/update_instances.comp"]);

/// The most mesh instances that a device draws: the table with the largest rows must fit one buffer.
pub fn max_instances(caps: &Caps) -> usize {
    let row_bytes = size_of::<InstanceInfo>().max(size_of::<InstanceTransform>());
    (caps.max_storage_buffer_bytes as usize / row_bytes).min(sastrugi_scene::MAX_MESH_INSTANCES)
}

pub struct SceneTables {
    /// The one that was last drawn.
    pub scene: WeakScene,
    pub geometry: GeometryPool,
    pub materials: MaterialLibrary,
    pub totals: Totals,
    /// Of the instances that deform snow.
    deformer_totals: Totals,
    /// The instances that are culled, or whose hooks fade, at a distance from the camera.
    fading_instances: i64,
    /// What this frame took in.
    pub changes: Changes,
    instances: Instances,
    /// For each model with baked wind, by its index: the most metres that any of its instances has
    /// moved at strength 1.
    sways: BTreeMap<u32, f32>,
    /// The indices of the models that have skins or morph targets.
    skinned: BTreeSet<u32>,
    terrain: DeviceTerrain,
    label_zones: DeviceZones,
    /// Now and a frame ago.
    transforms: [Table<InstanceTransform>; 2],
    infos: [Table<InstanceInfo>; 2],
}

impl SceneTables {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            scene: WeakScene::default(),
            geometry: GeometryPool::new(device.caps()),
            materials: MaterialLibrary::new(device)?,
            totals: Totals::default(),
            deformer_totals: Totals::default(),
            fading_instances: 0,
            changes: Changes::default(),
            instances: Instances::new(),
            sways: BTreeMap::new(),
            skinned: BTreeSet::new(),
            terrain: DeviceTerrain::default(),
            label_zones: DeviceZones::new(),
            transforms: ["scene/transforms", "scene/previous-transforms"].map(Table::new),
            infos: ["scene/instances", "scene/previous-instances"].map(Table::new),
        })
    }

    pub fn instance_at(&self, index: u32) -> Option<InstanceId> {
        self.instances.id_at(index)
    }

    pub fn cells(&self) -> &Cells {
        &self.instances.cells
    }

    pub fn placed_slot(&self, scene: &Scene, slot: u32) -> Option<PlacedSlot> {
        self.instances.placed_slot(scene, &self.geometry, slot)
    }

    /// The slots that the next upload changes.
    pub fn changed_slots(&self) -> Vec<u32> {
        self.instances.changed_slots()
    }

    /// Takes in what changed, and returns whether anything did. What goes is taken out first,
    /// because what comes may have the same index.
    pub fn absorb(&mut self, scene: &mut Scene, geometry_budget: u64, frame: u32) -> Result<bool> {
        let changes = scene.take_changes();
        let restarted = self.reshape(scene, &changes.models)?;
        for &id in &changes.instances {
            let Some(old) = self.instances.uses(id) else { continue };
            let new =
                scene.drawn_instance(id).filter(|_| self.instances.id_at(id.index()) == Some(id));
            if new.is_some_and(|new| new.model == old.model) && !restarted.contains(&old.model) {
                continue;
            }
            self.count(&old, -1);
            self.instances.remove(id);
        }
        let left = std::mem::replace(&mut self.scene, scene.downgrade());
        if left != self.scene {
            self.geometry.leave(&left);
            self.materials.leave(&left);
        }
        self.geometry.absorb(scene, &changes.models, geometry_budget)?;
        for &id in &changes.models {
            self.instances.set_model(id, scene.model(id).map(|model| &*model.cooked));
            match scene.model(id).is_some() && self.geometry.model(id).sways() {
                true => drop(self.sways.entry(id.index()).or_default()),
                false => drop(self.sways.remove(&id.index())),
            }
            match scene.model(id).is_some_and(|model| model.cooked.deforms()) {
                true => self.skinned.insert(id.index()),
                false => self.skinned.remove(&id.index()),
            };
        }
        let others = self.instances.shift(&changes.moved);
        self.instances.reserve(changes.instances.len() + others.len() + changes.posed.len());
        let edited = changes.instances.iter().chain(&others).map(|&id| (id, false));
        for (id, is_only_posed) in edited.chain(changes.posed.iter().map(|&id| (id, true))) {
            let Some(drawn) = scene.drawn_instance(id) else { continue };
            let instance = &*drawn;
            let (old, new) = (self.instances.uses(id), Uses::of(instance));
            if old.as_ref() != Some(&new) {
                self.count(&new, 1);
                old.iter().for_each(|old| self.count(old, -1));
                self.geometry.bake_impostors(new.model)?;
            }
            let (model, pose) = (self.geometry.model(instance.model), scene.pose_of(instance));
            let posed = (instance, pose.map(|pose| &**pose));
            let sway = self.instances.set(
                id,
                posed,
                model,
                (frame, is_only_posed),
                scene.instance_kind(id) == Some(InstanceKind::Terrain),
            )?;
            if sway > 0.0 {
                self.sways.entry(instance.model.index()).and_modify(|most| *most = most.max(sway));
            }
        }
        self.instances.cells.commit();
        self.materials.absorb(scene, &changes.materials);
        self.changes = changes;
        Ok(self.changes != Changes::default())
    }

    /// Gives dynamic models their new forms. Returns those whose instances must be added anew.
    fn reshape(&mut self, scene: &Scene, changed: &[ModelId]) -> Result<BTreeSet<ModelId>> {
        let mut restarted = BTreeSet::new();
        for &id in changed {
            let Some(reshaped) = self.geometry.reshape(id, scene)? else { continue };
            let model = self.geometry.model(id);
            for (totals, count) in
                [(&mut self.totals, model.instances), (&mut self.deformer_totals, model.deformers)]
            {
                totals.add(&reshaped.old_totals, -count);
                totals.add(&model.totals, count);
            }
            restarted.extend((!reshaped.has_earlier_positions).then_some(id));
        }
        Ok(restarted)
    }

    /// Whether any model has baked wind.
    pub fn has_wind(&self) -> bool {
        !self.sways.is_empty()
    }

    /// Whether any has a skin or morph targets.
    pub fn has_skins(&self) -> bool {
        !self.skinned.is_empty()
    }

    /// Whether where the camera stands decides what is drawn, or its shape.
    pub fn follows_the_camera(&self) -> bool {
        self.fading_instances > 0 || self.materials.reads_camera()
    }

    /// Counts an instance in (`sign` 1) or out (-1).
    fn count(&mut self, uses: &Uses, sign: i64) {
        let model = self.geometry.model_mut(uses.model);
        model.instances += sign;
        self.fading_instances += sign * i64::from(uses.fades);
        let change = Users {
            all: sign,
            with_offset: sign * i64::from(uses.evaluates_offset),
            deforming: sign * i64::from(uses.deforms_snow),
            swaying: sign * i64::from(model.sways()),
            skinned: sign * i64::from(model.cooked.deforms()),
        };
        model.deformers += change.deforming;
        self.totals.add(&model.totals, sign);
        self.deformer_totals.add(&model.totals, change.deforming);
        uses.slot_materials.iter().for_each(|(_, id)| self.materials.count_users(id, change));
        if let Some(material) = uses.material {
            return self.materials.count_users(material, change);
        }
        // A model counts as one user of its own materials.
        let change = model.own_material_users.add(change);
        if change != Users::default() {
            model.materials.iter().for_each(|&own| self.materials.count_users(own, change));
        }
    }

    /// Adds the passes that upload it all, and fills in its part of `globals`.
    pub fn upload(
        &mut self,
        cx: &mut Context,
        scene: &Scene,
        globals: &mut FrameGlobals,
    ) -> Result<WorldBuffers> {
        let (device, graph) = (cx.device, &mut *cx.graph);
        if self.materials.take_offsets_changed() {
            self.geometry.refresh_offsets();
        }
        let assets_changed = self.materials.has_changes() || self.geometry.has_changes();
        let materials = self.materials.upload(device, graph, scene, globals)?;
        if self.has_wind() {
            // A little more, for the rounding of poses.
            let sway = 1.05 * self.sways.values().fold(0.0, |most, &sway| sway.max(most));
            globals.max_offset += sway * globals.now.wind_strength;
        }
        let geometry = self
            .geometry
            .upload(device, graph, globals.now.index, |at| self.materials.max_offset_at(at))?;

        let (terrain, label_zones);
        (globals.label_zone_count, label_zones) = self.label_zones.upload(device, graph, scene)?;
        (globals.terrain, terrain) = self.terrain.upload(device, graph, scene)?;

        let (slots, instance_indices) = (self.instances.slot_count, self.instances.index_count());
        self.transforms.iter_mut().for_each(|table| table.reserve(slots));
        self.infos.iter_mut().for_each(|table| table.reserve(slots));
        let (updates, has_wind) = (self.instances.take_updates(globals.now.index), self.has_wind());
        let cells = &mut self.instances.cells;
        let mut buffers = WorldBuffers {
            geometry,
            materials,
            transforms: [
                self.transforms[0].flush(device, graph)?,
                self.transforms[1].flush(device, graph)?,
            ],
            infos: [self.infos[0].flush(device, graph)?, self.infos[1].flush(device, graph)?],
            palettes: self.instances.palettes.flush(device, graph)?,
            poses: self.instances.poses.flush(device, graph)?,
            cells: cells.cells.flush(device, graph)?,
            cell_members: cells.cell_members.flush(device, graph)?,
            terrain,
            terrain_pages: None,
            label_zones,
            cell_count: cells.cells.len(),
            slot_count: slots,
            instance_indices,
            assets_changed,
            instances_changed: updates.iter().any(|bytes| !bytes.is_empty()),
            may_deform: has_wind || globals.any_raster_hooks != 0,
            hierarchy_depth: self.geometry.hierarchy_depth(),
            has_impostors: self.geometry.has_impostors(),
            totals: self.totals,
            deformer_totals: self.deformer_totals,
        };
        self.geometry.rebind(cx, &mut buffers.geometry.pool);
        update_instances(cx, updates, globals.now.index, &mut buffers);
        Ok(buffers)
    }
}

/// `pending` holds the bytes of updates and of moves.
fn update_instances(
    cx: &mut Context,
    mut pending: [Vec<u8>; 2],
    frame: u32,
    buffers: &mut WorldBuffers,
) {
    /// Keeps a batch within the smallest range that a device may give a storage buffer.
    const BATCH: usize = 1 << 19;
    let ([transforms, previous_transforms], [infos, previous_infos]) =
        (&mut buffers.transforms, &mut buffers.infos);
    while pending.iter().any(|bytes| !bytes.is_empty()) {
        let mut upload = |name, bytes: &mut Vec<u8>, size: usize| {
            let mut batch = match bytes.len().saturating_sub(BATCH * size) {
                0 => std::mem::take(bytes),
                rest => bytes.split_off(rest),
            };
            let count = batch.len() / size;
            // A binding is never shorter than one record.
            batch.resize(batch.len().max(size), 0);
            (cx.graph.upload_bytes(name, batch), count as u32)
        };
        let (updates, update_count) =
            upload("scene/updates", &mut pending[0], size_of::<InstanceUpdate>());
        let (moves, move_count) = upload("scene/moves", &mut pending[1], size_of::<InstanceMove>());
        cx.compute("scene/update-instances", UPDATE_INSTANCES)
            .read("updates", &updates)
            .read("moves", &moves)
            .write("transforms", transforms)
            .write("previous_transforms", previous_transforms)
            .write("instances", infos)
            .write("previous_instances", previous_infos)
            .constants([update_count, move_count, frame])
            .dispatch_over([update_count + move_count, 1, 1]);
    }
}
