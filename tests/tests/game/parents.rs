//! Instances and lights that follow others, against products of matrices.

use glam::{DVec3, Quat, Vec3, dvec3};
use sastrugi::*;

use crate::{assert_fails, at, load, pose, position, scene_of};

#[test]
fn a_child_stands_at_the_product_of_its_ancestors_through_any_edits() {
    let (mut scene, ids) = scene_of::<12>();
    let random = &mut fastrand::Rng::with_seed(3);
    // With the same size along each axis, a product has no shear.
    let pose = |random: &mut _| {
        let any = pose(random, 3.0);
        Transform { scale: any.scale.signum() * (0.9 + any.scale.x.abs() / 10.0), ..any }
    };
    let world = |scene: &Scene, id| scene.instance(id).unwrap().transform;
    let mut deepest = 0;
    for _ in 0..400 {
        let [a, b] = [(); 2].map(|()| ids[random.usize(..ids.len())]);
        let (first, second, before) = (pose(random), pose(random), world(&scene, a));
        match random.u32(..6) {
            0 | 1 => {
                let is_loop =
                    std::iter::successors(Some(b), |&id| scene.parent(id)).any(|id| id == a);
                assert_eq!(scene.set_parent(a, Some(b)).is_err(), is_loop);
                assert_eq!(scene.children(b).any(|id| id == a), !is_loop);
                assert_eq!(world(&scene, a), before);
            }
            2 => scene.set_parent(a, None).unwrap(),
            3 => {
                scene.set_transforms(&[(a, first), (b, second)]).unwrap();
                assert!(world(&scene, b) == second && (a == b || world(&scene, a) == first));
            }
            4 => {
                scene.set_local_transforms(&[(a, first), (b, second)]).unwrap();
                assert_eq!(scene.local_transform(b), Some(second));
            }
            _ => {
                scene.edit_instance(a, |it| it.transform = first).unwrap();
                assert_eq!(world(&scene, a), first);
            }
        }
        for id in ids {
            let line = Vec::from_iter(std::iter::successors(Some(id), |&id| scene.parent(id)));
            let locals =
                line.iter().map(|&id| scene.local_transform(id).unwrap().world_from_model());
            let product = locals.reduce(|child, parent| parent * child).unwrap();
            assert!(product.abs_diff_eq(world(&scene, id).world_from_model(), 1e-4));
            deepest = deepest.max(line.len());
        }
    }
    assert!(deepest >= 4);
}

#[test]
fn a_move_that_fails_changes_nothing_and_orphans_stay() {
    let (mut scene, [cart, wheel, other]) = scene_of();
    scene.set_transforms(&[(wheel, at(1e9, 0.0, 0.0))]).unwrap();
    scene.set_parent(wheel, Some(cart)).unwrap();
    let too_far = at(1.5e9, 0.0, 0.0);
    assert_fails(scene.set_transforms(&[(other, too_far), (cart, too_far)]), "carries a child");
    assert_fails(scene.edit_instance(cart, |it| it.transform = too_far), "carries a child");
    let odd = [(other, too_far), (wheel, at(f64::NAN, 0.0, 0.0))];
    assert_fails(scene.set_local_transforms(&odd), "instance 1: `position`");
    assert_fails(scene.set_parent(cart, Some(wheel)), "loop");
    assert_eq!([cart, wheel, other].map(|id| position(&scene, id).x), [0.0, 1e9, 0.0]);

    // A parent that shrinks to nothing and grows again loses no child's place.
    let gone = Transform { scale: Vec3::ZERO, ..Transform::default() };
    scene.set_transforms(&[(cart, gone)]).unwrap();
    scene.set_transforms(&[(cart, at(0.0, 2.0, 0.0))]).unwrap();
    scene.remove_instance(cart).unwrap();
    assert_eq!((scene.parent(wheel), position(&scene, wheel)), (None, dvec3(1e9, 2.0, 0.0)));
    assert_fails(scene.set_parent(wheel, Some(cart)), "parent: the instance was removed");
}

