//! Models' named nodes in the public face of a scene.

use crate::{InstanceId, Model, ModelId, ModelNode, Result, Scene};

impl Model {
    /// The named nodes of its glTF or FBX file, parents first. A model with baked wind has none.
    pub fn nodes(&self) -> Vec<ModelNode> {
        ModelNode::of_model(self.cooked())
    }
}

impl Scene {
    /// As [`Model::nodes`]. `None` when the handle is stale.
    pub fn model_nodes(&self, id: ModelId) -> Option<Vec<ModelNode>> {
        Some(ModelNode::of_model(&self.tables.model(id)?.cooked))
    }

    /// The instance that draws one node of a placed model, after [splitting](Self::split_instance)
    /// that. Where names repeat, put an ancestor's in front, as in `"front axle/wheel"`.
    pub fn node(&mut self, id: InstanceId, name: &str) -> Result<InstanceId> {
        self.tables.node(id, name)
    }

    /// Gives each node of an instance's model an instance of its own, with the node's name, parent
    /// and lights. These draw it from then on, and follow its later edits. A second call does nothing.
    pub fn split_instance(&mut self, id: InstanceId) -> Result<()> {
        self.tables.split_instance(id)
    }

    /// An instance for each of [`Self::model_nodes`], or none unless it is split. The handle of one
    /// that has been removed keeps its place.
    pub fn instance_nodes(&self, id: InstanceId) -> &[InstanceId] {
        self.tables.instance_nodes(id)
    }

    /// The instance that this one is a node of, if any.
    pub fn node_owner(&self, id: InstanceId) -> Option<InstanceId> {
        self.tables.node_owner(id)
    }
}
