//! Selects a cut on the CPU, by the rule that the culling shaders follow.

use glam::{Vec2, Vec4};

use crate::cluster::{CLUSTER_TRIANGLES_SHIFT, Cluster, HEADER_WORDS, NO_PAGE, Node, ROOT_ERROR};
use crate::page::unpack_deformation;
use crate::vertex::{self, VertexFormat};
use crate::{CookedMesh, Mesh, PageError};

impl CookedMesh {
    /// The coarsest surface whose errors `accept` takes, given each with its sphere in grid steps.
    /// If it takes an error, it must take any smaller one whose sphere lies inside.
    ///
    /// Clusters do not share vertices in the result.
    pub fn cut(&self, accept: impl Fn(f32, Vec4) -> bool) -> Result<Mesh, PageError> {
        let mut groups = Vec::from_iter(self.groups_in_cut(&accept));
        groups.sort_by_key(|group| group.page);
        let mut mesh =
            Mesh { name: self.name.clone(), origin: self.grid_origin, ..Mesh::default() };
        for groups in groups.chunk_by(|a, b| a.page == b.page) {
            let words = self.decode_page(groups[0].page)?;
            for index in groups.iter().flat_map(|group| group.first..group.first + group.count) {
                if Cluster::in_page(&words, index).is_in_cut(&accept) {
                    append(&mut mesh, self, &words, index);
                }
            }
        }
        Ok(mesh)
    }

    /// The groups whose simplified form [`Self::cut`] would not take. All of the cut lies in them.
    pub fn groups_in_cut(&self, accept: impl Fn(f32, Vec4) -> bool) -> impl Iterator<Item = &Node> {
        let groups = self.nodes.iter().filter(|node| node.page != NO_PAGE);
        groups.filter(move |it| it.error >= ROOT_ERROR || !accept(it.error, it.lod_sphere))
    }

    /// The coarsest surface within one error everywhere, in the mesh's units; 0 gives the source.
    pub fn cut_at_error(&self, error: f32) -> Result<Mesh, PageError> {
        let steps = f64::from(error) / self.grid_step;
        self.cut(|error, _| f64::from(error) <= steps)
    }

    /// One cluster of a decoded page, measured from the grid's origin.
    pub fn cluster_mesh(&self, words: &[u32], index: u32) -> Mesh {
        let mut mesh = Mesh { origin: self.grid_origin, ..Mesh::default() };
        append(&mut mesh, self, words, index);
        mesh
    }
}

impl Cluster {
    /// For a cluster of one of [`CookedMesh::groups_in_cut`].
    pub fn is_in_cut(&self, accept: impl Fn(f32, Vec4) -> bool) -> bool {
        self.finer_page == NO_PAGE || accept(self.error, self.lod_sphere)
    }

    /// The length of its vertices and triangles.
    pub fn data_words(&self) -> usize {
        let format = VertexFormat::from_count_bits(self.counts);
        let pairs = 1 + format.uv_sets + usize::from(format.colors);
        let per_vertex = 2 * pairs + usize::from(format.normals) + usize::from(format.tangents);
        let [vertices, triangles] = [0, CLUSTER_TRIANGLES_SHIFT].map(|at| self.counts >> at & 0xff);
        vertices as usize * per_vertex + triangles as usize
    }
}

fn append(mesh: &mut Mesh, cooked: &CookedMesh, page: &[u32], index: u32) {
    let (cluster, step) = (Cluster::in_page(page, index), cooked.grid_step as f32);
    let from_header = &page[index as usize * HEADER_WORDS..];
    let mut data = &from_header[cluster.data_offset()..];
    let format = VertexFormat::from_count_bits(cluster.counts);
    let vertices = (cluster.counts & 0xff) as usize;
    let triangles = (cluster.counts >> CLUSTER_TRIANGLES_SHIFT & 0xff) as usize;
    let base = mesh.positions.len() as u32;
    let mut take = |words: usize| {
        let (stream, rest) = data.split_at(words);
        data = rest;
        stream
    };
    mesh.positions.extend(take(2 * vertices).chunks(2).map(|pair| {
        vertex::unpack_position(u64::from(pair[0]) | u64::from(pair[1]) << 32).as_vec3() * step
    }));
    mesh.uv_sets.resize(format.uv_sets, Vec::new());
    for set in &mut mesh.uv_sets {
        set.extend(bytemuck::cast_slice::<u32, Vec2>(take(2 * vertices)));
    }
    let colors = take(2 * vertices * usize::from(format.colors));
    mesh.colors.extend(colors.chunks(2).map(vertex::unpack_color));
    let indices = |word: &u32| [0, 8, 16].map(|shift| base + (word >> shift & 0xff));
    mesh.triangles.extend(take(triangles).iter().map(indices));
    mesh.triangle_materials.resize(mesh.triangles.len(), cluster.material);
    let normals = take(vertices * usize::from(format.normals));
    mesh.normals.extend(normals.iter().copied().map(vertex::unpack_direction));
    let tangents = take(vertices * usize::from(format.tangents));
    mesh.tangents.extend(tangents.iter().copied().map(vertex::unpack_tangent));
    if let Some(own) = &cooked.deformation {
        let block = &from_header[cluster.link() as usize..];
        mesh.deformation.extend(unpack_deformation(block, vertices, own.morph_step * step));
    }
}
