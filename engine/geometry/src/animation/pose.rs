//! From a rig's joints and values to what each of a model's meshes needs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Affine3A, DAffine3, DVec3, Mat3A, Vec3, Vec3A};

use super::{Binding, LocalPose, MeshDeformation, Rig, Share};
use crate::{Bounds, CookedMesh, CookedModel, Mesh};

/// A part that a pose carries farther than so many of the model's units is not drawn.
const FARTHEST: f64 = 2e9;

/// No less than the most that a matrix lengthens a vector, and just that unless it shears.
pub fn stretch(matrix: &Mat3A) -> f32 {
    ((matrix.transpose() * *matrix).abs() * Vec3A::ONE).max_element().sqrt()
}

/// A skinned or morphed mesh in one pose. Lengths are in its grid's steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PosedMesh {
    /// Within the grid, for each of the mesh's own joints.
    pub skin: Vec<Affine3A>,
    /// Of its morph targets.
    pub weights: Vec<f32>,
    /// The farthest that those move a vertex, before the skin does.
    pub morph_reach: f32,
    /// The centre and the extent of the box around all of it.
    pub bounds: [Vec3; 2],
    /// No vertex lies farther than this from where the shift of that centre would put it.
    pub widening: f32,
    /// The most that a joint lengthens anything.
    pub stretch: f32,
    /// Whether any joint mirrors.
    pub has_mirrors: bool,
}

impl PosedMesh {
    /// The centre and the extent of a box in this pose. A vertex is a mix of where its joints would each
    /// take it, so it stays within the box around all that they do to their shares.
    pub fn box_around<'a>(
        &self,
        whole: [Vec3; 2],
        shares: impl Iterator<Item = (usize, &'a Share)>,
    ) -> [Vec3; 2] {
        let moved = shares.map(|(joint, share)| {
            let ([min, max], matrix) = (share.corners_in(whole), &self.skin[joint]);
            let center = matrix.transform_point3a(min.midpoint(max).into());
            let extent = matrix.matrix3.abs() * Vec3A::from((max - min) / 2.0 + self.morph_reach);
            [center - extent, center + extent]
        });
        match moved.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) {
            Some([min, max]) => [min.midpoint(max).into(), ((max - min) / 2.0).into()],
            None => [whole[0], whole[1] + self.morph_reach],
        }
    }

    /// Where a vertex of a cluster goes. `step` is the grid's.
    pub fn position(&self, rest: Vec3, vertex: &super::VertexDeformation, step: f32) -> Vec3 {
        vertex.skin(&self.skin).transform_point3(rest + vertex.morph(&self.weights)[0] / step)
    }

    /// Moves all of a cut's vertices for good.
    pub fn deform(&self, cut: &mut Mesh, step: f32) {
        let in_units = |it: &Affine3A| Affine3A { translation: it.translation * step, ..*it };
        let origin = std::mem::take(&mut cut.origin);
        cut.deform(&Vec::from_iter(self.skin.iter().map(in_units)), &self.weights);
        cut.origin = origin;
    }

    fn new(mesh: &CookedMesh, own: &MeshDeformation, skin: Vec<Affine3A>, weights: &[f32]) -> Self {
        let weights = Vec::from(&weights[..own.target_reaches.len()]);
        let reaches = weights.iter().zip(&own.target_reaches).map(|(weight, by)| weight.abs() * by);
        let stretches = skin.iter().map(|matrix| stretch(&matrix.matrix3));
        let mut posed = Self {
            morph_reach: reaches.sum(),
            stretch: stretches.reduce(f32::max).unwrap_or(1.0).max(1e-6),
            has_mirrors: skin.iter().any(|matrix| matrix.matrix3.determinant() < 0.0),
            skin,
            weights,
            ..Self::default()
        };
        let whole = [mesh.center, mesh.extent];
        posed.bounds = posed.box_around(whole, own.shares.iter().enumerate());
        let strays = own.shares.iter().zip(&posed.skin).map(|(share, matrix)| {
            let [min, max] = share.corners_in(whole);
            let (center, turn) = (min.midpoint(max), matrix.matrix3 - Mat3A::IDENTITY);
            let shift = matrix.transform_point3(center) - center - (posed.bounds[0] - mesh.center);
            (shift.abs() + turn.abs() * ((max - min) / 2.0)).length()
        });
        posed.widening = strays.fold(0.0, f32::max) + posed.morph_reach * posed.stretch;
        posed
    }
}

/// A placement that a rig can move, in one pose.
#[derive(Clone, Debug, PartialEq)]
pub struct PosedPart {
    /// Its index in the model.
    pub placement: u32,
    /// In place of the placement's own.
    pub model_from_mesh: DAffine3,
    /// If its mesh has a skin or morph targets.
    pub mesh: Option<PosedMesh>,
    /// In the model's space.
    pub bounds: Bounds,
}

/// A model at one moment.
#[derive(Clone, Debug)]
pub struct Pose {
    /// No other pose has it. It is never 0.
    pub revision: u64,
    /// The `id` of the poser that made it.
    pub poser: u64,
    /// For each joint, the way from its space into the rig's.
    pub joints: Vec<Affine3A>,
    /// The rig's.
    pub values: Vec<f32>,
    /// By rising placement.
    pub parts: Vec<PosedPart>,
    /// Around those, in the model's space.
    pub moving_bounds: Option<Bounds>,
    /// Around all of the model.
    pub bounds: Bounds,
}

impl PartialEq for Pose {
    fn eq(&self, other: &Self) -> bool {
        self.revision == other.revision
    }
}

