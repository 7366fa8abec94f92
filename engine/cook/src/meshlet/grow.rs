//! Grows clusters triangle by triangle, each from the most enclosed place that is left.
//!
//! Neighbours are found by point, so seams and flat shading do not break a surface apart.

use glam::Vec3A;
use sastrugi_geometry::cluster::MAX_CLUSTER_VERTICES;

use super::FULL;
use crate::MAX_VALENCE;
use crate::numbering::Numbering;
use crate::source::Soup;

/// One cluster, as indices into the soup.
#[derive(Default)]
pub(super) struct Grown {
    pub vertices: Vec<u32>,
    pub triangles: Vec<u32>,
    /// For each triangle, indices into `vertices`.
    pub corners: Vec<[u8; 3]>,
}

#[derive(Clone, Copy, Default)]
struct Point {
    /// Its triangles are `users[first..end]`.
    first: u32,
    end: u32,
    /// How many of them are in no cluster yet.
    free: u32,
    /// The last cluster that used it, from 1.
    cluster: u32,
    /// A vertex of that cluster at this point.
    slot: u8,
}

#[derive(Clone, Copy)]
struct Triangle {
    points: [u32; 3],
    center: Vec3A,
    is_taken: bool,
}

pub(super) struct Grower<'a> {
    soup: &'a Soup,
    /// The soup's index of each of `triangles`.
    members: &'a [u32],
    triangles: Vec<Triangle>,
    points: Vec<Point>,
    users: Vec<u32>,
    /// Clusters spread from here, so that what is left stays in one piece.
    corner: Vec3A,
    /// Triangles beside finished clusters.
    seeds: Vec<u32>,
    cluster: u32,
    /// Triangles with two points in the current cluster.
    gates: Vec<u32>,
    /// Triangles with all three.
    enclosed: Vec<u32>,
    /// Where to go on when the cluster has used up its part of the surface; the nearest last.
    nearby: Vec<(u32, u32)>,
}

impl<'a> Grower<'a> {
    pub fn new(soup: &'a Soup, members: &'a [u32]) -> Self {
        let mut local = Numbering::new(members.len() * 2 / 3);
        let mut points = Vec::<Point>::with_capacity(members.len());
        let mut positions = Vec::<Vec3A>::with_capacity(members.len());
        let mut triangles = Vec::with_capacity(members.len());
        for &member in members {
            let mut triangle = Triangle { points: [0; 3], center: Vec3A::ZERO, is_taken: false };
            for (point, vertex) in triangle.points.iter_mut().zip(soup.triangles[member as usize]) {
                *point = local.number(soup.points[vertex as usize]);
                if *point as usize == points.len() {
                    points.push(Point::default());
                    positions.push((soup.position(vertex) * (1.0 / 3.0)).into());
                }
                points[*point as usize].free += 1;
                triangle.center += positions[*point as usize];
            }
            triangles.push(triangle);
        }
        let mut total = 0;
        for point in &mut points {
            (point.first, point.end) = (total, total);
            total += point.free;
        }
        let mut users = vec![0; total as usize];
        for (index, triangle) in (0..).zip(&triangles) {
            for point in triangle.points {
                users[points[point as usize].end as usize] = index;
                points[point as usize].end += 1;
            }
        }
        let corner = triangles.iter().map(|triangle| triangle.center).fold(Vec3A::MAX, Vec3A::min);
        let [seeds, gates, enclosed] = Default::default();
        let nearby = Vec::new();
        Self {
            soup,
            members,
            triangles,
            points,
            users,
            corner,
            seeds,
            cluster: 0,
            gates,
            enclosed,
            nearby,
        }
    }

    /// For each of a triangle's points, how many triangles in no cluster it has.
    fn free(&self, triangle: &Triangle) -> [u32; 3] {
        let [a, b, c] = triangle.points;
        [self.points[a as usize].free, self.points[b as usize].free, self.points[c as usize].free]
    }

    fn seed(&mut self) -> Option<u32> {
        self.seeds.retain(|&seed| !self.triangles[seed as usize].is_taken);
        let best = self.seeds.iter().copied().min_by_key(|&seed| {
            let triangle = &self.triangles[seed as usize];
            let distance = triangle.center.distance_squared(self.corner);
            (self.free(triangle).iter().sum::<u32>(), distance.to_bits())
        });
        best.or_else(|| self.distances_from(self.corner).min().map(|(_, triangle)| triangle))
    }

    /// The bits of the squared distance, and the index, of each triangle in no cluster.
    fn distances_from(&self, place: Vec3A) -> impl Iterator<Item = (u32, u32)> {
        let free = (0..).zip(&self.triangles).filter(|(_, triangle)| !triangle.is_taken);
        free.map(move |(index, triangle)| {
            (triangle.center.distance_squared(place).to_bits(), index)
        })
    }

