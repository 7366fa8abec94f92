//! Instances' kinds, names and parents in the public face of a scene.

use crate::{Instance, InstanceId, InstanceKind, LightId, Result, Scene, Transform};

impl Scene {
    /// Where an instance came from. `None` when the handle is stale.
    pub fn instance_kind(&self, id: InstanceId) -> Option<InstanceKind> {
        self.tables.instance_kind(id)
    }

    /// The instances that a program, a scene file or a zone has added: no tiles, trees or grass.
    pub fn placed_instances(&self) -> impl Iterator<Item = (InstanceId, &Instance)> {
        let is_placed = |id| self.instance_kind(id) == Some(InstanceKind::Placed);
        self.tables.instances().filter(move |&(id, _)| is_placed(id))
    }

    /// Empty for an instance without a name; `None` when the handle is stale.
    pub fn instance_name(&self, id: InstanceId) -> Option<&str> {
        self.tables.instance_name(id)
    }

    /// Names an instance. Several may share a name, and an empty one is none.
    pub fn set_instance_name(&mut self, id: InstanceId, name: &str) -> Result<()> {
        self.tables.set_instance_name(id, name)
    }

    /// The instances that have this name.
    pub fn instances_named(&self, name: &str) -> Vec<InstanceId> {
        self.tables.instances_named(name)
    }

    /// The program's own number for an instance, or 0. `None` when the handle is stale.
    pub fn host_id(&self, id: InstanceId) -> Option<u64> {
        self.tables.host_id(id)
    }

    /// Gives an instance a number of the program's own, such as its entity. Several may share one,
    /// and 0 is none.
    pub fn set_host_id(&mut self, id: InstanceId, host_id: u64) -> Result<()> {
        self.tables.set_host_id(id, host_id)
    }

    /// The instances that have this number.
    pub fn instances_with_host_id(&self, host_id: u64) -> Vec<InstanceId> {
        self.tables.instances_with_host_id(host_id)
    }

    /// Has `child` follow `parent`, or nothing, from where it stands now. Both must be
    /// [placed](InstanceKind::Placed), and a loop is refused.
    ///
    /// [`Instance::transform`] stays the place in the world, and setting it also changes the place
    /// relative to the parent.
    pub fn set_parent(&mut self, child: InstanceId, parent: Option<InstanceId>) -> Result<()> {
        self.tables.set_parent(child, parent)
    }

    /// The instance that this one follows, if any.
    pub fn parent(&self, id: InstanceId) -> Option<InstanceId> {
        self.tables.parent(id)
    }

    /// Whether an instance and all that it follows are `visible`.
    pub fn is_shown(&self, id: InstanceId) -> bool {
        self.tables.is_shown(id)
    }

    /// The instances that follow this one directly.
    pub fn children(&self, id: InstanceId) -> impl Iterator<Item = InstanceId> {
        self.tables.children(id)
    }

    /// Where an instance stands relative to its parent, or without one in the world. `None` when
    /// the handle is stale.
    pub fn local_transform(&self, id: InstanceId) -> Option<Transform> {
        self.tables.local_transform(id)
    }

    /// As [`Self::set_transforms`], relative to each instance's parent if it has one.
    pub fn set_local_transforms(&mut self, transforms: &[(InstanceId, Transform)]) -> Result<()> {
        self.tables.set_local_transforms(transforms)
    }

    /// Has a light follow an instance, or nothing, from where it is now. Its position and direction
    /// are still read and set in the world.
    pub fn set_light_parent(&mut self, light: LightId, parent: Option<InstanceId>) -> Result<()> {
        self.tables.set_light_parent(light, parent)
    }

    /// The instance that a light follows, or whose model it came with.
    pub fn light_parent(&self, light: LightId) -> Option<InstanceId> {
        self.tables.light_parent(light)
    }

    /// The lights that have been given this parent. See also [`Self::instance_lights`].
    pub fn child_lights(&self, id: InstanceId) -> &[LightId] {
        self.tables.child_lights(id)
    }
}
