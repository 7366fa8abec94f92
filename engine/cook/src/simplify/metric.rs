//! What moving a point costs, as a squared distance: the change to shape, shading and UVs.

use glam::{Vec3A, Vec4, Vec4Swizzles};
use sastrugi_geometry::vertex::{self, VertexFormat};

use super::bend::Bend;
use super::patch::{CHART, Fans, Patch, SHADING, next};
use super::quadric::{Fields, Quadric};

/// A change of 1 in a normal, over a square, counts as this share of the square's side.
pub(super) const NORMAL_WEIGHT: f32 = 0.5;
/// The same for a colour.
const COLOR_WEIGHT: f32 = 1.5;
/// One of a UV set's gradients counts as no flatter than this share of both, in squares.
const LEAST_STEEPNESS: f32 = 1e-3;
/// UVs whose squared gradient is below this do not change, and are no measure of distance.
const FLAT: f32 = 1e-22;
/// In square grid steps. A smaller triangle has no direction.
const LEAST_AREA: f32 = 1e-4;
/// How firmly an open border keeps its course, per squared length, where a face weighs its area.
const BORDER_WEIGHT: f32 = 4.0;
/// The same for the border of a material, a colour or a UV chart.
const SEAM_WEIGHT: f32 = 0.5;
/// The same for a crease.
const CREASE_WEIGHT: f32 = 0.25;
/// Faces whose normals have a smaller dot product form a blade's edge, which counts as a border.
const BLADE_COSINE: f32 = -0.5;

/// What some channels are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Normal,
    Color,
    /// One or two UV sets.
    Uvs,
}

impl Kind {
    /// The patch's layer that holds its wedges.
    pub fn layer(self) -> usize {
        if self == Self::Uvs { CHART } else { SHADING }
    }
}

/// Up to four channels, with values and fields for each wedge.
pub(super) struct Attribute {
    pub kind: Kind,
    values: Vec<Vec4>,
    fields: Vec<Fields>,
}

impl Attribute {
    fn new(patch: &Patch, kind: Kind, read: impl Fn(&[u32]) -> Vec4) -> Self {
        let layer = &patch.layers[kind.layer()];
        let values: Vec<_> = layer.words.chunks(layer.range.len()).map(read).collect();
        Self { kind, fields: vec![Fields::default(); values.len()], values }
    }

    fn all_of(patch: &Patch) -> Vec<Self> {
        let (format, mut all) = (patch.format, Vec::new());
        if format.normals {
            let read = |words: &[u32]| vertex::unpack_direction(words[0]).extend(0.0);
            all.push(Self::new(patch, Kind::Normal, |words| read(words) * NORMAL_WEIGHT));
        }
        if format.colors {
            let first = format.color() - VertexFormat::NORMAL;
            let read = |words: &[u32]| vertex::unpack_color(&words[first..]) * COLOR_WEIGHT;
            all.push(Self::new(patch, Kind::Color, read));
        }
        for first in (0..2 * format.uv_sets).step_by(4) {
            all.push(Self::new(patch, Kind::Uvs, |words| {
                let channel = |at| words.get(first + at).map_or(0.0, |&it| f32::from_bits(it));
                Vec4::from_array(std::array::from_fn(channel))
            }));
        }
        all
    }

    /// `u` and `v` are the edges from its first corner.
    #[inline]
    fn add_triangle(&mut self, [u, v]: [Vec3A; 2], [a, b, c]: [u32; 3], area: f32) {
        // Damping keeps a sliver from predicting wild normals a short way off.
        let (normal, size) = (u.cross(v), u.dot(u) + v.dot(v));
        let damping = size * if self.kind == Kind::Normal { 1e-3 } else { 1e-12 };
        let inverse = 1.0 / (4.0 * area * area + damping * (size + damping));
        let to_b = (v.cross(normal) + u * damping) * inverse;
        let to_c = (normal.cross(u) + v * damping) * inverse;
        let at_a = self.values[a as usize];
        let (at_b, at_c) = (self.values[b as usize] - at_a, self.values[c as usize] - at_a);
        let x = at_b * to_b.x + at_c * to_c.x;
        let y = at_b * to_b.y + at_c * to_c.y;
        let z = at_b * to_b.z + at_c * to_c.z;
        let mut weights = Vec4::splat(area);
        if self.kind == Kind::Uvs {
            // Dividing by its gradient turns a difference of U or V into a distance.
            let own = x * x + y * y + z * z;
            let steepness = own + LEAST_STEEPNESS * own.yxwz();
            weights =
                Vec4::select(steepness.cmpgt(Vec4::splat(FLAT)), area / steepness, Vec4::ZERO);
        }
        let fields = Fields::new([x, y, z], weights, area);
        self.fields[a as usize] += &fields;
        self.fields[b as usize] += &fields;
        self.fields[c as usize] += &fields;
    }

