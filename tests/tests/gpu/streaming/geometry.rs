//! Pages that follow the view.

use glam::DVec3;
use sastrugi::{DebugView, InstanceId, Model};
use sastrugi_tests::meshes;

use super::{MIB, ROCK, draw, holes, look, options, settle, unlike, warns};
use crate::rig::{Rig, at};
use crate::shadows::{lying, shadowed_rig};

const PITCH: f64 = 30.0;

/// A row of rocks along X. Each is a model of its own, so they share no page in the pool.
fn add_rocks(rig: &mut Rig, count: u32) -> Vec<InstanceId> {
    let add = |index| {
        let model = rig.scene.add_model(&ROCK).unwrap();
        rig.add(model, at([f64::from(index) * PITCH, 0.0, 0.0]))
    };
    (0..count).map(add).collect()
}

#[test]
fn ten_times_the_budget_flies_by_without_a_hole_or_a_wait() {
    let (mut rig, mut options) = (Rig::exact(), options());
    (rig.settings.streaming.budget_mb, options.wait_for_streaming) = (1, false);
    add_rocks(&mut rig, 10);
    let mut loaded = 0;
    for rock in 0..10 {
        let mut triangles = Vec::new();
        for step in 0..6 {
            // From inside, a crack shows as a pixel without depth.
            let (eye, turn) = (DVec3::X * f64::from(rock) * PITCH, f64::from(step + rock) * 0.4);
            look(&mut rig, eye, eye + DVec3::new(turn.sin(), 0.3, turn.cos()));
            loop {
                let frame = draw(&mut rig, &options);
                let (counters, memory) = (frame.report().counters, &frame.report().memory);
                assert_eq!(holes(&frame), 0, "in rock {rock}, at step {step}");
                assert!(
                    counters.geometry_bytes_resident + counters.geometry_bytes_missing > 10 * MIB
                );
                assert!(counters.geometry_bytes_resident <= MIB);
                assert!(memory["streaming"] < MIB + MIB / 8, "{memory:?}");
                loaded += counters.geometry_bytes_loaded;
                triangles.push(counters.triangles);
                if step < 5 || frame.is_settled() {
                    break;
                }
                assert!(triangles.len() < 2000, "it never settles");
            }
        }
        assert!(
            triangles[triangles.len() - 1] > 3 * triangles.iter().min().unwrap(),
            "{triangles:?}"
        );
    }
    assert!(loaded > 4 * MIB, "{loaded}");
}

#[test]
fn a_still_view_that_fits_settles_to_the_resident_picture_with_its_shadows() {
    let (mut rig, options) = (shadowed_rig([0.5, -1.0, 0.1]), options());
    rig.settings.lod.pixel_error = 0.0;
    let floor = rig.model(meshes::sheet(1));
    rig.add(floor, lying([0.0, -1.2, 0.0], 20.0 * PITCH as f32));
    let rocks = add_rocks(&mut rig, 20);
    // Only the shadows can ask for the pages of this one.
    rig.scene.edit_instance(rocks[19], |instance| instance.visible = false).unwrap();
    let visit = |rig: &mut Rig, rock: u32| {
        let place = DVec3::X * f64::from(rock) * PITCH;
        look(rig, place + DVec3::new(0.5, 4.0, 2.0), place);
    };
    let whole = [0, 19].map(|rock| {
        visit(&mut rig, rock);
        settle(&mut rig, &options)
    });
    assert_eq!(whole[1].report().counters.geometry_bytes_missing, 0);
    assert!(!whole[1].report().passes.iter().any(|pass| pass.name.starts_with("streaming/")));

    rig.settings.streaming.budget_mb = 2;
    for (rock, whole) in [0, 19].into_iter().zip(&whole).cycle().take(3) {
        visit(&mut rig, rock);
        assert!(unlike(&draw(&mut rig, &options), whole) > 5, "rock {rock} was there already");
        let frame = settle(&mut rig, &options);
        assert_eq!(unlike(&frame, whole), 0, "at rock {rock}");
        let memory = frame.report().memory["streaming"];
        // Beside the pool there are the hierarchies, and a dozen tables of the smallest size.
        let nodes = 20 * size_of_val(&ROCK.cooked().meshes[0].nodes[..]) as u64;
        assert!(memory <= 2 * MIB + nodes.next_power_of_two() + 12 * 4096, "{memory}");
        assert_eq!(frame.report().warnings, [""; 0]);
    }
}

