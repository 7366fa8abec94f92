//! Which raster program an instance pays for.

use glam::{Vec3, Vec4};
use sastrugi::{DebugView, Instance, Material, MaterialId};
use sastrugi_tests::{Camera, meshes};

use crate::offsets::BY_DATA;
use crate::rig::{Rig, Shot, assert_depth, at, hooks, scaled};

/// Clusters in the fixed-function bin, and in all others.
fn fixed_and_programmable(shot: &Shot) -> (u64, u64) {
    let bins = &shot.report.bins;
    assert_eq!(bins.iter().map(|bin| bin.clusters).sum::<u64>(), shot.counters().clusters);
    assert_eq!(bins.iter().map(|bin| bin.triangles).sum::<u64>(), shot.counters().triangles);
    let fixed =
        bins.iter().filter(|bin| bin.name == "fixed function").map(|bin| bin.clusters).sum();
    (fixed, shot.counters().clusters - fixed)
}

#[test]
fn materials_that_differ_only_in_parameters_or_the_surface_hook_share_a_bin() {
    let mut rig = Rig::exact();
    rig.face_the_sheet();
    let lift = "vec3 world_position_offset(Vertex v) { return vec3(0, 0, params.lift); }\n";
    let paint = |channel: char| {
        format!("void surface(Fragment f, inout Surface s) {{ s.base_color.{channel} = 1.0; }}\n")
    };
    let lifted = |glsl: &str, metres: f32| hooks(glsl).with_param("lift", metres);
    let sheet = rig.model(meshes::sheet(1));
    let mut colors = Vec::new();
    for (column, (material, bins, metres, red)) in [
        (Material::default(), 1, 0.0, 0.6),
        (hooks(&paint('r')), 1, 0.0, 1.0),
        (lifted(lift, 0.1), 2, 0.1, 0.6),
        (lifted(lift, 0.2), 2, 0.2, 0.6),
        (lifted(&(paint('r') + lift), 0.3), 2, 0.3, 1.0),
        (lifted(&(lift.to_owned() + &paint('g')), 0.4), 2, 0.4, 0.6),
        (lifted(&lift.replace("params.lift", "2.0 * params.lift"), 0.25), 3, 0.5, 0.6),
    ]
    .into_iter()
    .enumerate()
    {
        let (material, place) = (rig.material(material), [column as f64 * 0.5 - 1.5, 0.0, 0.0]);
        rig.add_with(sheet, material, scaled(place, 0.2));
        let pixel = rig.camera.project(place.into(), rig.size).as_ivec2();
        let shot = rig.shoot(DebugView::Albedo);
        assert_eq!(shot.counters().raster_bins, bins, "column {column}");
        assert!(
            (shot.depth.get(pixel.x, pixel.y).unwrap() - (5.0 - metres)).abs() < 1e-3,
            "column {column}"
        );
        assert!(
            (shot.color.get(pixel.x, pixel.y).unwrap().x - red).abs() < 1e-2,
            "column {column}"
        );
        colors.push((*rig.shoot(DebugView::RasterBins).color.get(pixel.x, pixel.y).unwrap(), bins));
    }
    for (a, b) in colors.iter().zip(&colors[1..]) {
        assert_eq!(a.0 == b.0, a.1 == b.1, "{colors:?}");
    }
}

#[test]
fn each_of_many_bins_runs_its_own_program_on_clusters_culled_once() {
    let mut rig = Rig::exact();
    let rock = rig.model(meshes::rock(6, 1));
    let place = |i: u32, lift: f64| {
        scaled([f64::from(i % 12) * 0.5 - 2.75, f64::from(i / 12) * 0.6 - 1.2 + lift, 0.0], 0.2)
    };
    let lift = |i: u32| f64::from(i % 5) * 0.07;
    let instances: Vec<_> = (0..48).map(|i| rig.add(rock, place(i, lift(i)))).collect();
    let (reference, clusters) = (rig.reference(), rig.shoot(DebugView::Lit).counters().clusters);
    let program =
        |i| format!("vec3 world_position_offset(Vertex v) {{ return vec3(0, {:?}, 0); }}", lift(i));
    let materials: Vec<MaterialId> = (0..5).map(|i| rig.material(hooks(&program(i)))).collect();
    assert_eq!(rig.shoot(DebugView::Lit).counters().raster_bins, 1, "unused materials cost no bin");
    for (i, id) in (0..).zip(instances) {
        let edit = |instance: &mut Instance| {
            (instance.material, instance.transform) =
                (Some(materials[i as usize % 5]), place(i, 0.0));
        };
        rig.scene.edit_instance(id, edit).unwrap();
    }
    rig.on_each_path(|rig| {
        let shot = rig.shoot(DebugView::Lit);
        assert_depth(&shot.depth, &reference);
        assert_eq!(
            (shot.counters().raster_bins, fixed_and_programmable(&shot)),
            (5, (0, clusters))
        );
    });
}

