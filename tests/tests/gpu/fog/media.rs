//! What fog takes away, and what hooks and textures put into it.

use glam::{DVec3, Quat, Vec3};
use sastrugi::{ColorSpace, DebugView, HeightFog, Texture};
use sastrugi_tests::Camera;

use super::{add_box, add_hooked, after, crossing, dark, daylight, glowing_wall, mean, rays};
use crate::rig::{Rig, at, hooks};

#[test]
fn a_box_follows_beer_and_lambert_from_outside_inside_and_across_its_face() {
    for origin in [DVec3::ZERO, DVec3::new(3e8, -2e7, 1e9)] {
        let mut rig = dark(Rig::new());
        rig.settings.fog.view_distance = 100.0;
        glowing_wall(&mut rig, origin - DVec3::Z * 30.0);
        let id = add_box(&mut rig, [40.0, 40.0, 3.0], |volume| {
            (volume.position, volume.rotation) = (origin, Quat::from_rotation_y(0.2));
        });
        let volume = rig.scene.volume(id).unwrap().clone();
        for slices in [64, 128, 256] {
            rig.settings.fog.grid_size_z = slices;
            for z in [6.3, 4.0, 1.75, 1.6, 1.53, 1.45, 1.3, 0.7, 0.7, 1.4, 1.7] {
                rig.camera = Camera::looking([0.0, 0.0, z], [0.0, 0.0, -9.0]).shifted(origin);
                let picture = rig.shoot(DebugView::Lit).color;
                for (ray, color) in rays(&rig, &picture) {
                    let [enter, leave] = crossing(&volume, &ray);
                    let ratio = f64::from(color.x) / (-0.5 * (leave - enter)).exp();
                    assert!((ratio - 1.0).abs() < 0.02, "{ratio} at {z} m with {slices} slices");
                }
            }
        }
    }
}

#[test]
fn height_fog_keeps_energy_within_and_beyond_the_grid() {
    let mut rig = dark(Rig::new());
    glowing_wall(&mut rig, DVec3::Z * -54.0);
    let mut air = HeightFog::default();
    (air.extinction, air.height, air.falloff) = (0.02, 1.0, 0.05);
    rig.scene.set_height_fog(Some(air)).unwrap();
    for reach in [5.0, 100.0] {
        rig.settings.fog.view_distance = reach;
        daylight(&mut rig, 0.0, 0.0);
        let passing = after(&mut rig, 2, DebugView::Lit);
        daylight(&mut rig, 4.0 * std::f32::consts::PI, 0.0);
        let glow = after(&mut rig, 2, DebugView::Fog);
        for ((ray, passing), (_, glow)) in rays(&rig, &passing).zip(rays(&rig, &glow)) {
            let step = ray.direction * (-60.0 / ray.direction.z) / 500.0;
            let extinction = |i| 0.02 * (-0.05 * (step.y * (f64::from(i) + 0.5) - 1.0)).exp();
            let expected = (-(0..500).map(extinction).sum::<f64>() * step.length()).exp() as f32;
            assert!((passing.x - expected).abs() < 0.004, "{passing} is not {expected}");
            assert!((glow.x + expected - 1.0).abs() < 0.01, "{glow} with {expected}");
        }
    }
}

#[test]
fn overlapping_volumes_add_up_and_a_texture_fills_its_box_top_row_first() {
    let mut rig = dark(Rig::new());
    rig.camera = rig.camera.orthographic(4.0);
    glowing_wall(&mut rig, DVec3::Z * -5.0);
    // Two slices side by side, each dense in its top left quarter.
    let texel = |i: u32| [if i % 8 < 4 && i / 16 < 4 { 255 } else { 0 }; 4];
    let sheet = Texture::from_rgba8(
        "sheet",
        [16, 8, 1],
        (0..128).flat_map(texel).collect(),
        ColorSpace::Linear,
    );
    let texture = sheet.unwrap().to_volume(2, 1).unwrap();
    add_box(&mut rig, [4.0, 4.0, 2.0], |volume| volume.texture = Some(texture));
    for _ in 0..3 {
        add_box(&mut rig, [9.0, 9.0, 1.0], |volume| volume.extinction = 0.2);
    }
    let picture = after(&mut rig, 3, DebugView::Lit);
    for (x, y, depth) in [(20, 8, 1.6), (42, 8, 0.6), (20, 32, 0.6), (3, 8, 0.6)] {
        let found = -picture.get(x, y).unwrap().x.ln();
        assert!((found - depth).abs() < 0.02, "{found} at {x}, {y}");
    }
}

