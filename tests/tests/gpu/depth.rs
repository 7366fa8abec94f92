//! Source triangles against the ray caster, on every raster path.

use glam::{DVec3, Quat, Vec3};
use sastrugi::{DebugView, Transform};
use sastrugi_tests::{Camera, compare, corpus, meshes};

use crate::rig::{Rig, assert_depth, at, scaled};

/// Dense and coarse meshes, turned, mirrored and unevenly scaled, on a floor that passes the camera.
pub fn crowd(rig: &mut Rig, origin: DVec3) {
    let rock = rig.model(meshes::rock(24, 1));
    let cube = rig.model(meshes::cube(1));
    let floor = rig.model(meshes::sheet(2));
    let turned = Quat::from_euler(glam::EulerRot::XYZ, 0.4, 0.9, -0.3);
    for (model, position, rotation, scale) in [
        (rock, [0.0, 0.0, 0.0], Quat::IDENTITY, [1.0, 1.0, 1.0]),
        (rock, [2.3, 0.4, -0.5], turned, [-1.0, 1.0, 1.0]),
        (rock, [-2.4, 0.8, -1.0], turned, [0.4, 1.9, 0.9]),
        (rock, [0.3, 2.0, -3.0], turned, [-2.5, -0.5, -1.0]),
        (rock, [1.0, -0.6, 1.8], turned, [-0.3, -0.2, 0.4]),
        (cube, [-1.2, -0.5, 1.9], turned, [0.5, -0.2, 0.3]),
        (floor, [0.1, -1.0, 0.2], Quat::from_rotation_x(-1.55), [9.0, 9.0, 9.0]),
    ] {
        rig.add(
            model,
            Transform { position: origin + DVec3::from(position), rotation, scale: scale.into() },
        );
    }
    rig.camera = Camera::looking([0.7, 1.3, 5.2], [0.0, 0.3, 0.0]).shifted(origin);
}

#[test]
fn a_crowd_has_the_ray_casters_depth() {
    let mut rig = Rig::exact();
    crowd(&mut rig, DVec3::ZERO);
    let outside = rig.camera;
    let rolled = Camera { up: DVec3::new(1.0, 0.6, 0.0), ..outside };
    for (camera, size) in
        [(outside, [317, 203]), (outside.orthographic(5.0), [255, 129]), (rolled, [131, 257])]
    {
        (rig.camera, rig.size) = (camera, size);
        rig.assert_depth_on_each_path(&rig.reference());
    }
}

#[test]
fn the_camera_may_be_inside_the_bounds_and_the_near_plane_may_cut() {
    let mut rig = Rig::exact();
    crowd(&mut rig, DVec3::ZERO);
    let beside_the_rock = Camera::looking([0.85, 0.8, 0.9], [-1.0, 0.2, 0.0]);
    let inside_the_rock = Camera::looking([0.1, 0.1, 0.1], [2.0, 0.0, -0.5]);
    let on_the_floor = Camera::looking([1.5, -0.97, 3.0], [0.0, -1.0, 0.0]);
    let cutting = Camera { near: 4.6, ..rig.camera };
    for camera in
        [beside_the_rock, inside_the_rock, on_the_floor, cutting, beside_the_rock.orthographic(4.0)]
    {
        rig.camera = camera;
        rig.assert_depth_on_each_path(&rig.reference());
    }
}

