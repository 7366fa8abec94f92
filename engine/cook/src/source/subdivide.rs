//! Splits triangles until no edge is longer than a limit.
//!
//! Whether and where an edge is split depends on its two ends alone, so the triangles on both sides
//! agree without knowing of each other.

use glam::Vec3;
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
        if !self.fits(soup) {
            return None;
        }
        let mut index = 0;
        while let Some(&triangle) = soup.triangles.get(index) {
            let Some(edge) = self.edge_to_split(triangle.map(|v| soup.position(v))) else {
                index += 1;
                continue;
            };
            let ends = |edge: usize| [triangle[edge], triangle[(edge + 1) % 3]];
            let ([from, to], third) = (ends(edge), triangle[(edge + 2) % 3]);
            let middle = self.midpoint(soup.format, soup.vertex(from), soup.vertex(to));
            let added = soup.vertex_count() as u32;
            soup.vertices.extend(middle);
            let [a, b] = [from, to].map(|end| soup.deformation.get(end as usize));
            let between = a.zip(b).map(|(a, b)| a.midpoint(b));
            soup.deformation.extend(between);
            soup.triangles[index] = [from, added, third];
            soup.triangles.push([added, to, third]);
            soup.materials.push(soup.materials[index]);
        }
        Some(())
    }

    /// The longest edge, if it is too long. Edge i starts at corner i.
    fn edge_to_split(&self, [a, b, c]: [Vec3; 3]) -> Option<usize> {
        let lengths = Vec3::new(a.distance(b), b.distance(c), c.distance(a));
        (lengths.max_element() > self.max_edge).then(|| lengths.max_position())
    }

    /// Counts the result without making it, so that a refusal costs no memory.
    fn fits(&self, soup: &Soup) -> bool {
        let triangles = || soup.triangles.iter().map(|it| it.map(|v| soup.position(v)));
        let area = |[a, b, c]: [Vec3; 3]| f64::from((b - a).cross(c - a).length()) / 2.0;
        // No piece is larger than an equilateral one.
        let largest = 0.44 * f64::from(self.max_edge).powi(2);
        if triangles().map(area).sum::<f64>() / largest > MAX_SPLIT_TRIANGLES as f64 {
            return false;
        }
        let (mut count, mut pending) = (soup.triangles.len(), Vec::new());
        for triangle in triangles() {
            pending.push(triangle);
            while let Some(corners) = pending.pop() {
                let Some(edge) = self.edge_to_split(corners) else { continue };
                let [from, to, third] = [0, 1, 2].map(|step| corners[(edge + step) % 3]);
                let middle = ((from + to).as_ivec3() >> 1i32).as_vec3();
                pending.extend([[from, middle, third], [middle, to, third]]);
                count += 1;
                if count > MAX_SPLIT_TRIANGLES {
                    return false;
                }
            }
        }
        true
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
