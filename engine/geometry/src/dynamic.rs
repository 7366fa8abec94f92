//! Meshes that change in every frame. They are cut into clusters in the order of their triangles and
//! laid out as plain pages, with one level of detail.
//!
//! Each cluster's data ends with one more stream of positions: where its vertices were a frame ago,
//! on the grid that the mesh had then.

use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec3, Vec3};

use crate::cluster::*;
use crate::vertex::{VertexFormat, pack_color, pack_direction, pack_position, pack_tangent};
use crate::{Bounds, CookedMesh, CookedModel, Mesh, ModelMaterial, PageCluster, Pages, Placement};

/// The most triangles in a dynamic mesh.
pub const MAX_DYNAMIC_TRIANGLES: usize = 1 << 16;
/// A page is one group. So many clusters fit it with every attribute.
const PAGE_CLUSTERS: usize = 16;
/// A mesh spans at most this many steps, in the middle of a grid that is four times as wide. The
/// rest is for the vertices that its next form adds.
const MESH_STEPS: f64 = (1 << (POSITION_BITS - 2)) as f64;
const GRID_STEPS: f64 = (1 << POSITION_BITS) as f64;

#[derive(Clone, Copy, Debug)]
struct Grid {
    origin: DVec3,
    step: f64,
}

impl Grid {
    fn around(Bounds { min, max }: Bounds) -> Self {
        let center = min.midpoint(max);
        let size = (max - min).max_element().max(1e-9 * center.abs().max_element()).max(1e-6);
        let step = size.log2().ceil().exp2() / MESH_STEPS;
        Self { origin: (center / step - GRID_STEPS / 2.0).floor() * step, step }
    }

    /// `None` for a vertex that lies off the grid.
    fn place(&self, mesh: &Mesh, vertex: u32) -> Option<UVec3> {
        let from_origin = mesh.origin - self.origin + mesh.positions[vertex as usize].as_dvec3();
        let steps = from_origin / self.step + 0.5;
        (steps.min_element() >= 0.0 && steps.max_element() < GRID_STEPS).then(|| steps.as_uvec3())
    }
}

#[derive(Debug, Default)]
struct Patch {
    material: u32,
    /// Indices into the source's.
    vertices: Vec<u32>,
    triangles: Vec<[u8; 3]>,
}

/// One form of a dynamic mesh.
#[derive(Debug)]
pub struct DynamicMesh {
    /// As it was given.
    pub source: Mesh,
    /// It has no mesh while the source has no triangles.
    pub cooked: Arc<CookedModel>,
    grid: Grid,
    patches: Vec<Patch>,
    /// For each vertex, whether a triangle has it.
    is_used: Vec<bool>,
}

/// Also returns which vertices are used.
fn cut_into_patches(mesh: &Mesh) -> (Vec<Patch>, Vec<bool>) {
    let material = |triangle: &usize| mesh.triangle_materials.get(*triangle).copied().unwrap_or(0);
    let mut order = Vec::from_iter(0..mesh.triangles.len());
    order.sort_by_key(material);
    // Each vertex's last patch, counted from 1, and its number there.
    let (mut patches, mut places) = (Vec::<Patch>::new(), vec![(0, 0); mesh.positions.len()]);
    for triangle in order {
        let (corners, material) = (mesh.triangles[triangle], material(&triangle));
        let new = corners.iter().filter(|&&it| places[it as usize].0 != patches.len()).count();
        let has_room = |patch: &Patch| {
            patch.material == material
                && patch.triangles.len() < MAX_CLUSTER_TRIANGLES as usize
                && patch.vertices.len() + new <= MAX_CLUSTER_VERTICES as usize
        };
        if !patches.last().is_some_and(has_room) {
            patches.push(Patch { material, ..Patch::default() });
        }
        let number = patches.len();
        let Patch { vertices, triangles, .. } = &mut patches[number - 1];
        triangles.push(corners.map(|vertex| {
            let place = &mut places[vertex as usize];
            if place.0 != number {
                *place = (number, vertices.len() as u8);
                vertices.push(vertex);
            }
            place.1
        }));
    }
    (patches, places.iter().map(|place| place.0 > 0).collect())
}

fn format_of(mesh: &Mesh) -> VertexFormat {
    let normals = !mesh.normals.is_empty();
    VertexFormat {
        normals,
        tangents: normals && !mesh.tangents.is_empty(),
        colors: !mesh.colors.is_empty(),
        uv_sets: mesh.uv_sets.len(),
    }
}

fn pack_vertices(mesh: &Mesh, grid: &Grid, vertices: &[u32]) -> Vec<u32> {
    let format = format_of(mesh);
    let mut words = Vec::with_capacity(vertices.len() * format.stride());
    for &vertex in vertices {
        let at = vertex as usize;
        words.extend(grid.place(mesh, vertex).expect("the grid was laid around it").to_array());
        words.extend(format.normals.then(|| pack_direction(mesh.normals[at], 16)));
        words.extend(format.tangents.then(|| pack_tangent(mesh.tangents[at], 16)));
        words.extend(format.colors.then(|| pack_color(mesh.colors[at])).into_iter().flatten());
        for set in &mesh.uv_sets {
            words.extend(set.get(at).copied().unwrap_or_default().to_array().map(f32::to_bits));
        }
    }
    words
}

