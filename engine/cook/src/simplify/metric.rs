//! What moving a point costs, as a squared distance: the change to shape, shading and UVs.

use glam::{DVec3, DVec4};
use sastrugi_geometry::vertex::{self, VertexFormat};

use super::patch::{CHART, Fans, Layer, Patch, SHADING, next};
use super::quadric::{Field, Place, Quadric};

/// A change of 1 in a normal, over a square, counts as this share of the square's side.
pub(super) const NORMAL_WEIGHT: f64 = 0.5;
/// The same for a colour.
const COLOR_WEIGHT: f64 = 1.5;
/// One of a UV set's gradients counts as no flatter than this share of both, in squares.
const LEAST_STEEPNESS: f64 = 1e-3;
/// How firmly an open border keeps its course, per squared length, where a face weighs its area.
const BORDER_WEIGHT: f64 = 4.0;
/// The same for the border of a material, a colour or a UV chart.
const SEAM_WEIGHT: f64 = 0.5;
/// The same for a crease.
const CREASE_WEIGHT: f64 = 0.25;
/// Faces whose normals have a smaller dot product form a blade's edge, which counts as a border.
const BLADE_COSINE: f64 = -0.5;

/// Colours have the wedges of the layer [`SHADING`], and costs apart from its normals'.
pub(super) const COLOR: usize = 2;

/// The patch's layer that holds the wedges of [`SHADING`], [`CHART`] or [`COLOR`].
pub(super) fn wedge_layer(layer: usize) -> usize {
    if layer == COLOR { SHADING } else { layer }
}

/// Calls a method that is generic in the number of channels, so that its loops unroll.
macro_rules! by_channels {
    ($attributes:ident.$method:ident($($argument:expr),*)) => {
        match $attributes.channels {
            2 => $attributes.$method::<2>($($argument),*),
            3 => $attributes.$method::<3>($($argument),*),
            4 => $attributes.$method::<4>($($argument),*),
            6 => $attributes.$method::<6>($($argument),*),
            8 => $attributes.$method::<8>($($argument),*),
            other => unreachable!("no layer has {other} channels"),
        }
    };
}

/// One layer's values and fields, with a run of channels for each wedge.
#[derive(Default)]
struct Attributes {
    channels: usize,
    values: Vec<f64>,
    fields: Vec<Field>,
    /// One for each wedge. Its weight is the wedge's area.
    quadrics: Vec<Quadric>,
}

impl Attributes {
    fn new(patch: &Patch, layer: usize) -> Self {
        let (format, source) = (patch.format, &patch.layers[wedge_layer(layer)]);
        if (layer == SHADING && !format.normals) || (layer == COLOR && !format.colors) {
            return Self::default();
        }
        let wedges = source.wedge_count();
        let mut values = Vec::with_capacity(3 * wedges);
        for words in (0..wedges as u32).map(|wedge| source.wedge(wedge)) {
            if layer == CHART {
                values.extend(words.iter().map(|&word| f64::from(f32::from_bits(word))));
            } else if layer == SHADING {
                let normal = vertex::unpack_direction(words[0]).as_dvec3();
                values.extend((normal * NORMAL_WEIGHT).to_array());
            } else {
                let color = vertex::unpack_color(&words[format.color() - VertexFormat::NORMAL..]);
                values.extend((color.as_dvec4() * COLOR_WEIGHT).to_array());
            }
        }
        Self {
            channels: values.len() / wedges.max(1),
            fields: vec![Field::default(); values.len()],
            quadrics: vec![Quadric::default(); wedges],
            values,
        }
    }

    fn values(&self, wedge: u32) -> &[f64] {
        &self.values[wedge as usize * self.channels..][..self.channels]
    }

