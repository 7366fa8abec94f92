//! Rays at a skinned or morphed mesh. No BVH would outlast the pose, so a ray goes by the boxes that
//! culling uses, and deforms only the clusters that it comes near.

use std::sync::OnceLock;

use glam::Vec3;
use sastrugi_geometry::animation::{PosedMesh, Share};
use sastrugi_geometry::cluster::{Cluster, NO_PAGE, Node};
use sastrugi_geometry::{CookedMesh, Mesh};

use super::bvh::{Line, Walk};
use super::model::{Contact, finest_groups};
use super::triangles::meet;
use crate::{Error, Result};

struct SourceCluster {
    header: Cluster,
    shares: Vec<Share>,
    mesh: Mesh,
}

/// The nodes of the groups that may hold source triangles, with those once a ray has come near.
pub(super) struct DeformedClusters(Vec<(usize, OnceLock<Result<Vec<SourceCluster>>>)>);

/// Whether a line passes the box with this centre and extent, within its reach.
pub(super) fn passes(line: &Line, [center, extent]: [glam::DVec3; 2], reach: f64) -> bool {
    // The skin's 32 bits round boxes and vertices apart.
    let extent = extent + 1e-5 * (center.abs() + extent).max_element();
    let [a, b] =
        [center - extent, center + extent].map(|side| (side - line.origin) / line.direction);
    a.min(b).max_element().max(0.0) <= a.max(b).min_element().min(reach)
}

fn decode(mesh: &CookedMesh, group: &Node) -> Result<Vec<SourceCluster>> {
    let words = mesh.decode_page(group.page).map_err(|it| Error::invalid(it).at(&mesh.name))?;
    let clusters = (group.first..group.first + group.count).filter_map(|index| {
        let header = Some(Cluster::in_page(&words, index)).filter(|it| it.finer_page == NO_PAGE)?;
        let shares = Share::in_page(&words, index);
        Some(SourceCluster { header, shares, mesh: mesh.cluster_mesh(&words, index) })
    });
    Ok(clusters.collect())
}

impl DeformedClusters {
    pub fn new(mesh: &CookedMesh) -> Self {
        Self(finest_groups(mesh).into_iter().map(|node| (node, OnceLock::new())).collect())
    }

    /// `line` is in the mesh's grid.
    pub fn cast(
        &self,
        mesh: &CookedMesh,
        posed: &PosedMesh,
        line: &Line,
        walk: &mut Walk,
    ) -> Option<Contact> {
        let (own, step, mut nearest) = (mesh.deformation.as_ref()?, mesh.grid_step as f32, None);
        let is_near = |whole: [Vec3; 2], shares: &[Share], reach: f64| {
            let shares = shares.iter().map(|share| (usize::from(share.joint), share));
            passes(line, posed.box_around(whole, shares).map(|it| it.as_dvec3()), reach)
        };
        for (index, decoded) in &self.0 {
            let group = &mesh.nodes[*index];
            if !is_near([group.center, group.extent], &own.node_shares[*index], walk.reach) {
                continue;
            }
            let clusters = decoded.get_or_init(|| decode(mesh, group)).as_ref();
            let clusters = clusters.inspect_err(|&fault| walk.fault = Some(fault.clone())).ok()?;
            for SourceCluster { header, shares, mesh: source } in clusters {
                if !is_near([header.center, header.extent], shares, walk.reach) {
                    continue;
                }
                let vertices = source.positions.iter().zip(&source.deformation);
                let places =
                    Vec::from_iter(vertices.map(|(&at, it)| posed.position(at / step, it, step)));
                for triangle in &source.triangles {
                    let met = meet(line, triangle.map(|vertex| places[vertex as usize].as_dvec3()));
                    if let Some((distance, normal)) =
                        met.filter(|it| (0.0..=walk.reach).contains(&it.0))
                    {
                        let skin = source.deformation[triangle[0] as usize].skin(&posed.skin);
                        let normal = normal * f64::from(skin.matrix3.determinant().signum());
                        walk.reach = distance;
                        nearest = Some(Contact { material: header.material as usize, normal });
                    }
                }
            }
        }
        nearest
    }
}
