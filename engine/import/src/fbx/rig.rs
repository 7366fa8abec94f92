//! Skins, blend shapes and animation stacks.

use glam::{Affine3A, DQuat};
use rustc_hash::FxHashMap;
use sastrugi_geometry::Model;
use sastrugi_geometry::animation::*;
use ufbx::{Node, Scene};

use super::{affine, vector};
use crate::Read;
use crate::files::{Files, quoted};
use crate::limits::{MAX_KEYED_VALUES, at_most, fbx_memory};
use crate::rig::{Holder, RigSource, TreeNode};

fn channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| deformer.channels.iter().map(|it| &**it))
}

pub fn deforms(mesh: &ufbx::Mesh) -> bool {
    !mesh.skin_deformers.is_empty() || channels(mesh).next().is_some()
}

/// What moves each of a mesh's points. One that has no weight follows a last joint, the mesh's node.
pub fn deformation(mesh: &ufbx::Mesh, files: &mut Files) -> Read<Vec<VertexDeformation>> {
    let mut all =
        vec![VertexDeformation::default(); if deforms(mesh) { mesh.num_vertices } else { 0 }];
    if let Some(skin) = mesh.skin_deformers.first() {
        at_most(skin.clusters.len() + 1, MAX_JOINTS, "joints in a skin")?;
        if skin.skinning_method == ufbx::SkinningMethod::DualQuaternion || skin.num_dq_weights > 0 {
            files.warn("dual quaternion skins are blended linearly");
        }
        for (index, vertex) in all.iter_mut().enumerate() {
            let own = skin.vertices.get(index).and_then(|it| {
                skin.weights.get(it.weight_begin as usize..)?.get(..it.num_weights as usize)
            });
            let own = own
                .unwrap_or_default()
                .iter()
                .map(|it| (it.cluster_index as u16, it.weight as f32));
            match vertex.set_influences(&mut own.collect()) {
                0 => (vertex.joints[0], vertex.weights[0]) = (skin.clusters.len() as u16, 1.0),
                count if count > MAX_INFLUENCES => files.warn(crate::vertices::TOO_MANY_JOINTS),
                _ => {}
            }
        }
    }
    at_most(channels(mesh).count(), MAX_MORPH_TARGETS, "blend shapes")?;
    for (target, channel) in (0..).zip(channels(mesh)) {
        if channel.keyframes.len() > 1 {
            files.warn("the in-between forms of blend shapes are left out");
        }
        let Some(shape) = &channel.target_shape else { continue };
        for (at, (&point, offset)) in
            shape.offset_vertices.iter().zip(&shape.position_offsets).enumerate()
        {
            let normal = shape.normal_offsets.get(at).map(vector).unwrap_or_default().as_vec3();
            let delta = crate::vertices::delta(target, vector(offset).as_vec3(), normal, files);
            let vertex = all.get_mut(point as usize);
            let is_new = |it: &&mut VertexDeformation| {
                it.deltas.last().is_none_or(|last| last.target != target)
            };
            vertex.filter(is_new).into_iter().for_each(|vertex| vertex.deltas.extend(delta));
        }
    }
    Ok(all)
}

fn index(node: &Node) -> usize {
    node.element.typed_id as usize
}

fn tree_node(node: &Node) -> TreeNode {
    let ufbx::Transform { translation, rotation, scale } = &node.local_transform;
    let parts = Trs {
        translation: vector(translation).as_vec3(),
        rotation: DQuat::from_xyzw(rotation.x, rotation.y, rotation.z, rotation.w).as_quat(),
        scale: vector(scale).as_vec3(),
    };
    TreeNode {
        name: node.element.name.to_string(),
        parent: node.parent.as_deref().map(index),
        parent_from_node: affine(&node.node_to_parent),
        parts: Some(parts),
    }
}

/// A channel from each key's time and numbers, unless it only holds the values at `rest`.
fn channel<const N: usize>(
    target: Target,
    rest: [f32; N],
    keys: impl Iterator<Item = (f64, [f64; N])>,
) -> Option<Channel> {
    let keys = keys.map(|(time, numbers)| (time as f32, numbers.map(|it| it as f32)));
    let keys =
        keys.filter(|(time, numbers)| time.is_finite() && numbers.iter().all(|it| it.is_finite()));
    let (times, values): (Vec<f32>, Vec<[f32; N]>) = keys.unzip();
    let moves = times.is_sorted() && values.iter().any(|&value| value != rest);
    let keys =
        Keys { interpolation: Interpolation::Linear, times, values: values.into_flattened() };
    moves.then_some(Channel { target, keys })
}

