//! A constrained Delaunay triangulation of whole-numbered points in a rectangle.
//!
//! All predicates are exact. Edge `3 * t + i` leaves corner `i` of triangle `t`, and corners turn
//! from the first axis toward the second.

use std::collections::VecDeque;

use glam::IVec2;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    /// The edge that runs the other way; `NONE` on the rectangle's sides.
    twin: u32,
    /// It is never flipped.
    is_pinned: bool,
}

fn next(edge: u32) -> u32 {
    if edge % 3 == 2 { edge - 2 } else { edge + 1 }
}

fn previous(edge: u32) -> u32 {
    if edge.is_multiple_of(3) { edge + 2 } else { edge - 1 }
}

/// Twice the triangle's area; negative when its corners turn the wrong way.
pub(super) fn turn(a: IVec2, b: IVec2, c: IVec2) -> i32 {
    (b - a).perp_dot(c - a)
}

fn is_in_circle([a, b, c]: [IVec2; 3], point: IVec2) -> bool {
    let [a, b, c] = [a, b, c].map(|corner| (corner - point).as_i64vec2());
    let lifted = a.length_squared() * b.perp_dot(c)
        + b.length_squared() * c.perp_dot(a)
        + c.length_squared() * a.perp_dot(b);
    lifted > 0
}

pub(super) struct Triangulation {
    points: Vec<IVec2>,
    edges: Vec<Edge>,
    /// For each point, one edge that leaves it.
    leaving: Vec<u32>,
    /// The triangles that the last insertion made. Some are listed twice.
    pub changed: Vec<u32>,
    unchecked: Vec<u32>,
}

impl Triangulation {
    /// The rectangle from zero to `size`. Its corners are points 0 to 3, in turn from zero.
    pub fn new(size: IVec2) -> Self {
        let edge = |from, twin| Edge { from, twin, is_pinned: false };
        let halves = [(0, NONE), (1, NONE), (2, 3), (0, 2), (2, NONE), (3, NONE)];
        Self {
            points: vec![IVec2::ZERO, size.with_y(0), size, size.with_x(0)],
            edges: halves.map(|(from, twin)| edge(from, twin)).into(),
            leaving: vec![0, 1, 2, 5],
            changed: Vec::new(),
            unchecked: Vec::new(),
        }
    }

    pub fn triangle_count(&self) -> u32 {
        self.edges.len() as u32 / 3
    }

    pub fn corners(&self, triangle: u32) -> [IVec2; 3] {
        [0, 1, 2].map(|corner| self.start(3 * triangle + corner))
    }

    /// The triangles across those of its edges that are not pinned.
    pub fn open_neighbors(&self, triangle: u32) -> impl Iterator<Item = u32> {
        let edges = self.edges[3 * triangle as usize..][..3].iter();
        edges.filter(|edge| edge.twin != NONE && !edge.is_pinned).map(|edge| edge.twin / 3)
    }

    fn edge(&self, edge: u32) -> Edge {
        self.edges[edge as usize]
    }

    fn start(&self, edge: u32) -> IVec2 {
        self.points[self.edge(edge).from as usize]
    }

    fn side(&self, edge: u32, point: IVec2) -> i32 {
        turn(self.start(edge), self.start(next(edge)), point)
    }

    /// Adds a point anywhere, by walking to it from the last one. Such a walk is only sure to end
    /// while no edge is pinned.
    pub fn insert(&mut self, point: IVec2) -> u32 {
        let mut triangle = self.leaving[self.points.len() - 1] / 3;
        while let Some(exit) = (3 * triangle..3 * triangle + 3).find(|&e| self.side(e, point) < 0) {
            triangle = self.edge(exit).twin / 3;
        }
        let mut corners = 3 * triangle..3 * triangle + 3;
        match corners.find(|&edge| self.start(edge) == point) {
            Some(edge) => self.edge(edge).from,
            None => self.insert_into(triangle, point),
        }
    }

    /// Adds a point that lies in `triangle` or on one of its edges.
    pub fn insert_into(&mut self, triangle: u32, point: IVec2) -> u32 {
        let center = self.points.len() as u32;
        let (first, fresh) = (3 * triangle, self.triangle_count());
        self.points.push(point);
        self.leaving.push(NONE);
        self.changed.clear();
        match (first..first + 3).find(|&edge| self.side(edge, point) == 0) {
            None => {
                let rim = [first, first + 1, first + 2];
                self.fan(center, rim, [triangle, fresh, fresh + 1], [false; 3]);
            }
            Some(edge) => {
                let Edge { twin, is_pinned, .. } = self.edge(edge);
                let (a, b) = (next(edge), previous(edge));
                if twin == NONE {
                    self.fan(center, [a, b], [triangle, fresh], [false; 2]);
                } else {
                    let rim = [a, b, next(twin), previous(twin)];
                    let slots = [triangle, fresh, twin / 3, fresh + 1];
                    self.fan(center, rim, slots, [is_pinned, false, is_pinned, false]);
                }
            }
        }
        while let Some(edge) = self.unchecked.pop() {
            let Edge { twin, is_pinned, .. } = self.edge(edge);
            if twin != NONE
                && !is_pinned
                && is_in_circle(self.corners(edge / 3), self.start(previous(twin)))
            {
                self.flip(edge);
                self.unchecked.extend([edge / 3 * 3, twin / 3 * 3]);
            }
        }
        center
    }

