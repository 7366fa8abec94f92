//! Baked wind as `scene/wind.glsl` reads it.

use glam::{I16Vec4, Vec4};
use sastrugi_geometry::CookedMesh;
use sastrugi_geometry::cluster::Cluster;
use sastrugi_geometry::wind::{Anchor, WindTexture};

use crate::scene::layout::*;

/// A quaternion and a position, as 16-bit snorm.
pub type PackedPose = [I16Vec4; 2];

/// Rounding two poses moves a point against the other by at most this share of its distance from
/// their origin and of the largest position.
const ROUNDING: f32 = 3e-4;

fn largest_position(texture: &WindTexture) -> f32 {
    texture.poses.iter().map(|pose| pose.position.abs().max_element()).fold(1e-20, f32::max)
}

pub fn pack_poses(texture: &WindTexture) -> Vec<PackedPose> {
    let largest = largest_position(texture);
    let snorm = |values: Vec4| (values * 32767.0).round().as_i16vec4();
    let values = texture.poses.iter().map(|it| [it.rotation.into(), it.position.extend(0.0) / largest]);
    values.map(|pose| pose.map(snorm)).collect()
}

/// All zeros for a mesh that does not sway.
#[derive(Clone, Copy, Default)]
pub struct DeviceWind {
    pub info: WindInfo,
    /// What every slack grows by, since poses are rounded.
    pub tolerance: f32,
}

impl DeviceWind {
    pub fn new(mesh: &CookedMesh, first_pose: u32) -> Self {
        let Some(wind) = &mesh.wind else { return Self::default() };
        let from_origin = ((mesh.grid_origin - wind.texture.origin) / mesh.grid_step).as_vec3();
        let position_scale = largest_position(&wind.texture) / mesh.grid_step as f32;
        let farthest = ((from_origin + mesh.center).abs() + mesh.extent).length();
        let tolerance = ROUNDING * (farthest + position_scale);
        let info = WindInfo {
            from_origin,
            position_scale,
            first_pose,
            branches: wind.texture.branches,
            frames: wind.texture.frames(),
            loops_per_second: wind.texture.seconds.recip(),
            uv_set: wind.uv_set,
            reach: wind.reach + tolerance,
            padding: [0; 2],
        };
        Self { info, tolerance }
    }

    /// Puts an anchor into the spare bits of a cluster's header, with its slack rounded up.
    pub fn anchor(&self, cluster: &mut Cluster, anchor: Anchor) {
        let octaves = (1.0 + anchor.slack + self.tolerance).log2();
        let steps = (octaves * SLACK_STEPS_PER_OCTAVE).ceil() as u32;
        cluster.counts |= steps.min(u32::MAX >> CLUSTER_SLACK_SHIFT) << CLUSTER_SLACK_SHIFT;
        cluster.data |= anchor.branch << CLUSTER_BRANCH_SHIFT;
    }
}
