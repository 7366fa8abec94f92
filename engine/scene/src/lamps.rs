//! The table of lights, and which of them follow an instance.

use std::collections::HashMap;

use glam::{DVec3, Quat, Vec3};

use crate::instance::unit;
use crate::slots::Slots;
use crate::{Error, ErrorKind, Instance, InstanceId, Light, LightId, LightKind, MAX_POSITION};
use crate::{Result, Scene, Transform};

/// The most point and spot lights in a scene.
pub const MAX_LIGHTS: usize = 1 << 20;
/// The tag of a light that follows a hidden instance.
const DARK: u8 = 1;

/// Where a light is in its parent's space. As in glTF, scale changes neither range nor intensity.
#[derive(Clone, Copy, Debug)]
struct Pose {
    position: DVec3,
    /// Unused by a point light.
    direction: Vec3,
    ies_rotation: Quat,
}

impl Pose {
    /// In the space that the light is in.
    fn of(light: &Light) -> Self {
        let direction = match light.kind {
            LightKind::Spot { direction, .. } | LightKind::Directional { direction } => direction,
            LightKind::Point => Vec3::ZERO,
        };
        Self { position: light.position, direction, ies_rotation: light.ies_rotation }
    }

    fn relative(light: &Light, parent: &Transform) -> Self {
        let Self { position, direction, ies_rotation } = Self::of(light);
        let turned = parent.take_back(direction.as_dvec3()).try_normalize();
        Self {
            position: parent.take_back(position - parent.position),
            direction: turned.map_or(direction, DVec3::as_vec3),
            ies_rotation: parent.mirrored(parent.rotation.inverse() * ies_rotation),
        }
    }

    fn place(&self, light: &mut Light, parent: &Transform) {
        let (world_from_model, limit) = (parent.world_from_model(), DVec3::splat(MAX_POSITION));
        light.position = world_from_model.transform_point3(self.position).clamp(-limit, limit);
        if let LightKind::Spot { direction, .. } | LightKind::Directional { direction } =
            &mut light.kind
        {
            let turned = world_from_model.transform_vector3(self.direction.as_dvec3());
            *direction = turned.try_normalize().map_or(self.direction, DVec3::as_vec3);
        }
        if light.ies.is_some() {
            light.ies_rotation = unit(parent.rotation * parent.mirrored(self.ies_rotation));
        }
    }
}

/// The lights that follow one instance.
#[derive(Debug, Default)]
struct Followers {
    /// Those that came with its model, and then those that a program has attached.
    lights: Vec<LightId>,
    /// How many came with its model.
    own: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Lamps {
    all: Slots<LightId, Light>,
    followers: HashMap<InstanceId, Followers>,
    parents: HashMap<LightId, (InstanceId, Pose)>,
}

impl Lamps {
    pub fn check_room(&self, more: usize) -> Result<()> {
        if self.all.len().saturating_add(more) > MAX_LIGHTS {
            let message =
                format!("a scene holds at most {MAX_LIGHTS} lights, counting each instance's");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(())
    }

    /// Whether any follows an instance.
    pub fn are_carried(&self) -> bool {
        !self.parents.is_empty()
    }

    /// Those of its model, and the others.
    fn of_instance(&self, id: InstanceId) -> (&[LightId], &[LightId]) {
        self.followers.get(&id).map_or((&[], &[]), |it| it.lights.split_at(it.own))
    }

    /// Gives an instance that has none copies of its model's lights, `own`.
    pub fn add_own(&mut self, id: InstanceId, own: &[Light], instance: &Instance) {
        if own.is_empty() {
            return;
        }
        let copies = own.iter().map(|light| {
            let copy = self.all.insert(light.clone());
            self.parents.insert(copy, (id, Pose::of(light)));
            copy
        });
        let followers = self.followers.entry(id).or_default();
        followers.lights.splice(..0, copies);
        followers.own = own.len();
        self.follow(id, &instance.transform);
        self.show(id, instance.visible);
    }

    /// Switches all the lights that follow an instance.
    pub fn show(&mut self, id: InstanceId, is_visible: bool) {
        for &light in self.followers.get(&id).iter().flat_map(|it| &it.lights) {
            self.all.set_tag(light, if is_visible { 0 } else { DARK });
        }
    }

    pub fn remove_own(&mut self, id: InstanceId) {
        let Some(Followers { lights, own }) = self.followers.get_mut(&id) else { return };
        for light in lights.drain(..std::mem::take(own)) {
            self.parents.remove(&light);
            let _ = self.all.remove(light);
        }
    }

    /// For an instance that is removed. The lights that a program attached stay where they are.
    pub fn forget(&mut self, id: InstanceId) {
        self.remove_own(id);
        for light in self.followers.remove(&id).unwrap_or_default().lights {
            self.all.set_tag(light, 0);
            self.parents.remove(&light);
        }
    }

    pub fn follow(&mut self, id: InstanceId, transform: &Transform) {
        for light in self.followers.get(&id).iter().flat_map(|it| &it.lights) {
            if let Ok(placed) = self.all.get_mut_quietly(*light) {
                self.parents[light].1.place(placed, transform);
            }
        }
    }

    fn unlink(&mut self, light: LightId) {
        if let Some((parent, _)) = self.parents.remove(&light)
            && let Some(Followers { lights, own }) = self.followers.get_mut(&parent)
            && let Some(place) = lights.iter().position(|&other| other == light)
        {
            lights.remove(place);
            *own -= usize::from(place < *own);
        }
    }
}

impl Scene {
    /// `None` when the handle is stale.
    pub fn light(&self, id: LightId) -> Option<&Light> {
        self.lamps.all.get(id)
    }

