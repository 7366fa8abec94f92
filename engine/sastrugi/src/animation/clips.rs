//! Clips, joints and morph targets in the public face of a scene.

use glam::Mat4;
use sastrugi_geometry::animation::Rig;

use crate::{Animation, Camera, Clip, Error, ErrorKind, InstanceId, Joint, Model, ModelId, Result};
use crate::{Scene, SceneFile, Transform};

impl Model {
    /// The animations of its glTF or FBX file. A model with baked wind has none.
    pub fn clips(&self) -> Vec<Clip> {
        Clip::of_rig(self.rig())
    }

    /// Its joints, parents first.
    pub fn joints(&self) -> Vec<Joint> {
        Joint::of_rig(self.rig())
    }

    /// The names of the morph targets of all its meshes, which may be empty.
    pub fn morph_targets(&self) -> Vec<String> {
        self.rig().map(|rig| rig.weight_names.clone()).unwrap_or_default()
    }
}

impl Scene {
    fn rig(&self, id: ModelId) -> Option<Option<&Rig>> {
        Some(self.tables.model(id)?.cooked.rig.as_deref())
    }

    /// As [`Model::clips`]. `None` when the handle is stale, as for the next two.
    pub fn model_clips(&self, id: ModelId) -> Option<Vec<Clip>> {
        self.rig(id).map(Clip::of_rig)
    }

    /// As [`Model::joints`].
    pub fn model_joints(&self, id: ModelId) -> Option<Vec<Joint>> {
        self.rig(id).map(Joint::of_rig)
    }

    /// As [`Model::morph_targets`].
    pub fn model_morph_targets(&self, id: ModelId) -> Option<Vec<String>> {
        self.rig(id).map(|rig| rig.map(|rig| rig.weight_names.clone()).unwrap_or_default())
    }

    fn cooked(&self, id: ModelId) -> Result<&sastrugi_geometry::CookedModel> {
        let stale =
            || Error::new(ErrorKind::StaleHandle, "the model was removed, or is another scene's");
        Ok(&self.tables.model(id).ok_or_else(stale)?.cooked)
    }

    /// The index of a model's first clip with this name, or else with this number.
    pub fn find_clip(&self, model: ModelId, name: &str) -> Result<usize> {
        Clip::find(self.cooked(model)?, name)
    }

    /// The same for a joint.
    pub fn find_joint(&self, model: ModelId, name: &str) -> Result<usize> {
        Joint::find(self.cooked(model)?, name)
    }

    /// Has instances play clips: all of them or, on an error, none.
    pub fn play(&mut self, animations: &[(InstanceId, Animation)]) -> Result<()> {
        self.cross_fade(animations, 0.0)
    }

    /// The same, blending over from what they play now. The fade starts at the time of the last frame,
    /// or of the last call of [`Self::animate`].
    pub fn cross_fade(
        &mut self,
        animations: &[(InstanceId, Animation)],
        seconds: f64,
    ) -> Result<()> {
        self.tables
            .play(&Vec::from_iter(animations.iter().map(|&(id, it)| (id, Some(it)))), seconds)
    }

    /// Has instances go back to their rest pose within so many seconds.
    pub fn stop(&mut self, instances: &[InstanceId], seconds: f64) -> Result<()> {
        self.tables.play(&Vec::from_iter(instances.iter().map(|&id| (id, None))), seconds)
    }

    /// Both in one batch.
    #[doc(hidden)]
    pub fn play_or_stop(
        &mut self,
        batch: &[(InstanceId, Option<Animation>)],
        seconds: f64,
    ) -> Result<()> {
        self.tables.play(batch, seconds)
    }

    /// What an instance plays, or is fading to.
    pub fn animation(&self, id: InstanceId) -> Option<Animation> {
        self.tables.animation(id)
    }

    /// Poses instances from the program's own animation system. Each gets a matrix for every one of
    /// [`Self::model_joints`], from the joint's space into the model's. They hold until the next call,
    /// and an empty list leaves the joints to the clip again.
    pub fn set_joint_matrices(&mut self, poses: &[(InstanceId, &[Mat4])]) -> Result<()> {
        self.tables.set_joint_matrices(poses)
    }

    /// The same with a weight for every one of [`Self::model_morph_targets`].
    pub fn set_morph_weights(&mut self, weights: &[(InstanceId, &[f32])]) -> Result<()> {
        self.tables.set_morph_weights(weights)
    }

    /// An instance's joints as they stand now, in its model's space. `None` when the handle is stale.
    pub fn joint_matrices(&self, id: InstanceId) -> Option<Vec<Mat4>> {
        let joints = (0..).map_while(|joint| self.tables.model_from_joint(id, joint));
        self.instance(id).map(|_| joints.map(|it| it.as_affine3a().into()).collect())
    }

    /// The weights of its morph targets likewise.
    pub fn morph_weights(&self, id: InstanceId) -> Option<&[f32]> {
        self.tables.morph_weights(id)
    }

    /// The cameras of its model likewise, in the order of [`Model::cameras`].
    pub fn instance_cameras(&self, id: InstanceId) -> Option<Vec<Camera>> {
        let instance = self.instance(id)?;
        let model = &self.tables.model(instance.model)?.cooked;
        let Some(pose) = self.tables.pose_of(instance) else {
            return Some(Camera::of_model(model));
        };
        Some(
            (0..model.cameras.len())
                .map(|at| Camera::of_model_camera(&pose.camera(model, at)))
                .collect(),
        )
    }

    /// Has `child` follow one of `parent`'s joints, and stand at `local` in that joint's space.
    /// [`Self::set_parent`] takes it off again.
    pub fn attach_to_joint(
        &mut self,
        child: InstanceId,
        parent: InstanceId,
        joint: usize,
        local: Transform,
    ) -> Result<()> {
        self.tables.attach_to_joint(child, (parent, joint), local)
    }

    /// The joint of its parent that an instance follows, if any.
    pub fn parent_joint(&self, id: InstanceId) -> Option<usize> {
        self.tables.parent_joint(id)
    }
}

impl SceneFile {
    /// Has every instance whose model has a clip of this name or number play it, at the speed and the
    /// offset that it has. It fails if none has.
    pub fn set_animation(&mut self, name: &str) -> Result<()> {
        let scene = &mut self.scene;
        let is_whole = |id| scene.node_owner(id).is_none() && scene.instance_nodes(id).is_empty();
        let (mut batch, mut fault) = (Vec::new(), None);
        for (id, instance) in scene.placed_instances().filter(|&(id, _)| is_whole(id)) {
            if scene.rig(instance.model).flatten().is_none_or(|rig| rig.clips.is_empty()) {
                continue;
            }
            let mut animation = scene.animation(id).unwrap_or(Animation::new(0));
            match scene.find_clip(instance.model, name) {
                Ok(clip) => {
                    animation.clip = clip;
                    batch.push((id, animation));
                }
                Err(error) => fault = Some(error),
            }
        }
        if batch.is_empty() {
            let none =
                || format!("there is no animation `{}`: no model has any", name.escape_debug());
            return Err(fault.unwrap_or_else(|| Error::invalid(none())));
        }
        scene.play(&batch)
    }
}
