//! The far field, against the same instances drawn as triangles.

use glam::{Quat, Vec3};
use sastrugi::{DebugView, Instance, Loader, ModelId, Transform, Tree, TreeKind};
use sastrugi_tests::{Camera, compare, meshes};

use crate::rig::{Rig, Shot, at, hooks};
use crate::shadows::{lying, shadowed_rig};

const SIDE: u32 = 32;

fn place(index: u32, pitch: f64) -> [f64; 2] {
    [index % SIDE, index / SIDE].map(|at| (f64::from(at) - f64::from(SIDE - 1) / 2.0) * pitch)
}

fn with_and_without(rig: &mut Rig, view: DebugView) -> [Shot; 2] {
    [true, false].map(|impostors| {
        rig.settings.lod.impostors = impostors;
        rig.shoot(view);
        rig.shoot(view)
    })
}

fn mean(shot: &Shot) -> Vec3 {
    shot.surface().sum::<Vec3>() / shot.depth.covered() as f32
}

/// A wall of rocks, each turned, stretched and mirrored its own way.
fn rocks(rig: &mut Rig) -> ModelId {
    let rock = rig.model(meshes::moved(&meshes::rock(16, 1), |at| at * Vec3::new(1.0, 0.4, 0.7)));
    for index in 0..SIDE * SIDE {
        let ([x, y], number) = (place(index, 3.01), index as f32);
        let rotation = Quat::from_scaled_axis(
            Vec3::new(number, 1.7 * number, 3.1 * number).map(f32::sin) * 2.0,
        );
        let scale = Vec3::new([1.0, -1.0][index as usize % 2], 0.8 + 0.2 * number.sin(), 0.9);
        rig.add(rock, Transform { rotation, scale, ..at([x, y, 0.0]) });
    }
    rig.size = [401, 401];
    rock
}

#[test]
fn impostors_stand_where_the_triangles_do_and_are_shaded_as_those() {
    let mut rig = Rig::new();
    rocks(&mut rig);
    let perspective = Camera::looking([9.0, 4.0, 115.0], [0.0; 3]);
    for camera in [perspective, perspective.orthographic(105.0)] {
        rig.camera = camera;
        let [far, _] = with_and_without(&mut rig, DebugView::Normals);
        assert_eq!((far.counters().impostors, far.counters().triangles), (1024, 0));
        let source = rig.reference();
        // A quarter of a metre is about a pixel.
        let depths = compare::depths(&far.depth, &source, 0.25 / 115.0);
        assert!(depths.share() > 0.75 && depths.different * 20 < depths.same, "{depths:?}");
        assert!(depths.missing.abs_diff(depths.extra) * 20 < depths.same, "{depths:?}");
        assert_eq!(compare::holes(&far.depth, &source, 1), []);
        assert_eq!(compare::holes(&source, &far.depth, 1), []);

        let normals =
            rig.world().render(&camera, rig.size, |_| true, |hit| hit.map(|it| it.normal()));
        let pairs =
            far.color.pixels.iter().zip(&normals.pixels).filter(|(it, _)| it.length() > 0.5);
        let cosines: Vec<f32> =
            pairs.filter_map(|(a, b)| Some(a.dot(b.as_ref()?.as_vec3()))).collect();
        let cosine = cosines.iter().sum::<f32>() / cosines.len() as f32;
        assert!(cosine > 0.95, "{cosine}");
        assert!(rig.shoot(DebugView::Motion).surface().all(|motion| motion.length() < 0.01));
    }
}

#[test]
fn rocks_keep_their_light_as_they_turn_into_impostors() {
    let mut rig = shadowed_rig([0.8, -1.0, -0.5]);
    rocks(&mut rig);
    rig.settings.shadows.cache = false;
    for distance in [115.0, 190.0, 340.0] {
        rig.camera = Camera::looking([9.0, 4.0, distance], [0.0; 3]);
        let [far, near] = with_and_without(&mut rig, DebugView::Lit);
        assert!(far.counters().impostors > 1000 && near.counters().impostors == 0);
        let light = mean(&far).y / mean(&near).y;
        assert!((light - 1.0).abs() < 0.03, "{light} at {distance} m");
    }
}

