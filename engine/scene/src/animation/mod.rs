//! Instances that play clips, or that a program poses.
//!
//! An instance carries its pose, so all that reads instances follows it. Here is what decides that pose.

mod parts;
mod properties;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Affine3A, Mat4};
use rayon::prelude::*;
use sastrugi_geometry::Bounds;
use sastrugi_geometry::animation::{LocalPose, Pose, Poser, Rig};

pub use self::parts::{Clip, Joint};
use crate::error::{in_batch, require};
use crate::{Error, Instance, InstanceId, Result, Scene};

/// Fewer poses are not worth waking another thread for.
const POSES_PER_TASK: usize = 32;

/// How an instance plays one of its model's clips. The clip's time is the scene's times `speed`, plus
/// `offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Animation {
    /// Its index among the model's clips.
    pub clip: usize,
    /// 1 by default. At 0 it stands still, and below that it runs backward.
    pub speed: f64,
    /// In the clip's seconds.
    pub offset: f64,
    /// Whether it repeats, as by default. If not, its first and last pose hold.
    pub looping: bool,
}

impl Animation {
    /// Loops from time 0 at its own pace.
    pub fn new(clip: usize) -> Self {
        Self { clip, speed: 1.0, offset: 0.0, looping: true }
    }

    /// With the `offset` that makes it start at this time of the scene.
    #[must_use]
    pub fn starting_at(self, time: f64) -> Self {
        Self { offset: -time * self.speed, ..self }
    }

    fn clip_time(&self, rig: &Rig, time: f64) -> f32 {
        let (own, length) =
            (time * self.speed + self.offset, f64::from(rig.clips[self.clip].seconds));
        let own = if self.looping { own.rem_euclid(length) } else { own.min(length) };
        own.max(0.0) as f32
    }

    fn check(&self, rig: &Rig) -> Result<()> {
        let rule = format!("the index of one of the model's {} clips", rig.clips.len());
        require(self.clip < rig.clips.len(), "clip", &rule, self.clip)?;
        require((self.speed as f32).is_finite(), "speed", "finite", self.speed)?;
        require((self.offset as f32).is_finite(), "offset", "finite", self.offset)
    }
}

/// What a cross-fade comes from.
#[derive(Clone, Debug)]
enum Earlier {
    Playing(Option<Animation>),
    /// Where another cross-fade had got to.
    Held(Arc<LocalPose>),
}

#[derive(Clone, Debug)]
struct Fade {
    from: Earlier,
    start: f64,
    seconds: f64,
}

#[derive(Clone, Debug)]
struct Actor {
    poser: Arc<Poser>,
    animation: Option<Animation>,
    fade: Option<Fade>,
    /// A program's, in place of the clip's. The joints are in the rig's space.
    joints: Vec<Affine3A>,
    weights: Vec<f32>,
}

impl Actor {
    fn fade_share(&self, time: f64) -> f32 {
        self.fade.as_ref().map_or(1.0, |it| ((time - it.start) / it.seconds).clamp(0.0, 1.0) as f32)
    }

    /// All that its pose takes from the time.
    fn clocks(&self, time: f64) -> [Option<f32>; 3] {
        let (share, of) =
            (self.fade_share(time), |it: Animation| it.clip_time(&self.poser.rig, time));
        let earlier = match self.fade {
            Some(Fade { from: Earlier::Playing(from), .. }) if share < 1.0 => from,
            _ => None,
        };
        [self.animation.map(of), earlier.map(of), Some(share)]
    }

    fn local_pose(&self, time: f64) -> LocalPose {
        let rig = &self.poser.rig;
        let of = |animation: Option<Animation>| {
            let mut pose = rig.rest();
            animation
                .iter()
                .for_each(|it| rig.clips[it.clip].sample(it.clip_time(rig, time), &mut pose));
            pose
        };
        let (mut pose, left) = (of(self.animation), 1.0 - self.fade_share(time));
        match self.fade.as_ref().filter(|_| left > 0.0).map(|fade| &fade.from) {
            Some(&Earlier::Playing(from)) => pose.blend(&of(from), left),
            Some(Earlier::Held(from)) => pose.blend(from, left),
            None => {}
        }
        pose
    }

