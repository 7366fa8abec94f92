//! Where scatter puts its copies.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles, Vec4, vec3};
use sastrugi::{ErrorKind, Grass, Instance, LayerMap, Mesh, Model, Scatter, ScatterId, Scene};

use crate::{Map, hills, options};

fn scene_on(map: &Map) -> (Scene, Instance) {
    let mut scene = Scene::new();
    scene.set_terrain(Some(map.terrain(&options(5.0, Some(32))))).unwrap();
    let corners = vec![vec3(-0.1, 0.0, 0.0), vec3(0.1, 0.0, 0.0), Vec3::Y];
    let model = scene.add_model(&Model::from_mesh(Mesh::new(corners, vec![[0, 1, 2]])).unwrap());
    (scene, Instance::new(model.unwrap()))
}

fn places(scene: &Scene, id: ScatterId) -> Vec<DVec3> {
    let copies = scene.scatter_instances(id).map(|id| scene.instance(id).unwrap());
    copies.map(|copy| copy.transform.position).collect()
}

fn count_within(places: &[DVec3], x: std::ops::Range<f64>) -> f64 {
    places.iter().filter(|place| x.contains(&place.x)).count() as f64
}

#[track_caller]
fn assert_near(count: f64, expected: f64) {
    assert!((count / expected - 1.0).abs() < 0.06, "{count} for {expected}");
}

#[test]
fn density_follows_the_map_the_layers_slope_and_height() {
    // Level up to 50 m, and 45 degrees steep beyond.
    let (mut scene, copy) = scene_on(&Map::new([101, 101], |x, _| (x - 50.0).max(0.0)));
    let id = scene.add_scatter(Scatter::new(vec![copy.clone()], 2.0)).unwrap();
    let all = places(&scene, id);
    assert_near(all.len() as f64, 20_000.0);
    assert!(all.iter().all(|place| (place.y - (place.x - 50.0).max(0.0)).abs() < 1e-6));

    let mut with = |rule: &dyn Fn(&mut Scatter)| {
        let mut scatter = Scatter::new(vec![copy.clone()], 2.0);
        rule(&mut scatter);
        let types = LayerMap::from_types([4, 1], vec![3, 1, 2, 1]).unwrap();
        let mut terrain = scene.terrain().unwrap().clone();
        terrain.set_layers(Some(types));
        scene.set_terrain(Some(terrain)).unwrap();
        scene.edit_scatter(id, |old| *old = scatter).unwrap();
        let kept = places(&scene, id);
        let mut rest = all.iter();
        assert!(kept.iter().all(|place| rest.any(|other| other == place)), "rules only thin out");
        kept
    };
    let level = with(&|scatter| scatter.slope = [0.0, 30.0]);
    assert_near(level.len() as f64, 10_000.0);
    assert_eq!(count_within(&level, 51.0..101.0), 0.0);
    let fading = with(&|it| (it.height, it.height_fade) = ([f32::NEG_INFINITY, 10.0], 20.0));
    assert_near(count_within(&fading, 60.0..80.0), 2000.0);
    assert_eq!(count_within(&fading, 0.0..60.0), count_within(&all, 0.0..60.0));
    assert_eq!(count_within(&fading, 80.0..101.0), 0.0);
    let typed = with(&|scatter| scatter.layers = vec![2, 3]);
    assert_eq!(typed.len() as f64, count_within(&all, 0.0..25.0) + count_within(&all, 50.0..75.0));
    assert_eq!(count_within(&typed, 25.0..50.0), 0.0);
    let map = LayerMap::from_weights([2, 1], 1, vec![64, 255]).unwrap();
    let mapped = with(&|scatter| scatter.density_map = Some(map.clone()));
    assert_near(count_within(&mapped, 0.0..25.0), 1255.0);
    assert_near(count_within(&mapped, 75.0..100.0), 5000.0);
    let boxed = with(&|it| it.area = Some([DVec2::new(90.0, -30.0), DVec2::new(200.0, 50.0)]));
    assert_near(boxed.len() as f64, 1000.0);
}

/// Saved scenes rely on these numbers.
#[test]
fn the_arrangement_is_fixed() {
    let (mut scene, copy) = scene_on(&Map::new([21, 21], |x, _| x));
    let mut scatter = Scatter::new(vec![copy], 0.04);
    (scatter.seed, scatter.scale, scatter.align) = (7, [2.0, 3.0], 1.0);
    scatter.random_data = Vec4::X;
    let id = scene.add_scatter(scatter).unwrap();
    let copy = scene.instance(scene.scatter_instances(id).nth(5).unwrap()).unwrap();
    let sastrugi::Transform { position, rotation, scale } = copy.transform;
    assert!((rotation * Vec3::Y).abs_diff_eq(vec3(-1.0, 1.0, 0.0).normalize(), 1e-5));
    let text = format!("{position:.4} {:.3} {:.3} {:.3}", rotation * Vec3::Z, scale.x, copy.data);
    assert_eq!(
        text,
        "[9.1193, 9.1193, 7.4299] [0.398, 0.398, -0.826] 2.422 [0.287, 0.000, 0.000, 0.000]"
    );
}

