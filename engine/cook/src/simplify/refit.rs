//! Adjusts the points that remain to stand for those that went.
//!
//! Collapses alone cut every bulge and keep a random few of the normals. Moving each point and its
//! normal by the mean of what is missed around it keeps the volume and filters the shading.

use glam::{Mat3, Vec3, Vec4};
use sastrugi_geometry::vertex::{self, VertexFormat};

use super::facing;
use super::metric::{Metric, NORMAL_WEIGHT};
use super::nearest::Sample;
use super::patch::{Fans, NONE, Patch, SHADING};

/// Normals that differ by more, about 30 degrees, form an edge at every distance.
const CREASE: f32 = 0.5;
/// A point's colour changes by at most so many errors over its triangles' width. More would tint the
/// wide faces beside a sharp edge.
const TINT_ERRORS: f32 = 0.5;

/// What the points stood for before any collapse.
pub(super) struct Before {
    /// The area of the triangles around each point.
    areas: Vec<f32>,
    /// Each point's shading wedge; [`NONE`] on a seam.
    wedges: Vec<u32>,
}

/// Each point's only shading wedge, or [`NONE`].
fn only_wedges(patch: &Patch) -> Vec<u32> {
    let mut only = vec![NONE; patch.positions.len()];
    let corners = || patch.corners.iter().zip(&patch.layers[SHADING].wedges);
    corners().for_each(|(&point, &wedge)| only[point as usize] = wedge);
    for (&point, &wedge) in corners() {
        if only[point as usize] != wedge {
            only[point as usize] = NONE;
        }
    }
    only
}

impl Before {
    pub fn new(patch: &Patch) -> Self {
        let mut areas = vec![0.0; patch.positions.len()];
        for (triangle, points) in patch.triangles().iter().enumerate() {
            let area = patch.area(triangle);
            points.iter().for_each(|&point| areas[point as usize] += area);
        }
        Self { areas, wedges: only_wedges(patch) }
    }

    /// For each point, the mean of `miss` over its own area and that of the removed points near it.
    fn mean_misses(
        &self,
        patch: &Patch,
        removed: &[Sample],
        miss: impl Fn(&Sample) -> Option<Vec4>,
    ) -> Vec<Vec4> {
        let mut sums: Vec<(Vec4, f32)> =
            self.areas.iter().map(|&area| (Vec4::ZERO, area)).collect();
        for sample in removed {
            let Some(miss) = miss(sample) else { continue };
            let weights = sample.nearest.weights * self.areas[sample.point as usize];
            for (corner, weight) in
                patch.triangles()[sample.triangle].iter().zip(weights.to_array())
            {
                let (sum, total) = &mut sums[*corner as usize];
                (*sum, *total) = (*sum + miss * weight, *total + weight);
            }
        }
        sums.into_iter().map(|(sum, total)| sum / total.max(1e-9)).collect()
    }

    pub fn fit_positions(&self, patch: &mut Patch, removed: &[Sample], fixed: &[bool], reach: f32) {
        let misses = self.mean_misses(patch, removed, |sample| {
            let ([a, b, c], weights) = (patch.triangle(sample.triangle), sample.nearest.weights);
            Some((sample.position - (a * weights.x + b * weights.y + c * weights.z)).extend(0.0))
        });
        for (point, miss) in misses.into_iter().enumerate().filter(|&(point, _)| !fixed[point]) {
            patch.positions[point] += miss.truncate().clamp_length_max(reach);
        }
    }

    pub fn fit_shading(
        &self,
        patch: &mut Patch,
        removed: &[Sample],
        direction_bits: u32,
        error: f32,
    ) {
        if patch.format.normals {
            let unpack = |words: &[u32]| vertex::unpack_direction(words[0]).extend(0.0);
            self.fit_attribute(patch, removed, f32::INFINITY, unpack, |words, normal| {
                if normal.length_squared() > 0.01 {
                    words[0] = vertex::pack_direction(normal.truncate(), direction_bits);
                }
            });
        }
        if patch.format.colors {
            let first = patch.format.color() - VertexFormat::NORMAL;
            let unpack = |words: &[u32]| vertex::unpack_color(&words[first..]);
            self.fit_attribute(patch, removed, TINT_ERRORS * error, unpack, |words, color| {
                words[first..].copy_from_slice(&vertex::pack_color(color));
            });
        }
    }

    /// A point's change, times the width of its triangles, stays within `limit`.
    fn fit_attribute(
        &self,
        patch: &mut Patch,
        removed: &[Sample],
        limit: f32,
        unpack: impl Fn(&[u32]) -> Vec4,
        pack: impl Fn(&mut [u32], Vec4),
    ) {
        let layer = &patch.layers[SHADING];
        let values: Vec<Vec4> = layer.words.chunks(layer.range.len()).map(unpack).collect();
        let misses = self.mean_misses(patch, removed, |sample| {
            let own = values.get(self.wedges[sample.point as usize] as usize)?;
            let [a, b, c] = layer.wedges.as_chunks().0[sample.triangle];
            let (a, b, c) = (values[a as usize], values[b as usize], values[c as usize]);
            let Vec3 { x, y, z } = sample.nearest.weights;
            Some(*own - (a * x + b * y + c * z))
        });
        for (point, wedge) in only_wedges(patch).into_iter().enumerate() {
            if wedge != NONE && !patch.locked[point] && misses[point] != Vec4::ZERO {
                let miss =
                    misses[point].clamp_length_max(limit / self.areas[point].max(1.0).sqrt());
                pack(patch.layers[SHADING].wedge_mut(wedge), values[wedge as usize] + miss);
            }
        }
    }
}

