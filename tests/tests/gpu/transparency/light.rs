//! Light that passes transparent surfaces.

use glam::{DVec3, Vec3, Vec3Swizzles, vec3};
use sastrugi::{AlphaMode, DebugView, Light, Material, Shader};
use sastrugi_tests::meshes;

use super::{hang, stage, veil};
use crate::rig::{Rig, scaled};
use crate::studio::{assert_within, grey, set_sun};

fn glass(color: Vec3) -> Material {
    let mut material = grey(1.0, 0.0, 0.0);
    (material.base_color, material.transmission) = (color.extend(1.0), 1.0);
    material
}

fn center(rig: &mut Rig) -> Vec3 {
    rig.shoot(DebugView::Lit).color.pixels[32 * 65 + 32]
}

#[test]
fn panes_dim_and_tint_the_sun_and_follow_their_edits() {
    let (mut rig, sheet) = stage();
    rig.settings.shadows.enabled = true;
    set_sun(&mut rig, vec3(0.6, 0.0, 0.8), 3.0);
    hang(&mut rig, sheet, grey(0.8, 0.0, 1.0), [0.0; 3], 2.0);
    let open = center(&mut rig);
    let material = rig.material(veil(Vec3::ZERO, 0.25));
    let pane = rig.add_with(sheet, material, scaled([1.5, 0.0, 2.0], 0.5));

    let (color, entering) = (vec3(0.9, 0.5, 0.2), 1.0 - (0.04 + 0.96 * 0.2_f32.powi(5)));
    let mut slab = glass(Vec3::ONE);
    (slab.thickness, slab.attenuation_color, slab.attenuation_distance) = (0.4, color, 0.2);
    let in_slab = 1.0 / (1.0 - (0.6_f32 / 1.5).powi(2)).sqrt();
    let stained = "void surface(Fragment f, inout Surface s) { s.base_color = vec3(0.2, 0.4, 1); }";
    let mut glow = veil(Vec3::ONE, 1.0);
    glow.alpha_mode = AlphaMode::Add;
    for (edited, passed) in [
        (veil(Vec3::ZERO, 0.25), Vec3::splat(0.75)),
        (veil(Vec3::ZERO, 0.6), Vec3::splat(0.4)),
        (glow, Vec3::ONE),
        (slab, color.powf(in_slab) * entering),
        (glass(color).with_shader(Shader::new("stained", stained)), vec3(0.2, 0.4, 1.0) * entering),
        (glass(color.zyx()), color.zyx() * entering),
        (glass(color), color * entering),
    ] {
        rig.scene.edit_material(material, |it| *it = edited).unwrap();
        assert_within(center(&mut rig) / open, passed, 0.01);
    }
    let tint = vec3(0.25, 1.0, 1.0);
    rig.scene.edit_instance(pane, |it| it.tint = tint).unwrap();
    assert_within(center(&mut rig) / open, color * tint * entering, 0.01);

    // More than an entry sums.
    rig.scene.remove_instance(pane).unwrap();
    let faint = rig.material(veil(Vec3::ZERO, 1.0 - (-1.0_f32 / 64.0).exp2()));
    for along in (0..192).map(|step| 1.0 + f64::from(step) / 192.0) {
        rig.add_with(sheet, faint, scaled([1.5 * along, 0.0, 2.0 * along], 0.5));
    }
    assert_within(center(&mut rig) / open, Vec3::splat(0.125), 0.01);
}

#[test]
fn a_lamp_in_a_bulb_lights_a_layer_but_not_through_what_lies_behind_that() {
    let (mut rig, sheet) = stage();
    rig.settings.shadows.enabled = true;
    let mut gauze = grey(0.8, 0.0, 1.0);
    (gauze.alpha_mode, gauze.base_color.w) = (AlphaMode::Blend, 0.5);
    hang(&mut rig, sheet, gauze.clone(), [0.0; 3], 2.0);
    let mut lamp = Light::point(DVec3::new(1.0, 0.0, 2.0), 10.0);
    lamp.casts_shadow = false;
    let lamp = rig.scene.add_light(lamp).unwrap();
    let unshadowed = center(&mut rig);
    rig.scene.edit_light(lamp, |it| it.casts_shadow = true).unwrap();
    hang(&mut rig, sheet, gauze, [-1.0, 0.0, -2.0], 0.5);
    assert_within(center(&mut rig), unshadowed, 0.01);

    let (ball, bulb) = (rig.model(meshes::sphere(16)), rig.material(glass(Vec3::splat(0.52))));
    rig.add_with(ball, bulb, scaled([1.0, 0.0, 2.0], 0.2));
    assert_within(center(&mut rig), unshadowed * 0.52 * 0.96, 0.015);
}
