//! Nodes, skins and the first animation, as the branches of a tree.

use glam::{DAffine3, DQuat, DVec3, Mat4, Vec4};
use sastrugi_geometry::Placement;
use sastrugi_geometry::wind::{Joint, MAX_WIND_FRAMES, Skeleton};
use serde::Deserialize;

use super::accessors::Buffers;
use super::document::{Document, Node, typed};
use super::item;
use super::nodes::{Visit, parent_from_node};
use crate::Read;
use crate::files::Files;
use crate::limits::{MAX_ANIMATED_POSES, at_most};

const FRAMES_PER_SECOND: f32 = 30.0;

#[derive(Deserialize)]
struct Animation {
    channels: Vec<Channel>,
    samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
struct Channel {
    sampler: usize,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    node: Option<usize>,
    path: String,
}

#[derive(Deserialize)]
struct Sampler {
    input: usize,
    output: usize,
    #[serde(default)]
    interpolation: String,
}

/// `owners` has the visit that each of `placements` comes from.
pub fn read(
    document: &Document,
    visits: &[Visit],
    (placements, owners): (&[Placement], &[usize]),
    buffers: &Buffers,
    files: &mut Files,
) -> Read<Skeleton> {
    let mut skeleton = Skeleton::default();
    if visits.is_empty() {
        skeleton.joints.push(Joint { parent: None, pivot: DVec3::ZERO });
        return Ok(Skeleton { bindings: vec![vec![0]; placements.len()], ..skeleton });
    }
    let nodes = &document.tree.nodes;
    let (mut visit_of, mut parent_of) = (vec![None; nodes.len()], vec![None; nodes.len()]);
    let mut parents = Vec::new();
    for (visit, &(node, _)) in (0u32..).zip(visits) {
        visit_of[node] = Some(visit);
        parents.push(parent_of[node].take());
        nodes[node].children.iter().for_each(|&child| parent_of[child] = Some(visit));
    }
    let mut rest: Vec<DAffine3> = visits.iter().map(|&(_, transform)| transform).collect();
    for (placement, &owner) in placements.iter().zip(owners) {
        let skin = nodes[visits[owner].0].skin.map(|at| item(&document.root.skins, at, "skins"));
        let Some(skin) = skin.transpose()?.filter(|skin| !skin.joints.is_empty()) else {
            skeleton.bindings.push(vec![owner as u32]);
            continue;
        };
        let in_scene = |joint: usize| {
            item(&visit_of, joint, "nodes")?
                .ok_or_else(|| format!("the joint nodes[{joint}] is not in the scene"))
        };
        let joints = skin.joints.iter().map(|joint| in_scene(joint.value()));
        let joints = joints.collect::<Read<Vec<u32>>>()?;
        let binds = skin.inverse_bind_matrices.map(|list| buffers.floats::<16>(list.value(), 16));
        let binds = binds.transpose()?.unwrap_or_default();
        // The nodes' own transforms may hold any pose, but the mesh is drawn in its bind pose.
        for (index, &joint) in joints.iter().enumerate() {
            let inverse_bind = binds.get(index).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
            let mesh_from_joint = DAffine3::from_mat4(inverse_bind.as_dmat4()).inverse();
            rest[joint as usize] = placement.model_from_mesh * mesh_from_joint;
        }
        skeleton.has_skin = true;
        skeleton.bindings.push(joints);
    }
    let joint = |(&parent, rest): (_, &DAffine3)| Joint { parent, pivot: rest.translation };
    skeleton.joints = parents.iter().zip(&rest).map(joint).collect();
    if !skeleton.joints.iter().all(|joint| joint.pivot.is_finite()) {
        return Err("a joint's inverse bind matrix has no inverse".into());
    }
    if document.animations.get(1).is_some() {
        files.warn("of several animations, the first is baked");
    }
    if let Some(animation) = document.animations.get(0) {
        let tracks = typed(animation).and_then(|it| tracks(&it, nodes.len(), buffers));
        let tracks = tracks.map_err(|cause| format!("animations[0]: {cause}"))?;
        sample(&mut skeleton, &tracks, nodes, visits, &rest)?;
    }
    Ok(skeleton)
}

/// One property of one node over time.
struct Track {
    node: usize,
    path: String,
    interpolation: String,
    times: Vec<f32>,
    /// A spline has three for each time: the slope before, the value and the slope after.
    values: Vec<Vec4>,
}

fn tracks(animation: &Animation, nodes: usize, buffers: &Buffers) -> Read<Vec<Track>> {
    let mut tracks = Vec::new();
    for Channel { sampler, target } in &animation.channels {
        let moves = ["translation", "rotation", "scale"].contains(&target.path.as_str());
        let Some(node) = target.node.filter(|_| moves) else { continue };
        if node >= nodes {
            return Err(format!("nodes[{node}] does not exist"));
        }
        let Sampler { input, output, interpolation } =
            item(&animation.samplers, *sampler, "samplers")?;
        let times = buffers.floats::<1>(*input, 1)?.into_flattened();
        let values = Vec::from_iter(buffers.floats::<4>(*output, 3)?.into_iter().map(Vec4::from));
        let per_time = if interpolation == "CUBICSPLINE" { 3 } else { 1 };
        if times.is_empty() || values.len() != per_time * times.len() {
            let (values, times) = (values.len(), times.len());
            return Err(format!("samplers[{sampler}] has {values} values for {times} times"));
        }
        if !times.is_sorted() || !times.iter().all(|time| time.is_finite()) {
            return Err(format!("the times of samplers[{sampler}] do not rise"));
        }
        let (path, interpolation) = (target.path.clone(), interpolation.clone());
        tracks.push(Track { node, path, interpolation, times, values });
    }
    Ok(tracks)
}

impl Track {
    fn at(&self, time: f32) -> Vec4 {
        let passed = self.times.partition_point(|&key| key <= time);
        let (from, to) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (time - self.times[from]) / span } else { 0.0 };
        match self.interpolation.as_str() {
            "STEP" => self.values[from],
            "CUBICSPLINE" => {
                let [start, leaving] = [1, 2].map(|at| self.values[3 * from + at]);
                let [arriving, end] = [0, 1].map(|at| self.values[3 * to + at]);
                let slopes = (leaving * (1.0 - t) - arriving * t) * (span * t * (1.0 - t));
                start.lerp(end, t * t * (3.0 - 2.0 * t)) + slopes
            }
            _ if self.path == "rotation" => {
                let unit = |at: usize| glam::Quat::from_vec4(self.values[at].normalize_or(Vec4::W));
                unit(from).slerp(unit(to), t).into()
            }
            _ => self.values[from].lerp(self.values[to], t),
        }
    }
}

