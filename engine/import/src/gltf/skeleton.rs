//! Nodes, skins and the first animation, as the branches of a tree.

use glam::{DAffine3, DVec3};
use sastrugi_geometry::Model;
use sastrugi_geometry::animation::{Clip, LocalPose, Trs};
use sastrugi_geometry::wind::{Joint, MAX_WIND_FRAMES, Skeleton};

use super::accessors::Buffers;
use super::animations::{self, Owners};
use super::document::Document;
use super::item;
use super::nodes::{self, Visit};
use crate::Read;
use crate::files::Files;
use crate::limits::{MAX_ANIMATED_POSES, at_most};
use crate::rig::TreeNode;
use crate::vertices;

const FRAMES_PER_SECOND: f32 = 30.0;

/// Leaves the model's meshes still and in their bind pose, with each vertex's heaviest joint as the U
/// of one more UV set.
pub fn read(
    model: &mut Model,
    (document, buffers): (&Document, &Buffers),
    (visits, owners): (&[Visit], Owners),
    files: &mut Files,
) -> Read<Skeleton> {
    let (mut tree, visit_of) = animations::tree(&document.tree.nodes, visits);
    let (mut skeleton, mut is_done) = (Skeleton::default(), vec![false; model.meshes.len()]);
    let mut rest: Vec<DAffine3> = visits.iter().map(|&(_, transform)| transform).collect();
    for (placement, &(owner, _)) in model.placements.iter_mut().zip(owners.placements) {
        let node = visits.get(owner).map(|&(index, _)| &document.tree.nodes[index]);
        let skin = node.and_then(|node| node.skin);
        let skin =
            skin.map(|at| animations::skin(at, (document, buffers), (&mut tree, &visit_of), files));
        let skin = skin.transpose()?.unwrap_or_default();
        if tree.len() > visits.len() {
            return Err("a joint is not in the scene".into());
        }
        if let Some(&(joint, bind)) = skin.first() {
            placement.model_from_mesh = visits[joint as usize].1 * bind.as_daffine3();
        }
        // The nodes' own transforms may hold any pose.
        for &(joint, bind) in &skin {
            rest[joint as usize] = placement.model_from_mesh * bind.as_daffine3().inverse();
        }
        skeleton.has_skin |= !skin.is_empty();
        let joints = Vec::from_iter(skin.iter().map(|&(joint, _)| joint));
        skeleton.bindings.push(if skin.is_empty() { vec![owner as u32] } else { joints });

        let (index, mesh) = (placement.mesh as usize, &mut model.meshes[placement.mesh as usize]);
        if !std::mem::replace(&mut is_done[index], true) {
            let heaviest = |at: usize| mesh.deformation.get(at).map_or(0, |it| it.joints[0]);
            let uvs =
                (0..mesh.positions.len()).map(|at| glam::vec2(heaviest(at).into(), 0.0)).collect();
            mesh.uv_sets.push(uvs);
            mesh.deform(&[], &nodes::weights(document, owners.meshes[index], node));
        }
        vertices::grow(&mut model.bounds, &mesh.positions, &[placement.model_from_mesh]);
    }
    if visits.is_empty() {
        skeleton.joints.push(Joint { parent: None, pivot: DVec3::ZERO });
        return Ok(skeleton);
    }
    let joint = |(node, rest): (&TreeNode, &DAffine3)| Joint {
        parent: node.parent.map(|it| it as u32),
        pivot: rest.translation,
    };
    skeleton.joints = tree.iter().zip(&rest).map(joint).collect();
    if !skeleton.joints.iter().all(|joint| joint.pivot.is_finite()) {
        return Err("a joint's inverse bind matrix has no inverse".into());
    }
    if document.animations.get(1).is_some() {
        files.warn("of several animations, the first is baked");
    }
    if let Some(animation) = document.animations.get(0) {
        let resolve = |pointer: &str| {
            let named = pointer.strip_prefix("/nodes/").and_then(|rest| rest.split_once('/'));
            let Some((Ok(node), path)) = named.map(|(node, path)| (node.parse(), path)) else {
                return Ok(None);
            };
            Ok(item(&visit_of, node, "nodes")?.and_then(|it| animations::joint_target(it, path)))
        };
        let clip = animations::clip((0, animation), buffers, (files, &mut 0), resolve)?;
        sample(&mut skeleton, &clip, &tree, &rest)?;
    }
    Ok(skeleton)
}

/// Fills in the frames, from the first key up to the last, which is taken to repeat the first.
fn sample(skeleton: &mut Skeleton, clip: &Clip, tree: &[TreeNode], rest: &[DAffine3]) -> Read<()> {
    let start = clip.channels.iter().map(|channel| channel.keys.times[0]).fold(f32::MAX, f32::min);
    if clip.seconds <= start || !(clip.seconds - start).is_normal() {
        return Ok(());
    }
    skeleton.seconds = clip.seconds - start;
    let frames = ((skeleton.seconds * FRAMES_PER_SECOND).round() as u32).clamp(1, MAX_WIND_FRAMES);
    at_most(frames as usize * tree.len(), MAX_ANIMATED_POSES, "poses of nodes")?;
    let joints = tree.iter().map(|node| node.parts.unwrap_or(Trs::IDENTITY)).collect();
    let mut pose = LocalPose { joints, values: Vec::new() };
    for frame in 0..frames {
        clip.sample(start + skeleton.seconds * frame as f32 / frames as f32, &mut pose);
        let mut placed: Vec<DAffine3> = Vec::with_capacity(tree.len());
        for (node, &own) in tree.iter().zip(&pose.joints) {
            let own = match node.parts.is_none_or(|parts| parts == own) {
                true => node.parent_from_node,
                false => DAffine3::from_scale_rotation_translation(
                    own.scale.as_dvec3(),
                    own.rotation.as_dquat().normalize(),
                    own.translation.as_dvec3(),
                ),
            };
            placed.push(node.parent.map_or(own, |parent| placed[parent] * own));
        }
        skeleton
            .frames
            .push(placed.iter().zip(rest).map(|(now, it)| *now * it.inverse()).collect());
    }
    Ok(())
}
