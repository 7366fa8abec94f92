//! Order, depth and memory of blended layers.

use glam::{Quat, Vec2, Vec3, vec3};
use sastrugi::{AlphaMode, DebugView, Shader, Transform};
use sastrugi_tests::meshes;

use super::{glowing, hang, place_of, settled, stage, take_down, veil};
use crate::rig::scaled;
use crate::studio::{assert_within, ran};

const WALL: Vec3 = vec3(0.2, 0.5, 0.9);

#[test]
fn eight_intersecting_layers_match_sorted_compositing_on_each_path() {
    let (mut rig, coarse) = stage();
    let fine = rig.model(meshes::sheet(24));
    hang(&mut rig, coarse, glowing(WALL), [0.0, 0.0, -3.0], 2.0);
    // One that the wall hides.
    hang(&mut rig, coarse, veil(Vec3::ONE, 0.5), [0.0, 0.0, -4.0], 2.0);
    let layers = Vec::from_iter((0..8_u8).map(|index| {
        let turn = f32::from(index);
        let color = vec3(f32::from(index & 1), f32::from(index >> 1 & 1), f32::from(index >> 2));
        let mut material = veil(color + 0.125, 0.15 + 0.08 * turn);
        if index == 3 {
            material.alpha_mode = AlphaMode::Add;
        }
        let rotation = Quat::from_axis_angle(Vec2::from_angle(2.4 * turn).extend(0.0), 0.5);
        let (id, z) = (rig.material(material.clone()), 0.03 * turn);
        let transform = Transform { rotation, ..scaled([0.0, 0.0, z.into()], 2.5) };
        rig.add_with([coarse, fine][usize::from(index % 2)], id, transform);
        (rotation * Vec3::Z, z, material)
    }));
    // `None` where two layers meet.
    let expected = |place: Vec2| {
        let heights =
            layers.iter().map(|(normal, z, it)| (z - place.dot(normal.truncate()) / normal.z, it));
        let mut sorted = Vec::from_iter(heights);
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let over = |behind: Vec3, (_, layer): &(f32, &sastrugi::Material)| {
            let alpha = layer.base_color.w;
            let covered = if layer.alpha_mode == AlphaMode::Add { 0.0 } else { alpha };
            behind * (1.0 - covered) + layer.emissive * alpha
        };
        let are_apart = sorted.windows(2).all(|pair| pair[1].0 - pair[0].0 > 2e-3);
        are_apart.then(|| sorted.iter().fold(WALL, over))
    };
    rig.on_each_path(|rig| {
        let shot = rig.shoot(DebugView::Lit);
        assert_eq!(shot.counters().transparent_fragments, 8 * 65 * 65);
        let pixels = shot.color.pixels.iter().enumerate();
        let pairs =
            Vec::from_iter(pixels.filter_map(|(at, it)| Some((*it, expected(place_of(at))?))));
        assert!(pairs.len() > 3500);
        pairs.into_iter().for_each(|(actual, expected)| assert_within(actual, expected, 0.01));
    });
}

#[test]
fn vertex_alpha_decides_where_a_layer_is_on_each_path() {
    let (mut rig, _) = stage();
    let mut mesh = meshes::sheet(24);
    let alpha = |x: f32| (0.5 + 1.5 * x).clamp(0.0, 1.0);
    mesh.colors = mesh.positions.iter().map(|at| Vec3::ONE.extend(alpha(at.x))).collect();
    let sheet = rig.model(mesh);
    hang(&mut rig, sheet, veil(Vec3::ONE, 1.0), [0.0; 3], 1.5);
    rig.on_each_path(|rig| {
        let shot = rig.shoot(DebugView::Lit);
        // The rest is clear or opaque.
        assert_eq!(shot.counters().transparent_fragments, 25 * 65);
        for (index, color) in shot.color.pixels.iter().enumerate() {
            assert!((color.x - alpha(place_of(index).x / 1.5)).abs() < 0.01, "{index}: {color}");
        }
    });
}

