//! How skins and morph targets move a vertex, and the boxes that bound many.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat3A, U8Vec3, Vec3};

use super::MAX_INFLUENCES;
use crate::cluster::{Cluster, HEADER_WORDS};
use crate::{Mesh, Model};

/// What one morph target adds to one vertex at a weight of 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Delta {
    /// Its number in the mesh.
    pub target: u32,
    /// In the mesh's units.
    pub position: Vec3,
    /// Each component lies between -2 and 2.
    pub normal: Vec3,
}

/// What moves one vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VertexDeformation {
    /// Numbers in the mesh's skin, heaviest first.
    pub joints: [u16; MAX_INFLUENCES],
    /// Their sum is 1, or 0 in a mesh without a skin. Unused ones are 0.
    pub weights: [f32; MAX_INFLUENCES],
    /// Of the targets that move it, in rising order.
    pub deltas: Vec<Delta>,
}

impl VertexDeformation {
    /// Each joint that counts, with its weight.
    pub fn influences(&self) -> impl Iterator<Item = (u16, f32)> {
        self.joints.into_iter().zip(self.weights).take_while(|&(_, weight)| weight > 0.0)
    }

    /// Takes the heaviest of joints that may repeat, and scales their weights to a sum of 1. Returns how
    /// many had any weight.
    pub fn set_influences(&mut self, all: &mut Vec<(u16, f32)>) -> usize {
        all.retain(|&(_, weight)| weight > 0.0 && weight < 1e30);
        all.sort_by_key(|&(joint, _)| joint);
        all.dedup_by(|later, first| {
            first.1 += if later.0 == first.0 { later.1 } else { 0.0 };
            later.0 == first.0
        });
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        let kept = &all[..all.len().min(MAX_INFLUENCES)];
        let sum: f32 = kept.iter().map(|&(_, weight)| weight).sum();
        (self.joints, self.weights) = Default::default();
        for (index, &(joint, weight)) in kept.iter().enumerate() {
            (self.joints[index], self.weights[index]) = (joint, weight / sum);
        }
        all.len()
    }

    /// That of a vertex half way to another.
    pub fn midpoint(&self, other: &Self) -> Self {
        let mut sums = BTreeMap::new();
        for &Delta { target, position, normal } in self.deltas.iter().chain(&other.deltas) {
            let sum = sums.entry(target).or_insert(Delta { target, ..Delta::default() });
            (sum.position, sum.normal) = (sum.position + position / 2.0, sum.normal + normal / 2.0);
        }
        let mut middle = Self { deltas: sums.into_values().collect(), ..Self::default() };
        middle.set_influences(&mut self.influences().chain(other.influences()).collect());
        middle
    }

    /// What morph targets with these weights add to its position and to its normal.
    pub fn morph(&self, weights: &[f32]) -> [Vec3; 2] {
        self.deltas.iter().fold([Vec3::ZERO; 2], |[position, normal], delta| {
            let weight = weights.get(delta.target as usize).copied().unwrap_or(0.0);
            [position + delta.position * weight, normal + delta.normal * weight]
        })
    }

    /// The mix of its joints' matrices. Without any, it stays where it is.
    pub fn skin(&self, matrices: &[Affine3A]) -> Affine3A {
        let weighted = self.influences().map(|(joint, weight)| {
            let own = matrices.get(usize::from(joint)).unwrap_or(&Affine3A::IDENTITY);
            (own.matrix3 * weight, own.translation * weight)
        });
        let mix = weighted.reduce(|a, b| (a.0 + b.0, a.1 + b.1));
        mix.map_or(Affine3A::IDENTITY, |(matrix3, translation)| Affine3A { matrix3, translation })
    }
}

impl Mesh {
    /// One more than the highest morph target that moves a vertex.
    pub fn target_count(&self) -> usize {
        let last = self.deformation.iter().filter_map(|vertex| vertex.deltas.last());
        last.map(|delta| delta.target as usize + 1).max().unwrap_or(0)
    }

    /// Whether its vertices have joints.
    pub fn has_skin(&self) -> bool {
        self.deformation.iter().any(|vertex| vertex.weights[0] > 0.0)
    }

