//! A glTF mesh's primitives. Those with the same attributes become one mesh.

use glam::{Vec2, Vec3, Vec4};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index};
use sastrugi_geometry::animation::{MAX_INFLUENCES, MAX_MORPH_TARGETS};
use sastrugi_geometry::{MAX_UV_SETS, Mesh};

use super::accessors::{Buffers, valid};
use super::compressed::Draco;
use super::materials::Materials;
use crate::faults::Faults;
use crate::files::Files;
use crate::limits::{MAX_ELEMENTS, at_most};
use crate::{Read, normals, vertices};

#[derive(Default)]
pub struct Parts {
    pub meshes: Vec<Mesh>,
    /// The vertices of points and lines.
    pub undrawn: Vec<Vec3>,
}

/// A primitive's vertices, once they are in one of [`Parts::meshes`].
#[derive(Clone, Copy)]
struct Span {
    mesh: usize,
    first: u32,
    count: u32,
    /// Whether all of their positions are.
    is_finite: bool,
}

pub fn read(
    (mesh_index, source): (usize, &gltf::json::Mesh),
    buffers: &Buffers,
    materials: &mut Materials,
    faults: &mut Faults,
    files: &mut Files,
) -> Read<Parts> {
    let mut parts = Parts::default();
    let mut previous: Option<(&Primitive, Span)> = None;
    for (index, primitive) in source.primitives.iter().enumerate() {
        let mut add = || {
            let draco = Draco::of(primitive, buffers)?;
            let reader = Reader { primitive, buffers, draco };
            // Primitives often differ only in their indices.
            let shared = previous.filter(|(other, _)| {
                other.attributes == primitive.attributes && other.targets.is_none()
            });
            let span =
                match shared.filter(|_| reader.draco.is_none() && primitive.targets.is_none()) {
                    Some((_, span)) => span,
                    None => match reader.vertices(files)? {
                        Some(vertices) => parts.append(vertices)?,
                        None => {
                            files.warn("a primitive without positions is left out");
                            return Ok(());
                        }
                    },
                };
            previous = Some((primitive, span));
            let indices = reader.indices(span)?;
            let mesh = &mut parts.meshes[span.mesh];
            let positions = &mesh.positions[span.first as usize..][..span.count as usize];
            let before = mesh.triangles.len();
            match valid(&primitive.mode, "mode")? {
                Mode::TriangleStrip if reader.draco.is_none() => {
                    mesh.triangles.extend(vertices::strip(&indices));
                }
                Mode::TriangleFan => mesh.triangles.extend(vertices::fan(&indices)),
                Mode::Triangles | Mode::TriangleStrip => {
                    mesh.triangles.extend_from_slice(indices.as_chunks().0)
                }
                _ => {
                    let points =
                        indices.iter().filter_map(|&vertex| positions.get(vertex as usize));
                    parts.undrawn.extend(points.filter(|point| point.is_finite()));
                    files.warn("points and lines are not drawn");
                    return Ok(());
                }
            }
            if span.is_finite && indices.iter().all(|&vertex| vertex < span.count) {
                faults.keep(mesh.triangles.len() - before);
            } else {
                for triangle in mesh.triangles.split_off(before) {
                    let checked = check_triangle(triangle, positions);
                    mesh.triangles.extend(checked.is_ok().then_some(triangle));
                    faults.face(checked, || format!("meshes[{mesh_index}].primitives[{index}]"));
                }
            }
            if span.first > 0 {
                mesh.triangles[before..]
                    .as_flattened_mut()
                    .iter_mut()
                    .for_each(|it| *it += span.first);
            }
            let material = materials.slot(primitive, files);
            mesh.triangle_materials.resize(mesh.triangles.len(), material);
            at_most(mesh.triangles.len(), MAX_ELEMENTS, "triangles")
        };
        add().map_err(|cause: String| format!("primitives[{index}]: {cause}"))?;
    }
    parts.meshes.retain(|mesh| !mesh.triangles.is_empty());
    for mesh in &mut parts.meshes {
        mesh.name = source.name.clone().unwrap_or_default();
        vertices::drop_unused(mesh);
        repair(mesh, files);
        if mesh.deformation.iter().all(|vertex| *vertex == Default::default()) {
            mesh.deformation = Vec::new();
        }
    }
    Ok(parts)
}

fn check_triangle(triangle: [u32; 3], positions: &[Vec3]) -> Read<()> {
    vertices::check_indices(&triangle, positions.len())?;
    match triangle.into_iter().find(|&vertex| !positions[vertex as usize].is_finite()) {
        Some(vertex) => Err(format!("the position of vertex {vertex} is not a finite number")),
        None => Ok(()),
    }
}