#[test]
fn a_light_follows_its_parents_parent_and_outlives_them() {
    let (mut scene, [car, mirror]) = scene_of();
    let lamp = scene.add_light(Light::spot(DVec3::X, Vec3::X, 30.0, 5.0)).unwrap();
    scene.set_parent(mirror, Some(car)).unwrap();
    scene.set_light_parent(lamp, Some(mirror)).unwrap();
    assert_eq!((scene.light_parent(lamp), scene.child_lights(mirror)), (Some(mirror), &[lamp][..]));
    let assert_at = |scene: &Scene, position: DVec3, axis: Vec3| {
        let light = scene.light(lamp).unwrap();
        let LightKind::Spot { direction, .. } = light.kind else { panic!() };
        assert!(light.position.abs_diff_eq(position, 1e-6) && direction.abs_diff_eq(axis, 1e-6));
    };
    let turned =
        Transform { rotation: Quat::from_rotation_z(90f32.to_radians()), ..at(5.0, 0.0, 0.0) };
    scene.set_transforms(&[(car, turned)]).unwrap();
    assert_at(&scene, dvec3(5.0, 1.0, 0.0), Vec3::Y);
    scene.edit_light(lamp, |it| it.position.y = 3.0).unwrap();
    scene.edit_instance(car, |it| it.transform = Transform::default()).unwrap();
    assert_at(&scene, dvec3(3.0, 0.0, 0.0), Vec3::X);
    scene.remove_instance(mirror).unwrap();
    scene.set_transforms(&[(car, turned)]).unwrap();
    assert_at(&scene, dvec3(3.0, 0.0, 0.0), Vec3::X);
    assert_eq!(scene.light_parent(lamp), None);
}

#[test]
fn a_scene_files_children_and_their_keys_are_relative_to_their_parents() {
    let text = "lights = [{ parent = 'door', position = [0, 0, 1] }]
        [[instances]]
        model = 'flag'
        name = 'door'
        parent = 'house'
        keys = [{ time = 0, position = [1, 0, 0] }, { time = 2, position = [3, 0, 0] }]
        [[instances]]
        model = 'flag'
        name = 'house'
        scale = 2
        keys = [{ time = 0, position = [0, 10, 0] }, { time = 2, position = [0, 20, 0] }]";
    let SceneFile { mut scene, instances, lights, .. } = load(text).unwrap();
    for (time, x, y) in [(0.0, 2.0, 10.0), (1.0, 4.0, 15.0), (2.0, 6.0, 20.0)] {
        scene.animate(time).unwrap();
        assert_eq!(position(&scene, instances[0][0]), dvec3(x, y, 0.0));
        assert_eq!(scene.light(lights[0]).unwrap().position, dvec3(x, y, 2.0));
    }
    let unborn =
        load(&text.replace("scale = 2", "scale = 0").replace("[1, 0, 0]", "[0, 0, 0]")).unwrap();
    let door = unborn.scene.instance(unborn.instances[0][0]).unwrap().transform;
    assert_eq!((door.position, door.scale), (dvec3(0.0, 10.0, 0.0), Vec3::ZERO));
    let spoiled = |old, new| load(&text.replace(old, new));
    assert_fails(
        spoiled("parent = 'house'", "parent = 'huose'"),
        ":6: unknown instance `huose`; the nearest is `house`",
    );
    assert_fails(spoiled("scale = 2", "parent = 'door'"), ":11: the instance would follow itself");
    assert_fails(spoiled("scale = 2", "grid.count = [2, 1, 1]"), "2 are called `house`");
}

#[test]
fn what_a_program_sets_on_a_keyed_instance_stays() {
    let text = "[[instances]]
        model = 'flag'
        grid.count = [1, 1, 3]
        keys = [{ time = 0, position = [0, 0, 0], rotation = [0, 0, 0], data = [0, 0, 0, 0] },
            { time = 9, position = [9, 0, 0], rotation = [10, 300, 0], data = [9, 0, 0, 0] }]";
    let SceneFile { mut scene, instances, .. } = load(text).unwrap();
    let [moved, painted, left] = instances[0][..] else { panic!() };
    scene.animate(1.0).unwrap();
    scene.set_transforms(&[(moved, at(-5.0, 0.0, 0.0))]).unwrap();
    scene.edit_instance(painted, |it| it.data.x = -7.0).unwrap();
    (2..=9).for_each(|time| scene.animate(time.into()).unwrap());
    let state = |id| (position(&scene, id).x, scene.instance(id).unwrap().data.x);
    assert_eq!([moved, painted, left].map(state), [(-5.0, 9.0), (9.0, -7.0), (9.0, 9.0)]);
}
