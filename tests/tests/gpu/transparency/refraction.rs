//! Glass, against Snell's and Beer's laws.

use glam::{Quat, Vec3, Vec4, vec3};
use sastrugi::{DebugView, Material, Shader, Transform};
use sastrugi_tests::{Camera, meshes};

use super::{glowing, hang, place_of, stage};
use crate::rig::{Rig, scaled};
use crate::studio::assert_within;

/// It glows with 2 plus its X in each channel, so a pixel tells where its ray ended.
fn ruler() -> Material {
    let hook =
        "void surface(Fragment f, inout Surface s) { s.emissive = vec3(2.0 + f.position.x); }";
    glowing(Vec3::ZERO).with_shader(Shader::new("ruler.glsl", hook))
}

#[test]
fn glass_bends_absorbs_disperses_and_blurs_what_lies_behind_it() {
    let (mut rig, sheet) = stage();
    let wall = hang(&mut rig, sheet, ruler(), [0.0, 0.0, -3.0], 20.0);
    // Without reflection, and with every field in use, so that one program serves.
    let mut glass = Material::default();
    (glass.base_color, glass.roughness, glass.specular) = (Vec4::ONE, 0.0, 0.0);
    (glass.transmission, glass.ior, glass.thickness, glass.dispersion) = (1.0, 1.6, 0.25, 1e-3);
    (glass.attenuation_color, glass.attenuation_distance) = (vec3(1.0, 0.5, 0.25), 0.5);
    let (color, glass) = (glass.attenuation_color, rig.material(glass));
    let edit =
        |rig: &mut Rig, edit: &dyn Fn(&mut Material)| rig.scene.edit_material(glass, edit).unwrap();

    // Its scale makes it a metre thick.
    let tilt = 0.7_f32;
    let turned = Transform { rotation: Quat::from_rotation_y(tilt), ..scaled([0.0; 3], 4.0) };
    let slab = rig.add_with(sheet, glass, turned);
    let inner = |ior: f32| (tilt.sin() / ior).asin();
    let shift = |ior: f32| -(tilt - inner(ior)).sin() / inner(ior).cos();
    let passed = color.powf(2.0 / inner(1.6).cos());
    assert_within(rig.shoot(DebugView::Lit).center() / passed, Vec3::splat(2.0 + shift(1.6)), 0.01);

    edit(&mut rig, &|it| it.dispersion = 5.0);
    let seen = rig.shoot(DebugView::Lit).center() / passed;
    let fringe = shift(1.6 + 0.6 * 0.125) - shift(1.6 - 0.6 * 0.125);
    assert!((seen.z - seen.x - fringe).abs() < 0.25 * fringe.abs(), "{seen}, not {fringe} apart");

    // A post in front of the glass shows nowhere in it, be it clear or rough.
    let post = hang(&mut rig, sheet, glowing(Vec3::splat(100.0)), [-0.3, 0.0, 2.0], 0.2);
    for roughness in [0.0, 0.3] {
        edit(&mut rig, &|it| it.roughness = roughness);
        let pixels = rig.shoot(DebugView::Lit).color.pixels;
        assert!(pixels.iter().all(|it| it.x < 3.4 || it.x > 99.0), "at roughness {roughness}");
    }
    [post, slab].into_iter().try_for_each(|id| rig.scene.remove_instance(id)).unwrap();

    // A ball of index 1.6 turns a ray by twice the difference of its two angles.
    edit(&mut rig, &|it| (it.roughness, it.thickness, it.dispersion) = (0.0, 2.0, 1e-3));
    let ball = rig.model(meshes::sphere(16));
    let ball = rig.add_with(ball, glass, scaled([0.0; 3], 1.0));
    let pixels = rig.shoot(DebugView::Lit).color.pixels;
    for index in [32 * 65 + 24, 32 * 65 + 36, 32 * 65 + 42] {
        let outer = place_of(index).x.asin();
        let inner = (outer.sin() / 1.6).asin();
        let exit = (2.0 * inner - outer).sin_cos();
        let x = exit.0 - (3.0 - exit.1) * (2.0 * (outer - inner)).tan();
        assert!((pixels[index].x - 2.0 - x).abs() < 0.03, "{}, not {x}", pixels[index].x - 2.0);
    }
    [ball, wall].into_iter().try_for_each(|id| rig.scene.remove_instance(id)).unwrap();

    // A thin, rough pane blurs an edge by its distance, and keeps its light.
    edit(&mut rig, &|it| (it.roughness, it.thickness) = (0.4, 1e-6));
    rig.camera = Camera::looking([0.0, 0.0, 5.0], [0.0; 3]);
    rig.add_with(sheet, glass, scaled([0.0; 3], 5.0));
    let widths = [0.5, 5.0].map(|distance| {
        let halves = [(-20.0, Vec3::ONE), (20.0, Vec3::ZERO)]
            .map(|(x, color)| hang(&mut rig, sheet, glowing(color), [x, 0.0, -distance], 20.0));
        let shot = rig.shoot(DebugView::Lit);
        halves.into_iter().try_for_each(|id| rig.scene.remove_instance(id)).unwrap();
        let row = shot.color.pixels[32 * 65..][..65].iter().map(|it| it.x);
        assert!((row.clone().sum::<f32>() - 32.5).abs() < 1.0);
        // For a Gaussian blur, that sum is its deviation over the root of pi.
        row.map(|value| value * (1.0 - value)).sum::<f32>() * std::f32::consts::PI.sqrt()
    });
    let sastrugi_tests::Lens::Perspective(fov_y) = rig.camera.lens else { unreachable!() };
    let widest = 1.2 * 0.6 * 0.16 * 32.5 / (fov_y as f32 / 2.0).to_radians().tan();
    assert!(
        widths[0] < 1.3 && (widths[1] / (0.5 * widest) - 1.0).abs() < 0.2,
        "{widths:?}, {widest}"
    );
}
