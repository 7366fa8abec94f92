//! The displaced surface that the triangles are to follow.
//!
//! Faces may disagree where they meet, in height at a UV seam and in direction at a hard edge. So
//! each point and each edge settles on one offset, and its faces give way to that nearby.

use glam::{DMat3, DVec3, I64Vec3};
use rustc_hash::FxHashMap;
use sastrugi_geometry::Mesh;

use super::HeightRule;
use super::face::Face;
use crate::spatial;

/// A knife's edge would otherwise shoot far out. A cube's corner needs √3.
const MAX_MITRE: f64 = 2.0;

pub(super) struct Edge {
    /// The faces that have it, and which of their edges it is.
    pub sides: Vec<(usize, usize)>,
    /// It is neither moved nor cut.
    pub is_pinned: bool,
    /// Its faces disagree along it.
    is_seam: bool,
    /// For the lower and the higher point, its offset if that is not the edge's own there.
    ends: [Option<DVec3>; 2],
    /// The share of its length over which it gives way to those.
    reach: f64,
}

pub(super) struct Surface<'a> {
    pub faces: Vec<Face<'a>>,
    pub edges: Vec<Edge>,
    /// For each point. A point's number is that of its first vertex.
    pub point_offsets: Vec<DVec3>,
    pub pinned_points: Vec<bool>,
}

/// The normals and heights of the faces that meet at a place.
#[derive(Clone, Copy)]
struct Meeting {
    squares: DMat3,
    normals: DVec3,
    heights: f64,
    count: f64,
}

impl Meeting {
    const EMPTY: Self =
        Self { squares: DMat3::ZERO, normals: DVec3::ZERO, heights: 0.0, count: 0.0 };

    fn with(self, (normal, height): (DVec3, f64)) -> Self {
        let square = DMat3::from_cols(normal * normal.x, normal * normal.y, normal * normal.z);
        Self {
            squares: self.squares + square,
            normals: self.normals + normal,
            heights: self.heights + height,
            count: self.count + 1.0,
        }
    }

    /// The offset that moves every face by their mean height along its own normal: a mitre.
    fn offset(self) -> DVec3 {
        // Least squares, drawn a little towards the mean normal where the faces leave it free.
        const PULL: f64 = 1e-5;
        let matrix = self.squares + DMat3::IDENTITY * PULL;
        let count = self.count.max(1.0);
        let mitre = matrix.inverse() * (self.normals * (1.0 + PULL / count));
        mitre.clamp_length_max(MAX_MITRE) * (self.heights / count)
    }
}

