//! What a camera sees of transparent surfaces, against sorted compositing and closed forms.

mod blending;
mod light;
mod refraction;
mod surroundings;

use glam::{Vec2, Vec3};
use sastrugi::{AlphaMode, DebugView, Frame, FrameOptions, InstanceId, Material, ModelId};
use sastrugi_tests::meshes;

use crate::rig::{Rig, scaled};
use crate::studio::dark_rig;

/// An unlit picture of 65 by 65 pixels, 2.5 m high and orthographic, and a sheet to fill it with.
fn stage() -> (Rig, ModelId) {
    let mut rig = dark_rig();
    rig.size = [65, 65];
    rig.face_the_sheet();
    let sheet = rig.model(meshes::sheet(1));
    (rig, sheet)
}

/// Where a pixel of that picture looks along Z.
fn place_of(index: usize) -> Vec2 {
    Vec2::new((index % 65) as f32 - 32.0, 32.0 - (index / 65) as f32) * 2.5 / 65.0
}

/// Black, so that its radiance is what it emits.
fn glowing(emissive: Vec3) -> Material {
    let mut material = Material::default();
    (material.base_color, material.emissive) = (Vec3::ZERO.extend(1.0), emissive);
    material
}

fn veil(emissive: Vec3, alpha: f32) -> Material {
    let mut material = glowing(emissive);
    (material.alpha_mode, material.base_color.w) = (AlphaMode::Blend, alpha);
    material
}

/// A square that reaches `half` metres from its centre.
fn hang(rig: &mut Rig, sheet: ModelId, material: Material, at: [f64; 3], half: f32) -> InstanceId {
    let material = rig.material(material);
    rig.add_with(sheet, material, scaled(at, half))
}

fn take_down(rig: &mut Rig) {
    let all = Vec::from_iter(rig.scene.instances().map(|(id, _)| id));
    all.into_iter().try_for_each(|id| rig.scene.remove_instance(id)).unwrap();
}

/// With the rig's camera and settings.
fn settled(rig: &mut Rig, change: impl FnOnce(&mut FrameOptions)) -> Frame {
    rig.shoot(DebugView::Lit);
    let mut options = FrameOptions::new(rig.size);
    (options.read_linear, options.time) = (true, rig.time);
    change(&mut options);
    rig.engine.render_settled(&mut rig.scene, &options).unwrap()
}