/// Turns normals towards their faces where those have shrunk to about a pixel. A mean over both
/// sides of a limb can point anywhere, and would shade the side that is seen as if it faced away.
pub(super) fn follow_faces(patch: &mut Patch, error: f32, direction_bits: u32) {
    let mut faces = vec![Vec4::ZERO; patch.layers[SHADING].wedge_count()];
    let mut is_locked = vec![false; faces.len()];
    for (triangle, points) in patch.triangles().iter().enumerate() {
        let [a, b, c] = patch.triangle(triangle);
        let normal = (b - a).cross(c - a) / 2.0;
        for (&point, &wedge) in points.iter().zip(&patch.layers[SHADING].wedges[3 * triangle..]) {
            faces[wedge as usize] += normal.extend(normal.length());
            is_locked[wedge as usize] = patch.locked[point as usize];
        }
    }
    for (wedge, face) in
        (0..).zip(faces).filter(|&(w, face)| face.w > 0.0 && !is_locked[w as usize])
    {
        let pull = (6.0 * error * error / face.w).powi(2).min(4.0);
        if pull > 0.01 {
            let word = &mut patch.layers[SHADING].wedge_mut(wedge)[0];
            let normal =
                vertex::unpack_direction(*word) + face.truncate().normalize_or_zero() * pull;
            *word = vertex::pack_direction(normal, direction_bits);
        }
    }
}

/// Gives every corner its face's normal. A handful of faces that cover what the mesh covers
/// from every side also face about the ways that it does, which a handful of smooth normals cannot.
pub(super) fn facet(patch: &mut Patch, direction_bits: u32) {
    let mut words = Vec::new();
    for (corner, &wedge) in patch.layers[SHADING].wedges.iter().enumerate() {
        let [a, b, c] = patch.triangle(corner / 3);
        let old = patch.layers[SHADING].wedge(wedge);
        let normal = (b - a).cross(c - a).try_normalize();
        let normal = normal.unwrap_or_else(|| vertex::unpack_direction(old[0]));
        words.push(vertex::pack_direction(normal, direction_bits));
        words.extend(&old[1..]);
    }
    (patch.layers[SHADING].words, patch.layers[SHADING].has_seams) = (words, true);
    patch.layers[SHADING].wedges = (0..patch.corners.len() as u32).collect();
}

/// Turns the normals of a whole mesh until together they face as `wanted`.
pub(super) fn face_as(patch: &mut Patch, wanted: Mat3, direction_bits: u32) {
    let layer = &patch.layers[SHADING];
    let normals = layer.words.chunks(layer.range.len()).map(|it| vertex::unpack_direction(it[0]));
    let mut faces = Vec::from_iter(normals.map(|normal| (normal, 0.0)));
    for (corner, &wedge) in layer.wedges.iter().enumerate() {
        faces[wedge as usize].1 += patch.area(corner / 3);
    }
    facing::turn(&mut faces, wanted);
    for (wedge, (normal, _)) in (0..).zip(faces) {
        patch.layers[SHADING].wedge_mut(wedge)[0] = vertex::pack_direction(normal, direction_bits);
    }
}

/// Joins shading wedges at a point where the step between them is too small to see at this error,
/// so that a faceted mesh comes to share its vertices.
pub(super) fn smooth_creases(patch: &mut Patch, fans: &Fans, metric: &Metric, error: f32) {
    if !patch.layers[SHADING].has_seams {
        return;
    }
    let mut kept = Vec::new();
    for point in 0..patch.positions.len() as u32 {
        kept.clear();
        for corner in fans.around(point) {
            let layer = &patch.layers[SHADING];
            let wedge = layer.wedges[corner];
            if kept.contains(&wedge) {
                continue;
            }
            let tangent = |wedge| vertex::unpack_tangent(layer.wedge(wedge)[1]);
            let is_alike = |&other: &u32| {
                let visible = 4.0 * error * error / patch.area(corner / 3).max(1.0);
                let limit = visible.min((CREASE * NORMAL_WEIGHT).powi(2));
                metric.shading_difference(wedge, other) <= limit
                    && (!patch.format.tangents || tangent(wedge).dot(tangent(other)) > 1.85)
            };
            match kept.iter().copied().find(is_alike) {
                Some(other) => patch.layers[SHADING].wedges[corner] = other,
                None => kept.push(wedge),
            }
        }
    }
}
