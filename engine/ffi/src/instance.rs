//! Instances, in batches. A batch succeeds whole or changes nothing.

use std::collections::HashSet;

use sastrugi::glam::{Quat, Vec4};
use sastrugi::{Instance, InstanceId, MaterialId, ModelId, Scene, SceneFile, Transform};

use crate::handles::{scene_id, stale};
use crate::loans::Question;
use crate::material::SastrugiMaterialId;
use crate::pointers::*;
use crate::scene::{SastrugiModelId, SastrugiScene, about};
use crate::status::{SastrugiBool, SastrugiStatus, call};

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SastrugiInstanceId {
    pub id: u64,
}
scene_id!(SastrugiInstanceId, InstanceId);

/// Scales, then rotates, then moves.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SastrugiTransform {
    pub position: [f64; 3],
    pub rotation: [f32; 4],
    pub scale: [f32; 3],
}

impl From<Transform> for SastrugiTransform {
    fn from(Transform { position, rotation, scale }: Transform) -> Self {
        Self { position: position.into(), rotation: rotation.into(), scale: scale.into() }
    }
}

impl From<SastrugiTransform> for Transform {
    fn from(SastrugiTransform { position, rotation, scale }: SastrugiTransform) -> Self {
        Self {
            position: position.into(),
            rotation: Quat::from_array(rotation),
            scale: scale.into(),
        }
    }
}

/// A material for one slot, which is a place in sastrugi_scene_list_model_materials.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct SastrugiSlotMaterial {
    pub slot: u32,
    pub material: SastrugiMaterialId,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiInstanceDesc {
    pub struct_size: usize,
    pub model: SastrugiModelId,
    /// Replaces all of the model's own materials, unless it is none.
    pub material: SastrugiMaterialId,
    pub transform: SastrugiTransform,
    /// What hooks read as `instance_data`.
    pub data: [f32; 4],
    /// Beyond these distances from the camera it is not moved, masked, pushed in depth, or drawn.
    /// They are infinite by default.
    pub offset_distance: f32,
    pub mask_distance: f32,
    pub depth_offset_distance: f32,
    pub cull_distance: f32,
    /// Whether `world_position_offset` and baked wind run.
    pub evaluate_offset: SastrugiBool,
    /// Whether the camera sees it, and its lights shine. 0 hides all that follows it too.
    pub visible: SastrugiBool,
    pub casts_shadow: SastrugiBool,
    /// Whether it is in the distance field that fog reads.
    pub in_distance_field: SastrugiBool,
    /// Whether it leaves trails. Off by default, unlike the four above.
    pub deforms_snow: SastrugiBool,
    /// Multiplies the wind's strength, from 0 to 16.
    pub wind_strength: f32,
    /// From 0 to 1. If negative, as by default, it follows from the position.
    pub wind_phase: f32,
    /// Replace single ones of the model's materials, and win over `material`.
    pub slot_materials: *const SastrugiSlotMaterial,
    pub slot_material_count: usize,
    /// Multiplies the base colour of all its materials, from 0 to 4.
    pub tint: [f32; 3],
    /// A view, a light or a decal takes it if its own mask shares a bit with this one; 1 by default.
    pub mask: u8,
}
growable!(SastrugiInstanceDesc since slot_materials);

impl Default for SastrugiInstanceDesc {
    fn default() -> Self {
        Self::without_slots(&Instance::new(ModelId::from_bits(0)))
    }
}

impl SastrugiInstanceDesc {
    fn without_slots(instance: &Instance) -> Self {
        Self {
            struct_size: 0,
            model: instance.model.into(),
            material: instance.material.into(),
            transform: instance.transform.into(),
            data: instance.data.into(),
            offset_distance: instance.offset_distance,
            mask_distance: instance.mask_distance,
            depth_offset_distance: instance.depth_offset_distance,
            cull_distance: instance.cull_distance,
            evaluate_offset: instance.evaluate_offset.into(),
            visible: instance.visible.into(),
            casts_shadow: instance.casts_shadow.into(),
            in_distance_field: instance.in_distance_field.into(),
            deforms_snow: instance.deforms_snow.into(),
            wind_strength: instance.wind_strength,
            wind_phase: instance.wind_phase.map_or(-1.0, |_| instance.phase()),
            slot_materials: std::ptr::null(),
            slot_material_count: 0,
            tint: instance.tint.into(),
            mask: instance.mask,
        }
    }

    /// Its slots' materials are lent as the answer to `question`.
    pub(crate) fn of(
        instance: &Instance,
        scene: SastrugiScene,
        question: impl FnOnce() -> Question<SceneFile>,
    ) -> sastrugi::Result<Self> {
        let mut desc = Self::without_slots(instance);
        if !instance.slot_materials.is_empty() {
            let pair =
                |(slot, id): (u32, MaterialId)| SastrugiSlotMaterial { slot, material: id.into() };
            let lent = scene
                .list(question(), |_| Ok(instance.slot_materials.iter().map(pair).collect()))?;
            (desc.slot_materials, desc.slot_material_count) = (lent.first, lent.count);
        }
        Ok(desc)
    }

