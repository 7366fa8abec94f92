//! Instances' kinds, names and host IDs, and the handles of tiles and trees.

use glam::{DVec3, Vec4};
use sastrugi::*;

use crate::{assert_fails, at, load, position, scene_of};

/// A level terrain of 16 tiles under a sparse wood, and one placed instance.
fn wood() -> (Scene, InstanceId, ScatterId) {
    let (mut scene, [hut]) = scene_of();
    let mut options = TerrainOptions::default();
    options.tile_size = Some(32);
    let map = Heightmap::new([129, 129], vec![0.0; 129 * 129]).unwrap();
    scene.set_terrain(Some(Terrain::new(&map, &options).unwrap())).unwrap();
    let mut trees = Scatter::new(vec![scene.instance(hut).unwrap().clone()], 0.01);
    trees.height = [-1.0, 1.0];
    let trees = scene.add_scatter(trees).unwrap();
    (scene, hut, trees)
}

#[test]
fn names_and_host_ids_find_their_instances_while_those_live() {
    let text = "[[instances]]\nmodel = 'flag'\nname = 'post'\nhost_id = 9007199254740993\n\
        grid.count = [2, 1, 1]";
    let SceneFile { mut scene, instances, .. } = load(text).unwrap();
    let [a, b] = instances[0][..] else { panic!() };
    assert_eq!(scene.instances_named("post"), [a, b]);
    assert_eq!(scene.instances_with_host_id((1 << 53) + 1), [a, b]);
    scene.set_instance_name(a, "gate").unwrap();
    scene.set_host_id(a, 0).unwrap();
    assert_eq!((scene.instance_name(a), scene.host_id(a)), (Some("gate"), Some(0)));
    assert_eq!(scene.instances_named("post"), [b]);

    let copy = scene.instance(b).unwrap().clone();
    scene.remove_instance(b).unwrap();
    let heir = scene.add_instance(copy).unwrap();
    assert_eq!((scene.instance_name(heir), scene.instance_name(b)), (Some(""), None));
    assert!(scene.instances_named("post").is_empty());
    assert!(scene.instances_with_host_id((1 << 53) + 1).is_empty());
    assert_fails(scene.set_host_id(b, 1), "was removed");
    assert_fails(
        scene.set_transforms(&[(a, at(0.0, 0.0, 0.0)), (b, at(0.0, 0.0, 0.0))]),
        "instance 1: ",
    );
    assert_fails(scene.set_instance_data(&[(a, Vec4::ONE), (a, Vec4::NAN)]), "instance 1: `data`");
    assert_fails(load(&text.replace("= 9", "= -9")), ":5: `host_id` must be a whole number");
}

#[test]
fn tiles_and_trees_are_told_from_placed_instances() {
    let (mut scene, hut, trees) = wood();
    let (tile, tree) =
        (scene.terrain_instances()[0], scene.scatter_instances(trees).next().unwrap());
    let kinds = [InstanceKind::Placed, InstanceKind::Terrain, InstanceKind::Scatter];
    assert_eq!([hut, tile, tree].map(|id| scene.instance_kind(id)), kinds.map(Some));
    assert_fails(scene.set_parent(tree, Some(hut)), "none can be a child");
    assert_fails(scene.set_parent(hut, Some(tile)), "none can be a parent");

    let crown = position(&scene, tree) + DVec3::Y * 0.1;
    let ray = Ray::new(crown + DVec3::new(1.0, 1.0, 0.3), -DVec3::new(1.0, 1.0, 0.3));
    let hit = |terrain, scatter| {
        let mut filter = RayFilter::default();
        (filter.terrain, filter.scatter) = (terrain, scatter);
        scene.cast_ray(&ray, &filter).unwrap().and_then(|hit| hit.instance)
    };
    assert_eq!(
        [hit(true, true), hit(true, false), hit(false, false)],
        [Some(tree), Some(tile), None]
    );

    let copy = scene.instance(hut).unwrap().clone();
    scene.remove_instance(tile).unwrap();
    assert!(scene.terrain_instances().len() == 15 && !scene.terrain_instances().contains(&tile));
    let heir = scene.add_instance(copy.clone()).unwrap();
    assert_eq!(Vec::from_iter(scene.placed_instances().map(|(id, _)| id)), [hut, heir]);
    let all = Vec::from_iter(scene.instances().map(|(id, _)| id));
    all.into_iter().for_each(|id| scene.remove_instance(id).unwrap());
    assert_fails(scene.remove_model(copy.model), "a scatter uses the model, which has 0 instances");
}

#[test]
fn an_edit_of_the_terrain_keeps_trees_as_they_are_and_felled_ones_away() {
    let (mut scene, _, trees) = wood();
    let list = |scene: &Scene| Vec::from_iter(scene.scatter_instances(trees));
    let [felled, pushed, raised, ..] = list(&scene)[..] else { panic!() };
    let stump = position(&scene, felled);
    scene.remove_instance(felled).unwrap();
    scene.edit_instance(pushed, |it| it.transform.position.y = 7.0).unwrap();
    scene.edit_instance(raised, |it| it.data.x = 1.0).unwrap();
    let before = list(&scene);
    let level = |scene: &mut Scene, around: DVec3, height: f32| {
        let patch = Heightmap::new([2, 2], vec![height; 4]).unwrap();
        let first = [around.x as u32, around.z as u32];
        scene.edit_terrain(|terrain| terrain.replace_heights(first, &patch)).unwrap();
    };
    let foot = position(&scene, raised);
    level(&mut scene, foot, 0.5);
    assert_eq!(list(&scene), before);
    assert_eq!([pushed, raised].map(|id| position(&scene, id).y), [7.0, 0.5]);
    assert_eq!(scene.instance(raised).unwrap().data.x, 1.0);

    // Ground that is too high takes a tree away, and gives back only what it took.
    for (height, count) in [(5.0, before.len() - 1), (0.0, before.len())] {
        level(&mut scene, foot, height);
        level(&mut scene, stump, height);
        assert_eq!(list(&scene).len(), count);
    }
    scene.edit_scatter(trees, |it| it.align = 1.0).unwrap();
    assert_eq!(list(&scene).len(), before.len() + 1);
}