    /// The cost of moving a wedge by an offset, where it takes the values of `values_of`.
    #[inline(always)]
    pub fn cost(&self, wedge: u32, offset: Vec3A, values_of: u32) -> f32 {
        let fields = &self.fields[wedge as usize];
        let (sum, area) = (fields.sum_at(offset, self.change(wedge, values_of)), fields.area());
        // No change shows farther than the wedge reaches.
        let (cost, most) = match self.kind {
            Kind::Normal => (sum, area / 4.0),
            Kind::Color => (sum, area),
            Kind::Uvs => (sum / larger(area, 1e-9), area / 4.0),
        };
        smaller(larger(cost, 0.0), most)
    }

    #[inline]
    pub fn area(&self, wedge: u32) -> f32 {
        self.fields[wedge as usize].area()
    }

    #[inline]
    fn change(&self, from: u32, to: u32) -> Vec4 {
        self.values[to as usize] - self.values[from as usize]
    }
}

/// `b` if `a` is NaN. That is one instruction, where `f32::max` takes several.
#[inline(always)]
pub(super) fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
pub(super) fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

pub(super) struct Metric {
    /// Where the points were before any collapse.
    pub places: Vec<Vec3A>,
    shapes: Vec<Quadric>,
    bends: Vec<Bend>,
    pub attributes: Vec<Attribute>,
}

impl Metric {
    /// `moves` says how far each trial pose moves each of the mesh's points.
    pub fn new(patch: &Patch, fans: &Fans, moves: &[Vec<Vec3A>]) -> Self {
        let mut metric = Self {
            places: patch.positions.iter().map(|&position| position.into()).collect(),
            shapes: vec![Quadric::default(); patch.positions.len()],
            bends: moves.iter().map(|moves| Bend::new(patch, moves)).collect(),
            attributes: Attribute::all_of(patch),
        };
        let mut faces = Vec::with_capacity(patch.triangle_count());
        for (triangle, points) in patch.triangles().iter().enumerate() {
            let edges = [1, 2].map(|end| metric.offset(points[0], points[end]));
            let normal = edges[0].cross(edges[1]);
            let area = normal.length() / 2.0;
            if area < LEAST_AREA {
                faces.push((Vec3A::ZERO, 0.0));
                continue;
            }
            let normal = normal * (0.5 / area);
            faces.push((normal, area));
            let plane = Quadric::plane(normal, area);
            points.iter().for_each(|&point| metric.shapes[point as usize] += &plane);
            for attribute in &mut metric.attributes {
                let wedges = patch.layers[attribute.kind.layer()].wedges.as_chunks().0[triangle];
                attribute.add_triangle(edges, wedges, area);
            }
        }
        let plain = plain_points(patch, fans, &faces);
        for (triangle, &[a, b, c]) in patch.triangles().iter().enumerate() {
            let [a, b, c] = [plain[a as usize], plain[b as usize], plain[c as usize]];
            for (side, is_plain) in [a | b, b | c, c | a].into_iter().enumerate() {
                if !is_plain {
                    metric.add_edge(patch, fans, &faces, 3 * triangle + side);
                }
            }
        }
        metric
    }

    #[inline]
    pub fn offset(&self, from: u32, to: u32) -> Vec3A {
        self.places[to as usize] - self.places[from as usize]
    }

    /// Holds a border, seam or blade in place with a plane that stands upright on its face.
    fn add_edge(&mut self, patch: &Patch, fans: &Fans, faces: &[(Vec3A, f32)], corner: usize) {
        let (normal, area) = faces[corner / 3];
        let (per_length, per_area) = match fans.twin(patch, corner) {
            None => (BORDER_WEIGHT, 0.0),
            Some(twin) => {
                let is_blade = normal.dot(faces[twin / 3].0) < BLADE_COSINE;
                (self.seam_weight(patch, corner, twin), if is_blade { 2.0 } else { 0.0 })
            }
        };
        if per_length + per_area > 0.0 && area > 0.0 {
            let edge = self.offset(patch.corners[corner], patch.corners[next(corner)]);
            let weight = per_length * edge.length_squared() + per_area * area;
            let plane = Quadric::plane(edge.cross(normal).normalize_or_zero(), weight);
            self.shapes[patch.corners[corner] as usize] += &plane;
            self.shapes[patch.corners[next(corner)] as usize] += &plane;
        }
    }

