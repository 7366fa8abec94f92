//! A valley floor that is level in the middle and rises into mountains.

use sastrugi::Mesh;
use sastrugi::glam::{Vec2, Vec4, vec2, vec3};

use super::noise::Fractal;
use super::rock::smoothstep;
use super::shapes;

/// From the centre to an edge, in metres.
const REACH: f32 = 3400.0;
/// The grid's cells grow by e to this power from the centre to an edge.
const GROWTH: f32 = 6.0;
const PEAK_HEIGHT: f32 = 330.0;

pub struct Ground {
    /// Within this many metres of the centre, the ground lies at height 0.
    level_radius: f32,
    ridges: [Fractal; 5],
    swells: Fractal,
}

/// Something that stands on the ground and hides the sky from it.
pub struct Footprint {
    pub center: Vec2,
    pub radius: f32,
}

impl Ground {
    pub fn new(level_radius: f32) -> Self {
        let ridges = std::array::from_fn(|octave| {
            Fractal::new(20 + octave as u64, 2.1f32.powi(octave as i32) / 2100.0, 1)
        });
        Self { level_radius, ridges, swells: Fractal::new(12, 1.0 / 70.0, 5) }
    }

    /// The height above a point given as (x, z).
    pub fn height(&self, at: Vec2) -> f32 {
        let (point, distance) = (vec3(at.x, 0.0, at.y), at.length());
        let swells = smoothstep(self.level_radius, self.level_radius + 25.0, distance);
        // Each octave's crests stand on those of the last, which leaves the valleys smooth.
        let (mut ridges, mut weight) = (0.0, 1.0);
        for octave in &self.ridges {
            let crest = (1.0 - octave.at(point).abs()).powi(2);
            ridges += weight * crest;
            weight *= 0.25 + 0.35 * crest;
        }
        let mountains =
            smoothstep(30.0, 2200.0, distance) * smoothstep(1.0, 0.75, distance / REACH);
        swells * 1.6 * self.swells.at(point) + mountains * PEAK_HEIGHT * ridges
    }

    /// A mesh of 2 × `cells`² triangles. Its vertex colour's red says how open it is to the sky.
    pub fn mesh(&self, cells: u32, footprints: &[Footprint]) -> Mesh {
        let mut mesh = shapes::sheet("ground", [cells; 2], |uv| {
            let at = spread(uv * 2.0 - 1.0);
            vec3(at.x, self.height(at), at.y)
        });
        mesh.uv_sets.clear();
        mesh.colors = vec![Vec4::ONE; mesh.positions.len()];

        for Footprint { center, radius } in footprints {
            // Cells are finest across the way to the centre, and that bounds how many it covers.
            let middle = gather(*center);
            let reach = (gather(Vec2::X * 3.0 * radius).x)
                .min(3.0 * radius * middle.length() / (center.length() - 2.0 * radius).max(0.0));
            let line = |side: Vec2| ((side + 1.0) / 2.0 * cells as f32).round().as_uvec2();
            let (low, high) = (line(middle - reach), line(middle + reach).min([cells; 2].into()));
            for row in low.y..=high.y {
                for column in low.x..=high.x {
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

/// From the grid, which runs from -1 to 1, to metres. Its square rings become circles.
fn spread(grid: Vec2) -> Vec2 {
    let radius = grid.abs().max_element();
    let direction = grid.normalize_or_zero();
    direction * (radius * GROWTH).sinh() / GROWTH.sinh() * REACH
}

/// The inverse of [`spread`].
fn gather(at: Vec2) -> Vec2 {
    let radius = (at.length() / REACH * GROWTH.sinh()).asinh() / GROWTH;
    at / at.abs().max_element().max(1e-9) * radius
}
