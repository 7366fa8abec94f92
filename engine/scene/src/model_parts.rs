//! A model's named nodes, and the models that draw each of them alone.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use sastrugi_geometry::animation::{Poser, Rig};
use sastrugi_geometry::{Bounds, CookedModel, Placement};

use crate::rays::transformed;
use crate::{Error, ModelId, Result, Scene, Transform, names};

/// A named node of a model's file, such as a door, a wheel or a socket.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelNode {
    /// Several may share one. It is empty only for a last node, which holds the meshes that no named
    /// one does.
    pub name: String,
    /// The index of its nearest named ancestor, which comes before it.
    pub parent: Option<usize>,
    /// Its pivot and axes at rest, in the model's space.
    pub transform: Transform,
}

/// Without shear, and only a position where the matrix flattens.
pub(crate) fn nearest_transform(matrix: &DAffine3) -> Transform {
    let (scale, rotation, position) = matrix.to_scale_rotation_translation();
    let (scale, rotation) = (scale.as_vec3(), rotation.normalize().as_quat());
    let is_sound = matrix.matrix3.determinant().is_normal()
        && scale.to_array().iter().all(|factor| factor.is_normal())
        && rotation.is_finite();
    if is_sound { Transform { position, rotation, scale } } else { Transform::at(position) }
}

/// The placements that belong to no node.
fn loose_placements(model: &CookedModel) -> Vec<u32> {
    let mut is_loose = vec![true; model.placements.len()];
    for &held in model.nodes.iter().flat_map(|node| &node.placements) {
        is_loose.get_mut(held as usize).into_iter().for_each(|it| *it = false);
    }
    (0..).zip(is_loose).filter_map(|(index, is_loose)| is_loose.then_some(index)).collect()
}

impl ModelNode {
    /// In the order of its file.
    #[doc(hidden)]
    pub fn of_model(model: &CookedModel) -> Vec<Self> {
        let named = model.nodes.iter().map(|node| Self {
            name: node.name.clone(),
            parent: node.parent.map(|parent| parent as usize),
            transform: nearest_transform(&node.model_from_node),
        });
        let has_rest = !model.nodes.is_empty() && !loose_placements(model).is_empty();
        let rest = Self { name: String::new(), parent: None, transform: Transform::default() };
        named.chain(has_rest.then_some(rest)).collect()
    }

    /// The index of the one node that `path` names: a name, after those of as many of its ancestors
    /// as it takes, with `/` between them.
    #[doc(hidden)]
    pub fn find(nodes: &[Self], path: &str) -> Result<usize> {
        // Names may hold a `/` themselves.
        let matches = |&index: &usize| {
            let mut rest = path;
            for at in std::iter::successors(Some(index), |&at| nodes[at].parent) {
                match rest.strip_suffix(&nodes[at].name).map(|it| (it, it.strip_suffix('/'))) {
                    Some(("", _)) => return true,
                    Some((_, Some(above))) => rest = above,
                    _ if at == index => return false,
                    _ => {}
                }
            }
            false
        };
        match Vec::from_iter((0..nodes.len()).filter(matches))[..] {
            [index] => Ok(index),
            [] => Err(names::unknown("node", path, nodes.iter().map(|node| node.name.as_str()))),
            ref all => Err(Error::invalid(format!(
                "{} nodes are called `{}`; put an ancestor's name and `/` in front, or use its number",
                all.len(),
                path.escape_debug()
            ))),
        }
    }
}

/// A model's nodes, once one of its instances has been split.
#[derive(Debug)]
pub(crate) struct Parts {
    pub nodes: Vec<ModelNode>,
    /// For each node, the model of its own meshes in its own space. Nodes that look alike share one.
    pub models: Vec<ModelId>,
}

/// Equal for placements that differ only by rounding.
fn likeness(whole: &CookedModel, placement: &Placement) -> (u32, [i64; 12]) {
    let mut matrix = placement.model_from_mesh;
    let step = whole.meshes[placement.mesh as usize].grid_step * matrix.matrix3.x_axis.length();
    (matrix.matrix3, matrix.translation) = (matrix.matrix3 * 1e5, matrix.translation / step);
    (placement.mesh, matrix.to_cols_array().map(|value| value.round() as i64))
}

