//! A group's triangles, joined by points, with attributes on their corners.
//!
//! Corner `3 * t + i` is corner `i` of triangle `t`.

use std::ops::Range;

use glam::{Vec3, Vec3A};
use sastrugi_geometry::vertex::VertexFormat;

use crate::MAX_VALENCE;
use crate::meshlet::Meshlet;
use crate::numbering::Numbering;
use crate::source::{self, Clearance, Guard, LAST_STEP, Soup};

pub(super) const NONE: u32 = u32::MAX;

pub(super) fn next(corner: usize) -> usize {
    if corner as u32 % 3 == 2 { corner - 2 } else { corner + 1 }
}

pub(super) fn previous(corner: usize) -> usize {
    if (corner as u32).is_multiple_of(3) { corner + 2 } else { corner - 1 }
}

/// Rows of words, in which each point holds any one row once, unless it has very many.
struct Rows {
    width: usize,
    words: Vec<u32>,
    /// For each point, its latest row.
    latest: Vec<u32>,
    /// For each row, the one before it at the same point.
    earlier: Vec<u32>,
}

impl Rows {
    fn new(width: usize, points: usize) -> Self {
        let (words, earlier) = (Vec::with_capacity(width * points), Vec::with_capacity(points));
        Self { width, words, latest: vec![NONE; points], earlier }
    }

    fn find_or_add(&mut self, point: u32, words: &[u32]) -> u32 {
        let latest = &mut self.latest[point as usize];
        let mut row = *latest;
        for _ in 0..MAX_VALENCE {
            if row == NONE {
                break;
            }
            if self.words[row as usize * self.width..][..self.width].iter().eq(words) {
                return row;
            }
            row = self.earlier[row as usize];
        }
        self.words.extend_from_slice(words);
        self.earlier.push(std::mem::replace(latest, self.earlier.len() as u32));
        *latest
    }
}

/// Attributes that have their seams in the same places. Corners at one point that agree in them
/// share a *wedge*.
#[derive(Default)]
pub(super) struct Layer {
    /// Its words in a vertex; empty when the mesh has none of these attributes.
    pub range: Range<usize>,
    /// Each wedge's words.
    pub words: Vec<u32>,
    /// Each corner's wedge; empty when `range` is.
    pub wedges: Vec<u32>,
    /// Whether any point has several wedges.
    pub has_seams: bool,
}

impl Layer {
    pub fn wedge_count(&self) -> usize {
        self.words.len() / self.range.len().max(1)
    }

    pub fn wedge(&self, wedge: u32) -> &[u32] {
        &self.words[wedge as usize * self.range.len()..][..self.range.len()]
    }

    pub fn wedge_mut(&mut self, wedge: u32) -> &mut [u32] {
        &mut self.words[wedge as usize * self.range.len()..][..self.range.len()]
    }
}

/// The layer of normals, tangents and colours.
pub(super) const SHADING: usize = 0;
/// The layer of all UV sets.
pub(super) const CHART: usize = 1;

pub(super) struct Patch {
    pub format: VertexFormat,
    /// Positions are relative to this grid point, so that floats keep fractions of a step.
    pub origin: Vec3,
    pub positions: Vec<Vec3>,
    /// Each point's number in the whole mesh.
    pub numbers: Vec<u32>,
    /// Points that other groups use too. They neither move nor go.
    pub locked: Vec<bool>,
    /// Each corner's point.
    pub corners: Vec<u32>,
    pub materials: Vec<u32>,
    pub layers: [Layer; 2],
    /// The clusters' witnesses, each with a point near it.
    pub witnesses: Vec<(u32, Vec3)>,
    /// The clusters' guards, likewise.
    pub guards: Vec<(u32, Guard)>,
    /// For each point, that of the guards near it; empty if there are none at all.
    pub clearances: Vec<Clearance>,
}

