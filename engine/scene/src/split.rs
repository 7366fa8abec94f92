//! Instances that are split into their models' nodes.
//!
//! Each node is an ordinary instance, which starts as a descendant of the split one. That one keeps
//! its model, but draws nothing itself.

use std::collections::HashMap;
use std::sync::Arc;

use sastrugi_geometry::ModelLightKind;

use crate::model_parts::Parts;
use crate::{Error, Instance, InstanceId, ModelId, ModelNode, Result, Scene, Transform};

#[derive(Debug, Default)]
pub(crate) struct Splits {
    /// By the whole model, and the way back from each part.
    pub parts: HashMap<ModelId, Arc<Parts>>,
    pub wholes: HashMap<ModelId, ModelId>,
    /// By the split instance, in the order of its model's nodes. Some may have been removed.
    nodes: HashMap<InstanceId, Vec<InstanceId>>,
    owners: HashMap<InstanceId, InstanceId>,
}

impl Splits {
    #[inline]
    pub fn is_split(&self, id: InstanceId) -> bool {
        !self.nodes.is_empty() && self.nodes.contains_key(&id)
    }
}

impl Instance {
    /// Takes over each value in which `new` differs from `old`, but for the model and the transform.
    fn follow_edit(&mut self, old: &Self, new: &Self) {
        macro_rules! follow {
            ($($field:ident),*) => {
                // Every field is named, so that a new one cannot be left out unnoticed.
                let Self { model: _, transform: _, pose: _, $($field),* } = new;
                $(if *$field != old.$field {
                    self.$field.clone_from($field);
                })*
            };
        }
        follow!(
            material,
            slot_materials,
            tint,
            mask,
            evaluate_offset,
            offset_distance,
            mask_distance,
            depth_offset_distance,
            cull_distance,
            visible,
            casts_shadow,
            in_distance_field,
            deforms_snow,
            data,
            wind_strength,
            wind_phase,
            pose_time
        );
    }

    /// As its nodes take it. They are hidden with it as its descendants, and keep their own `visible`.
    fn for_nodes(&self) -> Self {
        Self { visible: true, pose: None, ..self.clone() }
    }
}

impl Parts {
    /// Where a node stands at rest, relative to its parent.
    fn local_transform(&self, index: usize) -> Transform {
        let ModelNode { parent, transform, .. } = self.nodes[index];
        parent.map_or(transform, |parent| self.nodes[parent].transform.relative(&transform))
    }
}

