//! What OBJ, PLY and STL have in common: polygons over one list of vertices.

use std::hash::BuildHasher;

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};
use rustc_hash::FxBuildHasher;
use sastrugi_geometry::{EncodedImage, Mesh, Model, ModelMaterial, Placement};

use crate::files::Files;
use crate::limits::{MAX_CONCAVE_CORNERS, MAX_ELEMENTS, at_most};
use crate::vertices::{self, NO_BOUNDS};
use crate::{Read, normals};

/// A file's geometry. Each attribute is empty or has one value per position.
#[derive(Default)]
pub struct Surface {
    /// Finite.
    pub positions: Vec<DVec3>,
    /// Any length; one that has no direction is made from the triangles.
    pub normals: Vec<Vec3>,
    /// sRGB from 0 to 1.
    pub colors: Vec<Vec4>,
    /// With (0, 0) at an image's bottom left, as these formats have it.
    pub uvs: Vec<Vec2>,
    pub triangles: Vec<[u32; 3]>,
    /// Empty, or one for each triangle.
    pub triangle_materials: Vec<u32>,
    /// The vertices of points and lines.
    pub undrawn: Vec<u32>,
}

impl Surface {
    /// Adds a polygon of `n` corners as `n - 2` triangles.
    pub fn add_polygon(&mut self, corners: &[u32]) -> Read<()> {
        let count = self.positions.len();
        if let Some(&bad) = corners.iter().find(|&&corner| corner as usize >= count) {
            return Err(format!("vertex {} does not exist; there are {count}", bad.cast_signed()));
        }
        match *corners {
            [] | [_] | [_, _] => self.undrawn.extend(corners),
            [a, b, c] => self.triangles.push([a, b, c]),
            _ => self.triangulate(corners)?,
        }
        Ok(())
    }

    fn triangulate(&mut self, corners: &[u32]) -> Read<()> {
        let n = corners.len();
        let first = self.positions[corners[0] as usize];
        let point = |i: usize| self.positions[corners[i % n] as usize] - first;
        let facing = |i: usize| point(i).cross(point(i + 1));
        let normal: DVec3 = (1..n - 1).map(facing).sum();
        if (1..n - 1).all(|i| facing(i).dot(normal) >= 0.0) {
            self.triangles.extend(vertices::fan(corners));
            return Ok(());
        }
        at_most(n, MAX_CONCAVE_CORNERS, "corners in a concave polygon")?;
        let (u, v) = normal.normalize_or(DVec3::Z).any_orthonormal_pair();
        let flat: Vec<f64> = (0..n).flat_map(|i| [point(i).dot(u), point(i).dot(v)]).collect();
        let ears = earcutr::earcut(&flat, &[], 2).unwrap_or_default();
        let end = self.triangles.len() + n - 2;
        for &[a, b, c] in ears.as_chunks().0 {
            let turn = (point(b) - point(a)).cross(point(c) - point(a)).dot(normal);
            self.triangles.push(if turn < 0.0 { [a, c, b] } else { [a, b, c] }.map(|i| corners[i]));
        }
        // Ear cutting drops collinear corners; a polygon still counts as n - 2 triangles.
        self.triangles.resize(end, [corners[0]; 3]);
        Ok(())
    }

    /// The material of faces that name none. It leaves vertex colours as they are.
    pub fn plain_material(&self) -> ModelMaterial {
        let mut material = ModelMaterial::default();
        if !self.colors.is_empty() {
            material.base_color = Vec4::ONE;
        }
        material
    }