impl Patch {
    pub fn new(
        meshlets: &[Meshlet],
        format: VertexFormat,
        is_locked: impl Fn(u32) -> bool,
    ) -> Self {
        let vertices = meshlets.iter().map(|meshlet| meshlet.points.len()).sum();
        let corners = meshlets.iter().map(|meshlet| 3 * meshlet.triangles.len()).sum();
        let ranges = [3..format.uvs().start, format.uvs()];
        let mut rows = ranges.clone().map(|range| Rows::new(range.len(), vertices));
        let mut patch = Self {
            format,
            origin: meshlets[0].min,
            positions: Vec::with_capacity(vertices),
            numbers: Vec::with_capacity(vertices),
            locked: Vec::new(),
            corners: Vec::with_capacity(corners),
            materials: Vec::with_capacity(corners / 3),
            layers: ranges.map(|range| Layer {
                wedges: Vec::with_capacity(range.len().min(1) * corners),
                range,
                ..Layer::default()
            }),
            witnesses: Vec::new(),
            guards: Vec::new(),
            clearances: Vec::new(),
        };
        let mut local = Numbering::new(vertices);
        for meshlet in meshlets {
            let vertices = || meshlet.vertices.chunks(format.stride());
            let point = |(words, &number): (&[u32], &u32)| {
                let point = local.number(number);
                if point as usize == patch.numbers.len() {
                    patch.positions.push(source::position(words) - patch.origin);
                    patch.numbers.push(number);
                }
                point
            };
            let points: Vec<u32> = vertices().zip(&meshlet.points).map(point).collect();
            let corners = || meshlet.triangles.as_flattened().iter().map(|&v| usize::from(v));
            patch.corners.extend(corners().map(|vertex| points[vertex]));
            patch.materials.resize(patch.corners.len() / 3, meshlet.material);
            for (layer, rows) in patch.layers.iter_mut().zip(&mut rows).filter(|(_, r)| r.width > 0)
            {
                let wedge =
                    |(v, &point): (&[u32], _)| rows.find_or_add(point, &v[layer.range.clone()]);
                let wedges: Vec<u32> = vertices().zip(&points).map(wedge).collect();
                layer.wedges.extend(corners().map(|vertex| wedges[vertex]));
            }
            for &(vertex, position) in &meshlet.witnesses {
                patch.witnesses.push((points[usize::from(vertex)], position - patch.origin));
            }
            for &(vertex, guard) in &meshlet.guards {
                let position = guard.position - patch.origin;
                patch.guards.push((points[usize::from(vertex)], Guard { position, ..guard }));
            }
        }
        for &(point, guard) in &patch.guards {
            patch.clearances.resize(patch.positions.len(), Clearance::FREE);
            patch.clearances[point as usize].join(guard.clearance);
        }
        for (layer, rows) in patch.layers.iter_mut().zip(rows) {
            layer.has_seams = rows.earlier.len() > patch.positions.len();
            layer.words = rows.words;
        }
        patch.locked = patch.numbers.iter().map(|&number| is_locked(number)).collect();
        patch
    }

    pub fn triangle_count(&self) -> usize {
        self.materials.len()
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        self.corners.as_chunks().0
    }

    pub fn position(&self, corner: usize) -> Vec3 {
        self.positions[self.corners[corner] as usize]
    }

    #[inline]
    pub fn triangle(&self, triangle: usize) -> [Vec3; 3] {
        let [a, b, c] = self.triangles()[triangle];
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }

    /// The same in vector registers.
    #[inline(always)]
    pub fn wide_triangle(&self, triangle: usize) -> [Vec3A; 3] {
        let [a, b, c] = self.triangle(triangle);
        [a.into(), b.into(), c.into()]
    }

    #[inline]
    pub fn area(&self, triangle: usize) -> f32 {
        let [a, b, c] = self.triangle(triangle);
        (b - a).cross(c - a).length() / 2.0
    }

    pub fn total_area(&self) -> f32 {
        (0..self.triangle_count()).map(|triangle| self.area(triangle)).sum()
    }

    /// Keeps the triangles marked in `alive`.
    pub fn retain(&mut self, alive: &[bool]) {
        fn keep<const N: usize>(items: &mut Vec<u32>, alive: &[bool]) {
            let rows = items.as_chunks_mut::<N>().0;
            let mut kept = 0;
            for (index, &is_alive) in alive.iter().enumerate().take(rows.len()) {
                rows[kept] = rows[index];
                kept += usize::from(is_alive);
            }
            items.truncate(kept * N);
        }
        keep::<3>(&mut self.corners, alive);
        keep::<1>(&mut self.materials, alive);
        self.layers.iter_mut().for_each(|layer| keep::<3>(&mut layer.wedges, alive));
    }

