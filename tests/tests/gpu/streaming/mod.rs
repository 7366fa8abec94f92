//! Geometry and textures under their budgets, and the engine under faults.

mod faults;
mod geometry;
mod released;
mod terrain_pages;
mod texture_levels;
mod textures;

use std::sync::LazyLock;

use glam::{DVec3, Vec3, Vec4};
use sastrugi::{Camera, CookOptions, Frame, FrameOptions, Loader, Material, Mesh, Model};
use sastrugi_tests::meshes;

use crate::rig::Rig;

const MIB: u64 = 1 << 20;

/// Two-sided, so that from inside it covers every pixel. Its pages take a little over 1 MiB.
static ROCK: LazyLock<Model> = LazyLock::new(|| rock(60));

fn rock(cells: u32) -> Model {
    let source = meshes::rock(cells, 1);
    let mut mesh = Mesh::new(source.positions, source.triangles);
    mesh.normals = source.normals;
    let mut material = Material::new("rock");
    material.two_sided = true;
    Loader::new().with_cache_dir(None).mesh(mesh, &[material], &CookOptions::default()).unwrap()
}

fn options() -> FrameOptions {
    let mut options = FrameOptions::new([161, 101]);
    (options.read_srgb, options.read_linear, options.read_depth) = (false, true, true);
    options
}

fn look(rig: &mut Rig, from: impl Into<DVec3>, at: impl Into<DVec3>) {
    rig.scene.set_camera(Camera::look_at(from.into(), at.into(), Vec3::Y)).unwrap();
}

fn draw(rig: &mut Rig, options: &FrameOptions) -> Frame {
    rig.engine.settings_mut().clone_from(&rig.settings);
    rig.engine.render(&mut rig.scene, options).unwrap()
}

#[track_caller]
fn settle(rig: &mut Rig, options: &FrameOptions) -> Frame {
    rig.engine.settings_mut().clone_from(&rig.settings);
    let frame = rig.engine.render_settled(&mut rig.scene, options).unwrap();
    assert!(frame.is_settled(), "{:?}", frame.report().warnings);
    frame
}

/// The pixels in which two pictures differ.
fn unlike(a: &Frame, b: &Frame) -> usize {
    a.linear().unwrap().iter().zip(b.linear().unwrap()).filter(|(a, b)| a != b).count()
}

fn holes(frame: &Frame) -> usize {
    frame.depth().unwrap().iter().filter(|depth| !depth.is_finite()).count()
}

fn warns(frame: &Frame, about: &str) -> bool {
    frame.report().warnings.iter().any(|warning| warning.contains(about))
}

fn mean_error(a: &Frame, b: &Frame) -> f32 {
    let pairs = a.linear().unwrap().iter().zip(b.linear().unwrap());
    let errors = pairs.map(|(&a, &b)| (Vec4::from(a) - Vec4::from(b)).abs().max_element());
    errors.sum::<f32>() / a.linear().unwrap().len() as f32
}
