//! Turns a mesh into a [`Soup`]: on its grid, split if asked, and welded by position.

mod grid;
mod layers;
mod parts;
mod search;
mod subdivide;

use std::array;

use glam::{UVec3, Vec3};
use rayon::prelude::*;
use sastrugi_geometry::animation::VertexDeformation;
use sastrugi_geometry::vertex::{self, VertexFormat};
use sastrugi_geometry::{MAX_UV_SETS, Mesh};

pub(crate) use self::grid::{Grid, LAST_STEP};
pub(crate) use self::layers::{Clearance, Clearances, Guard};
pub(crate) use self::parts::split_by_scale;
use self::subdivide::{MAX_SPLIT_TRIANGLES, Splitter};
use crate::deformation::{self, Trial};
use crate::{CookError, CookOptions};

/// Indexed triangles on the grid, not yet in clusters.
#[derive(Default)]
pub(crate) struct Soup {
    pub format: VertexFormat,
    /// That of `format`, which is too slow to work out for each vertex.
    pub stride: usize,
    pub vertices: Vec<u32>,
    /// Each vertex's *point*. Vertices that differ only in attributes share one, and connectivity
    /// is judged by points alone. A point keeps its number through all levels.
    pub points: Vec<u32>,
    pub triangles: Vec<[u32; 3]>,
    /// One for each triangle.
    pub materials: Vec<u32>,
    /// For each vertex of the source, in grid steps; empty if no layer is near.
    pub clearances: Vec<Clearance>,
    /// For each vertex of a source that deforms.
    pub deformation: Vec<VertexDeformation>,
    /// Of a coarser level: each with a corner near it, sorted by triangle.
    pub guards: Vec<(u32, Guard)>,
}

/// What the rest of its model means for a mesh.
#[derive(Default)]
pub(crate) struct Context {
    /// The UV sets that textures read, which splitting must blend.
    pub textured_sets: [bool; MAX_UV_SETS],
    pub clearances: Clearances,
    /// The poses that judge a mesh which deforms.
    pub trials: Vec<Trial>,
}

/// Equal for equal positions: adding 0 makes -0 the same.
fn position_key(position: Vec3) -> [u32; 3] {
    (position + 0.0).to_array().map(f32::to_bits)
}

/// The position in a vertex's words.
#[inline]
pub(crate) fn position(vertex: &[u32]) -> Vec3 {
    UVec3::from_slice(vertex).as_ivec3().as_vec3()
}

/// Rounds to a multiple of 2⁻²⁰, which pages store compactly. Whole numbers do not change.
fn round_uv(value: f32) -> f32 {
    let scale = f64::from(1 << 20);
    ((f64::from(value) * scale).round() / scale) as f32 + 0.0
}