    /// Every light but the sun, by index.
    pub fn all_lights(&self) -> impl Iterator<Item = (LightId, &Light)> {
        self.lamps.all.iter()
    }

    /// Those that shine, which leaves out those that follow a hidden instance.
    pub fn lights(&self) -> impl Iterator<Item = (LightId, &Light)> {
        self.all_lights().filter(|&(id, _)| self.lamps.all.tag(id) != DARK)
    }

    /// The copies of its model's lights that an instance carries.
    pub fn instance_lights(&self, id: InstanceId) -> &[LightId] {
        self.lamps.of_instance(id).0
    }

    /// The lights that have been given this parent.
    pub fn child_lights(&self, id: InstanceId) -> &[LightId] {
        self.lamps.of_instance(id).1
    }

    /// The instance that a light follows.
    pub fn light_parent(&self, id: LightId) -> Option<InstanceId> {
        self.lamps.parents.get(&id).map(|&(parent, _)| parent)
    }

    /// Has a light follow `parent`, or nothing, from where it is now.
    pub fn set_light_parent(&mut self, id: LightId, parent: Option<InstanceId>) -> Result<()> {
        self.link_light(id, parent, Pose::relative)
    }

    /// The same for a light whose position and direction are stated in the parent's space.
    pub fn move_light_into(&mut self, id: LightId, parent: InstanceId) -> Result<()> {
        self.link_light(id, Some(parent), |light, _| Pose::of(light))?;
        let (light, parent) = (self.lamps.all.get_mut_quietly(id)?, self.instances.live(parent)?);
        Pose::of(light).place(light, &parent.transform);
        Ok(())
    }

    fn link_light(
        &mut self,
        id: LightId,
        parent: Option<InstanceId>,
        pose: impl FnOnce(&Light, &Transform) -> Pose,
    ) -> Result<()> {
        let (light, old) = (self.lamps.all.live(id)?, self.light_parent(id));
        if old == parent {
            return Ok(());
        }
        if old.is_some_and(|old| self.instance_lights(old).contains(&id)) {
            let message = "a light that came with an instance's model stays with that instance";
            return Err(Error::invalid(message));
        }
        let transform = parent.map(|parent| self.transform_for("parent", parent)).transpose()?;
        let link = parent.zip(transform.map(|transform| pose(light, &transform)));
        self.lamps.unlink(id);
        if let Some(link) = link {
            self.lamps.parents.insert(id, link);
            self.lamps.followers.entry(link.0).or_default().lights.push(id);
        }
        let is_dark = parent.is_some_and(|parent| !self.is_shown(parent));
        self.lamps.all.set_tag(id, if is_dark { DARK } else { 0 });
        Ok(())
    }