impl Parts {
    fn append(&mut self, new: Mesh) -> Read<Span> {
        let form = |m: &Mesh| {
            (
                m.normals.is_empty(),
                m.tangents.is_empty(),
                m.colors.is_empty(),
                m.uv_sets.len(),
                m.deformation.first().map(|it| it.weights[0] > 0.0),
            )
        };
        let count = new.positions.len() as u32;
        let is_finite = new.positions.iter().all(|position| position.is_finite());
        let Some(index) = self.meshes.iter().position(|mesh| form(mesh) == form(&new)) else {
            self.meshes.push(new);
            return Ok(Span { mesh: self.meshes.len() - 1, first: 0, count, is_finite });
        };
        let mesh = &mut self.meshes[index];
        let first = mesh.positions.len() as u32;
        at_most(mesh.positions.len() + new.positions.len(), MAX_ELEMENTS, "vertices")?;
        mesh.positions.extend(new.positions);
        mesh.normals.extend(new.normals);
        mesh.tangents.extend(new.tangents);
        mesh.colors.extend(new.colors);
        mesh.deformation.extend(new.deformation);
        mesh.uv_sets.iter_mut().zip(new.uv_sets).for_each(|(set, more)| set.extend(more));
        Ok(Span { mesh: index, first, count, is_finite })
    }
}

struct Reader<'a> {
    primitive: &'a Primitive,
    buffers: &'a Buffers<'a>,
    draco: Option<Draco>,
}

