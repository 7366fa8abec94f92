//! The distance field, as a hook reads it.

use glam::{DVec3, Quat, Vec3};
use sastrugi::{DebugView, InstanceId, Transform, VolumeId};
use sastrugi_tests::{Camera, meshes};

use super::{add_hooked, dark, rays};
use crate::rig::Rig;

/// The plane z = 0 glows with 5 plus its distances.
const SHOW: &str =
    "m = Medium(vec3(0), 0.0, vec3(5.0 + distance_to_surface(f)) / f.volume_size.z);";

struct Solids {
    rig: Rig,
    probe: VolumeId,
    ball: InstanceId,
    cube: InstanceId,
}

impl Solids {
    fn new(origin: DVec3) -> Self {
        let mut rig = dark(Rig::new());
        let fog = &mut rig.settings.fog;
        (fog.grid_pixel_size, fog.grid_size_z, fog.history_weight) = (1, 2, 0.0);
        rig.size = [127, 63];
        rig.camera = Camera::looking([0.0, 0.0, 1.0], [0.0; 3]).orthographic(6.0).shifted(origin);
        let probe = add_hooked(&mut rig, [200.0, 200.0, 0.01], SHOW);
        rig.scene.edit_volume(probe, |volume| volume.position = origin).unwrap();
        let (sphere, cube) = (rig.model(meshes::sphere(24)), rig.model(meshes::cube(1)));
        let ball = rig.add(sphere, Transform::at(origin + DVec3::new(-1.4, 0.6, -0.3)));
        let (rotation, scale) =
            (Quat::from_rotation_z(0.5) * Quat::from_rotation_y(0.4), Vec3::new(-0.9, 0.4, 0.7));
        let cube = rig.add(
            cube,
            Transform { position: origin + DVec3::new(1.3, -1.2, 0.0), rotation, scale },
        );
        for id in [ball, cube] {
            rig.scene.edit_instance(id, |instance| instance.visible = false).unwrap();
        }
        Self { rig, probe, ball, cube }
    }

    fn expected(&self, point: DVec3) -> f64 {
        let placed = |id| {
            self.rig.scene.instance(id).filter(|it| it.in_distance_field).map(|it| it.transform)
        };
        let ball = placed(self.ball).map(|ball| point.distance(ball.position) - 1.0);
        let cube = placed(self.cube).map(|cube| {
            let local = cube.rotation.as_dquat().inverse() * (point - cube.position);
            let beyond = local.abs() - cube.scale.abs().as_dvec3();
            beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
        });
        ball.into_iter().chain(cube).fold(self.rig.settings.distance_field.reach.into(), f64::min)
    }

    /// Returns the milliseconds that the field's passes took.
    #[track_caller]
    fn check(&mut self, voxel: f64) -> f64 {
        let shot = self.rig.shoot(DebugView::Fog);
        let z = self.rig.scene.volume(self.probe).unwrap().position.z;
        let error = |(ray, color): (sastrugi_tests::Ray, Vec3)| {
            (f64::from(color.x) - 5.0 - self.expected(ray.origin.with_z(z))).abs()
        };
        let worst = rays(&self.rig, &shot.color).map(error).fold(0.0, f64::max);
        println!("the worst error is {worst} m");
        assert!(worst <= voxel, "{worst}");
        let passes =
            shot.report.passes.iter().filter(|pass| pass.name.starts_with("distance_field/"));
        passes.map(|pass| pass.ms).sum()
    }
}

