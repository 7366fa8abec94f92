//! Splits triangles until no edge is longer than a limit.
//!
//! Whether and where an edge is split depends on its two ends alone, so the triangles on both sides
//! agree without knowing of each other.

use sastrugi_geometry::MAX_UV_SETS;
use sastrugi_geometry::vertex::{self, VertexFormat};

use super::{Soup, round_uv};

/// The most triangles that splitting may make.
pub(super) const MAX_SPLIT_TRIANGLES: usize = 50_000_000;

pub(super) struct Splitter {
    /// In grid steps.
    pub max_edge: f32,
    pub direction_bits: u32,
    /// UV sets in which a new vertex copies an end of its edge.
    pub copied_sets: [bool; MAX_UV_SETS],
}

impl Splitter {
    /// `None` when the result would be too large.
    pub fn split(&self, soup: &mut Soup) -> Option<()> {
        let pieces = |triangle: &[u32; 3]| {
            let [a, b, c] =
                triangle.map(|v| soup.position(v).as_dvec3() / f64::from(self.max_edge));
            (2.0 * (b - a).cross(c - a).length()).max(a.distance(b).max(b.distance(c)))
        };
        if soup.triangles.iter().map(pieces).sum::<f64>() > MAX_SPLIT_TRIANGLES as f64 {
            return None;
        }
        let mut index = 0;
        while let Some(&triangle) = soup.triangles.get(index) {
            let ends = |edge: usize| [triangle[edge], triangle[(edge + 1) % 3]];
            let length = |edge| soup.position(ends(edge)[0]).distance(soup.position(ends(edge)[1]));
            let edge = glam::Vec3::from_array([0, 1, 2].map(length)).max_position();
            if length(edge) <= self.max_edge {
                index += 1;
                continue;
            }
            if soup.triangles.len() >= MAX_SPLIT_TRIANGLES {
                return None;
            }
            let ([from, to], third) = (ends(edge), triangle[(edge + 2) % 3]);
            let middle = self.midpoint(soup.format, soup.vertex(from), soup.vertex(to));
            let added = soup.vertex_count() as u32;
            soup.vertices.extend(middle);
            soup.triangles[index] = [from, added, third];
            soup.triangles.push([added, to, third]);
            soup.materials.push(soup.materials[index]);
        }
        Some(())
    }

    fn midpoint(&self, format: VertexFormat, a: &[u32], b: &[u32]) -> Vec<u32> {
        let (a, b) = (a.min(b), a.max(b));
        let mut words = a.to_vec();
        (0..3).for_each(|axis| words[axis] = a[axis].midpoint(b[axis]));
        let between = |word: usize| {
            let [a, b] = [a[word], b[word]].map(vertex::unpack_direction);
            (a + b).normalize_or(a)
        };
        if format.normals {
            let normal = between(VertexFormat::NORMAL);
            words[VertexFormat::NORMAL] = vertex::pack_direction(normal, self.direction_bits);
        }
        if format.tangents {
            let sign = vertex::unpack_tangent(a[VertexFormat::TANGENT]).w;
            let tangent = between(VertexFormat::TANGENT).extend(sign);
            words[VertexFormat::TANGENT] = vertex::pack_tangent(tangent, self.direction_bits);
        }
        if format.colors {
            let [a, b] = [a, b].map(|end| vertex::unpack_color(&end[format.color()..]));
            words[format.color()..][..2].copy_from_slice(&vertex::pack_color((a + b) / 2.0));
        }
        for (index, word) in format.uvs().enumerate() {
            if !self.copied_sets[index / 2] {
                let middle = f32::from_bits(a[word]).midpoint(f32::from_bits(b[word]));
                words[word] = round_uv(middle).to_bits();
            }
        }
        words
    }
}