#[test]
fn a_hook_that_returns_nan_or_infinity_harms_nothing_outside_its_volume() {
    let mut rig = dark(Rig::new());
    daylight(&mut rig, 3.0, 0.0);
    add_box(&mut rig, [9.0, 9.0, 2.0], |volume| volume.extinction = 0.2);
    let clean = after(&mut rig, 17, DebugView::Fog);
    let body = "float nan = uintBitsToFloat(0x7fc00000u + frame.index);
        if (f.uvw.x < 0.3) m.extinction = nan;
        else if (f.uvw.x < 0.6) m.albedo.g = nan;
        else m.emissive.b = -nan;";
    let id = add_hooked(&mut rig, [2.0; 3], body);
    let spoiled = after(&mut rig, 17, DebugView::Fog);
    assert!(clean.pixels.iter().zip(&spoiled.pixels).all(|(a, b)| a.abs_diff_eq(*b, 0.02 * a.x)));

    rig.scene.remove_volume(id).unwrap();
    add_hooked(
        &mut rig,
        [1.0; 3],
        "m = Medium(vec3(1e38 * f.time), 1e38 * f.time, vec3(1e38 * f.time));",
    );
    rig.time = 100.0;
    let flooded = after(&mut rig, 3, DebugView::Fog);
    assert!(flooded.pixels.iter().all(|color| color.is_finite()));
    assert!(flooded.pixels[70].abs_diff_eq(clean.pixels[70], 0.05 * clean.pixels[70].x));
}

#[test]
fn a_medium_reads_its_values_shares_a_file_with_a_surface_and_tells_its_mistakes() {
    let mut rig = dark(Rig::new());
    let both = "float sphere_mask(float x) { return 2.0 * x; }
        void surface(Fragment f, inout Surface s) { s.emissive = vec3(sphere_mask(0.25), 0, 0); }
        void medium(Froxel f, inout Medium m) {
            Froxel moved = froxel_moved(f, vec3(0, 1, 0));
            m = Medium(vec3(0), 0.0, vec3(0, sphere_mask(params.glow), scene_params.blue * moved.position.y));
        }";
    let material = rig.material(hooks(both).with_param("glow", 0.125));
    rig.scene.set_param("blue", 0.5).unwrap();
    let sheet = rig.model(sastrugi_tests::meshes::sheet(1));
    rig.add_with(sheet, material, at([0.0, 0.0, -3.0]));
    add_box(&mut rig, [4.0, 4.0, 2.0], |volume| volume.material = Some(material));
    rig.settings.fog.history_weight = 0.0;
    let color = rig.shoot(DebugView::Lit).center();
    assert!(color.abs_diff_eq(Vec3::new(0.5, 0.5, 1.0), 0.01), "{color}");

    add_hooked(&mut rig, [1.0; 3], "\nm.extinction = missing;");
    let errors = rig.shoot_despite_errors(DebugView::Lit).material_errors;
    assert!(errors[0].starts_with("hooks.glsl:2: error: 'missing'"), "{errors:?}");
}

