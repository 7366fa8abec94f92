//! What moving a point costs, as a squared distance: the change to shape, shading and UVs.

use glam::{DVec3, DVec4};
use sastrugi_geometry::MAX_UV_SETS;
use sastrugi_geometry::vertex::{self, VertexFormat};

use super::patch::{CHART, Fans, Patch, SHADING, next};
use super::quadric::{Field, Place, Quadric};

/// A change of 1 in a normal, over a square, counts as this share of the square's side.
pub(super) const NORMAL_WEIGHT: f64 = 0.5;
/// The same for a colour.
const COLOR_WEIGHT: f64 = 0.5;
/// The share of the distance that a texture slides which counts.
const SLIDE_WEIGHT: f64 = 0.5;
/// How firmly an open border keeps its course, per squared length, where a face weighs its area.
const BORDER_WEIGHT: f64 = 4.0;
/// The same for the border of a material or a UV chart.
const SEAM_WEIGHT: f64 = 0.25;
/// Faces whose normals have a smaller dot product form a blade's edge, which counts as a border.
const BLADE_COSINE: f64 = -0.5;
const MAX_CHANNELS: usize = 2 * MAX_UV_SETS;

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
        let (format, wedges) = (patch.format, patch.layers[layer].wedge_count());
        let mut values = Vec::new();
        for words in (0..wedges as u32).map(|wedge| patch.layers[layer].wedge(wedge)) {
            if layer == CHART {
                values.extend(words.iter().map(|&word| f64::from(f32::from_bits(word))));
                continue;
            }
            if format.normals {
                let normal = vertex::unpack_direction(words[0]).as_dvec3();
                values.extend((normal * NORMAL_WEIGHT).to_array());
            }
            if format.colors {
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

    fn add_triangle(&mut self, layer: usize, [a, b, c]: [DVec3; 3], wedges: &[u32], area: f64) {
        let (u, v) = (b - a, c - a);
        // Damping keeps a sliver from predicting wild normals a short way off.
        let damping = (u.dot(u) + v.dot(v)) * if layer == SHADING { 1e-3 } else { 1e-12 };
        let (uu, uv, vv) = (u.dot(u) + damping, u.dot(v), v.dot(v) + damping);
        let inverse = 1.0 / (uu * vv - uv * uv).max(f64::MIN_POSITIVE);
        let (to_b, to_c) = ((u * vv - v * uv) * inverse, (v * uu - u * uv) * inverse);
        let values = [0, 1, 2].map(|corner| self.values(wedges[corner]));
        let mut functions = [DVec4::ZERO; MAX_CHANNELS];
        for (channel, function) in functions[..self.channels].iter_mut().enumerate() {
            let [at_a, at_b, at_c] = values.map(|values| values[channel]);
            let gradient = to_b * (at_b - at_a) + to_c * (at_c - at_a);
            *function = gradient.extend(at_a - gradient.dot(a));
        }
        let mut quadric = Quadric::default();
        let mut fields = [Field::default(); MAX_CHANNELS];
        for channel in 0..self.channels {
            let mut weight = area;
            if layer == CHART {
                // Dividing by the set's gradient turns a difference of UVs into a distance.
                let set = &functions[channel & !1..][..2];
                let steepness: f64 = set.iter().map(|f| f.truncate().length_squared()).sum();
                let share = 2.0 * SLIDE_WEIGHT * SLIDE_WEIGHT / steepness;
                weight = if steepness > 1e-30 { area * share } else { 0.0 };
            }
            quadric += &Quadric::new(functions[channel], weight);
            fields[channel] = Field::new(functions[channel], weight);
        }
        quadric.weight = area;
        for &wedge in wedges {
            self.add(wedge, &quadric, &fields);
        }
    }

    fn add(&mut self, wedge: u32, quadric: &Quadric, fields: &[Field]) {
        self.quadrics[wedge as usize] += quadric;
        let own = &mut self.fields[wedge as usize * self.channels..][..self.channels];
        own.iter_mut().zip(fields).for_each(|(own, field)| *own += field);
    }

    /// The squared differences, summed over the wedge's area, if it had `values_of`'s values.
    fn sum_at(&self, wedge: u32, place: &Place, values_of: u32) -> f64 {
        let fields = &self.fields[wedge as usize * self.channels..][..self.channels];
        let terms = fields.iter().zip(self.values(values_of)).map(|(f, &v)| f.sum_at(place, v));
        self.quadrics[wedge as usize].sum_at(place) + terms.sum::<f64>()
    }
}

pub(super) struct Metric {
    places: Vec<Place>,
    shapes: Vec<Quadric>,
    layers: [Attributes; 2],
}

impl Metric {
    pub fn new(patch: &Patch, fans: &Fans) -> Self {
        let mut metric = Self {
            places: patch.positions.iter().map(|p| Place::new(p.as_dvec3())).collect(),
            shapes: vec![Quadric::default(); patch.positions.len()],
            layers: [SHADING, CHART].map(|layer| Attributes::new(patch, layer)),
        };
        let mut faces = Vec::with_capacity(patch.triangle_count());
        for (triangle, points) in patch.triangles().iter().enumerate() {
            let [a, b, c] = patch.triangle(triangle).map(|position| position.as_dvec3());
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
                let wedges = &patch.layers[index].wedges[3 * triangle..][..3];
                layer.add_triangle(index, [a, b, c], wedges, area);
            }
        }
        for corner in 0..patch.corners.len() {
            metric.add_edge(patch, fans, &faces, corner);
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
                (SEAM_WEIGHT * self.contrast(patch, corner, twin), if is_blade { 2.0 } else { 0.0 })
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

    /// How much the two sides of an edge differ, from 0 to 1.
    fn contrast(&self, patch: &Patch, corner: usize, twin: usize) -> f64 {
        let seam = |layer: usize| {
            let wedges = &patch.layers[layer].wedges;
            let ends = [(corner, next(twin)), (next(corner), twin)];
            let mut pairs = ends.into_iter().filter_map(|(a, b)| wedges.get(a).zip(wedges.get(b)));
            pairs.find(|(a, b)| a != b)
        };
        if patch.materials[corner / 3] != patch.materials[twin / 3] || seam(CHART).is_some() {
            return 1.0;
        }
        seam(SHADING).map_or(0.0, |(&a, &b)| self.shading_difference(a, b).min(1.0))
    }

    /// The squared, weighted difference between two wedges' normals and colours.
    pub fn shading_difference(&self, a: u32, b: u32) -> f64 {
        let [a, b] = [a, b].map(|wedge| self.layers[SHADING].values(wedge));
        a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
    }

    /// The mean squared distance from the point `to` to the planes of the point `from`.
    #[inline]
    pub fn shape_cost(&self, from: u32, to: u32) -> f64 {
        let shape = &self.shapes[from as usize];
        shape.sum_at(&self.places[to as usize]).max(0.0) / shape.weight.max(1e-9)
    }

    /// The cost of moving a wedge to the point `to`, where it takes the values of `values_of`.
    #[inline]
    pub fn wedge_cost(&self, layer: usize, wedge: u32, to: u32, values_of: u32) -> f64 {
        let attributes = &self.layers[layer];
        let sum = attributes.sum_at(wedge, &self.places[to as usize], values_of).max(0.0);
        let area = attributes.quadrics[wedge as usize].weight;
        // No change shows farther than the wedge reaches.
        (if layer == CHART { sum / area.max(1e-9) } else { sum }).min(area / 4.0)
    }

    pub fn wedge_area(&self, layer: usize, wedge: u32) -> f64 {
        self.layers[layer].quadrics[wedge as usize].weight
    }

    pub fn merge_points(&mut self, from: u32, to: u32) {
        let shape = self.shapes[from as usize];
        self.shapes[to as usize] += &shape;
    }

    pub fn merge_wedges(&mut self, layer: usize, from: u32, to: u32) {
        let attributes = &mut self.layers[layer];
        let mut fields = [Field::default(); MAX_CHANNELS];
        let channels = attributes.channels;
        fields[..channels]
            .copy_from_slice(&attributes.fields[from as usize * channels..][..channels]);
        let quadric = attributes.quadrics[from as usize];
        attributes.add(to, &quadric, &fields);
    }
}
