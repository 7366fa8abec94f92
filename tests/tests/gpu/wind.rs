//! Baked wind, against trees that are posed on the CPU from the same texture.

use glam::{DAffine3, DVec3, Quat, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles, vec2};
use sastrugi::{CookOptions, DebugView, Instance, Loader, Model, ModelId, Scene, Transform, Tree};
use sastrugi::{TreeKind, Wind, WindBake};
use sastrugi_geometry::Mesh;
use sastrugi_tests::{Camera, Shape, Solid, World, meshes};

use crate::rig::{Rig, assert_depth, at};
use crate::shadows::{lying, shadowed_rig};

fn grown(kind: TreeKind, detail: f32) -> Model {
    let mut tree = Tree::new(kind);
    tree.detail = detail;
    Loader::new().with_cache_dir(None).tree(&tree).unwrap()
}

/// An instance's source triangles in the world, as `docs/foliage.md` says that the wind moves them.
fn posed(model: &Model, instance: &Instance, wind: Wind, time: f64) -> Mesh {
    let cooked = &model.cooked().meshes[0];
    let (mut mesh, baked) = (cooked.cut_at_error(0.0).unwrap(), cooked.wind.as_ref().unwrap());
    let texture = &baked.texture;
    let largest =
        texture.poses.iter().map(|it| it.position.abs().max_element()).fold(1e-20, f32::max);
    let frame = (time as f32 / texture.seconds + instance.phase()) * texture.frames() as f32;
    let strength = wind.strength * instance.wind_strength * instance.transform.scale.x;
    let world_from_model = instance.transform.world_from_model();
    for (position, uv) in mesh.positions.iter_mut().zip(&mesh.uv_sets[baked.uv_set as usize]) {
        let rest = mesh.origin + position.as_dvec3();
        let offset = |frame| {
            let (pose, point) =
                (texture.pose(frame, uv.x as u32), (rest - texture.origin).as_vec3());
            let turn = (Vec4::from(pose.rotation) * 32767.0).round() / 32767.0;
            let shift = (pose.position / largest * 32767.0).round() / 32767.0 * largest;
            2.0 * turn.xyz().cross(turn.xyz().cross(point) + turn.w * point) + shift
        };
        let offset = offset(frame as u32).lerp(offset(frame as u32 + 1), frame.fract()) * strength;
        let level = wind.direction.normalize().rotate(offset.xz());
        *position = world_from_model.transform_point3(rest).as_vec3()
            + Vec3::new(level.x, offset.y, level.y);
    }
    Mesh { origin: DVec3::ZERO, ..mesh }
}

fn posed_world(rig: &Rig, model: &Model) -> World {
    let solid = |(_, instance)| {
        let shape = Shape::new(posed(model, instance, rig.scene.wind(), rig.time));
        Solid { two_sided: [false, true].into(), ..Solid::new(&shape, DAffine3::IDENTITY) }
    };
    World::new(rig.scene.instances().map(solid).collect())
}

fn plant(rig: &mut Rig, model: ModelId, position: [f64; 3], turn: f32, strength: f32) -> Instance {
    let transform = Transform { rotation: Quat::from_rotation_y(turn), ..at(position) };
    let mut tree = Instance::new(model).with_transform(transform);
    tree.wind_strength = strength;
    rig.scene.add_instance(tree.clone()).unwrap();
    tree
}

#[test]
fn trees_stand_as_their_texture_says_and_nothing_vanishes_in_a_gale() {
    let (mut rig, model) = (Rig::exact(), grown(TreeKind::Broadleaf, 0.02));
    let id = rig.scene.add_model(&model).unwrap();
    plant(&mut rig, id, [0.0; 3], 0.0, 1.0);
    plant(&mut rig, id, [-3.0, 0.0, -5.0], 2.0, 1.5);
    // Only a gale brings this one's branches into the last view.
    plant(&mut rig, id, [-7.0, 0.0, 1.0], 4.0, 2.0);
    let cameras = [([1.0, 6.0, 17.0], [-2.0, 6.0, 0.0]), ([0.5, 9.0, 7.0], [0.5, 9.0, 0.0])];
    for (wind, (eye, target)) in
        [Wind::new(vec2(-1.0, 2.0), 1.0), Wind::new(Vec2::X, 4.0)].into_iter().zip(cameras)
    {
        rig.scene.set_wind(wind).unwrap();
        rig.camera = Camera::looking(eye, target);
        rig.on_each_path(|rig| {
            rig.time += 1.37;
            let reference = posed_world(rig, &model).depth(&rig.camera, rig.size);
            assert!(reference.covered() > 9000);
            assert_depth(&rig.depth(), &reference);
        });
    }
}

