//! Lays clusters out as a decoded page at once, for a mesh that is made to be drawn and never stored.

use glam::{UVec3, Vec3};

use super::PageCluster;
use super::decode::measure;
use crate::cluster::{Cluster, HEADER_WORDS};
use crate::vertex::{VertexFormat, pack_position};

/// With `repeats_positions`, each cluster's data ends with a second stream of positions.
pub(super) fn lay_out(
    format: VertexFormat,
    clusters: &[PageCluster],
    repeats_positions: bool,
) -> Vec<u32> {
    let vertices = |of: &PageCluster| of.vertices.len() / format.stride();
    let bytes = clusters.iter().map(|it| format.cluster_bytes(vertices(it), it.triangles.len()));
    let mut words =
        Vec::with_capacity(bytes.sum::<usize>() / 4 * (1 + usize::from(repeats_positions)));
    words.resize(clusters.len() * HEADER_WORDS, 0);
    for (start, cluster) in (0..).step_by(HEADER_WORDS).zip(clusters) {
        let PageCluster { triangles, material, error, lod_sphere, finer_page, .. } = *cluster;
        let data = (words.len() - start) as u32;
        let mut header =
            Cluster { material, error, lod_sphere, finer_page, data, ..Cluster::default() };
        let vertices = || cluster.vertices.chunks(format.stride());
        let positions: Vec<Vec3> = vertices().map(|it| UVec3::from_slice(it).as_vec3()).collect();
        measure(&mut header, format, &positions, triangles);
        words[start..][..HEADER_WORDS].copy_from_slice(bytemuck::cast_slice(&[header]));

        for packed in vertices().map(|vertex| pack_position(UVec3::from_slice(vertex))) {
            words.extend([packed as u32, (packed >> 32) as u32]);
        }
        for first in format.uvs().step_by(2).chain(format.colors.then(|| format.color())) {
            vertices().for_each(|vertex| words.extend([vertex[first], vertex[first + 1]]));
        }
        words.extend(triangles.iter().map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0])));
        for direction in VertexFormat::NORMAL..format.color() {
            words.extend(vertices().map(|vertex| vertex[direction]));
        }
        words.resize(words.len().next_multiple_of(2), 0);
        if repeats_positions {
            words.extend_from_within(
                start + data as usize..start + data as usize + 2 * positions.len(),
            );
        }
    }
    words.resize(words.len().next_multiple_of(HEADER_WORDS), 0);
    words
}

#[cfg(test)]
mod tests {
    use glam::Vec4;

    use super::*;
    use crate::cluster::NO_PAGE;
    use crate::{CookedMesh, EncodedPage};

    #[test]
    fn a_plain_page_is_what_a_compressed_one_decodes_to() {
        for (normals, tangents, colors, uv_sets) in [(true, true, true, 2), (true, false, false, 0)]
        {
            let format = VertexFormat { normals, tangents, colors, uv_sets };
            let vertices = Vec::from_iter((0..3 * format.stride() as u32).map(|at| at * at));
            // Compressing keeps the order of a lone triangle's vertices.
            let cluster = |material| PageCluster {
                vertices: &vertices,
                triangles: &[[0, 1, 2]],
                material,
                error: 0.0,
                lod_sphere: Vec4::ZERO,
                finer_page: NO_PAGE,
            };
            let (clusters, [mut plain, mut compressed]) =
                ([cluster(1), cluster(0)], <[CookedMesh; 2]>::default());
            plain.set_plain_page(format, &clusters);
            compressed.set_pages(vec![EncodedPage::new(format, &clusters)], 2);
            assert_eq!(plain.decode_page(0).unwrap(), compressed.decode_page(0).unwrap());
            assert_eq!((plain.page_clusters(0), plain.page_bytes), (2, compressed.page_bytes));
        }
    }
}
