//! Compresses a page. `decode` mirrors every step.

use glam::Vec4;

use super::bits::BitWriter;
use super::topology::Parents;
use super::{channel, deformation, topology};
use crate::animation::VertexDeformation;
use crate::vertex::VertexFormat;

/// A cluster on its way into a page.
#[derive(Clone, Copy, Debug)]
pub struct PageCluster<'a> {
    /// Up to 128 vertices, each used by a triangle.
    pub vertices: &'a [u32],
    /// From 1 to 128. The page may reorder and rotate them, and renumber their vertices.
    pub triangles: &'a [[u8; 3]],
    /// As in [`Cluster`](crate::cluster::Cluster).
    pub material: u32,
    /// As in [`Cluster`](crate::cluster::Cluster).
    pub error: f32,
    /// As in [`Cluster`](crate::cluster::Cluster). For source triangles, whose error is 0, it is
    /// not stored: decoding gives the sphere around the cluster's box.
    pub lod_sphere: Vec4,
    /// As in [`Cluster`](crate::cluster::Cluster).
    pub finer_page: u32,
}

/// A compressed page.
#[derive(Clone, Debug)]
pub struct EncodedPage {
    pub(crate) bytes: Vec<u8>,
    pub(crate) clusters: u32,
    pub(crate) decoded_bytes: u32,
    /// Of each cluster.
    pub(crate) finer_pages: Vec<u32>,
}

impl EncodedPage {
    /// Compresses clusters without loss.
    pub fn new(format: VertexFormat, clusters: &[PageCluster]) -> Self {
        Self::deformed(format, clusters, &[], 1.0)
    }

    /// The same with what moves each cluster's vertices, unless that list is empty. Their weights are
    /// rounded to 16 bits, and their moves to `morph_step`.
    pub fn deformed(
        format: VertexFormat,
        clusters: &[PageCluster],
        deformations: &[Vec<&VertexDeformation>],
        morph_step: f32,
    ) -> Self {
        let mut out = BitWriter::default();
        out.put(format.normals.into(), 1);
        out.put(format.tangents.into(), 1);
        out.put(format.colors.into(), 1);
        out.put(format.uv_sets as u32, 3);
        let mut decoded_bytes = 0;
        for (index, cluster) in clusters.iter().enumerate() {
            out.put_golomb(cluster.material, 0);
            out.put((cluster.error > 0.0).into(), 1);
            if cluster.error > 0.0 {
                out.put(cluster.error.to_bits(), 32);
                cluster.lod_sphere.to_array().iter().for_each(|part| out.put(part.to_bits(), 32));
                out.put_golomb(cluster.finer_page, 8);
            }
            let (parents, order) = write_geometry(&mut out, format, cluster);
            decoded_bytes += format.cluster_bytes(order.len(), cluster.triangles.len());
            if let Some(own) = deformations.get(index) {
                let own = Vec::from_iter(order.iter().map(|&vertex| own[usize::from(vertex)]));
                decoded_bytes += 4 * deformation::write(&mut out, &parents, &own, morph_step);
            }
        }
        Self {
            bytes: out.finish(),
            clusters: clusters.len() as u32,
            decoded_bytes: decoded_bytes.next_multiple_of(64) as u32,
            finer_pages: clusters.iter().map(|cluster| cluster.finer_page).collect(),
        }
    }
}

/// Returns each vertex's parents in the page, and its number before.
fn write_geometry(
    out: &mut BitWriter,
    format: VertexFormat,
    cluster: &PageCluster,
) -> (Vec<Parents>, Vec<u8>) {
    out.put(cluster.triangles.len() as u32 - 1, 7);
    let (walk, order) = topology::write(out, cluster.triangles);
    let parents = &walk.parents;
    let stride = format.stride();
    let words = |word| order.iter().map(move |&v| cluster.vertices[usize::from(v) * stride + word]);
    // The ends of the range become 32768, so that they end in zero bits like the other values.
    let snorm = |half: u32| match i32::from(half as i16) {
        end @ (32766.. | ..=-32767) => end.signum() << 15,
        value => value,
    };
    for axis in 0..3 {
        channel::write(out, parents, words(axis).map(|word| word as i32));
    }
    if format.normals {
        let normals = || words(VertexFormat::NORMAL);
        channel::write(out, parents, normals().map(snorm));
        channel::write(out, parents, normals().map(|word| snorm(word >> 16)));
    }
    if format.tangents {
        let tangents = || words(VertexFormat::TANGENT);
        channel::write(out, parents, tangents().map(|word| snorm(word & !1)));
        channel::write(out, parents, tangents().map(|word| snorm(word >> 16)));
        channel::write(out, parents, tangents().map(|word| word as i32 & 1));
    }
    for word in format.color()..format.uvs().start {
        channel::write(out, parents, words(word).map(|word| word as i32 & 0xffff));
        channel::write(out, parents, words(word).map(|word| (word >> 16) as i32));
    }
    for word in format.uvs() {
        channel::write_floats(out, parents, words(word));
    }
    (walk.parents, order)
}
