//! A full list coarsens the picture.

use sastrugi::DebugView;
use sastrugi_tests::{Camera, compare, meshes};

use crate::rig::{Rig, Shot, assert_depth, scaled};

/// Whether the frame lacks the source triangles that were asked for, which it must then say.
fn coarsened(shot: &Shot) -> bool {
    let warned = shot.report.warnings.iter().any(|warning| warning.contains("cull.max_clusters"));
    assert_eq!(warned, shot.report.pixel_error > 0.0, "{:?}", shot.report.warnings);
    warned
}

#[test]
fn a_full_cluster_list_coarsens_the_frame_says_so_and_drops_nothing() {
    let mut rig = Rig::exact();
    let rock = rig.model(meshes::rock(40, 1));
    for i in 0..24 {
        rig.add(
            rock,
            scaled([f64::from(i % 6) * 2.0 - 5.0, f64::from(i / 6) * 2.0 - 3.0, 0.0], 0.85),
        );
    }
    rig.camera = Camera::looking([0.0, 0.0, 9.5], [0.0; 3]);
    let reference = rig.reference();
    let roomy = rig.settings.cull.max_clusters;
    for occlusion in [true, false] {
        rig.settings.cull.occlusion = occlusion;
        let whole = rig.shoot(DebugView::Lit);
        assert!(!whole.report.overflowed && whole.counters().clusters > 2048);

        rig.settings.cull.max_clusters = 1024;
        let mut first = true;
        rig.on_each_path(|rig| {
            for frame in 0..4 {
                let shot = rig.shoot(DebugView::Lit);
                assert!(shot.report.overflowed || !first, "the first full frame does not say so");
                assert!(coarsened(&shot) && shot.counters().clusters <= 1024, "frame {frame}");
                assert_eq!(compare::holes(&shot.depth, &reference, 4), [], "frame {frame}");
                let agreement = compare::depths(&shot.depth, &reference, 0.05);
                assert!(agreement.share() > 0.8, "frame {frame}: {agreement:?}");
                first = false;
            }
        });

        // With room again, detail comes back.
        rig.settings.cull.max_clusters = roomy;
        let recovered = (0..120).map(|_| rig.shoot(DebugView::Lit)).find(|shot| !coarsened(shot));
        assert_depth(&recovered.expect("it stays coarse").depth, &reference);
    }
}

#[test]
fn turning_to_face_too_much_blinks_nothing_out() {
    let mut rig = Rig::exact();
    rig.settings.cull.max_clusters = 1024;
    let (rock, wall) = (rig.model(meshes::rock(40, 1)), rig.model(meshes::sheet(1)));
    for i in 0..60 {
        rig.add(
            rock,
            scaled([f64::from(i % 10) * 2.0 - 9.0, f64::from(i / 10) * 2.0 - 5.0, 0.0], 0.85),
        );
    }
    let facing = Camera::looking([0.0, 0.0, 14.0], [0.0; 3]);
    rig.camera = facing;
    let reference = rig.reference();
    let assert_whole = |rig: &mut Rig| {
        let shot = rig.shoot(DebugView::Lit);
        assert!(shot.report.overflowed);
        assert_eq!(compare::holes(&shot.depth, &reference, 4), []);
    };
    // Behind a wall, the list fills only in the second occlusion pass.
    let wall = rig.add(wall, scaled([0.0, 0.0, 10.0], 9.0));
    let calm = |rig: &mut Rig| assert!((0..120).any(|_| !coarsened(&rig.shoot(DebugView::Lit))));
    calm(&mut rig);
    rig.scene.remove_instance(wall).unwrap();
    assert_whole(&mut rig);

    rig.camera = Camera::looking([0.0, 0.0, 14.0], [0.0, 0.0, 20.0]);
    calm(&mut rig);
    rig.camera = facing;
    assert_whole(&mut rig);
}
