//! Finds the branches of a plain mesh.
//!
//! The mesh falls into connected parts. The trunk comes first, and then each part, from the longest
//! down, is fastened to the nearest wood so far. A small part, such as a leaf, rides on that wood. A
//! long one is wood too: it is cut into bands by the distance along its surface from where it is
//! fastened, and each connected piece of a band is a branch. So forks are found whether the limbs are
//! welded together or only stuck into each other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Branch, Rig, Surface};

// Lengths are shares of the tree's size.
/// A part of less than this is a leaf.
const LEAF: f32 = 0.06;
const BAND: f32 = 0.13;
/// Wood is remembered as one point to a cube of this side, and searched in larger cubes.
const GRAIN: f32 = 1.0 / 160.0;
const CELL: f32 = 1.0 / 24.0;
/// Cubes that double that side so often are about as large as the tree.
const ROOT_LEVEL: u32 = 4;
/// A limb is fastened by the best of about this many of its points.
const TRIALS: usize = 96;
/// Limbs also touch where they cross. Of two contacts, the one nearer to the root gains this share
/// of the difference.
const ROOTWARD: f32 = 0.06;
const NONE: u32 = u32::MAX;

/// Vertices at one position are one point.
struct Points {
    positions: Vec<Vec3>,
    of_vertex: Vec<u32>,
    /// Both directions of every edge, sorted, and where each point's start.
    edges: Vec<[u32; 2]>,
    starts: Vec<usize>,
}

impl Points {
    fn new(surface: &Surface) -> Self {
        let (mut numbers, mut positions) = (FxHashMap::default(), Vec::new());
        let number = |&position: &Vec3| {
            let position = position / surface.size;
            *numbers.entry((position * 1e6).round().as_ivec3()).or_insert_with(|| {
                positions.push(position);
                positions.len() as u32 - 1
            })
        };
        let of_vertex: Vec<u32> = surface.positions.iter().map(number).collect();
        let triangles = surface.triangles.iter().map(|it| it.map(|at| of_vertex[at as usize]));
        let both_ways = |[a, b, c]: [u32; 3]| [[a, b], [b, a], [b, c], [c, b], [c, a], [a, c]];
        let mut edges: Vec<[u32; 2]> = triangles.flat_map(both_ways).collect();
        edges.sort_unstable();
        edges.dedup();
        let start = |point| edges.partition_point(|edge| edge[0] < point);
        Self {
            starts: (0..=positions.len() as u32).map(start).collect(),
            positions,
            of_vertex,
            edges,
        }
    }

    fn at(&self, point: u32) -> Vec3 {
        self.positions[point as usize]
    }

    fn neighbors(&self, point: u32) -> impl Iterator<Item = u32> {
        let range = self.starts[point as usize]..self.starts[point as usize + 1];
        self.edges[range].iter().map(|edge| edge[1])
    }

    /// `first`, and all that it reaches through points that `enter` takes. That must take each once.
    fn flood(&self, first: u32, mut enter: impl FnMut(u32) -> bool) -> Vec<u32> {
        let (mut found, mut next) = (Vec::from_iter(enter(first).then_some(first)), 0);
        while let Some(&point) = found.get(next) {
            found.extend(self.neighbors(point).filter(|&other| enter(other)));
            next += 1;
        }
        found
    }

    fn bounds(&self, points: &[u32]) -> [Vec3; 2] {
        let corners = |[min, max]: [Vec3; 2], &it| [min.min(self.at(it)), max.max(self.at(it))];
        points.iter().fold([Vec3::MAX, Vec3::MIN], corners)
    }

    fn center(&self, points: &[u32]) -> Vec3 {
        points.iter().map(|&point| self.at(point)).sum::<Vec3>() / points.len() as f32
    }