#[test]
fn a_one_sided_material_on_a_two_sided_model_keeps_its_impostors_only_if_it_is_closed() {
    let mut rig = Rig::new();
    rig.camera = Camera::looking([0.0, 0.0, 400.0], [0.0; 3]);
    let mut own = sastrugi::Material::default();
    let one_sided = rig.material(own.clone());
    own.two_sided = true;
    for mesh in [meshes::rock(16, 1), meshes::sheet(4)] {
        let model = rig.model_with(mesh, std::slice::from_ref(&own), &Default::default());
        for [x, y] in (0..SIDE * SIDE).map(|index| place(index, 3.01)) {
            rig.add_with(model, one_sided, at([x, y, 0.0]));
        }
        rig.shoot(DebugView::Lit);
        assert_eq!(rig.shoot(DebugView::Lit).counters().impostors, 1024);
    }
}

#[test]
fn hooks_other_sides_and_a_small_error_keep_the_triangles() {
    let mut rig = Rig::new();
    let rock = rocks(&mut rig);
    rig.camera = Camera::looking([0.0, 0.0, 115.0], [0.0; 3]);
    let own = rig.scene.model_materials(rock).unwrap()[0];
    let plain = rig.scene.material(own).unwrap().clone();
    let mut two_sided = plain.clone();
    two_sided.two_sided = true;
    let masked = hooks("float opacity_mask(Fragment f) { return f.uv[0].x + 1.0; }");
    for (material, pixel_error, wanted) in
        [(two_sided, 1.0, 0), (masked, 1.0, 0), (plain.clone(), 0.2, 0), (plain, 1.0, 1024)]
    {
        rig.scene.edit_material(own, |own| *own = material).unwrap();
        rig.settings.lod.pixel_error = pixel_error;
        assert_eq!(rig.shoot(DebugView::Lit).counters().impostors, wanted);
    }
}

#[test]
fn a_forest_keeps_its_coverage_light_and_shadows_as_it_turns_into_impostors() {
    let mut rig = shadowed_rig([0.8, -1.0, 0.3]);
    let mut tree = Tree::new(TreeKind::Broadleaf);
    tree.detail = 0.1;
    let tree = rig.scene.add_model(&Loader::new().tree(&tree).unwrap()).unwrap();
    rig.scene.set_wind(sastrugi::Wind::new(glam::Vec2::X, 0.0)).unwrap();
    let trees = Vec::from_iter((0..SIDE * SIDE).map(|index| {
        let ([x, z], rotation) = (place(index, 21.0), Quat::from_rotation_y(index as f32));
        rig.scene.add_instance(
            Instance::new(tree).with_transform(Transform { rotation, ..at([x, 0.0, z]) }),
        )
    }));
    (rig.size, rig.settings.shadows.cache) = ([601, 401], false);
    let mut counts = Vec::new();
    // None divides the pitch, so the trees fall differently on the pixels.
    for metres_per_pixel in [0.79, 1.03, 1.29, 2.39] {
        rig.camera =
            Camera::looking([0.0, 400.0, 700.0], [0.0; 3]).orthographic(401.0 * metres_per_pixel);
        let [far, near] = [1.0, 0.25].map(|pixel_error| {
            (rig.settings.lod.pixel_error, rig.settings.lod.impostors) =
                (pixel_error, pixel_error == 1.0);
            rig.shoot(DebugView::Lit)
        });
        let coverage = far.depth.covered() as f32 / near.depth.covered() as f32;
        let light = mean(&far).y / mean(&near).y;
        println!("{coverage} of the coverage and {light} of the light at {metres_per_pixel} m");
        let bound = if far.counters().impostors > 0 { 0.03 } else { 0.05 };
        assert!((coverage - 1.0).abs() < 0.1 && (light - 1.0).abs() < bound);
        counts.push(far.counters().impostors);
        if counts.iter().filter(|&&count| count > 0).count() == 1 {
            (rig.settings.lod.pixel_error, rig.settings.lod.impostors) = (1.0, false);
            let light = mean(&far).y / mean(&rig.shoot(DebugView::Lit)).y;
            assert!((light - 1.0).abs() < 0.03, "{light} of the level that they take over from");
        }
    }
    assert!(counts[0] == 0 && counts[3] == 1024, "{counts:?}");

    rig.settings.lod.pixel_error = 1.0;
    let floor = rig.model(meshes::sheet(1));
    rig.add(floor, lying([0.0; 3], 340.0));
    let bare = rig.shoot(DebugView::Lit).surface().fold(0.0, |most, color| color.y.max(most));
    for tree in trees {
        rig.scene.edit_instance(tree.unwrap(), |tree| tree.visible = false).unwrap();
    }
    let [far, near] = with_and_without(&mut rig, DebugView::Lit).map(|it| 1.0 - mean(&it).y / bare);
    assert!(near > 0.03 && far != near && (far / near - 1.0).abs() < 0.15, "{far} and {near}");
}
