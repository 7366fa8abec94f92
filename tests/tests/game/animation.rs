//! Clips and joints, as a program and a scene file use them.

use glam::{DAffine3, DVec3, Mat4, Vec3};
use sastrugi::*;
use sastrugi_tests::{Gltf, Limb, World};
use serde_json::json;

use crate::{assert_fails, at, point, position, triangle};

/// A scene file that has the model `limb`.
fn stage(limb: &Limb, text: &str) -> Result<(SceneFile, tempfile::TempDir)> {
    let folder = tempfile::tempdir().unwrap();
    limb.write(folder.path());
    let text = format!("models.limb.path = 'limb.gltf'\n{text}");
    let loader = Loader::new().with_cache_dir(None);
    Ok((loader.scene_from_text(&text, folder.path().join("scene.toml"))?, folder))
}

/// How far the first joint has risen at a time.
fn height(scene: &mut Scene, id: InstanceId, time: f64) -> f32 {
    scene.animate(time).unwrap();
    (scene.joint_matrices(id).unwrap()[0].w_axis.y * 100.0).round() / 100.0
}

#[test]
fn an_instance_names_its_clip_speed_and_offset_and_is_saved_so() {
    let text = "instances = [
        { model = 'limb', animation = 'fly' },
        { model = 'limb', animation = { clip = 1, speed = -0.5, offset = 0.25 } },
        { model = 'limb', animation = { clip = 'fly', loop = false }, name = 'last' },
        { model = 'limb', parent = 'last', joint = 'j2', position = [0, 0, 3] },
    ]";
    let (file, folder) = stage(&Limb::new(2), text).unwrap();
    assert_eq!(file.save(folder.path().join("again.toml")).unwrap(), [""; 0]);
    for mut file in [SceneFile::load(folder.path().join("again.toml")).unwrap(), file] {
        let ids = file.instances.concat();
        let heights = Vec::from_iter(ids.iter().map(|&id| height(&mut file.scene, id, 1.25)));
        assert_eq!(heights, [10.0, 25.0, 40.0, 0.0]);
        assert!(position(&file.scene, ids[3]).abs_diff_eq(DVec3::new(-0.6, 40.0, 3.0), 1e-5));
    }
    for (fields, words) in [
        ("animation = 'flu'", "`fly`"),
        ("animation = 2", "2 clips"),
        ("animation = { speed = nan }", "speed"),
        ("joint = 'j2'", "needs a `parent`"),
    ] {
        assert_fails(
            stage(&Limb::new(2), &format!("instances = [{{ model = 'limb', {fields} }}]"))
                .map(drop),
            words,
        );
    }
}

#[test]
fn a_host_fades_stops_and_poses_many_at_once_or_none() {
    let (file, _folder) =
        stage(&Limb::new(2), "instances = [{ model = 'limb' }, { model = 'limb' }]").unwrap();
    let (mut scene, [a, b]) = (file.scene, [0, 1].map(|at| file.instances[at][0]));
    let mut up = Animation::new(1);
    (up.speed, up.offset) = (0.0, 0.5);
    scene.play(&[(a, Animation::new(0))]).unwrap();
    scene.animate(1.0).unwrap();
    scene.cross_fade(&[(a, up), (b, up)], 2.0).unwrap();
    assert_eq!([1.0, 2.0, 3.0].map(|time| height(&mut scene, a, time)), [0.0, 10.0, 20.0]);
    scene.stop(&[a], 1.0).unwrap();
    assert_eq!([3.5, 4.0].map(|time| height(&mut scene, a, time)), [10.0, 0.0]);

    let mut joints = [Mat4::from_translation(Vec3::Y * 7.0); 8];
    let flag = scene.add_model(&triangle()).unwrap();
    let flag = scene.add_instance(Instance::new(flag)).unwrap();
    scene.attach_to_joint(flag, b, 3, at(1.0, 0.0, 0.0)).unwrap();
    assert_fails(scene.set_joint_matrices(&[(b, &joints), (a, &joints[1..])]), "8");
    assert_fails(scene.play(&[(b, Animation::new(0)), (a, Animation::new(2))]), "2");
    assert_fails(scene.set_morph_weights(&[(a, &[f32::NAN])]), "finite");
    assert_fails(scene.attach_to_joint(a, b, 8, Transform::default()), "8");
    assert_eq!(height(&mut scene, b, 5.0), 20.0);
    scene.set_joint_matrices(&[(b, &joints)]).unwrap();
    assert_eq!(
        (height(&mut scene, b, 6.0), position(&scene, flag)),
        (7.0, DVec3::new(1.0, 7.0, 0.0))
    );
    joints[2].x_axis.x = f32::INFINITY;
    assert_fails(scene.set_joint_matrices(&[(b, &joints)]), "finite");
    scene.set_joint_matrices(&[(b, &[])]).unwrap();
    assert_eq!(height(&mut scene, b, 7.0), 20.0);
}

