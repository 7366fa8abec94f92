use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Quat, Vec3, Vec4};
use sastrugi_geometry::{CookedModel, ModelMaterial, Placement};
use sastrugi_scene::*;

fn add_model(scene: &mut Scene, placements: usize) -> ModelId {
    let placement = Placement { mesh: 0, model_from_mesh: DAffine3::IDENTITY };
    let cooked = CookedModel {
        placements: vec![placement; placements],
        materials: [ModelMaterial::default()].into(),
        ..CookedModel::default()
    };
    scene.add_model(Arc::new(cooked), vec![Material::default()], Vec::new()).unwrap()
}

fn kind<T: std::fmt::Debug>(result: Result<T>) -> ErrorKind {
    result.unwrap_err().kind()
}

#[test]
fn changes_list_each_edit_once_and_removals_first() {
    let mut scene = Scene::default();
    let model = add_model(&mut scene, 1);
    let [a, b, c] = [(); 3].map(|()| scene.add_instance(Instance::new(model)).unwrap());
    assert_eq!(scene.take_changes().instances, [a, b, c]);
    assert_eq!(scene.take_changes(), Changes::default());

    scene.set_instance_data(&[(b, Vec4::ONE), (b, Vec4::X), (c, Vec4::ZERO)]).unwrap();
    scene.remove_instance(a).unwrap();
    let fleeting = scene.add_instance(Instance::new(model)).unwrap();
    scene.remove_instance(fleeting).unwrap();
    let heir = scene.add_instance(Instance::new(model)).unwrap();
    assert_eq!(heir.index(), a.index());
    assert_eq!(scene.take_changes().instances, [a, b, heir]);
    assert!(scene.instance(a).is_none());

    scene.mark_all_changed();
    let all = scene.take_changes();
    assert_eq!((all.models.len(), all.materials.len(), all.instances.len()), (1, 1, 3));
}

#[test]
fn handles_of_removed_things_and_of_other_scenes_are_stale() {
    let (mut scene, mut other) = (Scene::default(), Scene::default());
    let (model, foreign) = (add_model(&mut scene, 1), add_model(&mut other, 1));
    assert_eq!(model.index(), foreign.index());
    assert_eq!(kind(scene.add_instance(Instance::new(foreign))), ErrorKind::StaleHandle);

    let material = scene.add_material(Material::default()).unwrap();
    scene.remove_material(material).unwrap();
    let instance = Instance::new(model).with_material(material);
    assert_eq!(kind(scene.add_instance(instance)), ErrorKind::StaleHandle);
    scene.remove_model(model).unwrap();
    assert_eq!(kind(scene.remove_model(model)), ErrorKind::StaleHandle);
}

#[test]
fn what_is_in_use_cannot_be_removed() {
    let mut scene = Scene::default();
    let (lender, model) = (add_model(&mut scene, 1), add_model(&mut scene, 1));
    let lent = scene.model(lender).unwrap().materials[0];
    let instance = scene.add_instance(Instance::new(model).with_material(lent)).unwrap();
    assert_eq!(kind(scene.remove_model(model)), ErrorKind::InUse);
    scene.remove_model(lender).unwrap();
    assert_eq!(kind(scene.remove_material(lent)), ErrorKind::InUse);

    scene.edit_instance(instance, |instance| instance.material = None).unwrap();
    scene.remove_material(lent).unwrap();
    scene.remove_instance(instance).unwrap();
    scene.remove_model(model).unwrap();
    assert_eq!(scene.materials().count(), 0);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let mut scene = Scene::default();
    let model = add_model(&mut scene, 1);
    let [a, b] = [(); 2].map(|()| scene.add_instance(Instance::new(model)).unwrap());
    scene.take_changes();
    for bad in [
        Transform::at(DVec3::new(0.0, 2.1e9, 0.0)),
        Transform::at(DVec3::new(f64::NAN, 0.0, 0.0)),
        Transform { rotation: Quat::from_array([0.0; 4]), ..Transform::default() },
        Transform { scale: Vec3::INFINITY, ..Transform::default() },
    ] {
        let batch = [(a, Transform::at(DVec3::X)), (b, bad)];
        assert_eq!(kind(scene.set_transforms(&batch)), ErrorKind::InvalidInput);
    }
    assert!(scene.set_instance_data(&[(a, Vec4::ONE), (b, Vec4::NAN)]).is_err());
    assert!(scene.edit_instance(a, |instance| instance.cull_distance = f32::NAN).is_err());
    let own = scene.model(model).unwrap().materials[0];
    assert!(scene.edit_material(own, |material| material.roughness = 2.0).is_err());
    assert_eq!(scene.take_changes(), Changes::default());
    assert_eq!(scene.instance(a), Some(&Instance::new(model)));
}

