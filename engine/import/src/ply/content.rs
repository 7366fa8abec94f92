//! Gathers a PLY file's records, and makes a surface of them.

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::header::Number;
use super::records::{ALPHA, COLOR, Layout, MATERIAL, NORMAL, POSITION, Record, TEXTURE, UV};
use crate::faults::Faults;
use crate::files::Files;
use crate::normals::UNGROUPED;
use crate::surface::{PLAIN_SRGB, Surface};
use crate::{Read, vertices};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Vertex,
    Face,
    Strips,
    Material,
    Other,
}

/// What an element's records are, and which quantities they have.
pub struct Shape {
    pub kind: Kind,
    has_normal: bool,
    has_uv: bool,
    has_texture: bool,
    has_material: bool,
    has_color: bool,
    has_alpha: bool,
    has_float_color: bool,
}

impl Shape {
    pub fn of(name: &str, layout: &Layout) -> Read<Self> {
        let kind = match name {
            "vertex" | "vertices" if !layout.has(POSITION, 3) => {
                return Err("vertices lack x, y or z".into());
            }
            "face" | "faces" if !layout.has_indices() => {
                return Err("faces lack the list vertex_indices".into());
            }
            "vertex" | "vertices" => Kind::Vertex,
            "face" | "faces" => Kind::Face,
            "tristrips" => Kind::Strips,
            "material" => Kind::Material,
            _ => Kind::Other,
        };
        Ok(Self {
            kind,
            has_normal: layout.has(NORMAL, 3),
            has_uv: layout.has(UV, 2),
            has_texture: layout.has(TEXTURE, 1),
            has_material: layout.has(MATERIAL, 1),
            has_color: layout.has(COLOR, 3),
            has_float_color: matches!(layout.number(COLOR), Some(Number::Float(_))),
            has_alpha: layout.has(ALPHA, 1),
        })
    }

    #[inline]
    fn color(&self, record: &Record) -> Option<Vec4> {
        // Without alpha it is NaN, which becomes 1.
        let alpha = if self.has_alpha { record.scalars[ALPHA] } else { f64::NAN };
        let color = DVec3::from_slice(&record.scalars[COLOR..]).extend(alpha).as_vec4();
        self.has_color.then(|| if self.has_float_color { color } else { color / 255.0 })
    }
}

/// A list for each quantity, empty if the file lacks it. Faces may come before their vertices.
#[derive(Default)]
pub struct Content {
    positions: Vec<DVec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colors: Vec<Vec4>,
    vertex_materials: Vec<u32>,
    corners: Vec<u32>,
    corner_uvs: Vec<Vec2>,
    face_sizes: Vec<u32>,
    face_colors: Vec<Vec4>,
    face_textures: Vec<u32>,
    face_materials: Vec<u32>,
    material_colors: Vec<Vec4>,
}

impl Content {
    #[inline]
    pub fn add(&mut self, shape: &Shape, record: &Record) {
        let vector = |first: usize| DVec3::from_slice(&record.scalars[first..]);
        let index = |place: usize| record.scalars[place] as i64 as u32;
        match shape.kind {
            Kind::Vertex => {
                self.positions.push(vector(POSITION));
                self.normals.extend(shape.has_normal.then(|| vector(NORMAL).as_vec3()));
                self.uvs.extend(shape.has_uv.then(|| vector(UV).truncate().as_vec2()));
                self.colors.extend(shape.color(record));
                self.vertex_materials.extend(shape.has_material.then(|| index(MATERIAL)));
            }
            Kind::Face => {
                if !record.corner_uvs.is_empty()
                    && record.corner_uvs.len() == 2 * record.indices.len()
                {
                    self.corner_uvs.resize(self.corners.len(), Vec2::ZERO);
                    self.corner_uvs.extend(record.corner_uvs.chunks(2).map(Vec2::from_slice));
                }
                self.corners.extend_from_slice(&record.indices);
                self.face_sizes.push(record.indices.len() as u32);
                self.face_colors.extend(shape.color(record));
                self.face_textures.extend(shape.has_texture.then(|| index(TEXTURE)));
                self.face_materials.extend(shape.has_material.then(|| index(MATERIAL)));
            }
            Kind::Strips => {
                for triangle in record.indices.split(|&i| i == u32::MAX).flat_map(vertices::strip) {
                    self.corners.extend(triangle);
                    self.face_sizes.push(3);
                }
            }
            Kind::Material => self.material_colors.extend(shape.color(record)),
            Kind::Other => {}
        }
    }

    /// Adds the records that follow these.
    pub fn append(&mut self, mut next: Self) {
        if !next.corner_uvs.is_empty() {
            self.corner_uvs.resize(self.corners.len(), Vec2::ZERO);
        }
        macro_rules! append {
            ($($list:ident),*) => { $(self.$list.append(&mut next.$list);)* };
        }
        append!(positions, normals, uvs, colors, vertex_materials, corners, corner_uvs);
        append!(face_sizes, face_colors, face_textures, face_materials, material_colors);
    }

