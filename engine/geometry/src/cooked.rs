//! A model as the renderer takes it.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3, Vec4};

use crate::Variant;
use crate::animation::{MeshDeformation, Rig};
use crate::cluster::{Cluster, Level, Node};
use crate::page::{DeformationLimits, EncodedPage, PageCluster, Pages, parents_of};
use crate::vertex::VertexFormat;
use crate::wind::MeshWind;
use crate::{Bounds, CookedImage, ModelCamera, ModelLight, ModelMaterial, NamedNode, Placement};

/// A page could not be decoded.
#[derive(Debug, thiserror::Error)]
#[error("page {page} is damaged: {cause}")]
pub struct PageError {
    /// Its index in the mesh.
    pub page: u32,
    /// What is wrong with it.
    pub cause: String,
}

/// One mesh's cluster hierarchy. Lengths are in grid steps unless they say otherwise.
#[derive(Clone, Debug, Default)]
pub struct CookedMesh {
    /// For messages and debug labels.
    pub name: String,
    /// The grid's origin in the mesh's space, a whole number of steps from zero.
    pub grid_origin: DVec3,
    /// The grid's step in the mesh's units, a power of two.
    pub grid_step: f64,
    /// The centre of the box around all clusters.
    pub center: Vec3,
    /// Half the size of that box.
    pub extent: Vec3,
    /// Encloses every node's and cluster's sphere: centre and radius.
    pub lod_sphere: Vec4,
    /// Triangles before cooking, degenerate ones included.
    pub source_triangles: u64,
    /// Clusters of all levels.
    pub cluster_count: u32,
    /// Clusters in the groups that have no coarser form.
    pub root_clusters: u32,
    /// Triangles in those clusters.
    pub root_triangles: u32,
    /// The most nodes on a path from a level's root to a group, both included.
    pub depth: u32,
    /// Finest first. Empty when every source triangle is degenerate.
    pub levels: Vec<Level>,
    /// The nodes of all levels.
    pub nodes: Vec<Node>,
    /// Each page's decoded size. A group comes no later than the groups that its clusters were
    /// made from, so the first `n` pages form a whole surface for any `n >= root_pages`.
    pub page_bytes: Vec<u32>,
    /// The first pages, which hold the root groups and are always resident.
    pub root_pages: u32,
    /// The pages as they are stored.
    pub pages: Pages,
    /// How it sways, if it has baked wind.
    pub wind: Option<MeshWind>,
    /// If it has a skin or morph targets. It then has no wind.
    pub deformation: Option<MeshDeformation>,
}

impl CookedMesh {
    /// From grid steps to the mesh's space.
    pub fn mesh_from_grid(&self) -> DAffine3 {
        DAffine3::from_translation(self.grid_origin)
            * DAffine3::from_scale(DVec3::splat(self.grid_step))
    }

    /// Decodes and checks a page: every offset, count and index in the result is in range.
    pub fn decode_page(&self, page: u32) -> Result<Vec<u32>, PageError> {
        let decoded_bytes = self.page_bytes.get(page as usize).copied().unwrap_or_default();
        let deformation = self.deformation.as_ref().map(|own| DeformationLimits {
            joints: own.shares.len(),
            targets: own.target_reaches.len(),
        });
        self.pages
            .decode(page, decoded_bytes, deformation)
            .map_err(|cause| PageError { page, cause: cause.into() })
    }

    /// How many cluster headers a page starts with; 0 when there is no such page.
    pub fn page_clusters(&self, page: u32) -> u32 {
        self.pages.entries.get(page as usize).map_or(0, |entry| entry.clusters)
    }

    /// The pages that must be resident while this one is, or the surface would crack: the earlier
    /// ones that hold a coarser form of any of its groups. In a file that does not list them, the
    /// page before stands for them all.
    pub fn page_parents(&self, page: u32) -> impl Iterator<Item = u32> {
        let listed = self.pages.parents.as_ref().map(|parents| &parents[page as usize]);
        let before = page.checked_sub(1).filter(|_| listed.is_none());
        listed.into_iter().flatten().copied().chain(before)
    }