#[test]
fn limits_count_placements_and_materials() {
    let mut scene = Scene::default();
    let (model, small) = (add_model(&mut scene, 1 << 14), add_model(&mut scene, 1));
    let ids: Vec<_> =
        (0..1 << 10).map(|_| scene.add_instance(Instance::new(model)).unwrap()).collect();
    assert_eq!(kind(scene.add_instance(Instance::new(small))), ErrorKind::Limit);
    scene.edit_instance(ids[0], |instance| instance.model = small).unwrap();
    scene.add_instance(Instance::new(small)).unwrap();
    assert_eq!(
        kind(scene.edit_instance(ids[0], |instance| instance.model = model)),
        ErrorKind::Limit
    );

    while scene.add_material(Material::default()).is_ok() {}
    assert_eq!(scene.materials().count(), 65_535);
}

#[test]
fn names_that_go_into_glsl_are_identifiers() {
    let mut scene = Scene::default();
    let long = "a".repeat(65);
    for name in [
        "",
        "2x",
        "a b",
        "a;}",
        "é",
        "gl_x",
        "a__b",
        "smooth",
        "ivec3",
        "mat3x4",
        "sampler2D",
        &long,
    ] {
        assert!(scene.set_param(name, Param::Float(1.0)).is_err(), "{name}");
        let texture = Texture::from_rgba32f("t", [1; 3], &[0.0; 4]).unwrap();
        assert!(
            scene.add_material(Material::default().with_texture(name, texture)).is_err(),
            "{name}"
        );
    }
    for name in ["speed", "Gust_2", "material", "vector", "image", "texture_scale", "mat2_tint"] {
        scene.set_param(name, Param::Float(1.0)).unwrap();
    }
    let key = |at| CurveKey { at, color: Vec4::ONE };
    for keys in [vec![], vec![key(1.0), key(0.0)], vec![key(0.0); 9]] {
        assert!(scene.set_param("ramp", Param::Curve(keys)).is_err());
    }
}

#[test]
fn a_camera_looks_at_its_target_even_along_its_up() {
    for offset in [DVec3::new(1.0, 2.0, 3.0), DVec3::Y, DVec3::NEG_Y] {
        let camera = Camera::look_at(offset * 5.0, DVec3::ZERO, Vec3::Y);
        assert!(camera.forward().abs_diff_eq(-offset.normalize().as_vec3(), 1e-6));
        assert!((camera.rotation * Vec3::X).y.abs() < 1e-6);
    }
    let down = Camera::look_at(DVec3::Y, DVec3::ZERO, Vec3::Y);
    assert!((down.rotation * Vec3::Y).abs_diff_eq(Vec3::NEG_Z, 1e-6));
}

/// Two readers and two scenes, edited and read in a seeded order; some reads fail before they take
/// the changes.
#[test]
fn a_reader_ends_up_with_whichever_scene_it_is_given() {
    let mut scenes = [Scene::default(), Scene::default()];
    let models = scenes.each_mut().map(|scene| add_model(scene, 1));
    let mut readers = [(); 2].map(|()| (Mirror::default(), BTreeMap::new()));
    let mut state = 1u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % below
    };
    for step in 0..5000 {
        let which = random(2);
        let scene = &mut scenes[which];
        let any = scene.instances().nth(random(8)).map(|(id, _)| id);
        let (mirror, held) = &mut readers[random(4) / 3];
        match (random(5), any) {
            (0, Some(id)) => scene.remove_instance(id).unwrap(),
            (1, Some(id)) => scene.set_instance_data(&[(id, Vec4::splat(step as f32))]).unwrap(),
            (0 | 1, None) => _ = scene.add_instance(Instance::new(models[which])).unwrap(),
            (2, _) => mirror.read(scene, |_, _| {}),
            _ => mirror.read(scene, |scene, _| {
                for id in scene.take_changes().instances {
                    match scene.instance(id) {
                        Some(instance) => held.insert(id, instance.data),
                        None => held.remove(&id),
                    };
                }
                assert_eq!(
                    *held,
                    scene.instances().map(|(id, instance)| (id, instance.data)).collect()
                );
            }),
        }
    }
}

