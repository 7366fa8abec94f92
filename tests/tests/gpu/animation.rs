//! Skins, morph targets and clips, against rays at what the glTF specification's formulas give.

use std::f32::consts::PI;
use std::path::Path;

use glam::{DAffine3, DMat4, DVec3, Mat4, Quat, Vec3};
use sastrugi::{Animation, DebugView, FrameOptions, Instance, InstanceId, Model, Snow, Transform};
use sastrugi_tests::{Camera, Gltf, Hit, Limb, Ray, Shape, Solid, World, compare, corpus, meshes};

use crate::motion::assert_motion;
use crate::rig::{Rig, assert_depth, at, hooks};
use crate::shadows::{lying, shadowed_rig};

const BEND: usize = 0;
const FLY: usize = 1;

/// A clip that stands still at a time.
fn held((clip, time): (usize, f64)) -> Animation {
    let mut animation = Animation::new(clip);
    (animation.speed, animation.offset, animation.looping) = (0.0, time, false);
    animation
}

struct Actor {
    id: InstanceId,
    truth: Gltf,
}

impl Actor {
    fn of_file(rig: &mut Rig, path: &Path) -> Self {
        let model = rig.file(path);
        Self { id: rig.add(model, at([0.0; 3])), truth: Gltf::open(path) }
    }

    fn limb(rig: &mut Rig, cells: u32) -> Self {
        Self::of_file(rig, &Limb::new(cells).write(tempfile::tempdir().unwrap().path()))
    }

    fn hold(&self, rig: &mut Rig, pose: (usize, f64)) -> World {
        rig.scene.play(&[(self.id, held(pose))]).unwrap();
        World::new(self.truth.solids(pose, DAffine3::IDENTITY))
    }
}

/// Where the point of a hit lies in another pose of the same solids.
fn in_pose(hit: &Hit, solids: &[Solid]) -> DVec3 {
    hit.interpolate(&solids[hit.index].shape.mesh.positions).as_dvec3()
}

#[test]
fn every_animated_model_of_the_corpus_is_right_at_several_times() {
    let Some(folder) = corpus::path("gltf") else { return };
    let inside = |folder: &Path| {
        Vec::from_iter(folder.read_dir().into_iter().flatten().map(|it| it.unwrap().path()))
    };
    let groups = [inside(&folder.join("animation")), inside(&folder.join("khronos"))].concat();
    let is_model = |path: &&Path| path.extension().is_some_and(|it| it == "gltf" || it == "glb");
    let (mut rig, mut checked) = (Rig::exact(), 0);
    let files = Vec::from_iter(groups.iter().flat_map(|group| inside(group)));
    for path in files.iter().map(|it| &**it).filter(is_model) {
        let clips = Gltf::open(path).clip_seconds();
        if clips.is_empty() && !path.starts_with(folder.join("animation")) {
            continue;
        }
        println!("{}", path.display());
        let actor = Actor::of_file(&mut rig, path);
        // Side by side, each at the same size.
        let (model, mut ids, mut solids) =
            (rig.scene.instance(actor.id).unwrap().model, vec![], vec![]);
        rig.scene.remove_instance(actor.id).unwrap();
        for place in 0..clips.len().max(6) {
            let clip = place % clips.len().max(1);
            let share = [0.13, 0.37, 0.58, 0.81, 0.97, 1.2][place % 6];
            let pose = (clip, share * clips.get(clip).unwrap_or(&0.0));
            let posed = actor.truth.solids(pose, DAffine3::IDENTITY);
            let points = posed.iter().flat_map(|it| &it.shape.mesh.positions);
            let (low, high) =
                points.fold((Vec3::MAX, Vec3::MIN), |(a, b), &it| (a.min(it), b.max(it)));
            let (scale, cell) = (
                1.3 / (high - low).max_element(),
                [place % 3, place / 3].map(|it| it as f64 * 1.4),
            );
            let position = DVec3::new(cell[0] - 1.4, cell[1] - 1.2, 0.0)
                - (low.midpoint(high) * scale).as_dvec3();
            let transform = crate::rig::scaled(position.into(), scale);
            ids.push(rig.add(model, transform));
            if !clips.is_empty() {
                rig.scene.play(&[(ids[place], held(pose))]).unwrap();
            }
            solids.extend(
                posed
                    .into_iter()
                    .map(|it| Solid { world_from_mesh: transform.world_from_model(), ..it }),
            );
        }
        rig.camera = Camera::looking([2.0, 1.3, 5.0], [0.0; 3]);
        rig.assert_depth_on_each_path(&World::new(solids).depth(&rig.camera, rig.size));
        ids.into_iter().try_for_each(|id| rig.scene.remove_instance(id)).unwrap();
        checked += 1;
    }
    assert!(checked >= 40, "{checked}");
}

