//! What an editor's outline shows: instances' kinds, names and parents.

use std::ffi::c_char;

use sastrugi::{InstanceId, InstanceKind, Result, Scene};

use crate::handles::{Handle, stale};
use crate::instance::{SastrugiInstanceId, SastrugiTransform, given};
use crate::light::SastrugiLightId;
use crate::pointers::*;
use crate::scene::{SastrugiScene, about, ids};
use crate::status::{SastrugiBool, SastrugiStatus, call};

/// Where an instance came from. Later releases may add kinds.
pub type SastrugiInstanceKind = u32;
/// A program, a scene file's `[[instances]]` or a zone added it.
pub const SASTRUGI_INSTANCE_PLACED: SastrugiInstanceKind = 0;
pub const SASTRUGI_INSTANCE_TERRAIN: SastrugiInstanceKind = 1;
/// A copy of a scatter, or of grass.
pub const SASTRUGI_INSTANCE_SCATTER: SastrugiInstanceKind = 2;
pub const SASTRUGI_INSTANCE_SNOW: SastrugiInstanceKind = 3;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiInstanceInfo {
    pub struct_size: usize,
    pub kind: SastrugiInstanceKind,
    /// Empty if it has none.
    pub name: *const c_char,
    pub host_id: u64,
    pub parent: SastrugiInstanceId,
    /// Relative to its parent, or without one to the world.
    pub local_transform: SastrugiTransform,
    /// The instances and the lights that have been given it as their parent.
    pub children: *const SastrugiInstanceId,
    pub child_count: usize,
    pub child_lights: *const SastrugiLightId,
    pub child_light_count: usize,
    /// If it is split, an instance for each node of its model; a removed one keeps its place.
    pub nodes: *const SastrugiInstanceId,
    pub node_count: usize,
    /// The instance that it is a node of, or none.
    pub node_owner: SastrugiInstanceId,
    /// Whether it and all that it follows are `visible`.
    pub is_shown: SastrugiBool,
}
growable!(SastrugiInstanceInfo);

fn kind_of(scene: &Scene, id: InstanceId) -> Result<SastrugiInstanceKind> {
    Ok(match scene.instance_kind(id).ok_or_else(|| stale("instance"))? {
        InstanceKind::Terrain => SASTRUGI_INSTANCE_TERRAIN,
        InstanceKind::Scatter => SASTRUGI_INSTANCE_SCATTER,
        InstanceKind::Snow => SASTRUGI_INSTANCE_SNOW,
        _ => SASTRUGI_INSTANCE_PLACED,
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_instance_info(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
    out: *mut SastrugiInstanceInfo,
) -> SastrugiStatus {
    let id = instance.into();
    let exists = move |scene: &Scene| scene.instance(id).is_some();
    fill(out, || {
        scene.lend(about(format!("instance {}", instance.id), exists), |file, loan| {
            let (scene, kind) = (&file.scene, kind_of(&file.scene, id)?);
            let name = loan.text(scene.instance_name(id).unwrap_or_default());
            let children = loan.all(scene.children(id).map(Into::into).collect());
            let lights = loan.all(ids(scene.child_lights(id)));
            let nodes = loan.all(ids(scene.instance_nodes(id)));
            Ok(SastrugiInstanceInfo {
                struct_size: 0,
                kind,
                name,
                host_id: scene.host_id(id).unwrap_or(0),
                parent: scene.parent(id).into(),
                local_transform: scene.local_transform(id).unwrap_or_default().into(),
                children: children.first,
                child_count: children.count,
                child_lights: lights.first,
                child_light_count: lights.count,
                nodes: nodes.first,
                node_count: nodes.count,
                node_owner: scene.node_owner(id).into(),
                is_shown: scene.is_shown(id).into(),
            })
        })
    })
}

/// Several instances may share a name, and an empty one is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_instance_name(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
    name: *const c_char,
) -> SastrugiStatus {
    call(|| {
        let name = text(name, "name")?;
        scene.edit(|scene| scene.set_instance_name(instance.into(), name))
    })
}

/// Gives an instance a number of the program's own, such as its entity. Several may share one, and
/// 0 is none.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_set_host_id(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
    host_id: u64,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.set_host_id(instance.into(), host_id)))
}

/// The instances that a program, a scene file or a zone has added: no tiles, trees or grass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_placed_instances(
    scene: SastrugiScene,
    out: *mut *const SastrugiInstanceId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.list("placed instances", |scene| {
            Ok(scene.placed_instances().map(|(id, _)| id.into()).collect())
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_instances_named(
    scene: SastrugiScene,
    name: *const c_char,
    out: *mut *const SastrugiInstanceId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        let name = text(name, "name")?;
        let own_name = name.to_owned();
        let exists = move |scene: &Scene| !scene.instances_named(&own_name).is_empty();
        let question = about(format!("instances called {name}"), exists);
        scene.list(question, |scene| Ok(ids(&scene.instances_named(name))))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_instances_with_host_id(
    scene: SastrugiScene,
    host_id: u64,
    out: *mut *const SastrugiInstanceId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        let exists = move |scene: &Scene| !scene.instances_with_host_id(host_id).is_empty();
        let question = about(format!("instances of {host_id}"), exists);
        scene.list(question, |scene| Ok(ids(&scene.instances_with_host_id(host_id))))
    })
}

/// Has `child` follow `parent`, or with none nothing, from where it stands now. Both must be placed
/// instances, and a loop is refused. An instance's `transform` stays its place in the world.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_set_parent(
    scene: SastrugiScene,
    child: SastrugiInstanceId,
    parent: SastrugiInstanceId,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.set_parent(child.into(), parent.into())))
}

/// As sastrugi_scene_set_transforms, relative to each instance's parent if it has one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_local_transforms(
    scene: SastrugiScene,
    instances: *const SastrugiInstanceId,
    transforms: *const SastrugiTransform,
    count: usize,
) -> SastrugiStatus {
    call(|| {
        let transforms = slice(transforms, count, "transforms")?.iter().map(|&each| each.into());
        let pairs: Vec<_> = given(instances, count)?.zip(transforms).collect();
        scene.edit(|scene| scene.set_local_transforms(&pairs))
    })
}

/// Has a light follow an instance, or with none nothing, from where it is now. Its position and
/// direction are still read and set in the world.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_set_light_parent(
    scene: SastrugiScene,
    light: SastrugiLightId,
    parent: SastrugiInstanceId,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.set_light_parent(light.into(), parent.into())))
}

/// The instance that a light follows or whose model it came with, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_light_parent(
    scene: SastrugiScene,
    light: SastrugiLightId,
    out: *mut SastrugiInstanceId,
) -> SastrugiStatus {
    give(out, || {
        scene.edit(|scene| {
            scene.light(light.into()).ok_or_else(|| stale("light"))?;
            Ok(scene.light_parent(light.into()).into())
        })
    })
}