    fn add_triangle<const N: usize>(
        &mut self,
        layer: usize,
        [a, b, c]: [DVec3; 3],
        wedges: &[u32],
        area: f64,
    ) {
        let (u, v) = (b - a, c - a);
        // Damping keeps a sliver from predicting wild normals a short way off.
        let damping = (u.dot(u) + v.dot(v)) * if layer == SHADING { 1e-3 } else { 1e-12 };
        let (uu, uv, vv) = (u.dot(u) + damping, u.dot(v), v.dot(v) + damping);
        let inverse = 1.0 / (uu * vv - uv * uv).max(f64::MIN_POSITIVE);
        let (to_b, to_c) = ((u * vv - v * uv) * inverse, (v * uu - u * uv) * inverse);
        let rows = self.values.as_chunks::<N>().0;
        let values =
            [&rows[wedges[0] as usize], &rows[wedges[1] as usize], &rows[wedges[2] as usize]];
        let mut functions = [DVec4::ZERO; N];
        for (channel, function) in functions.iter_mut().enumerate() {
            let [at_a, at_b, at_c] = [values[0][channel], values[1][channel], values[2][channel]];
            let gradient = to_b * (at_b - at_a) + to_c * (at_c - at_a);
            *function = gradient.extend(at_a - gradient.dot(a));
        }
        let mut quadric = Quadric::default();
        let mut fields = [Field::default(); N];
        for channel in 0..N {
            let mut weight = area;
            if layer == CHART {
                // Dividing by its gradient turns a difference of U or V into a distance.
                let [own, other] =
                    [channel, channel ^ 1].map(|it| functions[it].truncate().length_squared());
                let steepness = own + LEAST_STEEPNESS * other;
                weight = if steepness > 1e-30 { area / steepness } else { 0.0 };
            }
            quadric += &Quadric::new(functions[channel], weight);
            fields[channel] = Field::new(functions[channel], weight);
        }
        quadric.weight = area;
        for &wedge in wedges {
            self.add(wedge, &quadric, &fields);
        }
    }

    #[inline(always)]
    fn add<const N: usize>(&mut self, wedge: u32, quadric: &Quadric, fields: &[Field; N]) {
        self.quadrics[wedge as usize] += quadric;
        let own = &mut self.fields.as_chunks_mut::<N>().0[wedge as usize];
        (0..N).for_each(|channel| own[channel] += &fields[channel]);
    }

    fn merge<const N: usize>(&mut self, from: u32, to: u32) {
        let quadric = self.quadrics[from as usize];
        let fields = self.fields.as_chunks::<N>().0[from as usize];
        self.add(to, &quadric, &fields);
    }

    /// The squared differences, summed over the wedge's area, if it had `values_of`'s values.
    #[inline(always)]
    fn sum_at<const N: usize>(&self, wedge: u32, place: &Place, values_of: u32) -> f64 {
        let fields = &self.fields.as_chunks::<N>().0[wedge as usize];
        let values = &self.values.as_chunks::<N>().0[values_of as usize];
        let add = |sum, channel: usize| sum + fields[channel].sum_at(place, values[channel]);
        (0..N).fold(self.quadrics[wedge as usize].sum_at(place), add)
    }
}

pub(super) struct Metric {
    places: Vec<Place>,
    shapes: Vec<Quadric>,
    layers: [Attributes; 3],
}

impl Metric {
    pub fn new(patch: &Patch, fans: &Fans) -> Self {
        let mut metric = Self {
            places: patch.positions.iter().map(|p| Place::new(p.as_dvec3())).collect(),
            shapes: vec![Quadric::default(); patch.positions.len()],
            layers: [SHADING, CHART, COLOR].map(|layer| Attributes::new(patch, layer)),
        };
        let mut faces = Vec::with_capacity(patch.triangle_count());
        for (triangle, points) in patch.triangles().iter().enumerate() {
            let [a, b, c] = patch.triangle(triangle);
            let (a, b, c) = (a.as_dvec3(), b.as_dvec3(), c.as_dvec3());
            let (normal, length) = (b - a).cross(c - a).normalize_and_length();
            let area = length / 2.0;
            faces.push((if area > 0.0 { normal } else { DVec3::ZERO }, area));
            if area == 0.0 {
                continue;
            }
            let plane = Quadric::plane(normal, a, area);
            points.iter().for_each(|&point| metric.shapes[point as usize] += &plane);
            for (index, layer) in metric.layers.iter_mut().enumerate().filter(|l| l.1.channels > 0)
            {
                let wedges = &patch.layers[wedge_layer(index)].wedges[3 * triangle..][..3];
                by_channels!(layer.add_triangle(index, [a, b, c], wedges, area));
            }
        }
        let plain = plain_points(patch, fans, &faces);
        for (corner, &point) in patch.corners.iter().enumerate() {
            if !(plain[point as usize] && plain[patch.corners[next(corner)] as usize]) {
                metric.add_edge(patch, fans, &faces, corner);
            }
        }
        metric
    }

