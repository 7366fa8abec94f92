//! Changing a scene between frames.

use glam::Vec3;
use sastrugi::{DebugView, Transform};
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, assert_depth, at, scaled};

#[test]
fn each_frame_shows_what_was_added_moved_and_removed() {
    let mut rig = Rig::exact();
    rig.camera = Camera::looking([0.5, 2.0, 9.0], [0.0; 3]);
    let mut state = 7_u32;
    let mut random = move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        f64::from(state >> 8) / f64::from(1 << 23) - 1.0
    };
    let mut place =
        || scaled([random() * 4.0, random() * 2.5, random() * 2.0], 0.7 + random() as f32 * 0.3);
    let mut alive = Vec::new();
    for frame in 0..16 {
        // A new model each frame, so that freed room and indices are used again.
        let model = rig.model(meshes::rock(3 + frame % 5 * 3, frame));
        alive.push((model, [(); 3].map(|()| rig.add(model, place()))));
        if alive.len() > 3 {
            let (model, instances) = alive.remove(frame as usize % 3);
            instances.into_iter().try_for_each(|id| rig.scene.remove_instance(id)).unwrap();
            rig.scene.remove_model(model).unwrap();
        }
        // One goes far away and comes back, which takes it to other cells.
        let trip = if frame % 2 == 0 { at([9000.0, 0.0, 0.0]) } else { place() };
        rig.scene.set_transforms(&[(alive[0].1[0], place()), (alive[0].1[1], trip)]).unwrap();
        let shot = rig.shoot(DebugView::Lit);
        assert_depth(&shot.depth, &rig.reference());
        assert_eq!(shot.counters().instances, 3 * alive.len() as u64);
    }
}

#[test]
fn a_scene_may_be_empty_grow_large_and_be_replaced() {
    let mut rig = Rig::exact();
    assert_eq!(rig.depth().covered(), 0);
    let cube = rig.model(meshes::cube(1));
    rig.camera = Camera::looking([3.0, 4.0, 12.0], [0.0; 3]);
    rig.add(cube, at([0.0; 3]));
    assert_depth(&rig.depth(), &rig.reference());
    for i in 0..5000 {
        rig.add(cube, at([f64::from(i % 100 - 50) * 3.0, -3.0, f64::from(i / 100) * -3.0]));
    }
    assert_depth(&rig.depth(), &rig.reference());
    rig.scene = sastrugi::Scene::new();
    assert_eq!(rig.depth().covered(), 0);
    let rock = rig.model(meshes::rock(8, 1));
    rig.add(rock, scaled([0.0; 3], 4.0));
    assert_depth(&rig.depth(), &rig.reference());
}

#[test]
fn hidden_distant_and_collapsed_instances_are_not_drawn() {
    let mut rig = Rig::exact();
    let cube = rig.model(meshes::cube(1));
    let id = rig.add(cube, at([0.0, 0.0, -10.0]));
    let mut covers = |edit: fn(&mut sastrugi::Instance)| {
        rig.scene.edit_instance(id, edit).unwrap();
        rig.depth().covered() > 0
    };
    assert!(!covers(|instance| instance.visible = false));
    assert!(covers(|instance| instance.visible = true));
    assert!(!covers(|instance| instance.cull_distance = 8.0));
    assert!(covers(|instance| instance.cull_distance = 16.0));
    assert!(!covers(
        |instance| instance.transform = Transform { scale: Vec3::ZERO, ..instance.transform }
    ));
}

#[test]
fn the_counters_describe_the_scene() {
    let mut rig = Rig::exact();
    let sheet = rig.model(meshes::sheet(20));
    rig.add(sheet, at([0.0; 3]));
    rig.add(sheet, at([0.0, 0.0, 50.0]));
    let shot = rig.shoot(DebugView::Lit);
    let counters = shot.counters();
    assert_eq!((counters.instances, counters.source_triangles), (2, 1600));
    assert_eq!((counters.triangles, counters.raster_bins), (800, 1));
    assert!((7..16).contains(&counters.clusters) && counters.geometry_bytes_resident > 0);
}

#[test]
fn every_view_shows_the_geometry() {
    let mut rig = Rig::new();
    crate::depth::crowd(&mut rig, glam::DVec3::ZERO);
    rig.settings.shadows.enabled = true;
    let depth = rig.depth();
    // These have their own tests, since they do not show the camera's opaque surfaces.
    let others = [
        DebugView::Fog,
        DebugView::DistanceField,
        DebugView::Transparency,
        DebugView::Indirect,
        DebugView::Reflections,
    ];
    for &view in DebugView::ALL.iter().filter(|view| !others.contains(view)) {
        // Something must move for motion to show.
        rig.camera.target.x += if view == DebugView::Motion { 1e-6 } else { 0.0 };
        let shot = rig.shoot(view);
        assert_depth(&shot.depth, &depth);
        assert!(shot.color.pixels.iter().all(|color| color.is_finite()), "{view}");
        let shown = shot.surface().filter(|&color| color != Vec3::ZERO).count();
        assert!(shown * 2 > depth.covered(), "{view} shows {shown} pixels");
    }
}

#[test]
fn overdraw_counts_the_layers() {
    let mut rig = Rig::exact();
    rig.settings.cull.occlusion = false;
    rig.face_the_sheet();
    let sheet = rig.model(meshes::sheet(30));
    for layer in 0..3 {
        rig.add(sheet, at([0.0, 0.0, -f64::from(layer)]));
    }
    rig.on_each_path(|rig| {
        assert!(rig.shoot(DebugView::Overdraw).surface().all(|count| count.x == 3.0))
    });
}
