//! Levels of detail at the default error.

use glam::{DVec3, Quat, Vec3};
use sastrugi::{DebugView, GpuTuning, RasterPath, Transform};
use sastrugi_tests::{Camera, Picture, compare, corpus, meshes};

use crate::rig::{Rig, at};

/// Outline distances, pooled over several pictures.
#[derive(Default)]
struct Outlines(Vec<f32>);

impl Outlines {
    /// Returns the triangles drawn.
    fn add(&mut self, rig: &mut Rig) -> u64 {
        let shot = rig.shoot(DebugView::Lit);
        self.0.extend(compare::silhouette_distances(&shot.depth, &rig.reference()));
        shot.counters().triangles
    }

    #[track_caller]
    fn assert_close(mut self, what: &str) {
        self.0.sort_by(f32::total_cmp);
        let (most, all) = (self.0[self.0.len() * 99 / 100], self.0[self.0.len() - 1]);
        assert!(
            most <= 1.5 && all <= 3.0,
            "{what}: 99% lie within {most} pixels, and all within {all}"
        );
    }
}

/// Moves the camera away from its target by `factor`.
fn backed_off(camera: Camera, factor: f64) -> Camera {
    Camera { position: camera.target + (camera.position - camera.target) * factor, ..camera }
}

#[test]
fn the_error_follows_the_instances_scale_and_the_projection() {
    let mut rig = Rig::new();
    let rock = rig.model(meshes::rock(80, 3));
    for scale in [Vec3::ONE, Vec3::splat(300.0), Vec3::splat(-0.02), Vec3::new(0.2, 5.0, 1.0)] {
        let instance = rig.add(rock, Transform { scale, ..at([0.0; 3]) });
        let size = f64::from(scale.abs().max_element());
        let mut outlines = Outlines::default();
        for factor in [1.0, 3.0, 9.0] {
            let camera = Camera::looking(DVec3::new(1.0, 0.7, 2.6) * size * factor, DVec3::ZERO);
            // An orthographic camera's distance must not matter.
            for camera in [camera, backed_off(camera, 100.0).orthographic(2.6 * size * factor)] {
                rig.camera = camera;
                let triangles = outlines.add(&mut rig);
                assert!(
                    (triangles as f64) < 76_800.0 / 4.0 / factor,
                    "{triangles} for {scale}, {camera:?}"
                );
            }
        }
        outlines.assert_close(&format!("scale {scale}"));
        rig.scene.remove_instance(instance).unwrap();
    }
}

#[test]
fn scans_keep_their_silhouettes_and_shrink_to_a_few_triangles() {
    let Some(folder) = corpus::path("meshes") else { return };
    let mut rig = Rig::new();
    for name in ["angel.ply", "koala.obj"] {
        let instance = rig.show_file(&folder.join(name));
        let framed = rig.camera;
        let mut outlines = Outlines::default();
        for (turn, factor) in [0.8, 1.0, 1.7, 3.0, 5.0, 9.0].into_iter().enumerate() {
            let from =
                glam::DQuat::from_rotation_y(turn as f64) * (framed.position - framed.target);
            rig.camera = Camera { position: framed.target + from * factor, ..framed };
            outlines.add(&mut rig);
        }
        outlines.assert_close(name);
        assert_few_triangles_at_two_pixels(&mut rig);
        rig.scene.remove_instance(instance).unwrap();
    }
}

#[track_caller]
fn assert_few_triangles_at_two_pixels(rig: &mut Rig) {
    let [min, max] = rig.scene.bounds().unwrap();
    let distance = (max - min).max_element() / 2.0 / rig.camera.pixel_size(1.0, rig.size[1]);
    rig.camera = Camera::looking(min.midpoint(max) + DVec3::Z * distance, min.midpoint(max));
    let triangles = rig.shoot(DebugView::Lit).counters().triangles;
    assert!((1..=16).contains(&triangles), "{triangles} triangles");
}

#[test]
fn a_rock_two_pixels_wide_draws_a_few_triangles_and_stays_visible() {
    let mut rig = Rig::new();
    let rock = rig.model(meshes::rock(80, 3));
    rig.add(rock, at([0.0; 3]));
    assert_few_triangles_at_two_pixels(&mut rig);
    assert!(rig.depth().covered() > 0);
}

