//! What the light falls on.

use std::f32::consts::{PI, TAU};

use sastrugi::glam::{Quat, Vec2, Vec3, vec3};
use sastrugi::{CookOptions, Instance, Loader, Material, MaterialId, Mesh, ModelId, Result};
use sastrugi::{Scene, Shader, Transform};

use crate::content::shapes;

const COLUMN_HEIGHT: f32 = 3.6;
const BAY: f32 = 3.0;
const BAYS: u8 = 6;
/// From the axis to each row of columns.
const AISLE: f32 = 3.6;

/// A ball and a cube that reach 1 m from their centres.
pub struct Shapes {
    pub ball: ModelId,
    pub cube: ModelId,
}

pub fn paint(name: &str, color: Vec3, metallic: f32, roughness: f32) -> Material {
    let mut material = Material::new(name);
    material.base_color = color.extend(1.0);
    (material.metallic, material.roughness) = (metallic, roughness);
    material
}

pub fn placed(model: ModelId, material: MaterialId, position: Vec3, scale: Vec3) -> Instance {
    let transform = Transform { scale, ..Transform::at(position.as_dvec3()) };
    Instance::new(model).with_material(material).with_transform(transform)
}

pub fn build(scene: &mut Scene, loader: &Loader) -> Result<Shapes> {
    let mut model = |mesh| scene.add_model(&loader.mesh(mesh, &[], &CookOptions::default())?);
    let (points, triangles) = shapes::cube(24);
    let points = points.into_iter().map(Vec3::normalize).collect();
    let ball = model(shapes::smooth("ball", points, triangles))?;
    let cube = model(shapes::block("cube", Vec3::splat(2.0), 0.04, 16, |_| 0.0))?;
    let floor = model(shapes::sheet("floor", [8, 8], |uv| vec3(uv.x - 0.5, 0.0, uv.y - 0.5)))?;
    let (column, banner) = (model(column())?, model(banner())?);

    let tiles =
        Material::new("tiles").with_shader(Shader::new("tiles.glsl", include_str!("tiles.glsl")));
    let tiles = scene.add_material(tiles)?;
    scene.add_instance(placed(floor, tiles, Vec3::ZERO, Vec3::splat(400.0)))?;

    let stone = scene.add_material(paint("limestone", vec3(0.62, 0.57, 0.48), 0.0, 0.75))?;
    for (bay, side) in (0..=BAYS).flat_map(|bay| [(bay, -1.0), (bay, 1.0)]) {
        let foot = vec3(side * AISLE, 0.0, BAY * (0.5 - f32::from(bay)));
        scene.add_instance(placed(column, stone, foot, Vec3::ONE))?;
        for (height, size) in [
            (0.08, vec3(0.42, 0.08, 0.42)),
            (COLUMN_HEIGHT, vec3(0.38, 0.07, 0.38)),
            (COLUMN_HEIGHT + 0.27, vec3(0.3, 0.2, BAY / 2.0)),
        ] {
            scene.add_instance(placed(cube, stone, foot + Vec3::Y * height, size))?;
        }
    }

    for (bay, color) in (1..BAYS).zip([vec3(0.8, 0.2, 0.1), vec3(0.85, 0.7, 0.4)].iter().cycle()) {
        let mut cloth = paint("cloth", *color, 0.0, 0.9);
        (cloth.two_sided, cloth.translucency) = (true, 0.55);
        let cloth = scene.add_material(cloth)?;
        for side in [-1.0, 1.0] {
            let rod = vec3(side * (AISLE - 0.85), 3.45, BAY * (0.5 - f32::from(bay)));
            scene.add_instance(placed(banner, cloth, rod, Vec3::ONE))?;
            scene.add_instance(placed(cube, stone, rod, vec3(0.62, 0.02, 0.05)))?;
        }
    }

    // Roughness rises from left to right, for a metal in front and for paint behind it.
    for step in 0..5_u8 {
        let (x, roughness) = (0.95 * (f32::from(step) - 2.0), 0.08 + 0.18 * f32::from(step));
        for (material, position) in [
            (paint("gold", vec3(1.0, 0.77, 0.34), 1.0, roughness), vec3(x, 0.33, 1.2)),
            (paint("paint", vec3(0.7, 0.72, 0.75), 0.0, roughness), vec3(x + 0.3, 0.33, -0.2)),
        ] {
            let material = scene.add_material(material)?;
            scene.add_instance(placed(ball, material, position, Vec3::splat(0.33)))?;
        }
    }
    Ok(Shapes { ball, cube })
}

/// Fluted, and a little narrower toward the top.
fn column() -> Mesh {
    shapes::sheet("column", [160, 12], |uv: Vec2| {
        let radius = 0.25 + 0.05 * uv.y.sqrt() - 0.018 * (uv.x * 20.0 * PI).sin().abs();
        let around = Quat::from_rotation_y(uv.x.fract() * TAU) * Vec3::Z;
        around * radius + Vec3::Y * COLUMN_HEIGHT * (1.0 - uv.y)
    })
}

/// Hangs from the origin in folds that deepen, and ends in a point.
fn banner() -> Mesh {
    shapes::sheet("banner", [48, 24], |uv: Vec2| {
        let fold = (uv.x * 3.5 * TAU + 1.5 * uv.y).sin() * 0.045 * uv.y.sqrt();
        vec3(0.8 * (uv.x - 0.5), -uv.y * (1.6 - 0.6 * (uv.x - 0.5).abs()), fold)
    })
}
