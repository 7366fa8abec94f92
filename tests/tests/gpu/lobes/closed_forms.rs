//! Each lobe against a formula, or against what `tools/setup/lobe_references.py` prints.

use std::f32::consts::PI;

use glam::{Quat, Vec3, Vec4, vec3};
use sastrugi::{DebugView, Transform};
use sastrugi_tests::meshes;

use super::{center_with, lobed, look_from, sheet_rig, with};
use crate::studio::{assert_within, panorama, set_sky, set_sun};

fn tilted(degrees: f32) -> Vec3 {
    Quat::from_rotation_y(degrees.to_radians()) * Vec3::Z
}

#[test]
fn smooth_black_surfaces_reflect_what_their_index_coat_and_film_give() {
    let (mut rig, id) = sheet_rig();
    set_sky(&mut rig, panorama(16, |_| Vec3::ONE), 1.0);
    let black = || lobed(0.0, 0.0, 0.0);
    let tint = vec3(0.9, 0.5, 0.2);
    for (material, expected) in [
        (with(black(), |m| m.ior = 1.33), Vec3::splat((0.33_f32 / 2.33).powi(2))),
        (with(black(), |m| m.ior = 2.42), Vec3::splat((1.42_f32 / 3.42).powi(2))),
        (with(black(), |m| (m.ior, m.specular_color) = (0.0, tint)), tint),
        (with(black(), |m| (m.specular, m.specular_color) = (0.4, 2.0 * tint)), 0.032 * tint),
        (with(black(), |m| (m.specular, m.clearcoat) = (0.0, 0.6)), Vec3::splat(0.024)),
        (with(black(), |m| (m.emissive, m.clearcoat) = (tint, 1.0)), 0.96 * (tint + 0.04) + 0.04),
    ] {
        assert_within(center_with(&mut rig, id, material), expected, 0.015);
    }
    look_from(&mut rig, tilted(75.0));
    assert_eq!(center_with(&mut rig, id, with(black(), |m| m.specular = 0.0)), Vec3::ZERO);

    // A soap bubble twice, a lens's coating, and oxides on glass and on a metal.
    for ([film, nm, base, degrees], expected) in [
        ([1.33, 300.0, 1.0, 0.0], [0.0443, 0.0787, 0.0313]),
        ([1.33, 550.0, 1.0, 50.0], [0.0, 0.054, 0.0947]),
        ([1.22, 112.0, 1.5, 0.0], [0.0018, 0.0, 0.0053]),
        ([1.8, 400.0, 1.5, 30.0], [0.0929, 0.1282, 0.0539]),
        ([2.0, 250.0, 5.0, 40.0], [0.0, 0.2917, 0.4195_f32]),
    ] {
        let mut material = black();
        (material.iridescence, material.iridescence_ior) = (1.0, film);
        material.iridescence_thickness_max = nm;
        if base > 3.0_f32 {
            let f0 = Vec3::splat(((base - 1.0) / (base + 1.0)).powi(2));
            (material.metallic, material.base_color) = (1.0, f0.extend(1.0));
        } else {
            material.ior = base + 1e-5;
        }
        look_from(&mut rig, tilted(degrees));
        let (actual, expected) = (center_with(&mut rig, id, material), Vec3::from(expected));
        let tolerance = 0.03 * expected.max_element() + 0.001;
        println!("{nm} nm: {actual}, against {expected}");
        assert!(actual.abs_diff_eq(expected, tolerance));
    }
}