    /// By how much the two sides of an edge differ.
    fn seam_weight(&self, patch: &Patch, corner: usize, twin: usize) -> f32 {
        let seam = |layer: usize| {
            let wedges = &patch.layers[layer].wedges;
            let ends = [(corner, next(twin)), (next(corner), twin)];
            let mut pairs = ends.into_iter().filter_map(|(a, b)| wedges.get(a).zip(wedges.get(b)));
            pairs.find(|(a, b)| a != b)
        };
        if patch.materials[corner / 3] != patch.materials[twin / 3] || seam(CHART).is_some() {
            return SEAM_WEIGHT;
        }
        seam(SHADING).map_or(0.0, |(&a, &b)| {
            CREASE_WEIGHT * self.difference(Kind::Normal, a, b).min(1.0)
                + SEAM_WEIGHT * self.difference(Kind::Color, a, b).min(1.0)
        })
    }

    /// The squared, weighted difference between two wedges' normals and colours.
    pub fn shading_difference(&self, a: u32, b: u32) -> f32 {
        self.difference(Kind::Normal, a, b) + self.difference(Kind::Color, a, b)
    }

    /// The same for one of them; 0 if the patch has none.
    pub fn difference(&self, kind: Kind, a: u32, b: u32) -> f32 {
        let attribute = self.attributes.iter().find(|attribute| attribute.kind == kind);
        attribute.map_or(0.0, |attribute| attribute.change(a, b).length_squared())
    }

    /// The mean squared distance from a point's planes to the place at an offset from it.
    #[inline]
    pub fn shape_cost(&self, point: u32, offset: Vec3A) -> f32 {
        let shape = &self.shapes[point as usize];
        larger(shape.sum_at(offset), 0.0) / larger(shape.weight, 1e-9)
    }

    /// What the worst trial pose adds to that, for a merge into another point.
    #[inline]
    pub fn bend_cost(&self, from: u32, to: u32, offset: Vec3A) -> f32 {
        self.bends.iter().map(|bend| bend.cost(from, to, offset)).fold(0.0, larger)
    }

    pub fn merge_points(&mut self, from: u32, to: u32) {
        let offset = self.offset(from, to);
        self.bends.iter_mut().for_each(|bend| bend.merge(from, to, offset));
        let shape = self.shapes[from as usize].moved(offset);
        self.shapes[to as usize] += &shape;
    }

    /// Moves a wedge of one of the patch's layers by an offset, into `to`, which may be itself.
    pub fn merge_wedges(&mut self, layer: usize, from: u32, offset: Vec3A, to: u32) {
        for attribute in self.attributes.iter_mut().filter(|it| it.kind.layer() == layer) {
            let change = attribute.change(from, to);
            let fields = std::mem::take(&mut attribute.fields[from as usize]);
            attribute.fields[to as usize] += &fields.moved(offset, change);
        }
    }
}

/// For each point, whether it surely lies on no border, seam or blade. Most of a scan's do not, and
/// this is quicker to find than each edge's twin.
fn plain_points(patch: &Patch, fans: &Fans, faces: &[(Vec3A, f32)]) -> Vec<bool> {
    let mut plain: Vec<bool> =
        fans.borders(patch).into_iter().map(|is_border| !is_border).collect();
    // Of each point's first corner.
    let first_face = |&first: &u32| faces.get(first as usize / 3).map_or(Vec3A::ZERO, |it| it.0);
    let normals: Vec<Vec3A> = fans.first.iter().map(first_face).collect();
    for (points, (normal, _)) in patch.triangles().iter().zip(faces) {
        // Two faces within half a blade's angle of a third form no blade.
        for &point in points {
            plain[point as usize] &= normal.dot(normals[point as usize]) > -BLADE_COSINE;
        }
    }
    let mut find_seams = |of_corner: &dyn Fn(usize) -> u32| {
        for (corner, &point) in patch.corners.iter().enumerate() {
            let first = fans.first[point as usize] as usize;
            plain[point as usize] &= of_corner(corner) == of_corner(first);
        }
    };
    if patch.materials.iter().any(|&material| material != patch.materials[0]) {
        find_seams(&|corner| patch.materials[corner / 3]);
    }
    for layer in patch.layers.iter().filter(|layer| layer.has_seams) {
        find_seams(&|corner| layer.wedges[corner]);
    }
    plain
}