#[test]
fn triangles_off_screen_or_behind_the_camera_leave_no_stray_pixels() {
    let mut rig = Rig::exact();
    let sheet = rig.model(meshes::sheet(1));
    let fine = rig.model(meshes::sheet(40));
    // Strips that run from behind the camera into the picture, past each of its edges.
    for (turn, model) in [sheet, fine, fine, sheet].into_iter().enumerate() {
        let around = Quat::from_rotation_z(turn as f32 * 1.6 + 0.2);
        let rotation = around * Quat::from_rotation_x(-90_f32.to_radians());
        let position = (around * Vec3::new(0.0, -0.4, 497.0)).as_dvec3();
        rig.add(model, Transform { position, rotation, scale: Vec3::new(0.2, 500.0, 1.0) });
    }
    rig.add(sheet, scaled([0.0, 0.0, 2.0], 50.0));
    rig.add(fine, scaled([-2.8, 2.0, -4.0], 1.0));
    rig.camera = Camera::looking([0.0; 3], [0.0, 0.0, -1.0]);
    let reference = rig.reference();
    rig.on_each_path(|rig| {
        let depth = rig.depth();
        assert_depth(&depth, &reference);
        let farthest = compare::silhouette_distances(&depth, &reference).pop().unwrap();
        assert!(farthest < 1.5, "a pixel lies {farthest} from the outline");
    });
}

#[test]
fn the_smallest_and_thinnest_pictures_are_right() {
    let mut rig = Rig::exact();
    crowd(&mut rig, DVec3::ZERO);
    for size in [[1, 1], [2, 3], [1, 301], [33, 1]] {
        rig.size = size;
        rig.assert_depth_on_each_path(&rig.reference());
    }
}

#[test]
fn a_scene_100_km_away_gives_the_same_picture() {
    let [mut near, mut far] =
        [DVec3::ZERO, DVec3::new(70_710.678, -1234.567, -70_710.321)].map(|origin| {
            let mut rig = Rig::exact();
            crowd(&mut rig, origin);
            rig
        });
    far.assert_depth_on_each_path(&near.reference());
    for pixel_error in [0.0, 1.0] {
        near.settings.lod.pixel_error = pixel_error;
        far.settings.lod.pixel_error = pixel_error;
        let (near, far) = (near.shoot(DebugView::Lit), far.shoot(DebugView::Lit));
        assert_depth(&far.depth, &near.depth);
        let pairs = near.color.pixels.iter().zip(&far.color.pixels);
        let unlike = pairs.filter(|(a, b)| !a.abs_diff_eq(**b, 0.005)).count();
        assert!(unlike * 500 <= near.depth.covered(), "{unlike} pixels differ");
    }
}

#[test]
fn more_clusters_than_one_dispatch_dimension_holds_are_all_drawn() {
    let mut rig = Rig::exact();
    rig.size = [283, 251];
    rig.camera = Camera::looking([141.0, 125.0, 10.0], [141.0, 125.0, 0.0]).orthographic(251.0);
    let sheet = rig.model(meshes::sheet(1));
    for i in 0..283 * 251 {
        // One for each pixel, off its centre so that the diagonal misses it.
        let position = [f64::from(i % 283) + 0.1, f64::from(i / 283), f64::from(i % 7)];
        rig.add(sheet, scaled(position, 0.4));
    }
    let reference = rig.reference();
    rig.on_each_path(|rig| {
        let shot = rig.shoot(DebugView::Lit);
        assert_eq!(compare::depths(&shot.depth, &reference, 1e-3).same, 283 * 251);
        assert_eq!(shot.counters().clusters, 283 * 251);
    });
}

#[test]
fn a_mesh_in_map_coordinates_keeps_its_detail() {
    let mut rig = Rig::exact();
    let origin = DVec3::new(512_345.678, 321.0, -5_432_109.876);
    let rock = rig.model(sastrugi_geometry::Mesh { origin, ..meshes::rock(16, 2) });
    rig.add(rock, at([0.0; 3]));
    rig.camera = Camera::looking([0.5, 1.0, 2.5], [0.0; 3]).shifted(origin);
    rig.assert_depth_on_each_path(&rig.reference());
}

#[test]
fn real_models_have_the_ray_casters_depth() {
    let Some(folder) = corpus::path("") else { return };
    let mut rig = Rig::exact();
    for name in [
        "meshes/angel.ply",
        "meshes/Vase.stl",
        "gltf/models/simple-instancing.glb",
        "kit/town/wallDoor.glb",
    ] {
        let instance = rig.show_file(&folder.join(name));
        rig.assert_depth_on_each_path(&rig.reference());
        rig.scene.remove_instance(instance).unwrap();
    }
}
