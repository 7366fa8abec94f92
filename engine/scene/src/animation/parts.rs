//! A model's clips and joints as a program sees them.

use glam::{Affine3A, DAffine3, Mat4};
use sastrugi_geometry::CookedModel;
use sastrugi_geometry::animation::Rig;

use crate::{Error, InstanceId, Result, Scene, names};

/// One of a model's animations.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clip {
    /// May be empty, and several may share one.
    pub name: String,
    /// From time 0 to its last key.
    pub seconds: f64,
}

/// A node of a model that a skin follows, that a clip moves, or that is a named socket on a bone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Joint {
    /// May be empty, and several may share one.
    pub name: String,
    /// The index of its nearest ancestor among the joints, which comes before it.
    pub parent: Option<usize>,
    /// From its own space into the model's, at rest.
    pub rest: Mat4,
}

/// The first of `all` with this name, or else the one with this number.
fn find<'a>(
    what: &str,
    name: &str,
    all: impl ExactSizeIterator<Item = &'a str> + Clone,
) -> Result<usize> {
    let numbered = name.parse().ok().filter(|&number| number < all.len());
    all.clone().position(|own| own == name).or(numbered).ok_or_else(|| {
        match (all.len(), all.clone().any(|own| !own.is_empty())) {
            (0, _) => Error::invalid(format!(
                "there is no {what} `{}`: the model has none",
                name.escape_debug()
            )),
            (count, false) => Error::invalid(format!(
                "there is no {what} `{}`: the model's {count} have no names, only numbers from 0",
                name.escape_debug()
            )),
            _ => names::unknown(what, name, all.filter(|own| !own.is_empty())),
        }
    })
}

fn in_model(rig: &Rig, joint: &Affine3A) -> DAffine3 {
    rig.model_from_rig * joint.as_daffine3()
}

impl Clip {
    #[doc(hidden)]
    pub fn of_rig(rig: Option<&Rig>) -> Vec<Self> {
        let clips = rig.into_iter().flat_map(|rig| &rig.clips);
        clips.map(|clip| Self { name: clip.name.clone(), seconds: clip.seconds.into() }).collect()
    }

    #[doc(hidden)]
    pub fn find(model: &CookedModel, name: &str) -> Result<usize> {
        let clips = model.rig.as_ref().map_or(&[][..], |rig| &rig.clips);
        find("animation", name, clips.iter().map(|clip| &*clip.name))
    }
}

impl Joint {
    #[doc(hidden)]
    pub fn of_rig(rig: Option<&Rig>) -> Vec<Self> {
        let Some(rig) = rig else { return Vec::new() };
        let joints = rig.joints.iter().zip(rig.rig_from_joints(&rig.rest().joints));
        let joints = joints.map(|(joint, placed)| Self {
            name: joint.name.clone(),
            parent: joint.parent.map(|parent| parent as usize),
            rest: in_model(rig, &placed).as_affine3a().into(),
        });
        joints.collect()
    }

    #[doc(hidden)]
    pub fn find(model: &CookedModel, name: &str) -> Result<usize> {
        let joints = model.rig.as_ref().map_or(&[][..], |rig| &rig.joints);
        find("joint", name, joints.iter().map(|joint| &*joint.name))
    }
}

impl Scene {
    /// From the space of one of an instance's joints into its model's, as it stands now.
    pub fn model_from_joint(&self, id: InstanceId, joint: usize) -> Option<DAffine3> {
        let instance = self.instance(id)?;
        let (poser, rest) = self.model(instance.model)?.poses.as_ref()?;
        Some(in_model(&poser.rig, self.pose_of(instance).unwrap_or(rest).joints.get(joint)?))
    }

    /// The weights of an instance's morph targets, likewise.
    pub fn morph_weights(&self, id: InstanceId) -> Option<&[f32]> {
        let instance = self.instance(id)?;
        let Some((poser, rest)) = &self.model(instance.model)?.poses else { return Some(&[]) };
        Some(&self.pose_of(instance).unwrap_or(rest).values[..poser.rig.weight_names.len()])
    }
}
