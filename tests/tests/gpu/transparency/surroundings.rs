//! Layers in fog and shadow, under anti-aliasing, and over no background.

use glam::{DVec3, Vec3, Vec4, vec3};
use sastrugi::{AlphaMode, AntiAliasing, DebugView, Shader, Volume};
use sastrugi_tests::Camera;

use super::{glowing, hang, settled, stage, take_down, veil};
use crate::rig::scaled;
use crate::studio::{assert_within, grey, set_sky, set_sun};

#[test]
fn a_layer_is_fogged_lit_and_shadowed_at_its_own_depth() {
    let (mut rig, sheet) = stage();
    rig.camera = Camera::looking([0.0, 0.0, 5.0], [0.0; 3]);
    let fog = &mut rig.settings.fog;
    (fog.enabled, fog.self_shadow, fog.view_distance) = (true, false, 20.0);
    let mut volume = Volume::new(DVec3::ZERO, vec3(50.0, 50.0, 8.0));
    (volume.extinction, volume.albedo) = (0.2, Vec3::ZERO);
    let volume = rig.scene.add_volume(volume).unwrap();
    hang(&mut rig, sheet, glowing(Vec3::Z), [0.0, 0.0, -3.0], 20.0);
    hang(&mut rig, sheet, veil(Vec3::X, 0.5), [0.0, 0.0, 2.0], 20.0);
    let center = Vec3::from_slice(&settled(&mut rig, |_| {}).linear().unwrap()[32 * 65 + 32]);
    assert_within(center, 0.5 * vec3((-0.2_f32 * 2.0).exp(), 0.0, (-0.2_f32 * 7.0).exp()), 0.02);

    // Nothing lies behind the sheet, so only it can ask for the shadow's pages.
    take_down(&mut rig);
    rig.scene.remove_volume(volume).unwrap();
    rig.settings.shadows.enabled = true;
    set_sun(&mut rig, vec3(1.0, 0.0, 1.0).normalize(), 3.0);
    hang(&mut rig, sheet, glowing(Vec3::ZERO), [4.0, 0.0, 4.0], 0.5);
    let [opaque, blended] = [1.0, 0.4].map(|alpha| {
        let mut material = grey(0.8, 0.0, 0.5);
        (material.alpha_mode, material.base_color.w) = (AlphaMode::Blend, alpha);
        let id = hang(&mut rig, sheet, material, [0.0; 3], 20.0);
        let frame = settled(&mut rig, |_| {});
        rig.scene.remove_instance(id).unwrap();
        [32, 60].map(|x| frame.linear().unwrap()[32 * 65 + x][0])
    });
    assert!(opaque[0] == 0.0 && blended[0] == 0.0 && opaque[1] > 0.3, "{opaque:?} {blended:?}");
    assert!((blended[1] / opaque[1] - 0.4).abs() < 0.004, "{opaque:?} {blended:?}");
}

#[test]
fn anti_aliased_layers_are_steady_leave_no_ghost_and_give_their_coverage() {
    let (mut rig, sheet) = stage();
    rig.settings.aa = AntiAliasing::Taa;
    // Stripes, within whose range of colours any ghost would be kept.
    let hook = "void surface(Fragment f, inout Surface s) { s.emissive = vec3(0.5 + 0.45 * sin(f.position.y * 40.0)); }";
    let stripes = glowing(Vec3::ZERO).with_shader(Shader::new("stripes.glsl", hook));
    hang(&mut rig, sheet, stripes, [0.0, 0.0, -3.0], 2.0);
    let pane = hang(&mut rig, sheet, veil(Vec3::ZERO, 0.4), [-0.8, 0.0, 0.0], 0.4);
    let column = |pixels: &[Vec3], x: usize| (26..39).map(|y| pixels[y * 65 + x].x).sum::<f32>();
    settled(&mut rig, |_| {});
    let [first, second] = [(); 2].map(|()| rig.shoot(DebugView::Lit).color.pixels);
    let ratio = |pixels: &[Vec3], x| column(pixels, x) / column(pixels, 63);
    assert!([&first, &second].iter().all(|it| (ratio(it, 11) - 0.6).abs() < 0.003));

    // It moves three pixels a frame.
    for step in 1..=8 {
        let x = -0.8 + f64::from(step) * 3.0 * 2.5 / 65.0;
        rig.scene.set_transforms(&[(pane, scaled([x, 0.0, 0.0], 0.4))]).unwrap();
        let pixels = rig.shoot(DebugView::Lit).color.pixels;
        let [left, right] = [-0.4, 0.4].map(|side| (32.5 + (x + side) * 26.0) as usize);
        let [behind, ahead] = [ratio(&pixels, left - 2), ratio(&pixels, right - 2)];
        assert!((behind - 1.0).abs() < 0.05 && (ahead - 0.6).abs() < 0.05, "{behind}, {ahead}");
    }

    take_down(&mut rig);
    rig.settings.transparent_background = true;
    set_sky(&mut rig, None, 1.0);
    // A black metal reflects nothing head-on.
    let metal = |mut material: sastrugi::Material| {
        (material.metallic, material.roughness) = (1.0, 0.0);
        material
    };
    // The opaque square's left edge halves a pixel.
    hang(&mut rig, sheet, metal(glowing(Vec3::Y)), [1.0, 1.0, 0.0], 1.0);
    hang(&mut rig, sheet, metal(veil(Vec3::X * 0.5, 0.25)), [-1.0, -1.0, 0.0], 0.5);
    let frame = settled(&mut rig, |_| {});
    let [linear, display] = [
        |frame: &sastrugi::Frame, at: usize| Vec4::from(frame.linear().unwrap()[at]),
        |frame: &sastrugi::Frame, at: usize| Vec4::from(frame.srgb().unwrap()[at].map(f32::from)),
    ];
    for (x, y, expected) in [
        (5, 5, Vec4::ZERO),
        (50, 5, Vec4::new(0.0, 1.0, 0.0, 1.0)),
        (32, 5, Vec4::new(0.0, 0.5, 0.0, 0.5)),
        (5, 60, Vec4::new(0.125, 0.0, 0.0, 0.25)),
    ] {
        let (value, shown) = (linear(&frame, y * 65 + x), display(&frame, y * 65 + x));
        assert!(value.abs_diff_eq(expected, 0.01), "{value}, not {expected}");
        assert!((shown.w - 255.0 * expected.w).abs() < 3.0, "{shown}");
    }
    let [whole, half] = [50, 32].map(|x| display(&frame, 5 * 65 + x).y);
    assert!(
        (whole - half).abs() < 3.0,
        "a display's colours are not premultiplied: {whole}, {half}"
    );
}
