//! Boulders: a ball, split along planes, then chipped, cracked and worn.

use rayon::prelude::*;
use sastrugi::Mesh;
use sastrugi::glam::{Vec3, Vec4, vec3};

use super::noise::Fractal;
use super::{random_direction, shapes};

/// A rock of radius 1 or so, with 12 × `cells`² triangles. Its vertex colour holds how open the
/// surface is to the sky in red, and how worn an edge is in green.
pub fn mesh(seed: u64, cells: i32) -> Mesh {
    let shape = Shape::new(seed);
    let (points, triangles) = shapes::cube(cells);
    let (positions, colors) = points.par_iter().map(|point| shape.at(point.normalize())).unzip();
    let mut mesh = shapes::smooth(&format!("rock {seed}"), positions, triangles);
    mesh.colors = colors;
    mesh
}

struct Shape {
    /// Each plane's normal over its distance from the centre.
    planes: Vec<Vec3>,
    bedding: Vec3,
    bend: Fractal,
    flakes: Fractal,
    cracks: Fractal,
    grain: Fractal,
}

impl Shape {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        // A few deep breaks give the form, and many shallow ones chip its corners.
        let plane = |index| {
            let nearest = if index < 11 { 0.58 } else { 0.8 };
            random_direction(&mut random) / (nearest + 0.22 * random.f32())
        };
        let planes = (0..60).map(plane).collect();
        Self {
            planes,
            bedding: (Vec3::Y + 0.7 * random_direction(&mut random)).normalize(),
            bend: Fractal::new(seed * 4, 0.9, 4),
            flakes: Fractal::new(seed * 4 + 1, 1.1, 5),
            cracks: Fractal::new(seed * 4 + 2, 0.55, 4),
            grain: Fractal::new(seed * 4 + 3, 6.0, 4),
        }
    }

    fn at(&self, direction: Vec3) -> (Vec3, Vec4) {
        let bend = |shift: f32| self.bend.at(direction + shift);
        let bent = (direction + 0.09 * vec3(bend(0.0), bend(7.0), bend(13.0))).normalize();
        // A high norm is a maximum with rounded corners. It exceeds the true one on edges alone.
        let reaches = self.planes.iter().map(|plane| plane.dot(bent).max(0.0)).chain([0.95]);
        let (sum, most) = reaches
            .fold((0.0, 0.0), |(sum, most), reach: f32| (sum + reach.powi(64), reach.max(most)));
        let radius = f32::powf(sum, -1.0 / 64.0);
        let edge = (1.0 - radius * most) * 90.0;

        // Squeezed along the bedding, noise turns into layers, and its steps into flaked ledges.
        let point = direction * radius;
        let layered = point + self.bedding * point.dot(self.bedding) * 1.8;
        let level = self.flakes.at(layered) * 3.5;
        let rise = level - level.floor();
        let ledges = (level.floor() + smoothstep(0.78, 1.0, rise)) * 0.014;
        let under_ledge = smoothstep(0.45, 0.8, rise) * smoothstep(0.98, 0.8, rise);

        let fade = smoothstep(-0.15, 0.3, bend(29.0));
        let crack = smoothstep(0.045, 0.0, self.cracks.at(layered).abs()) * fade;
        let grain = self.grain.at(point);
        let height = radius + ledges - 0.03 * crack + 0.007 * grain;
        let open = (1.0 - 0.8 * crack) * (1.0 - 0.3 * under_ledge) * (0.9 + 0.2 * grain);
        (direction * height, Vec4::new(open, edge, 0.0, 1.0).clamp(Vec4::ZERO, Vec4::ONE))
    }
}

/// As GLSL's, and also from a higher `from` to a lower `to`.
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
