//! A Delaunay triangulation of one face, which grows a point at a time.
//!
//! Points are whole-numbered weights, so the side of an edge that one lies on is never in doubt.
//! Only the choice of diagonals uses floats, and a wrong one does no harm.

use std::collections::VecDeque;

use glam::{DVec2, DVec3, I64Vec2};
use rustc_hash::FxHashMap;

/// A weight of 1.
const ONE: i64 = 1 << 28;

pub(super) struct Triangulation {
    /// The weights of the face's second and third corner.
    points: Vec<I64Vec2>,
    /// Where the face's corners lie in the plane in which triangles should be round.
    flat: [DVec2; 3],
    /// For each edge, the third corner of the triangle on its left.
    apexes: FxHashMap<[u32; 2], u32>,
    /// Triangles in the order of their making. Some may be gone again.
    fresh: VecDeque<[u32; 3]>,
}

impl Triangulation {
    /// The face's corners are points 0, 1 and 2.
    pub fn new(flat: [DVec2; 3]) -> Self {
        let points = vec![I64Vec2::ZERO, I64Vec2::X * ONE, I64Vec2::Y * ONE];
        let mut new = Self { points, flat, apexes: FxHashMap::default(), fresh: VecDeque::new() };
        new.add([0, 1, 2]);
        new
    }

    /// They add up to exactly 1.
    pub fn weights(&self, point: u32) -> DVec3 {
        let I64Vec2 { x, y } = self.points[point as usize];
        DVec3::new((ONE - x - y) as f64, x as f64, y as f64) / ONE as f64
    }

    /// The oldest triangle that has not been handed out yet.
    pub fn next_fresh(&mut self) -> Option<[u32; 3]> {
        std::iter::from_fn(|| self.fresh.pop_front())
            .find(|&[a, b, c]| self.apexes.get(&[a, b]) == Some(&c))
    }

    pub fn triangles(&self) -> Vec<[u32; 3]> {
        let all = self.apexes.iter().map(|(&[a, b], &c)| [a, b, c]);
        let mut triangles: Vec<_> = all.filter(|&[a, b, c]| a < b && a < c).collect();
        triangles.sort_unstable();
        triangles
    }

    /// Adds a point between two that are neighbours on the face's outline, and returns it.
    pub fn cut_outline(&mut self, [from, to]: [u32; 2], weights: DVec3) -> u32 {
        let apex = self.apexes[&[from, to]];
        self.remove([from, to, apex]);
        self.fill(rounded(weights), vec![[to, apex], [apex, from]])
    }

    /// Adds a point that lies in `near`, or by rounding just outside. Adds none on top of another,
    /// or on the outline.
    pub fn insert(&mut self, weights: DVec3, mut near: [u32; 3]) -> Option<u32> {
        let new = rounded(weights);
        if new.min_element() <= 0 || new.element_sum() >= ONE {
            return None;
        }
        let edges = |[a, b, c]: [u32; 3]| [[a, b], [b, c], [c, a]];
        for _ in 0..self.points.len() {
            let Some([a, b]) = edges(near).into_iter().find(|&edge| self.turn(edge, new) < 0)
            else {
                if near.iter().any(|&corner| self.points[corner as usize] == new) {
                    return None;
                }
                self.remove(near);
                return Some(self.fill(new, edges(near).into()));
            };
            near = [b, a, *self.apexes.get(&[b, a])?];
        }
        None
    }

    /// Joins a new point to the rim of a hole, which first swallows the triangles whose circles
    /// hold the point.
    fn fill(&mut self, new: I64Vec2, mut rim: Vec<[u32; 2]>) -> u32 {
        let point = self.points.len() as u32;
        self.points.push(new);
        while let Some([a, b]) = rim.pop() {
            let swallowed = self.apexes.get(&[b, a]).copied().filter(|&far| {
                let is_convex = self.turn([a, far], new) > 0 && self.turn([far, b], new) > 0;
                self.turn([a, b], new) == 0 || is_convex && self.circle_holds([b, a, far], new)
            });
            match swallowed {
                Some(far) => {
                    self.remove([b, a, far]);
                    rim.extend([[a, far], [far, b]]);
                }
                None => self.add([a, b, point]),
            }
        }
        point
    }

    /// Above 0 for a point on an edge's left.
    fn turn(&self, edge: [u32; 2], point: I64Vec2) -> i64 {
        let [a, b] = edge.map(|end| self.points[end as usize] - point);
        a.x * b.y - a.y * b.x
    }

    fn circle_holds(&self, triangle: [u32; 3], point: I64Vec2) -> bool {
        let [a, b, c] = triangle.map(|corner| {
            let away = (self.points[corner as usize] - point).as_dvec2();
            let away = self.flat[1] * away.x + self.flat[2] * away.y;
            away.extend(away.length_squared())
        });
        a.dot(b.cross(c)) > 0.0
    }

    fn add(&mut self, [a, b, c]: [u32; 3]) {
        self.apexes.extend([([a, b], c), ([b, c], a), ([c, a], b)]);
        self.fresh.push_back([a, b, c]);
    }

    fn remove(&mut self, [a, b, c]: [u32; 3]) {
        for edge in [[a, b], [b, c], [c, a]] {
            self.apexes.remove(&edge);
        }
    }
}

fn rounded(weights: DVec3) -> I64Vec2 {
    (DVec2::new(weights.y, weights.z) * ONE as f64).round().as_i64vec2()
}
