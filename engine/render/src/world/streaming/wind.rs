//! Baked wind as `world/wind.glsl` reads it.

use std::ops::Range;

use glam::{I16Vec4, Vec3, Vec4};
use sastrugi_geometry::CookedMesh;
use sastrugi_geometry::animation::Share;
use sastrugi_geometry::cluster::Cluster;
use sastrugi_geometry::wind::{ClusterWind, MeshWind, WindTexture};

use crate::Result;
use crate::core::layout::FAR_AWAY;
use crate::core::table::{Ranges, Table};
use crate::world::layout::*;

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
    let values =
        texture.poses.iter().map(|it| [it.rotation.into(), it.position.extend(0.0) / largest]);
    values.map(|pose| pose.map(snorm)).collect()
}

/// In grid steps a second: the root mean square over the loop, and over the corners of each branch's
/// box in the first page, which is a root. `None` if that page is damaged.
fn usual_speed(mesh: &CookedMesh, wind: &MeshWind, from_origin: Vec3) -> Option<f32> {
    let clusters: Vec<Cluster> = bytemuck::pod_collect_to_vec(&mesh.decode_page(0).ok()?);
    let (texture, metres) = (&wind.texture, mesh.grid_step as f32);
    let squared_steps = |cluster: &Cluster, share: &Share| {
        let corners = share.corners_in([cluster.center, cluster.extent]);
        let points = corners.map(|corner| (from_origin + corner) * metres);
        let step = |frame: u32| {
            let [from, to] =
                [frame, frame + 1].map(|frame| texture.pose(frame, share.joint.into()));
            points.map(|point| from.offset(point).distance_squared(to.offset(point)))
        };
        (0..texture.frames()).flat_map(step).sum::<f32>() / (2 * texture.frames()) as f32
    };
    let steps = clusters
        .iter()
        .zip(wind.clusters.first()?)
        .flat_map(|(cluster, its)| its.shares.iter().map(|share| squared_steps(cluster, share)));
    let steps = Vec::from_iter(steps);
    Some(
        (steps.iter().sum::<f32>() / steps.len().max(1) as f32).sqrt() / metres
            * texture.frames() as f32
            / texture.seconds,
    )
}

/// All zeros for a mesh that does not sway.
#[derive(Clone, Default)]
pub struct DeviceWind {
    pub info: WindInfo,
    /// Its part of the table of shares, and where in that table each page's start.
    pub shares: Range<u32>,
    page_starts: Vec<u32>,
    /// What every slack grows by, since poses are rounded.
    pub tolerance: f32,
}

impl DeviceWind {
    /// Each cluster gets its anchor with the number of its shares, and then those, in `table`.
    pub fn new(
        mesh: &CookedMesh,
        first_pose: u32,
        table: &mut (Ranges, Table<u64>),
    ) -> Result<Self> {
        let Some(wind) = &mesh.wind else { return Ok(Self::default()) };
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
            speed: usual_speed(mesh, wind, from_origin).unwrap_or(FAR_AWAY),
            padding: 0,
        };
        let (mut entries, mut page_starts) = (Vec::new(), Vec::new());
        for page in &wind.clusters {
            page_starts.push(entries.len() as u32);
            for ClusterWind { anchor, shares } in page {
                let counts = anchor.branch | (shares.len() as u32) << 16;
                entries.push(bytemuck::cast([counts, (anchor.slack + tolerance).to_bits()]));
                entries.extend(shares.iter().map(|&share| bytemuck::cast::<_, u64>(share)));
            }
        }
        let shares = table.0.allocate(entries.len())?;
        table.1.write(shares.start, &entries);
        Ok(Self { info, shares, page_starts, tolerance })
    }

    /// Points the headers of a page that has been decoded at their shares.
    pub fn link(&self, mesh: &CookedMesh, page: usize, clusters: &mut [Cluster]) {
        let Some(wind) = &mesh.wind else { return };
        let mut place = self.shares.start + self.page_starts[page];
        for (cluster, ClusterWind { shares, .. }) in clusters.iter_mut().zip(&wind.clusters[page]) {
            cluster.set_link(place);
            place += 1 + shares.len() as u32;
        }
    }
}
