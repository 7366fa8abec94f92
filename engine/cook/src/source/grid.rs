//! Chooses the grid that all of a mesh's levels share.

use glam::{DVec3, UVec3, Vec3};
use sastrugi_geometry::Mesh;
use sastrugi_geometry::cluster::{POSITION_BITS, is_grid_step};

use super::Clearance;
use crate::{CookError, CookOptions, spatial};

/// The largest coordinate.
pub(crate) const LAST_STEP: f32 = ((1 << POSITION_BITS) - 1) as f32;
/// Up to this many triangles, precision is worth more than file size.
pub(super) const SMALL_MESH: usize = 1 << 17;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    /// In the mesh's space, a whole number of steps from zero.
    pub origin: DVec3,
    pub step: f64,
    /// Bits kept of each half of a normal or tangent.
    pub direction_bits: u32,
}

impl Grid {
    pub fn choose(mesh: &Mesh, options: &CookOptions) -> Result<Self, CookError> {
        let refuse = |cause: String| Err(CookError::mesh(mesh, cause));
        let (min, max) = spatial::par_bounds(mesh.triangles.as_flattened(), |&vertex| {
            mesh.positions[vertex as usize]
        });
        let (min, max) = (min.as_dvec3(), max.as_dvec3());
        let size = if min == max { 1.0 } else { (max - min).max_element() };
        let own_edge = typical_edge(mesh).unwrap_or(size);
        let edge = options.max_edge.map_or(own_edge, |longest| own_edge.min(longest.into()));
        let is_small = mesh.triangles.len() <= SMALL_MESH;

        let finest = finest_step(size);
        let step = options.grid_step.unwrap_or(default_step(mesh, size, edge));
        if !is_grid_step(step) {
            return refuse(format!("its size, {size:e}, is out of range"));
        }
        let (room, length) = ((f64::from(LAST_STEP) - size / step - 2.0).floor(), size as f32);
        if room < 0.0 && min != max {
            return refuse(format!(
                "it is {length} long, more than the limit of 2^21 times `grid_step`, {step}"
            ));
        }
        if let Some(longest) = options.max_edge.filter(|&edge| f64::from(edge) < 4.0 * step) {
            let (least, cause) = match options.grid_step {
                Some(_) => (4.0 * step, "4 times `grid_step`".into()),
                None => (4.0 * finest, format!("4 grid steps of a mesh that is {length} long")),
            };
            let least = least as f32;
            return refuse(format!("`max_edge` is {longest}, below the limit of {least}: {cause}"));
        }
        if options.grid_step.is_none() && step > own_edge / 2.0 {
            return refuse(format!(
                "it is {length} long with typical edges of {}, but at that size the limit is {}; \
                 cut it into pieces that share no vertex",
                own_edge as f32,
                2.0 * step as f32
            ));
        }
        let lowest = (mesh.origin + min) / step;
        if lowest.abs().max_element() > (1u64 << 52) as f64 {
            return refuse("it lies too far from zero for its size".into());
        }
        let margin = (room / 2.0).min(size / step / 2.0).max(0.0).floor();
        let origin = (lowest.floor() - margin) * step;
        Ok(Self { origin, step, direction_bits: if is_small { 14 } else { 11 } })
    }

    /// Rounds a position that is relative to `mesh_origin`. Ties go up, whatever the grid's origin.
    pub fn round(&self, mesh_origin: DVec3, position: Vec3) -> UVec3 {
        let steps = (mesh_origin - self.origin + position.as_dvec3()) / self.step;
        (steps + 0.5).as_uvec3().min(UVec3::splat(LAST_STEP as u32))
    }

    /// The same, but a step farther from a layer if rounding would use up much of the gap to it.
    pub fn round_clear(&self, mesh_origin: DVec3, position: Vec3, clearance: Clearance) -> UVec3 {
        let rounded = self.round(mesh_origin, position);
        let moved =
            self.origin - mesh_origin + rounded.as_dvec3() * self.step - position.as_dvec3();
        let Clearance { away, gap, opposite_gap } = clearance;
        if moved.as_vec3().dot(away) >= -gap / 3.0 || f64::from(opposite_gap) < 3.0 * self.step {
            return rounded;
        }
        let step = (away / away.abs().max_element()).round().as_ivec3();
        rounded.saturating_add_signed(step).min(UVec3::splat(LAST_STEP as u32))
    }
}

/// For a mesh of this length, with this typical edge.
pub(super) fn default_step(mesh: &Mesh, size: f64, edge: f64) -> f64 {
    match mesh.triangles.len() {
        ..=SMALL_MESH => finest_step(size),
        _ => power_of_two_below((edge / 128.0).min(size / 65536.0)).max(finest_step(size)),
    }
}

/// For a mesh of this length. Coarse levels move vertices outwards a little, so this leaves room.
pub(super) fn finest_step(size: f64) -> f64 {
    2.0 * power_of_two_below(1.25 * size / f64::from(LAST_STEP))
}

fn power_of_two_below(value: f64) -> f64 {
    f64::from_bits(value.to_bits() >> 52 << 52)
}

/// The median of the longest edges of a sample of the triangles.
pub(super) fn typical_edge(mesh: &Mesh) -> Option<f64> {
    let sample = mesh.triangles.iter().step_by((mesh.triangles.len() / 4096) | 1);
    let mut edges: Vec<f64> = sample
        .map(|triangle| triangle.map(|v| mesh.positions[v as usize].as_dvec3()))
        .map(|[a, b, c]| a.distance(b).max(b.distance(c)).max(c.distance(a)))
        .filter(|&length| length > 0.0)
        .collect();
    edges.sort_by(f64::total_cmp);
    edges.get(edges.len() / 2).copied()
}
