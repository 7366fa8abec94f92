//! Keeps a surface on its own side of the layers next to it.
//!
//! Every level passes beyond its *guards*: places on the source that have such a layer. The layer
//! does the same from its side, so the two never cross, whichever levels of them are drawn.

use glam::Vec3;

use super::metric::smaller;
use super::nearest::Sample;
use super::patch::{Fans, Patch};
use crate::source::{Clearance, Guard};

/// The share of a gap that a level may use up.
pub(super) const SLACK: f32 = 0.25;
/// A triangle could cut the source between its guards. So it backs off by this share of the farthest
/// that they lie from it.
const MARGIN: f32 = 0.2;
/// The mean distance to the guards counts this many times as error. It all goes one way, and makes a
/// label grow, and most of the source lies farther off than its guards.
const OFFSET_ERRORS: f32 = 6.0;
/// A point backs off by at most this many times the dearest collapse, and the error that it adds is no
/// larger.
const REACH: f32 = 4.0;
/// Nor does a crossing count for more than this many: one guard says little about a wide wall.
const WIDEST_CROSSING: f32 = 8.0;
/// Layers hold back no level of a mesh that is fewer pixels long.
const MESH_PIXELS: f32 = 12.0;
const ROUNDS: usize = 6;

/// A guard, and the place on a triangle that must stay beyond it.
struct Limit {
    sample: Sample,
    clearance: Clearance,
    /// The triangle's normal, on the side that is away from the layer.
    away: Vec3,
}

impl Limit {
    fn new(patch: &Patch, sample: Sample, clearance: Clearance) -> Self {
        let [a, b, c] = patch.triangle(sample.triangle);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let facing = normal.dot(clearance.away);
        let away = if facing.abs() > 0.5 { normal * facing.signum() } else { clearance.away };
        Self { sample, clearance, away }
    }

    /// How far the place lies from the guard, away from the layer.
    fn offset(&self, patch: &Patch) -> f32 {
        let Sample { position, triangle, nearest, .. } = self.sample;
        let ([a, b, c], weights) = (patch.triangle(triangle), nearest.weights);
        let height = |corner: Vec3| (corner - position).dot(self.away);
        weights.dot(Vec3::new(height(a), height(b), height(c)))
    }
}

/// How a patch has backed off.
#[derive(Default)]
pub(super) struct BackedOff {
    /// The error that the distance counts as.
    pub error: f32,
    /// Points near the guards that it still misses, because points that are held kept it back.
    pub crossed: Vec<u32>,
    /// About how wide the largest spot is that shows the wrong layer there.
    pub crossed_width: f32,
    /// Those that the next level needs, each with a corner near it, by triangle.
    pub guards: Vec<(u32, Guard)>,
}

/// Moves points until the patch lies beyond its guards. `cost` is the error of its dearest collapse,
/// and `length` that of the mesh.
pub(super) fn back_off(
    patch: &mut Patch,
    fans: &Fans,
    heirs: &[u32],
    is_held: impl Fn(usize) -> bool,
    cost: f32,
    length: f32,
) -> BackedOff {
    let limit = |&(point, Guard { position, clearance }): &(u32, Guard)| {
        let sample = Sample::near(patch, fans, position, point, heirs[point as usize]);
        sample.is_found().then(|| Limit::new(patch, sample, clearance))
    };
    let limits: Vec<Limit> = patch.guards.iter().filter_map(limit).collect();
    if limits.is_empty() {
        return BackedOff::default();
    }
    let mut farthest = vec![0.0f32; patch.triangle_count()];
    for limit in &limits {
        let farthest = &mut farthest[limit.sample.triangle];
        *farthest = farthest.max(limit.offset(patch).abs());
    }
    let (unmoved, reach) = (patch.positions.clone(), REACH * cost.max(1.0));
    for _ in 0..ROUNDS {
        let mut has_moved = false;
        for limit in &limits {
            let (Clearance { gap, opposite_gap, .. }, triangle) =
                (limit.clearance, limit.sample.triangle);
            let wanted = smaller(MARGIN * farthest[triangle] - SLACK * gap, SLACK * opposite_gap);
            let miss = wanted - limit.offset(patch);
            // Less than half a step would be rounded away.
            if miss <= 0.5 {
                continue;
            }
            let points = patch.triangles()[triangle].map(|point| point as usize);
            let is_free = points.map(|point| f32::from(!patch.locked[point] && !is_held(point)));
            let free = limit.sample.nearest.weights * Vec3::from(is_free);
            let steps = free * (miss + 0.5) / free.length_squared().max(0.1);
            for (point, step) in points.into_iter().zip(steps.to_array()) {
                let moved = patch.positions[point] + limit.away * step - unmoved[point];
                patch.positions[point] = unmoved[point] + moved.clamp_length_max(reach);
            }
            has_moved |= free != Vec3::ZERO;
        }
        if !has_moved {
            break;
        }
    }
    let result = review(patch, &limits);
    let most = length / MESH_PIXELS;
    let crossed_width = result.crossed_width.min(WIDEST_CROSSING * cost).min(most);
    BackedOff { error: result.error.min(reach).min(most), crossed_width, ..result }
}

fn review(patch: &Patch, limits: &[Limit]) -> BackedOff {
    let (mut result, mut sum) = (BackedOff::default(), 0.0);
    // Each quarter of a triangle passes on the guard that it comes nearest to missing.
    let mut tightest: Vec<Option<(f32, &Limit)>> = vec![None; 4 * patch.triangle_count()];
    for limit in limits {
        let (Sample { point, triangle, nearest, .. }, offset) = (limit.sample, limit.offset(patch));
        sum += offset;
        let room = offset + limit.clearance.gap.max(2.0);
        if room < 0.0 || offset > limit.clearance.opposite_gap.max(2.0) {
            result.crossed.push(point);
            result.crossed_width = result.crossed_width.max(patch.area(triangle).sqrt() / 4.0);
        }
        let is_middle = nearest.weights.max_element() < 0.5;
        let quarter = if is_middle { 3 } else { nearest.weights.max_position() };
        let kept = &mut tightest[4 * triangle + quarter];
        *kept = kept.filter(|kept| kept.0 <= room).or(Some((room, limit)));
    }
    let guard = |(_, limit): (f32, &Limit)| {
        let Limit { sample, clearance, .. } = *limit;
        let corner = 3 * sample.triangle + sample.nearest.weights.max_position();
        (corner as u32, Guard { position: sample.position + patch.origin, clearance })
    };
    result.guards = tightest.into_iter().flatten().map(guard).collect();
    BackedOff { error: OFFSET_ERRORS * sum / limits.len() as f32, ..result }
}
