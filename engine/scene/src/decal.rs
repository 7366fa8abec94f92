//! Boxes that project a material onto whatever is in them.

use std::collections::{BTreeSet, HashMap};

use glam::{DVec3, Quat, Vec3};

use crate::error::require;
use crate::instance::{check_pose, unit};
use crate::scene::next_revision;
use crate::slots::Slots;
use crate::{Camera, DecalId, Error, ErrorKind, InstanceId, MAX_POSITION, MaterialId};
use crate::{Result, Scene, Transform};

const MAX_DECALS: usize = 1 << 16;

/// A box that projects a material along its own -Z onto the surfaces in it.
///
/// The material's textures fill the box's width and height, with their top toward its +Y. The alpha
/// of the base colour says how much of a surface is covered. Hooks do not run.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decal {
    /// What it projects.
    pub material: MaterialId,
    /// Its centre in the world, even if it has a parent.
    pub position: DVec3,
    /// About its centre. Normalized when it enters a scene.
    pub rotation: Quat,
    /// Its width, height and depth in metres.
    pub size: Vec3,
    /// Multiplies the alpha, from 0 to 1, as do the four weights. All are 1 by default.
    pub opacity: f32,
    /// For the base colour and metallic.
    pub color_weight: f32,
    /// For the normal texture, which bends the surface's own normal.
    pub normal_weight: f32,
    /// For roughness.
    pub roughness_weight: f32,
    /// For emission.
    pub emissive_weight: f32,
    /// It has faded out on surfaces that are turned this many degrees from facing it, up to 180; 80
    /// by default.
    pub max_angle: f32,
    /// It takes the instances whose [`mask`](crate::Instance::mask) shares a bit with this; all by default.
    pub mask: u8,
    /// A higher one lies on top. Among equals, the one that was added later does.
    pub order: i32,
}

impl Decal {
    /// One that projects along the world's -Z.
    pub fn new(material: MaterialId, position: DVec3, size: Vec3) -> Self {
        Self {
            material,
            position,
            rotation: Quat::IDENTITY,
            size,
            opacity: 1.0,
            color_weight: 1.0,
            normal_weight: 1.0,
            roughness_weight: 1.0,
            emissive_weight: 1.0,
            max_angle: 80.0,
            mask: u8::MAX,
            order: 0,
        }
    }

    /// Turned upright to project onto a surface with this normal, such as that of a ray's hit.
    #[must_use]
    pub fn facing(self, normal: Vec3) -> Self {
        let rotation = Camera::look_at(normal.as_dvec3(), DVec3::ZERO, Vec3::Y).rotation;
        // A normal that is no direction is refused when the decal enters a scene.
        Self { rotation: normal.try_normalize().map_or(Quat::NAN, |_| rotation), ..self }
    }

    fn checked(self) -> Result<Self> {
        check_pose(self.position, self.rotation)?;
        let sized = self.size.to_array().iter().all(|side| (1e-4..=1e6).contains(side));
        require(sized, "size", "from 0.1 mm to 1,000 km", self.size)?;
        for (name, share) in [
            ("opacity", self.opacity),
            ("color_weight", self.color_weight),
            ("normal_weight", self.normal_weight),
            ("roughness_weight", self.roughness_weight),
            ("emissive_weight", self.emissive_weight),
        ] {
            require((0.0..=1.0).contains(&share), name, "0 to 1", share)?;
        }
        let is_angle = self.max_angle > 0.0 && self.max_angle <= 180.0;
        require(is_angle, "max_angle", "above 0 and at most 180 degrees", self.max_angle)?;
        Ok(Self { rotation: unit(self.rotation), ..self })
    }

