//! Bad input gets an error that names the cause.

use glam::{Vec2, Vec3, Vec4};
use sastrugi_cook::{CookOptions, cook};
use sastrugi_geometry::{Mesh, Model, TextureRef};
use sastrugi_tests::meshes;

#[track_caller]
fn refuses(cause: &str, spoil: impl FnOnce(&mut Model, &mut CookOptions)) {
    let (mut model, mut options) = (meshes::model(meshes::sheet(4)), CookOptions::default());
    spoil(&mut model, &mut options);
    let message = cook(&model, &options).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[track_caller]
fn refuses_mesh(cause: &str, spoil: impl FnOnce(&mut Mesh)) {
    refuses(cause, |model, _| spoil(&mut model.meshes[0]));
}

#[test]
fn bad_meshes() {
    refuses_mesh("mesh \"sheet\": the position of vertex 3 is not", |m| {
        m.positions[3].y = f32::NAN
    });
    refuses_mesh("the normal of vertex 0", |m| m.normals[0] = Vec3::INFINITY);
    refuses_mesh("the UV of vertex 1", |m| m.uv_sets[0][1] = Vec2::NAN);
    refuses_mesh("origin is not finite", |m| m.origin.x = f64::NAN);
    refuses_mesh("triangle 2 uses vertex 25, but there are 25", |m| m.triangles[2][1] = 25);
    refuses_mesh("1 colours for 25 positions", |m| m.colors = vec![Vec4::ONE]);
    refuses_mesh("5 UV sets; the limit is 4", |m| m.uv_sets = vec![Vec::new(); 5]);
    refuses_mesh("1 material indices for 32", |m| m.triangle_materials = vec![0]);
    refuses_mesh("uses material 1, but there are 1", |m| m.triangle_materials = vec![1; 32]);
    refuses_mesh("no triangles", |m| m.triangles.clear());
    refuses_mesh("cut it into pieces", |m| m.positions[0].x = 1e9);
    refuses_mesh("out of range", |m| m.positions.iter_mut().for_each(|at| *at *= f32::MAX));
    refuses_mesh("too far from zero", |m| m.origin.x = 1e30);
}

#[test]
fn bad_models() {
    refuses("no material", |model, _| model.materials.clear());
    refuses("placement 0 uses mesh 7", |model, _| model.placements[0].mesh = 7);
    refuses("not finite", |model, _| model.placements[0].model_from_mesh.translation.x = f64::NAN);
    refuses("not finite", |model, _| model.materials[0].roughness = f32::NAN);
    refuses("uses image 0", |m, _| m.materials[0].normal_texture = Some(TextureRef::default()));
}

#[test]
fn bad_options() {
    refuses("not a power of two", |_, options| options.grid_step = Some(0.001));
    refuses("not a power of two", |_, options| options.grid_step = Some(-0.5));
    refuses("limit of 2^21 times", |_, options| options.grid_step = Some(0.5f64.powi(21)));
    refuses("no triangle is left", |_, options| options.grid_step = Some(16.0));
    refuses("not a length above 0", |_, options| options.max_edge = Some(0.0));
    refuses("limit of 50000000 triangles", |_, options| options.max_edge = Some(1e-4));
}
