//! Finds which vertices hang together.

/// A loose part with less than this share of its mesh's area is a *leaf*.
pub(crate) const LEAF_SHARE: f32 = 1.0 / 256.0;

/// For each of `count` vertices, the lowest that its triangles lead to.
pub(crate) fn parts(count: usize, triangles: impl IntoIterator<Item = [u32; 3]>) -> Vec<u32> {
    connect((0..count as u32).collect(), triangles)
}

/// The same, where each vertex is joined to an earlier one or itself to begin with.
pub(crate) fn connect(
    mut parents: Vec<u32>,
    triangles: impl IntoIterator<Item = [u32; 3]>,
) -> Vec<u32> {
    fn root(parents: &mut [u32], mut vertex: u32) -> u32 {
        while parents[vertex as usize] != vertex {
            parents[vertex as usize] = parents[parents[vertex as usize] as usize];
            vertex = parents[vertex as usize];
        }
        vertex
    }
    for triangle in triangles {
        let roots = triangle.map(|vertex| root(&mut parents, vertex));
        let lowest = roots[0].min(roots[1]).min(roots[2]);
        roots.into_iter().for_each(|each| parents[each as usize] = lowest);
    }
    for vertex in 0..parents.len() {
        parents[vertex] = parents[parents[vertex] as usize];
    }
    parents
}