    /// Moves every point to the nearest place on the grid.
    pub fn snap(&mut self) {
        for position in &mut self.positions {
            let on_grid = (*position + self.origin + 0.5).clamp(Vec3::ZERO, Vec3::splat(LAST_STEP));
            *position = on_grid.as_ivec3().as_vec3() - self.origin;
        }
    }

    pub fn to_soup(&self) -> Soup {
        let mut rows = Rows::new(self.format.stride(), self.positions.len());
        let mut words = vec![0; self.format.stride()];
        let mut points = Vec::with_capacity(self.positions.len());
        // Most corners of a point have the wedges of the one before.
        let mut latest = vec![([NONE; 2], NONE); self.positions.len()];
        let mut vertex = |corner: usize| {
            let point = self.corners[corner];
            let wedge = |layer: usize| self.layers[layer].wedges.get(corner).copied().unwrap_or(0);
            let (wedges, latest) = ([wedge(SHADING), wedge(CHART)], &mut latest[point as usize]);
            if latest.0 == wedges {
                return latest.1;
            }
            (self.position(corner) + self.origin).as_ivec3().as_uvec3().write_to_slice(&mut words);
            for layer in self.layers.iter().filter(|layer| !layer.range.is_empty()) {
                words[layer.range.clone()].copy_from_slice(layer.wedge(layer.wedges[corner]));
            }
            let vertex = rows.find_or_add(point, &words);
            points.resize(rows.earlier.len(), self.numbers[point as usize]);
            *latest = (wedges, vertex);
            vertex
        };
        let mut triangles = vec![[0; 3]; self.triangle_count()];
        for (corner, index) in triangles.as_flattened_mut().iter_mut().enumerate() {
            *index = vertex(corner);
        }
        let materials = self.materials.clone();
        Soup {
            format: self.format,
            stride: rows.width,
            vertices: rows.words,
            points,
            triangles,
            materials,
            ..Soup::default()
        }
    }
}

/// The corners around each point, as linked lists.
pub(super) struct Fans {
    pub first: Vec<u32>,
    pub following: Vec<u32>,
}

impl Fans {
    pub fn new(patch: &Patch) -> Self {
        let mut first = vec![NONE; patch.positions.len()];
        let link =
            |(corner, &point): (u32, &u32)| std::mem::replace(&mut first[point as usize], corner);
        let following = (0..).zip(&patch.corners).map(link).collect();
        Self { first, following }
    }

    pub fn around(&self, point: u32) -> impl Iterator<Item = usize> {
        let mut corner = self.first[point as usize];
        std::iter::from_fn(move || {
            let current = (corner != NONE).then_some(corner as usize)?;
            corner = self.following[current];
            Some(current)
        })
    }

    /// The corner whose edge runs against the one that starts at `corner`; none at a border.
    pub fn twin(&self, patch: &Patch, corner: usize) -> Option<usize> {
        let [from, to] = [corner, next(corner)].map(|end| patch.corners[end]);
        let mut at_far_end = self.around(to);
        let is_twin = |&other: &usize| patch.corners[next(other)] == from;
        at_far_end.by_ref().take(MAX_VALENCE).find(is_twin).or_else(|| {
            // The tip of a large fan is searched from the edge's other end.
            at_far_end.next()?;
            let mut arriving = self.around(from).take(MAX_VALENCE).map(previous);
            arriving.find(|&other| patch.corners[other] == to)
        })
    }

    /// For each point, whether it lies on an edge that only one triangle has.
    pub fn borders(&self, patch: &Patch) -> Vec<bool> {
        // Around an inner point, the edges that leave cancel those that arrive.
        let mut balance = vec![0u32; self.first.len()];
        let scatter = |point: u32| (point + 1).wrapping_mul(0x9e37_79b9).rotate_left(15);
        for &[a, b, c] in patch.triangles() {
            for [point, to, from] in [[a, b, c], [b, c, a], [c, a, b]] {
                let sum = &mut balance[point as usize];
                *sum = sum.wrapping_add(scatter(to)).wrapping_sub(scatter(from));
            }
        }
        balance.into_iter().map(|balance| balance != 0).collect()
    }
}