    fn pose(&self) -> Transform {
        Transform { rotation: self.rotation, ..Transform::at(self.position) }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Decals {
    all: Slots<DecalId, Decal>,
    /// From the bottom up: each one's `order`, and its handle's bits, which rise as they are added.
    stack: BTreeSet<(i32, u64)>,
    parents: HashMap<DecalId, InstanceId>,
    /// By the parent: where each of its decals sits on it.
    followers: HashMap<InstanceId, HashMap<DecalId, Transform>>,
    revision: u64,
}

impl Decals {
    /// Whether any follows an instance.
    pub fn are_carried(&self) -> bool {
        !self.parents.is_empty()
    }

    pub fn follow(&mut self, id: InstanceId, parent: &Transform) {
        for (&decal, local) in self.followers.get(&id).into_iter().flatten() {
            let Ok(decal) = self.all.get_mut_quietly(decal) else { continue };
            let (world, limit) = (parent.carry(local), DVec3::splat(MAX_POSITION));
            (decal.position, decal.rotation) =
                (world.position.clamp(-limit, limit), unit(world.rotation));
            self.revision = next_revision();
        }
    }

    /// For an instance that is removed. Its decals stay where they are.
    pub fn forget(&mut self, id: InstanceId) {
        for decal in self.followers.remove(&id).unwrap_or_default().keys() {
            self.parents.remove(decal);
        }
    }

    fn link(&mut self, id: DecalId, link: Option<(InstanceId, Transform)>) {
        if let Some(old) = self.parents.remove(&id) {
            self.followers.entry(old).or_default().remove(&id);
        }
        if let Some((parent, local)) = link {
            self.parents.insert(id, parent);
            self.followers.entry(parent).or_default().insert(id, local);
        }
    }
}

impl Scene {
    /// Differs after any change of a decal.
    pub fn decal_revision(&self) -> u64 {
        self.decals.revision
    }

    /// `None` when the handle is stale.
    pub fn decal(&self, id: DecalId) -> Option<&Decal> {
        self.decals.all.get(id)
    }

    /// Every decal, from the bottom up.
    pub fn decals(&self) -> impl Iterator<Item = (DecalId, &Decal)> {
        let ids = self.decals.stack.iter().map(|&(_, bits)| DecalId::from_bits(bits));
        ids.filter_map(|id| Some((id, self.decal(id)?)))
    }

    /// Adds a decal.
    pub fn add_decal(&mut self, decal: Decal) -> Result<DecalId> {
        if self.decals.all.len() == MAX_DECALS {
            let message = format!("a scene holds at most {MAX_DECALS} decals");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let decal = decal.checked()?;
        self.count_material_use(Some(decal.material), 1)?;
        let id = self.decals.all.insert(decal);
        self.decals.stack.insert((decal.order, id.to_bits()));
        self.decals.revision = next_revision();
        Ok(id)
    }

    /// Changes a copy of a decal, and keeps it if it is valid.
    pub fn edit_decal(&mut self, id: DecalId, edit: impl FnOnce(&mut Decal)) -> Result<()> {
        let old = *self.decals.all.live(id)?;
        let mut new = old;
        edit(&mut new);
        let new = new.checked()?;
        if new == old {
            return Ok(());
        }
        self.count_material_use(Some(new.material), 1)?;
        self.count_material_use(Some(old.material), -1)?;
        *self.decals.all.get_mut_quietly(id)? = new;
        self.decals.stack.remove(&(old.order, id.to_bits()));
        self.decals.stack.insert((new.order, id.to_bits()));
        self.decals.revision = next_revision();
        // Only a move works out its place on its parent again, so that one that fades does not drift.
        match new.pose() == old.pose() {
            true => Ok(()),
            false => self.set_decal_parent(id, self.decal_parent(id)),
        }
    }

    /// Removes a decal.
    pub fn remove_decal(&mut self, id: DecalId) -> Result<()> {
        let decal = self.decals.all.remove(id)?;
        self.decals.stack.remove(&(decal.order, id.to_bits()));
        self.decals.link(id, None);
        self.decals.revision = next_revision();
        self.count_material_use(Some(decal.material), -1)
    }

    /// Whether any decal follows an instance.
    pub fn has_decals(&self, id: InstanceId) -> bool {
        self.decals.followers.get(&id).is_some_and(|decals| !decals.is_empty())
    }

    /// The instance that a decal follows.
    pub fn decal_parent(&self, id: DecalId) -> Option<InstanceId> {
        self.decals.parents.get(&id).copied()
    }

    /// Its position and rotation relative to its parent, or else to the world.
    pub fn local_decal_pose(&self, id: DecalId) -> Option<Transform> {
        let local = self.decal_parent(id).map(|parent| self.decals.followers[&parent][&id]);
        local.or_else(|| self.decal(id).map(Decal::pose))
    }

    /// Has a decal follow `parent`, or nothing, from where it is now.
    pub fn set_decal_parent(&mut self, id: DecalId, parent: Option<InstanceId>) -> Result<()> {
        let pose = self.decals.all.live(id)?.pose();
        let transform = parent.map(|parent| self.transform_for("parent", parent)).transpose()?;
        self.decals.link(id, parent.zip(transform.map(|transform| transform.relative(&pose))));
        Ok(())
    }

    /// The same for a decal whose position and rotation are stated in the parent's space.
    pub fn move_decal_into(&mut self, id: DecalId, parent: InstanceId) -> Result<()> {
        let (pose, transform) =
            (self.decals.all.live(id)?.pose(), self.transform_for("parent", parent)?);
        self.decals.link(id, Some((parent, pose)));
        self.decals.follow(parent, &transform);
        Ok(())
    }
}