impl Soup {
    pub fn from_mesh(
        mesh: &Mesh,
        grid: &Grid,
        options: &CookOptions,
        context: &Context,
    ) -> Result<Self, CookError> {
        let positions = if context.clearances.is_empty() { &[] } else { &mesh.positions[..] };
        let clearances = positions.par_iter().map(|&at| context.clearances.at(at)).collect();
        let mut soup = Self::quantize(mesh, grid, options, clearances);
        if let Some(max_edge) = options.max_edge {
            let splitter = Splitter {
                max_edge: (f64::from(max_edge) / grid.step) as f32,
                direction_bits: grid.direction_bits,
                copied_sets: array::from_fn(|set| {
                    options.exact_uv_sets[set] && !context.textured_sets[set]
                }),
            };
            splitter.split(&mut soup).ok_or_else(|| {
                let limit = MAX_SPLIT_TRIANGLES;
                CookError::mesh(
                    mesh,
                    format!(
                        "`max_edge` of {max_edge} makes more than the limit of {limit} triangles"
                    ),
                )
            })?;
        }
        if !soup.clearances.is_empty() {
            soup.clearances.resize(soup.vertex_count(), Clearance::FREE);
        }
        let classes = deformation::unify(&mut soup, grid.step as f32);
        soup.weld(&classes);
        let has_area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
            (b - a).cross(c - a) != Vec3::ZERO
        };
        if let Some(step) = options.grid_step
            && soup.triangles.is_empty()
            && mesh.triangles.iter().any(has_area)
        {
            let cause = format!("a `grid_step` of {step} is so coarse that no triangle is left");
            return Err(CookError::mesh(mesh, cause));
        }
        Ok(soup)
    }

    pub fn vertex_count(&self) -> usize {
        self.vertices.len() / self.format.stride()
    }

    #[inline]
    pub fn vertex(&self, index: u32) -> &[u32] {
        &self.vertices[index as usize * self.stride..][..self.stride]
    }

    #[inline]
    pub fn position(&self, index: u32) -> Vec3 {
        position(self.vertex(index))
    }

    pub fn point_count(&self) -> usize {
        self.points.iter().max().map_or(0, |&last| last as usize + 1)
    }

    fn quantize(
        mesh: &Mesh,
        grid: &Grid,
        options: &CookOptions,
        mut clearances: Vec<Clearance>,
    ) -> Self {
        let format = VertexFormat {
            normals: !mesh.normals.is_empty(),
            tangents: !mesh.normals.is_empty() && !mesh.tangents.is_empty(),
            colors: !mesh.colors.is_empty(),
            uv_sets: mesh
                .uv_sets
                .iter()
                .rposition(|set| !set.is_empty())
                .map_or(0, |last| last + 1),
        };
        let bits = grid.direction_bits;
        let mut vertices = vec![0; mesh.positions.len() * format.stride()];
        vertices.par_chunks_mut(format.stride()).enumerate().for_each(|(index, words)| {
            let position = match clearances.get(index) {
                // Pieces that share a grid must round alike, whatever lies near each.
                Some(&clearance) if options.grid_step.is_none() => {
                    grid.round_clear(mesh.origin, mesh.positions[index], clearance)
                }
                _ => grid.round(mesh.origin, mesh.positions[index]),
            };
            position.write_to_slice(words);
            if format.normals {
                words[VertexFormat::NORMAL] = vertex::pack_direction(mesh.normals[index], bits);
            }
            if format.tangents {
                words[VertexFormat::TANGENT] = vertex::pack_tangent(mesh.tangents[index], bits);
            }
            if format.colors {
                words[format.color()..][..2]
                    .copy_from_slice(&vertex::pack_color(mesh.colors[index]));
            }
            for (set, words) in words[format.uvs()].chunks_mut(2).enumerate() {
                let uv = mesh.uv_sets[set].get(index).copied().unwrap_or_default().to_array();
                let uv = if options.exact_uv_sets[set] { uv } else { uv.map(round_uv) };
                words.copy_from_slice(&uv.map(f32::to_bits));
            }
        });
        let mut materials = mesh.triangle_materials.clone();
        materials.resize(mesh.triangles.len(), 0);
        for clearance in &mut clearances {
            clearance.gap /= grid.step as f32;
            clearance.opposite_gap /= grid.step as f32;
        }
        Self {
            format,
            stride: format.stride(),
            vertices,
            points: Vec::new(),
            triangles: mesh.triangles.par_iter().copied().collect(),
            materials,
            clearances,
            deformation: mesh.deformation.clone(),
            guards: Vec::new(),
        }
    }

    /// Numbers the points, merges equal vertices and drops triangles that repeat a point. Other
    /// triangles without area stay, because they may close a T-junction. Vertices in one place whose
    /// `classes` differ are different points.
    fn weld(&mut self, classes: &[u32]) {
        let count = self.vertex_count();
        let class = |vertex: u32| classes.get(vertex as usize);
        let key = |index| (vertex::pack_position(UVec3::from_slice(self.vertex(index))), index);
        let mut sorted: Vec<(u64, u32)> = (0..count as u32).into_par_iter().map(key).collect();
        sorted.par_sort_unstable_by(|a, b| {
            let rest =
                || (class(a.1), self.vertex(a.1), a.1).cmp(&(class(b.1), self.vertex(b.1), b.1));
            a.0.cmp(&b.0).then_with(rest)
        });
        let (mut points, mut first_equal) = (vec![0; count], vec![0; count]);
        let whole = |vertex: u32| (self.vertex(vertex), self.deformation.get(vertex as usize));
        let at_points = sorted.chunk_by(|a, b| a.0 == b.0 && class(a.1) == class(b.1));
        for (point, at_point) in (0..).zip(at_points) {
            for equal in at_point.chunk_by(|a, b| whole(a.1) == whole(b.1)) {
                for &(_, index) in equal {
                    points[index as usize] = point;
                    first_equal[index as usize] = equal[0].1;
                }
            }
        }
        let weld = |triangle: &mut [u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
            *triangle = triangle.map(|vertex| first_equal[vertex as usize]);
            a != b && b != c && c != a
        };
        let is_kept: Vec<bool> = self.triangles.par_iter_mut().map(weld).collect();
        if is_kept.contains(&false) {
            let (mut of_triangles, mut of_materials) = (is_kept.iter(), is_kept.iter());
            self.triangles.retain(|_| of_triangles.next() == Some(&true));
            self.materials.retain(|_| of_materials.next() == Some(&true));
        }
        self.points = points;
    }
}
