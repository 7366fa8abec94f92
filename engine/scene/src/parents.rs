//! Instances that follow others.
//!
//! An instance's `transform` is always its place in the world, so nothing else need know of parents.
//! A child also keeps its place relative to its parent, and a move is passed down at once.

use std::collections::{BTreeSet, HashMap, HashSet};

use glam::{DVec3, Quat, Vec3};

use crate::instance::unit;
use crate::model_parts::nearest_transform;
use crate::shown::Hiding;
use crate::{Error, InstanceId, InstanceKind, Result, Scene, Transform};

impl Transform {
    /// A rotation as it appears behind this transform's mirroring, which undoes itself.
    pub(crate) fn mirrored(&self, rotation: Quat) -> Quat {
        let signs = self.scale.signum();
        Quat::from_vec4((rotation.xyz() * signs * signs.element_product()).extend(rotation.w))
    }

    /// How much this transform stretches each axis of a child that is turned so.
    fn scale_along(&self, rotation: Quat) -> Vec3 {
        let sizes = self.scale.abs();
        if sizes == Vec3::splat(sizes.x) || rotation == Quat::IDENTITY {
            return self.scale;
        }
        let stretch =
            |axis: Vec3| ((rotation * axis).as_dvec3() * sizes.as_dvec3()).length() as f32;
        Vec3::from(Vec3::AXES.map(stretch)).copysign(self.scale)
    }

    /// Where a child stands in the world. It is stretched along its own axes, and never sheared.
    pub(crate) fn carry(&self, local: &Self) -> Self {
        Self {
            position: self.world_from_model().transform_point3(local.position),
            rotation: self.rotation * self.mirrored(local.rotation),
            scale: self.scale_along(local.rotation) * local.scale,
        }
    }

    /// A vector of the world in this transform's space, with 0 along an axis that it flattens.
    pub(crate) fn take_back(&self, vector: DVec3) -> DVec3 {
        let local = self.rotation.as_dquat().normalize().inverse() * vector / self.scale.as_dvec3();
        DVec3::select(local.is_finite_mask(), local, DVec3::ZERO)
    }

