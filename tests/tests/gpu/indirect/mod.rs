//! Global illumination and reflections.

mod changes;
mod leaks;
mod mirrors;
mod references;

use glam::{DVec3, Vec3};
use sastrugi::{DebugView, InstanceId, Light, LightId, MaterialId, ModelId, Transform};
use sastrugi_tests::{Camera, Picture, meshes};

use crate::rig::{Rig, Shot};
use crate::studio::{dark_rig, grey};

/// Dark, with rays and shadows, and a cube to build with.
struct Site {
    rig: Rig,
    cube: ModelId,
}

impl Site {
    fn new() -> Self {
        let mut rig = dark_rig();
        let settings = &mut rig.settings;
        (settings.gi.enabled, settings.reflections.enabled) = (true, true);
        settings.shadows.enabled = true;
        rig.size = [128, 96];
        Self { cube: rig.model(meshes::cube(1)), rig }
    }

    fn paint(&mut self, albedo: f32) -> MaterialId {
        self.rig.material(grey(albedo, 0.0, 1.0))
    }

    fn slab(&mut self, material: MaterialId, low: [f64; 3], high: [f64; 3]) -> InstanceId {
        let (low, high) = (DVec3::from(low), DVec3::from(high));
        let place =
            Transform { scale: (high - low).as_vec3() / 2.0, ..Transform::at(low.midpoint(high)) };
        self.rig.add_with(self.cube, material, place)
    }

    /// Walls and a ceiling of 2 cm around 4 by 2.5 by 4 m, on a ground that runs on under them. The camera
    /// stands inside, and looks along -Z. Returns the wall behind it.
    fn room(&mut self, material: MaterialId) -> InstanceId {
        self.slab(material, [-30.0, -1.0, -30.0], [30.0, 0.0, 30.0]);
        self.slab(material, [-2.02, 2.5, -2.02], [2.02, 2.52, 2.02]);
        self.slab(material, [-2.02, 0.0, -2.02], [-2.0, 2.5, 2.02]);
        self.slab(material, [2.0, 0.0, -2.02], [2.02, 2.5, 2.02]);
        self.slab(material, [-2.02, 0.0, -2.02], [2.02, 2.5, -2.0]);
        self.rig.camera = Camera::looking([0.7, 1.3, 1.8], [-0.5, 1.0, -2.0]);
        self.slab(material, [-2.02, 0.0, 2.0], [2.02, 2.5, 2.02])
    }

    fn lamp(&mut self, position: [f64; 3], candela: f32) -> LightId {
        self.rig.scene.add_light(Light::point(position.into(), candela)).unwrap()
    }

    /// The last of so many frames, while time runs.
    fn run(&mut self, frames: u32, view: DebugView) -> Shot {
        let shots = (0..frames).map(|_| {
            self.rig.time += 1.0 / 60.0;
            self.rig.shoot(view)
        });
        shots.last().unwrap()
    }
}

fn mean(picture: &Picture<Vec3>) -> Vec3 {
    picture.pixels.iter().sum::<Vec3>() / picture.pixels.len() as f32
}

/// The means of squares of `side` pixels.
fn blocks(picture: &Picture<Vec3>, side: i32) -> Vec<Vec3> {
    let columns = picture.size[0] as i32 / side;
    let mut sums = vec![Vec3::ZERO; picture.pixels.len() / (side * side) as usize];
    for ((x, y), color) in picture.places().zip(&picture.pixels) {
        sums[(y / side * columns + x / side) as usize] += color / (side * side) as f32;
    }
    sums
}

fn mean_relative_error(actual: &[Vec3], wanted: &[Vec3]) -> f32 {
    assert_eq!(actual.len(), wanted.len());
    let errors =
        actual.iter().zip(wanted).map(|(a, b)| (a - b).abs().element_sum() / b.element_sum());
    errors.sum::<f32>() / actual.len() as f32
}