#[test]
fn deeper_layers_are_approximated_and_memory_runs_out_aloud() {
    let (mut rig, sheet) = stage();
    hang(&mut rig, sheet, glowing(Vec3::Z), [0.0, 0.0, -3.0], 2.0);
    let plain = rig.shoot(DebugView::Lit);
    assert!(!ran(&plain, "transparency") && plain.counters().transparent_fragments == 0);

    // Twelve red ones in front of 28 green ones.
    let [red, green] = [Vec3::X, Vec3::Y].map(|color| rig.material(veil(color, 0.04)));
    for index in 0..40 {
        let material = if index < 12 { red } else { green };
        rig.add_with(sheet, material, scaled([0.0, 0.0, -0.05 * f64::from(index)], 2.0));
    }
    let through = |layers| 0.96_f32.powi(layers);
    assert_eq!(rig.shoot(DebugView::Transparency).center(), Vec3::splat(40.0));
    // 1 MiB holds two slots for each pixel, so all layers are in the tail.
    for (budget_mb, sorted) in [(1024, 8), (1, 0)] {
        // The tail has each colour by its share, whatever their order.
        let tail = (through(sorted) - through(40)) / (40 - sorted) as f32;
        let red = 1.0 - through(sorted) + tail * (12 - sorted) as f32;
        let expected = vec3(red, tail * 28.0, through(40));
        rig.settings.transparency.budget_mb = budget_mb;
        let first = rig.shoot(DebugView::Lit).report.warnings;
        assert_eq!(first.iter().any(|it| it.contains("dithered")), budget_mb == 1, "{first:?}");
        let frame = settled(&mut rig, |_| {});
        let report = frame.report();
        assert_eq!(report.counters.transparent_fragments, 40 * 65 * 65);
        let asks_for_more = report.warnings.iter().map(|it| it.contains("transparency.budget_mb"));
        assert_eq!(Vec::from_iter(asks_for_more), vec![true; usize::from(budget_mb == 1)]);
        let pixels = frame.linear().unwrap().iter().map(|it| Vec3::from_slice(it));
        for pixel in pixels.clone() {
            assert!((pixel.z - expected.z).abs() < 0.002, "{pixel}");
            assert!((pixel.element_sum() - 1.0).abs() < 0.005, "{pixel}");
        }
        let mean = pixels.sum::<Vec3>() / (65.0 * 65.0);
        // That is three standard deviations of the pixels' lots.
        assert!(mean.abs_diff_eq(expected, 0.017), "{mean}, not {expected}");
    }
}

#[test]
fn layers_in_one_plane_keep_their_order_and_are_picked_and_hooked() {
    let (mut rig, coarse) = stage();
    let fine = rig.model(meshes::sheet(24));
    let rotation = Quat::from_rotation_y(0.6) * Quat::from_rotation_x(0.3);
    let stack = [(fine, glowing(WALL)), (coarse, veil(Vec3::X, 0.5)), (fine, veil(Vec3::Y, 0.25))];
    let ids = stack.map(|(model, material)| {
        let material = rig.material(material);
        rig.add_with(model, material, Transform { rotation, ..scaled([0.0; 3], 3.0) })
    });
    let expected = WALL.lerp(Vec3::X, 0.5).lerp(Vec3::Y, 0.25);
    let frame =
        settled(&mut rig, |it| (it.pick, it.pick_rectangle) = (Some([9, 9]), Some([0, 0, 4, 4])));
    frame
        .linear()
        .unwrap()
        .iter()
        .for_each(|it| assert_within(Vec3::from_slice(it), expected, 0.01));
    assert_eq!(frame.pick().unwrap().instance, ids[2]);
    assert!(ids[1..].iter().all(|id| frame.picked_instances().contains(id)));

    // The depth is that of the surface with the greatest share, and an alpha of 1 makes no layer.
    take_down(&mut rig);
    hang(&mut rig, coarse, glowing(WALL), [0.0, 0.0, -3.0], 2.0);
    for (alpha, depth, layers) in [(0.3, 8.0, 1), (0.7, 5.0, 1), (1.0, 5.0, 0)] {
        let id = hang(&mut rig, coarse, veil(Vec3::X, alpha), [0.0; 3], 2.0);
        let shot = rig.shoot(DebugView::Lit);
        assert!((shot.center_depth() - depth).abs() < 1e-3, "at alpha {alpha}");
        assert_eq!(shot.counters().transparent_fragments, layers * 65 * 65);
        rig.scene.remove_instance(id).unwrap();
    }

    let hooks = "
        vec3 world_position_offset(Vertex v) { return vec3(0, 0, 2); }
        float opacity_mask(Fragment f) { return step(0.3, f.position.y); }
        void surface(Fragment f, inout Surface s) { s.alpha = 0.5 + 0.3 * f.position.x; }";
    let mut hooked = veil(Vec3::X, 1.0).with_shader(Shader::new("veil.glsl", hooks));
    hooked.max_offset = 2.0;
    hang(&mut rig, coarse, hooked, [0.0, 0.0, -4.0], 2.0);
    for (index, &pixel) in rig.shoot(DebugView::Lit).color.pixels.iter().enumerate() {
        let place = place_of(index);
        let alpha = if place.y > 0.3 { 0.5 + 0.3 * place.x } else { 0.0 };
        assert_within(pixel, WALL.lerp(Vec3::X, alpha), 0.01);
    }
}
