//! The tables of models, materials and instances, and the edits that keep them consistent.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::Vec4;
use sastrugi_geometry::CookedModel;
use sastrugi_geometry::animation::{Pose, Poser};

use crate::animation::Actors;
use crate::decal::Decals;
use crate::dynamic::DynamicModels;
use crate::error::in_batch;
use crate::fog::Fog;
use crate::ground::Placed;
use crate::instance::check_data;
use crate::label_zones::LabelZones;
use crate::labels::Labels;
use crate::lamps::Lamps;
use crate::parents::{Parents, Space};
use crate::rays::{InstanceBvh, LazyModelBvh};
use crate::room::check_mesh_instances;
use crate::scatter::Scatters;
use crate::shown::Hiding;
use crate::slots::Slots;
use crate::snow::SnowState;
use crate::split::Splits;
use crate::texture::SharedTextures;
use crate::view::Views;
use crate::{Error, ErrorKind, Instance, InstanceId, Material, MaterialId};
use crate::{InstanceKind, Light, ModelId, Param, Result, Sky, Sun, Transform, Wind};

/// The most materials in a scene, the models' own included.
pub const MAX_MATERIALS: usize = 65_535;

/// A model in a scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SceneModel {
    /// Its geometry.
    pub cooked: Arc<CookedModel>,
    /// The scene's material for each of `cooked.materials`.
    pub materials: Vec<MaterialId>,
    /// The lights that each instance gets, in the model's space.
    pub lights: Vec<Light>,
    /// What the intensities in its file are multiplied by.
    pub(crate) light_scale: f32,
    /// If it has a rig: what poses it, and its pose at rest.
    pub poses: Option<(Arc<Poser>, Arc<Pose>)>,
    pub(crate) bvh: LazyModelBvh,
}

impl SceneModel {
    fn new(cooked: Arc<CookedModel>, materials: Vec<MaterialId>) -> Self {
        let poses = Poser::new(&cooked).map(|poser| {
            let rest = poser.pose(poser.rig.rest());
            (poser.into(), rest.into())
        });
        Self {
            cooked,
            materials,
            lights: Vec::new(),
            light_scale: 1.0,
            poses,
            bvh: LazyModelBvh::default(),
        }
    }
}

/// What was added, edited or removed. In each list the removed handles come first, and a live one
/// further on may have the same index. What came and went between two lists is in neither.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    /// Models.
    pub models: Vec<ModelId>,
    /// Materials.
    pub materials: Vec<MaterialId>,
    /// Instances.
    pub instances: Vec<InstanceId>,
    /// Live instances that have another transform, and are in no other list.
    pub moved: Vec<(InstanceId, Transform)>,
    /// Live instances that have another pose, and are in no other list.
    pub posed: Vec<InstanceId>,
}

/// A value, and how many others refer to it.
#[derive(Debug)]
pub(crate) struct Shared<T> {
    pub(crate) value: T,
    users: usize,
}

/// What there is to draw. An edit that fails changes nothing.
#[derive(Debug)]
pub struct Scene {
    /// The directional light.
    pub sun: Sun,
    /// The background and its light.
    pub sky: Sky,
    /// What sways the models that have baked wind.
    pub wind: Wind,
    params: BTreeMap<String, Param>,
    pub(crate) models: Slots<ModelId, Shared<SceneModel>>,
    pub(crate) materials: Slots<MaterialId, Shared<Material>>,
    textures: SharedTextures,
    pub(crate) instances: Slots<InstanceId, Instance>,
    /// Since the changes were last taken. Some may have been edited or removed too. A slot's note is
    /// its place here, if it has one.
    pub(crate) moved: Vec<(InstanceId, Transform)>,
    pub(crate) actors: Actors,
    pub(crate) labels: Labels,
    pub(crate) label_zones: LabelZones,
    pub(crate) dynamic: DynamicModels,
    pub(crate) parents: Parents,
    pub(crate) splits: Splits,
    pub(crate) rays: InstanceBvh,
    pub(crate) terrain: Placed,
    pub(crate) scatters: Scatters,
    pub(crate) lamps: Lamps,
    pub(crate) fog: Fog,
    pub(crate) decals: Decals,
    pub(crate) views: Views,
    pub(crate) snow: SnowState,
    pub(crate) mesh_instances: usize,
    /// Unique in the process, and renewed whenever the changes are taken.
    pub(crate) revision: u64,
    pub(crate) life: Arc<()>,
}