#[test]
fn distances_are_within_a_voxel_inside_outside_and_after_changes() {
    let origin = DVec3::new(-4e7, 3e6, 5e8);
    let mut solids = Solids::new(origin);
    assert!(solids.check(0.1) > 0.0);
    solids.rig.scene.edit_instance(solids.ball, |ball| ball.data.x = 1.0).unwrap();
    assert_eq!(solids.check(0.1), 0.0, "nothing that it holds has changed");

    solids.rig.scene.edit_instance(solids.ball, |ball| ball.transform.position.x -= 1.7).unwrap();
    solids.check(0.1);
    solids.rig.camera = solids.rig.camera.shifted(DVec3::new(-1.7, 1.5, 0.0));
    solids.check(0.1);
    solids.rig.scene.edit_instance(solids.cube, |cube| cube.in_distance_field = false).unwrap();
    solids.check(0.1);
    solids.rig.scene.edit_instance(solids.cube, |cube| cube.transform.position.y += 1.0).unwrap();
    assert_eq!(solids.check(0.1), 0.0, "what has opted out costs nothing");
    solids.rig.scene.remove_instance(solids.ball).unwrap();
    solids.check(0.01);
}

#[test]
fn more_clusters_than_one_round_takes_are_seeded_by_later_frames() {
    let mut solids = Solids::new(DVec3::ZERO);
    let scene = &solids.rig.scene;
    let cube = scene.instance(solids.cube).unwrap().clone();
    solids.rig.scene.remove_instance(solids.cube).unwrap();
    solids.rig.scene.set_transforms(&[(solids.ball, Transform::at(DVec3::NEG_X))]).unwrap();
    // They lie on the ball, and so change no distance, where eight tiles meet. The cube comes after them.
    let mut speck = sastrugi::Instance::new(solids.rig.model(meshes::sheet(1)));
    speck.transform = crate::rig::scaled([0.0; 3], 0.001);
    speck.visible = false;
    for _ in 0..36_000 {
        solids.rig.scene.add_instance(speck.clone()).unwrap();
    }
    solids.cube = solids.rig.scene.add_instance(cube).unwrap();
    let [first, ..] = [(); 5].map(|()| solids.rig.shoot(DebugView::Fog).color);
    assert_eq!(solids.check(0.1), 0.0);
    assert!(first.pixels != solids.rig.shoot(DebugView::Fog).color.pixels, "one round took all");
}

#[test]
fn voxels_and_reach_follow_the_settings_and_the_distance() {
    let mut solids = Solids::new(DVec3::ZERO);
    let field = &mut solids.rig.settings.distance_field;
    (field.voxel_size, field.reach) = (0.05, 0.8);
    solids.rig.camera = solids.rig.camera.orthographic(2.0);
    solids.check(0.05);
    // This is in the third level.
    solids.rig.camera = Camera::looking([0.0, 0.0, 9.0], [0.0; 3]).orthographic(6.0);
    solids.check(0.2);

    let picture = solids.rig.shoot(DebugView::DistanceField).color;
    for (ray, color) in rays(&solids.rig, &picture) {
        let along = (0..60).map(|i| solids.expected(ray.origin.with_z(f64::from(i) / 15.0 - 2.0)));
        let nearest = along.fold(f64::MAX, f64::min);
        assert!(nearest.abs() < 0.25 || (nearest < 0.0) == (color.x > 0.0), "{nearest}, {color}");
    }
}

#[test]
fn a_skinned_mesh_counts_where_its_joints_put_it() {
    let (mut solids, folder) = (Solids::new(DVec3::ZERO), tempfile::tempdir().unwrap());
    let rig = &mut solids.rig;
    let limb = rig.file(&sastrugi_tests::Limb::new(16).write(folder.path()));
    let limb = rig.add(limb, Transform::at(DVec3::new(4.0, 0.0, 0.0)));
    rig.scene.edit_instance(limb, |it| it.visible = false).unwrap();
    rig.scene.play(&[(limb, sastrugi::Animation::new(1))]).unwrap();
    // It rises by 40 m a second.
    for (time, expected) in [(0.0, 1.7), (0.025, 0.7)] {
        rig.time = time;
        let shot = rig.shoot(DebugView::Fog);
        let above = rig.camera.project(DVec3::new(4.0, 2.0, 0.0), rig.size).as_ivec2();
        let found = shot.color.get(above.x, above.y).unwrap().x - 5.0;
        assert!((found - expected).abs() < 0.15, "{found} at {time}");
    }
}
