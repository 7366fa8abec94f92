//! Turns a cut of one mesh's clusters into triangles and a BVH. This runs on worker threads.

use glam::{IVec3, Vec3, Vec4};
use sastrugi_geometry::CookedMesh;
use sastrugi_geometry::animation::{PosedMesh, VertexDeformation};
use sastrugi_geometry::cluster::{Cluster, HEADER_WORDS, MAX_CLUSTER_TRIANGLES};
use sastrugi_scene::CompressedBvh;

use super::layout::RayTriangle;
use crate::world::layout::MATERIAL_MASK;
use crate::world::streaming::Decoder;

/// Which errors a cut accepts. Lengths are in grid steps, and coarse, so that many instances and many
/// places of the eye share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Detail {
    /// It accepts 2 to the power of this anywhere.
    pub level: i32,
    /// For a mesh that stretches far from the eye.
    pub focus: Option<Focus>,
    /// For a patch of snow, which has one level: each cluster is a level square, and becomes two triangles.
    pub is_sheet: bool,
}

/// A ball around the eye. The error doubles with each doubling of the distance from its centre.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Focus {
    /// Counted in radii.
    pub center: IVec3,
    /// Its radius is 2 to the power of this.
    pub level: i32,
}

impl Detail {
    fn accepts(self, error: f32, sphere: Vec4) -> bool {
        let radii = self.focus.map_or(0.0, |Focus { center, level }| {
            let sphere = sphere / (level as f32).exp2();
            sphere.truncate().distance(center.as_vec3()) - sphere.w
        });
        error <= (self.level as f32).exp2() * radii.max(1.0)
    }

    /// About how many triangles the cut has. It decodes nothing.
    pub fn estimate(self, mesh: &CookedMesh) -> u32 {
        if self.is_sheet {
            return 2 * mesh.cluster_count;
        }
        let groups = mesh.groups_in_cut(|error, sphere| self.accepts(error, sphere));
        // Those groups also hold the coarser levels, which are about as many again.
        let clusters = groups.map(|group| group.count).sum::<u32>();
        let beyond_roots = clusters.saturating_sub(mesh.root_clusters);
        mesh.root_triangles.saturating_add(beyond_roots.saturating_mul(MAX_CLUSTER_TRIANGLES / 2))
    }
}

#[derive(Default)]
pub struct Cut {
    /// Each header is followed by its data, as in the geometry pool, so materials read it alike.
    clusters: Vec<Cluster>,
    positions: Vec<Vec3>,
    /// For each of those, in a mesh that has a skin or morph targets.
    deformations: Vec<VertexDeformation>,
    grid_step: f32,
    /// Without their corners, beside the indices of those.
    triangles: Vec<(RayTriangle, [u32; 3])>,
}

/// All that the device needs of a cut. Addresses count from the start of its own lists.
#[derive(Default)]
pub struct MeshBvh {
    pub clusters: Vec<Cluster>,
    pub triangles: Vec<RayTriangle>,
    /// Empty for the hardware, which builds its own.
    pub bvh: CompressedBvh,
}

/// Two triangles that face up, between the highest vertices at the four corners of a level square.
fn square_of(positions: &[Vec3]) -> [[u32; 3]; 2] {
    let [a, b, c, d] = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)].map(|(x, z)| {
        let ranked = (0..).zip(positions).map(|(index, at)| ((x * at.x + z * at.z, at.y), index));
        ranked.reduce(|best, it| if it.0 > best.0 { it } else { best }).map_or(0, |it| it.1)
    });
    [[a, b, c], [a, c, d]]
}

impl Cut {
    /// A damaged page is left out. Streaming reports it.
    pub fn new(decoder: &Decoder, detail: Detail) -> Self {
        let (mesh, accepts) = (decoder.cooked(), |error, sphere| detail.accepts(error, sphere));
        let mut cut = Self { grid_step: mesh.grid_step as f32, ..Self::default() };
        let mut groups = Vec::from_iter(mesh.groups_in_cut(accepts));
        groups.sort_by_key(|group| group.page);
        for groups in groups.chunk_by(|a, b| a.page == b.page) {
            let Ok((page, _)) = decoder.decode(groups[0].page) else { continue };
            let indices = groups.iter().flat_map(|group| group.first..group.first + group.count);
            for index in indices.filter(|&index| page[index as usize].is_in_cut(accepts)) {
                cut.add(mesh, &page, index, detail.is_sheet);
            }
        }
        cut
    }

    fn add(&mut self, mesh: &CookedMesh, page: &[Cluster], index: u32, is_sheet: bool) {
        let (header, words) = (page[index as usize], bytemuck::cast_slice(page));
        let data = &words[index as usize * HEADER_WORDS + header.data_offset()..];
        let (address, data) = (self.clusters.len(), &data[..header.data_words()]);
        self.clusters.push(Cluster { data: HEADER_WORDS as u32, ..header });
        self.clusters.resize(address + 1 + data.len().div_ceil(HEADER_WORDS), Cluster::default());
        bytemuck::cast_slice_mut(&mut self.clusters[address + 1..])[..data.len()]
            .copy_from_slice(data);

        let (own, first) = (mesh.cluster_mesh(words, index), self.positions.len() as u32);
        self.positions.extend(own.positions.iter().map(|&position| position / self.grid_step));
        self.deformations.extend(own.deformation);
        let (triangles, error) = match is_sheet {
            true => (square_of(&self.positions[first as usize..]).into(), header.extent.y),
            false => (own.triangles, header.error),
        };
        self.triangles.extend((0..).zip(triangles).map(|(index, corners): (u32, _)| {
            let index_and_material = index | (header.material & MATERIAL_MASK) << 16;
            let (cluster, unplaced) = (address as u32, RayTriangle::default());
            (
                RayTriangle { cluster, index_and_material, error, ..unplaced },
                corners.map(|it| first + it),
            )
        }));
    }

    pub fn build(&self, pose: Option<&PosedMesh>, is_for_hardware: bool) -> MeshBvh {
        let posed = pose.map(|pose| {
            let vertices = self.positions.iter().zip(&self.deformations);
            Vec::from_iter(vertices.map(|(&rest, own)| pose.position(rest, own, self.grid_step)))
        });
        let positions = posed.as_ref().unwrap_or(&self.positions);
        let placed = self.triangles.iter().map(|&(triangle, corners)| {
            let [first, second, third] = corners.map(|corner| positions[corner as usize]);
            RayTriangle { first, second, third, ..triangle }
        });
        let is_finite = |it: &RayTriangle| (it.first + it.second + it.third).is_finite();
        let (triangles, clusters) =
            (Vec::from_iter(placed.filter(is_finite)), self.clusters.clone());
        if is_for_hardware {
            return MeshBvh { clusters, triangles, ..MeshBvh::default() };
        }
        // A step more on each side, since a ray is rounded on its way into the grid.
        let boxes = triangles.iter().map(|&RayTriangle { first, second, third, .. }| {
            [first.min(second).min(third) - 1.0, first.max(second).max(third) + 1.0].map(Into::into)
        });
        let bvh = CompressedBvh::new(boxes, 3, pose.is_some());
        let triangles = bvh.order.iter().map(|&index| triangles[index as usize]).collect();
        MeshBvh { clusters, triangles, bvh }
    }
}