    /// Moves its vertices for good. `skin` acts on positions with `origin` added.
    pub fn deform(&mut self, skin: &[Affine3A], weights: &[f32]) {
        let (origin, mut is_mirrored) = (self.origin.as_vec3(), Vec::new());
        for (index, vertex) in std::mem::take(&mut self.deformation).iter().enumerate() {
            let ([moved, turned], matrix) = (vertex.morph(weights), vertex.skin(skin));
            let shift = matrix.transform_point3(origin) - origin;
            self.positions[index] = matrix.transform_vector3(self.positions[index] + moved) + shift;
            let Mat3A { x_axis: x, y_axis: y, z_axis: z } = matrix.matrix3;
            let sign = matrix.matrix3.determinant().signum();
            if let Some(normal) = self.normals.get_mut(index) {
                let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * sign;
                *normal = (cofactors * (*normal + turned)).normalize_or(*normal);
            }
            if let Some(tangent) = self.tangents.get_mut(index) {
                let along = matrix.transform_vector3(tangent.truncate());
                *tangent = along.normalize_or(tangent.truncate()).extend(tangent.w * sign);
            }
            is_mirrored.push(sign < 0.0);
        }
        let flipped = |it: &&mut [u32; 3]| is_mirrored.get(it[0] as usize) == Some(&true);
        self.triangles.iter_mut().filter(flipped).for_each(|triangle| triangle.swap(1, 2));
    }
}

impl Model {
    /// A copy of a placement's mesh as it stands at rest, if anything deforms it. `joints` are those of
    /// the rig at rest.
    pub fn mesh_at_rest(&self, placement: usize, joints: &[Affine3A]) -> Option<Mesh> {
        let (rig, placed) = (self.rig.as_ref()?, self.placements[placement]);
        let (binding, mesh) = (&rig.bindings[placement], &self.meshes[placed.mesh as usize]);
        let mut mesh = (!mesh.deformation.is_empty()).then(|| mesh.clone())?;
        let skin = rig.skin_in_place(joints, binding, &placed.model_from_mesh);
        mesh.deform(&skin, &rig.values[binding.first_weight as usize..]);
        Some(mesh)
    }

    /// Makes it a still model in its rest pose. Returns whether it had a rig.
    pub fn freeze(&mut self) -> bool {
        let Some(rig) = self.rig.clone() else { return false };
        let (joints, mut frozen) = (rig.rig_from_joints(&rig.rest().joints), BTreeMap::new());
        let mut meshes = Vec::new();
        for (index, binding) in rig.bindings.iter().enumerate() {
            let own = self.placements[index].mesh;
            let is_deformed = !self.meshes[own as usize].deformation.is_empty();
            let shape = is_deformed.then_some((binding.skin, binding.first_weight));
            self.placements[index].mesh = *frozen.entry((own, shape)).or_insert_with(|| {
                let mesh = self.mesh_at_rest(index, &joints);
                meshes.push(mesh.unwrap_or_else(|| std::mem::take(&mut self.meshes[own as usize])));
                meshes.len() as u32 - 1
            });
        }
        (self.meshes, self.rig) = (meshes, None);
        true
    }
}

/// The box around the vertices that one joint, or one branch of a tree, moves within a larger box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Share {
    /// Its lowest and its highest corner, from 0 to 255 across the larger box.
    pub corners: [[u8; 3]; 2],
    /// What moves it.
    pub joint: u16,
}

impl Share {
    /// `whole` is the centre and the extent of the larger box, in grid steps.
    pub fn new(joint: u16, [min, max]: [Vec3; 2], whole: [Vec3; 2]) -> Self {
        let (low, size) = Self::span(whole);
        let within = |at: Vec3| (at - low) / size * 255.0;
        let corners = [within(min).floor(), within(max).ceil()].map(|it| it.as_u8vec3().into());
        Self { corners, joint }
    }

    /// The lowest and the highest corner again.
    pub fn corners_in(&self, whole: [Vec3; 2]) -> [Vec3; 2] {
        let (low, size) = Self::span(whole);
        self.corners.map(|corner| low + U8Vec3::from(corner).as_vec3() * size / 255.0)
    }

    /// Those of a cluster of a decoded page, in a mesh that deforms.
    pub fn in_page(words: &[u32], index: u32) -> Vec<Self> {
        let block = &words
            [index as usize * HEADER_WORDS + Cluster::in_page(words, index).link() as usize..];
        bytemuck::pod_collect_to_vec(&block[2..][..2 * (block[0] & 0xffff) as usize])
    }

    fn span([center, extent]: [Vec3; 2]) -> (Vec3, Vec3) {
        (center - extent, (2.0 * extent).max(Vec3::ONE))
    }
}

/// What a cooked mesh needs to deform, beside its pages. Its vertices number their joints by `shares`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshDeformation {
    /// For each joint that moves any vertex, its share of the mesh's box with its number in the skin.
    pub shares: Vec<Share>,
    /// For each node, its joints' shares of its box.
    pub node_shares: Vec<Vec<Share>>,
    /// For each morph target, the farthest that it moves a vertex, in grid steps.
    pub target_reaches: Vec<f32>,
    /// What the targets' moves are rounded to, in grid steps.
    pub morph_step: f32,
}