    fn next_triangle(&mut self, center: Vec3A) -> Option<u32> {
        while let Some(triangle) = self.enclosed.pop() {
            if !self.triangles[triangle as usize].is_taken {
                return Some(triangle);
            }
        }
        let (mut best, mut kept) = (u64::MAX, 0);
        for index in 0..self.gates.len() {
            let gate = self.gates[index];
            let triangle = &self.triangles[gate as usize];
            self.gates[kept] = gate;
            kept += usize::from(!triangle.is_taken);
            // A triangle that is nearly cut off goes first, or it would be left as a scrap.
            let [a, b, c] = self.free(triangle);
            let is_dangling = (a == 1) | (b == 1) | (c == 1);
            let is_ear = u8::from(a == 2) + u8::from(b == 2) + u8::from(c == 2) >= 2;
            let urgency = [1.0, 0.25, 0.0, 0.0][usize::from(is_ear) + 2 * usize::from(is_dangling)];
            let score = triangle.center.distance_squared(center) * urgency;
            let key = u64::from(score.to_bits()) << 32 | u64::from(gate);
            best = best.min(if triangle.is_taken { u64::MAX } else { key });
        }
        self.gates.truncate(kept);
        if kept > 0 { Some(best as u32) } else { self.jump(center) }
    }

    fn jump(&mut self, center: Vec3A) -> Option<u32> {
        self.nearby.retain(|&(_, triangle)| !self.triangles[triangle as usize].is_taken);
        if self.nearby.is_empty() {
            self.nearby = self.distances_from(center).collect();
            if self.nearby.len() > FULL {
                self.nearby.select_nth_unstable(FULL);
                self.nearby.truncate(FULL);
            }
            self.nearby.sort_unstable_by(|a, b| b.cmp(a));
        }
        self.nearby.pop().map(|(_, triangle)| triangle)
    }

    /// Adds a triangle, unless its vertices do not fit.
    fn take(&mut self, index: u32, grown: &mut Grown) -> bool {
        let (member, points) =
            (self.members[index as usize], self.triangles[index as usize].points);
        let vertices = self.soup.triangles[member as usize];
        let mut corners = [0; 3];
        let known = grown.vertices.len();
        for (corner, (point, vertex)) in corners.iter_mut().zip(points.into_iter().zip(vertices)) {
            let Point { cluster, slot, .. } = self.points[point as usize];
            let found = match cluster == self.cluster {
                true if grown.vertices[usize::from(slot)] == vertex => Some(slot.into()),
                true => grown.vertices.iter().position(|&other| other == vertex),
                false => None,
            };
            *corner = found.unwrap_or(grown.vertices.len()) as u8;
            if found.is_none() {
                grown.vertices.push(vertex);
            }
        }
        if grown.vertices.len() > MAX_CLUSTER_VERTICES as usize {
            grown.vertices.truncate(known);
            return false;
        }
        grown.triangles.push(member);
        grown.corners.push(corners);
        self.triangles[index as usize].is_taken = true;
        for (point, slot) in points.into_iter().zip(corners) {
            let point = &mut self.points[point as usize];
            (point.free, point.slot) = (point.free - 1, slot);
            if std::mem::replace(&mut point.cluster, self.cluster) != self.cluster {
                let users = point.first as usize..point.end as usize;
                self.find_gates(users);
            }
        }
        true
    }

    /// Looks at the triangles of a point that has just joined the cluster.
    fn find_gates(&mut self, users: std::ops::Range<usize>) {
        let (mut gates, mut enclosed, mut free) = (self.gates.len(), self.enclosed.len(), 0);
        // Each is written to both lists, and kept where it belongs. Branches would be guessed wrong.
        let room = users.len().min(MAX_VALENCE) + 1;
        self.gates.resize(gates + room, 0);
        self.enclosed.resize(enclosed + room, 0);
        for &user in &self.users[users] {
            let Triangle { points: [a, b, c], is_taken, .. } = self.triangles[user as usize];
            let inside =
                |point: u32| u32::from(self.points[point as usize].cluster == self.cluster);
            let inside = (inside(a) + inside(b) + inside(c)) * u32::from(!is_taken);
            (self.gates[gates], self.enclosed[enclosed]) = (user, user);
            gates += usize::from(inside == 2);
            enclosed += usize::from(inside == 3);
            free += usize::from(!is_taken);
            if free == MAX_VALENCE {
                break;
            }
        }
        self.gates.truncate(gates);
        self.enclosed.truncate(enclosed);
    }
}

impl Iterator for Grower<'_> {
    type Item = Grown;

    fn next(&mut self) -> Option<Grown> {
        let mut next = Some(self.seed()?);
        self.cluster += 1;
        let mut grown = Grown {
            vertices: Vec::with_capacity(MAX_CLUSTER_VERTICES as usize + 3),
            triangles: Vec::with_capacity(FULL),
            corners: Vec::with_capacity(FULL),
        };
        let mut sum = Vec3A::ZERO;
        while let Some(triangle) = next
            && self.take(triangle, &mut grown)
            && grown.triangles.len() < FULL
        {
            sum += self.triangles[triangle as usize].center;
            next = self.next_triangle(sum / grown.triangles.len() as f32);
        }
        self.seeds.append(&mut self.gates);
        self.seeds.append(&mut self.enclosed);
        self.nearby.clear();
        Some(grown)
    }
}
