//! A triangle of the coarse mesh, taken alone.
//!
//! A place on it is given by its corners' *weights*. Edge `i` runs from corner `i` to the next.

use glam::{DMat3, DVec2, DVec3};
use sastrugi_geometry::Mesh;

use super::HeightRule;

pub(super) struct Face<'a> {
    pub vertices: [u32; 3],
    pub material: u32,
    pub rule: Option<&'a HeightRule<'a>>,
    /// Each corner's point, which the vertices at one position share.
    pub points: [usize; 3],
    /// A column for each corner.
    pub positions: DMat3,
    /// Likewise. They are zero where there is no telling.
    pub normals: DMat3,
    pub texels: [DVec2; 3],
    /// The corners, laid out in the triangle's plane.
    pub flat: [DVec2; 3],
    /// For each edge, its distance from the third corner.
    pub altitudes: [f64; 3],
    /// Its edges' places in the surface's list.
    pub edges: [usize; 3],
    /// Whether anything but its own rule has a say along its edges.
    pub gives_way: bool,
}

impl<'a> Face<'a> {
    pub fn new(
        mesh: &Mesh,
        triangle: usize,
        points: [usize; 3],
        rules: &'a [Option<HeightRule<'a>>],
    ) -> Result<Self, String> {
        let vertices = mesh.triangles[triangle];
        let material = mesh.triangle_materials.get(triangle).copied().unwrap_or(0);
        let rule = rules[material as usize].as_ref();
        let mut texels = [DVec2::ZERO; 3];
        if let Some(rule) = rule {
            let uvs = mesh.uv_sets.get(rule.uv_set).filter(|uvs| !uvs.is_empty());
            let uvs = uvs.ok_or_else(|| format!("it has no UV set {} to read", rule.uv_set))?;
            texels = vertices.map(|vertex| rule.texel(uvs[vertex as usize]));
        }
        let [a, b, c] = points.map(|point| mesh.positions[point].as_dvec3());
        let (facing, base) = ((b - a).cross(c - a), a.distance(b));
        let normals = vertices.map(|vertex| {
            let own = mesh.normals.get(vertex as usize).and_then(|n| n.as_dvec3().try_normalize());
            own.unwrap_or(facing.normalize_or_zero())
        });
        let altitudes = [base, b.distance(c), c.distance(a)].map(|edge| facing.length() / edge);
        Ok(Self {
            vertices,
            material,
            rule,
            points,
            positions: DMat3::from_cols(a, b, c),
            normals: DMat3::from_cols(normals[0], normals[1], normals[2]),
            texels,
            flat: [
                DVec2::ZERO,
                DVec2::new(base, 0.0),
                DVec2::new((c - a).dot(b - a) / base, altitudes[0]),
            ],
            altitudes,
            edges: [0; 3],
            gives_way: false,
        })
    }

    pub fn longest_edge(&self) -> f64 {
        let [a, b, c] = self.flat;
        a.distance(b).max(b.distance(c)).max(c.distance(a))
    }

    /// One without area has no inside to refine. It stays, because it may close a T-junction.
    pub fn has_area(&self) -> bool {
        self.altitudes.iter().all(|&altitude| altitude > 1e-7 * self.longest_edge())
    }

    /// The normal at a place, and how far along it the face's own rule moves that place.
    #[inline]
    pub fn lift(&self, weights: DVec3) -> (DVec3, f64) {
        let [a, b, c] = self.texels;
        let texel = a * weights.x + b * weights.y + c * weights.z;
        let height = self.rule.map_or(0.0, |rule| rule.height(texel));
        ((self.normals * weights).normalize_or_zero(), height)
    }

    /// Whether an edge starts at its lower point, from which all its faces measure along it.
    pub fn runs_forward(&self, edge: usize) -> bool {
        self.points[edge] < self.points[(edge + 1) % 3]
    }

    /// An edge's corners, that of the lower point first.
    pub fn ends(&self, edge: usize) -> [usize; 2] {
        let next = (edge + 1) % 3;
        if self.runs_forward(edge) { [edge, next] } else { [next, edge] }
    }

    /// The weights of the place that lies a share of the way from an edge's lower point.
    pub fn on_edge(&self, edge: usize, along: f64) -> DVec3 {
        let [from, to] = self.ends(edge);
        DVec3::AXES[from] * (1.0 - along) + DVec3::AXES[to] * along
    }
}