impl Pose {
    /// `None` for a placement that nothing moves.
    pub fn part(&self, placement: usize) -> Option<&PosedPart> {
        let at = self.parts.binary_search_by_key(&(placement as u32), |part| part.placement);
        at.ok().map(|at| &self.parts[at])
    }
}

/// What stays the same for a moving placement in every pose.
#[derive(Debug)]
struct MovingPart {
    placement: u32,
    grid_from_rig: Affine3A,
    /// For each of its mesh's own joints: the rig's, and the way from the grid into that one's space.
    skin: Vec<Option<(u32, Affine3A)>>,
}

/// Makes the poses of one cooked model.
#[derive(Debug)]
pub struct Poser {
    /// No other poser has it.
    pub id: u64,
    /// The model's.
    pub rig: Arc<Rig>,
    /// Whether any mesh has a skin or morph targets, so that even at rest the model needs a pose.
    pub deforms: bool,
    model: Arc<CookedModel>,
    moving: Vec<MovingPart>,
    still_bounds: Option<Bounds>,
}

fn next_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn placed_box(mesh: &CookedMesh, model_from_mesh: &DAffine3, whole: [Vec3; 2]) -> Bounds {
    let [center, extent] = whole.map(|steps| steps.as_dvec3() * mesh.grid_step);
    let center = model_from_mesh.transform_point3(mesh.grid_origin + center);
    let extent = model_from_mesh.matrix3.abs() * extent;
    Bounds { min: center - extent, max: center + extent }
}

impl Poser {
    /// `None` for a model without a rig.
    pub fn new(model: &Arc<CookedModel>) -> Option<Self> {
        let (rig, mut moving, mut still) = (model.rig.clone()?, Vec::new(), Vec::new());
        for (index, (placement, binding)) in (0..).zip(model.placements.iter().zip(&rig.bindings)) {
            let mesh = &model.meshes[placement.mesh as usize];
            if binding.mount.is_none() && mesh.deformation.is_none() {
                still.push(placed_box(
                    mesh,
                    &placement.model_from_mesh,
                    [mesh.center, mesh.extent],
                ));
                continue;
            }
            let mesh_from_grid = mesh.mesh_from_grid();
            let bind = |share: &Share| {
                let skin = &rig.skins[binding.skin? as usize];
                let (joint, joint_from_mesh) = skin.get(usize::from(share.joint))?;
                Some((*joint, (joint_from_mesh.as_daffine3() * mesh_from_grid).as_affine3a()))
            };
            let grid_from_model = (placement.model_from_mesh * mesh_from_grid).inverse();
            moving.push(MovingPart {
                placement: index,
                grid_from_rig: (grid_from_model * rig.model_from_rig).as_affine3a(),
                skin: mesh.deformation.iter().flat_map(|it| &it.shares).map(bind).collect(),
            });
        }
        let still_bounds = still.into_iter().reduce(Bounds::union);
        Some(Self {
            id: next_number(),
            rig,
            deforms: model.deforms(),
            model: model.clone(),
            moving,
            still_bounds,
        })
    }

    /// From each joint's place relative to its parent.
    pub fn pose(&self, local: LocalPose) -> Pose {
        self.pose_at(self.rig.rig_from_joints(&local.joints), local.values)
    }

    /// From each joint's place in the rig's space.
    pub fn pose_at(&self, joints: Vec<Affine3A>, mut values: Vec<f32>) -> Pose {
        values.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
        let parts = Vec::from_iter(self.moving.iter().map(|it| self.part(it, &joints, &values)));
        let moving_bounds = parts.iter().map(|part| part.bounds).reduce(Bounds::union);
        let bounds = moving_bounds.into_iter().chain(self.still_bounds).reduce(Bounds::union);
        Pose {
            revision: next_number(),
            poser: self.id,
            joints,
            values,
            parts,
            moving_bounds,
            bounds: bounds.unwrap_or(self.model.bounds),
        }
    }

    fn part(&self, part: &MovingPart, joints: &[Affine3A], values: &[f32]) -> PosedPart {
        let placement = self.model.placements[part.placement as usize];
        let Binding { mount, first_weight, .. } = &self.rig.bindings[part.placement as usize];
        let mesh = &self.model.meshes[placement.mesh as usize];
        let carried = mount.as_ref().map(|mount| self.rig.model_from_mounted(joints, mount));
        let model_from_mesh = carried.unwrap_or(placement.model_from_mesh);
        let posed = mesh.deformation.as_ref().map(|own| {
            let matrix = |bound: &Option<(u32, Affine3A)>| match *bound {
                Some((joint, bind)) => part.grid_from_rig * (joints[joint as usize] * bind),
                None => Affine3A::IDENTITY,
            };
            let skin = part.skin.iter().map(matrix).collect();
            PosedMesh::new(mesh, own, skin, &values[*first_weight as usize..])
        });
        let whole = posed.as_ref().map_or([mesh.center, mesh.extent], |posed| posed.bounds);
        let bounds = placed_box(mesh, &model_from_mesh, whole);
        let is_near = |corner: DVec3| corner.abs().cmple(DVec3::splat(FARTHEST)).all();
        let is_finite = |posed: &PosedMesh| posed.skin.iter().all(Affine3A::is_finite);
        if is_near(bounds.min) && is_near(bounds.max) && posed.iter().all(is_finite) {
            return PosedPart { placement: part.placement, model_from_mesh, mesh: posed, bounds };
        }
        let (min, mesh) = (self.model.bounds.min, None);
        let (model_from_mesh, bounds) = (DAffine3::ZERO, Bounds { min, max: min });
        PosedPart { placement: part.placement, model_from_mesh, mesh, bounds }
    }
}