/// A node around boxes, each a centre and half a size, that is never too coarse to be drawn.
fn node_around(boxes: impl Iterator<Item = (Vec3, Vec3)>) -> Node {
    let [min, max] = boxes.fold([Vec3::MAX, Vec3::MIN], |[min, max], (center, extent)| {
        [min.min(center - extent), max.max(center + extent)]
    });
    let (center, extent) = (min.midpoint(max), (max - min) / 2.0);
    Node {
        center,
        extent,
        error: ROOT_ERROR,
        lod_sphere: sphere_around_box(min, max),
        ..Node::default()
    }
}

fn lay_out(source: &Mesh, grid: &Grid, patches: &[Patch]) -> CookedMesh {
    let packed = Vec::from_iter(patches.iter().map(|it| pack_vertices(source, grid, &it.vertices)));
    let clusters =
        Vec::from_iter(patches.iter().zip(&packed).map(|(patch, vertices)| PageCluster {
            vertices,
            triangles: &patch.triangles,
            material: patch.material,
            error: 0.0,
            lod_sphere: Default::default(),
            finer_page: NO_PAGE,
        }));
    let pages =
        Pages::plain(format_of(source), &Vec::from_iter(clusters.chunks(PAGE_CLUSTERS)), true);

    let group = |(page, words): (u32, &Vec<u32>)| {
        let count = pages.entries[page as usize].clusters;
        let headers = (0..count).map(|index| Cluster::in_page(words, index));
        Node { page, count, ..node_around(headers.map(|it| (it.center, it.extent))) }
    };
    let mut nodes =
        Vec::from_iter((0..).zip(pages.plain.iter().flat_map(|it| it.iter())).map(group));
    let (groups, all) =
        (nodes.len() as u32, node_around(nodes.iter().map(|it| (it.center, it.extent))));
    nodes.extend((groups > 1).then_some(Node { page: NO_PAGE, count: groups, ..all }));
    let (count, triangles) = (patches.len() as u32, source.triangles.len());
    let root = nodes.len() as u32 - 1;
    let mut mesh = CookedMesh {
        name: source.name.clone(),
        grid_origin: grid.origin,
        grid_step: grid.step,
        center: all.center,
        extent: all.extent,
        lod_sphere: all.lod_sphere,
        source_triangles: triangles as u64,
        cluster_count: count,
        root_clusters: count,
        root_triangles: triangles as u32,
        depth: groups.min(2),
        levels: vec![Level { root, max_error: ROOT_ERROR, min_cluster_error: 0.0 }],
        nodes,
        root_pages: groups,
        ..CookedMesh::default()
    };
    mesh.set_plain_pages(pages);
    mesh
}

impl DynamicMesh {
    /// `source` must be one that the cook would take, or have no triangles.
    pub fn new(source: Mesh, materials: &[ModelMaterial]) -> Self {
        let (patches, is_used) = cut_into_patches(&source);
        let used = source.positions.iter().zip(&is_used).filter(|(_, is_used)| **is_used);
        let corners = used.map(|(&it, _)| [it; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let [min, max] = corners.unwrap_or_default().map(|it| source.origin + it.as_dvec3());
        let (bounds, has_mesh) = (Bounds { min, max }, !patches.is_empty());
        let grid = Grid::around(bounds);
        let placement = Placement { mesh: 0, model_from_mesh: DAffine3::IDENTITY };
        let cooked = CookedModel {
            meshes: Vec::from_iter(has_mesh.then(|| lay_out(&source, &grid, &patches))),
            placements: Vec::from_iter(has_mesh.then_some(placement)),
            materials: materials.into(),
            bounds,
            ..CookedModel::default()
        };
        Self { source, cooked: cooked.into(), grid, patches, is_used }
    }

    /// [`Self::cooked`], with where each vertex was in `earlier`. `None` if either has no triangles,
    /// or a new vertex lies too far from the earlier form.
    ///
    /// Vertices keep their identity while triangles are only added or removed at the end of the
    /// list. All others count as having stood where they are.
    pub fn after(&self, earlier: &Self) -> Option<CookedModel> {
        earlier.patches.first()?;
        let mut triangles = self.source.triangles.iter().zip(&earlier.source.triangles);
        let continues = triangles.all(|(now, before)| now == before);
        let mut cooked = CookedModel::clone(&self.cooked);
        let plain = cooked.meshes.first_mut()?.pages.plain.as_mut()?;
        for (words, patches) in
            Arc::make_mut(plain).iter_mut().zip(self.patches.chunks(PAGE_CLUSTERS))
        {
            for (index, Patch { vertices, triangles, .. }) in patches.iter().enumerate() {
                let header = Cluster::in_page(words, index as u32);
                let bytes = format_of(&self.source).cluster_bytes(vertices.len(), triangles.len());
                let first = index * HEADER_WORDS + header.data as usize + bytes / 4 - HEADER_WORDS;
                for (pair, &vertex) in words[first..].chunks_mut(2).zip(vertices) {
                    let was_there =
                        continues && earlier.is_used.get(vertex as usize) == Some(&true);
                    let form = if was_there { &earlier.source } else { &self.source };
                    let packed = pack_position(earlier.grid.place(form, vertex)?);
                    pair.copy_from_slice(&[packed as u32, (packed >> 32) as u32]);
                }
            }
        }
        Some(cooked)
    }
}