#[test]
fn the_library_does_what_its_manual_says() {
    let mut rig = dark(Rig::new());
    (rig.camera, rig.time) = (rig.camera.orthographic(2.0), 2.0);
    rig.settings.fog.history_weight = 0.0;
    // Every channel rises from 0 to 1 along X.
    let texels: Vec<f32> = (0..128).flat_map(|i| [((i % 64) as f32 + 0.5) / 64.0; 4]).collect();
    let ramp = Texture::from_rgba32f("ramp", [64, 1, 2], &texels).unwrap();
    let key = |at, value| sastrugi::CurveKey { at, color: glam::Vec4::splat(value) };
    let curve = sastrugi::Param::Curve(vec![key(0.0, 0.2), key(1.0, 1.0)]);
    let cases = [
        ("panning_noise(textures.ramp, f, 40.0, vec3(-5, 0, 0)).r", 0.25),
        (
            "layered_noise(textures.ramp, f, 40.0, vec3(-5, 0, 0)).r",
            0.55 * 0.25 + 0.3 * 0.2 / 0.53 + 0.15 * 0.15 / 0.29,
        ),
        ("curl_distortion(textures.ramp, f, 40.0, vec3(-15, 0, 0), 0.6).local_position.y", 0.3),
        ("light_shafts(textures.ramp, f, vec3(2, 0, 0), 20.0, 4.0, vec3(-16, 0, 0)).r", 0.4),
        ("edge_detail(0.6, 0.5, 1.0, 1.0, 0.5)", 0.2),
        ("edge_detail(0.6, 0.5, 1.0, 0.0, 0.5)", 0.6),
        ("sphere_mask(f.position, vec3(15, 0, 0), 20.0, 0.5)", 0.5),
        ("surface_darkening(params.curve, 1.0, 4.0).g", 0.4),
    ];
    let branches: String =
        (0..).zip(cases).map(|(i, (call, _))| format!("params.which == {i} ? {call} : ")).collect();
    let source = format!(
        "void medium(Froxel f, inout Medium m) {{ m.emissive = vec3({branches} 0.0) / f.volume_size.z; }}"
    );
    let material =
        hooks(&source).with_texture("ramp", ramp).with_param("curve", curve).with_param("which", 0);
    let material = rig.material(material);
    add_box(&mut rig, [9.0, 9.0, 0.1], |volume| {
        (volume.material, volume.extinction) = (Some(material), 0.0)
    });
    for (index, (call, expected)) in (0..).zip(cases) {
        rig.set_param(material, "which", index);
        let found = rig.shoot(DebugView::Fog).center().x;
        assert!((found - expected).abs() < 0.01, "{call} is {found}");
    }
}

#[test]
fn a_frame_without_fog_has_none_of_its_passes_or_memory() {
    let mut rig = dark(Rig::new());
    let has_fog = |rig: &mut Rig| {
        let report = rig.shoot(DebugView::Lit).report;
        let names = report.passes.iter().map(|pass| &pass.name).chain(report.memory.keys());
        names.into_iter().any(|name| name.starts_with("fog") || name.starts_with("distance_field"))
    };
    assert!(!has_fog(&mut rig));
    add_box(&mut rig, [2.0; 3], |volume| volume.emissive = Vec3::ONE);
    rig.settings.fog.enabled = false;
    assert!(!has_fog(&mut rig) && mean(&rig.shoot(DebugView::Fog).color) == 0.0);
    rig.settings.fog.enabled = true;
    assert!(has_fog(&mut rig) && mean(&rig.shoot(DebugView::Fog).color) > 0.05);
}

#[test]
fn a_sheet_thinner_than_a_slice_settles_without_bands() {
    let mut rig = dark(Rig::new());
    rig.settings.gi.enabled = true;
    rig.settings.set("aa", "taa").unwrap();
    glowing_wall(&mut rig, DVec3::new(0.0, 0.0, -5.0));
    rig.camera = rig.camera.orthographic(2.0);
    let sheet = "m.albedo = vec3(0); m.extinction = abs(f.position.z - 0.5 * f.position.x) < 0.05 ? 3.0 : 0.0;";
    add_hooked(&mut rig, [9.0; 3], sheet);
    let picture = after(&mut rig, 32, DebugView::Lit);
    let depths = Vec::from_iter(rays(&rig, &picture).map(|(_, color)| -color.x.ln()));
    let error = depths.iter().map(|it| (it / 0.3 - 1.0).abs()).sum::<f32>() / depths.len() as f32;
    // About five of a slice's sixteen samples meet the sheet, so one more or less is a fifth.
    assert!(error < 0.1, "{error}");
}
