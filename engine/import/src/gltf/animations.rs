//! The channels of a file's animations, and the rig that they and its skins make.

use std::collections::hash_map::Entry;

use glam::{Affine3A, DAffine3, DQuat, DVec3, Mat4};
use rustc_hash::FxHashMap;
use sastrugi_geometry::Model;
use sastrugi_geometry::animation::*;
use serde::Deserialize;
use serde_json::Value;

use super::accessors::Buffers;
use super::document::{Document, Node, typed};
use super::item;
use super::materials::Materials;
use super::nodes::{self, Visit};
use super::pointers::Pointers;
use crate::Read;
use crate::files::{self, Files};
use crate::limits::{MAX_KEYED_VALUES, at_most};
use crate::rig::{Holder, RigSource, TreeNode};

#[derive(Deserialize)]
struct Sampler {
    input: usize,
    output: usize,
    #[serde(default)]
    interpolation: String,
}

/// A channel as its file has it.
pub struct Keyed {
    /// Such as `/nodes/3/rotation`, also where the file names a node and a path.
    pub pointer: String,
    pub keys: Keys,
}

fn keyed(channel: &Value, samplers: &Value, buffers: &Buffers) -> Read<Option<Keyed>> {
    let target = &channel["target"];
    let pointer = match (target["node"].as_u64(), target["path"].as_str()) {
        (_, Some("pointer")) => {
            target["extensions"]["KHR_animation_pointer"]["pointer"].as_str().map(Into::into)
        }
        (Some(node), Some(path)) => Some(format!("/nodes/{node}/{path}")),
        _ => None,
    };
    let Some(pointer) = pointer else { return Ok(None) };
    let index: usize = typed(&channel["sampler"])?;
    let sampler = samplers.get(index).ok_or_else(|| format!("samplers[{index}] does not exist"))?;
    let Sampler { input, output, interpolation } = typed(sampler)?;
    let interpolation = match interpolation.as_str() {
        "STEP" => Interpolation::Step,
        "CUBICSPLINE" => Interpolation::Cubic,
        _ => Interpolation::Linear,
    };
    let (times, values) =
        (buffers.floats::<1>(input, 1)?.into_flattened(), buffers.numbers(output)?);
    if times.is_empty() || !times.is_sorted() || !times.iter().all(|time| time.is_finite()) {
        return Err(format!("the times of samplers[{index}] do not rise"));
    }
    if !values.iter().all(|value| value.is_finite()) {
        return Err(format!("a value of samplers[{index}] is not a finite number"));
    }
    Ok(Some(Keyed { pointer, keys: Keys { interpolation, times, values } }))
}

/// One animation. `resolve` says what a channel sets, if that is anything in the scene. A channel that
/// makes no sense is left out with a warning. `total` counts the numbers of all clips.
pub fn clip(
    (index, animation): (usize, &Value),
    buffers: &Buffers,
    (files, total): (&mut Files, &mut usize),
    mut resolve: impl FnMut(&str) -> Read<Option<Target>>,
) -> Read<Clip> {
    let (mut channels, mut seconds) = (Vec::new(), 0f32);
    for (number, channel) in animation["channels"].as_array().into_iter().flatten().enumerate() {
        let mut read = || {
            let Some(Keyed { pointer, keys }) = keyed(channel, &animation["samplers"], buffers)?
            else {
                return Ok(None);
            };
            *total += keys.times.len() + keys.values.len();
            seconds = seconds.max(keys.times[keys.times.len() - 1]);
            let Some(target) = resolve(&pointer)? else { return Ok(None) };
            let (found, needed) = (keys.values.len(), keys.sets() * target.width());
            if found != needed {
                return Err(format!("it has {found} numbers where its keys need {needed}"));
            }
            Ok(Some(Channel { target, keys }))
        };
        match read() {
            Ok(channel) => channels.extend(channel),
            Err(cause) => {
                files.warn(format!("animations[{index}].channels[{number}] is left out: {cause}"))
            }
        }
        at_most(*total, MAX_KEYED_VALUES, "numbers in animations")?;
    }
    Ok(Clip { name: animation["name"].as_str().unwrap_or_default().into(), seconds, channels })
}

/// The node tree, visit by visit, and each node's first visit.
pub fn tree(nodes: &[Node], visits: &[Visit]) -> (Vec<TreeNode>, Vec<Option<u32>>) {
    let (mut visit_of, mut from_parents) = (vec![None; nodes.len()], Vec::new());
    let one = |(visit, &(index, _)): (usize, &Visit)| {
        let (node, parent): (&Node, _) = (&nodes[index], from_parents.pop());
        visit_of[index].get_or_insert(visit as u32);
        from_parents.extend(node.children.iter().map(|_| visit));
        let turn = node.rotation.map(DQuat::from_array).filter(|it| it.length() > 0.0);
        let parts = node.matrix.is_none().then(|| Trs {
            translation: DVec3::from(node.translation).as_vec3(),
            rotation: turn.unwrap_or_default().normalize().as_quat(),
            scale: node.scale.map_or(DVec3::ONE, DVec3::from).as_vec3(),
        });
        let name = node.name.as_str().unwrap_or_default().into();
        TreeNode { name, parent, parent_from_node: nodes::parent_from_node(node), parts }
    };
    (visits.iter().enumerate().map(one).collect(), visit_of)
}

/// What a channel of a node's place sets. `path` is the rest of its pointer.
pub fn joint_target(visit: u32, path: &str) -> Option<Target> {
    match path {
        "translation" => Some(Target::Translation(visit)),
        "rotation" => Some(Target::Rotation(visit)),
        "scale" => Some(Target::Scale(visit)),
        _ => None,
    }
}

