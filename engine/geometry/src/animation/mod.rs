//! What moves in a model: its joints, skins, morph targets and clips.
//!
//! A [`Rig`] says what can move. A [`Clip`] gives a [`LocalPose`] for any time, and a [`Poser`] turns
//! that into the [`Pose`] that is drawn.

mod check;
mod clip;
mod pose;
mod properties;
mod vertex;

use glam::{Affine3A, DAffine3, Quat, Vec3};

pub use self::clip::{Channel, Clip, Interpolation, Keys, LocalPose, Target};
pub use self::pose::{Pose, PosedMesh, PosedPart, Poser, stretch};
pub use self::properties::{Property, PropertyKind};
pub use self::vertex::{Delta, MeshDeformation, Share, VertexDeformation};

/// The most joints that move one vertex.
pub const MAX_INFLUENCES: usize = 8;
/// The most joints in a rig, and in a skin.
pub const MAX_JOINTS: usize = 65_535;
/// The most morph targets of one mesh.
pub const MAX_MORPH_TARGETS: usize = 1024;

/// Scales, then rotates, then moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trs {
    /// In the parent's units.
    pub translation: Vec3,
    /// Of unit length.
    pub rotation: Quat,
    /// A negative factor mirrors.
    pub scale: Vec3,
}

impl Trs {
    /// Changes nothing.
    pub const IDENTITY: Self =
        Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };
}

/// A node of a model's file that a clip or a program can move.
#[derive(Clone, Debug, PartialEq)]
pub struct RigJoint {
    /// May be empty, and may repeat.
    pub name: String,
    /// It comes earlier. Without one, the joint stands in the rig's space.
    pub parent: Option<u32>,
    /// What lies between the parent and the joint's own transform, and never moves.
    pub parent_from_base: Option<Affine3A>,
    /// Its own transform where no clip says otherwise.
    pub rest: Trs,
}

/// For each joint number of a mesh's vertices: one of the rig's joints, and its inverse bind matrix.
pub type Skin = Vec<(u32, Affine3A)>;

/// One of the rig's joints, and the way into its space from that of something that it carries.
pub type Mount = (u32, DAffine3);

/// What moves one placement.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Binding {
    /// Moves it as a whole. A skinned mesh has none.
    pub mount: Option<Mount>,
    /// Index into the rig's skins.
    pub skin: Option<u32>,
    /// Where the weights of its mesh's morph targets start among the rig's values.
    pub first_weight: u32,
}

/// All that can move in a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rig {
    /// Keeps the joints' 32 bits near a model that lies far from its origin.
    pub model_from_rig: DAffine3,
    /// Parents come first.
    pub joints: Vec<RigJoint>,
    /// What bindings refer to.
    pub skins: Vec<Skin>,
    /// One for each of the model's placements.
    pub bindings: Vec<Binding>,
    /// One for each of its lights.
    pub light_mounts: Vec<Option<Mount>>,
    /// One for each of its cameras.
    pub camera_mounts: Vec<Option<Mount>>,
    /// At rest: the weights of all morph targets, and then the numbers of `properties`.
    pub values: Vec<f32>,
    /// One for each of those weights.
    pub weight_names: Vec<String>,
    /// The parts of materials, lights and cameras that any clip changes.
    pub properties: Vec<Property>,
    /// In the order of the file.
    pub clips: Vec<Clip>,
}

impl Rig {
    /// Where no clip plays.
    pub fn rest(&self) -> LocalPose {
        let joints = self.joints.iter().map(|joint| joint.rest).collect();
        LocalPose { joints, values: self.values.clone() }
    }

    /// For each joint, the way from its space into the rig's.
    pub fn rig_from_joints(&self, locals: &[Trs]) -> Vec<Affine3A> {
        let mut placed: Vec<Affine3A> = Vec::with_capacity(self.joints.len());
        for (joint, own) in self.joints.iter().zip(locals) {
            let own =
                Affine3A::from_scale_rotation_translation(own.scale, own.rotation, own.translation);
            let own = joint.parent_from_base.map_or(own, |base| base * own);
            placed.push(joint.parent.map_or(own, |parent| placed[parent as usize] * own));
        }
        placed
    }

    /// The way into the model's space from that of something mounted.
    pub fn model_from_mounted(&self, joints: &[Affine3A], (joint, own): &Mount) -> DAffine3 {
        self.model_from_rig * joints[*joint as usize].as_daffine3() * *own
    }

    /// The matrices that take a skinned mesh's vertices into the rig's space.
    pub fn skin_matrices(&self, joints: &[Affine3A], skin: u32) -> Vec<Affine3A> {
        let skin = self.skins[skin as usize].iter();
        skin.map(|&(joint, inverse_bind)| joints[joint as usize] * inverse_bind).collect()
    }

    /// The matrices that do the same within the space of a placement.
    pub fn skin_in_place(
        &self,
        joints: &[Affine3A],
        binding: &Binding,
        model_from_mesh: &DAffine3,
    ) -> Vec<Affine3A> {
        let mesh_from_rig = (model_from_mesh.inverse() * self.model_from_rig).as_affine3a();
        let matrices = binding.skin.map(|skin| self.skin_matrices(joints, skin));
        matrices.into_iter().flatten().map(|matrix| mesh_from_rig * matrix).collect()
    }
}
