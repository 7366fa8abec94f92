//! The named nodes of a model, and the instances that draw them.

use std::ffi::c_char;

use sastrugi::Scene;

use crate::handles::{Handle, stale};
use crate::instance::{SastrugiInstanceId, SastrugiTransform};
use crate::pointers::*;
use crate::scene::{SastrugiModelId, SastrugiScene, about};
use crate::status::{SastrugiStatus, call};

/// A named node of a model's file, such as a door, a wheel or a socket.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct SastrugiModelNode {
    /// Empty only for a last node, which holds the meshes that no named one does.
    pub name: *const c_char,
    /// The index of its nearest named ancestor, which comes before it, or -1.
    pub parent: i64,
    /// Its pivot and axes at rest, in the model's space.
    pub transform: SastrugiTransform,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_model_nodes(
    scene: SastrugiScene,
    model: SastrugiModelId,
    out: *mut *const SastrugiModelNode,
    count: *mut usize,
) -> SastrugiStatus {
    let exists = move |scene: &Scene| scene.model_materials(model.into()).is_some();
    give_all(out, count, || {
        scene.lend(about(format!("nodes of {}", model.id), exists), |file, loan| {
            let nodes = file.scene.model_nodes(model.into()).ok_or_else(|| stale("model"))?;
            let nodes = Vec::from_iter(nodes.iter().map(|node| SastrugiModelNode {
                name: loan.text(&node.name),
                parent: node.parent.map_or(-1, |parent| parent as i64),
                transform: node.transform.into(),
            }));
            Ok(loan.all(nodes))
        })
    })
}

/// The instance that draws one node of a placed model, after splitting that. Where names repeat, put
/// an ancestor's in front, as in "front axle/wheel".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_node(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
    name: *const c_char,
    out: *mut SastrugiInstanceId,
) -> SastrugiStatus {
    give(out, || {
        let name = text(name, "name")?;
        Ok(scene.edit(|scene| scene.node(instance.into(), name))?.into())
    })
}

/// Gives each node of an instance's model an instance of its own, with the node's name, parent and
/// lights. These draw it from then on, and follow its later edits. A second call does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_split_instance(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.split_instance(instance.into())))
}
