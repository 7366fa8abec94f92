//! An instance's `animation`, and the `joint` of its parent.

use super::SceneFile;
use super::node::{Node, Table};
use crate::{Animation, InstanceId, ModelId, Result, Scene};

/// A clip or a joint, by its name or by its number.
fn index(
    node: Node,
    count: usize,
    what: &str,
    find: impl FnOnce(&str) -> Result<usize>,
) -> Result<usize> {
    match node.value.as_str() {
        Some(name) => find(name).map_err(|error| node.place(error)),
        None => super::nodes::number(node, count, what),
    }
}

fn animation(node: Node, model: ModelId, scene: &Scene) -> Result<Animation> {
    let count = scene.model_clips(model).unwrap_or_default().len();
    let clip = |node| index(node, count, "clips", |name| scene.find_clip(model, name));
    if !node.value.is_table() {
        return clip(node).map(Animation::new);
    }
    let table = node.table(&["clip", "speed", "offset", "loop"])?;
    let mut animation = Animation::new(table.read("clip", clip)?.unwrap_or(0));
    animation.speed = table.read("speed", Node::number)?.unwrap_or(animation.speed);
    animation.offset = table.read("offset", Node::number)?.unwrap_or(animation.offset);
    animation.looping = table.read("loop", Node::flag)?.unwrap_or(animation.looping);
    Ok(animation)
}

/// Has an entry's copies play its `animation`.
pub(super) fn play(table: &Table, ids: &[InstanceId], file: &mut SceneFile) -> Result<()> {
    let model = ids.first().and_then(|&id| file.scene.instance(id)).map(|it| it.model);
    let Some((node, model)) = table.get("animation").zip(model) else { return Ok(()) };
    let read = super::instances::unless_false(node, |node| animation(node, model, &file.scene))?;
    let batch = Vec::from_iter(ids.iter().filter_map(|&id| Some((id, read?))));
    file.scene.play(&batch).map_err(|error| node.place(error))
}

/// The joint of `parent` that a `joint` names.
pub(super) fn joint(node: Node, parent: Option<InstanceId>, scene: &Scene) -> Result<usize> {
    let parent = parent.and_then(|parent| scene.instance(parent));
    let model = parent.ok_or_else(|| node.invalid("a `joint` needs a `parent`"))?.model;
    let count = scene.model_joints(model).unwrap_or_default().len();
    index(node, count, "joints", |name| scene.find_joint(model, name))
}