    /// Holds a border, seam or blade in place with a plane that stands upright on its face.
    fn add_edge(&mut self, patch: &Patch, fans: &Fans, faces: &[(DVec3, f64)], corner: usize) {
        let (normal, area) = faces[corner / 3];
        let (per_length, per_area) = match fans.twin(patch, corner) {
            None => (BORDER_WEIGHT, 0.0),
            Some(twin) => {
                let is_blade = normal.dot(faces[twin / 3].0) < BLADE_COSINE;
                (self.seam_weight(patch, corner, twin), if is_blade { 2.0 } else { 0.0 })
            }
        };
        if per_length + per_area > 0.0 && area > 0.0 {
            let [from, to] = [corner, next(corner)].map(|end| patch.position(end).as_dvec3());
            let weight = per_length * from.distance_squared(to) + per_area * area;
            let plane = Quadric::plane((to - from).cross(normal).normalize(), from, weight);
            self.shapes[patch.corners[corner] as usize] += &plane;
            self.shapes[patch.corners[next(corner)] as usize] += &plane;
        }
    }

    /// By how much the two sides of an edge differ.
    fn seam_weight(&self, patch: &Patch, corner: usize, twin: usize) -> f64 {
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
            CREASE_WEIGHT * self.difference(SHADING, a, b).min(1.0)
                + SEAM_WEIGHT * self.difference(COLOR, a, b).min(1.0)
        })
    }

    /// The squared, weighted difference between two wedges' normals and colours.
    pub fn shading_difference(&self, a: u32, b: u32) -> f64 {
        self.difference(SHADING, a, b) + self.difference(COLOR, a, b)
    }

    /// The same for one layer.
    pub fn difference(&self, layer: usize, a: u32, b: u32) -> f64 {
        let [a, b] = [a, b].map(|wedge| self.layers[layer].values(wedge));
        a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
    }

    /// The mean squared distance from the point `to` to the planes of the point `from`.
    #[inline]
    pub fn shape_cost(&self, from: u32, to: u32) -> f64 {
        let shape = &self.shapes[from as usize];
        shape.sum_at(&self.places[to as usize]).max(0.0) / shape.weight.max(1e-9)
    }

    /// The cost of moving a wedge to the point `to`, where it takes the values of `values_of`.
    #[inline(always)]
    pub fn wedge_cost(&self, layer: usize, wedge: u32, to: u32, values_of: u32) -> f64 {
        let attributes = &self.layers[layer];
        let sum =
            by_channels!(attributes.sum_at(wedge, &self.places[to as usize], values_of)).max(0.0);
        let area = attributes.quadrics[wedge as usize].weight;
        // No change shows farther than the wedge reaches.
        match layer {
            SHADING => sum.min(area / 4.0),
            CHART => (sum / area.max(1e-9)).min(area / 4.0),
            _ => sum.min(area),
        }
    }

    pub fn has(&self, layer: usize) -> bool {
        self.layers[layer].channels > 0
    }

    pub fn wedge_area(&self, layer: usize, wedge: u32) -> f64 {
        self.layers[layer].quadrics[wedge as usize].weight
    }

    pub fn merge_points(&mut self, from: u32, to: u32) {
        let shape = self.shapes[from as usize];
        self.shapes[to as usize] += &shape;
    }

    /// `layer` is one of the patch's.
    pub fn merge_wedges(&mut self, layer: usize, from: u32, to: u32) {
        for (index, attributes) in self.layers.iter_mut().enumerate() {
            if wedge_layer(index) == layer && attributes.channels > 0 {
                by_channels!(attributes.merge(from, to));
            }
        }
    }
}

/// For each point, whether it surely lies on no border, seam or blade. Most of a scan's do not, and
/// this is quicker to find than each edge's twin.
fn plain_points(patch: &Patch, fans: &Fans, faces: &[(DVec3, f64)]) -> Vec<bool> {
    let mut plain: Vec<bool> =
        fans.borders(patch).into_iter().map(|is_border| !is_border).collect();
    for (corner, &point) in patch.corners.iter().enumerate() {
        let first = fans.first[point as usize] as usize;
        let agree = |layer: &Layer| layer.wedges.get(corner) == layer.wedges.get(first);
        // Two faces within half a blade's angle of a third form no blade.
        plain[point as usize] &= faces[corner / 3].0.dot(faces[first / 3].0) > -BLADE_COSINE
            && patch.materials[corner / 3] == patch.materials[first / 3]
            && patch.layers.iter().all(agree);
    }
    plain
}
