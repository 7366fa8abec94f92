//! Flattens the node tree of the default scene.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat4, DQuat, DVec3, Quat, Vec3};
use sastrugi_geometry::NamedNode;

use super::accessors::Buffers;
use super::document::{Document, Instancing, Node};
use super::{item, sizes};
use crate::Read;
use crate::files::Files;

/// A node's index, and its transform to the model's space.
pub type Visit = (usize, DAffine3);

/// Every node of the default scene.
pub fn visit(document: &Document, files: &mut Files) -> Read<Vec<Visit>> {
    let nodes = &document.tree.nodes;
    let roots = if nodes.is_empty() { Vec::new() } else { roots(document, files)? };
    sizes::check_tree(nodes, &roots)?;
    Ok(walk(nodes, &roots))
}

/// For each visit, whether `KHR_node_visibility` shows its node and all of that one's ancestors.
pub fn shown(document: &Document, visits: &[Visit]) -> Vec<bool> {
    // Visits are depth first, so each takes the top of a stack that its parent has filled.
    let mut from_parents = Vec::new();
    let visit = |&(index, _): &Visit| {
        let node = &document.tree.nodes[index];
        let is_visible = node.extensions.visibility.as_ref().and_then(|it| it.visible);
        let is_shown = from_parents.pop().unwrap_or(true) && is_visible.unwrap_or(true);
        from_parents.extend(node.children.iter().map(|_| is_shown));
        is_shown
    };
    visits.iter().map(visit).collect()
}

/// The shown nodes that have a name, and for each visit the nearest of them at or above it.
pub fn named(
    document: &Document,
    visits: &[Visit],
    shown: &[bool],
) -> (Vec<NamedNode>, Vec<Option<u32>>) {
    let (mut named, mut from_parents) = (Vec::new(), Vec::new());
    let visit = |(&(index, model_from_node), &is_shown): (&Visit, &bool)| {
        let (node, mut nearest) = (&document.tree.nodes[index], from_parents.pop().flatten());
        let name = node.name.as_str().unwrap_or_default();
        if is_shown && !name.is_empty() && model_from_node.is_finite() {
            let parent = nearest.replace(named.len() as u32);
            named.push(NamedNode {
                name: name.into(),
                parent,
                model_from_node,
                ..Default::default()
            });
        }
        from_parents.extend(node.children.iter().map(|_| nearest));
        nearest
    };
    let nearest = visits.iter().zip(shown).map(visit).collect();
    (named, nearest)
}

/// Where one mesh stands, and for each of those places its visit and what instancing adds to that.
#[derive(Clone, Default)]
pub struct Uses {
    pub transforms: Vec<DAffine3>,
    pub owners: Vec<(usize, DAffine3)>,
}

/// The weight at rest of each morph target of one of the file's meshes, on a node.
pub fn weights(document: &Document, mesh: usize, node: Option<&Node>) -> Vec<f32> {
    let mesh = &document.root.meshes[mesh];
    let of_node = node.map(|node| &node.weights).filter(|weights| !weights.is_empty());
    let stated = of_node.or(mesh.weights.as_ref()).map_or(&[][..], Vec::as_slice);
    let count = mesh.primitives.iter().flat_map(|it| &it.targets).map(Vec::len).max().unwrap_or(0);
    (0..count)
        .map(|at| stated.get(at).copied().filter(|it| it.is_finite()).unwrap_or(0.0))
        .collect()
}