pub(crate) fn next_revision() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            views: Views::default(),
            sun: Sun::default(),
            sky: Sky::default(),
            wind: Wind::default(),
            params: BTreeMap::new(),
            models: Slots::default(),
            materials: Slots::default(),
            textures: SharedTextures::default(),
            instances: Slots::default(),
            moved: Vec::new(),
            actors: Actors::default(),
            labels: Labels::default(),
            label_zones: LabelZones::default(),
            dynamic: DynamicModels::default(),
            parents: Parents::default(),
            splits: Splits::default(),
            rays: InstanceBvh::default(),
            terrain: Placed::default(),
            scatters: Scatters::default(),
            lamps: Lamps::default(),
            fog: Fog::default(),
            decals: Decals::default(),
            snow: SnowState::default(),
            mesh_instances: 0,
            revision: next_revision(),
            life: Arc::default(),
        }
    }
}

impl Scene {
    /// `None` when the handle is stale.
    pub fn model(&self, id: ModelId) -> Option<&SceneModel> {
        self.models.get(id).map(|model| &model.value)
    }

    /// `None` when the handle is stale.
    pub fn material(&self, id: MaterialId) -> Option<&Material> {
        self.materials.get(id).map(|material| &material.value)
    }

    /// `None` when the handle is stale.
    #[inline]
    pub fn instance(&self, id: InstanceId) -> Option<&Instance> {
        self.instances.get(id)
    }

    /// Every model, by index.
    pub fn models(&self) -> impl Iterator<Item = (ModelId, &SceneModel)> {
        self.models.iter().map(|(id, model)| (id, &model.value))
    }

    /// Every material, by index.
    pub fn materials(&self) -> impl Iterator<Item = (MaterialId, &Material)> {
        self.materials.iter().map(|(id, material)| (id, &material.value))
    }

    /// Every instance, by index.
    pub fn instances(&self) -> impl Iterator<Item = (InstanceId, &Instance)> {
        self.instances.iter()
    }

    /// How many instances there are.
    pub fn instance_count(&self) -> usize {
        self.instances.len()
    }

    /// The same, counting each mesh that a model places.
    pub fn mesh_instance_count(&self) -> usize {
        self.mesh_instances
    }

    /// What hooks read as `scene_params`.
    pub fn params(&self) -> &BTreeMap<String, Param> {
        &self.params
    }

    /// Adds or changes a scene-wide parameter.
    pub fn set_param(&mut self, name: &str, value: Param) -> Result<()> {
        value.check(name)?;
        self.params.insert(name.to_owned(), value);
        Ok(())
    }

    /// Removes a scene-wide parameter, and returns its value.
    pub fn remove_param(&mut self, name: &str) -> Option<Param> {
        self.params.remove(name)
    }

    /// Adds a model, with one material for each of its own ([`Material::of_model`]), and the lights
    /// that its instances carry ([`Light::of_model`]).
    pub fn add_model(
        &mut self,
        cooked: Arc<CookedModel>,
        mut own: Vec<Material>,
        lights: Vec<Light>,
    ) -> Result<ModelId> {
        let lights = lights.into_iter().map(Light::checked).collect::<Result<_>>()?;
        assert_eq!(own.len(), cooked.materials.len());
        self.check_material_room(own.len())?;
        own.iter().try_for_each(Material::check)?;
        own.iter_mut().for_each(|material| self.textures.share(material));
        let insert = |value| self.materials.insert(Shared { value, users: 1 });
        let materials = own.into_iter().map(insert).collect();
        let value = SceneModel { lights, ..SceneModel::new(cooked, materials) };
        Ok(self.models.insert(Shared { value, users: 0 }))
    }

    /// Says by how much a model's lights were brightened, so that a clip's intensities are too.
    pub fn note_light_scale(&mut self, id: ModelId, scale: f32) -> Result<()> {
        self.models.get_mut_quietly(id).map(|model| model.value.light_scale = scale)
    }

    /// Adds a model whose materials are the scene's already.
    pub(crate) fn add_model_with(
        &mut self,
        cooked: Arc<CookedModel>,
        materials: &[MaterialId],
    ) -> Result<ModelId> {
        materials.iter().try_for_each(|&material| self.count_material_use(Some(material), 1))?;
        let value = SceneModel::new(cooked, materials.to_vec());
        Ok(self.models.insert(Shared { value, users: 0 }))
    }

