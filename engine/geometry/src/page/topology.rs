//! Stores a cluster's triangles as a breadth-first walk, in about five bits each.
//!
//! Each triangle queues its edges as *gates*. For each gate in turn, unless a triangle already lies
//! across it, the stream says whether one does, and then names its third vertex. When the gates run
//! out, the stream names three vertices. A vertex is the next new one or an earlier one's index.

use super::bits::{BitReader, BitWriter};
use crate::cluster::MAX_CLUSTER_VERTICES;

const VERTICES: usize = MAX_CLUSTER_VERTICES as usize;

/// The earlier vertices that predict a new one: its gate's ends and the vertex behind the gate.
/// A vertex that starts a walk has the vertex before it three times.
pub(super) type Parents = [u8; 3];

/// A cluster's triangles, with vertices numbered in the order of their first use.
pub(super) struct Walk {
    pub triangles: Vec<[u8; 3]>,
    /// One for each vertex.
    pub parents: Vec<Parents>,
    gates: Vec<Parents>,
    next_gate: usize,
    /// Bit `b` of entry `a` is set once a triangle has the edge from `a` to `b`.
    edges: [u128; VERTICES],
}

impl Walk {
    fn new(triangles: usize) -> Self {
        Self {
            triangles: Vec::with_capacity(triangles),
            parents: Vec::with_capacity(VERTICES),
            gates: Vec::with_capacity(3 * triangles),
            next_gate: 0,
            edges: [0; VERTICES],
        }
    }

    fn add(&mut self, [a, b, c]: [u8; 3]) {
        self.triangles.push([a, b, c]);
        for [from, to, behind] in [[a, b, c], [b, c, a], [c, a, b]] {
            self.edges[usize::from(from)] |= 1 << to;
            self.gates.push([to, from, behind]);
        }
    }

    fn open_gate(&mut self) -> Option<Parents> {
        while let Some(&gate) = self.gates.get(self.next_gate) {
            self.next_gate += 1;
            if self.edges[usize::from(gate[0])] >> gate[1] & 1 == 0 {
                return Some(gate);
            }
        }
        None
    }

    fn add_vertex(&mut self, gate: Option<Parents>) -> u8 {
        let vertex = self.parents.len() as u8;
        self.parents.push(gate.unwrap_or([vertex.saturating_sub(1); 3]));
        vertex
    }

    fn index_bits(&self) -> u32 {
        self.parents.len().next_power_of_two().ilog2()
    }
}

/// Writes the triangles. Returns the walk, and each of its vertices' index in `triangles`.
pub(super) fn write(out: &mut BitWriter, triangles: &[[u8; 3]]) -> (Walk, Vec<u8>) {
    // Bit `t` of an entry is set when triangle `t` uses that vertex.
    let mut users = [0u128; VERTICES];
    for (index, triangle) in triangles.iter().enumerate() {
        triangle.iter().for_each(|&vertex| users[usize::from(vertex)] |= 1 << index);
    }
    let mut unvisited = u128::MAX >> (128 - triangles.len());
    let mut walk = Walk::new(triangles.len());
    let mut order = Vec::with_capacity(VERTICES);
    let mut renumbered = [None; VERTICES];
    let mut name = |out: &mut BitWriter, walk: &mut Walk, order: &mut Vec<u8>, vertex: u8, gate| {
        let known: &mut Option<u8> = &mut renumbered[usize::from(vertex)];
        out.put(known.is_none().into(), 1);
        if let Some(index) = *known {
            out.put(index.into(), walk.index_bits());
            return index;
        }
        order.push(vertex);
        *known.insert(walk.add_vertex(gate))
    };
    while unvisited != 0 {
        let Some(gate) = walk.open_gate() else {
            let seed = triangles[unvisited.trailing_zeros() as usize];
            unvisited &= unvisited - 1;
            let seed = seed.map(|vertex| name(out, &mut walk, &mut order, vertex, None));
            walk.add(seed);
            continue;
        };
        let [from, to] = [gate[0], gate[1]].map(|vertex| order[usize::from(vertex)]);
        let candidates = users[usize::from(from)] & users[usize::from(to)] & unvisited;
        let across = set_bits(candidates).find_map(|index| {
            let t = triangles[index];
            let corner = (0..3).find(|&c| t[c] == from && t[(c + 1) % 3] == to)?;
            Some((index, t[(corner + 2) % 3]))
        });
        out.put(across.is_some().into(), 1);
        if let Some((index, third)) = across {
            unvisited &= !(1 << index);
            let third = name(out, &mut walk, &mut order, third, Some(gate));
            walk.add([gate[0], gate[1], third]);
        }
    }
    (walk, order)
}

fn set_bits(mut mask: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(index)
    })
}

/// Reads `count` triangles; `None` when an index is out of range.
pub(super) fn read(input: &mut BitReader, count: usize) -> Option<Walk> {
    let mut walk = Walk::new(count);
    let vertex = |input: &mut BitReader, walk: &mut Walk, gate| {
        if input.get(1) == 1 {
            return (walk.parents.len() < VERTICES).then(|| walk.add_vertex(gate));
        }
        let index = input.get(walk.index_bits()) as u8;
        (usize::from(index) < walk.parents.len()).then_some(index)
    };
    while walk.triangles.len() < count {
        let triangle = match walk.open_gate() {
            Some(_) if input.get(1) == 0 => continue,
            Some(gate) => [gate[0], gate[1], vertex(input, &mut walk, Some(gate))?],
            None => {
                let mut next = || vertex(input, &mut walk, None);
                [next()?, next()?, next()?]
            }
        };
        walk.add(triangle);
    }
    Some(walk)
}
