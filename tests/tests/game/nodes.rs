//! A model's named nodes, found and moved, against where its file puts them.

use glam::{DVec3, Quat, Vec3, dvec3};
use sastrugi::*;
use sastrugi_tests::car;

use crate::{assert_fails, at, point, position, scene_of};

fn parked(model: &Model, transform: Transform) -> (Scene, InstanceId) {
    let mut scene = Scene::new();
    let model = scene.add_model(model).unwrap();
    let id = scene.add_instance(Instance::new(model).with_transform(transform)).unwrap();
    (scene, id)
}

fn shoot(scene: &Scene, from: DVec3, way: DVec3) -> Option<(&str, f64)> {
    let hit = scene.cast_ray(&Ray::new(from, way), &RayFilter::default()).unwrap()?;
    Some((scene.instance_name(hit.instance?)?, (hit.distance * 1e3).round() / 1e3))
}

#[test]
fn names_outlast_cooking_and_a_split_changes_no_surface() {
    let folder = tempfile::tempdir().unwrap();
    let (source, cooked) = (Model::load(car(folder.path())).unwrap(), folder.path().join("a.sgeo"));
    source.save(&cooked).unwrap();
    let model = Model::load(cooked).unwrap();
    let nodes = model.nodes();
    assert_eq!(nodes, source.nodes());
    let names = Vec::from_iter(nodes.iter().map(|node| (&*node.name, node.parent)));
    assert_eq!(names[..3], [("body", None), ("door", Some(0)), ("handle", Some(1))]);
    assert_eq!((names.len(), names[7]), (8, ("", None)));
    assert_eq!(nodes[2].transform.position, dvec3(3.0, 3.0, 0.0));

    let rotation = Quat::from_rotation_y(0.7);
    let pose = Transform { rotation, scale: Vec3::new(2.0, -1.0, 0.5), ..at(1.0, 0.0, 0.0) };
    let (mut scene, id) = parked(&model, pose);
    let random = &mut fastrand::Rng::with_seed(1);
    let rays = Vec::from_iter((0..4000).map(|_| Ray::new(point(random) * 9.0, point(random))));
    let before = scene.cast_rays(&rays, &RayFilter::default()).unwrap();
    assert_fails(scene.node(id, "dor"), "unknown node `dor`; the nearest is `door`");
    assert_fails(scene.node(id, "wheel"), "2 nodes are called `wheel`");
    assert!(scene.instance_nodes(id).is_empty());
    let wheels = ["front/wheel", "body/back/wheel"].map(|path| scene.node(id, path).unwrap());
    assert_eq!(wheels, [4, 6].map(|index| scene.instance_nodes(id)[index]));
    assert_eq!(scene.instance(wheels[0]).unwrap().model, scene.instance(wheels[1]).unwrap().model);
    assert_eq!((scene.models().count(), scene.materials().count()), (1, 1));

    let mut met = std::collections::HashSet::new();
    for (old, new) in before.iter().zip(scene.cast_rays(&rays, &RayFilter::default()).unwrap()) {
        assert_eq!(old.is_some(), new.is_some());
        let Some((old, new)) = old.zip(new) else { continue };
        assert!((old.distance - new.distance).abs() < 1e-3 && old.is_back_face == new.is_back_face);
        assert_eq!(scene.node_owner(new.instance.unwrap()), Some(id));
        met.insert(new.instance);
    }
    assert_eq!(met.len(), 6);
}