#[test]
fn the_sword_keeps_its_blade_while_that_is_two_pixels_wide() {
    let Some(path) = corpus::path("meshes/sword-quad-dominant.obj") else { return };
    let mut rig = Rig::new();
    rig.show_file(&path);
    let column = |picture: &Picture<f32>, x| {
        (0..picture.size[1] as i32).filter(|&y| picture.get(x, y).unwrap().is_finite()).count()
    };
    let mut checked = 0;
    // The blade lies along Z, and is 3 to 5 cm wide along Y.
    for (step, pixel_size) in [0.004, 0.008, 0.012, 0.015, 0.018, 0.021].into_iter().enumerate() {
        let distance = pixel_size / rig.camera.pixel_size(1.0, rig.size[1]);
        let height = pixel_size * step as f64 * 0.3;
        rig.camera = Camera::looking([distance, height, 0.0], [0.0, height, 0.0]);
        let (depth, reference) = (rig.depth(), rig.reference());
        let wide: Vec<i32> =
            (0..rig.size[0] as i32).filter(|&x| column(&reference, x) >= 2).collect();
        // An end may draw back by the silhouette's bound.
        for &x in wide.iter().filter(|&x| wide.contains(&(x - 2)) && wide.contains(&(x + 2))) {
            assert!(column(&depth, x) > 0, "column {x} is empty at {pixel_size} m a pixel");
            checked += 1;
        }
    }
    assert!(checked > 300, "{checked}");
}

#[test]
fn a_closed_mesh_has_no_pinhole_at_any_distance() {
    let mut rig = Rig::new();
    let rock = rig.model(meshes::rock(80, 3));
    let instance = rig.add(rock, at([0.0; 3]));
    for step in 0..14 {
        let rotation = Quat::from_rotation_y(step as f32);
        rig.scene.set_transforms(&[(instance, Transform { rotation, ..at([0.0; 3]) })]).unwrap();
        let distance = 1.2 + 0.05 * 1.7_f64.powi(step);
        rig.camera = Camera::looking(DVec3::new(0.36, 0.48, 0.8) * distance, DVec3::ZERO);
        let reference = rig.reference();
        rig.on_each_path(|rig| {
            let depth = rig.depth();
            assert_eq!(compare::holes(&depth, &reference, 3), [], "at {distance} m");
            assert_eq!(compare::pinholes(&depth), [], "at {distance} m");
        });
    }
}

#[test]
fn no_pinhole_opens_where_compute_and_hardware_raster_meet() {
    let mut rig = Rig::exact();
    rig.settings.raster.path = RasterPath::Auto;
    // Seen from inside a long room, triangles run from huge to tiny, and cover every pixel.
    let mut room = meshes::moved(&meshes::rock(48, 4), |point| point * Vec3::new(1.0, 1.0, 12.0));
    room.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    let room = rig.model(room);
    rig.add(room, at([0.0; 3]));
    let mut meetings = 0;
    for step in 0..36 {
        // The other rows draw large triangles in compute too, which is another seam.
        rig.settings.gpu.tuning =
            [GpuTuning::Desktop, GpuTuning::Desktop, GpuTuning::DataCentre, GpuTuning::Software]
                [step / 9];
        rig.settings.lod.pixel_error = [0.0, 0.3, 1.0][step % 3];
        let (sin, cos) = (step as f64 * 2.4).sin_cos();
        rig.camera = Camera::looking([0.6 * sin, 0.6 * cos, step as f64 * 0.1], [cos, sin, -5.0]);
        let shot = rig.shoot(DebugView::RasterPath);
        assert_eq!(shot.depth.covered(), shot.depth.pixels.len(), "step {step}");
        let in_compute = shot.color.map(|color| color.z > 0.5);
        meetings += in_compute.pixels.windows(2).filter(|pair| pair[0] != pair[1]).count();
    }
    assert!(meetings > 2000, "the paths met at only {meetings} pixels");
}