    pub(crate) fn is_model_used(&self, id: ModelId) -> bool {
        self.models.get(id).is_some_and(|model| model.users > 0)
    }

    /// Removes a model that has no instances, and those of its materials that no instance uses.
    pub fn remove_model(&mut self, id: ModelId) -> Result<()> {
        let users = self.models.live(id)?.users;
        if users > 0 {
            let prototypes = self.scatters().flat_map(|(_, scatter)| &scatter.prototypes);
            let message = match prototypes.filter(|it| it.model == id).count() {
                0 => format!("the model has {users} instances"),
                count => format!("a scatter uses the model, which has {} instances", users - count),
            };
            return Err(Error::new(ErrorKind::InUse, message));
        }
        self.remove_parts(id)?;
        self.dynamic.forget(id);
        for id in self.models.remove(id)?.value.materials {
            let material = self.materials.get_mut_quietly(id)?;
            material.users -= 1;
            if material.users == 0 {
                self.materials.remove(id)?;
            }
        }
        Ok(())
    }

    pub(crate) fn check_material_room(&self, more: usize) -> Result<()> {
        if self.materials.len() + more > MAX_MATERIALS {
            let message = format!("a scene holds at most {MAX_MATERIALS} materials");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(())
    }

    /// Adds a material.
    pub fn add_material(&mut self, mut material: Material) -> Result<MaterialId> {
        self.check_material_room(1)?;
        material.check()?;
        self.textures.share(&mut material);
        Ok(self.materials.insert(Shared { value: material, users: 0 }))
    }

    /// Replaces a material.
    pub fn set_material(&mut self, id: MaterialId, mut material: Material) -> Result<()> {
        material.check()?;
        self.textures.share(&mut material);
        self.materials.edit(id)?.value = material;
        Ok(())
    }

    /// Changes a copy of a material, and keeps it if it is valid.
    pub fn edit_material(
        &mut self,
        id: MaterialId,
        edit: impl FnOnce(&mut Material),
    ) -> Result<()> {
        let mut material = self.materials.live(id)?.value.clone();
        edit(&mut material);
        self.set_material(id, material)
    }

    /// Removes a material that no instance, model, volume or decal uses.
    pub fn remove_material(&mut self, id: MaterialId) -> Result<()> {
        let Shared { value, users } = self.materials.live(id)?;
        if *users > 0 {
            let message = format!(
                "{users} instances, models, scatters, volumes or decals use material `{}`",
                value.name
            );
            return Err(Error::new(ErrorKind::InUse, message));
        }
        self.materials.remove(id).map(drop)
    }

    /// What an instance of the model counts for against [`crate::MAX_MESH_INSTANCES`].
    pub(crate) fn weight(&self, model: ModelId) -> Result<usize> {
        Ok(self.models.live(model)?.value.cooked.placements.len().max(1))
    }

    /// Fails unless all these further instances fit, each a model and a count. It takes the memory
    /// for them at once, so that a lack of it is an error.
    pub fn reserve_instances(&mut self, more: &[(ModelId, usize)]) -> Result<()> {
        let [mut copies, mut weight, mut lights] = [0usize; 3];
        for &(model, count) in more {
            let own_lights = self.models.live(model)?.value.lights.len();
            copies = copies.saturating_add(count);
            weight = weight.saturating_add(self.weight(model)?.saturating_mul(count));
            lights = lights.saturating_add(own_lights.saturating_mul(count));
        }
        self.lamps.check_room(lights)?;
        check_mesh_instances(weight.saturating_add(self.mesh_instances))?;
        self.instances.reserve(copies)
    }

    /// Fails unless `count` more instances of `model` fit.
    pub fn check_instance_room(&self, model: ModelId, count: usize) -> Result<()> {
        self.lamps.check_room(self.models.live(model)?.value.lights.len().saturating_mul(count))?;
        check_mesh_instances(
            self.weight(model)?.saturating_mul(count).saturating_add(self.mesh_instances),
        )
    }

    pub(crate) fn count_material_use(&mut self, id: Option<MaterialId>, sign: isize) -> Result<()> {
        if let Some(id) = id {
            let users = &mut self.materials.get_mut_quietly(id)?.users;
            *users = users.wrapping_add_signed(sign);
        }
        Ok(())
    }

    /// Counts `instance` as a user of its model and material (`+1`), or no longer (`-1`).
    pub(crate) fn count_user(&mut self, instance: &Instance, sign: isize) -> Result<()> {
        self.check_uses(instance)?;
        instance.named_materials().try_for_each(|id| self.count_material_use(Some(id), sign))?;
        let users = &mut self.models.get_mut_quietly(instance.model)?.users;
        *users = users.wrapping_add_signed(sign);
        Ok(())
    }

    /// The same for an instance that is drawn.
    fn count_use(&mut self, instance: &Instance, sign: isize) -> Result<()> {
        let weight = self.weight(instance.model)? as isize;
        self.count_user(instance, sign)?;
        self.mesh_instances = self.mesh_instances.wrapping_add_signed(sign * weight);
        Ok(())
    }

    /// Adds an instance.
    pub fn add_instance(&mut self, instance: Instance) -> Result<InstanceId> {
        let instance = instance.checked()?;
        self.check_instance_room(instance.model, 1)?;
        self.instances.reserve(1)?;
        self.count_use(&instance, 1)?;
        let id = self.instances.insert(instance);
        let instance = self.instances.live(id)?;
        self.lamps.add_own(id, &self.models.live(instance.model)?.value.lights, instance);
        self.dynamic.note(instance.model, id, true);
        self.rays.touch(id);
        Ok(id)
    }

    /// Changes a copy of an instance, and keeps it if it is valid.
    pub fn edit_instance(
        &mut self,
        id: InstanceId,
        edit: impl FnOnce(&mut Instance),
    ) -> Result<()> {
        let old = self.instances.live(id)?.clone();
        let mut new = old.clone();
        edit(&mut new);
        let mut new = new.checked()?;
        if self.actors.contains(id) {
            new.pose = old.pose.clone().filter(|_| new.model == old.model);
        }
        let others = self.mesh_instances - self.weight(old.model)?;
        check_mesh_instances(others + self.weight(new.model)?)?;
        if new.model != old.model {
            self.lamps.check_room(self.models.live(new.model)?.value.lights.len())?;
        }
        let has_moved = new.transform != old.transform;
        let moves = (has_moved && self.parents.involves(id))
            .then(|| self.plan_moves(Space::World, [(id, new.transform)].into_iter()))
            .transpose()?;
        self.count_use(&new, 1)?;
        self.count_use(&old, -1)?;
        if new.model != old.model {
            self.actors.forget(id);
            self.dynamic.note(old.model, id, false);
            self.dynamic.note(new.model, id, true);
            self.lamps.remove_own(id);
            self.lamps.add_own(id, &self.models.live(new.model)?.value.lights, &new);
        }
        if has_moved {
            self.lamps.follow(id, &new.transform);
            self.decals.follow(id, &new.transform);
        }
        if has_moved || new.model != old.model || new.pose != old.pose {
            self.rays.touch(id);
        }
        let must_pass_on = Hiding::by(&new) != Hiding::by(&old) || new.model != old.model;
        if new != old {
            *self.instances.edit(id)? = new;
        }
        if let Some(moves) = moves {
            self.carry_out(moves);
        }
        if must_pass_on {
            self.pass_on_hiding(id);
        }
        if self.splits.is_split(id) { self.edit_nodes(id, &old) } else { Ok(()) }
    }

    /// Removes an instance.
    pub fn remove_instance(&mut self, id: InstanceId) -> Result<()> {
        let is_tile = self.instances.tag(id) == InstanceKind::Terrain as u8;
        self.forget_split(id)?;
        let instance = self.instances.remove(id)?;
        if is_tile {
            self.terrain.live.retain(|&other| other != id);
        }
        self.actors.forget(id);
        self.lamps.forget(id);
        self.decals.forget(id);
        self.labels.forget(id);
        self.dynamic.note(instance.model, id, false);
        self.parents.forget(id).into_iter().for_each(|orphan| self.pass_on_hiding(orphan));
        self.rays.touch(id);
        self.count_use(&instance, -1)
    }

    /// Moves instances: all of them or, on an error, none.
    pub fn set_transforms(&mut self, transforms: &[(InstanceId, Transform)]) -> Result<()> {
        self.move_instances(transforms.iter().copied())
    }

    /// The same for pairs that are not in one slice.
    pub fn move_instances(
        &mut self,
        transforms: impl Iterator<Item = (InstanceId, Transform)> + Clone,
    ) -> Result<()> {
        self.move_in(Space::World, transforms)
    }

    pub(crate) fn move_in(
        &mut self,
        space: Space,
        transforms: impl Iterator<Item = (InstanceId, Transform)> + Clone,
    ) -> Result<()> {
        // The slots lie far apart. In a loop this short, the cache misses of many overlap.
        for (index, (id, _)) in transforms.clone().enumerate() {
            let instance = self.instances.live(id).map_err(in_batch("instance", index))?;
            std::hint::black_box(instance.transform.scale);
        }
        for (index, (_, transform)) in transforms.clone().enumerate() {
            transform.check().map_err(in_batch("instance", index))?;
        }
        if self.parents.is_empty() {
            self.place(transforms);
        } else {
            self.carry_out(self.plan_moves(space, transforms)?);
        }
        Ok(())
    }

    /// Gives instances transforms that have been checked, and leaves their children alone.
    pub(crate) fn place(
        &mut self,
        transforms: impl Iterator<Item = (InstanceId, Transform)> + Clone,
    ) {
        let has_rays = self.rays.is_built();
        self.moved.reserve(transforms.size_hint().0);
        for (id, transform) in transforms.clone() {
            let Some((instance, place)) = self.instances.get_mut_with_note(id) else { continue };
            let transform = transform.normalized();
            if instance.transform == transform {
                continue;
            }
            instance.transform = transform;
            if has_rays {
                self.rays.touch(id);
            }
            match self.moved.get_mut(*place as usize).filter(|(listed, _)| *listed == id) {
                Some((_, listed)) => *listed = transform,
                None => {
                    *place = self.moved.len() as u32;
                    self.moved.push((id, transform));
                }
            }
        }
        if self.decals.are_carried() {
            transforms
                .clone()
                .for_each(|(id, transform)| self.decals.follow(id, &transform.normalized()));
        }
        if self.lamps.are_carried() {
            transforms.for_each(|(id, transform)| self.lamps.follow(id, &transform.normalized()));
        }
    }

    /// Sets instances' data: all of it or, on an error, none.
    pub fn set_instance_data(&mut self, data: &[(InstanceId, Vec4)]) -> Result<()> {
        for (index, &(id, value)) in data.iter().enumerate() {
            self.instances.live(id).and(check_data(value)).map_err(in_batch("instance", index))?;
        }
        for &(id, value) in data {
            if self.instances.live(id)?.data != value {
                match self.splits.is_split(id) {
                    true => self.edit_instance(id, |instance| instance.data = value)?,
                    false => self.instances.edit(id)?.data = value,
                }
            }
        }
        Ok(())
    }

    /// Whether there is anything for [`Self::take_changes`] to take, or snow has been edited.
    pub fn has_changes(&self) -> bool {
        self.models.has_changes()
            || self.materials.has_changes()
            || self.instances.has_changes()
            || !self.moved.is_empty()
            || !self.actors.posed.is_empty()
            || self.snow.is_stale
    }

    /// Everything added, edited or removed since the last call, each once.
    pub fn take_changes(&mut self) -> Changes {
        self.revision = next_revision();
        let mut moved = std::mem::take(&mut self.moved);
        if self.instances.has_changes() {
            moved.retain(|&(id, _)| self.instances.is_unchanged(id));
        }
        let mut posed = std::mem::take(&mut self.actors.posed);
        if !posed.is_empty() {
            moved.iter().for_each(|(id, _)| _ = posed.remove(id));
        }
        let changes = Changes {
            posed: posed.into_iter().filter(|&id| self.instances.is_unchanged(id)).collect(),
            moved,
            models: self.models.take_changes(),
            materials: self.materials.take_changes(),
            instances: self.instances.take_changes(),
        };
        self.update_label_zones(&changes);
        changes
    }

    /// Makes the next [`Self::take_changes`] list everything.
    pub fn mark_all_changed(&mut self) {
        self.models.mark_all();
        self.materials.mark_all();
        self.instances.mark_all();
    }
}