#[test]
fn no_box_is_too_small_for_what_sways_in_it() {
    let (mut rig, model) = (Rig::new(), grown(TreeKind::Conifer, 0.05));
    let id = rig.scene.add_model(&model).unwrap();
    for index in 0..9 {
        let position = [f64::from(index % 3) * 4.0 - 9.0, 0.0, f64::from(index / 3) * -4.0];
        plant(&mut rig, id, position, index as f32, 1.0);
    }
    rig.scene.set_wind(Wind::new(Vec2::X, 8.0)).unwrap();
    let whole = Camera::looking([0.0, 10.0, 30.0], [0.0, 10.0, 0.0]).orthographic(24.0);
    for step in 0..6 {
        rig.time = f64::from(step) * 1.1;
        (rig.camera, rig.size, rig.settings.cull.occlusion) = (whole, [384, 384], false);
        let all = rig.depth();
        // Its middle, in which most boxes that count are cut by an edge of the view.
        (rig.camera, rig.size, rig.settings.cull.occlusion) =
            (whole.orthographic(4.0), [64, 64], true);
        let part = rig.depth();
        let differs = |&(x, y): &(i32, i32)| {
            let (seen, wanted) = (part.get(x, y).unwrap(), all.get(x + 160, y + 160).unwrap());
            seen != wanted && (seen - wanted).abs() > 1e-3
        };
        let wrong = part.places().filter(differs).count();
        assert!(part.covered() > 500 && wrong <= 4, "{wrong} of {} at {step}", part.covered());
    }
}

#[test]
fn a_swaying_forest_draws_few_more_clusters_than_the_same_pose_frozen() {
    let (mut rig, model) = (Rig::new(), grown(TreeKind::Broadleaf, 0.1));
    rig.camera = Camera::looking([0.0, 7.0, 5.0], [0.0, 7.0, -20.0]);
    (rig.size, rig.time) = ([633, 405], 2.3);
    let (id, wind) = (rig.scene.add_model(&model).unwrap(), Wind::new(Vec2::X, 2.0));
    rig.scene.set_wind(wind).unwrap();
    let mut tree = Instance::new(id);
    tree.wind_phase = Some(0.0);
    let pose = posed(&model, &tree, wind, rig.time);
    let clusters = |rig: &mut Rig, tree: &Instance| {
        for index in 0..64 {
            let position = [f64::from(index % 8) * 5.0 - 17.0, 0.0, f64::from(index / 8) * -5.0];
            rig.scene.add_instance(tree.clone().with_transform(at(position))).unwrap();
        }
        [0; 3].map(|_| rig.shoot(DebugView::Lit).counters().clusters)[2]
    };
    let swaying = clusters(&mut rig, &tree);

    rig.scene = Scene::new();
    let mut options = CookOptions::default();
    options.preserve_area = true;
    let frozen = rig.model_with(Mesh { uv_sets: Vec::new(), ..pose }, model.materials(), &options);
    let frozen = clusters(&mut rig, &Instance::new(frozen));
    println!("{swaying} clusters, and {frozen} frozen");
    assert!(frozen > 1000 && swaying as f64 <= 1.25 * frozen as f64, "{swaying} and {frozen}");
}

/// An upright sheet of 2 m that has one branch, so all of it turns alike.
fn panel(rig: &mut Rig) -> (Model, ModelId) {
    let (sheet, mut options, mut bake) =
        (meshes::sheet(4), CookOptions::default(), WindBake::default());
    let mut mesh = sastrugi::Mesh::new(sheet.positions, sheet.triangles);
    (mesh.normals, bake.max_branches, bake.flexibility) = (sheet.normals, 1, 4.0);
    options.wind = Some(bake);
    let model = Loader::new().mesh(mesh, &[], &options).unwrap();
    let id = rig.scene.add_model(&model).unwrap();
    (model, id)
}

#[test]
fn normals_and_motion_follow_the_branch_within_the_offset_distance() {
    let mut rig = Rig::exact();
    let (model, id) = panel(&mut rig);
    let (tree, wind) = (plant(&mut rig, id, [0.0; 3], 0.0, 1.0), Wind::new(Vec2::NEG_Y, 3.0));
    rig.scene.set_wind(wind).unwrap();
    let moved = posed(&model, &tree, wind, rig.time);
    let [a, b, c] = moved.triangles[0].map(|vertex| moved.positions[vertex as usize]);
    let normal = (b - a).cross(c - a).normalize();
    assert!(normal.y > 0.1, "it leans back: {normal}");
    assert!(rig.shoot(DebugView::Normals).surface().all(|it| it.abs_diff_eq(normal, 0.01)));

    rig.time += 0.5;
    assert!(rig.shoot(DebugView::Motion).surface().any(|motion| motion.length() > 0.5));
    let (instance, _) = rig.scene.instances().next().unwrap();
    rig.scene.edit_instance(instance, |tree| tree.offset_distance = 1.0).unwrap();
    assert!(rig.shoot(DebugView::Normals).surface().all(|it| it.abs_diff_eq(Vec3::Z, 0.01)));
}

