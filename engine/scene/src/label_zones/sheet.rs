//! Tells the models that can be labels, and picks the points from which to look for what they lie on.

use std::collections::HashMap;

use glam::DVec3;
use sastrugi_geometry::CookedModel;

const MAX_TRIANGLES: u64 = 1 << 14;
const PROBES: usize = 32;
/// Its kind is told from a level whose error is this share of its length, which is quick to decode.
const OUTLINE_ERROR: f64 = 1.0 / 32.0;
/// A plate is no thicker than this share of its length, and a label lies no farther from its ground.
pub(super) const REACH: f64 = 1.0 / 128.0;

/// A model that is an open surface or a thin plate.
#[derive(Debug)]
pub(super) struct Sheet {
    /// Points that are spread evenly over it, each with its triangle's two edges.
    pub probes: Vec<[DVec3; 3]>,
    pub area_of_a_probe: f64,
}

/// In the model's space. Damage is reported when the model is drawn.
fn triangles(model: &CookedModel, error: f64) -> Vec<[DVec3; 3]> {
    let mut found = Vec::new();
    // A label cannot be found on what a rig may move from under it.
    for placement in model.placements.iter().filter(|_| !model.deforms()) {
        let to_model = placement.model_from_mesh;
        let stretch = (to_model.matrix3.abs() * DVec3::ONE).max_element();
        let Some(mesh) = model.meshes.get(placement.mesh as usize) else { continue };
        let Ok(cut) = mesh.cut_at_error((error / stretch) as f32) else { continue };
        let corner =
            |at: u32| to_model.transform_point3(cut.origin + cut.positions[at as usize].as_dvec3());
        found.extend(cut.triangles.iter().map(|it| it.map(corner)));
    }
    found
}

fn area(&[a, b, c]: &[DVec3; 3]) -> f64 {
    (b - a).cross(c - a).length() / 2.0
}

/// A disc's border is 3.5 times the root of its area, and that of a box without a floor 1.8 times.
fn is_sheet(triangles: &[[DVec3; 3]], length: f64) -> bool {
    let mut edges = HashMap::new();
    for (from, to) in triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
        let ends = [from, to].map(|end| end.to_array().map(f64::to_bits));
        // An edge that two triangles share cancels.
        let key = [ends[0].min(ends[1]), ends[0].max(ends[1])];
        if edges.remove(&key).is_none() {
            edges.insert(key, from.distance(to));
        }
    }
    let (border, area) = (edges.values().sum::<f64>(), triangles.iter().map(area).sum::<f64>());
    let Some(&[apex, ..]) = triangles.first() else { return false };
    let cone = |&[a, b, c]: &[DVec3; 3]| (a - apex).dot((b - apex).cross(c - apex)) / 6.0;
    let volume = triangles.iter().map(cone).sum::<f64>().abs();
    border * border >= 4.0 * area || 2.0 * volume <= REACH * length * area
}

impl Sheet {
    pub fn of(model: &CookedModel) -> Option<Self> {
        let length = (model.bounds.max - model.bounds.min).max_element();
        let sways = model.meshes.iter().any(|mesh| mesh.wind.is_some());
        let is_light = model.triangle_count() <= MAX_TRIANGLES && !sways;
        if !(is_light && is_sheet(&triangles(model, OUTLINE_ERROR * length), length)) {
            return None;
        }
        let source = triangles(model, 0.0);
        let step = source.iter().map(area).sum::<f64>() / PROBES as f64;
        let (mut probes, mut passed) = (Vec::new(), 0.0);
        for triangle @ &[a, b, c] in &source {
            passed += area(triangle);
            while probes.len() < PROBES && (probes.len() as f64 + 0.5) * step < passed {
                // The R2 sequence, folded into the triangle.
                let [u, v] =
                    [0.754_877_7, 0.569_840_3].map(|it| (0.3 + it * probes.len() as f64).fract());
                let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
                probes.push([a + (b - a) * u + (c - a) * v, b - a, c - a]);
            }
        }
        (probes.len() == PROBES).then_some(Self { probes, area_of_a_probe: step })
    }
}