#[test]
fn highlights_have_their_shapes_and_light_passes_in_its_own_colour() {
    let (mut rig, id) = sheet_rig();
    look_from(&mut rig, vec3(0.3, 0.2, 1.0));
    // Mitsuba's.
    for ([x, y], expected) in [
        ([-0.3, -0.2], 0.04528),
        ([0.5, -0.2], 0.01992),
        ([-1.0, -0.2], 0.02756),
        ([-0.3, 0.1], 0.01347),
        ([0.4, -0.6], 0.00818),
    ] {
        set_sun(&mut rig, vec3(x, y, 1.0), 1.0);
        let actual = center_with(&mut rig, id, with(lobed(0.0, 0.0, 0.4), |m| m.anisotropy = 0.6));
        println!("brushed: {}, against {expected}", actual.x);
        assert_within(actual, Vec3::splat(expected), 0.025);
    }

    // Head-on, GGX's peak is f0 / (4 pi alpha²), whatever lies under the coat.
    let matte = || with(lobed(0.0, 0.0, 1.0), |m| m.specular = 0.0);
    look_from(&mut rig, Vec3::Z);
    set_sun(&mut rig, Vec3::Z, 1.0);
    let coated = with(matte(), |m| (m.clearcoat, m.clearcoat_roughness) = (1.0, 0.2));
    assert_within(center_with(&mut rig, id, coated), Vec3::splat(0.01 / PI / 0.0016), 0.02);

    // From behind the eye at 60°, with alpha 1: the distribution is 3 sin / (2 pi), and the paper's
    // curve gives 0.7100 for each masking term.
    look_from(&mut rig, tilted(60.0));
    set_sun(&mut rig, tilted(60.0), 1.0);
    let color = vec3(1.0, 0.25, 0.5);
    let velvet = with(matte(), |m| (m.sheen_color, m.sheen_roughness) = (color, 1.0));
    let expected = 3.0 * 0.866 / (2.0 * PI) / (4.0 * 0.5 * (1.0 + 2.0 * 0.7100));
    assert_within(center_with(&mut rig, id, velvet), color * expected, 0.02);

    set_sun(&mut rig, Vec3::NEG_Z, PI);
    let paper = with(matte(), |m| (m.translucency, m.translucency_color) = (0.6, color));
    assert_within(center_with(&mut rig, id, paper), 0.6 * color, 0.01);
}

#[test]
fn anisotropy_follows_tangents_or_else_uvs_under_the_sun_and_the_sky() {
    let (mut rig, id) = sheet_rig();
    let (instance, _) = rig.scene.instances().next().unwrap();
    rig.scene.remove_instance(instance).unwrap();
    let mut with_tangents = meshes::sheet(1);
    with_tangents.tangents = vec![Vec4::new(0.0, 1.0, 0.0, -1.0); 4];
    let mut bare = meshes::sheet(1);
    bare.uv_sets.clear();
    let brushed =
        with(lobed(1.0, 1.0, 0.2), |m| (m.anisotropy, m.anisotropy_rotation) = (0.7, 30.0));
    rig.scene.edit_material(id, |old| *old = brushed.clone()).unwrap();
    let mirrored = Transform { scale: vec3(-1.0, 1.0, 1.0), ..Transform::default() };
    let aside = |degrees: f32| Quat::from_rotation_z(degrees.to_radians()) * tilted(35.0);
    for (mesh, transform, degrees) in [
        (meshes::sheet(1), Transform::default(), 30.0),
        (meshes::sheet(1), mirrored, 150.0),
        (with_tangents, Transform::default(), 60.0),
        (bare, Transform::default(), 30.0),
    ] {
        let model = rig.model_with(mesh, std::slice::from_ref(&brushed), &Default::default());
        let instance = rig.add_with(model, id, transform);
        let [less, along, more] = [-15.0, 0.0, 15.0].map(|off| {
            set_sun(&mut rig, aside(degrees + off), 1.0);
            rig.shoot(DebugView::Lit).center()
        });
        assert!(along.x > 5.0 * less.x, "{degrees}: {along} {less}");
        assert_within(less, more, 0.05);

        set_sun(&mut rig, Vec3::Z, 0.0);
        let [along, across] = [0.0, 90.0].map(|off| {
            let patch = |d: Vec3| Vec3::splat(f32::from(d.dot(aside(degrees + off)) > 0.97));
            set_sky(&mut rig, panorama(64, patch), 1.0);
            rig.shoot(DebugView::Lit).center().x
        });
        assert!(along > 0.08 && along > 10.0 * across, "{degrees}: {along} {across}");
        set_sky(&mut rig, None, 0.0);
        rig.scene.remove_instance(instance).unwrap();
    }
}
