//! Baked wind: how each branch of a tree moves, and how bounds follow the branches.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Quat, Vec3};

use crate::animation::Share;

/// The most branches that move apart.
pub const MAX_BRANCHES: u32 = 4096;
/// The most frames in a loop.
pub const MAX_WIND_FRAMES: u32 = 1024;

/// Where a branch is in one frame: a point `p` of it has gone to `rotation * p + position`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BranchPose {
    /// In the mesh's units.
    pub position: Vec3,
    /// Of unit length.
    pub rotation: Quat,
}

impl BranchPose {
    /// How far it moves a point.
    pub fn offset(&self, point: Vec3) -> Vec3 {
        self.rotation * point + self.position - point
    }
}

/// A loop of every branch's poses, in a wind that blows toward +X.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WindTexture {
    /// The poses act on points that are measured from here.
    pub origin: DVec3,
    /// The length of the loop. The first frame follows the last.
    pub seconds: f32,
    /// Poses in a frame; at least 1.
    pub branches: u32,
    /// Frame after frame.
    pub poses: Vec<BranchPose>,
}

impl WindTexture {
    /// How many frames the loop has.
    pub fn frames(&self) -> u32 {
        self.poses.len() as u32 / self.branches
    }

    /// A branch in a frame, which wraps around.
    pub fn pose(&self, frame: u32, branch: u32) -> BranchPose {
        self.poses[(frame % self.frames() * self.branches + branch) as usize]
    }
}

/// Makes a box follow the wind: it moves with one branch, and grows by what the others in it add.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Anchor {
    /// The branch that carries the box.
    pub branch: u32,
    /// The farthest that a vertex gets from where that branch would take it, in grid steps.
    pub slack: f32,
}

/// How a cluster's bounds follow the wind: quickly by its anchor, or tightly by all its shares.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterWind {
    /// For its whole box.
    pub anchor: Anchor,
    /// One for each of its branches.
    pub shares: Vec<Share>,
}

/// What a cooked mesh needs to sway. Its nodes hold their own anchors.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshWind {
    /// Shared by a model's meshes.
    pub texture: Arc<WindTexture>,
    /// The UV set whose U is the number of a vertex's branch.
    pub uv_set: u32,
    /// The farthest that any vertex moves, in grid steps.
    pub reach: f32,
    /// For each page, those of its clusters.
    pub clusters: Vec<Vec<ClusterWind>>,
}

/// A node of a model file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// It comes earlier in the list.
    pub parent: Option<u32>,
    /// Its origin at rest, in the model's space.
    pub pivot: DVec3,
}

/// What a model file says of its branches. Each mesh of that model has one more UV set, whose U
/// picks one of its placement's `bindings`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Skeleton {
    /// Parents come first.
    pub joints: Vec<Joint>,
    /// For each placement: its skin's joints, or else its own node.
    pub bindings: Vec<Vec<u32>>,
    /// Whether any placement has a skin.
    pub has_skin: bool,
    /// The length of `frames`.
    pub seconds: f32,
    /// For each frame of the file's animation and each joint, the map from rest to there, in the
    /// model's space. Empty without an animation.
    pub frames: Vec<Vec<DAffine3>>,
}
