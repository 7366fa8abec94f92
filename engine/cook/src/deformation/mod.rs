//! Carries skins and morph targets through the levels.
//!
//! What moves a vertex belongs to its point, so no seam can open, and a point keeps it through all
//! levels. Simplification sees only where some trial poses take each point.

mod points;
mod trials;

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use sastrugi_geometry::CookedMesh;
use sastrugi_geometry::animation::{MeshDeformation, Share, VertexDeformation};
use sastrugi_geometry::cluster::{Cluster, FULL_WEIGHT, NO_PAGE, POSITION_BITS};
use sastrugi_geometry::vertex::{VertexFormat, unpack_direction};

pub(crate) use self::points::unify;
pub(crate) use self::trials::{Trial, trials_of_model};
use crate::meshlet::Meshlet;
use crate::source::{Grid, Soup};

/// A mesh's deformation, by point.
pub(crate) struct Deformations {
    /// Each point's vertices: a packed normal, and what moves it. They differ only in how normals morph.
    points: Vec<Vec<(u32, VertexDeformation)>>,
    /// For each joint as those number them, its number in the skin.
    joints: Vec<u16>,
    /// In the mesh's units.
    target_reaches: Vec<f32>,
    pub morph_step: f32,
    /// For each trial pose, how far it moves each point, in grid steps.
    pub moves: Vec<Vec<Vec3A>>,
}

impl Deformations {
    /// Takes it out of a soup that has been welded. `None` if that has none.
    pub fn take(soup: &mut Soup, grid: &Grid, trials: &[Trial]) -> Option<Self> {
        let mut all = Some(std::mem::take(&mut soup.deformation)).filter(|it| !it.is_empty())?;
        let mut points = vec![Vec::new(); soup.point_count()];
        let mut places = vec![Vec3::ZERO; points.len()];
        for vertex in BTreeSet::from_iter(soup.triangles.as_flattened().iter().copied()) {
            let (point, words) = (soup.points[vertex as usize] as usize, soup.vertex(vertex));
            let normal = if soup.format.normals { words[VertexFormat::NORMAL] } else { 0 };
            points[point].push((normal, std::mem::take(&mut all[vertex as usize])));
            places[point] = (grid.origin + soup.position(vertex).as_dvec3() * grid.step).as_vec3();
        }
        let of_trial = |trial: &Trial| {
            let of_point = |(own, &place): (&Vec<(u32, VertexDeformation)>, &Vec3)| {
                let moved = own.first().map(|(_, vertex)| trial.offset(place, vertex));
                Vec3A::from(moved.unwrap_or_default() / grid.step as f32)
            };
            points.iter().zip(&places).map(of_point).collect()
        };
        let moves = trials.par_iter().map(of_trial).collect();

        let (mut numbers, mut target_reaches) = (BTreeMap::new(), Vec::<f32>::new());
        for (_, vertex) in points.iter_mut().flatten() {
            let counts = |&(_, weight): &(u16, f32)| weight * FULL_WEIGHT as f32 >= 1.0;
            let renumber = |(joint, weight)| {
                let next = numbers.len() as u16;
                (*numbers.entry(joint).or_insert(next), weight)
            };
            vertex.set_influences(&mut vertex.influences().filter(counts).map(renumber).collect());
            for delta in &vertex.deltas {
                let target = delta.target as usize;
                target_reaches.resize(target_reaches.len().max(target + 1), 0.0);
                target_reaches[target] = target_reaches[target].max(delta.position.length());
            }
        }
        let mut joints = vec![0; numbers.len()];
        numbers.into_iter().for_each(|(joint, number)| joints[usize::from(number)] = joint);
        // Moves need less precision than positions, whose grid is as fine as it can be.
        let longest = target_reaches.iter().copied().fold(0.0, f32::max);
        let needed = (longest / (1 << (POSITION_BITS - 5)) as f32).max(grid.step as f32);
        let morph_step = needed.log2().ceil().exp2();
        Some(Self { points, joints, target_reaches, morph_step, moves })
    }

