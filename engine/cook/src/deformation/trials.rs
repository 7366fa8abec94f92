//! The poses in which simplification is judged: some of the model's own, and made-up ones that bend
//! every joint, since a program may pose it in any way.

use glam::{Affine3A, Quat, Vec3};
use sastrugi_geometry::Model;
use sastrugi_geometry::animation::{LocalPose, Rig, VertexDeformation, stretch};

/// How far the made-up poses turn each joint, in radians.
const BEND: f32 = 0.7;
/// Poses from clips, and poses among which morph targets are shared out.
const CLIP_TRIALS: usize = 4;
const MORPH_TRIALS: usize = 8;

/// One pose of one mesh.
pub(crate) struct Trial {
    skin: Vec<Affine3A>,
    weights: Vec<f32>,
}

impl Trial {
    /// How far it moves a vertex, in the mesh's space.
    pub fn offset(&self, rest: Vec3, vertex: &VertexDeformation) -> Vec3 {
        let moved = vertex.skin(&self.skin).transform_point3(rest + vertex.morph(&self.weights)[0]);
        Some(moved - rest).filter(|offset| offset.is_finite()).unwrap_or_default()
    }
}

/// 1 or -1, by chance.
fn sign(number: usize) -> f32 {
    if (number as u32 + 1).wrapping_mul(0x9e37_79b9) >> 31 == 0 { 1.0 } else { -1.0 }
}

fn poses(rig: &Rig) -> impl Iterator<Item = LocalPose> {
    let bent = Vec3::AXES.map(|axis| {
        let mut pose = rig.rest();
        for (index, joint) in pose.joints.iter_mut().enumerate() {
            joint.rotation *= Quat::from_axis_angle(axis, BEND * sign(index));
        }
        pose
    });
    let played = rig.clips.iter().cycle().take(CLIP_TRIALS).enumerate().map(|(index, clip)| {
        let mut pose = rig.rest();
        clip.sample(clip.seconds * (index + 1) as f32 / CLIP_TRIALS as f32, &mut pose);
        pose
    });
    bent.into_iter().chain(played)
}

/// For each mesh, by its first placement.
pub(crate) fn trials_of_model(model: &Model) -> Vec<Vec<Trial>> {
    let mut all = Vec::from_iter(model.meshes.iter().map(|_| Vec::new()));
    let Some(rig) = &model.rig else { return all };
    let poses = Vec::from_iter(poses(rig).map(|pose| rig.rig_from_joints(&pose.joints)));
    for (placement, binding) in model.placements.iter().zip(&rig.bindings) {
        let (mesh, own) =
            (&model.meshes[placement.mesh as usize], &mut all[placement.mesh as usize]);
        if !own.is_empty() {
            continue;
        }
        for joints in poses.iter().filter(|_| binding.skin.is_some()) {
            let skin = rig.skin_in_place(joints, binding, &placement.model_from_mesh);
            // Drawing multiplies errors by the greatest stretch.
            let most = skin.iter().map(|matrix| stretch(&matrix.matrix3)).fold(1.0, f32::max);
            let shrink = Affine3A::from_scale(Vec3::splat(most.recip()));
            own.push(Trial { skin: skin.iter().map(|&it| shrink * it).collect(), weights: vec![] });
        }
        let targets = mesh.target_count();
        for trial in 0..targets.min(MORPH_TRIALS) {
            let weight = |target| {
                f32::from(target % MORPH_TRIALS == trial) * sign(target / MORPH_TRIALS + 1)
            };
            own.push(Trial { skin: Vec::new(), weights: (0..targets).map(weight).collect() });
        }
    }
    all
}