    /// Joins each edge of `rim` to `center`, in the triangles `slots`. A rim of two is open.
    /// `pinned` is for the spoke to each edge's start.
    fn fan<const N: usize>(
        &mut self,
        center: u32,
        rim: [u32; N],
        slots: [u32; N],
        pinned: [bool; N],
    ) {
        let ends = rim.map(|edge| self.edge(next(edge)).from);
        let rim = rim.map(|edge| self.edge(edge));
        let needed = 3 * (slots[N - 1] as usize + 1);
        self.edges.resize(needed, rim[0]);
        for i in 0..N {
            let (after, before) = ((i + 1) % N, (i + N - 1) % N);
            let inward = if N == 2 && i == 1 { NONE } else { 3 * slots[after] + 2 };
            let outward = if N == 2 && i == 0 { NONE } else { 3 * slots[before] + 1 };
            let inward = Edge { from: ends[i], twin: inward, is_pinned: pinned[after] };
            let outward = Edge { from: center, twin: outward, is_pinned: pinned[i] };
            self.put(slots[i], [rim[i], inward, outward]);
            self.unchecked.push(3 * slots[i]);
        }
    }

    fn put(&mut self, triangle: u32, edges: [Edge; 3]) {
        for (index, edge) in (3 * triangle..).zip(edges) {
            self.edges[index as usize] = edge;
            self.leaving[edge.from as usize] = index;
            if edge.twin != NONE {
                self.edges[edge.twin as usize].twin = index;
            }
        }
        self.changed.push(triangle);
    }

    /// Afterwards, the first edge of both triangles faces the corner that `edge` faced.
    fn flip(&mut self, edge: u32) {
        let twin = self.edge(edge).twin;
        let [to_near, from_near, to_far, from_far] =
            [next(edge), previous(edge), next(twin), previous(twin)].map(|edge| self.edge(edge));
        let (first, second) = (edge / 3, twin / 3);
        let across = |from, twin| Edge { from, twin, is_pinned: false };
        self.put(first, [to_far, across(from_far.from, 3 * second + 2), from_near]);
        self.put(second, [from_far, to_near, across(from_near.from, 3 * first + 1)]);
    }

    /// The first of the edges that leave `point` to pass `test`.
    fn find_leaving(&self, point: u32, test: impl Fn(u32) -> bool) -> Option<u32> {
        let first = self.leaving[point as usize];
        let mut edge = first;
        while edge != NONE {
            if test(edge) {
                return Some(edge);
            }
            edge = self.edge(previous(edge)).twin;
            if edge == first {
                return None;
            }
        }
        let back = |&edge: &u32| Some(self.edge(edge).twin).filter(|&twin| twin != NONE).map(next);
        std::iter::successors(back(&first), back).find(|&edge| test(edge))
    }

    fn find_edge(&self, from: u32, to: u32) -> Option<u32> {
        self.find_leaving(from, |edge| self.edge(next(edge)).from == to)
    }

    /// Makes an edge of a segment, and keeps it. The segment must not lie on the rectangle's sides,
    /// pass through a point or cross a pinned edge.
    pub fn pin(&mut self, from: u32, to: u32) {
        let edge = self.find_edge(from, to).unwrap_or_else(|| {
            self.clear_way(from, to);
            self.find_edge(from, to).expect("nothing crosses the segment any more")
        });
        let twin = self.edge(edge).twin;
        self.edges[edge as usize].is_pinned = true;
        self.edges[twin as usize].is_pinned = true;
    }

    /// Flips the edges that cross a segment until none does (Sloan's method).
    fn clear_way(&mut self, from: u32, to: u32) {
        let (a, b) = (self.points[from as usize], self.points[to as usize]);
        let faces_b = |edge| self.side(edge, b) > 0 && self.side(previous(edge), b) > 0;
        let mut edge = next(self.find_leaving(from, faces_b).expect("the segment lies inside"));
        let mut crossing = VecDeque::new();
        loop {
            crossing.push_back((self.edge(edge).from, self.edge(next(edge)).from));
            let twin = self.edge(edge).twin;
            edge = match self.start(previous(twin)) {
                far if far == b => break,
                far if turn(a, b, far) > 0 => next(twin),
                _ => previous(twin),
            };
        }
        while let Some((u, v)) = crossing.pop_front() {
            let edge = self.find_edge(u, v).expect("only edges that left the queue are flipped");
            let facing = [previous(edge), previous(self.edge(edge).twin)];
            let ([near, far], ends) = (facing.map(|e| self.start(e)), facing.map(|e| self.edge(e)));
            if turn(near, far, self.start(edge)) >= 0
                || turn(near, far, self.start(next(edge))) <= 0
            {
                crossing.push_back((u, v));
                continue;
            }
            self.flip(edge);
            if turn(a, b, near).signum() * turn(a, b, far).signum() < 0 {
                crossing.push_back((ends[0].from, ends[1].from));
            }
        }
        self.changed.clear();
    }
}