    /// What moves each of a cluster's vertices.
    pub fn of(&self, meshlet: &Meshlet, format: VertexFormat) -> Vec<&VertexDeformation> {
        let of_vertex = |(words, &point): (&[u32], &u32)| {
            let (own, normal) = (&self.points[point as usize], words.get(VertexFormat::NORMAL));
            let normal = unpack_direction(normal.copied().unwrap_or_default());
            let likeness = |it: &&(u32, VertexDeformation)| unpack_direction(it.0).dot(normal);
            let nearest = own.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            &nearest.expect("a point in use has a vertex").1
        };
        meshlet.vertices.chunks(format.stride()).zip(&meshlet.points).map(of_vertex).collect()
    }

    /// Finds the joints' shares of a mesh and of its nodes, from its pages.
    pub fn attach(&self, mesh: &mut CookedMesh) {
        let step = mesh.grid_step as f32;
        // Rounding lengthens a move by less than a step.
        let reaches = self.target_reaches.iter().map(|reach| (reach + self.morph_step) / step);
        let mut own = MeshDeformation {
            shares: vec![Share::default(); self.joints.len()],
            node_shares: Vec::new(),
            target_reaches: reaches.collect(),
            morph_step: self.morph_step / step,
        };
        mesh.deformation = Some(own.clone());
        let of_page = |page: u32| {
            let words = mesh.decode_page(page).expect("it has just been encoded");
            let of_cluster = |index: u32| {
                let (cluster, mut boxes) =
                    (mesh.cluster_mesh(&words, index), JointBoxes::default());
                for (&position, vertex) in cluster.positions.iter().zip(&cluster.deformation) {
                    vertex
                        .influences()
                        .for_each(|(joint, _)| boxes.include(joint, [position / step; 2]));
                }
                boxes
            };
            (0..mesh.page_clusters(page)).map(of_cluster).collect()
        };
        let pages: Vec<Vec<JointBoxes>> =
            (0..mesh.page_bytes.len() as u32).into_par_iter().map(of_page).collect();
        let nodes = JointBoxes::of_nodes(mesh, &pages);
        let packed =
            nodes.iter().zip(&mesh.nodes).map(|(it, node)| it.shares([node.center, node.extent]));
        own.node_shares = packed.collect();
        let all = nodes.iter().fold(JointBoxes::default(), JointBoxes::join);
        for share in all.shares([mesh.center, mesh.extent]) {
            let number = usize::from(share.joint);
            own.shares[number] = Share { joint: self.joints[number], ..share };
        }
        mesh.deformation = Some(own);
    }
}

/// The box around each joint's or branch's share of some vertices.
#[derive(Clone, Default)]
pub(crate) struct JointBoxes(pub BTreeMap<u16, [Vec3; 2]>);

impl JointBoxes {
    pub fn include(&mut self, joint: u16, [min, max]: [Vec3; 2]) {
        let known = self.0.entry(joint).or_insert([min, max]);
        *known = [known[0].min(min), known[1].max(max)];
    }

    fn join(mut self, other: &Self) -> Self {
        other.0.iter().for_each(|(&joint, &corners)| self.include(joint, corners));
        self
    }

    /// Within a box with this centre and extent.
    fn shares(&self, whole: [Vec3; 2]) -> Vec<Share> {
        self.0.iter().map(|(&joint, &corners)| Share::new(joint, corners, whole)).collect()
    }

    /// From those of each page's clusters.
    pub fn of_nodes(mesh: &CookedMesh, pages: &[Vec<Self>]) -> Vec<Self> {
        // Children come before their parent.
        let mut nodes: Vec<Self> = Vec::new();
        for node in &mesh.nodes {
            let below = if node.page == NO_PAGE { &nodes } else { &pages[node.page as usize] };
            let members = below[node.first as usize..][..node.count as usize].iter();
            nodes.push(members.fold(Self::default(), Self::join));
        }
        nodes
    }

    /// Within the box of a cluster whose grid starts at `origin`.
    pub fn packed(&self, cluster: &Cluster, origin: Vec3, step: f32) -> Vec<Share> {
        let on_grid = |(&joint, corners): (&u16, &[Vec3; 2])| {
            (joint, corners.map(|corner| ((corner - origin) / step).round()))
        };
        Self(self.0.iter().map(on_grid).collect()).shares([cluster.center, cluster.extent])
    }
}