#[test]
fn eight_joints_and_a_sparse_target_give_depth_normals_and_motion_also_under_a_hook() {
    let mut rig = Rig::exact();
    let limb = Actor::limb(&mut rig, 16);
    let world = limb.hold(&mut rig, (BEND, 2.0));
    rig.assert_depth_on_each_path(&world.depth(&rig.camera, rig.size));
    rig.assert_view_within(DebugView::Normals, &world, 0.02, |hit| hit.normal().as_vec3());

    let before = limb.truth.solids((BEND, 2.0), DAffine3::IDENTITY);
    let world = limb.hold(&mut rig, (BEND, 2.1));
    let camera = rig.camera;
    assert_motion(&mut rig, &world, camera, |hit| in_pose(hit, &before));
    assert_motion(&mut rig, &world, camera, |hit| hit.position);

    let material = rig
        .material(hooks("vec3 world_position_offset(Vertex v) { return vec3(0.0, -0.5, 0.0); }"));
    let model = rig.scene.instance(limb.id).unwrap().model;
    rig.scene.remove_instance(limb.id).unwrap();
    let new = rig.add_with(model, material, at([0.0; 3]));
    rig.scene.play(&[(new, held((BEND, 1.7)))]).unwrap();
    let world =
        World::new(limb.truth.solids((BEND, 1.7), DAffine3::from_translation(DVec3::Y * -0.5)));
    assert_motion(&mut rig, &world, camera, |hit| hit.position);
    rig.assert_depth_on_each_path(&world.depth(&rig.camera, rig.size));
}

#[test]
fn a_hosts_joints_may_be_scaled_sheared_and_mirrored() {
    let mut rig = Rig::exact();
    let limb = Actor::limb(&mut rig, 16);
    let mut shear = DMat4::from_scale(DVec3::new(0.8, 2.0, 1.0));
    shear.y_axis.x = 0.9;
    for change in [shear, DMat4::from_scale(DVec3::new(1.0, -1.5, 1.0))] {
        let nodes =
            Vec::from_iter(limb.truth.nodes((BEND, 1.5)).into_iter().map(|it| Some(change * it?)));
        let joints: Vec<Mat4> = nodes[..8].iter().flatten().map(DMat4::as_mat4).collect();
        rig.scene.set_joint_matrices(&[(limb.id, &joints)]).unwrap();
        rig.scene.set_morph_weights(&[(limb.id, &[0.5])]).unwrap();
        let world = World::new(limb.truth.solids_with(&nodes, (BEND, 1.5), DAffine3::IDENTITY));
        rig.assert_depth_on_each_path(&world.depth(&rig.camera, rig.size));
        rig.assert_view_within(DebugView::Normals, &world, 0.03, |hit| hit.normal().as_vec3());
    }
}

#[test]
fn coarse_levels_bend_have_no_cracks_and_follow_their_joints_anywhere() {
    let (mut rig, folder) = (Rig::new(), tempfile::tempdir().unwrap());
    let path = Limb::new(70).write(folder.path());
    // Through a file, whose pages stream.
    Model::load(&path).unwrap().save(folder.path().join("limb.sgeo")).unwrap();
    let model =
        rig.scene.add_model(&Model::load(folder.path().join("limb.sgeo")).unwrap()).unwrap();
    let limb = Actor { id: rig.add(model, at([0.0; 3])), truth: Gltf::open(&path) };
    for (pose, height) in [((BEND, 2.5), 0.0), ((FLY, 1.0), 40.0)] {
        let world = limb.hold(&mut rig, pose);
        for (distance, most) in [(4.0, 12_000), (12.0, 3000), (40.0, 600)] {
            rig.camera = Camera::looking([0.5, 0.3, distance], [0.0; 3]).shifted(DVec3::Y * height);
            rig.submit(DebugView::Lit);
            rig.engine.render_settled(&mut rig.scene, &FrameOptions::new(rig.size)).unwrap();
            let (shot, truth) = (rig.shoot(DebugView::Lit), world.depth(&rig.camera, rig.size));
            let worst =
                compare::silhouette_distances(&shot.depth, &truth).into_iter().fold(0.0, f32::max);
            let counters = shot.counters();
            assert!(
                worst <= 2.0 && counters.triangles < most,
                "{worst} px with {} triangles at {distance} m",
                counters.triangles
            );
            assert_eq!(
                (compare::pinholes(&shot.depth), counters.deformed_clusters),
                (vec![], counters.clusters)
            );
        }
    }
}