    /// Makes the model, with one mesh if there are triangles.
    pub fn finish(
        self,
        mut materials: Vec<ModelMaterial>,
        images: Vec<EncodedImage>,
        files: &mut Files,
    ) -> Read<Model> {
        if self.positions.is_empty() {
            return Err("the file holds no geometry".into());
        }
        at_most(self.triangles.len(), MAX_ELEMENTS, "triangles")?;
        let position = |&vertex: &u32| self.positions[vertex as usize];
        let used = self.triangles.as_flattened().iter().chain(&self.undrawn);
        let bounds = match self.triangles.is_empty() {
            true => vertices::enclose(NO_BOUNDS, self.positions.iter().copied()),
            false => vertices::enclose(NO_BOUNDS, used.map(position)),
        };
        if !(bounds.max - bounds.min).as_vec3().is_finite() {
            return Err("the model is too large for 32-bit floats".into());
        }
        let mut model = Model { bounds, ..Model::default() };
        if self.triangles.is_empty() {
            files.warn("there are no faces, only points or lines, which are not drawn");
            return Ok(model);
        }
        if !self.undrawn.is_empty() {
            files.warn("points and lines are not drawn");
        }
        let origin = origin_for(bounds.min, bounds.max);
        let finite_or_zero = |uv: Vec2| if uv.is_finite() { uv } else { Vec2::ZERO };
        let flip = |uv: Vec2| Vec2::new(uv.x, 1.0 - uv.y);
        let uvs: Vec<Vec2> = self.uvs.into_iter().map(finite_or_zero).map(flip).collect();
        let mut mesh = Mesh {
            name: files.model_name(),
            origin,
            positions: self.positions.into_iter().map(|p| (p - origin).as_vec3()).collect(),
            normals: self.normals.into_iter().map(Vec3::normalize_or_zero).collect(),
            tangents: Vec::new(),
            colors: self.colors.into_iter().map(linear_from_srgb).collect(),
            uv_sets: if uvs.is_empty() { Vec::new() } else { vec![uvs] },
            triangles: self.triangles,
            triangle_materials: self.triangle_materials,
        };
        vertices::drop_unused(&mut mesh);
        if mesh.normals.is_empty() || mesh.normals.contains(&Vec3::ZERO) {
            normals::weld_and_smooth(&mut mesh);
        }
        // These formats do not say which side shows, and a scan's holes should not be windows.
        if !is_closed(&mesh) {
            materials.iter_mut().for_each(|material| material.two_sided = true);
        }
        model.meshes.push(mesh);
        model.placements.push(Placement { mesh: 0, model_from_mesh: DAffine3::IDENTITY });
        Ok(Model { materials, images, ..model })
    }
}

/// Whether each edge, by position, has one that runs against it. Then their hashes cancel.
fn is_closed(mesh: &Mesh) -> bool {
    let hash =
        |position: &Vec3| FxBuildHasher.hash_one((*position + 0.0).to_array().map(f32::to_bits));
    let points: Vec<u64> = mesh.positions.iter().map(hash).collect();
    let edge = |from: u64, to: u64| {
        FxBuildHasher.hash_one((from.rotate_left(32) ^ to).wrapping_mul(from | 1))
    };
    let balance = mesh.triangles.iter().fold(0u64, |sum, triangle| {
        let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
        let add =
            |sum: u64, (from, to)| sum.wrapping_add(edge(from, to)).wrapping_sub(edge(to, from));
        [(a, b), (b, c), (c, a)].into_iter().fold(sum, add)
    });
    balance == 0
}

/// Zero, unless the model lies so far off that `f32` would lose detail. Then it is near the
/// model's centre and a multiple of a power of two, so that tiles keep a common grid.
fn origin_for(min: DVec3, max: DVec3) -> DVec3 {
    let size = (max - min).max_element().max(1e-30);
    let center = min + (max - min) / 2.0;
    if center.abs().max_element() < 4.0 * size {
        return DVec3::ZERO;
    }
    let step = size.log2().floor().exp2();
    center - center % step
}

fn linear_from_srgb(color: Vec4) -> Vec4 {
    let color = color.map(|c| if c.is_nan() { 1.0 } else { c.clamp(0.0, 1.0) });
    let decode = |c: f32| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
    color.truncate().map(decode).extend(color.w)
}
