//! The BVHs of one model, which all its instances share.

use std::sync::{Arc, OnceLock};

use fearless_simd::{Level, Simd, dispatch};
use glam::{DAffine3, DMat3, DVec3, Vec3};
use sastrugi_geometry::animation::{Pose, PosedPart};
use sastrugi_geometry::cluster::{Cluster, NO_PAGE};
use sastrugi_geometry::{Bounds, CookedMesh, CookedModel};

use super::bvh::{Line, Walk, enclose};
use super::deformed::{DeformedClusters, passes};
use super::transformed;
use super::triangles::TriangleBvh;
use super::wide::WideBvh;
use crate::{Error, Result, SceneModel};

/// A mesh of up to so many pages is one part, since the pages of a tree or a house overlap. In a
/// larger one each page is a part, so that a ray waits only for those that it comes near.
const MOST_JOINED_PAGES: usize = 64;

/// What a line met. Its distance is the walk's `reach`.
pub(super) struct Contact {
    /// An index into the model's materials.
    pub material: usize,
    /// Of the triangle's front, and of any length.
    pub normal: DVec3,
}

impl Contact {
    /// In the space that `inner_from_outer` leads from.
    pub fn seen_from(self, inner_from_outer: &DMat3) -> Self {
        Self { normal: inner_from_outer.transpose() * self.normal, ..self }
    }
}

#[derive(Clone, Default)]
pub(crate) struct LazyModelBvh(OnceLock<Arc<ModelBvh>>);

impl std::fmt::Debug for LazyModelBvh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.0.get().is_some() { "built" } else { "not built" })
    }
}

impl SceneModel {
    pub(super) fn bvh(&self) -> &ModelBvh {
        self.bvh.0.get_or_init(|| Arc::new(ModelBvh::new(&self.cooked)))
    }
}

pub(super) struct ModelBvh {
    /// Around every triangle; `None` if there are none.
    pub bounds: Option<[DVec3; 2]>,
    /// The boxes are measured from here, since a model may lie far from its origin.
    anchor: DVec3,
    /// A placement, its mesh, and the way from the anchor into its grid.
    placements: WideBvh<(usize, usize, DAffine3)>,
    meshes: Vec<(OnceLock<MeshBvh>, OnceLock<DeformedClusters>)>,
}