#[test]
fn a_pose_is_hidden_behind_a_wall_and_seen_as_soon_as_it_comes_out() {
    let mut rig = Rig::exact();
    let (limb, sheet) = (Actor::limb(&mut rig, 30), rig.model(meshes::sheet(1)));
    let wall = crate::rig::scaled([0.0, 0.0, 0.6], 9.0);
    // So that it flies toward the camera.
    let place = Transform { rotation: Quat::from_rotation_x(PI / 2.0), ..at([0.0; 3]) };
    rig.scene.set_transforms(&[(limb.id, place)]).unwrap();
    rig.add(sheet, wall);
    rig.camera = Camera::looking([0.0, 0.0, 8.0], [0.0; 3]);
    limb.hold(&mut rig, (BEND, 0.0));
    rig.depth();
    assert_eq!(rig.shoot(DebugView::Lit).counters().deformed_clusters, 0);
    limb.hold(&mut rig, (FLY, 0.12));
    let mut solids = limb.truth.solids((FLY, 0.12), place.world_from_model());
    solids.push(Solid::new(&Shape::new(meshes::sheet(1)), wall.world_from_model()));
    let truth = World::new(solids).depth(&rig.camera, rig.size);
    assert!(truth.pixels.iter().filter(|&&depth| depth < 4.0).count() > 500);
    assert_depth(&rig.depth(), &truth);
}

#[test]
fn cached_shadows_and_picks_follow_the_pose() {
    let mut rig = shadowed_rig([0.0, -0.5, -1.0]);
    let (limb, sheet) = (Actor::limb(&mut rig, 16), rig.model(meshes::sheet(1)));
    rig.add(sheet, lying([0.0, -0.6, 0.0], 9.0));
    rig.camera = Camera::looking([0.0, 5.0, 0.5], [0.0, 0.0, -2.0]);
    for time in [0.0, 2.5, 1.2] {
        let world = limb.hold(&mut rig, (BEND, time));
        let (lit, mut counts) = (rig.shoot(DebugView::Shadow), [0; 2]);
        let own = world.depth(&rig.camera, rig.size);
        for ((x, y), color) in lit.color.places().zip(&lit.color.pixels) {
            let ray = rig.camera.ray(glam::dvec2(x.into(), y.into()) + 0.5, rig.size);
            let origin = ray.origin + ray.direction * (-0.6 - ray.origin.y) / ray.direction.y;
            let to_sun = Ray { origin, direction: DVec3::new(0.0, 0.5, 1.0) };
            let is_shadowed = world.cast(&to_sun, 0.0, &|_| true).is_some();
            if own.get(x, y).is_some_and(|it| it.is_infinite()) {
                counts[0] += usize::from(is_shadowed);
                counts[1] += usize::from(is_shadowed == (color.x > 0.5));
            }
        }
        assert!(counts[0] > 2000 && counts[1] * 10 < counts[0], "{counts:?} at {time}");
    }
    let tip = limb.truth.nodes((BEND, 1.2))[6].unwrap().w_axis.truncate();
    let mut options = FrameOptions::new(rig.size);
    options.pick = Some(rig.camera.project(tip, rig.size).as_uvec2().into());
    let pick = rig.engine.render(&mut rig.scene, &options).unwrap().pick().unwrap();
    assert!(
        pick.instance == limb.id
            && (f64::from(pick.depth) - rig.camera.position.distance(tip)).abs() < 0.8,
        "{pick:?}"
    );
}

#[test]
fn snow_takes_the_print_of_the_pose() {
    let mut rig = Rig::new();
    let limb = Actor::limb(&mut rig, 16);
    rig.scene.set_snow(Some(Snow::default())).unwrap();
    // Upside down, so that only the bent tip reaches the snow.
    let place = Transform { rotation: Quat::from_rotation_x(PI), ..at([0.0, 1.35, 0.0]) };
    let press = |it: &mut Instance| (it.transform, it.deforms_snow) = (place, true);
    rig.scene.edit_instance(limb.id, press).unwrap();
    let solids = limb.truth.solids((BEND, 2.5), place.world_from_model());
    let points = solids[0]
        .shape
        .mesh
        .positions
        .iter()
        .map(|it| place.world_from_model().transform_point3(it.as_dvec3()));
    let tip = points.min_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
    for (time, left) in [(0.0, 0.25), (2.5, tip.y)] {
        limb.hold(&mut rig, (BEND, time));
        rig.depth();
        let found = f64::from(rig.scene.snow_depth_at(tip.x, tip.z));
        assert!((0.0..0.15).contains(&tip.y) && (found - left).abs() < 0.02, "{found} for {left}");
    }
}
