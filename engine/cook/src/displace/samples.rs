//! The places on a face at which the error is measured: a grid that holds every texel's centre.

use glam::{DAffine2, DMat2, DVec2, DVec3, I64Vec2};

use super::face::Face;

/// Where texels are stretched further than this, they make no useful grid.
const MAX_STRETCH: f64 = 32.0;

/// Samples lie at whole numbers.
#[derive(Default)]
pub(super) struct Samples {
    corners: [DVec2; 3],
    /// Gives the weights of the second and third corner.
    weights_from_grid: DAffine2,
}

impl Samples {
    pub fn new(face: &Face, max_error: f64) -> Self {
        let Some(rule) = face.rule else { return Self::default() };
        if !face.has_area() {
            return Self { corners: face.texels, ..Self::default() };
        }
        let span = |[a, b, c]: [DVec2; 3]| DMat2::from_cols(b - a, c - a);
        let texel_from_flat = span(face.texels) * span(face.flat).inverse();
        let density = texel_from_flat.x_axis.length().hypot(texel_from_flat.y_axis.length());
        let stretch = density * density / texel_from_flat.determinant().abs();

        // Between texel centres a surface still twists, curves and fades towards seams.
        let fade = if face.gives_way { rule.blend / 4.0 } else { f64::INFINITY };
        let finest = (face.longest_edge() / 16.0).min(fade);
        let step = |texel: f64| (texel / 4.0).min(finest).max(2.0 * max_error);
        let corners = if stretch < MAX_STRETCH {
            let flat_from_texel = texel_from_flat.inverse();
            let texel = flat_from_texel.x_axis.length().max(flat_from_texel.y_axis.length());
            let parts = (texel / step(texel)).log2().ceil().max(0.0).exp2();
            face.texels.map(|corner| (corner - face.texels[0].round()) * parts)
        } else {
            face.flat.map(|corner| corner / step(density.recip()).min(0.5 / density))
        };
        let weights_from_grid =
            DAffine2::from_mat2_translation(span(corners), corners[0]).inverse();
        Self { corners, weights_from_grid }
    }

    /// About how many there are, those of the edges included.
    pub fn count(&self) -> f64 {
        area(self.corners) + (0..3).map(|edge| 4.0 * self.length(edge)).sum::<f64>()
    }

    /// An edge's length in steps.
    pub fn length(&self, edge: usize) -> f64 {
        self.corners[edge].distance(self.corners[(edge + 1) % 3])
    }

    pub fn place(&self, weights: DVec3) -> DVec2 {
        self.corners[0] * weights.x + self.corners[1] * weights.y + self.corners[2] * weights.z
    }

    #[inline]
    pub fn weights(&self, sample: I64Vec2) -> DVec3 {
        let DVec2 { x, y } = self.weights_from_grid.transform_point2(sample.as_dvec2());
        DVec3::new(1.0 - x - y, x, y)
    }
}

pub(super) fn area([a, b, c]: [DVec2; 3]) -> f64 {
    (b - a).perp_dot(c - a).abs() / 2.0
}

/// Visits every `stride`th sample that lies in both a triangle and a window.
#[inline]
pub(super) fn scan(
    mut corners: [DVec2; 3],
    [min, max]: [I64Vec2; 2],
    stride: usize,
    mut visit: impl FnMut(I64Vec2),
) {
    // Samples often lie right on an edge, and then count for both of its triangles.
    const SLACK: f64 = 1e-7;
    corners.sort_by(|a, b| a.y.total_cmp(&b.y));
    let [top, middle, bottom] = corners;
    let range = |low: f64, high: f64, axis: usize| {
        let (low, high) = ((low - SLACK).ceil() as i64, (high + SLACK).floor() as i64);
        (low.max(min[axis])..high.min(max[axis]).saturating_add(1)).step_by(stride)
    };
    for row in range(top.y, bottom.y, 1) {
        let y = (row as f64).clamp(top.y, bottom.y);
        let (mut left, mut right) = (f64::INFINITY, f64::NEG_INFINITY);
        for (from, to) in [(top, middle), (middle, bottom), (top, bottom)] {
            if from.y <= y && y <= to.y && from.y < to.y {
                let x = from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y);
                (left, right) = (left.min(x), right.max(x));
            }
        }
        range(left, right, 0).for_each(|column| visit(I64Vec2::new(column, row)));
    }
}