    /// A light in the space of the instance that it follows, or else in the world.
    pub fn local_light(&self, id: LightId) -> Option<Light> {
        let mut light = self.light(id)?.clone();
        if let Some((_, pose)) = self.lamps.parents.get(&id) {
            (light.position, light.ies_rotation) = (pose.position, pose.ies_rotation);
            if let LightKind::Spot { direction, .. } | LightKind::Directional { direction } =
                &mut light.kind
            {
                *direction = pose.direction;
            }
        }
        Some(light)
    }

    /// The reverse of [`Self::local_light`].
    pub fn set_local_light(&mut self, id: LightId, light: Light) -> Result<()> {
        let (mut light, stored) = (light.checked()?, self.lamps.all.get_mut_quietly(id)?);
        if let Some((parent, pose)) = self.lamps.parents.get_mut(&id) {
            *pose = Pose::of(&light);
            pose.place(&mut light, &self.instances.live(*parent)?.transform);
        }
        *stored = light;
        Ok(())
    }

    /// Gives an instance these lights, in its own space, in place of those that came with its model.
    pub fn set_instance_lights(&mut self, id: InstanceId, lights: Vec<Light>) -> Result<()> {
        let lights = lights.into_iter().map(Light::checked).collect::<Result<Vec<_>>>()?;
        let instance = self.instances.live(id)?;
        self.lamps.check_room(lights.len().saturating_sub(self.instance_lights(id).len()))?;
        self.lamps.remove_own(id);
        self.lamps.add_own(id, &lights, instance);
        self.lamps.show(id, self.is_shown(id));
        Ok(())
    }

    /// Makes one of an instance's own lights that of its node, which stands at `in_model`.
    pub(crate) fn hand_over_light(&mut self, id: LightId, node: InstanceId, in_model: &Transform) {
        let Some(light) = self.local_light(id) else { return };
        self.lamps.unlink(id);
        self.lamps.parents.insert(id, (node, Pose::relative(&light, in_model)));
        let followers = self.lamps.followers.entry(node).or_default();
        followers.lights.insert(followers.own, id);
        followers.own += 1;
    }

    /// Gives one of an instance's own lights what differs between two states of its model's.
    pub(crate) fn follow_lamp(
        &mut self,
        id: LightId,
        [before, now]: [&Light; 2],
        scale: f32,
    ) -> Result<()> {
        let (light, Some((parent, pose))) =
            (self.lamps.all.get_mut_quietly(id)?, self.lamps.parents.get_mut(&id))
        else {
            return Ok(());
        };
        macro_rules! follow {
            ($($field:ident),*) => {$(
                if now.$field != before.$field {
                    light.$field = now.$field;
                }
            )*};
        }
        follow!(color, range, kind);
        if now.intensity != before.intensity {
            light.intensity = (now.intensity * scale).min(f32::MAX);
        }
        if (now.position, now.kind) != (before.position, before.kind) {
            *pose = Pose { ies_rotation: pose.ies_rotation, ..Pose::of(now) };
            pose.place(light, &self.instances.live(*parent)?.transform);
        }
        Ok(())
    }

    /// Adds a light.
    pub fn add_light(&mut self, light: Light) -> Result<LightId> {
        self.lamps.check_room(1)?;
        Ok(self.lamps.all.insert(light.checked()?))
    }

    /// Changes a copy of a light, and keeps it if it is valid.
    pub fn edit_light(&mut self, id: LightId, edit: impl FnOnce(&mut Light)) -> Result<()> {
        let mut light = self.lamps.all.live(id)?.clone();
        let (was, had_profile) = (Pose::of(&light), light.ies.is_some());
        edit(&mut light);
        let light = light.checked()?;
        if let Some((parent, pose)) = self.lamps.parents.get_mut(&id) {
            // Only what was edited is worked out again, so that a light that flickers does not drift.
            let new = Pose::relative(&light, &self.instances.live(*parent)?.transform);
            let is = Pose::of(&light);
            if is.position != was.position {
                pose.position = new.position;
            }
            if is.direction != was.direction {
                pose.direction = new.direction;
            }
            if is.ies_rotation != was.ies_rotation || !had_profile {
                pose.ies_rotation = new.ies_rotation;
            }
        }
        *self.lamps.all.get_mut_quietly(id)? = light;
        Ok(())
    }

    /// Removes a light.
    pub fn remove_light(&mut self, id: LightId) -> Result<()> {
        self.lamps.all.remove(id)?;
        self.lamps.unlink(id);
        Ok(())
    }
}