#[test]
fn a_move_is_listed_once_and_only_if_nothing_else_happened() {
    let mut scene = Scene::default();
    let model = add_model(&mut scene, 1);
    let [moved, still, edited, gone] =
        [(); 4].map(|()| scene.add_instance(Instance::new(model)).unwrap());
    scene.take_changes();
    let [near, far] = [1.0, 2.0].map(|x| Transform::at(DVec3::X * x));
    let all =
        [(moved, near), (still, Transform::default()), (edited, near), (gone, near), (moved, far)];
    scene.set_transforms(&all).unwrap();
    assert!(scene.has_changes());
    scene.set_instance_data(&[(edited, Vec4::ONE)]).unwrap();
    scene.remove_instance(gone).unwrap();
    let heir = scene.add_instance(Instance::new(model)).unwrap();
    scene.set_transforms(&[(heir, near)]).unwrap();
    let changes = scene.take_changes();
    assert_eq!((changes.moved, changes.instances), (vec![(moved, far)], vec![gone, edited, heir]));
    assert_eq!(scene.instance(moved).unwrap().transform, far);

    let again = [(heir, far), (edited, far), (moved, near)];
    scene.set_transforms(&again).unwrap();
    assert_eq!(scene.take_changes().moved, again);
    assert_eq!(scene.take_changes(), Changes::default());
}

#[test]
fn a_models_lights_come_move_and_go_with_its_instances() {
    let mut scene = Scene::default();
    let own = vec![Light::spot(DVec3::Y, Vec3::X, 30.0, 5.0), Light::point(DVec3::ZERO, 1.0)];
    let post = scene.add_model(Arc::default(), Vec::new(), own).unwrap();
    let dark = add_model(&mut scene, 1);
    let [a, b] = [0.0, 9.0].map(|x| {
        scene.add_instance(Instance::new(post).with_transform(Transform::at(DVec3::X * x))).unwrap()
    });
    let &[spot, point] = scene.instance_lights(b) else { panic!() };
    assert_eq!(scene.light(spot).unwrap().position, DVec3::new(9.0, 1.0, 0.0));

    // A move keeps what the program changed, and passes over what it removed.
    scene.edit_light(spot, |light| light.intensity = 7.0).unwrap();
    scene.remove_light(point).unwrap();
    assert_eq!(scene.instance_lights(b), [spot]);
    assert_eq!(kind(scene.set_light_parent(spot, Some(a))), ErrorKind::InvalidInput);
    for visible in [false, true] {
        scene.edit_instance(b, |instance| instance.visible = visible).unwrap();
        assert_eq!(scene.lights().any(|(id, _)| id == spot), visible);
    }
    let mirrored = Transform { scale: Vec3::new(-2.0, 3.0, 1.0), ..Transform::default() };
    scene.set_transforms(&[(b, mirrored)]).unwrap();
    assert_eq!(scene.light(spot), Some(&Light::spot(DVec3::Y * 3.0, Vec3::NEG_X, 30.0, 7.0)));
    scene.edit_instance(b, |instance| instance.transform.position.z = 4.0).unwrap();
    assert_eq!((scene.light(spot).unwrap().position.z, scene.lights().count()), (4.0, 3));

    scene.edit_instance(b, |instance| instance.model = dark).unwrap();
    assert_eq!(scene.lights().count(), 2);
    scene.remove_instance(a).unwrap();
    assert_eq!(scene.lights().count(), 0);
    assert_eq!(kind(scene.check_instance_room(post, MAX_LIGHTS / 2 + 1)), ErrorKind::Limit);
}