    /// The inverse of [`Self::carry`].
    pub(crate) fn relative(&self, world: &Self) -> Self {
        let rotation = unit(self.mirrored(self.rotation.inverse() * world.rotation));
        let scale = world.scale / self.scale_along(rotation);
        Self {
            position: self.take_back(world.position - self.position),
            rotation,
            scale: Vec3::select(scale.is_finite_mask(), scale, Vec3::ONE),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Link {
    parent: InstanceId,
    /// One of the parent's, to which `local` is then relative.
    joint: Option<u32>,
    local: Transform,
}

#[derive(Debug, Default)]
pub(crate) struct Parents {
    links: HashMap<InstanceId, Link>,
    /// None of the sets is empty.
    children: HashMap<InstanceId, BTreeSet<InstanceId>>,
    /// For those with a hidden ancestor.
    hidden: HashMap<InstanceId, Hiding>,
}

impl Parents {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    /// Whether it has a parent or children.
    pub fn involves(&self, id: InstanceId) -> bool {
        self.links.contains_key(&id) || self.children.contains_key(&id)
    }

    #[inline]
    pub fn hiding(&self, id: InstanceId) -> Hiding {
        if self.hidden.is_empty() {
            return Hiding::default();
        }
        self.hidden.get(&id).copied().unwrap_or_default()
    }

    /// Returns whether that is a change.
    pub fn set_hiding(&mut self, id: InstanceId, hiding: Hiding) -> bool {
        let old = match hiding == Hiding::default() {
            true => self.hidden.remove(&id),
            false => self.hidden.insert(id, hiding),
        };
        old.unwrap_or_default() != hiding
    }

    /// For a child that has no parent.
    pub fn link(&mut self, child: InstanceId, parent: InstanceId, local: Transform) {
        self.links.insert(child, Link { parent, joint: None, local });
        self.children.entry(parent).or_default().insert(child);
    }

    /// The children that hang on an instance's joints, each with its place there.
    pub fn on_joints_of(&self, id: InstanceId) -> impl Iterator<Item = (InstanceId, Transform)> {
        let links = self.children.get(&id).into_iter().flatten().map(|&it| (it, self.links[&it]));
        links.filter_map(|(child, link)| link.joint.map(|_| (child, link.local)))
    }

    fn unlink(&mut self, child: InstanceId) {
        if let Some(Link { parent, .. }) = self.links.remove(&child)
            && let Some(siblings) = self.children.get_mut(&parent)
        {
            siblings.remove(&child);
            if siblings.is_empty() {
                self.children.remove(&parent);
            }
        }
    }

    /// For an instance that is removed. Returns its children, which stay where they are.
    pub fn forget(&mut self, id: InstanceId) -> BTreeSet<InstanceId> {
        if self.is_empty() {
            return BTreeSet::new();
        }
        self.unlink(id);
        self.hidden.remove(&id);
        let orphans = self.children.remove(&id).unwrap_or_default();
        for child in &orphans {
            self.links.remove(child);
        }
        orphans
    }
}

/// What a stated transform is relative to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Space {
    World,
    Parent,
}

/// Moves that have been checked, with all that follows from them.
#[derive(Default)]
pub(crate) struct Moves {
    world: Vec<(InstanceId, Transform)>,
    local: Vec<(InstanceId, Transform)>,
}

impl Scene {
    /// `None` for an instance without one, or a stale handle.
    pub fn parent(&self, id: InstanceId) -> Option<InstanceId> {
        self.parents.links.get(&id).map(|link| link.parent)
    }

    /// The instances that follow this one directly, by index.
    pub fn children(&self, id: InstanceId) -> impl Iterator<Item = InstanceId> {
        self.parents.children.get(&id).into_iter().flatten().copied()
    }

    /// Relative to its parent, or else to the world. `None` when the handle is stale.
    pub fn local_transform(&self, id: InstanceId) -> Option<Transform> {
        let local = self.parents.links.get(&id).map(|link| link.local);
        local.or_else(|| Some(self.instance(id)?.transform))
    }

    /// The transform of an instance that may be a parent or a child, as `role` says.
    pub(crate) fn transform_for(&self, role: &str, id: InstanceId) -> Result<Transform> {
        let instance = self.instances.live(id).map_err(|error| error.at(role))?;
        if self.instance_kind(id) != Some(InstanceKind::Placed) {
            let message = "the instances of terrain, scatter and snow come and go, so none can be";
            return Err(Error::invalid(format!("{message} a {role}")));
        }
        Ok(instance.transform)
    }

    /// Has `child` follow `parent`, or nothing, from where it stands now.
    pub fn set_parent(&mut self, child: InstanceId, parent: Option<InstanceId>) -> Result<()> {
        let world = self.transform_for("child", child)?;
        if parent == self.parent(child) && self.parent_joint(child).is_none() {
            return Ok(());
        }
        let Some(parent) = parent else {
            self.parents.unlink(child);
            self.pass_on_hiding(child);
            return Ok(());
        };
        let local = self.transform_for("parent", parent)?.relative(&world);
        // Only an instance with children is anyone's ancestor, which spares most calls the walk.
        let mut ancestors = std::iter::successors(Some(parent), |&id| self.parent(id));
        if parent == child
            || (self.parents.children.contains_key(&child) && ancestors.any(|id| id == child))
        {
            return Err(Error::invalid("the instance would follow itself, in a loop of parents"));
        }
        self.parents.unlink(child);
        self.parents.link(child, parent, local);
        self.pass_on_hiding(child);
        Ok(())
    }

    /// The joint of its parent that an instance follows, if any.
    pub fn parent_joint(&self, id: InstanceId) -> Option<usize> {
        self.parents.links.get(&id)?.joint.map(|joint| joint as usize)
    }

    /// Has `child` follow one of `parent`'s joints, and stand at `local` in that joint's space.
    pub fn attach_to_joint(
        &mut self,
        child: InstanceId,
        (parent, joint): (InstanceId, usize),
        local: Transform,
    ) -> Result<()> {
        let world = self.transform_for("parent", parent)?;
        let missing = || Error::invalid(format!("the parent's model has no joint {joint}"));
        let in_model = self.model_from_joint(parent, joint).ok_or_else(missing)?;
        world.carry(&nearest_transform(&in_model)).carry(&local.checked()?).check()?;
        self.set_parent(child, Some(parent))?;
        self.parents.links.entry(child).and_modify(|link| link.joint = Some(joint as u32));
        self.set_local_transforms(&[(child, local)])
    }

    /// What a child's own transform is relative to, if its parent stands at `parent`.
    fn frame_of(&self, link: &Link, parent: Transform) -> Transform {
        let joint = link.joint.and_then(|it| self.model_from_joint(link.parent, it as usize));
        joint.map_or(parent, |in_model| parent.carry(&nearest_transform(&in_model)))
    }

    /// Moves instances relative to their parents: all of them or, on an error, none.
    pub fn set_local_transforms(&mut self, transforms: &[(InstanceId, Transform)]) -> Result<()> {
        self.move_in(Space::Parent, transforms.iter().copied())
    }

    /// Works out where these instances and their descendants go, whatever their order.
    pub(crate) fn plan_moves(
        &self,
        space: Space,
        transforms: impl Iterator<Item = (InstanceId, Transform)>,
    ) -> Result<Moves> {
        let (mut moves, mut stated, mut named) = (Moves::default(), HashMap::new(), Vec::new());
        for (id, transform) in transforms {
            if !self.parents.involves(id) {
                moves.world.push((id, transform));
            } else if stated.insert(id, transform.normalized()).is_none() {
                named.push(id);
            }
        }
        let (mut below, mut open) = (HashSet::new(), named.clone());
        while let Some(id) = open.pop() {
            open.extend(self.children(id).filter(|&child| below.insert(child)));
        }

        // Each comes with its parent's new transform, if that has one.
        let tops = named.into_iter().filter(|id| !below.contains(id));
        let mut open = Vec::from_iter(tops.map(|id| (id, None)));
        while let Some((id, moved_parent)) = open.pop() {
            let (old, stated) = (self.instances.live(id)?.transform, stated.get(&id).copied());
            let world = match self.parents.links.get(&id) {
                None => stated.unwrap_or(old),
                Some(link) => {
                    let standing = self.instances.live(link.parent)?.transform;
                    let parent = self.frame_of(link, moved_parent.unwrap_or(standing));
                    let (local, world) = match (space, stated) {
                        (Space::Parent, Some(local)) => (local, parent.carry(&local)),
                        // What has not moved keeps its bits.
                        _ if moved_parent.is_none() && stated.unwrap_or(old) == old => {
                            (link.local, old)
                        }
                        (Space::World, Some(world)) => (parent.relative(&world), world),
                        (_, None) => (link.local, parent.carry(&link.local)),
                    };
                    if local != link.local {
                        moves.local.push((id, local));
                    }
                    world.checked().map_err(|error| error.at("where its parent carries a child"))?
                }
            };
            moves.world.push((id, world));
            open.extend(self.children(id).map(|child| (child, (world != old).then_some(world))));
        }
        Ok(moves)
    }

    pub(crate) fn carry_out(&mut self, Moves { world, local }: Moves) {
        for (id, local) in local {
            self.parents.links.entry(id).and_modify(|link| link.local = local);
        }
        self.place(world.iter().copied());
    }
}
