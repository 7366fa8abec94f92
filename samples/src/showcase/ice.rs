//! Icicles under the eaves, and a stack of cut ice by the street.

use std::f32::consts::TAU;

use sastrugi::glam::{DVec3, Quat, Vec3, Vec4, dvec3, vec3};
use sastrugi::{CookOptions, Instance, Loader, Material, Mesh, ModelId, Result, Scene, Transform};

use crate::content::noise::Fractal;
use crate::content::shapes;

const STACK: DVec3 = dvec3(4.7, 0.33, 21.6);
const BLOCK: Vec3 = vec3(0.8, 0.5, 0.55);

fn ice(name: &str, thickness: f32) -> Material {
    let mut ice = Material::new(name);
    (ice.base_color, ice.roughness) = (Vec4::ONE, 0.1);
    (ice.transmission, ice.ior, ice.thickness) = (1.0, 1.31, thickness);
    (ice.attenuation_color, ice.attenuation_distance) = (vec3(0.5, 0.8, 0.92), 0.6);
    ice
}

/// A row of them, in the space of the kit's cornice.
fn icicles() -> Mesh {
    let (mut random, ripples) = (fastrand::Rng::with_seed(3), Fractal::new(5, 14.0, 2));
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for index in 0..22 {
        let root = vec3((index as f32 + random.f32()) * 3.0 / 22.0 - 1.5, -0.02, 1.73);
        let length = 0.16 + 0.6 * random.f32().powi(3);
        let one = shapes::sheet("icicle", [8, 8], |uv| {
            let axis = root - Vec3::Y * length * uv.y;
            let radius = (0.018 + 0.035 * length) * (1.0 - uv.y) * (1.0 + 0.4 * ripples.at(axis));
            axis + vec3((uv.x * TAU).sin(), 0.0, (uv.x * TAU).cos()) * (radius + 0.001)
        });
        let first = positions.len() as u32;
        triangles.extend(one.triangles.iter().map(|corners| corners.map(|at| at + first)));
        positions.extend(one.positions);
    }
    shapes::smooth("icicles", positions, triangles)
}

/// Icicles hang from every instance of `cornice`.
pub fn add(scene: &mut Scene, loader: &Loader, cornice: ModelId) -> Result<()> {
    let mut template = |mesh, material| -> Result<Instance> {
        let model = loader.mesh(mesh, &[material], &CookOptions::default())?;
        Ok(Instance::new(scene.add_model(&model)?))
    };
    let melt = Fractal::new(6, 4.0, 3);
    let block = shapes::block("ice block", BLOCK, 0.05, 24, |at| 0.012 * melt.at(at));
    let block = template(block, ice("cut ice", BLOCK.z))?;
    let mut row = template(icicles(), ice("icicles", 0.04))?;
    (row.in_distance_field, row.cull_distance) = (false, 90.0);

    let eaves = scene.instances().filter(|(_, instance)| instance.model == cornice);
    for transform in Vec::from_iter(eaves.map(|(_, instance)| instance.transform)) {
        scene.add_instance(row.clone().with_transform(transform))?;
    }
    for (offset, turn) in
        [([-0.45, 0.0, 0.0], 0.2), ([0.45, 0.0, 0.1], -0.3), ([0.0, 0.5, 0.0], 0.5)]
    {
        let place = Transform::at(STACK + DVec3::from(offset));
        let rotation = Quat::from_rotation_y(turn);
        scene.add_instance(block.clone().with_transform(Transform { rotation, ..place }))?;
    }
    Ok(())
}