/// Fills in the frames, from the first key up to the last, which is taken to repeat the first.
fn sample(
    skeleton: &mut Skeleton,
    tracks: &[Track],
    nodes: &[Node],
    visits: &[Visit],
    rest: &[DAffine3],
) -> Read<()> {
    let times = || tracks.iter().flat_map(|track| track.times.iter().copied());
    let (start, end) = (times().fold(f32::MAX, f32::min), times().fold(f32::MIN, f32::max));
    if end <= start || !(end - start).is_normal() {
        return Ok(());
    }
    skeleton.seconds = end - start;
    let frames = ((skeleton.seconds * FRAMES_PER_SECOND).round() as u32).clamp(1, MAX_WIND_FRAMES);
    at_most(frames as usize * nodes.len().max(visits.len()), MAX_ANIMATED_POSES, "poses of nodes")?;
    let own = |node: &Node| {
        let Node { matrix, translation, rotation, scale, .. } = *node;
        Node { matrix, translation, rotation, scale, ..Node::default() }
    };
    let mut posed: Vec<Node> = nodes.iter().map(own).collect();
    for frame in 0..frames {
        for track in tracks {
            let value =
                track.at(start + skeleton.seconds * frame as f32 / frames as f32).as_dvec4();
            let node = &mut posed[track.node];
            match track.path.as_str() {
                "translation" => node.translation = value.truncate().into(),
                "rotation" => node.rotation = Some(DQuat::from_vec4(value).to_array()),
                _ => node.scale = Some(value.truncate().into()),
            }
        }
        let mut placed: Vec<DAffine3> = Vec::with_capacity(visits.len());
        for (joint, &(node, _)) in skeleton.joints.iter().zip(visits) {
            let above = joint.parent.map_or(DAffine3::IDENTITY, |parent| placed[parent as usize]);
            placed.push(above * parent_from_node(&posed[node]));
        }
        skeleton
            .frames
            .push(placed.iter().zip(rest).map(|(now, it)| *now * it.inverse()).collect());
    }
    Ok(())
}