#[test]
fn cached_shadows_follow_the_wind_and_rest_in_a_calm() {
    let mut rig = shadowed_rig([0.4, -1.0, -0.5]);
    rig.camera = Camera::looking([0.6, 6.0, 3.0], [0.0; 3]);
    let (floor, (_, id)) = (rig.model(meshes::sheet(1)), panel(&mut rig));
    rig.add(floor, lying([0.0; 3], 30.0));
    let mut tree = Instance::new(id).with_transform(at([0.0, 1.0, 0.0]));
    tree.visible = false;
    rig.scene.add_instance(tree).unwrap();
    let mut last = rig.shoot(DebugView::Lit).color;
    for (strength, time) in [(6.0, 0.0), (6.0, 1.3), (0.0, 1.3)] {
        rig.scene.set_wind(Wind::new(Vec2::X, strength)).unwrap();
        rig.time = time;
        let cached = rig.shoot(DebugView::Lit).color;
        rig.settings.shadows.cache = false;
        assert!(
            cached != last && cached == rig.shoot(DebugView::Lit).color,
            "{strength} at {time}"
        );
        (rig.settings.shadows.cache, last) = (true, cached);
        rig.shoot(DebugView::Lit);
    }
    rig.time = 2.0;
    assert_eq!(rig.shoot(DebugView::Lit).counters().shadow_pages_drawn, 0);
}

#[test]
fn a_tree_covers_as_much_at_every_size_with_preserve_area_and_without() {
    let mut rig = Rig::new();
    let mut tree = Tree::new(TreeKind::Broadleaf);
    (tree.detail, tree.wind) = (0.3, None);
    let loader = Loader::new().with_cache_dir(None);
    let plain = loader.mesh(tree.mesh().unwrap(), &tree.materials(), &CookOptions::default());
    let models = [loader.tree(&tree).unwrap(), plain.unwrap()];
    let [min, max] = models[0].info().bounds;
    let (height, cell) = (max.y - min.y, 1.5 * (max - min).max_element());
    // Square metres of one tree, from `side` squared copies that are turned and shifted apart.
    let mut coverage = |model: &Model, tall_px: f64, side: u32, pixel_error: f32| {
        rig.scene = Scene::new();
        let (id, pixel) = (rig.scene.add_model(model).unwrap(), height / tall_px);
        for index in 0..side * side {
            let [x, y] = [index % side, index / side].map(|at| (f64::from(at) + 0.5) * cell);
            let shift = (f64::from(index) * 0.618).fract() * pixel;
            let turn = index as f32 * std::f32::consts::TAU / (side * side) as f32;
            plant(&mut rig, id, [x + shift, y - height / 2.0 - 0.7 * shift, 0.0], turn, 0.0);
        }
        let pixels = (f64::from(side) * cell / pixel).ceil();
        let middle = DVec3::new(1.0, 1.0, 0.0) * pixels * pixel / 2.0;
        rig.camera = Camera::looking(middle + DVec3::Z * 40.0, middle).orthographic(pixels * pixel);
        (rig.size, rig.settings.lod.pixel_error) = ([pixels as u32; 2], pixel_error);
        rig.depth().covered() as f64 * pixel * pixel / f64::from(side * side)
    };
    let reference = coverage(&models[0], 300.0, 3, 0.0);
    for (tall_px, side) in [(500.0, 2), (128.0, 3), (64.0, 3), (32.0, 6), (16.0, 6)] {
        let ratios = models.each_ref().map(|model| coverage(model, tall_px, side, 1.0) / reference);
        assert!(ratios.iter().all(|it| (it - 1.0).abs() < 0.1), "{ratios:?} at {tall_px} px");
    }
}

#[test]
fn shadows_wait_for_a_sway_that_shows_and_catch_up_when_time_stops() {
    let (mut rig, model) = (shadowed_rig([0.5, -1.0, 0.3]), grown(TreeKind::Broadleaf, 0.02));
    let (tree, floor) = (rig.scene.add_model(&model).unwrap(), rig.model(meshes::sheet(1)));
    rig.add(floor, lying([0.0; 3], 60.0));
    plant(&mut rig, tree, [0.0; 3], 0.0, 1.0);
    rig.camera = Camera::looking([0.0, 30.0, 30.0], [0.0; 3]);
    let redrawn = |rig: &mut Rig, seconds: f64| {
        let draws = |_: &u32| {
            rig.time += seconds;
            rig.shoot(DebugView::Shadow).counters().shadow_pages_drawn > 0
        };
        (0..31).filter(draws).count()
    };
    assert_eq!(redrawn(&mut rig, 1.0), 31);
    let seldom = redrawn(&mut rig, 1.0 / 60.0);
    assert!((1..15).contains(&seldom), "{seldom}");

    // Stop right after a frame in which every page has waited.
    let waits = |_| {
        rig.time += 1.0 / 60.0;
        rig.shoot(DebugView::Shadow).counters().shadow_pages_drawn == 0
    };
    assert!((0..31).any(waits));
    let stopped = rig.shoot(DebugView::Shadow);
    assert!(stopped.counters().shadow_pages_drawn > 0);
    rig.settings.shadows.cache = false;
    assert!(stopped.color.pixels == rig.shoot(DebugView::Shadow).color.pixels);
}