    fn pose(&self, time: f64) -> Arc<Pose> {
        let mut local = self.local_pose(time);
        local.values[..self.weights.len()].copy_from_slice(&self.weights);
        Arc::new(match self.joints.is_empty() {
            true => self.poser.pose(local),
            false => self.poser.pose_at(self.joints.clone(), local.values),
        })
    }

    fn is_idle(&self) -> bool {
        self.animation.is_none()
            && self.fade.is_none()
            && self.joints.is_empty()
            && self.weights.is_empty()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Actors {
    all: BTreeMap<InstanceId, Actor>,
    /// That of all their poses.
    time: f64,
    /// Those whose pose has changed since the changes were last taken.
    pub posed: BTreeSet<InstanceId>,
}

impl Actors {
    pub fn contains(&self, id: InstanceId) -> bool {
        self.all.contains_key(&id)
    }

    /// For an instance that is removed, or gets another model.
    pub fn forget(&mut self, id: InstanceId) {
        self.all.remove(&id);
    }
}

impl Scene {
    /// The pose in which an instance is drawn. `None` where its model's placements say it all.
    #[inline]
    pub fn pose_of<'a>(&'a self, instance: &'a Instance) -> Option<&'a Arc<Pose>> {
        let (poser, rest) = self.model(instance.model)?.poses.as_ref()?;
        let own = instance.pose.as_ref().filter(|pose| pose.poser == poser.id);
        own.or(poser.deforms.then_some(rest))
    }

    /// The box around an instance in its model's space.
    pub fn local_bounds(&self, instance: &Instance) -> Option<Bounds> {
        let posed = instance.pose.as_ref().and_then(|_| self.pose_of(instance));
        Some(posed.map_or(self.model(instance.model)?.cooked.bounds, |pose| pose.bounds))
    }

    /// The clip that an instance plays, or fades to.
    pub fn animation(&self, id: InstanceId) -> Option<Animation> {
        self.actors.all.get(&id)?.animation
    }

    /// Whether a program has set an instance's joints or weights.
    pub fn is_posed_by_hand(&self, id: InstanceId) -> bool {
        self.actors.all.get(&id).is_some_and(|it| !it.joints.is_empty() || !it.weights.is_empty())
    }

    /// What an instance's pose would be at another time, if it has one of its own.
    pub fn pose_at(&self, id: InstanceId, time: f64) -> Option<Arc<Pose>> {
        self.actors.all.get(&id).map(|actor| actor.pose(time))
    }

    /// The box around all that its clip does to an instance, in its model's space.
    pub fn swept_bounds(&self, id: InstanceId) -> Option<Bounds> {
        const STEPS: u32 = 24;
        let own = self.local_bounds(self.instance(id)?)?;
        let Some((actor, playing)) = self.actors.all.get(&id).zip(self.animation(id)) else {
            return Some(own);
        };
        let (animation, seconds) = (
            Animation { looping: false, ..Animation::new(playing.clip) },
            actor.poser.rig.clips[playing.clip].seconds,
        );
        let plain = Actor { animation: Some(animation), fade: None, ..actor.clone() };
        let at =
            |step: u32| plain.pose(f64::from(seconds) * f64::from(step) / f64::from(STEPS)).bounds;
        Some((0..=STEPS).map(at).fold(own, Bounds::union))
    }

    /// Edits what poses some instances: all of them or, on an error, none.
    fn direct<T>(
        &mut self,
        batch: &[(InstanceId, T)],
        edit: impl Fn(&mut Actor, &T) -> Result<()>,
    ) -> Result<()> {
        let mut edited = BTreeMap::new();
        for (index, (id, value)) in batch.iter().enumerate() {
            let mut one = || {
                let mut actor = match edited.remove(id).or_else(|| self.actors.all.get(id).cloned())
                {
                    Some(actor) => actor,
                    None => self.new_actor(*id)?,
                };
                edit(&mut actor, value).map(|()| drop(edited.insert(*id, actor)))
            };
            one().map_err(in_batch("instance", index))?;
        }
        let (time, actors) = (self.actors.time, Vec::from_iter(&edited));
        let pose = |&(&id, actor): &(_, &Actor)| (id, (!actor.is_idle()).then(|| actor.pose(time)));
        let poses = actors.par_iter().with_min_len(POSES_PER_TASK).map(pose).collect();
        for (id, actor) in edited {
            match actor.is_idle() {
                true => self.actors.forget(id),
                false => drop(self.actors.all.insert(id, actor)),
            }
        }
        self.take_poses(poses)
    }

    fn new_actor(&self, id: InstanceId) -> Result<Actor> {
        let model = self.model(self.instances.live(id)?.model).expect("it has an instance");
        let Some((poser, _)) = model.poses.clone() else {
            return Err(Error::invalid("its model has no clips, joints or morph targets"));
        };
        if self.splits.is_split(id) || self.node_owner(id).is_some() {
            return Err(Error::invalid("it is split into nodes, which only the program moves"));
        }
        Ok(Actor { poser, animation: None, fade: None, joints: Vec::new(), weights: Vec::new() })
    }

    /// Has instances go over to other clips, or with `None` to rest, within so many seconds.
    pub fn play(&mut self, batch: &[(InstanceId, Option<Animation>)], seconds: f64) -> Result<()> {
        require(
            seconds >= 0.0 && seconds.is_finite(),
            "seconds",
            "finite and at least 0",
            seconds,
        )?;
        let start = self.actors.time;
        self.direct(batch, |actor, &animation| {
            animation.iter().try_for_each(|it| it.check(&actor.poser.rig))?;
            let from = || match actor.fade_share(start) < 1.0 {
                true => Earlier::Held(actor.local_pose(start).into()),
                false => Earlier::Playing(actor.animation),
            };
            actor.fade = (seconds > 0.0).then(|| Fade { from: from(), start, seconds });
            actor.animation = animation;
            Ok(())
        })
    }

    /// Sets all of each instance's joints, in its model's space. An empty list leaves them to the clip.
    pub fn set_joint_matrices(&mut self, batch: &[(InstanceId, &[Mat4])]) -> Result<()> {
        self.direct(batch, |actor, matrices| {
            let rig = &actor.poser.rig;
            check_count(matrices.len(), rig.joints.len(), "matrices", "joints")?;
            if let Some(joint) = matrices.iter().position(|matrix| !matrix.is_finite()) {
                return Err(Error::invalid(format!("the matrix of joint {joint} is not finite")));
            }
            let rig_from_model = rig.model_from_rig.inverse().as_affine3a();
            actor.joints =
                matrices.iter().map(|&it| rig_from_model * Affine3A::from_mat4(it)).collect();
            Ok(())
        })
    }

    /// The same for the weights of morph targets.
    pub fn set_morph_weights(&mut self, batch: &[(InstanceId, &[f32])]) -> Result<()> {
        self.direct(batch, |actor, weights| {
            check_count(
                weights.len(),
                actor.poser.rig.weight_names.len(),
                "weights",
                "morph targets",
            )?;
            if let Some(target) = weights.iter().position(|weight| !weight.is_finite()) {
                return Err(Error::invalid(format!(
                    "the weight of morph target {target} is not finite"
                )));
            }
            actor.weights = weights.to_vec();
            Ok(())
        })
    }

    /// Brings all poses to a time.
    pub fn pose(&mut self, time: f64) -> Result<()> {
        let before = std::mem::replace(&mut self.actors.time, time);
        let actors = Vec::from_iter(self.actors.all.iter().filter(|_| time != before));
        let pose = |&(&id, actor): &(_, &Actor)| {
            (actor.clocks(time) != actor.clocks(before)).then(|| (id, Some(actor.pose(time))))
        };
        let poses = actors.par_iter().with_min_len(POSES_PER_TASK).filter_map(pose).collect();
        self.take_poses(poses)
    }

    fn take_poses(&mut self, poses: Vec<(InstanceId, Option<Arc<Pose>>)>) -> Result<()> {
        let (has_rays, mut attached) = (self.rays.is_built(), Vec::new());
        // Backward, so that the first instance has the last word on its model's materials.
        for (id, pose) in poses.into_iter().rev() {
            let before = std::mem::replace(&mut self.instances.get_mut_quietly(id)?.pose, pose);
            self.follow_properties(id, before)?;
            self.actors.posed.insert(id);
            attached.extend(self.parents.on_joints_of(id));
            if has_rays {
                self.rays.touch(id);
            }
        }
        if attached.is_empty() { Ok(()) } else { self.set_local_transforms(&attached) }
    }
}

fn check_count(given: usize, needed: usize, what: &str, of_what: &str) -> Result<()> {
    if given != 0 && given != needed {
        return Err(Error::invalid(format!("there are {given} {what} for {needed} {of_what}")));
    }
    Ok(())
}