/// For each of the file's meshes that is shown.
pub fn flatten(
    document: &Document,
    visits: &[Visit],
    shown: &[bool],
    buffers: &Buffers,
    files: &mut Files,
) -> Read<BTreeMap<usize, Uses>> {
    let (nodes, meshes) = (&document.tree.nodes, &document.root.meshes);
    if nodes.is_empty() {
        files.warn("there are no nodes, so each mesh is placed at the origin");
        let once =
            Uses { transforms: vec![DAffine3::IDENTITY], owners: vec![(0, DAffine3::IDENTITY)] };
        return Ok((0..meshes.len()).map(|mesh| (mesh, once.clone())).collect());
    }
    let mut uses = BTreeMap::<usize, Uses>::new();
    for (owner, &(index, model_from_node)) in visits.iter().enumerate() {
        let node = &nodes[index];
        let Some(mesh) = node.mesh.filter(|_| shown[owner]) else { continue };
        let at_node = |cause: String| format!("nodes[{index}]: {cause}");
        item(meshes, mesh, "meshes").map_err(at_node)?;
        // Only its joints place a skinned mesh.
        let copies = match node.extensions.instancing.as_ref().filter(|_| node.skin.is_none()) {
            Some(instancing) => instances(instancing, buffers).map_err(at_node)?,
            None => vec![DAffine3::IDENTITY],
        };
        let uses = uses.entry(mesh).or_default();
        for copy in copies {
            let transform = model_from_node * copy;
            if !transform.is_finite() || !transform.matrix3.as_mat3().is_finite() {
                return Err(at_node("its transform is not finite".into()));
            }
            uses.transforms.push(transform);
            uses.owners.push((owner, copy));
        }
    }
    Ok(uses)
}

fn roots(document: &Document, files: &mut Files) -> Read<Vec<usize>> {
    let (nodes, scenes) = (&document.tree.nodes, &document.tree.scenes);
    let mut parents = vec![0_u32; nodes.len()];
    for &child in nodes.iter().flat_map(|node| &node.children) {
        item(nodes, child, "nodes")?;
        parents[child] += 1;
    }
    if let Some(index) = parents.iter().position(|&count| count > 1) {
        files.warn(format!("nodes[{index}] has several parents, and is drawn under each"));
    }
    if scenes.is_empty() {
        return Ok((0..nodes.len()).filter(|&index| parents[index] == 0).collect());
    }
    let scene = item(scenes, document.root.scene.map_or(0, |scene| scene.value()), "scenes")?;
    for &root in &scene.nodes {
        if *item(&parents, root, "nodes")? > 0 {
            files.warn(format!("the scene's root nodes[{root}] has a parent, which is ignored"));
        }
    }
    Ok(scene.nodes.clone())
}

/// Every node below `roots`, depth first, with its transform.
fn walk(nodes: &[Node], roots: &[usize]) -> Vec<Visit> {
    let mut visits = Vec::new();
    let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, DAffine3::IDENTITY)).collect();
    while let Some((index, model_from_parent)) = stack.pop() {
        let transform = model_from_parent * parent_from_node(&nodes[index]);
        visits.push((index, transform));
        stack.extend(nodes[index].children.iter().rev().map(|&child| (child, transform)));
    }
    visits
}

pub fn parent_from_node(node: &Node) -> DAffine3 {
    match node.matrix {
        Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(&matrix)),
        None => compose(
            node.scale.map_or(DVec3::ONE, DVec3::from),
            node.rotation.map_or(DQuat::IDENTITY, DQuat::from_array),
            node.translation.into(),
        ),
    }
}

fn compose(scale: DVec3, rotation: DQuat, translation: DVec3) -> DAffine3 {
    let rotation = if rotation.length() == 0.0 { DQuat::IDENTITY } else { rotation.normalize() };
    DAffine3::from_scale_rotation_translation(scale, rotation, translation)
}

fn instances(instancing: &Instancing, buffers: &Buffers) -> Read<Vec<DAffine3>> {
    fn list<const N: usize>(
        from: &Instancing,
        name: &str,
        buffers: &Buffers,
    ) -> Read<Vec<[f32; N]>> {
        from.attributes.get(name).map_or(Ok(Vec::new()), |&accessor| buffers.floats(accessor, N))
    }
    let translations = list(instancing, "TRANSLATION", buffers)?;
    let rotations = list(instancing, "ROTATION", buffers)?;
    let scales = list(instancing, "SCALE", buffers)?;
    let count = translations.len().max(rotations.len()).max(scales.len()).max(1);
    let instance = |i: usize| {
        compose(
            scales.get(i).map_or(DVec3::ONE, |&scale| Vec3::from(scale).as_dvec3()),
            rotations.get(i).map_or(DQuat::IDENTITY, |&turn| Quat::from_array(turn).as_dquat()),
            translations.get(i).map_or(DVec3::ZERO, |&to| Vec3::from(to).as_dvec3()),
        )
    };
    Ok((0..count).map(instance).collect())
}