impl Scene {
    /// In the order of its model's nodes, and empty unless it is split. Some may be stale.
    pub fn instance_nodes(&self, id: InstanceId) -> &[InstanceId] {
        self.splits.nodes.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The instance that this one is a node of.
    #[inline]
    pub fn node_owner(&self, id: InstanceId) -> Option<InstanceId> {
        self.splits.owners.get(&id).copied()
    }

    /// The nodes of a split instance's model.
    pub fn split_nodes(&self, id: InstanceId) -> &[ModelNode] {
        let parts = self.instance(id).and_then(|it| self.splits.parts.get(&it.model));
        parts.map_or(&[], |parts| &parts.nodes)
    }

    /// What splitting an instance now would give for one of its nodes, with a local transform.
    pub fn node_at_rest(&self, id: InstanceId, index: usize) -> Option<Instance> {
        let whole = self.instance(id)?;
        let parts = self.splits.parts.get(&whole.model)?;
        let (model, transform) = (*parts.models.get(index)?, parts.local_transform(index));
        Some(Instance { model, transform, ..whole.for_nodes() })
    }

    /// Gives each node of its model an instance, unless that has been done.
    pub fn split_instance(&mut self, id: InstanceId) -> Result<()> {
        let root = self.transform_for("split instance", id)?;
        let model = self.instances.live(id)?.model;
        if self.splits.is_split(id) || self.model(model).is_none_or(|it| it.cooked.nodes.is_empty())
        {
            return Ok(());
        }
        if self.actors.contains(id) {
            return Err(Error::invalid(
                "an instance that plays a clip or is posed cannot be split",
            ));
        }
        let parts = self.parts_of(model)?;
        let mut planned: Vec<(Instance, Transform)> = Vec::new();
        for (index, node) in parts.nodes.iter().enumerate() {
            let at_rest = self.node_at_rest(id, index).expect("its parts exist");
            let local = at_rest.transform;
            let world = node.parent.map_or(root, |at| planned[at].0.transform).carry(&local);
            let world = world.checked().map_err(|error| error.at(format!("node {index}")))?;
            planned.push((at_rest.with_transform(world), local));
        }
        self.reserve_instances(&Vec::from_iter(parts.models.iter().map(|&part| (part, 1))))?;

        let mut ids: Vec<InstanceId> = Vec::new();
        for (node, (instance, local)) in parts.nodes.iter().zip(planned) {
            let new = self.add_instance(instance)?;
            self.set_instance_name(new, &node.name)?;
            self.parents.link(new, node.parent.map_or(id, |at| ids[at]), local);
            self.splits.owners.insert(new, id);
            ids.push(new);
        }
        self.hand_out_lights(id, model, &parts, &ids);
        self.splits.nodes.insert(id, ids);
        self.instances.edit(id)?;
        self.rays.touch(id);
        self.pass_on_hiding(id);
        Ok(())
    }

    /// Once a program has removed one of them, the lights cannot be told apart, and stay where they are.
    fn hand_out_lights(
        &mut self,
        id: InstanceId,
        model: ModelId,
        parts: &Parts,
        ids: &[InstanceId],
    ) {
        let cooked = self.model(model).expect("it has an instance").cooked.clone();
        let lamps =
            (0u32..).zip(&cooked.lights).filter(|it| it.1.kind != ModelLightKind::Directional);
        if lamps.clone().count() != self.instance_lights(id).len() {
            return;
        }
        let lights: HashMap<_, _> =
            lamps.map(|it| it.0).zip(self.instance_lights(id).to_vec()).collect();
        for ((named, node), &holder) in cooked.nodes.iter().zip(&parts.nodes).zip(ids) {
            for &light in named.lights.iter().filter_map(|index| lights.get(index)) {
                self.hand_over_light(light, holder, &node.transform);
            }
        }
    }

    /// The one that `path` names: see [`ModelNode::find`]. The instance is split if it has that node.
    pub fn node(&mut self, id: InstanceId, path: &str) -> Result<InstanceId> {
        let index = match self.splits.is_split(id) {
            true => ModelNode::find(self.split_nodes(id), path)?,
            false => {
                let model = self.model(self.instances.live(id)?.model).expect("it has an instance");
                ModelNode::find(&ModelNode::of_model(&model.cooked), path)?
            }
        };
        self.split_instance(id)?;
        let node = self.instance_nodes(id)[index];
        self.instances.live(node).map(|_| node).map_err(|error| error.at(format!("node `{path}`")))
    }

    /// Has the nodes of an instance follow an edit of it.
    pub(crate) fn edit_nodes(&mut self, id: InstanceId, old: &Instance) -> Result<()> {
        let (old, new) = (old.for_nodes(), self.instances.live(id)?.for_nodes());
        if new.model != old.model {
            return self.remove_nodes(id);
        }
        if old.clone().with_transform(new.transform) == new {
            return Ok(());
        }
        for node in self.instance_nodes(id).to_vec() {
            if self.instance(node).is_some() {
                self.edit_instance(node, |it| it.follow_edit(&old, &new))?;
            }
        }
        Ok(())
    }

    /// Makes an instance whole again. Nodes that no longer follow it stay, as ordinary instances.
    fn remove_nodes(&mut self, id: InstanceId) -> Result<()> {
        let Some(nodes) = self.splits.nodes.remove(&id) else { return Ok(()) };
        self.remove_nodes_below(id, id)?;
        for node in nodes {
            self.splits.owners.remove(&node);
        }
        Ok(())
    }

    fn remove_nodes_below(&mut self, top: InstanceId, owner: InstanceId) -> Result<()> {
        let (mut open, mut leaving) = (Vec::from_iter(self.children(top)), Vec::new());
        while let Some(id) = open.pop() {
            leaving.extend((self.node_owner(id) == Some(owner)).then_some(id));
            open.extend(self.children(id));
        }
        // From the leaves up, so that no removal has descendants to look at.
        for node in leaving.into_iter().rev() {
            self.splits.owners.remove(&node);
            self.remove_instance(node)?;
        }
        Ok(())
    }

    /// For an instance that is about to be removed. A door takes its handle along.
    pub(crate) fn forget_split(&mut self, id: InstanceId) -> Result<()> {
        if !self.splits.owners.is_empty()
            && let Some(owner) = self.splits.owners.remove(&id)
        {
            self.remove_nodes_below(id, owner)?;
        }
        if self.splits.is_split(id) { self.remove_nodes(id) } else { Ok(()) }
    }
}