    /// With their lengths: the trunk, and then the longest first.
    fn parts(&self) -> Vec<(f32, Vec<u32>)> {
        let mut is_new = vec![true; self.positions.len()];
        let used = (0..is_new.len() as u32).filter(|&it| self.neighbors(it).next().is_some());
        let parts = used.map(|it| self.flood(it, |at| std::mem::take(&mut is_new[at as usize])));
        let measured = parts.filter(|part| !part.is_empty()).map(|part| {
            let [min, max] = self.bounds(&part);
            (min.distance(max), part)
        });
        let mut parts: Vec<_> = measured.collect();
        parts.sort_by(|a, b| b.0.total_cmp(&a.0));
        let is_standing = |(length, part): &(f32, Vec<u32>)| {
            *length >= LEAF && self.bounds(part)[0].y < LEAF / 2.0
        };
        let trunk = parts.iter().position(is_standing).unwrap_or(0);
        parts[..=trunk].rotate_right(1);
        parts
    }
}

/// A place on a branch, with its distance from the root along the tree.
#[derive(Clone, Copy)]
struct Spot {
    position: Vec3,
    branch: u32,
    from_root: f32,
}

/// A cube of an octree: how often its side doubles [`CELL`], and its place among such cubes.
type Cube = (u32, IVec3);

#[derive(Default)]
struct Wood {
    grains: FxHashSet<IVec3>,
    cells: FxHashMap<IVec3, Vec<Spot>>,
    /// Those that hold any spot, and the largest of them again.
    cubes: FxHashSet<Cube>,
    roots: Vec<Cube>,
}

impl Wood {
    fn add(&mut self, spot: Spot) {
        if !self.grains.insert((spot.position / GRAIN).floor().as_ivec3()) {
            return;
        }
        let cell = (spot.position / CELL).floor().as_ivec3();
        self.cells.entry(cell).or_default().push(spot);
        if (0..=ROOT_LEVEL).all(|level| self.cubes.insert((level, cell >> level))) {
            self.roots.push((ROOT_LEVEL, cell >> ROOT_LEVEL));
        }
    }

    /// The nearest spot and the gap to it. There must be some.
    fn nearest(&self, to: Vec3) -> (f32, Spot) {
        let entry = |(level, at): Cube| {
            let [min, max] = [at, at + 1].map(|corner| (corner << level).as_vec3() * CELL);
            // Non-negative floats sort in the same order as their bits.
            Reverse((to.distance(to.clamp(min, max)).to_bits(), level, at.to_array()))
        };
        let mut queue: BinaryHeap<_> = self.roots.iter().copied().map(entry).collect();
        let mut best: Option<(f32, Spot)> = None;
        while let Some(Reverse((bits, level, at))) = queue.pop()
            && best.is_none_or(|(gap, _)| f32::from_bits(bits) < gap)
        {
            let at = IVec3::from(at);
            if level == 0 {
                let spots = self.cells[&at].iter().map(|spot| (spot.position.distance(to), *spot));
                best = best.into_iter().chain(spots).min_by(|a, b| a.0.total_cmp(&b.0));
            } else {
                let child = |i: i32| (level - 1, 2 * at + IVec3::new(i & 1, i >> 1 & 1, i >> 2));
                queue.extend((0..8).map(child).filter(|it| self.cubes.contains(it)).map(entry));
            }
        }
        best.expect("the trunk comes first")
    }
}

struct Finder<'a> {
    points: &'a Points,
    wood: Wood,
    branches: Vec<Branch>,
    /// For each point: its branch, its distance from where its part is fastened, and the point
    /// before it on the way from there.
    branch_of: Vec<u32>,
    distances: Vec<f32>,
    previous: Vec<u32>,
}

