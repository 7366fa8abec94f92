//! Carries each vertex's branch through the levels, and finds the anchors that make bounds follow.

use std::sync::Arc;

use glam::{Affine3A, Mat3A};
use rayon::prelude::*;
use sastrugi_geometry::CookedMesh;
use sastrugi_geometry::cluster::Cluster;
use sastrugi_geometry::vertex::VertexFormat;
use sastrugi_geometry::wind::{Anchor, ClusterWind, MeshWind, WindTexture};

use crate::deformation::JointBoxes;
use crate::meshlet::Meshlet;

/// A box's anchor is the best of this many of its branches, judged by every so many frames.
const CANDIDATES: usize = 6;
const TRIAL_STRIDE: usize = 12;

/// Each point's branch. It is kept out of simplification, which so gives the levels of a still mesh,
/// and belongs to the point, so that no seam can open in the wind.
pub(crate) struct PointBranches {
    format: VertexFormat,
    /// The bits of U.
    branches: Vec<u32>,
}

impl PointBranches {
    /// Takes them out of the last UV set.
    pub fn take(meshlets: &mut [Meshlet], format: VertexFormat, points: usize) -> Self {
        let (mut branches, stride) = (vec![0; points], format.stride());
        for meshlet in meshlets {
            for (words, &point) in meshlet.vertices.chunks_mut(stride).zip(&meshlet.points) {
                branches[point as usize] = std::mem::take(&mut words[stride - 2]);
            }
        }
        Self { format, branches }
    }

    pub fn put_back(&self, meshlet: &mut Meshlet) {
        let stride = self.format.stride();
        for (words, &point) in meshlet.vertices.chunks_mut(stride).zip(&meshlet.points) {
            words[stride - 2] = self.branches[point as usize];
        }
    }
}

/// For each branch and frame, the map from a point to its offset.
struct Motions(Vec<Vec<Affine3A>>);

impl Motions {
    fn new(texture: &WindTexture) -> Self {
        let motion = |frame, branch| {
            let pose = texture.pose(frame, branch);
            let matrix3 = Mat3A::from_quat(pose.rotation) - Mat3A::IDENTITY;
            Affine3A { matrix3, translation: pose.position.into() }
        };
        let of_branch = |branch| (0..texture.frames()).map(|frame| motion(frame, branch)).collect();
        Self((0..texture.branches).map(of_branch).collect())
    }

    /// The farthest that the vertices get from where `carrier` takes them, or from rest. Offsets are
    /// mixed linearly between frames, so the frames bound all times.
    fn slack(&self, shares: &JointBoxes, carrier: Option<u16>, stride: usize) -> f32 {
        let mut slack = 0f32;
        for (&branch, [min, max]) in shares.0.iter().filter(|(it, _)| Some(**it) != carrier) {
            let (center, radius) = (min.midpoint(*max).into(), min.distance(*max) / 2.0);
            for (frame, own) in self.0[branch as usize].iter().enumerate().step_by(stride) {
                let other = carrier.map_or(Affine3A::ZERO, |it| self.0[it as usize][frame]);
                let turn = own.matrix3 - other.matrix3;
                let shift = turn.mul_vec3a(center) + own.translation - other.translation;
                // The difference of two rotations has two equal singular values, and one of 0.
                let squares: f32 = (0..3).map(|axis| turn.col(axis).length_squared()).sum();
                slack = slack.max(shift.length() + radius * (squares / 2.0).sqrt());
            }
        }
        slack
    }

    fn anchor(&self, shares: &JointBoxes, step: f32) -> Anchor {
        let candidates = shares.0.keys().step_by(shares.0.len().div_ceil(CANDIDATES).max(1));
        let tried = candidates.map(|&it| (self.slack(shares, Some(it), TRIAL_STRIDE), it));
        let branch = tried.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, branch)| branch);
        Anchor { branch: branch.into(), slack: self.slack(shares, Some(branch), 1) / step }
    }
}

/// Makes a mesh sway whose UV set `uv_set` holds branches of `texture`.
pub(crate) fn attach(mesh: &mut CookedMesh, texture: &Arc<WindTexture>, uv_set: usize) {
    let (motions, step) = (Motions::new(texture), mesh.grid_step as f32);
    let from_origin = (mesh.grid_origin - texture.origin).as_vec3();
    let of_page = |page: u32| {
        let words = mesh.decode_page(page).expect("it has just been encoded");
        let of_cluster = |index: u32| {
            let (cluster, mut shares) = (mesh.cluster_mesh(&words, index), JointBoxes::default());
            for (&position, uv) in cluster.positions.iter().zip(&cluster.uv_sets[uv_set]) {
                shares.include(uv.x as u16, [from_origin + position; 2]);
            }
            let packed = shares.packed(&Cluster::in_page(&words, index), from_origin, step);
            (ClusterWind { anchor: motions.anchor(&shares, step), shares: packed }, shares)
        };
        (0..mesh.page_clusters(page)).map(of_cluster).unzip()
    };
    let (clusters, pages): (Vec<Vec<ClusterWind>>, Vec<Vec<JointBoxes>>) =
        (0..mesh.page_bytes.len() as u32).into_par_iter().map(of_page).unzip();

    let nodes = JointBoxes::of_nodes(mesh, &pages);
    mesh.nodes.par_iter_mut().zip(&nodes).for_each(|(node, shares)| {
        Anchor { branch: node.branch, slack: node.slack } = motions.anchor(shares, step);
    });
    let reaches = pages.par_iter().flatten().map(|shares| motions.slack(shares, None, 1));
    mesh.wind = Some(MeshWind {
        texture: texture.clone(),
        uv_set: uv_set as u32,
        reach: reaches.reduce(|| 0.0, f32::max) / step,
        clusters,
    });
}
