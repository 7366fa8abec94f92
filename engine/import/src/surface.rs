//! What OBJ, PLY and STL have in common: polygons over one list of vertices.

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};
use sastrugi_geometry::{EncodedImage, Mesh, Model, ModelMaterial, Placement};

use crate::faults::Faults;
use crate::files::Files;
use crate::limits::{MAX_CONCAVE_CORNERS, MAX_MESH_TRIANGLES, at_most};
use crate::normals::UNGROUPED;
use crate::vertices::{self, NO_BOUNDS};
use crate::{Read, normals};

/// The plain material's grey, for faces that lack a colour where others have one.
pub const PLAIN_SRGB: Vec3 = Vec3::splat(0.797_738);

/// A file's geometry. Each attribute is empty or has one value per position.
#[derive(Default)]
pub struct Surface {
    /// A face with one that is not finite is refused.
    pub positions: Vec<DVec3>,
    /// Any length; one that has no direction is made from the triangles.
    pub normals: Vec<Vec3>,
    /// sRGB from 0 to 1. NaN stands for 1.
    pub colors: Vec<Vec4>,
    /// With (0, 0) at an image's bottom left, as these formats have it.
    pub uvs: Vec<Vec2>,
    pub triangles: Vec<[u32; 3]>,
    /// Empty, or one for each triangle.
    pub triangle_materials: Vec<u32>,
    /// Empty, or one smoothing group for each triangle.
    pub triangle_groups: Vec<u32>,
    /// Whether the file has points or lines.
    pub has_undrawn: bool,
    /// The triangles that have their material and group.
    pub styled: usize,
}

impl Surface {
    /// Adds a polygon of `n` corners, which must exist, as `n - 2` triangles.
    #[inline]
    pub fn add_polygon(&mut self, corners: &[u32]) -> Read<()> {
        if !corners.iter().all(|&corner| self.positions[corner as usize].is_finite()) {
            return Err("a position is not a finite number".into());
        }
        match *corners {
            [] | [_] | [_, _] => self.has_undrawn = true,
            [a, b, c] => self.triangles.push([a, b, c]),
            _ => self.triangulate(corners)?,
        }
        Ok(())
    }

    /// Gives the triangles since the last call a material and a smoothing group.
    #[inline]
    pub fn style_new_triangles(&mut self, material: u32, group: u32) {
        let (old, new) = (self.styled, self.triangles.len());
        let lists = [
            (&mut self.triangle_materials, material, 0),
            (&mut self.triangle_groups, group, UNGROUPED),
        ];
        for (list, value, usual) in lists {
            if value != usual || !list.is_empty() {
                list.resize(old, usual);
                list.resize(new, value);
            }
        }
        self.styled = new;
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

    /// Reports the file's faults. If they have left no vertex, they are why it is refused.
    pub fn settle(&self, faults: Faults, files: &mut Files) -> Read<()> {
        let has_vertex = self.positions.iter().any(|position| position.is_finite());
        if has_vertex { faults.settle(files) } else { faults.refuse() }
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
        at_most(self.triangles.len(), MAX_MESH_TRIANGLES, "triangles")?;
        let drawn = self.triangles.as_flattened().iter().map(|&it| self.positions[it as usize]);
        let points = self.positions.iter().copied().filter(|point| point.is_finite());
        let bounds = match self.triangles.is_empty() {
            true => vertices::enclose(NO_BOUNDS, points),
            false => vertices::enclose(NO_BOUNDS, drawn),
        };
        if bounds == NO_BOUNDS {
            return Err("the file holds no geometry".into());
        }
        vertices::check_size(bounds)?;
        let mut model = Model { bounds, ..Model::default() };
        if self.triangles.is_empty() {
            files.warn("there are no faces, only points or lines, which are not drawn");
            return Ok(model);
        }
        if self.has_undrawn {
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
            deformation: Vec::new(),
            triangles: self.triangles,
            triangle_materials: self.triangle_materials,
        };
        vertices::drop_unused(&mut mesh);
        vertices::prefer_textures(&mut mesh, &materials, files);
        if mesh.normals.is_empty() || mesh.normals.contains(&Vec3::ZERO) {
            normals::weld_and_smooth(&mut mesh, &self.triangle_groups);
        }
        // These formats do not say which side shows. A scan's holes should not be windows, and a
        // closed mesh may be a room.
        materials.iter_mut().for_each(|material| material.two_sided = true);
        model.meshes.push(mesh);
        model.placements.push(Placement { mesh: 0, model_from_mesh: DAffine3::IDENTITY });
        Ok(Model { materials, images, ..model })
    }
}

/// Zero, unless the model lies so far off that `f32` would lose detail. Then it is near the
/// model's centre and a multiple of a power of two, so that tiles keep a common grid.
pub fn origin_for(min: DVec3, max: DVec3) -> DVec3 {
    let size = (max - min).max_element().max(1e-30);
    let center = min + (max - min) / 2.0;
    if center.abs().max_element() < 4.0 * size {
        return DVec3::ZERO;
    }
    let step = size.log2().floor().exp2();
    center - center % step
}

pub fn linear_from_srgb(color: Vec4) -> Vec4 {
    let color = color.map(|c| if c.is_nan() { 1.0 } else { c.clamp(0.0, 1.0) });
    let decode = |c: f32| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
    color.truncate().map(decode).extend(color.w)
}