    /// Every page's parents. Where they are not listed, they are looked up in the pages themselves.
    pub(crate) fn find_parents(&self) -> Vec<Vec<u32>> {
        let pages = 0..self.page_bytes.len() as u32;
        let finer_pages = |page| {
            let words = self.decode_page(page).ok()?;
            let clusters = (0..self.page_clusters(page)).map(|at| Cluster::in_page(&words, at));
            Some(Vec::from_iter(clusters.map(|cluster| cluster.finer_page)))
        };
        let look_up = || pages.clone().map(finer_pages).collect::<Option<Vec<_>>>();
        match self.pages.parents.is_none().then(look_up).flatten() {
            Some(finer) => parents_of(finer.iter()),
            None => pages.map(|page| self.page_parents(page).collect()).collect(),
        }
    }

    /// Gives it its pages, whose clusters refer to a model with that many materials.
    pub fn set_pages(&mut self, pages: Vec<EncodedPage>, materials: u32) {
        self.page_bytes = pages.iter().map(|page| page.decoded_bytes).collect();
        self.pages = Pages::new(pages, materials);
    }

    /// Gives it one page that is neither compressed nor checked. Such a mesh can be drawn, but not saved.
    pub fn set_plain_page(&mut self, format: VertexFormat, clusters: &[PageCluster]) {
        self.set_plain_pages(Pages::plain(format, &[clusters], false));
    }

    pub(crate) fn set_plain_pages(&mut self, pages: Pages) {
        let all = pages.plain.iter().flat_map(|all| all.iter());
        self.page_bytes = all.map(|words| 4 * words.len() as u32).collect();
        self.pages = pages;
    }
}

/// A cooked [`Model`](crate::Model); the fields mean the same.
#[derive(Clone, Debug, Default)]
pub struct CookedModel {
    /// Distinct meshes.
    pub meshes: Vec<CookedMesh>,
    /// Where they stand.
    pub placements: Vec<Placement>,
    /// The named nodes that hold them.
    pub nodes: Vec<NamedNode>,
    /// What clusters refer to.
    pub materials: Arc<[ModelMaterial]>,
    /// Other choices among those materials.
    pub variants: Vec<Variant>,
    /// What materials refer to.
    pub images: Vec<CookedImage>,
    /// Its lamps, and any directional lights.
    pub lights: Vec<ModelLight>,
    /// In the order of the nodes that hold them.
    pub cameras: Vec<ModelCamera>,
    /// What moves, if anything does.
    pub rig: Option<Arc<Rig>>,
    /// Of the source, in the model's space.
    pub bounds: Bounds,
}

impl CookedModel {
    /// Source triangles, counted once for each placement.
    pub fn triangle_count(&self) -> u64 {
        let placed = self.placements.iter().filter_map(|it| self.meshes.get(it.mesh as usize));
        let counts = placed.map(|mesh| mesh.source_triangles);
        counts.fold(0, u64::saturating_add)
    }

    /// Whether any of its meshes has a skin or morph targets.
    pub fn deforms(&self) -> bool {
        self.rig.is_some() && self.meshes.iter().any(|mesh| mesh.deformation.is_some())
    }

    /// Reads every page, image and texture, and says which one does not match its checksum.
    pub fn check_sums(&self) -> Result<(), String> {
        for pages in self.meshes.iter().map(|mesh| &mesh.pages) {
            for (page, stored) in (0..).zip(pages.stored()) {
                stored
                    .read()
                    .map_err(|cause| PageError { page, cause: cause.into() }.to_string())?;
            }
        }
        self.images.iter().try_for_each(CookedImage::check_sums)
    }

    /// Decodes every page, to find damage now that drawing would find later.
    pub fn verify(&self) -> Result<(), PageError> {
        self.meshes.iter().try_for_each(|mesh| {
            (0..mesh.page_bytes.len() as u32).try_for_each(|page| mesh.decode_page(page).map(drop))
        })
    }
}
