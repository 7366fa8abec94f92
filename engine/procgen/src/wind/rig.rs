//! A tree as rigid branches.

use glam::{DVec3, Vec2, Vec3};
use sastrugi_geometry::Mesh;
use sastrugi_geometry::wind::{Joint, Skeleton};

use super::Surface;

/// A rigid piece of a tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Branch {
    /// It comes earlier in the list.
    pub parent: Option<u32>,
    /// Where it bends.
    pub pivot: Vec3,
}

/// A tree's branches, and what belongs to each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rig {
    /// Parents come first.
    pub branches: Vec<Branch>,
    /// For each vertex, of one mesh after another.
    pub vertex_branches: Vec<u32>,
}

impl Rig {
    pub(super) fn of_joints(joints: &[Joint], origin: DVec3, vertex_branches: Vec<u32>) -> Self {
        let branch =
            |it: &Joint| Branch { parent: it.parent, pivot: (it.pivot - origin).as_vec3() };
        Self { branches: joints.iter().map(branch).collect(), vertex_branches }
    }

    /// As the skin of `mesh`, which gets the UV set that a [`Skeleton`] needs.
    pub fn into_skeleton(self, mesh: &mut Mesh) -> Skeleton {
        let choice = |&branch: &u32| Vec2::new(branch as f32, 0.0);
        mesh.uv_sets.push(self.vertex_branches.iter().map(choice).collect());
        let joint = |it: &Branch| Joint { parent: it.parent, pivot: it.pivot.as_dvec3() };
        Skeleton {
            joints: self.branches.iter().map(joint).collect(),
            bindings: vec![(0..self.branches.len() as u32).collect()],
            has_skin: true,
            ..Skeleton::default()
        }
    }

    /// Keeps at most `limit` branches: those with triangles of their own that carry the most area.
    /// The others ride on their parents. Returns the old numbers of those that stay.
    pub(super) fn prune(&mut self, surface: &Surface, limit: usize) -> Vec<usize> {
        let mut carried = vec![0.0; self.branches.len()];
        for (&branch, &area) in self.vertex_branches.iter().zip(&surface.areas) {
            carried[branch as usize] += f64::from(area);
        }
        let mut kept: Vec<usize> = (0..carried.len()).filter(|&it| carried[it] > 0.0).collect();
        for (index, branch) in self.branches.iter().enumerate().rev() {
            if let Some(parent) = branch.parent {
                carried[parent as usize] += carried[index];
            }
        }
        kept.sort_by(|&a, &b| carried[b].total_cmp(&carried[a]));
        kept.truncate(limit);
        kept.sort_unstable();

        let (mut heirs, mut branches) = (Vec::<Option<u32>>::new(), Vec::new());
        for (index, branch) in self.branches.iter().enumerate() {
            let mut heir = branch.parent.and_then(|parent| heirs[parent as usize]);
            if kept.get(branches.len()) == Some(&index) {
                branches.push(Branch { parent: heir, ..*branch });
                heir = Some(branches.len() as u32 - 1);
            }
            heirs.push(heir);
        }
        self.branches = branches;
        self.vertex_branches.iter_mut().for_each(|it| *it = heirs[*it as usize].unwrap_or(0));
        kept
    }
}