#[test]
fn undergrowth_keeps_clear_of_trunks_while_they_stand() {
    let (mut scene, copy) = scene_on(&Map::new([61, 61], hills));
    let mut trees = Scatter::new(vec![copy.clone()], 0.02);
    trees.clearance = 2.0;
    let trees = scene.add_scatter(trees).unwrap();
    let ferns = scene.add_scatter(Scatter::new(vec![copy], 1.0)).unwrap();
    let (trunks, kept) = (places(&scene, trees), places(&scene, ferns));
    scene.remove_scatter(trees).unwrap();
    let mut all = places(&scene, ferns);
    assert!(all.len() > kept.len() + 500);
    all.retain(|fern| trunks.iter().all(|trunk| trunk.xz().distance(fern.xz()) >= 2.0));
    assert_eq!(all, kept);
}

#[test]
fn an_edit_of_the_terrain_moves_only_the_cells_around_it() {
    let (mut scene, copy) = scene_on(&Map::new([129, 129], hills));
    let mut scatter = Scatter::new(vec![copy], 0.5);
    (scatter.layers, scatter.slope) = (vec![1], [0.0, 35.0]);
    let edit = |scene: &mut Scene, edit: &dyn Fn(&mut sastrugi::Terrain)| {
        let mut terrain = scene.terrain().unwrap().clone();
        edit(&mut terrain);
        scene.set_terrain(Some(terrain)).unwrap();
    };
    let types = |size, kind| LayerMap::from_types([size; 2], vec![kind; (size * size) as usize]);
    edit(&mut scene, &|terrain| terrain.set_layers(types(16, 1).ok()));
    let id = scene.add_scatter(scatter.clone()).unwrap();
    let before: Vec<_> = scene.scatter_instances(id).collect();

    let mesa = Map::new([10, 10], |_, _| 30.0).heightmap();
    edit(&mut scene, &|terrain| terrain.replace_heights([23, 34], &mesa).unwrap());
    edit(&mut scene, &|terrain| terrain.replace_layers([10, 3], &types(2, 0).unwrap()).unwrap());
    let kept = before.iter().filter(|&&id| scene.instance(id).is_some()).count();
    assert!(kept < before.len() && kept * 100 > before.len() * 80, "{kept} of {}", before.len());
    let fresh = scene.add_scatter(scatter).unwrap();
    assert_eq!(places(&scene, id), places(&scene, fresh));
    assert!(places(&scene, id).iter().any(|place| place.y == 30.0));
}

#[test]
fn grass_exists_only_around_the_camera_whatever_way_that_came() {
    let mut scene = Scene::new();
    let mut scatter = Grass::default().scatter(&mut scene).unwrap();
    scatter.area = Some([DVec2::splat(-1e9), DVec2::splat(1e9)]);
    let model = scatter.prototypes[0].model;
    let id = scene.add_scatter(scatter).unwrap();
    let mut visit = |eye: DVec3| {
        scene.look_at(eye, eye + DVec3::X).unwrap();
        scene.animate(0.0).unwrap();
        assert!(scene.instances().count() < 6000);
        let mut near = places(&scene, id);
        near.retain(|place| place.distance(eye) < 31.0);
        near
    };
    let eye = DVec3::new(5e6, 1.7, -3.0);
    let first = visit(eye);
    assert_near(first.len() as f64, std::f64::consts::PI * 31.0 * 31.0);
    assert!(visit(eye.with_y(100.0)).is_empty());
    for step in (1..30).rev() {
        visit(eye + DVec3::new(0.9, 0.0, -0.4) * f64::from(step));
    }
    assert_eq!(visit(eye), first);
    visit(eye.with_y(100.0));
    assert_eq!(scene.instances().count(), 0);
    assert_eq!(scene.remove_model(model).unwrap_err().kind(), ErrorKind::InUse);
    scene.remove_scatter(id).unwrap();
    scene.remove_model(model).unwrap();
}

#[test]
fn bad_rules_are_refused_and_change_nothing() {
    let (mut scene, copy) = scene_on(&Map::new([33, 33], hills));
    let id = scene.add_scatter(Scatter::new(vec![copy.clone()], 0.1)).unwrap();
    let before: Vec<_> = scene.instances().map(|(id, _)| id).collect();
    let foreign = scene_on(&Map::new([2, 2], hills)).1;
    type Flaw<'a> = &'a dyn Fn(&mut Scatter);
    let wrong: [(Flaw, &str); 7] = [
        (&|it| it.prototypes.clear(), "`prototypes`"),
        (&|it| it.prototypes.push(foreign.clone()), "another scene's"),
        (&|it| it.density = f32::NAN, "`density`"),
        (&|it| it.density = 1e5, "past the limit"),
        (&|it| it.slope = [40.0, 10.0], "`slope`"),
        (&|it| it.clearance = 1e9, "`clearance`"),
        (&|it| it.area = Some([DVec2::ZERO, DVec2::NAN]), "`area`"),
    ];
    for (spoil, cause) in wrong {
        let mut scatter = Scatter::new(vec![copy.clone()], 0.1);
        spoil(&mut scatter);
        for error in [scene.edit_scatter(id, spoil).err(), scene.add_scatter(scatter).err()] {
            assert!(error.as_ref().unwrap().to_string().contains(cause), "{error:?}");
        }
    }
    assert_eq!(scene.scatters().count(), 1);
    assert!(scene.instances().map(|(id, _)| id).eq(before));
}
