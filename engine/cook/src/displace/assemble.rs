//! Joins the faces' patches into one mesh, and gives it normals.

use glam::{DVec3, Vec3, Vec4};
use rustc_hash::FxHashMap;
use sastrugi_geometry::Mesh;

use super::face::Face;
use super::refine::Patch;
use super::surface::Surface;

/// Coarse normals with a larger dot product are the same, and the surface is smooth between them.
const SMOOTH_COSINE: f32 = 0.9999;

/// The vertices at one position that the coarse mesh shades alike. They share a normal.
struct Shading {
    coarse: Vec3,
    keeps_coarse: bool,
    /// Of the triangles around it.
    sum: Vec3,
}

#[derive(Default)]
struct Assembly {
    out: Mesh,
    shadings: Vec<Shading>,
    /// For each vertex.
    shading_of: Vec<usize>,
    /// The shadings on faces' outlines, by position.
    outlines: FxHashMap<[u32; 3], Vec<usize>>,
    /// The vertices there, by shading and by the coarse vertices that they blend.
    shared: FxHashMap<(usize, [u32; 3]), u32>,
}

pub(super) fn assemble(source: &Mesh, surface: &Surface, patches: Vec<Patch>) -> Mesh {
    let uv_sets = vec![Vec::new(); source.uv_sets.len()];
    let out = Mesh { name: source.name.clone(), origin: source.origin, uv_sets, ..Mesh::default() };
    let mut assembly = Assembly { out, ..Assembly::default() };
    for (face, patch) in surface.faces.iter().zip(patches) {
        let vertex = |(index, (weights, offset)): (usize, (DVec3, DVec3))| {
            let is_pinned = face.points.get(index).is_some_and(|&p| surface.pinned_points[p]);
            let vertex = assembly.vertex(source, face, weights, offset);
            // Pieces that meet at a pinned border are shaded alike there.
            assembly.shadings[assembly.shading_of[vertex as usize]].keeps_coarse |=
                is_pinned || face.rule.is_none_or(|rule| rule.keep_normals);
            vertex
        };
        let places = patch.weights.into_iter().zip(patch.offsets);
        let vertices: Vec<u32> = places.enumerate().map(vertex).collect();
        for triangle in patch.triangles {
            assembly.triangle(triangle.map(|corner| vertices[corner as usize]), face.material);
        }
    }
    assembly.finish()
}

impl Assembly {
    fn vertex(&mut self, source: &Mesh, face: &Face, weights: DVec3, offset: DVec3) -> u32 {
        // On an edge the products are exact and only two are added, so all its faces agree.
        let position = (face.positions * weights + offset).as_vec3() + 0.0;
        let coarse = (face.normals * weights).normalize_or(DVec3::Y).as_vec3();
        let (mut shading, vertex) = (self.shadings.len(), self.shading_of.len() as u32);
        if weights.min_element() == 0.0 {
            let here = self.outlines.entry(position.to_array().map(f32::to_bits)).or_default();
            match here.iter().find(|&&s| self.shadings[s].coarse.dot(coarse) > SMOOTH_COSINE) {
                Some(&known) => shading = known,
                None => here.push(shading),
            }
            let mut blended =
                [0, 1, 2].map(|i| if weights[i] > 0.0 { face.vertices[i] } else { u32::MAX });
            blended.sort_unstable();
            let known = *self.shared.entry((shading, blended)).or_insert(vertex);
            if known != vertex {
                return known;
            }
        }
        if shading == self.shadings.len() {
            self.shadings.push(Shading { coarse, keeps_coarse: false, sum: Vec3::ZERO });
        }
        self.shading_of.push(shading);

        // In 64 bits, a value that all corners have stays as it is: UVs may index data.
        let blend = |value: &dyn Fn(usize) -> Vec4| {
            let [a, b, c] = face.vertices.map(|vertex| value(vertex as usize).as_dvec4());
            (a * weights.x + b * weights.y + c * weights.z).as_vec4()
        };
        self.out.positions.push(position);
        if !source.tangents.is_empty() && !source.normals.is_empty() {
            self.out.tangents.push(blend(&|vertex| source.tangents[vertex]));
        }
        if !source.colors.is_empty() {
            self.out.colors.push(blend(&|vertex| source.colors[vertex]));
        }
        for (out, uvs) in self.out.uv_sets.iter_mut().zip(&source.uv_sets) {
            if !uvs.is_empty() {
                out.push(
                    blend(&|vertex| uvs[vertex].extend(0.0).extend(0.0)).truncate().truncate(),
                );
            }
        }
        vertex
    }

    fn triangle(&mut self, corners: [u32; 3], material: u32) {
        let [a, b, c] = corners.map(|vertex| self.out.positions[vertex as usize]);
        // Weighting by width keeps a broad face flat up to its bevel, and gives slivers no say.
        let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
        let facing = (b - a).cross(c - a) / longest.max(f32::MIN_POSITIVE);
        for vertex in corners {
            self.shadings[self.shading_of[vertex as usize]].sum += facing;
        }
        self.out.triangles.push(corners);
        self.out.triangle_materials.push(material);
    }

    fn finish(self) -> Mesh {
        let normal = |&shading: &usize| {
            let Shading { coarse, keeps_coarse, sum } = self.shadings[shading];
            if keeps_coarse { coarse } else { sum.normalize_or(coarse) }
        };
        let mut mesh = Mesh { normals: self.shading_of.iter().map(normal).collect(), ..self.out };
        for (tangent, &normal) in mesh.tangents.iter_mut().zip(&mesh.normals) {
            let across = tangent.truncate().reject_from_normalized(normal);
            let sign = 1f32.copysign(tangent.w);
            *tangent = across.normalize_or(normal.any_orthonormal_vector()).extend(sign);
        }
        mesh
    }
}