    /// Material `i` is for texture `i`, and the one after the last for faces that have none.
    pub fn finish(mut self, textures: u32, faults: &mut Faults, files: &mut Files) -> Surface {
        // An element that is listed twice may have other properties the second time.
        let vertex_count = self.positions.len();
        if self.normals.len() != vertex_count {
            self.normals.clear();
        }
        if self.uvs.len() != vertex_count {
            self.uvs.clear();
        }
        self.choose_colors(files);
        let mut surface = match self.face_colors.is_empty() && self.corner_uvs.is_empty() {
            true => Surface {
                positions: std::mem::take(&mut self.positions),
                normals: std::mem::take(&mut self.normals),
                uvs: std::mem::take(&mut self.uvs),
                colors: std::mem::take(&mut self.colors),
                ..Surface::default()
            },
            false => self.vertex_per_corner(),
        };
        let is_per_corner = !self.positions.is_empty();
        let (mut first, mut own) = (0, Vec::new());
        for (index, &size) in self.face_sizes.iter().enumerate() {
            let range = first..first + size as usize;
            first = range.end;
            let mut face = &self.corners[range.clone()];
            let known = vertices::check_indices(face, vertex_count);
            if is_per_corner {
                own.clear();
                own.extend(range.map(|corner| corner as u32));
                face = &own;
            }
            faults.face(known.and_then(|()| surface.add_polygon(face)), || format!("face {index}"));
            let texture = self.face_textures.get(index).map_or(0, |&it| it.min(textures));
            surface.style_new_triangles(texture, UNGROUPED);
        }
        surface
    }

    /// Leaves colours on the vertices or on the faces. Programs write both, and fill the unused
    /// kind with a grey.
    fn choose_colors(&mut self, files: &mut Files) {
        let lists = [&mut self.colors, &mut self.face_colors, &mut self.material_colors];
        lists.into_iter().for_each(|colors| rescale(colors));
        let of_material = |&index: &u32| {
            self.material_colors.get(index as usize).copied().unwrap_or(PLAIN_SRGB.extend(1.0))
        };
        if !self.material_colors.is_empty() {
            if self.colors.is_empty() {
                self.colors = self.vertex_materials.iter().map(of_material).collect();
            }
            if self.face_colors.is_empty() {
                self.face_colors = self.face_materials.iter().map(of_material).collect();
            }
        }
        let by_vertex = interest(&self.colors, self.positions.len());
        let by_face = interest(&self.face_colors, self.face_sizes.len());
        if by_vertex.min(by_face) >= Interest::Hue {
            let dropped = if by_face > by_vertex { "vertices" } else { "faces" };
            files.warn(format!(
                "vertices and faces both have colours; those of {dropped} are left out"
            ));
        }
        if by_face > by_vertex || by_vertex == Interest::None {
            self.colors.clear();
        }
        if by_face <= by_vertex {
            self.face_colors.clear();
        }
        if self.colors.iter().chain(&self.face_colors).any(|it| it.w > 0.0 && it.w < 1.0) {
            files.warn("the alpha of its colours does not make it transparent");
        }
    }

    /// Moves what faces say about their corners into vertices of their own.
    fn vertex_per_corner(&mut self) -> Surface {
        fn spread<T: Copy + Default>(values: &[T], corners: &[u32]) -> Vec<T> {
            let corners = if values.is_empty() { &[] } else { corners };
            corners.iter().map(|&at| values.get(at as usize).copied().unwrap_or_default()).collect()
        }
        let mut surface = Surface {
            positions: spread(&self.positions, &self.corners),
            normals: spread(&self.normals, &self.corners),
            colors: spread(&self.colors, &self.corners),
            uvs: spread(&self.uvs, &self.corners),
            ..Surface::default()
        };
        if !self.corner_uvs.is_empty() {
            surface.uvs = std::mem::take(&mut self.corner_uvs);
            surface.uvs.resize(self.corners.len(), Vec2::ZERO);
        }
        if !self.face_colors.is_empty() {
            let faces = self.face_colors.iter().zip(&self.face_sizes);
            surface.colors =
                faces.flat_map(|(&c, &n)| std::iter::repeat_n(c, n as usize)).collect();
        }
        surface
    }
}

/// A type says little: floats may run to 255, and wide integers to 255 or to 65,535. Integers have
/// been divided by 255 already, so either is now 255 or 257 times too large, or is right.
fn rescale(colors: &mut [Vec4]) {
    let full = |most: f32| match most {
        ..=2.0 => 1.0,
        _ if most <= 255.0 && most.fract() == 0.0 => 255.0,
        _ => 257.0,
    };
    let most = |of: fn(&Vec4) -> f32| colors.iter().map(of).fold(0.0, f32::max);
    let full =
        Vec3::splat(full(most(|it| it.truncate().max_element()))).extend(full(most(|it| it.w)));
    colors.iter_mut().for_each(|color| *color /= full);
}

/// How much a list of colours says.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Interest {
    None,
    White,
    Grey,
    Hue,
    Varied,
}

fn interest(colors: &[Vec4], needed: usize) -> Interest {
    let Some(first) = colors.first().filter(|_| colors.len() == needed).map(|it| it.truncate())
    else {
        return Interest::None;
    };
    match first {
        _ if colors.iter().any(|color| color.truncate() != first) => Interest::Varied,
        _ if first.min_element() < first.max_element() => Interest::Hue,
        _ if first == Vec3::ONE => Interest::White,
        _ => Interest::Grey,
    }
}