#[test]
fn only_instances_that_evaluate_their_offset_leave_the_fixed_function_bin() {
    let mut rig = Rig::exact();
    rig.face_the_sheet();
    let (sheet, material) = (rig.model(meshes::sheet(1)), rig.material(hooks(BY_DATA)));
    let pieces =
        [-1.0, 0.0, 1.0].map(|x| rig.add_with(sheet, material, scaled([x, 0.0, 0.0], 0.4)));
    rig.scene.set_instance_data(&pieces.map(|id| (id, Vec4::Z * 0.5))).unwrap();
    rig.on_each_path(|rig| {
        for on in [[true; 3], [false, true, false], [false; 3], [true, false, false]] {
            for (id, on) in pieces.into_iter().zip(on) {
                rig.scene.edit_instance(id, |instance| instance.evaluate_offset = on).unwrap();
            }
            let shot = rig.shoot(DebugView::EvaluateOffset);
            let count = on.iter().map(|&on| u64::from(on)).sum();
            assert_eq!(fixed_and_programmable(&shot), (3 - count, count));
            for (x, on) in [77, 158, 239].into_iter().zip(on) {
                let (depth, color) = if on { (4.5, Vec3::Y) } else { (5.0, Vec3::X) };
                assert!((shot.depth.get(x, 90).unwrap() - depth).abs() < 1e-3);
                assert_eq!(shot.color.get(x, 90), Some(&color));
            }
        }
    });
}

/// Walks an orthographic camera away from a sheet whose hook ends at 20 m, so that the picture
/// changes by the hook alone. Returns `measure` at each step.
fn walk_away(
    glsl: &str,
    limit: fn(&mut Instance),
    measure: impl Fn(&Shot, f32) -> f32,
) -> Vec<f32> {
    let mut rig = Rig::exact();
    let (sheet, material) = (rig.model(meshes::sheet(1)), rig.material(hooks(glsl)));
    let id = rig.add_with(sheet, material, at([0.0; 3]));
    rig.scene.edit_instance(id, limit).unwrap();
    rig.size = [63, 63];
    let steps = (0..60).map(|step| {
        let distance = 10.0 + step as f32 * 0.25;
        rig.camera = Camera::looking([0.0, 0.0, distance.into()], [0.0; 3]).orthographic(1.9);
        let shot = rig.shoot(DebugView::Lit);
        match distance {
            ..18.0 => assert_eq!(fixed_and_programmable(&shot), (0, 1), "at {distance} m"),
            22.0.. => assert_eq!(fixed_and_programmable(&shot), (1, 0), "at {distance} m"),
            _ => {}
        }
        measure(&shot, distance)
    });
    steps.collect()
}

#[track_caller]
fn assert_fades(values: &[f32], from: f32) {
    assert!((values[0] - from).abs() < 0.02 && values[values.len() - 1].abs() < 1e-3, "{values:?}");
    assert!(
        values.windows(2).all(|pair| (pair[0] - pair[1]).abs() < from / 5.0),
        "it pops: {values:?}"
    );
}

#[test]
fn an_offset_fades_out_by_its_distance() {
    let glsl = "vec3 world_position_offset(Vertex v) { return vec3(0, 0, 0.5); }";
    let moved = |shot: &Shot, distance: f32| distance - shot.center_depth();
    assert_fades(&walk_away(glsl, |instance| instance.offset_distance = 20.0, moved), 0.5);
}

#[test]
fn a_depth_offset_fades_out_by_its_distance() {
    let glsl = "float pixel_depth_offset(Fragment f) { return 0.5; }";
    let pushed = |shot: &Shot, distance: f32| shot.center_depth() - distance;
    assert_fades(&walk_away(glsl, |instance| instance.depth_offset_distance = 20.0, pushed), 0.5);
}

#[test]
fn a_mask_fades_out_by_its_distance() {
    let glsl = "float opacity_mask(Fragment f) { return step(0.5, f.uv[0].x); }";
    let dropped =
        |shot: &Shot, _| 1.0 - shot.depth.covered() as f32 / shot.depth.pixels.len() as f32;
    assert_fades(&walk_away(glsl, |instance| instance.mask_distance = 20.0, dropped), 0.5);
}

#[test]
fn switching_an_offset_off_keeps_the_mask_and_two_sidedness() {
    let mut rig = Rig::exact();
    let mut material =
        hooks(&format!("{BY_DATA} float opacity_mask(Fragment f) {{ return f.uv[0].x; }}"));
    material.two_sided = true;
    let (sheet, material) = (rig.model(meshes::sheet(1)), rig.material(material));
    let id = rig.add_with(sheet, material, at([0.0; 3]));
    rig.scene
        .edit_instance(id, |instance| {
            (instance.evaluate_offset, instance.data) = (false, Vec4::ONE)
        })
        .unwrap();
    // Off the axis, or the mask's edge would run through a column of pixel centres.
    rig.camera = Camera::looking([1.0, 1.0, -4.0], [0.13, 0.0, 0.0]);
    rig.assert_depth_on_each_path(
        &rig.world().masked_depth(&rig.camera, rig.size, |hit| hit.uv(0).x >= 0.5),
    );
}
