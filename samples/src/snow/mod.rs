//! A snowy clearing with a figure to walk, crates to push, a ball and a meadow.

mod figure;
mod land;
mod play;
mod world;

use sastrugi::glam::{Vec3, Vec4, dvec3, vec3};
use sastrugi::{CookOptions, Instance, InstanceId, Loader, Material, Mesh, Result, Scene};
use sastrugi::{SceneFile, Shader};
use sastrugi_viewer::Content;

use self::play::Play;
use self::world::{BALL_RADIUS, CRATE_SIDE, CRATES};
use crate::content::shapes;

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let scene = &mut file.scene;
    land::add(loader, scene)?;
    let mut sun = scene.sun();
    (sun.direction, sun.color, sun.intensity) =
        (vec3(-0.82, -0.36, 0.3), vec3(1.0, 0.87, 0.7), 5.0);
    scene.set_sun(sun)?;
    let target = dvec3(0.4, 0.3, -0.6);
    scene.look_at(dvec3(0.2, 3.0, 7.6), target)?;
    file.camera_target = Some(target);

    let bodies = add_bodies(loader, scene)?;
    let play = Play::new(bodies, scene)?;
    Ok(Content::from(file).with_behavior(play))
}

fn paint(name: &str, color: Vec3, roughness: f32) -> Material {
    let mut material = Material::new(name);
    (material.base_color, material.roughness) = (color.extend(1.0), roughness);
    material
}

/// In the order of [`world::World::pose`].
fn add_bodies(loader: &Loader, scene: &mut Scene) -> Result<Vec<InstanceId>> {
    let mut model = |mesh, material| {
        scene.add_model(&loader.mesh(mesh, &[material], &CookOptions::default())?)
    };
    let mut parts = |shapes: &[figure::Shape]| {
        let part = |&(name, size, radius, color): &figure::Shape| {
            model(shapes::block(name, size, radius, 10, |_| 0.0), paint(name, color, 0.8))
        };
        shapes.iter().map(part).collect::<Result<Vec<_>>>()
    };
    let mut models = [parts(&figure::PAIRED)?.repeat(2), parts(&figure::SINGLE)?].concat();
    models.extend([model(crate_mesh(), paint("wood", vec3(0.5, 0.3, 0.14), 0.75))?; CRATES.len()]);
    let (points, triangles) = shapes::cube(16);
    let points = points.into_iter().map(|point| point.normalize() * BALL_RADIUS as f32);
    let leather = paint("ball", vec3(0.03, 0.25, 0.5), 0.35);
    let leather = leather.with_shader(Shader::new("ball.glsl", include_str!("ball.glsl")));
    models.push(model(shapes::smooth("ball", points.collect(), triangles), leather)?);
    models.into_iter().map(|model| scene.add_instance(Instance::new(model))).collect()
}

/// Planks in a frame, whose lowest bars leave grooves like a sledge's runners.
fn crate_mesh() -> Mesh {
    const BAR: f32 = 0.09;
    const PLANKS: u8 = 4;
    let (side, mut random) = (CRATE_SIDE as f32, fastrand::Rng::with_seed(3));
    let mut mesh = Mesh::new(Vec::new(), Vec::new());
    mesh.name = "crate".into();
    let mut add = |center: Vec3, size: Vec3, shade: f32| {
        let (board, first) =
            (shapes::block("board", size, 0.007, 4, |_| 0.0), mesh.positions.len() as u32);
        let tint = Vec4::from((Vec3::splat(shade * (0.75 + 0.25 * random.f32())), 1.0));
        mesh.colors.extend(board.positions.iter().map(|_| tint));
        mesh.positions.extend(board.positions.iter().map(|&point| point + center));
        mesh.triangles
            .extend(board.triangles.iter().map(|triangle| triangle.map(|index| first + index)));
    };
    for axis in 0..3 {
        let [along, across, out] = [0, 1, 2].map(|step| Vec3::AXES[(axis + step) % 3]);
        let (edge, width) = ((side - BAR) / 2.0, (side - 2.0 * BAR) / f32::from(PLANKS));
        for sign in [-1.0, 1.0] {
            for corner in [across + out, across - out] {
                let length = side - if axis == 2 { 0.0 } else { 2.0 * BAR };
                add(corner * sign * edge, along * length + (across + out) * BAR, 0.7);
            }
            for plank in 0..PLANKS {
                let aside = (f32::from(plank) + 0.5) * width + BAR - side / 2.0;
                add(
                    out * sign * edge + across * aside,
                    along * (side - BAR) + across * width + out * 0.025,
                    1.0,
                );
            }
        }
    }
    mesh
}