    unsafe fn instance(desc: Self) -> sastrugi::Result<Instance> {
        let mut instance = Instance::new(desc.model.into()).with_transform(desc.transform.into());
        instance.material = desc.material.into();
        instance.data = desc.data.into();
        instance.offset_distance = desc.offset_distance;
        instance.mask_distance = desc.mask_distance;
        instance.depth_offset_distance = desc.depth_offset_distance;
        instance.cull_distance = desc.cull_distance;
        instance.evaluate_offset = desc.evaluate_offset != 0;
        instance.visible = desc.visible != 0;
        instance.casts_shadow = desc.casts_shadow != 0;
        instance.in_distance_field = desc.in_distance_field != 0;
        instance.deforms_snow = desc.deforms_snow != 0;
        instance.wind_strength = desc.wind_strength;
        instance.wind_phase = unless_negative(desc.wind_phase);
        for given in slice(desc.slot_materials, desc.slot_material_count, "slot_materials")? {
            instance.slot_materials.set(given.slot, given.material.into());
        }
        (instance.tint, instance.mask) = (desc.tint.into(), desc.mask);
        Ok(instance)
    }
}

pub(crate) unsafe fn instances(
    descs: *const SastrugiInstanceDesc,
    count: usize,
) -> sastrugi::Result<Vec<Instance>> {
    read_many(descs, count)?.into_iter().map(|desc| SastrugiInstanceDesc::instance(desc)).collect()
}

pub(crate) unsafe fn given(
    ids: *const SastrugiInstanceId,
    count: usize,
) -> sastrugi::Result<impl Iterator<Item = InstanceId> + Clone> {
    Ok(slice(ids, count, "instances")?.iter().map(|&id| id.into()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_instance_desc_init(
    desc: *mut SastrugiInstanceDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// Adds `count` instances, all or none. `out` has room for their IDs, or is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_add_instances(
    scene: SastrugiScene,
    descs: *const SastrugiInstanceDesc,
    count: usize,
    out: *mut SastrugiInstanceId,
) -> SastrugiStatus {
    call(|| {
        let instances = instances(descs, count)?;
        if !out.is_null() {
            check(out, "out")?;
        }
        let mut added = Vec::with_capacity(count);
        scene.edit(|scene| {
            let all = instances.into_iter().enumerate().try_for_each(|(index, instance)| {
                let id =
                    scene.add_instance(instance).map_err(|e| e.at(format!("instance {index}")));
                id.map(|id| added.push(id))
            });
            if all.is_err() {
                added.drain(..).rev().try_for_each(|id| scene.remove_instance(id))?;
            }
            all
        })?;
        let mut wanted = added.into_iter().enumerate().filter(|_| !out.is_null());
        wanted.try_for_each(|(index, id)| put(out.add(index), "out", id.into()))
    })
}

/// Removes `count` instances, all or none. The nodes that they were split into go too, and other
/// children stay where they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_remove_instances(
    scene: SastrugiScene,
    instances: *const SastrugiInstanceId,
    count: usize,
) -> SastrugiStatus {
    call(|| {
        let (mut ids, mut seen) = (given(instances, count)?, HashSet::new());
        scene.edit(|scene| {
            let is_gone = |id| scene.instance(id).is_none() || !seen.insert(id);
            if let Some(index) = ids.clone().position(is_gone) {
                return Err(stale("instance").at(format!("instance {index}")));
            }
            // A node may have gone with an instance before it.
            ids.try_for_each(|id| match scene.instance(id) {
                Some(_) => scene.remove_instance(id),
                None => Ok(()),
            })
        })
    })
}

/// Moves `count` instances to places in the world, all or none. Their children follow. An instance
/// that is moved elsewhere no longer follows a scene file's keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_transforms(
    scene: SastrugiScene,
    instances: *const SastrugiInstanceId,
    transforms: *const SastrugiTransform,
    count: usize,
) -> SastrugiStatus {
    call(|| {
        let transforms = slice(transforms, count, "transforms")?.iter().map(|&each| each.into());
        let pairs = given(instances, count)?.zip(transforms);
        scene.edit(|scene| scene.move_instances(pairs))
    })
}

/// Sets the `instance_data` of `count` instances, all or none, from four floats each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_instance_data(
    scene: SastrugiScene,
    instances: *const SastrugiInstanceId,
    data: *const f32,
    count: usize,
) -> SastrugiStatus {
    call(|| {
        let data = vectors::<_, 4, Vec4>(data, count, "data")?;
        let pairs: Vec<_> = given(instances, count)?.zip(data).collect();
        scene.edit(|scene| scene.set_instance_data(&pairs))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_instance(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
    out: *mut SastrugiInstanceDesc,
) -> SastrugiStatus {
    fill(out, || {
        let id = instance.into();
        let found =
            scene.edit(|scene| scene.instance(id).cloned().ok_or_else(|| stale("instance")))?;
        let exists = move |scene: &Scene| scene.instance(id).is_some();
        SastrugiInstanceDesc::of(&found, scene, || {
            about(format!("slots of {}", instance.id), exists)
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_instance(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
    desc: *const SastrugiInstanceDesc,
) -> SastrugiStatus {
    call(|| {
        let new = SastrugiInstanceDesc::instance(read(desc)?)?;
        scene.edit(|scene| scene.edit_instance(instance.into(), |old| *old = new))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_instances(
    scene: SastrugiScene,
    out: *mut *const SastrugiInstanceId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.list("instances", |scene| Ok(scene.instances().map(|(id, _)| id.into()).collect()))
    })
}
