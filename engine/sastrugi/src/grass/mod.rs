//! Grass: a patch of blades, scattered around the camera.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use sastrugi_scene::random::Random;

use crate::{CookOptions, Error, Instance, Loader, Material, Mesh, Result, Scatter, Scene, Shader};

/// The most in a patch, which is then a few clusters.
const PATCH_BLADES: f32 = 128.0;
/// In distances between patches. They overlap, so that their jitter leaves no gaps.
const PATCH_RADIUS: f32 = 0.85;
/// In a patch's radii: how far a blade leaves its plane to stand on the ground. More would cull worse.
const MAX_RISE: f32 = 1.4;

/// Blades of opaque geometry that sway.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grass {
    /// Of a typical blade, in metres; 0.35 by default.
    pub blade_height: f32,
    /// At its root, in metres; 0.02 by default.
    pub blade_width: f32,
    /// From 1 to 10,000; 120 by default.
    pub blades_per_m2: f32,
    /// At the roots.
    pub color: Vec3,
    /// At the tips.
    pub tip_color: Vec3,
    /// How far along X and Z the wind bends a tip at most, in metres.
    pub sway: Vec2,
    /// Blades sink into the ground toward this distance from the camera, and none exists much beyond
    /// it; 30 m by default.
    pub cull_distance: f32,
    /// Gives other blades in other places.
    pub seed: u32,
}

impl Default for Grass {
    fn default() -> Self {
        Self {
            blade_height: 0.35,
            blade_width: 0.02,
            blades_per_m2: 120.0,
            color: Vec3::new(0.05, 0.11, 0.015),
            tip_color: Vec3::new(0.22, 0.33, 0.06),
            sway: Vec2::new(0.12, 0.05),
            cull_distance: 30.0,
            seed: 0,
        }
    }
}

impl Grass {
    /// Adds a patch of this grass to the scene as a model, and returns a scatter that spreads it over
    /// all ground. Narrow that by layers, slope or height, and give it to [`Scene::add_scatter`].
    ///
    /// The patches cast no shadows and are not in the distance field, unless the prototype is changed.
    pub fn scatter(&self, scene: &mut Scene) -> Result<Scatter> {
        self.scatter_with(&Loader::new(), scene)
    }

    pub(crate) fn scatter_with(&self, loader: &Loader, scene: &mut Scene) -> Result<Scatter> {
        self.check()?;
        let density = (self.blades_per_m2 / PATCH_BLADES).max(1.0);
        let max_rise = MAX_RISE * PATCH_RADIUS / density.sqrt();
        let mut material = Material::new("grass")
            .with_shader(Shader::new("grass.glsl", include_str!("grass.glsl")))
            .with_param("blade_height", self.blade_height)
            // How far from its root a blade can lean.
            .with_param("blade_reach", 0.8 * self.blade_height + self.blade_width / 2.0)
            .with_param("max_rise", max_rise)
            .with_param("sway", self.sway)
            .with_param("cull_distance", self.cull_distance);
        (material.two_sided, material.translucency) = (true, 0.35);
        (material.base_color, material.metallic, material.roughness) = (glam::Vec4::ONE, 0.0, 0.7);
        material.max_offset = 2.0 * (self.blade_height + self.sway.length()) + max_rise;
        let options = CookOptions { preserve_area: true, ..CookOptions::default() };
        let model = loader.mesh(self.patch(density), &[material], &options)?;

        let mut patch = Instance::new(scene.add_model(&model)?);
        (patch.casts_shadow, patch.in_distance_field) = (false, false);
        patch.cull_distance = self.cull_distance;
        let mut scatter = Scatter::new(vec![patch], density);
        (scatter.seed, scatter.scale, scatter.align) = (self.seed, [0.85, 1.15], 1.0);
        scatter.jitter = 0.6;
        Ok(scatter)
    }

    fn check(&self) -> Result<()> {
        let lengths = 1e-4..=100.0;
        let ranges = [
            ("blade_height", &[self.blade_height][..], lengths.clone()),
            ("blade_width", &[self.blade_width], lengths),
            ("blades_per_m2", &[self.blades_per_m2], 1.0..=1e4),
            ("color", &self.color.to_array(), 0.0..=1.0),
            ("tip_color", &self.tip_color.to_array(), 0.0..=1.0),
            ("sway", &self.sway.to_array(), -100.0..=100.0),
            ("cull_distance", &[self.cull_distance], 0.01..=1e4),
        ];
        for (name, values, range) in ranges {
            if let Some(odd) = values.iter().find(|&value| !range.contains(value)) {
                let (low, high) = range.into_inner();
                return Err(Error::invalid(format!(
                    "`{name}` must be from {low} to {high}, not {odd}"
                )));
            }
        }
        Ok(())
    }

    /// One of `density` patches to a square metre. A blade is three triangles.
    fn patch(&self, density: f32) -> Mesh {
        let mut mesh = Mesh { name: "grass".into(), uv_sets: vec![Vec::new()], ..Mesh::default() };
        let mut random = Random::new(self.seed.into());
        let mut unit = || random.unit() as f32;
        let count = (self.blades_per_m2 / density).round();
        let flat = |angle: f32| Vec3::new(angle.cos(), 0.0, angle.sin());
        for blade in 0..count as u32 {
            // Blades lie on a jittered Fibonacci spiral that thins out toward its rim.
            let outward = 1.0 - (1.0 - (blade as f32 + unit()) / count).powf(0.7);
            let root = flat(2.399_963 * blade as f32 + 0.6 * unit())
                * (PATCH_RADIUS * (outward / density).sqrt());
            let facing = flat(TAU * unit());
            let (height, lean) = (self.blade_height * (0.6 + 0.7 * unit()), 0.1 + 0.5 * unit());
            let (half_width, shade) =
                (facing.cross(Vec3::Y) * self.blade_width / 2.0, 0.75 + 0.25 * unit());
            // The root lies below the ground, which is drawn only near its true height.
            for (along, side) in
                [(-0.15, -1.0), (-0.15, 1.0), (0.55, -0.8), (0.55, 0.8), (1.0, 0.0)]
            {
                let rise = Vec3::Y * along + facing * (lean * along * along);
                mesh.positions.push(root + rise * height + half_width * side);
                mesh.uv_sets[0].push(Vec2::new(root.x, root.z));
                mesh.normals.push((Vec3::Y * (2.0 * lean * along) - facing).normalize());
                mesh.colors.push(
                    (self.color.lerp(self.tip_color, f32::max(along, 0.0)) * shade).extend(1.0),
                );
            }
            let corners = [[0, 1, 2], [2, 1, 3], [2, 3, 4]];
            mesh.triangles
                .extend(corners.map(|triangle| triangle.map(|corner| 5 * blade + corner)));
        }
        mesh
    }
}