#[test]
fn a_door_opens_hides_and_goes_with_its_handle_and_its_lamp() {
    let folder = tempfile::tempdir().unwrap();
    let (mut scene, id) = parked(&Model::load(car(folder.path())).unwrap(), at(0.0, 0.0, 0.0));
    let (lamp, model) = (scene.instance_lights(id)[0], scene.instance(id).unwrap().model);
    let [door, handle, front] = ["door", "handle", "front"].map(|it| scene.node(id, it).unwrap());
    let from = dvec3(3.0, 0.0, 5.0);
    assert_eq!(shoot(&scene, from + DVec3::X * 0.1, DVec3::NEG_Z), None);
    scene.set_local_transforms(&[(door, at(3.0, 0.0, 1.0))]).unwrap();
    assert_eq!(shoot(&scene, from, DVec3::NEG_Z), Some(("door", 4.0)));
    assert_eq!(shoot(&scene, from + DVec3::Y * 3.0, DVec3::NEG_Z), Some(("handle", 4.0)));
    assert!(scene.light(lamp).unwrap().position.abs_diff_eq(dvec3(3.0, 0.0, 2.0), 1e-6));

    let mut filter = RayFilter::default();
    filter.target = RayTarget::Instance(id);
    let hit = |scene: &Scene, filter: &_| scene.cast_ray(&Ray::new(from, DVec3::NEG_Z), filter);
    assert_eq!(hit(&scene, &filter).unwrap().unwrap().instance, Some(door));
    (filter.target, filter.ignored) = (RayTarget::Scene, vec![id]);
    assert!(hit(&scene, &filter).unwrap().is_none());

    // An edit of the whole reaches its nodes, and leaves what it does not change.
    scene.edit_instance(door, |it| it.visible = false).unwrap();
    for visible in [false, true] {
        scene.edit_instance(id, |it| (it.visible, it.cull_distance) = (visible, 9.0)).unwrap();
        assert_eq!([door, handle, front].map(|it| scene.is_shown(it)), [false, false, visible]);
    }
    assert_eq!(scene.instance(handle).unwrap().cull_distance, 9.0);
    assert_eq!(shoot(&scene, from + DVec3::Y * 3.0, DVec3::NEG_Z), None);

    scene.remove_instance(door).unwrap();
    assert!(scene.instance(handle).is_none() && scene.light(lamp).is_none());
    assert_fails(scene.node(id, "door"), "node `door`: the instance was removed");
    scene.set_parent(front, None).unwrap();
    scene.remove_instance(id).unwrap();
    assert_eq!((scene.instances().count(), scene.node_owner(front)), (2, None));
    assert_fails(scene.remove_model(model), "nodes still has an instance");
    Vec::from_iter(scene.instances().map(|it| it.0))
        .into_iter()
        .for_each(|it| scene.remove_instance(it).unwrap());
    scene.remove_model(model).unwrap();
    assert_eq!(scene.materials().count(), 0);
}

#[test]
fn an_instance_is_shown_if_all_its_ancestors_are_through_any_edits() {
    let (mut scene, ids) = scene_of::<8>();
    let (random, mut live) = (&mut fastrand::Rng::with_seed(2), ids.to_vec());
    let new = scene.instance(ids[0]).unwrap().clone();
    for _ in 0..600 {
        let [a, b] = [(); 2].map(|()| random.usize(..live.len()));
        match random.u32(..8) {
            0..4 => drop(scene.set_parent(live[a], (a != b).then_some(live[b]))),
            4..7 => scene.edit_instance(live[a], |it| it.visible = b > 2).unwrap(),
            _ => {
                scene.remove_instance(live[a]).unwrap();
                live[a] = scene.add_instance(new.clone()).unwrap();
            }
        }
        for &id in &live {
            let mut line = std::iter::successors(Some(id), |&id| scene.parent(id));
            assert_eq!(scene.is_shown(id), line.all(|id| scene.instance(id).unwrap().visible));
        }
    }
}

#[test]
fn a_scene_file_poses_and_animates_the_nodes_of_each_copy() {
    let folder = tempfile::tempdir().unwrap();
    car(folder.path());
    let text = "models.car.path = 'car.gltf'
        instances = [
            { model = 'car', name = 'taxis', grid = { count = [1, 1, 2], spacing = 10 } },
            { of = 'taxis', node = 'door', keys = [{ time = 0, scale = 1 }, { time = 2, scale = 3 }] },
            { of = 0, node = 'front/wheel', visible = false },
            { of = 0, node = 5, removed = true },
        ]";
    let load = |text: &str| Loader::new().scene_from_text(text, folder.path().join("a.toml"));
    let SceneFile { mut scene, instances, .. } = load(text).unwrap();
    scene.animate(1.0).unwrap();
    let handle = scene.node(instances[0][1], "handle").unwrap();
    assert!(position(&scene, handle).abs_diff_eq(dvec3(3.0, 6.0, 10.0), 1e-5));
    assert_eq!(scene.instances_named("wheel"), instances[2]);
    assert!(!scene.is_shown(instances[2][1]));
    assert_fails(load(&text.replace("'door'", "'dor'")), ":4: unknown node `dor`");
    assert_fails(load(&text.replace("of = 'taxis'", "of = 1")), ":4: `of` must be the number");
    assert_fails(load(&text.replace("node = 5", "node = 8")), ":6: `node` must be the number");
}