#[test]
fn rays_meet_the_pose() {
    let (mut file, folder) =
        stage(&Limb::new(12), "instances = [{ model = 'limb', animation = 'bend' }]").unwrap();
    let (truth, random) =
        (Gltf::open(&folder.path().join("limb.gltf")), &mut fastrand::Rng::with_seed(1));
    for time in [1.1, 2.4] {
        file.scene.animate(time).unwrap();
        let (world, mut hits) = (World::new(truth.solids((0, time), DAffine3::IDENTITY)), 0);
        for _ in 0..400 {
            let (origin, direction) = (point(random) * 1.3 + DVec3::Z * 4.0, DVec3::NEG_Z);
            let expected = world.cast(&sastrugi_tests::Ray { origin, direction }, 0.0, &|_| true);
            let found =
                file.scene.cast_ray(&Ray::new(origin, direction), &RayFilter::default()).unwrap();
            assert_eq!(found.is_some(), expected.is_some());
            hits += found
                .zip(expected)
                .filter(|(a, b)| a.position.distance(b.position) < 2e-3)
                .iter()
                .count();
        }
        assert!(hits > 60, "{hits}");
    }
}

#[test]
fn pointers_move_a_material_a_light_and_a_camera() {
    let mut limb = Limb::new(2);
    limb.json["extensions"] =
        json!({ "KHR_lights_punctual": { "lights": [{ "type": "point", "intensity": 10 }] } });
    limb.json["cameras"] =
        json!([{ "type": "perspective", "perspective": { "yfov": 1.0, "znear": 0.1 } }]);
    limb.json["nodes"][7]["camera"] = json!(0);
    limb.json["nodes"][7]["extensions"] = json!({ "KHR_lights_punctual": { "light": 0 } });
    limb.point(
        "fly",
        "/materials/0/pbrMetallicRoughness/baseColorFactor",
        &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0],
    );
    limb.point(
        "fly",
        "/extensions/KHR_lights_punctual/lights/0/color",
        &[1.0, 1.0, 1.0, 1.0, 0.0, 0.0],
    );
    limb.point("fly", "/cameras/0/perspective/yfov", &[1.0, 0.2]);
    let (mut file, _folder) =
        stage(&limb, "instances = [{ model = 'limb', animation = 'fly' }]").unwrap();
    file.scene.animate(0.25).unwrap();
    let color = file
        .scene
        .material(file.scene.model_materials(file.models["limb"]).unwrap()[0])
        .unwrap()
        .base_color;
    let (_, light) = file.scene.lights().next().unwrap();
    let camera = file.scene.instance_cameras(file.instances[0][0]).unwrap()[0];
    assert_eq!(
        (color.to_array(), light.color.to_array()),
        ([0.75, 0.0, 0.25, 1.0], [1.0, 0.75, 0.75])
    );
    for place in [light.position, camera.position] {
        assert!(place.abs_diff_eq(DVec3::new(1.4, 10.0, 0.0), 1e-5), "{place}");
    }
    let Projection::Perspective { fov_y } = camera.projection else { panic!("{camera:?}") };
    assert!((fov_y.to_radians() - 0.8).abs() < 1e-5);
}

#[test]
fn bad_joints_weights_and_keys_are_refused_or_repaired_with_a_warning() {
    let lift = || json!({ "node": 1, "path": "translation" });
    let weigh = |limb: &mut Limb, weight: f32| {
        let count = limb.json["accessors"][0]["count"].as_u64().unwrap() as usize;
        let all = limb.floats("VEC4", std::iter::repeat_n(weight, 4 * count));
        for set in ["WEIGHTS_0", "WEIGHTS_1"] {
            limb.json["meshes"][0]["primitives"][0]["attributes"][set] = all.into();
        }
    };
    type Damage<'a> = &'a dyn Fn(&mut Limb);
    let cases: [(Damage, &str); _] = [
        (&|it| it.key("bend", lift(), &[1.0, 0.5], &[0.0; 6]), "do not rise"),
        (&|it| it.key("bend", lift(), &[0.0, 1.0], &[f32::NAN; 6]), "not a finite number"),
        (&|it| it.key("bend", lift(), &[0.0, 1.0], &[0.0; 4]), "numbers where"),
        (
            &|it| it.key("bend", json!({ "node": 99, "path": "scale" }), &[0.0], &[1.0; 3]),
            "nodes[99]",
        ),
        (&|it| it.point("bend", "/asset/version", &[0.0; 2]), "cannot be animated"),
        (&|it| it.json["skins"][0]["joints"] = json!([0, 1]), "joints that their skin lacks"),
        (&|it| it.json["skins"][0]["joints"][3] = json!(99), "nodes[99]"),
        (
            &|it| {
                it.json["skins"][0]["inverseBindMatrices"] =
                    it.floats("MAT4", [0.0; 16].into_iter()).into()
            },
            "1 inverse bind",
        ),
        (&|it| weigh(it, 0.0), "were repaired"),
        (&|it| weigh(it, f32::NAN), "weight"),
    ];
    for (spoil, words) in cases {
        let mut limb = Limb::new(2);
        spoil(&mut limb);
        let said = match stage(&limb, "instances = [{ model = 'limb', animation = 'bend' }]") {
            Ok((mut file, _folder)) => {
                file.scene.animate(0.7).unwrap();
                assert!(file.scene.bounds().unwrap().iter().all(|it| it.is_finite()));
                format!("{:?}", file.warnings)
            }
            Err(error) => error.to_string(),
        };
        assert!(said.contains(words), "{said} lacks {words}");
    }
}
