//! Puts a piece together from simple shapes.

use std::f32::consts::{FRAC_PI_2, TAU};

use sastrugi::Mesh;
use sastrugi::glam::{Affine3A, Quat, Vec2, Vec3, Vec4, vec3};

use crate::content::noise::Fractal;
use crate::content::shapes;

/// The kit's materials.
#[derive(Clone, Copy, PartialEq)]
pub enum Finish {
    Matte,
    Gloss,
    Slate,
    Leaves,
    Glow,
    Brickwork,
    Ashlar,
    Cobbles,
    Glass,
    Room,
}

/// A number from 0 to 1 that follows from two others.
pub fn hash(a: i32, b: i32) -> f32 {
    fastrand::Rng::with_seed((a as u64) << 32 ^ b as u32 as u64).f32()
}

#[derive(Clone, Default)]
pub struct Part {
    mesh: Mesh,
    uvs: Vec<Vec2>,
    /// For each triangle.
    finishes: Vec<Finish>,
}

impl Part {
    /// Adds a mesh that has normals. `color` multiplies its own.
    pub fn add(&mut self, mesh: Mesh, finish: Finish, color: Vec3, place: Affine3A) {
        let count = mesh.positions.len();
        let mut other = Self {
            uvs: mesh.uv_sets.first().cloned().unwrap_or_else(|| vec![Vec2::ZERO; count]),
            finishes: vec![finish; mesh.triangles.len()],
            mesh,
        };
        other.mesh.colors.resize(count, Vec4::ONE);
        for own in &mut other.mesh.colors {
            *own = (own.truncate() * color).clamp(Vec3::ZERO, Vec3::ONE).extend(1.0);
        }
        self.join(&other, place);
    }

    /// `place` must keep angles.
    pub fn join(&mut self, other: &Self, place: Affine3A) {
        let (mesh, first) = (&mut self.mesh, self.uvs.len() as u32);
        mesh.positions.extend(other.mesh.positions.iter().map(|&p| place.transform_point3(p)));
        mesh.normals
            .extend(other.mesh.normals.iter().map(|&n| place.transform_vector3(n).normalize()));
        mesh.colors.extend(&other.mesh.colors);
        mesh.triangles.extend(other.mesh.triangles.iter().map(|t| t.map(|corner| corner + first)));
        self.uvs.extend(&other.uvs);
        self.finishes.extend(&other.finishes);
    }

    /// With `other` in all four quarter turns about an axis.
    pub fn with_turns(mut self, other: &Self, axis: Vec3) -> Self {
        (0..4)
            .for_each(|n| self.join(other, Affine3A::from_axis_angle(axis, n as f32 * FRAC_PI_2)));
        self
    }

    /// A box with sharp edges, between two opposite corners.
    pub fn bar(&mut self, finish: Finish, color: Vec3, a: Vec3, b: Vec3) {
        self.turned_bar(finish, color, a.midpoint(b), (b - a).abs(), Quat::IDENTITY);
    }

    pub fn turned_bar(
        &mut self,
        finish: Finish,
        color: Vec3,
        center: Vec3,
        size: Vec3,
        rotation: Quat,
    ) {
        let (points, triangles) = shapes::cube(1);
        let corners = triangles.as_flattened().iter().map(|&i| points[i as usize] * size / 2.0);
        let apart = (0..12).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner));
        let mesh = shapes::smooth("bar", corners.collect(), apart.collect());
        self.add(mesh, finish, color, Affine3A::from_rotation_translation(rotation, center));
    }

    /// A dressed stone with worn edges, between two opposite corners.
    pub fn block(&mut self, color: Vec3, a: Vec3, b: Vec3) {
        self.turned_block(color, a.midpoint(b), (b - a).abs(), Quat::IDENTITY);
    }

    pub fn turned_block(&mut self, color: Vec3, center: Vec3, size: Vec3, rotation: Quat) {
        let wear = Fractal::new(1, 3.0, 2);
        let radius = (size.min_element() * 0.3).min(0.025);
        let mut mesh = shapes::block("block", size, radius, 6, |at| 0.004 * wear.at(at + center));
        let shade = 0.88
            + 0.24 * hash((center.x * 91.0 + center.z * 37.0) as i32, (center.y * 91.0) as i32);
        let stain = |at: &Vec3| Vec4::splat(shade + 0.08 * wear.at(*at + center));
        mesh.colors = mesh.positions.iter().map(stain).collect();
        self.add(mesh, Finish::Matte, color, Affine3A::from_rotation_translation(rotation, center));
    }

    /// A shape that is round about `place`'s Y axis. Its outline is (radius, height), from the top.
    pub fn lathe(&mut self, finish: Finish, color: Vec3, outline: &[(f32, f32)], place: Affine3A) {
        let rows = outline.len() as u32 - 1;
        let mesh = shapes::sheet("lathe", [12, rows], |uv| {
            let (radius, height) = outline[(uv.y * rows as f32).round() as usize];
            vec3(radius * (uv.x * TAU).sin(), height, radius * (uv.x * TAU).cos())
        });
        self.add(mesh, finish, color, place);
    }

    /// A leaf or a blade: a diamond from `base` to `tip` that is shaded as if it faced `normal`.
    pub fn leaf(&mut self, color: Vec3, [base, tip]: [Vec3; 2], half_width: Vec3, normal: Vec3) {
        let middle = base.lerp(tip, 0.45);
        let across = half_width * half_width.cross(tip - base).dot(normal).signum();
        let mut mesh = Mesh::new(
            vec![base, middle + across, tip, middle - across],
            vec![[0, 1, 2], [0, 2, 3]],
        );
        mesh.normals = vec![normal; 4];
        self.add(mesh, Finish::Leaves, color, Affine3A::IDENTITY);
    }

    /// The mesh, and the finish that each of its materials stands for.
    pub fn into_mesh(self, name: &str) -> (Mesh, Vec<Finish>) {
        let (mut mesh, mut used) = (self.mesh, Vec::new());
        for finish in self.finishes {
            if !used.contains(&finish) {
                used.push(finish);
            }
            mesh.triangle_materials
                .push(used.iter().take_while(|&&other| other != finish).count() as u32);
        }
        if used.iter().any(|f| matches!(f, Finish::Brickwork | Finish::Ashlar | Finish::Cobbles)) {
            mesh.uv_sets = vec![self.uvs];
        }
        mesh.name = name.into();
        (mesh, used)
    }
}