fn union(a: [DVec3; 2], b: [DVec3; 2]) -> [DVec3; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

fn corners(center: Vec3, extent: Vec3) -> [DVec3; 2] {
    [center.as_dvec3() - extent.as_dvec3(), center.as_dvec3() + extent.as_dvec3()]
}

impl ModelBvh {
    fn new(model: &CookedModel) -> Self {
        let anchor = model.bounds.min.midpoint(model.bounds.max);
        let (mut placements, mut boxes) = (Vec::new(), Vec::new());
        for (number, placement) in model.placements.iter().enumerate() {
            let index = placement.mesh as usize;
            let Some(mesh) = model.meshes.get(index) else { continue };
            let anchor_from_grid = DAffine3::from_translation(-anchor)
                * placement.model_from_mesh
                * mesh.mesh_from_grid();
            if !mesh.levels.is_empty() && anchor_from_grid.matrix3.determinant().is_normal() {
                placements.push((number, index, anchor_from_grid.inverse()));
                boxes.push(transformed(corners(mesh.center, mesh.extent), &anchor_from_grid));
            }
        }
        Self {
            bounds: boxes.iter().copied().reduce(union).map(|all| all.map(|it| it + anchor)),
            anchor,
            placements: WideBvh::new(boxes.into_iter().map(enclose).zip(placements)),
            meshes: model.meshes.iter().map(|_| Default::default()).collect(),
        }
    }

    /// The nearest contact within the walk's reach, which it shortens.
    pub fn cast(
        &self,
        model: &CookedModel,
        pose: Option<&Pose>,
        line: &Line,
        walk: &mut Walk,
    ) -> Option<Contact> {
        let still =
            dispatch!(Level::new(), simd => self.cast_with(simd, (model, pose), line, walk));
        let moving = pose.iter().flat_map(|pose| &pose.parts);
        moving.fold(still, |nearest, part| self.cast_at_part(model, part, line, walk).or(nearest))
    }

    fn cast_at_part(
        &self,
        model: &CookedModel,
        part: &PosedPart,
        line: &Line,
        walk: &mut Walk,
    ) -> Option<Contact> {
        let Bounds { min, max } = part.bounds;
        passes(line, [min.midpoint(max), (max - min) / 2.0], walk.reach).then_some(())?;
        let index = model.placements[part.placement as usize].mesh as usize;
        let (mesh, (rigid, deformed)) = (&model.meshes[index], &self.meshes[index]);
        let to_grid = Some((part.model_from_mesh * mesh.mesh_from_grid()).inverse())
            .filter(DAffine3::is_finite)?;
        let line = &line.seen_from(&to_grid);
        let contact = match &part.mesh {
            Some(posed) => {
                deformed.get_or_init(|| DeformedClusters::new(mesh)).cast(mesh, posed, line, walk)
            }
            None => {
                let bvh = rigid.get_or_init(|| MeshBvh::new(mesh));
                dispatch!(Level::new(), simd => bvh.cast(simd, mesh, line, walk))
            }
        };
        contact.map(|contact| contact.seen_from(&to_grid.matrix3))
    }

    /// All that this calls is inlined, or it would lose the processor's wider instructions.
    #[inline(always)]
    fn cast_with<S: Simd>(
        &self,
        simd: S,
        (model, pose): (&CookedModel, Option<&Pose>),
        line: &Line,
        walk: &mut Walk,
    ) -> Option<Contact> {
        let (line, mut nearest) = (Line { origin: line.origin - self.anchor, ..*line }, None);
        self.placements.walk(
            simd,
            &line,
            walk,
            #[inline(always)]
            |(placement, index, to_grid), walk| {
                if pose.is_some_and(|pose| pose.part(*placement).is_some()) {
                    return;
                }
                let in_grid = line.seen_from(to_grid);
                let mesh = &model.meshes[*index];
                let bvh = self.meshes[*index].0.get_or_init(|| MeshBvh::new(mesh));
                if let Some(contact) = bvh.cast(simd, mesh, &in_grid, walk) {
                    nearest = Some(contact.seen_from(&to_grid.matrix3));
                }
            },
        );
        nearest
    }
}

/// In steps of the mesh's grid.
struct MeshBvh {
    /// Each with those of its pages that may hold source triangles.
    parts: WideBvh<(Vec<u32>, OnceLock<Result<TriangleBvh>>)>,
}

/// The nodes of the groups in the levels that have clusters of source triangles.
pub(super) fn finest_groups(mesh: &CookedMesh) -> Vec<usize> {
    let levels = mesh.levels.iter().filter(|level| level.min_cluster_error <= 0.0);
    let (mut open, mut groups) = (Vec::from_iter(levels.map(|level| level.root)), Vec::new());
    while let Some(index) = open.pop() {
        let node = &mesh.nodes[index as usize];
        match node.page {
            NO_PAGE => open.extend(node.first..node.first + node.count),
            _ => groups.push(index as usize),
        }
    }
    groups
}

impl MeshBvh {
    fn new(mesh: &CookedMesh) -> Self {
        let mut groups = Vec::from_iter(finest_groups(mesh).into_iter().map(|at| &mesh.nodes[at]));
        groups.sort_by_key(|group| group.page);
        let is_small = groups.chunk_by(|a, b| a.page == b.page).count() <= MOST_JOINED_PAGES;
        let parts = groups.chunk_by(|a, b| is_small || a.page == b.page).filter_map(|groups| {
            let around = groups.iter().map(|it| corners(it.center, it.extent)).reduce(union)?;
            let mut pages = Vec::from_iter(groups.iter().map(|group| group.page));
            pages.dedup();
            Some((enclose(around), (pages, OnceLock::new())))
        });
        Self { parts: WideBvh::new(parts) }
    }

    #[inline(always)]
    fn cast<S: Simd>(
        &self,
        simd: S,
        mesh: &CookedMesh,
        line: &Line,
        walk: &mut Walk,
    ) -> Option<Contact> {
        let mut nearest = None;
        self.parts.walk(
            simd,
            line,
            walk,
            #[inline(always)]
            |(pages, built), walk| match built.get_or_init(|| decode(mesh, pages)) {
                Ok(part) => nearest = part.cast(simd, line, walk).or(nearest.take()),
                Err(fault) => walk.fault = Some(fault.clone()),
            },
        );
        nearest
    }
}

/// The source triangles in these pages.
fn decode(mesh: &CookedMesh, pages: &[u32]) -> Result<TriangleBvh> {
    let mut triangles = Vec::new();
    for &page in pages {
        let words = mesh.decode_page(page).map_err(|it| Error::invalid(it).at(&mesh.name))?;
        for index in 0..mesh.page_clusters(page) {
            let Cluster { finer_page: NO_PAGE, material, .. } = Cluster::in_page(&words, index)
            else {
                continue;
            };
            let cluster = mesh.cluster_mesh(&words, index);
            let corner = |vertex: u32| cluster.positions[vertex as usize] / mesh.grid_step as f32;
            triangles.extend(cluster.triangles.iter().map(|it| (it.map(corner), material)));
        }
    }
    Ok(TriangleBvh::new(&triangles))
}
