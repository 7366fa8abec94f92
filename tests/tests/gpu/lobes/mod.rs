//! glTF's material extensions on opaque surfaces.

mod closed_forms;
mod inputs;

use glam::Vec3;
use sastrugi::{DebugView, GpuTuning, Material, MaterialId};
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, at};
use crate::studio::{
    add_furnace_of_lamps, assert_within, dark_rig, grey, panorama, set_sky, set_sun,
};

/// As [`grey`], but every factor of a lobe is just off its default. All these share one program.
fn lobed(albedo: f32, metallic: f32, roughness: f32) -> Material {
    const HAIR: f32 = 1e-6;
    let mut m = grey(albedo, metallic, roughness);
    (m.ior, m.specular, m.specular_color) = (1.5 + HAIR, 1.0 - HAIR, Vec3::splat(1.0 - HAIR));
    (m.clearcoat, m.clearcoat_roughness) = (HAIR, HAIR);
    (m.sheen_color, m.sheen_roughness) = (Vec3::splat(HAIR), HAIR);
    (m.anisotropy, m.anisotropy_rotation) = (HAIR, HAIR);
    (m.iridescence, m.iridescence_ior, m.iridescence_thickness_max) = (HAIR, 1.31, 401.0);
    m.translucency_color = Vec3::ONE;
    m
}

fn with(mut material: Material, change: impl FnOnce(&mut Material)) -> Material {
    change(&mut material);
    material
}

/// A sheet at the origin that faces +Z, in the dark, and its material.
fn sheet_rig() -> (Rig, MaterialId) {
    let mut rig = dark_rig();
    rig.size = [17, 17];
    rig.face_the_sheet();
    let (sheet, material) = (rig.model(meshes::sheet(1)), rig.material(lobed(1.0, 0.0, 1.0)));
    rig.add_with(sheet, material, at([0.0; 3]));
    (rig, material)
}

fn look_from(rig: &mut Rig, toward_eye: Vec3) {
    rig.camera = Camera::looking(5.0 * toward_eye.as_dvec3(), [0.0; 3]).orthographic(2.5);
}

/// The picture's centre, once `id` is this material.
#[track_caller]
fn center_with(rig: &mut Rig, id: MaterialId, material: Material) -> Vec3 {
    rig.scene.edit_material(id, |old| *old = material).unwrap();
    rig.shoot(DebugView::Lit).center()
}

/// Under the sky the shares add up by construction. Lamps hold each lobe itself against its share.
#[test]
fn each_lobe_and_all_together_vanish_in_a_white_furnace() {
    let mut rig = dark_rig();
    (rig.size, rig.camera) =
        ([13, 13], Camera::looking([0.0, 0.0, 5.0], [0.0; 3]).orthographic(1.4));
    let (ball, id) = (rig.model(meshes::sphere(24)), rig.material(lobed(1.0, 0.0, 1.0)));
    rig.add_with(ball, id, at([0.0; 3]));
    let (paint, metal) = (|| lobed(1.0, 0.0, 0.5), || lobed(1.0, 1.0, 0.4));
    let sheen = |m: &mut Material, roughness| {
        (m.sheen_color, m.sheen_roughness) = (Vec3::ONE, roughness);
    };
    let all = |m: &mut Material| {
        (m.metallic, m.ior, m.specular, m.translucency, m.anisotropy) = (0.3, 2.0, 0.7, 0.4, 0.6);
        (m.clearcoat, m.clearcoat_roughness) = (0.8, 0.4);
        // So thick a film has no colour.
        (m.iridescence, m.iridescence_thickness_max) = (0.7, 5000.0);
        sheen(m, 0.6);
    };
    let cases = [
        ("ior", with(paint(), |m| m.ior = 3.0)),
        ("infinite ior", with(paint(), |m| (m.ior, m.specular_color) = (0.0, Vec3::splat(0.6)))),
        ("specular", with(paint(), |m| (m.specular, m.specular_color) = (0.5, Vec3::splat(9.0)))),
        ("coat", with(metal(), |m| (m.clearcoat, m.clearcoat_roughness) = (1.0, 0.4))),
        ("smooth sheen", with(paint(), |m| sheen(m, 0.3))),
        ("rough sheen", with(paint(), |m| sheen(m, 1.0))),
        ("some anisotropy", with(metal(), |m| m.anisotropy = 0.5)),
        ("full anisotropy", with(metal(), |m| m.anisotropy = 1.0)),
        ("film on metal", with(metal(), |m| m.iridescence = 1.0)),
        ("translucency", with(paint(), |m| m.translucency = 0.6)),
        ("all", with(paint(), all)),
    ];
    let check = |rig: &mut Rig, tolerance: f32| {
        for (name, material) in &cases {
            center_with(rig, id, material.clone());
            let shot = rig.shoot(DebugView::Lit);
            let worst = shot.surface().map(|it| (it - 1.0).abs().max_element()).fold(0.0, f32::max);
            println!("{name} is off by {worst:.4}");
            shot.surface().for_each(|color| assert_within(color, Vec3::ONE, tolerance));
        }
    };
    set_sky(&mut rig, panorama(16, |_| Vec3::ONE), 1.0);
    check(&mut rig, 0.01);
    set_sky(&mut rig, None, 0.0);
    add_furnace_of_lamps(&mut rig);
    check(&mut rig, 0.03);
}

#[test]
fn lobes_take_memory_only_while_in_use_and_leave_other_pixels_as_they_were() {
    // This row keeps the G-buffer in images.
    let mut rig = dark_rig();
    (rig.size, rig.settings.gpu.tuning) = ([65, 33], GpuTuning::DataCentre);
    rig.face_the_sheet();
    set_sun(&mut rig, Vec3::new(0.3, 0.4, 1.0), 3.0);
    let (sheet, plain) = (rig.model(meshes::sheet(1)), rig.material(grey(0.5, 0.2, 0.3)));
    rig.add_with(sheet, plain, at([0.0; 3]));
    let cloth = rig.material(with(lobed(0.0, 0.0, 1.0), |m| {
        (m.specular, m.sheen_color, m.sheen_roughness) = (0.0, Vec3::Y, 1.0);
    }));
    let neighbour = rig.material(grey(0.0, 0.0, 1.0));
    let beside = rig.add_with(sheet, neighbour, at([2.2, 0.0, 0.0]));
    // A first frame also uploads.
    let [_, before] = [(); 2].map(|()| rig.shoot(DebugView::Lit));
    rig.scene.edit_instance(beside, |it| it.material = Some(cloth)).unwrap();
    let [_, after] = [(); 2].map(|()| rig.shoot(DebugView::Lit));

    let bytes = |shot: &crate::rig::Shot| shot.report.transient_memory["materials"];
    assert!(bytes(&after) >= bytes(&before) + 32 * 65 * 33);
    assert_eq!(before.report.passes.len(), after.report.passes.len());
    assert_within(after.center(), before.center(), 1e-3);
    let green = after.color.pixels[16 * 65 + 60];
    assert!(green.x == 0.0 && green.y > 0.01, "{green}");
}