pub fn rig(surface: &Surface) -> Rig {
    let points = Points::new(surface);
    let count = points.positions.len();
    let mut finder = Finder {
        points: &points,
        wood: Wood::default(),
        branches: Vec::new(),
        branch_of: vec![NONE; count],
        distances: vec![f32::MAX; count],
        previous: vec![NONE; count],
    };
    for (index, (length, part)) in points.parts().iter().enumerate() {
        if index == 0 {
            let foot = points.bounds(part)[0].y + GRAIN;
            let lowest = part.iter().copied().filter(|&point| points.at(point).y <= foot);
            finder.add_limb(&Vec::from_iter(lowest), None);
        } else if *length >= LEAF {
            let contacts = part.iter().step_by(part.len().div_ceil(TRIALS));
            let contacts = contacts.map(|&point| (point, finder.wood.nearest(points.at(point))));
            let cost = |(_, (gap, spot)): &(u32, (f32, Spot))| gap + ROOTWARD * spot.from_root;
            let (point, (_, spot)) =
                contacts.min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("a part has points");
            finder.add_limb(&[point], Some(spot));
        } else {
            let (_, spot) = finder.wood.nearest(points.center(part));
            part.iter().for_each(|&point| finder.branch_of[point as usize] = spot.branch);
        }
    }
    finder.branches.iter_mut().for_each(|branch| branch.pivot *= surface.size);
    let branch = |&point: &u32| Some(finder.branch_of[point as usize]).filter(|&it| it != NONE);
    let vertex_branches = points.of_vertex.iter().map(|it| branch(it).unwrap_or(0)).collect();
    Rig { branches: finder.branches, vertex_branches }
}

impl Finder<'_> {
    /// The part that holds `starts`, nearest first.
    fn walk(&mut self, starts: &[u32]) -> Vec<u32> {
        starts.iter().for_each(|&start| self.distances[start as usize] = 0.0);
        // Non-negative floats sort in the same order as their bits.
        let mut queue: BinaryHeap<_> = starts.iter().map(|&start| Reverse((0, start))).collect();
        let mut order = Vec::new();
        while let Some(Reverse((bits, point))) = queue.pop() {
            if bits != self.distances[point as usize].to_bits() {
                continue;
            }
            order.push(point);
            for other in self.points.neighbors(point) {
                let step = self.points.at(point).distance(self.points.at(other));
                let distance = f32::from_bits(bits) + step;
                if distance < self.distances[other as usize] {
                    self.distances[other as usize] = distance;
                    self.previous[other as usize] = point;
                    queue.push(Reverse((distance.to_bits(), other)));
                }
            }
        }
        order
    }

    fn add_limb(&mut self, starts: &[u32], on: Option<Spot>) {
        let (points, order) = (self.points, self.walk(starts));
        let band = |point: u32| (self.distances[point as usize] / BAND) as u32;
        for &first in &order {
            let (branch, branch_of) = (self.branches.len() as u32, &mut self.branch_of);
            let piece = points.flood(first, |point| {
                let enters = branch_of[point as usize] == NONE && band(point) == band(first);
                branch_of[point as usize] = if enters { branch } else { branch_of[point as usize] };
                enters
            });
            if piece.is_empty() {
                continue;
            }
            // A branch's pivot is where the shortest paths from the root enter it.
            let before = piece.iter().map(|&point| self.previous[point as usize]);
            let entries = before.filter(|&it| it != NONE && branch_of[it as usize] != branch);
            self.branches.push(match self.previous[first as usize] {
                NONE => Branch { parent: on.map(|spot| spot.branch), pivot: points.center(starts) },
                before => Branch {
                    parent: Some(branch_of[before as usize]),
                    pivot: points.center(&Vec::from_iter(entries)),
                },
            });
        }
        // A long edge has wood all along it.
        for &point in &order {
            let (from, branch) = (points.at(point), self.branch_of[point as usize]);
            let from_root = self.distances[point as usize] + on.map_or(0.0, |spot| spot.from_root);
            for to in points.neighbors(point).map(|other| points.at(other)) {
                let steps = (from.distance(to) / GRAIN) as u32 + 1;
                for step in 0..=steps / 2 {
                    let position = from.lerp(to, step as f32 / steps as f32);
                    self.wood.add(Spot { position, branch, from_root });
                }
            }
        }
    }
}
