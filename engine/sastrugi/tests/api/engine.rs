use sastrugi::glam::{DVec3, Vec3, dvec3};
use sastrugi::*;

use crate::Folder;

const SIZE: [u32; 2] = [33, 21];
const CENTRE: usize = 10 * 33 + 16;

fn engine() -> Engine {
    let mut settings = Settings::default();
    settings.gpu.validation = true;
    settings.aa = AntiAliasing::Off;
    Engine::new(&settings).unwrap()
}

/// The square, seen head-on from `distance`.
fn square(distance: f64) -> (Scene, InstanceId) {
    let folder = Folder::new();
    let SceneFile { mut scene, instances, .. } =
        SceneFile::load(folder.path("square.obj")).unwrap();
    scene.look_at(DVec3::Z * distance, DVec3::ZERO).unwrap();
    (scene, instances[0][0])
}

fn options() -> FrameOptions {
    let mut options = FrameOptions::new(SIZE);
    (options.read_depth, options.read_linear, options.pick) = (true, true, Some([16, 10]));
    options
}

fn assert_depth(frame: &Frame, expected: f32) {
    let depth = frame.depth().unwrap()[CENTRE];
    assert!(depth == expected || (depth - expected).abs() < 1e-3, "{depth} for {expected}");
}

#[test]
fn engines_and_scenes_can_be_paired_in_any_order() {
    let (mut engines, (mut near, near_id), (mut far, far_id)) =
        ([engine(), engine()], square(5.0), square(9.0));
    // A second instance, in front, that would linger if the switch did not remove it.
    let extra =
        near.instance(near_id).unwrap().clone().with_transform(Transform::at(dvec3(0.0, 0.0, 1.0)));
    let extra = near.add_instance(extra).unwrap();
    let mut check = |engine: usize, scene: &mut Scene, depth, picked| {
        let frame = engines[engine].render(scene, &options()).unwrap();
        assert_depth(&frame, depth);
        assert_eq!(frame.pick().map(|pick| pick.instance), picked);
        assert_eq!(frame.report().counters.instances, scene.instances().count() as u64);
        assert_eq!(engines[engine].validation_messages(), [""; 0]);
    };
    check(0, &mut near, 4.0, Some(extra));
    check(0, &mut far, 9.0, Some(far_id));
    check(0, &mut near, 4.0, Some(extra));
    near.remove_instance(extra).unwrap();
    check(1, &mut near, 5.0, Some(near_id));
    check(0, &mut near, 5.0, Some(near_id));
    check(0, &mut Scene::new(), f32::INFINITY, None);
}

#[test]
fn submitted_frames_come_back_in_order_and_a_refused_one_loses_nothing() {
    let (mut engine, (mut scene, id)) = (engine(), square(5.0));
    let mut indices = Vec::new();
    for step in 0..5 {
        scene.set_transforms(&[(id, Transform::at(DVec3::NEG_Z * f64::from(step)))]).unwrap();
        assert!(engine.submit(&mut scene, &FrameOptions::new([0, 1 << 20])).is_err());
        indices.push(engine.submit(&mut scene, &options()).unwrap());
    }
    assert_depth(&engine.render(&mut scene, &options()).unwrap(), 9.0);
    let frames = engine.wait().unwrap();
    assert_eq!(frames.iter().map(Frame::index).collect::<Vec<_>>(), indices);
    frames.iter().zip(5..).for_each(|(frame, depth)| assert_depth(frame, depth as f32));

    engine.settings_mut().lod.pixel_error = -1.0;
    assert_eq!(engine.render(&mut scene, &options()).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(engine.validation_messages(), [""; 0]);
}

#[test]
fn exposure_changes_the_display_and_not_the_linear_picture() {
    let (mut engine, (mut scene, id)) = (engine(), square(5.0));
    let own = scene.model_materials(scene.instance(id).unwrap().model).unwrap()[0];
    scene.edit_material(own, |material| material.emissive = Vec3::splat(0.2)).unwrap();
    let [bright, dim] = [1.0, 0.25].map(|exposure| {
        engine.settings_mut().exposure = exposure;
        engine.render_settled(&mut scene, &options()).unwrap()
    });
    let [a, b] = [&bright, &dim].map(|frame| frame.linear().unwrap()[CENTRE][1]);
    assert!(a > 0.2 && (a / b - 1.0).abs() < 0.02, "{a} {b}");
    assert!(bright.srgb().unwrap()[CENTRE][1] > dim.srgb().unwrap()[CENTRE][1] + 40);
    assert_eq!(engine.validation_messages(), [""; 0]);
}

#[test]
fn a_broken_material_fails_render_but_not_submit() {
    let (mut engine, (mut scene, id)) = (engine(), square(5.0));
    let shader =
        Shader::new("mine.glsl", "\nvec3 world_position_offset(Vertex v) { return oops; }");
    let material = scene.add_material(Material::default().with_shader(shader)).unwrap();
    scene.edit_instance(id, |instance| instance.material = Some(material)).unwrap();
    let error = engine.render(&mut scene, &options()).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Material && error.to_string().contains("mine.glsl:2"),
        "{error}"
    );
    engine.submit(&mut scene, &options()).unwrap();
    assert_eq!(engine.material_errors()[0].material, material);

    scene.edit_material(material, |material| material.shader = None).unwrap();
    assert_depth(&engine.render(&mut scene, &options()).unwrap(), 5.0);
    assert_eq!(engine.validation_messages(), [""; 0]);
}

#[test]
fn a_declared_frame_gets_all_its_programs_from_other_threads() {
    let (mut engine, (mut scene, _)) = (engine(), square(3.0));
    let mut options = options();
    options.view = DebugView::Albedo;
    let expected = engine.render(&mut scene, &options).unwrap();
    assert!(engine.declare(&mut scene, &options).is_ok_and(|mut frame| {
        frame.is_compiled() && engine.submit_declared(frame, |_, _| {}).is_ok()
    }));

    options.view = DebugView::Clusters;
    let mut frame = engine.declare(&mut scene, &options).unwrap();
    assert!(!frame.is_compiled());
    let began = std::time::Instant::now();
    while !frame.is_compiled() {
        assert!(began.elapsed().as_secs() < 120, "nothing compiles it");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    engine.submit_declared(frame, |_, _| {}).unwrap();
    let held = engine.wait().unwrap().pop().unwrap();
    assert_ne!(held.srgb(), expected.srgb());
    assert_eq!(held.srgb(), engine.render(&mut scene, &options).unwrap().srgb());
    assert_eq!(engine.validation_messages(), [""; 0]);
}
