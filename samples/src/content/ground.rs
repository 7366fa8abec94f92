//! A valley floor that is level in the middle and rises into hills.

use sastrugi::Mesh;
use sastrugi::glam::{Vec2, Vec4, vec2, vec3};

use super::noise::Fractal;
use super::rock::smoothstep;
use super::shapes;

/// From the centre to an edge, in metres.
const REACH: f32 = 1500.0;
/// The grid's cells grow by e to this power from the centre to an edge.
const GROWTH: f32 = 5.5;

pub struct Ground {
    /// Within this many metres of the centre, the ground lies at height 0.
    level_radius: f32,
    hills: Fractal,
    swells: Fractal,
}

/// Something that stands on the ground and hides the sky from it.
pub struct Footprint {
    pub center: Vec2,
    pub radius: f32,
}

impl Ground {
    pub fn new(level_radius: f32) -> Self {
        let (hills, swells) = (Fractal::new(11, 1.0 / 900.0, 7), Fractal::new(12, 1.0 / 45.0, 5));
        Self { level_radius, hills, swells }
    }

    /// The height above a point given as (x, z).
    pub fn height(&self, at: Vec2) -> f32 {
        let (point, distance) = (vec3(at.x, 0.0, at.y), at.length());
        let swells = smoothstep(self.level_radius, self.level_radius + 25.0, distance);
        let hills = smoothstep(40.0, 1100.0, distance);
        let ridges = 1.0 - self.hills.at(point).abs();
        swells * 1.6 * self.swells.at(point) + hills * 190.0 * ridges.powi(3)
    }

    /// A mesh of 2 × `cells`² triangles. Its vertex colour's red says how open it is to the sky.
    pub fn mesh(&self, cells: u32, footprints: &[Footprint]) -> Mesh {
        let mut mesh = shapes::sheet("ground", [cells; 2], |uv| {
            let at = (uv * 2.0 - 1.0).map(|side| (side * GROWTH).sinh() / GROWTH.sinh() * REACH);
            vec3(at.x, self.height(at), at.y)
        });
        mesh.uv_sets.clear();
        mesh.colors = vec![Vec4::ONE; mesh.positions.len()];

        let line = |metres: f32| {
            let side = (metres / REACH * GROWTH.sinh()).asinh() / GROWTH;
            ((side + 1.0) / 2.0 * cells as f32).round().clamp(0.0, cells as f32) as u32
        };
        for Footprint { center, radius } in footprints {
            let (low, high) = (center - 2.0 * radius, center + 2.0 * radius);
            for row in line(low.y)..=line(high.y) {
                for column in line(low.x)..=line(high.x) {
                    let index = (row * (cells + 1) + column) as usize;
                    let position = mesh.positions[index];
                    let away = vec2(position.x, position.z).distance(*center) / radius;
                    mesh.colors[index].x *= 1.0 - 0.75 * smoothstep(1.7, 0.5, away);
                }
            }
        }
        mesh
    }
}
