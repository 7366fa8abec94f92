//! An FBX mesh, whose attributes each have their own indices, as indexed triangles.

use glam::{DVec2, DVec3, DVec4, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;
use sastrugi_geometry::animation::VertexDeformation;
use sastrugi_geometry::{MAX_UV_SETS, Mesh};

use super::vector;
use crate::faults::Faults;
use crate::files::quoted;
use crate::normals;
use crate::surface::{linear_from_srgb, origin_for};
use crate::vertices::{self, NO_BOUNDS};

pub fn is_subdivided(mesh: &ufbx::Mesh) -> bool {
    use ufbx::SubdivisionDisplayMode::{HullAndSmooth, Smooth};
    matches!(mesh.subdivision_display_mode, HullAndSmooth | Smooth)
}

/// A corner's attributes but for its position.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Attributes {
    normal: [f32; 3],
    color: [f32; 4],
    uvs: [[f32; 2]; MAX_UV_SETS],
}

/// The value at a corner, unless an index is bad.
fn at<'a, T>(values: &'a [T], indices: &[u32], corner: usize) -> Option<&'a T> {
    values.get(*indices.get(corner)? as usize)
}

fn position(source: &ufbx::Mesh, corner: usize) -> Option<DVec3> {
    let list = &source.vertex_position;
    at(&list.values, &list.indices, corner).map(vector).filter(|it| it.as_vec3().is_finite())
}

fn attributes(source: &ufbx::Mesh, corner: usize) -> Attributes {
    let (normals, colors) = (&source.vertex_normal, &source.vertex_color);
    let normal = at(&normals.values, &normals.indices, corner).map(vector).unwrap_or_default();
    let color = at(&colors.values, &colors.indices, corner);
    let color = color.map_or(Vec4::ONE, |it| DVec4::new(it.x, it.y, it.z, it.w).as_vec4());
    let mut uvs = [[0.0; 2]; MAX_UV_SETS];
    for (to, set) in uvs.iter_mut().zip(source.uv_sets.iter().map(|set| &set.vertex_uv)) {
        let uv =
            at(&set.values, &set.indices, corner).map(|it| DVec2::new(it.x, 1.0 - it.y).as_vec2());
        *to = uv.filter(|uv| uv.is_finite()).unwrap_or_default().into();
    }
    Attributes { normal: normal.normalize_or_zero().as_vec3().into(), color: color.into(), uvs }
}

/// `material` gives the model's index for one of the mesh's own, and `points` is empty or says what
/// moves each of its points. `None` without triangles.
pub fn convert(
    source: &ufbx::Mesh,
    points: &[VertexDeformation],
    material: &mut impl FnMut(u32) -> u32,
    faults: &mut Faults,
) -> Option<Mesh> {
    let name = source.element.instances.first().map_or("", |node| &node.element.name);
    let mut mesh = Mesh { name: name.into(), ..Mesh::default() };
    let (mut positions, mut all) = (Vec::new(), Vec::<Attributes>::new());
    let mut known = FxHashMap::<(u32, [u32; 15]), u32>::default();
    let (mut triangulated, mut vertices) = (vec![0; 3 * source.max_face_triangles], Vec::new());
    for (index, &face) in source.faces.iter().enumerate() {
        if face.num_indices < 3 || source.face_hole.get(index) == Some(&true) {
            continue;
        }
        let corners = (face.index_begin as usize..).take(face.num_indices as usize);
        let is_sound = corners.clone().all(|corner| position(source, corner).is_some());
        let checked =
            is_sound.then_some(()).ok_or_else(|| "a vertex is missing or not finite".into());
        faults.face(checked, || format!("mesh {}, face {index}", quoted(name)));
        if !is_sound {
            continue;
        }
        vertices.clear();
        vertices.extend(corners.map(|corner| {
            let own = attributes(source, corner);
            *known.entry((source.vertex_indices[corner], bytemuck::cast(own))).or_insert_with(
                || {
                    positions.extend(position(source, corner));
                    mesh.deformation
                        .extend(points.get(source.vertex_indices[corner] as usize).cloned());
                    all.push(own);
                    all.len() as u32 - 1
                },
            )
        }));
        let count = source.triangulate_face(&mut triangulated, face) as usize;
        let triangles = triangulated.as_chunks::<3>().0[..count].iter();
        let vertex = |corner: u32| vertices[(corner - face.index_begin) as usize];
        mesh.triangles.extend(triangles.map(|corners| corners.map(vertex)));
        let own = source.face_material.get(index).copied().unwrap_or(0);
        mesh.triangle_materials.resize(mesh.triangles.len(), material(own));
    }
    if mesh.triangles.is_empty() {
        return None;
    }
    let bounds = vertices::enclose(NO_BOUNDS, positions.iter().copied());
    mesh.origin = origin_for(bounds.min, bounds.max);
    mesh.positions = positions.iter().map(|&it| (it - mesh.origin).as_vec3()).collect();
    mesh.normals = all.iter().map(|it| Vec3::from(it.normal)).collect();
    if all.iter().any(|it| it.color != [1.0; 4]) {
        mesh.colors = all.iter().map(|it| linear_from_srgb(it.color.into())).collect();
    }
    let set = |set: usize| all.iter().map(|it| Vec2::from(it.uvs[set])).collect();
    mesh.uv_sets = (0..source.uv_sets.len().min(MAX_UV_SETS)).map(set).collect();
    vertices::drop_unused(&mut mesh);
    normals::fill_zeros(&mut mesh);
    Some(mesh)
}