impl Reader<'_> {
    /// Empty if the primitive lacks it.
    fn attribute<T: From<[f32; N]>, const N: usize>(&self, semantic: Semantic) -> Read<Vec<T>> {
        let name = semantic.to_string();
        let Some(accessor) = self.primitive.attributes.get(&Checked::Valid(semantic)) else {
            return Ok(Vec::new());
        };
        let scale = self.buffers.scale(accessor.value())?;
        let values = match self.draco.as_ref().and_then(|draco| draco.floats(&name, scale)) {
            Some(values) => Ok(values),
            None => self.buffers.floats(accessor.value(), N.min(3)),
        };
        Ok(values.map_err(|cause| format!("{name}: {cause}"))?.into_iter().map(T::from).collect())
    }

    /// An attribute that the mesh can do without. A bad one is left out with a warning.
    fn optional<T: From<[f32; N]>, const N: usize>(
        &self,
        semantic: Semantic,
        count: usize,
        files: &mut Files,
    ) -> Vec<T> {
        let name = semantic.to_string();
        let values = self.attribute(semantic).and_then(|values| match values.len() {
            length if length == 0 || length == count => Ok(values),
            length => Err(format!("{name} has {length} values for {count} positions")),
        });
        values
            .inspect_err(|cause| files.warn(format!("an attribute is left out: {cause}")))
            .unwrap_or_default()
    }

    fn vertices(&self, files: &mut Files) -> Read<Option<Mesh>> {
        let positions = self.attribute::<_, 3>(Semantic::Positions)?;
        let count = positions.len();
        if count == 0 {
            return Ok(None);
        }
        let mut mesh = Mesh {
            positions,
            normals: self.optional::<_, 3>(Semantic::Normals, count, files),
            tangents: self.optional::<_, 4>(Semantic::Tangents, count, files),
            colors: self.optional::<_, 4>(Semantic::Colors(0), count, files),
            ..Mesh::default()
        };
        self.read_skin(&mut mesh, files)?;
        self.read_targets(&mut mesh, files)?;
        for set in 0..MAX_UV_SETS {
            let uvs = self.optional::<_, 2>(Semantic::TexCoords(set as u32), count, files);
            if !uvs.is_empty() {
                mesh.uv_sets.resize(set, vec![Vec2::ZERO; count]);
                mesh.uv_sets.push(uvs);
            }
        }
        let beyond = Checked::Valid(Semantic::TexCoords(MAX_UV_SETS as u32));
        if self.primitive.attributes.contains_key(&beyond) {
            files.warn(format!("UV sets after the first {MAX_UV_SETS} are left out"));
        }
        if mesh.normals.is_empty() {
            mesh.tangents = Vec::new();
        }
        Ok(Some(mesh))
    }

    fn read_targets(&self, mesh: &mut Mesh, files: &mut Files) -> Read<()> {
        let (count, targets) =
            (mesh.positions.len(), self.primitive.targets.as_deref().unwrap_or_default());
        at_most(targets.len(), MAX_MORPH_TARGETS, "morph targets")?;
        for (index, target) in (0..).zip(targets) {
            let read = |accessor: Option<Index<Accessor>>| {
                let Some(accessor) = accessor else { return Ok(Vec::new()) };
                let moves = self.buffers.floats::<3>(accessor.value(), 3)?;
                match moves.len() {
                    length if length == count => Ok(moves),
                    length => Err(format!("it has {length} values for {count} positions")),
                }
            };
            let normals = target.normals.filter(|_| !mesh.normals.is_empty());
            let (positions, normals) = match (read(target.positions), read(normals)) {
                (Ok(positions), Ok(normals)) => (positions, normals),
                (Err(cause), _) | (_, Err(cause)) => {
                    files.warn(format!("the morph target {index} is left out: {cause}"));
                    continue;
                }
            };
            mesh.deformation.resize_with(count, Default::default);
            for (at, vertex) in mesh.deformation.iter_mut().enumerate() {
                let [position, normal] =
                    [&positions, &normals].map(|it| it.get(at).map_or(Vec3::ZERO, |&it| it.into()));
                vertex.deltas.extend(vertices::delta(index, position, normal, files));
            }
        }
        Ok(())
    }

    fn read_skin(&self, mesh: &mut Mesh, files: &mut Files) -> Read<()> {
        let (count, mut sets) = (mesh.positions.len(), Vec::new());
        for set in 0.. {
            let joints: Vec<[f32; 4]> = self.attribute::<_, 4>(Semantic::Joints(set))?;
            let weights: Vec<[f32; 4]> = self.attribute::<_, 4>(Semantic::Weights(set))?;
            match [joints.len(), weights.len()] {
                [0, 0] => break,
                lengths if lengths == [count; 2] => sets.push((joints, weights)),
                [joints, weights] => {
                    return Err(format!(
                        "JOINTS_{set} and WEIGHTS_{set} have {joints} and {weights} values for {count} positions"
                    ));
                }
            }
        }
        mesh.deformation.resize_with(if sets.is_empty() { 0 } else { count }, Default::default);
        let (mut own, mut is_repaired) = (Vec::new(), false);
        for (at, vertex) in mesh.deformation.iter_mut().enumerate() {
            own.clear();
            own.extend(sets.iter().flat_map(|(joints, weights)| {
                joints[at].map(|it| it as u16).into_iter().zip(weights[at])
            }));
            // Eight-bit weights alone miss by this much.
            let is_whole = (own.iter().map(|it| it.1).sum::<f32>() - 1.0).abs() < 0.02;
            is_repaired |= !is_whole || own.iter().any(|it| it.1 < 0.0);
            if vertex.set_influences(&mut own) > MAX_INFLUENCES {
                files.warn(vertices::TOO_MANY_JOINTS);
            }
        }
        if is_repaired {
            files.warn("some vertices' weights did not sum to 1, and were repaired");
        }
        Ok(())
    }

    /// Into the primitive's own vertices. They have not been checked.
    fn indices(&self, span: Span) -> Read<Vec<u32>> {
        match (&self.draco, self.primitive.indices) {
            (Some(draco), _) => Ok(draco.indices()),
            (None, Some(accessor)) => self.buffers.indices(accessor.value()),
            (None, None) => Ok((0..span.count).collect()),
        }
    }
}

/// Brings attributes into the ranges that [`Mesh`] promises.
fn repair(mesh: &mut Mesh, files: &mut Files) {
    let tangents = mesh.tangents.iter().map(|tangent| tangent.truncate());
    // Eight-bit quantization alone changes a length by nearly 1%.
    if !mesh.normals.iter().copied().chain(tangents).all(|v| (v.length() - 1.0).abs() < 0.02) {
        files.warn("some normals or tangents did not have unit length, and were repaired");
    }
    mesh.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    if mesh.normals.iter().all(|&normal| normal == Vec3::ZERO) {
        (mesh.normals, mesh.tangents) = Default::default();
    }
    normals::fill_zeros(mesh);
    for (tangent, normal) in mesh.tangents.iter_mut().zip(&mesh.normals) {
        let direction = tangent.truncate().normalize_or(normal.any_orthonormal_vector());
        *tangent = direction.extend(if tangent.w < 0.0 { -1.0 } else { 1.0 });
    }
    for color in &mut mesh.colors {
        *color = if color.is_nan() { Vec4::ONE } else { color.clamp(Vec4::ZERO, Vec4::ONE) };
    }
    for uv in mesh.uv_sets.iter_mut().flatten().filter(|uv| !uv.is_finite()) {
        *uv = Vec2::ZERO;
    }
}
