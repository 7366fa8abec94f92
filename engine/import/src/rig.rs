//! Turns a file's node tree, skins and clips into a rig whose joints are only the nodes that can move.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, Vec3};
use sastrugi_geometry::Model;
use sastrugi_geometry::animation::{Binding, MAX_JOINTS, Mount, Rig, RigJoint, Target, Trs};

use crate::Read;
use crate::files::{Files, quoted};
use crate::limits::at_most;
use crate::vertices;

/// Beyond so many metres, 32 bits would round a joint's place by more than a tenth of a millimetre.
const FAR: f64 = 1000.0;

/// A node of the file. Its parent comes before it.
pub struct TreeNode {
    pub name: String,
    pub parent: Option<usize>,
    pub parent_from_node: DAffine3,
    /// The same, if the file states it so.
    pub parts: Option<Trs>,
}

/// What holds one of the model's placements.
#[derive(Clone, Copy)]
pub struct Holder {
    pub node: usize,
    pub node_from_mesh: DAffine3,
    pub skin: Option<u32>,
    pub first_weight: u32,
}

/// A rig whose skins and clips still name nodes of the tree in place of joints.
#[derive(Default)]
pub struct RigSource {
    pub tree: Vec<TreeNode>,
    /// Its skins, values, properties and clips.
    pub rig: Rig,
    /// For each placement, light and camera.
    pub holders: Vec<Holder>,
    pub lights: Vec<usize>,
    pub cameras: Vec<usize>,
}

/// Why a node is a joint.
#[derive(Clone, Copy, Default)]
struct Role {
    is_keyed: bool,
    has_keyed_place: bool,
    is_bone: bool,
}

fn joint_of(target: &mut Target) -> Option<&mut u32> {
    match target {
        Target::Translation(at) | Target::Rotation(at) | Target::Scale(at) => Some(at),
        Target::Values(..) => None,
    }
}

impl RigSource {
    fn roles(&mut self) -> Vec<Role> {
        let mut roles = vec![Role::default(); self.tree.len()];
        self.rig.skins.iter().flatten().for_each(|&(node, _)| roles[node as usize].is_bone = true);
        for channel in self.rig.clips.iter_mut().flat_map(|clip| &mut clip.channels) {
            let is_place = matches!(channel.target, Target::Translation(_));
            if let Some(&mut node) = joint_of(&mut channel.target) {
                roles[node as usize].is_keyed = true;
                roles[node as usize].has_keyed_place |= is_place;
            }
        }
        // A named node on a bone is a socket, to which a program may attach things.
        for (index, node) in self.tree.iter().enumerate() {
            roles[index].is_bone |=
                !node.name.is_empty() && node.parent.is_some_and(|it| roles[it].is_bone);
        }
        roles
    }

    /// Lists the joints. Returns for each node the nearest joint at or above it, and the way from the
    /// node's space into that joint's, or else into the model's.
    fn list_joints(&mut self) -> Read<Vec<(Option<u32>, DAffine3)>> {
        let (roles, rig, mut anchors) = (self.roles(), &mut self.rig, Vec::new());
        for (node, role) in self.tree.iter().zip(roles) {
            let (parent, mut base) =
                node.parent.map_or((None, DAffine3::IDENTITY), |it| anchors[it]);
            if !role.is_keyed && !role.is_bone {
                anchors.push((parent, base * node.parent_from_node));
                continue;
            }
            let place = (base * node.parent_from_node).translation;
            if rig.joints.is_empty() && place.abs().max_element() > FAR {
                rig.model_from_rig = DAffine3::from_translation(place.round());
            }
            let mut rest = node.parts.unwrap_or(Trs::IDENTITY);
            if node.parts.is_none() && role.is_keyed {
                let (scale, rotation, translation) =
                    node.parent_from_node.as_affine3a().to_scale_rotation_translation();
                rest = Trs { translation, rotation: rotation.normalize(), scale };
            } else if node.parts.is_none() {
                base *= node.parent_from_node;
            } else if !role.has_keyed_place && node.parent_from_node.translation.length() > FAR {
                base *= DAffine3::from_translation(node.parent_from_node.translation);
                rest.translation = Vec3::ZERO;
            }
            let base = if parent.is_some() { base } else { rig.model_from_rig.inverse() * base };
            let parent_from_base = Some(base.as_affine3a()).filter(|&it| it != Affine3A::IDENTITY);
            let is_finite =
                rest.translation.is_finite() && rest.rotation.is_finite() && rest.scale.is_finite();
            if !is_finite || !parent_from_base.is_none_or(|it| it.is_finite()) {
                return Err(format!(
                    "the joint {} has a transform that is not finite",
                    quoted(&node.name)
                ));
            }
            anchors.push((Some(rig.joints.len() as u32), DAffine3::IDENTITY));
            rig.joints.push(RigJoint { name: node.name.clone(), parent, parent_from_base, rest });
            at_most(rig.joints.len(), MAX_JOINTS, "joints and animated nodes")?;
        }
        Ok(anchors)
    }