impl<'a> Surface<'a> {
    pub fn new(mesh: &Mesh, rules: &'a [Option<HeightRule<'a>>]) -> Result<Self, String> {
        let points = weld(mesh);
        let mut faces = Vec::new();
        for (index, triangle) in mesh.triangles.iter().enumerate() {
            let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
            if a != b && b != c && c != a {
                faces.push(Face::new(mesh, index, [a, b, c], rules)?);
            }
        }
        if faces.is_empty() {
            return Err("none of its triangles has an area".into());
        }
        let edges = join(&mut faces);

        let mut meetings = vec![Meeting::EMPTY; points.len()];
        let mut pinned_points = vec![false; points.len()];
        for face in &faces {
            for (corner, &point) in face.points.iter().enumerate() {
                meetings[point] = meetings[point].with(face.lift(DVec3::AXES[corner]));
                pinned_points[point] |= edges[face.edges[corner]].is_pinned
                    || edges[face.edges[(corner + 2) % 3]].is_pinned;
            }
        }
        let settle = |(meeting, &is_pinned): (Meeting, &bool)| match is_pinned {
            true => DVec3::ZERO,
            false => meeting.offset(),
        };
        let point_offsets = meetings.into_iter().zip(&pinned_points).map(settle).collect();
        let mut surface = Self { faces, edges, point_offsets, pinned_points };
        surface.note_disagreements();
        Ok(surface)
    }

    fn note_disagreements(&mut self) {
        for index in 0..self.edges.len() {
            let edge = &self.edges[index];
            let (face, side) = (&self.faces[edge.sides[0].0], edge.sides[0].1);
            let ends = [0, 1].map(|end| {
                let own = self.agreed(edge, end as f64);
                let point = self.point_offsets[face.points[face.ends(side)[end]]];
                (point.distance(own) > 1e-5 * own.length()).then_some(point)
            });
            if edge.is_pinned || edge.is_seam || ends != [None; 2] {
                edge.sides.iter().for_each(|&(face, _)| self.faces[face].gives_way = true);
            }
            self.edges[index].ends = ends;
        }
    }

    /// What an edge's faces settle on, a share of the way from its lower point.
    fn agreed(&self, edge: &Edge, along: f64) -> DVec3 {
        let lift = |&(face, side): &(usize, usize)| {
            self.faces[face].lift(self.faces[face].on_edge(side, along))
        };
        if edge.is_seam {
            return edge.sides.iter().map(lift).fold(Meeting::EMPTY, Meeting::with).offset();
        }
        let (normal, height) = lift(&edge.sides[0]);
        normal * height
    }

    /// A place on an edge moves by the vector, plus its faces' own offset less the share.
    fn pull(&self, edge: &Edge, along: f64) -> (DVec3, f64) {
        if edge.is_pinned {
            return (DVec3::ZERO, 1.0);
        }
        let (mut target, mut share) = (DVec3::ZERO, 0.0);
        for (end, away) in edge.ends.into_iter().zip([along, 1.0 - along]) {
            let nearness = end.map_or(0.0, |_| (1.0 - away / edge.reach).max(0.0));
            (target, share) = (target + end.unwrap_or_default() * nearness, share + nearness);
        }
        match edge.is_seam {
            true => (target + self.agreed(edge, along) * (1.0 - share), 1.0),
            false => (target, share),
        }
    }

    pub fn edge_offset(&self, edge: &Edge, along: f64) -> DVec3 {
        let (target, share) = self.pull(edge, along);
        if share == 1.0 { target } else { target + self.agreed(edge, along) * (1.0 - share) }
    }

    /// Towards each of the face's edges, this tends to [`Self::edge_offset`].
    #[inline]
    pub fn offset(&self, face: &Face, weights: DVec3) -> DVec3 {
        let (normal, height) = face.lift(weights);
        let own = normal * height;
        let Some(rule) = face.rule.filter(|_| face.gives_way) else { return own };
        let (mut change, mut total) = (DVec3::ZERO, 1.0);
        for side in 0..3 {
            let distance = weights[(side + 2) % 3] * face.altitudes[side];
            if distance >= rule.blend {
                continue;
            }
            let [from, to] = face.ends(side).map(|corner| face.flat[corner]);
            let at = face.flat[1] * weights.y + face.flat[2] * weights.z;
            let along = ((at - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
            let (target, share) = self.pull(&self.edges[face.edges[side]], along);
            // Near one edge alone, this makes the fade linear.
            let say = (rule.blend - distance) / distance.max(1e-9 * rule.blend);
            (change, total) = (change + (target - own * share) * say, total + say);
        }
        own + change / total
    }
}

/// Each vertex's point. Exporters' rounding is forgiven, about as far as cooking forgives it.
fn weld(mesh: &Mesh) -> Vec<usize> {
    let (min, max) = spatial::bounds(mesh.positions.iter().copied());
    let size = (max.as_dvec3() - min.as_dvec3()).max_element().max(1e-30);
    let steps = (21.0 - size.log2().ceil()).exp2();
    let mut known = FxHashMap::<I64Vec3, usize>::default();
    let point = |(vertex, position): (usize, &glam::Vec3)| {
        *known.entry((position.as_dvec3() * steps).round().as_i64vec3()).or_insert(vertex)
    };
    mesh.positions.iter().enumerate().map(point).collect()
}

/// Lists the edges, and tells each face which are its own.
fn join(faces: &mut [Face]) -> Vec<Edge> {
    let mut sides: Vec<_> = (0..faces.len()).flat_map(|f| [(f, 0), (f, 1), (f, 2)]).collect();
    let points =
        |&(face, side): &(usize, usize)| faces[face].ends(side).map(|end| faces[face].points[end]);
    sides.sort_by_cached_key(points);
    let describe = |sides: &[(usize, usize)]| {
        let rules = || sides.iter().map(|&(face, _)| faces[face].rule);
        let look = |&(face, side): &(usize, usize)| {
            let face = &faces[face];
            (face.material, face.ends(side).map(|end| (face.texels[end], face.normals.col(end))))
        };
        let (material, ends) = look(&sides[0]);
        let differs = |(other_material, others): (u32, [(glam::DVec2, DVec3); 2])| {
            let mut pairs = ends.iter().zip(others);
            other_material != material
                || pairs.any(|(a, b)| a.0.distance(b.0) > 1e-3 || a.1.distance(b.1) > 1e-4)
        };
        let (first, side) = (&faces[sides[0].0], sides[0].1);
        let length = first.flat[side].distance(first.flat[(side + 1) % 3]);
        let blend = rules().flatten().map(|rule| rule.blend).fold(0.0, f64::max);
        Edge {
            sides: sides.into(),
            is_pinned: rules().any(|rule| rule.is_none_or(|r| r.pin_borders && sides.len() == 1)),
            is_seam: sides.iter().map(look).any(differs),
            ends: [None; 2],
            reach: (blend / length).clamp(1e-12, 1.0),
        }
    };
    let edges: Vec<Edge> = sides.chunk_by(|a, b| points(a) == points(b)).map(describe).collect();
    for (index, edge) in edges.iter().enumerate() {
        edge.sides.iter().for_each(|&(face, side)| faces[face].edges[side] = index);
    }
    edges
}