#[test]
fn a_still_view_that_does_not_fit_stops_loading_and_says_so() {
    let (mut rig, mut options) = (shadowed_rig([0.5, -1.0, 0.1]), options());
    (rig.settings.lod.pixel_error, rig.settings.streaming.budget_mb) = (0.0, 1);
    for (index, id) in (0..).zip(add_rocks(&mut rig, 6)) {
        rig.scene.set_transforms(&[(id, at([2.0 * f64::from(index), 0.0, 0.0]))]).unwrap();
    }
    look(&mut rig, [13.0, 1.0, 2.0], [8.0, 0.0, 0.0]);
    settle(&mut rig, &options);
    look(&mut rig, [-3.0, 1.0, 2.0], [2.0, 0.0, 0.0]);
    let settled = settle(&mut rig, &options);
    assert!(warns(&settled, "streaming.budget_mb"));
    assert!(settled.report().counters.geometry_bytes_resident > MIB * 3 / 4);
    for frame in 0..20 {
        options.wait_for_streaming = frame % 2 == 0;
        let frame = draw(&mut rig, &options);
        let counters = frame.report().counters;
        assert_eq!((counters.geometry_bytes_loaded, counters.shadow_pages_drawn), (0, 0));
        assert!(frame.is_settled() && unlike(&frame, &settled) == 0);
    }
    rig.settings.shadows.cache = false;
    assert_eq!(unlike(&draw(&mut rig, &options), &settled), 0, "cached shadows are stale");
}

#[test]
fn the_distance_field_asks_for_its_own_pages() {
    let (mut rig, mut options) = (Rig::new(), options());
    (rig.settings.distance_field.voxel_size, options.view) = (0.03, DebugView::DistanceField);
    rig.settings.distance_field.reach = 0.1;
    let rocks = add_rocks(&mut rig, 30);
    rig.scene.edit_instance(rocks[29], |instance| instance.visible = false).unwrap();
    look(&mut rig, [29.0 * PITCH, 0.0, 1.9], [29.0 * PITCH, 0.0, 0.0]);
    let whole = settle(&mut rig, &options);
    rig.settings.streaming.budget_mb = 2;
    assert!(unlike(&draw(&mut rig, &options), &whole) > 100);
    let settled = settle(&mut rig, &options);
    assert_eq!(unlike(&settled, &whole), 0, "{:?}", settled.report().warnings);
}

#[test]
fn damaged_pages_are_drawn_coarser_and_reported() {
    let (mut rig, mut options) = (Rig::exact(), options());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rock.sgeo");
    ROCK.save(&path).unwrap();
    let sound = std::fs::read(&path).unwrap();
    look(&mut rig, [0.0; 3], [0.1, 0.2, 1.0]);
    let mut show = |spoil: &dyn Fn(), wait| {
        std::fs::write(&path, &sound).unwrap();
        rig.scene = sastrugi::Scene::new();
        // Or else it would take over the last copy's pages.
        draw(&mut rig, &options);
        look(&mut rig, [0.0; 3], [0.1, 0.2, 1.0]);
        let model = rig.scene.add_model(&Model::load(&path).unwrap()).unwrap();
        rig.add(model, at([0.0; 3]));
        spoil();
        options.wait_for_streaming = wait;
        let mut frames = (0..2000).map(|_| draw(&mut rig, &options));
        let frame = frames.find(|frame| holes(frame) > 0 || frame.is_settled()).unwrap();
        assert_eq!(holes(&frame), 0);
        (frame.report().counters.geometry_bytes_resident, warns(&frame, "is damaged"))
    };
    let (whole, is_reported) = show(&|| (), true);
    assert!(!is_reported);

    let mut flipped = sound.clone();
    flipped[sound.len() / 5] ^= 4;
    for (bytes, wait) in
        [(&flipped[..], true), (&flipped[..], false), (&sound[..sound.len() / 2], false)]
    {
        let (resident, is_reported) = show(&|| std::fs::write(&path, bytes).unwrap(), wait);
        assert!(is_reported && (whole / 8..whole).contains(&resident), "{resident} of {whole}");
    }
}