    /// Gives a model its rig, unless nothing can move. The bounds grow around the meshes that deform.
    pub fn finish(mut self, model: &mut Model, files: &mut Files) -> Read<()> {
        let anchors = self.list_joints()?;
        let mut rig = self.rig;
        let channels = rig.clips.iter_mut().flat_map(|clip| &mut clip.channels);
        let keyed = channels.filter_map(|channel| joint_of(&mut channel.target));
        for node in keyed.chain(rig.skins.iter_mut().flatten().map(|(node, _)| node)) {
            *node = anchors[*node as usize].0.expect("it has been made a joint");
        }
        let mount = |node: usize, node_from_own: DAffine3| -> Option<Mount> {
            Some((anchors[node].0?, anchors[node].1 * node_from_own))
        };
        rig.light_mounts = self.lights.iter().map(|&it| mount(it, DAffine3::IDENTITY)).collect();
        rig.camera_mounts = self.cameras.iter().map(|&it| mount(it, DAffine3::IDENTITY)).collect();

        let joints = rig.rig_from_joints(&rig.rest().joints);
        let has_skins = Vec::from_iter(model.meshes.iter().map(|mesh| mesh.has_skin()));
        for (placement, holder) in model.placements.iter_mut().zip(&self.holders) {
            let skin = holder.skin.filter(|_| has_skins[placement.mesh as usize]);
            if let Some(skin) = skin {
                // A skinned mesh ignores its own node. This puts its grid about where it stands at rest.
                let first = rig.skins[skin as usize][0];
                let placed = rig.model_from_mounted(&joints, &(first.0, first.1.as_daffine3()));
                let is_usable = placed.as_affine3a().inverse().is_finite() && placed.is_finite();
                placement.model_from_mesh = if is_usable { placed } else { DAffine3::IDENTITY };
            }
            let mount = mount(holder.node, holder.node_from_mesh).filter(|_| skin.is_none());
            rig.bindings.push(Binding { mount, skin, first_weight: holder.first_weight });
        }
        let is_unmeasured =
            Vec::from_iter(model.meshes.iter().map(|it| !it.deformation.is_empty()));
        repair_skins(model, &rig, files);
        let deforms = model.meshes.iter().any(|mesh| !mesh.deformation.is_empty());
        model.rig = (deforms || !rig.clips.is_empty()).then(|| Arc::new(rig));
        let placements = model.placements.iter().enumerate();
        for (index, placement) in placements.filter(|(_, it)| is_unmeasured[it.mesh as usize]) {
            let at_rest = model.mesh_at_rest(index, &joints);
            let mesh = at_rest.as_ref().unwrap_or(&model.meshes[placement.mesh as usize]);
            if !mesh.positions.iter().all(|position| position.is_finite()) {
                return Err(format!("the rest pose of mesh {} is not finite", quoted(&mesh.name)));
            }
            let placed = placement.model_from_mesh * DAffine3::from_translation(mesh.origin);
            vertices::grow(&mut model.bounds, &mesh.positions, &[placed]);
        }
        Ok(())
    }
}

/// Drops the joints that a mesh's skin lacks, and all of them where no node gives it a skin.
fn repair_skins(model: &mut Model, rig: &Rig, files: &mut Files) {
    let mut joint_counts = vec![None::<usize>; model.meshes.len()];
    for (placement, binding) in model.placements.iter().zip(&rig.bindings) {
        let (least, Some(skin)) = (&mut joint_counts[placement.mesh as usize], binding.skin) else {
            continue;
        };
        *least = Some(least.unwrap_or(usize::MAX).min(rig.skins[skin as usize].len()));
    }
    for (mesh, count) in model.meshes.iter_mut().zip(joint_counts) {
        let exists =
            |&(joint, _): &(u16, f32)| count.is_some_and(|count| usize::from(joint) < count);
        for vertex in &mut mesh.deformation {
            let is_whole = vertex.influences().all(|it| exists(&it));
            if !is_whole {
                vertex.set_influences(&mut vertex.influences().filter(exists).collect());
            }
            if count.is_some() && !is_whole {
                files.warn(
                    "some vertices name joints that their skin lacks, and follow their others",
                );
            }
            if count.is_some() && vertex.weights[0] == 0.0 {
                files.warn("some skinned vertices have no weight, and follow the first joint");
                vertex.weights[0] = 1.0;
            }
        }
        if count.is_none() && mesh.target_count() == 0 {
            mesh.deformation = Vec::new();
        }
    }
}