/// One of the file's skins. A joint that is not in the scene stays where it was bound.
pub fn skin(
    index: usize,
    (document, buffers): (&Document, &Buffers),
    (tree, visit_of): (&mut Vec<TreeNode>, &[Option<u32>]),
    files: &mut Files,
) -> Read<Skin> {
    document.check("skins", index)?;
    let source = item(&document.root.skins, index, "skins")?;
    at_most(source.joints.len(), MAX_JOINTS, "joints in a skin")?;
    let binds = source.inverse_bind_matrices.map(|list| buffers.floats::<16>(list.value(), 16));
    let binds = binds.transpose()?;
    if let Some(count) = binds.as_ref().map(Vec::len).filter(|&count| count < source.joints.len()) {
        return Err(format!(
            "skins[{index}] has {count} inverse bind matrices for {} joints",
            source.joints.len()
        ));
    }
    let joint = |(number, node): (usize, &gltf::json::Index<gltf::json::Node>)| {
        let bind =
            binds.as_ref().map(|all| Affine3A::from_mat4(Mat4::from_cols_array(&all[number])));
        let bind = Some(bind.unwrap_or_default()).filter(Affine3A::is_finite);
        let bind =
            bind.ok_or_else(|| format!("an inverse bind matrix of skins[{index}] is not finite"))?;
        let visit = item(visit_of, node.value(), "nodes")?.unwrap_or_else(|| {
            files.warn(format!(
                "the joint nodes[{}] is not in the scene, and stays still",
                node.value()
            ));
            let parent_from_node = bind.as_daffine3().inverse();
            tree.push(TreeNode {
                name: String::new(),
                parent: None,
                parent_from_node,
                parts: None,
            });
            tree.len() as u32 - 1
        });
        Ok((visit, bind))
    };
    source.joints.iter().enumerate().map(joint).collect()
}

/// Where the model's placements, lights and cameras come from.
pub struct Owners<'a> {
    /// A visit, and the transform that instancing adds to it.
    pub placements: &'a [(usize, DAffine3)],
    /// The file's mesh, for each of the model's.
    pub meshes: &'a [usize],
    pub lights: &'a [usize],
    pub cameras: &'a [usize],
}

/// Gives a model the rig of its file.
pub fn add_rig(
    model: &mut Model,
    (document, buffers, materials): (&Document, &Buffers, &Materials),
    (visits, owners): (&[Visit], Owners),
    files: &mut Files,
) -> Read<()> {
    let (mut tree, visit_of) = tree(&document.tree.nodes, visits);
    if tree.is_empty() {
        tree.push(TreeNode {
            name: String::new(),
            parent: None,
            parent_from_node: DAffine3::IDENTITY,
            parts: None,
        });
    }
    let (mut rig, mut holders) = (Rig::default(), Vec::new());
    let (mut skins, mut weights) = (FxHashMap::default(), FxHashMap::default());
    for (placement, &(visit, node_from_mesh)) in model.placements.iter().zip(owners.placements) {
        let node = visits.get(visit).map(|&(index, _)| &document.tree.nodes[index]);
        let mut own_skin = None;
        if let Some(index) = node.and_then(|node| node.skin) {
            if let Entry::Vacant(place) = skins.entry(index) {
                let read = skin(index, (document, buffers), (&mut tree, &visit_of), files)?;
                place.insert((!read.is_empty()).then_some(rig.skins.len() as u32));
                rig.skins.push(read);
            }
            own_skin = skins[&index];
        }
        let mesh = owners.meshes[placement.mesh as usize];
        let (first_weight, _) =
            *weights.entry((visit, if node.is_some() { 0 } else { mesh })).or_insert_with(|| {
                let (first, own) = (rig.values.len() as u32, nodes::weights(document, mesh, node));
                let name = |target: usize| {
                    document.target_names[mesh][target].as_str().unwrap_or_default().into()
                };
                rig.weight_names.extend((0..own.len()).map(name));
                rig.values.extend(&own);
                (first, own.len() as u32)
            });
        at_most(rig.values.len(), MAX_KEYED_VALUES / 16, "weights of morph targets")?;
        holders.push(Holder { node: visit, node_from_mesh, skin: own_skin, first_weight });
    }

    let mut pointers = Pointers::new(document, materials, (model, visits, &owners));
    let mut total = 0;
    for animation in document.animations.as_array().into_iter().flatten().enumerate() {
        let resolve = |pointer: &str| {
            let Some((node, path)) =
                pointer.strip_prefix("/nodes/").and_then(|it| it.split_once('/'))
            else {
                return pointers.resolve(pointer, &mut rig);
            };
            let unknown = || format!("{} cannot be animated", files::quoted(pointer));
            let Some(visit) = *item(&visit_of, node.parse().map_err(|_| unknown())?, "nodes")?
            else {
                return Ok(None);
            };
            let own = weights.get(&(visit as usize, 0)).filter(|own| own.1 > 0);
            match path.strip_prefix("weights/").map(str::parse::<u32>) {
                Some(Ok(at)) => {
                    Ok(own.filter(|own| at < own.1).map(|own| Target::Values(own.0 + at, 1)))
                }
                _ if path == "weights" => {
                    Ok(own.map(|&(first, count)| Target::Values(first, count)))
                }
                _ => joint_target(visit, path).map(Some).ok_or_else(unknown),
            }
        };
        let read = clip(animation, buffers, (files, &mut total), resolve)?;
        rig.clips.push(read);
    }
    let (lights, cameras) = (owners.lights.into(), owners.cameras.into());
    RigSource { tree, rig, holders, lights, cameras }.finish(model, files)
}
