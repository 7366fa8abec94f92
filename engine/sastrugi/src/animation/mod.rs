//! All that follows the time: the `keys` of a scene file, and the clips of models.

mod clips;
mod followers;
mod properties;
mod track;

use glam::{DVec3, DVec4};

pub(crate) use self::followers::Follower;
pub(crate) use self::properties::{Owner, PropertyTrack, PropertyTracks};
pub(crate) use self::track::{Direction, Rotation, Track};
use crate::{Camera, InstanceId, Projection, Result, Transform};

#[derive(Clone, Debug)]
pub(crate) struct CameraTracks {
    pub position: Track<DVec3>,
    pub target: Track<DVec3>,
    pub up: Track<DVec3>,
    /// The field of view, or an orthographic view's height.
    pub zoom: Track<f64>,
    pub orthographic: bool,
    pub near: f32,
}

impl CameraTracks {
    pub fn at(&self, time: f64) -> Result<Camera> {
        let up = self.up.at(time).as_vec3();
        let mut camera = Camera::look_at(self.position.at(time), self.target.at(time), up);
        let zoom = self.zoom.at(time) as f32;
        camera.projection = if self.orthographic {
            Projection::Orthographic { height: zoom }
        } else {
            Projection::Perspective { fov_y: zoom }
        };
        camera.near = self.near;
        camera.checked()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct InstanceTracks {
    pub position: Track<DVec3>,
    pub rotation: Track<Rotation>,
    pub scale: Track<DVec3>,
    pub data: Track<DVec4>,
    /// The copies that follow these tracks, each with its offset in a grid.
    pub copies: Vec<(InstanceId, DVec3)>,
    /// Those that follow `data`, if that has keys.
    pub data_copies: Vec<InstanceId>,
    /// The time for which the copies were last placed.
    pub applied_time: f64,
}

fn shifted(transform: Transform, offset: DVec3) -> Transform {
    Transform { position: transform.position + offset, ..transform }
}

impl InstanceTracks {
    /// The times of the keys that place it, in rising order.
    pub fn pose_times(&self) -> Vec<f64> {
        let moves = self.position.keys.iter().chain(&self.scale.keys).map(|key| key.0);
        let mut times = Vec::from_iter(moves.chain(self.rotation.keys.iter().map(|key| key.0)));
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    pub fn transform_at(&self, time: f64, offset: DVec3) -> Transform {
        Transform {
            position: self.position.at(time) + offset,
            rotation: self.rotation.at(time).quat(),
            scale: self.scale.at(time).as_vec3(),
        }
    }

    /// The copies that are as the keys left them. Any other has been taken over by the program.
    pub fn followers(
        &self,
        scene: &sastrugi_scene::Scene,
        are_children: bool,
    ) -> impl Iterator<Item = (InstanceId, DVec3)> {
        let last = self.transform_at(self.applied_time, DVec3::ZERO);
        self.copies.iter().copied().filter(move |&(id, offset)| {
            scene.parent(id).is_some() == are_children
                && scene.local_transform(id) == Some(shifted(last, offset))
        })
    }

    /// The same for `data`.
    pub fn data_followers(
        &self,
        scene: &sastrugi_scene::Scene,
    ) -> impl Iterator<Item = InstanceId> {
        let last = self.data.at(self.applied_time).as_vec4();
        self.data_copies
            .iter()
            .copied()
            .filter(move |&id| scene.instance(id).is_some_and(|it| it.data == last))
    }

    /// Letting go of copies only here keeps that out of the way of all other moves.
    fn apply(
        &mut self,
        scene: &mut sastrugi_scene::Scene,
        time: f64,
        are_children: bool,
    ) -> Result<()> {
        self.copies = self.followers(scene, are_children).collect();
        let next = self.transform_at(time, DVec3::ZERO);
        let moves = self.copies.iter().map(|&(id, offset)| (id, shifted(next, offset)));
        scene.set_local_transforms(&Vec::from_iter(moves))?;

        self.data_copies = self.data_followers(scene).collect();
        self.applied_time = time;
        let next = self.data.at(time).as_vec4();
        scene.set_instance_data(&Vec::from_iter(self.data_copies.iter().map(|&id| (id, next))))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Keyed {
    /// By view; `None` for the scene's own camera.
    pub cameras: std::collections::BTreeMap<Option<crate::ViewId>, CameraTracks>,
    pub instances: Vec<InstanceTracks>,
    /// Those whose keys are relative to a parent.
    pub children: Vec<InstanceTracks>,
    pub properties: Vec<PropertyTracks>,
    pub followers: Vec<Follower>,
    applied_time: Option<f64>,
}

impl Keyed {
    pub fn apply(&mut self, scene: &mut sastrugi_scene::Scene, time: f64) -> Result<()> {
        if !time.is_finite() {
            return Err(crate::Error::invalid(format!("the time must be finite, not {time}")));
        }
        if self.applied_time == Some(time) {
            return Ok(());
        }
        for (&view, tracks) in &self.cameras {
            if view.is_some() || scene.main_view().is_none() {
                scene.set_camera(view, tracks.at(time)?)?;
            }
        }
        self.instances.iter_mut().try_for_each(|tracks| tracks.apply(scene, time, false))?;
        self.children.iter_mut().try_for_each(|tracks| tracks.apply(scene, time, true))?;
        self.applied_time = Some(time);
        Ok(())
    }
}

impl crate::Scene {
    /// Brings all that has keys or plays a clip to where it is at `time`. Scatter with a cull distance
    /// then follows the camera. Drawing a frame does this.
    pub fn animate(&mut self, time: f64) -> Result<()> {
        let is_new = self.animation.applied_time != Some(time);
        self.animation.apply(&mut self.tables, time)?;
        self.tables.pose(time)?;
        let mut properties = std::mem::take(&mut self.animation.properties);
        let mut followers = std::mem::take(&mut self.animation.followers);
        let applied =
            (properties.iter_mut().filter(|_| is_new).try_for_each(|it| it.apply(self, time)))
                .and_then(|()| followers.iter_mut().try_for_each(|follower| follower.apply(self)));
        (self.animation.properties, self.animation.followers) = (properties, followers);
        applied.and_then(|()| self.tables.scatter_around_camera())
    }
}
