//! Carries each vertex's branch through the levels, and finds the anchors that make bounds follow.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3};
use rayon::prelude::*;
use sastrugi_geometry::CookedMesh;
use sastrugi_geometry::cluster::{Cluster, NO_PAGE, Node};
use sastrugi_geometry::vertex::VertexFormat;
use sastrugi_geometry::wind::{Anchor, ClusterWind, MeshWind, Share, WindTexture};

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

/// The box around each branch's share of some vertices, from the texture's origin.
#[derive(Clone, Default)]
struct Shares(BTreeMap<u32, [Vec3; 2]>);

impl Shares {
    fn include(&mut self, branch: u32, [min, max]: [Vec3; 2]) {
        let known = self.0.entry(branch).or_insert([min, max]);
        *known = [known[0].min(min), known[1].max(max)];
    }

    fn join(mut self, other: &Self) -> Self {
        other.0.iter().for_each(|(&branch, &corners)| self.include(branch, corners));
        self
    }

    /// Within the box of a cluster whose grid starts at `origin`.
    fn packed(&self, cluster: &Cluster, origin: Vec3, step: f32) -> Vec<Share> {
        let (low, size) = (cluster.center - cluster.extent, (2.0 * cluster.extent).max(Vec3::ONE));
        let within = |at: Vec3| (((at - origin) / step).round() - low) / size * 255.0;
        let share = |(&branch, &[min, max]): (&u32, &[Vec3; 2])| Share {
            corners: [within(min).floor(), within(max).ceil()].map(|it| it.as_u8vec3().into()),
            branch: branch as u16,
        };
        self.0.iter().map(share).collect()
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
    fn slack(&self, shares: &Shares, carrier: Option<u32>, stride: usize) -> f32 {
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

    fn anchor(&self, shares: &Shares, step: f32) -> Anchor {
        let candidates = shares.0.keys().step_by(shares.0.len().div_ceil(CANDIDATES).max(1));
        let tried = candidates.map(|&it| (self.slack(shares, Some(it), TRIAL_STRIDE), it));
        let branch = tried.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, branch)| branch);
        Anchor { branch, slack: self.slack(shares, Some(branch), 1) / step }
    }
}

/// Makes a mesh sway whose UV set `uv_set` holds branches of `texture`.
pub(crate) fn attach(mesh: &mut CookedMesh, texture: &Arc<WindTexture>, uv_set: usize) {
    let (motions, step) = (Motions::new(texture), mesh.grid_step as f32);
    let from_origin = (mesh.grid_origin - texture.origin).as_vec3();
    let of_page = |page: u32| {
        let words = mesh.decode_page(page).expect("it has just been encoded");
        let of_cluster = |index: u32| {
            let (cluster, mut shares) = (mesh.cluster_mesh(&words, index), Shares::default());
            for (&position, uv) in cluster.positions.iter().zip(&cluster.uv_sets[uv_set]) {
                shares.include(uv.x as u32, [from_origin + position; 2]);
            }
            let packed = shares.packed(&Cluster::in_page(&words, index), from_origin, step);
            (ClusterWind { anchor: motions.anchor(&shares, step), shares: packed }, shares)
        };
        (0..mesh.page_clusters(page)).map(of_cluster).unzip()
    };
    let (clusters, pages): (Vec<Vec<ClusterWind>>, Vec<Vec<Shares>>) =
        (0..mesh.page_bytes.len() as u32).into_par_iter().map(of_page).unzip();

    // Children come before their parent.
    let mut nodes: Vec<Shares> = Vec::new();
    for &Node { page, first, count, .. } in &mesh.nodes {
        let below = if page == NO_PAGE { &nodes } else { &pages[page as usize] };
        let members = below[first as usize..][..count as usize].iter();
        nodes.push(members.fold(Shares::default(), Shares::join));
    }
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