/// What keeps some of a model's placements in their rest pose, if any of them deforms.
fn rig_of(whole: &CookedModel, own: &[u32], node_from_model: DAffine3) -> Option<Arc<Rig>> {
    let rig = whole.rig.as_deref()?;
    let mesh = |&at: &u32| &whole.meshes[whole.placements[at as usize].mesh as usize];
    own.iter().find(|at| mesh(at).deformation.is_some())?;
    Some(Arc::new(Rig {
        model_from_rig: node_from_model * rig.model_from_rig,
        joints: rig.joints.clone(),
        skins: rig.skins.clone(),
        bindings: own.iter().map(|&at| rig.bindings[at as usize]).collect(),
        values: rig.values.clone(),
        weight_names: rig.weight_names.clone(),
        ..Rig::default()
    }))
}

/// Some of a model's meshes, with all its materials.
fn model_of(
    whole: &CookedModel,
    mut placements: Vec<Placement>,
    rig: Option<Arc<Rig>>,
) -> Arc<CookedModel> {
    let (mut meshes, mut numbers, mut boxes) = (Vec::new(), HashMap::new(), Vec::new());
    for placement in &mut placements {
        let mesh = &whole.meshes[placement.mesh as usize];
        placement.mesh = *numbers.entry(placement.mesh).or_insert_with(|| {
            meshes.push(mesh.clone());
            meshes.len() as u32 - 1
        });
        let corners = [mesh.center - mesh.extent, mesh.center + mesh.extent];
        let corners = corners.map(|corner| mesh.grid_origin + corner.as_dvec3() * mesh.grid_step);
        boxes.push(transformed(corners, &placement.model_from_mesh));
    }
    let around = boxes.into_iter().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let [min, max] = around.unwrap_or([DVec3::ZERO; 2]);
    let (materials, bounds) = (whole.materials.clone(), Bounds { min, max });
    let model = Arc::new(CookedModel {
        meshes,
        placements,
        materials,
        rig,
        bounds,
        ..CookedModel::default()
    });
    let Some(poser) = Poser::new(&model) else { return model };
    Arc::new(CookedModel {
        bounds: poser.pose(poser.rig.rest()).bounds,
        ..CookedModel::clone(&model)
    })
}

impl Scene {
    /// The model of whose nodes this one draws one.
    pub fn whole_model(&self, part: ModelId) -> Option<ModelId> {
        self.splits.wholes.get(&part).copied()
    }

    /// They are made at the first call, and go with the model.
    pub(crate) fn parts_of(&mut self, model: ModelId) -> Result<Arc<Parts>> {
        if let Some(parts) = self.splits.parts.get(&model) {
            return Ok(parts.clone());
        }
        self.models.live(model)?;
        let whole = self.model(model).expect("it is live").clone();
        let (cooked, nodes) = (&whole.cooked, ModelNode::of_model(&whole.cooked));
        let (loose, mut known, mut models) = (loose_placements(cooked), HashMap::new(), Vec::new());
        for (index, node) in nodes.iter().enumerate() {
            let node_from_model = node.transform.world_from_model().inverse();
            let own = cooked.nodes.get(index).map_or(&loose, |named| &named.placements);
            let rig = rig_of(cooked, own, node_from_model);
            let own = own.iter().filter_map(|&at| cooked.placements.get(at as usize));
            let own = Vec::from_iter(own.map(|&Placement { mesh, model_from_mesh }| Placement {
                mesh,
                model_from_mesh: node_from_model * model_from_mesh,
            }));
            let shapes = Vec::from_iter(own.iter().map(|placement| likeness(cooked, placement)));
            let key = (shapes, rig.as_ref().map(|_| index));
            let part = match known.get(&key) {
                Some(&part) => part,
                None => self.add_model_with(model_of(cooked, own, rig), &whole.materials)?,
            };
            known.insert(key, part);
            self.splits.wholes.insert(part, model);
            models.push(part);
        }
        let parts = Arc::new(Parts { nodes, models });
        self.splits.parts.insert(model, parts.clone());
        Ok(parts)
    }

    /// For a model that is about to be removed. It fails, and changes nothing, if one is in use.
    pub(crate) fn remove_parts(&mut self, model: ModelId) -> Result<()> {
        let in_use = |message: &str| Err(Error::new(crate::ErrorKind::InUse, message));
        if self.whole_model(model).is_some() {
            return in_use("the model draws a node of another, and goes with that one");
        }
        let Some(parts) = self.splits.parts.get(&model).cloned() else { return Ok(()) };
        if parts.models.iter().any(|&part| self.is_model_used(part)) {
            return in_use("one of the model's nodes still has an instance");
        }
        self.splits.parts.remove(&model);
        for &part in &parts.models {
            if self.splits.wholes.remove(&part).is_some() {
                self.remove_model(part)?;
            }
        }
        Ok(())
    }
}