/// `weights` has, for each blend channel by its element, the values that it sets.
fn clip(
    (scene, stack): (&Scene, &ufbx::AnimStack),
    source: &RigSource,
    weights: &FxHashMap<u32, Vec<u32>>,
) -> Read<Clip> {
    let memory_limit = fbx_memory(0);
    let allocator = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    let options = ufbx::BakeOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        trim_start_time: true,
        ..Default::default()
    };
    let baked =
        ufbx::bake_anim(scene, &stack.anim, options).map_err(|it| it.description.to_string())?;
    let vectors = |key: &ufbx::BakedVec3| (key.time, vector(&key.value).to_array());
    let turns = |&ufbx::BakedQuat { time, value: it, .. }: &_| (time, [it.x, it.y, it.z, it.w]);
    let mut channels = Vec::new();
    for node in &baked.nodes {
        let (at, rest) =
            (node.typed_id, source.tree[node.typed_id as usize].parts.unwrap_or(Trs::IDENTITY));
        let own = [
            channel(
                Target::Translation(at),
                rest.translation.into(),
                node.translation_keys.iter().map(vectors),
            ),
            channel(
                Target::Rotation(at),
                rest.rotation.into(),
                node.rotation_keys.iter().map(turns),
            ),
            channel(Target::Scale(at), rest.scale.into(), node.scale_keys.iter().map(vectors)),
        ];
        channels.extend(own.into_iter().flatten());
    }
    for element in &baked.elements {
        let Some(percent) = element.props.iter().find(|it| it.name == "DeformPercent") else {
            continue;
        };
        for &value in weights.get(&element.element_id).into_iter().flatten() {
            let keys = percent.keys.iter().map(|key| (key.time, [key.value.x / 100.0]));
            channels.extend(channel(
                Target::Values(value, 1),
                [source.rig.values[value as usize]],
                keys,
            ));
        }
    }
    Ok(Clip::new(stack.element.name.to_string(), channels))
}

/// Gives a model the rig of its file. `placed` and `cameras` are the nodes of its placements and cameras.
pub fn add_rig(
    model: &mut Model,
    scene: &Scene,
    [placed, cameras]: [Vec<&Node>; 2],
    files: &mut Files,
) -> Read<()> {
    let (tree, cameras) = (
        scene.nodes.iter().map(|it| tree_node(it)).collect(),
        cameras.into_iter().map(index).collect(),
    );
    let (mut source, mut weights) =
        (RigSource { tree, cameras, ..RigSource::default() }, FxHashMap::<_, Vec<_>>::default());
    for node in placed {
        let (rig, node_from_mesh) = (&mut source.rig, affine(&node.geometry_to_node));
        let (mesh, own) = (
            node.mesh.as_deref().expect("it is placed"),
            (index(node) as u32, node_from_mesh.as_affine3a()),
        );
        let skin = mesh.skin_deformers.first().map(|skin| {
            let bound = skin.clusters.iter().map(|cluster| {
                let bind = Some(affine(&cluster.geometry_to_bone).as_affine3a())
                    .filter(Affine3A::is_finite);
                cluster.bone_node.as_deref().map(|bone| index(bone) as u32).zip(bind).unwrap_or(own)
            });
            rig.skins.push(bound.chain([own]).collect());
            rig.skins.len() as u32 - 1
        });
        let first_weight = rig.values.len() as u32;
        for channel in channels(mesh) {
            weights.entry(channel.element.element_id).or_default().push(rig.values.len() as u32);
            rig.values.push(Some(channel.weight as f32).filter(|it| it.is_finite()).unwrap_or(0.0));
            rig.weight_names.push(channel.element.name.to_string());
        }
        source.holders.push(Holder { node: index(node), node_from_mesh, skin, first_weight });
    }
    let mut total = 0;
    for stack in &scene.anim_stacks {
        match clip((scene, stack), &source, &weights) {
            // Exporters write an empty stack into every file.
            Ok(clip) if clip.channels.is_empty() => {}
            Ok(clip) => {
                total += clip.channels.iter().map(|it| it.keys.values.len()).sum::<usize>();
                at_most(total, MAX_KEYED_VALUES, "numbers in animations")?;
                source.rig.clips.push(clip);
            }
            Err(cause) => files.warn(format!(
                "the animation {} is left out: {cause}",
                quoted(&stack.element.name)
            )),
        }
    }
    source.finish(model, files)
}
